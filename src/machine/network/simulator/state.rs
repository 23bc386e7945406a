//! The parts of a network's state: lanes, channels, work lists and totals.
//!
//! A *lane* is a queue of packets. It is a virtual channel with the buffer at its far end, a list
//! in a central queue, or a source's queue. A *channel* is what the lanes of one link share. The
//! lists of a central queue that wait for one link share a channel too, as their way into the
//! switch.
//!
//! Flits keep their order in a lane, and packets do not interleave there. So a buffer needs only a
//! list of packets and a count of flits. A packet joins the list when it is granted the virtual
//! channel, which is before its head arrives, and it leaves the list with its tail.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

/// The value of `Lane::best_bidder` while no lane has asked.
pub const NO_LANE: u32 = u32::MAX;
/// A turn that is later than every real one.
pub const NEVER: u32 = u32::MAX;

/// How far the first packet of a lane has got in the router's pipeline.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stage {
    /// It has no output yet, or the lane is empty.
    #[default]
    Unrouted,
    /// It waits for a virtual channel of the *link* `Lane::target`.
    Routed,
    /// It holds the *lane* `Lane::target`, and its flits bid for the switch.
    Holding,
}

// `repr(C)` keeps the fields in this order, so those that every flit uses lie together in memory.
#[derive(Clone, Default)]
#[repr(C)]
pub struct Lane {
    /// How many flits the buffer holds now.
    pub flits: u32,
    /// How many flits of the first packet have left.
    pub sent: u32,
    /// The first packet's length, copied from its header when it is routed.
    pub length: u32,
    /// A link or a lane, as `stage` says.
    pub target: u32,
    pub stage: Stage,
    /// Whether the lane leads to a node, which takes each flit at once.
    pub is_ejection: bool,
    /// How many of `flits` the switch made by copying a broadcast. They took no credit, and so they
    /// return none.
    pub copied: u32,
    pub packets: VecDeque<u32>,
    /// A mask of the virtual channels that the first packet may take, while it is `Routed`.
    pub allowed_vcs: u32,
    /// The round-robin pointer among the lanes that this one may ask for.
    pub request_pointer: u32,
    /// The round-robin pointer among the lanes that ask for this one.
    pub grant_pointer: u32,
    /// During VC allocation, the best lane so far that has asked for this one.
    pub best_bidder: u32,
}

impl Lane {
    pub fn empty() -> Lane {
        Lane {
            best_bidder: NO_LANE,
            ..Lane::default()
        }
    }

    /// Takes a flit out of a link's buffer, and adds its credit, if it took one, to `credits`.
    /// `lane` is this lane's own number.
    #[inline]
    pub fn release_flit(&mut self, lane: u32, credits: &mut Vec<u32>) {
        self.flits -= 1;
        if self.copied > 0 {
            self.copied -= 1;
        } else {
            credits.push(lane);
        }
    }

    /// Forgets the first packet, whose tail has left.
    #[inline]
    pub fn pop_packet(&mut self) {
        self.stage = Stage::Unrouted;
        self.sent = 0;
        self.packets.pop_front();
    }
}

/// A link is an output of the router before it and an input of the router after it, so its channel
/// has the switch allocator's arbiters for both.
#[derive(Clone, Default)]
pub struct Channel {
    /// A mask of the virtual channels that packets hold.
    pub held_vcs: u32,
    /// As an input: the round-robin pointer among its virtual channels.
    pub vc_pointer: u32,
    /// As an input: the round-robin pointer among the outputs that it asks for.
    pub output_pointer: u32,
    /// As an output: the round-robin pointer among the inputs that ask for it.
    pub input_pointer: u32,
    /// As an input, during switch allocation: the best turn of any of its lanes.
    pub best_lane_turn: u32,
    /// As an output, during switch allocation: the best turn of any input that asks for it.
    pub best_input_turn: u32,
    /// The first cycle in which the link can take another flit.
    pub free_at: u64,
    /// How many flits the link has carried.
    pub carried: u64,
}

impl Channel {
    pub fn unused() -> Channel {
        Channel {
            best_lane_turn: NEVER,
            best_input_turn: NEVER,
            ..Channel::default()
        }
    }
}

/// Who has work for each step, so that a cycle visits nobody else. No result depends on the order
/// within a list.
#[derive(Default)]
pub struct WorkLists {
    /// The nodes that have packets to send.
    pub sources: Vec<u32>,
    /// The routers' lanes that are `Unrouted` and have a flit.
    pub routing: Vec<u32>,
    /// The lanes that are `Routed`.
    pub allocating: Vec<u32>,
    /// The routers' lanes that are `Holding`.
    pub sending: Vec<u32>,
}

/// Lists that are empty between cycles. They are kept so that a cycle allocates no memory.
#[derive(Default)]
pub struct Scratch {
    /// The `Unrouted` lanes that were empty until a flit came in this cycle.
    pub woken: Vec<u32>,
    /// The lanes that have a `best_bidder`.
    pub requested: Vec<u32>,
    /// The lanes that have won a virtual channel in this cycle.
    pub granted: Vec<u32>,
    /// The bids that may still win the switch.
    pub bids: Vec<Bid>,
    pub arrived: Vec<Arrival>,
}

/// A lane's request to send one flit across the switch.
#[derive(Clone, Copy)]
pub struct Bid {
    /// The index of `lane` in `WorkLists::sending`.
    pub position: u32,
    pub lane: u32,
    /// The lane that the flit goes to.
    pub target: u32,
    /// Its turn at the arbiter that decides next.
    pub turn: u32,
}

/// A packet whose tail has reached a node. The order is by node first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Arrival {
    pub node: u32,
    pub packet: u32,
}

/// Sums over the packets that have arrived. Snapshots hold these fields in this order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Totals {
    pub packets: u64,
    pub flits: u64,
    pub latency: u64,
    pub queueing: u64,
}
