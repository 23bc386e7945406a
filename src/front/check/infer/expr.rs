//! The walk over expressions. It records the type of each in `Checked::expr_types`.

use crate::base::source::Diagnostic;
use crate::front::check::body::ProjectionKind;
use crate::front::check::cause::{Cause, Reason};
use crate::front::check::checker::Checker;
use crate::front::check::types::{Class, Ty};
use crate::front::syntax::ast::{Expr, ExprKind};

/// The type that the context of an expression asks for.
#[derive(Clone, Copy)]
pub struct Expectation {
    pub ty: Ty,
    pub reason: Reason,
}

impl Checker<'_> {
    /// Checks an expression that may have any type.
    pub fn infer(&mut self, expr: Expr) -> Ty {
        self.check_expr(expr, None)
    }

    /// Checks an expression that must have the type `ty`.
    pub fn expect(&mut self, expr: Expr, ty: Ty, reason: Reason) -> Ty {
        self.check_expr(expr, Some(Expectation { ty, reason }))
    }

    /// Checks an expression that may have any type in the class.
    pub fn expect_class(&mut self, expr: Expr, class: Class, reason: Reason) -> Ty {
        let ty = self.checked.types.unknown(class, self.ast[expr].span);
        self.expect(expr, ty, reason)
    }

    /// Returns the expression's own type, or the error type if that is not the expected one.
    pub fn check_expr(&mut self, expr: Expr, expected: Option<Expectation>) -> Ty {
        let node = &self.ast[expr];
        let ty = self.nested(node.place, |this| {
            // A block passes the expectation on, so that a mismatch is reported at its value.
            if let ExprKind::Block { statements, value } = &node.kind {
                return this.check_block(expr, statements, *value, expected);
            }
            let found = this.infer_by_kind(expr, expected.map(|expected| expected.ty));
            // The wording of an error may look the type up, so it is recorded first.
            this.checked.expr_types[expr] = found;
            this.meet_expectation(expr, found, expected)
        });
        self.checked.expr_types[expr] = ty;
        ty
    }

    /// Returns `found` if it agrees with what is expected, and otherwise the error type.
    pub fn meet_expectation(&mut self, expr: Expr, found: Ty, expected: Option<Expectation>) -> Ty {
        let Some(Expectation { ty, reason }) = expected else {
            return found;
        };
        if self.coerce(found, ty, Cause { expr, reason }) {
            found
        } else {
            Ty::ERROR
        }
    }

    /// Unifies two types and reports any error. Returns whether they agree.
    pub fn coerce(&mut self, found: Ty, expected: Ty, cause: Cause) -> bool {
        let agrees = self.checked.types.unify(found, expected, cause);
        if !agrees {
            self.fail(self.mismatch(found, expected, cause));
        }
        self.process_deferred();
        agrees
    }

    /// `hint` is the expected type. Only a closure uses it, for the types of its parameters.
    fn infer_by_kind(&mut self, expr: Expr, hint: Option<Ty>) -> Ty {
        let node = &self.ast[expr];
        match node.kind {
            ExprKind::Error => self.already_reported(),
            ExprKind::Bool(_) => Ty::BOOL,
            ExprKind::Number(number) => {
                self.body.literals.push(expr);
                let types = &mut self.checked.types;
                match number.suffix {
                    Some(suffix) => Ty::scalar(suffix),
                    None if number.is_float => types.unknown_of_literal(Class::FLOAT, node.span),
                    None => types.unknown_of_literal(Class::NUM, node.span),
                }
            }
            ExprKind::String(_) => self.fail_misplaced_string(expr),
            ExprKind::Name(ref name) => self.infer_name(expr, name, None),
            ExprKind::Tuple(ref parts) => {
                let parts = parts.iter().map(|&part| self.infer(part)).collect();
                self.checked.types.tuple(parts)
            }
            ExprKind::Array(_) => self.infer_array_literal(expr),
            ExprKind::Unary(operation, operand) => self.infer_unary(expr, operation, operand),
            ExprKind::Binary(operation, left, right) => {
                let left = self.infer_operand(left);
                let right = self.infer_operand(right);
                let ty = self.check_binary(expr, operation, left, right);
                if operation.is_comparison() {
                    Ty::BOOL
                } else {
                    ty
                }
            }
            ExprKind::ShortCircuit { left, right, .. } => {
                self.expect(left, Ty::BOOL, Reason::Condition);
                self.expect(right, Ty::BOOL, Reason::Condition);
                Ty::BOOL
            }
            ExprKind::Cast(operand, target) => self.infer_cast(operand, target),
            ExprKind::Call {
                callee,
                ref arguments,
            } => self.infer_call(expr, callee, arguments),
            ExprKind::Index { array, ref indices } => {
                let kind = ProjectionKind::Index {
                    indices: indices.len(),
                };
                self.infer_projection(kind, expr, array, indices)
            }
            ExprKind::View { array, lo, hi } => {
                let bounds: Vec<Expr> = lo.into_iter().chain(hi).collect();
                self.infer_projection(ProjectionKind::View, expr, array, &bounds)
            }
            ExprKind::Part(tuple, position) => {
                self.infer_projection(ProjectionKind::Part(position), expr, tuple, &[])
            }
            ExprKind::Store {
                target,
                operation,
                value,
            } => self.infer_store(expr, target, operation, value),
            ExprKind::Closure {
                ref parameters,
                body,
            } => self.infer_closure(expr, parameters, body, hint),
            ExprKind::Block { .. } => unreachable!("`check_expr` handles blocks"),
            ExprKind::If {
                condition,
                then,
                otherwise,
            } => self.infer_if(expr, condition, then, otherwise),
            ExprKind::Loop(ref loop_expr) => self.infer_loop(loop_expr),
        }
    }

    fn fail_misplaced_string(&mut self, string: Expr) -> Ty {
        let message = "a string can only be the text of a `print` or an `assert`";
        let help =
            "text is an array of `u8`, such as `['h', 'i']`, or an argument given as `text:hi`";
        self.fail(
            Diagnostic::error("misplaced-string", message)
                .label(self.ast[string].span, "not a value")
                .help(help),
        )
    }
}
