//! `csa net send`: times one message on an idle network.

use std::ops::Range;

use clap::Args;
use serde_json::json;

use super::answer::add_keys;
use super::flags::{RouterFlags, ShapeFlags};
use super::units::{self, counted, describe_time};
use crate::api::internal::Diagnostic;
use crate::api::network::Delivery;
use crate::cli::outcome::Outcome;

const EXAMPLES: &str = "\
Examples:
  csa net send line:8 0 7 --bytes 20 --link-rate 20MB/s --hop-delay 250ns \
    --switching store-and-forward
  csa net send --machine t3d --nodes 512 0 292 --bytes 1KiB
  csa net send fat-tree:4^3 0 all --bytes 64 --link qsnet --hop-delay 35ns";

/// Time one message on an idle network
#[derive(Args)]
#[command(after_help = EXAMPLES)]
#[command(override_usage = "csa net send [OPTIONS] [TOPOLOGY] <FROM> <TO> --bytes <N>")]
pub struct Send {
    /// A topology, unless a machine gives it, and two nodes. TO may be a range, such as 4..8, or
    /// all, to broadcast
    #[arg(value_name = "TOPOLOGY FROM TO", required = true)]
    words: Vec<String>,
    /// The message's size, such as 20 or 4KiB
    #[arg(long, value_name = "N", value_parser = units::parse_bytes)]
    bytes: u64,
    #[command(flatten)]
    shape: ShapeFlags,
    #[command(flatten)]
    routers: RouterFlags,
}

impl Send {
    pub fn execute(&self, outcome: &mut Outcome) -> Result<(), Diagnostic> {
        let journey = self.shape.journey(&self.words)?;
        let mut description = journey.network.description;
        description.routers = self.routers.options();
        let delivery = description.send(journey.from, journey.to.clone(), self.bytes)?;
        outcome.diagnostics.extend(description.warnings());

        outcome.summary.push(format!(
            "{} for {} from node {} to {}",
            describe_time(delivery.latency_ns),
            counted(self.bytes, "byte"),
            journey.from,
            describe_destinations(&journey.to, &delivery),
        ));
        outcome.summary.push(format!(
            "{}, {}: {} a hop, and {} to put the message on a link",
            journey.network.name,
            delivery.switching,
            describe_time(delivery.hop_ns),
            describe_time(delivery.serialisation_ns),
        ));
        let keys = json!({
            "latency_ns": delivery.latency_ns,
            "cycles": delivery.cycles,
            "cycle_ns": delivery.cycle_ns,
            "packets": delivery.packets,
            "flits": delivery.flits,
            "flit_bits": delivery.flit_bits,
        });
        add_keys(outcome, keys);
        Ok(())
    }
}

fn describe_destinations(to: &Range<u32>, delivery: &Delivery) -> String {
    if to.len() == 1 {
        format!("node {}", to.start)
    } else if delivery.is_copied_by_switches {
        format!("nodes {to:?}, copied by the switches")
    } else {
        format!("nodes {to:?}, as unicasts")
    }
}
