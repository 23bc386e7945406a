//! Finds the operation that defines a value, so that a pass can match patterns such as `a * b + c`.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use crate::base::value::{Operation, ScalarOp};
use crate::ir::function::{Inst, Region, Values};
use crate::ir::ids::Value;
use crate::ir::op::Op;
use crate::ir::operands::{Binary, ForLoop};

#[derive(Clone)]
struct Definition {
    op: Op,
    args: Values,
    may_reorder: bool,
}

/// A copy of the operation and the arguments behind each value. Only the first result of an
/// instruction without regions has an entry.
#[derive(Default)]
pub struct Definitions {
    of: SecondaryMap<Value, Option<Definition>>,
}

impl Definitions {
    pub fn of(region: &Region) -> Definitions {
        let mut definitions = Definitions::default();
        region.visit(&mut |inst| definitions.record(inst));
        definitions
    }

    /// Enters a new or changed instruction.
    pub fn record(&mut self, inst: &Inst) {
        if let Some(&result) = inst.results.first()
            && inst.regions.is_empty()
        {
            self.of[result] = Some(Definition {
                op: inst.op,
                args: inst.args.clone(),
                may_reorder: inst.origin.may_reorder,
            });
        }
    }

    pub fn op(&self, value: Value) -> Option<Op> {
        self.of[value].as_ref().map(|definition| definition.op)
    }

    pub fn args(&self, value: Value) -> &[Value] {
        self.of[value].as_ref().map_or(&[], |it| &it.args)
    }

    /// See `Origin::may_reorder`.
    pub fn may_reorder(&self, value: Value) -> bool {
        self.of[value].as_ref().is_some_and(|it| it.may_reorder)
    }

    pub fn constant(&self, value: Value) -> Option<u64> {
        match self.op(value)? {
            Op::Const(word) => Some(word),
            _ => None,
        }
    }

    pub fn is_leaf(&self, value: Value) -> bool {
        self.op(value).is_some_and(Op::is_leaf)
    }

    /// Returns the operation and its operand, if `value` is arithmetic on one operand.
    pub fn unary(&self, value: Value) -> Option<(ScalarOp, Value)> {
        let definition = self.of[value].as_ref()?;
        match (definition.op, &definition.args[..]) {
            (Op::Scalar(op), &[operand]) => Some((op, operand)),
            _ => None,
        }
    }

    /// Returns `x`, if `value` is `!x`.
    pub fn negated(&self, value: Value) -> Option<Value> {
        let (op, operand) = self.unary(value)?;
        (op.operation == Operation::Not).then_some(operand)
    }

    pub fn binary(&self, value: Value) -> Option<Binary> {
        let definition = self.of[value].as_ref()?;
        Binary::of(definition.op, &definition.args)
    }

    /// Returns the two operands, if `value` is the result of `operation`.
    pub fn operands_of(&self, value: Value, operation: Operation) -> Option<(Value, Value)> {
        let binary = self.binary(value)?;
        (binary.op.operation == operation).then_some((binary.left, binary.right))
    }

    /// Returns the value as it was before any checks passed it on.
    pub fn unchecked(&self, mut value: Value) -> Value {
        while let Some(definition) = &self.of[value]
            && let (Op::Check(_), &[checked, _limit]) = (definition.op, &definition.args[..])
        {
            value = checked;
        }
        value
    }

    /// Returns whether `value` is the result of a check, or is arithmetic on one.
    pub fn follows_check(&self, value: Value) -> bool {
        self.follows(value, |op| matches!(op, Op::Check(_)))
    }

    /// Returns whether a `For`'s range comes from memory, as that of a sparse matrix's row does.
    pub fn has_loaded_range(&self, for_loop: ForLoop) -> bool {
        let bounds = [for_loop.start(), for_loop.end()];
        bounds
            .iter()
            .any(|&bound| self.follows(bound, |op| matches!(op, Op::Access(_))))
    }

    /// Returns whether `value` is the result of an operation that `is_wanted`, or arithmetic on
    /// one.
    fn follows(&self, value: Value, is_wanted: impl Fn(Op) -> bool) -> bool {
        let mut seen: FxHashSet<Value> = FxHashSet::default();
        let mut worklist = vec![value];
        while let Some(value) = worklist.pop() {
            match self.op(value) {
                Some(op) if is_wanted(op) => return true,
                Some(Op::Scalar(_)) if seen.insert(value) => worklist.extend(self.args(value)),
                _ => {}
            }
        }
        false
    }

    /// Returns the number of iterations of a loop whose start, end and step are constants.
    pub fn constant_trips(&self, for_loop: ForLoop) -> Option<u64> {
        let start = self.constant(for_loop.start())?;
        let end = self.constant(for_loop.end())?;
        let step = self.constant(for_loop.step())?;
        (step != 0).then(|| for_loop.counting().trips(start, end, step))
    }

    /// Returns whether `inst` is arithmetic or a check that may raise.
    pub fn is_raising_expression(&self, inst: &Inst) -> bool {
        inst.op.is_expression() && !self.is_pure(inst)
    }

    /// Returns whether `inst` may keep the program from going on: it may raise, or it is a `While`,
    /// which may never end. A print must keep its order with such a *hazard*.
    pub fn is_hazard(&self, inst: &Inst) -> bool {
        match inst.op {
            Op::Fused(fused) => fused.checked && !fused.quiet,
            Op::Cluster(_) | Op::While(_) => true,
            _ => self.is_raising_expression(inst),
        }
    }

    /// Returns whether `inst` has no effect and cannot raise. A pass may then move it, drop it, or
    /// run it when its result is not needed.
    pub fn is_pure(&self, inst: &Inst) -> bool {
        match inst.op {
            // Of the operations that can raise, a division by a constant is safe. The exceptions
            // are 0, and -1, by which the least integer overflows.
            Op::Scalar(op) if op.can_raise() => {
                let divisor = inst
                    .as_binary()
                    .and_then(|division| self.constant(division.right));
                divisor.is_some_and(|word| word != 0 && op.ty.integer(word) != -1)
            }
            Op::Scalar(_) | Op::Select | Op::AddressOf => true,
            op => op.is_leaf(),
        }
    }
}
