//! Affine forms, such as `n - i - 1`. A nest's bounds and subscripts are made of them.

use std::fmt;
use std::ops::{Add, Mul, Sub};

/// A loop counter, or a scalar that bounds and subscripts may mention.
#[derive(Clone, Copy, PartialEq)]
pub enum Symbol {
    I,
    J,
    K,
    L,
    N,
    M,
    P,
    Q,
    Gap,
    Lo,
    Hi,
}

use Symbol::*;

/// The counter of each depth, outermost first.
pub const COUNTERS: [Symbol; 4] = [I, J, K, L];
pub const SIZES: [Symbol; 4] = [N, M, P, Q];
/// `gap` is a distance. It and the sizes are meant not to be negative. `lo` and `hi` may be.
pub const SCALARS: [Symbol; 7] = [N, M, P, Q, Gap, Lo, Hi];

const NAMES: [&str; 11] = ["i", "j", "k", "l", "n", "m", "p", "q", "gap", "lo", "hi"];

/// A value for each symbol, indexed by `symbol as usize`. It is wide, so that no form overflows.
pub type Values = [i128; NAMES.len()];

impl Symbol {
    pub fn name(self) -> &'static str {
        NAMES[self as usize]
    }

    pub fn may_be_negative(self) -> bool {
        matches!(self, Lo | Hi)
    }

    pub fn form(self) -> Affine {
        let mut form = Affine::default();
        form.coefficients[self as usize] = 1;
        form
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Affine {
    coefficients: [i64; NAMES.len()],
    pub constant: i64,
}

pub fn constant(number: i64) -> Affine {
    Affine::default() + number
}

impl Affine {
    pub fn coefficient(self, symbol: Symbol) -> i64 {
        self.coefficients[symbol as usize]
    }

    pub fn mentions(self, symbol: Symbol) -> bool {
        self.coefficient(symbol) != 0
    }

    pub fn is_constant(self) -> bool {
        self == constant(self.constant)
    }

    pub fn substitute(self, symbol: Symbol, replacement: Affine) -> Affine {
        self + (replacement - symbol.form()) * self.coefficient(symbol)
    }

    /// Returns a form that is at least as large as both, wherever no symbol is negative.
    pub fn cover(self, other: Affine) -> Affine {
        self.combine(other, i64::max)
    }

    pub fn value(&self, values: &Values) -> i128 {
        let terms = self.coefficients.iter().zip(values);
        let sum: i128 = terms.map(|(&factor, value)| factor as i128 * value).sum();
        sum + self.constant as i128
    }

    fn combine(self, other: Affine, operation: impl Fn(i64, i64) -> i64) -> Affine {
        let coefficient = |at: usize| operation(self.coefficients[at], other.coefficients[at]);
        Affine {
            coefficients: std::array::from_fn(coefficient),
            constant: operation(self.constant, other.constant),
        }
    }
}

impl Add for Affine {
    type Output = Affine;
    fn add(self, other: Affine) -> Affine {
        self.combine(other, i64::add)
    }
}

impl Sub for Affine {
    type Output = Affine;
    fn sub(self, other: Affine) -> Affine {
        self.combine(other, i64::sub)
    }
}

impl Add<i64> for Affine {
    type Output = Affine;
    fn add(mut self, number: i64) -> Affine {
        self.constant += number;
        self
    }
}

impl Sub<i64> for Affine {
    type Output = Affine;
    fn sub(mut self, number: i64) -> Affine {
        self.constant -= number;
        self
    }
}

impl Mul<i64> for Affine {
    type Output = Affine;
    fn mul(self, factor: i64) -> Affine {
        self.combine(self, |number, _| number * factor)
    }
}

/// No literal is negative, so the text is also well typed when the symbols are unsigned.
impl fmt::Display for Affine {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut added = Vec::new();
        let mut subtracted = Vec::new();
        let terms = self.coefficients.into_iter().zip(NAMES);
        for (factor, name) in terms.chain([(self.constant, "")]) {
            let term = match factor.abs() {
                0 => continue,
                size if name.is_empty() => size.to_string(),
                1 => name.to_owned(),
                size => format!("{size} * {name}"),
            };
            if factor > 0 {
                added.push(term);
            } else {
                subtracted.push(term);
            }
        }
        if added.is_empty() {
            added.push("0".to_owned());
        }
        f.write_str(&added.join(" + "))?;
        subtracted.iter().try_for_each(|it| write!(f, " - {it}"))
    }
}
