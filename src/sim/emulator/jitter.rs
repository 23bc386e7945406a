//! Random stalls, to show that no result depends on timing.
//!
//! A stall is a pure function of the seed, the operator and the cycle. So it needs no state, and
//! neither pauses nor the order of visits can change it.

use crate::machine::graph::Node;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Jitter {
    pub seed: u64,
}

/// The length of a long stall. It lets one path overtake another by more than a queue holds.
const BURST_CYCLES: u64 = 32;

impl Jitter {
    pub fn stalls_firing(self, node: Node, cycle: u64) -> bool {
        self.stalls(u64::from(node.as_u32()) << 1, cycle)
    }

    /// Whether a port holds back the request for its oldest access.
    pub fn stalls_access(self, node: Node, cycle: u64) -> bool {
        self.stalls(u64::from(node.as_u32()) << 1 | 1, cycle)
    }

    /// Stalls one cycle in 4, and one burst in 32. `subject` tells apart the things that can stall.
    fn stalls(self, subject: u64, cycle: u64) -> bool {
        let key = scramble(scramble(self.seed) ^ subject);
        // Adding the key keeps the bursts of different subjects from starting together.
        let burst = cycle.wrapping_add(key) / BURST_CYCLES;
        scramble(key ^ cycle).is_multiple_of(4) || scramble(!key ^ burst).is_multiple_of(32)
    }
}

/// Hashes a word, by one step of SplitMix64.
pub fn scramble(word: u64) -> u64 {
    let word = word.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ word >> 31
}
