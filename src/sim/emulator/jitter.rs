//! Random stalls, to show that no result depends on timing.
//!
//! A stall is a pure function of the seed, the operator and the cycle. So it needs no state, and neither pauses
//! nor the order of visits can change it.

use crate::machine::graph::Node;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Jitter {
    pub seed: u64,
}

/// Long stalls let one path overtake another by more than a queue holds.
const BURST_CYCLES: u64 = 32;

impl Jitter {
    pub fn stalls_firing(self, node: Node, cycle: u64) -> bool {
        self.stalls(u64::from(node.as_u32()) << 1, cycle)
    }

    /// Whether a memory operator keeps from asking for its oldest access.
    pub fn stalls_access(self, node: Node, cycle: u64) -> bool {
        self.stalls(u64::from(node.as_u32()) << 1 | 1, cycle)
    }

    /// One cycle in 4, and one burst in 32.
    fn stalls(self, subject: u64, cycle: u64) -> bool {
        let stream = scramble(scramble(self.seed) ^ subject);
        let burst = cycle.wrapping_add(stream) / BURST_CYCLES;
        scramble(stream ^ cycle).is_multiple_of(4) || scramble(!stream ^ burst).is_multiple_of(32)
    }
}

/// One step of SplitMix64.
pub fn scramble(word: u64) -> u64 {
    let word = word.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ word >> 31
}
