//! The ways in which a cluster operation can fail, with the exception and the message for each.
//!
//! A cluster operation involves other nodes. A `put` or a `get` names one, its *peer*. A broadcast
//! copies from one node, its *root*, to all the others.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::exception::ExceptionKind;

/// A failed cluster operation: the cause, and two numbers for the message. Each variant of
/// [`Mistake`] says what its numbers are. An unused number is zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Misuse(pub Mistake, pub u64, pub u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mistake {
    /// The peer does not exist. The numbers are the peer and the number of nodes.
    NoSuchNode,
    /// The remote array is not part of an entry parameter. The number is the peer.
    NotAParameter,
    /// The nodes of a broadcast disagree. The numbers are this node's root and node 0's.
    RootsDiffer,
    /// The nodes of a broadcast disagree. The numbers are this node's length and the root's.
    LengthsDiffer,
    /// The host has revoked access to a buffer. The number is the node that owns the buffer.
    Revoked,
    /// Part of the transfer lies outside the memory of the node's run, which is called its context.
    /// The numbers are the transfer's address and its size in bytes.
    OutsideMemory,
    /// The computer that runs the simulation is out of memory. The number is the size in bytes.
    HostIsFull,
    /// A `put` would write to an entry parameter that is not mutable. The number is the peer.
    ReadOnlyParameter,
}

impl Mistake {
    /// Every variant must be here, or [`Misuse::from_words`] cannot decode it.
    const ALL: [Mistake; 8] = [
        Mistake::NoSuchNode,
        Mistake::NotAParameter,
        Mistake::RootsDiffer,
        Mistake::LengthsDiffer,
        Mistake::Revoked,
        Mistake::OutsideMemory,
        Mistake::HostIsFull,
        Mistake::ReadOnlyParameter,
    ];
}

impl Misuse {
    /// Returns the exception that the calling node raises.
    pub fn kind(self) -> ExceptionKind {
        let Misuse(mistake, ..) = self;
        match mistake {
            Mistake::NoSuchNode
            | Mistake::NotAParameter
            | Mistake::ReadOnlyParameter
            | Mistake::RootsDiffer => ExceptionKind::InvalidArgument,
            Mistake::LengthsDiffer => ExceptionKind::ShapeMismatch,
            Mistake::Revoked | Mistake::OutsideMemory => ExceptionKind::MemoryFault,
            Mistake::HostIsFull => ExceptionKind::OutOfMemory,
        }
    }

    /// Encodes the failure as the operand words that a halted operator reports to the host.
    pub fn words(self) -> [u64; 3] {
        let Misuse(mistake, a, b) = self;
        [a, b, mistake as u64]
    }

    /// Decodes the result of [`Misuse::words`].
    pub fn from_words(words: &[u64]) -> Option<Misuse> {
        let &[a, b, tag] = words else { return None };
        let mistake = Mistake::ALL
            .into_iter()
            .find(|&known| known as u64 == tag)?;
        Some(Misuse(mistake, a, b))
    }
}

impl fmt::Display for Misuse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Misuse(mistake, a, b) = *self;
        // The program computed these numbers as `i64`, so a negative one must print as such.
        let a = a as i64;
        let b = b as i64;
        let message = match mistake {
            Mistake::NoSuchNode => {
                format!("there is no node {a}: the cluster has {b}, counted from 0")
            }
            Mistake::NotAParameter => {
                format!("the array on node {a} must be an entry parameter, or a view of one")
            }
            Mistake::ReadOnlyParameter => {
                format!(
                    "the array on node {a} is a parameter without `mut`, so `put` cannot write it"
                )
            }
            Mistake::RootsDiffer => format!("this node names the root {a}, but node 0 names {b}"),
            Mistake::LengthsDiffer => {
                format!("this node's array has {a} elements, but the root's has {b}")
            }
            Mistake::Revoked => {
                format!("the buffer of node {a} was revoked, so this transfer has written nothing")
            }
            Mistake::OutsideMemory => {
                format!("the {b} bytes from the address {a} are outside the context's memory")
            }
            Mistake::HostIsFull => {
                format!("this computer has no memory left for a transfer of {a} bytes")
            }
        };
        f.write_str(&message)
    }
}
