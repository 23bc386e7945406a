//! How long an operator takes and how many tokens a channel holds.
//!
//! The mapper and the emulator both ask here, so they cannot disagree.

use super::description::{Fabric, Tracks};
use crate::machine::operator::{LatencyKind, MAX_OUTPUTS, Operator, Width};

/// A *stage* is a pipeline register on a route. It has a second slot, so that it can stall without
/// losing a token.
pub const SLOTS_PER_STAGE: u32 = 2;

impl Tracks {
    /// Returns how many tracks of this width go each way between neighbours.
    pub fn count(self, width: Width) -> u32 {
        match width {
            Width::Bit => self.bit,
            Width::Word => self.word,
        }
    }

    /// Returns the inputs of this width that a switch has: the tracks from its four neighbours, and
    /// the outputs of its PE.
    pub fn switch_inputs(self, width: Width) -> u32 {
        4 * self.count(width) + MAX_OUTPUTS as u32
    }

    /// Returns the fewest stages that a route of this many hops needs.
    pub fn least_stages(self, hops: u32) -> u32 {
        hops.saturating_sub(1) / self.hops_per_cycle
    }
}

impl Fabric {
    pub fn nanoseconds(&self, cycles: u64) -> f64 {
        cycles as f64 * 1e3 / f64::from(self.clock_mhz)
    }

    /// Returns the cycles from a firing of `operator` until a consumer can fire, on a route with no
    /// stages. For an access to the main memory this is the shortest time, that of a cache hit.
    pub fn latency(&self, operator: Operator) -> u32 {
        self.latency_of(operator.describe().latency)
    }

    pub fn latency_of(&self, kind: LatencyKind) -> u32 {
        match kind {
            LatencyKind::Basic => self.latency.basic,
            LatencyKind::IntegerMultiply => self.latency.integer_multiply,
            LatencyKind::FloatAdd => self.latency.float_add,
            LatencyKind::FloatMultiply => self.latency.float_multiply,
            LatencyKind::FloatConvert => self.latency.float_convert,
            LatencyKind::Divide => self.latency.divide,
            LatencyKind::Sqrt => self.latency.sqrt,
            LatencyKind::Scratchpad => self.latency.scratchpad,
            LatencyKind::Memory => self.memory.latency,
            LatencyKind::QueuedMemory => self.memory.latency + 1,
            LatencyKind::ScratchpadFloatAtomic => self.latency.scratchpad + self.latency.float_add,
            LatencyKind::MemoryFloatAtomic => self.memory.latency + self.latency.float_add,
        }
    }

    /// Returns the number of slots in an input queue of `consumer`.
    pub fn queue(&self, consumer: Operator, width: Width) -> u32 {
        match (consumer.describe().queue_slots, width) {
            (Some(slots), _) => u32::from(slots),
            (None, Width::Word) => self.queues.word,
            (None, Width::Bit) => self.queues.bit,
        }
    }

    /// Returns how many tokens a channel from output `port` of `producer` can hold, if its route
    /// has `stages` stages. Tokens wait in the consumer's queue, in the stages, and in the
    /// producer's pipeline or among its outstanding requests.
    pub fn channel_capacity(
        &self,
        producer: Operator,
        port: u8,
        consumer: Operator,
        stages: u32,
    ) -> u32 {
        let in_producer = match producer.request() {
            Some(memory) if !memory.scratchpad => self.memory.in_flight,
            _ => self.latency(producer) - 1,
        };
        let in_queue = self.queue(consumer, producer.output_width(port));
        in_queue + in_producer + SLOTS_PER_STAGE * stages
    }
}
