//! The graph's data types.
//!
//! `.csab` and `.csas` files hold these types, so their fields and variants must keep their order.

use std::sync::Arc;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use serde::{Deserialize, Serialize};

use super::phases::Phase;
use crate::base::source::{CallPath, Span};
use crate::base::value::{Argument, FormatError, FormatString, ScalarType, Signature};
use crate::machine::operator::{MAX_OUTPUTS, Operator, Width, memory_port};

/// One operator of a graph.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Node(u32);
entity_impl!(Node, "n");

/// An array that is not a parameter: a table, a fresh array or a stack.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Storage(u32);
entity_impl!(Storage, "s");

/// A loop of the graph. `SourceMap` says which loop of the source it comes from.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Graph {
    pub nodes: PrimaryMap<Node, NodeData>,
    pub signature: Signature,
    pub storages: PrimaryMap<Storage, StorageData>,
    /// The loops, each after its parent. They guide the mapper and the wording of
    /// messages, and never change a result.
    pub loops: PrimaryMap<Loop, LoopData>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NodeData {
    pub operator: Operator,
    /// What feeds each of `operator.inputs()`.
    pub inputs: Vec<Input>,
    /// The storage that a scratchpad operator accesses. All operators on one storage share a PE.
    pub scratchpad: Option<Storage>,
    pub debug: DebugInfo,
}

impl NodeData {
    /// Returns the format string of a `print` operator. One that has no note writes a line.
    pub fn format_string(&self) -> Result<FormatString, FormatError> {
        FormatString::parse_compiled(self.debug.note.as_deref().unwrap_or("{}\n"))
    }
}

/// Where an operator comes from in the source, and the text that the host needs for it. None of it
/// changes what the fabric does.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DebugInfo {
    pub span: Option<Span>,
    /// Text for the message of a failed check; see `value::Check`. For a `print`, it is the format
    /// string.
    pub note: Option<String>,
    /// The innermost loop in whose iterations the operator fires. The operators that steer a loop,
    /// such as its `seq`, `carry` and `repeat`, are inside that loop.
    pub inside: Option<Loop>,
    /// The ways in which calls lead to an operator that can raise. Files hold them apart, as
    /// `StoredCalls`.
    #[serde(skip)]
    pub call_paths: Arc<[CallPath]>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Input {
    Unused,
    /// A word that is always present, and that a firing does not use up.
    Immediate(Word),
    /// A queue that starts with the tokens `first`. Without a producer, it never gets more.
    Channel {
        from: Option<Output>,
        first: Vec<Word>,
    },
}

impl Input {
    /// Returns a channel from `output` that starts empty.
    pub fn from(output: Output) -> Input {
        Input::Channel {
            from: Some(output),
            first: Vec::new(),
        }
    }

    pub fn producer(&self) -> Option<Output> {
        match self {
            Input::Channel { from, .. } => *from,
            _ => None,
        }
    }

    /// Returns the tokens that a channel starts with. Any other input has none.
    pub fn first_tokens(&self) -> &[Word] {
        match self {
            Input::Channel { first, .. } => first,
            _ => &[],
        }
    }

    /// Returns the immediate, or the first tokens.
    pub fn words(&self) -> &[Word] {
        match self {
            Input::Immediate(word) => std::slice::from_ref(word),
            _ => self.first_tokens(),
        }
    }

    /// Returns how many tokens may be left here when the graph has drained.
    ///
    /// A channel with a producer may end with as many tokens as it started with: that is how a loop
    /// is left ready to run again. Any other channel must be empty.
    pub fn resting_tokens(&self) -> usize {
        match self.producer() {
            Some(_) => self.first_tokens().len(),
            None => 0,
        }
    }

    pub fn is_channel(&self) -> bool {
        matches!(self, Input::Channel { .. })
    }
}

/// The value of an immediate or of a first token. The host fills it in when it loads the graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Word {
    Const(u64),
    Argument(Argument),
    /// The address at which a storage starts, which is 0 for a scratchpad.
    Address(Storage),
    /// How many elements a storage holds.
    Capacity(Storage),
    /// The word that `keep.N` latched last in an earlier run of any phase, or else 0.
    Kept(u32),
    /// The number of a phase, or of `Phase::END`.
    Phase(Phase),
}

/// Names one output of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Output {
    pub node: Node,
    pub port: u8,
}

/// Names one input of a node, and so also the channel that feeds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Sink {
    pub node: Node,
    pub port: u8,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StorageData {
    pub element: ScalarType,
    /// The size in elements. Storages without one share equally the memory that is left over.
    pub capacity: Option<u64>,
    /// The storage's first bytes at launch. The rest are zero.
    pub contents: Vec<u8>,
    /// Whether it lives in a storage PE and not in memory.
    pub scratchpad: bool,
    pub span: Option<Span>,
}

impl StorageData {
    /// Returns the size in bytes, if there is one. It saturates, since a file may give any size.
    pub fn capacity_bytes(&self) -> Option<u64> {
        Some(self.capacity?.saturating_mul(self.element.bytes() as u64))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LoopData {
    pub parent: Option<Loop>,
    pub span: Span,
    /// The number of iterations, where the compiler knows it.
    pub trips: Option<u64>,
}

impl Graph {
    /// Returns the storage that all fresh arrays share, if there is one. It is made of bytes, and
    /// no other storage takes a share of the free memory.
    pub fn heap(&self) -> Option<Storage> {
        let mut shares = self.storages.iter().filter(|(_, it)| it.capacity.is_none());
        let (storage, data) = shares.next()?;
        (data.element == ScalarType::U8 && shares.next().is_none()).then_some(storage)
    }

    /// Returns whether `print` operators reach the log through this storage.
    pub fn is_log(&self, storage: Storage) -> bool {
        let base = Input::Immediate(Word::Address(storage));
        let mut prints = self.nodes.values().filter(|it| it.operator.is_print());
        prints.any(|print| print.inputs[memory_port::BASE] == base)
    }

    /// Returns both ends of every channel that has a producer, in the order of the sinks. The
    /// mapper numbers channels by their position here.
    pub fn channels(&self) -> impl Iterator<Item = (Output, Sink)> {
        self.nodes.iter().flat_map(|(node, data)| {
            let inputs = data.inputs.iter().enumerate();
            inputs.filter_map(move |(port, input)| {
                let port = port as u8;
                Some((input.producer()?, Sink { node, port }))
            })
        })
    }

    pub fn input(&self, sink: Sink) -> &Input {
        &self.nodes[sink.node].inputs[usize::from(sink.port)]
    }

    /// Returns the sinks that each output of each node feeds.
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

    /// Returns the number of operators that users are told. Buffers only hold tokens, so they do
    /// not count.
    pub fn operator_count(&self) -> usize {
        self.nodes
            .values()
            .filter(|node| !matches!(node.operator, Operator::Buffer(..)))
            .count()
    }
}
