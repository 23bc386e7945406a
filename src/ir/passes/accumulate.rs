//! Two passes that reshape loop state into accumulations, which one `reduce` operator can do.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::accumulation::{ConditionalStep, FloatOrder, Reduction};
use super::options::PassOptions;
use crate::ir::analysis::Definitions;
use crate::ir::rewrite::{Rewrite, rewrite};
use crate::ir::{Builder, Function, Inst, Op, State, Value};

/// Moves the condition of an accumulation off its recurrence.
///
/// ```text
/// next = select(c, sum + x, sum)    =>    next = sum + select(c, x, 0)
/// ```
///
/// A branch that gives such a result is changed in the same way. Legal because the operation's
/// identity leaves the state as it is. `ConditionalStep` says when that holds for floats.
pub fn make_unconditional(function: &mut Function) {
    let mut matcher = Matcher::new(function);
    rewrite(function, |builder, mut inst| {
        if inst.op == Op::If {
            let results = inst.results.to_vec();
            let steps = matcher.take_steps_out(builder, &mut inst);
            builder.push(inst);
            for step in steps {
                matcher.definitions.record(&step);
                builder.push(step);
            }
            return Rewrite::Replace(results);
        }
        let Some(select) = inst.as_select() else {
            return Rewrite::Keep(inst);
        };
        let result = inst.result();
        if let Some(step) = matcher.conditional_step(select.if_true, select.if_false, result) {
            let neutral = builder.constant(step.op.ty, step.identity);
            let operand = builder.select(select.condition, step.operand, neutral);
            inst.replace_op(Op::Scalar(step.op), &[select.if_false, operand]);
        } else if let Some(step) = matcher.conditional_step(select.if_false, select.if_true, result)
        {
            let neutral = builder.constant(step.op.ty, step.identity);
            let operand = builder.select(select.condition, neutral, step.operand);
            inst.replace_op(Op::Scalar(step.op), &[select.if_true, operand]);
        }
        // A selection around this one may now match too.
        matcher.definitions.record(&inst);
        Rewrite::Keep(inst)
    });
}

/// Lets an inner loop start a sum of its own, so that it need not wait for its previous run.
///
/// ```text
/// loop sum = 0 for i in 0..n {                  loop sum = 0 for i in 0..n {
///     loop s = sum for j in 0..m { s + x }  =>      sum + (loop s = 0 for j in 0..m { s + x })
/// }                                             }
/// ```
///
/// Legal when the operation is associative, and the inner loop does nothing else with its state.
pub fn restart_inner_sums(function: &mut Function, options: PassOptions) {
    let mut matcher = Matcher::new(function);
    rewrite(function, |builder, mut inst| {
        let results = inst.results.to_vec();
        let states: Vec<State> = inst.states().collect();
        let mut combines: Vec<Inst> = Vec::new();
        for (position, state) in states.into_iter().enumerate() {
            if let Some(result) = result_of_state(&inst, position, state)
                && let Some(reduction) = matcher.continued_sum(&inst, state, options)
            {
                inst.set_first_state(position, reduction.start(builder));
                let combine = combine_after(builder, &mut inst.results[result], state, reduction);
                combines.push(combine);
            }
        }
        if combines.is_empty() {
            return Rewrite::Keep(inst);
        }
        builder.push(inst);
        for combine in combines {
            // The outer loop is now an accumulation too, and may continue the sum of a third.
            matcher.definitions.record(&combine);
            builder.push(combine);
        }
        Rewrite::Replace(results)
    });
}

/// Returns the position of the loop's result that holds the final value of a state variable.
fn result_of_state(inst: &Inst, position: usize, state: State) -> Option<usize> {
    match inst.as_while() {
        Some(while_loop) => while_loop
            .exits()
            .iter()
            .position(|&exit| exit == state.param),
        None => Some(position),
    }
}

/// Gives a loop a new `result`, the partial one. Returns the instruction that defines the old
/// result from the partial one and the state's old first value.
fn combine_after(
    builder: &mut Builder,
    result: &mut Value,
    state: State,
    reduction: Reduction,
) -> Inst {
    let partial = builder.value_like(*result);
    let whole = std::mem::replace(result, partial);
    let mut combine = builder.new_inst(Op::Scalar(reduction.op), &[state.first, partial], &[whole]);
    combine.origin.may_reorder = reduction.is_marked;
    combine
}

struct Matcher {
    definitions: Definitions,
    uses: SecondaryMap<Value, u32>,
    /// The state variables of all loops, by their parameters.
    states: FxHashMap<Value, State>,
    /// The two values between which a selection or a branch chooses, by its result.
    choices: FxHashMap<Value, [Value; 2]>,
}

impl Matcher {
    fn new(function: &Function) -> Matcher {
        let mut states = FxHashMap::default();
        let mut choices = FxHashMap::default();
        function.body.visit(&mut |inst| {
            if let Some(select) = inst.as_select() {
                choices.insert(inst.result(), [select.if_true, select.if_false]);
            } else if let Some(branch) = inst.as_branch() {
                for (position, &result) in branch.results().iter().enumerate() {
                    let arms = [branch.then_arm(), branch.else_arm()];
                    choices.insert(result, arms.map(|arm| arm.yields[position]));
                }
            }
            states.extend(inst.states().map(|state| (state.param, state)));
        });
        Matcher {
            definitions: Definitions::of(&function.body),
            uses: function.body.use_counts(),
            states,
            choices,
        }
    }

    /// Matches a selection, with the result `selected`, between a state and its `updated` value.
    fn conditional_step(
        &self,
        updated: Value,
        param: Value,
        selected: Value,
    ) -> Option<ConditionalStep> {
        let state = *self.states.get(&param)?;
        let step = ConditionalStep::of(updated, state, &self.definitions)?;
        let only_accumulates = self.becomes_next(selected, state);
        (self.uses[updated] <= 1 && (only_accumulates || !step.op.ty.is_float())).then_some(step)
    }

    /// Returns whether `value` is a variable's next value, unless a choice keeps the variable as it
    /// is.
    fn becomes_next(&self, value: Value, state: State) -> bool {
        let mut next = state.next;
        while next != value {
            next = match self.choices.get(&next) {
                Some(&[kept, other] | &[other, kept]) if kept == state.param => other,
                _ => return false,
            };
        }
        true
    }

    /// Does for the results of a branch what `make_unconditional` does for a selection. Returns the
    /// steps that must follow the branch.
    fn take_steps_out(&self, builder: &mut Builder, inst: &mut Inst) -> Vec<Inst> {
        let mut steps = Vec::new();
        for position in 0..inst.results.len() {
            let result = inst.results[position];
            let yields = inst.arms_mut().map(|arm| arm.yields[position]);
            let step_in = |arm: usize| {
                let step = self.conditional_step(yields[arm], yields[1 - arm], result)?;
                Some((arm, step))
            };
            let Some((arm, step)) = step_in(0).or(step_in(1)) else {
                continue;
            };
            inst.regions[arm].yields[position] = step.operand;
            inst.regions[1 - arm].yields[position] = builder.constant(step.op.ty, step.identity);
            let operand = builder.value_like(result);
            inst.results[position] = operand;
            let args = [yields[1 - arm], operand];
            steps.push(builder.new_inst(Op::Scalar(step.op), &args, &[result]));
        }
        steps
    }

    /// Matches a reduction that starts from the state of an outer loop.
    fn continued_sum(&self, inst: &Inst, state: State, options: PassOptions) -> Option<Reduction> {
        if !self.states.contains_key(&state.first) {
            return None;
        }
        let exit_uses = u32::from(inst.op.is_while());
        Reduction::of(
            state,
            exit_uses,
            &self.definitions,
            &self.uses,
            FloatOrder::of(options),
        )
    }
}
