//! Carries the tokens of a crossing from the producer's tile to the consumers' tile.
//!
//! ```text
//! producer -> outbox ring -> sending interface -> packets -> receiving interface -> rings
//!                                   ^------------- credits -----------'
//! ```

use super::rings::TileChannels;
use crate::machine::network::Sender;
use crate::sim::emulator::live::shared::Shared;
use crate::sim::emulator::live::unit::Unit;
use crate::sim::emulator::state::Load;
use crate::sim::emulator::tiles::{Crossing, CrossingState, Message};
use crate::sim::emulator::token::Token;

pub struct LiveCrossing {
    /// Its position in `Plan::crossings`.
    number: usize,
    /// Its `outbox` is empty, because those tokens are in a channel.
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
        number: usize,
        crossing: &Crossing,
        state: &CrossingState,
        loaded_at: u64,
    ) -> LiveCrossing {
        LiveCrossing {
            number,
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
        self.state = CrossingState::new(self.credits);
        self.opens = load.at + self.opens_after;
    }

    pub fn state(&self, outbox: Vec<Token>) -> CrossingState {
        CrossingState {
            outbox,
            ..self.state.clone()
        }
    }

    /// Whether it has a token or credits to send.
    pub fn is_busy(&self, has_token: bool, channels: &mut impl TileChannels) -> bool {
        (has_token && self.state.credits > 0) || self.credits_to_return(channels).is_some()
    }

    /// Sends a token one way and credits the other, if it can.
    #[inline]
    pub fn send(
        &mut self,
        network: &mut Sender<Message>,
        channels: &mut impl TileChannels,
        shared: &mut Shared<Unit>,
        cycle: u64,
    ) {
        let crossing = self.number as u32;
        if self.state.credits > 0
            && cycle >= self.opens
            && let Some(value) = channels.take_outgoing(self.number, shared, cycle)
        {
            let token = Message::Token {
                crossing,
                number: self.state.sent,
                value,
            };
            network.send(self.sending_tile, self.receiving_tile, 1, token);
            self.state.sent += 1;
            self.state.credits -= 1;
        }
        if let Some(count) = self.credits_to_return(channels) {
            self.state.unreturned -= count;
            let credits = Message::Credits { crossing, count };
            network.send_reply(self.receiving_tile, self.sending_tile, 1, credits);
        }
    }

    /// Returns the number of free credits, if they make a batch. A credit is free once its token
    /// has moved on into every consumer's own queue.
    #[inline]
    fn credits_to_return(&self, channels: &mut impl TileChannels) -> Option<u32> {
        let beyond_batch = self.state.unreturned.checked_sub(self.credit_batch)?;
        let backlog = channels.backlog(self.number);
        (backlog <= beyond_batch).then(|| self.state.unreturned - backlog)
    }

    /// Calls `deliver` with the value of each token that is now in order.
    pub fn receive_token(&mut self, number: u64, value: u64, deliver: impl FnMut(u64)) {
        self.state.receive(number, value, deliver);
    }

    pub fn receive_credits(&mut self, count: u32) {
        self.state.credits += count;
    }
}
