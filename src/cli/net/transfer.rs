//! `csa net transfer`

use clap::Args;
use serde_json::json;

use super::answer;
use super::units::{self, counted, describe_time};
use crate::base::source::Diagnostic;
use crate::cli::cluster::LinkFlags;
use crate::cli::flags::pair;
use crate::cli::outcome::Outcome;
use crate::machine::fabric::Fabric;
use crate::sim::cluster::{Interconnect, MOST_NODES, time_puts};
use crate::sim::host::bad_cluster;

/// Of all flows together.
const MOST_BYTES: u64 = 256 << 20;

const EXAMPLES: &str = "\
Examples:
  csa net transfer --bytes 1MiB --transfer staged
  csa net transfer --bytes 64KiB --transfer direct --link qsnet --flows 2";

/// Time a `put` from one accelerator's memory to another's
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Transfer {
    /// The message's size, such as 8 or 64KiB
    #[arg(long, value_name = "N", value_parser = units::bytes)]
    bytes: u64,
    /// Have so many nodes send to node 0 at once
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..i64::from(MOST_NODES)))]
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
        let fabric = Fabric::configured(&self.fabric, &self.settings, &mut outcome.sources)?;
        let interconnect =
            Interconnect::new(&fabric, self.links.shape(self.flows + 1)?).map_err(bad_cluster)?;
        let flows: Vec<(u32, u32)> = (1..=self.flows).map(|sender| (sender, 0)).collect();
        let fits = self.bytes.saturating_mul(self.flows.into()) <= MOST_BYTES;
        let cycles = fits
            .then(|| time_puts(interconnect, &flows, self.bytes))
            .flatten()
            .ok_or_else(|| {
                bad_cluster(format!(
                    "all flows together may have {} MiB, and must fit this computer",
                    MOST_BYTES >> 20
                ))
            })?;
        let times: Vec<f64> = cycles
            .iter()
            .map(|&cycles| fabric.nanoseconds(cycles))
            .collect();
        let rate = |nanoseconds: f64| self.bytes as f64 / nanoseconds;
        outcome
            .summary
            .extend(times.iter().zip(1..).map(|(&time, sender)| {
                let (latency, size) = (describe_time(time), counted(self.bytes, "byte"));
                format!(
                    "{latency} for {size} from node {sender} to node 0: {:.1} MB/s",
                    1e3 * rate(time)
                )
            }));
        let each: Vec<_> = times
            .iter()
            .map(|&time| json!({"latency_ns": time, "gb_per_s": rate(time)}))
            .collect();
        answer(
            outcome,
            json!({"latency_ns": times.into_iter().fold(0.0, f64::max), "flows": each}),
        );
        Ok(())
    }
}
