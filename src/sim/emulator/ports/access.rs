//! A memory access as its port holds it, from the issue until the grant.

use std::cell::Cell;

use crate::sim::emulator::state::Access;

/// Stands for the address of an empty stream's access, which only sends `done`.
pub const NO_ADDRESS: u64 = u64::MAX;

/// An [`Access`] in plain words.
#[derive(Clone, Default)]
pub struct LiveAccess {
    pub address: Cell<u64>,
    pub value: Cell<u64>,
    pub expected: Cell<u64>,
    pub sends_done: Cell<bool>,
}

impl LiveAccess {
    /// Makes this entry hold an access that waits for its grant.
    #[inline(always)]
    pub fn set_waiting(&self, access: Access) {
        self.address.set(access.address.unwrap_or(NO_ADDRESS));
        self.value.set(access.value);
        self.expected.set(access.expected);
        self.sends_done.set(access.sends_done);
    }

    /// As [`Access::address_in_memory`].
    #[inline(always)]
    pub fn address_in_memory(&self) -> Option<u64> {
        Some(self.address.get()).filter(|&address| address < Access::NOT_IN_MEMORY)
    }

    /// Returns how many elements a packed access moves.
    #[inline(always)]
    pub fn packed_elements(&self) -> u64 {
        self.expected.get()
    }

    pub fn to_access(&self) -> Access {
        Access {
            address: Some(self.address.get()).filter(|&address| address != NO_ADDRESS),
            value: self.value.get(),
            expected: self.expected.get(),
            sends_done: self.sends_done.get(),
        }
    }
}
