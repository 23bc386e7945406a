//! The operands of arithmetic, selections, checks and strides.

use crate::base::value::{Check, ScalarOp};
use crate::ir::function::Inst;
use crate::ir::ids::Value;
use crate::ir::op::Op;

/// Arithmetic on two operands.
#[derive(Clone, Copy)]
pub struct Binary {
    pub op: ScalarOp,
    pub left: Value,
    pub right: Value,
}

impl Binary {
    pub fn of(op: Op, args: &[Value]) -> Option<Binary> {
        match (op, args) {
            (Op::Scalar(op), &[left, right]) => Some(Binary { op, left, right }),
            _ => None,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Selection {
    pub condition: Value,
    pub if_true: Value,
    pub if_false: Value,
}

#[derive(Clone, Copy)]
pub struct CheckOperands {
    pub check: Check,
    pub value: Value,
    pub limit: Value,
}

#[derive(Clone, Copy)]
pub struct Stride {
    pub first: Value,
    pub step: Value,
}

impl Inst {
    /// Returns the result of an instruction that has just one.
    pub fn result(&self) -> Value {
        self.results[0]
    }

    pub fn as_binary(&self) -> Option<Binary> {
        Binary::of(self.op, &self.args)
    }

    pub fn as_select(&self) -> Option<Selection> {
        let (Op::Select, &[condition, if_true, if_false]) = (self.op, &self.args[..]) else {
            return None;
        };
        Some(Selection {
            condition,
            if_true,
            if_false,
        })
    }

    pub fn as_check(&self) -> Option<CheckOperands> {
        let (Op::Check(check), &[value, limit, ..]) = (self.op, &self.args[..]) else {
            return None;
        };
        Some(CheckOperands {
            check,
            value,
            limit,
        })
    }

    /// Returns the scalars that the message of an `assert` shows. Other instructions have none.
    pub fn shown_values(&self) -> &[Value] {
        if self.op.is_assert() {
            &self.args[2..]
        } else {
            &[]
        }
    }

    pub fn as_stride(&self) -> Option<Stride> {
        let (Op::Stride, &[first, step]) = (self.op, &self.args[..]) else {
            return None;
        };
        Some(Stride { first, step })
    }

    /// Makes the instruction compute its results in another way.
    pub fn replace_op(&mut self, op: Op, args: &[Value]) {
        self.op = op;
        self.args = args.into();
    }
}
