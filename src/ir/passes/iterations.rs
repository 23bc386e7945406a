//! Arithmetic on a loop's range, for the passes that lay its iterations out in another way.
//!
//! The hard part is overflow: `counter + step` may wrap where the range ends near the limit of its
//! type. A pass can use the counter directly if `step_with_headroom` allows. Otherwise it numbers
//! the iterations from 0, which works for every range.

use crate::base::value::ScalarType::U64;
use crate::base::value::{Counting, Operation};
use crate::ir::analysis::affine::MODERATE;
use crate::ir::analysis::{Definitions, Interval, Intervals};
use crate::ir::{Builder, ForLoop, LoopInfo, LoopRange, Value};

/// The counting of a loop over iteration numbers, up to and including the last.
pub const NUMBERS: Counting = Counting {
    ty: U64,
    step_ty: U64,
    inclusive: true,
};

/// A range's bounds in ascending order.
struct SortedBounds {
    counts_down: Value,
    lower: Value,
    upper: Value,
}

fn sorted_bounds(builder: &mut Builder, for_loop: ForLoop) -> SortedBounds {
    let counts_down = builder.compute_with(Operation::Lt, for_loop.step(), 0);
    SortedBounds {
        counts_down,
        lower: builder.select(counts_down, for_loop.end(), for_loop.start()),
        upper: builder.select(counts_down, for_loop.start(), for_loop.end()),
    }
}

/// Adds the test of whether a loop runs at all.
pub fn has_iterations(builder: &mut Builder, for_loop: ForLoop) -> Value {
    let bounds = sorted_bounds(builder, for_loop);
    let comparison = if for_loop.counting().inclusive {
        Operation::Le
    } else {
        Operation::Lt
    };
    builder.compute(comparison, &[bounds.lower, bounds.upper])
}

/// A loop's iterations, numbered from 0. The code is general, and folding makes the usual cases
/// small.
pub struct Numbered {
    pub has_iterations: Value,
    /// The `u64` number of the last iteration, if there is one. The count itself could be 2^64.
    pub last: Value,
    start: Value,
    step: Value,
}

impl Numbered {
    pub fn new(builder: &mut Builder, for_loop: ForLoop) -> Numbered {
        use Operation::{Div, Neg, Sub};
        let has_iterations = has_iterations(builder, for_loop);
        let bounds = sorted_bounds(builder, for_loop);
        let lower = builder.convert(bounds.lower, U64);
        let upper = builder.convert(bounds.upper, U64);
        let step = builder.convert(for_loop.step(), U64);

        // last = (upper - lower - 1) / |step|, without the 1 if the end is included.
        let span = builder.compute(Sub, &[upper, lower]);
        let excluded_end = u64::from(!for_loop.counting().inclusive);
        let farthest = builder.compute_with(Sub, span, excluded_end);
        let negated_step = builder.compute(Neg, &[step]);
        let spacing = builder.select(bounds.counts_down, negated_step, step);
        let last = builder.compute(Div, &[farthest, spacing]);
        Numbered {
            has_iterations,
            last,
            start: for_loop.start(),
            step: for_loop.step(),
        }
    }

    /// Adds `start + number × step`: the counter in the iteration with that number.
    pub fn counter(&self, builder: &mut Builder, number: Value) -> Value {
        let ty = builder.scalar_type(self.start);
        let number = builder.convert(number, ty);
        let step = builder.convert(self.step, ty);
        let moved = builder.compute(Operation::Mul, &[number, step]);
        builder.compute(Operation::Add, &[self.start, moved])
    }
}

/// Returns a loop's step, if it is a modest constant and the start can move by `steps` of them
/// without overflow.
pub fn step_with_headroom(for_loop: ForLoop, steps: u32, intervals: &Intervals) -> Option<i128> {
    let step = intervals[for_loop.step()].as_constant()?;
    let distance = step * i128::from(steps);
    let moved_start = intervals[for_loop.start()].plus(Interval::exactly(distance));
    let is_safe = step != 0 && distance.abs() < 1 << 31 && moved_start.fits(for_loop.counting().ty);
    is_safe.then_some(step)
}

/// Returns the number of iterations, if range analysis knows the start, the end and the step.
pub fn known_trips(for_loop: ForLoop, intervals: &Intervals) -> Option<u64> {
    let start = intervals[for_loop.start()].as_constant()? as u64;
    let end = intervals[for_loop.end()].as_constant()? as u64;
    let step = intervals[for_loop.step()].as_constant()? as u64;
    (step != 0).then(|| for_loop.counting().trips(start, end, step))
}

/// Strip-mining: adds a loop over `whole` in strips of `length` iterations. `add_strip` is given
/// the range of one strip. The range must count up by 1, far from overflow.
pub fn in_strips(
    builder: &mut Builder,
    info: LoopInfo,
    whole: LoopRange,
    length: u64,
    add_strip: impl FnOnce(&mut Builder, LoopRange),
) {
    let info = LoopInfo {
        weight: Some(0),
        ..info
    };
    let step = builder.index(length as i64);
    builder.for_loop(
        info,
        LoopRange { step, ..whole },
        &[],
        |builder, start, _| {
            let full_end = builder.compute(Operation::Add, &[start, step]);
            let end = builder.compute(Operation::Min, &[full_end, whole.end]);
            add_strip(
                builder,
                LoopRange {
                    start,
                    end,
                    ..whole
                },
            );
            Vec::new()
        },
    );
}

/// Returns `length`, if the loop ends at `min(start + length, …)`, as a strip of a longer loop
/// does.
pub fn strip_length(for_loop: ForLoop, definitions: &Definitions) -> Option<u64> {
    let (left, right) = definitions.operands_of(for_loop.end(), Operation::Min)?;
    [left, right].into_iter().find_map(|end| {
        let (start, length) = definitions.operands_of(end, Operation::Add)?;
        let length = definitions.constant(length).filter(|&it| it as i64 > 0)?;
        (start == for_loop.start()).then_some(length)
    })
}

/// Returns whether a loop counts up by 1 in `i64`, far from overflow, so that it can run in strips.
pub fn counts_up_moderately(for_loop: ForLoop, intervals: &Intervals) -> bool {
    let [start, end, step] = for_loop.range().values().map(|it| intervals[it]);
    let bounds = start.hull(end);
    let is_moderate = bounds.min >= -MODERATE && bounds.max <= MODERATE;
    is_moderate && for_loop.counting() == Counting::INDICES && step.as_constant() == Some(1)
}
