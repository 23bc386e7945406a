//! `csa net replay`: measures a network under the packets of a trace.

use std::path::Path;
use std::time::Instant;

use clap::Args;
use serde_json::json;

use super::answer::add_keys;
use super::flags::{RouterFlags, ShapeFlags};
use super::links;
use super::units::{counted, describe_time};
use crate::api::internal::Diagnostic;
use crate::api::network::{self, ReplayTest, bad_network};
use crate::cli::outcome::Outcome;
use crate::cli::progress::Progress;

const EXAMPLES: &str = "\
Examples:
  csa run gemm.csa a=random:16x16 b=random:16x16 --fabric tiled --trace-network gemm.csv
  csa net replay torus:4x4 gemm.csv
  csa net replay mesh:4x4 gemm.csv --router fast --vcs 2
  csa net replay --machine t3d --nodes 64 gemm.csv";

/// Measure latency under the packets of a trace
#[derive(Args)]
#[command(after_help = EXAMPLES)]
#[command(override_usage = "csa net replay [OPTIONS] [TOPOLOGY] <FILE.csv>")]
pub struct Replay {
    /// A topology, unless `--machine` gives one; then a trace with the columns cycle, source,
    /// destination and flits, as `csa run --trace-network` writes it
    #[arg(value_name = "TOPOLOGY FILE.csv", required = true)]
    words: Vec<String>,
    #[command(flatten)]
    shape: ShapeFlags,
    #[command(flatten)]
    routers: RouterFlags,
}

impl Replay {
    pub fn execute(&self, outcome: &mut Outcome) -> Result<(), Diagnostic> {
        let (topology, path) = self.topology_and_path()?;
        let mut network = self.shape.network(topology)?;
        network.description.routers = self.routers.options();
        let _progress = Progress::spinner("replaying");
        let test = ReplayTest::of_file(&network.description, path)?;
        outcome.diagnostics.extend(network.description.warnings());
        let switching = test.settings.switching;
        let cycle_ns = test.cycle_ns;

        let started = Instant::now();
        let replay = test.run()?;
        let seconds = started.elapsed().as_secs_f64();

        let mut title = format!("{}, {switching}", network.name);
        if let Some(cycle_ns) = cycle_ns {
            title += &format!(", cycles of {}", describe_time(cycle_ns));
        }
        outcome.summary.extend(describe(&title, &replay));
        let keys = json!({
            "packets": replay.packets,
            "cycles": replay.cycles,
            "latency": replay.latency,
            "source_latency": replay.source_latency,
            "network_latency": replay.network_latency(),
            "hops": replay.hops,
            "links": links::to_json(&replay.links),
            "cycle_ns": cycle_ns,
            "seconds": seconds,
        });
        add_keys(outcome, keys);
        Ok(())
    }

    fn topology_and_path(&self) -> Result<(Option<&str>, &Path), Diagnostic> {
        // With a colon, a word that names no file is a topology, and the trace is missing.
        let is_topology = |word: &str| word.contains(':') && !Path::new(word).exists();
        match &self.words[..] {
            [topology, path] => Ok((Some(topology), Path::new(path))),
            [path] if !is_topology(path) => Ok((None, Path::new(path))),
            _ => Err(bad_network(
                "give a topology and one trace, as in `mesh:4x4 trace.csv`",
            )),
        }
    }
}

fn describe(title: &str, replay: &network::Replay) -> Vec<String> {
    let (Some(latency), Some(at_source), Some(hops)) =
        (replay.latency, replay.source_latency, replay.hops)
    else {
        return vec![format!("{title}: the trace has no packets")];
    };
    let packets = counted(replay.packets, "packet");
    let mut lines = vec![
        format!("{title}: {packets} arrived by cycle {}", replay.cycles),
        format!(
            "On average a packet took {latency:.2} cycles, {at_source:.2} of them at its source, \
             and visited {hops:.2} routers."
        ),
    ];
    if let Some(busiest) = links::list_busiest(&replay.links) {
        lines.push(format!("The busiest links: {busiest}"));
    }
    lines
}
