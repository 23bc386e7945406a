//! Replays a trace: creates each packet in its cycle, and simulates until all have arrived.
//!
//! The replay is *open loop*: a packet is created on time however late the earlier ones are. The
//! cycles in which the network is idle are skipped, which changes no result.

use super::arrivals::Arrivals;
use super::load::Utilisation;
use super::replay_limits::{MAX_BUSY_CYCLES, check_work, too_many_busy_cycles};
use super::settings::Settings;
use super::simulator::Network;
use super::trace::TracedPacket;

/// The results of replaying a trace.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Replay {
    /// How many packets the trace has. The means are over these, and `None` if there are none.
    pub packets: u64,
    /// The cycle in which the last packet's tail arrived.
    pub cycles: u64,
    /// The mean cycles from a packet's creation to its tail's arrival.
    pub latency: Option<f64>,
    /// The part of `latency` that passed before the head left its source.
    pub source_latency: Option<f64>,
    /// The mean number of routers that a packet visited.
    pub hops: Option<f64>,
    /// Each direction of each link, and the fraction of `cycles` for which it was busy. The links
    /// of nodes are listed only where nodes are leaves.
    pub links: Vec<Utilisation>,
}

impl Replay {
    /// Replays packets that `check_packet` accepts. Their order does not matter.
    pub(crate) fn of(settings: &Settings, mut trace: Vec<TracedPacket>) -> Result<Replay, String> {
        trace.sort_unstable();
        let mut player = Player::new(settings)?;
        check_work(&player.network, &trace)?;
        for packet in trace {
            player.run_until(packet.cycle)?;
            player.create(packet);
        }
        while player.busy_sources > 0 {
            player.step()?;
        }
        Ok(player.results())
    }

    /// Returns the part of `latency` that passed after the head left its source.
    pub fn network_latency(&self) -> Option<f64> {
        Some(self.latency? - self.source_latency?)
    }
}

/// A replay in progress.
struct Player {
    /// A packet's payload is its source.
    network: Network<u32>,
    /// The trace's cycle that the next step simulates. The network's own clock is behind it by the
    /// cycles that were skipped.
    cycle: u64,
    /// For each source, how many of its packets have been created and have not arrived.
    under_way: Vec<u32>,
    /// How many sources have such a packet.
    busy_sources: u64,
    /// The sum of `busy_sources` over all steps so far.
    busy_cycles: u64,
    last_arrival: u64,
    arrived: Arrivals,
}

impl Player {
    fn new(settings: &Settings) -> Result<Player, String> {
        Ok(Player {
            network: Network::new(settings)?,
            cycle: 0,
            under_way: vec![0; settings.topology.nodes() as usize],
            busy_sources: 0,
            busy_cycles: 0,
            last_arrival: 0,
            arrived: Arrivals::default(),
        })
    }

    fn create(&mut self, packet: TracedPacket) {
        let source = packet.source;
        self.network
            .send(source, packet.destination, packet.flits, source);
        let under_way = &mut self.under_way[source as usize];
        if *under_way == 0 {
            self.busy_sources += 1;
        }
        *under_way += 1;
    }

    /// Simulates or skips the cycles before `cycle`.
    fn run_until(&mut self, cycle: u64) -> Result<(), String> {
        while self.cycle < cycle && !self.is_at_rest() {
            self.step()?;
        }
        if self.cycle < cycle {
            self.network.skip_idle_cycles(cycle - self.cycle);
            self.cycle = cycle;
        }
        Ok(())
    }

    /// Whether a step would change nothing. A flit arrives with its first bit, so a link may still
    /// be taken when the network has become idle.
    fn is_at_rest(&self) -> bool {
        let flit_cycles = u64::from(self.network.settings().flit_cycles);
        self.network.is_idle() && self.cycle >= self.last_arrival + flit_cycles
    }

    fn step(&mut self) -> Result<(), String> {
        // `check_work` cannot foresee the contention for links between routers.
        self.busy_cycles += self.busy_sources;
        if self.busy_cycles > MAX_BUSY_CYCLES {
            return Err(too_many_busy_cycles(self.cycle));
        }
        let now = self.network.now();
        self.network.step_with_headers(|header, source| {
            self.arrived.add(header, now);
            self.last_arrival = self.cycle;

            let under_way = &mut self.under_way[source as usize];
            *under_way -= 1;
            if *under_way == 0 {
                self.busy_sources -= 1;
            }
        });
        self.cycle += 1;
        Ok(())
    }

    fn results(&self) -> Replay {
        let cycles = self.last_arrival;
        let flit_cycles = u64::from(self.network.settings().flit_cycles);
        let mut links = Vec::new();
        for link in self.network.usage().links {
            // The end of a link's last flit may come after the last arrival.
            let busy_cycles = cycles.min(link.flits * flit_cycles);
            links.push(Utilisation {
                link: link.name,
                busy: busy_cycles as f64 / cycles.max(1) as f64,
            });
        }

        Replay {
            packets: self.arrived.packets,
            cycles,
            latency: self.arrived.mean_latency(),
            source_latency: self.arrived.mean_source_latency(),
            hops: self.arrived.mean_hops(),
            links,
        }
    }
}
