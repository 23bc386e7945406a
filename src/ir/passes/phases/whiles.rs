//! Runs the test of a `While` a strip of iterations ahead, so that its body becomes a `For`.
//!
//! ```text
//!                                    repeat {
//! while i < n {                          count = 0;
//!     b[i] = f(a[i]);          =>        while i < n && count < 1024 { t[count] = i; i += 2; … }
//!     i += 2;                            for k in 0..count { b[t[k]] = f(a[t[k]]); }
//! }                                  } while i < n
//! ```
//!
//! `strips` can then distribute that body, if it is too large for the fabric.
//!
//! The *control* is the header, the state that it reads, and the code that computes the next values
//! of that state. It may run ahead if it writes nothing, and reads nothing that the loop writes.

use rustc_hash::FxHashSet;

use super::piece::Plan;
use super::strips::{LARGEST_PART, STRIP, add_temporary_array};
use crate::base::value::Operation::{And, Lt};
use crate::base::value::Signature;
use crate::ir::analysis::{Accesses, Definitions};
use crate::ir::copy::Renaming;
use crate::ir::passes::resources::Resources;
use crate::ir::rewrite::{Rewrite, rewrite};
use crate::ir::{
    Address, Builder, Function, Inst, InstId, LoopInfo, LoopRange, Op, State, Type, Value,
    WhileLoop,
};
use crate::machine::operator::Class;

/// Rewrites the loop `id`, which stands in the function's body. Returns the plan that gives the two
/// new loops a phase each, or `None` if the loop stays as it is.
pub fn run_test_ahead(
    function: &mut Function,
    signature: &Signature,
    id: InstId,
    budget: Resources,
) -> Option<Plan> {
    let original = function.body.insts.iter().find(|it| it.id == id)?.clone();
    let control = Control::of(original.as_while()?);
    let is_scalar = |&value: &Value| matches!(function.types[value], Type::Scalar(_));
    let may_run_ahead = control.may_run_ahead(&original, &Accesses::new(function, signature));
    if !may_run_ahead || !control.passed.iter().all(is_scalar) {
        return None;
    }
    let definitions = Definitions::of(&function.body);
    let whole = Resources::of_inst(&original, &definitions).share_of(budget);
    if control.resources(&definitions).share_of(budget) > LARGEST_PART * whole {
        return None;
    }

    let mut plan = Plan::default();
    rewrite(function, |builder, inst| {
        if inst.id != id {
            return Rewrite::Keep(inst);
        }
        Rewrite::Replace(control.add_strips(builder, &mut plan))
    });
    Some(plan)
}

/// A loop, divided into its control and the rest.
struct Control<'a> {
    while_loop: WhileLoop<'a>,
    states: Vec<State>,
    other_states: Vec<State>,
    /// The instructions of the body that belong to the control.
    insts: Vec<&'a Inst>,
    /// The values of the header and the control's state that the body uses.
    passed: Vec<Value>,
}

/// What a strip of the control has found.
struct Found {
    goes_on: Value,
    iterations: Value,
    /// The control's state, and the header's other exits, after those iterations.
    values: Renaming,
}

/// The analysis.
impl<'a> Control<'a> {
    fn of(while_loop: WhileLoop<'a>) -> Control<'a> {
        let (header, body) = (while_loop.header(), while_loop.body());
        let mut needed = FxHashSet::from_iter([while_loop.condition()]);
        for inst in &header.insts {
            inst.each_use(&mut |value| needed.extend([value]));
        }
        let mut needed_before = 0;
        while needed.len() > needed_before {
            needed_before = needed.len();
            for state in while_loop.states() {
                if needed.contains(&state.param) {
                    needed.insert(state.next);
                }
            }
            for inst in body.insts.iter().rev() {
                if gives_any(inst, &needed) {
                    inst.each_use(&mut |value| needed.extend([value]));
                }
            }
        }

        let is_control = |state: &State| needed.contains(&state.param);
        let (states, other_states): (Vec<State>, _) = while_loop.states().partition(is_control);
        let uses = body.use_counts();
        let mut passed: Vec<Value> = states.iter().map(|state| state.param).collect();
        passed.extend(header.insts.iter().flat_map(|inst| &inst.results));
        passed.retain(|&value| uses[value] > 0);
        let insts = body.insts.iter().filter(|inst| gives_any(inst, &needed));
        Control {
            while_loop,
            states,
            other_states,
            insts: insts.collect(),
            passed,
        }
    }

    fn all_insts(&self) -> impl Iterator<Item = &'a Inst> {
        let header = &self.while_loop.header().insts;
        header.iter().chain(self.insts.iter().copied())
    }

    fn may_run_ahead(&self, original: &Inst, accesses: &Accesses) -> bool {
        let id = original.loop_id().expect("a `While` is a loop");
        let must_wait = |inst: &Inst| match inst.as_plain_load() {
            Some(_) => !accesses.writers_of(accesses.of(inst.id), id).is_empty(),
            None => !(inst.op.is_leaf() || inst.op.is_expression() || inst.op == Op::If),
        };
        // A fault or a test that ran ahead would overtake the lines of earlier iterations.
        let prints = original.any(&|inst| inst.op.is_print());
        !prints && !self.all_insts().any(|inst| inst.any(&must_wait))
    }

    fn resources(&self, definitions: &Definitions) -> Resources {
        let mut total = Resources::sites(Class::Port, self.passed.len() as f64);
        total += Resources::sites(Class::Control, 2.0 * self.states.len() as f64);
        for inst in self.all_insts() {
            total += Resources::of_inst(inst, definitions);
        }
        total
    }
}

fn gives_any(inst: &Inst, values: &FxHashSet<Value>) -> bool {
    inst.results.iter().any(|result| values.contains(result))
}

fn params_of(states: &[State]) -> Vec<Value> {
    states.iter().map(|state| state.param).collect()
}

fn nexts_of(states: &[State]) -> Vec<Value> {
    states.iter().map(|state| state.next).collect()
}

/// Adding the new loops.
impl Control<'_> {
    /// Adds the loop over the strips, all of whose work is in its header. Returns its results.
    fn add_strips(&self, builder: &mut Builder, plan: &mut Plan) -> Vec<Value> {
        let while_loop = self.while_loop;
        let loops_origin = builder.origin;
        builder.origin = loops_origin.span.into();
        let passed = self.passed.iter();
        let arrays: Vec<Value> = passed.map(|&it| add_temporary_array(builder, it)).collect();

        let params = builder.values_like(while_loop.state_params());
        let mut before = Renaming::default();
        before.insert_all(while_loop.state_params(), &params);
        builder.open(params);
        let mut found = self.add_control(builder, &before, &arrays);
        plan.cuts.insert(builder.latest_inst());
        builder.origin = loops_origin;
        let others = self.add_body(builder, &before, found.iterations, &arrays);
        builder.origin = loops_origin.span.into();
        let other_params = params_of(&self.other_states);
        found.values.insert_all(&other_params, &others);
        let exits = found.values.get_all(while_loop.exits());
        let header = builder.close([&[found.goes_on], &exits[..]].concat());

        let body = builder.region(|_| found.values.get_all(while_loop.state_params()));
        let types = builder.types_of(&exits);
        let first_state = while_loop.first_state();
        let results = builder.add(Op::WHILE, first_state, &types, vec![header, body]);
        plan.opened.insert(builder.latest_inst());
        results.to_vec()
    }

    /// Adds the loop that runs the control for one strip, from the state that `before` names.
    fn add_control(&self, builder: &mut Builder, before: &Renaming, arrays: &[Value]) -> Found {
        let while_loop = self.while_loop;
        let old_params = params_of(&self.states);
        let other_params = params_of(&self.other_states);
        let mut wanted = old_params.clone();
        let exits = while_loop.exits().iter();
        wanted.extend(exits.filter(|exit| !other_params.contains(exit)));

        let index = builder.value(Type::I64);
        let params = builder.values_like(&old_params);
        let mut renaming = Renaming::default();
        renaming.insert_all(&old_params, &params);
        builder.open([&[index], &params[..]].concat());
        for inst in &while_loop.header().insts {
            builder.add_copy(inst, &mut renaming);
        }
        let condition = renaming.get(while_loop.condition());
        let has_room = builder.compute_with(Lt, index, STRIP);
        let runs = builder.compute(And, &[condition, has_room]);
        let exits = [&[condition, index], &renaming.get_all(&wanted)[..]].concat();
        let header = builder.close([&[runs], &exits[..]].concat());

        let body = builder.region(|builder| {
            for (&value, &base) in self.passed.iter().zip(arrays) {
                builder.store(Address { base, index }, renaming.get(value));
            }
            for inst in &self.insts {
                builder.add_copy(inst, &mut renaming);
            }
            let next_index = builder.offset(index, 1);
            [vec![next_index], renaming.get_all(&nexts_of(&self.states))].concat()
        });
        let first_state = [vec![builder.index(0)], before.get_all(&old_params)].concat();
        let types = builder.types_of(&exits);
        let results = builder.add(Op::WHILE, &first_state, &types, vec![header, body]);

        let mut values = Renaming::default();
        values.insert_all(&wanted, &results[2..]);
        Found {
            goes_on: results[0],
            iterations: results[1],
            values,
        }
    }

    /// Adds the loop that runs the body for one strip. Returns the other state after it.
    fn add_body(
        &self,
        builder: &mut Builder,
        before: &Renaming,
        iterations: Value,
        arrays: &[Value],
    ) -> Vec<Value> {
        let info = LoopInfo::SEQUENTIAL;
        let range = LoopRange {
            start: builder.index(0),
            end: iterations,
            step: builder.index(1),
        };
        let old_params = params_of(&self.other_states);
        let first_state = before.get_all(&old_params);
        builder.for_loop(info, range, &first_state, |builder, index, params| {
            let mut renaming = Renaming::default();
            renaming.insert_all(&old_params, params);
            for (&value, &base) in self.passed.iter().zip(arrays) {
                let loaded = builder.load(Address { base, index }, builder.types[value]);
                renaming.insert(value, loaded);
            }
            for inst in &self.while_loop.body().insts {
                builder.add_copy(inst, &mut renaming);
            }
            renaming.get_all(&nexts_of(&self.other_states))
        })
    }
}
