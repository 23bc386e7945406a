//! Strength reduction: replaces multiplications and divisions by constants with quicker operations.
//!
//! ```text
//! x * 8    =>   x << 3               x / 8     =>   x >> 3, if x >= 0
//! x * 9    =>   (x << 3) + x         x % 8     =>   x & 7, if x >= 0
//! x / 4.0  =>   x * 0.25
//! ```
//!
//! Each replacement gives the same bits for every operand. Replacements that take several operators
//! are made only when optimising for speed.

use super::options::Level;
use crate::base::value::Operation::{Add, And, Div, Lt, Mul, Rem, Shl, Shr, Sub};
use crate::base::value::Signature;
use crate::ir::analysis::{Definitions, Interval, Ranges};
use crate::ir::rewrite::{Rewrite, rewrite};
use crate::ir::{Binary, Builder, Function, Value};

pub fn reduce_strength(function: &mut Function, signature: &Signature, level: Level) {
    let definitions = Definitions::of(&function.body);
    let intervals = Ranges::intervals(function, signature);
    rewrite(function, |builder, inst| {
        if let Some(binary) = inst.as_binary()
            && let Some(word) = definitions.constant(binary.right)
            && let Some(value) = cheaper(builder, binary, word, intervals[binary.left], level)
        {
            return Rewrite::Replace(vec![value]);
        }
        Rewrite::Keep(inst)
    });
}

/// Adds a cheaper form of `binary`. Its left operand is in `interval`, and its right one is `word`.
fn cheaper(
    builder: &mut Builder,
    binary: Binary,
    word: u64,
    interval: Interval,
    level: Level,
) -> Option<Value> {
    let ty = binary.op.ty;
    if ty.is_float() {
        return multiply_by_reciprocal(builder, binary, ty.float(word));
    }
    let number = u64::try_from(ty.integer(word))
        .ok()
        .filter(|&number| number > 1)?;
    if let Some(value) = with_one_operator(builder, binary, number, interval) {
        return Some(value);
    }
    if level == Level::Speed {
        with_several_operators(builder, binary, number)
    } else {
        None
    }
}

/// The reciprocal of a power of two is exact, as long as it is a normal float too.
fn multiply_by_reciprocal(builder: &mut Builder, binary: Binary, divisor: f64) -> Option<Value> {
    const FRACTION_BITS: u64 = (1 << 52) - 1;
    let is_power_of_two = divisor.to_bits() & FRACTION_BITS == 0;
    let is_moderate = (1e-30..1e30).contains(&divisor.abs());
    if binary.op.operation != Div || !is_power_of_two || !is_moderate {
        return None;
    }
    let reciprocal = binary.op.ty.float_word(1.0 / divisor);
    Some(builder.compute_with(Mul, binary.left, reciprocal))
}

fn with_one_operator(
    builder: &mut Builder,
    binary: Binary,
    number: u64,
    interval: Interval,
) -> Option<Value> {
    if !number.is_power_of_two() {
        return None;
    }
    let x = binary.left;
    let exponent = u64::from(number.ilog2());
    match binary.op.operation {
        Mul => Some(builder.compute_with(Shl, x, exponent)),
        Div if interval.min >= 0 => Some(builder.compute_with(Shr, x, exponent)),
        Rem if interval.min >= 0 => Some(builder.compute_with(And, x, number - 1)),
        _ => None,
    }
}

fn with_several_operators(builder: &mut Builder, binary: Binary, number: u64) -> Option<Value> {
    let x = binary.left;
    let exponent = u64::from(number.ilog2());
    match binary.op.operation {
        Mul if (number - 1).is_power_of_two() => {
            let shifted = builder.compute_with(Shl, x, exponent);
            Some(builder.compute(Add, &[shifted, x]))
        }
        Div if number.is_power_of_two() => {
            let biased = bias_toward_zero(builder, x, number);
            Some(builder.compute_with(Shr, biased, exponent))
        }
        Rem if number.is_power_of_two() => {
            let biased = bias_toward_zero(builder, x, number);
            let multiple = builder.compute_with(And, biased, number.wrapping_neg());
            Some(builder.compute(Sub, &[x, multiple]))
        }
        _ => None,
    }
}

/// A shift rounds down, but a division rounds toward zero. They agree once a negative dividend has
/// been raised by `divisor - 1`.
fn bias_toward_zero(builder: &mut Builder, dividend: Value, divisor: u64) -> Value {
    let is_negative = builder.compute_with(Lt, dividend, 0);
    let raised = builder.compute_with(Add, dividend, divisor - 1);
    builder.select(is_negative, raised, dividend)
}
