//! Adds the code that computes polynomials and loop bounds, in `i64` arithmetic.
//!
//! The addresses of a loop's copies differ by little, such as one row. So each polynomial is
//! computed from the nearest one at hand, which takes a single addition.

use crate::base::value::Operation::{Add, And, Div, Ge, Lt, Max, Min, Mul, Shr, Sub};
use crate::base::value::ScalarType::I64;
use crate::ir::analysis::Linear;
use crate::ir::analysis::affine::Polynomial;
use crate::ir::copy::Renaming;
use crate::ir::{Builder, Value};

/// A polynomial is computed from another only if they differ in at most this many terms.
const NEAR_TERMS: usize = 2;

/// The numbers from `start` up to, but not including, `end`.
#[derive(Clone, Copy)]
pub struct Extent {
    pub start: Value,
    pub end: Value,
}

/// A calculator is cloned for each inner region, whose values are not visible afterwards.
#[derive(Clone, Default)]
pub struct Calculator {
    /// The value that each variable has at the current point. A symbol stands for itself.
    names: Renaming,
    at_hand: Vec<(Polynomial, Value)>,
}

impl Calculator {
    /// Gives a variable its value from here on.
    pub fn bind(&mut self, variable: Value, value: Value) {
        self.names.insert(variable, value);
        self.at_hand.retain(|(known, _)| !known.mentions(variable));
    }

    pub fn sum(&mut self, builder: &mut Builder, sum: &Linear) -> Value {
        self.polynomial(builder, &Polynomial::from(sum))
    }

    pub fn polynomial(&mut self, builder: &mut Builder, polynomial: &Polynomial) -> Value {
        if let Some(number) = polynomial.as_constant() {
            return builder.index(number as i64);
        }
        if let Some(&(_, value)) = self.at_hand.iter().find(|(known, _)| known == polynomial) {
            return value;
        }
        let value = match self.nearest(polynomial) {
            Some((value, difference)) => self.plus(builder, value, &difference),
            None => self.afresh(builder, polynomial),
        };
        self.at_hand.push((polynomial.clone(), value));
        value
    }

    /// Returns the value at hand that is nearest to `polynomial`, and what must be added to it.
    fn nearest(&self, polynomial: &Polynomial) -> Option<(Value, Polynomial)> {
        let size = |polynomial: &Polynomial| polynomial.terms().count();
        let latest_first = self.at_hand.iter().rev();
        let differences = latest_first.map(|(known, value)| (*value, polynomial.minus(known)));
        let near =
            differences.filter(|(_, it)| size(it) <= NEAR_TERMS && size(it) < size(polynomial));
        near.min_by_key(|(_, difference)| {
            let is_scaled = |(_, factor): (_, i128)| factor.abs() != 1;
            let needs_scaling = difference.degree() > 0 && difference.terms().any(is_scaled);
            (size(difference), difference.degree(), needs_scaling)
        })
    }

    fn plus(&mut self, builder: &mut Builder, value: Value, amount: &Polynomial) -> Value {
        if amount.terms().all(|(_, factor)| factor < 0) {
            let subtracted = self.polynomial(builder, &amount.times(-1));
            return builder.compute(Sub, &[value, subtracted]);
        }
        let added = self.polynomial(builder, amount);
        builder.compute(Add, &[value, added])
    }

    /// Uses Horner's rule, so that `i × h × w + r × w + c` takes two multiplications.
    fn afresh(&mut self, builder: &mut Builder, polynomial: &Polynomial) -> Value {
        let products = polynomial.terms_where(|monomial| monomial.len() > 1);
        let uses = |value: &Value| products.values().filter(|other| other == value).count();
        let common = products.values().max_by_key(uses);
        let rest_and_value = if let Some(common) = common {
            let multiple = products.stride(common);
            let left = self.polynomial(builder, &multiple);
            let right = self.variable(builder, common);
            let rest = polynomial.minus(&multiple.product(&Polynomial::of(common)));
            (rest, builder.compute(Mul, &[left, right]))
        } else {
            let terms = polynomial
                .terms()
                .filter(|(monomial, _)| !monomial.is_empty());
            let first = terms.max_by_key(|&(_, factor)| factor);
            let (monomial, factor) = first.expect("the polynomial is no constant");
            let variable = self.variable(builder, monomial[0]);
            let rest = polynomial.minus(&Polynomial::term(monomial, factor));
            (rest, builder.compute_with(Mul, variable, factor as u64))
        };
        let (rest, value) = rest_and_value;
        self.plus(builder, value, &rest)
    }

    fn variable(&self, builder: &mut Builder, variable: Value) -> Value {
        builder.convert(self.names.get(variable), I64)
    }

    /// Adds the test `constraint >= 0`. Tests that differ in their constant share the sum.
    pub fn holds(&mut self, builder: &mut Builder, constraint: &Linear) -> Value {
        let sum = self.sum(builder, &constraint.terms_where(|_| true));
        builder.compute_with(Ge, sum, -constraint.constant as u64)
    }

    /// Adds the range of `variable` in which all the `constraints` hold. They must bound it on both
    /// sides.
    pub fn extent(
        &mut self,
        builder: &mut Builder,
        variable: Value,
        constraints: &[Linear],
    ) -> Extent {
        let mut starts = Vec::new();
        let mut ends = Vec::new();
        for constraint in constraints {
            let bound = self.bound(builder, variable, constraint);
            if constraint.factor(variable) > 0 {
                starts.push(bound);
            } else {
                ends.push(bound);
            }
        }
        let start = starts
            .into_iter()
            .reduce(|a, b| builder.compute(Max, &[a, b]));
        let end = ends
            .into_iter()
            .reduce(|a, b| builder.compute(Min, &[a, b]));
        Extent {
            start: start.expect("a loop has a lower bound"),
            end: end.expect("a loop has an upper bound"),
        }
    }

    /// Adds the least value of `variable` for which a lower bound holds, or the least for which an
    /// upper bound fails.
    pub fn bound(&mut self, builder: &mut Builder, variable: Value, constraint: &Linear) -> Value {
        let factor = constraint.factor(variable);
        let rest = constraint.terms_where(|value| value != variable);
        let rest = rest.offset(constraint.constant);
        // `f × x + rest >= 0` holds from ceil(-rest / f). `rest - f × x >= 0` holds up to
        // floor(rest / f).
        let dividend = if factor > 0 {
            rest.times(-1).offset(factor - 1)
        } else {
            rest.offset(-factor)
        };
        let dividend = self.sum(builder, &dividend);
        floor_divide(builder, dividend, factor.unsigned_abs() as u64)
    }
}

pub fn floor_divide(builder: &mut Builder, dividend: Value, divisor: u64) -> Value {
    if divisor.is_power_of_two() {
        return builder.compute_with(Shr, dividend, divisor.ilog2().into());
    }
    // A division rounds toward zero, which is upward for a negative dividend.
    let is_negative = builder.compute_with(Lt, dividend, 0);
    let lowered = builder.compute_with(Sub, dividend, divisor - 1);
    let adjusted = builder.select(is_negative, lowered, dividend);
    builder.compute_with(Div, adjusted, divisor)
}

/// Adds the test that all the `conditions` hold, as a balanced tree. Returns `None` if there are no
/// conditions.
pub fn all_of(builder: &mut Builder, conditions: &[Value]) -> Option<Value> {
    if conditions.len() <= 1 {
        return conditions.first().copied();
    }
    let (left, right) = conditions.split_at(conditions.len() / 2);
    let left = all_of(builder, left)?;
    let right = all_of(builder, right)?;
    Some(builder.compute(And, &[left, right]))
}
