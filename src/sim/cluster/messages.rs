//! What travels between nodes, and what is scheduled for a later cycle.
//!
//! Snapshots hold these fields and variants in this order.

use serde::{Deserialize, Serialize};

use crate::base::value::{Exchange, Misuse, Request};

/// The positions of the two arrays' bases among a request's operands. An index follows each.
const LOCAL_BASE: usize = 0;
const REMOTE_BASE: usize = 4;

/// One firing of a cluster operator.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    /// The operator's number, to which the answer goes.
    pub operator: u32,
    pub request: Request,
}

impl Call {
    pub fn exchange(&self) -> Exchange {
        self.request.op.exchange
    }

    /// Returns how many bytes the call moves.
    pub fn bytes(&self) -> u64 {
        self.request.count().saturating_mul(self.element_bytes())
    }

    /// Returns the address of the elements on the node that calls.
    pub fn local_address(&self) -> u64 {
        self.address(LOCAL_BASE)
    }

    /// Returns the address of the elements on the other node, for a `put` or a `get`.
    pub fn remote_address(&self) -> u64 {
        self.address(REMOTE_BASE)
    }

    /// Whether it copies elements of `caller` onto themselves, which does nothing.
    pub fn is_onto_itself(&self, caller: u32) -> bool {
        self.request.peer() == u64::from(caller) && self.local_address() == self.remote_address()
    }

    fn address(&self, base_operand: usize) -> u64 {
        let base = self.request.operands[base_operand];
        let index = self.request.operands[base_operand + 1];
        base.wrapping_add(index.wrapping_mul(self.element_bytes()))
    }

    fn element_bytes(&self) -> u64 {
        self.request.op.element.bytes() as u64
    }
}

/// Identifies the bytes of one `put`, `get` or `broadcast` while they travel.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Message {
    /// No other message of the run has this number.
    pub number: u64,
    /// The node whose memory the bytes come from.
    pub sender: u32,
    /// The node that made the call. For a `get`, it is the receiver.
    pub caller: u32,
    pub call: Call,
}

impl Message {
    pub fn destination(&self) -> Destination {
        match self.call.exchange() {
            Exchange::Put => Destination::Node(self.call.request.peer() as u32),
            Exchange::Get => Destination::Node(self.caller),
            _ => Destination::All,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Destination {
    All,
    Node(u32),
}

/// A packet from one interface to another, which has only a header.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Control {
    /// Tells the sender that one of its `put`s has been written.
    Acknowledge,
    /// Asks for the bytes of a `get`.
    Fetch { caller: u32, call: Call },
    /// Tells the coordinator that a node has come to a collective.
    Arrive { caller: u32, call: Call },
    /// Tells every node that all have come to the collective, and gives its result.
    Release { word: u64 },
}

/// The bytes of a message that one packet carries.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    /// Where these bytes start in the message.
    pub offset: u64,
    pub bytes: Vec<u8>,
    /// Whether the sender's buffer had been revoked when the packet left.
    pub is_from_revoked_buffer: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Packet {
    Control(Control),
    Data(Message, Part),
}

/// Work for a node's interface.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Event {
    /// Ends the oldest blocking call, so that the next can start.
    Finish,
    /// Takes a new call from the fabric.
    Call(Call),
    /// Puts a control packet on the wire.
    Signal(Destination, Control),
    /// Starts to put the bytes of a message on the wire.
    Send(Message, Vec<u8>),
}

/// Something that happens to a node.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Effect {
    /// The message's bytes are read from memory. They go on the wire at the time `leaves`.
    Read { message: Message, leaves: u64 },
    /// A message's bytes are written to memory.
    Write(ReceivedMessage),
    /// The operator's oldest call is answered with a word.
    Reply { operator: u32, word: u64 },
    /// The operator raises an exception.
    Raise { operator: u32, misuse: Misuse },
}

/// A message all of whose packets have arrived.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReceivedMessage {
    pub message: Message,
    pub parts: Vec<Part>,
    /// The receiver's own `get` or `broadcast`, which waits for the bytes. A `put` has none.
    pub waiting: Option<Call>,
}
