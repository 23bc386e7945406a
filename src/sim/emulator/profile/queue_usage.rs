//! Counts what a load-store queue does with the accesses of one operator.

use crate::sim::emulator::ports::{HoldReason, Verdict};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct QueueUsage {
    /// The accesses that have gone, without those that were given up.
    pub accesses: u64,
    pub given_up: u64,
    /// The loads that took the value of a store.
    pub forwarded: u64,
    /// Loads that waited for the address of an earlier store.
    pub for_address: Waits,
    /// Loads that waited for the value of an earlier store to their element.
    pub for_value: Waits,
    /// Accesses that found the queue full.
    pub for_entry: Waits,
}

/// How many accesses waited for one reason, and for how many cycles in all.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Waits {
    pub accesses: u64,
    pub cycles: u64,
}

/// The reasons for which an operator's next access has been counted already.
#[derive(Clone, Default)]
pub struct CountedReasons(Vec<HoldReason>);

impl QueueUsage {
    /// Counts `cycles` with this verdict. An access goes only in a single cycle.
    pub fn count(&mut self, verdict: Verdict, cycles: u64, counted: &mut CountedReasons) {
        match verdict {
            Verdict::Idle => {}
            Verdict::Held(hold) => self.count_wait(hold.reason, cycles, counted),
            Verdict::ToMemory => self.accesses += 1,
            Verdict::Forwarded(_) => {
                self.accesses += 1;
                self.forwarded += 1;
            }
            Verdict::Done(_) => self.given_up += 1,
        }
        if verdict.goes() {
            counted.0.clear();
        }
    }

    fn count_wait(&mut self, reason: HoldReason, cycles: u64, counted: &mut CountedReasons) {
        let waits = match reason {
            HoldReason::StoreAddress => &mut self.for_address,
            HoldReason::StoreValue => &mut self.for_value,
            HoldReason::Full => &mut self.for_entry,
            HoldReason::EarlierAccess | HoldReason::OwnStore => return,
        };
        waits.cycles += cycles;
        if !counted.0.contains(&reason) {
            counted.0.push(reason);
            waits.accesses += 1;
        }
    }
}

impl Waits {
    pub fn add(&mut self, other: Waits) {
        self.accesses += other.accesses;
        self.cycles += other.cycles;
    }
}
