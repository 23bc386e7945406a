//! Everything that can be chosen about a network, and which choices are refused.

use super::Topology;
use super::names::named_choice;
use super::routes::Routes;
use super::topology::Shape;

pub const MOST_VCS: u32 = 32;
/// Of one packet, and of one buffer.
pub const MOST_FLITS: u32 = 1 << 24;
/// Of one hop, and of one flit on a link.
pub const MOST_CYCLES: u32 = 1 << 16;
/// Of a broadcast that switches copy. With it, a copy for every node still fits a buffer's count.
const MOST_FLITS_COPIED: u32 = 1 << 15;
/// A buffer takes the same memory whatever its depth, so it is their number that is limited.
const MOST_BUFFERS: u64 = 1 << 22;

named_choice!("switching method", Switching {
    /// A blocked packet stays spread over the buffers that it has reached.
    Wormhole = "wormhole",
    /// A head moves only to a buffer with room for its whole packet.
    CutThrough = "cut-through",
    /// As cut-through, and a head waits in each router for its tail.
    StoreAndForward = "store-and-forward",
    /// A probe reserves the path, the data follow its acknowledgement, and the tail frees the path.
    Circuit = "circuit",
});

named_choice!("router", Router {
    /// A cycle each for routing, virtual-channel allocation, switch allocation, the switch and the link.
    Standard = "standard",
    /// Routing and both allocations share one cycle.
    Fast = "fast",
});

named_choice!("routing", Routing {
    /// The route is fixed at the source.
    Oblivious = "oblivious",
    /// The least busy of the ways that are equally short. Only fat trees and up*/down* routes have several.
    Adaptive = "adaptive",
});

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub topology: Topology,
    pub switching: Switching,
    pub router: Router,
    pub routing: Routing,
    /// Virtual channels on each link.
    pub vcs: u32,
    /// Flits, for each virtual channel.
    pub buffer: u32,
    /// Flits.
    pub longest_packet: u32,
    /// The flits that each switch's shared queue holds, or 0 if it has none.
    pub central_queue: u32,
    /// Pairs of routers.
    pub failed_links: Vec<(u32, u32)>,
    /// Takes the place of `router`: a hop is a pipeline of this many cycles, whose stages hold flits.
    pub hop_cycles: Option<u32>,
    /// The cycles for which a flit occupies a link that is narrower than it.
    pub flit_cycles: u32,
    pub seed: u64,
}

/// What the settings come to, in cycles.
#[derive(Clone, Copy)]
pub struct Timing {
    /// Whether routing and virtual-channel allocation each take a cycle.
    pub is_staged: bool,
    /// From leaving a source to being in its router.
    pub injection: u32,
    /// From winning a switch to being in the next buffer.
    pub wire: u32,
    /// From a flit's leaving a buffer until its credit can be spent.
    pub credit: u32,
    /// The credits of an empty virtual channel.
    pub depth: u32,
}

impl Settings {
    /// BookSim's standard router.
    pub fn new(topology: Topology) -> Settings {
        Settings {
            topology,
            switching: Switching::Wormhole,
            router: Router::Standard,
            routing: Routing::Oblivious,
            vcs: 4,
            buffer: 8,
            longest_packet: 4,
            central_queue: 0,
            failed_links: Vec::new(),
            hop_cycles: None,
            flit_cycles: 1,
            seed: 0,
        }
    }

    /// Refuses what is too large, leaves a node cut off, or could deadlock.
    pub fn validate(&self) -> Result<(), String> {
        self.check_numbers()?;
        if self.failed_links.is_empty() {
            Ok(())
        } else {
            Routes::new(self).map(drop)
        }
    }

    pub(super) fn check_numbers(&self) -> Result<(), String> {
        let Settings {
            switching,
            vcs,
            buffer,
            longest_packet,
            central_queue,
            ..
        } = *self;
        for (what, number, least, most) in [
            ("the number of virtual channels", vcs, 1, MOST_VCS),
            ("a buffer's flits", buffer, 1, MOST_FLITS),
            ("a packet's flits", longest_packet, 1, MOST_FLITS),
            ("a central queue's flits", central_queue, 0, MOST_FLITS),
            (
                "a hop's cycles",
                self.hop_cycles.unwrap_or(1),
                1,
                MOST_CYCLES,
            ),
            ("a flit's cycles", self.flit_cycles, 1, MOST_CYCLES),
        ] {
            if !(least..=most).contains(&number) {
                return Err(format!(
                    "{what} must be from {least} to {most}, not {number}"
                ));
            }
        }
        let shape = &self.topology.shape;
        let links =
            u64::from(shape.routers()) * u64::from(shape.radix()) + u64::from(shape.nodes());
        let buffers =
            links * u64::from(vcs.next_power_of_two()) * if central_queue > 0 { 2 } else { 1 };
        if buffers > MOST_BUFFERS {
            return Err(format!(
                "this network is too large: it needs {buffers} buffers, and the limit is {MOST_BUFFERS}; \
                 take fewer nodes or virtual channels"
            ));
        }
        if vcs < 2 && shape.needs_dateline() && self.failed_links.is_empty() {
            return Err(format!(
                "`{}` could deadlock with one virtual channel: packets all round a ring can each wait for the \
                 next one's buffer, and the dateline that prevents it needs two",
                self.topology
            ));
        }
        if self.gathers_packets() && buffer < longest_packet {
            return Err(format!(
                "{switching} switching would deadlock: a packet of {longest_packet} flits waits for room for all \
                 of it, and a buffer holds {buffer}"
            ));
        }
        if central_queue > 0 && switching == Switching::Circuit {
            return Err(
                "a circuit holds its whole path, so it has no use for a central queue".to_owned(),
            );
        }
        if central_queue > 0 && central_queue.min(buffer) < longest_packet {
            return Err(format!(
                "a central queue takes whole packets from the input buffers, so both must hold {longest_packet} \
                 flits; they hold {central_queue} and {buffer}"
            ));
        }
        Ok(())
    }

    /// Whether a head moves only to a buffer that has room for its whole packet.
    pub fn gathers_packets(&self) -> bool {
        matches!(
            self.switching,
            Switching::CutThrough | Switching::StoreAndForward
        )
    }

    /// The longest broadcast that switches can copy: one that a buffer holds whole, on a tree with all of its links.
    pub fn longest_copied(&self) -> u32 {
        let is_whole_tree =
            matches!(self.topology.shape, Shape::Tree { .. }) && self.failed_links.is_empty();
        if is_whole_tree && self.switching != Switching::Circuit {
            self.buffer.min(MOST_FLITS_COPIED)
        } else {
            0
        }
    }

    /// The cycles from one router to the next, for a head that meets no other and is not stored.
    pub fn cycles_per_hop(&self) -> u32 {
        let Timing {
            is_staged, wire, ..
        } = self.timing();
        wire - self.storing_cycles() + 2 * u32::from(is_staged)
    }

    /// The flits that go ahead of a packet's own: a circuit's probe.
    pub(super) fn probes(&self) -> u32 {
        u32::from(self.switching == Switching::Circuit)
    }

    /// How much later than its first bit a flit counts as having crossed a link: storing needs its last.
    pub(super) fn storing_cycles(&self) -> u32 {
        if self.switching == Switching::StoreAndForward {
            self.flit_cycles
        } else {
            0
        }
    }

    pub(super) fn timing(&self) -> Timing {
        let wire = self.hop_cycles.unwrap_or(3) + self.storing_cycles();
        match self.hop_cycles {
            None => Timing {
                is_staged: self.router == Router::Standard,
                injection: 2,
                wire,
                credit: 2,
                depth: self.buffer,
            },
            Some(_) => {
                let depth = self.buffer + wire.div_ceil(self.flit_cycles);
                Timing {
                    is_staged: false,
                    injection: 1,
                    wire,
                    credit: 1,
                    depth,
                }
            }
        }
    }
}
