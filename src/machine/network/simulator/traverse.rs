//! How flits move: out of sources, across switches, along links, and into buffers and destinations.
//!
//! A flit moves only with a credit for the buffer ahead. Each input and each output of a switch passes one a cycle.

use std::hint::select_unpredictable;
use std::mem::take;

use super::state::{Bid, Channel, Stage, keep_if, turn};
use crate::machine::network::{Network, Switching};

/// Later than any turn.
pub const NEVER: u32 = u32::MAX;

impl Channel {
    /// Round robin among outputs, and among the virtual channels that want the same one. The limits on size leave room
    /// for both in 31 bits.
    #[inline]
    fn turn_of(&self, vc: u32, output: u32) -> u32 {
        (turn(output, self.next_output) << 5 | turn(vc, self.next_vc) & 31) & (NEVER >> 1)
    }
}

impl<P: Clone> Network<P> {
    /// Takes in the credits and flits that are due.
    pub(super) fn receive(&mut self) {
        let (lanes, credits, noted) = (
            &mut self.lanes.0[..],
            &mut self.credits.0[..],
            &mut self.agenda.noted,
        );
        self.returning.take_due(self.now, |due| {
            due.iter().for_each(|&lane| credits[lane as usize] += 1)
        });
        for delay in [&mut self.entering, &mut self.crossing] {
            delay.take_due(self.now, |due| {
                keep_if(due, |&mut lane| {
                    let state = &mut lanes[lane as usize];
                    state.flits += 1;
                    (state.flits == 1) & (state.stage == Stage::Unrouted)
                });
                noted.append(due);
            });
        }
        self.agenda.routing.extend(&self.agenda.noted);
        keep_if(&mut self.agenda.routing, |&mut lane| {
            !self.lanes[lane].is_exit
        });
        keep_if(&mut self.agenda.noted, |&mut lane| self.lanes[lane].is_exit);
        while let Some(lane) = self.agenda.noted.pop() {
            while self.lanes[lane].flits > 0 {
                self.consume_flit(lane);
            }
        }
    }

    fn consume_flit(&mut self, lane: u32) {
        let state = &mut self.lanes[lane];
        state.give_up_flit(
            lane,
            self.returning
                .due_at(self.now + u64::from(self.timing.credit)),
        );
        let packet = state.packets[0];
        let header = &mut self.packets.headers[packet];
        state.sent += 1;
        if state.sent == header.flits {
            state.sent = 0;
            state.packets.pop_front();
            self.agenda.arrived.push((header.address.to.start, packet));
        } else if state.sent == 1 && self.settings.switching == Switching::Circuit {
            // The acknowledgement runs back along the reserved path, and meets nothing.
            let way_back = u64::from(self.timing.injection)
                + u64::from(header.hops) * u64::from(self.timing.wire);
            header.acknowledged = Some(self.now + way_back);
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
            let room = if self.settings.gathers_packets() {
                length
            } else {
                1
            };
            let is_roomy = |vc| u32::from(self.credits[numbering.lane(node, vc)] >= room) << vc;
            let roomy = (0..self.settings.vcs).map(is_roomy).sum();
            let Some(lane) = numbering.next_in_turn(node, roomy, state.next_asked) else {
                return;
            };
            let packet = self.grant(source, lane);
            self.packets.headers[packet].departed = self.now;
        } else if self.credits[state.target] == 0
            || (self.settings.switching == Switching::Circuit
                && header.acknowledged.is_none_or(|at| at > self.now))
        {
            return;
        }
        let state = &mut self.lanes[source];
        state.sent += 1;
        let (target, is_tail) = (state.target, state.sent == length);
        if is_tail {
            (state.stage, state.sent) = (Stage::Unrouted, 0);
            state.packets.pop_front();
            self.channels[node].held = 0;
        }
        self.credits[target] -= 1;
        let link = &mut self.channels[node];
        (link.free_at, link.carried) = (
            self.now + u64::from(self.settings.flit_cycles),
            link.carried + 1,
        );
        self.entering
            .due_at(self.now + u64::from(self.timing.injection))
            .push(target);
    }

    pub(super) fn cross_switches(&mut self) {
        let mut bids = take(&mut self.agenda.bids);
        self.allocate_switches(&mut bids);
        if !bids.is_empty() {
            self.move_flits(&mut bids);
        }
        // From the back, so that the places of the others stay true.
        while let Some(Bid {
            place,
            lane,
            target,
            ..
        }) = bids.pop()
        {
            self.agenda.sending.swap_remove(place as usize);
            self.channels[self.numbering.channel(target)].held &= !(1 << self.numbering.vc(target));
            self.finish_packet(lane);
        }
        self.agenda.bids = bids;
    }

    /// Each input picks an output for which it has a flit and a credit, and then each output picks an input. At both
    /// steps, one pass finds each arbiter's earliest turn, and the next keeps the bid that has it.
    fn allocate_switches(&mut self, bids: &mut Vec<Bid>) {
        let (numbering, now, bus, is_slow) = (
            self.numbering,
            self.now,
            self.bus,
            self.settings.flit_cycles > 1,
        );
        let (lanes, credits, channels) = (
            &self.lanes.0[..],
            &self.credits.0[..],
            &mut self.channels.0[..],
        );
        let input_of = move |lane: u32| numbering.channel(lane) as usize;
        let arbiter_of = move |target: u32| bus.unwrap_or(numbering.channel(target)) as usize;
        let bidding = &mut *channels;
        bids.extend(
            self.agenda
                .sending
                .iter()
                .enumerate()
                .map(move |(place, &lane)| {
                    let (target, flits) = (lanes[lane as usize].target, lanes[lane as usize].flits);
                    let is_free = !is_slow || bidding[arbiter_of(target)].free_at <= now;
                    let can_send = (flits.min(credits[target as usize]) > 0) & is_free;
                    let input = &mut bidding[input_of(lane)];
                    let turn = select_unpredictable(
                        can_send,
                        input.turn_of(numbering.vc(lane), numbering.channel(target)),
                        NEVER,
                    );
                    input.earliest_lane = input.earliest_lane.min(turn);
                    Bid {
                        place: place as u32,
                        lane,
                        target,
                        turn,
                    }
                }),
        );
        keep_if(bids, |bid| {
            (bid.turn == channels[input_of(bid.lane)].earliest_lane) & (bid.turn != NEVER)
        });
        for bid in bids.iter_mut() {
            channels[input_of(bid.lane)].earliest_lane = NEVER;
            let output = &mut channels[arbiter_of(bid.target)];
            bid.turn = turn(numbering.channel(bid.lane), output.next_input);
            output.earliest_input = output.earliest_input.min(bid.turn);
        }
        keep_if(bids, |bid| {
            bid.turn == channels[arbiter_of(bid.target)].earliest_input
        });
    }

    /// Sends a flit for each winner, and keeps those whose flit was a tail.
    fn move_flits(&mut self, winners: &mut Vec<Bid>) {
        let (numbering, bus, free_at) = (
            self.numbering,
            self.bus,
            self.now + u64::from(self.settings.flit_cycles),
        );
        let (lanes, credits, channels) = (
            &mut self.lanes.0[..],
            &mut self.credits.0[..],
            &mut self.channels.0[..],
        );
        self.crossing
            .due_at(self.now + u64::from(self.timing.wire))
            .extend(winners.iter().map(|bid| bid.target));
        let freed = self
            .returning
            .due_at(self.now + u64::from(self.timing.credit));
        keep_if(winners, |&mut Bid { lane, target, .. }| {
            let (input, output) = (numbering.channel(lane), numbering.channel(target));
            let channel = &mut channels[input as usize];
            (channel.next_vc, channel.next_output) = (numbering.vc(lane) + 1, output + 1);
            let arbiter = &mut channels[bus.unwrap_or(output) as usize];
            (arbiter.next_input, arbiter.earliest_input, arbiter.free_at) =
                (input + 1, NEVER, free_at);
            channels[output as usize].carried += 1;
            credits[target as usize] -= 1;
            let state = &mut lanes[lane as usize];
            if numbering.queued_for(lane).is_some() {
                state.flits -= 1;
                self.central_flits[self
                    .routes
                    .wiring
                    .router_before(output)
                    .expect("an output leaves a router")] -= 1;
            } else {
                state.give_up_flit(lane, freed);
            }
            state.sent += 1;
            state.sent == state.length
        });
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
