//! What the optimiser reads from the fabric: latencies, banks, bandwidth, the network and PEs. An
//! instruction's latency is that of the operator that it will become.

use super::network::{Flits, NetworkCosts};
use super::resources::Resources;
use crate::base::value::ScalarType;
use crate::ir::{Access, AccessKind, Inst, Op};
use crate::machine::fabric::{Fabric, MemoryModel};
use crate::machine::operator::{Class, LatencyKind, Memory, MemoryKind, Operator};

/// A value passes one operator on its way into a branch or a loop, and one on its way out.
const STEERING_OPERATORS: u32 = 2;

#[derive(Clone, Copy)]
pub struct Costs<'a> {
    fabric: &'a Fabric,
    network: Option<NetworkCosts>,
}

impl<'a> Costs<'a> {
    pub fn of(fabric: &'a Fabric) -> Costs<'a> {
        Costs {
            fabric,
            network: NetworkCosts::of(fabric),
        }
    }

    /// Returns the cycles that a load or a store takes when it hits in the cache.
    pub fn memory_latency(self) -> u32 {
        self.fabric.latency_of(LatencyKind::Memory) + self.round_trip()
    }

    /// Returns the cycles that the network between tiles adds to an access, or 0 if there is none.
    pub fn round_trip(self) -> u32 {
        self.network.map_or(0, |network| network.round_trip)
    }

    /// Returns the latency of one steering operator.
    pub fn steering_latency(self) -> u32 {
        self.fabric.latency_of(LatencyKind::Basic)
    }

    /// Returns the cycles from an instruction's operands to its result. For a branch or a loop,
    /// that is the steering alone, without the regions.
    pub fn latency(self, inst: &Inst) -> u32 {
        self.latency_of(inst.op)
    }

    pub fn buffer_tokens(self) -> u32 {
        self.fabric.storage.buffer_tokens
    }

    /// Returns what a miss in the cache adds to an access.
    pub fn miss_latency(self) -> u32 {
        match self.fabric.memory.model {
            MemoryModel::Cache => self.fabric.cache.miss_latency,
            MemoryModel::Fixed => 0,
        }
    }

    pub fn load_store_queues(self) -> u32 {
        self.fabric.load_store_queues.count.min(u8::MAX.into())
    }

    /// All the ports of one load-store queue lie in one tile.
    pub fn ports_for_one_queue(self) -> u32 {
        self.fabric.ports_per_tile()
    }

    pub fn queue_entries(self) -> u32 {
        self.fabric.load_store_queues.entries
    }

    pub fn cache_lines(self) -> u32 {
        self.fabric.cache.bytes / self.fabric.cache.line_bytes
    }

    pub fn memory_bytes(self) -> u64 {
        self.fabric.memory.bytes
    }

    pub fn banks(self) -> u32 {
        self.fabric.memory.banks
    }

    pub fn resources(self) -> Resources {
        Resources::of_fabric(self.fabric)
    }

    /// Returns the number of tiles that `resources` fill, which need not be whole. It is always 1
    /// on a fabric that is not tiled.
    pub fn tiles_filled(self, resources: Resources) -> f64 {
        let Some(network) = self.network else {
            return 1.0;
        };
        // A loop may take all the storage PEs of its own tile.
        let storage = Resources::sites(Class::Storage, self.fabric.count(Class::Storage) as f64);
        (resources * network.tiles).share_of(self.resources().at_least(storage))
    }

    /// Returns the cycles of a bank that one element takes, if its index moves by `stride` in each
    /// iteration. Streams of consecutive elements fall into step, and narrow ones are packed. Other
    /// accesses meet at random, and leave some banks idle.
    pub fn bank_cycles(self, stride: Option<i128>, element: ScalarType) -> f64 {
        let scattered = self.scattered_bank_cycles();
        match stride {
            Some(1) => (element.bytes() as f64 / 8.0 * scattered).min(1.0),
            _ => scattered,
        }
    }

    pub fn scattered_bank_cycles(self) -> f64 {
        1.4
    }

    /// Returns the cycles in which all the banks together give this many `bank_cycles`.
    pub fn access_cycles(self, bank_cycles: f64) -> f64 {
        const USABLE: f64 = 0.9;
        match self.fabric.memory.model {
            MemoryModel::Cache => bank_cycles / (USABLE * f64::from(self.banks())),
            MemoryModel::Fixed => 0.0,
        }
    }

    /// Returns the least interval of a port on a tiled fabric. Each access keeps one of the port's
    /// slots for its whole round trip, which is about twice as long when the network is busy.
    pub fn port_interval(self) -> f64 {
        let busy_round_trip = 2.0 * f64::from(self.round_trip());
        busy_round_trip / f64::from(self.fabric.memory.in_flight)
    }

    /// As [`NetworkCosts::cycles`], or 0 if there is no network.
    pub fn network_cycles(self, flits: Flits, lanes: f64, tiles_per_lane: f64) -> f64 {
        self.network
            .map_or(0.0, |it| it.cycles(flits, lanes, tiles_per_lane))
    }

    /// Returns the cycles that the path between the cache and memory takes for `bytes`.
    pub fn transfer_cycles(self, bytes: f64) -> f64 {
        match self.fabric.memory.model {
            MemoryModel::Cache => bytes / f64::from(self.fabric.cache.bytes_per_cycle),
            MemoryModel::Fixed => 0.0,
        }
    }

    pub fn configuration_cycles(self, resources: Resources) -> f64 {
        /// The settings of an operator's PE, and of the switches on its routes.
        const BITS_PER_OPERATOR: f64 = 350.0;
        let bits_per_cycle = f64::from(self.fabric.configuration.bits_per_cycle);
        resources.operators() * BITS_PER_OPERATOR / bits_per_cycle
    }

    fn latency_of(self, op: Op) -> u32 {
        match op {
            Op::Scalar(op) if op.keeps_the_word() => 0,
            Op::Scalar(op) => self.fabric.latency(Operator::Arithmetic(op)),
            Op::Access(access) => self.access_latency(access),
            Op::Fused(fused) => self.access_latency(fused.access),
            Op::If | Op::For(_) | Op::While(_) => STEERING_OPERATORS * self.steering_latency(),
            op if op.is_leaf() => 0,
            _ => self.fabric.latency_of(LatencyKind::Basic),
        }
    }

    fn access_latency(self, access: Access) -> u32 {
        let kind = match access.kind {
            AccessKind::Load => MemoryKind::Load,
            AccessKind::Store => MemoryKind::Store,
            AccessKind::Update(atomic) => MemoryKind::Atomic(atomic),
        };
        let at_home = self.fabric.latency(Operator::Memory(Memory {
            kind,
            element: access.element,
            scratchpad: false,
        }));
        at_home + self.round_trip()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::value::Atomic;
    use crate::base::value::Operation::{Add, Convert, Div, Fma, Mul, Sqrt, Xor};
    use crate::base::value::ScalarType::{F64, I32, I64};

    #[test]
    fn each_operation_costs_its_own_latency() {
        let mut fabric = Fabric::default();
        fabric.latency.basic = 2;
        fabric.latency.integer_multiply = 3;
        fabric.latency.float_add = 5;
        fabric.latency.float_multiply = 7;
        fabric.latency.float_convert = 11;
        fabric.latency.divide = 13;
        fabric.latency.sqrt = 17;
        fabric.memory.latency = 19;
        let atomic_add = |element| Access::plain(AccessKind::Update(Atomic::Add), element);
        for (op, cycles) in [
            (Op::Scalar(Xor.on(I64)), 2),
            (Op::Scalar(Mul.on(I64)), 3),
            (Op::Scalar(Add.on(F64)), 5),
            (Op::Scalar(Mul.on(F64)), 7),
            (Op::Scalar(Fma.on(F64)), 7),
            (Op::Scalar(Convert(F64).on(I64)), 11),
            (Op::Scalar(Div.on(F64)), 13),
            (Op::Scalar(Sqrt.on(F64)), 17),
            (Op::Scalar(Convert(I64).on(I32)), 0),
            (Op::Scalar(Convert(I32).on(I64)), 2),
            (Op::Select, 2),
            (Op::If, 4),
            (Op::Access(atomic_add(I64)), 19),
            (Op::Access(atomic_add(F64)), 19 + 5),
        ] {
            assert_eq!(Costs::of(&fabric).latency_of(op), cycles, "{op:?}");
        }
    }
}
