//! The walk over expressions, with operators, names, closures, blocks and branches. Operands are
//! built left to right, which is the order that the language evaluates them in.

use super::body::{BodyBuilder, Position};
use super::bundle::Bundle;
use super::elaborator::Built;
use super::mono_types::{Callee, MonoKind, MonoType};
use crate::base::value::{Operation, ScalarType};
use crate::front::check::Target;
use crate::front::syntax::ast::{Expr, ExprKind, Statement};
use crate::ir::{Region, Value};

impl BodyBuilder<'_, '_> {
    /// Adds the instructions of an expression, and returns its value.
    pub fn expr(&mut self, expr: Expr) -> Built<Bundle> {
        self.expr_at(expr, Position::Inner)
    }

    pub fn exprs(&mut self, exprs: &[Expr]) -> Built<Vec<Bundle>> {
        exprs.iter().map(|&expr| self.expr(expr)).collect()
    }

    pub fn scalar(&mut self, expr: Expr) -> Built<Value> {
        Ok(self.expr(expr)?.scalar())
    }

    pub fn scalars(&mut self, exprs: &[Expr]) -> Built<Vec<Value>> {
        exprs.iter().map(|&expr| self.scalar(expr)).collect()
    }

    pub fn expr_at(&mut self, expr: Expr, position: Position) -> Built<Bundle> {
        self.set_origin(self.ast[expr].place);
        let result = self.nested(|this| this.expr_by_kind(expr, position))?;
        // Copying a wide bundle takes time even if it adds no instruction. A scalar counts as 0.
        self.shared.work += result.values.len() / 2;
        Ok(result)
    }

    fn expr_by_kind(&mut self, expr: Expr, position: Position) -> Built<Bundle> {
        match self.ast[expr].kind {
            ExprKind::Number(_) | ExprKind::Bool(_) => Ok(self.literal(expr)),
            ExprKind::Name(_) => self.name(expr),
            ExprKind::Unary(operation, operand) => self.operator(expr, operation, &[operand]),
            ExprKind::Binary(operation, left, right) => {
                self.operator(expr, operation, &[left, right])
            }
            ExprKind::Cast(operand, _) => self.cast(expr, operand),
            ExprKind::ShortCircuit {
                decisive,
                left,
                right,
            } => self.short_circuit(expr, decisive, left, right),
            ExprKind::Tuple(ref parts) => {
                let parts = self.exprs(parts)?;
                self.tuple_bundle(&parts)
            }
            ExprKind::Part(tuple, part) => Ok(self.expr(tuple)?.part(part, &self.shared.types)),
            ExprKind::Array(_) => self.array_literal(expr),
            ExprKind::Index { array, ref indices } => self.index(expr, array, indices),
            ExprKind::View { array, lo, hi } => self.view(expr, array, lo, hi),
            ExprKind::Store {
                target,
                operation,
                value,
            } => self.store(expr, target, operation, value),
            ExprKind::Call {
                callee,
                ref arguments,
            } => self.call(expr, callee, arguments, position),
            ExprKind::Closure { .. } => self.closure(expr),
            ExprKind::Block {
                ref statements,
                value,
            } => self.block(statements, value, position),
            ExprKind::If {
                condition,
                then,
                otherwise,
            } => self.branch(expr, condition, then, otherwise, position),
            ExprKind::Loop(ref source) => self.loop_expr(expr, source),
            ExprKind::String(_) | ExprKind::Error => unreachable!("the checker has refused this"),
        }
    }

    fn literal(&mut self, expr: Expr) -> Bundle {
        let literal = self.known_scalar(expr);
        let literal = literal.expect("the checker has seen that literals fit");
        let value = self.builder.constant(literal.ty, literal.word);
        self.scalar_bundle(value)
    }

    fn name(&mut self, expr: Expr) -> Built<Bundle> {
        match self.checked.targets[&expr] {
            Target::Local(local) => Ok(self.locals[&local].clone()),
            Target::Constant(def) => self.constant(def),
            Target::Function(def, ref types) => {
                let mut type_arguments = Vec::new();
                for &ty in types.iter() {
                    let argument = self.mono_type(ty)?;
                    type_arguments.push(argument.expect("a type argument holds no function"));
                }
                self.item_bundle(def, type_arguments.into())
            }
            Target::Builtin(_) => unreachable!("a built-in is only called"),
        }
    }

    fn operator(&mut self, expr: Expr, operation: Operation, operands: &[Expr]) -> Built<Bundle> {
        let operands = self.scalars(operands)?;
        self.set_origin(self.ast[expr].place);
        let value = self.builder.compute(operation, &operands);
        Ok(self.scalar_bundle(value))
    }

    fn cast(&mut self, expr: Expr, operand: Expr) -> Built<Bundle> {
        let operand = self.scalar(operand)?;
        let target = self.scalar_type(self.checked.expr_types[expr]);
        self.set_origin(self.ast[expr].place);
        let value = self.builder.convert(operand, target);
        Ok(self.scalar_bundle(value))
    }

    /// A closure's value is only its captures. Its body is built when it is called.
    fn closure(&mut self, closure: Expr) -> Built<Bundle> {
        let captures: Vec<Bundle> = self.checked.captures[&closure]
            .iter()
            .map(|local| self.locals[local].clone())
            .collect();
        let captures = self.tuple_bundle(&captures)?;
        let callee = Callee {
            def: self.def,
            closure: Some(closure),
            type_arguments: self.type_arguments.clone(),
            captures: captures.ty,
        };
        Ok(Bundle {
            ty: self.intern_type(MonoKind::Function(callee))?,
            values: captures.values,
        })
    }

    fn block(
        &mut self,
        statements: &[Statement],
        value: Option<Expr>,
        position: Position,
    ) -> Built<Bundle> {
        for statement in statements {
            match *statement {
                Statement::Let(ref binding) => {
                    let value = self.expr(binding.value)?;
                    self.bind(&binding.pattern, value);
                }
                Statement::Discard(expr) | Statement::Unit(expr) => {
                    self.expr(expr)?;
                }
            }
        }
        self.expr_or_unit(value, position)
    }

    fn expr_or_unit(&mut self, expr: Option<Expr>, position: Position) -> Built<Bundle> {
        match expr {
            Some(expr) => self.expr_at(expr, position),
            None => Ok(Bundle::unit()),
        }
    }

    /// Returns a region with no parameters that yields the value of `expr`, and that value's type.
    fn arm(&mut self, expr: Option<Expr>, position: Position) -> Built<(Region, MonoType)> {
        self.builder.open(Vec::new());
        let value = self.expr_or_unit(expr, position)?;
        Ok((self.builder.close(value.values.to_vec()), value.ty))
    }

    fn branch(
        &mut self,
        expr: Expr,
        condition: Expr,
        then: Expr,
        otherwise: Option<Expr>,
        position: Position,
    ) -> Built<Bundle> {
        let known = self.known_type_test(condition);
        let condition = self.scalar(condition)?;
        if let Some(holds) = known {
            let chosen = if holds { Some(then) } else { otherwise };
            return self.expr_or_unit(chosen, position);
        }
        // The result holds no function, so both arms have the same monomorphic type.
        let (then_arm, ty) = self.arm(Some(then), position)?;
        let (else_arm, _) = self.arm(otherwise, position)?;
        self.set_origin(self.ast[expr].place);
        let values = self.builder.branch(condition, then_arm, else_arm);
        Ok(Bundle { ty, values })
    }

    /// Builds `a || b` as `if a { true } else { b }`, and `a && b` as `if a { b } else { false }`.
    /// `decisive` is the value of `a` that decides the result alone.
    fn short_circuit(
        &mut self,
        expr: Expr,
        decisive: bool,
        left: Expr,
        right: Expr,
    ) -> Built<Bundle> {
        let left = self.scalar(left)?;
        let (undecided, ty) = self.arm(Some(right), Position::Inner)?;
        self.set_origin(self.ast[expr].place);
        let decided = self
            .builder
            .region(|builder| vec![builder.constant(ScalarType::Bool, u64::from(decisive))]);
        let values = if decisive {
            self.builder.branch(left, decided, undecided)
        } else {
            self.builder.branch(left, undecided, decided)
        };
        Ok(Bundle { ty, values })
    }
}
