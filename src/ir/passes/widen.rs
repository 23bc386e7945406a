//! Widening: computes indices, bounds and the tests of counters in `i64`, where the source has them
//! in another integer type, as C does.
//!
//! ```text
//! for c in 0..(n - 1) as i64 {            for c in 0..n as i64 - 1 {
//!     let i = c as i32;              =>       if c < 12 { a[c + 1] = 0; }
//!     if i < 12 { a[i + 1] = 0; }         }
//! }
//! ```
//!
//! A value's *twin* is an `i64` that is the same number. The pass adds a twin beside each value
//! that follows from an `i64` or an argument, and lets conversions and comparisons use it.
//! Whichever of the two is left unused goes as dead code.
//!
//! Legal where range analysis proves that the narrow operation does not wrap. `nests::version`
//! tests at run time what cannot be proved.

use cranelift_entity::SecondaryMap;

use crate::base::value::Operation::*;
use crate::base::value::ScalarType::{I64, U64};
use crate::base::value::{Argument, Counting, ScalarOp, ScalarType, Signature};
use crate::ir::analysis::{Definitions, Interval, Intervals, Linear, Ranges};
use crate::ir::rewrite::{Rewrite, rewrite};
use crate::ir::{Builder, Function, Inst, LoopInfo, LoopRange, Op, Type, Value};

/// How many multiplications are looked through for the factor that a division cancels.
const MOST_FACTORS: u32 = 4;

pub fn widen(function: &mut Function, signature: &Signature) {
    count_in_i64(function, signature);
    let mut widener = Widener {
        definitions: Definitions::of(&function.body),
        is_exact: SecondaryMap::new(),
        twins: SecondaryMap::new(),
    };
    let mut ranges = Ranges::new(&function.types, signature);
    ranges.walk(&function.body, &mut |ranges, inst| {
        if let [result] = inst.results[..] {
            let ty = function.types[result].representation();
            widener.is_exact[result] = ty.is_integer() && is_exact(inst, ty, ranges);
        }
    });
    rewrite(function, |builder, inst| widener.change(builder, inst));
}

/// Makes the loops over `u64` count in `i64`, if their bounds fit.
fn count_in_i64(function: &mut Function, signature: &Signature) {
    let is_unsigned = |inst: &Inst| inst.as_for().is_some_and(|it| it.counting().ty == U64);
    if !function.body.any(&is_unsigned) {
        return;
    }
    let intervals = Ranges::intervals(function, signature);
    rewrite(function, |builder, mut inst| {
        if is_unsigned(&inst) {
            change_counter(builder, &mut inst, &intervals);
        }
        Rewrite::Keep(inst)
    });
}

fn change_counter(builder: &mut Builder, inst: &mut Inst, intervals: &Intervals) {
    let for_loop = inst.as_for().expect("a for loop");
    let range = for_loop.range().values();
    if !range.iter().all(|&value| intervals[value].fits(I64)) {
        return;
    }
    let counting = Counting {
        inclusive: for_loop.counting().inclusive,
        ..Counting::INDICES
    };
    inst.op = Op::For(LoopInfo {
        counting,
        ..for_loop.info()
    });
    let [start, end, step] = range.map(|value| builder.convert(value, I64));
    inst.set_range(LoopRange { start, end, step });

    let body = inst.body_mut();
    let counter = builder.value(Type::I64);
    let old_counter = std::mem::replace(&mut body.params[0], counter);
    let convert = Op::Scalar(Convert(U64).on(I64));
    let conversion = builder.new_inst(convert, &[counter], &[old_counter]);
    body.insts.insert(0, conversion);
}

/// Returns whether the result of `inst`, of type `ty`, is the same number when computed in `i64`.
fn is_exact(inst: &Inst, ty: ScalarType, ranges: &Ranges) -> bool {
    let limits = Interval::of_type(ty).intersection(Interval::of_type(I64));
    let limits = limits.expect("both types have 0");
    let fits = |value: Value| ranges.interval(value).fits(I64);
    let is_in_range = |sum: Linear| ranges.is_within(&sum, limits);
    let Op::Scalar(op) = inst.op else {
        return fits(inst.result()) && inst.args.iter().all(|&arg| fits(arg));
    };
    if op.ty.is_float() || !inst.args.iter().all(|&arg| fits(arg)) {
        return false;
    }
    let is_count = |count: Value| {
        let count = ranges.interval(count).as_constant();
        count.is_some_and(|count| (0..ty.bits().into()).contains(&count))
    };
    match (op.operation, &inst.args[..]) {
        (Convert(_), &[operand]) => is_in_range(ranges.exact(operand)),
        (Neg, &[operand]) => is_in_range(ranges.exact(operand).times(-1)),
        (Add, &[left, right]) => is_in_range(ranges.exact(left).plus(&ranges.exact(right))),
        (Sub, &[left, right]) => is_in_range(ranges.exact(left).minus(&ranges.exact(right))),
        (Mul, &[left, right]) => {
            let product = ranges.interval(left).product(ranges.interval(right));
            product.is_within(limits)
        }
        (Shl, &[left, count]) if is_count(count) => {
            let factor = 1 << ranges.interval(count).min;
            ranges.interval(left).times(factor).is_within(limits)
        }
        (Shr, &[_, count]) => is_count(count),
        (Div | Rem, _) => ranges.definitions.is_pure(inst),
        (Min | Max | And | Or | Xor, _) => true,
        _ => false,
    }
}

#[derive(Clone, Copy)]
struct Twin {
    value: Value,
    /// The narrow value needs an operator that narrows an `i64`, as one made from a counter does.
    is_narrowed: bool,
}

struct Widener {
    definitions: Definitions,
    is_exact: SecondaryMap<Value, bool>,
    twins: SecondaryMap<Value, Option<Twin>>,
}

impl Widener {
    fn change(&mut self, builder: &mut Builder, mut inst: Inst) -> Rewrite {
        let [result] = inst.results[..] else {
            return Rewrite::Keep(inst);
        };
        if let Some(quotient) = self.cancel_division(builder, &inst) {
            let ty = builder.scalar_type(result);
            inst.replace_op(Op::Scalar(Convert(ty).on(I64)), &[quotient]);
        }
        if builder.types[result] != Type::I64 && self.is_exact[result] {
            self.twins[result] = self.add_twin(builder, &inst);
        } else if let Op::Scalar(op) = inst.op
            && self.prefers_twins(op, &inst.args)
        {
            let args = self.wide_values(builder, &inst.args);
            inst.replace_op(Op::Scalar(op.operation.on(I64)), &args);
        }
        Rewrite::Keep(inst)
    }

    /// Returns whether a conversion or a comparison should take the twins of its operands.
    fn prefers_twins(&self, op: ScalarOp, args: &[Value]) -> bool {
        let is_narrowed = |&arg: &Value| self.twins[arg].is_some_and(|twin| twin.is_narrowed);
        let fits = |&arg: &Value| op.ty != U64 || self.is_exact[arg];
        match op.operation {
            Convert(to) if to.is_integer() && to.bits() == 64 => self.twins[args[0]].is_some(),
            Convert(_) | Eq | Ne | Lt | Le | Gt | Ge => {
                args.iter().any(is_narrowed) && args.iter().all(fits)
            }
            _ => false,
        }
    }

    fn add_twin(&self, builder: &mut Builder, inst: &Inst) -> Option<Twin> {
        let operands = match inst.op {
            Op::Argument(Argument::Scalar(_)) => {
                return Some(Twin {
                    value: builder.simple(inst.op, &[], Type::I64),
                    is_narrowed: false,
                });
            }
            Op::Scalar(op) if matches!(op.operation, Convert(_)) && op.ty == I64 => {
                return Some(Twin {
                    value: inst.args[0],
                    is_narrowed: true,
                });
            }
            Op::Scalar(op) if matches!(op.operation, Convert(_)) => {
                return self.twins[inst.args[0]];
            }
            Op::Scalar(_) => &inst.args[..],
            Op::Select => &inst.args[1..],
            _ => return None,
        };
        let twins = operands.iter().filter_map(|&operand| self.twins[operand]);
        let is_narrowed = twins.map(|twin| twin.is_narrowed).max()?;
        // `hoist` reads the range of such a shift from its type.
        if !is_narrowed
            && matches!(inst.op, Op::Scalar(op) if op.operation == Shr && !op.ty.is_signed())
        {
            return None;
        }
        let operands = self.wide_values(builder, operands);
        let value = match inst.op {
            Op::Scalar(op) => builder.compute(op.operation, &operands),
            _ => builder.select(inst.args[0], operands[0], operands[1]),
        };
        Some(Twin { value, is_narrowed })
    }

    fn wide_value(&self, builder: &mut Builder, value: Value) -> Value {
        match self.twins[value] {
            Some(twin) => twin.value,
            None => builder.convert(value, I64),
        }
    }

    fn wide_values(&self, builder: &mut Builder, values: &[Value]) -> Vec<Value> {
        let values = values.iter();
        values.map(|&it| self.wide_value(builder, it)).collect()
    }

    /// Adds `n` in `i64` for `(n × 8) / 8`, which is how a size in bytes becomes a count again.
    fn cancel_division(&self, builder: &mut Builder, inst: &Inst) -> Option<Value> {
        let division = inst.as_binary().filter(|_| self.is_exact[inst.result()])?;
        let word = self.definitions.constant(division.right)?;
        let divisor = match division.op.operation {
            Div => word as i64,
            Shr => 1 << word,
            _ => return None,
        };
        let factors = self.factors(division.left, MOST_FACTORS);
        let (position, multiple) = factors.iter().enumerate().find_map(|(position, &factor)| {
            let constant = self.definitions.constant(factor)? as i64;
            (divisor > 1 && constant % divisor == 0).then(|| (position, constant / divisor))
        })?;
        let mut factors = self.wide_values(builder, &factors);
        factors[position] = builder.index(multiple);
        let multiply = |left, right| builder.compute(Mul, &[left, right]);
        factors.into_iter().reduce(multiply)
    }

    /// Returns values whose product is `value`, with no wrapping.
    fn factors(&self, value: Value, levels: u32) -> Vec<Value> {
        match self.definitions.operands_of(value, Mul) {
            Some((left, right)) if self.is_exact[value] && levels > 0 => [left, right]
                .map(|it| self.factors(it, levels - 1))
                .concat(),
            _ => vec![value],
        }
    }
}
