//! The operations by which the nodes of a cluster exchange data.
//!
//! `put` and `get` are one-sided: one node copies elements to or from another node's array.
//! `barrier`, `broadcast` and `all_sum` are *collectives*, which every node must call. The
//! evaluator and the cluster simulator both get the outcome of a collective from
//! [`Request::meet`], so they agree on its result and on its errors. A node's number is its *rank*.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::arithmetic::Operation;
use super::misuse::{Mistake, Misuse};
use super::scalar::ScalarType;

/// The kind of a cluster operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Exchange {
    Put,
    Get,
    Barrier,
    Broadcast,
    AllSum,
}

/// A cluster operation with the type of the elements that it moves. A barrier moves none, and has
/// `bool` by convention.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ClusterOp {
    pub exchange: Exchange,
    pub element: ScalarType,
}

impl Exchange {
    pub const ALL: [Exchange; 5] = [
        Exchange::Put,
        Exchange::Get,
        Exchange::Barrier,
        Exchange::Broadcast,
        Exchange::AllSum,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Exchange::Put => "put",
            Exchange::Get => "get",
            Exchange::Barrier => "barrier",
            Exchange::Broadcast => "broadcast",
            Exchange::AllSum => "all_sum",
        }
    }

    /// Returns the names of the operator's input ports, where `?` marks an optional one. The first
    /// only orders the operation after others, and the rest are its operands. `base` and `index`
    /// locate the elements on the calling node.
    pub fn inputs(self) -> &'static [&'static str] {
        match self {
            Exchange::Put | Exchange::Get => &[
                "after?",
                "base",
                "index",
                "count",
                "node",
                "remote_base",
                "remote_index",
            ],
            Exchange::Broadcast => &["after?", "base", "index", "count", "root"],
            Exchange::AllSum => &["after?", "value"],
            Exchange::Barrier => &["after"],
        }
    }

    /// Returns the number of operands.
    pub fn operands(self) -> usize {
        self.inputs().len() - 1
    }

    /// Returns whether every node must call the operation.
    pub fn is_collective(self) -> bool {
        !matches!(self, Exchange::Put | Exchange::Get)
    }
}

impl ClusterOp {
    pub const MOST_OPERANDS: usize = 6;

    pub fn is_valid(self) -> bool {
        match self.exchange {
            Exchange::Barrier => self.element == ScalarType::Bool,
            Exchange::AllSum => self.element != ScalarType::Bool,
            _ => true,
        }
    }
}

impl fmt::Display for ClusterOp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.exchange.name())?;
        if self.exchange == Exchange::Barrier {
            Ok(())
        } else {
            write!(f, ".{}", self.element)
        }
    }
}

/// One node's call of an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request {
    pub op: ClusterOp,
    /// The operands in the order of [`Exchange::inputs`], padded with zeros.
    pub operands: [u64; ClusterOp::MOST_OPERANDS],
}

impl Request {
    // Positions in `operands`. An operation that lacks the operand has a zero there.
    const VALUE: usize = 0;
    const COUNT: usize = 2;
    const PEER: usize = 3;

    /// Returns the number of elements to transfer.
    pub fn count(&self) -> u64 {
        self.operands[Request::COUNT]
    }

    /// Returns the other node of a `put` or a `get`, or the root of a broadcast.
    pub fn peer(&self) -> u64 {
        self.operands[Request::PEER]
    }

    /// Returns this `all_sum` with another term.
    pub fn with_term(mut self, term: u64) -> Request {
        self.operands[Request::VALUE] = term;
        self
    }

    /// Checks that the peer exists in a cluster of `nodes` nodes.
    pub fn check_peer(&self, nodes: usize) -> Result<(), Misuse> {
        if self.peer() < nodes as u64 {
            Ok(())
        } else {
            Err(Misuse(Mistake::NoSuchNode, self.peer(), nodes as u64))
        }
    }

    /// Returns the outcome of a collective. `calls` has every node's call, in rank order, and each
    /// must have passed [`Request::check_peer`].
    ///
    /// - `None`: the nodes call different operations, so they wait for ever.
    /// - `Some(Err((rank, misuse)))`: that node is the first to disagree on the root or the length.
    /// - `Some(Ok(word))`: every node gets `word`, which is the sum for `all_sum` and otherwise 0.
    pub fn meet(calls: &[Request]) -> Option<Result<u64, (usize, Misuse)>> {
        let first = calls.first()?;
        if calls.iter().any(|call| call.op != first.op) {
            return None;
        }
        let root = calls.get(first.peer() as usize)?;
        if let Some(rank) = calls.iter().position(|call| call.peer() != first.peer()) {
            let misuse = Misuse(Mistake::RootsDiffer, calls[rank].peer(), first.peer());
            return Some(Err((rank, misuse)));
        }
        if let Some(rank) = calls.iter().position(|call| call.count() != root.count()) {
            let misuse = Misuse(Mistake::LengthsDiffer, calls[rank].count(), root.count());
            return Some(Err((rank, misuse)));
        }
        if first.op.exchange != Exchange::AllSum || !first.op.is_valid() {
            return Some(Ok(0));
        }
        // Adding in rank order makes a float sum independent of the order in which calls arrive.
        let add = Operation::Add.on(first.op.element);
        let mut sum = first.operands[Request::VALUE];
        for call in &calls[1..] {
            let value = call.operands[Request::VALUE];
            sum = add.apply(sum, value, 0).expect("addition never raises");
        }
        Some(Ok(sum))
    }
}

/// Explains a deadlock in which some nodes wait at a collective that another node does not call.
/// `waits` has the collective at which each node waits, if any.
///
/// Returns the message, the rank of the first node that waits, and the rank of the first node that
/// is absent from that collective. Returns `None` if no node waits, or if none is absent.
pub fn describe_absence(waits: &[Option<ClusterOp>]) -> Option<(String, usize, usize)> {
    let waiting = waits.iter().position(Option::is_some)?;
    let op = waits[waiting]?;
    let absent = waits.iter().position(|&wait| wait != Some(op))?;
    let message = match waits[absent] {
        Some(other) => format!("node {waiting} waits at `{op}`, and node {absent} at `{other}`"),
        None => {
            let name = op.exchange.name();
            let present = waits.iter().filter(|&&wait| wait == Some(op)).count();
            let nodes = waits.len();
            format!(
                "node {absent} never comes to the `{name}` at which {present} of the {nodes} \
                 nodes wait"
            )
        }
    };
    Some((message, waiting, absent))
}
