//! A timing wheel: the units to visit in each of the coming cycles.
//!
//! Each cycle has a linked list that runs through the units themselves, so nothing is allocated.
//! A cycle too far ahead wraps round to an earlier one. That does no harm, because a unit that is
//! visited too soon schedules itself again.
//!
//! Invariant: a unit is in at most one list, because it waits for one thing at a time.

use std::cell::Cell;

use super::pointers::{Pinned, Pointer};

const CYCLES: usize = 64;

/// A unit that can be put on the wheel.
pub trait Scheduled: Pinned + Sized {
    /// Returns the link to the next unit that is due in the same cycle.
    fn next_due(&self) -> &Cell<Option<Pointer<Self>>>;
}

pub struct Wheel<U>([Option<Pointer<U>>; CYCLES]);

impl<U: Scheduled> Wheel<U> {
    pub const EMPTY: Wheel<U> = Wheel([None; CYCLES]);

    /// Schedules a visit to `unit` in `cycle`.
    #[inline(always)]
    pub fn wake(&mut self, unit: &U, cycle: u64) {
        let rest = self.0[cycle as usize % CYCLES].replace(Pointer::to(unit));
        unit.next_due().set(rest);
    }

    /// Returns the first cycle from `cycle` on in which a unit is due.
    #[inline(always)]
    pub fn next_due(&self, cycle: u64) -> Option<u64> {
        (cycle..cycle + CYCLES as u64).find(|&cycle| self.0[cycle as usize % CYCLES].is_some())
    }

    /// Removes a cycle's list from the wheel, and returns its first unit.
    #[inline(always)]
    pub fn take(&mut self, cycle: u64) -> Option<Pointer<U>> {
        self.0[cycle as usize % CYCLES].take()
    }
}
