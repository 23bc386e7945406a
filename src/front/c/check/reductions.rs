//! OpenMP's reductions. The code inside works on a *part*, which starts as the operation's
//! identity, and is combined with the total at the end.
//!
//! ```text
//! s += a[i];    =>    long part = 0;  part += a[i];  s = reduce(+, s, part)
//! ```

use lang_c::ast::{BinaryOperator, BlockItem, Expression, Statement, UnaryOperator};
use lang_c::span::{Node, Span as WrittenSpan};
use lang_c::visit::{self, Visit};

use super::checker::{Checker, Operand};
use super::conversions::convert_scalar;
use super::operators::is_compound_assignment;
use crate::base::source::Span;
use crate::base::value::{Operation, ScalarType};
use crate::front::c::errors::{Checked, invalid};
use crate::front::c::read::ReductionOperator;
use crate::front::c::tree::{Expr, ExprKind, Stmt};
use crate::front::c::types::Type;

impl Checker<'_> {
    /// Starts a part of each reduction of a scalar. Returns the statements that add the parts to
    /// their totals.
    pub fn start_parts(
        &mut self,
        reductions: &[(ReductionOperator, String)],
        span: Span,
        out: &mut Vec<Stmt>,
    ) -> Checked<Vec<Stmt>> {
        let mut combining = Vec::new();
        for (operator, name) in reductions {
            let Some(ty) = self.named_place(name, span)?.ty.as_scalar() else {
                continue;
            };
            let (total, own) = self.shadow(name, span, out)?;
            let operation = combination(*operator, ty);
            if !operation.on(ty).is_valid() {
                return Err(invalid(
                    span,
                    format!("this reduction does not work on `{name}`"),
                ));
            }
            out.push(self.set(own, Expr::constant(ty, identity(*operator, ty), span)));

            let so_far = self.read(total.clone())?.expr;
            let part = normalised(*operator, self.get(own, span), ty);
            let sum = Expr::new(ExprKind::Reduce(operation, so_far, part), span);
            let sum = Operand::value(sum, Type::Scalar(ty));
            combining.push(Stmt::Expr(self.store(total, sum, span)?.expr));
        }
        Ok(combining)
    }

    /// Adds the statements that make the totals of `&&` and `||` 0 or 1, as `start_parts` needs.
    pub fn normalise_totals(
        &mut self,
        reductions: &[(ReductionOperator, String)],
        span: Span,
        out: &mut Vec<Stmt>,
    ) -> Checked<()> {
        for (operator, name) in reductions {
            let total = self.named_place(name, span)?;
            if let Some(ty) = total.ty.as_scalar().filter(|_| is_logical(*operator)) {
                let value = normalised(*operator, self.read(total.clone())?.expr, ty);
                let value = Operand::value(value, Type::Scalar(ty));
                out.push(Stmt::Expr(self.store(total, value, span)?.expr));
            }
        }
        Ok(())
    }
}

fn is_logical(operator: ReductionOperator) -> bool {
    matches!(operator, ReductionOperator::And | ReductionOperator::Or)
}

fn normalised(operator: ReductionOperator, value: Expr, ty: ScalarType) -> Expr {
    if !is_logical(operator) {
        return value;
    }
    let truth = convert_scalar(value, ty, ScalarType::Bool);
    convert_scalar(truth, ScalarType::Bool, ty)
}

/// Returns whether a loop uses a variable only to update it. If it reads the variable for anything
/// else, it expects its thread's running total there, so an iteration cannot have its own part.
pub fn only_updates(statement: &Node<Statement>, name: &str) -> bool {
    let mut finder = ReadFinder {
        name,
        is_read: false,
    };
    finder.visit_statement(&statement.node, &statement.span);
    !finder.is_read
}

struct ReadFinder<'a> {
    name: &'a str,
    is_read: bool,
}

impl ReadFinder<'_> {
    fn is_variable(&self, expression: &Expression) -> bool {
        matches!(expression, Expression::Identifier(it) if it.node.name == self.name)
    }

    /// Matches `x++;`, `x = …;` and `x OP= …;`, perhaps in braces or alone under an `if`.
    fn is_update(&self, statement: &Statement) -> bool {
        use UnaryOperator::{PostDecrement, PostIncrement, PreDecrement, PreIncrement};
        match statement {
            Statement::Expression(Some(expression)) => match &expression.node {
                Expression::UnaryOperator(it) => {
                    let operator = &it.node.operator.node;
                    let is_step = matches!(
                        operator,
                        PostIncrement | PreIncrement | PostDecrement | PreDecrement
                    );
                    is_step && self.is_variable(&it.node.operand.node)
                }
                Expression::BinaryOperator(it) => {
                    let operator = &it.node.operator.node;
                    let assigns =
                        *operator == BinaryOperator::Assign || is_compound_assignment(operator);
                    assigns && self.is_variable(&it.node.lhs.node)
                }
                _ => false,
            },
            Statement::If(it) => {
                it.node.else_statement.is_none() && self.is_update(&it.node.then_statement.node)
            }
            Statement::Compound(items) => match &items[..] {
                [only] if let BlockItem::Statement(inner) = &only.node => {
                    self.is_update(&inner.node)
                }
                _ => false,
            },
            _ => false,
        }
    }
}

impl<'ast> Visit<'ast> for ReadFinder<'_> {
    fn visit_statement(&mut self, statement: &'ast Statement, span: &'ast WrittenSpan) {
        if !self.is_update(statement) {
            visit::visit_statement(self, statement, span);
        }
    }

    fn visit_expression(&mut self, expression: &'ast Expression, span: &'ast WrittenSpan) {
        self.is_read |= self.is_variable(expression);
        visit::visit_expression(self, expression, span);
    }
}

/// Returns the operation that combines two parts. On 0 and 1, `&&` is the minimum.
fn combination(operator: ReductionOperator, ty: ScalarType) -> Operation {
    use ReductionOperator::*;
    match operator {
        Product | Min | And if ty == ScalarType::Bool => Operation::And,
        Sum | Max | Or if ty == ScalarType::Bool => Operation::Or,
        Sum => Operation::Add,
        Product => Operation::Mul,
        BitAnd => Operation::And,
        BitOr => Operation::Or,
        BitXor => Operation::Xor,
        Min | And => Operation::Min,
        Max | Or => Operation::Max,
    }
}

/// Returns the word `e` for which `x OP e` is `x`.
fn identity(operator: ReductionOperator, ty: ScalarType) -> u64 {
    use ReductionOperator::*;
    if ty.is_float() {
        return ty.float_word(match operator {
            Product | And => 1.0,
            Min => f64::INFINITY,
            Max => f64::NEG_INFINITY,
            Sum => -0.0,
            _ => 0.0,
        });
    }
    match operator {
        Product | And => 1,
        BitAnd => u64::MAX,
        Min => ty.limits().1 as u64,
        Max => ty.limits().0 as u64,
        _ => 0,
    }
}
