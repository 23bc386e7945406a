//! The types of unary and binary operators, and of casts. Nothing converts implicitly.

use crate::base::source::Diagnostic;
use crate::base::value::Operation;
use crate::front::check::cause::{Cause, Reason};
use crate::front::check::checker::Checker;
use crate::front::check::types::{Class, Ty, TyKind};
use crate::front::check::wording::with_help;
use crate::front::syntax::ast::{Expr, TypeExpr};

#[derive(Clone, Copy)]
pub struct Operand {
    pub expr: Expr,
    pub ty: Ty,
}

/// Returns the types that an operation works on.
pub fn operand_class(operation: Operation) -> Class {
    use Operation::*;
    match operation {
        Eq | Ne => Class::SCALAR,
        And | Or | Xor | Not => Class::BITS,
        Rem | Shl | Shr | Rotl | Rotr | Clz | Ctz | Popcount => Class::INT,
        Copysign | Fma | Sqrt | Floor | Ceil | Trunc | Nearest => Class::FLOAT,
        _ => Class::NUM,
    }
}

impl Checker<'_> {
    pub fn infer_operand(&mut self, expr: Expr) -> Operand {
        let ty = self.infer(expr);
        Operand { expr, ty }
    }

    pub fn infer_unary(&mut self, operator: Expr, operation: Operation, operand: Expr) -> Ty {
        let operand = self.infer_operand(operand);
        if self.check_operand(operator, operation, operand) {
            operand.ty
        } else {
            Ty::ERROR
        }
    }

    /// Returns the type of the left operand, or the error type.
    pub fn check_binary(
        &mut self,
        operator: Expr,
        operation: Operation,
        left: Operand,
        right: Operand,
    ) -> Ty {
        // Only one bad operand is reported, and one whose type is known makes the better message.
        let operands = match self.checked.types.kind(left.ty) {
            TyKind::Unknown(_) => [right, left],
            _ => [left, right],
        };
        for operand in operands {
            if !self.check_operand(operator, operation, operand) {
                return Ty::ERROR;
            }
        }
        // The amount of a shift may have any integer type.
        if matches!(operation, Operation::Shl | Operation::Shr) {
            return left.ty;
        }
        let cause = Cause {
            expr: right.expr,
            reason: Reason::RightOperand {
                operator,
                left: left.expr,
            },
        };
        if self.coerce(right.ty, left.ty, cause) && !self.checked.types.is_error(right.ty) {
            left.ty
        } else {
            Ty::ERROR
        }
    }

    /// Returns whether the operation works on the operand's type, and reports an error if not.
    fn check_operand(&mut self, operator: Expr, operation: Operation, operand: Operand) -> bool {
        let class = operand_class(operation);
        if self.checked.types.constrain(operand.ty, class) {
            return true;
        }
        let place = self.ast[operator].place;
        let symbol = self.sources.snippet(place);
        let found = self.checked.types.describe(operand.ty);
        let message = format!("`{symbol}` does not work on {found}");
        let problem = Diagnostic::error("invalid-operand", message)
            .label(place, format!("this needs {}", class.describe()))
            .label(self.ast[operand.expr].span, format!("this is {found}"));
        self.fail(with_help(problem, self.operand_help(operation, operand.ty)));
        false
    }

    fn operand_help(&self, operation: Operation, ty: Ty) -> Option<String> {
        let types = &self.checked.types;
        let help = match types.kind(ty) {
            TyKind::Parameter { .. } => return types.suggest_bound(ty, operand_class(operation)),
            TyKind::Array(_) => "operators work on one element at a time: loop over the array",
            TyKind::Tuple(_) => {
                "operators work on scalars: take the tuple apart with a pattern or `.0`"
            }
            TyKind::Function { .. } => "call the function to get its value",
            _ if types.class(ty) == Class::FLOAT => match operation {
                Operation::Rem => "for floats, write `fmod(x, y)`, with `use std::math::fmod;`",
                Operation::Xor => "`^` is exclusive or; for a power, write `x * x`",
                _ => "`f64_bits(x)` and `f32_bits(x)` give a float's bits as an integer",
            },
            _ => "turn a `bool` into 0 or 1 with `as i64`",
        };
        Some(help.to_owned())
    }

    pub fn infer_cast(&mut self, operand: Expr, written: TypeExpr) -> Ty {
        self.expect_class(operand, Class::SCALAR, Reason::CastOperand);
        let target = self.resolve_type(written);
        self.body.casts.insert(operand, target);
        if !self.checked.types.constrain(target, Class::NUM) {
            self.fail(self.invalid_cast_target(written, target));
        }
        target
    }

    fn invalid_cast_target(&self, written: TypeExpr, target: Ty) -> Diagnostic {
        let types = &self.checked.types;
        let help = match types.resolve(target) {
            Ty::BOOL => "compare instead: `x != 0`".into(),
            _ => types
                .suggest_bound(target, Class::NUM)
                .unwrap_or("`as` converts to a number type".into()),
        };
        let message = format!("nothing casts to {}", types.describe(target));
        Diagnostic::error("invalid-cast", message)
            .label(self.ast.types[written].span, "not a number type")
            .help(help)
    }

    /// Refuses a cast from a type parameter that has no written bound. `infer_cast` lets one pass
    /// if it is an array's element, because that makes it a scalar.
    pub fn check_generic_casts(&mut self) {
        let types = &self.checked.types;
        let is_unbounded = |&operand: &Expr| match *types.kind(self.checked.expr_types[operand]) {
            TyKind::Parameter { class, .. } => class == Class::SCALAR,
            _ => false,
        };
        let Some(operand) = self.body.casts.keys().copied().filter(is_unbounded).min() else {
            return;
        };
        let ty = self.checked.expr_types[operand];
        let message = format!("`as` does not work on {}", types.describe(ty));
        let problem = Diagnostic::error("invalid-cast", message)
            .label(self.ast[operand].span, "converted here");
        self.fail(with_help(problem, types.suggest_bound(ty, Class::NUM)));
    }
}
