//! The identities that folding knows. Those on floats hold for -0.0, infinities and NaN too.
//!
//! Each `simplify_…` function returns a simpler value for an expression, or `None` if it has none.

use super::expressions::Expressions;
use crate::base::value::Operation::{self, *};
use crate::base::value::{ScalarOp, ScalarType, Test};
use crate::ir::analysis::Interval;
use crate::ir::{Binary, Op, Type, Value};

impl Expressions<'_> {
    /// Returns the value of an expression: a simpler one, one that is visible, or a new one.
    pub fn simplified(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        let simpler = match (op, args) {
            (Op::Scalar(op), _) => self.simplify_arithmetic(op, args),
            (Op::Select, &[condition, if_true, if_false]) => {
                self.simplify_select(condition, if_true, if_false)
            }
            (Op::Check(check), &[value, limit, ..]) => {
                self.check_passes(check.test, value, limit).then_some(value)
            }
            _ => None,
        };
        simpler.unwrap_or_else(|| self.share(op, args, ty))
    }

    fn compute(&mut self, operation: Operation, args: &[Value]) -> Value {
        let op = operation.on(self.builder.scalar_type(args[0]));
        self.simplified(Op::Scalar(op), args, Type::Scalar(op.result_type()))
    }

    fn check_passes(&self, test: Test, value: Value, limit: Value) -> bool {
        let value_word = self.definitions.constant(value);
        let limit_word = self.definitions.constant(limit);
        if let (Some(value_word), Some(limit_word)) = (value_word, limit_word) {
            return test.holds(value_word, limit_word);
        }
        match test {
            Test::AtMost => value == limit || value_word == Some(0),
            Test::Equal => value == limit,
            Test::Below | Test::Differs => false,
        }
    }

    fn simplify_select(
        &mut self,
        condition: Value,
        if_true: Value,
        if_false: Value,
    ) -> Option<Value> {
        let ty = self.builder.types[if_true];
        if let Some(opposite) = self.definitions.negated(condition) {
            return Some(self.simplified(Op::Select, &[opposite, if_false, if_true], ty));
        }
        if if_true == if_false {
            return Some(if_true);
        }
        if let Some(word) = self.definitions.constant(condition) {
            return Some(if word == 0 { if_false } else { if_true });
        }
        let Type::Scalar(ty) = ty else {
            return None;
        };
        let true_word = self.definitions.constant(if_true);
        let false_word = self.definitions.constant(if_false);
        match (ty, true_word, false_word) {
            (ScalarType::Bool, _, Some(0)) => Some(self.compute(And, &[condition, if_true])),
            (ScalarType::Bool, Some(1), _) => Some(self.compute(Or, &[condition, if_false])),
            _ if !ty.is_integer() => None,
            (_, Some(1), Some(0)) => Some(self.compute(Convert(ty), &[condition])),
            _ if let Some(x) = self.as_absolute(condition, if_true, if_false) => {
                Some(self.compute(Abs, &[x]))
            }
            _ => {
                let extreme = self.as_min_or_max(condition, if_true, if_false)?;
                Some(self.compute(extreme, &[if_true, if_false]))
            }
        }
    }

    /// Returns `x`, if a selection of signed integers is `x < 0 ? -x : x` or the like.
    fn as_absolute(&self, condition: Value, if_true: Value, if_false: Value) -> Option<Value> {
        let Binary { op, left, right } = self.definitions.binary(condition)?;
        let (if_negative, if_positive) = match op.operation {
            Lt | Le => (if_true, if_false),
            Gt | Ge => (if_false, if_true),
            _ => return None,
        };
        let negates = self.definitions.unary(if_negative) == Some((Neg.on(op.ty), left));
        let tests_sign = op.ty.is_signed() && self.definitions.constant(right) == Some(0);
        (negates && tests_sign && if_positive == left).then_some(left)
    }

    /// Recognises a selection between the two integers that its condition compares.
    fn as_min_or_max(
        &self,
        condition: Value,
        if_true: Value,
        if_false: Value,
    ) -> Option<Operation> {
        let Binary { op, left, right } = self.definitions.binary(condition)?;
        let ascending_if_true = match op.operation {
            Lt | Le => [left, right],
            Gt | Ge => [right, left],
            _ => return None,
        };
        if ascending_if_true == [if_true, if_false] {
            Some(Min)
        } else if ascending_if_true == [if_false, if_true] {
            Some(Max)
        } else {
            None
        }
    }

    fn simplify_arithmetic(&mut self, op: ScalarOp, args: &[Value]) -> Option<Value> {
        if let Some([a, b, c]) = self.constant_operands(args) {
            // An operation that raises stays, and raises at run time.
            let word = op.apply(a, b, c).ok()?;
            return Some(self.constant(op.result_type(), word));
        }
        match *args {
            [operand] => self.simplify_unary(op, operand),
            [left, right] => self.simplify_binary(Binary { op, left, right }),
            _ => None,
        }
    }

    /// Returns the operands' words, padded with zeros, if all the operands are constants.
    fn constant_operands(&self, args: &[Value]) -> Option<[u64; 3]> {
        let mut words = [0; 3];
        for (word, &arg) in words.iter_mut().zip(args) {
            *word = self.definitions.constant(arg)?;
        }
        Some(words)
    }

    fn simplify_unary(&mut self, op: ScalarOp, operand: Value) -> Option<Value> {
        if op.operation == Convert(op.ty) && !op.ty.is_float() {
            return Some(operand);
        }
        // `!(a < b)` is `a >= b`, but not for floats, which may be NaN.
        if op.operation == Not
            && let Some(comparison) = self.definitions.binary(operand)
            && !comparison.op.ty.is_float()
        {
            let opposite = negated_comparison(comparison.op.operation)?;
            return Some(self.compute(opposite, &[comparison.left, comparison.right]));
        }
        let (inner, original) = self.definitions.unary(operand)?;
        match (op.operation, inner.operation) {
            (Not, Not) | (Neg, Neg) | (Bitcast, Bitcast) => Some(original),
            // A conversion that loses nothing can be left out before another.
            (Convert(to), Convert(middle)) if holds_every_value(middle, inner.ty) => {
                Some(self.compute(Convert(to), &[original]))
            }
            _ => None,
        }
    }

    fn simplify_binary(&mut self, binary: Binary) -> Option<Value> {
        let Binary { op, left, right } = binary;
        // A canonical order lets `a + b` and `b + a` share a value: a constant goes last, and
        // otherwise the older value goes first.
        let sort_key = |value: Value| (self.definitions.constant(value).is_some(), value);
        if let Some(mirror) = mirrored(op.operation)
            && sort_key(left) > sort_key(right)
        {
            return Some(self.compute(mirror, &[right, left]));
        }
        if op.ty.is_float() {
            return self.skip_neutral_step(binary);
        }
        match self.definitions.constant(right) {
            Some(word) => self.simplify_with_constant(op, left, word),
            None => self.simplify_without_constant(binary),
        }
    }

    /// Simplifies `a + (x + -0.0)` to `a + x`, and products, minima and maxima likewise. The inner
    /// operation only makes a NaN canonical, which the outer one does too.
    fn skip_neutral_step(&mut self, binary: Binary) -> Option<Value> {
        let Binary { op, left, right } = binary;
        let neutral = op.ty.float_word(match op.operation {
            Add => -0.0,
            Mul => 1.0,
            Min => f64::INFINITY,
            Max => f64::NEG_INFINITY,
            _ => return None,
        });
        let before_step = |value: Value| {
            let (x, constant) = self.definitions.operands_of(value, op.operation)?;
            (self.definitions.constant(constant) == Some(neutral)).then_some(x)
        };
        let operands = match (before_step(left), before_step(right)) {
            (None, None) => return None,
            (new_left, new_right) => [new_left.unwrap_or(left), new_right.unwrap_or(right)],
        };
        Some(self.compute(op.operation, &operands))
    }

    /// Simplifies `x OP word`, for integers and booleans.
    fn simplify_with_constant(&mut self, op: ScalarOp, x: Value, word: u64) -> Option<Value> {
        let ty = op.ty;
        let all_ones = ty.wrap(u64::MAX);
        Some(match (op.operation, word) {
            (Add | Sub | Or | Xor | Shl | Shr | Rotl | Rotr, 0) | (Mul | Div, 1) => x,
            (And, _) if word == all_ones => x,
            (Or, _) if word == all_ones => self.constant(ty, all_ones),
            (Mul | And, 0) | (Rem, 1) => self.constant(ty, 0),
            (Eq, 1) | (Ne, 0) if ty == ScalarType::Bool => x,
            (Eq, 0) | (Ne | Xor, 1) if ty == ScalarType::Bool => self.compute(Not, &[x]),
            // `x - c` becomes `x + -c`, to which the next rule applies.
            (Sub, _) => {
                let negation = self.constant(ty, word.wrapping_neg());
                self.compute(Add, &[x, negation])
            }
            // `(y OP c) OP word` becomes `y OP (c OP word)`.
            (Add | Mul | And | Or | Xor, _) => {
                let (y, inner) = self.definitions.operands_of(x, op.operation)?;
                let inner_word = self.definitions.constant(inner)?;
                let combined = self.constant(ty, op.apply(inner_word, word, 0).ok()?);
                self.compute(op.operation, &[y, combined])
            }
            _ => return None,
        })
    }

    /// Simplifies an operation on integers or booleans whose right operand is no constant.
    fn simplify_without_constant(&mut self, binary: Binary) -> Option<Value> {
        let Binary { op, left, right } = binary;
        match op.operation {
            And | Or | Min | Max if left == right => Some(left),
            Sub | Xor if left == right => Some(self.constant(op.ty, 0)),
            Eq | Le | Ge if left == right => Some(self.constant(ScalarType::Bool, 1)),
            Ne | Lt | Gt if left == right => Some(self.constant(ScalarType::Bool, 0)),
            // `(a + b) - a` is `b`.
            Sub => match self.definitions.operands_of(left, Add)? {
                (a, b) if a == right => Some(b),
                (a, b) if b == right => Some(a),
                _ => None,
            },
            _ => None,
        }
    }
}

/// Returns the operation that gives the same result with its operands swapped.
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

fn negated_comparison(comparison: Operation) -> Option<Operation> {
    match comparison {
        Eq => Some(Ne),
        Ne => Some(Eq),
        Lt => Some(Ge),
        Ge => Some(Lt),
        Le => Some(Gt),
        Gt => Some(Le),
        _ => None,
    }
}

/// Returns whether both are integer types, and `wide` has every value of `narrow`.
fn holds_every_value(wide: ScalarType, narrow: ScalarType) -> bool {
    !wide.is_float() && !narrow.is_float() && Interval::of_type(narrow).fits(wide)
}
