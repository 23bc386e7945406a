//! Carries the tokens of a crossing from the producer's tile to the consumers' tile.
//!
//! ```text
//! producer -> outbox ring -> sending interface -> packets -> receiving interface -> rings
//!                                   ^------------- credits -----------'
//! ```
//!
//! The sending interface is the consumer of the outbox, and the receiving interface is the producer
//! of each consumer's ring. Those rings have a slot for every credit, so a token that arrives
//! always finds a free slot.

use crate::machine::graph::Sink;
use crate::machine::network::Network;
use crate::sim::emulator::live::ring::{Clock, End};
use crate::sim::emulator::live::unit::Unit;
use crate::sim::emulator::live::wheel::Wheel;
use crate::sim::emulator::state::Load;
use crate::sim::emulator::tiles::{Crossing, CrossingState, Message};

/// The receiving interface's side of the ring into one consumer.
pub struct Receiver {
    pub sink: Sink,
    /// The producer's end.
    pub fill: End<Unit>,
    /// An end that trails the consumer's own, to count the tokens that the consumer has taken.
    pub follower: End<Unit>,
    /// The number of slots from `follower` up to `fill`.
    pub held: u32,
    /// How many tokens the consumer holds at no cost in credits.
    pub own_slots: u32,
}

impl Receiver {
    /// Returns how many tokens do not fit the consumer's own queue yet.
    #[inline]
    fn backlog(&mut self) -> u32 {
        while self.held > 0 && self.follower.slot().stamp().is_empty() {
            self.follower.skip();
            self.held -= 1;
        }
        self.held.saturating_sub(self.own_slots)
    }

    /// Sets the ends as they must be once the drained ring holds its first tokens again.
    fn restart(&mut self, first_tokens: u32) {
        // This brings the follower up to the consumer.
        self.backlog();
        (self.held..first_tokens).for_each(|_| self.fill.skip());
        self.held = first_tokens;
    }
}

pub struct LiveCrossing {
    /// The consumer's end of the outbox.
    outbox: End<Unit>,
    receivers: Vec<Receiver>,
    /// Its `outbox` is empty, because those tokens are in the ring.
    state: CrossingState,
    sending_tile: u32,
    receiving_tile: u32,
    /// The cycles from the start of a load until the crossing opens.
    opens_after: u64,
    opens: u64,
    credits: u32,
    credit_batch: u32,
}

impl LiveCrossing {
    pub fn new(
        crossing: &Crossing,
        state: &CrossingState,
        loaded_at: u64,
        outbox: End<Unit>,
        receivers: Vec<Receiver>,
    ) -> LiveCrossing {
        LiveCrossing {
            outbox,
            receivers,
            state: CrossingState {
                outbox: Vec::new(),
                ..state.clone()
            },
            sending_tile: crossing.sending_tile,
            receiving_tile: crossing.receiving_tile,
            opens_after: crossing.opens,
            opens: loaded_at + crossing.opens,
            credits: crossing.credits,
            credit_batch: crossing.credit_batch(),
        }
    }

    /// Readies a crossing that has drained for another load.
    pub fn restart(&mut self, load: Load) {
        for receiver in &mut self.receivers {
            let input = load.circuit.graph.input(receiver.sink);
            receiver.restart(input.first_tokens().len() as u32);
        }
        self.state = CrossingState::new(self.credits);
        self.opens = load.at + self.opens_after;
    }

    pub fn state(&self, cycle: u64) -> CrossingState {
        CrossingState {
            outbox: self.outbox.tokens(cycle),
            ..self.state.clone()
        }
    }

    /// Whether it has a token or credits to send.
    pub fn is_busy(&mut self) -> bool {
        let has_token = !self.outbox.slot().stamp().is_empty();
        (has_token && self.state.credits > 0) || self.credits_to_return().is_some()
    }

    /// Sends a token one way and credits the other, if it can. `crossing` is its own number.
    #[inline]
    pub fn send(
        &mut self,
        crossing: u32,
        network: &mut Network<Message>,
        wheel: &mut Wheel<Unit>,
        cycle: u64,
    ) {
        if self.outbox.has_token(cycle) && self.state.credits > 0 && cycle >= self.opens {
            let token = Message::Token {
                crossing,
                number: self.state.sent,
                value: self.outbox.slot().value.get(),
            };
            self.outbox.pass_and_wake(Clock::at(cycle), wheel);
            network.send(self.sending_tile, self.receiving_tile, 1, token);
            self.state.sent += 1;
            self.state.credits -= 1;
        }
        if let Some(count) = self.credits_to_return() {
            self.state.unreturned -= count;
            let credits = Message::Credits { crossing, count };
            network.send(self.receiving_tile, self.sending_tile, 1, credits);
        }
    }

    /// Returns the number of free credits, if they make a batch. A credit is free once its token
    /// has moved on into every consumer's own queue.
    #[inline]
    fn credits_to_return(&mut self) -> Option<u32> {
        let beyond_batch = self.state.unreturned.checked_sub(self.credit_batch)?;
        let mut backlog = 0;
        for receiver in &mut self.receivers {
            backlog = backlog.max(receiver.backlog());
        }
        (backlog <= beyond_batch).then(|| self.state.unreturned - backlog)
    }

    pub fn receive_token(&mut self, number: u64, value: u64, wheel: &mut Wheel<Unit>, cycle: u64) {
        self.state.receive(number, value, |value| {
            for receiver in &mut self.receivers {
                receiver.fill.slot().value.set(value);
                receiver.fill.pass_and_wake(Clock::at(cycle), wheel);
                receiver.held += 1;
            }
        });
    }

    pub fn receive_credits(&mut self, count: u32) {
        self.state.credits += count;
    }
}
