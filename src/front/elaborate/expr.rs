//! Expressions, blocks and branches.

use super::mono_types::{Code, Form, Function, Shape};
use super::{Built, Bundle, Frame};
use crate::base::value::ScalarType;
use crate::front::check::Target;
use crate::front::syntax::ast::{Expr, ExprKind, Pattern, Statement};
use crate::ir::{Region, Value};

impl Frame<'_, '_> {
    pub(super) fn expr(&mut self, expr: Expr) -> Built<Bundle> {
        self.expr_in(expr, false)
    }

    pub(super) fn scalar(&mut self, expr: Expr) -> Built<Value> {
        Ok(self.expr(expr)?.words[0])
    }

    pub(super) fn all(&mut self, exprs: &[Expr]) -> Built<Vec<Bundle>> {
        exprs.iter().map(|&expr| self.expr(expr)).collect()
    }

    /// `tail` says that a call here would be a tail call.
    pub(super) fn expr_in(&mut self, expr: Expr, tail: bool) -> Built<Bundle> {
        self.at(self.ast[expr].place);
        let result = self.nested(|this| this.build(expr, tail))?;
        self.shared.work += result.words.len() / 2;
        Ok(result)
    }

    fn build(&mut self, expr: Expr, tail: bool) -> Built<Bundle> {
        let node = &self.ast[expr];
        let value = match node.kind {
            ExprKind::Number(_) | ExprKind::Bool(_) => {
                let literal = self
                    .known_scalar(expr)
                    .expect("the checker has seen that literals fit");
                self.builder.constant(literal.ty, literal.word)
            }
            ExprKind::Unary(operation, operand) => {
                let operand = self.scalar(operand)?;
                self.at(node.place);
                self.builder.compute(operation, &[operand])
            }
            ExprKind::Binary(operation, left, right) => {
                let operands = [self.scalar(left)?, self.scalar(right)?];
                self.at(node.place);
                self.builder.compute(operation, &operands)
            }
            ExprKind::Cast(operand, _) => {
                let operand = self.scalar(operand)?;
                self.at(node.place);
                self.builder
                    .convert(operand, self.scalar_type(self.checked.expr_types[expr]))
            }
            ExprKind::ShortCircuit {
                decisive,
                left,
                right,
            } => self.lazy(expr, decisive, left, right)?,
            ExprKind::Name(_) => return self.name(expr),
            ExprKind::Tuple(ref parts) => {
                return self.all(parts).and_then(|parts| self.tuple(&parts));
            }
            ExprKind::Part(tuple, position) => {
                let tuple = self.expr(tuple)?;
                let (shape, words) = self.shared.shapes.locate(tuple.shape, &[position]);
                return Ok(Bundle {
                    shape,
                    words: tuple.words[words].into(),
                });
            }
            ExprKind::Array(_) => return self.array_literal(expr),
            ExprKind::Index { array, ref indices } => return self.index(expr, array, indices),
            ExprKind::View { array, lo, hi } => return self.view(expr, array, lo, hi),
            ExprKind::Store {
                target,
                operation,
                value,
            } => return self.store(expr, target, operation, value),
            ExprKind::Call {
                callee,
                ref arguments,
            } => return self.call(expr, callee, arguments, tail),
            ExprKind::Closure { .. } => return self.closure(expr),
            ExprKind::Block {
                ref statements,
                value,
            } => return self.block(statements, value, tail),
            ExprKind::If {
                condition,
                then,
                otherwise,
            } => {
                return self.branch(expr, condition, [Some(then), otherwise], tail);
            }
            ExprKind::Loop(ref repeat) => return self.repeat(node.place, repeat),
            ExprKind::String(_) | ExprKind::Error => unreachable!("the checker has refused this"),
        };
        Ok(self.scalar_bundle(value))
    }

    fn name(&mut self, expr: Expr) -> Built<Bundle> {
        match self.checked.targets[&expr] {
            Target::Local(local) => Ok(self.locals[&local].clone()),
            Target::Constant(def) => self.constant(def),
            Target::Function(def, ref types) => {
                let mut arguments = Vec::new();
                for &ty in types.iter() {
                    arguments.push(
                        self.shape_of(ty)?
                            .expect("a type argument holds no function"),
                    );
                }
                self.function(
                    Code { def, closure: None },
                    arguments.into(),
                    Bundle::unit(),
                )
            }
            Target::Builtin(_) => unreachable!("a built-in is only called"),
        }
    }

    fn closure(&mut self, closure: Expr) -> Built<Bundle> {
        let captures: Vec<Bundle> = self.checked.captures[&closure]
            .iter()
            .map(|local| self.locals[local].clone())
            .collect();
        let captures = self.tuple(&captures)?;
        self.function(
            Code {
                def: self.def,
                closure: Some(closure),
            },
            self.type_arguments.clone(),
            captures,
        )
    }

    pub(super) fn function(
        &mut self,
        code: Code,
        type_arguments: std::rc::Rc<[Shape]>,
        captures: Bundle,
    ) -> Built<Bundle> {
        let shape = self.shape(Form::Function(Function {
            code,
            type_arguments,
            captures: captures.shape,
        }))?;
        Ok(Bundle {
            shape,
            words: captures.words,
        })
    }

    pub(super) fn bind(&mut self, pattern: &Pattern, value: Bundle) {
        match pattern {
            Pattern::Ignore(_) => {}
            &Pattern::Bind(local) => _ = self.locals.insert(local, value),
            Pattern::Tuple(_, patterns) => {
                for (pattern, part) in patterns.iter().zip(self.shared.shapes.split(&value)) {
                    self.bind(pattern, part);
                }
            }
        }
    }

    fn block(
        &mut self,
        statements: &[Statement],
        value: Option<Expr>,
        tail: bool,
    ) -> Built<Bundle> {
        for statement in statements {
            match *statement {
                Statement::Let(ref binding) => {
                    let value = self.expr(binding.value)?;
                    self.bind(&binding.pattern, value);
                }
                Statement::Discard(expr) | Statement::Unit(expr) => _ = self.expr(expr)?,
            }
        }
        value.map_or(Ok(Bundle::unit()), |value| self.expr_in(value, tail))
    }

    /// A region without parameters, which yields the value of `expr` or else nothing.
    fn arm(&mut self, expr: Option<Expr>, tail: bool) -> Built<(Region, Shape)> {
        self.builder.open(Vec::new());
        let value = expr.map_or(Ok(Bundle::unit()), |expr| self.expr_in(expr, tail))?;
        Ok((self.builder.close(value.words.to_vec()), value.shape))
    }

    fn branch(
        &mut self,
        expr: Expr,
        condition: Expr,
        arms: [Option<Expr>; 2],
        tail: bool,
    ) -> Built<Bundle> {
        let condition = self.scalar(condition)?;
        let ((then, shape), (otherwise, _)) = (self.arm(arms[0], tail)?, self.arm(arms[1], tail)?);
        self.at(self.ast[expr].place);
        Ok(Bundle {
            shape,
            words: self.builder.branch(condition, then, otherwise),
        })
    }

    fn lazy(&mut self, expr: Expr, decisive: bool, left: Expr, right: Expr) -> Built<Value> {
        let left = self.scalar(left)?;
        let (undecided, _) = self.arm(Some(right), false)?;
        self.at(self.ast[expr].place);
        self.builder.open(Vec::new());
        let answer = self.builder.constant(ScalarType::Bool, u64::from(decisive));
        let decided = self.builder.close(vec![answer]);
        let (then, otherwise) = if decisive {
            (decided, undecided)
        } else {
            (undecided, decided)
        };
        Ok(self.builder.branch(left, then, otherwise)[0])
    }
}
