//! Judges a restored state, and works out what a saved one leaves out: credits, held lanes, and who has work.
//!
//! A state passes if each packet is one unbroken worm on a route that it may take, and every flit is accounted for.
//! From such a state, as from any that the simulator reaches by itself, every packet arrives.

use super::saved::{Place, ensure};
use super::state::{Header, Stage, Table};
use crate::machine::network::{Network, Switching};

/// What is on its way to or from a lane.
#[derive(Clone, Default)]
struct Traffic {
    /// The flits of its last packet that the lane before has still to send.
    unsent: u64,
    flits: u64,
    credits: u64,
}

impl<P: Clone> Network<P> {
    pub(super) fn audit(&mut self) -> Result<(), String> {
        self.packets
            .headers
            .0
            .iter()
            .try_for_each(|header| self.check_header(header))?;
        let lanes = 0..self.lanes.0.len() as u32;
        let mut traffic = Table(vec![Traffic::default(); lanes.len()]);
        self.entering
            .iter()
            .chain(self.crossing.iter())
            .for_each(|(_, lane)| traffic[lane].flits += 1);
        self.returning
            .iter()
            .for_each(|(_, lane)| traffic[lane].credits += 1);
        let mut heads = Table(vec![0u64; self.packets.count()]);
        for lane in lanes.clone() {
            self.check_places(lane)?;
            self.check_progress(lane)?;
            let state = &self.lanes[lane];
            let is_holding = state.stage == Stage::Holding;
            state
                .packets
                .iter()
                .skip(usize::from(is_holding))
                .for_each(|&packet| heads[packet] += 1);
            if is_holding {
                let follows = self.lanes[state.target].packets.back() == state.packets.front();
                ensure(
                    follows && traffic[state.target].unsent == 0,
                    "a packet does not have the lane that it holds",
                )?;
                traffic[state.target].unsent =
                    u64::from(self.first_header(lane).flits - state.sent);
            }
        }
        ensure(
            heads.0.iter().all(|&heads| heads == 1),
            "a packet has no head, or two",
        )?;
        for lane in lanes {
            self.count_flits(lane, &traffic[lane])?;
            self.resume(lane);
        }
        Ok(())
    }

    fn check_header(&self, header: &Header) -> Result<(), String> {
        let (address, nodes) = (&header.address, self.routes.wiring.nodes);
        ensure(
            address.from < nodes && address.to.end <= nodes && !address.to.is_empty(),
            "a node does not exist",
        )?;
        let flits = header.flits.saturating_sub(self.settings.probes());
        ensure(
            (1..=self.settings.longest_packet).contains(&flits),
            "a packet is too long, or empty",
        )?;
        ensure(
            address.to.len() == 1 || flits <= self.settings.longest_copied(),
            "no switch can copy a broadcast",
        )?;
        ensure(
            header.created <= header.departed && header.departed <= self.now,
            "a packet is from the future",
        )?;
        let routers = self.routes.wiring.routers;
        let way_back =
            u64::from(self.timing.injection) + u64::from(routers) * u64::from(self.timing.wire);
        let is_timely = header
            .acknowledged
            .is_none_or(|at| at <= self.now + way_back);
        // A broadcast can pass a tree's switch on the way up and again on the way down.
        ensure(
            is_timely && header.hops <= 2 * routers,
            "a packet's route is too long",
        )
    }

    /// Each packet in the lane may be there.
    fn check_places(&self, lane: u32) -> Result<(), String> {
        let place = self.place(lane);
        let belongs = |&packet: &u32| {
            let address = &self.packets.headers[packet].address;
            let allowed = |link| {
                if self.routes.may_carry(link, address) {
                    self.routes.allowed_vcs(link, address)
                } else {
                    0
                }
            };
            match place {
                Place::Source { node } => address.from == node,
                Place::Link { link, vc } => allowed(link) >> vc & 1 == 1,
                Place::Central { link, vc } => allowed(link).trailing_zeros() == vc,
            }
        };
        ensure(
            self.lanes[lane].packets.iter().all(belongs),
            "a packet is off its route",
        )
    }

    /// The lane's first packet is doing something that it could be.
    fn check_progress(&self, lane: u32) -> Result<(), String> {
        let state = &self.lanes[lane];
        if state.packets.is_empty() {
            return ensure(
                state.stage == Stage::Unrouted && state.sent == 0,
                "an empty buffer is at work",
            );
        }
        let (header, is_holding) = (self.first_header(lane), state.stage == Stage::Holding);
        let output = if is_holding {
            self.numbering.channel(state.target)
        } else {
            state.target
        };
        let has_begun = state.sent > 0;
        let is_possible = match (self.place(lane), state.stage) {
            (Place::Link { link, .. }, stage)
                if self.routes.wiring.router_after(link).is_none() =>
            {
                let is_answered =
                    self.settings.switching != Switching::Circuit || header.acknowledged.is_some();
                stage == Stage::Unrouted && state.flits == 0 && (is_answered || !has_begun)
            }
            (Place::Source { .. } | Place::Link { .. }, Stage::Unrouted) => !has_begun,
            (Place::Source { node }, _) => is_holding && output == node && has_begun,
            (Place::Central { link, .. }, stage) => {
                stage != Stage::Unrouted && output == link && (is_holding || !has_begun)
            }
            (Place::Link { link, .. }, _) => {
                (if has_begun {
                    is_holding
                } else {
                    state.flits > 0
                }) && self.routes.fork(link, &header.address.to).is_none()
                    && self.routes.ways(link, &header.address).contains(&output)
            }
        };
        ensure(
            is_possible && state.sent < header.flits,
            "a packet is at a stage that it could not have reached",
        )
    }

    /// Accounts for each flit of the lane's packets, and from that for its credits or its share of a central queue.
    fn count_flits(&mut self, lane: u32, traffic: &Traffic) -> Result<(), String> {
        let (state, place) = (&self.lanes[lane], self.place(lane));
        if matches!(place, Place::Source { .. }) {
            return ensure(
                state.flits == 0 && state.copied == 0,
                "a source has a buffer",
            );
        }
        let expected: u64 = state
            .packets
            .iter()
            .map(|&packet| u64::from(self.packets.headers[packet].flits))
            .sum();
        let (flits, sent) = (u64::from(state.flits), u64::from(state.sent));
        ensure(
            expected == sent + flits + traffic.flits + traffic.unsent,
            "flits are missing, or left over",
        )?;
        let most_copied =
            u64::from(self.settings.longest_copied()) * u64::from(self.routes.wiring.nodes);
        ensure(
            u64::from(state.copied) <= flits.min(most_copied),
            "a switch has made too many copies",
        )?;
        if let Place::Central { link, .. } = place {
            if let Some(router) = self.routes.wiring.router_before(link) {
                let total = u64::from(self.central_flits[router]) + flits;
                ensure(
                    total <= u64::from(self.settings.central_queue),
                    "a central queue is overfull",
                )?;
                self.central_flits[router] = total as u32;
            }
            return Ok(());
        }
        let spent = flits - u64::from(state.copied) + traffic.flits + traffic.credits;
        ensure(
            spent <= u64::from(self.timing.depth),
            "a buffer is overfull",
        )?;
        self.credits[lane] = self.timing.depth - spent as u32;
        Ok(())
    }

    /// Puts the lane on the agenda.
    fn resume(&mut self, lane: u32) {
        let state = &self.lanes[lane];
        let (target, has_flits) = (state.target, state.flits > 0);
        if let (Place::Source { node }, false) = (self.place(lane), state.packets.is_empty()) {
            self.agenda.sources.push(node);
        }
        match state.stage {
            Stage::Unrouted => self.agenda.routing.extend(has_flits.then_some(lane)),
            Stage::Routed => self.aim(lane, target),
            Stage::Holding => {
                self.lanes[lane].length = self.first_header(lane).flits;
                self.channels[self.numbering.channel(target)].held |=
                    1 << self.numbering.vc(target);
                self.agenda
                    .sending
                    .extend((lane < self.numbering.source(0)).then_some(lane));
            }
        }
    }
}
