//! The whole state of a network, and the questions about it that need no simulation.
//!
//! A *lane* is a queue of packets, most often a virtual channel with its buffer. A *channel* is
//! what the lanes of one link share. `state` describes both, and `numbering` numbers them.

use super::delay_line::DelayLine;
use super::numbering::Numbering;
use super::packets::{Header, Packets};
use super::state::{Channel, Lane, Scratch, Totals, WorkLists};
use super::vectors::Table;
use crate::machine::network::random::Random;
use crate::machine::network::routes::{Address, Routes};
use crate::machine::network::settings::{Settings, Switching, Timing};
use crate::machine::network::shape::Shape;
use crate::machine::network::wiring::Wiring;

/// A network whose packets each carry a payload of the type `P`.
pub struct Network<P> {
    pub(super) settings: Settings,
    pub(super) timing: Timing,
    pub(super) routes: Routes,
    pub(super) numbering: Numbering,
    /// On a bus, the one link whose arbiter all outputs share.
    pub(super) bus_arbiter: Option<u32>,
    /// The cycle that the next step simulates.
    pub(super) now: u64,
    pub(super) random: Random,
    pub(super) packets: Packets<P>,
    pub(super) lanes: Table<Lane>,
    /// For each lane, the credits that its sender has for it.
    pub(super) credits: Table<u32>,
    pub(super) channels: Table<Channel>,
    /// For each router, the flits in its central queue.
    pub(super) central_flits: Table<u32>,
    pub(super) flits_from_sources: DelayLine,
    pub(super) flits_from_routers: DelayLine,
    pub(super) returning_credits: DelayLine,
    pub(super) work: WorkLists,
    pub(super) scratch: Scratch,
    pub(super) totals: Totals,
}

impl<P> Network<P> {
    /// Builds an idle network. It refuses the settings that [`Settings::validate`] refuses.
    pub fn new(settings: &Settings) -> Result<Self, String> {
        settings.check_all_but_routes()?;
        let routes = settings.routes()?;
        let wiring = &routes.wiring;
        let timing = settings.timing();

        let links = wiring.links.len() as u32;
        // The packets that wait for a link in a central queue have a channel of their own.
        let channels_per_link = if settings.has_central_queue() { 2 } else { 1 };
        let numbering = Numbering {
            links,
            channels: channels_per_link * links,
            vc_bits: settings.vcs.next_power_of_two().ilog2(),
        };
        let mut lanes = Table::filled(Lane::empty(), numbering.lane_count(wiring.nodes));
        for link in (0..links).filter(|&link| wiring.is_ejection_link(link)) {
            for vc in 0..settings.vcs {
                lanes[numbering.lane(link, vc)].is_ejection = true;
            }
        }
        let is_bus = matches!(
            settings.topology.shape,
            Shape::Crossbar { is_bus: true, .. }
        );

        Ok(Network {
            settings: settings.clone(),
            timing,
            numbering,
            bus_arbiter: is_bus.then(|| wiring.output(0, 0)),
            now: 0,
            random: Random(settings.seed),
            packets: Packets::new(),
            credits: Table::filled(timing.max_credits, lanes.len()),
            lanes,
            channels: Table::filled(Channel::unused(), numbering.channels),
            central_flits: Table::filled(0, wiring.routers),
            flits_from_sources: DelayLine::default(),
            flits_from_routers: DelayLine::default(),
            returning_credits: DelayLine::default(),
            work: WorkLists::default(),
            scratch: Scratch::default(),
            totals: Totals::default(),
            routes,
        })
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn wiring(&self) -> &Wiring {
        &self.routes.wiring
    }

    /// Returns how many cycles have been simulated.
    pub fn now(&self) -> u64 {
        self.now
    }

    /// Returns how many packets have been sent and have not arrived.
    pub fn packet_count(&self) -> usize {
        self.packets.count()
    }

    /// Returns how many packets have a tail that has not left this source.
    pub fn queued(&self, from: u32) -> usize {
        self.lanes[self.numbering.source_lane(from)].packets.len()
    }

    /// Whether every packet has arrived and every credit has returned.
    pub fn is_idle(&self) -> bool {
        self.packets.count() == 0 && self.returning_credits.is_empty()
    }

    /// Returns how many routers a packet visits.
    pub fn routers_between(&self, from: u32, to: u32) -> u32 {
        // An address's seed only chooses among routes of equal length, so any seed will do.
        let any_seed = 0;
        let address = Address::unicast(from, to, any_seed);
        let links = self.routes.path(address).count();
        links as u32 - 1
    }

    /// Returns the cycles from a packet's creation to its tail's arrival, if it meets no other
    /// packet and never waits for a credit.
    pub fn idle_latency(&self, from: u32, to: u32, flits: u32) -> u32 {
        let routers = self.routers_between(from, to);
        let transit = self.timing.transit_delay(routers);
        let routers = u64::from(routers);
        let head = transit + routers * u64::from(self.timing.head_delay());
        let body = u64::from(flits.saturating_sub(1)) * u64::from(self.settings.flit_cycles);
        let cycles = match self.settings.switching {
            Switching::Wormhole | Switching::CutThrough => head + body,
            // Every router but the first waits for the tail, and so does the destination.
            Switching::StoreAndForward => head + routers * body,
            // The probe goes there, the acknowledgement comes back, and the data go there.
            Switching::Circuit => head + 2 * transit + body,
        };
        u32::try_from(cycles).unwrap_or(u32::MAX)
    }

    /// Returns the header of the lane's first packet, which must exist.
    pub(super) fn first_header(&self, lane: u32) -> &Header {
        &self.packets.headers[self.lanes[lane].packets[0]]
    }

    /// Returns the cycle in which a credit that is sent now can be spent.
    pub(super) fn credit_due(&self) -> u64 {
        self.now + u64::from(self.timing.credit_delay)
    }

    /// Whether every buffer and central queue is empty, and every sender has all of its credits.
    #[cfg(test)]
    pub fn has_all_slots_free(&self) -> bool {
        let is_full = |&credits: &u32| credits == self.timing.max_credits;
        self.credits.0.iter().all(is_full)
            && self.lanes.0.iter().all(|lane| lane.flits == 0)
            && self.central_flits.0.iter().all(|&flits| flits == 0)
    }
}
