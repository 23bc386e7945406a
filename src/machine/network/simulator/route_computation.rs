//! Route computation: chooses the output link for the packet at the front of each lane.
//!
//! `routes` lists the links that the packet may take. Oblivious routing picks one by the packet's
//! own random bits. Adaptive routing first drops all but the least congested. Either way the packet
//! takes a link that `routes` offered, so adaptive routing cannot deadlock any more than oblivious
//! routing can. The choice is made once: a blocked packet does not try another link.

use std::mem::take;
use std::ops::Range;

use super::network::Network;
use super::state::Stage;
use crate::machine::network::routes::Address;
use crate::machine::network::settings::{Routing, Switching};

impl<P: Clone> Network<P> {
    pub(super) fn compute_routes(&mut self) {
        let mut routing = take(&mut self.work.routing);
        routing.retain(|&lane| !self.try_to_route(lane));
        self.work.routing = routing;
    }

    /// Returns whether it routed the lane's first packet. It does not while the head must wait for
    /// its tail.
    fn try_to_route(&mut self, lane: u32) -> bool {
        let link = self.numbering.channel(lane);
        let header = self.first_header(lane);
        let copies = self.routes.split_broadcast(link, &header.address.to);
        // A packet is already whole at its source, so its first router has nothing to store.
        let must_store = self.settings.switching == Switching::StoreAndForward
            && !self.routes.wiring.is_injection_link(link);
        let needs_tail = must_store || copies.is_some();
        if needs_tail && self.lanes[lane].flits < header.flits {
            return false;
        }
        if let Some(destinations) = copies {
            self.copy_broadcast(lane, destinations);
        }
        let output = self.choose_output(link, &self.first_header(lane).address);
        self.wait_for_output(lane, output);
        true
    }

    /// Replaces the broadcast at the front of the lane with one copy for each range of nodes.
    ///
    /// The copies leave the buffer one after another, as ordinary packets. If they left together,
    /// two broadcasts could each hold an output that the other waits for.
    fn copy_broadcast(&mut self, lane: u32, destinations: Vec<Range<u32>>) {
        let state = &mut self.lanes[lane];
        let original = state.packets.pop_front().expect("the broadcast is first");
        let header = self.packets.headers[original].clone();
        let payload = self.packets.remove(original);

        let extra_flits = (destinations.len() as u32 - 1) * header.flits;
        state.flits += extra_flits;
        state.copied += extra_flits;
        for to in destinations.into_iter().rev() {
            let mut copy = header.clone();
            copy.address.to = to;
            let packet = self.packets.add(copy, payload.clone());
            state.packets.push_front(packet);
        }
    }

    fn choose_output(&self, input: u32, address: &Address) -> u32 {
        let mut candidates = self.routes.candidates(input, address);
        if self.settings.routing == Routing::Adaptive && candidates.len() > 1 {
            let least = candidates.iter().map(|&link| self.congestion(link)).min();
            candidates.retain(|link| Some(self.congestion(*link)) == least);
        }
        address.pick(&candidates)
    }

    /// Counts what the router before a link can see of its load: the credits that have not come
    /// back, and the virtual channels that are held.
    fn congestion(&self, link: u32) -> u32 {
        let spent = |vc| self.timing.max_credits - self.credits[self.numbering.lane(link, vc)];
        let spent_credits: u32 = (0..self.settings.vcs).map(spent).sum();
        spent_credits + self.channels[link].held_vcs.count_ones()
    }

    /// Makes the lane's first packet wait for a virtual channel of the link `output`.
    pub(super) fn wait_for_output(&mut self, lane: u32, output: u32) {
        let header = self.first_header(lane);
        let length = header.flits;
        let allowed_vcs = self.routes.allowed_vcs(output, &header.address);
        let state = &mut self.lanes[lane];
        state.stage = Stage::Routed;
        state.target = output;
        state.length = length;
        state.allowed_vcs = allowed_vcs;
        self.work.allocating.push(lane);
    }

    /// Forgets the first packet of a router's lane, whose tail has left, and starts on the next.
    pub(super) fn start_next_packet(&mut self, lane: u32) {
        let state = &mut self.lanes[lane];
        state.pop_packet();
        if state.flits > 0 {
            match self.numbering.central_output(lane) {
                // A packet in a central queue was routed before it went there.
                Some(output) => self.wait_for_output(lane, output),
                None => self.work.routing.push(lane),
            }
        }
    }
}
