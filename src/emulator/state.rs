//! The machine between two cycles, in a form that belongs to no engine.
//!
//! Invariant: no time in it lies before `State::cycle`, but for faults and the cache's lines. So two engines that
//! agree on a run give equal states.

use cranelift_entity::PrimaryMap;

use super::{Jitter, Memory};
use crate::graph::Node;
use crate::value::ExceptionKind;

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
}

#[derive(Clone, Debug, Default, PartialEq)]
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

#[derive(Clone, Debug, PartialEq)]
pub enum InputState {
    Unused,
    Immediate(u64),
    /// Oldest first, with those that are still on their way.
    Channel(Vec<Token>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Token {
    pub value: u64,
    /// The first cycle in which its consumer can use it.
    pub arrives: u64,
}

/// What an operator remembers between firings.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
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

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Access {
    /// Its place in [`Memory::pages`]. An empty stream has none, and only takes its turn to send `done`.
    pub address: Option<u64>,
    pub value: u64,
    pub expected: u64,
    pub sends_done: bool,
}

/// The message of a halted operator.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    pub node: Node,
    pub cycle: u64,
    pub kind: ExceptionKind,
    /// The operator's inputs. A memory operator gives its index and length for `out-of-bounds`, and else the address.
    pub operands: Vec<u64>,
}
