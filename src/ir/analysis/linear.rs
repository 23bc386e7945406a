//! Sums of multiples of values.

use smallvec::{SmallVec, smallvec};

use crate::ir::Value;

/// `constant + Σ factor × value`. The terms are sorted by value, and no factor is zero.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Linear {
    pub terms: SmallVec<[(Value, i128); 2]>,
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
            terms: smallvec![(value, 1)],
            constant: 0,
        }
    }

    pub fn factor(&self, value: Value) -> i128 {
        self.terms
            .iter()
            .find(|term| term.0 == value)
            .map_or(0, |term| term.1)
    }

    /// `self + factor × other`. It wraps at 128 bits, which keeps it right modulo 2^64.
    pub fn plus(&self, factor: i128, other: &Linear) -> Linear {
        let mut sum = self.clone();
        sum.constant = sum
            .constant
            .wrapping_add(factor.wrapping_mul(other.constant));
        for &(value, times) in &other.terms {
            match sum.terms.binary_search_by_key(&value, |term| term.0) {
                Ok(at) => {
                    sum.terms[at].1 = sum.terms[at].1.wrapping_add(factor.wrapping_mul(times))
                }
                Err(at) => sum.terms.insert(at, (value, factor.wrapping_mul(times))),
            }
        }
        sum.terms.retain(|term| term.1 != 0);
        sum
    }

    pub fn minus(&self, other: &Linear) -> Linear {
        self.plus(-1, other)
    }

    pub fn times(&self, factor: i128) -> Linear {
        Linear::default().plus(factor, self)
    }

    pub fn offset(mut self, amount: i128) -> Linear {
        self.constant = self.constant.wrapping_add(amount);
        self
    }

    /// The same modulo 2^64, with every number in the range of `i64`.
    pub fn wrapped(mut self) -> Linear {
        self.constant = i128::from(self.constant as i64);
        self.terms
            .iter_mut()
            .for_each(|term| term.1 = i128::from(term.1 as i64));
        self.terms.retain(|term| term.1 != 0);
        self
    }

    /// The terms that pass `test`, without the constant.
    pub fn only(&self, test: impl Fn(Value) -> bool) -> Linear {
        Linear {
            terms: self
                .terms
                .iter()
                .copied()
                .filter(|term| test(term.0))
                .collect(),
            constant: 0,
        }
    }
}
