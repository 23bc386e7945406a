//! The identities that `fold` knows. Those on floats hold for -0.0, infinities and NaN.

use super::Folder;
use crate::base::value::Operation::{self, *};
use crate::base::value::{ScalarOp, ScalarType, Test};
use crate::ir::{Op, Type, Value};

impl Folder<'_> {
    pub(super) fn simplify(&mut self, op: Op, args: &[Value]) -> Option<Value> {
        match op {
            Op::Scalar(op) => self.arithmetic(op, args),
            Op::Select => self.selection(args[0], args[1], args[2]),
            Op::Check(check) => {
                let passes = match (
                    self.definitions.constant(args[0]),
                    self.definitions.constant(args[1]),
                ) {
                    (Some(value), Some(limit)) => check.test.holds(value, limit),
                    (value, _) if check.test == Test::AtMost => {
                        value == Some(0) || args[0] == args[1]
                    }
                    _ => check.test == Test::Equal && args[0] == args[1],
                };
                passes.then_some(args[0])
            }
            _ => None,
        }
    }

    fn selection(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        let ty = self.builder.types[a];
        if let Some((Not, &[opposite])) = self.definitions.operation(condition) {
            return Some(self.make(Op::Select, &[opposite, b, a], ty));
        }
        let [holds, x, y] = [condition, a, b].map(|value| self.definitions.constant(value));
        Some(match (ty, x, y) {
            _ if a == b || holds == Some(1) => a,
            _ if holds == Some(0) => b,
            (Type::BOOL, _, Some(0)) => self.compute(And, &[condition, a]),
            (Type::BOOL, Some(1), _) => self.compute(Or, &[condition, b]),
            (Type::Scalar(ty), Some(1), Some(0)) if ty.is_integer() => {
                self.compute(Convert(ty), &[condition])
            }
            (Type::Scalar(ty), ..) if ty.is_integer() => {
                let (comparison, &[left, right]) = self.definitions.operation(condition)? else {
                    return None;
                };
                let least = match comparison {
                    Lt | Le => (left, right),
                    Gt | Ge => (right, left),
                    _ => return None,
                };
                let operation = [((a, b), Min), ((b, a), Max)]
                    .into_iter()
                    .find(|choice| choice.0 == least)?
                    .1;
                self.compute(operation, &[a, b])
            }
            _ => return None,
        })
    }

    fn arithmetic(&mut self, op: ScalarOp, args: &[Value]) -> Option<Value> {
        let word = |at: usize| {
            args.get(at)
                .map_or(Some(0), |&arg| self.definitions.constant(arg))
        };
        let words = (word(0), word(1), word(2));
        if let (Some(a), Some(b), Some(c)) = words {
            return op
                .apply(a, b, c)
                .ok()
                .map(|word| self.constant(op.result_type(), word));
        }
        let &[a, b] = args else {
            return if let &[a] = args {
                self.unary(op, a)
            } else {
                None
            };
        };
        // One order for the operands lets equal expressions meet: constants last, and else the older value first.
        if let Some(mirror) = mirrored(op.operation)
            && (words.0.is_some(), a) > (words.1.is_some(), b)
        {
            return Some(self.compute(mirror, &[b, a]));
        }
        match words.1 {
            _ if op.ty.is_float() => None,
            Some(word) => self.with_constant(op, a, word),
            None => self.with_variables(op, a, b),
        }
    }

    fn unary(&mut self, op: ScalarOp, a: Value) -> Option<Value> {
        if op.operation == Convert(op.ty) && !op.ty.is_float() {
            return Some(a);
        }
        let (Op::Scalar(inner), args) = self.definitions.get(a)? else {
            return None;
        };
        let (x, y) = (args[0], args[args.len() - 1]);
        match (op.operation, inner.operation) {
            (Not, Not) | (Neg, Neg) | (Bitcast, Bitcast) => Some(x),
            (Not, comparison) if !inner.ty.is_float() => {
                Some(self.compute(negated(comparison)?, &[x, y]))
            }
            (Convert(to), Convert(_)) if holds_all_of(op.ty, inner.ty) => {
                Some(self.compute(Convert(to), &[x]))
            }
            _ => None,
        }
    }

    fn with_constant(&mut self, op: ScalarOp, a: Value, word: u64) -> Option<Value> {
        let (ty, ones) = (op.ty, op.ty.wrap(u64::MAX));
        Some(match (op.operation, word) {
            (Add | Sub | Or | Xor | Shl | Shr | Rotl | Rotr, 0) | (Mul | Div, 1) => a,
            (And, _) if word == ones => a,
            (Or, _) if word == ones => self.constant(ty, ones),
            (Mul | And, 0) | (Rem, 1) => self.constant(ty, 0),
            (Eq, 1) | (Ne, 0) if ty == ScalarType::Bool => a,
            (Eq, 0) | (Ne | Xor, 1) if ty == ScalarType::Bool => self.compute(Not, &[a]),
            (Sub, _) => {
                let opposite = self.constant(ty, word.wrapping_neg());
                self.compute(Add, &[a, opposite])
            }
            (Add | Mul | And | Or | Xor, _) => {
                let (x, inner) = self.definitions.binary(a, op.operation)?;
                let both = op.apply(self.definitions.constant(inner)?, word, 0).ok()?;
                let both = self.constant(ty, both);
                self.compute(op.operation, &[x, both])
            }
            _ => return None,
        })
    }

    fn with_variables(&mut self, op: ScalarOp, a: Value, b: Value) -> Option<Value> {
        Some(match op.operation {
            And | Or | Min | Max if a == b => a,
            Sub | Xor if a == b => self.constant(op.ty, 0),
            Eq | Le | Ge if a == b => self.constant(ScalarType::Bool, 1),
            Ne | Lt | Gt if a == b => self.constant(ScalarType::Bool, 0),
            Sub => match self.definitions.binary(a, Add)? {
                (x, y) if x == b => y,
                (x, y) if y == b => x,
                _ => return None,
            },
            _ => return None,
        })
    }
}

/// The operation that gives the same with its operands swapped.
fn mirrored(operation: Operation) -> Option<Operation> {
    match operation {
        Add | Mul | Min | Max | And | Or | Xor | Eq | Ne => Some(operation),
        Lt => Some(Gt),
        Le => Some(Ge),
        Gt => Some(Lt),
        Ge => Some(Le),
        _ => None,
    }
}

fn negated(comparison: Operation) -> Option<Operation> {
    [(Eq, Ne), (Ne, Eq), (Lt, Ge), (Ge, Lt), (Le, Gt), (Gt, Le)]
        .into_iter()
        .find(|pair| pair.0 == comparison)
        .map(|pair| pair.1)
}

/// Whether every value of the integer type `narrow` is one of the integer type `wide`.
fn holds_all_of(wide: ScalarType, narrow: ScalarType) -> bool {
    !wide.is_float()
        && !narrow.is_float()
        && wide.limits().0 <= narrow.limits().0
        && narrow.limits().1 <= wide.limits().1
}
