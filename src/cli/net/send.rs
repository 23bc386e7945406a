//! `csa net send`

use clap::Args;
use serde_json::json;

use super::flags::{Physical, RouterFlags, ShapeFlags};
use super::units::{self, counted, describe_time};
use super::{answer, bad_network};
use crate::base::source::Diagnostic;
use crate::cli::outcome::Outcome;
use crate::machine::network::{MOST_CYCLES, MOST_FLITS, Message};

/// Without a machine, flits grow so that a message has no more than this many. That costs a part in as many.
const FINEST_MESSAGE: u64 = 4096;

const EXAMPLES: &str = "\
Examples:
  csa net send line:8 0 7 --bytes 20 --link-rate 20MB/s --hop-delay 250ns --switching store-and-forward
  csa net send --machine t3d --nodes 512 0 292 --bytes 1KiB
  csa net send fat-tree:4^3 0 all --bytes 64 --link qsnet --hop-delay 35ns";

/// Time one message on an idle network
#[derive(Args)]
#[command(after_help = EXAMPLES, override_usage = "csa net send [OPTIONS] [TOPOLOGY] <FROM> <TO> --bytes <N>")]
pub struct Send {
    /// A topology, unless a machine gives it, and two nodes. TO may be a range, such as 4..8, or all, to broadcast
    #[arg(value_name = "TOPOLOGY FROM TO", required = true)]
    words: Vec<String>,
    /// The message's size, such as 20 or 4KiB
    #[arg(long, value_name = "N", value_parser = units::bytes)]
    bytes: u64,
    #[command(flatten)]
    shape: ShapeFlags,
    #[command(flatten)]
    routers: RouterFlags,
}

impl Send {
    pub fn execute(&self, outcome: &mut Outcome) -> Result<(), Diagnostic> {
        let (mut chosen, from, to) = self.shape.choose_with_ends(&self.words)?;
        let mut physical = self.routers.apply(&mut chosen)?;
        let (settings, machine) = (&mut chosen.settings, chosen.machine);
        if machine.is_none() {
            let for_message = (self.bytes * 8).div_ceil(physical.flit_bits * FINEST_MESSAGE);
            let for_hop =
                (physical.hop_ns / physical.flit_ns() / f64::from(MOST_CYCLES)).ceil() as u32;
            physical.flit_bits *= for_message.max(for_hop.into());
        }
        if machine.is_none() || physical.needs_clock {
            physical.set_clock(settings)?;
        }
        let packets = self.packets(&physical, machine.and_then(|machine| machine.packet_bytes))?;
        self.routers.fit_packet(settings, packets[0]);
        if to.len() > 1 && machine.is_none() && self.routers.buffer.is_none() {
            // A switch can copy only what it holds whole.
            settings.buffer = settings.buffer.max(packets[0]);
        }
        let message = Message { from, to, packets };
        let cycles = message.cycles(settings).map_err(bad_network)?;

        // Rounded to a femtosecond, so that a time that is whole prints as one.
        let latency_ns = (cycles as f64 * physical.cycle_ns(settings) * 1e6).round() / 1e6;
        let (to, flits): (_, u32) = (&message.to, message.packets.iter().sum());
        let target = match to.len() {
            1 => format!("node {}", to.start),
            _ if message.packets[0] <= settings.longest_copied() => {
                format!("nodes {to:?}, copied by the switches")
            }
            _ => format!("nodes {to:?}, as unicasts"),
        };
        outcome.summary.extend([
            format!(
                "{} for {} from node {from} to {target}",
                describe_time(latency_ns),
                counted(self.bytes, "byte")
            ),
            format!(
                "{}, {}: {} a hop, and {} to put the message on a link",
                chosen.name,
                settings.switching,
                describe_time(physical.hop_ns),
                describe_time(f64::from(flits) * physical.flit_ns()),
            ),
        ]);
        answer(
            outcome,
            json!({"latency_ns": latency_ns, "cycles": cycles, "cycle_ns": physical.cycle_ns(settings)}),
        );
        answer(
            outcome,
            json!({"packets": message.packets.len(), "flits": flits, "flit_bits": physical.flit_bits}),
        );
        Ok(())
    }

    /// The flits of each packet, the longest first.
    fn packets(
        &self,
        physical: &Physical,
        packet_bytes: Option<u32>,
    ) -> Result<Vec<u32>, Diagnostic> {
        let flits = |bytes: u64| (bytes * 8).div_ceil(physical.flit_bits);
        if flits(self.bytes) > MOST_FLITS.into() {
            return Err(bad_network(format!(
                "a message has at most {MOST_FLITS} flits, not {}",
                flits(self.bytes)
            )));
        }
        let each = packet_bytes.map_or(self.bytes, u64::from);
        Ok((0..self.bytes.div_ceil(each))
            .map(|packet| flits(each.min(self.bytes - packet * each)) as u32)
            .collect())
    }
}
