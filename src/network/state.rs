//! What a network holds from one cycle to the next.
//!
//! The flits of a virtual channel keep their order and packets do not mix in it, so a buffer is a list of packets and
//! a count of flits. A packet joins that list when it is granted the virtual channel, and leaves it with its tail.

use std::collections::VecDeque;
use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

use super::routes::Address;

pub const NOBODY: u32 = u32::MAX;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub address: Address,
    /// A circuit's probe counts as one.
    pub flits: u32,
    pub created: u64,
    /// When its head left the source.
    pub departed: u64,
    /// The routers that it has been through.
    pub hops: u32,
    /// When the source hears that its circuit stands. It is known once the probe has arrived.
    pub acknowledged: Option<u64>,
}

/// How far the first packet of a lane has got.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stage {
    #[default]
    Unrouted,
    /// It waits for a virtual channel of the link `target`.
    Routed,
    /// It holds the lane `target`.
    Holding,
}

/// A queue of packets: a virtual channel with the buffer at its end, a list in a central queue, or a source's queue.
#[derive(Clone, Default)]
pub struct Lane {
    pub packets: VecDeque<u32>,
    /// In the buffer now.
    pub flits: u32,
    /// How many of the first packet's flits have left.
    pub sent: u32,
    /// The first packet's flits, once it is routed.
    pub length: u32,
    pub stage: Stage,
    pub target: u32,
    /// The virtual channels that the first packet may take, while it waits for one.
    pub allowed: u32,
    /// As the sender counts them.
    pub credits: u32,
    /// The flits that the switch made by copying a broadcast. They took no credit, and return none.
    pub copied: u32,
    /// Round robin among the lanes that this one could ask for.
    pub next_asked: u32,
    /// Round robin among the lanes that ask for this one.
    pub next_granted: u32,
    /// The best of those so far, within a cycle.
    pub bidder: u32,
}

/// What the lanes of a link share. A central queue has one for each output too.
#[derive(Clone, Default)]
pub struct Channel {
    /// The virtual channels that a packet holds, a bit each.
    pub held: u32,
    /// Those that have a flit and hold a lane to send it to.
    pub ready: u32,
    /// Whether it is in `Agenda::sending`.
    pub is_listed: bool,
    /// Round robin among its virtual channels.
    pub next_vc: u32,
    /// Round robin among the outputs that it could ask for.
    pub next_output: u32,
    /// Round robin among the inputs that ask for it.
    pub next_input: u32,
    /// The lane of the best of those so far, within a cycle.
    pub bidder: u32,
    /// The first cycle in which it can take another flit.
    pub free_at: u64,
    pub carried: u64,
}

/// Who has work, so that a cycle visits nobody else. No result depends on the order of these lists.
#[derive(Default)]
pub struct Agenda {
    /// Nodes with packets to send.
    pub sources: Vec<u32>,
    /// Unrouted lanes that have a flit.
    pub routing: Vec<u32>,
    /// Routed lanes.
    pub allocating: Vec<u32>,
    /// Channels that may have a lane ready.
    pub sending: Vec<u32>,
    /// Within a cycle: the lanes or channels that have a bidder.
    pub contested: Vec<u32>,
    /// Within a cycle: the lanes that have won a virtual channel.
    pub granted: Vec<u32>,
    /// Within a cycle: each node that a tail has reached, and the packet.
    pub arrived: Vec<(u32, u32)>,
}

/// Flits or credits under way, each as the cycle in which it is due and its lane. All take equally long.
#[derive(Default)]
pub struct Delay(pub VecDeque<(u64, u32)>);

impl Delay {
    pub fn push(&mut self, due: u64, lane: u32) {
        self.0.push_back((due, lane));
    }

    pub fn pop_due(&mut self, now: u64) -> Option<u32> {
        self.0.pop_front_if(|&mut (due, _)| due <= now).map(|(_, lane)| lane)
    }
}

/// A vector with 32-bit indices.
pub struct Table<T>(pub Vec<T>);

impl<T> Index<u32> for Table<T> {
    type Output = T;

    fn index(&self, index: u32) -> &T {
        &self.0[index as usize]
    }
}

impl<T> IndexMut<u32> for Table<T> {
    fn index_mut(&mut self, index: u32) -> &mut T {
        &mut self.0[index as usize]
    }
}

/// The packets under way. Their numbers are used again, and mean nothing outside one simulator.
pub struct Packets<P> {
    pub headers: Table<Header>,
    payloads: Table<Option<P>>,
    unused: Vec<u32>,
}

impl<P> Packets<P> {
    pub fn new() -> Packets<P> {
        Packets { headers: Table(Vec::new()), payloads: Table(Vec::new()), unused: Vec::new() }
    }

    pub fn add(&mut self, header: Header, payload: P) -> u32 {
        let Some(packet) = self.unused.pop() else {
            self.headers.0.push(header);
            self.payloads.0.push(Some(payload));
            return self.headers.0.len() as u32 - 1;
        };
        (self.headers[packet], self.payloads[packet]) = (header, Some(payload));
        packet
    }

    pub fn payload(&self, packet: u32) -> &P {
        self.payloads[packet].as_ref().expect("the packet is under way")
    }

    pub fn remove(&mut self, packet: u32) -> P {
        self.unused.push(packet);
        self.payloads[packet].take().expect("a packet arrives once")
    }

    pub fn count(&self) -> usize {
        self.headers.0.len() - self.unused.len()
    }
}

/// Sums over the packets that have arrived.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Totals {
    pub packets: u64,
    pub flits: u64,
    pub latency: u64,
    pub queueing: u64,
}

/// How lanes are numbered: those of the links, then those of the central queues, then the sources.
#[derive(Clone, Copy)]
pub struct Numbering {
    pub links: u32,
    /// With central queues, twice the links: channel `links + n` queues for link `n`.
    pub channels: u32,
    pub vc_bits: u32,
}

impl Numbering {
    pub fn lane(self, channel: u32, vc: u32) -> u32 {
        channel << self.vc_bits | vc
    }

    pub fn source(self, node: u32) -> u32 {
        (self.channels << self.vc_bits) + node
    }

    pub fn channel(self, lane: u32) -> u32 {
        lane >> self.vc_bits
    }

    pub fn vc(self, lane: u32) -> u32 {
        lane & ((1 << self.vc_bits) - 1)
    }

    /// If the lane is in a central queue, the link that it queues for.
    pub fn queued_for(self, lane: u32) -> Option<u32> {
        self.channel(lane).checked_sub(self.links)
    }
}

/// The numbers of the bits that are set, from the lowest.
pub fn bits(mut mask: u32) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then(|| mask.trailing_zeros());
        mask &= mask.wrapping_sub(1);
        lowest
    })
}

/// How long `candidate` waits for its turn at a round-robin arbiter that points at `next`.
pub fn turn(candidate: u32, next: u32) -> u32 {
    candidate.wrapping_sub(next)
}
