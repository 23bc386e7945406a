//! Unrolls by two a loop that swaps two buffers, so that each copy knows which array is which.
//!
//! ```text
//! loop (now, next) = (1, 2) for t in 0..n {       for t in 0..n step 2 {
//!     sweep(array(now), array(next));        =>       sweep(array(1), array(2));
//!     (next, now)                                     if t + 1 < n { sweep(array(2), array(1)); }
//! }                                               }
//! ```
//!
//! A pointer of C that may point to several arrays has such a number. Once it is a constant, the
//! nests inside see two arrays that do not overlap.
//!
//! Always legal, since the iterations keep their order.

use super::heap::may_be_copied;
use crate::base::value::Operation::Lt;
use crate::ir::analysis::Definitions;
use crate::ir::copy::Renaming;
use crate::ir::rewrite::{Rewrite, rewrite};
use crate::ir::{
    Builder, ForLoop, Function, Inst, LoopInfo, LoopRange, Op, State, Type, Value, WhileLoop,
};

/// Returns whether it found such a loop.
pub fn unroll_swapping_loops(function: &mut Function) -> bool {
    let definitions = Definitions::of(&function.body);
    let is_wanted = |inst: &Inst| swaps_buffers(inst, &definitions);
    if !function.body.any(&is_wanted) {
        return false;
    }
    // Only the innermost of such loops is unrolled, so that the code at most doubles.
    let mut chosen = Vec::new();
    function.body.visit(&mut |inst| {
        let is_innermost = !inst.regions.iter().any(|inner| inner.any(&is_wanted));
        let may_step_by_two = inst.as_for().is_none_or(|it| {
            it.info().copies.is_none() && definitions.constant(it.step()) == Some(1)
        });
        if is_wanted(inst) && is_innermost && may_step_by_two {
            chosen.push(inst.id);
        }
    });
    rewrite(function, |builder, inst| {
        if !chosen.contains(&inst.id) {
            return Rewrite::Keep(inst);
        }
        let swaps = Swaps::of(&inst);
        Rewrite::Replace(match (inst.as_for(), inst.as_while()) {
            (Some(for_loop), _) => swaps.unroll_for(builder, for_loop),
            (_, Some(while_loop)) => swaps.unroll_while(builder, while_loop),
            _ => unreachable!("only a loop has state"),
        })
    });
    !chosen.is_empty()
}

/// Returns whether a loop around other loops swaps two constants that may choose its arrays.
fn swaps_buffers(inst: &Inst, definitions: &Definitions) -> bool {
    let is_tag = |state: State| {
        partner(inst, state).is_some_and(|other| {
            let firsts = [state.first, other.first].map(|it| definitions.constant(it));
            matches!(firsts, [Some(a), Some(b)] if a != b)
        })
    };
    let uses_chosen_array = |inner: &Inst| {
        let access = inner.as_access();
        access.is_some_and(|it| definitions.op(it.base()) == Some(Op::Select))
    };
    inst.states().any(is_tag)
        && inst.holds_loop()
        && inst.any(&uses_chosen_array)
        && may_be_copied(inst)
}

/// Returns the variable with which `state` changes places in each iteration.
fn partner(of_loop: &Inst, state: State) -> Option<State> {
    let mut states = of_loop.states();
    states.find(|other| other.param == state.next && other.next == state.param)
}

/// For each state variable that is swapped, the value that it has in every even iteration.
struct Swaps(Vec<Option<Value>>);

impl Swaps {
    fn of(of_loop: &Inst) -> Swaps {
        let first_if_swapped = |state: State| partner(of_loop, state).map(|_| state.first);
        Swaps(of_loop.states().map(first_if_swapped).collect())
    }

    fn in_even_iteration(&self, params: &[Value]) -> Vec<Value> {
        let pairs = self.0.iter().zip(params);
        pairs
            .map(|(first, &param)| first.unwrap_or(param))
            .collect()
    }

    fn unroll_for(&self, builder: &mut Builder, for_loop: ForLoop) -> Vec<Value> {
        let info = LoopInfo {
            weight: None,
            ..for_loop.info()
        };
        let range = LoopRange {
            step: builder.constant(info.counting.step_ty, 2),
            ..for_loop.range()
        };
        // This wraps only if the loop has no iterations.
        let last = builder.offset(range.end, -i128::from(!info.counting.inclusive));
        let body = for_loop.body();
        builder.for_loop(
            info,
            range,
            for_loop.first_state(),
            |builder, even, state| {
                let state = builder.add_iteration(body, even, &self.in_even_iteration(state));
                let has_another = builder.compute(Lt, &[even, last]);
                let another = builder.region(|builder| {
                    let odd = builder.offset(even, 1);
                    builder.add_iteration(body, odd, &state)
                });
                let no_other = builder.region(|_| state);
                builder.branch(has_another, another, no_other).to_vec()
            },
        )
    }

    /// The new header does two whole iterations, as far as their tests allow.
    fn unroll_while(&self, builder: &mut Builder, while_loop: WhileLoop) -> Vec<Value> {
        let params = builder.values_like(while_loop.state_params());
        builder.open(params.clone());
        let outcome = add_iterations(builder, while_loop, &self.in_even_iteration(&params), 2);
        let (condition_and_exits, next_state) = outcome.split_at(while_loop.header().yields.len());
        let header = builder.close(condition_and_exits.to_vec());
        let body = builder.region(|_| next_state.to_vec());
        let types: Vec<Type> = builder.types_of(while_loop.results());
        let regions = vec![header, body];
        let results = builder.add(Op::WHILE, while_loop.first_state(), &types, regions);
        results.to_vec()
    }
}

/// Adds up to `count` iterations. Returns the yields of the last header, and then the next state.
fn add_iterations(
    builder: &mut Builder,
    while_loop: WhileLoop,
    state: &[Value],
    count: u32,
) -> Vec<Value> {
    let mut renaming = Renaming::default();
    renaming.insert_all(while_loop.state_params(), state);
    let tested = builder.add_copies(while_loop.header(), &mut renaming);
    let goes_on = builder.region(|builder| {
        let next_state = builder.add_copies(while_loop.body(), &mut renaming);
        match count {
            1 => [&tested[..], &next_state].concat(),
            _ => add_iterations(builder, while_loop, &next_state, count - 1),
        }
    });
    let ends = builder.region(|_| [&tested[..], state].concat());
    builder.branch(tested[0], goes_on, ends).to_vec()
}
