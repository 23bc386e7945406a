//! `csa net load`: measures a network at a list of loads. `load_report` words the results.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Args;
use serde_json::{Value, json};

use super::answer::add_keys;
use super::flags::{RouterFlags, ShapeFlags};
use super::load_report;
use super::units::describe_time;
use crate::api::internal::plot::Plot;
use crate::api::internal::{Diagnostic, check_writable, replace_file};
use crate::api::network::{LoadPoint, LoadTest, Traffic, Workload, bad_network};
use crate::cli::files::Files;
use crate::cli::interrupt::clean_up_on_signal;
use crate::cli::outcome::Outcome;
use crate::cli::progress::Progress;

const EXAMPLES: &str = "\
Examples:
  csa net load mesh:8x8 --load 0.1,0.2,0.3,0.4,0.5 --plot mesh.svg
  csa net load fat-tree:4^3 --traffic bitcomp --routing adaptive --fail-link 0-16
  csa net load fat-tree:4^3 --traffic hotspot --load 0.5 --congestion-control
  csa net load crossbar:64 --router fast --vcs 1 --packet 1 --load 0.55,0.65
  csa net load --machine sp2 --nodes 64 --packet 16 --load 0.5";

/// Measure latency and throughput under synthetic traffic
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Load {
    /// Such as mesh:8x8; `csa net --help` lists them
    #[arg(required_unless_present = "machine")]
    topology: Option<String>,
    /// uniform, transpose, bitcomp, bitrev, shuffle, tornado, neighbor, hotspot or broadcast
    #[arg(long, value_name = "PATTERN", default_value = "uniform")]
    traffic: Traffic,
    /// What each node offers, as fractions of its link's rate
    #[arg(long, value_name = "LOAD,…", value_delimiter = ',', value_parser = parse_load)]
    #[arg(default_value = "0.1,0.2,0.3,0.4,0.5,0.6,0.7,0.8,0.9")]
    load: Vec<f64>,
    /// A packet's length
    #[arg(long, value_name = "FLITS", default_value_t = 4)]
    packet: u32,
    /// The cycles before measuring starts [default: the time of 2500 flits]
    #[arg(long, value_name = "N")]
    warmup: Option<u32>,
    /// The cycles that are measured [default: the time of 7500 flits]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    cycles: Option<u32>,
    /// Draw latency against load
    #[arg(long, value_name = "FILE.svg", help_heading = "Output")]
    plot: Option<PathBuf>,
    #[command(flatten)]
    shape: ShapeFlags,
    #[command(flatten)]
    routers: RouterFlags,
}

fn parse_load(word: &str) -> Result<f64, String> {
    match word.trim().parse() {
        Ok(load) if (0.0..=1.0).contains(&load) => Ok(load),
        _ => Err("a load is from 0 to 1, where 1 keeps a node's link full".to_owned()),
    }
}

impl Load {
    pub fn execute(&self, outcome: &mut Outcome) -> Result<(), Diagnostic> {
        let mut network = self.shape.network(self.topology.as_deref())?;
        network.description.routers = self.routers.options();
        let test = LoadTest::new(&network.description, &self.workload())?;
        outcome.diagnostics.extend(network.description.warnings());
        // The simulation can be long, so a plot that cannot be written is refused before it.
        if let Some(path) = &self.plot {
            check_plot_path(path)?;
        }
        let mut files = Files::default();
        files.read_topology(&network.name);
        files.write("--plot", &self.plot);
        files.check()?;

        let started = Instant::now();
        let points = self.measure(&test)?;
        let seconds = started.elapsed().as_secs_f64();

        let switching = test.switching();
        let title = format!("{}, {switching}, {} traffic", network.name, self.traffic);
        let nodes = network.description.nodes();
        let summary = &mut outcome.summary;
        summary.push(format!("{title}; {}", describe_units(&test)));
        summary.extend(load_report::table(&points));
        summary.extend(load_report::findings(&points, nodes));

        let objects: Vec<Value> = points.iter().map(load_report::to_json).collect();
        let keys = json!({"points": objects, "cycle_ns": test.cycle_ns, "seconds": seconds});
        add_keys(outcome, keys);

        if let Some(path) = &self.plot {
            let svg = load_report::plot(&points, title).svg();
            clean_up_on_signal();
            replace_file(path, |out| out.write_all(svg.as_bytes()))?;
            outcome.remark(format!("wrote {}", path.display()));
        }
        Ok(())
    }

    fn workload(&self) -> Workload {
        Workload {
            traffic: self.traffic,
            packet_flits: self.packet,
            warmup_cycles: self.warmup,
            measured_cycles: self.cycles,
        }
    }

    fn measure(&self, test: &LoadTest) -> Result<Vec<LoadPoint>, Diagnostic> {
        let progress = Progress::counting("simulating", "loads", Some(self.load.len() as u64));
        let mut points = Vec::new();
        for &load in &self.load {
            points.push(test.measure(load)?);
            progress.count_one();
        }
        Ok(points)
    }
}

fn check_plot_path(path: &Path) -> Result<(), Diagnostic> {
    if !Plot::suits(path) {
        return Err(bad_network(format!(
            "the name of a plot ends in `.svg`, and `{}` does not",
            path.display()
        )));
    }
    check_writable(path)
}

fn describe_units(test: &LoadTest) -> String {
    match test.cycle_ns {
        None => "times are in cycles".to_owned(),
        Some(cycle_ns) => format!(
            "times are in cycles of {}, and a load of 1 is {:.2} Gbit/s",
            describe_time(cycle_ns),
            test.gbit_per_s
        ),
    }
}
