//! A queue of things that are scheduled for a node and a time. Their order does not depend on how
//! a run is cut into windows.
//!
//! Snapshots hold these fields and variants in this order.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::model::END_OF_TIME;

/// The phase of a window that scheduled an entry.
///
/// The phases run one after another in each window, so which of two phases schedules first depends
/// on where the windows end. Entries for the same node and time are therefore ordered by phase, and
/// only within a phase by when they were scheduled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Origin {
    /// `Interconnect::advance`, which runs the interfaces.
    Interface,
    /// `Interconnect::affect`, which reads and writes the nodes' memories.
    Memory,
    /// `Interconnect::submit`, which takes the fabrics' calls.
    Fabric,
}

/// The queue is ordered by these fields, from the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Key {
    time: u64,
    node: u32,
    origin: Origin,
    /// Counts the entries that agree in the other fields.
    sequence: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EventQueue<T> {
    entries: BTreeMap<Key, T>,
}

/// An entry whose time has come.
pub struct Due<T> {
    pub time: u64,
    pub node: u32,
    pub entry: T,
}

impl<T> EventQueue<T> {
    pub fn new() -> EventQueue<T> {
        EventQueue {
            entries: BTreeMap::new(),
        }
    }

    pub fn schedule(&mut self, time: u64, node: u32, origin: Origin, entry: T) {
        let key = |sequence| Key {
            time: time.min(END_OF_TIME),
            node,
            origin,
            sequence,
        };
        let sequence = match self.entries.range(key(0)..=key(u64::MAX)).next_back() {
            Some((last, _)) => last.sequence.saturating_add(1),
            None => 0,
        };
        self.entries.insert(key(sequence), entry);
    }

    pub fn next_time(&self) -> Option<u64> {
        self.entries.first_key_value().map(|(key, _)| key.time)
    }

    /// Removes the first entry, if its time is before `end`.
    pub fn pop_before(&mut self, end: u64) -> Option<Due<T>> {
        let first = self.entries.first_entry()?;
        let Key { time, node, .. } = *first.key();
        (time < end).then(|| Due {
            time,
            node,
            entry: first.remove(),
        })
    }

    /// Whether every entry is for a time from `now` to the end of time.
    pub fn is_all_to_come(&self, now: u64) -> bool {
        let times = now..=END_OF_TIME;
        self.entries.keys().all(|key| times.contains(&key.time))
    }
}
