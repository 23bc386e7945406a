//! Systems of linear constraints on integers, and Fourier-Motzkin elimination.
//!
//! To eliminate `x`, every lower bound on it is paired with every upper bound: `x >= i` and
//! `x <= n - 1` leave `i <= n - 1`. A system has no solution if eliminating all its values leaves a
//! false statement such as `-1 >= 0`.
//!
//! Invariant: a system that is called infeasible has no integer solution. The converse need not
//! hold, since a system that is too large is called feasible.

use crate::ir::analysis::linear::Linear;
use crate::ir::ids::Value;

/// Elimination can square the number of constraints, so it gives up at this many.
const MOST_CONSTRAINTS: usize = 200;
/// A constraint with larger numbers is dropped, so that our own arithmetic cannot overflow.
const LARGEST_FACTOR: u128 = 1 << 30;
const LARGEST_CONSTANT: u128 = 1 << 90;

#[derive(Clone, Debug, Default)]
pub struct System {
    /// Sums that are not negative.
    pub inequalities: Vec<Linear>,
    /// Sums that are zero.
    pub equalities: Vec<Linear>,
}

impl System {
    pub fn of(inequalities: Vec<Linear>) -> System {
        System {
            inequalities,
            equalities: Vec::new(),
        }
    }

    /// Returns the system with `sum >= 0` added.
    pub fn and(&self, sum: Linear) -> System {
        let mut system = self.clone();
        system.inequalities.push(sum);
        system
    }

    /// Returns the system with `sum = 0` added.
    pub fn and_zero(&self, sum: Linear) -> System {
        let mut system = self.clone();
        system.equalities.push(sum);
        system
    }

    /// Returns whether `sum >= 0` is proved of every solution.
    pub fn implies(&self, sum: &Linear) -> bool {
        !self.and(sum.times(-1).offset(-1)).is_feasible()
    }

    /// Returns whether `sum = 0` is proved of every solution.
    pub fn implies_zero(&self, sum: &Linear) -> bool {
        self.implies(sum) && self.implies(&sum.times(-1))
    }

    /// Returns whether the system may have a solution.
    pub fn is_feasible(&self) -> bool {
        let Some(mut constraints) = self.without_equalities() else {
            return false;
        };
        loop {
            constraints = simplified(constraints);
            let is_false = |sum: &Linear| sum.as_constant().is_some_and(|number| number < 0);
            if constraints.iter().any(is_false) {
                return false;
            }
            match cheapest_to_eliminate(&constraints) {
                Some(value) if constraints.len() <= MOST_CONSTRAINTS => {
                    constraints = eliminate(&constraints, value).constraints;
                }
                _ => return true,
            }
        }
    }

    /// Solves each equality for one of its values, and substitutes that. Returns the inequalities
    /// that are left, or `None` if an equality has no integer solution.
    fn without_equalities(&self) -> Option<Vec<Linear>> {
        let mut inequalities = self.inequalities.clone();
        let mut equalities = self.equalities.clone();
        while let Some(equality) = equalities.pop() {
            inequalities.retain(is_small);
            if !is_small(&equality) {
                continue;
            }
            // The GCD test: `2x - 4y = 1` has no solution.
            let divisor = common_divisor(&equality);
            let is_divisible = match divisor {
                0 => equality.constant == 0,
                _ => equality.constant % divisor == 0,
            };
            if !is_divisible {
                return None;
            }
            let equality = tightened(equality);
            let Some(unit) = equality.terms.iter().find(|term| term.factor.abs() == 1) else {
                inequalities.extend([equality.times(-1), equality]);
                continue;
            };
            equalities.retain(is_small);
            for sum in inequalities.iter_mut().chain(&mut equalities) {
                let factor = sum.factor(unit.value);
                if factor != 0 {
                    *sum = sum.plus_scaled(-factor * unit.factor, &equality);
                }
            }
        }
        Some(inequalities)
    }
}

/// What a set of inequalities says of its other values, once one is eliminated.
pub struct Projection {
    pub constraints: Vec<Linear>,
    /// Every integer solution of these extends to one of the original inequalities. Otherwise the
    /// eliminated value may have only fractions between its bounds.
    pub is_exact: bool,
}

pub fn eliminate(constraints: &[Linear], value: Value) -> Projection {
    let with_sign = |sign: i128| {
        let all = constraints.iter();
        all.filter(move |sum| sum.factor(value).signum() == sign)
    };
    let mut projection = Projection {
        constraints: with_sign(0).cloned().collect(),
        is_exact: true,
    };
    for lower in with_sign(1) {
        for upper in with_sign(-1) {
            let lower_factor = lower.factor(value);
            let upper_factor = -upper.factor(value);
            let combined = lower.times(upper_factor).plus_scaled(lower_factor, upper);
            projection.constraints.push(tightened(combined));
            projection.is_exact &= lower_factor == 1 || upper_factor == 1;
        }
    }
    projection
}

/// Returns the value with the fewest pairs of a lower and an upper bound.
fn cheapest_to_eliminate(constraints: &[Linear]) -> Option<Value> {
    let mut values: Vec<Value> = constraints.iter().flat_map(Linear::values).collect();
    values.sort_unstable();
    values.dedup();
    values.into_iter().min_by_key(|&value| {
        let signs = || constraints.iter().map(|sum| sum.factor(value).signum());
        signs().filter(|&sign| sign > 0).count() * signs().filter(|&sign| sign < 0).count()
    })
}

/// Tightens each inequality, and keeps the strictest of those that differ only in their constant.
fn simplified(constraints: Vec<Linear>) -> Vec<Linear> {
    let small = constraints.into_iter().filter(is_small);
    let mut constraints: Vec<Linear> = small.map(tightened).collect();
    constraints.sort_unstable();
    constraints.dedup_by(|looser, stricter| looser.terms == stricter.terms);
    constraints
}

/// Divides an inequality by its factors' common divisor, and rounds: `2x >= 1` becomes `x >= 1`.
fn tightened(mut sum: Linear) -> Linear {
    let divisor = common_divisor(&sum);
    if divisor > 1 {
        sum.constant = sum.constant.div_euclid(divisor);
        for term in &mut sum.terms {
            term.factor /= divisor;
        }
    }
    sum
}

fn common_divisor(sum: &Linear) -> i128 {
    sum.terms.iter().map(|term| term.factor).fold(0, gcd)
}

pub(super) fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}

fn is_small(sum: &Linear) -> bool {
    let mut factors = sum.terms.iter().map(|term| term.factor.unsigned_abs());
    sum.constant.unsigned_abs() <= LARGEST_CONSTANT && factors.all(|it| it <= LARGEST_FACTOR)
}
