//! OpenMP's private variables. Each is a new variable that takes the name of a shared one.

use std::collections::BTreeSet;

use cranelift_entity::EntityRef;
use lang_c::ast::{Expression, Statement};
use lang_c::span::{Node, Span as WrittenSpan};
use lang_c::visit::{self, Visit};

use super::checker::{Checker, Operand};
use super::scopes::Symbol;
use crate::base::source::Span;
use crate::front::c::errors::{Checked, invalid};
use crate::front::c::read::Directive;
use crate::front::c::tree::{Expr, ExprKind, Stmt};
use crate::front::c::types::Variable;

impl Checker<'_> {
    pub fn named_place(&mut self, name: &str, span: Span) -> Checked<Operand> {
        match self.scopes.find(name) {
            Some(&Symbol::Variable(variable)) => Ok(self.variable(variable, span)),
            Some(&Symbol::Indirect(it)) => self.dereference(self.variable(it, span), span),
            Some(Symbol::Broken(error)) => Err(error.clone()),
            _ => Err(invalid(span, format!("there is no variable `{name}`"))),
        }
    }

    /// Gives a name to a new variable of zeros. Returns what the name stood for, and the new one.
    pub fn shadow(
        &mut self,
        name: &str,
        span: Span,
        out: &mut Vec<Stmt>,
    ) -> Checked<(Operand, Variable)> {
        let original = self.named_place(name, span)?;
        self.program.structs.layout(original.ty.element(), span)?;
        let variable = self.new_local(format!("`{name}`"), original.ty.clone());
        self.scopes.define(name, Symbol::Variable(variable));
        out.extend(self.start(variable, span));
        Ok((original, variable))
    }

    /// Like `shadow`, but the new variable starts as a copy.
    pub fn copy_variable(
        &mut self,
        name: &str,
        span: Span,
        out: &mut Vec<Stmt>,
    ) -> Checked<(Operand, Variable)> {
        let (original, variable) = self.shadow(name, span, out)?;
        let copy = self.variable(variable, span);
        out.push(Stmt::Expr(if original.ty.is_array() {
            let kind = ExprKind::Copy(copy.expr, original.expr.clone(), copy.ty);
            Expr::new(kind, span)
        } else {
            self.store(copy, original.clone(), span)?.expr
        }));
        Ok((original, variable))
    }
}

/// Tasks.
impl Checker<'_> {
    /// A task works on a copy of each local that its team does not share, unless a clause says so.
    pub fn copy_for_task(
        &mut self,
        directive: &Directive,
        span: Span,
        statement: &Node<Statement>,
        out: &mut Vec<Stmt>,
    ) -> Checked<()> {
        let mut used = UsedNames::default();
        used.visit_statement(&statement.node, &statement.span);
        let first_own = self.state().variables_before_team;
        for name in used.0 {
            let is_own = match self.scopes.find(name) {
                Some(&(Symbol::Variable(it) | Symbol::Indirect(it))) => {
                    let data = &self.program.variables[it];
                    it.index() >= first_own && data.initial.is_none() && data.problem.is_none()
                }
                _ => false,
            };
            let is_reduced = directive.reductions.iter().any(|(_, it)| it == name);
            if is_own
                && !is_reduced
                && !directive.shared.contains(name)
                && !directive.outlives(name)
            {
                self.copy_variable(name, span, out)?;
            }
        }
        Ok(())
    }
}

#[derive(Default)]
struct UsedNames<'a>(BTreeSet<&'a String>);

impl<'a> Visit<'a> for UsedNames<'a> {
    fn visit_expression(&mut self, expression: &'a Expression, span: &'a WrittenSpan) {
        if let Expression::Identifier(name) = expression {
            self.0.insert(&name.node.name);
        }
        visit::visit_expression(self, expression, span);
    }
}
