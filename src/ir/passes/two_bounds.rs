//! Makes a counted loop of a `While` that tests its counter against several bounds, as the inner
//! loops of a tiled nest often do.
//!
//! ```text
//! loop i = first while i < a && i < b { f(i); i + 1 }    =>    for i in first..min(a, b) { f(i); }
//! ```
//!
//! Legal when the header is pure, the bounds do not change, and the counter rises by 1. It cannot
//! wrap, since it is below a bound of its own type.

use crate::base::value::Operation::{Add, And, Gt, Lt, Min};
use crate::base::value::ScalarType::{I64, U64};
use crate::ir::analysis::Definitions;
use crate::ir::copy::Renaming;
use crate::ir::rewrite::{Rewrite, rewrite};
use crate::ir::{Builder, Function, Inst, LoopInfo, LoopRange, Value, WhileLoop};

const MOST_BOUNDS: usize = 4;

/// Returns whether it found such a loop.
pub fn count_to_least_bound(function: &mut Function) -> bool {
    let mut definitions = Definitions::of(&function.body);
    let mut found = false;
    rewrite(function, |builder, inst| {
        // The instruction may use the results of an earlier loop, which have new names by now.
        definitions.record(&inst);
        let Some(counted) = Counted::of(&inst, &definitions) else {
            return Rewrite::Keep(inst);
        };
        found = true;
        Rewrite::Replace(counted.add(builder))
    });
    found
}

struct Counted<'a> {
    while_loop: WhileLoop<'a>,
    /// The counter's position in the state.
    position: usize,
    bounds: Vec<Value>,
}

impl<'a> Counted<'a> {
    fn of(inst: &'a Inst, definitions: &Definitions) -> Option<Counted<'a>> {
        let while_loop = inst.as_while()?;
        let mut counter = None;
        let mut bounds = Vec::new();
        let mut tests = vec![while_loop.condition()];
        while let Some(test) = tests.pop() {
            let binary = definitions.binary(test)?;
            let (lesser, bound) = match binary.op.operation {
                And if tests.len() + bounds.len() < MOST_BOUNDS => {
                    tests.extend([binary.left, binary.right]);
                    continue;
                }
                Lt => (binary.left, binary.right),
                Gt => (binary.right, binary.left),
                _ => return None,
            };
            let fits_i64 = binary.op.ty.is_integer() && binary.op.ty != U64;
            if !fits_i64 || *counter.get_or_insert(lesser) != lesser {
                return None;
            }
            bounds.push(bound);
        }
        let position = inst.states().position(|it| Some(it.param) == counter)?;
        let (moved, step) = definitions.operands_of(while_loop.next_state()[position], Add)?;
        let rises_by_one = Some(moved) == counter && definitions.constant(step) == Some(1);
        let varying = inst.defined_values();
        let are_fixed = bounds.len() > 1 && !bounds.iter().any(|it| varying.contains(it));
        let mut header = while_loop.header().insts.iter();
        let is_counted = rises_by_one && are_fixed && header.all(|it| definitions.is_pure(it));
        is_counted.then_some(Counted {
            while_loop,
            position,
            bounds,
        })
    }

    /// Adds the `For`, and returns the results of the `While`.
    fn add(&self, builder: &mut Builder) -> Vec<Value> {
        let while_loop = self.while_loop;
        let first = while_loop.first_state()[self.position];
        let mut end = builder.convert(self.bounds[0], I64);
        for &bound in &self.bounds[1..] {
            let bound = builder.convert(bound, I64);
            end = builder.compute(Min, &[end, bound]);
        }
        let range = LoopRange {
            start: builder.convert(first, I64),
            end,
            step: builder.index(1),
        };
        let add_header = |builder: &mut Builder, state: &[Value]| {
            let mut renaming = Renaming::default();
            renaming.insert_all(while_loop.state_params(), state);
            builder.add_copies(while_loop.header(), &mut renaming);
            renaming
        };
        let add_iteration = |builder: &mut Builder, counter: Value, state: &[Value]| {
            let mut state = state.to_vec();
            state[self.position] = builder.convert(counter, builder.scalar_type(first));
            let mut renaming = add_header(builder, &state);
            builder.add_copies(while_loop.body(), &mut renaming)
        };
        let first_state = while_loop.first_state();
        let last_state = builder.for_loop(LoopInfo::SEQUENTIAL, range, first_state, add_iteration);
        // The header runs once more than the body.
        add_header(builder, &last_state).get_all(while_loop.exits())
    }
}
