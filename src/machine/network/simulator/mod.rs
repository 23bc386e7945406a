//! The network as its nodes see it, and the order of a cycle's stages.
//!
//! A cycle costs in proportion to the buffers that have work, whatever the network's size.

mod allocate;
mod audit;
mod saved;
pub(super) mod state;
mod traverse;

use std::ops::Range;

pub use saved::Saved;

use crate::machine::network::random::Random;
use crate::machine::network::routes::{Address, Routes};
use crate::machine::network::settings::Timing;
use crate::machine::network::topology::Shape;
use crate::machine::network::{Settings, Switching};
use state::{Agenda, Channel, Delay, Header, Lane, NOBODY, Numbering, Packets, Table, Totals};
use traverse::NEVER;

pub struct Network<P> {
    pub(super) settings: Settings,
    pub(super) timing: Timing,
    pub(super) routes: Routes,
    pub(super) numbering: Numbering,
    /// All outputs share the arbiter of this link.
    pub(super) bus: Option<u32>,
    pub(super) now: u64,
    pub(super) random: Random,
    pub(super) packets: Packets<P>,
    pub(super) lanes: Table<Lane>,
    /// For each lane, as its sender counts them.
    pub(super) credits: Table<u32>,
    pub(super) channels: Table<Channel>,
    /// The flits in each router's central queue.
    pub(super) central_flits: Table<u32>,
    /// Flits on their way from sources.
    pub(super) entering: Delay,
    /// Flits on their way from routers.
    pub(super) crossing: Delay,
    /// Credits on their way back.
    pub(super) returning: Delay,
    pub(super) agenda: Agenda,
    pub(super) totals: Totals,
}

/// What a network has done so far. A broadcast counts once for each node that it has reached.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Usage {
    pub packets: u64,
    pub flits: u64,
    /// From each packet's creation to its tail's arrival.
    pub latency_sum: u64,
    /// The part of that before its head left the source.
    pub queueing_sum: u64,
    /// Each time that a flit, or a circuit's probe, went through a router.
    pub flit_hops: u64,
    /// Each direction by itself. Nodes' own links are listed only where nodes are leaves.
    pub links: Vec<LinkUse>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct LinkUse {
    pub name: String,
    pub flits: u64,
}

impl<P: Clone> Network<P> {
    pub fn new(settings: &Settings) -> Result<Self, String> {
        settings.check_numbers()?;
        let (routes, timing) = (Routes::new(settings)?, settings.timing());
        let (links, nodes) = (routes.wiring.links.len() as u32, routes.wiring.nodes);
        let channels = if settings.central_queue > 0 {
            2 * links
        } else {
            links
        };
        let numbering = Numbering {
            links,
            channels,
            vc_bits: settings.vcs.next_power_of_two().ilog2(),
        };
        let lane = Lane {
            bidder: NOBODY,
            ..Lane::default()
        };
        let mut lanes = Table(vec![lane; numbering.source(nodes) as usize]);
        for exit in (0..links).filter(|&link| routes.wiring.router_after(link).is_none()) {
            (0..settings.vcs).for_each(|vc| lanes[numbering.lane(exit, vc)].is_exit = true);
        }
        Ok(Network {
            settings: settings.clone(),
            timing,
            numbering,
            bus: matches!(
                settings.topology.shape,
                Shape::Crossbar { is_bus: true, .. }
            )
            .then_some(nodes),
            now: 0,
            random: Random(settings.seed),
            packets: Packets::new(),
            credits: Table(vec![timing.depth; lanes.0.len()]),
            lanes,
            channels: Table(vec![
                Channel {
                    earliest_lane: NEVER,
                    earliest_input: NEVER,
                    ..Channel::default()
                };
                channels as usize
            ]),
            central_flits: Table(vec![0; routes.wiring.routers as usize]),
            entering: Delay::default(),
            crossing: Delay::default(),
            returning: Delay::default(),
            agenda: Agenda::default(),
            totals: Totals::default(),
            routes,
        })
    }

    /// Joins the source's queue, which has no bound. Both nodes must exist, and `flits` be from 1 to the longest.
    pub fn send(&mut self, from: u32, to: u32, flits: u32, payload: P) {
        self.enqueue(from, to..to + 1, flits, payload);
    }

    /// One delivery at every node of `to`. The switches of a tree copy it if a buffer can hold it; otherwise it goes
    /// as unicasts.
    pub fn broadcast(&mut self, from: u32, to: Range<u32>, flits: u32, payload: P) {
        if !to.is_empty() && flits <= self.settings.longest_copied() {
            self.enqueue(from, to, flits, payload);
        } else {
            to.for_each(|node| self.send(from, node, flits, payload.clone()));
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
                tags: self.random.next(),
            },
            flits: flits + self.settings.probes(),
            created: self.now,
            departed: self.now,
            hops: 0,
            acknowledged: None,
        };
        let queue = &mut self.lanes[self.numbering.source(from)].packets;
        if queue.is_empty() {
            self.agenda.sources.push(from);
        }
        queue.push_back(self.packets.add(header, payload));
    }

    /// One cycle. `deliver` is given each node that a tail reaches, from the lowest, and the packet's payload.
    pub fn step(&mut self, mut deliver: impl FnMut(u32, P)) {
        self.step_with_headers(|header, payload| deliver(header.address.to.start, payload));
    }

    pub(super) fn step_with_headers(&mut self, mut deliver: impl FnMut(&Header, P)) {
        self.receive();
        self.inject();
        // A stage takes a cycle by running after the one that it feeds.
        if self.timing.is_staged {
            self.allocate_lanes();
            self.route();
            self.cross_switches();
            self.agenda.sending.append(&mut self.agenda.granted);
        } else {
            self.route();
            self.allocate_lanes();
            self.agenda.sending.append(&mut self.agenda.granted);
            self.cross_switches();
        }
        self.agenda.arrived.sort_unstable();
        for (_, packet) in self.agenda.arrived.drain(..) {
            let payload = self.packets.remove(packet);
            let (header, totals) = (&self.packets.headers[packet], &mut self.totals);
            totals.packets += 1;
            totals.flits += u64::from(header.flits - self.settings.probes());
            totals.latency = totals.latency.saturating_add(self.now - header.created);
            totals.queueing = totals
                .queueing
                .saturating_add(header.departed - header.created);
            deliver(header, payload);
        }
        self.now += 1;
    }

    /// The packets whose tails have not left this source.
    pub fn queued(&self, from: u32) -> usize {
        self.lanes[self.numbering.source(from)].packets.len()
    }

    /// No packet and no credit is under way.
    pub fn is_idle(&self) -> bool {
        self.packets.count() == 0 && self.returning.is_empty()
    }

    /// The routers that a packet visits.
    pub fn routers_between(&self, from: u32, to: u32) -> u32 {
        self.routes.links(Address::unicast(from, to, 0)).count() as u32 - 1
    }

    /// The cycles from creation to the tail's arrival, for a packet that meets no other and never waits for a credit.
    pub fn idle_latency(&self, from: u32, to: u32, flits: u32) -> u32 {
        let Timing {
            is_staged,
            injection,
            wire,
            ..
        } = self.timing;
        let (routers, injection, wire) = (
            u64::from(self.routers_between(from, to)),
            u64::from(injection),
            u64::from(wire),
        );
        let head = injection + routers * (wire + 2 * u64::from(is_staged));
        let body = u64::from(flits.saturating_sub(1)) * u64::from(self.settings.flit_cycles);
        let cycles = match self.settings.switching {
            Switching::Wormhole | Switching::CutThrough => head + body,
            Switching::StoreAndForward => head + routers * body,
            Switching::Circuit => head + 2 * (injection + routers * wire) + body,
        };
        u32::try_from(cycles).unwrap_or(u32::MAX)
    }

    pub fn usage(&self) -> Usage {
        let (wiring, links) = (&self.routes.wiring, self.numbering.links);
        let is_listed = |&link: &u32| {
            !self.settings.topology.shape.is_direct()
                || wiring
                    .router_before(link)
                    .and(wiring.router_after(link))
                    .is_some()
        };
        let used = |link| LinkUse {
            name: wiring.name(link),
            flits: self.channels[link].carried,
        };
        Usage {
            packets: self.totals.packets,
            flits: self.totals.flits,
            latency_sum: self.totals.latency,
            queueing_sum: self.totals.queueing,
            flit_hops: (wiring.nodes..links)
                .map(|link| self.channels[link].carried)
                .fold(0, u64::saturating_add),
            links: (0..links).filter(is_listed).map(used).collect(),
        }
    }
}
