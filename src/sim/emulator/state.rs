//! The machine between two cycles, as plain data that belongs to no engine.
//!
//! Invariant: no time in a state lies before `State::cycle`, except in `loaded_at`, the faults and
//! the cache's lines. A token that arrived earlier is dated the current cycle. So two engines that
//! agree on a run give equal states.
//!
//! A `.csas` file stores these types in the order of their fields and variants, so that order must
//! not change.

use cranelift_entity::PrimaryMap;
use serde::{Deserialize, Serialize};

use super::jitter::Jitter;
use super::memory::Memory;
use super::tiles::{Plan, TileState};
use super::token::Token;
use crate::base::value::ExceptionKind;
use crate::machine::config::Circuit;
use crate::machine::graph::{Input, Node, Output, Sink, Word};
use crate::machine::operator::memory_port::DONE;

#[derive(Clone, Debug, PartialEq)]
pub struct State {
    /// The next cycle to run.
    pub cycle: u64,
    /// The cycle from which the circuit's configuration streams in. It is still to come while the
    /// host reads the latched words of the phase before.
    pub loaded_at: u64,
    pub firings: u64,
    pub operators: PrimaryMap<Node, OperatorState>,
    /// One for each halted operator, sorted by cycle and then by node.
    pub faults: Vec<Fault>,
    pub memory: Memory,
    pub jitter: Option<Jitter>,
    /// `None` unless the circuit is tiled.
    pub tiles: Option<TileState>,
}

/// A circuit that is about to stream into an empty fabric.
#[derive(Clone, Copy)]
pub struct Load<'a> {
    pub circuit: &'a Circuit,
    /// As [`State::loaded_at`].
    pub at: u64,
    /// Gives the value of each immediate and first token. From one load of a circuit to the next,
    /// only the values of kept words may differ.
    pub value_of: &'a dyn Fn(Word) -> u64,
}

impl Load<'_> {
    /// Returns the first cycle in which an operator can fire. Its immediates and first tokens are
    /// part of its settings, and arrive with them.
    pub fn configured_at(&self, node: Node) -> u64 {
        self.at + self.circuit.elements[node].configured_at
    }

    /// Returns an operator at rest, with its immediates and the first tokens of its channels.
    fn first_state(&self, node: Node) -> OperatorState {
        let token = |&word: &Word| Token {
            value: (self.value_of)(word),
            arrives: self.configured_at(node),
        };
        let input_state = |input: &Input| match input {
            Input::Unused => InputState::Unused,
            Input::Immediate(word) => InputState::Immediate((self.value_of)(*word)),
            Input::Channel { first, .. } => InputState::Channel(first.iter().map(token).collect()),
        };
        let inputs = &self.circuit.graph.nodes[node].inputs;
        OperatorState {
            inputs: inputs.iter().map(input_state).collect(),
            ..OperatorState::default()
        }
    }
}

impl State {
    /// Returns the state in which a load starts, with no jitter and nothing counted yet.
    pub fn at_start_of(load: Load, memory: Memory) -> State {
        let nodes = load.circuit.graph.nodes.keys();
        State {
            cycle: load.at,
            loaded_at: load.at,
            firings: 0,
            operators: nodes.map(|node| load.first_state(node)).collect(),
            faults: Vec::new(),
            memory,
            jitter: None,
            tiles: Plan::of(load.circuit).map(|plan| plan.first_state()),
        }
    }

    pub fn input(&self, sink: Sink) -> &InputState {
        &self.operators[sink.node].inputs[usize::from(sink.port)]
    }

    /// Returns `None` unless `sink` is a channel.
    pub fn channel_mut(&mut self, sink: Sink) -> Option<&mut Vec<Token>> {
        match &mut self.operators[sink.node].inputs[usize::from(sink.port)] {
            InputState::Channel(tokens) => Some(tokens),
            _ => None,
        }
    }

    /// Sends a token as would a firing whose latency ends in the cycle `leaves`. Every channel of
    /// the output must have a free slot.
    pub fn send(&mut self, circuit: &Circuit, output: Output, value: u64, leaves: u64) {
        for (from, sink) in circuit.graph.channels() {
            if from == output && !circuit.crosses(sink) {
                let arrives = leaves + u64::from(circuit.link(sink).stages);
                let tokens = self.channel_mut(sink).expect("it has a producer");
                tokens.push(Token { value, arrives });
            }
        }
        let Some((tiles, plan)) = self.tiles.as_mut().zip(Plan::of(circuit)) else {
            return;
        };
        for (crossing, crossing_state) in plan.crossings.iter().zip(&mut tiles.crossings) {
            if crossing.from == output {
                let arrives = leaves;
                crossing_state.outbox.push(Token { value, arrives });
            }
        }
    }

    /// Counts the tokens that were sent to `sink` and not yet taken, with those between tiles.
    pub fn tokens_sent(&self, circuit: &Circuit, sink: Sink) -> u64 {
        let in_channel = self.input(sink).tokens().len() as u64;
        in_channel + self.tokens_in_crossing(circuit, sink).unwrap_or(0)
    }

    fn tokens_in_crossing(&self, circuit: &Circuit, sink: Sink) -> Option<u64> {
        let number = Plan::of(circuit)?.crossing_into(sink)?;
        let crossing = self.tiles.as_ref()?.crossings.get(number)?;
        Some(crossing.tokens_on_their_way())
    }

    /// Counts the slots of the channel into `sink` that are reserved for replies. A channel between
    /// tiles has none, because its outbox holds them.
    pub fn reserved_in(&self, circuit: &Circuit, sink: Sink) -> usize {
        match circuit.graph.input(sink).producer() {
            Some(from) if !circuit.crosses(sink) => self.replies_to_come(from),
            _ => 0,
        }
    }

    /// Counts the accesses that are not yet granted and will send a token on the output `from`.
    pub fn replies_to_come(&self, from: Output) -> usize {
        let will_send = |access: &&Access| match from.port {
            DONE => access.sends_done,
            _ => access.address.is_some(),
        };
        let waiting = &self.operators[from.node].waiting;
        waiting.iter().filter(will_send).count()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct OperatorState {
    pub inputs: Vec<InputState>,
    pub activity: Activity,
    /// The cycles until a `reduce` or a `scan` may fire again.
    pub busy_for: u64,
    /// The accesses that are issued and not yet granted, oldest first. Each has reserved the slots
    /// for what it will send.
    pub waiting: Vec<Access>,
    /// For each granted access that is still in flight, the cycle of its reply, oldest first.
    pub replies: Vec<u64>,
    /// A snapshot stores this in a section of its own.
    #[serde(skip)]
    pub packed: PackedWord,
    /// How many accesses of this operator have left its load-store queue since the circuit was
    /// loaded. A snapshot stores this in a section of its own.
    #[serde(skip)]
    pub left_queue: u64,
}

/// The elements that a packed stream keeps at its port. Other operators have the default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PackedWord {
    /// The elements' bytes, as in memory. For a load, the first is the element that it sent last,
    /// and the others are still to be sent. For a store, all are still to be written.
    pub bits: u64,
    /// How many elements a store has gathered.
    pub gathered: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum InputState {
    Unused,
    Immediate(u64),
    /// The tokens, oldest first, including those that are still on their way.
    Channel(Vec<Token>),
}

impl InputState {
    /// Returns no tokens unless the input is a channel.
    pub fn tokens(&self) -> &[Token] {
        match self {
            InputState::Channel(tokens) => tokens,
            InputState::Unused | InputState::Immediate(_) => &[],
        }
    }
}

/// What an operator remembers between firings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Activity {
    #[default]
    AtRest,
    /// A `carry` or a `hold` inside its loop.
    Looping,
    /// A `seq` with `left` more counters to send.
    Counting { next: u64, step: u64, left: u64 },
    /// A `stride` inside its loop.
    Striding { next: u64, step: u64 },
    /// A `reduce` or a `scan` inside its loop.
    Reducing { accumulator: u64 },
    /// A stream with `left` more elements to access, of which the first has the index `next`.
    Streaming {
        next: u64,
        step: u64,
        left: u64,
        base: u64,
        length: u64,
    },
    /// A `result`, a `keep` or a `next` that has its word.
    Given(u64),
    /// An `ahead` that will send `owed` trues before it next needs a test. `tests` counts the true
    /// tests, up to the number that brings the lead to its most.
    Leading { owed: u64, tests: u64 },
    /// A `cursor` that will ask for `left` more values before it takes its first `go`.
    Fetching { left: u64 },
    /// A `cursor` inside its loop.
    Reading { value: u64 },
    /// A `cursor` whose loop has ended, with `left` more values to drop.
    Dropping { left: u64 },
    /// A `dispatch` with `live` threads in its loop. It is closed once the last task has come.
    Dispatching { live: u64, is_closed: bool },
}

/// A memory access that waits for its grant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Access {
    /// Its address in [`Memory::pages`]. An empty stream's access has none, and only waits its turn
    /// to send `done`. See also [`Access::SKIPPED`] and [`Access::READ_AHEAD`].
    pub address: Option<u64>,
    /// The operand of a store or an atomic. A packed store has the bytes of all its elements here.
    pub value: u64,
    /// What a compare-and-swap compares with, or how many elements a packed access moves.
    pub expected: u64,
    pub sends_done: bool,
}

impl Access {
    /// The top bit of a word, which no address in the pages has.
    pub const NOT_IN_MEMORY: u64 = 1 << 63;

    /// Stands for the address of a quiet load's element that is out of bounds. The access only
    /// waits its turn to send 0. In a load-store queue, it marks an access that is given up, which
    /// sends its `value`, and an announce that does not know its address.
    pub const SKIPPED: u64 = u64::MAX - 1;

    /// Stands for the address of a packed load's element that an earlier access reads. This access
    /// only waits its turn to send the element.
    pub const READ_AHEAD: u64 = u64::MAX - 2;

    /// Stands for a call of a cluster operator, whose operands are with the interconnect.
    pub const CALL: Access = Access {
        address: Some(0),
        value: 0,
        expected: 0,
        sends_done: true,
    };

    /// Returns its address, if it goes to memory.
    pub fn address_in_memory(&self) -> Option<u64> {
        self.address
            .filter(|&address| address < Access::NOT_IN_MEMORY)
    }
}

/// The exception that halted an operator.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fault {
    pub node: Node,
    pub cycle: u64,
    pub kind: ExceptionKind,
    /// The operator's inputs, with three exceptions. A `seq` leaves out `after`. A memory operator
    /// gives its index and length for `out-of-bounds`, and otherwise the address. A soft error
    /// gives the token and the number of its input.
    pub operands: Vec<u64>,
}
