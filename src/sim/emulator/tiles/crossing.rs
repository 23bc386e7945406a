//! A *crossing* carries the tokens of one output to its consumers in one other tile.
//!
//! It uses end-to-end credits. A token is sent only with a credit, which stands for a free slot at
//! the far end, so no packet ever waits in the network for an operator. Tokens are numbered,
//! because the network may reorder them.

use serde::{Deserialize, Serialize};

use crate::machine::config::Circuit;
use crate::machine::graph::{Input, Output, Sink};
use crate::machine::operator::{Operator, Width};
use crate::sim::emulator::token::Token;

/// A sending interface has the input queue of any plain operator, such as this one.
const INTERFACE: Operator = Operator::All(Width::Word);

pub struct Crossing {
    pub from: Output,
    pub sending_tile: u32,
    pub receiving_tile: u32,
    /// There is at least one.
    pub consumers: Vec<Consumer>,
    /// The capacity of the *outbox*: the channel from the producer to its own tile's interface.
    pub outbox_capacity: u32,
    /// The cycle from which every consumer is configured, counted from the start of the load.
    pub opens: u64,
    pub credits: u32,
}

pub struct Consumer {
    pub sink: Sink,
    /// How many tokens it holds at no cost in credits: its own queue, or its first tokens if those
    /// are more.
    pub own_slots: u32,
}

impl Consumer {
    fn new(circuit: &Circuit, from: Output, sink: Sink) -> Consumer {
        let graph = &circuit.graph;
        let first_tokens = match graph.input(sink) {
            Input::Channel { first, .. } => first.len() as u32,
            Input::Unused | Input::Immediate(_) => 0,
        };
        let operator = graph.nodes[sink.node].operator;
        let queue = circuit.fabric.queue(operator, graph.width(from));
        Consumer {
            sink,
            own_slots: queue.max(first_tokens),
        }
    }
}

impl Crossing {
    /// `sinks` must all lie in one tile, and there must be at least one.
    pub(super) fn new(circuit: &Circuit, from: Output, sinks: &[Sink]) -> Crossing {
        let fabric = &circuit.fabric;
        let producer = circuit.graph.nodes[from.node].operator;
        let consumers = sinks.iter().map(|&sink| Consumer::new(circuit, from, sink));
        let configured_at = |sink: &Sink| circuit.elements[sink.node].configured_at;
        Crossing {
            from,
            sending_tile: circuit.tile(from.node),
            receiving_tile: circuit.tile(sinks[0].node),
            consumers: consumers.collect(),
            outbox_capacity: fabric.channel_capacity(producer, from.port, INTERFACE, 0),
            opens: sinks.iter().map(configured_at).max().unwrap_or(0),
            credits: fabric.network.credits,
        }
    }

    pub fn feeds(&self, sink: Sink) -> bool {
        self.consumers.iter().any(|consumer| consumer.sink == sink)
    }

    /// Returns the fewest credits that go back in one packet.
    pub fn credit_batch(&self) -> u32 {
        self.credits.div_ceil(4)
    }
}

/// Invariant: `credits`, `unreturned`, the credits in packets and the tokens that are sent but not
/// delivered add up to `Crossing::credits`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CrossingState {
    /// The tokens that are yet to be sent, oldest first.
    pub outbox: Vec<Token>,
    /// The credits that the sender has.
    pub credits: u32,
    /// How many tokens have been sent, which is the number of the next.
    pub sent: u64,
    /// How many tokens the consumers have been given, which is the number of the next.
    pub delivered: u64,
    pub early: Vec<EarlyToken>,
    /// The credits of delivered tokens that the receiver has not yet sent back.
    pub unreturned: u32,
}

/// A token that waits at the receiver, because it has overtaken an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct EarlyToken {
    pub number: u64,
    pub value: u64,
}

impl CrossingState {
    pub fn new(credits: u32) -> CrossingState {
        CrossingState {
            outbox: Vec::new(),
            credits,
            sent: 0,
            delivered: 0,
            early: Vec::new(),
            unreturned: 0,
        }
    }

    /// Takes a token from the network, and delivers the values of those that are now in order.
    pub fn receive(&mut self, number: u64, value: u64, mut deliver: impl FnMut(u64)) {
        self.early.push(EarlyToken { number, value });
        while let Some(position) = self.next_to_deliver() {
            deliver(self.early.swap_remove(position).value);
            self.delivered += 1;
            self.unreturned += 1;
        }
    }

    /// Returns the position in `early` of the token whose turn has come.
    pub fn next_to_deliver(&self) -> Option<usize> {
        let mut tokens = self.early.iter();
        tokens.position(|token| token.number == self.delivered)
    }

    /// Counts the tokens that have left the producer and not yet reached the consumers.
    pub fn tokens_on_their_way(&self) -> u64 {
        self.outbox.len() as u64 + (self.sent - self.delivered)
    }
}
