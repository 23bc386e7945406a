//! The way from one output to its consumers in one other tile, under end-to-end credits.
//!
//! A token is sent only with a credit, which stands for a slot at the far end, so no packet ever waits for an operator.

use serde::{Deserialize, Serialize};

use crate::machine::config::Circuit;
use crate::machine::graph::{Input, Output, Sink};
use crate::machine::operator::{Operator, Width};
use crate::sim::emulator::Token;

/// An interface has the input queue of any plain operator.
const INTERFACE: Operator = Operator::All(Width::Word);

pub struct Crossing {
    pub from: Output,
    pub sender: u32,
    pub receiver: u32,
    /// Each with the tokens that it holds at no cost in credits: its own queue, or its first tokens.
    pub sinks: Vec<(Sink, u32)>,
    /// The room of the producer's channel to its tile's interface.
    pub outbox_capacity: u32,
    /// The cycle from which every consumer is configured.
    pub opens: u64,
    pub credits: u32,
}

impl Crossing {
    /// There must be a sink.
    pub(super) fn new(circuit: &Circuit, from: Output, sinks: Vec<Sink>) -> Crossing {
        let (graph, fabric) = (&circuit.graph, &circuit.fabric);
        let own = |&sink: &Sink| {
            let first = if let Input::Channel { first, .. } = graph.input(sink) {
                first.len() as u32
            } else {
                0
            };
            (
                sink,
                fabric
                    .queue(graph.nodes[sink.node].operator, graph.width(from))
                    .max(first),
            )
        };
        let producer = graph.nodes[from.node].operator;
        Crossing {
            from,
            sender: circuit.tile(from.node),
            receiver: circuit.tile(sinks[0].node),
            outbox_capacity: fabric.channel_capacity(producer, from.port, INTERFACE, 0),
            opens: sinks
                .iter()
                .map(|sink| circuit.elements[sink.node].configured_at)
                .max()
                .unwrap_or(0),
            sinks: sinks.iter().map(own).collect(),
            credits: fabric.network.credits,
        }
    }

    /// Credits go back in packets of at least so many.
    pub fn batch(&self) -> u32 {
        self.credits.div_ceil(4)
    }
}

/// Invariant: its credits, those in packets, those unreturned and its tokens on their way add up to the crossing's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CrossingState {
    /// The tokens that are yet to be sent, oldest first.
    pub outbox: Vec<Token>,
    /// The sender's.
    pub credits: u32,
    /// The numbers of the next token to be sent, and of the next that the consumers are to get.
    pub sent: u64,
    pub delivered: u64,
    /// The numbers and values of tokens that have overtaken an earlier one.
    pub early: Vec<(u64, u64)>,
    /// The credits of delivered tokens that the receiver still has.
    pub unreturned: u32,
}

impl CrossingState {
    pub(super) fn new(crossing: &Crossing) -> CrossingState {
        let credits = crossing.credits;
        CrossingState {
            outbox: Vec::new(),
            credits,
            sent: 0,
            delivered: 0,
            early: Vec::new(),
            unreturned: 0,
        }
    }

    /// Takes a token from the network, and hands on those that are now in order.
    pub fn receive(&mut self, number: u64, value: u64, mut deliver: impl FnMut(u64)) {
        self.early.push((number, value));
        while let Some(at) = self
            .early
            .iter()
            .position(|&(number, _)| number == self.delivered)
        {
            deliver(self.early.swap_remove(at).1);
            self.delivered += 1;
            self.unreturned += 1;
        }
    }

    /// Those that have left the producer and not reached the consumers.
    pub fn tokens_on_their_way(&self) -> u64 {
        self.outbox.len() as u64 + (self.sent - self.delivered)
    }
}
