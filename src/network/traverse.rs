//! How flits move: out of sources, across switches, along links, and into buffers and destinations.
//!
//! A flit moves only with a credit for the buffer ahead. Each input and each output of a switch passes one a cycle.

use std::mem::{replace, take};

use super::state::{NOBODY, Stage, bits, turn};
use super::wiring::End;
use super::{Network, Switching};

impl<P: Clone> Network<P> {
    /// Takes in the credits and flits that are due.
    pub(super) fn receive(&mut self) {
        while let Some(lane) = self.credits.pop_due(self.now) {
            self.lanes[lane].credits += 1;
        }
        while let Some(lane) = self.entering.pop_due(self.now) {
            self.buffer_flit(lane);
        }
        while let Some(lane) = self.crossing.pop_due(self.now) {
            match self.routes.wiring.links[self.numbering.channel(lane) as usize].to {
                End::Router(_) => self.buffer_flit(lane),
                End::Node(node) => self.consume_flit(lane, node),
            }
        }
    }

    #[inline]
    fn buffer_flit(&mut self, lane: u32) {
        let state = &mut self.lanes[lane];
        state.flits += 1;
        match state.stage {
            Stage::Holding => self.mark_ready(lane),
            Stage::Unrouted if state.flits == 1 => self.agenda.routing.push(lane),
            Stage::Unrouted | Stage::Routed => {}
        }
    }

    fn consume_flit(&mut self, lane: u32, node: u32) {
        self.credits.push(self.now + u64::from(self.timing.credit), lane);
        let state = &mut self.lanes[lane];
        let packet = state.packets[0];
        let header = &mut self.packets.headers[packet];
        state.sent += 1;
        if state.sent == header.flits {
            state.sent = 0;
            state.packets.pop_front();
            self.agenda.arrived.push((node, packet));
        } else if state.sent == 1 && self.settings.switching == Switching::Circuit {
            // The acknowledgement runs back along the reserved path, and meets nothing.
            let way_back = u64::from(self.timing.injection) + u64::from(header.hops) * u64::from(self.timing.wire);
            header.acknowledged = Some(self.now + way_back);
        }
    }

    #[inline]
    pub(super) fn mark_ready(&mut self, lane: u32) {
        let input = self.numbering.channel(lane);
        let channel = &mut self.channels[input];
        channel.ready |= 1 << self.numbering.vc(lane);
        if !replace(&mut channel.is_listed, true) {
            self.agenda.sending.push(input);
        }
    }

    pub(super) fn inject(&mut self) {
        let mut sources = take(&mut self.agenda.sources);
        sources.retain(|&node| {
            self.inject_from(node);
            self.queued(node) > 0
        });
        self.agenda.sources = sources;
    }

    /// A source sends one packet at a time, on the next virtual channel in rotation that has room.
    fn inject_from(&mut self, node: u32) {
        let (numbering, source) = (self.numbering, self.numbering.source(node));
        if self.channels[node].free_at > self.now {
            return;
        }
        let (state, header) = (&self.lanes[source], self.first_header(source));
        let length = header.flits;
        if state.stage == Stage::Unrouted {
            let room = if self.settings.gathers_packets() { length } else { 1 };
            let lanes = (0..self.settings.vcs).map(|vc| numbering.lane(node, vc));
            let roomy = lanes.filter(|&lane| self.lanes[lane].credits >= room);
            let Some(lane) = roomy.min_by_key(|&lane| turn(lane, state.next_asked)) else { return };
            let packet = self.grant(source, lane);
            self.packets.headers[packet].departed = self.now;
        } else if self.lanes[state.target].credits == 0
            || (self.settings.switching == Switching::Circuit && header.acknowledged.is_none_or(|at| at > self.now))
        {
            return;
        }
        let state = &mut self.lanes[source];
        state.sent += 1;
        let (target, is_tail) = (state.target, state.sent == length);
        if is_tail {
            (state.stage, state.sent) = (Stage::Unrouted, 0);
            state.packets.pop_front();
        }
        self.occupy_link(target, node, is_tail);
        self.entering.push(self.now + u64::from(self.timing.injection), target);
    }

    /// Spends a credit of the lane `target`, and the time of the link that has the `arbiter`.
    #[inline]
    fn occupy_link(&mut self, target: u32, arbiter: u32, is_tail: bool) {
        self.lanes[target].credits -= 1;
        self.channels[arbiter].free_at = self.now + u64::from(self.settings.flit_cycles);
        let link = &mut self.channels[self.numbering.channel(target)];
        link.carried += 1;
        link.held &= !(u32::from(is_tail) << self.numbering.vc(target));
    }

    /// Each input picks an output for which it has a flit and a credit, and then each output picks an input.
    pub(super) fn cross_switches(&mut self) {
        let mut sending = take(&mut self.agenda.sending);
        sending.retain(|&input| {
            let is_ready = self.channels[input].ready != 0;
            self.channels[input].is_listed = is_ready;
            if is_ready {
                self.bid_for_output(input);
            }
            is_ready
        });
        self.agenda.sending = sending;
        while let Some(arbiter) = self.agenda.contested.pop() {
            let winner = replace(&mut self.channels[arbiter].bidder, NOBODY);
            self.cross_switch(winner, arbiter);
        }
    }

    #[inline]
    fn bid_for_output(&mut self, input: u32) {
        let (numbering, channel) = (self.numbering, &self.channels[input]);
        let (mut best_turn, mut lane, mut arbiter) = (u64::MAX, NOBODY, NOBODY);
        for vc in bits(channel.ready) {
            let candidate = numbering.lane(input, vc);
            let target = self.lanes[candidate].target;
            let output = numbering.channel(target);
            let shared = self.bus.unwrap_or(output);
            let its_turn =
                u64::from(turn(output, channel.next_output)) << 8 | u64::from(turn(vc, channel.next_vc) as u8);
            if self.lanes[target].credits > 0 && self.channels[shared].free_at <= self.now && its_turn < best_turn {
                (best_turn, lane, arbiter) = (its_turn, candidate, shared);
            }
        }
        if lane == NOBODY {
            return;
        }
        let output = &mut self.channels[arbiter];
        if output.bidder == NOBODY {
            self.agenda.contested.push(arbiter);
            output.bidder = lane;
        } else if turn(input, output.next_input) < turn(numbering.channel(output.bidder), output.next_input) {
            output.bidder = lane;
        }
    }

    #[inline]
    fn cross_switch(&mut self, lane: u32, arbiter: u32) {
        let (input, vc) = (self.numbering.channel(lane), self.numbering.vc(lane));
        self.free_slot(lane);
        let state = &mut self.lanes[lane];
        state.sent += 1;
        let (target, is_tail, is_empty) = (state.target, state.sent == state.length, state.flits == 0);
        let channel = &mut self.channels[input];
        (channel.next_vc, channel.next_output) = (vc + 1, self.numbering.channel(target) + 1);
        channel.ready &= !(u32::from(is_tail | is_empty) << vc);
        self.channels[arbiter].next_input = input + 1;
        self.occupy_link(target, arbiter, is_tail);
        self.crossing.push(self.now + u64::from(self.timing.wire), target);
        if is_tail {
            self.finish_packet(lane);
        }
    }

    /// Takes a flit out of a buffer, and gives its room back.
    #[inline]
    pub(super) fn free_slot(&mut self, lane: u32) {
        let state = &mut self.lanes[lane];
        state.flits -= 1;
        if let Some(output) = self.numbering.queued_for(lane) {
            self.central_flits[self.routes.wiring.router_before(output).expect("an output leaves a router")] -= 1;
        } else if state.copied > 0 {
            state.copied -= 1;
        } else {
            self.credits.push(self.now + u64::from(self.timing.credit), lane);
        }
    }

    /// The first packet has left the lane, and the next can start in the next cycle.
    pub(super) fn finish_packet(&mut self, lane: u32) {
        let state = &mut self.lanes[lane];
        (state.stage, state.sent) = (Stage::Unrouted, 0);
        state.packets.pop_front();
        if state.flits > 0 {
            match self.numbering.queued_for(lane) {
                Some(output) => self.aim(lane, output),
                None => self.agenda.routing.push(lane),
            }
        }
    }
}
