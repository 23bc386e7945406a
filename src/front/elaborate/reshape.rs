//! `reshape(a, n, m)`: a view of an array's elements with other sizes.
//!
//! The view's lengths are the sizes as they were given, so a loop over `0..n` is known to stay
//! inside it. Its offset waits for the check of their product, so no access can overtake that.

use super::body::BodyBuilder;
use super::bundle::Bundle;
use crate::base::value::Operation::{Add, Clz, Gt, Mul};
use crate::base::value::{Check, MAX_DIMENSION};
use crate::front::syntax::ast::Expr;
use crate::ir::{Op, Type, Value};

impl BodyBuilder<'_, '_> {
    /// `array_expr` serves only to name the array in an exception's message.
    pub fn reshape(&mut self, array: &Bundle, sizes: &[Value], array_expr: Expr) -> Bundle {
        let largest = self.builder.index(MAX_DIMENSION as i64);
        let mut new_count = None;
        for &size in sizes {
            let size = self.check(Check::NEW_SHAPE, size, largest, None);
            new_count = Some(match new_count {
                None => size,
                Some(count) => self.saturating_product(count, size),
            });
        }
        let new_count = new_count.expect("there is a size");

        let multiply = |a, b| self.builder.compute(Mul, &[a, b]);
        let old_count = array.lengths().iter().copied().reduce(multiply);
        let old_count = old_count.expect("an array has a length");
        let name = self.describe_array(array_expr);
        let name = name.as_deref().unwrap_or("the array");
        let note = format!("for these sizes, the number of elements of {name}");
        let checked = self.check(Check::SHAPE, new_count, old_count, Some(note));

        let awaited = [array.offset(), checked];
        let offset = self.builder.simple(Op::After, &awaited, Type::I64);
        self.array_bundle(self.element_type(array), array.base(), offset, sizes)
    }

    /// Multiplies two numbers that are not negative. Their product is below 2^63 if they have more
    /// than 64 leading zeros between them. Otherwise it is at least 2^62, which no array's count
    /// is, and the result is `i64::MAX`.
    fn saturating_product(&mut self, a: Value, b: Value) -> Value {
        let zeros = [a, b].map(|factor| self.builder.compute(Clz, &[factor]));
        let zeros = self.builder.compute(Add, &zeros);
        let fits = self.builder.compute_with(Gt, zeros, 64);
        let product = self.builder.compute(Mul, &[a, b]);
        let greatest = self.builder.index(i64::MAX);
        self.builder.select(fits, product, greatest)
    }
}
