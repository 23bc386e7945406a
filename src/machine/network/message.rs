//! Times one message on an idle network, by simulating it.

use std::ops::Range;

use super::settings::MOST_CYCLES;
use super::wiring::End;
use super::{Network, Settings};

/// Visits to buffers, at which a simulation takes some seconds.
const MOST_WORK: u64 = 1 << 29;
const FINEST_CLOCK: u32 = 100;

/// The cycles of a flit and of a hop, under the slowest clock that comes closest to both times.
pub fn fit_clock(flit_ns: f64, hop_ns: f64) -> Result<(u32, u32), String> {
    let mut best: Option<(f64, u32, u32)> = None;
    for flit_cycles in 1..=FINEST_CLOCK {
        let cycle_ns = flit_ns / f64::from(flit_cycles);
        let hop_cycles = (hop_ns / cycle_ns).round().max(1.0);
        let error = (hop_cycles * cycle_ns - hop_ns).abs();
        let is_better = best.is_none_or(|(least, ..)| error < least - 1e-4 * hop_ns);
        if hop_cycles <= f64::from(MOST_CYCLES) && is_better {
            best = Some((error, flit_cycles, hop_cycles as u32));
        }
    }
    let too_long =
        || format!("a hop may take as long as {MOST_CYCLES} flits, and this one takes longer");
    best.map(|(_, flit_cycles, hop_cycles)| (flit_cycles, hop_cycles))
        .ok_or_else(too_long)
}

pub struct Message {
    pub from: u32,
    pub to: Range<u32>,
    /// The flits of each of its packets.
    pub packets: Vec<u32>,
}

impl Message {
    /// From its first bit entering the first router, until its last has crossed the last link between routers.
    /// A broadcast is timed until its last bit has reached every node, as the last switch may still have to copy it.
    pub fn cycles(&self, settings: &Settings) -> Result<u64, String> {
        let mut network = Network::new(settings)?;
        self.check_work(&network)?;
        for &flits in &self.packets {
            network.broadcast(self.from, self.to.clone(), flits, ());
        }
        let (wiring, timing) = (&network.routes.wiring, network.timing);
        let links = || (0..).zip(&wiring.links);
        let exit = links()
            .find(|(_, link)| link.to == End::Node(self.to.start))
            .map(|(_, link)| link.from);
        let is_last = |end: End| {
            if self.to.len() == 1 {
                Some(end) == exit
            } else {
                matches!(end, End::Node(_))
            }
        };
        let watched: Vec<bool> = links().map(|(_, link)| is_last(link.to)).collect();

        // With each delay, how much of it comes after a flit's first bit has arrived.
        let (mut first_bit, storing) = (0, settings.storing_cycles());
        while !network.is_idle() {
            let now = network.now;
            network.step(|_, ()| {});
            for (delay, cycles, late) in [
                (&network.entering, timing.injection, 0),
                (&network.crossing, timing.wire, storing),
            ] {
                let mut just_sent = delay
                    .iter()
                    .rev()
                    .take_while(|&(due, _)| due == now + u64::from(cycles));
                if just_sent.any(|(_, lane)| watched[network.numbering.channel(lane) as usize]) {
                    first_bit = first_bit.max(now + u64::from(cycles - late));
                }
            }
        }
        Ok(first_bit + u64::from(settings.flit_cycles) - u64::from(timing.injection))
    }

    fn check_work(&self, network: &Network<()>) -> Result<(), String> {
        let flits: u64 = self.packets.iter().map(|&flits| u64::from(flits)).sum();
        let for_each_router =
            flits * u64::from(network.settings.flit_cycles) + u64::from(network.timing.wire);
        let mut work = 0;
        for to in self.to.clone() {
            work += for_each_router * u64::from(network.routers_between(self.from, to));
            if work > MOST_WORK {
                return Err(
                    "this message would take too long to simulate; send fewer bytes, or a shorter way".to_owned()
                );
            }
        }
        Ok(())
    }
}
