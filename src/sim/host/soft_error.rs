//! Soft errors: flipping a bit, noticing it by parity, and rolling back to a checkpoint.
//!
//! Invariant: a flipped token is never used. Its consumer checks it as soon as it is at the front of the queue, and
//! the host checks every token at a checkpoint and when the fabric stops.
//!
//! Only a planned flip can need a checkpoint, so the emulator copies just those that such a flip could go back to.

use std::num::NonZeroU64;

use serde::{Deserialize, Serialize};

use super::supply::Answer;
use super::{Context, Position};
use crate::base::value::ExceptionKind;
use crate::machine::operator::Width;
use crate::sim::emulator::{Fault, State, scramble};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Flip {
    pub(super) position: Position,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Recovery {
    pub flips: u64,
    pub rollbacks: u64,
    /// The cycles between each checkpoint and the roll-back to it.
    pub replayed_cycles: u64,
}

/// The host's plans, which are no part of the machine and so of no snapshot.
#[derive(Default)]
pub struct Guard {
    flip_at: Option<u64>,
    period: Option<NonZeroU64>,
    checkpoint: Option<(State, Vec<Answer>)>,
    recovery: Recovery,
}

impl Guard {
    /// The run is over for good.
    pub fn stand_down(&mut self) {
        (self.flip_at, self.checkpoint) = (None, None);
    }

    /// The host has done something that a roll-back must not undo.
    pub fn renew_checkpoint(&mut self) {
        self.checkpoint = None;
    }
}

impl Context {
    /// Flips a bit of a live token before `cycle`, or as soon after as there is one. The cycle chooses both.
    pub fn plan_soft_error(&mut self, cycle: u64) {
        self.guard.flip_at = Some(cycle);
    }

    /// Takes a checkpoint now, and at every multiple of `period`. A cluster takes none, since one node cannot go back alone.
    pub fn checkpoint_every(&mut self, period: NonZeroU64) {
        self.guard.period = self.cluster.is_none().then_some(period);
    }

    pub fn recovery(&self) -> Recovery {
        self.guard.recovery
    }

    /// The next cycle before which there is a checkpoint to copy or a bit to flip.
    pub(super) fn next_parity_duty(&self) -> u64 {
        let Some(flip_at) = self.guard.flip_at else {
            return u64::MAX;
        };
        let checkpoint = self
            .guard
            .period
            .map_or(0, |period| flip_at - flip_at % period);
        if checkpoint > self.cycle() {
            checkpoint
        } else {
            flip_at.max(self.cycle() + 1)
        }
    }

    /// Does what is due before the present cycle.
    pub(super) fn watch_parity(&mut self) {
        if self
            .guard
            .period
            .is_some_and(|period| self.cycle() % period == 0)
        {
            self.roll_back();
        }
        if let (Some(flip_at), None) = (self.guard.flip_at, self.flip) {
            let is_due =
                |period: NonZeroU64| self.guard.checkpoint.is_none() || self.cycle() % period == 0;
            if self.guard.period.is_some_and(is_due) {
                self.guard.checkpoint =
                    Some((self.engine.state(&self.circuit), self.answers.clone()));
            }
            if flip_at <= self.cycle() {
                self.flip_a_bit();
            }
        }
        let is_read = |Flip { position }| {
            position.ahead == 0
                && self
                    .engine
                    .front(position.sink)
                    .token
                    .is_some_and(|it| it.arrives <= self.cycle())
        };
        if self.flip.is_some_and(is_read) && !self.roll_back() {
            self.raise_soft_error();
        }
    }

    fn flip_a_bit(&mut self) {
        let circuit = &*self.circuit;
        self.flip = self.engine.amend(circuit, |state| {
            let channels = circuit
                .channels()
                .filter(|sink| circuit.elements[sink.node].configured_at <= state.cycle);
            let positions = |sink| {
                (0..state.input(sink).tokens().len() as u64)
                    .map(move |ahead| Position { sink, ahead })
            };
            let live: Vec<Position> = channels.flat_map(positions).collect();
            let luck = scramble(state.cycle);
            let position = live[luck.checked_rem(live.len() as u64)? as usize];
            let width = circuit
                .graph
                .input(position.sink)
                .producer()
                .map(|from| circuit.graph.width(from));
            let bit = if width == Some(Width::Bit) {
                0
            } else {
                luck >> 58
            };
            state.channel_mut(position.sink)?[position.ahead as usize].value ^= 1 << bit;
            Some(Flip { position })
        });
        if self.flip.is_some() {
            self.guard.flip_at = None;
            self.guard.recovery.flips += 1;
        }
    }

    /// Goes back to the checkpoint if there is one and a token's parity is wrong, and gives whether it did.
    pub(super) fn roll_back(&mut self) -> bool {
        let Some((state, answers)) = self.guard.checkpoint.take_if(|_| self.flip.is_some()) else {
            return false;
        };
        self.guard.recovery.rollbacks += 1;
        self.guard.recovery.replayed_cycles += self.cycle() - state.cycle;
        self.engine.reload(&self.circuit, state);
        (self.answers, self.flip) = (answers, None);
        true
    }

    /// Halts the consumer of a token whose parity is wrong, and gives whether there was one.
    pub(super) fn raise_soft_error(&mut self) -> bool {
        let Some(Flip {
            position: Position { sink, ahead },
        }) = self.flip.take()
        else {
            return false;
        };
        self.engine.amend(&self.circuit, |state| {
            let token = state
                .input(sink)
                .tokens()
                .get(ahead as usize)
                .map_or(0, |token| token.value);
            let (node, operands) = (sink.node, vec![token, sink.port.into()]);
            state.faults.retain(|fault| fault.node != node);
            state.faults.push(Fault {
                node,
                cycle: state.cycle,
                kind: ExceptionKind::SoftError,
                operands,
            });
        });
        true
    }
}
