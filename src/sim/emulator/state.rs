//! The machine between two cycles, in a form that belongs to no engine.
//!
//! Invariant: no time in it lies before `State::cycle`, but for faults and the cache's lines. So two engines that
//! agree on a run give equal states.
//!
//! The parts of a state are written to `.csas` files in the order of their fields and variants.

use cranelift_entity::PrimaryMap;
use serde::{Deserialize, Serialize};

use super::tiles::{Plan, TileState};
use super::{Jitter, Memory};
use crate::base::value::ExceptionKind;
use crate::machine::config::Circuit;
use crate::machine::graph::{Node, Output, Sink};
use crate::machine::operator::memory_port::DONE;

#[derive(Clone, Debug, PartialEq)]
pub struct State {
    /// The next cycle to run.
    pub cycle: u64,
    pub firings: u64,
    pub operators: PrimaryMap<Node, OperatorState>,
    /// One for each halted operator, by cycle and then by node.
    pub faults: Vec<Fault>,
    pub memory: Memory,
    pub jitter: Option<Jitter>,
    /// For a circuit that is tiled.
    pub tiles: Option<TileState>,
}

impl State {
    pub fn input(&self, sink: Sink) -> &InputState {
        &self.operators[sink.node].inputs[usize::from(sink.port)]
    }

    /// `None` unless `sink` is a channel.
    pub fn channel_mut(&mut self, sink: Sink) -> Option<&mut Vec<Token>> {
        match &mut self.operators[sink.node].inputs[usize::from(sink.port)] {
            InputState::Channel(tokens) => Some(tokens),
            _ => None,
        }
    }

    /// Sends a token as a firing would, whose latency ends in the cycle `leaves`. The output must have room.
    pub fn send(&mut self, circuit: &Circuit, output: Output, value: u64, leaves: u64) {
        for (_, sink) in circuit
            .graph
            .channels()
            .filter(|&(from, sink)| from == output && !circuit.crosses(sink))
        {
            let token = Token {
                value,
                arrives: leaves + u64::from(circuit.link(sink).stages),
            };
            self.channel_mut(sink)
                .expect("it has a producer")
                .push(token);
        }
        let Some((tiles, plan)) = self.tiles.as_mut().zip(Plan::of(circuit)) else {
            return;
        };
        for (own, _) in tiles
            .crossings
            .iter_mut()
            .zip(&plan.crossings)
            .filter(|(_, it)| it.from == output)
        {
            own.outbox.push(Token {
                value,
                arrives: leaves,
            });
        }
    }

    /// The tokens that were sent to `sink` and not yet taken, those in the packet network too.
    pub fn tokens_sent(&self, circuit: &Circuit, sink: Sink) -> u64 {
        let crossing = Plan::of(circuit).and_then(|plan| {
            self.tiles
                .as_ref()?
                .crossings
                .get(plan.crossing_into(sink)?)
        });
        self.input(sink).tokens().len() as u64
            + crossing.map_or(0, |crossing| crossing.tokens_on_their_way())
    }

    /// The slots of the channel into `sink` that are held for replies. Between tiles, the outbox holds them instead.
    pub fn reserved_in(&self, circuit: &Circuit, sink: Sink) -> usize {
        let near = circuit
            .graph
            .input(sink)
            .producer()
            .filter(|_| !circuit.crosses(sink));
        near.map_or(0, |from| self.replies_to_come(from))
    }

    /// How many slots of the channels from an output are held for accesses that are not yet granted.
    pub fn replies_to_come(&self, from: Output) -> usize {
        let waiting = self.operators[from.node].waiting.iter();
        waiting
            .filter(|access| {
                if from.port == DONE {
                    access.sends_done
                } else {
                    access.address.is_some()
                }
            })
            .count()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct OperatorState {
    pub inputs: Vec<InputState>,
    pub activity: Activity,
    /// Cycles until a `reduce` may fire again.
    pub busy_for: u64,
    /// Accesses that were issued and not yet granted, oldest first. Each holds room for what it will send.
    pub waiting: Vec<Access>,
    /// The cycles in which the granted accesses that are still in flight are answered, oldest first.
    pub replies: Vec<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum InputState {
    Unused,
    Immediate(u64),
    /// Oldest first, with those that are still on their way.
    Channel(Vec<Token>),
}

impl InputState {
    /// None, unless it is a channel.
    pub fn tokens(&self) -> &[Token] {
        if let InputState::Channel(tokens) = self {
            tokens
        } else {
            &[]
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Token {
    pub value: u64,
    /// The first cycle in which its consumer can use it.
    pub arrives: u64,
}

/// What an operator remembers between firings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Activity {
    #[default]
    AtRest,
    /// A `carry` or a `hold` inside its loop.
    Looping,
    Counting {
        next: u64,
        step: u64,
        left: u64,
    },
    Striding {
        next: u64,
        step: u64,
    },
    Reducing {
        accumulator: u64,
    },
    Streaming {
        next: u64,
        step: u64,
        left: u64,
        base: u64,
        length: u64,
    },
    /// A `result` that has its word.
    Given(u64),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Access {
    /// Its place in [`Memory::pages`]. An empty stream has none, and only takes its turn to send `done`.
    pub address: Option<u64>,
    pub value: u64,
    pub expected: u64,
    pub sends_done: bool,
}

impl Access {
    /// Stands for a call of a cluster operator, whose operands are with the interconnect.
    pub const CALL: Access = Access {
        address: Some(0),
        value: 0,
        expected: 0,
        sends_done: true,
    };
}

/// The message of a halted operator.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fault {
    pub node: Node,
    pub cycle: u64,
    pub kind: ExceptionKind,
    /// The operator's inputs. A memory operator gives its index and length for `out-of-bounds`, and else the address.
    /// A soft error gives the token and the number of its input.
    pub operands: Vec<u64>,
}
