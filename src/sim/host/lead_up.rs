//! Keeps the firings of the cycles that lead up to a fault, since nobody knows beforehand when one
//! will come.
//!
//! The last few cycles are kept in a ring buffer. That alone is not enough, because the other
//! operators may run on for any time after one has halted. So the ring is copied at each fault, and
//! the copy is dropped if the host services that fault. A lead-up lies within one turn of a phase.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;

use super::observation::Window;
use crate::sim::emulator::{Fault, Firing};

pub struct LeadUps {
    /// The most cycles in one lead-up.
    pub length: u64,
    /// The firings of the latest cycles, oldest first.
    recent: VecDeque<Arc<[Firing]>>,
    /// The cycle after the last one in `recent`.
    end: u64,
    /// The lead-up to each cycle that has a fault which was not serviced.
    to_faults: BTreeMap<u64, Window>,
}

impl LeadUps {
    pub fn new(first_cycle: u64, length: u64) -> LeadUps {
        LeadUps {
            length,
            recent: VecDeque::new(),
            end: first_cycle,
            to_faults: BTreeMap::new(),
        }
    }

    /// Drops all that was kept, because a new turn begins in `cycle`.
    pub fn restart(&mut self, cycle: u64) {
        self.recent.clear();
        self.to_faults.clear();
        self.end = cycle;
    }

    /// Adds `cycles`, each of which had these firings. They follow those that were added before.
    pub fn add(&mut self, cycles: Range<u64>, firings: &Arc<[Firing]>) {
        for _ in 0..self.length.min(cycles.end - cycles.start) {
            if self.recent.len() as u64 == self.length {
                self.recent.pop_front();
            }
            self.recent.push_back(Arc::clone(firings));
        }
        self.end = cycles.end;
    }

    /// Keeps a lead-up for each of `faults`, and for no other.
    pub fn keep_for(&mut self, faults: &[Fault]) {
        let has_fault = |cycle: u64| faults.iter().any(|fault| fault.cycle == cycle);
        self.to_faults.retain(|&cycle, _| has_fault(cycle));
        for fault in faults {
            // A soft error is raised before its cycle has run.
            if fault.cycle < self.end && !self.to_faults.contains_key(&fault.cycle) {
                self.to_faults.insert(fault.cycle, self.to(fault.cycle));
            }
        }
    }

    /// Returns the cycles up to and including `cycle`. If that one is not among those that were
    /// kept, it returns the latest cycles.
    pub fn to(&self, cycle: u64) -> Window {
        if let Some(window) = self.to_faults.get(&cycle) {
            return window.clone();
        }
        let start = self.end - self.recent.len() as u64;
        let mut cycles: Vec<_> = self.recent.iter().cloned().collect();
        if (start..self.end).contains(&cycle) {
            cycles.truncate((cycle - start) as usize + 1);
        }
        Window { start, cycles }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::value::ExceptionKind;
    use crate::machine::graph::Node;

    #[test]
    fn a_lead_up_ends_with_the_cycle_of_a_fault_that_was_raised_before_it_ran() {
        let faults = [Fault {
            node: Node::from_u32(0),
            cycle: 10,
            kind: ExceptionKind::SoftError,
            operands: Vec::new(),
        }];
        let no_firings = Arc::from([]);
        let mut lead_ups = LeadUps::new(0, 4);
        for cycles in [0..10, 10..11, 11..30] {
            lead_ups.add(cycles, &no_firings);
            lead_ups.keep_for(&faults);
        }
        let window = lead_ups.to(10);
        assert_eq!((window.start, window.cycles.len()), (7, 4));
    }
}
