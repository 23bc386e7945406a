//! Finds the races between nodes on one node's entry arrays.
//!
//! Each collective starts a new phase. It orders all that went before it, but for a `put`, whose bytes may be on their
//! way until the next barrier. Nodes take turns within a phase, so a race is found at whichever access comes second.

use super::bytecode::Address;
use super::races::{History, Time};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Read,
    Write,
    /// By another node's `get`.
    Got,
    Put,
}

impl Use {
    pub fn name(self) -> &'static str {
        ["read", "write", "`get`", "`put`"][self as usize]
    }

    pub fn rivals(self) -> &'static [Use] {
        match self {
            Use::Read => &[Use::Put],
            Use::Write => &[Use::Put, Use::Got],
            Use::Got => &[Use::Put, Use::Write],
            Use::Put => &[Use::Put, Use::Write, Use::Read, Use::Got],
        }
    }
}

/// Time moves in strides as long as the code, which is alike on all nodes, so a time plus an address says when and where.
pub struct Phases {
    stride: Time,
    phase: Time,
    last_barrier: Time,
}

impl Phases {
    pub fn new(code_length: usize) -> Phases {
        let stride = code_length as Time;
        Phases { stride, phase: stride, last_barrier: stride }
    }

    pub fn next(&mut self, is_barrier: bool) {
        self.phase += self.stride;
        if is_barrier {
            self.last_barrier = self.phase;
        }
    }

    /// The first of `rivals` that nothing orders before the present, and where it was.
    pub fn rival(&self, history: &History, index: usize, rivals: &[Use]) -> Option<(Use, Address)> {
        rivals.iter().find_map(|&rival| {
            let time = history.get(rival as usize, index);
            let since = if rival == Use::Put { self.last_barrier } else { self.phase };
            (time >= since).then_some((rival, (time % self.stride) as Address))
        })
    }

    /// `None` if the host has no room.
    pub fn record(&self, history: &mut History, index: usize, this: Use, at: Address) -> Option<()> {
        history.entry(this as usize, index).map(|time| *time = self.phase + Time::from(at))
    }
}
