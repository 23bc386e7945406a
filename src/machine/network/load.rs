//! Measures a network under a steady load, as BookSim does.
//!
//! An experiment has three phases, and the nodes create packets in all of them:
//!
//! 1. The *warm-up* brings the queues to their steady state.
//! 2. The *window* gives the throughput and the links' use. Its packets are the measured ones.
//! 3. The *drain* goes on until the measured packets have arrived, which gives their latency. A
//!    saturated network has no steady latency, so it skips this phase.

use super::arrivals::Arrivals;
use super::random::Random;
use super::settings::Settings;
use super::simulator::{Network, Usage};
use super::traffic::{HOT_NODE, Traffic};

/// An overloaded run ends early when the network holds this many packets, which bounds its memory.
const MAX_PACKETS: usize = 1 << 22;
/// A chance is compared with this many random bits, which is the precision of an `f64`.
const CHANCE_BITS: u32 = 53;

#[derive(Clone, Debug)]
pub struct Experiment {
    pub traffic: Traffic,
    pub warmup_cycles: u32,
    pub window_cycles: u32,
}

/// The results of a measurement at one load. A load is a fraction of what a node's link can carry.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LoadPoint {
    /// The load that each node created.
    pub offered: f64,
    /// The load that was delivered, as a mean over the nodes. A broadcast counts once.
    pub accepted: f64,
    /// Under hotspot traffic, the part of `accepted` that was not bound for the hot node.
    pub accepted_others: Option<f64>,
    /// How many measured packets arrived. The means are over these, and `None` if there were none.
    pub packets: u64,
    /// The mean cycles from a packet's creation to its tail's arrival.
    pub latency: Option<f64>,
    /// The part of `latency` that passed before the head left its source.
    pub source_latency: Option<f64>,
    /// The mean number of routers that a packet visited.
    pub hops: Option<f64>,
    /// The number of sources whose queues kept growing.
    pub growing_queues: u32,
    /// Each direction of each link. The links of nodes are listed only where nodes are leaves.
    pub links: Vec<Utilisation>,
}

impl LoadPoint {
    /// Whether some source's queue kept growing. The latencies then cover only the packets that
    /// arrived, and they grow with the length of the measurement.
    pub fn is_saturated(&self) -> bool {
        self.growing_queues > 0
    }

    /// Returns the part of `latency` that passed after the head left its source.
    pub fn network_latency(&self) -> Option<f64> {
        Some(self.latency? - self.source_latency?)
    }
}

/// How busy one direction of a link was.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Utilisation {
    /// The link's two ends, as in `3 → 4` for routers, or `node 3 → 0`.
    pub link: String,
    /// The fraction of the measured cycles in which the link carried a flit.
    pub busy: f64,
}

impl Experiment {
    /// Runs the experiment at one load. Every packet has the length `settings.longest_packet`.
    pub fn run(&self, settings: &Settings, offered: f64) -> Result<LoadPoint, String> {
        let mut trial = Trial::new(settings, self.traffic, offered)?;
        let warmup_cycles = trial.run(self.warmup_cycles, Sample::Ignored);

        let mut before = trial.network.usage();
        let mut hot_flits_before = trial.hot_flits;
        let queues_before = trial.queue_lengths();
        let window_cycles = if trial.is_overfull() {
            // The queues filled before the window opened, so the warm-up must serve as the window.
            before.flits = 0;
            hot_flits_before = 0;
            for link in &mut before.links {
                link.flits = 0;
            }
            warmup_cycles
        } else {
            trial.run(self.window_cycles, Sample::Measured)
        };
        let window = Window {
            before,
            after: trial.network.usage(),
            hot_flits: trial.hot_flits - hot_flits_before,
            cycles: window_cycles,
            growing_queues: trial.count_growing_queues(&queues_before),
        };

        if window.growing_queues == 0 {
            trial.drain(self.window_cycles);
        }
        Ok(trial.results(offered, window))
    }
}

/// A packet's payload, which says whether it counts towards the results.
#[derive(Clone, Copy, PartialEq)]
enum Sample {
    Ignored,
    Measured,
}

/// What was seen at the two ends of the window.
struct Window {
    before: Usage,
    after: Usage,
    /// The flits that the hot node received.
    hot_flits: u64,
    cycles: u32,
    growing_queues: u32,
}

/// An experiment in progress.
struct Trial<'a> {
    network: Network<Sample>,
    settings: &'a Settings,
    nodes: u32,
    traffic: Traffic,
    random: Random,
    /// A node creates a packet in a cycle if it draws a number below this.
    threshold: u64,
    /// For each source, how many measured packets have joined its queue.
    created: Vec<usize>,
    /// How many deliveries the measured packets will make.
    expected: u64,
    /// The measured packets that have arrived.
    arrived: Arrivals,
    /// The flits that the hot node has received so far.
    hot_flits: u64,
}

impl<'a> Trial<'a> {
    fn new(settings: &'a Settings, traffic: Traffic, offered: f64) -> Result<Trial<'a>, String> {
        let network = Network::new(settings)?;
        let nodes = settings.topology.nodes();
        traffic.check(nodes)?;
        let packets_per_cycle =
            offered / f64::from(settings.longest_packet) / f64::from(settings.flit_cycles);
        Ok(Trial {
            network,
            settings,
            nodes,
            traffic,
            // With the same stream as the network's, routes and traffic would be correlated.
            random: Random(Random(!settings.seed).next()),
            threshold: (packets_per_cycle * (1u64 << CHANCE_BITS) as f64) as u64,
            created: vec![0; nodes as usize],
            expected: 0,
            arrived: Arrivals::default(),
            hot_flits: 0,
        })
    }

    fn is_overfull(&self) -> bool {
        self.network.packet_count() >= MAX_PACKETS
    }

    /// Runs for `cycles`, or until the network is overfull. Returns how many cycles it ran.
    fn run(&mut self, cycles: u32, sample: Sample) -> u32 {
        for cycle in 0..cycles {
            self.create_packets(sample);
            self.step();
            if self.is_overfull() {
                return cycle + 1;
            }
        }
        cycles
    }

    /// Runs until every measured packet has arrived. The traffic stops after `traffic_cycles`, so
    /// that a starved packet cannot keep the run going for ever.
    fn drain(&mut self, traffic_cycles: u32) {
        let traffic_ends = self.network.now() + u64::from(traffic_cycles);
        while self.arrived.packets < self.expected {
            if self.network.now() < traffic_ends {
                self.create_packets(Sample::Ignored);
            }
            self.step();
        }
    }

    /// Gives each node one chance to create a packet.
    fn create_packets(&mut self, sample: Sample) {
        for from in 0..self.nodes {
            let draw = self.random.next() >> (u64::BITS - CHANCE_BITS);
            if draw >= self.threshold || self.is_overfull() {
                continue;
            }
            let topology = &self.settings.topology;
            let to = self.traffic.destinations(from, topology, &mut self.random);
            let deliveries = to.len() as u64;
            let queued_before = self.network.queued(from);
            let flits = self.settings.longest_packet;
            self.network.broadcast(from, to, flits, sample);
            if sample == Sample::Measured {
                self.created[from as usize] += self.network.queued(from) - queued_before;
                self.expected += deliveries;
            }
        }
    }

    fn step(&mut self) {
        let now = self.network.now();
        self.network.step_with_headers(|header, sample| {
            if header.address.to.start == HOT_NODE {
                self.hot_flits += u64::from(self.settings.longest_packet);
            }
            if sample == Sample::Measured {
                self.arrived.add(header, now);
            }
        });
    }

    fn queue_lengths(&self) -> Vec<usize> {
        let length = |node| self.network.queued(node);
        (0..self.nodes).map(length).collect()
    }

    /// Returns how many nodes each packet of the pattern goes to.
    fn fan_out(&self) -> u32 {
        match self.traffic {
            Traffic::Broadcast => self.nodes,
            _ => 1,
        }
    }

    /// Counts the sources whose queues have grown since `before` by more than chance explains.
    ///
    /// A queue that is served fast enough varies by about the square root of the number of its
    /// arrivals, and one that is not grows in proportion to that number. So a queue counts if it
    /// grew by more than `4 + 2√n` bursts while `n` bursts joined it. A burst is one packet, or all
    /// the unicasts of a broadcast that the switches cannot copy.
    fn count_growing_queues(&self, before: &[usize]) -> u32 {
        let is_copied = self.settings.longest_packet <= self.settings.longest_copied_broadcast();
        let burst = if is_copied { 1 } else { self.fan_out() } as usize;
        let mut growing = 0;
        for (node, length) in self.queue_lengths().into_iter().enumerate() {
            let longest_by_chance = if self.is_overfull() {
                // The run was cut short, so any backlog counts.
                0
            } else {
                let bursts = self.created[node] / burst;
                before[node] + burst * (4 + 2 * bursts.isqrt())
            };
            if length > longest_by_chance {
                growing += 1;
            }
        }
        growing
    }

    fn results(&self, offered: f64, window: Window) -> LoadPoint {
        let flit_cycles = f64::from(self.settings.flit_cycles);
        let window_cycles = f64::from(window.cycles.max(1));
        let busy_fraction = |flits: u64| flits as f64 * flit_cycles / window_cycles;
        let delivered = busy_fraction(window.after.flits - window.before.flits);
        let delivered_to_others = delivered - busy_fraction(window.hot_flits);
        let is_hotspot = self.traffic == Traffic::Hotspot;

        let mut links = Vec::new();
        for (after, before) in window.after.links.into_iter().zip(window.before.links) {
            links.push(Utilisation {
                link: after.name,
                busy: busy_fraction(after.flits - before.flits),
            });
        }

        LoadPoint {
            offered,
            accepted: delivered / f64::from(self.nodes) / f64::from(self.fan_out()),
            accepted_others: is_hotspot.then(|| delivered_to_others / f64::from(self.nodes)),
            packets: self.arrived.packets,
            latency: self.arrived.mean_latency(),
            source_latency: self.arrived.mean_source_latency(),
            hops: self.arrived.mean_hops(),
            growing_queues: window.growing_queues,
            links,
        }
    }
}
