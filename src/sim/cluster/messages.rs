//! What travels between nodes, and what is scheduled for a later cycle.
//!
//! Snapshots hold these fields and variants in this order.

use serde::{Deserialize, Serialize};

use super::report::Report;
use crate::base::value::{Exchange, Misuse, Request};

/// The positions of the two arrays' bases among a request's operands. An index follows each.
const LOCAL_BASE: usize = 0;
const REMOTE_BASE: usize = 4;
/// A sum goes down the tree as a whole word.
const SUM_BYTES: u64 = 8;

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
    /// No other message of the run has this number. The copies of a broadcast share it.
    pub number: u64,
    /// The node whose memory the bytes come from.
    pub sender: u32,
    /// The node whose call the bytes serve. For a `get` or a copy of a broadcast, it is the
    /// receiver.
    pub caller: u32,
    pub call: Call,
}

impl Message {
    pub fn destination(&self) -> Destination {
        match self.call.exchange() {
            Exchange::Put => Destination::Node(self.call.request.peer() as u32),
            Exchange::Get => Destination::Node(self.caller),
            _ if self.is_copy_in_tree() => Destination::Node(self.caller),
            _ => Destination::All,
        }
    }

    /// Whether these are the bytes of a broadcast, on their way from a parent to one child.
    pub fn is_copy_in_tree(&self) -> bool {
        self.call.exchange() == Exchange::Broadcast && self.caller != self.sender
    }

    /// Returns the node that made `call`, which raises the exception if the message fails.
    pub fn owner(&self) -> u32 {
        match self.call.exchange() {
            Exchange::Broadcast => self.sender,
            _ => self.caller,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Destination {
    All,
    Node(u32),
}

/// A packet from one interface to another, which touches no node's memory.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Control {
    /// Tells the sender that one of its `put`s has been written.
    Acknowledge,
    /// Asks for the bytes of a `get`.
    Fetch { caller: u32, call: Call },
    /// In `flat_collectives`, tells node 0 that a node has come to a collective.
    Arrive { caller: u32, call: Call },
    /// In `flat_collectives`, tells every node that all have come, and gives the result.
    Release { word: u64 },
    /// Carries a step of a collective.
    Tree(TreeSignal),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum TreeSignal {
    /// Tells a parent that all of a child's subtree has come to a collective.
    Report(Report),
    /// Tells a child that every node has come to a `barrier`, or to an `all_sum` with this sum.
    Release { sum: Option<u64> },
    /// Tells the root of a broadcast that every node has come to it.
    Start,
    /// Tells a node that its broadcast disagrees with the others'.
    Reject(Misuse),
}

impl Control {
    /// Returns how many bytes follow the packet's header.
    pub fn payload_bytes(&self) -> u64 {
        match self {
            Control::Tree(TreeSignal::Report(report)) => report.payload_bytes(),
            Control::Tree(TreeSignal::Release { sum: Some(_) }) => SUM_BYTES,
            _ => 0,
        }
    }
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

impl Part {
    /// Returns the bytes of a whole message, whose parts may have come in any order.
    pub fn join(parts: &[Part]) -> Vec<u8> {
        let mut in_order: Vec<&Part> = parts.iter().collect();
        in_order.sort_by_key(|part| part.offset);
        let pieces: Vec<&[u8]> = in_order.iter().map(|part| &part.bytes[..]).collect();
        pieces.concat()
    }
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
    /// Takes the report of the node's own collective call, or of a child.
    Gather(Report),
    /// Starts to put the bytes of a broadcast on the wire, once for each of the node's children.
    Spread(Message, Vec<u8>),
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
    /// As `Read`, but the bytes go down the tree.
    ReadBroadcast { message: Message, leaves: u64 },
}

/// A message all of whose packets have arrived.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReceivedMessage {
    pub message: Message,
    pub parts: Vec<Part>,
    /// The receiver's own `get` or `broadcast`, which waits for the bytes. A `put` has none.
    pub waiting: Option<Call>,
}
