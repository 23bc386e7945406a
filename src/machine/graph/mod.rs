//! Operators joined by channels.
//!
//! A channel is stored once, at the input that it feeds. `verify` checks all that the mapper and the
//! emulator rely on.

mod dot;
pub mod text;
pub mod throughput;
mod verify;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use serde::{Deserialize, Serialize};

pub use dot::{constants, dot};
pub use verify::verify;

use crate::base::source::Span;
use crate::base::value::{Argument, ScalarType, Signature};
use crate::machine::operator::{MAX_OUTPUTS, Operator, Width};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Node(u32);
entity_impl!(Node, "n");

/// An array that is not a parameter: a table, a fresh array or a stack.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Storage(u32);
entity_impl!(Storage, "s");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Graph {
    pub nodes: PrimaryMap<Node, NodeData>,
    pub signature: Signature,
    pub storages: PrimaryMap<Storage, StorageData>,
    /// The source's loops, parents first. They guide the mapper and the messages, and never change a result.
    pub loops: PrimaryMap<Loop, LoopData>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NodeData {
    pub operator: Operator,
    /// One for each of `operator.inputs()`.
    pub inputs: Vec<Input>,
    /// For an operator on a scratchpad, the storage that the scratchpad holds. Its operators share one PE.
    pub scratchpad: Option<Storage>,
    pub debug: DebugInfo,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DebugInfo {
    pub span: Option<Span>,
    /// For the message of a failed check; see `value::Check`.
    pub note: Option<String>,
    /// The innermost loop on whose iterations it fires. A loop's own `seq`, `carry`, `repeat`… are inside it.
    pub inside: Option<Loop>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Input {
    Unused,
    /// Always there, and never used up.
    Immediate(Word),
    /// A queue that starts with the tokens `first`. Without a producer, it never gets more.
    Channel {
        from: Option<Output>,
        first: Vec<Word>,
    },
}

impl Input {
    pub fn from(output: Output) -> Input {
        Input::Channel {
            from: Some(output),
            first: Vec::new(),
        }
    }

    pub fn producer(&self) -> Option<Output> {
        if let Input::Channel { from, .. } = self {
            *from
        } else {
            None
        }
    }

    pub fn is_channel(&self) -> bool {
        matches!(self, Input::Channel { .. })
    }
}

/// A word in a configuration. The host patches in all but constants, at launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Word {
    Const(u64),
    Argument(Argument),
    /// Where a storage starts: 0 if it is a scratchpad.
    Address(Storage),
    /// How many elements a storage holds.
    Capacity(Storage),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Output {
    pub node: Node,
    pub port: u8,
}

/// An input, and so also the channel that feeds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Sink {
    pub node: Node,
    pub port: u8,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StorageData {
    pub element: ScalarType,
    /// In elements. Storages without one share equally the memory that all others leave.
    pub capacity: Option<u64>,
    /// Its first bytes at launch. The rest are zero.
    pub contents: Vec<u8>,
    /// Whether it lives in a storage PE and not in memory.
    pub scratchpad: bool,
    pub span: Option<Span>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LoopData {
    pub parent: Option<Loop>,
    pub span: Span,
    /// The number of iterations, where the compiler knows it.
    pub trips: Option<u64>,
}

impl Graph {
    /// Every channel that has a producer.
    pub fn channels(&self) -> impl Iterator<Item = (Output, Sink)> {
        self.nodes.iter().flat_map(|(node, data)| {
            let sinks = data.inputs.iter().enumerate();
            sinks.filter_map(move |(port, input)| {
                Some((
                    input.producer()?,
                    Sink {
                        node,
                        port: port as u8,
                    },
                ))
            })
        })
    }

    pub fn input(&self, sink: Sink) -> &Input {
        &self.nodes[sink.node].inputs[usize::from(sink.port)]
    }

    /// The sinks of each node's outputs.
    pub fn consumers(&self) -> SecondaryMap<Node, [Vec<Sink>; MAX_OUTPUTS]> {
        let mut consumers: SecondaryMap<Node, [Vec<Sink>; MAX_OUTPUTS]> = SecondaryMap::new();
        for (from, sink) in self.channels() {
            consumers[from.node][usize::from(from.port)].push(sink);
        }
        consumers
    }

    pub fn width(&self, output: Output) -> Width {
        self.nodes[output.node].operator.output_width(output.port)
    }

    /// The number that users are told: buffers only hold tokens, so they do not count.
    pub fn operator_count(&self) -> usize {
        self.nodes
            .values()
            .filter(|node| !matches!(node.operator, Operator::Buffer(..)))
            .count()
    }
}
