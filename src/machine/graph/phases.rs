//! Phases: graphs that take the fabric in turn.
//!
//! A program is a [`Phases<Graph>`](Phases). Each graph is complete, has the program's signature,
//! and is mapped on its own. A run starts with [`Phase::FIRST`]. When a phase has drained, the host
//! loads the one whose number its `next` operator latched. The run ends after a phase that has no
//! `next`, or whose `next` gave [`Phase::END`].
//!
//! Values cross in memory, or as *kept words*: `keep.N` latches a word, and the host patches that
//! in wherever a later phase has `Word::Kept(N)`.

use cranelift_entity::{PrimaryMap, entity_impl};
use serde::{Deserialize, Serialize};

/// One configuration of a program.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Phase(u32);
entity_impl!(Phase, "phase");

impl Phase {
    pub const FIRST: Phase = Phase(0);
    /// What `next` gives to end the run. No phase has this number.
    pub const END: Phase = Phase(u32::MAX - 1);
}

/// The most phases that a program may have.
const MAX_PHASES: usize = 1 << 16;

/// Checks that a program can have so many phases.
pub fn check_phase_count(count: usize) -> Result<(), String> {
    if (1..=MAX_PHASES).contains(&count) {
        return Ok(());
    }
    Err(format!(
        "a program has from 1 to {MAX_PHASES} phases, not {count}"
    ))
}

/// One `T` for each phase of a program.
pub type Phases<T> = PrimaryMap<Phase, T>;
