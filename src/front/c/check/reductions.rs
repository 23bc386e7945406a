//! OpenMP's reductions. The code inside works on a *part*, which starts as the operation's identity,
//! and is combined with the total at the end.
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

/// Returns whether a loop uses a variable only to update it. If it reads the variable for anything
/// else, it expects its thread's running total there, so an iteration cannot have a part of its own.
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
