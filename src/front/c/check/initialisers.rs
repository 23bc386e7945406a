//! Gives variables and compound literals their first values.

use std::collections::BTreeMap;

use lang_c::ast::{Initializer, InitializerListItem};
use lang_c::span::Node;

use super::checker::{Checker, Operand};
use super::designators::Contents;
use crate::base::source::Span;
use crate::base::value::ScalarType;
use crate::front::c::errors::{Checked, invalid};
use crate::front::c::tree::{Expr, ExprKind, Initial, Stmt};
use crate::front::c::types::{Length, Type, Variable};

impl Checker<'_> {
    pub fn static_initialiser(
        &mut self,
        variable: Variable,
        initialiser: &Node<Initializer>,
    ) -> Checked<Vec<Initial>> {
        let contents = self.contents(variable, &initialiser.node, self.span(initialiser))?;
        self.static_contents(contents)
    }

    fn static_contents(&mut self, contents: Contents) -> Checked<Vec<Initial>> {
        let mut initials = Vec::new();
        for (position, value) in contents.values {
            if value.is_place || !self.is_static(&value.expr) {
                let message = "a global or `static` variable must start as a constant";
                return Err(invalid(value.span(), message));
            }
            initials.push(self.initial(&contents.ty, &position, value.expr));
        }
        Ok(initials)
    }

    /// Returns whether an expression can be worked out before the program starts.
    fn is_static(&self, expr: &Expr) -> bool {
        match &*expr.kind {
            ExprKind::Constant(_) | ExprKind::Null | ExprKind::Function(_) => true,
            &ExprKind::AddressOf(variable) => {
                let data = &self.program.variables[variable];
                data.initial.is_some() || data.problem.is_some()
            }
            ExprKind::Load(address, _) => {
                let is_const = |variable: Variable| self.program.variables[variable].is_const;
                matches!(*address.kind, ExprKind::AddressOf(it) if is_const(it))
                    && self.is_static(address)
            }
            ExprKind::Member(inner, ..) | ExprKind::CastPointer(inner, _) => self.is_static(inner),
            ExprKind::Offset(left, right, _) | ExprKind::Difference(left, right, _) => {
                self.is_static(left) && self.is_static(right)
            }
            ExprKind::Subscript(it) => self.is_static(&it.array) && self.is_static(&it.index),
            ExprKind::Compute(_, operands) => operands.iter().all(|it| self.is_static(it)),
            _ => false,
        }
    }

    pub fn local_initialiser(
        &mut self,
        variable: Variable,
        initialiser: &Node<Initializer>,
        span: Span,
        out: &mut Vec<Stmt>,
    ) -> Checked<()> {
        let contents = self.contents(variable, &initialiser.node, span)?;
        self.local_contents(variable, contents, span, out)
    }

    /// Constants are part of the declaration, so they can come from a table. The others are stored.
    fn local_contents(
        &mut self,
        variable: Variable,
        contents: Contents,
        span: Span,
        out: &mut Vec<Stmt>,
    ) -> Checked<()> {
        let is_aggregate = matches!(contents.ty, Type::Array(..) | Type::Struct(_));
        let mut initials = Vec::new();
        let mut stores = Vec::new();
        for (position, value) in contents.values {
            if is_aggregate && value.expr.as_constant().is_some() {
                initials.push(self.initial(&contents.ty, &position, value.expr));
            } else {
                let place = self.part_of(self.variable(variable, span), &position)?;
                stores.push(Stmt::Expr(self.store(place, value, span)?.expr));
            }
        }
        if is_aggregate {
            out.push(Stmt::Declare(variable, initials, span));
        }
        out.extend(stores);
        Ok(())
    }

    /// Returns the object of `(type){…}`.
    pub fn compound_literal(
        &mut self,
        ty: Type,
        items: &[Node<InitializerListItem>],
        span: Span,
    ) -> Checked<Operand> {
        let variable = self.new_variable("a compound literal".to_owned(), ty);
        let contents = self.contents(variable, &Initializer::List(items.to_vec()), span)?;
        let mut statements = Vec::new();
        if self.function.is_some() {
            self.scopes.add_variable(variable);
            self.local_contents(variable, contents, span, &mut statements)?;
        } else {
            self.program.variables[variable].initial = Some(self.static_contents(contents)?);
        }
        let place = self.variable(variable, span);
        let address = Expr::after(statements, Some(place.expr), span);
        Ok(Operand::place(address, place.ty))
    }

    /// Reads an initialiser. An array with no length gets the one that this implies.
    fn contents(
        &mut self,
        variable: Variable,
        initialiser: &Initializer,
        span: Span,
    ) -> Checked<Contents> {
        let mut contents = Contents {
            ty: self.program.variables[variable].ty.clone(),
            values: BTreeMap::new(),
            length: 0,
        };
        self.program.structs.layout(contents.ty.element(), span)?;
        match initialiser {
            Initializer::List(items) => self.braces(&mut contents, &[], items)?,
            Initializer::Expression(expression) => {
                if !self.fill(&mut contents, Vec::new(), expression)?.is_empty() {
                    return Err(invalid(span, "this initialiser needs braces"));
                }
            }
        }
        if let Type::Array(row, Length::Unknown) = &contents.ty {
            contents.ty = Type::Array(row.clone(), Length::Fixed(contents.length));
            self.program.variables[variable].ty = contents.ty.clone();
        }
        if contents.ty.count().is_none() && !contents.values.is_empty() {
            return Err(invalid(
                span,
                "an array of variable length cannot have an initialiser",
            ));
        }
        Ok(contents)
    }

    fn initial(&self, ty: &Type, position: &[u64], value: Expr) -> Initial {
        let mut path = Vec::new();
        let mut index = 0;
        for (depth, &step) in position.iter().enumerate() {
            match self.type_at(ty, &position[..depth]) {
                Type::Array(_, Length::Fixed(length)) => index = index * length + step,
                _ => path.push(step as usize),
            }
        }
        Initial { path, index, value }
    }

    fn part_of(&mut self, mut place: Operand, position: &[u64]) -> Checked<Operand> {
        let span = place.span();
        for &step in position {
            place = if place.ty.is_array() {
                let index = Expr::constant(ScalarType::I64, step, span);
                self.array_element(place, index, "the array".to_owned(), span)?
            } else {
                self.member_at(place, step as usize, span)
            };
        }
        Ok(place)
    }
}
