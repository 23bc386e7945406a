//! A crossing's two interfaces: one is the consumer of the producer's ring, and the other fills the consumers' rings.

use super::super::ring::{Clock, End};
use super::super::wheel::Wheel;
use crate::machine::network::Network;
use crate::sim::emulator::tiles::{Crossing, CrossingState, Message};

pub struct Receiver {
    pub fill: End,
    /// It trails the consumer's end, to count what that has taken.
    pub watch: End,
    /// The tokens between `watch` and `fill`.
    pub held: u32,
    /// As in `Crossing::sinks`.
    pub own: u32,
}

pub struct Channel {
    outbox: End,
    receivers: Vec<Receiver>,
    /// Its outbox is in the ring.
    state: CrossingState,
    sender: u32,
    receiver: u32,
    opens: u64,
    batch: u32,
}

impl Channel {
    pub fn new(
        crossing: &Crossing,
        state: &CrossingState,
        outbox: End,
        receivers: Vec<Receiver>,
    ) -> Channel {
        let (
            &Crossing {
                sender,
                receiver,
                opens,
                ..
            },
            batch,
        ) = (crossing, crossing.batch());
        let state = CrossingState {
            outbox: Vec::new(),
            ..state.clone()
        };
        Channel {
            outbox,
            receivers,
            state,
            sender,
            receiver,
            opens,
            batch,
        }
    }

    pub fn state(&self, cycle: u64) -> CrossingState {
        CrossingState {
            outbox: self.outbox.tokens(cycle),
            ..self.state.clone()
        }
    }

    pub fn is_busy(&mut self) -> bool {
        (self.state.credits > 0 && !self.outbox.slot().stamp().is_empty())
            || self.credits_to_return().is_some()
    }

    /// Sends a token one way and credits the other, if it can.
    #[inline]
    pub fn send(
        &mut self,
        crossing: u32,
        network: &mut Network<Message>,
        wheel: &mut Wheel,
        cycle: u64,
    ) {
        if self.outbox.has_token(cycle) && self.state.credits > 0 && cycle >= self.opens {
            let (number, value) = (self.state.sent, self.outbox.slot().value.get());
            self.outbox.pass_and_wake(Clock::at(cycle), wheel);
            network.send(
                self.sender,
                self.receiver,
                1,
                Message::Token {
                    crossing,
                    number,
                    value,
                },
            );
            self.state.sent += 1;
            self.state.credits -= 1;
        }
        if let Some(count) = self.credits_to_return() {
            self.state.unreturned -= count;
            network.send(
                self.receiver,
                self.sender,
                1,
                Message::Credits { crossing, count },
            );
        }
    }

    /// A credit is free once its token has moved on into every consumer's own queue.
    #[inline]
    fn credits_to_return(&mut self) -> Option<u32> {
        let spare = self.state.unreturned.checked_sub(self.batch)?;
        let mut backlog = 0;
        for receiver in &mut self.receivers {
            while receiver.held > 0 && receiver.watch.slot().stamp().is_empty() {
                receiver.watch.skip();
                receiver.held -= 1;
            }
            backlog = backlog.max(receiver.held.saturating_sub(receiver.own));
        }
        (backlog <= spare).then(|| self.state.unreturned - backlog)
    }

    pub fn receive(&mut self, number: u64, value: u64, wheel: &mut Wheel, cycle: u64) {
        self.state.receive(number, value, |value| {
            for receiver in &mut self.receivers {
                receiver.fill.slot().value.set(value);
                receiver.fill.pass_and_wake(Clock::at(cycle), wheel);
                receiver.held += 1;
            }
        });
    }

    pub fn credit(&mut self, count: u32) {
        self.state.credits += count;
    }
}
