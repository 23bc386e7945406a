//! Things that are planned for a node and a time, in an order that does not depend on how a run is cut into pieces.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::model::END_OF_TIME;

/// Who planned something. Within a run's window the three work one after another, so the order in which they plan
/// must not count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Planner {
    Interface,
    Memory,
    Fabric,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Agenda<T> {
    /// By time, node, planner, and the order in which that planned them.
    entries: BTreeMap<(u64, u32, Planner, u64), T>,
}

impl<T> Agenda<T> {
    pub fn new() -> Agenda<T> {
        Agenda {
            entries: BTreeMap::new(),
        }
    }

    pub fn plan(&mut self, time: u64, node: u32, planner: Planner, entry: T) {
        let time = time.min(END_OF_TIME);
        let last = self
            .entries
            .range((time, node, planner, 0)..=(time, node, planner, u64::MAX))
            .next_back();
        self.entries.insert(
            (
                time,
                node,
                planner,
                last.map_or(0, |(key, _)| key.3.saturating_add(1)),
            ),
            entry,
        );
    }

    pub fn next_time(&self) -> Option<u64> {
        self.entries.first_key_value().map(|(key, _)| key.0)
    }

    pub fn take_before(&mut self, end: u64) -> Option<(u64, u32, T)> {
        let ((time, node, ..), entry) = self
            .entries
            .first_entry()
            .filter(|first| first.key().0 < end)?
            .remove_entry();
        Some((time, node, entry))
    }

    pub fn is_within(&self, first_time: u64) -> bool {
        self.entries
            .keys()
            .all(|key| (first_time..=END_OF_TIME).contains(&key.0))
    }
}
