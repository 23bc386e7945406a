//! What the IR needs to describe one phase of a program. `passes::phases` makes such functions.
//!
//! ```text
//! v0 = kept 0                 the word that an earlier phase has kept in slot 0
//! assume v0 >= 0              what was known of it there
//! …
//! keep 1, v7                  a word for a later phase
//! next phase 4                the phase that runs once this one has drained
//! ```

use cranelift_entity::entity_impl;
use rustc_hash::FxHashMap;

use super::ids::Root;

/// Holds one word between phases.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot(u32);
entity_impl!(Slot, "slot");

/// Names a phase, until the phases are numbered.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label(u32);
entity_impl!(Label, "phase");

impl Label {
    pub const ENTRY: Label = Label(0);
    /// Names the end of the run.
    pub const END: Label = Label(u32::MAX - 1);
}

/// Says that `constant` plus the sum of each factor times its argument is not negative.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Inequality {
    pub constant: i64,
    /// Those beyond the number of arguments are 0.
    pub factors: [i16; Inequality::MOST_TERMS],
}

impl Inequality {
    pub const MOST_TERMS: usize = 4;
}

/// The arrays that a base from another phase may point to.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pointees {
    /// None of them is `Root::Fresh`.
    pub roots: Vec<Root>,
    /// It may also be an array that an earlier run of this phase has made.
    pub may_be_own: bool,
}

/// Where the bases point that a phase takes from others.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ForeignBases {
    pub in_slots: FxHashMap<Slot, Pointees>,
    pub on_call_stack: Pointees,
}
