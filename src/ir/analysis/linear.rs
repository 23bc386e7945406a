//! Linear forms, such as `2 × i + n - 1`. Range and dependence analysis reason with these.

use smallvec::{SmallVec, smallvec};

use super::interval::Interval;
use crate::ir::ids::Value;

/// `factor × value`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term {
    pub value: Value,
    pub factor: i128,
}

/// A constant plus a sum of terms.
///
/// Invariant: the terms are sorted by value, and no factor is zero. So equal sums compare equal.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Linear {
    pub terms: SmallVec<[Term; 2]>,
    pub constant: i128,
}

impl Linear {
    pub fn number(constant: i128) -> Linear {
        Linear {
            terms: SmallVec::new(),
            constant,
        }
    }

    pub fn of(value: Value) -> Linear {
        Linear {
            terms: smallvec![Term { value, factor: 1 }],
            constant: 0,
        }
    }

    /// Returns the factor of `value`, which is 0 if it does not appear.
    pub fn factor(&self, value: Value) -> i128 {
        let term = self.terms.iter().find(|term| term.value == value);
        term.map_or(0, |term| term.factor)
    }

    /// Returns whether every value in the sum passes `test`.
    pub fn all_values(&self, test: impl Fn(Value) -> bool) -> bool {
        self.terms.iter().all(|term| test(term.value))
    }

    /// Returns `self + scale × other`. It wraps at 128 bits, which keeps it right modulo 2^64.
    pub fn plus_scaled(&self, scale: i128, other: &Linear) -> Linear {
        let mut sum = self.clone().offset(scale.wrapping_mul(other.constant));
        for term in &other.terms {
            let factor = scale.wrapping_mul(term.factor);
            match sum
                .terms
                .binary_search_by_key(&term.value, |known| known.value)
            {
                Ok(position) => {
                    let known = &mut sum.terms[position];
                    known.factor = known.factor.wrapping_add(factor);
                }
                Err(position) => sum.terms.insert(
                    position,
                    Term {
                        value: term.value,
                        factor,
                    },
                ),
            }
        }
        sum.terms.retain(|term| term.factor != 0);
        sum
    }

    pub fn plus(&self, other: &Linear) -> Linear {
        self.plus_scaled(1, other)
    }

    pub fn minus(&self, other: &Linear) -> Linear {
        self.plus_scaled(-1, other)
    }

    pub fn times(&self, scale: i128) -> Linear {
        Linear::default().plus_scaled(scale, self)
    }

    pub fn offset(mut self, amount: i128) -> Linear {
        self.constant = self.constant.wrapping_add(amount);
        self
    }

    /// Returns the form that is equal modulo 2^64 and has all its numbers in the range of `i64`.
    pub fn wrapped(mut self) -> Linear {
        self.constant = i128::from(self.constant as i64);
        for term in &mut self.terms {
            term.factor = i128::from(term.factor as i64);
        }
        self.terms.retain(|term| term.factor != 0);
        self
    }

    /// Returns the sum with `replacement` in the place of `value`.
    pub fn substitute(&self, value: Value, replacement: &Linear) -> Linear {
        let change = replacement.minus(&Linear::of(value));
        self.plus_scaled(self.factor(value), &change)
    }

    /// Returns the sum with each value renamed.
    pub fn renamed(&self, rename: impl Fn(Value) -> Value) -> Linear {
        let mut sum = Linear::number(self.constant);
        for term in &self.terms {
            sum = sum.plus_scaled(term.factor, &Linear::of(rename(term.value)));
        }
        sum
    }

    pub fn values(&self) -> impl Iterator<Item = Value> {
        self.terms.iter().map(|term| term.value)
    }

    /// Returns the interval of the sum, from the intervals of its values.
    pub fn bounds(&self, interval_of: impl Fn(Value) -> Interval) -> Interval {
        let mut bounds = Interval::exactly(self.constant);
        for term in &self.terms {
            bounds = bounds.plus(interval_of(term.value).times(term.factor));
        }
        bounds
    }

    pub fn as_constant(&self) -> Option<i128> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// Returns the terms whose values pass `test`, without the constant.
    pub fn terms_where(&self, test: impl Fn(Value) -> bool) -> Linear {
        let terms = self.terms.iter().filter(|term| test(term.value));
        Linear {
            terms: terms.copied().collect(),
            constant: 0,
        }
    }
}
