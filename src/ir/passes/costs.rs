//! Rough latencies, by which passes choose between ways to compute the same thing.

use crate::base::value::Operation;
use crate::ir::{Inst, Op};

/// In cycles. Everything else is taken to cost one.
#[derive(Clone, Copy, Debug)]
pub struct Costs {
    pub multiply: u32,
    pub float: u32,
    pub divide: u32,
    pub memory: u32,
}

impl Costs {
    /// For a branch or a loop, that of its steering alone.
    pub fn latency(self, inst: &Inst) -> u32 {
        use Operation::*;
        match inst.op {
            Op::Scalar(op) => match (op.operation, op.ty.is_float()) {
                (Div | Rem | Sqrt, _) => self.divide,
                (Add | Sub | Mul | Fma, true) => self.float,
                (Mul, false) => self.multiply,
                (Convert(to), false) if !to.is_float() => 0,
                _ => 1,
            },
            Op::Access(_) | Op::Fused(_) => self.memory,
            Op::If | Op::For(_) | Op::While => 2,
            op => u32::from(!op.is_leaf()),
        }
    }
}
