//! The whole state of a network, and the questions about it that need no simulation.
//!
//! A *lane* is a queue of packets, most often a virtual channel with its buffer. A *channel* is
//! what the lanes of one link share. `state` describes both, and `numbering` numbers them.

use super::delay_line::DelayLine;
use super::flows::Flows;
use super::numbering::Numbering;
use super::packets::{Header, Packets};
use super::state::{Channel, Lane, Scratch, Totals, WorkLists};
use super::vectors::Table;
use crate::machine::network::masks::set_bits;
use crate::machine::network::random::Random;
use crate::machine::network::routing::{Address, Direction, Routes};
use crate::machine::network::settings::{Settings, Switching, Timing};
use crate::machine::network::shape::Shape;
use crate::machine::network::wiring::Wiring;

/// A network whose packets each carry a payload of the type `P`.
pub struct Network<P> {
    pub(super) settings: Settings,
    pub(super) timing: Timing,
    pub(super) routes: Routes,
    pub(super) numbering: Numbering,
    /// For each link, the link whose arbiter it uses, because all outputs of a bus share one. It is
    /// empty if the network has no bus.
    pub(super) bus_arbiters: Vec<u32>,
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
    /// The flows that congestion control has slowed.
    pub(super) flows: Flows,
    /// For each link, how long it has been crowded. It is empty without congestion control.
    pub(super) pressures: Table<u8>,
    pub(super) work: WorkLists,
    pub(super) scratch: Scratch,
    pub(super) totals: Totals,
}

impl<P> Network<P> {
    /// Builds an idle network. It refuses the settings that [`Settings::validate`] refuses.
    pub fn new(settings: &Settings) -> Result<Self, String> {
        let routes = settings.checked_routes()?;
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

        Ok(Network {
            settings: settings.clone(),
            timing,
            numbering,
            bus_arbiters: bus_arbiters(&settings.topology.shape, wiring),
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
            flows: Flows::new(settings),
            pressures: Table::filled(
                0,
                if settings.congestion_control {
                    links
                } else {
                    0
                },
            ),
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
        self.waiting_for_link(from) + self.flows.held_at(from)
    }

    /// Returns how many of the `queued` packets no slowed flow holds back.
    pub fn waiting_for_link(&self, from: u32) -> usize {
        let queued = |direction| {
            let source = self.numbering.source_lane(from, direction);
            self.lanes[source].packets.len()
        };
        queued(Direction::Request) + queued(Direction::Reply)
    }

    /// Whether congestion control holds back packets between these nodes.
    pub fn is_held_back(&self, from: u32, to: u32) -> bool {
        let flow = self.flows.get(from, to);
        flow.is_some_and(|flow| !flow.held.is_empty())
    }

    /// Whether every packet has arrived and every credit has returned.
    pub fn is_idle(&self) -> bool {
        self.packets.count() == 0 && self.returning_credits.is_empty()
    }

    /// Lets cycles pass on an idle network. Only the recovery of slowed flows notices them.
    pub fn skip_idle_cycles(&mut self, cycles: u64) {
        assert!(self.is_idle(), "only an idle network has nothing to do");
        self.flows.pass_time(cycles);
    }

    /// Returns how many routers a packet visits.
    pub fn routers_between(&self, from: u32, to: u32) -> u32 {
        // But for detours, an address's seed only chooses among routes of equal length.
        let any_seed = 0;
        let address = Address::unicast(from, to, any_seed);
        let injection_link = from;
        self.routes.hops_after(injection_link, &address).len() as u32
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

    /// Returns the virtual channels of `output` for an oblivious route that leaves this lane.
    pub(super) fn oblivious_vcs(&self, lane: u32, output: u32, address: &Address) -> u32 {
        let class = self.routes.class_on(output, address);
        let direction = self.numbering.direction(lane);
        self.routes.oblivious_vcs(output, class, direction)
    }

    /// Returns those of the virtual channels `vcs` of a link that have the `needed` credits.
    pub(super) fn with_credits(&self, link: u32, vcs: u32, needed: u32) -> u32 {
        let has_credits = |&vc: &u32| self.credits[self.numbering.lane(link, vc)] >= needed;
        set_bits(vcs).filter(has_credits).map(|vc| 1 << vc).sum()
    }

    /// Returns the cycle in which a credit that is sent now can be spent.
    pub(super) fn credit_due(&self) -> u64 {
        self.now + u64::from(self.timing.credit_delay)
    }

    /// Overwrites the source route of the first packet that was sent.
    #[cfg(test)]
    pub fn replace_tags(&mut self, tags: [crate::machine::network::routing::Tag; 3]) {
        self.packets.tags[0] = tags.into_iter().collect();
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

fn bus_arbiters(shape: &Shape, wiring: &Wiring) -> Vec<u32> {
    if !shape.has_level(Shape::is_bus) {
        return Vec::new();
    }
    let levels = shape.levels();
    let arbiter = |link: u32| match wiring.router_before(link) {
        Some(router) if levels[shape.depth_of(router)].is_bus() => wiring.output(router, 0),
        _ => link,
    };
    (0..wiring.links.len() as u32).map(arbiter).collect()
}
