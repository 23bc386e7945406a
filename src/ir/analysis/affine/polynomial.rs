//! Polynomials in values. The IR has only flat indices, so `a[i][j]` is `i × n + j`, which is
//! linear in the counters but not in all of its values.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use crate::ir::analysis::linear::Linear;
use crate::ir::ids::Value;

/// A product of values, in ascending order. The empty product is 1.
pub type Monomial = SmallVec<[Value; 3]>;

/// Invariant: no factor is zero, so equal polynomials compare equal.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Polynomial {
    factors: BTreeMap<Monomial, i128>,
}

impl From<&Linear> for Polynomial {
    fn from(sum: &Linear) -> Polynomial {
        let mut polynomial = Polynomial::number(sum.constant);
        for term in &sum.terms {
            polynomial.add_term(&[term.value], term.factor);
        }
        polynomial
    }
}

/// Arithmetic. It wraps at 128 bits, which keeps it right modulo 2^64.
impl Polynomial {
    pub fn number(constant: i128) -> Polynomial {
        Polynomial::term(&[], constant)
    }

    pub fn of(value: Value) -> Polynomial {
        Polynomial::term(&[value], 1)
    }

    pub fn term(values: &[Value], factor: i128) -> Polynomial {
        let mut polynomial = Polynomial::default();
        polynomial.add_term(values, factor);
        polynomial
    }

    /// Adds `factor` times the product of `values`.
    pub fn add_term(&mut self, values: &[Value], factor: i128) {
        let mut monomial = Monomial::from(values);
        monomial.sort_unstable();
        let sum = self.factor(&monomial).wrapping_add(factor);
        if sum == 0 {
            self.factors.remove(&monomial);
        } else {
            self.factors.insert(monomial, sum);
        }
    }

    /// Returns `self + scale × other`.
    pub fn plus_scaled(&self, scale: i128, other: &Polynomial) -> Polynomial {
        let mut sum = self.clone();
        for (monomial, factor) in other.terms() {
            sum.add_term(monomial, factor.wrapping_mul(scale));
        }
        sum
    }

    pub fn plus(&self, other: &Polynomial) -> Polynomial {
        self.plus_scaled(1, other)
    }

    pub fn minus(&self, other: &Polynomial) -> Polynomial {
        self.plus_scaled(-1, other)
    }

    pub fn times(&self, scale: i128) -> Polynomial {
        Polynomial::default().plus_scaled(scale, self)
    }

    pub fn product(&self, other: &Polynomial) -> Polynomial {
        let mut product = Polynomial::default();
        for (left, left_factor) in self.terms() {
            for (right, right_factor) in other.terms() {
                let values = [&left[..], &right[..]].concat();
                product.add_term(&values, left_factor.wrapping_mul(right_factor));
            }
        }
        product
    }

    /// Returns the polynomial with `replacement` in the place of `value`, which must not be
    /// multiplied by itself.
    pub fn substitute(&self, value: Value, replacement: &Polynomial) -> Polynomial {
        let change = replacement.minus(&Polynomial::of(value));
        self.plus(&self.stride(value).product(&change))
    }

    pub fn renamed(&self, rename: impl Fn(Value) -> Value) -> Polynomial {
        let mut renamed = Polynomial::default();
        for (monomial, factor) in self.terms() {
            let values: Monomial = monomial.iter().map(|&value| rename(value)).collect();
            renamed.add_term(&values, factor);
        }
        renamed
    }
}

/// Questions.
impl Polynomial {
    pub fn terms(&self) -> impl Iterator<Item = (&Monomial, i128)> {
        let terms = self.factors.iter();
        terms.map(|(monomial, &factor)| (monomial, factor))
    }

    /// Returns the values of all terms. A value may come more than once.
    pub fn values(&self) -> impl Iterator<Item = Value> {
        self.factors.keys().flatten().copied()
    }

    pub fn mentions(&self, value: Value) -> bool {
        self.values().any(|other| other == value)
    }

    pub fn factor(&self, monomial: &Monomial) -> i128 {
        self.factors.get(monomial).copied().unwrap_or(0)
    }

    pub fn is_zero(&self) -> bool {
        self.factors.is_empty()
    }

    /// Returns the most values in one term.
    pub fn degree(&self) -> usize {
        self.factors.keys().map(Monomial::len).max().unwrap_or(0)
    }

    /// Returns what `value` is multiplied by: how far an index moves when that counter does by 1.
    pub fn stride(&self, value: Value) -> Polynomial {
        let mut stride = Polynomial::default();
        for (monomial, factor) in self.terms() {
            if let Some(position) = monomial.iter().position(|&other| other == value) {
                let mut rest = monomial.clone();
                rest.remove(position);
                stride.add_term(&rest, factor);
            }
        }
        stride
    }

    /// Returns the terms whose monomials pass `test`.
    pub fn terms_where(&self, test: impl Fn(&Monomial) -> bool) -> Polynomial {
        let mut kept = self.clone();
        kept.factors.retain(|monomial, _| test(monomial));
        kept
    }

    pub fn as_constant(&self) -> Option<i128> {
        (self.degree() == 0).then(|| self.factor(&Monomial::new()))
    }

    pub fn as_linear(&self) -> Option<Linear> {
        let mut sum = Linear::default();
        for (monomial, factor) in self.terms() {
            sum = match monomial[..] {
                [] => sum.offset(factor),
                [value] => sum.plus_scaled(factor, &Linear::of(value)),
                _ => return None,
            };
        }
        Some(sum)
    }
}
