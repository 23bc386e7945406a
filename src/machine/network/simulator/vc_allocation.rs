//! Virtual-channel allocation: gives each routed packet a virtual channel of its output link.
//!
//! The allocator is *separable* and *input-first*, with one iteration:
//!
//! 1. Each waiting lane asks for one of the free virtual channels that its packet may take.
//! 2. Each virtual channel that was asked for is granted to one of the lanes that asked.
//!
//! Both choices are round robin, and a pointer moves only on a grant, to just past the winner. A
//! lane that loses asks again in the next cycle, even if another virtual channel stayed free. Every
//! virtual channel that is asked for is granted, so the allocator itself never stalls a router.

use std::mem::replace;

use super::network::Network;
use super::numbering::turn;
use super::state::{Lane, NO_LANE, Stage};
use super::vectors::retain_branchless;

impl<P> Network<P> {
    /// The winners go to `scratch.granted`, and the others stay in `work.allocating`.
    pub(super) fn allocate_vcs(&mut self) {
        self.request_vcs();
        self.grant_requested_vcs();
        let lanes = &self.lanes;
        retain_branchless(&mut self.work.allocating, |lane| {
            lanes[lane].stage == Stage::Routed
        });
    }

    /// Lets each waiting lane ask for a virtual channel, which remembers its best bidder.
    fn request_vcs(&mut self) {
        let numbering = self.numbering;
        for &lane in &self.work.allocating {
            let state = &self.lanes[lane];
            let free_vcs = self.free_vcs(state);
            let pick = numbering.pick_round_robin(state.target, free_vcs, state.request_pointer);
            let Some(wanted) = pick else {
                continue;
            };
            let wanted_state = &mut self.lanes[wanted];
            let pointer = wanted_state.grant_pointer;
            // The lowest rank wins. A central queue goes first, because its packets came earlier.
            let rank = |bidder: u32| (!numbering.is_central(bidder), turn(bidder, pointer));
            if wanted_state.best_bidder == NO_LANE {
                self.scratch.requested.push(wanted);
                wanted_state.best_bidder = lane;
            } else if rank(lane) < rank(wanted_state.best_bidder) {
                wanted_state.best_bidder = lane;
            }
        }
    }

    /// Returns a mask of the virtual channels that a `Routed` lane could be granted now.
    #[inline]
    fn free_vcs(&self, waiting: &Lane) -> u32 {
        let output = waiting.target;
        let free = waiting.allowed_vcs & !self.channels[output].held_vcs;
        if self.settings.buffers_whole_packets() {
            self.with_credits(output, free, waiting.length)
        } else {
            free
        }
    }

    fn grant_requested_vcs(&mut self) {
        while let Some(wanted) = self.scratch.requested.pop() {
            let winner = replace(&mut self.lanes[wanted].best_bidder, NO_LANE);
            // A central queue wins out of turn, so it leaves the inputs' turns as they are.
            if !self.numbering.is_central(winner) {
                self.lanes[wanted].grant_pointer = winner + 1;
            }
            let packet = self.grant_vc(winner, wanted);
            self.packets.headers[packet].hops += 1;
            self.scratch.granted.push(winner);
        }
    }

    /// Gives the lane `wanted` to the first packet of `lane`, and returns that packet.
    pub(super) fn grant_vc(&mut self, lane: u32, wanted: u32) -> u32 {
        let state = &mut self.lanes[lane];
        state.stage = Stage::Holding;
        state.target = wanted;
        state.request_pointer = wanted + 1;
        let packet = state.packets[0];
        self.lanes[wanted].packets.push_back(packet);
        self.mark_held(wanted);
        packet
    }

    pub(super) fn mark_held(&mut self, lane: u32) {
        self.channels[self.numbering.channel(lane)].held_vcs |= 1 << self.numbering.vc(lane);
    }

    pub(super) fn mark_free(&mut self, lane: u32) {
        self.channels[self.numbering.channel(lane)].held_vcs &= !(1 << self.numbering.vc(lane));
    }
}
