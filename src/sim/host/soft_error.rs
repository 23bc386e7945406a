//! Soft errors: flips a bit of a token, detects that by parity, and rolls back to a checkpoint.
//!
//! The emulator stores no parity bits. The host made the flip, so it simply follows the flipped
//! token, and acts at the first moment at which the hardware would check that token's parity:
//!
//! - the consumer checks a token as soon as it is at the front of its queue;
//! - the host checks every token at a checkpoint, and when the fabric stops.
//!
//! With a checkpoint, the run goes back to it and continues without the flip. Without one, the
//! token's consumer halts with a `soft-error` fault.
//!
//! Invariant: a flipped token is never used, and no checkpoint holds one. Only a planned flip can
//! need a checkpoint, so the host copies the state only while one is planned.
//! `tests/runtime/soft_errors.rs` checks that a run that recovers ends as an undisturbed one does.

use std::num::NonZeroU64;

use super::context::Context;
use super::service_state::{Checkpoint, Recovery, TokenPosition};
use crate::base::value::ExceptionKind;
use crate::machine::config::Circuit;
use crate::machine::operator::Width;
use crate::sim::emulator::{Fault, State, scramble};

/// So many bits number the 64 bits of a word.
const BIT_NUMBER_BITS: u32 = u64::BITS.ilog2();

impl Context {
    /// Plans to flip a bit of a live token just before `cycle`, or as soon after that as a token is
    /// live. A hash of the cycle chooses the token and the bit.
    pub fn plan_soft_error(&mut self, cycle: u64) {
        self.soft_errors.flip_at = Some(cycle);
    }

    /// Takes a checkpoint now, and at every multiple of `period`. A cluster takes none, because one
    /// node cannot roll back alone.
    pub fn checkpoint_every(&mut self, period: NonZeroU64) {
        self.soft_errors.checkpoint_period = self.cluster.is_none().then_some(period);
    }

    /// Returns the counts of flips and roll-backs so far.
    pub fn recovery(&self) -> Recovery {
        self.soft_errors.recovery
    }

    /// Returns the next cycle before which the host must copy a checkpoint or try to flip a bit. It
    /// is `u64::MAX` if no flip is planned.
    pub(super) fn next_soft_error_event(&self) -> u64 {
        let Some(flip_at) = self.soft_errors.flip_at else {
            return u64::MAX;
        };
        if let Some(period) = self.soft_errors.checkpoint_period {
            // The flip can only lead back to the last checkpoint before it, so others are skipped.
            let last_checkpoint = flip_at - flip_at % period;
            if last_checkpoint > self.cycle() {
                return last_checkpoint;
            }
        }
        flip_at.max(self.cycle() + 1)
    }

    /// Does the parity checks, the checkpoint and the flip that are due before the next cycle.
    pub(super) fn handle_soft_errors(&mut self) {
        if self.is_checkpoint_cycle() {
            self.roll_back_if_flipped();
        }
        if let Some(flip_at) = self.soft_errors.flip_at
            && self.flipped_token.is_none()
        {
            self.take_checkpoint_if_due();
            if flip_at <= self.cycle() {
                self.inject_flip();
            }
        }
        if self.consumer_sees_flipped_token() {
            let rolled_back = self.roll_back_if_flipped();
            if !rolled_back {
                self.raise_if_flipped();
            }
        }
    }

    fn is_checkpoint_cycle(&self) -> bool {
        let period = self.soft_errors.checkpoint_period;
        period.is_some_and(|period| self.cycle() % period == 0)
    }

    fn take_checkpoint_if_due(&mut self) {
        let plan = &self.soft_errors;
        let lacks_checkpoint = plan.checkpoint_period.is_some() && plan.checkpoint.is_none();
        if lacks_checkpoint || self.is_checkpoint_cycle() {
            self.soft_errors.checkpoint = Some(Checkpoint {
                state: self.engine.state(&self.circuit),
                phases: self.phases.clone(),
                supplied_loads: self.supplied_loads.clone(),
                log_entries: self.printer.appended,
            });
        }
    }

    /// Makes the planned flip. If no token is live, the flip stays planned.
    fn inject_flip(&mut self) {
        let circuit = &*self.circuit;
        self.flipped_token = self.engine.amend(circuit, |state| flip_bit(circuit, state));
        if self.flipped_token.is_some() {
            self.soft_errors.flip_at = None;
            self.soft_errors.recovery.flips += 1;
        }
    }

    /// Returns whether the flipped token has arrived at the front of its queue.
    fn consumer_sees_flipped_token(&self) -> bool {
        let Some(TokenPosition { sink, ahead: 0 }) = self.flipped_token else {
            return false;
        };
        let front = self.engine.front(sink).token;
        front.is_some_and(|token| token.arrives <= self.cycle())
    }

    /// Restores the checkpoint, if there is one and a token is flipped. Returns whether it did.
    pub(super) fn roll_back_if_flipped(&mut self) -> bool {
        if self.flipped_token.is_none() {
            return false;
        }
        let Some(checkpoint) = self.soft_errors.checkpoint.take() else {
            return false;
        };
        self.soft_errors.recovery.rollbacks += 1;
        self.soft_errors.recovery.replayed_cycles += self.cycle() - checkpoint.state.cycle;
        let is_of_earlier_turn = checkpoint.phases.turn_began != self.phases.turn_began;
        self.phases = checkpoint.phases;
        let circuit = &self.executable.phases[self.phases.current];
        self.engine.reload(circuit, checkpoint.state);
        if is_of_earlier_turn {
            self.enter_current_phase();
        }
        self.supplied_loads = checkpoint.supplied_loads;
        self.printer.appended = checkpoint.log_entries;
        self.flipped_token = None;
        true
    }

    /// Halts the consumer of the flipped token, if there is one. Returns whether it did.
    pub(super) fn raise_if_flipped(&mut self) -> bool {
        let Some(TokenPosition { sink, ahead }) = self.flipped_token.take() else {
            return false;
        };
        self.engine.amend(&self.circuit, |state| {
            let token = state.input(sink).tokens().get(ahead as usize);
            let value = token.map_or(0, |token| token.value);
            // An operator has at most one fault, so this one replaces any other.
            state.faults.retain(|fault| fault.node != sink.node);
            state.faults.push(Fault {
                node: sink.node,
                cycle: state.cycle,
                kind: ExceptionKind::SoftError,
                operands: vec![value, sink.port.into()],
            });
        });
        true
    }
}

/// Flips one bit of one live token. Returns where that token is, or `None` if none is live.
fn flip_bit(circuit: &Circuit, state: &mut State) -> Option<TokenPosition> {
    let live = live_tokens(circuit, state);
    if live.is_empty() {
        return None;
    }
    let hash = scramble(state.cycle);
    let position = live[(hash % live.len() as u64) as usize];
    let bit = match circuit.graph.input(position.sink).producer() {
        Some(from) if circuit.graph.width(from) == Width::Bit => 0,
        _ => hash >> (u64::BITS - BIT_NUMBER_BITS),
    };
    let tokens = state.channel_mut(position.sink)?;
    tokens[position.ahead as usize].value ^= 1 << bit;
    Some(position)
}

/// Returns the positions of the tokens in all channels whose consumers are configured.
fn live_tokens(circuit: &Circuit, state: &State) -> Vec<TokenPosition> {
    let mut live = Vec::new();
    for sink in circuit.channels() {
        if state.loaded_at + circuit.elements[sink.node].configured_at <= state.cycle {
            for ahead in 0..state.input(sink).tokens().len() as u64 {
                live.push(TokenPosition { sink, ahead });
            }
        }
    }
    live
}
