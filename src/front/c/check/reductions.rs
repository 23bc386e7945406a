//! OpenMP's reductions. The code inside works on a *part*, which starts as the operation's
//! identity, and is combined with the total at the end.
//!
//! ```text
//! s += a[i];    =>    long part = 0;  part += a[i];  s = reduce(+, s, part)
//! ```

use super::checker::{Checker, Operand};
use super::conversions::convert_scalar;
use super::operators::not;
use crate::base::source::Span;
use crate::base::value::{Operation, ScalarType};
use crate::front::c::errors::{self, Checked, invalid, unsupported};
use crate::front::c::read::ReductionOperator;
use crate::front::c::tree::{Block, Expr, ExprKind, Stmt};
use crate::front::c::types::Type;

impl Checker<'_> {
    /// Starts a part of each reduction. Returns the statements that add the parts to their totals.
    pub fn start_parts(
        &mut self,
        reductions: &[(ReductionOperator, String)],
        span: Span,
        out: &mut Vec<Stmt>,
    ) -> Checked<Vec<Stmt>> {
        let mut combining = Vec::new();
        for &(operator, ref name) in reductions {
            let (total, part) = self.shadow(name, span, out)?;
            let part = self.variable(part, span);
            let Some(ty) = total.ty.element().as_scalar() else {
                return Err(unsupported(span, errors::REDUCTION_THROUGH_POINTER));
            };
            if !combination(operator, ty).on(ty).is_valid() {
                let message = format!("this reduction does not work on `{name}`");
                return Err(invalid(span, message));
            }
            if total.ty.is_array() {
                combining.push(self.start_array_part(operator, total, part, ty, out)?);
            } else {
                out.push(self.set_to_identity(operator, part.clone(), ty)?);
                combining.push(self.add_to_total(operator, total, part, ty)?);
            }
        }
        Ok(combining)
    }

    /// Fills the part of an array, whose elements have the type `ty`. Returns the loop that adds it
    /// to the total.
    fn start_array_part(
        &mut self,
        operator: ReductionOperator,
        total: Operand,
        part: Operand,
        ty: ScalarType,
        out: &mut Vec<Stmt>,
    ) -> Checked<Stmt> {
        let span = part.span();
        let count = self.element_count(&total.ty, span)?;
        let element = |array: &Operand, index: &Expr| {
            let kind = ExprKind::Offset(array.expr.clone(), index.clone(), Type::Scalar(ty));
            Operand::place(Expr::new(kind, span), Type::Scalar(ty))
        };
        out.push(self.counted_loop(count.clone(), |this, index, body| {
            body.push(this.set_to_identity(operator, element(&part, index), ty)?);
            Ok(())
        }));
        Ok(self.counted_loop(count, |this, index, body| {
            let total = element(&total, index);
            this.normalise_total(operator, total.clone(), body)?;
            body.push(this.add_to_total(operator, total, element(&part, index), ty)?);
            Ok(())
        }))
    }

    /// Gives the name of a scalar to a flag, which tells whether any iteration has written `value`.
    /// Returns how the iterations' flags combine, and what then writes `value` to the scalar.
    pub fn start_flag(
        &mut self,
        name: &str,
        value: bool,
        span: Span,
        out: &mut Vec<Stmt>,
    ) -> Checked<(ReductionOperator, Stmt)> {
        let operator = if value {
            ReductionOperator::Or
        } else {
            ReductionOperator::And
        };
        let (scalar, flag) = self.shadow(name, span, out)?;
        let flag = self.variable(flag, span);
        let ty = flag.ty.as_scalar().expect("it is a scalar");
        out.push(self.set_to_identity(operator, flag.clone(), ty)?);

        let flag = self.read(flag)?;
        let truth = self.as_truth(flag.clone())?;
        let is_written = if value { truth } else { not(truth) };
        let setting = Block::of(vec![self.store_scalar(scalar, flag.expr)?]);
        Ok((operator, Stmt::If(is_written, setting, Block::default())))
    }

    fn set_to_identity(
        &mut self,
        operator: ReductionOperator,
        part: Operand,
        ty: ScalarType,
    ) -> Checked<Stmt> {
        let identity = Expr::constant(ty, identity(operator, ty), part.span());
        self.store_scalar(part, identity)
    }

    fn add_to_total(
        &mut self,
        operator: ReductionOperator,
        total: Operand,
        part: Operand,
        ty: ScalarType,
    ) -> Checked<Stmt> {
        let span = total.span();
        let so_far = self.read(total.clone())?.expr;
        let part = normalised(operator, self.read(part)?.expr, ty);
        let sum = ExprKind::Reduce(combination(operator, ty), so_far, part);
        self.store_scalar(total, Expr::new(sum, span))
    }

    /// `value` has the type of `place`.
    fn store_scalar(&mut self, place: Operand, value: Expr) -> Checked<Stmt> {
        let span = value.span;
        let value = Operand::value(value, place.ty.clone());
        Ok(Stmt::Expr(self.store(place, value, span)?.expr))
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
            self.normalise_total(*operator, total, out)?;
        }
        Ok(())
    }

    fn normalise_total(
        &mut self,
        operator: ReductionOperator,
        total: Operand,
        out: &mut Vec<Stmt>,
    ) -> Checked<()> {
        if let Some(ty) = total.ty.as_scalar().filter(|_| is_logical(operator)) {
            let value = normalised(operator, self.read(total.clone())?.expr, ty);
            out.push(self.store_scalar(total, value)?);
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
