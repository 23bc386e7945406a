//! Lays out `unroll(N)` as a loop over whole groups of N iterations, and then a loop over the rest.

use super::TooLarge;
use super::counting::{Numbered, add_loop, iterate, region, roomy_step, shifted};
use crate::base::value::ScalarType::{I64, U64};
use crate::base::value::{Counting, Operation, Signature};
use crate::ir::analysis::{Interval, Ranges};
use crate::ir::walk::{keep, rewrite};
use crate::ir::{Builder, Function, Inst, Loop, Op, Value};

pub fn unroll(
    function: &mut Function,
    signature: &Signature,
    budget: &mut usize,
) -> Result<(), TooLarge> {
    if !function.body.any(&|inst| copies_asked(inst).is_some()) {
        return Ok(());
    }
    let (intervals, mut outcome) = (Ranges::intervals(function, signature), Ok(()));
    rewrite(function, &mut |builder, inst| {
        let Some((this, copies)) = copies_asked(&inst).filter(|_| outcome.is_ok()) else {
            return keep(builder, inst);
        };
        let trips =
            known_trips(&inst, |value| intervals[value]).filter(|&trips| trips <= copies.into());
        outcome = TooLarge::spend(
            budget,
            (inst.regions[0].size() + 2) * trips.unwrap_or(copies.into()) as usize,
        );
        let (lo, hi) = (intervals[inst.args[0]], intervals[inst.args[1]]);
        let is_moderate = [lo.0, lo.1, hi.0, hi.1]
            .iter()
            .all(|bound| bound.abs() < 1 << 62);
        Some(
            match (trips, roomy_step(&inst, copies, |value| intervals[value])) {
                _ if outcome.is_err() => return keep(builder, inst),
                (Some(trips), _) => group(
                    builder,
                    &inst,
                    inst.args[0],
                    intervals[inst.args[2]].0,
                    trips as u32,
                    &inst.args[3..],
                ),
                (None, Some(step @ 1..))
                    if is_moderate
                        || lo == (0, 0)
                            && this.counting.ty == I64
                            && !this.counting.inclusive
                            && step == 1 =>
                {
                    by_counter(builder, &inst, this, copies, step)
                }
                (None, _) => by_number(builder, &inst, this, copies),
            },
        )
    });
    outcome
}

/// Asks for each short innermost loop with a constant range to be laid out whole. Gives whether there was one.
pub fn plan_short_loops(function: &mut Function, signature: &Signature) -> bool {
    const MOST_TRIPS: u64 = 16;
    const MOST_INSTRUCTIONS: u64 = 100;
    let (intervals, mut found) = (Ranges::intervals(function, signature), false);
    rewrite(function, &mut |builder, mut inst| {
        if let Op::For(this @ Loop { copies: None, .. }) = inst.op
            && let Some(trips @ 2..=MOST_TRIPS) = known_trips(&inst, |value| intervals[value])
            && trips * inst.regions[0].size() as u64 <= MOST_INSTRUCTIONS
            // Side by side, the writes of a `par` would lose its promise.
            && !inst.regions[0].any(&|inner| inner.op.is_loop() || this.parallel && inner.op.as_access().is_some_and(|fused| fused.access.writes()))
        {
            inst.op = Op::For(Loop {
                parallel: false,
                copies: Some(trips as u32),
                ..this
            });
            found = true;
        }
        keep(builder, inst)
    });
    found
}

/// The number of iterations of a `For` whose range is constant.
pub fn known_trips(inst: &Inst, interval: impl Fn(Value) -> Interval) -> Option<u64> {
    let Op::For(this) = inst.op else { return None };
    let word = |at: usize| {
        Some(interval(inst.args[at]))
            .filter(|(low, high)| low == high)
            .map(|(low, _)| low as u64)
    };
    Some(
        this.counting
            .trips(word(0)?, word(1)?, word(2).filter(|&step| step != 0)?),
    )
}

fn copies_asked(inst: &Inst) -> Option<(Loop, u32)> {
    match inst.op {
        Op::For(
            this @ Loop {
                parallel: false,
                copies: Some(copies @ 2..),
                ..
            },
        ) => Some((
            Loop {
                copies: Some(1),
                ..this
            },
            copies,
        )),
        _ => None,
    }
}

/// Adds `copies` iterations from the counter `first`.
fn group(
    builder: &mut Builder,
    inst: &Inst,
    first: Value,
    step: i128,
    copies: u32,
    state: &[Value],
) -> Vec<Value> {
    (0..copies).fold(state.to_vec(), |state, copy| {
        let counter = shifted(builder, first, step * i128::from(copy));
        iterate(builder, &inst.regions[0], counter, &state)
    })
}

/// For a rising counter whose distance to its end fits `i64`. It keeps the counter's range plain to later passes.
fn by_counter(
    builder: &mut Builder,
    inst: &Inst,
    this: Loop,
    copies: u32,
    step: i128,
) -> Vec<Value> {
    use Operation::*;
    let (ty, width) = (this.counting.ty, step * i128::from(copies));
    let (lo, hi) = (
        builder.convert(inst.args[0], I64),
        builder.convert(inst.args[1], I64),
    );
    let (end, wide_step) = (builder.compute(Max, &[hi, lo]), builder.index(width as i64));
    let groups = Loop {
        counting: Counting::INDICES,
        ..this
    };
    let limit = shifted(builder, end, step - width);
    let state = add_loop(
        builder,
        groups,
        [lo, limit, wide_step],
        &inst.args[3..],
        |builder, first, state| {
            let first = builder.convert(first, ty);
            group(builder, inst, first, step, copies, state)
        },
    );
    // The groups that start below `limit` end here.
    let span = builder.compute(Sub, &[end, lo]);
    let span = shifted(builder, span, step - 1);
    let spare = builder.compute(Rem, &[span, wide_step]);
    let covered = builder.compute(Sub, &[span, spare]);
    let range = [
        builder.compute(Add, &[lo, covered]),
        hi,
        builder.index(step as i64),
    ];
    let rest = Loop {
        counting: Counting {
            inclusive: this.counting.inclusive,
            ..Counting::INDICES
        },
        ..this
    };
    add_loop(builder, rest, range, &state, |builder, counter, state| {
        let counter = builder.convert(counter, ty);
        iterate(builder, &inst.regions[0], counter, state)
    })
    .to_vec()
}

/// For any range. The second loop takes from one to `copies` iterations.
fn by_number(builder: &mut Builder, inst: &Inst, this: Loop, copies: u32) -> Vec<Value> {
    let numbered = Numbered::new(builder, this.counting, &inst.args);
    let numbers = |inclusive: bool| Loop {
        counting: Counting {
            ty: U64,
            step_ty: U64,
            inclusive,
        },
        ..this
    };
    let lay_out = |copies: u32| {
        let numbered = &numbered;
        move |builder: &mut Builder, first: Value, state: &[Value]| {
            (0..copies).fold(state.to_vec(), |state, copy| {
                let number = shifted(builder, first, copy.into());
                let counter = numbered.counter(builder, number);
                iterate(builder, &inst.regions[0], counter, &state)
            })
        }
    };
    let run = region(builder, |builder| {
        let [zero, one, width] = [0, 1, copies.into()].map(|word| builder.constant(U64, word));
        let spare = builder.compute(Operation::Rem, &[numbered.last, width]);
        let split = builder.compute(Operation::Sub, &[numbered.last, spare]);
        let state = add_loop(
            builder,
            numbers(false),
            [zero, split, width],
            &inst.args[3..],
            lay_out(copies),
        );
        add_loop(
            builder,
            numbers(true),
            [split, numbered.last, one],
            &state,
            lay_out(1),
        )
        .to_vec()
    });
    let skip = region(builder, |_| inst.args[3..].to_vec());
    builder.branch(numbered.has_any, run, skip).to_vec()
}
