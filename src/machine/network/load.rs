//! Measures a network under a steady load, as BookSim does.
//!
//! After a warm-up, the packets created in a window are followed until they arrive, while the traffic goes on.
//! Throughput and the links' use are those of the window itself.

use super::random::Random;
use super::{Network, Settings, Traffic};

/// An overloaded run ends early when this many packets wait, so that its memory has a bound.
const MOST_WAITING: usize = 1 << 22;

pub struct Experiment {
    pub traffic: Traffic,
    pub warmup: u32,
    pub cycles: u32,
}

pub struct Point {
    /// As a fraction of what a node's link can carry, as is `accepted`.
    pub offered: f64,
    pub accepted: f64,
    /// The window's packets that arrived. In saturation they are not waited for.
    pub packets: u64,
    /// Means over those. Latency is in cycles, and includes the queueing at the source.
    pub latency: Option<f64>,
    pub queueing: Option<f64>,
    pub hops: Option<f64>,
    /// The sources whose queues kept growing. With any, the network is saturated.
    pub growing_queues: u32,
    /// Each link's name, and the fraction of the window for which it was busy.
    pub links: Vec<(String, f64)>,
}

struct Trial<'a> {
    /// A payload says whether its packet is measured.
    network: Network<bool>,
    settings: &'a Settings,
    traffic: Traffic,
    random: Random,
    /// A node creates a packet in a cycle if its draw is below this.
    threshold: u64,
    /// For each source, the packets that it queued in the window.
    created: Vec<usize>,
    awaited: u64,
    arrived: u64,
    latency: u64,
    queueing: u64,
    hops: u64,
}

impl Trial<'_> {
    fn create(&mut self, is_measured: bool) {
        for from in 0..self.created.len() as u32 {
            if self.random.next() >> 11 < self.threshold && self.has_room() {
                let to = self
                    .traffic
                    .destinations(from, &self.settings.topology, &mut self.random);
                let (deliveries, before) = (to.len() as u64, self.network.queued(from));
                self.network
                    .broadcast(from, to, self.settings.longest_packet, is_measured);
                if is_measured {
                    self.created[from as usize] += self.network.queued(from) - before;
                    self.awaited += deliveries;
                }
            }
        }
    }

    fn has_room(&self) -> bool {
        self.network.packets.count() < MOST_WAITING
    }

    fn step(&mut self) {
        let now = self.network.now;
        self.network.step_with_headers(|header, is_measured| {
            if is_measured {
                self.arrived += 1;
                self.latency += now - header.created;
                self.queueing += header.departed - header.created;
                self.hops += u64::from(header.hops);
            }
        });
    }

    /// Gives the cycles that it ran.
    fn run(&mut self, cycles: u32, is_measured: bool) -> u32 {
        for cycle in 0..cycles {
            self.create(is_measured);
            self.step();
            if !self.has_room() {
                return cycle + 1;
            }
        }
        cycles
    }

    fn queues(&self) -> impl Iterator<Item = usize> {
        (0..self.created.len() as u32).map(|node| self.network.queued(node))
    }

    /// A queue that is served keeps within the noise of its arrivals, which is the root of their number. One that is
    /// not grows in proportion to them. `burst` is how many packets join a queue at once.
    fn growing_queues(&self, before: &[usize], burst: usize) -> u32 {
        let is_growing = |(node, queued): &(usize, usize)| match self.has_room() {
            true => {
                *queued > before[*node] + burst * (4 + 2 * (self.created[*node] / burst).isqrt())
            }
            false => *queued > 0,
        };
        self.queues().enumerate().filter(is_growing).count() as u32
    }
}

impl Experiment {
    /// Every packet has the longest length that the settings allow.
    pub fn run(&self, settings: &Settings, offered: f64) -> Result<Point, String> {
        let (network, nodes) = (Network::new(settings)?, settings.topology.nodes());
        self.traffic.check(nodes)?;
        let flit_cycles = f64::from(settings.flit_cycles);
        let chance = offered / f64::from(settings.longest_packet) / flit_cycles;
        let fan_out = if self.traffic == Traffic::Broadcast {
            nodes
        } else {
            1
        };
        let burst = if settings.longest_packet <= settings.longest_copied() {
            1
        } else {
            fan_out
        };
        let mut trial = Trial {
            network,
            settings,
            traffic: self.traffic,
            // Not the network's own stream, or routes and traffic would be related.
            random: Random(Random(!settings.seed).next()),
            threshold: (chance * (1u64 << 53) as f64) as u64,
            created: vec![0; nodes as usize],
            awaited: 0,
            arrived: 0,
            latency: 0,
            queueing: 0,
            hops: 0,
        };
        let warmed_for = trial.run(self.warmup, false);
        let (mut before, queues): (_, Vec<usize>) =
            (trial.network.usage(), trial.queues().collect());
        let window = if trial.has_room() {
            trial.run(self.cycles, true)
        } else {
            // The queues filled before the window opened, so the warm-up is all that there is to go by.
            before.flits = 0;
            before.links.iter_mut().for_each(|link| link.flits = 0);
            warmed_for
        };
        let (after, growing_queues) = (
            trial.network.usage(),
            trial.growing_queues(&queues, burst as usize),
        );

        // The traffic stops in the end, so that a starved packet cannot keep the run going for ever.
        let traffic_ends = trial.network.now + u64::from(self.cycles);
        while growing_queues == 0 && trial.arrived < trial.awaited {
            if trial.network.now < traffic_ends {
                trial.create(false);
            }
            trial.step();
        }

        let busy = |flits: u64| flits as f64 * flit_cycles / f64::from(window.max(1));
        let mean = |sum: u64| (trial.arrived > 0).then(|| sum as f64 / trial.arrived as f64);
        let links = after.links.into_iter().zip(before.links);
        Ok(Point {
            offered,
            accepted: busy(after.flits - before.flits) / f64::from(nodes) / f64::from(fan_out),
            packets: trial.arrived,
            latency: mean(trial.latency),
            queueing: mean(trial.queueing),
            hops: mean(trial.hops),
            growing_queues,
            links: links
                .map(|(after, before)| (after.name, busy(after.flits - before.flits)))
                .collect(),
        })
    }
}

impl Point {
    pub fn is_saturated(&self) -> bool {
        self.growing_queues > 0
    }
}
