//! Checks a restored network, and works out what the saved form leaves out: the credits, the held
//! virtual channels, the source routes and the work lists.
//!
//! A state passes if each packet lies in one unbroken chain of lanes, on a route that it may take,
//! and every flit is accounted for. From such a state every packet arrives, as it does from any
//! state that the simulator reaches by itself. The tests damage saved states at random, and require
//! each one to be refused or to drain.

use super::network::Network;
use super::numbering::Place;
use super::packets::Header;
use super::saved::ensure;
use super::state::{Lane, Stage};
use super::vectors::Table;
use crate::machine::network::settings::Switching;

/// What is on its way to a lane, or back from it.
#[derive(Clone, Default)]
struct Pending {
    /// The flits of the lane's last packet that the lane before it has yet to send.
    unsent_flits: u64,
    flits_in_flight: u64,
    credits_in_flight: u64,
}

impl<P: Clone> Network<P> {
    pub(super) fn audit(&mut self) -> Result<(), String> {
        for header in &self.packets.headers.0 {
            self.check_header(header)?;
        }
        let mut pending = self.count_in_flight();
        for lane in 0..self.lanes.len() {
            self.check_on_route(lane)?;
            self.check_stage(lane)?;
            if self.lanes[lane].stage == Stage::Holding {
                self.check_held_lane(lane, &mut pending)?;
            }
        }
        self.check_one_head_each()?;
        for lane in 0..self.lanes.len() {
            self.account_for_flits(lane, &pending[lane])?;
            self.resume(lane);
        }
        let nodes = 0..self.routes.wiring.nodes;
        self.work.sources = nodes.filter(|&node| self.queued(node) > 0).collect();
        Ok(())
    }

    fn check_header(&self, header: &Header) -> Result<(), String> {
        let address = &header.address;
        let wiring = &self.routes.wiring;
        ensure(
            address.from < wiring.nodes && address.to.end <= wiring.nodes && !address.to.is_empty(),
            "a node does not exist",
        )?;
        let flits = header.flits.saturating_sub(self.settings.probe_flits());
        ensure(
            (1..=self.settings.longest_packet).contains(&flits),
            "a packet is too long, or empty",
        )?;
        ensure(
            address.to.len() == 1 || flits <= self.settings.longest_copied_broadcast(),
            "no switch can copy a broadcast",
        )?;
        ensure(
            header.created <= header.departed && header.departed <= self.now,
            "a packet is from the future",
        )?;
        let latest = self.now + self.timing.transit_delay(wiring.routers);
        let is_acknowledged_in_time = header.acknowledged.is_none_or(|cycle| cycle <= latest);
        // A broadcast can pass a tree's switch on the way up and again on the way down.
        let max_hops = 2 * wiring.routers;
        ensure(
            is_acknowledged_in_time && header.hops <= max_hops,
            "a packet's route is too long",
        )
    }

    fn count_in_flight(&self) -> Table<Pending> {
        let mut pending = Table::filled(Pending::default(), self.lanes.len());
        let from_sources = self.flits_from_sources.iter();
        for flit in from_sources.chain(self.flits_from_routers.iter()) {
            pending[flit.lane].flits_in_flight += 1;
        }
        for credit in self.returning_credits.iter() {
            pending[credit.lane].credits_in_flight += 1;
        }
        pending
    }

    /// Checks that each packet in the lane may be there.
    fn check_on_route(&self, lane: u32) -> Result<(), String> {
        let place = self.numbering.place(lane);
        let belongs = |&packet: &u32| {
            let address = &self.packets.headers[packet].address;
            let allowed_vcs = |link| {
                if self.routes.may_carry(link, address) {
                    self.routes.possible_vcs(link, address)
                } else {
                    0
                }
            };
            match place {
                Place::Source { node } | Place::ReplySource { node } => address.from == node,
                Place::Link { link, vc } => allowed_vcs(link) & (1 << vc) != 0,
                // A central queue's list has the number of the lowest virtual channel of its class.
                Place::Central { link, vc } => {
                    allowed_vcs(link) != 0
                        && self.oblivious_vcs(lane, link, address).trailing_zeros() == vc
                }
            }
        };
        ensure(
            self.lanes[lane].packets.iter().all(belongs),
            "a packet is off its route",
        )
    }

    /// Checks that the lane's first packet is at a stage that it could have reached.
    fn check_stage(&self, lane: u32) -> Result<(), String> {
        let state = &self.lanes[lane];
        if state.packets.is_empty() {
            return ensure(
                state.stage == Stage::Unrouted && state.sent == 0,
                "an empty buffer is at work",
            );
        }
        let header = self.first_header(lane);
        let is_possible = self.is_possible_stage(self.numbering.place(lane), state, header);
        ensure(
            is_possible && state.sent < header.flits,
            "a packet is at a stage that it could not have reached",
        )
    }

    fn is_possible_stage(&self, place: Place, state: &Lane, header: &Header) -> bool {
        let has_begun = state.sent > 0;
        let is_holding = state.stage == Stage::Holding;
        let output = match state.stage {
            Stage::Unrouted => None,
            Stage::Routed => Some(state.target),
            Stage::Holding => Some(self.numbering.channel(state.target)),
        };
        match (place, output) {
            // A node routes nothing and keeps nothing, and it answers a probe at once.
            (Place::Link { link, .. }, _) if self.routes.wiring.is_ejection_link(link) => {
                let is_circuit = self.settings.switching == Switching::Circuit;
                let owes_answer = is_circuit && has_begun && header.acknowledged.is_none();
                output.is_none() && state.flits == 0 && !owes_answer
            }
            (Place::Source { .. } | Place::ReplySource { .. } | Place::Link { .. }, None) => {
                !has_begun
            }
            // A source sends the head in the cycle in which it takes a virtual channel.
            (Place::Source { node } | Place::ReplySource { node }, Some(output)) => {
                output == node && is_holding && has_begun
            }
            // A packet enters a central queue already routed.
            (Place::Central { link, .. }, _) => output == Some(link) && (is_holding || !has_begun),
            // A router routes a head that has arrived, after it has made any copies.
            (Place::Link { link, .. }, Some(output)) => {
                let address = &header.address;
                let has_had_head = if has_begun {
                    is_holding
                } else {
                    state.flits > 0
                };
                has_had_head
                    && self.routes.split_broadcast(link, &address.to).is_none()
                    && self.routes.offered_links(link, address).contains(&output)
            }
        }
    }

    /// Checks that the lane's first packet is the last packet of the lane that it holds, and that
    /// no other lane holds that one. Records how many flits it has yet to send there.
    fn check_held_lane(&self, lane: u32, pending: &mut Table<Pending>) -> Result<(), String> {
        let state = &self.lanes[lane];
        let is_last_there = self.lanes[state.target].packets.back() == state.packets.front();
        let unsent_flits = &mut pending[state.target].unsent_flits;
        ensure(
            is_last_there && *unsent_flits == 0,
            "a packet does not have the lane that it holds",
        )?;
        *unsent_flits = u64::from(self.first_header(lane).flits - state.sent);
        Ok(())
    }

    /// A packet's chain of lanes ends at its head, in the one lane where it holds no further lane.
    fn check_one_head_each(&self) -> Result<(), String> {
        let mut heads = Table::filled(0u64, self.packets.headers.len());
        for state in &self.lanes.0 {
            let continued = usize::from(state.stage == Stage::Holding);
            for &packet in state.packets.iter().skip(continued) {
                heads[packet] += 1;
            }
        }
        for (_, _, flow) in self.flows.iter() {
            for &packet in &flow.held {
                heads[packet] += 1;
            }
        }
        ensure(
            heads.0.iter().all(|&count| count == 1),
            "a packet has no head, or two",
        )
    }

    /// Checks that each flit of the lane's packets is somewhere. From that it sets the lane's
    /// credits, or adds to the flits of its central queue.
    fn account_for_flits(&mut self, lane: u32, pending: &Pending) -> Result<(), String> {
        let state = &self.lanes[lane];
        match self.numbering.place(lane) {
            Place::Source { .. } | Place::ReplySource { .. } => ensure(
                state.flits == 0 && state.copied == 0,
                "a source has a buffer",
            ),
            Place::Link { .. } => {
                self.check_flit_count(state, pending)?;
                self.derive_credits(lane, pending)
            }
            Place::Central { link, .. } => {
                self.check_flit_count(state, pending)?;
                self.add_to_central_queue(link, state.flits)
            }
        }
    }

    fn check_flit_count(&self, state: &Lane, pending: &Pending) -> Result<(), String> {
        let length = |&packet: &u32| u64::from(self.packets.headers[packet].flits);
        let expected: u64 = state.packets.iter().map(length).sum();
        let buffered = u64::from(state.flits);
        let to_come = pending.flits_in_flight + pending.unsent_flits;
        ensure(
            expected == u64::from(state.sent) + buffered + to_come,
            "flits are missing, or left over",
        )?;
        let longest_copy = u64::from(self.settings.longest_copied_broadcast());
        let max_copied = longest_copy * u64::from(self.routes.wiring.nodes);
        ensure(
            u64::from(state.copied) <= buffered.min(max_copied),
            "a switch has made too many copies",
        )
    }

    /// Each credit that the sender lacks is with a flit, or is on its way back.
    fn derive_credits(&mut self, lane: u32, pending: &Pending) -> Result<(), String> {
        let state = &self.lanes[lane];
        let in_buffer = u64::from(state.flits - state.copied);
        let spent = in_buffer + pending.flits_in_flight + pending.credits_in_flight;
        let max_credits = self.timing.max_credits;
        ensure(spent <= u64::from(max_credits), "a buffer is overfull")?;
        self.credits[lane] = max_credits - spent as u32;
        Ok(())
    }

    fn add_to_central_queue(&mut self, output: u32, flits: u32) -> Result<(), String> {
        // Injection links have numbers for central lanes too, but nothing can name those lanes.
        let Some(router) = self.routes.wiring.router_before(output) else {
            return Ok(());
        };
        let total = u64::from(self.central_flits[router]) + u64::from(flits);
        ensure(
            total <= u64::from(self.settings.central_queue),
            "a central queue is overfull",
        )?;
        self.central_flits[router] = total as u32;
        Ok(())
    }

    /// Puts a router's lane on the work list for its stage, and fills in what that stage needs.
    fn resume(&mut self, lane: u32) {
        if self.lanes[lane].packets.is_empty() {
            return;
        }
        let place = self.numbering.place(lane);
        if self.routes.is_source_routed {
            self.restore_tags(lane, place);
        }
        let state = &self.lanes[lane];
        let target = state.target;
        match state.stage {
            Stage::Unrouted if state.flits > 0 => self.work.routing.push(lane),
            Stage::Unrouted => {}
            Stage::Routed => {
                let vcs = self.oblivious_vcs(lane, target, &self.first_header(lane).address);
                self.wait_for_output(lane, target, vcs);
            }
            Stage::Holding => {
                self.lanes[lane].length = self.first_header(lane).flits;
                self.mark_held(target);
                if let Place::Central { link, .. } = place {
                    let address = &self.first_header(lane).address;
                    self.lanes[lane].allowed_vcs = self.oblivious_vcs(lane, link, address);
                }
                if matches!(place, Place::Link { .. } | Place::Central { .. }) {
                    self.work.sending.push(lane);
                }
            }
        }
    }

    /// Gives each packet whose head is in this lane the tags that no switch has stripped yet.
    fn restore_tags(&mut self, lane: u32, place: Place) {
        let (Place::Link { link, .. } | Place::Central { link, .. }) = place else {
            return;
        };
        let state = &self.lanes[lane];
        for (position, &packet) in state.packets.iter().enumerate() {
            let last_link_chosen = match state.stage {
                Stage::Holding if position == 0 => continue,
                Stage::Routed if position == 0 => state.target,
                _ => link,
            };
            let address = &self.packets.headers[packet].address;
            self.packets.tags[packet] = self.routes.tags_after(last_link_chosen, address);
        }
    }
}
