//! Assignment, compound assignment, `++` and `--`.

use super::checker::{Checker, Operand};
use crate::base::source::Span;
use crate::base::value::{Operation, ScalarType};
use crate::front::c::errors::{Checked, invalid};
use crate::front::c::tree::{Expr, ExprKind, Update};
use crate::front::c::types::Type;

/// Which value an update gives: `x++` gives the old one, and `++x` and `x += y` the new one.
#[derive(Clone, Copy, PartialEq)]
pub enum Gives {
    Old,
    New,
}

impl Checker<'_> {
    pub fn assign(&mut self, place: Operand, value: Operand, span: Span) -> Checked<Operand> {
        self.require_assignable(&place, span)?;
        self.store(place, value, span)
    }

    /// Like `assign`, but it may give a `const` object its first value.
    pub fn store(&mut self, place: Operand, value: Operand, span: Span) -> Checked<Operand> {
        self.program.structs.layout(&place.ty, span)?;
        let value = self.convert(value, &place.ty)?.expr;
        let span = place.span();
        let kind = match place.ty {
            Type::Struct(_) => ExprKind::Copy(place.expr, value, place.ty.clone()),
            _ => ExprKind::Store(place.expr, value, place.ty.clone()),
        };
        Ok(Operand::value(Expr::new(kind, span), place.ty))
    }

    /// Returns `place OP= operand`.
    pub fn update(
        &mut self,
        place: Operand,
        operation: Operation,
        operand: Operand,
        gives: Gives,
        span: Span,
    ) -> Checked<Operand> {
        self.require_assignable(&place, span)?;
        self.program.structs.layout(&place.ty, span)?;
        let operand = self.read(operand)?;
        let stand_in =
            |kind: ExprKind, ty: &Type| Operand::value(Expr::new(kind, span), ty.clone());
        let old = stand_in(ExprKind::Old, &place.ty);
        let new = self.binary(
            operation,
            old,
            stand_in(ExprKind::Operand, &operand.ty),
            span,
        )?;
        let span = place.span();
        let update = Update {
            new: self.convert(new, &place.ty)?.expr,
            address: place.expr,
            ty: place.ty.clone(),
            operand: operand.expr,
            gives_old: gives == Gives::Old,
        };
        Ok(Operand::value(
            Expr::new(ExprKind::Update(update), span),
            place.ty,
        ))
    }

    /// Returns `++` or `--`, whose operation is `Add` or `Sub`.
    pub fn step(
        &mut self,
        place: Operand,
        operation: Operation,
        gives: Gives,
        span: Span,
    ) -> Checked<Operand> {
        let one = Operand::value(Expr::constant(ScalarType::I32, 1, span), Type::INT);
        self.update(place, operation, one, gives, span)
    }

    fn require_assignable(&self, place: &Operand, span: Span) -> Checked<()> {
        if place.ty.is_array() {
            let error = invalid(span, "an array cannot be assigned to");
            return Err(Box::new(
                error.help("copy its elements with `memcpy` or a loop"),
            ));
        }
        if !place.is_place {
            return Err(invalid(
                span,
                "only a variable or an element can be assigned to",
            ));
        }
        let mut address = &place.expr;
        loop {
            address = match &*address.kind {
                ExprKind::Subscript(subscript) => &subscript.array,
                ExprKind::Member(outer, ..) => outer,
                &ExprKind::AddressOf(variable) if self.program.variables[variable].is_const => {
                    let name = &self.program.variables[variable].description;
                    return Err(invalid(span, format!("{name} is `const`")));
                }
                _ => return Ok(()),
            };
        }
    }
}
