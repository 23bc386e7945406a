//! The timing of float atomics: each bank and each scratchpad has one pipelined adder.
//!
//! An adder starts at most one addition a cycle, in the order of the grants. Any access to an
//! element waits until the element's last addition has ended. So a sum in one element takes the
//! latency of a float addition for each term, as it does in a PE.
//!
//! As with the cache, only times are kept here. The new value is in `Pages` from the grant on.

use std::collections::VecDeque;

use cranelift_entity::EntityRef;
use serde::{Deserialize, Serialize};

use crate::machine::fabric::{Banking, Fabric};
use crate::machine::graph::Storage;
use crate::sim::emulator::limits::can_be_due;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Adders {
    latency: u64,
    banking: Banking,
    /// Each adder's additions, oldest first: those of the banks, and then those of the storages.
    queues: Vec<VecDeque<Addition>>,
    /// For the low bits of an address, a cycle by which all additions to such addresses have ended.
    /// It spares most accesses the search of a queue, and changes no timing.
    quiet_from: Vec<u64>,
}

/// A `.csas` file stores these fields in this order.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Addition {
    adder: u32,
    address: u64,
    /// The first cycle in which its sum can be used.
    ends: u64,
}

/// The element that an access is for.
#[derive(Clone, Copy)]
pub struct Element {
    /// Its address in the pages.
    pub address: u64,
    pub scratchpad: Option<Storage>,
}

impl Adders {
    /// An address has the entry `(address >> QUIET_SHIFT) % QUIET_ENTRIES` of `quiet_from`.
    const QUIET_ENTRIES: usize = 1024;
    /// The smallest float has four bytes.
    const QUIET_SHIFT: u32 = 2;

    pub fn new(fabric: &Fabric, storage_count: usize) -> Adders {
        let banking = fabric.banking();
        Adders {
            latency: fabric.latency.float_add.into(),
            banking,
            queues: vec![VecDeque::new(); banking.bank_count() + storage_count],
            quiet_from: vec![0; Adders::QUIET_ENTRIES],
        }
    }

    /// Returns the first cycle, from `earliest` on, in which all additions to `element` have ended.
    #[inline]
    pub fn wait_for(&self, element: Element, earliest: u64) -> u64 {
        if self.quiet_from[quiet_entry(element.address)] <= earliest {
            return earliest;
        }
        let mut newest_first = self.queues[self.adder_of(element)].iter().rev();
        match newest_first.find(|addition| addition.address == element.address) {
            Some(addition) => addition.ends.max(earliest),
            None => earliest,
        }
    }

    /// Books an addition that is granted in the cycle `now`, and that the cache lets start in the
    /// cycle `earliest`. Returns the cycle in which it starts.
    pub fn add_to(&mut self, element: Element, now: u64, earliest: u64) -> u64 {
        let mut start = self.wait_for(element, earliest);
        let adder = self.adder_of(element);
        let queue = &mut self.queues[adder];
        while queue.front().is_some_and(|oldest| oldest.ends <= now) {
            queue.pop_front();
        }
        if let Some(previous) = queue.back() {
            let after_previous = (previous.ends + 1).saturating_sub(self.latency);
            start = start.max(after_previous);
        }
        self.record(Addition {
            adder: adder as u32,
            address: element.address,
            ends: start + self.latency,
        });
        start
    }

    /// Returns the additions that have not ended by `cycle`, for a snapshot.
    pub fn unfinished(&self, cycle: u64) -> Vec<Addition> {
        let additions = self.queues.iter().flatten().copied();
        additions.filter(|addition| addition.ends > cycle).collect()
    }

    /// Returns `None` if these additions cannot be unfinished in `cycle`.
    pub fn with_unfinished(mut self, additions: &[Addition], cycle: u64) -> Option<Adders> {
        for &addition in additions {
            let adder_exists = (addition.adder as usize) < self.queues.len();
            if !adder_exists || addition.ends <= cycle || !can_be_due(addition.ends - cycle, 0) {
                return None;
            }
            self.record(addition);
        }
        Some(self)
    }

    fn record(&mut self, addition: Addition) {
        self.queues[addition.adder as usize].push_back(addition);
        let quiet_from = &mut self.quiet_from[quiet_entry(addition.address)];
        *quiet_from = addition.ends.max(*quiet_from);
    }

    fn adder_of(&self, element: Element) -> usize {
        match element.scratchpad {
            Some(storage) => self.banking.bank_count() + storage.index(),
            None => self.banking.bank_of(element.address),
        }
    }
}

fn quiet_entry(address: u64) -> usize {
    (address >> Adders::QUIET_SHIFT) as usize % Adders::QUIET_ENTRIES
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The default fabric has 16 banks of 8 bytes, and its float additions take 4 cycles.
    fn adders() -> Adders {
        Adders::new(&Fabric::default(), 1)
    }

    fn in_memory(address: u64) -> Element {
        Element {
            address,
            scratchpad: None,
        }
    }

    #[test]
    fn additions_to_one_element_follow_each_other() {
        let mut adders = adders();
        let starts = [10, 11, 12, 30].map(|now| adders.add_to(in_memory(8), now, now));
        assert_eq!(starts, [10, 14, 18, 30]);
    }

    #[test]
    fn an_adder_starts_one_addition_a_cycle() {
        let mut adders = adders();
        // Only the address 8 is in another bank.
        let starts = [0, 128, 8, 256].map(|address| adders.add_to(in_memory(address), 10, 10));
        assert_eq!(starts, [10, 11, 10, 12]);
    }

    #[test]
    fn a_scratchpad_has_an_adder_of_its_own() {
        let mut adders = adders();
        let in_scratchpad = |address| Element {
            address,
            scratchpad: Some(Storage::new(0)),
        };
        let elements = [in_memory(0), in_scratchpad(1024), in_scratchpad(1032)];
        let starts = elements.map(|element| adders.add_to(element, 10, 10));
        assert_eq!(starts, [10, 10, 11]);
    }

    #[test]
    fn only_accesses_to_the_same_element_wait() {
        let mut adders = adders();
        adders.add_to(in_memory(0), 10, 10);
        // The last address has the same bank, and the same entry of `quiet_from`.
        let starts = [0, 4, 4096].map(|address| adders.wait_for(in_memory(address), 11));
        assert_eq!(starts, [14, 11, 11]);
    }

    #[test]
    fn unfinished_additions_survive_a_snapshot() {
        let mut original = adders();
        for now in [10, 11, 12] {
            original.add_to(in_memory(8), now, now);
        }
        let unfinished = original.unfinished(15);
        assert_eq!(unfinished.len(), 2);
        let mut restored = adders().with_unfinished(&unfinished, 15).unwrap();
        assert_eq!(restored.add_to(in_memory(8), 15, 15), 22);
        assert_eq!(adders().with_unfinished(&unfinished, 20), None);
    }
}
