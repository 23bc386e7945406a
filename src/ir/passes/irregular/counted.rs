//! Writes a `For` that counts up by 1 as a `While`, for the passes that need a loop with a test.
//!
//! The counter becomes the first state variable. The loop keeps its id and its results.

use crate::base::value::Operation::{Gt, Lt, Max, Sub};
use crate::base::value::ScalarType::U64;
use crate::ir::analysis::Definitions;
use crate::ir::passes::accumulation::ConditionalStep;
use crate::ir::{Builder, ForLoop, Inst, Op, Region, Value};

/// Returns whether the other functions can be given this loop. Its counter cannot wrap.
pub fn counts_by_one(for_loop: ForLoop, definitions: &Definitions) -> bool {
    !for_loop.counting().inclusive && definitions.constant(for_loop.step()) == Some(1)
}

/// Returns the loop with its test at the top. It has the `For`'s own instructions, so an analysis
/// of those holds for it too.
pub fn as_while(builder: &mut Builder, inst: &Inst) -> Inst {
    let for_loop = inst.as_for().expect("a for loop");
    let counter = for_loop.counter();
    builder.open(for_loop.body().params.clone());
    let runs = builder.compute(Lt, &[counter, for_loop.end()]);
    let header = builder.close([&[runs], for_loop.state_params()].concat());

    let mut body = for_loop.body().clone();
    body.params.clear();
    let next_counter = builder.append_to(&mut body.insts, |builder| builder.offset(counter, 1));
    body.yields.insert(0, next_counter);
    with_regions(inst, header, body)
}

/// Returns the loop *rotated*: its header does up to `group` iterations, and then tests for
/// another. No run of the header is spent on the test alone, unless the loop is empty.
pub fn as_rotated_while(
    builder: &mut Builder,
    inst: &Inst,
    group: u32,
    sums: &[Option<ConditionalStep>],
) -> Inst {
    let for_loop = inst.as_for().expect("a for loop");
    let params = builder.values_like(&for_loop.body().params);
    builder.open(params.clone());
    let (&first_counter, first_state) = params.split_first().expect("a counter");
    let left = add_iterations_left(builder, first_counter, for_loop.end());
    let mut state = first_state.to_vec();
    for number in 0..group {
        let runs = builder.compute_with(Gt, left, number.into());
        let counter = builder.offset(first_counter, number.into());
        state = add_iteration_if(builder, runs, for_loop, counter, &state, sums);
    }
    let next_counter = builder.offset(first_counter, group.into());
    let goes_on = builder.compute_with(Gt, left, group.into());
    let header = builder.close([&[goes_on], &state[..]].concat());
    let body = builder.region(|_| [&[next_counter], &state[..]].concat());
    with_regions(inst, header, body)
}

/// Adds `max(end - counter, 0)` as a `u64`, in which it cannot overflow.
fn add_iterations_left(builder: &mut Builder, counter: Value, end: Value) -> Value {
    let end = builder.compute(Max, &[end, counter]);
    let words = [end, counter].map(|bound| builder.convert(bound, U64));
    builder.compute(Sub, &words)
}

/// Adds an iteration that takes place only if it `runs`, and returns the state after it. The
/// variables that are `sums` stay outside the branch, which would lengthen their recurrences.
fn add_iteration_if(
    builder: &mut Builder,
    runs: Value,
    for_loop: ForLoop,
    counter: Value,
    state: &[Value],
    sums: &[Option<ConditionalStep>],
) -> Vec<Value> {
    let mut body = for_loop.body().clone();
    let mut otherwise = state.to_vec();
    for (position, sum) in sums.iter().enumerate() {
        if let Some(sum) = sum {
            body.yields[position] = sum.operand;
            otherwise[position] = builder.constant(sum.op.ty, sum.identity);
        }
    }
    let iteration = builder.region(|builder| builder.add_iteration(&body, counter, state));
    let no_iteration = builder.region(|_| otherwise);
    let mut next_state = builder.branch(runs, iteration, no_iteration).to_vec();
    for (position, sum) in sums.iter().enumerate() {
        if let Some(sum) = sum {
            let operands = [state[position], next_state[position]];
            next_state[position] = builder.compute(sum.op.operation, &operands);
        }
    }
    next_state
}

fn with_regions(inst: &Inst, header: Region, body: Region) -> Inst {
    let for_loop = inst.as_for().expect("a for loop");
    Inst {
        id: inst.id,
        op: Op::WHILE,
        args: [&[for_loop.start()], for_loop.first_state()]
            .concat()
            .into(),
        results: inst.results.clone(),
        regions: vec![header, body],
        origin: inst.origin,
    }
}
