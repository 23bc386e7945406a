//! `csa net transfer`: times a `put` between the accelerators of a cluster.

use clap::Args;
use serde_json::json;

use super::answer::add_keys;
use super::units::{self, counted, describe_time};
use crate::api::internal::Diagnostic;
use crate::api::network::{MAX_TRANSFER_NODES, TransferTest};
use crate::cli::cluster::LinkFlags;
use crate::cli::flags::pair;
use crate::cli::outcome::Outcome;

const EXAMPLES: &str = "\
Examples:
  csa net transfer --bytes 1MiB --transfer staged
  csa net transfer --bytes 64KiB --transfer direct --link qsnet --flows 2";

/// Time a `put` from one accelerator's memory to another's
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Transfer {
    /// The message's size, such as 8 or 64KiB
    #[arg(long, value_name = "N", value_parser = units::parse_bytes)]
    bytes: u64,
    /// Have so many nodes send to node 0 at once
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..i64::from(MAX_TRANSFER_NODES)))]
    flows: u32,
    /// The fabric whose table `cluster` gives the stages
    #[arg(long, value_name = "NAME|FILE", default_value = "default")]
    fabric: String,
    /// Override a key of the fabric
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = pair)]
    settings: Vec<(String, String)>,
    #[command(flatten)]
    links: LinkFlags,
}

impl Transfer {
    pub fn execute(&self, outcome: &mut Outcome) -> Result<(), Diagnostic> {
        let test = TransferTest::new(&self.fabric, &self.settings, &mut outcome.sources)?;
        let cluster = self.links.shape(self.flows + 1)?;
        let latencies_ns = test.measure(cluster, self.bytes)?;

        let mut flows = Vec::new();
        for (sender, &latency_ns) in (1..).zip(&latencies_ns) {
            let gb_per_s = self.bytes as f64 / latency_ns;
            outcome.summary.push(format!(
                "{} for {} from node {sender} to node 0: {:.1} MB/s",
                describe_time(latency_ns),
                counted(self.bytes, "byte"),
                1e3 * gb_per_s
            ));
            flows.push(json!({"latency_ns": latency_ns, "gb_per_s": gb_per_s}));
        }
        let slowest = latencies_ns.into_iter().fold(0.0, f64::max);
        add_keys(outcome, json!({"latency_ns": slowest, "flows": flows}));
        Ok(())
    }
}
