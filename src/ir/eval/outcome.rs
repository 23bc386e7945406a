//! The limits of an evaluation, and the ways in which it can end.

use std::ops::ControlFlow;

use cranelift_entity::PrimaryMap;

use crate::base::source::{Calls, LoopCount, SourceLoop, Span};
use crate::base::value::{Data, ExceptionKind, Passage};

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// A step is one bytecode instruction, or the filling of a few elements of a new array.
    pub steps: u64,
    /// How many recursive calls that are not tail calls may be under way at once.
    pub stack_calls: u64,
    /// The most bytes in the arrays that the program has made and can still reach.
    pub live_bytes: u64,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits {
            steps: u64::MAX,
            stack_calls: 10_000,
            live_bytes: 4 << 30,
        }
    }
}

/// How one node's run of a kernel ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finished {
    pub result: Data,
    /// The arguments, as the run left them.
    pub arguments: Vec<Data>,
    /// Whether different `par` iterations used atomics on one element, and one of them wrote it.
    /// Their order is unspecified, so the fabric may rightly give other results.
    pub has_unordered_atomics: bool,
    /// They are all zero unless `count_loops` made the run.
    pub loop_counts: PrimaryMap<SourceLoop, LoopCount>,
}

/// The value of a constant, and the steps that it took.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Evaluated {
    pub value: Data,
    pub steps: u64,
}

/// Why a run gave no result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    Exception(Exception),
    Deadlock(Deadlock),
    StepLimit,
    /// The watcher has ended it.
    Interrupted,
}

/// A function that is called now and then while a node runs, with the node's rank and the lines
/// that it has printed since the last call. It may end the evaluation.
pub type Watcher<'a> = &'a mut (dyn FnMut(u32, &[Passage]) -> ControlFlow<()> + Send);

/// Some nodes wait for ever at the collective at `span`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Deadlock {
    pub message: String,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exception {
    pub kind: ExceptionKind,
    pub message: String,
    pub span: Span,
    pub calls: Calls,
    /// For a data race, the earlier of the two accesses.
    pub other: Option<Span>,
    /// The node that raised it, if there are several nodes.
    pub node: Option<u32>,
}

impl Exception {
    pub(super) fn new(kind: ExceptionKind, message: String, span: Span) -> Exception {
        Exception {
            kind,
            message,
            span,
            calls: Calls::default(),
            other: None,
            node: None,
        }
    }
}
