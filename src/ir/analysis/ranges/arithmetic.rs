//! What range analysis knows of the result of integer arithmetic.
//!
//! Arithmetic wraps around. A linear form stays true modulo the type's width in any case. An
//! interval is used only if it fits the type, because then nothing has wrapped.

use super::facts::Ranges;
use crate::base::value::Operation::{self, *};
use crate::base::value::ScalarType;
use crate::ir::analysis::interval::Interval;
use crate::ir::analysis::linear::Linear;
use crate::ir::ids::Value;

/// Longer sums would slow the proofs, and seldom help.
const MOST_TERMS: usize = 6;

/// An operation and its operands.
struct Arithmetic {
    operation: Operation,
    /// The result's type.
    ty: ScalarType,
    left: Value,
    /// The same as `left` for a unary operation.
    right: Value,
    /// The value of `right`, if it is a constant.
    constant: Option<i128>,
}

impl Arithmetic {
    /// Returns the count of a shift by a constant. A count is taken modulo the type's width.
    fn shift_count(&self) -> Option<u32> {
        self.constant
            .map(|count| count as u32 & (self.ty.bits() - 1))
    }
}

impl Ranges<'_> {
    /// Learns of the `result`, of type `ty`, of an operation that cannot raise.
    pub(super) fn pass_arithmetic(
        &mut self,
        operation: Operation,
        args: &[Value],
        result: Value,
        ty: ScalarType,
    ) {
        let (&[left, right] | &[left @ right]) = args else {
            return;
        };
        let is_constant = self.definitions.constant(right).is_some();
        let constant = is_constant.then(|| self.interval(right).min);
        let arithmetic = Arithmetic {
            operation,
            ty,
            left,
            right,
            constant,
        };

        if let Some(form) = self.linear_form(&arithmetic) {
            self.set_form(result, form, &arithmetic);
        }
        let Some(interval) = self.result_interval(&arithmetic) else {
            return;
        };
        if interval.fits(ty) {
            self.narrow(result, interval);
        }
        match operation {
            Min => {
                self.assume_ordered(result, 0, left);
                self.assume_ordered(result, 0, right);
            }
            Max => {
                self.assume_ordered(left, 0, result);
                self.assume_ordered(right, 0, result);
            }
            Div | Shr if self.interval(left).min >= 0 && interval.min >= 0 => {
                self.assume_ordered(result, 0, left);
            }
            _ => {}
        }
    }

    fn linear_form(&self, arithmetic: &Arithmetic) -> Option<Linear> {
        let left = self.modular(arithmetic.left);
        let right = self.modular(arithmetic.right);
        let form = match arithmetic.operation {
            Add => left.plus(right),
            Sub => left.minus(right),
            Neg => left.times(-1),
            Mul => left.times(arithmetic.constant?),
            Shl => left.times(1 << arithmetic.shift_count()?),
            Convert(_) if self.types[arithmetic.left].representation().bits() == 64 => left.clone(),
            // A form that holds only modulo a narrow type's width is false in a wider type.
            Convert(_) => self.exact(arithmetic.left),
            _ => return None,
        };
        Some(form.wrapped()).filter(|form| form.terms.len() <= MOST_TERMS)
    }

    fn set_form(&mut self, result: Value, mut form: Linear, arithmetic: &Arithmetic) {
        // A value that may have wrapped can still be known to fit the type that it is converted to.
        if matches!(arithmetic.operation, Convert(_)) && !self.bounds(&form).fits(arithmetic.ty) {
            let operand = self.exact(arithmetic.left);
            if self.bounds(&operand).fits(arithmetic.ty) {
                form = operand;
            }
        }
        let mut bounds = self.bounds(&form);
        let is_narrow = arithmetic.ty.bits() < 64;
        let is_exact = bounds.fits(arithmetic.ty)
            || is_narrow && self.is_within(&form, Interval::of_type(arithmetic.ty));
        if is_exact {
            // Intervals alone cannot show that `n - i` is not negative, but the inequalities may.
            if bounds.min < 0 && arithmetic.operation == Sub && self.is_not_negative(&form) {
                bounds.min = 0;
            }
            self.narrow(result, bounds);
        }
        self.known[result].form = form;
        self.known[result].is_exact = is_exact;
    }

    /// Returns the interval that the result would have if nothing wrapped around.
    fn result_interval(&self, arithmetic: &Arithmetic) -> Option<Interval> {
        let left = self.interval(arithmetic.left);
        let right = self.interval(arithmetic.right);
        let both_natural = left.min >= 0 && right.min >= 0;
        Some(match arithmetic.operation {
            Convert(_) => left,
            Mul => left.product(right),
            Div => {
                let divisor = arithmetic.constant.filter(|&divisor| divisor > 0)?;
                Interval::new(left.min / divisor, left.max / divisor)
            }
            // A remainder has the sign of the dividend.
            Rem => {
                let max = arithmetic.constant?.abs() - 1;
                let min = if self.is_natural(arithmetic.left) {
                    0
                } else {
                    -max
                };
                Interval::new(min, max)
            }
            Shr => match arithmetic.shift_count() {
                Some(count) => Interval::new(left.min >> count, left.max >> count),
                None => left.hull(Interval::exactly(0)),
            },
            // A mask that is not negative can only clear bits.
            And => {
                let masks = [left, right].into_iter().filter(|side| side.min >= 0);
                Interval::new(0, masks.map(|mask| mask.max).min()?)
            }
            // The result has no bit above the highest bit of the operands.
            Or | Xor if both_natural => {
                let largest = left.max.max(right.max) as u128;
                Interval::new(0, (largest + 1).next_power_of_two() as i128 - 1)
            }
            Min => Interval::new(left.min.min(right.min), left.max.min(right.max)),
            Max => Interval::new(left.min.max(right.min), left.max.max(right.max)),
            Abs => Interval::new(0, left.min.abs().max(left.max.abs())),
            Clz | Ctz | Popcount => Interval::new(0, arithmetic.ty.bits().into()),
            _ => return None,
        })
    }
}
