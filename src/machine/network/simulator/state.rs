//! What a network holds from one cycle to the next.
//!
//! The flits of a virtual channel keep their order and packets do not mix in it, so a buffer is a list of packets and
//! a count of flits. A packet joins that list when it is granted the virtual channel, and leaves it with its tail.

use std::collections::VecDeque;
use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

use crate::machine::network::routes::Address;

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
// In this order, what every flit touches lies together.
#[repr(C)]
pub struct Lane {
    /// In the buffer now.
    pub flits: u32,
    /// How many of the first packet's flits have left.
    pub sent: u32,
    /// The first packet's flits, once it is routed.
    pub length: u32,
    pub target: u32,
    pub stage: Stage,
    /// Whether its link leads to a node, which takes each flit at once.
    pub is_exit: bool,
    /// The flits that the switch made by copying a broadcast. They took no credit, and return none.
    pub copied: u32,
    pub packets: VecDeque<u32>,
    /// The virtual channels that the first packet may take, while it waits for one.
    pub allowed: u32,
    /// Round robin among the lanes that this one could ask for.
    pub next_asked: u32,
    /// Round robin among the lanes that ask for this one.
    pub next_granted: u32,
    /// The best of those so far, within a cycle.
    pub bidder: u32,
}

impl Lane {
    /// Takes a flit out of a link's buffer. Its credit, if it took one, joins `credits`.
    #[inline]
    pub fn give_up_flit(&mut self, lane: u32, credits: &mut Vec<u32>) {
        self.flits -= 1;
        if self.copied > 0 {
            self.copied -= 1
        } else {
            credits.push(lane)
        }
    }
}

/// What the lanes of a link share. A central queue has one for each output too.
#[derive(Clone, Default)]
pub struct Channel {
    /// The virtual channels that a packet holds, a bit each.
    pub held: u32,
    /// Round robin among its virtual channels.
    pub next_vc: u32,
    /// Round robin among the outputs that it could ask for.
    pub next_output: u32,
    /// Round robin among the inputs that ask for it.
    pub next_input: u32,
    /// Within a cycle: the earliest turn of any of its lanes that could send, and of any input that asks for it.
    pub earliest_lane: u32,
    pub earliest_input: u32,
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
    /// The lanes of routers that hold a lane ahead.
    pub sending: Vec<u32>,
    /// Within a cycle: the lanes that have a bidder.
    pub contested: Vec<u32>,
    /// Within a cycle: those still in the running for a switch.
    pub bids: Vec<Bid>,
    /// Within a cycle: the unrouted lanes that were empty until now.
    pub noted: Vec<u32>,
    /// Within a cycle: the lanes that have won a virtual channel.
    pub granted: Vec<u32>,
    /// Within a cycle: each node that a tail has reached, and the packet.
    pub arrived: Vec<(u32, u32)>,
}

#[derive(Clone, Copy)]
pub struct Bid {
    /// Where its lane is in `Agenda::sending`.
    pub place: u32,
    pub lane: u32,
    pub target: u32,
    /// Its turn at the arbiter that is to decide next.
    pub turn: u32,
}

/// `Vec::retain_mut` without the branch. Who wins and who waits is close to random, so it would be mispredicted.
#[inline]
pub fn keep_if<T: Copy>(list: &mut Vec<T>, mut is_wanted: impl FnMut(&mut T) -> bool) {
    let (items, mut kept) = (&mut list[..], 0);
    for at in 0..items.len() {
        let mut item = items[at];
        let is_kept = is_wanted(&mut item);
        items[kept] = item;
        kept += usize::from(is_kept);
    }
    list.truncate(kept);
}

/// Flits or credits under way, which all take equally long.
#[derive(Default)]
pub struct Delay {
    /// The lanes that they are for, by the cycle in which they are due.
    batches: VecDeque<(u64, Vec<u32>)>,
    spare: Vec<Vec<u32>>,
}

impl Delay {
    /// The list to add to. No earlier cycle may be asked for afterwards.
    #[inline]
    pub fn due_at(&mut self, due: u64) -> &mut Vec<u32> {
        if self.batches.back().is_none_or(|&(last, _)| last != due) {
            self.batches
                .push_back((due, self.spare.pop().unwrap_or_default()));
        }
        &mut self.batches.back_mut().expect("there is a batch").1
    }

    #[inline]
    pub fn take_due(&mut self, now: u64, take: impl FnOnce(&mut Vec<u32>)) {
        if let Some((_, mut lanes)) = self.batches.pop_front_if(|&mut (due, _)| due <= now) {
            take(&mut lanes);
            lanes.clear();
            self.spare.push(lanes);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.batches.is_empty()
    }

    /// Each as the cycle in which it is due, and its lane.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (u64, u32)> {
        self.batches
            .iter()
            .flat_map(|(due, lanes)| lanes.iter().map(|&lane| (*due, lane)))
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
        Packets {
            headers: Table(Vec::new()),
            payloads: Table(Vec::new()),
            unused: Vec::new(),
        }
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
        self.payloads[packet]
            .as_ref()
            .expect("the packet is under way")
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

    /// Of the virtual channels of `link` that are in `mask`, the first from the lane `next` on, going round.
    pub fn next_in_turn(self, link: u32, mask: u32, next: u32) -> Option<u32> {
        let onwards = mask & u32::MAX.unbounded_shl(turn(next, self.lane(link, 0)));
        bits(if onwards == 0 { mask } else { onwards })
            .next()
            .map(|vc| self.lane(link, vc))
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
