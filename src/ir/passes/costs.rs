//! The optimiser's cost model: rough latencies, by which passes choose between ways to compute the
//! same thing. The figures come from the fabric.

use crate::base::value::{Operation, ScalarOp};
use crate::ir::{Inst, Op};
use crate::machine::fabric::Fabric;
use crate::machine::operator::LatencyKind;

/// A value passes one operator on its way into a branch or a loop, and one on its way out.
const STEERING_CYCLES: u32 = 2;

#[derive(Clone, Copy)]
pub struct Costs<'a> {
    fabric: &'a Fabric,
}

impl<'a> Costs<'a> {
    pub fn of(fabric: &'a Fabric) -> Costs<'a> {
        Costs { fabric }
    }

    /// Returns the cycles that an access takes when it hits in the cache.
    pub fn memory_latency(self) -> u32 {
        self.fabric.latency_of(LatencyKind::Memory)
    }

    /// Returns the cycles from an instruction's operands to its result. For a branch or a loop,
    /// that is the steering alone, without the regions.
    pub fn latency(self, inst: &Inst) -> u32 {
        match inst.op {
            Op::Scalar(op) => self.arithmetic_latency(op),
            Op::Access(_) | Op::Fused(_) => self.memory_latency(),
            Op::If | Op::For(_) | Op::While => STEERING_CYCLES,
            op if op.is_leaf() => 0,
            _ => 1,
        }
    }

    fn arithmetic_latency(self, op: ScalarOp) -> u32 {
        // Most conversions between integers need no operator.
        if matches!(op.operation, Operation::Convert(to) if !to.is_float() && !op.ty.is_float()) {
            return 0;
        }
        // The model is coarser than the fabric: it has one figure for float arithmetic, one for the
        // divider, and one cycle for the simple operations.
        match LatencyKind::of(op) {
            LatencyKind::Basic | LatencyKind::FloatConvert => 1,
            LatencyKind::FloatMultiply => self.fabric.latency_of(LatencyKind::FloatAdd),
            LatencyKind::Sqrt => self.fabric.latency_of(LatencyKind::Divide),
            kind => self.fabric.latency_of(kind),
        }
    }
}
