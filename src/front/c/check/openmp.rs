//! OpenMP's directives, for a team of one thread whose loops may run their iterations side by side.
//!
//! ```text
//! #pragma omp parallel for reduction(+: s)        team { long total = s; int i;
//! for (i = 0; i < n; i++) s += a[i];        =>        parallel for (i = 0; i < n; i++) {
//!                                                         long own = 0; own += a[i];
//!                                                         total = reduce(+, total, own) }
//!                                                     s = total }
//! ```
//!
//! A private variable is a new variable of the same name. `lower::parallel` decides whether a loop
//! really stays parallel, since that depends on the functions that it calls.

use lang_c::ast::{Expression, ForInitializer, Statement};
use lang_c::span::Node;

use super::checker::{Checker, Operand};
use super::conversions::convert_scalar;
use super::loops::{LoopHints, nested_for};
use super::scopes::Symbol;
use crate::base::source::Span;
use crate::base::value::{Operation, ScalarType};
use crate::front::c::errors::{Checked, invalid};
use crate::front::c::read::{Construct, Directive, Pragma, ReductionOperator};
use crate::front::c::tree::{Expr, ExprKind, Stmt};
use crate::front::c::types::{Type, Variable};

/// Directives.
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
        let block = self.scoped(|this, out| {
            if has(Construct::Atomic) {
                if let Some(update) = this.atomic(statement)? {
                    out.push(Stmt::Expr(update));
                    return Ok(());
                }
                out.push(Stmt::InOrder("this form of `atomic`".to_owned()));
            }
            if has(Construct::Critical) {
                out.push(Stmt::InOrder("`critical`".to_owned()));
            }
            for name in &directive.firstprivate {
                this.copy_variable(name, span, out)?;
            }
            let afterwards;
            if has(Construct::Loop) || has(Construct::Simd) {
                afterwards = this.prepare_loop(directive, span, statement, &mut hints, out)?;
            } else {
                let own = LoopHints {
                    private: directive.private.clone(),
                    reductions: directive.reductions.clone(),
                    ..LoopHints::default()
                };
                afterwards = this.privatise(&own, span, out)?;
                this.state().team_reductions = directive.reductions.clone();
            }
            this.under_pragmas(inner, statement, hints, out)?;
            out.extend(afterwards);
            Ok(())
        });
        self.state().team_reductions = outer_reductions;
        if has(Construct::Team) {
            Stmt::Team(block)
        } else {
            Stmt::Block(block)
        }
    }

    /// Adds what comes before the loops of a directive, and returns what comes after them.
    fn prepare_loop(
        &mut self,
        directive: &Directive,
        span: Span,
        statement: &Node<Statement>,
        hints: &mut LoopHints,
        out: &mut Vec<Stmt>,
    ) -> Checked<Vec<Stmt>> {
        if nested_for(statement).is_none() || matches!(statement.node, Statement::Compound(_)) {
            return Err(invalid(span, "a `for` loop must follow this directive"));
        }
        hints.depth = directive.collapse.unwrap_or(1);
        if directive.constructs.contains(&Construct::Loop) {
            hints.parallel_depth = hints.depth;
        }
        let counters = counters(statement, hints.depth);
        let private = directive.private.iter().filter(|it| !counters.contains(it));
        hints.private = private.cloned().collect();
        if let Some(clause) = &directive.other_clause {
            hints.in_order = Some(format!("the clause `{clause}`"));
            return Ok(Vec::new());
        }
        // `simd` alone leaves the counter with its last value.
        if hints.parallel_depth > 0 {
            for name in &counters {
                self.copy_variable(name, span, out)?;
            }
        }

        hints.reductions = std::mem::take(&mut self.state().team_reductions);
        let is_own = |name: &String| directive.reductions.iter().any(|(_, own)| own == name);
        hints
            .reductions
            .retain(|(_, name)| !is_own(name) && !hints.private.contains(name));
        hints
            .reductions
            .extend(directive.reductions.iter().cloned());
        let mut afterwards = Vec::new();
        for (_, name) in &hints.reductions {
            if self.named_place(name, span)?.ty.as_scalar().is_none() {
                hints.in_order = Some("a reduction over an array".to_owned());
                continue;
            }
            let (shared, total) = self.copy_variable(name, span, out)?;
            let total = self.variable(total, span);
            afterwards.push(Stmt::Expr(self.store(shared, total, span)?.expr));
        }
        Ok(afterwards)
    }

    /// Starts the private variables of one iteration, or of a team's thread. Returns the statements
    /// that add its part to each reduction.
    pub fn privatise(
        &mut self,
        hints: &LoopHints,
        span: Span,
        out: &mut Vec<Stmt>,
    ) -> Checked<Vec<Stmt>> {
        for name in &hints.private {
            self.shadow(name, span, out)?;
        }
        let mut combining = Vec::new();
        for (operator, name) in &hints.reductions {
            let Some(ty) = self.named_place(name, span)?.ty.as_scalar() else {
                continue;
            };
            let (total, own) = self.shadow(name, span, out)?;
            let (operation, computed_in) = combination(*operator, ty);
            if !operation.on(computed_in).is_valid() {
                return Err(invalid(
                    span,
                    format!("this reduction does not work on `{name}`"),
                ));
            }
            let start = Expr::constant(computed_in, identity(operation, computed_in), span);
            out.push(self.set(own, convert_scalar(start, computed_in, ty)));

            let so_far = convert_scalar(self.read(total.clone())?.expr, ty, computed_in);
            let part = convert_scalar(self.get(own, span), ty, computed_in);
            let sum = Expr::new(ExprKind::Reduce(operation, so_far, part), span);
            let sum = Operand::value(sum, Type::Scalar(computed_in));
            combining.push(Stmt::Expr(self.store(total, sum, span)?.expr));
        }
        Ok(combining)
    }
}

/// Private variables.
impl Checker<'_> {
    fn named_place(&mut self, name: &str, span: Span) -> Checked<Operand> {
        match self.scopes.find(name) {
            Some(&Symbol::Variable(variable)) => Ok(self.variable(variable, span)),
            Some(&Symbol::Indirect(it)) => self.dereference(self.variable(it, span), span),
            Some(Symbol::Broken(error)) => Err(error.clone()),
            _ => Err(invalid(span, format!("there is no variable `{name}`"))),
        }
    }

    /// Gives a name to a new variable of zeros. Returns what the name stood for, and the new one.
    fn shadow(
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
    fn copy_variable(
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

/// Returns the operation that combines two parts of a reduction, and the type that it works in.
fn combination(operator: ReductionOperator, ty: ScalarType) -> (Operation, ScalarType) {
    use ReductionOperator::*;
    let is_bool = ty == ScalarType::Bool;
    match operator {
        And => (Operation::And, ScalarType::Bool),
        Or => (Operation::Or, ScalarType::Bool),
        Product | Min if is_bool => (Operation::And, ty),
        Sum | Max if is_bool => (Operation::Or, ty),
        Sum => (Operation::Add, ty),
        Product => (Operation::Mul, ty),
        BitAnd => (Operation::And, ty),
        BitOr => (Operation::Or, ty),
        BitXor => (Operation::Xor, ty),
        Min => (Operation::Min, ty),
        Max => (Operation::Max, ty),
    }
}

/// Returns the word `e` for which `x OP e` is `x`.
fn identity(operation: Operation, ty: ScalarType) -> u64 {
    if ty.is_float() {
        return ty.float_word(match operation {
            Operation::Mul => 1.0,
            Operation::Min => f64::INFINITY,
            Operation::Max => f64::NEG_INFINITY,
            _ => -0.0,
        });
    }
    match operation {
        Operation::Mul => 1,
        Operation::And => u64::MAX,
        Operation::Min => ty.limits().1 as u64,
        Operation::Max => ty.limits().0 as u64,
        _ => 0,
    }
}
