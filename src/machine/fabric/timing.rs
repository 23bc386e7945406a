//! How long an operator takes and how many tokens a channel holds, for the mapper and the emulator alike.

use super::Fabric;
use crate::base::value::{Operation, ScalarOp};
use crate::machine::operator::{Operator, Width};

impl Fabric {
    pub fn nanoseconds(&self, cycles: u64) -> f64 {
        cycles as f64 * 1e3 / f64::from(self.clock_mhz)
    }

    /// Cycles from a firing until a near consumer can fire. For a memory operator it is the least: a hit.
    pub fn latency(&self, operator: Operator) -> u32 {
        match operator {
            Operator::Arithmetic(op) | Operator::Reduce(op) => self.arithmetic_latency(op),
            Operator::Memory(memory) if memory.scratchpad => self.latency.scratchpad,
            Operator::Memory(_) => self.memory.latency,
            _ => self.latency.basic,
        }
    }

    fn arithmetic_latency(&self, op: ScalarOp) -> u32 {
        use Operation::*;
        match (op.operation, op.ty.is_float()) {
            (Div | Rem, _) => self.latency.divide,
            (Sqrt, _) => self.latency.sqrt,
            (Mul, false) => self.latency.integer_multiply,
            (Add | Sub, true) => self.latency.float_add,
            (Mul | Fma, true) => self.latency.float_multiply,
            (Floor | Ceil | Trunc | Nearest | Convert(_), true) => self.latency.float_convert,
            (Convert(to), false) if to.is_float() => self.latency.float_convert,
            _ => self.latency.basic,
        }
    }

    /// The slots of an input queue of `consumer`.
    pub fn queue(&self, consumer: Operator, width: Width) -> u32 {
        match (consumer, width) {
            (Operator::Buffer(_, slots), _) => u32::from(slots),
            (_, Width::Word) => self.queues.word,
            (_, Width::Bit) => self.queues.bit,
        }
    }

    /// The room of a channel from output `port` of `producer` that passes `stages` stages.
    pub fn channel_capacity(
        &self,
        producer: Operator,
        port: u8,
        consumer: Operator,
        stages: u32,
    ) -> u32 {
        let in_producer = match producer.port() {
            Some(memory) if !memory.scratchpad => self.memory.in_flight,
            _ => self.latency(producer) - 1,
        };
        self.queue(consumer, producer.output_width(port)) + in_producer + 2 * stages
    }
}
