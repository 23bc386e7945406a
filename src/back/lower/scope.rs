//! What lowering knows of a region and of a value, once they are part of a graph.

use cranelift_entity::entity_impl;

use crate::machine::graph::{Input, Loop, Node, Output, Word};

/// A region, seen as a rate: each value in a scope has one token each time the region runs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Scope(u32);
entity_impl!(Scope, "scope");

#[derive(Default)]
pub struct ScopeData {
    pub kind: ScopeKind,
    /// The innermost loop around the region, for profiles and for the mapper.
    pub inside: Option<Loop>,
    /// A signal that already has a token each time the region runs, if there is one.
    pub trigger: Option<Signal>,
    /// In a `While`'s header, the `hold` operators that still lack the loop's go stream.
    pub awaiting_go: Vec<Node>,
    /// In an interleaved loop's header, the `pick` operators that still lack a thread's context.
    pub awaiting_context: Vec<Node>,
    /// In a `While`'s header, the load-store queues that take entries in each of its runs.
    pub load_store_queues: Vec<u8>,
    /// In a `For`'s body, the token that the whole loop waits for.
    pub loop_start: Option<Signal>,
}

/// What a region is, which decides how a value enters it.
#[derive(Clone, Copy, Default)]
pub enum ScopeKind {
    /// The function's body, which runs once.
    #[default]
    Root,
    /// An arm of a branch, which takes its values from one output of `condition`'s switches.
    Arm {
        parent: Scope,
        condition: Signal,
        switch_output: u8,
    },
    /// The header of a `While`.
    Header { parent: Scope },
    /// The body of a loop. `go` has a true token for each iteration, and then a false one. Only a
    /// `While` has a `header`.
    Body {
        parent: Scope,
        go: Signal,
        header: Option<Gate>,
    },
    /// The header of an interleaved loop. It runs once for each *visit*: one thread's way round.
    /// `tasks` is the body of the outer loop, and `parent` holds that loop.
    Visit {
        parent: Scope,
        tasks: Scope,
        dispatch: Node,
    },
}

/// The way from a `While`'s header into its body.
#[derive(Clone, Copy)]
pub struct Gate {
    pub header: Scope,
    /// It has a token for each run of the header, which says whether the body runs too.
    pub opens: Signal,
}

/// A load-store queue with members in both loops of a nest.
pub struct NestQueue {
    pub outer_body: Scope,
    /// It is known once lowering has reached the inner loop.
    pub inner_body: Option<Scope>,
    /// The operators from before that, which still lack their loop.
    pub early_operators: Vec<Node>,
    /// Those of them that also lack their control input.
    pub awaiting_go: Vec<Node>,
}

/// What an operator's input can be connected to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Signal {
    /// A word in the operator's configuration. It is always there, and is never used up.
    Immediate(Word),
    /// One token that is in the channel from the start.
    InitialToken(Word),
    Output(Output),
}

impl Signal {
    /// An immediate for an input whose value does not matter, or a token that waits for nothing.
    pub const ZERO: Signal = Signal::Immediate(Word::Const(0));

    pub const TRUE: Signal = Signal::Immediate(Word::Const(1));

    pub fn port(node: Node, port: u8) -> Signal {
        Signal::Output(Output { node, port })
    }

    /// Returns the output of an operator that has only one.
    pub fn result_of(node: Node) -> Signal {
        Signal::port(node, 0)
    }

    pub fn is_immediate(self) -> bool {
        matches!(self, Signal::Immediate(_))
    }

    pub fn input(self) -> Input {
        match self {
            Signal::Immediate(word) => Input::Immediate(word),
            Signal::InitialToken(word) => Input::Channel {
                from: None,
                first: vec![word],
            },
            Signal::Output(output) => Input::from(output),
        }
    }
}

/// Where a value is defined, and the signal that carries it there.
#[derive(Clone, Copy)]
pub struct Home {
    pub scope: Scope,
    pub signal: Signal,
}
