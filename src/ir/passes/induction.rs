//! Induction-variable substitution: computes an index from its loop's counter, where the source
//! moves it along in each iteration, as with a pointer that walks through an array.
//!
//! ```text
//! let k = loop k = first for i in 0..n {       for i in 0..n { a[first + 2 × i] = 0; }
//!     a[k] = 0;                           =>   let k = first + 2 × max(n, 0);
//!     k + 2
//! };
//! ```
//!
//! The index is then affine. So may be that of the loop further out, in the next round. A variable
//! that only keeps the last value of a counter, as C's own counters do, is computed outright too.
//!
//! Legal for integer state to which each iteration adds the same amount, because addition and
//! multiplication commute with wrapping.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::iterations::has_iterations;
use crate::base::value::Operation::{Add, Div, Ge, Max, Mul, Sub};
use crate::base::value::ScalarType::I64;
use crate::base::value::{Counting, ScalarType, Signature};
use crate::ir::analysis::{Definitions, Linear, Ranges, flows};
use crate::ir::rewrite::{Rewrite, rewrite};
use crate::ir::{
    Builder, ForLoop, Function, Inst, LoopInfo, LoopRange, Op, Region, State, Type, Value,
};

/// Returns whether it found any such variable.
pub fn substitute_inductions(function: &mut Function, signature: &Signature) -> bool {
    let has_state = |inst: &Inst| inst.as_for().is_some() && !inst.results.is_empty();
    if !function.body.any(&has_state) {
        return false;
    }
    let is_index = values_behind_indices(&function.body);
    let uses = function.body.use_counts();
    let mut inductions: FxHashMap<Value, Induction> = FxHashMap::default();
    let mut ranges = Ranges::new(&function.types, signature);
    ranges.walk(&function.body, &mut |ranges, inst| {
        for state in inst.states() {
            let induction = match function.types[state.param] {
                Type::Scalar(ty) if !ty.is_integer() => None,
                Type::Scalar(_) if uses[state.param] == 0 => last_value(inst, state, ranges),
                Type::Scalar(_) if is_index[state.param] => slope(inst, state, ranges),
                _ => None,
            };
            inductions.extend(induction.map(|it| (state.param, it)));
        }
    });
    if inductions.is_empty() {
        return false;
    }
    let definitions = Definitions::of(&function.body);
    rewrite(function, |builder, mut inst| {
        let states: Vec<State> = inst.states().collect();
        let needs_numbers =
            |state: &State| matches!(inductions.get(&state.param), Some(Induction::ByNumber));
        if states.iter().any(needs_numbers) {
            count_iterations(builder, &mut inst, &definitions);
            return Rewrite::Keep(inst);
        }
        for (position, state) in states.into_iter().enumerate().rev() {
            match inductions.get(&state.param) {
                Some(Induction::Slope(slope)) => {
                    substitute(builder, &mut inst, position, slope, &definitions)
                }
                Some(Induction::LastValue(next)) => {
                    compute_last_value(builder, &mut inst, position, next, &definitions)
                }
                Some(Induction::ByNumber) | None => {}
            }
        }
        Rewrite::Keep(inst)
    });
    true
}

enum Induction {
    /// The variable gains this much for each unit of the counter.
    Slope(Linear),
    /// Only the code after the loop reads the variable. Each iteration sets it to this sum.
    LastValue(Linear),
    /// Its gain is no multiple of the loop's step, so the loop must first count its iterations.
    ByNumber,
}

/// Marks the values from which an access's index is computed, other than by loading.
fn values_behind_indices(body: &Region) -> SecondaryMap<Value, bool> {
    let mut sources: SecondaryMap<Value, Vec<Value>> = SecondaryMap::new();
    let mut worklist = Vec::new();
    body.visit(&mut |inst| {
        worklist.extend(inst.as_access().map(|access| access.index()));
        if matches!(inst.op, Op::Scalar(_) | Op::Check(_)) {
            sources[inst.result()].extend(&inst.args);
        }
        if let Some(for_loop) = inst.as_for() {
            sources[for_loop.counter()].extend(for_loop.range().values());
        }
        for flow in flows(inst) {
            sources[flow.to].push(flow.from);
        }
    });
    let mut is_marked: SecondaryMap<Value, bool> = SecondaryMap::new();
    while let Some(value) = worklist.pop() {
        if !std::mem::replace(&mut is_marked[value], true) {
            worklist.extend(&sources[value]);
        }
    }
    is_marked
}

/// Returns the constant step of a `For` whose number of iterations is easily computed.
fn plain_step(for_loop: ForLoop, ranges: &Ranges) -> Option<i128> {
    let step = i128::from(ranges.definitions.constant(for_loop.step())? as i64);
    let counting = for_loop.counting();
    let is_wide = counting.ty.bits() == 64 && counting.step_ty == I64;
    // A longer step takes a division, whose operand must not have wrapped.
    let [start, end] = [for_loop.start(), for_loop.end()].map(|bound| ranges.interval(bound));
    let may_divide = step != 0 && step.abs() < 1 << 31 && start.minus(end).times(2).fits(I64);
    (is_wide && (step.abs() == 1 || may_divide)).then_some(step)
}

fn last_value(inst: &Inst, state: State, ranges: &Ranges) -> Option<Induction> {
    let for_loop = inst.as_for()?;
    plain_step(for_loop, ranges)?;
    let next = ranges.modular(state.next);
    let mut varying = inst.defined_values();
    varying.remove(&for_loop.counter());
    let follows_counter = next.all_values(|value| !varying.contains(&value));
    follows_counter.then(|| Induction::LastValue(next.clone()))
}

fn slope(inst: &Inst, state: State, ranges: &Ranges) -> Option<Induction> {
    let step = plain_step(inst.as_for()?, ranges)?;
    let mut gain = ranges.modular(state.next).minus(&Linear::of(state.param));
    let varying = inst.defined_values();
    if !gain.all_values(|value| !varying.contains(&value)) {
        return None;
    }
    let factors = gain.terms.iter_mut().map(|term| &mut term.factor);
    for number in factors.chain([&mut gain.constant]) {
        if *number % step != 0 {
            return Some(Induction::ByNumber);
        }
        *number /= step;
    }
    Some(Induction::Slope(gain))
}

/// Takes the state variable at `position` out of a loop. Its result is defined before the loop.
fn substitute(
    builder: &mut Builder,
    inst: &mut Inst,
    position: usize,
    slope: &Linear,
    definitions: &Definitions,
) {
    let for_loop = inst.as_for().expect("a for loop");
    let first = for_loop.first_state()[position];
    let param = for_loop.state_params()[position];
    let result = for_loop.final_state()[position];
    let (counter, start) = (for_loop.counter(), for_loop.start());
    let ty = builder.scalar_type(first);
    let slope = add_sum(builder, slope, ty);
    let define = |builder: &mut Builder, value: Value, distance: Value| {
        let distance = builder.convert(distance, ty);
        let gain = builder.compute(Mul, &[distance, slope]);
        let sum = builder.new_inst(Op::Scalar(Add.on(ty)), &[first, gain], &[value]);
        builder.push(sum);
    };

    let whole_distance = add_whole_distance(builder, for_loop, definitions);
    define(builder, result, whole_distance);
    inst.remove_state(position);
    builder.insert_at(&mut inst.body_mut().insts, 0, |builder| {
        let distance = builder.compute(Sub, &[counter, start]);
        define(builder, param, distance);
    });
}

/// Takes the state variable at `position` out of a loop, and defines its result from `next`.
fn compute_last_value(
    builder: &mut Builder,
    inst: &mut Inst,
    position: usize,
    next: &Linear,
    definitions: &Definitions,
) {
    let for_loop = inst.as_for().expect("a for loop");
    let first = for_loop.first_state()[position];
    let whole_distance = add_whole_distance(builder, for_loop, definitions);
    let beyond = builder.compute(Add, &[for_loop.start(), whole_distance]);
    let step = builder.convert(for_loop.step(), for_loop.counting().ty);
    let last_counter = builder.compute(Sub, &[beyond, step]);
    let last = next.substitute(for_loop.counter(), &Linear::of(last_counter));
    let last = add_sum(builder, &last, builder.scalar_type(first));
    let args = [has_iterations(builder, for_loop), last, first];
    let select = builder.new_inst(Op::Select, &args, &[for_loop.final_state()[position]]);
    builder.push(select);
    inst.remove_state(position);
}

/// Makes a loop count from 0 by 1, and computes its old counter from that.
fn count_iterations(builder: &mut Builder, inst: &mut Inst, definitions: &Definitions) {
    let for_loop = inst.as_for().expect("a for loop");
    let (old_counter, old) = (for_loop.counter(), for_loop.range());
    let ty = for_loop.counting().ty;
    let range = LoopRange {
        start: builder.index(0),
        end: add_trips(builder, for_loop, definitions),
        step: builder.index(1),
    };
    inst.op = Op::For(LoopInfo {
        counting: Counting::INDICES,
        ..for_loop.info()
    });
    inst.set_range(range);
    let body = inst.body_mut();
    let number = builder.value(Type::I64);
    body.params[0] = number;
    builder.insert_at(&mut body.insts, 0, |builder| {
        let distance = builder.compute(Mul, &[number, old.step]);
        let args = [old.start, builder.convert(distance, ty)];
        let sum = builder.new_inst(Op::Scalar(Add.on(ty)), &args, &[old_counter]);
        builder.push(sum);
    });
}

fn add_sum(builder: &mut Builder, sum: &Linear, ty: ScalarType) -> Value {
    let mut total = builder.constant(ty, sum.constant as u64);
    for term in &sum.terms {
        let value = builder.convert(term.value, ty);
        let multiple = builder.compute_with(Mul, value, term.factor as u64);
        total = builder.compute(Add, &[total, multiple]);
    }
    total
}

/// Adds the step times the number of iterations, in the counter's type.
fn add_whole_distance(
    builder: &mut Builder,
    for_loop: ForLoop,
    definitions: &Definitions,
) -> Value {
    let trips = add_trips(builder, for_loop, definitions);
    let distance = builder.compute(Mul, &[trips, for_loop.step()]);
    builder.convert(distance, for_loop.counting().ty)
}

/// Adds the number of iterations, as an `i64` that may have wrapped.
fn add_trips(builder: &mut Builder, for_loop: ForLoop, definitions: &Definitions) -> Value {
    let step = definitions.constant(for_loop.step());
    let step = step.expect("the step is a constant") as i64;
    let (start, end) = (for_loop.start(), for_loop.end());
    let [lower, upper] = if step > 0 { [start, end] } else { [end, start] };
    let mut span = if for_loop.counting().inclusive {
        let runs = builder.compute(Ge, &[upper, lower]);
        let difference = builder.compute(Sub, &[upper, lower]);
        let count = builder.offset(difference, 1);
        let zero = builder.constant(for_loop.counting().ty, 0);
        builder.select(runs, count, zero)
    } else {
        let upper = builder.compute(Max, &[upper, lower]);
        builder.compute(Sub, &[upper, lower])
    };
    let spacing = step.unsigned_abs();
    if spacing > 1 {
        let rounded = builder.offset(span, i128::from(spacing - 1));
        span = builder.compute_with(Div, rounded, spacing);
    }
    builder.convert(span, I64)
}
