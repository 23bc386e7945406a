//! What the host remembers between cycles for two of its services: `supply` and `soft_error`.
//!
//! [`TokenPosition`] and [`SuppliedLoad`] are written to `.csas` files, so the order and the types
//! of their fields must not change.

use std::num::NonZeroU64;

use serde::{Deserialize, Serialize};

use super::phase_state::PhaseState;
use crate::machine::graph::{Node, Sink};
use crate::sim::emulator::State;

/// Identifies a token that is in a channel, or that will be sent into it.
///
/// Tokens carry no tags, so the host follows one by counting: `ahead` goes down by one whenever the
/// consumer takes a token. That works because a channel delivers its tokens in order.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct TokenPosition {
    /// The input that the channel feeds.
    pub sink: Sink,
    /// How many tokens the consumer will take from the channel before this one.
    pub ahead: u64,
}

/// A supplied value that a load will send in place of one of its accesses.
#[derive(Clone, Serialize, Deserialize)]
pub struct SuppliedLoad {
    pub load: Node,
    pub value: u64,
    /// Where the index of that access is. It becomes `None` once that access is certain to be the
    /// load's next fault.
    pub index: Option<TokenPosition>,
}

/// The soft error that the host is to inject, and its means to recover from it.
///
/// This is no part of the machine's state, so snapshots do not hold it.
#[derive(Default)]
pub struct SoftErrorPlan {
    /// The first cycle before which a bit may be flipped. It becomes `None` once one has been.
    pub flip_at: Option<u64>,
    pub checkpoint_period: Option<NonZeroU64>,
    /// The latest checkpoint, if the planned flip could need it.
    pub checkpoint: Option<Checkpoint>,
    pub recovery: Recovery,
}

/// All that a roll-back restores.
pub struct Checkpoint {
    pub state: State,
    pub phases: PhaseState,
    pub supplied_loads: Vec<SuppliedLoad>,
    /// As `Printer::appended`.
    pub log_entries: u64,
}

/// Counts of the soft errors in a run, and of the work that recovering from them took.
#[derive(Clone, Copy, Debug, Default)]
pub struct Recovery {
    pub flips: u64,
    pub rollbacks: u64,
    /// The cycles that ran twice: those between each checkpoint and the roll-back to it.
    pub replayed_cycles: u64,
}

impl SoftErrorPlan {
    /// Drops the planned flip and its checkpoint, because the run has ended for good.
    pub fn cancel(&mut self) {
        self.flip_at = None;
        self.checkpoint = None;
    }

    /// Drops the checkpoint, because the host has done something that a roll-back must not undo.
    /// If a flip is still planned, a new checkpoint is taken before the next cycle.
    pub fn discard_checkpoint(&mut self) {
        self.checkpoint = None;
    }
}
