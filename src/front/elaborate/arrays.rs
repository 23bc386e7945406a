//! Elements, rows, views and new arrays. Every offset is computed from the results of its checks.

use super::{Built, Bundle, Frame, describe_axis};
use crate::base::value::{Array, Check, Operation, ScalarType};
use crate::front::syntax::ast::{Expr, ExprKind};
use crate::ir::{Access, AccessKind, Op, Type, Value};

impl Bundle {
    fn base(&self) -> Value {
        self.words[0]
    }

    fn offset(&self) -> Value {
        self.words[1]
    }

    pub(super) fn dimensions(&self) -> &[Value] {
        &self.words[2..]
    }
}

impl Frame<'_, '_> {
    pub(super) fn array(
        &mut self,
        element: ScalarType,
        base: Value,
        offset: Value,
        dimensions: &[Value],
    ) -> Bundle {
        let shape = self.shared.shapes.array(element, dimensions.len());
        Bundle {
            shape,
            words: [base, offset].iter().chain(dimensions).copied().collect(),
        }
    }

    fn scalars(&mut self, exprs: &[Expr]) -> Built<Vec<Value>> {
        exprs.iter().map(|&expr| self.scalar(expr)).collect()
    }

    /// Checks the indices, and gives the offset from the base of the element or the row that they name.
    pub(super) fn locate(&mut self, array: &Bundle, indices: &[Value], written: Expr) -> Value {
        let (dimensions, name) = (array.dimensions(), self.describe(written));
        let mut flat = None;
        for (axis, (&index, &dimension)) in indices.iter().zip(dimensions).enumerate() {
            let index = self.builder.convert(index, ScalarType::I64);
            let index = self.check(
                Check::INDEX,
                index,
                dimension,
                describe_axis(name.as_deref(), axis, dimensions.len()),
            );
            flat = Some(flat.map_or(index, |outer| {
                let scaled = self.builder.compute(Operation::Mul, &[outer, dimension]);
                self.builder.compute(Operation::Add, &[scaled, index])
            }));
        }
        self.advance(array, flat.expect("there is an index"), indices.len())
    }

    /// The offset after `count` of the blocks that `axes` indices name.
    fn advance(&mut self, array: &Bundle, count: Value, axes: usize) -> Value {
        let mut multiply = |a: Value, b: Value| self.builder.compute(Operation::Mul, &[a, b]);
        let block = array.dimensions()[axes..]
            .iter()
            .copied()
            .reduce(&mut multiply);
        let distance = block.map_or(count, |block| multiply(count, block));
        self.builder
            .compute(Operation::Add, &[array.offset(), distance])
    }

    /// Gives the old value, except for a store.
    pub(super) fn access(
        &mut self,
        array: &Bundle,
        at: Value,
        kind: AccessKind,
        shared: bool,
        operands: &[Value],
    ) -> Bundle {
        let element = self.shared.shapes.element(array.shape);
        let (op, args) = (
            Op::Access(Access {
                kind,
                element,
                shared,
            }),
            [&[array.base(), at], operands].concat(),
        );
        if kind == AccessKind::Store {
            self.builder.add(op, &args, &[], Vec::new());
            return Bundle::unit();
        }
        let old = self.builder.simple(op, &args, Type::Scalar(element));
        self.scalar_bundle(old)
    }

    /// An element, or with fewer indices a row.
    pub(super) fn select(&mut self, array: &Bundle, indices: &[Value], written: Expr) -> Bundle {
        let at = self.locate(array, indices, written);
        match &array.dimensions()[indices.len()..] {
            [] => self.access(array, at, AccessKind::Load, false, &[]),
            rest => self.array(
                self.shared.shapes.element(array.shape),
                array.base(),
                at,
                rest,
            ),
        }
    }

    pub(super) fn index(&mut self, expr: Expr, written: Expr, indices: &[Expr]) -> Built<Bundle> {
        let (array, indices) = (self.expr(written)?, self.scalars(indices)?);
        self.at(self.ast[expr].place);
        Ok(self.select(&array, &indices, written))
    }

    pub(super) fn view(
        &mut self,
        expr: Expr,
        written: Expr,
        lo: Option<Expr>,
        hi: Option<Expr>,
    ) -> Built<Bundle> {
        let mut array = self.expr(written)?;
        let (lo, hi) = (
            lo.map(|lo| self.scalar(lo)).transpose()?,
            hi.map(|hi| self.scalar(hi)).transpose()?,
        );
        self.at(self.ast[expr].place);
        let within = |this: &mut Self, bound: Value, limit: Value| {
            let bound = this.builder.convert(bound, ScalarType::I64);
            this.check(Check::VIEW, bound, limit, this.describe(written))
        };
        let mut length = array.dimensions()[0];
        if let Some(hi) = hi {
            length = within(self, hi, length);
        }
        if let Some(lo) = lo {
            let lo = within(self, lo, length);
            array.words[1] = self.advance(&array, lo, 1);
            length = self.builder.compute(Operation::Sub, &[length, lo]);
        }
        array.words[2] = length;
        Ok(array)
    }

    pub(super) fn store(
        &mut self,
        expr: Expr,
        target: Expr,
        operation: Option<Operation>,
        value: Expr,
    ) -> Built<Bundle> {
        let ExprKind::Index {
            array: written,
            ref indices,
        } = self.ast[target].kind
        else {
            unreachable!("the checker lets only elements be assigned")
        };
        let (array, indices, mut value) = (
            self.expr(written)?,
            self.scalars(indices)?,
            self.scalar(value)?,
        );
        self.at(self.ast[target].place);
        let at = self.locate(&array, &indices, written);
        if let Some(operation) = operation {
            let old = self.access(&array, at, AccessKind::Load, false, &[]).words[0];
            self.at(self.ast[expr].place);
            value = self.builder.compute(operation, &[old, value]);
            self.at(self.ast[target].place);
        }
        Ok(self.access(&array, at, AccessKind::Store, false, &[value]))
    }

    pub(super) fn allocate(
        &mut self,
        element: ScalarType,
        dimensions: &[Value],
        fill: Option<Value>,
    ) -> Bundle {
        let args: Vec<Value> = dimensions.iter().copied().chain(fill).collect();
        let op = Op::Alloc {
            element,
            rank: dimensions.len() as u8,
        };
        let place = self
            .builder
            .add(op, &args, &[Type::Base, Type::I64], Vec::new());
        self.array(element, place[0], place[1], dimensions)
    }

    pub(super) fn array_literal(&mut self, literal: Expr) -> Built<Bundle> {
        let rows = |expr: Expr| {
            if let ExprKind::Array(rows) = &self.ast[expr].kind {
                Some(rows)
            } else {
                None
            }
        };
        let (mut elements, mut shape) = (vec![literal], Vec::new());
        while let Some(first) = rows(elements[0]) {
            shape.push(first.len() as u64);
            elements = elements
                .into_iter()
                .filter_map(rows)
                .flatten()
                .copied()
                .collect();
        }
        self.shared.work += elements.len() / 4;
        let element = self.scalar_type(self.checked.expr_types[elements[0]]);
        let known: Option<Vec<u64>> = elements
            .iter()
            .map(|&expr| Some(self.known_scalar(expr)?.word))
            .collect();
        let values = if known.is_none() {
            self.scalars(&elements)?
        } else {
            Vec::new()
        };
        self.at(self.ast[literal].place);
        let dimensions: Vec<Value> = shape
            .iter()
            .map(|&length| self.builder.index(length as i64))
            .collect();
        if let Some(words) = known {
            let table = self.shared.table(Array::from_words(element, shape, words));
            let (base, offset) = (
                self.builder.simple(Op::Table(table), &[], Type::Base),
                self.builder.index(0),
            );
            return Ok(self.array(element, base, offset, &dimensions));
        }
        let array = self.allocate(element, &dimensions, None);
        for (position, value) in values.into_iter().enumerate() {
            let position = self.builder.index(position as i64);
            let at = self
                .builder
                .compute(Operation::Add, &[array.offset(), position]);
            self.access(&array, at, AccessKind::Store, false, &[value]);
        }
        Ok(array)
    }
}
