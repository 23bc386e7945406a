//! The banks for which the accesses of one port compete.

use crate::machine::config::Circuit;
use crate::machine::graph::Node;
use crate::sim::emulator::memory::Memory;
use crate::sim::emulator::state::Access;

/// A bank number past the banks and the scratchpads of every fabric.
const NO_BANK: u64 = 1 << 40;

/// Banks are numbered as in `Memory::turns`.
#[derive(Clone, Copy)]
pub struct Banks {
    pub first: u64,
    /// One less than their number, which is a power of two.
    last: u32,
    /// The bits of an address within one word of a bank.
    pub shift: u32,
}

impl Banks {
    pub fn of(circuit: &Circuit, memory: &Memory, node: Node, is_remote: bool) -> Banks {
        let settings = circuit.fabric.memory;
        let (first, count) = match circuit.graph.nodes[node].scratchpad {
            Some(storage) => (u64::from(settings.banks) + u64::from(storage.as_u32()), 1),
            None if memory.cache.is_some() && !is_remote => (0, settings.banks),
            None => (NO_BANK, 1),
        };
        Banks {
            first,
            last: count - 1,
            shift: settings.bank_bytes.trailing_zeros(),
        }
    }

    /// Returns the last bank, counted from the first.
    pub fn last(self) -> u64 {
        self.last.into()
    }

    /// Returns the bank of an address, counted from the first.
    #[inline(always)]
    pub fn offset_of(self, address: u64) -> u64 {
        address >> self.shift & self.last()
    }

    /// Returns the bank that an access asks for. The number is past all banks if the access
    /// competes with no other.
    #[inline(always)]
    pub fn bank_of(self, address: u64) -> usize {
        let bank = (self.first + self.offset_of(address)) | address & Access::NOT_IN_MEMORY;
        usize::try_from(bank).unwrap_or(usize::MAX)
    }
}
