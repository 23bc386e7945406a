//! How packets enter the network: they wait in their source's queue, which has no bound, and leave
//! it one at a time, flit by flit.
//!
//! The injection link of a node has the node's number, and so has its channel.

use std::mem::take;
use std::ops::Range;

use super::network::Network;
use super::packets::Header;
use super::state::Stage;
use crate::machine::network::routes::Address;
use crate::machine::network::settings::Switching;

impl<P: Clone> Network<P> {
    /// Adds a packet to its source's queue. Both nodes must exist, and `flits` must be from 1 to
    /// `Settings::longest_packet`.
    pub fn send(&mut self, from: u32, to: u32, flits: u32, payload: P) {
        self.enqueue(from, to..to + 1, flits, payload);
    }

    /// Sends the payload to every node of `to`. If the switches cannot copy the packet, it goes as
    /// one unicast for each node.
    pub fn broadcast(&mut self, from: u32, to: Range<u32>, flits: u32, payload: P) {
        if !to.is_empty() && flits <= self.settings.longest_copied_broadcast() {
            self.enqueue(from, to, flits, payload);
        } else {
            for node in to {
                self.send(from, node, flits, payload.clone());
            }
        }
    }

    fn enqueue(&mut self, from: u32, to: Range<u32>, flits: u32, payload: P) {
        let nodes = self.routes.wiring.nodes;
        assert!(
            from < nodes && to.end <= nodes,
            "a packet from {from} to {to:?}, among {nodes} nodes"
        );
        assert!(
            (1..=self.settings.longest_packet).contains(&flits),
            "a packet of {flits} flits"
        );
        let header = Header {
            address: Address {
                from,
                to,
                route_seed: self.random.next(),
            },
            flits: flits + self.settings.probe_flits(),
            created: self.now,
            departed: self.now,
            hops: 0,
            acknowledged: None,
        };
        let queue = &mut self.lanes[self.numbering.source_lane(from)].packets;
        if queue.is_empty() {
            self.work.sources.push(from);
        }
        queue.push_back(self.packets.add(header, payload));
    }

    /// Lets each source that has a packet send one flit, if it can.
    pub(super) fn inject_flits(&mut self) {
        let mut sources = take(&mut self.work.sources);
        sources.retain(|&node| {
            self.try_to_inject(node);
            self.queued(node) > 0
        });
        self.work.sources = sources;
    }

    fn try_to_inject(&mut self, node: u32) {
        if self.channels[node].free_at > self.now {
            return;
        }
        let source = self.numbering.source_lane(node);
        let header = self.first_header(source);
        let length = header.flits;
        let state = &self.lanes[source];
        if state.stage == Stage::Unrouted {
            let Some(lane) = self.pick_injection_lane(node, length) else {
                return;
            };
            let packet = self.grant_vc(source, lane);
            self.packets.headers[packet].departed = self.now;
        } else if self.credits[state.target] == 0 || self.awaits_acknowledgement(header) {
            return;
        }
        self.inject_flit(node, length);
    }

    /// Picks, in round-robin order, a virtual channel that has enough credits for a new packet.
    /// None is held, because a source sends one packet at a time.
    fn pick_injection_lane(&self, node: u32, length: u32) -> Option<u32> {
        let needed = if self.settings.buffers_whole_packets() {
            length
        } else {
            1
        };
        let mut usable_vcs = 0;
        for vc in 0..self.settings.vcs {
            let has_credits = self.credits[self.numbering.lane(node, vc)] >= needed;
            usable_vcs |= u32::from(has_credits) << vc;
        }
        let pointer = self.lanes[self.numbering.source_lane(node)].request_pointer;
        self.numbering.pick_round_robin(node, usable_vcs, pointer)
    }

    /// Whether the packet's data must wait because its circuit is not yet known to be set up.
    fn awaits_acknowledgement(&self, header: &Header) -> bool {
        self.settings.switching == Switching::Circuit
            && header.acknowledged.is_none_or(|cycle| cycle > self.now)
    }

    /// Puts the next flit of the source's first packet, which has `length` flits, on its link.
    fn inject_flit(&mut self, node: u32, length: u32) {
        let source = &mut self.lanes[self.numbering.source_lane(node)];
        let channel = &mut self.channels[node];
        let target = source.target;
        source.sent += 1;
        if source.sent == length {
            source.pop_packet();
            channel.held_vcs = 0;
        }
        channel.free_at = self.now + u64::from(self.settings.flit_cycles);
        channel.carried += 1;
        self.credits[target] -= 1;
        let due = self.now + u64::from(self.timing.injection_delay);
        self.flits_from_sources.due_at(due).push(target);
    }
}
