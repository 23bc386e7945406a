//! Indexing, views, stores and new arrays.
//!
//! Arrays are row-major. For an `a` with the lengths `n` and `m`:
//!
//! ```text
//! a[i, j]    =>    load(base, offset + (check(i < n) * m + check(j < m)))
//! ```
//!
//! Every offset is computed from the *results* of its checks, so no access can overtake them.

use super::body::BodyBuilder;
use super::bundle::Bundle;
use super::elaborator::Built;
use super::mono_types::{FIRST_LENGTH, OFFSET};
use crate::base::value::{Array, Check, Operation, ScalarType};
use crate::front::syntax::ast::{Expr, ExprKind};
use crate::ir::{Address, Op, Type, Value};

impl<'a> BodyBuilder<'a, '_> {
    pub fn index(&mut self, expr: Expr, array_expr: Expr, indices: &[Expr]) -> Built<Bundle> {
        let array = self.expr(array_expr)?;
        let indices = self.scalars(indices)?;
        self.set_origin(self.ast[expr].place);
        Ok(self.element_or_row(&array, &indices, array_expr))
    }

    /// Loads an element, or with fewer indices than the rank returns a view of a row.
    pub fn element_or_row(
        &mut self,
        array: &Bundle,
        indices: &[Value],
        array_expr: Expr,
    ) -> Bundle {
        let address = self.checked_address(array, indices, array_expr);
        let element = self.element_type(array);
        let row_lengths = &array.lengths()[indices.len()..];
        if row_lengths.is_empty() {
            let value = self.builder.load(address, Type::Scalar(element));
            self.scalar_bundle(value)
        } else {
            self.array_bundle(element, address.base, address.index, row_lengths)
        }
    }

    /// Checks the indices, and returns the address of the element or the row that they select.
    /// `array_expr` serves only to name the array in an exception's message.
    pub fn checked_address(
        &mut self,
        array: &Bundle,
        indices: &[Value],
        array_expr: Expr,
    ) -> Address {
        let lengths = array.lengths();
        let name = self.describe_array(array_expr);
        // The indices are combined by Horner's rule: `(i * m + j) * p + k`.
        let mut combined = None;
        for (axis, (&index, &length)) in indices.iter().zip(lengths).enumerate() {
            let note = if lengths.len() == 1 {
                name.clone()
            } else {
                let name = name.as_deref().unwrap_or("the array");
                Some(format!("dimension {axis} of {name}"))
            };
            let index = self.builder.convert(index, ScalarType::I64);
            let index = self.check(Check::INDEX, index, length, note);
            combined = Some(match combined {
                None => index,
                Some(outer) => {
                    let scaled = self.builder.compute(Operation::Mul, &[outer, length]);
                    self.builder.compute(Operation::Add, &[scaled, index])
                }
            });
        }
        let rows = combined.expect("there is an index");
        Address {
            base: array.base(),
            index: self.skip_rows(array.offset(), rows, &lengths[indices.len()..]),
        }
    }

    /// Returns the offset that is `rows` rows past `offset`, where a row has these lengths. With no
    /// lengths, a row is one element.
    pub fn skip_rows(&mut self, offset: Value, rows: Value, row_lengths: &[Value]) -> Value {
        let mut multiply = |a: Value, b: Value| self.builder.compute(Operation::Mul, &[a, b]);
        let distance = match row_lengths.iter().copied().reduce(&mut multiply) {
            Some(row_size) => multiply(rows, row_size),
            None => rows,
        };
        self.builder.compute(Operation::Add, &[offset, distance])
    }

    /// Names an array for a message, as in "`a`" or "a row of `m`".
    pub fn describe_array(&self, array: Expr) -> Option<String> {
        let (prefix, named) = match self.ast[array].kind {
            ExprKind::Index { array, .. } => ("a row of ", array),
            ExprKind::View { array, .. } => ("a view of ", array),
            _ => ("", array),
        };
        match &self.ast[named].kind {
            ExprKind::Name(name) => Some(format!("{prefix}`{name}`")),
            _ => None,
        }
    }

    /// Builds `a[lo..hi]`, which checks `hi <= len(a)` and then `lo <= hi`.
    pub fn view(
        &mut self,
        expr: Expr,
        array_expr: Expr,
        lo: Option<Expr>,
        hi: Option<Expr>,
    ) -> Built<Bundle> {
        let array = self.expr(array_expr)?;
        let lo = lo.map(|lo| self.scalar(lo)).transpose()?;
        let hi = hi.map(|hi| self.scalar(hi)).transpose()?;
        self.set_origin(self.ast[expr].place);

        let mut view = array.clone();
        let mut length = array.lengths()[0];
        if let Some(hi) = hi {
            length = self.check_view_bound(hi, length, array_expr);
        }
        if let Some(lo) = lo {
            let lo = self.check_view_bound(lo, length, array_expr);
            view.values[OFFSET] = self.skip_rows(array.offset(), lo, &array.lengths()[1..]);
            length = self.builder.compute(Operation::Sub, &[length, lo]);
        }
        view.values[FIRST_LENGTH] = length;
        Ok(view)
    }

    fn check_view_bound(&mut self, bound: Value, limit: Value, array_expr: Expr) -> Value {
        let bound = self.builder.convert(bound, ScalarType::I64);
        self.check(Check::VIEW, bound, limit, self.describe_array(array_expr))
    }

    /// Builds `a[i] = value`, or with an operation `a[i] += value`. The value is evaluated before
    /// the index is checked.
    pub fn store(
        &mut self,
        expr: Expr,
        target: Expr,
        operation: Option<Operation>,
        value: Expr,
    ) -> Built<Bundle> {
        let ExprKind::Index {
            array: array_expr,
            ref indices,
        } = self.ast[target].kind
        else {
            unreachable!("the checker lets only elements be assigned")
        };
        let array = self.expr(array_expr)?;
        let indices = self.scalars(indices)?;
        let mut value = self.scalar(value)?;

        self.set_origin(self.ast[target].place);
        let address = self.checked_address(&array, &indices, array_expr);
        if let Some(operation) = operation {
            let element = Type::Scalar(self.element_type(&array));
            let old = self.builder.load(address, element);
            self.set_origin(self.ast[expr].place);
            value = self.builder.compute(operation, &[old, value]);
            self.set_origin(self.ast[target].place);
        }
        self.builder.store(address, value);
        Ok(Bundle::unit())
    }

    /// Makes a new array. Without a `fill`, the caller must store every element.
    pub fn allocate(
        &mut self,
        element: ScalarType,
        lengths: &[Value],
        fill: Option<Value>,
    ) -> Bundle {
        let op = Op::Alloc {
            element,
            rank: lengths.len() as u8,
        };
        let args: Vec<Value> = lengths.iter().copied().chain(fill).collect();
        let result_types = [Type::Base, Type::I64];
        let [base, offset] = self.builder.add(op, &args, &result_types, Vec::new())[..] else {
            unreachable!("there is one result for each type")
        };
        self.array_bundle(element, base, offset, lengths)
    }

    /// A literal whose elements are all known at compile time becomes a read-only table. Any other
    /// is allocated and filled each time that it is evaluated.
    pub fn array_literal(&mut self, literal: Expr) -> Built<Bundle> {
        // Each round removes one level of brackets, until only the elements are left.
        let mut elements = vec![literal];
        let mut shape = Vec::new();
        while let Some(first_row) = self.as_array_literal(elements[0]) {
            shape.push(first_row.len() as u64);
            let rows = elements
                .iter()
                .filter_map(|&row| self.as_array_literal(row));
            elements = rows.flatten().copied().collect();
        }
        // A table adds few IR values, so the time to read its elements is counted here.
        self.shared.work += elements.len() / 4;

        let element = self.scalar_type(self.checked.expr_types[elements[0]]);
        let known_word = |&expr: &Expr| Some(self.known_scalar(expr)?.word);
        if let Some(words) = elements.iter().map(known_word).collect::<Option<Vec<_>>>() {
            self.set_origin(self.ast[literal].place);
            return Ok(self.table(Array::from_words(element, shape, words)));
        }

        let values = self.scalars(&elements)?;
        self.set_origin(self.ast[literal].place);
        let lengths = self.constant_lengths(&shape);
        let array = self.allocate(element, &lengths, None);
        for (position, value) in (0..).zip(values) {
            let position = self.builder.index(position);
            let address = Address {
                base: array.base(),
                index: self.skip_rows(array.offset(), position, &[]),
            };
            self.builder.store(address, value);
        }
        Ok(array)
    }

    fn as_array_literal(&self, expr: Expr) -> Option<&'a [Expr]> {
        match &self.ast[expr].kind {
            ExprKind::Array(elements) => Some(elements),
            _ => None,
        }
    }

    fn table(&mut self, contents: Array) -> Bundle {
        let element = contents.element;
        let lengths = self.constant_lengths(&contents.shape);
        let table = self.shared.intern_table(contents);
        let base = self.builder.simple(Op::Table(table), &[], Type::Base);
        let offset = self.builder.index(0);
        self.array_bundle(element, base, offset, &lengths)
    }

    fn constant_lengths(&mut self, shape: &[u64]) -> Vec<Value> {
        let constant = |&length: &u64| self.builder.index(length as i64);
        shape.iter().map(constant).collect()
    }
}
