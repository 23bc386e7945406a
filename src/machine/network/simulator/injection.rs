//! How packets enter the network: they wait in a queue at their source, which has no bound, and
//! leave it one at a time, flit by flit.
//!
//! A source has one queue for requests and one for replies, so that no reply waits behind a
//! request. The two share the injection link, and replies go first. That link has the node's
//! number, and so has its channel.

use std::mem::take;
use std::ops::Range;

use super::network::Network;
use super::packets::Header;
use super::state::Stage;
use crate::machine::network::routing::{Address, Direction};
use crate::machine::network::settings::Switching;

impl<P: Clone> Network<P> {
    /// Adds a packet to its source's queue of requests. Both nodes must exist, and `flits` must be
    /// from 1 to `Settings::longest_packet`.
    pub fn send(&mut self, from: u32, to: u32, flits: u32, payload: P) {
        self.enqueue(from, to..to + 1, flits, Direction::Request, payload);
    }

    /// Does what [`Network::send`] does, for a packet that answers another.
    pub fn send_reply(&mut self, from: u32, to: u32, flits: u32, payload: P) {
        self.enqueue(from, to..to + 1, flits, Direction::Reply, payload);
    }

    /// Sends the payload to every node of `to`. If the switches cannot copy the packet, it goes as
    /// one unicast for each node.
    pub fn broadcast(&mut self, from: u32, to: Range<u32>, flits: u32, payload: P) {
        if !to.is_empty() && flits <= self.settings.longest_copied_broadcast() {
            self.enqueue(from, to, flits, Direction::Request, payload);
        } else {
            for node in to {
                self.send(from, node, flits, payload.clone());
            }
        }
    }

    /// Returns the new packet's number.
    pub(super) fn enqueue(
        &mut self,
        from: u32,
        to: Range<u32>,
        flits: u32,
        direction: Direction,
        payload: P,
    ) -> u32 {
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
        if self.queued(from) == 0 {
            self.work.sources.push(from);
        }
        let packet = self.packets.add(header, payload);
        let source = self.numbering.source_lane(from, direction);
        self.lanes[source].packets.push_back(packet);
        packet
    }

    /// Lets each source that has a packet send one flit, if it can.
    pub(super) fn inject_flits(&mut self) {
        let mut sources = take(&mut self.work.sources);
        sources.retain(|&node| {
            for direction in [Direction::Reply, Direction::Request] {
                if self.channels[node].free_at <= self.now {
                    self.try_to_inject(node, direction);
                }
            }
            self.queued(node) > 0
        });
        self.work.sources = sources;
    }

    #[inline]
    fn try_to_inject(&mut self, node: u32, direction: Direction) {
        let source = self.numbering.source_lane(node, direction);
        let state = &self.lanes[source];
        let can_send = if state.stage == Stage::Holding {
            self.credits[state.target] > 0 && !self.awaits_acknowledgement(source)
        } else if self.settings.congestion_control && direction == Direction::Request {
            self.start_paced_packet(node)
        } else {
            !state.packets.is_empty() && self.start_packet(node, direction)
        };
        if can_send {
            self.inject_flit(node, source);
        }
    }

    /// Gives the first packet of a source's queue a virtual channel and its source route. Returns
    /// whether there was a virtual channel for it.
    pub(super) fn start_packet(&mut self, node: u32, direction: Direction) -> bool {
        let source = self.numbering.source_lane(node, direction);
        let length = self.first_header(source).flits;
        let Some(lane) = self.pick_injection_lane(node, direction, length) else {
            return false;
        };
        self.lanes[source].length = length;
        let packet = self.grant_vc(source, lane);
        let header = &mut self.packets.headers[packet];
        header.departed = self.now;
        if self.routes.is_source_routed {
            self.packets.tags[packet] = self.routes.tags_after(node, &header.address);
        }
        true
    }

    /// Picks, in round-robin order, a free virtual channel with enough credits for a new packet.
    fn pick_injection_lane(&self, node: u32, direction: Direction, length: u32) -> Option<u32> {
        let needed = if self.settings.buffers_whole_packets() {
            length
        } else {
            1
        };
        let free_vcs = self.routes.injection_vcs(direction) & !self.channels[node].held_vcs;
        let usable_vcs = self.with_credits(node, free_vcs, needed);
        let pointer = self.lanes[self.numbering.source_lane(node, direction)].request_pointer;
        self.numbering.pick_round_robin(node, usable_vcs, pointer)
    }

    /// Whether the data of the queue's first packet must wait because its circuit is not yet known
    /// to be set up.
    fn awaits_acknowledgement(&self, source: u32) -> bool {
        let acknowledged = || self.first_header(source).acknowledged;
        self.settings.switching == Switching::Circuit
            && acknowledged().is_none_or(|cycle| cycle > self.now)
    }

    /// Puts the next flit of the queue's first packet on the node's link.
    fn inject_flit(&mut self, node: u32, source: u32) {
        let state = &mut self.lanes[source];
        let target = state.target;
        state.sent += 1;
        if state.sent == state.length {
            state.pop_packet();
            self.mark_free(target);
        }
        let channel = &mut self.channels[node];
        channel.free_at = self.now + u64::from(self.settings.flit_cycles);
        channel.carried += 1;
        self.credits[target] -= 1;
        let due = self.now + u64::from(self.timing.injection_delay);
        self.flits_from_sources.due_at(due).push(target);
    }
}
