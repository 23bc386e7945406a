//! Rebuilds a network from its saved form, which may come from a damaged file.
//!
//! This file copies the form into a new network, and checks that every lane, channel and packet
//! that it names exists. `audit` then checks that the parts agree with each other.
//!
//! Guarantee: a restored network goes on exactly as the one that was saved. The tests restore at
//! every cycle of a run, and compare.

use super::congestion_control::MAX_PRESSURE;
use super::flows::MAX_TIME;
use super::network::Network;
use super::numbering::Place;
use super::saved::{
    Saved, SavedChannel, SavedCongestion, SavedFlow, SavedInFlight, SavedLane, SavedStage, damaged,
    ensure,
};
use super::state::Stage;
use crate::machine::network::random::Random;
use crate::machine::network::routing::Direction;
use crate::machine::network::settings::Settings;

/// No run comes near this count, and one that starts below it cannot overflow.
const MAX_COUNT: u64 = 1 << 60;

impl<P: Clone> Network<P> {
    /// Refuses a state from which the network would not deliver every packet.
    ///
    /// The saved form has no source routes, because on an intact network they follow from each
    /// packet's address and position. So the settings must have no failed links.
    pub fn restore(settings: &Settings, saved: &Saved<P>) -> Result<Self, String> {
        assert!(settings.failed_links.is_empty(), "no snapshot has failures");
        let mut network = Network::new(settings)?;
        check_counts(saved)?;
        network.now = saved.cycle;
        network.random = Random(saved.random);
        network.totals = saved.totals.clone();
        for packet in &saved.packets {
            let packet = packet.clone();
            network.packets.add(packet.header, packet.payload);
        }
        for lane in &saved.lanes {
            network.restore_lane(lane)?;
        }
        for channel in &saved.channels {
            network.restore_channel(channel)?;
        }
        network.restore_flits_in_flight(&saved.flits_in_flight)?;
        network.restore_credits_in_flight(&saved.credits_in_flight)?;
        if let Some(congestion) = &saved.congestion {
            network.restore_congestion(congestion)?;
        }
        network.audit()?;
        Ok(network)
    }

    fn restore_congestion(&mut self, saved: &SavedCongestion) -> Result<(), String> {
        ensure(
            self.settings.congestion_control
                && saved.marks.len() == self.packets.count()
                && saved.pressures.len() == self.pressures.0.len(),
            "its congestion control is that of another network",
        )?;
        let is_possible = |&pressure: &u8| pressure <= MAX_PRESSURE;
        ensure(
            saved.skipped_cycles <= MAX_TIME && saved.pressures.iter().all(is_possible),
            "a count is too large",
        )?;
        self.pressures.0.clone_from(&saved.pressures);
        self.packets.marks.0.clone_from(&saved.marks);
        self.flows.skipped_cycles = saved.skipped_cycles;
        for flow in &saved.flows {
            self.restore_flow(flow)?;
        }
        Ok(())
    }

    fn restore_flow(&mut self, saved: &SavedFlow) -> Result<(), String> {
        let SavedFlow { from, to, flow } = saved.clone();
        let nodes = self.routes.wiring.nodes;
        ensure(from < nodes && to < nodes, "a node does not exist")?;
        let belongs = |&packet: &u32| {
            let header = self.packets.headers.0.get(packet as usize);
            header.is_some_and(|it| it.address.from == from && it.address.to == (to..to + 1))
        };
        ensure(
            flow.held.iter().all(belongs),
            "a packet is in another's flow",
        )?;
        ensure(
            self.flows.is_possible(&flow, self.now),
            "a flow is slowed too far",
        )?;
        ensure(self.flows.get(from, to).is_none(), "a flow is listed twice")?;
        self.flows.put(from, to, flow);
        Ok(())
    }

    fn restore_lane(&mut self, saved: &SavedLane) -> Result<(), String> {
        let exists = |&packet: &u32| (packet as usize) < self.packets.count();
        ensure(saved.packets.iter().all(exists), "a packet is missing")?;
        let (stage, target) = match saved.stage {
            SavedStage::Unrouted => (Stage::Unrouted, 0),
            SavedStage::Routed { link } => (Stage::Routed, link),
            SavedStage::Holding(place) => (Stage::Holding, self.link_lane_at(place)?),
        };
        let lane = self.lane_at(saved.place)?;
        let request_pointer = self.pointer_after(saved.last_requested)?;
        let grant_pointer = self.pointer_after(saved.last_granted)?;

        let state = &mut self.lanes[lane];
        state.packets = saved.packets.iter().copied().collect();
        state.flits = saved.flits;
        state.copied = saved.copied;
        state.sent = saved.sent;
        state.stage = stage;
        state.target = target;
        state.request_pointer = request_pointer;
        state.grant_pointer = grant_pointer;
        Ok(())
    }

    fn restore_channel(&mut self, saved: &SavedChannel) -> Result<(), String> {
        ensure(
            saved.channel < self.numbering.channels,
            "it names a link that this network lacks",
        )?;
        ensure(
            saved.busy_for < self.settings.flit_cycles,
            "a link is busy for too long",
        )?;
        let channel = &mut self.channels[saved.channel];
        channel.vc_pointer = saved.vc_pointer;
        channel.output_pointer = saved.output_pointer;
        channel.input_pointer = saved.input_pointer;
        channel.free_at = self.now + u64::from(saved.busy_for);
        channel.carried = saved.carried;
        Ok(())
    }

    fn restore_flits_in_flight(&mut self, flits: &[SavedInFlight]) -> Result<(), String> {
        check_order(flits)?;
        for flit in flits {
            let lane = self.link_lane_at(flit.place)?;
            let link = self.numbering.channel(lane);
            let (line, delay) = if self.routes.wiring.is_injection_link(link) {
                (&mut self.flits_from_sources, self.timing.injection_delay)
            } else {
                (&mut self.flits_from_routers, self.timing.traversal_delay)
            };
            check_wait(flit, delay)?;
            line.due_at(self.now + u64::from(flit.wait)).push(lane);
        }
        Ok(())
    }

    fn restore_credits_in_flight(&mut self, credits: &[SavedInFlight]) -> Result<(), String> {
        check_order(credits)?;
        for credit in credits {
            let lane = self.link_lane_at(credit.place)?;
            check_wait(credit, self.timing.credit_delay)?;
            let due = self.now + u64::from(credit.wait);
            self.returning_credits.due_at(due).push(lane);
        }
        Ok(())
    }

    /// Returns the number of the lane at this place, if the network has one there.
    fn lane_at(&self, place: Place) -> Result<u32, String> {
        let numbering = self.numbering;
        let wiring = &self.routes.wiring;
        let exists = |link: u32, vc: u32| link < numbering.links && vc < self.settings.vcs;
        let has_central_lane =
            |link: u32| self.settings.has_central_queue() && !wiring.is_injection_link(link);
        match place {
            Place::Source { node } if node < wiring.nodes => {
                Ok(numbering.source_lane(node, Direction::Request))
            }
            Place::ReplySource { node } if node < wiring.nodes => {
                Ok(numbering.source_lane(node, Direction::Reply))
            }
            Place::Link { link, vc } if exists(link, vc) => Ok(numbering.lane(link, vc)),
            Place::Central { link, vc } if exists(link, vc) && has_central_lane(link) => {
                Ok(numbering.central_lane(link, vc))
            }
            _ => Err(damaged("it names a buffer that this network lacks")),
        }
    }

    /// Does what `lane_at` does, for a place that must be a virtual channel of a link.
    fn link_lane_at(&self, place: Place) -> Result<u32, String> {
        match place {
            Place::Link { .. } => self.lane_at(place),
            _ => Err(damaged("something is sent to what is not a link")),
        }
    }

    /// Returns the round-robin pointer of an arbiter that has had this last winner, or none.
    fn pointer_after(&self, last_winner: Option<Place>) -> Result<u32, String> {
        match last_winner {
            Some(place) => Ok(self.lane_at(place)? + 1),
            None => Ok(0),
        }
    }
}

fn check_counts<P>(saved: &Saved<P>) -> Result<(), String> {
    let totals = [saved.cycle, saved.totals.packets, saved.totals.flits];
    let carried = saved.channels.iter().map(|channel| channel.carried);
    let mut counts = totals.into_iter().chain(carried);
    ensure(
        counts.all(|count| count < MAX_COUNT),
        "a count is too large",
    )
}

/// A delay line must be filled in the order of arrival.
fn check_order(in_flight: &[SavedInFlight]) -> Result<(), String> {
    ensure(
        in_flight.is_sorted_by_key(|saved| saved.wait),
        "flits or credits are out of order",
    )
}

/// What is in flight was sent at least a cycle ago, so it has less than the whole delay to go.
fn check_wait(saved: &SavedInFlight, delay: u32) -> Result<(), String> {
    ensure(saved.wait < delay, "a flit or a credit is due too late")
}
