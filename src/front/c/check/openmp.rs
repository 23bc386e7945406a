//! OpenMP's directives, for a team of one thread whose loops may run their iterations side by side.
//!
//! ```text
//! #pragma omp parallel for reduction(+: s)        team { long total = s; int i;
//! for (i = 0; i < n; i++) s += a[i];        =>        parallel for (i = 0; i < n; i++) {
//!                                                         long part = 0; part += a[i];
//!                                                         total = reduce(+, total, part) }
//!                                                     s = total }
//! ```
//!
//! `lower::parallel` decides whether a loop really stays parallel, since that depends on the
//! functions that it calls.

use lang_c::ast::{Expression, ForInitializer, Statement};
use lang_c::span::Node;

use super::checker::{Checker, TeamReduction};
use super::loops::{LoopHints, nested_for};
use super::scopes::Symbol;
use super::uses::Use;
use crate::base::source::Span;
use crate::front::c::errors::{Checked, invalid};
use crate::front::c::read::{Construct, Directive, Pragma, ReductionOperator};
use crate::front::c::tree::Stmt;

impl Checker<'_> {
    /// Checks a statement under a directive, and under the `inner` pragmas that follow it.
    pub fn directive(
        &mut self,
        directive: &Directive,
        span: Span,
        inner: &[Pragma],
        statement: &Node<Statement>,
        mut hints: LoopHints,
    ) -> Stmt {
        let has = |construct: Construct| directive.constructs.contains(&construct);
        let outer_reductions = self.state().team_reductions.clone();
        let outer_variables = self.state().variables_before_team;
        if has(Construct::Team) {
            self.state().variables_before_team = self.program.variables.len();
        }
        let block = self.scoped(|this, out| {
            if has(Construct::Atomic)
                && let Some(update) = this.atomic(statement)?
            {
                out.push(Stmt::Expr(update));
                return Ok(());
            }
            if has(Construct::Target) {
                this.copy_for_target(directive, span, statement, out)?;
            }
            let reason = this.reason_for_order(directive, span)?;
            out.extend(reason.clone().map(Stmt::InOrder));
            for name in directive
                .firstprivate
                .iter()
                .filter(|it| !directive.outlives(it))
            {
                this.copy_variable(name, span, out)?;
            }
            if has(Construct::Task) && !directive.shares_by_default {
                this.copy_for_task(directive, span, statement, out)?;
            }
            let afterwards = if has(Construct::Loop) || has(Construct::Simd) {
                hints.in_order = reason;
                this.prepare_loop(directive, span, statement, &mut hints, out)?;
                this.prepare_reductions(directive, span, statement, &mut hints, out)?
            } else {
                this.prepare_region(directive, span, statement, out)?
            };
            this.under_pragmas(inner, statement, hints, out)?;
            out.extend(afterwards);
            Ok(())
        });
        self.state().team_reductions = outer_reductions;
        self.state().variables_before_team = outer_variables;
        if has(Construct::Team) {
            Stmt::Team(block)
        } else {
            Stmt::Block(block)
        }
    }

    /// Returns what in a directive keeps the loops of its team in order.
    fn reason_for_order(&mut self, directive: &Directive, span: Span) -> Checked<Option<String>> {
        for (_, name) in &directive.reductions {
            if self.named_place(name, span)?.ty.as_scalar().is_none() {
                return Ok(Some("a reduction over an array".to_owned()));
            }
        }
        Ok(if directive.constructs.contains(&Construct::Atomic) {
            Some("this form of `atomic`".to_owned())
        } else if directive.constructs.contains(&Construct::Critical) {
            Some("`critical`".to_owned())
        } else {
            directive
                .other_clause
                .as_ref()
                .map(|it| format!("the clause `{it}`"))
        })
    }

    /// Adds what comes before a statement that is no loop, and returns what comes after it.
    fn prepare_region(
        &mut self,
        directive: &Directive,
        span: Span,
        statement: &Node<Statement>,
        out: &mut Vec<Stmt>,
    ) -> Checked<Vec<Stmt>> {
        for name in &directive.private {
            self.shadow(name, span, out)?;
        }
        let combining = self.start_threads_parts(&directive.reductions, span, statement, out)?;
        for (operator, name) in directive.reductions.iter().cloned() {
            if let Some(&Symbol::Variable(part)) = self.scopes.find(&name) {
                let reduction = TeamReduction {
                    operator,
                    name,
                    part,
                };
                self.state().team_reductions.push(reduction);
            }
        }
        Ok(combining)
    }

    /// Gives the thread its own part of each reduction, and returns what combines those with their
    /// totals. An array that the statement only updates needs none, and is updated in place.
    fn start_threads_parts(
        &mut self,
        reductions: &[(ReductionOperator, String)],
        span: Span,
        statement: &Node<Statement>,
        out: &mut Vec<Stmt>,
    ) -> Checked<Vec<Stmt>> {
        let mut with_parts = Vec::new();
        for (operator, name) in reductions {
            let is_scalar = self.named_place(name, span)?.ty.as_scalar().is_some();
            if is_scalar || Use::of(statement, *operator, name) != Use::Updates {
                with_parts.push((*operator, name.clone()));
            }
        }
        self.normalise_totals(&with_parts, span, out)?;
        self.start_parts(&with_parts, span, out)
    }

    /// Says which loops are parallel, and adds their private variables.
    fn prepare_loop(
        &mut self,
        directive: &Directive,
        span: Span,
        statement: &Node<Statement>,
        hints: &mut LoopHints,
        out: &mut Vec<Stmt>,
    ) -> Checked<()> {
        if nested_for(statement).is_none() || matches!(statement.node, Statement::Compound(_)) {
            return Err(invalid(span, "a `for` loop must follow this directive"));
        }
        hints.depth = directive.collapse.unwrap_or(1);
        let counters = counters(statement, hints.depth);
        // `simd` alone promises no independence, and leaves the counter with its last value.
        if directive.constructs.contains(&Construct::Loop) {
            hints.parallel_depth = hints.depth;
            for name in counters.iter().filter(|it| !directive.outlives(it)) {
                self.copy_variable(name, span, out)?;
            }
        }
        // Lanes would share one copy of an array, so each iteration gets its own. That is only
        // right if the loop cannot know that an earlier iteration has filled the array.
        let is_fresh =
            hints.in_order.is_none() && !self.may_keep_state(directive, statement, &counters);
        for name in &directive.private {
            let ty = self.named_place(name, span)?.ty;
            if self.program.structs.holds_array(&ty) && is_fresh {
                hints.private_arrays.push(name.clone());
            } else {
                self.shadow(name, span, out)?;
            }
        }
        Ok(())
    }

    /// Gives the thread a total for each reduction, those of its team too. Returns the statements
    /// that hand the totals back.
    fn prepare_reductions(
        &mut self,
        directive: &Directive,
        span: Span,
        statement: &Node<Statement>,
        hints: &mut LoopHints,
        out: &mut Vec<Stmt>,
    ) -> Checked<Vec<Stmt>> {
        if hints.in_order.is_some() {
            return self.start_threads_parts(&directive.reductions, span, statement, out);
        }
        let mut afterwards = Vec::new();
        for (operator, name) in self.reductions_of(directive) {
            let found = Use::of(statement, operator, &name);
            // A loop that can tell must start from the identity. A team's part has done so already.
            let mut combining = Vec::new();
            if directive.reduces(&name) && found != Use::Updates {
                let reduction = [(operator, name.clone())];
                combining = self.start_threads_parts(&reduction, span, statement, out)?;
            }
            if let Use::SetsFlag(value) = found {
                let (operator, setting) = self.start_flag(&name, value, span, out)?;
                afterwards.push(setting);
                hints.reductions.push((operator, name));
            } else {
                let (shared, total) = self.copy_variable(&name, span, out)?;
                let total = self.variable(total, span);
                afterwards.push(Stmt::Expr(self.store(shared, total, span)?.expr));
                if found == Use::Updates {
                    hints.reductions.push((operator, name));
                }
            }
            afterwards.extend(combining);
        }
        self.normalise_totals(&hints.reductions, span, out)?;
        Ok(afterwards)
    }

    fn reductions_of(&mut self, directive: &Directive) -> Vec<(ReductionOperator, String)> {
        let mut reductions = directive.reductions.clone();
        for TeamReduction {
            operator,
            name,
            part,
        } in std::mem::take(&mut self.state().team_reductions)
        {
            let is_visible =
                matches!(self.scopes.find(&name), Some(&Symbol::Variable(it)) if it == part);
            let is_scalar = self.program.variables[part].ty.as_scalar().is_some();
            if is_visible && is_scalar && !directive.reduces(&name) {
                reductions.push((operator, name));
            }
        }
        reductions
    }
}

/// Returns the counters of `depth` nested loops, but for those that the loops declare themselves.
fn counters(statement: &Node<Statement>, depth: u32) -> Vec<String> {
    let Some(Statement::For(written)) = nested_for(statement).map(|it| &it.node) else {
        return Vec::new();
    };
    let mut names = Vec::new();
    if let ForInitializer::Expression(start) = &written.node.initializer.node
        && let Expression::BinaryOperator(assignment) = &start.node
        && let Expression::Identifier(name) = &assignment.node.lhs.node
    {
        names.push(name.node.name.clone());
    }
    if depth > 1 {
        names.extend(counters(&written.node.statement, depth - 1));
    }
    names
}
