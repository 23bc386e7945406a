//! The expressions that stand for an object: variables, `*p`, `a[i]` and `s.m`. Each is turned into
//! the object's address.

use lang_c::ast::{Expression, Identifier, MemberExpression, MemberOperator};
use lang_c::span::Node;

use super::checker::{Checker, Operand};
use super::conversions::allow_end;
use crate::base::source::{Span, nearest};
use crate::base::value::{Operation, ScalarType};
use crate::front::c::errors::{self, Checked, invalid, unsupported};
use crate::front::c::structs::MemberPath;
use crate::front::c::tree::{Expr, ExprKind, Stmt, Subscript};
use crate::front::c::types::{Length, Type, Variable};

/// Variables.
impl Checker<'_> {
    pub fn variable(&self, variable: Variable, span: Span) -> Operand {
        let ty = self.program.variables[variable].ty.clone();
        Operand::place(Expr::new(ExprKind::AddressOf(variable), span), ty)
    }

    /// Returns the value of a variable that is a scalar or a pointer.
    pub fn get(&self, variable: Variable, span: Span) -> Expr {
        let place = self.variable(variable, span);
        Expr::new(ExprKind::Load(place.expr, place.ty), span)
    }

    /// Returns the statement that gives such a variable a value of its type.
    pub fn set(&self, variable: Variable, value: Expr) -> Stmt {
        let span = value.span;
        let place = self.variable(variable, span);
        Stmt::Expr(Expr::new(
            ExprKind::Store(place.expr, value, place.ty),
            span,
        ))
    }

    pub fn address_of(&mut self, mut place: Operand, span: Span) -> Checked<Operand> {
        if !place.is_place {
            return Err(invalid(
                span,
                "only a variable or an element has an address",
            ));
        }
        self.note_pointer_to(&place.expr);
        allow_end(&mut place.expr);
        Ok(Operand::value(place.expr, place.ty.pointer_to()))
    }
}

/// Pointers and arrays.
impl Checker<'_> {
    pub fn dereference(&mut self, pointer: Operand, span: Span) -> Checked<Operand> {
        let mut pointer = self.read(pointer)?;
        let Some(pointee) = pointer.ty.pointee() else {
            return Err(self.wrong_type(&pointer, "a pointer", span));
        };
        pointer.expr.span = span;
        Ok(Operand::place(pointer.expr, pointee.clone()))
    }

    /// Returns `left[right]`. `span` is that of the brackets.
    pub fn subscript(
        &mut self,
        left: &Node<Expression>,
        right: &Node<Expression>,
        span: Span,
    ) -> Checked<Operand> {
        let mut array = self.expression(left)?;
        let mut index = self.expression(right)?;
        if array.ty.is_integer() {
            std::mem::swap(&mut array, &mut index);
        }
        let index = self.as_index(index)?;
        if let Type::Array(_, Length::Fixed(_) | Length::Variable(_)) = array.ty {
            return self.array_element(array, index, describe_array(left), span);
        }
        let pointer = self.read(array)?;
        if pointer.ty.pointee().is_none() {
            return Err(self.wrong_type(&pointer, "an array or a pointer", span));
        }
        let moved = self.offset(pointer, index, span)?;
        self.dereference(moved, span)
    }

    /// Returns a row or an element of an array whose length is known.
    pub fn array_element(
        &mut self,
        array: Operand,
        index: Expr,
        description: String,
        span: Span,
    ) -> Checked<Operand> {
        let Type::Array(row, length) = &array.ty else {
            unreachable!("the caller has seen that it is an array")
        };
        let subscript = Subscript {
            array: array.expr,
            index,
            length: self.length_value(*length, span)?,
            stride: self.element_count(row, span)?,
            element: row.element().clone(),
            description,
            may_be_end: false,
        };
        let address = Expr::new(ExprKind::Subscript(subscript), span);
        Ok(Operand::place(address, Type::clone(row)))
    }

    /// Returns `pointer + count`, where `count` is an `i64`.
    pub fn offset(&mut self, pointer: Operand, count: Expr, span: Span) -> Checked<Operand> {
        let pointee = pointer.ty.pointee().expect("it is a pointer");
        let stride = self.element_count(pointee, span)?;
        let elements = Expr::compute(Operation::Mul, vec![count, stride], span);
        let kind = ExprKind::Offset(pointer.expr, elements, pointee.element().clone());
        Ok(Operand::value(Expr::new(kind, span), pointer.ty))
    }

    /// Returns, as an `i64`, how many of its innermost elements a type holds.
    pub fn element_count(&self, ty: &Type, span: Span) -> Checked<Expr> {
        if *ty == Type::Void {
            return Err(unsupported(span, errors::VOID_ARITHMETIC));
        }
        self.program.structs.layout(ty.element(), span)?;
        let mut count = Expr::constant(ScalarType::I64, 1, span);
        for length in ty.dimensions() {
            let length = self.length_value(length, span)?;
            count = Expr::compute(Operation::Mul, vec![count, length], span);
        }
        Ok(count)
    }

    fn length_value(&self, length: Length, span: Span) -> Checked<Expr> {
        match length {
            Length::Fixed(length) => Ok(Expr::constant(ScalarType::I64, length, span)),
            Length::Variable(variable) => Ok(self.get(variable, span)),
            Length::Unknown => Err(invalid(span, "the length of this array is not known")),
        }
    }
}

/// Members.
impl Checker<'_> {
    pub fn member(&mut self, written: &MemberExpression) -> Checked<Operand> {
        let span = self.span(&written.identifier);
        let mut place = self.expression(&written.expression)?;
        if written.operator.node == MemberOperator::Indirect {
            place = self.dereference(place, span)?;
        }
        for position in self.member_path(&place.ty, &written.identifier)? {
            place = self.member_at(place, position, span);
        }
        Ok(place)
    }

    pub fn member_at(&self, outer: Operand, position: usize, span: Span) -> Operand {
        let ty = self.program.structs.members(&outer.ty)[position].ty.clone();
        let kind = ExprKind::Member(outer.expr, outer.ty, position);
        Operand::place(Expr::new(kind, span), ty)
    }

    pub fn member_path(&self, ty: &Type, name: &Node<Identifier>) -> Checked<MemberPath> {
        let structs = &self.program.structs;
        let (span, name) = (self.span(name), &name.node.name);
        structs.layout(ty, span)?;
        structs.find_member(ty, name).ok_or_else(|| {
            let error = invalid(
                span,
                format!("`{}` has no member `{name}`", self.describe(ty)),
            );
            let names = structs
                .members(ty)
                .iter()
                .filter_map(|it| it.name.as_deref());
            match nearest(name, names) {
                Some(meant) => Box::new(error.help(format!("did you mean `{meant}`?"))),
                None if ty.pointee().is_some() => Box::new(error.help("use `->` on a pointer")),
                None => error,
            }
        })
    }
}

/// Names an array for a message, as in "`a`" or "a row of `m`".
fn describe_array(array: &Node<Expression>) -> String {
    match &array.node {
        Expression::Identifier(name) => format!("`{}`", name.node.name),
        Expression::Member(member) => format!("`{}`", member.node.identifier.node.name),
        Expression::BinaryOperator(subscript) => {
            let outer = describe_array(&subscript.node.lhs);
            format!("a row of {}", outer.trim_start_matches("a row of "))
        }
        _ => "the array".to_owned(),
    }
}
