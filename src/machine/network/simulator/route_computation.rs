//! Route computation: chooses the output link for the packet at the front of each lane.
//!
//! A packet that has a source route leaves by the port on its first tag, which the switch strips.
//! For any other packet, `routing` lists the links that it may take. Oblivious routing picks one by
//! the packet's own random bits, and adaptive routing first drops all but the least busy.
//!
//! That choice is made once. On a grid or a cube it is the packet's escape route, and `adaptive`
//! looks for a better link in each cycle that the packet waits.

use std::mem::take;
use std::ops::Range;

use super::network::Network;
use super::state::Stage;
use crate::machine::network::routing::{Hop, Tag};
use crate::machine::network::settings::Switching;
use crate::machine::network::wiring::Candidates;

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
        let packet = self.lanes[lane].packets[0];
        let header = &self.packets.headers[packet];
        // A broadcast's tags end at the first switch that copies it.
        let copies = if self.packets.tags[packet].is_empty() {
            self.routes.split_broadcast(link, &header.address.to)
        } else {
            None
        };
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
        let hop = self.next_hop(link, self.lanes[lane].packets[0]);
        let direction = self.numbering.direction(lane);
        let vcs = self.routes.oblivious_vcs(hop.link, hop.class, direction);
        self.wait_for_output(lane, hop.link, vcs);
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

    /// Chooses the output for a packet that has come over the link `input`.
    fn next_hop(&mut self, input: u32, packet: u32) -> Hop {
        if let Some(tag) = self.packets.tags[packet].strip() {
            return self.hop_of_tag(input, packet, tag);
        }
        let address = &self.packets.headers[packet].address;
        let link = self.choose(self.routes.candidates(input, address), packet);
        if self.routes.has_failed(link) {
            // An adaptive packet learns of a failure only here, and takes a source route round it.
            self.packets.tags[packet] = self.routes.tags_after(input, address);
            return self.next_hop(input, packet);
        }
        let class = self.routes.class_on(link, address);
        Hop { link, class }
    }

    fn hop_of_tag(&self, input: u32, packet: u32, tag: Tag) -> Hop {
        let wiring = &self.routes.wiring;
        let router = wiring.router_after(input).expect("only routers route");
        match tag {
            Tag::Port { port, class } => Hop {
                link: wiring.output(router, port.into()),
                class: class.into(),
            },
            Tag::AnyParent => Hop {
                link: self.choose(self.routes.links_to_parents(router), packet),
                class: 0,
            },
        }
    }

    fn choose(&self, mut links: Candidates, packet: u32) -> u32 {
        if self.routes.picks_least_busy && links.len() > 1 {
            let least = links.iter().map(|&link| self.congestion(link)).min();
            links.retain(|link| Some(self.congestion(*link)) == least);
        }
        self.packets.headers[packet].address.pick(&links)
    }

    /// Counts what the router before a link can see of its load: the credits that have not come
    /// back, and the virtual channels that are held.
    pub(super) fn congestion(&self, link: u32) -> u32 {
        let spent = |vc| self.timing.max_credits - self.credits[self.numbering.lane(link, vc)];
        let spent_credits: u32 = (0..self.settings.vcs).map(spent).sum();
        spent_credits + self.channels[link].held_vcs.count_ones()
    }

    /// Makes the lane's first packet wait for one of the `allowed_vcs` of the link `output`.
    pub(super) fn wait_for_output(&mut self, lane: u32, output: u32, allowed_vcs: u32) {
        let length = self.first_header(lane).flits;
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
        let allowed_vcs = state.allowed_vcs;
        if state.flits > 0 {
            match self.numbering.central_output(lane) {
                // The packets of one list of a central queue were all routed alike.
                Some(output) => self.wait_for_output(lane, output, allowed_vcs),
                None => self.work.routing.push(lane),
            }
        }
    }
}
