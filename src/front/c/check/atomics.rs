//! OpenMP's `atomic`.

use super::checker::{Checker, Operand};
use super::conversions::{common_type, convert_scalar};
use super::operators::{is_compound_assignment, operation_of};
use crate::base::value::{Atomic, Operation, ScalarType};
use crate::front::c::errors::Checked;
use crate::front::c::tree::{Expr, ExprKind};
use crate::front::c::types::Type;
use lang_c::ast::{BinaryOperator, Expression, Statement, UnaryOperator};
use lang_c::span::Node;

impl Checker<'_> {
    /// Returns the update as one access, if the memory system has such an operation.
    pub fn atomic(&mut self, statement: &Node<Statement>) -> Checked<Option<Expr>> {
        let Statement::Expression(Some(expression)) = &statement.node else {
            return Ok(None);
        };
        let span = self.span(expression);
        let Some((target, operation, operand)) = self.as_update(&expression.node) else {
            return Ok(None);
        };
        let place = self.expression(target)?;
        let operand = match operand {
            Some(operand) => self.value(operand)?,
            None => Operand::value(Expr::constant(ScalarType::I32, 1, span), Type::INT),
        };
        let (Some(ty), Some(operand_type)) = (place.ty.as_scalar(), operand.ty.as_scalar()) else {
            return Ok(None);
        };
        let atomic = match operation {
            Operation::Add | Operation::Sub => Atomic::Add,
            Operation::And => Atomic::And,
            Operation::Or => Atomic::Or,
            Operation::Xor => Atomic::Xor,
            _ => return Ok(None),
        };
        // Converting the operand first must not change the result.
        let mut converted = convert_scalar(operand.expr.clone(), operand_type, ty);
        let back = convert_scalar(converted.clone(), ty, operand_type).as_constant();
        let is_exact = (ty.is_integer() && !operand_type.is_float())
            || common_type(ty, operand_type) == ty
            || (back.is_some() && back == operand.expr.as_constant());
        if !place.is_place || !is_exact || ty == ScalarType::Bool || !operation.on(ty).is_valid() {
            return Ok(None);
        }
        if operation == Operation::Sub {
            converted = Expr::compute(Operation::Neg, vec![converted], span);
        }
        let span = place.span();
        Ok(Some(Expr::new(
            ExprKind::Atomic(atomic, place.expr, converted, ty),
            span,
        )))
    }

    /// Matches `x++`, `x OP= y`, `x = x OP y` and `x = y OP x`. The first has no operand.
    fn as_update<'e>(&self, expression: &'e Expression) -> Option<WrittenUpdate<'e>> {
        use UnaryOperator::{PostDecrement, PostIncrement, PreDecrement, PreIncrement};
        let assignment = match expression {
            Expression::UnaryOperator(it) => {
                let operation = match it.node.operator.node {
                    PostIncrement | PreIncrement => Operation::Add,
                    PostDecrement | PreDecrement => Operation::Sub,
                    _ => return None,
                };
                return Some((&it.node.operand, operation, None));
            }
            Expression::BinaryOperator(it) => &it.node,
            _ => return None,
        };
        let target = &*assignment.lhs;
        if is_compound_assignment(&assignment.operator.node) {
            let operation = operation_of(&assignment.operator.node)?;
            return Some((target, operation, Some(&assignment.rhs)));
        }
        let (BinaryOperator::Assign, Expression::BinaryOperator(value)) =
            (&assignment.operator.node, &assignment.rhs.node)
        else {
            return None;
        };
        let operation = operation_of(&value.node.operator.node)?;
        let is_target = |side: &Node<Expression>| self.spelling(side) == self.spelling(target);
        if is_target(&value.node.lhs) {
            Some((target, operation, Some(&value.node.rhs)))
        } else if is_target(&value.node.rhs) && operation != Operation::Sub {
            Some((target, operation, Some(&value.node.lhs)))
        } else {
            None
        }
    }
}

/// What is updated, how, and by what.
type WrittenUpdate<'e> = (
    &'e Node<Expression>,
    Operation,
    Option<&'e Node<Expression>>,
);
