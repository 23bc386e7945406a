//! The operators that have no side effect: arithmetic, comparisons and logic.

use lang_c::ast::BinaryOperator;

use super::checker::{Checker, Operand};
use super::conversions::{common_type, convert_scalar, promoted, truth_as_int};
use crate::base::source::{Diagnostic, Span};
use crate::base::value::{Operation, ScalarType};
use crate::front::c::errors::{Checked, invalid};
use crate::front::c::tree::{Expr, ExprKind, Stmt};
use crate::front::c::types::Type;

/// Returns what an operator computes. For `+=` that is what `+` does.
pub fn operation_of(operator: &BinaryOperator) -> Option<Operation> {
    use BinaryOperator::*;
    Some(match operator {
        Multiply | AssignMultiply => Operation::Mul,
        Divide | AssignDivide => Operation::Div,
        Modulo | AssignModulo => Operation::Rem,
        Plus | AssignPlus => Operation::Add,
        Minus | AssignMinus => Operation::Sub,
        ShiftLeft | AssignShiftLeft => Operation::Shl,
        ShiftRight | AssignShiftRight => Operation::Shr,
        BitwiseAnd | AssignBitwiseAnd => Operation::And,
        BitwiseXor | AssignBitwiseXor => Operation::Xor,
        BitwiseOr | AssignBitwiseOr => Operation::Or,
        Less => Operation::Lt,
        Greater => Operation::Gt,
        LessOrEqual => Operation::Le,
        GreaterOrEqual => Operation::Ge,
        Equals => Operation::Eq,
        NotEquals => Operation::Ne,
        Index | LogicalAnd | LogicalOr | Assign => return None,
    })
}

pub fn is_compound_assignment(operator: &BinaryOperator) -> bool {
    use BinaryOperator::*;
    matches!(
        operator,
        AssignMultiply
            | AssignDivide
            | AssignModulo
            | AssignPlus
            | AssignMinus
            | AssignShiftLeft
            | AssignShiftRight
            | AssignBitwiseAnd
            | AssignBitwiseXor
            | AssignBitwiseOr
    )
}

pub fn not(truth: Expr) -> Expr {
    let span = truth.span;
    Expr::compute(Operation::Not, vec![truth], span)
}

/// Returns `left && right`, on `bool`s.
pub fn both(left: Expr, right: Expr, span: Span) -> Expr {
    Expr::conditional(left, right, Expr::constant(ScalarType::Bool, 0, span), span)
}

/// Returns `left || right`, on `bool`s.
pub fn either(left: Expr, right: Expr, span: Span) -> Expr {
    Expr::conditional(left, Expr::constant(ScalarType::Bool, 1, span), right, span)
}

impl Checker<'_> {
    /// Returns `+x`, `-x` or `~x`. For the first there is no operation.
    pub fn unary(
        &mut self,
        operation: Option<Operation>,
        operand: Operand,
        span: Span,
    ) -> Checked<Operand> {
        let operand = self.read(operand)?;
        let suits = |ty: &ScalarType| operation.is_none_or(|it| it.on(promoted(*ty)).is_valid());
        let Some(ty) = operand.ty.as_scalar().filter(suits) else {
            return Err(self.wrong_operands(&[&operand], span));
        };
        let mut expr = convert_scalar(operand.expr, ty, promoted(ty));
        if let Some(operation) = operation {
            expr = Expr::compute(operation, vec![expr], span);
        }
        Ok(Operand::value(expr, Type::Scalar(promoted(ty))))
    }

    pub fn binary(
        &mut self,
        operation: Operation,
        left: Operand,
        right: Operand,
        span: Span,
    ) -> Checked<Operand> {
        use Operation::{Add, Neg, Sub};
        let (left, right) = (self.read(left)?, self.read(right)?);
        match (&left.ty, operation, &right.ty) {
            (&Type::Scalar(a), _, &Type::Scalar(b)) => {
                let error = self.wrong_operands(&[&left, &right], span);
                arithmetic(operation, (left.expr, a), (right.expr, b), span).ok_or(error)
            }
            (Type::Pointer(_), Add | Sub, Type::Scalar(_)) => {
                let mut count = self.as_index(right)?;
                if operation == Sub {
                    count = Expr::compute(Neg, vec![count], span);
                }
                self.offset(left, count, span)
            }
            (Type::Scalar(_), Add, Type::Pointer(_)) => self.binary(Add, right, left, span),
            (Type::Pointer(_), Sub, Type::Pointer(_)) => self.difference(left, right, span),
            (Type::Pointer(_), _, _) | (_, _, Type::Pointer(_)) if operation.is_comparison() => {
                let any_pointer = Type::Void.pointer_to();
                let left = self.convert(left, &any_pointer)?.expr;
                let right = self.convert(right, &any_pointer)?.expr;
                let kind = ExprKind::ComparePointers(operation, left, right);
                Ok(truth_as_int(Expr::new(kind, span)))
            }
            _ => Err(self.wrong_operands(&[&left, &right], span)),
        }
    }

    fn difference(&mut self, left: Operand, right: Operand, span: Span) -> Checked<Operand> {
        let pointee = left.ty.pointee().expect("it is a pointer");
        let stride = self.element_count(pointee, span)?;
        let kind = ExprKind::Difference(left.expr, right.expr, pointee.element().clone());
        let rows = Expr::compute(Operation::Div, vec![Expr::new(kind, span), stride], span);
        Ok(Operand::value(rows, Type::LONG))
    }

    /// Returns `condition ? then : otherwise`.
    pub fn conditional(
        &mut self,
        condition: Expr,
        then: Operand,
        otherwise: Operand,
        span: Span,
    ) -> Checked<Operand> {
        let (then, otherwise) = (self.read(then)?, self.read(otherwise)?);
        let ty = match (&then.ty, &otherwise.ty) {
            (&Type::Scalar(a), &Type::Scalar(b)) => Type::Scalar(common_type(a, b)),
            (Type::Void, _) | (_, Type::Void) => {
                let [then, otherwise] = [then, otherwise].map(|arm| without_value(arm.expr));
                let expr = Expr::conditional(condition, then, otherwise, span);
                return Ok(Operand::value(expr, Type::Void));
            }
            (Type::Pointer(pointee), Type::Pointer(_)) if **pointee == Type::Void => {
                otherwise.ty.clone()
            }
            (Type::Scalar(_), _) => otherwise.ty.clone(),
            _ => then.ty.clone(),
        };
        let then = self.convert(then, &ty)?.expr;
        let otherwise = self.convert(otherwise, &ty)?.expr;
        Ok(Operand::value(
            Expr::conditional(condition, then, otherwise, span),
            ty,
        ))
    }

    fn wrong_operands(&self, operands: &[&Operand], span: Span) -> Box<Diagnostic> {
        let types: Vec<String> = operands.iter().map(|it| self.describe(&it.ty)).collect();
        invalid(
            span,
            format!("this operator does not work on `{}`", types.join("` and `")),
        )
    }
}

/// Returns an expression that has the effects of `expr`, and gives nothing.
pub fn without_value(expr: Expr) -> Expr {
    let span = expr.span;
    Expr::after(vec![Stmt::Expr(expr)], None, span)
}

/// Returns `None` if the operation is not defined for the types.
fn arithmetic(
    operation: Operation,
    (left, left_type): (Expr, ScalarType),
    (right, right_type): (Expr, ScalarType),
    span: Span,
) -> Option<Operand> {
    let mut ty = common_type(left_type, right_type);
    if !operation.on(ty).is_valid() {
        return None;
    }
    // The count of a shift has no say in the type of the result.
    let right = if matches!(operation, Operation::Shl | Operation::Shr) {
        ty = promoted(left_type);
        convert_scalar(right, right_type, promoted(right_type))
    } else {
        convert_scalar(right, right_type, ty)
    };
    let left = convert_scalar(left, left_type, ty);
    let expr = Expr::compute(operation, vec![left, right], span);
    Some(if operation.is_comparison() {
        truth_as_int(expr)
    } else {
        Operand::value(expr, Type::Scalar(ty))
    })
}
