//! One level of the network, at which the graph is divided into *parts*.
//!
//! A part is a tile, or on a nested topology a group of tiles. Either way it meets the network at
//! one interface, which carries a flit a cycle each way. The tiles of a part have consecutive
//! numbers.

use std::ops::Range;

use crate::back::map::resources::SiteCounts;
use crate::machine::fabric::Distances;

pub struct Level<'a> {
    pub part_count: u32,
    pub tiles_per_part: u32,
    /// The parts in one *group*, which is a part of the level outside this one.
    pub parts_per_group: u32,
    /// The most that any part may be given.
    pub capacity: SiteCounts,
    pub distances: &'a Distances,
}

impl Level<'_> {
    pub fn parts_of(&self, group: u32) -> Range<u32> {
        group * self.parts_per_group..(group + 1) * self.parts_per_group
    }

    pub fn group_of(&self, part: u32) -> u32 {
        part / self.parts_per_group
    }

    /// Returns the cycles that a token takes between two parts. A part's first tile stands for it.
    pub fn distance(&self, from: u32, to: u32) -> f64 {
        let [from, to] = [from, to].map(|part| part * self.tiles_per_part);
        self.distances.between(from, to).into()
    }

    /// Returns the mean cycles of a round trip from a part to memory.
    pub fn distance_to_memory(&self, part: u32) -> u32 {
        self.distances.to_memory(part * self.tiles_per_part)
    }
}
