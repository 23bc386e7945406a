//! OpenMP's private variables. Each is a new variable that takes the name of a shared one.

use cranelift_entity::EntityRef;
use lang_c::ast::Statement;
use lang_c::span::Node;

use super::checker::{Checker, Operand};
use super::scopes::Symbol;
use super::uses::Names;
use crate::base::source::Span;
use crate::front::c::errors::{Checked, invalid};
use crate::front::c::read::Directive;
use crate::front::c::tree::{Expr, ExprKind, Stmt};
use crate::front::c::types::{Type, Variable};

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

/// The copies that no clause asks for.
impl Checker<'_> {
    /// A task works on a copy of each local that its team does not share, unless a clause says so.
    pub fn copy_for_task(
        &mut self,
        directive: &Directive,
        span: Span,
        statement: &Node<Statement>,
        out: &mut Vec<Stmt>,
    ) -> Checked<()> {
        for name in Names::in_statement(statement).used {
            let is_shared = directive.shared.contains(name)
                || directive.reduces(name)
                || directive.outlives(name);
            if !is_shared && self.threads_own_variable(name).is_some() {
                self.copy_variable(name, span, out)?;
            }
        }
        Ok(())
    }

    /// A `target` region works on a copy of each scalar and pointer that is not mapped.
    pub fn copy_for_target(
        &mut self,
        directive: &Directive,
        span: Span,
        statement: &Node<Statement>,
        out: &mut Vec<Stmt>,
    ) -> Checked<()> {
        for name in Names::in_statement(statement).changed {
            let Some(&Symbol::Variable(variable)) = self.scopes.find(name) else {
                continue;
            };
            let is_copied_by_default = match self.program.variables[variable].ty {
                Type::Scalar(_) => !directive.maps_scalars,
                Type::Pointer(_) => true,
                _ => false,
            };
            let is_on_device = !self.is_local(variable) && self.unit.names_on_device.contains(name);
            let is_mapped = directive.mapped.contains(name)
                || directive.reduces(name)
                || directive.outlives(name);
            if is_copied_by_default && !is_on_device && !is_mapped {
                self.copy_variable(name, span, out)?;
            }
        }
        Ok(())
    }

    /// Returns whether a loop may hand something from one iteration to the next in a variable of
    /// its thread, such as a flag that says that a table has been filled. Its `counters`, its
    /// reductions and its `private` variables do not count.
    pub fn may_keep_state(
        &mut self,
        directive: &Directive,
        statement: &Node<Statement>,
        counters: &[String],
    ) -> bool {
        let team_reductions = self.state().team_reductions.clone();
        let does_not_count = |name: &String| {
            counters.contains(name)
                || directive.private.contains(name)
                || directive.reduces(name)
                || team_reductions.iter().any(|it| it.name == *name)
        };
        let names = Names::in_statement(statement);
        let may_hold_state = |name: &&String| {
            let Some(variable) = self.threads_own_variable(name) else {
                return false;
            };
            let ty = &self.program.variables[variable].ty;
            let may_change = names.changed.contains(name) || self.program.structs.holds_array(ty);
            may_change && !does_not_count(name)
        };
        self.unit.word_about_threads.is_some() || names.used.iter().any(may_hold_state)
    }

    /// Returns the variable that has a name, if it is a local that the team does not share.
    fn threads_own_variable(&self, name: &str) -> Option<Variable> {
        let &(Symbol::Variable(variable) | Symbol::Indirect(variable)) = self.scopes.find(name)?
        else {
            return None;
        };
        let first_own = self.function.as_ref()?.variables_before_team;
        (variable.index() >= first_own && self.is_local(variable)).then_some(variable)
    }

    fn is_local(&self, variable: Variable) -> bool {
        let data = &self.program.variables[variable];
        data.initial.is_none() && data.problem.is_none()
    }
}
