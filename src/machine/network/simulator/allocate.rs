//! What happens to a head in a router: it is routed, and then wins a virtual channel or moves to the central queue.
//!
//! The allocator is separable, input first, with one round. A pointer moves just past the winner of a final grant.

use std::mem::take;
use std::ops::Range;

use super::state::{Header, NOBODY, Stage, bits, keep_if, turn};
use crate::machine::network::routes::{Address, Routes};
use crate::machine::network::{Network, Routing, Switching};

impl<P: Clone> Network<P> {
    pub(super) fn route(&mut self) {
        let mut routing = take(&mut self.agenda.routing);
        routing.retain(|&lane| !self.try_routing(lane));
        self.agenda.routing = routing;
    }

    pub(super) fn first_header(&self, lane: u32) -> &Header {
        &self.packets.headers[self.lanes[lane].packets[0]]
    }

    /// False while the head must wait for its tail.
    fn try_routing(&mut self, lane: u32) -> bool {
        let (link, header) = (self.numbering.channel(lane), self.first_header(lane));
        let fork = self.routes.fork(link, &header.address.to);
        // A packet is already whole at its source, so its first router has nothing to store.
        let stores = self.settings.switching == Switching::StoreAndForward
            && link >= self.routes.wiring.nodes;
        if (stores || fork.is_some()) && self.lanes[lane].flits < header.flits {
            return false;
        }
        if let Some(parts) = fork {
            self.copy_broadcast(lane, parts);
        }
        let output = self.choose_output(link, &self.first_header(lane).address);
        self.aim(lane, output);
        true
    }

    /// The copies leave the buffer one after another. None holds an output while it waits for another's, which is
    /// what would let two broadcasts deadlock.
    fn copy_broadcast(&mut self, lane: u32, parts: Vec<Range<u32>>) {
        let lane = &mut self.lanes[lane];
        let packet = lane.packets.pop_front().expect("the broadcast is first");
        let (header, payload) = (
            self.packets.headers[packet].clone(),
            self.packets.remove(packet),
        );
        let extra = (parts.len() as u32 - 1) * header.flits;
        (lane.flits, lane.copied) = (lane.flits + extra, lane.copied + extra);
        for to in parts.into_iter().rev() {
            let copy = Header {
                address: Address {
                    to,
                    ..header.address
                },
                ..header
            };
            lane.packets
                .push_front(self.packets.add(copy, payload.clone()));
        }
    }

    fn choose_output(&self, link: u32, address: &Address) -> u32 {
        let mut ways = self.routes.ways(link, address);
        if self.settings.routing == Routing::Adaptive && ways.len() > 1 {
            let least = ways.iter().map(|&way| self.busyness(way)).min();
            ways.retain(|way| Some(self.busyness(*way)) == least);
        }
        Routes::tagged(&ways, address)
    }

    /// What the router before a link can see: credits that are out, and virtual channels that are held.
    fn busyness(&self, link: u32) -> u32 {
        let owed = |vc| self.timing.depth - self.credits[self.numbering.lane(link, vc)];
        (0..self.settings.vcs).map(owed).sum::<u32>() + self.channels[link].held.count_ones()
    }

    /// Makes a lane's first packet wait for a virtual channel of `output`.
    pub(super) fn aim(&mut self, lane: u32, output: u32) {
        let header = self.first_header(lane);
        let (length, allowed) = (
            header.flits,
            self.routes.allowed_vcs(output, &header.address),
        );
        let state = &mut self.lanes[lane];
        (state.stage, state.target, state.length, state.allowed) =
            (Stage::Routed, output, length, allowed);
        self.agenda.allocating.push(lane);
    }

    pub(super) fn allocate_lanes(&mut self) {
        if self.agenda.allocating.is_empty() {
            return;
        }
        let (numbering, gathers) = (self.numbering, self.settings.gathers_packets());
        for &lane in &self.agenda.allocating {
            let state = &self.lanes[lane];
            let mut free = state.allowed & !self.channels[state.target].held;
            if gathers {
                let is_cramped =
                    |&vc: &u32| self.credits[numbering.lane(state.target, vc)] < state.length;
                free = bits(free)
                    .filter(is_cramped)
                    .fold(free, |free, vc| free & !(1 << vc));
            }
            let Some(wanted) = numbering.next_in_turn(state.target, free, state.next_asked) else {
                continue;
            };
            let asked = &mut self.lanes[wanted];
            // The central queue goes first, as its packets came earlier.
            let rank = |bidder: u32| {
                (
                    numbering.queued_for(bidder).is_none(),
                    turn(bidder, asked.next_granted),
                )
            };
            if asked.bidder == NOBODY {
                self.agenda.contested.push(wanted);
                asked.bidder = lane;
            } else if rank(lane) < rank(asked.bidder) {
                asked.bidder = lane;
            }
        }
        while let Some(wanted) = self.agenda.contested.pop() {
            let winner = std::mem::replace(&mut self.lanes[wanted].bidder, NOBODY);
            if numbering.queued_for(winner).is_none() {
                self.lanes[wanted].next_granted = winner + 1;
            }
            let packet = self.grant(winner, wanted);
            self.packets.headers[packet].hops += 1;
            self.agenda.granted.push(winner);
        }
        keep_if(&mut self.agenda.allocating, |&mut lane| {
            self.lanes[lane].stage == Stage::Routed
        });
        if self.settings.central_queue > 0 {
            self.divert_blocked();
        }
    }

    /// Gives `wanted` to the first packet of `lane`, and returns that packet.
    pub(super) fn grant(&mut self, lane: u32, wanted: u32) -> u32 {
        let state = &mut self.lanes[lane];
        (state.stage, state.target, state.next_asked) = (Stage::Holding, wanted, wanted + 1);
        let packet = state.packets[0];
        self.lanes[wanted].packets.push_back(packet);
        self.channels[self.numbering.channel(wanted)].held |= 1 << self.numbering.vc(wanted);
        packet
    }

    /// A blocked packet that is whole moves to the central queue if there is room, and unblocks those behind it. If
    /// there is none it goes on asking from where it is, so a full queue cannot deadlock.
    fn divert_blocked(&mut self) {
        let (numbering, mut blocked) = (self.numbering, take(&mut self.agenda.allocating));
        blocked.sort_unstable_by_key(|&lane| (self.first_header(lane).departed, lane));
        for lane in blocked {
            let state = &mut self.lanes[lane];
            let (output, length) = (state.target, state.length);
            let router = self
                .routes
                .wiring
                .router_before(output)
                .expect("an output leaves a router");
            let fits = self.central_flits[router] + length <= self.settings.central_queue;
            if !fits || state.flits < length || numbering.queued_for(lane).is_some() {
                self.agenda.allocating.push(lane);
                continue;
            }
            // Each side of a dateline has a list of its own, or one could wait behind the other.
            let list = numbering.lane(numbering.links + output, state.allowed.trailing_zeros());
            let packet = state.packets[0];
            let credits = self
                .returning
                .due_at(self.now + u64::from(self.timing.credit));
            (0..length).for_each(|_| state.give_up_flit(lane, credits));
            self.finish_packet(lane);
            self.central_flits[router] += length;
            self.lanes[list].flits += length;
            self.lanes[list].packets.push_back(packet);
            if self.lanes[list].stage == Stage::Unrouted {
                self.aim(list, output);
            }
        }
    }
}
