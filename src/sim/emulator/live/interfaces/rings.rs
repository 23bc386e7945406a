//! The interfaces' ends of the channels on their own tiles.
//!
//! The sending interface is the consumer of a crossing's *outbox*, and the receiving interface is
//! the producer of each consumer's channel. Those channels have a slot for every credit, so a token
//! that arrives always finds a free slot.

use crate::machine::graph::Sink;
use crate::sim::emulator::live::ring::{Clock, End};
use crate::sim::emulator::live::shared::Shared;
use crate::sim::emulator::live::unit::Unit;
use crate::sim::emulator::state::Load;

/// What the interfaces do to the channels of whichever engine is running. A crossing is given by
/// its number.
pub trait TileChannels {
    /// Takes the first token of an outbox, if that has arrived.
    fn take_outgoing(
        &mut self,
        crossing: usize,
        shared: &mut Shared<Unit>,
        cycle: u64,
    ) -> Option<u64>;

    /// Returns the most tokens that do not fit a consumer's own queue yet.
    fn backlog(&mut self, crossing: usize) -> u32;

    /// Sends a token to each consumer, for the next cycle.
    fn deliver(&mut self, crossing: usize, value: u64, shared: &mut Shared<Unit>, cycle: u64);

    /// Answers a port's oldest access in the next cycle.
    fn answer(&mut self, port_number: usize, word: u64, shared: &mut Shared<Unit>, cycle: u64);
}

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

pub struct CrossingRings {
    /// The consumer's end of the outbox.
    pub outbox: End<Unit>,
    pub receivers: Vec<Receiver>,
}

impl CrossingRings {
    /// Readies the rings of a circuit that has drained for another load.
    pub fn restart(&mut self, load: Load) {
        for receiver in &mut self.receivers {
            let input = load.circuit.graph.input(receiver.sink);
            receiver.restart(input.first_tokens().len() as u32);
        }
    }

    /// Brings the followers up to date after the rings were refilled.
    pub fn recount(&mut self) {
        for receiver in &mut self.receivers {
            let consumer = &receiver.fill.peer.inputs[usize::from(receiver.sink.port)];
            receiver.follower.move_to(consumer.slot());
            receiver.held = consumer.token_count() as u32;
        }
    }
}

impl TileChannels for Vec<CrossingRings> {
    #[inline]
    fn take_outgoing(
        &mut self,
        crossing: usize,
        shared: &mut Shared<Unit>,
        cycle: u64,
    ) -> Option<u64> {
        let outbox = &self[crossing].outbox;
        outbox.has_token(cycle).then(|| {
            let value = outbox.slot().value.get();
            outbox.pass_and_wake(Clock::at(cycle), &mut shared.wheel);
            value
        })
    }

    #[inline]
    fn backlog(&mut self, crossing: usize) -> u32 {
        let receivers = self[crossing].receivers.iter_mut();
        receivers.map(Receiver::backlog).max().unwrap_or(0)
    }

    fn deliver(&mut self, crossing: usize, value: u64, shared: &mut Shared<Unit>, cycle: u64) {
        for receiver in &mut self[crossing].receivers {
            receiver.fill.slot().value.set(value);
            receiver
                .fill
                .pass_and_wake(Clock::at(cycle), &mut shared.wheel);
            receiver.held += 1;
        }
    }

    fn answer(&mut self, port_number: usize, word: u64, shared: &mut Shared<Unit>, cycle: u64) {
        shared.answer(port_number, word, cycle + 1);
    }
}
