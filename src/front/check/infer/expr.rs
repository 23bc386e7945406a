//! The types of expressions; operators and casts are here, and the other forms have their own files.

use super::arrays::Question;
use super::mismatch::{Demand, Why};
use crate::base::source::Diagnostic;
use crate::base::value::Operation;
use crate::front::check::types::Unknown;
use crate::front::check::{Checker, Class, Ty, TyKind};
use crate::front::syntax::ast::{Expr, ExprKind, TypeExpr};

/// The type that an expression's place asks for, and the reason.
pub type Expected = Option<(Ty, Why)>;

impl Checker<'_> {
    pub(in crate::front::check) fn infer(&mut self, expr: Expr) -> Ty {
        self.expr(expr, None)
    }

    pub(in crate::front::check) fn expect(&mut self, expr: Expr, ty: Ty, why: Why) -> Ty {
        self.expr(expr, Some((ty, why)))
    }

    /// Gives the expression's own type, or the error type if that is not the expected one.
    pub(in crate::front::check) fn expr(&mut self, expr: Expr, expected: Expected) -> Ty {
        let node = &self.ast[expr];
        let ty = self.nested(node.place, |this| match (&node.kind, expected) {
            (ExprKind::Block { statements, value }, _) => {
                this.block(expr, statements, *value, expected)
            }
            (_, None) => this.own_type(expr, None),
            (_, Some((ty, why))) => {
                let found = this.own_type(expr, Some(ty));
                this.out.expr_types[expr] = found;
                if this.coerce(found, ty, Demand { expr, why }) {
                    found
                } else {
                    Ty::ERROR
                }
            }
        });
        self.out.expr_types[expr] = ty;
        ty
    }

    pub(in crate::front::check) fn coerce(
        &mut self,
        found: Ty,
        expected: Ty,
        demand: Demand,
    ) -> bool {
        let accepted = self.out.types.accept(found, expected, demand);
        if !accepted {
            self.fail(self.mismatch(found, expected, demand));
        }
        self.catch_up();
        accepted
    }

    /// An expression of any type in the class.
    pub(in crate::front::check) fn expect_class(
        &mut self,
        expr: Expr,
        class: Class,
        why: Why,
    ) -> Ty {
        let wanted = self.out.types.unknown(class, self.ast[expr].span);
        self.expect(expr, wanted, why)
    }

    fn own_type(&mut self, expr: Expr, hint: Option<Ty>) -> Ty {
        let node = &self.ast[expr];
        match node.kind {
            ExprKind::Error => self.already_reported(),
            ExprKind::Bool(_) => Ty::BOOL,
            ExprKind::Number(number) => {
                self.body.literals.push(expr);
                let class = if number.is_float { Class::FLOAT } else { Class::NUM };
                let open = TyKind::Unknown(Unknown { class, of_literal: true, origin: node.span, height: 0 });
                number.suffix.map_or_else(|| self.out.types.add(open), Ty::scalar)
            }
            ExprKind::String(_) => self.fail(
                Diagnostic::error("misplaced-string", "a string can only be the message of an `assert`")
                    .label(node.span, "not a value")
                    .help("text is an array of `u8`, such as `['h', 'i']`, or an argument given as `text:hi`"),
            ),
            ExprKind::Name(ref name) => self.name(expr, name, None),
            ExprKind::Tuple(ref parts) => {
                let parts = parts.iter().map(|&part| self.infer(part)).collect();
                self.out.types.tuple(parts)
            }
            ExprKind::Array(_) => self.array_literal(expr),
            ExprKind::Unary(operation, operand) => {
                let ty = self.infer(operand);
                if self.operand(expr, operation, (operand, ty), operand_class(operation)) { ty } else { Ty::ERROR }
            }
            ExprKind::Binary(operation, left, right) => {
                let (left, right) = ((left, self.infer(left)), (right, self.infer(right)));
                let ty = self.binary(expr, operation, left, right);
                if operation.is_comparison() { Ty::BOOL } else { ty }
            }
            ExprKind::ShortCircuit { left, right, .. } => {
                self.expect(left, Ty::BOOL, Why::Condition);
                self.expect(right, Ty::BOOL, Why::Condition);
                Ty::BOOL
            }
            ExprKind::Cast(operand, target) => self.cast(operand, target),
            ExprKind::Call { callee, ref arguments } => self.call(expr, callee, arguments),
            ExprKind::Index { array, ref indices } => self.index(expr, array, indices, Question::Index(indices.len())),
            ExprKind::View { array, lo, hi } => {
                let bounds: Vec<Expr> = lo.into_iter().chain(hi).collect();
                self.index(expr, array, &bounds, Question::View)
            }
            ExprKind::Part(tuple, position) => self.index(expr, tuple, &[], Question::Part(position)),
            ExprKind::Store { target, operation, value } => self.store(expr, target, operation, value),
            ExprKind::Closure { ref parameters, body } => self.closure(expr, parameters, body, hint),
            ExprKind::Block { .. } => self.infer(expr),
            ExprKind::If { condition, then, otherwise } => self.branch(expr, condition, then, otherwise),
            ExprKind::Loop(ref repeat) => self.repeat(repeat),
        }
    }

    /// Gives the type of the left operand.
    pub(in crate::front::check) fn binary(
        &mut self,
        expr: Expr,
        operation: Operation,
        left: (Expr, Ty),
        right: (Expr, Ty),
    ) -> Ty {
        let class = operand_class(operation);
        // A type that is known makes the better message.
        let sides = if matches!(self.out.types.kind(left.1), TyKind::Unknown(_)) {
            [right, left]
        } else {
            [left, right]
        };
        if !sides
            .into_iter()
            .all(|side| self.operand(expr, operation, side, class))
        {
            return Ty::ERROR;
        } else if matches!(operation, Operation::Shl | Operation::Shr) {
            return left.1;
        }
        let demand = Demand {
            expr: right.0,
            why: Why::Operand {
                operator: expr,
                left: left.0,
            },
        };
        if self.coerce(right.1, left.1, demand) && !self.out.types.is_error(right.1) {
            left.1
        } else {
            Ty::ERROR
        }
    }

    fn operand(
        &mut self,
        expr: Expr,
        operation: Operation,
        (operand, ty): (Expr, Ty),
        class: Class,
    ) -> bool {
        if self.out.types.require(ty, class) {
            return true;
        }
        let (symbol, found) = (
            self.sources.snippet(self.ast[expr].place),
            self.out.types.describe(ty),
        );
        let diagnostic = Diagnostic::error(
            "invalid-operand",
            format!("`{symbol}` does not work on {found}"),
        )
        .label(
            self.ast[expr].place,
            format!("this needs {}", class.describe()),
        )
        .label(self.ast[operand].span, format!("this is {found}"));
        let help = match (self.out.types.kind(ty), self.out.types.class(ty), operation) {
            (TyKind::Parameter { .. }, ..) => self.bound_hint(ty, class),
            (TyKind::Array { .. }, ..) => {
                Some("operators work on one element at a time: loop over the array".into())
            }
            (TyKind::Tuple(_), ..) => Some(
                "operators work on scalars: take the tuple apart with a pattern or `.0`".into(),
            ),
            (TyKind::Function { .. }, ..) => Some("call the function to get its value".into()),
            (_, Class::FLOAT, Operation::Rem) => {
                Some("for floats, write `x - trunc(x / y) * y`".into())
            }
            (_, Class::FLOAT, Operation::Xor) => {
                Some("`^` is exclusive or; for a power, write `x * x`".into())
            }
            (_, Class::FLOAT, _) => {
                Some("`f64_bits(x)` and `f32_bits(x)` give a float's bits as an integer".into())
            }
            _ => Some("turn a `bool` into 0 or 1 with `as i64`".into()),
        };
        self.fail(help.into_iter().fold(diagnostic, Diagnostic::help));
        false
    }

    fn cast(&mut self, operand: Expr, written: TypeExpr) -> Ty {
        self.expect_class(operand, Class::SCALAR, Why::Cast);
        let target = self.written_type(written);
        self.body.casts.insert(operand, target);
        if self.out.types.require(target, Class::NUM) {
            return target;
        }
        let help = match self.out.types.resolve(target) {
            Ty::BOOL => "compare instead: `x != 0`".into(),
            _ => self
                .bound_hint(target, Class::NUM)
                .unwrap_or("`as` converts to a number type".into()),
        };
        self.fail(
            Diagnostic::error(
                "invalid-cast",
                format!("nothing casts to {}", self.out.types.describe(target)),
            )
            .label(self.ast.types[written].span, "not a number type")
            .help(help),
        );
        target
    }
}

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
