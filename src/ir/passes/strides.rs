//! Induction-variable analysis: turns values that move evenly with a loop's counter into strides,
//! and accesses at such indices into streams.
//!
//! ```text
//! for i in 0..n {              for i in 0..n {
//!     x = a[i * m + j];   =>       x = load.stream a, first: j, step: m, count: n
//!     k = 3 * i + 1;               k = stride first: 1, step: 3
//! }                            }
//! ```
//!
//! One `stride` operator replaces the arithmetic, and a memory port counts through a stream by
//! itself. The arithmetic that is left unused goes as dead code.
//!
//! A stride is legal because addition and multiplication commute with wrapping at 64 bits. Narrower
//! arithmetic must be proven not to wrap. A stream is legal if the access runs in every iteration,
//! and has no token to wait for, or to give, within an iteration. So `order` must run first.
//! A guarded access is a stream too, if its guard holds in one unbroken range of iterations.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::value::Operation::{self, *};
use crate::base::value::ScalarType::I64;
use crate::base::value::{ScalarOp, Signature};
use crate::ir::analysis::{Definitions, Interval, Intervals, Ranges};
use crate::ir::rewrite::{Rewrite, rewrite};
use crate::ir::{AccessInst, Binary, Builder, ForLoop, Function, Inst, Op, Type, Value};

/// An induction variable: `first + step × iterations so far`. Both are `i64`s from before the loop.
#[derive(Clone, Copy)]
struct Affine {
    first: Value,
    step: Value,
}

/// The iterations in which a guard holds: those whose counter is at least each of `starts` and
/// below each of `ends`, if all the `conditions` hold. These values are from before the loop.
#[derive(Default)]
struct GuardedRange {
    conditions: Vec<Value>,
    starts: Vec<Value>,
    ends: Vec<Value>,
}

struct Analyses {
    intervals: Intervals,
    definitions: Definitions,
    uses: SecondaryMap<Value, u32>,
}

pub fn make_strides(function: &mut Function, signature: &Signature) {
    let analyses = Analyses {
        intervals: Ranges::intervals(function, signature),
        definitions: Definitions::of(&function.body),
        uses: function.body.use_counts(),
    };
    rewrite(function, |builder, mut inst| {
        if let Some(for_loop) = inst.as_for() {
            let mut strider = Strider::new(builder, &analyses, for_loop);
            // The iterations leave an interleaved loop out of order.
            let insts = inst.body_mut().insts.iter_mut();
            for inner in insts.take_while(|inner| !inner.is_interleaved()) {
                strider.convert(inner);
            }
        }
        Rewrite::Keep(inst)
    });
}

/// Adds the number of a loop's iterations, if that is cheap to compute and cannot overflow. The
/// number may be negative for a loop that has none.
fn trip_count(builder: &mut Builder, analyses: &Analyses, for_loop: ForLoop) -> Option<Value> {
    let counting = for_loop.counting();
    let step = counting
        .step_ty
        .integer(analyses.definitions.constant(for_loop.step())?);
    let (lower, upper) = if step > 0 {
        (for_loop.start(), for_loop.end())
    } else {
        (for_loop.end(), for_loop.start())
    };

    // count = (upper - lower + round_up) / spacing
    let spacing = step.abs();
    let round_up = spacing - i128::from(!counting.inclusive);
    let spans = analyses.intervals[upper].minus(analyses.intervals[lower]);
    if spacing == 0 || !Interval::new(spans.min, spans.max + round_up).fits(I64) {
        return None;
    }
    let lower = builder.convert(lower, I64);
    let upper = builder.convert(upper, I64);
    let span = builder.compute(Sub, &[upper, lower]);
    let rounded = builder.offset(span, round_up);
    let spacing = i64::try_from(spacing).ok()? as u64;
    Some(if spacing.is_power_of_two() {
        builder.compute_with(Shr, rounded, spacing.ilog2().into())
    } else {
        builder.compute_with(Div, rounded, spacing)
    })
}

/// Converts the instructions that stand directly in one loop's body, in order.
struct Strider<'a> {
    /// The builder is open just before the loop.
    builder: &'a mut Builder,
    analyses: &'a Analyses,
    counter: Value,
    start: Value,
    trip_count: Option<Value>,
    /// The counter is an `i64` that equals the number of iterations so far.
    counts_iterations: bool,
    /// The loop is an outer loop of a scheduled nest.
    is_around_scheduled_loop: bool,
    /// The tokens that only the end of the loop collects.
    iteration_tokens: Vec<Value>,
    /// The values so far that are defined in the body, and so may change.
    varying: FxHashSet<Value>,
    /// Those of them that are induction variables.
    inductions: FxHashMap<Value, Affine>,
}

impl<'a> Strider<'a> {
    fn new(builder: &'a mut Builder, analyses: &'a Analyses, for_loop: ForLoop) -> Strider<'a> {
        let trip_count = trip_count(builder, analyses, for_loop);
        let counter = Affine {
            first: builder.convert(for_loop.start(), I64),
            step: builder.convert(for_loop.step(), I64),
        };
        let constant = |value: Value| analyses.definitions.constant(value);
        let counts_iterations = for_loop.counting().ty == I64
            && constant(for_loop.start()) == Some(0)
            && constant(for_loop.step()) == Some(1);
        let mut inner_loops = for_loop.body().insts.iter().filter(|it| it.op.is_loop());
        let is_around_scheduled_loop = inner_loops.any(|it| it.any(&Inst::is_scheduled_access));
        Strider {
            builder,
            analyses,
            counter: for_loop.counter(),
            start: for_loop.start(),
            trip_count,
            counts_iterations,
            is_around_scheduled_loop,
            iteration_tokens: for_loop.iteration_tokens().to_vec(),
            varying: for_loop.body().params.iter().copied().collect(),
            inductions: FxHashMap::from_iter([(for_loop.counter(), counter)]),
        }
    }

    fn convert(&mut self, inst: &mut Inst) {
        // A storage is the same piece of memory in every iteration.
        if inst.as_storage().is_none() {
            self.varying.extend(inst.results.iter().copied());
        }
        if let Some(affine) = self.induction(inst) {
            self.inductions.insert(inst.result(), affine);
            if self.stride_pays(inst) {
                inst.replace_op(Op::Stride, &[affine.first, affine.step]);
            }
        } else if let Some(access) = inst.as_access()
            && let Some(count) = self.trip_count
            && self.may_stream(access)
            && let Some(index) = self.affine(access.index())
        {
            let mut range = GuardedRange::default();
            let guard = access.guard();
            if guard.is_none_or(|guard| self.read_guard(guard, &mut range)) {
                self.make_stream(inst, index, count, &range);
            }
        }
    }

    /// Adds what `guard` says to `range`. Returns whether it can be said that way.
    fn read_guard(&self, guard: Value, range: &mut GuardedRange) -> bool {
        if !self.varying.contains(&guard) {
            range.conditions.push(guard);
            return true;
        }
        let Some(Binary { op, left, right }) = self.analyses.definitions.binary(guard) else {
            return false;
        };
        let bounds_counter = |counter: Value, bound: Value| {
            self.counts_iterations && counter == self.counter && !self.varying.contains(&bound)
        };
        match op.operation {
            And => return self.read_guard(left, range) && self.read_guard(right, range),
            Ge if bounds_counter(left, right) => range.starts.push(right),
            Le if bounds_counter(right, left) => range.starts.push(left),
            Lt if bounds_counter(left, right) => range.ends.push(right),
            Gt if bounds_counter(right, left) => range.ends.push(left),
            _ => return false,
        }
        true
    }

    /// Makes an access stream through those of the loop's `trips` that are in `range`.
    fn make_stream(&mut self, inst: &mut Inst, index: Affine, trips: Value, range: &GuardedRange) {
        let builder = &mut *self.builder;
        let zero = builder.index(0);
        let mut first_index = index.first;
        let mut count = trips;
        for &end in &range.ends {
            count = builder.compute(Min, &[count, end]);
        }
        if !range.starts.is_empty() {
            let mut skipped = zero;
            for &start in &range.starts {
                skipped = builder.compute(Max, &[skipped, start]);
            }
            // The maximum keeps the subtraction from overflowing.
            let end = builder.compute(Max, &[count, zero]);
            count = builder.compute(Sub, &[end, skipped]);
            let moved = builder.compute(Mul, &[index.step, skipped]);
            first_index = builder.compute(Add, &[first_index, moved]);
        }
        for &condition in &range.conditions {
            count = builder.select(condition, count, zero);
        }
        inst.make_stream(first_index, index.step, count);
    }

    fn stride_pays(&self, inst: &Inst) -> bool {
        let definitions = &self.analyses.definitions;
        let mut values = inst.args.iter().chain(&inst.results);
        let is_all_i64 = values.all(|&value| self.builder.types[value] == Type::I64);
        // The scheduler computes each address from a neighbouring one, with a single addition. A
        // stride would need an operator in each of the loops further out as well.
        let adds_an_immediate = inst.as_binary().is_some_and(|binary| {
            let has_leaf = definitions.is_leaf(binary.left) || definitions.is_leaf(binary.right);
            has_leaf && matches!(binary.op.operation, Add | Sub)
        });
        if self.is_around_scheduled_loop && adds_an_immediate {
            return false;
        }
        // One operation on the counter and a constant is as cheap as a stride. If the loop's start
        // is not an immediate, the stride would need a second operator for its first value.
        let is_one_operation = match inst.as_binary() {
            Some(binary) => {
                binary.left == self.counter && definitions.constant(binary.right).is_some()
            }
            None => inst.args.contains(&self.counter),
        };
        is_all_i64 && (!is_one_operation || definitions.is_leaf(self.start))
    }

    fn may_stream(&self, access: AccessInst) -> bool {
        let is_update = access.reads() && access.writes();
        let gives_token_within = access.token().is_some_and(|token| {
            self.analyses.uses[token] != 1 || !self.iteration_tokens.contains(&token)
        });
        let array_varies = self.varying.contains(&access.base())
            || access
                .length()
                .is_some_and(|length| self.varying.contains(&length));
        let is_ordered = !access.waits().is_empty() || access.queue_slot().is_some();
        !is_update && !is_ordered && !gives_token_within && !array_varies
    }

    /// Returns the affine form of an induction variable, or of an invariant, whose step is 0.
    fn affine(&mut self, value: Value) -> Option<Affine> {
        if self.varying.contains(&value) {
            return self.inductions.get(&value).copied();
        }
        Some(Affine {
            first: self.builder.convert(value, I64),
            step: self.builder.index(0),
        })
    }

    /// Returns the affine form of an instruction's result, if that is an induction variable.
    fn induction(&mut self, inst: &Inst) -> Option<Affine> {
        let Op::Scalar(op) = inst.op else {
            return None;
        };
        let (&[left, right] | &[left @ right]) = &inst.args[..] else {
            return None;
        };
        let uses_induction =
            self.inductions.contains_key(&left) || self.inductions.contains_key(&right);
        if !uses_induction || !self.agrees_with_i64(op, left, right) {
            return None;
        }
        let left_form = self.affine(left)?;
        let right_form = self.affine(right)?;
        match op.operation {
            Convert(_) => Some(left_form),
            Add | Sub => Some(Affine {
                first: self
                    .builder
                    .compute(op.operation, &[left_form.first, right_form.first]),
                step: self
                    .builder
                    .compute(op.operation, &[left_form.step, right_form.step]),
            }),
            Mul | Shl if !self.varying.contains(&right) => {
                Some(self.scaled(left_form, op.operation, right_form.first))
            }
            Mul if !self.varying.contains(&left) => {
                Some(self.scaled(right_form, Mul, left_form.first))
            }
            _ => None,
        }
    }

    fn scaled(&mut self, affine: Affine, operation: Operation, factor: Value) -> Affine {
        Affine {
            first: self.builder.compute(operation, &[affine.first, factor]),
            step: self.builder.compute(operation, &[affine.step, factor]),
        }
    }

    /// Returns whether integer arithmetic gives the same result when it is done in 64 bits.
    fn agrees_with_i64(&self, op: ScalarOp, left: Value, right: Value) -> bool {
        let ty = op.result_type();
        if !op.ty.is_integer() || !ty.is_integer() {
            return false;
        }
        let left = self.analyses.intervals[left];
        let right = self.analyses.intervals[right];
        match op.operation {
            _ if ty.bits() == 64 => true,
            Add => left.plus(right).fits(ty),
            Sub => left.minus(right).fits(ty),
            _ => false,
        }
    }
}
