//! The units to visit in each of the coming cycles, as lists through the units themselves.
//!
//! Invariant: a unit is in at most one list, since it waits for one thing at a time. A cycle too far ahead wraps
//! round to an earlier one. That is safe: a unit that is visited too soon asks again.

use super::unit::{Unit, UnitRef};

const CYCLES: usize = 64;

pub struct Wheel([Option<UnitRef>; CYCLES]);

impl Wheel {
    pub const EMPTY: Wheel = Wheel([None; CYCLES]);

    #[inline(always)]
    pub fn wake(&mut self, unit: &Unit, cycle: u64) {
        unit.next_due
            .set(self.0[cycle as usize % CYCLES].replace(UnitRef::to(unit)));
    }

    /// The first cycle from `cycle` on in which a unit is due.
    #[inline(always)]
    pub fn next_due(&self, cycle: u64) -> Option<u64> {
        (cycle..cycle + CYCLES as u64).find(|&cycle| self.0[cycle as usize % CYCLES].is_some())
    }

    /// The first unit of a cycle's list, which is the caller's from now on.
    #[inline(always)]
    pub fn take(&mut self, cycle: u64) -> Option<UnitRef> {
        self.0[cycle as usize % CYCLES].take()
    }
}
