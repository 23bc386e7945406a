//! Numbers the lanes and the channels, and does the arithmetic of round-robin arbiters on those
//! numbers. `state` says what lanes and channels are.
//!
//! | lanes, in the order of their numbers | channel | lane |
//! | --- | --- | --- |
//! | the virtual channels of each link | `link` | `channel << vc_bits \| vc` |
//! | the lists of the central queues, if any | `links + link` | the same |
//! | each node's two source queues | none | `(channels << vc_bits) + 2 * node`, and the next |

use serde::{Deserialize, Serialize};

use crate::machine::network::masks::set_bits;
use crate::machine::network::routing::Direction;

#[derive(Clone, Copy)]
pub struct Numbering {
    pub links: u32,
    /// As many as the links, or twice as many if there are central queues.
    pub channels: u32,
    /// A channel takes a power of two of lane numbers, so that no step has to divide.
    pub vc_bits: u32,
}

/// A lane, named in a way that does not depend on the numbering. Snapshots hold these variants in
/// this order.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Place {
    /// The queue of the requests that a node has yet to send. Most packets count as requests.
    Source { node: u32 },
    /// A buffer at the far end of a link.
    Link { link: u32, vc: u32 },
    /// A list in a central queue, whose packets wait for this link.
    Central { link: u32, vc: u32 },
    /// The queue of the replies that a node has yet to send.
    ReplySource { node: u32 },
}

impl Numbering {
    pub fn lane(self, channel: u32, vc: u32) -> u32 {
        channel << self.vc_bits | vc
    }

    pub fn central_lane(self, output: u32, vc: u32) -> u32 {
        self.lane(self.links + output, vc)
    }

    pub fn source_lane(self, node: u32, direction: Direction) -> u32 {
        (self.channels << self.vc_bits) + 2 * node + u32::from(direction == Direction::Reply)
    }

    /// Returns how many lane numbers a network of this many nodes uses. The sources come last.
    pub fn lane_count(self, nodes: u32) -> u32 {
        self.source_lane(nodes, Direction::Request)
    }

    /// The lane must not be a source's.
    pub fn channel(self, lane: u32) -> u32 {
        lane >> self.vc_bits
    }

    pub fn vc(self, lane: u32) -> u32 {
        lane & ((1 << self.vc_bits) - 1)
    }

    /// Returns the direction of the packets in a lane. The lane must not be a source's.
    pub fn direction(self, lane: u32) -> Direction {
        Direction::of_vc(self.vc(lane))
    }

    /// If the lane is in a central queue, returns the link that its packets wait for. The lane must
    /// not be a source's.
    pub fn central_output(self, lane: u32) -> Option<u32> {
        self.channel(lane).checked_sub(self.links)
    }

    pub fn is_central(self, lane: u32) -> bool {
        self.central_output(lane).is_some()
    }

    pub fn place(self, lane: u32) -> Place {
        let vc = self.vc(lane);
        if let Some(queue) = lane.checked_sub(self.source_lane(0, Direction::Request)) {
            let node = queue / 2;
            if queue.is_multiple_of(2) {
                Place::Source { node }
            } else {
                Place::ReplySource { node }
            }
        } else if let Some(link) = self.central_output(lane) {
            Place::Central { link, vc }
        } else {
            let link = self.channel(lane);
            Place::Link { link, vc }
        }
    }

    /// Picks one of the virtual channels of `link` that are in the mask `vcs`, and returns its
    /// lane. The pick is the first lane from `pointer` on, or failing that the lowest.
    pub fn pick_round_robin(self, link: u32, vcs: u32, pointer: u32) -> Option<u32> {
        // If the pointer is at another link, the shift is out of range and leaves no bits.
        let pointer_vc = pointer.wrapping_sub(self.lane(link, 0));
        let from_pointer_on = vcs & u32::MAX.unbounded_shl(pointer_vc);
        let eligible = if from_pointer_on == 0 {
            vcs
        } else {
            from_pointer_on
        };
        set_bits(eligible).next().map(|vc| self.lane(link, vc))
    }
}

/// Returns the candidate's turn at a round-robin arbiter, at which the lowest turn wins.
///
/// The candidate at `pointer` has turn 0. The subtraction wraps, which puts the candidates before
/// the pointer behind all others, still in their order.
pub fn turn(candidate: u32, pointer: u32) -> u32 {
    candidate.wrapping_sub(pointer)
}
