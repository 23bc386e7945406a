//! The timing of a set-associative cache that is LRU, write-back and write-allocate.
//!
//! It holds only tags, because the bytes are always in `Pages`. A miss installs its line at once,
//! with the cycle in which the fill will end. A later access to that line then counts as a hit, and
//! waits for the same fill.

use std::hint::select_unpredictable;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::pages::Pages;
use crate::machine::fabric;
use crate::sim::emulator::limits::{MAX_COUNT, MAX_DELAY};

/// The size of the table of guesses: twice the lines of the default cache. Being a constant, it
/// spares each access the loading of a mask and a bounds check.
const GUESSES: usize = 8192;

/// A stream that misses will soon come to the line so far ahead, which the host is unlikely to have
/// in its own cache either.
const PREFETCH_BYTES: u64 = 192;

#[derive(Clone, Debug, PartialEq)]
pub struct Cache {
    shape: fabric::Cache,
    line_shift: u32,
    set_mask: usize,
    /// The ways of set 0, then those of set 1, and so on.
    lines: Vec<Line>,
    /// For the low bits of a line's number, the position at which that line was last found. A right
    /// guess saves searching the set. Guesses change no timing.
    guesses: Box<[u32; GUESSES]>,
    /// Counts accesses, to order the lines by their last use.
    uses: u64,
    /// The first cycle in which the path to memory has bytes to spare.
    path_cycle: u64,
    /// How many of that cycle's bytes are taken.
    path_bytes: u64,
    misses: u64,
    /// The dirty lines evicted since the launch or the resumption. Only a profile reads this.
    write_backs: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Line {
    /// Its address divided by the size of a line.
    number: u64,
    /// The cycle in which its fill ends, or ended.
    filled: u64,
    /// The value of `Cache::uses` at its last access.
    last_use: u64,
    dirty: bool,
}

impl Line {
    const UNUSED: Line = Line {
        number: u64::MAX,
        filled: 0,
        last_use: 0,
        dirty: false,
    };
}

/// What a cache remembers, as a `.csas` file holds it.
#[derive(Serialize, Deserialize)]
pub struct Tags {
    /// The lines in use, each after its position in `Cache::lines`.
    lines: Vec<(u32, Line)>,
    uses: u64,
    path_cycle: u64,
    path_bytes: u64,
    misses: u64,
}

impl Cache {
    pub fn new(shape: fabric::Cache) -> Cache {
        let line_count = (shape.bytes / shape.line_bytes) as usize;
        Cache {
            shape,
            line_shift: shape.line_bytes.trailing_zeros(),
            set_mask: line_count / shape.ways as usize - 1,
            lines: vec![Line::UNUSED; line_count],
            guesses: Box::new([0; GUESSES]),
            uses: 0,
            path_cycle: 0,
            path_bytes: 0,
            misses: 0,
            write_backs: 0,
        }
    }

    pub fn tags(&self) -> Tags {
        let lines = (0..)
            .zip(self.lines.iter().copied())
            .filter(|(_, line)| line.number != Line::UNUSED.number)
            .collect();
        Tags {
            lines,
            uses: self.uses,
            path_cycle: self.path_cycle,
            path_bytes: self.path_bytes,
            misses: self.misses,
        }
    }

    /// Returns `None` if no cache of this shape can have these tags in `cycle`.
    pub fn with_tags(shape: fabric::Cache, tags: Tags, cycle: u64) -> Option<Cache> {
        let latest = cycle.saturating_add(MAX_DELAY);
        let mut cache = Cache::new(shape);
        for (position, line) in tags.lines {
            let set = (position / shape.ways) as usize;
            let is_in_its_set = set == line.number as usize & cache.set_mask;
            if !is_in_its_set || line.filled > latest || line.last_use > tags.uses {
                return None;
            }
            cache.lines[position as usize] = line;
        }
        let is_possible = tags.uses.max(tags.misses) <= MAX_COUNT
            && tags.path_cycle <= latest
            && tags.path_bytes < shape.bytes_per_cycle.into();
        is_possible.then_some(Cache {
            uses: tags.uses,
            path_cycle: tags.path_cycle,
            path_bytes: tags.path_bytes,
            misses: tags.misses,
            ..cache
        })
    }

    pub fn misses(&self) -> u64 {
        self.misses
    }

    pub fn write_backs(&self) -> u64 {
        self.write_backs
    }

    pub fn dirty_lines(&self) -> usize {
        self.lines.iter().filter(|line| line.dirty).count()
    }

    /// Installs the lines of these addresses, clean and at no cost, where their sets have a free
    /// way. The cache must hold none of them yet.
    pub fn preload(&mut self, addresses: Range<u64>) {
        if addresses.is_empty() {
            return;
        }
        let ways = self.shape.ways as usize;
        let numbers = addresses.start >> self.line_shift..=(addresses.end - 1) >> self.line_shift;
        // Consecutive lines go round the sets, so this many of them fill the cache.
        for number in numbers.take(self.lines.len()) {
            let set_start = (number as usize & self.set_mask) * ways;
            let set = &mut self.lines[set_start..][..ways];
            if let Some(free) = set.iter_mut().find(|line| **line == Line::UNUSED) {
                self.uses += 1;
                free.number = number;
                free.last_use = self.uses;
            }
        }
    }

    /// Records an access that is granted in `cycle`, and returns the cycle from which the latency
    /// of a hit counts. It reads nothing from `pages`, but a miss tells the host what to fetch.
    #[inline(always)]
    pub fn access(&mut self, address: u64, writes: bool, cycle: u64, pages: &Pages) -> u64 {
        let number = address >> self.line_shift;
        let guess = number as usize % GUESSES;
        let mut line = &mut self.lines[self.guesses[guess] as usize];
        if line.number != number {
            pages.prefetch(address + PREFETCH_BYTES);
            let position = self.find_or_fill(number, cycle);
            self.guesses[guess] = position as u32;
            line = &mut self.lines[position];
        }
        self.uses += 1;
        line.last_use = self.uses;
        line.dirty |= writes;
        line.filled.max(cycle)
    }

    /// Returns the position of a line. On a miss, it replaces the least recently used of its set.
    #[inline(never)]
    fn find_or_fill(&mut self, number: u64, cycle: u64) -> usize {
        let set_start = (number as usize & self.set_mask) * self.shape.ways as usize;
        let set = &self.lines[set_start..][..self.shape.ways as usize];
        // The ways are searched without a branch, because nothing predicts which one it will be.
        let mut found_way = usize::MAX;
        let mut oldest_way = 0;
        let mut oldest_use = u64::MAX;
        for (way, line) in set.iter().enumerate() {
            found_way = select_unpredictable(line.number == number, way, found_way);
            oldest_way = select_unpredictable(line.last_use < oldest_use, way, oldest_way);
            oldest_use = oldest_use.min(line.last_use);
        }
        if found_way < set.len() {
            return set_start + found_way;
        }
        let victim = set_start + oldest_way;
        self.misses += 1;
        let filled = self.move_line(cycle) + u64::from(self.shape.miss_latency);
        if self.lines[victim].dirty {
            self.write_backs += 1;
            self.move_line(cycle);
        }
        self.lines[victim] = Line {
            number,
            filled,
            ..Line::UNUSED
        };
        victim
    }

    /// Queues one line on the path to memory, and returns the cycle of its last byte.
    fn move_line(&mut self, cycle: u64) -> u64 {
        self.path_bytes = select_unpredictable(self.path_cycle < cycle, 0, self.path_bytes);
        self.path_cycle = self.path_cycle.max(cycle);
        let bytes = self.path_bytes + u64::from(self.shape.line_bytes);
        let bytes_per_cycle = u64::from(self.shape.bytes_per_cycle);
        self.path_cycle += bytes / bytes_per_cycle;
        self.path_bytes = bytes % bytes_per_cycle;
        // A line that fills a cycle exactly has its last byte in the cycle before the free one.
        self.path_cycle - u64::from(self.path_bytes == 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const READ: bool = false;
    const WRITE: bool = true;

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
            [(0, 5), (8, 6), (56, 70)].map(|(address, cycle)| cache.access(
                address,
                READ,
                cycle,
                &Pages::default()
            )),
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
        let waits = accesses
            .map(|(address, cycle)| cache.access(address, READ, cycle, &Pages::default()) - cycle);
        assert_eq!(waits, [60, 60, 0, 60, 60, 0, 60]);
    }

    #[test]
    fn lines_queue_for_the_path_to_memory() {
        for (bytes_per_cycle, filled) in
            [(16, [63, 67, 71]), (64, [60, 61, 62]), (128, [60, 60, 61])]
        {
            let mut cache = cache(bytes_per_cycle);
            assert_eq!(
                [0, 64, 128].map(|address| cache.access(address, READ, 0, &Pages::default())),
                filled
            );
        }
    }

    #[test]
    fn a_dirty_line_is_written_back_after_the_fill_that_evicts_it() {
        for (writes, next) in [(READ, 167), (WRITE, 171)] {
            let mut cache = cache(16);
            cache.access(0, writes, 0, &Pages::default());
            cache.access(128, READ, 1, &Pages::default());
            assert_eq!(
                [256, 64].map(|address| cache.access(address, READ, 100, &Pages::default())),
                [163, next]
            );
            assert_eq!(cache.write_backs(), u64::from(writes));
        }
    }
}
