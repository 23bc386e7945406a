//! Where a packet comes from and where it goes.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::machine::network::random::Random;

/// The part of a packet's header that routers read, unless the packet has a source route.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Address {
    pub from: u32,
    /// The range has more than one node only for a broadcast that the switches copy.
    pub to: Range<u32>,
    /// Random bits, drawn at the source, that settle every choice between equally good links.
    pub route_seed: u64,
}

impl Address {
    pub fn unicast(from: u32, to: u32, route_seed: u64) -> Address {
        Address {
            from,
            to: to..to + 1,
            route_seed,
        }
    }

    /// Picks one of the links. The same packet always picks the same one. Mixing in the first
    /// link's number makes its picks at different routers independent.
    pub fn pick(&self, candidates: &[u32]) -> u32 {
        if let [only] = *candidates {
            return only;
        }
        let mut random = Random(self.route_seed ^ u64::from(candidates[0]));
        candidates[random.below(candidates.len() as u32) as usize]
    }
}
