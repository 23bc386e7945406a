//! What travels between nodes, and what is planned for a later cycle.
//!
//! These types are written to `.csas` files in the order of their fields and variants.

use serde::{Deserialize, Serialize};

use crate::base::value::{Misuse, Request};

/// A firing of a cluster operator, whose number is `operator`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub operator: u32,
    pub request: Request,
}

impl Call {
    pub fn bytes(&self) -> u64 {
        self.request
            .count()
            .saturating_mul(self.request.op.element.bytes() as u64)
    }

    /// Of the array on the calling node.
    pub fn near_address(&self) -> u64 {
        self.address(0)
    }

    pub fn far_address(&self) -> u64 {
        self.address(4)
    }

    /// Whether it copies elements of `caller` onto themselves, which does nothing.
    pub fn is_onto_itself(&self, caller: u32) -> bool {
        self.request.peer() == u64::from(caller) && self.near_address() == self.far_address()
    }

    fn address(&self, operand: usize) -> u64 {
        let (base, index) = (
            self.request.operands[operand],
            self.request.operands[operand + 1],
        );
        base.wrapping_add(index.wrapping_mul(self.request.op.element.bytes() as u64))
    }
}

/// The bytes of a `put`, a `get` or a `broadcast`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub number: u64,
    pub sender: u32,
    /// The node that made the call.
    pub caller: u32,
    pub call: Call,
}

/// A packet that has only a header.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Control {
    /// A `put` has arrived.
    Acknowledge,
    /// Asks for the bytes of this node's `get`.
    Fetch(u32, Call),
    /// This node has come to a collective.
    Arrive(u32, Call),
    /// All have, and this is its word.
    Release(u64),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    pub offset: u64,
    pub bytes: Vec<u8>,
    /// It left a buffer that had been revoked.
    pub is_spoilt: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Packet {
    Control(Control),
    Data(Message, Part),
}

/// What a node's interface does at some time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Event {
    /// The call that it was waiting on is over.
    Finish,
    Call(Call),
    /// To one node, or else to all.
    Signal(Option<u32>, Control),
    Send(Message, Vec<u8>),
}

/// What happens to a node at some time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Effect {
    /// The bytes are read, and go on the wire at `leaves`.
    Read {
        message: Message,
        leaves: u64,
    },
    /// `waiting` is the node's own call that the bytes are for. A `put` has none.
    Write {
        message: Message,
        parts: Vec<Part>,
        waiting: Option<Call>,
    },
    Reply {
        operator: u32,
        word: u64,
    },
    Raise {
        operator: u32,
        misuse: Misuse,
    },
}
