//! Loop unrolling: lays out `unroll(N)` as a loop over whole groups of N iterations, and then a
//! loop over the rest. A loop that is known to have at most N iterations disappears.
//!
//! ```text
//! unroll(2) for i in 0..n {        for i in 0..n - 1 step 2 { f(i); f(i + 1); }
//!     f(i);                   =>   for i in n - n % 2..n { f(i); }
//! }
//! ```
//!
//! Always legal, since the iterations keep their order. The care goes into avoiding overflow.

use super::heap::may_be_copied;
use super::iterations::{NUMBERS, Numbered, known_trips, step_with_headroom};
use super::limits::{GrowthBudget, TooLarge};
use crate::base::value::Operation::{Add, Max, Rem, Sub};
use crate::base::value::ScalarType::{I64, U64};
use crate::base::value::{Counting, Signature};
use crate::ir::analysis::{Interval, Intervals, Ranges};
use crate::ir::rewrite::{Rewrite, try_rewrite};
use crate::ir::{Builder, ForLoop, Function, Inst, LoopInfo, LoopRange, Value};

/// The instructions that compute the counter of one copy of the body.
const INSTRUCTIONS_PER_COUNTER: usize = 2;

/// Which of the marked loops to unroll.
#[derive(Clone, Copy, PartialEq)]
pub enum Which {
    /// Those that are known to have no more iterations than copies.
    Whole,
    All,
}

pub fn unroll(
    function: &mut Function,
    signature: &Signature,
    which: Which,
    budget: &mut GrowthBudget,
) -> Result<(), TooLarge> {
    if !function
        .body
        .any(&|inst| Unrolling::asked_of(inst).is_some())
    {
        return Ok(());
    }
    let intervals = Ranges::intervals(function, signature);
    try_rewrite(function, |builder, inst| match Unrolling::asked_of(&inst) {
        Some(unrolling)
            if which == Which::All || unrolling.trips_if_whole(&intervals).is_some() =>
        {
            unrolling
                .lay_out(builder, &intervals, budget)
                .map(Rewrite::Replace)
        }
        _ => Ok(Rewrite::Keep(inst)),
    })
}

#[derive(Clone, Copy)]
struct Unrolling<'a> {
    for_loop: ForLoop<'a>,
    copies: u32,
}

impl Unrolling<'_> {
    fn asked_of(inst: &Inst) -> Option<Unrolling<'_>> {
        let for_loop = inst.as_for()?;
        let copies = for_loop.info().unroll_factor()?;
        may_be_copied(inst).then_some(Unrolling { for_loop, copies })
    }

    fn trips_if_whole(self, intervals: &Intervals) -> Option<u64> {
        known_trips(self.for_loop, intervals).filter(|&trips| trips <= u64::from(self.copies))
    }

    /// Adds the unrolled code, and returns the final state.
    fn lay_out(
        self,
        builder: &mut Builder,
        intervals: &Intervals,
        budget: &mut GrowthBudget,
    ) -> Result<Vec<Value>, TooLarge> {
        let for_loop = self.for_loop;
        let size_of_copy = for_loop.body().size() + INSTRUCTIONS_PER_COUNTER;
        if let Some(trips) = self.trips_if_whole(intervals) {
            budget.spend(size_of_copy * trips as usize)?;
            builder.dissolved_loops.extend(builder.origin.source_loop);
            let whole = Unrolling {
                for_loop,
                copies: trips as u32,
            };
            let step = intervals[for_loop.step()].min;
            return Ok(whole.add_group(builder, for_loop.start(), step, for_loop.first_state()));
        }
        budget.spend(size_of_copy * self.copies as usize)?;
        Ok(match self.safe_rising_step(intervals) {
            Some(step) => self.by_counter(builder, step),
            None => self.by_number(builder),
        })
    }

    /// Returns the step, if the counter rises and the distance to its end is sure to fit `i64`.
    fn safe_rising_step(self, intervals: &Intervals) -> Option<i128> {
        let step = step_with_headroom(self.for_loop, self.copies, intervals)?;
        let start = intervals[self.for_loop.start()];
        let bounds = start.hull(intervals[self.for_loop.end()]);
        let is_moderate = bounds.min.abs() < 1 << 62 && bounds.max.abs() < 1 << 62;
        let counting = self.for_loop.counting();
        let is_zero_to_n =
            start == Interval::exactly(0) && step == 1 && counting.ty == I64 && !counting.inclusive;
        (step > 0 && (is_moderate || is_zero_to_n)).then_some(step)
    }

    /// Returns the description of a new loop, whose body has `group` iterations of this one. Its
    /// one copy keeps later passes from unrolling it again.
    fn new_loop(self, counting: Counting, group: u32) -> LoopInfo {
        let weight = self.for_loop.info().weight;
        LoopInfo {
            counting,
            parallel: false,
            copies: Some(1),
            weight: weight.and_then(|weight| weight.checked_mul(group)),
        }
    }

    /// Adds one group of iterations from the counter `first`, and returns the state after them.
    fn add_group(
        self,
        builder: &mut Builder,
        first: Value,
        step: i128,
        state: &[Value],
    ) -> Vec<Value> {
        let mut state = state.to_vec();
        for copy in 0..self.copies {
            let counter = builder.offset(first, step * i128::from(copy));
            state = builder.add_iteration(self.for_loop.body(), counter, &state);
        }
        state
    }

    /// Unrolls with loops over the counter itself, whose range later passes can then still see.
    fn by_counter(self, builder: &mut Builder, step: i128) -> Vec<Value> {
        let for_loop = self.for_loop;
        let counting = for_loop.counting();
        let group_width = step * i128::from(self.copies);
        let start = builder.convert(for_loop.start(), I64);
        let end = builder.convert(for_loop.end(), I64);
        let clamped_end = builder.compute(Max, &[end, start]);
        let group_step = builder.index(group_width as i64);

        // A group is whole if its last counter is below the end.
        let group_limit = builder.offset(clamped_end, step - group_width);
        let groups = LoopRange {
            start,
            end: group_limit,
            step: group_step,
        };
        let info = self.new_loop(Counting::INDICES, self.copies);
        let state = builder.for_loop(
            info,
            groups,
            for_loop.first_state(),
            |builder, first, state| {
                let first = builder.convert(first, counting.ty);
                self.add_group(builder, first, step, state)
            },
        );

        // The groups have covered the span, rounded up to a step and then down to a group.
        let span = builder.compute(Sub, &[clamped_end, start]);
        let rounded_span = builder.offset(span, step - 1);
        let uncovered = builder.compute(Rem, &[rounded_span, group_step]);
        let covered = builder.compute(Sub, &[rounded_span, uncovered]);
        let rest_start = builder.compute(Add, &[start, covered]);
        let rest = LoopRange {
            start: rest_start,
            end,
            step: builder.index(step as i64),
        };
        let rest_counting = Counting {
            inclusive: counting.inclusive,
            ..Counting::INDICES
        };
        let info = self.new_loop(rest_counting, 1);
        builder.for_loop(info, rest, &state, |builder, counter, state| {
            let counter = builder.convert(counter, counting.ty);
            builder.add_iteration(for_loop.body(), counter, state)
        })
    }

    /// Unrolls any range, with loops over the iterations' numbers. The second loop takes at least
    /// one iteration, and at most a whole group.
    fn by_number(self, builder: &mut Builder) -> Vec<Value> {
        let first_state = self.for_loop.first_state();
        let numbered = Numbered::new(builder, self.for_loop);
        let both_loops = builder.region(|builder| {
            let zero = builder.constant(U64, 0);
            let one = builder.constant(U64, 1);
            let width = builder.constant(U64, self.copies.into());
            let uncovered = builder.compute(Rem, &[numbered.last, width]);
            let covered = builder.compute(Sub, &[numbered.last, uncovered]);

            let groups = LoopRange {
                start: zero,
                end: covered,
                step: width,
            };
            let counting = Counting {
                inclusive: false,
                ..NUMBERS
            };
            let info = self.new_loop(counting, self.copies);
            let state = builder.for_loop(info, groups, first_state, |builder, first, state| {
                self.add_numbered_group(builder, &numbered, first, state)
            });

            let single = Unrolling { copies: 1, ..self };
            let rest = LoopRange {
                start: covered,
                end: numbered.last,
                step: one,
            };
            builder.for_loop(
                self.new_loop(NUMBERS, 1),
                rest,
                &state,
                |builder, number, state| {
                    single.add_numbered_group(builder, &numbered, number, state)
                },
            )
        });
        let no_iterations = builder.region(|_| first_state.to_vec());
        builder
            .branch(numbered.has_iterations, both_loops, no_iterations)
            .to_vec()
    }

    /// Adds one group of iterations from the number `first`, and returns the state after them.
    fn add_numbered_group(
        self,
        builder: &mut Builder,
        numbered: &Numbered,
        first: Value,
        state: &[Value],
    ) -> Vec<Value> {
        let mut state = state.to_vec();
        for copy in 0..self.copies {
            let number = builder.offset(first, copy.into());
            let counter = numbered.counter(builder, number);
            state = builder.add_iteration(self.for_loop.body(), counter, &state);
        }
        state
    }
}
