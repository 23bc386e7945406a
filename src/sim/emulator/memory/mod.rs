//! The state of the memory system: the bytes, the cache's tags, whose turn it is at each bank, and
//! what the banks' adders are working on. Every engine works on it in place.

mod adders;
mod cache;
mod pages;
mod prefetch;

use std::ops::Range;

use cranelift_entity::PrimaryMap;

pub use adders::{Adders, Addition, Element};
pub use cache::{Cache, Tags};
pub use pages::{HostIsFull, Pages};

use crate::machine::fabric::{Fabric, MemoryModel};
use crate::machine::graph::{Graph, Node, Storage};

/// Where each storage of one phase lies in the pages.
pub type StorageRanges = PrimaryMap<Storage, Range<u64>>;

/// A word that a `print` operator has appended to the log.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LogEntry {
    pub node: Node,
    pub word: u64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Memory {
    /// The context's memory from address 0, and after it the scratchpads.
    pub pages: Pages,
    /// The size of the context's memory.
    pub bytes: u64,
    /// Where each storage of the current phase lies in `pages`.
    pub storages: StorageRanges,
    /// `None` in the fixed model.
    pub cache: Option<Cache>,
    /// The port that round-robin prefers next: at each bank, and then at each storage, which counts
    /// as one more bank if it is a scratchpad. Ports are numbered in the order of their nodes.
    pub turns: Vec<u32>,
    pub adders: Adders,
    /// The entries that the host has yet to take. A snapshot does not hold them.
    pub log: Vec<LogEntry>,
    pub accesses: u64,
    /// One for each cycle in which a port's request lost to that of another.
    pub conflicts: u64,
}

impl Memory {
    /// `most_storages` is the number of storages in the phase that has the most.
    pub fn new(
        fabric: &Fabric,
        pages: Pages,
        bytes: u64,
        storages: StorageRanges,
        most_storages: usize,
    ) -> Memory {
        let cache = (fabric.memory.model == MemoryModel::Cache).then(|| Cache::new(fabric.cache));
        let turns = vec![0; fabric.memory.banks as usize + most_storages];
        let adders = Adders::new(fabric, most_storages);
        Memory {
            pages,
            bytes,
            storages,
            cache,
            turns,
            adders,
            log: Vec::new(),
            accesses: 0,
            conflicts: 0,
        }
    }

    /// Readies the memory for a phase with this graph. Its scratchpads get their first contents,
    /// and every bank's turn goes back to the first port. The cache stays as it is.
    pub fn start_phase(
        &mut self,
        graph: &Graph,
        storages: &StorageRanges,
    ) -> Result<(), HostIsFull> {
        for (storage, data) in &graph.storages {
            if data.scratchpad {
                let range = &storages[storage];
                self.pages.clear(range.clone());
                self.pages.write_bytes(range.start, &data.contents)?;
            }
        }
        self.storages.clone_from(storages);
        self.turns.fill(0);
        Ok(())
    }

    /// Returns the part of the pages that an operator can reach: its scratchpad if it has one, and
    /// otherwise the context's memory.
    pub fn address_space(&self, scratchpad: Option<Storage>) -> Range<u64> {
        match scratchpad {
            Some(storage) => self.storages[storage].clone(),
            None => 0..self.bytes,
        }
    }

    #[inline(never)]
    pub fn append_to_log(&mut self, entry: LogEntry) -> Result<(), HostIsFull> {
        self.log.try_reserve(1).map_err(|_| HostIsFull)?;
        self.log.push(entry);
        Ok(())
    }

    pub fn misses(&self) -> u64 {
        self.cache.as_ref().map_or(0, Cache::misses)
    }

    pub fn write_backs(&self) -> u64 {
        self.cache.as_ref().map_or(0, Cache::write_backs)
    }
}
