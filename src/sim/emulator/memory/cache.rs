//! The timing of an LRU, write-back, write-allocate cache. It holds tags only: the bytes are always in `Pages`.

use std::mem::offset_of;

use serde::{Deserialize, Serialize};

use crate::machine::fabric;
use crate::sim::emulator::validate::{HORIZON, MOST_EVENTS};

/// Twice the lines of the standard cache. A constant spares an access the mask and the test of its bounds.
const GUESSES: usize = 8192;

#[derive(Clone, Debug, PartialEq)]
pub struct Cache {
    shape: fabric::Cache,
    line_shift: u32,
    set_mask: usize,
    /// Set by set.
    lines: Vec<Line>,
    /// By the low bits of a line's number, where it was last found. A right guess saves the search.
    guesses: Box<[u32; GUESSES]>,
    /// Counts accesses, to order the lines by their last use.
    uses: u64,
    /// The first cycle in which the path to memory has bytes to spare, and how many of that cycle's are taken.
    path_cycle: u64,
    path_bytes: u64,
    misses: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Line {
    number: u64,
    /// The cycle in which its bytes are, or were, there.
    filled: u64,
    last_use: u64,
    dirty: bool,
}

/// What a cache remembers, as a `.csas` file holds it.
#[derive(Serialize, Deserialize)]
pub struct Tags {
    /// Those in use, each with its place: its set times the number of ways, plus its way.
    lines: Vec<(u32, Line)>,
    uses: u64,
    path_cycle: u64,
    path_bytes: u64,
    misses: u64,
}

/// Where generated code finds what a hit reads and changes.
#[derive(Clone, Copy)]
pub struct CacheAddresses {
    pub line_shift: u32,
    pub lines: usize,
    pub guesses: usize,
    /// Unlike the two arrays, it moves with the cache.
    pub uses: usize,
}

impl CacheAddresses {
    pub const GUESSES: usize = GUESSES;
    pub const LINE_SIZE: usize = size_of::<Line>();
    pub const NUMBER_AT: i32 = offset_of!(Line, number) as i32;
    pub const FILLED_AT: i32 = offset_of!(Line, filled) as i32;
    pub const LAST_USE_AT: i32 = offset_of!(Line, last_use) as i32;
    pub const DIRTY_AT: i32 = offset_of!(Line, dirty) as i32;
}

const _: () = assert!(CacheAddresses::LINE_SIZE.is_power_of_two());

impl Cache {
    pub fn new(shape: fabric::Cache) -> Cache {
        let lines = (shape.bytes / shape.line_bytes) as usize;
        Cache {
            shape,
            line_shift: shape.line_bytes.trailing_zeros(),
            set_mask: lines / shape.ways as usize - 1,
            lines: vec![
                Line {
                    number: u64::MAX,
                    filled: 0,
                    last_use: 0,
                    dirty: false
                };
                lines
            ],
            guesses: Box::new([0; GUESSES]),
            uses: 0,
            path_cycle: 0,
            path_bytes: 0,
            misses: 0,
        }
    }

    pub fn tags(&self) -> Tags {
        let lines = (0..)
            .zip(self.lines.iter().copied())
            .filter(|(_, line)| line.number != u64::MAX)
            .collect();
        Tags {
            lines,
            uses: self.uses,
            path_cycle: self.path_cycle,
            path_bytes: self.path_bytes,
            misses: self.misses,
        }
    }

    /// `None` if no cache of this shape can have these tags in `cycle`.
    pub fn with_tags(shape: fabric::Cache, tags: Tags, cycle: u64) -> Option<Cache> {
        let Tags {
            lines,
            uses,
            path_cycle,
            path_bytes,
            misses,
        } = tags;
        let (mut cache, latest) = (Cache::new(shape), cycle.saturating_add(HORIZON));
        for (place, line) in lines {
            let is_in_its_set =
                (place / shape.ways) as usize == line.number as usize & cache.set_mask;
            if !is_in_its_set || line.filled > latest || line.last_use > uses {
                return None;
            }
            cache.lines[place as usize] = line;
        }
        (uses.max(misses) <= MOST_EVENTS
            && path_cycle <= latest
            && path_bytes < shape.bytes_per_cycle.into())
        .then_some(Cache {
            uses,
            path_cycle,
            path_bytes,
            misses,
            ..cache
        })
    }

    pub fn layout(&mut self) -> CacheAddresses {
        CacheAddresses {
            line_shift: self.line_shift,
            lines: self.lines.as_mut_ptr().expose_provenance(),
            guesses: self.guesses.as_ptr().expose_provenance(),
            uses: (&raw const self.uses).addr(),
        }
    }

    pub fn misses(&self) -> u64 {
        self.misses
    }

    /// Notes an access that is granted in `cycle`, and gives the cycle from which a hit's latency counts.
    #[inline(always)]
    pub fn access(&mut self, address: u64, writes: bool, cycle: u64) -> u64 {
        let number = address >> self.line_shift;
        let guess = number as usize % GUESSES;
        let mut line = &mut self.lines[self.guesses[guess] as usize];
        if line.number != number {
            let place = self.find_or_fill(number, cycle);
            self.guesses[guess] = place as u32;
            line = &mut self.lines[place];
        }
        self.uses += 1;
        line.last_use = self.uses;
        line.dirty |= writes;
        line.filled.max(cycle)
    }

    #[cold]
    #[inline(never)]
    fn find_or_fill(&mut self, number: u64, cycle: u64) -> usize {
        let set = (number as usize & self.set_mask) * self.shape.ways as usize;
        let ways = &self.lines[set..][..self.shape.ways as usize];
        if let Some(way) = ways.iter().position(|line| line.number == number) {
            return set + way;
        }
        let oldest = (0..ways.len())
            .min_by_key(|&way| ways[way].last_use)
            .unwrap_or(0);
        self.misses += 1;
        let filled = self.move_line(cycle) + u64::from(self.shape.miss_latency);
        if self.lines[set + oldest].dirty {
            self.move_line(cycle);
        }
        self.lines[set + oldest] = Line {
            number,
            filled,
            last_use: 0,
            dirty: false,
        };
        set + oldest
    }

    /// Queues one line on the path to memory, and gives the cycle of its last byte.
    fn move_line(&mut self, cycle: u64) -> u64 {
        if self.path_cycle < cycle {
            (self.path_cycle, self.path_bytes) = (cycle, 0);
        }
        let (bytes, width) = (
            self.path_bytes + u64::from(self.shape.line_bytes),
            u64::from(self.shape.bytes_per_cycle),
        );
        (self.path_cycle, self.path_bytes) = (self.path_cycle + bytes / width, bytes % width);
        self.path_cycle - u64::from(self.path_bytes == 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Two sets of two ways: the addresses 0, 128 and 256 share a set.
    fn cache(bytes_per_cycle: u32) -> Cache {
        Cache::new(fabric::Cache {
            bytes: 256,
            ways: 2,
            line_bytes: 64,
            miss_latency: 60,
            bytes_per_cycle,
        })
    }

    #[test]
    fn misses_to_one_line_merge() {
        let mut cache = cache(64);
        assert_eq!(
            [(0, 5), (8, 6), (56, 70)].map(|(address, cycle)| cache.access(address, false, cycle)),
            [65, 65, 70]
        );
        assert_eq!(cache.misses(), 1);
    }

    #[test]
    fn the_least_recently_used_line_goes() {
        let mut cache = cache(64);
        let accesses = [
            (0, 100),
            (128, 200),
            (0, 300),
            (256, 400),
            (64, 500),
            (0, 600),
            (128, 700),
        ];
        let waits = accesses.map(|(address, cycle)| cache.access(address, false, cycle) - cycle);
        assert_eq!(waits, [60, 60, 0, 60, 60, 0, 60]);
    }

    #[test]
    fn lines_queue_for_the_path_to_memory() {
        for (bytes_per_cycle, filled) in
            [(16, [63, 67, 71]), (64, [60, 61, 62]), (128, [60, 60, 61])]
        {
            let mut cache = cache(bytes_per_cycle);
            assert_eq!(
                [0, 64, 128].map(|address| cache.access(address, false, 0)),
                filled
            );
        }
    }

    #[test]
    fn a_dirty_line_is_written_back_after_the_fill_that_evicts_it() {
        for (writes, next) in [(false, 167), (true, 171)] {
            let mut cache = cache(16);
            cache.access(0, writes, 0);
            cache.access(128, false, 1);
            assert_eq!(
                [256, 64].map(|address| cache.access(address, false, 100)),
                [163, next]
            );
        }
    }
}
