//! Everything that can be chosen about a network, the timing that follows from the choices, and the
//! checks that refuse a network that is too large or could deadlock.

use std::ops::RangeInclusive;

use super::names::named_choice;
use super::shape::{Edge, Shape};
use super::topology::Topology;

/// The virtual channels of a link are the bits of one `u32`.
pub const MAX_VCS: u32 = 32;
/// The limit for one packet, and for one buffer.
pub const MAX_FLITS: u32 = 1 << 24;
/// The limit for one hop, and for one flit's time on a link.
pub const MAX_CYCLES: u32 = 1 << 16;
/// The limit for a broadcast that switches copy. It keeps a buffer's count of flits within 32 bits,
/// even with a copy for every node.
const MAX_COPIED_FLITS: u32 = 1 << 15;
/// A buffer takes the same memory whatever its depth, so it is their number that is limited.
const MAX_BUFFERS: u64 = 1 << 22;
/// [`Clock::fit`] divides a flit's time into at most this many cycles.
const MAX_FITTED_FLIT_CYCLES: u32 = 100;

named_choice! {
    /// When a packet may move on to the next router. It parses from, and prints as, the names that
    /// `--switching` takes.
    Switching, called "switching method" {
        /// A head moves when the next buffer has one free slot. A blocked packet stays spread over
        /// the buffers that it has reached.
        Wormhole = "wormhole",
        /// A head moves only when the next buffer has free slots for its whole packet.
        CutThrough = "cut-through",
        /// Like cut-through, but a head also waits in each router for its tail.
        StoreAndForward = "store-and-forward",
        /// A probe reserves the path, the data follow its acknowledgement, and the tail frees the
        /// path.
        Circuit = "circuit",
    }
}

named_choice! {
    /// The pipeline of a router. It parses from, and prints as, the names that `--router` takes.
    Router, called "router" {
        /// Routing, virtual-channel allocation, switch allocation, the switch and the link take a
        /// cycle each.
        Standard = "standard",
        /// Routing and both allocations share one cycle.
        Fast = "fast",
    }
}

named_choice! {
    /// How a packet chooses among equally short routes. It parses from, and prints as, the names
    /// that `--routing` takes.
    Routing, called "routing" {
        /// The route is fixed at the source.
        Oblivious = "oblivious",
        /// Each router takes the least busy link that is on a shortest route. Fat trees, edge
        /// lists, and grids and cubes of several dimensions offer a choice.
        Adaptive = "adaptive",
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub topology: Topology,
    pub switching: Switching,
    pub router: Router,
    pub routing: Routing,
    /// The number of virtual channels on each link.
    pub vcs: u32,
    /// The capacity of each virtual channel's buffer, in flits.
    pub buffer: u32,
    /// The length of the longest packet, in flits.
    pub longest_packet: u32,
    /// The capacity of the queue that each switch's inputs share, in flits, or 0 if there is none.
    pub central_queue: u32,
    pub failed_links: Vec<Edge>,
    /// Whether requests and replies are to have virtual channels of their own.
    pub separates_replies: bool,
    /// Whether senders slow down the flows that switches find congested.
    pub congestion_control: bool,
    /// If this is given, it replaces `router`: a hop is a pipeline of this many cycles, whose
    /// stages hold flits in addition to the buffer.
    pub hop_cycles: Option<u32>,
    /// How many cycles a flit occupies a link. It is more than 1 if a flit is wider than the link.
    pub flit_cycles: u32,
    /// The seed for the choice among equally short routes, and for synthetic traffic.
    pub seed: u64,
}

/// The delays, in cycles, and the credits that follow from the settings.
#[derive(Clone, Copy)]
pub struct Timing {
    /// Whether routing and virtual-channel allocation each take a cycle of their own.
    pub has_separate_stages: bool,
    /// The delay from a flit's leaving its source until it is in the first router's buffer.
    pub injection_delay: u32,
    /// The delay from a flit's winning the switch until it is in the next buffer.
    pub traversal_delay: u32,
    /// The delay from a flit's leaving a buffer until the sender can spend the credit for it.
    pub credit_delay: u32,
    /// The credits of an empty virtual channel.
    pub max_credits: u32,
}

impl Timing {
    /// Returns the cycles that a head spends on routing and virtual-channel allocation.
    pub fn head_delay(&self) -> u32 {
        if self.has_separate_stages { 2 } else { 0 }
    }

    /// Returns the cycles that a flit takes through this many routers, if its route is already
    /// set up. An acknowledgement along a reserved circuit takes as long.
    pub fn transit_delay(&self, routers: u32) -> u64 {
        u64::from(self.injection_delay) + u64::from(routers) * u64::from(self.traversal_delay)
    }
}

impl Settings {
    /// Returns the settings of BookSim's standard router.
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
            separates_replies: false,
            congestion_control: false,
            hop_cycles: None,
            flit_cycles: 1,
            seed: 0,
        }
    }

    /// Refuses what is wrong whatever the routes are. [`Settings::validate`] checks those too.
    pub(super) fn check_all_but_routes(&self) -> Result<(), String> {
        self.check_ranges()?;
        self.check_buffer_count()?;
        self.check_deadlock_freedom()?;
        self.check_central_queue()
    }

    fn check_ranges(&self) -> Result<(), String> {
        check_range("the number of virtual channels", self.vcs, 1..=MAX_VCS)?;
        check_range("a buffer's flits", self.buffer, 1..=MAX_FLITS)?;
        check_range("a packet's flits", self.longest_packet, 1..=MAX_FLITS)?;
        check_range("a central queue's flits", self.central_queue, 0..=MAX_FLITS)?;
        if let Some(hop_cycles) = self.hop_cycles {
            check_range("a hop's cycles", hop_cycles, 1..=MAX_CYCLES)?;
        }
        check_range("a flit's cycles", self.flit_cycles, 1..=MAX_CYCLES)
    }

    /// Counts buffers as the simulator lays them out: a power of two for each link, and as many
    /// again if there are central queues. Ports with no link count too.
    fn check_buffer_count(&self) -> Result<(), String> {
        let shape = &self.topology.shape;
        let ports = u64::from(shape.routers()) * u64::from(shape.radix());
        let links = ports + u64::from(shape.nodes());
        let mut buffers = links * u64::from(self.vcs.next_power_of_two());
        if self.has_central_queue() {
            buffers *= 2;
        }
        if buffers > MAX_BUFFERS {
            return Err(format!(
                "this network is too large: it needs {buffers} buffers, and the limit is \
                 {MAX_BUFFERS}; take fewer nodes or virtual channels"
            ));
        }
        Ok(())
    }

    fn check_deadlock_freedom(&self) -> Result<(), String> {
        // With failed links, the routes fall back to up*/down*, which needs no dateline.
        if self.vcs < 2 && self.topology.shape.needs_dateline() && self.failed_links.is_empty() {
            return Err(format!(
                "`{}` could deadlock with one virtual channel: packets all round a ring can each \
                 wait for the next one's buffer, and the dateline that prevents it needs two",
                self.topology
            ));
        }
        if self.buffers_whole_packets() && self.buffer < self.longest_packet {
            return Err(format!(
                "{} switching would deadlock: a packet of {} flits waits for room for all of it, \
                 and a buffer holds {}",
                self.switching, self.longest_packet, self.buffer
            ));
        }
        Ok(())
    }

    fn check_central_queue(&self) -> Result<(), String> {
        if !self.has_central_queue() {
            return Ok(());
        }
        if self.switching == Switching::Circuit {
            return Err(
                "a circuit holds its whole path, so it has no use for a central queue".to_owned(),
            );
        }
        if self.central_queue.min(self.buffer) < self.longest_packet {
            return Err(format!(
                "a central queue takes whole packets from the input buffers, so both must hold {} \
                 flits; they hold {} and {}",
                self.longest_packet, self.central_queue, self.buffer
            ));
        }
        Ok(())
    }

    pub fn has_central_queue(&self) -> bool {
        self.central_queue > 0
    }

    /// Whether a head moves only to a buffer that has free slots for its whole packet.
    pub fn buffers_whole_packets(&self) -> bool {
        match self.switching {
            Switching::CutThrough | Switching::StoreAndForward => true,
            Switching::Wormhole | Switching::Circuit => false,
        }
    }

    /// Returns the flits of the longest broadcast that switches can copy, or 0 if they cannot copy
    /// any. Copying needs a tree with all of its links, and a buffer that holds the whole packet.
    pub fn longest_copied_broadcast(&self) -> u32 {
        let is_tree = matches!(self.topology.shape, Shape::Tree(_));
        if is_tree && self.failed_links.is_empty() && self.switching != Switching::Circuit {
            self.buffer.min(MAX_COPIED_FLITS)
        } else {
            0
        }
    }

    /// Returns the cycles from one router to the next, for a head that meets no other packet. They
    /// leave out what store-and-forward switching adds.
    pub fn cycles_per_hop(&self) -> u32 {
        let timing = self.timing();
        timing.head_delay() + timing.traversal_delay - self.store_delay()
    }

    /// Makes a hop a pipeline that runs on this clock.
    pub fn set_clock(&mut self, clock: Clock) {
        self.flit_cycles = clock.flit_cycles;
        self.hop_cycles = Some(clock.hop_cycles);
    }

    /// Returns how many flits go ahead of a packet's own. A circuit's probe is one.
    pub(super) fn probe_flits(&self) -> u32 {
        u32::from(self.switching == Switching::Circuit)
    }

    /// Returns how long after its first bit a flit counts as having arrived. A router can pass on a
    /// flit while it is still arriving, but to store one it needs the last bit.
    pub(super) fn store_delay(&self) -> u32 {
        if self.switching == Switching::StoreAndForward {
            self.flit_cycles
        } else {
            0
        }
    }

    pub(super) fn timing(&self) -> Timing {
        let Some(hop_cycles) = self.hop_cycles else {
            // These are BookSim's delays. Switch allocation, the switch and the link take a cycle
            // each.
            return Timing {
                has_separate_stages: self.router == Router::Standard,
                injection_delay: 2,
                traversal_delay: 3 + self.store_delay(),
                credit_delay: 2,
                max_credits: self.buffer,
            };
        };
        let traversal_delay = hop_cycles + self.store_delay();
        let flits_in_pipeline = traversal_delay.div_ceil(self.flit_cycles);
        Timing {
            has_separate_stages: false,
            injection_delay: 1,
            traversal_delay,
            credit_delay: 1,
            max_credits: self.buffer.saturating_add(flits_in_pipeline),
        }
    }
}

fn check_range(subject: &str, number: u32, range: RangeInclusive<u32>) -> Result<(), String> {
    if range.contains(&number) {
        return Ok(());
    }
    let (min, max) = range.into_inner();
    Err(format!(
        "{subject} must be from {min} to {max}, not {number}"
    ))
}

/// The times of a flit and of a hop, as whole cycles of one clock.
#[derive(Clone, Copy)]
pub struct Clock {
    flit_cycles: u32,
    hop_cycles: u32,
}

impl Clock {
    /// Finds the clock under which a flit's time is exact and a hop's time is closest. A faster
    /// clock takes longer to simulate, so it must be closer by a ten-thousandth of the hop to win.
    pub fn fit(flit_ns: f64, hop_ns: f64) -> Result<Clock, String> {
        let mut best = None;
        let mut best_error = 0.0;
        for flit_cycles in 1..=MAX_FITTED_FLIT_CYCLES {
            let cycle_ns = flit_ns / f64::from(flit_cycles);
            let hop_cycles = (hop_ns / cycle_ns).round().max(1.0);
            let error = (hop_cycles * cycle_ns - hop_ns).abs();
            let is_better = best.is_none() || error < best_error - 1e-4 * hop_ns;
            if hop_cycles <= f64::from(MAX_CYCLES) && is_better {
                best = Some(Clock {
                    flit_cycles,
                    hop_cycles: hop_cycles as u32,
                });
                best_error = error;
            }
        }
        best.ok_or_else(|| {
            format!("a hop may take as long as {MAX_CYCLES} flits, and this one takes longer")
        })
    }
}
