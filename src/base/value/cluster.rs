//! The operations by which the nodes of a cluster exchange data, and the one definition of what they mean together.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{ExceptionKind, Operation, ScalarType};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Exchange {
    Put,
    Get,
    Barrier,
    Broadcast,
    AllSum,
}

/// A barrier's element is `bool`.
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
        ["put", "get", "barrier", "broadcast", "all_sum"][self as usize]
    }

    /// An operator's inputs. Those after the first are the operands, of which `base` and `index` are this node's.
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

    pub fn operands(self) -> usize {
        self.inputs().len() - 1
    }

    /// Whether every node must call it.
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
    /// As in [`Exchange::inputs`], and then zeros.
    pub operands: [u64; ClusterOp::MOST_OPERANDS],
}

/// Why a call is refused, with two numbers for the message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Misuse(pub Mistake, pub u64, pub u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mistake {
    NoSuchNode,
    NotAParameter,
    RootsDiffer,
    LengthsDiffer,
    Revoked,
    Strays,
    HostIsFull,
}

impl Misuse {
    pub fn kind(self) -> ExceptionKind {
        match self.0 {
            Mistake::NoSuchNode | Mistake::NotAParameter | Mistake::RootsDiffer => {
                ExceptionKind::InvalidArgument
            }
            Mistake::LengthsDiffer => ExceptionKind::ShapeMismatch,
            Mistake::Revoked | Mistake::Strays => ExceptionKind::MemoryFault,
            Mistake::HostIsFull => ExceptionKind::OutOfMemory,
        }
    }

    /// As a halted operator's message has it.
    pub fn words(self) -> [u64; 3] {
        [self.1, self.2, self.0 as u64]
    }

    pub fn from_words(words: &[u64]) -> Option<Misuse> {
        use Mistake::*;
        let &[a, b, mistake] = words else { return None };
        let all = [
            NoSuchNode,
            NotAParameter,
            RootsDiffer,
            LengthsDiffer,
            Revoked,
            Strays,
            HostIsFull,
        ];
        all.into_iter()
            .find(|&known| known as u64 == mistake)
            .map(|mistake| Misuse(mistake, a, b))
    }
}

impl fmt::Display for Misuse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (a, b) = (self.1 as i64, self.2 as i64);
        match self.0 {
            Mistake::NoSuchNode => write!(
                f,
                "there is no node {a}: the cluster has {b}, counted from 0"
            ),
            Mistake::NotAParameter => write!(
                f,
                "the array on node {a} must be an entry parameter, or a view of one"
            ),
            Mistake::RootsDiffer => write!(f, "this node names the root {a}, but node 0 names {b}"),
            Mistake::LengthsDiffer => write!(
                f,
                "this node's array has {a} elements, but the root's has {b}"
            ),
            Mistake::Revoked => write!(
                f,
                "the buffer of node {a} was revoked, so this transfer has written nothing"
            ),
            Mistake::Strays => write!(
                f,
                "the {b} bytes from the address {a} are outside the context's memory"
            ),
            Mistake::HostIsFull => write!(
                f,
                "this computer has no memory left for a transfer of {a} bytes"
            ),
        }
    }
}

impl Request {
    pub fn count(&self) -> u64 {
        self.operands[2]
    }

    /// The other node, or the root.
    pub fn peer(&self) -> u64 {
        self.operands[3]
    }

    pub fn check_peer(&self, nodes: usize) -> Result<(), Misuse> {
        let is_known = self.peer() < nodes as u64;
        if is_known {
            Ok(())
        } else {
            Err(Misuse(Mistake::NoSuchNode, self.peer(), nodes as u64))
        }
    }

    /// What the nodes' calls of a collective come to, in rank order: the word that each gets, or a node's mistake.
    /// It is `None` if they are not all of one operation, and so wait for ever. Each must have passed `check_peer`.
    pub fn meet(calls: &[Request]) -> Option<Result<u64, (usize, Misuse)>> {
        let first = calls
            .first()
            .filter(|first| calls.iter().all(|call| call.op == first.op))?;
        let root = calls.get(first.peer() as usize)?;
        let differs = |mistake: Mistake, word: fn(&Request) -> u64, model: &Request| {
            let rank = calls.iter().position(|call| word(call) != word(model))?;
            Some((rank, Misuse(mistake, word(&calls[rank]), word(model))))
        };
        let roots = differs(Mistake::RootsDiffer, Request::peer, first);
        if let Some(misuse) =
            roots.or_else(|| differs(Mistake::LengthsDiffer, Request::count, root))
        {
            return Some(Err(misuse));
        }
        if first.op.exchange != Exchange::AllSum || !first.op.is_valid() {
            return Some(Ok(0));
        }
        let add = |sum, value| {
            Operation::Add
                .on(first.op.element)
                .apply(sum, value, 0)
                .unwrap_or(0)
        };
        calls
            .iter()
            .map(|call| call.operands[0])
            .reduce(add)
            .map(Ok)
    }
}

/// Why nodes wait for ever, given the collective that each is at. With it come a node that waits and one that differs.
pub fn describe_absence(waits: &[Option<ClusterOp>]) -> Option<(String, usize, usize)> {
    let (first, op) = waits
        .iter()
        .enumerate()
        .find_map(|(rank, wait)| Some((rank, (*wait)?)))?;
    let absent = waits.iter().position(|&wait| wait != Some(op))?;
    let (present, nodes) = (
        waits.iter().filter(|&&wait| wait == Some(op)).count(),
        waits.len(),
    );
    let words = match waits[absent] {
        Some(other) => format!("node {first} waits at `{op}`, and node {absent} at `{other}`"),
        None => format!(
            "node {absent} never comes to the `{}` at which {present} of the {nodes} nodes wait",
            op.exchange.name()
        ),
    };
    Some((words, first, absent))
}
