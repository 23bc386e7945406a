//! C's conversions: reading an lvalue, the decay of an array, promotions and casts.

use super::checker::{Checker, Operand};
use crate::base::source::{Diagnostic, Span};
use crate::base::value::{Operation, ScalarType};
use crate::front::c::errors::{self, Checked, invalid, unsupported};
use crate::front::c::tree::{Expr, ExprKind};
use crate::front::c::types::Type;

/// The integer promotions: a type that is narrower than `int` computes as `int`.
pub fn promoted(ty: ScalarType) -> ScalarType {
    if ty.bits() < 32 { ScalarType::I32 } else { ty }
}

/// The usual arithmetic conversions: a float wins over an integer, then the wider type, and then
/// the unsigned one.
pub fn common_type(a: ScalarType, b: ScalarType) -> ScalarType {
    let rank = |ty: &ScalarType| (ty.is_float(), ty.bits(), !ty.is_signed());
    std::cmp::max_by_key(promoted(a), promoted(b), rank)
}

pub fn convert_scalar(expr: Expr, from: ScalarType, to: ScalarType) -> Expr {
    let span = expr.span;
    if from == to {
        expr
    } else if to == ScalarType::Bool {
        Expr::compute(
            Operation::Ne,
            vec![expr, Expr::constant(from, 0, span)],
            span,
        )
    } else {
        Expr::compute(Operation::Convert(to), vec![expr], span)
    }
}

/// Returns a `bool` as the `int` that C's comparisons give.
pub fn truth_as_int(truth: Expr) -> Operand {
    let expr = convert_scalar(truth, ScalarType::Bool, ScalarType::I32);
    Operand::value(expr, Type::INT)
}

/// Marks an address that is computed but not accessed, which may be just past an array's end.
pub fn allow_end(address: &mut Expr) {
    match &mut *address.kind {
        ExprKind::Subscript(subscript) => {
            subscript.may_be_end = true;
            allow_end(&mut subscript.array);
        }
        ExprKind::Member(outer, ..) => allow_end(outer),
        _ => {}
    }
}

fn cast_pointer(pointer: Expr, pointee: &Type) -> Operand {
    let span = pointer.span;
    let kind = ExprKind::CastPointer(pointer, pointee.element().clone());
    Operand::value(Expr::new(kind, span), pointee.clone().pointer_to())
}

impl Checker<'_> {
    /// Returns an operand's value. An array or a function gives a pointer, and a structure stays.
    pub fn read(&mut self, operand: Operand) -> Checked<Operand> {
        let span = operand.span();
        let Operand { mut expr, ty, .. } = match operand {
            Operand { is_place: true, .. } => operand,
            _ => return Ok(operand),
        };
        match &ty {
            Type::Array(row, _) => {
                allow_end(&mut expr);
                Ok(cast_pointer(expr, row))
            }
            Type::Function(_) => {
                self.note_pointer_to(&expr);
                Ok(Operand::value(expr, ty.pointer_to()))
            }
            Type::Void => Ok(Operand::value(expr, ty)),
            _ => {
                self.program.structs.layout(&ty, span)?;
                if !matches!(ty, Type::Struct(_)) {
                    expr = Expr::new(ExprKind::Load(expr, ty.clone()), span);
                }
                Ok(Operand::value(expr, ty))
            }
        }
    }

    pub fn note_pointer_to(&mut self, address: &Expr) {
        if let ExprKind::Function(function) = *address.kind {
            self.program.functions[function].is_pointed_to = true;
        }
    }

    /// Converts as an assignment or a cast does.
    pub fn convert(&mut self, operand: Operand, to: &Type) -> Checked<Operand> {
        let Operand { expr, ty: from, .. } = self.read(operand)?;
        let span = expr.span;
        let converted = match (&from, to) {
            (&Type::Scalar(from), &Type::Scalar(to)) => convert_scalar(expr, from, to),
            (Type::Pointer(_), &Type::BOOL) => {
                let null = Expr::new(ExprKind::Null, span);
                Expr::new(ExprKind::ComparePointers(Operation::Ne, expr, null), span)
            }
            (Type::Pointer(_), Type::Pointer(_)) if from == *to => expr,
            (Type::Pointer(_), Type::Pointer(pointee)) => cast_pointer(expr, pointee).expr,
            (_, Type::Pointer(_)) if from.is_integer() => match expr.as_constant() {
                Some(constant) if constant.word == 0 => Expr::new(ExprKind::Null, span),
                _ => return Err(unsupported(span, errors::POINTER_AS_INTEGER)),
            },
            (Type::Pointer(_), _) if to.is_integer() => {
                return Err(unsupported(span, errors::POINTER_AS_INTEGER));
            }
            (Type::Struct(_), Type::Struct(_)) if self.program.structs.are_alike(&from, to) => expr,
            (_, &Type::Unsupported(feature, _)) => return Err(unsupported(span, feature)),
            _ => {
                let (from, to) = (self.describe(&from), self.describe(to));
                return Err(invalid(
                    span,
                    format!("`{from}` cannot be converted to `{to}`"),
                ));
            }
        };
        Ok(Operand::value(converted, to.clone()))
    }

    /// Returns the `bool` that says whether an operand is other than zero.
    pub fn as_truth(&mut self, operand: Operand) -> Checked<Expr> {
        Ok(self.convert(operand, &Type::BOOL)?.expr)
    }

    /// Returns an integer as an `i64`.
    pub fn as_index(&mut self, operand: Operand) -> Checked<Expr> {
        let operand = self.read(operand)?;
        if !operand.ty.is_integer() {
            return Err(self.wrong_type(&operand, "an integer", operand.span()));
        }
        Ok(self.convert(operand, &Type::LONG)?.expr)
    }

    /// Converts an argument for which there is no parameter, as `printf`'s are.
    pub fn promote_argument(&mut self, operand: Operand) -> Checked<Operand> {
        let operand = self.read(operand)?;
        match operand.ty {
            Type::Scalar(ScalarType::F32) => self.convert(operand, &Type::Scalar(ScalarType::F64)),
            Type::Scalar(ty) => self.convert(operand, &Type::Scalar(promoted(ty))),
            Type::Void => Err(self.wrong_type(&operand, "a value", operand.span())),
            _ => Ok(operand),
        }
    }

    pub fn wrong_type(&self, operand: &Operand, wanted: &str, span: Span) -> Box<Diagnostic> {
        let found = self.describe(&operand.ty);
        invalid(span, format!("{wanted} is needed here, and not `{found}`"))
    }
}
