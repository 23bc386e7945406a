//! Proves that a flat index, such as `i × m + j`, is below a length such as `n × m`.
//!
//! The goal is a polynomial that must not be negative. If it rises with its latest value, it is
//! least at that value's lower bound, and if it falls, at the upper bound. So the bound takes the
//! value's place, until the goal is linear:
//!
//! ```text
//! n × m - i × m - j - 1     j <= m - 1
//! n × m - i × m - m         i <= n - 1, and m >= 0
//! 0
//! ```
//!
//! An index equals its polynomial modulo 2^64. If the polynomial lies between 0 and a length that
//! has not wrapped, the index therefore equals it outright.

use super::polynomial::Polynomial;
use crate::base::value::{Operation, ScalarType};
use crate::ir::analysis::interval::Interval;
use crate::ir::analysis::linear::Linear;
use crate::ir::analysis::ranges::Ranges;
use crate::ir::function::Inst;
use crate::ir::ids::Value;

/// How many products one polynomial is expanded through, and how many bounds one proof may try.
const MOST_PRODUCTS: u32 = 24;
const MOST_PROOF_STEPS: u32 = 96;
/// A proof gives up on larger factors, so that its own arithmetic cannot overflow.
const LARGEST_FACTOR: u128 = 1 << 48;

/// Returns whether the `i64` value of a check with a product in it is not negative, and below its
/// limit.
pub fn is_in_bounds(inst: &Inst, ranges: &Ranges) -> bool {
    let proof = || {
        let check = inst.as_check()?;
        let mut prover = Prover::new(ranges);
        let index = prover.expand(&ranges.as_index(check.value))?;
        let is_product = prover.factors(check.limit).is_some();
        let limit = if is_product {
            prover.expand(&Linear::of(check.limit))?
        } else {
            prover.expand(&ranges.exact(check.limit))?
        };
        let is_true_length = is_product && inst.origin.limit_is_length;
        let has_not_wrapped = is_true_length || prover.interval(&limit).fits(ScalarType::I64);
        let margin = limit.minus(&index).minus(&Polynomial::number(1));
        let has_products = index.degree() > 1 || limit.degree() > 1;
        Some(has_products && has_not_wrapped && prover.prove(&index) && prover.prove(&margin))
    };
    proof() == Some(true)
}

/// Returns a polynomial that equals `sum` modulo 2^64, with the products in it multiplied out.
pub fn multiplied_out(sum: &Linear, ranges: &Ranges) -> Option<Polynomial> {
    Prover::new(ranges).expand(sum)
}

struct Prover<'a> {
    ranges: &'a Ranges<'a>,
    products_left: u32,
    steps_left: u32,
}

impl<'a> Prover<'a> {
    fn new(ranges: &'a Ranges<'a>) -> Prover<'a> {
        Prover {
            ranges,
            products_left: MOST_PRODUCTS,
            steps_left: MOST_PROOF_STEPS,
        }
    }

    /// Returns the operands of a 64-bit multiplication.
    fn factors(&self, value: Value) -> Option<[Value; 2]> {
        let binary = self.ranges.definitions.binary(value)?;
        let is_product = binary.op.operation == Operation::Mul && binary.op.ty.bits() == 64;
        is_product.then_some([binary.left, binary.right])
    }

    /// Multiplies out the products in a sum. The result equals the sum modulo 2^64.
    fn expand(&mut self, sum: &Linear) -> Option<Polynomial> {
        let mut expanded = Polynomial::number(sum.constant);
        for term in &sum.terms {
            let mut product = Polynomial::of(term.value);
            if let Some(factors) = self.factors(term.value) {
                self.products_left = self.products_left.checked_sub(1)?;
                let [left, right] = factors.map(|factor| match self.factors(factor) {
                    Some(_) => Linear::of(factor),
                    None => self.ranges.exact(factor),
                });
                product = self.expand(&left)?.product(&self.expand(&right)?);
            }
            if !has_small_factors(&product) {
                return None;
            }
            expanded = expanded.plus_scaled(term.factor, &product);
        }
        has_small_factors(&expanded).then_some(expanded)
    }

    fn interval(&self, polynomial: &Polynomial) -> Interval {
        let mut sum = Interval::exactly(0);
        for (monomial, factor) in polynomial.terms() {
            let intervals = monomial.iter().map(|&value| self.ranges.interval(value));
            sum = sum.plus(intervals.fold(Interval::exactly(factor), Interval::product));
        }
        sum
    }

    /// Returns whether `goal >= 0` is provable.
    fn prove(&mut self, goal: &Polynomial) -> bool {
        if self.steps_left == 0 || !has_small_factors(goal) {
            return false;
        }
        self.steps_left -= 1;
        if let Some(sum) = goal.as_linear() {
            return self.ranges.is_not_negative_in_loops(&sum);
        }
        let latest = self.ranges.latest(goal.values());
        let latest = latest.expect("the goal has a product");
        let stride = goal.stride(latest);
        [1, -1].into_iter().any(|sign| {
            let slope = stride.times(sign);
            self.prove(&slope) && self.prove_at_bound(goal, &slope, latest, sign)
        })
    }

    /// If neither `slope` nor a fact is negative, it is enough to prove `goal - slope × fact`.
    fn prove_at_bound(
        &mut self,
        goal: &Polynomial,
        slope: &Polynomial,
        value: Value,
        sign: i128,
    ) -> bool {
        let ranges = self.ranges;
        ranges.facts_that_bound(value, sign).any(|fact| {
            let fact = self.with_true_products(&fact);
            has_small_factors(&fact) && self.prove(&goal.minus(&slope.product(&fact)))
        })
    }

    /// Multiplies out the products in a fact, as in `i < n × m`, if that cannot have wrapped.
    fn with_true_products(&mut self, fact: &Linear) -> Polynomial {
        let mut polynomial = Polynomial::from(fact);
        for value in fact.values() {
            if let Some(product) = self.expand(&Linear::of(value))
                && self.interval(&product).min >= 0
                && self.interval(&product).fits(ScalarType::I64)
            {
                polynomial = polynomial.substitute(value, &product);
            }
        }
        polynomial
    }
}

fn has_small_factors(polynomial: &Polynomial) -> bool {
    let mut factors = polynomial.terms().map(|(_, factor)| factor);
    factors.all(|factor| factor.unsigned_abs() <= LARGEST_FACTOR)
}
