//! `csa net load`

use std::io::Write;
use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use serde_json::{Value, json};

use super::flags::{Chosen, RouterFlags, ShapeFlags};
use super::units::describe_time;
use super::{answer, bad_network};
use crate::base::source::Diagnostic;
use crate::cli::outcome::Outcome;
use crate::cli::progress::Progress;
use crate::io::data::{check_writable, replace_file};
use crate::io::report::plot::{Plot, Series};
use crate::machine::network::{Experiment, Point, Traffic};

const BUSIEST_SHOWN: usize = 4;

const EXAMPLES: &str = "\
Examples:
  csa net load mesh:8x8 --load 0.1,0.2,0.3,0.4,0.5 --plot mesh.svg
  csa net load fat-tree:4^3 --traffic bitcomp --routing adaptive --fail-link 0-16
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
    #[arg(long, value_name = "LOAD,…", value_delimiter = ',', value_parser = fraction)]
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

fn fraction(word: &str) -> Result<f64, String> {
    let load = word
        .trim()
        .parse()
        .ok()
        .filter(|load| (0.0..=1.0).contains(load));
    load.ok_or_else(|| "a load is from 0 to 1, where 1 keeps a node's link full".to_owned())
}

impl Load {
    pub fn execute(&self, outcome: &mut Outcome) -> Result<(), Diagnostic> {
        let mut chosen = self.shape.choose(self.topology.as_ref())?;
        let physical = self.routers.apply(&mut chosen)?;
        if physical.needs_clock {
            physical.set_clock(&mut chosen.settings)?;
        }
        self.routers.fit_packet(&mut chosen.settings, self.packet);
        self.check(&chosen)?;
        let settings = &chosen.settings;
        let experiment = Experiment {
            traffic: self.traffic,
            warmup: self.warmup.unwrap_or(2500 * settings.flit_cycles),
            cycles: self.cycles.unwrap_or(7500 * settings.flit_cycles),
        };

        let (started, progress) = (
            Instant::now(),
            Progress::counting("simulating", "loads", Some(self.load.len() as u64)),
        );
        let measure = |&load: &f64| {
            experiment
                .run(settings, load)
                .inspect(|_| progress.count_one())
        };
        let points: Vec<Point> = self
            .load
            .iter()
            .map(measure)
            .collect::<Result<_, _>>()
            .map_err(bad_network)?;
        let seconds = started.elapsed().as_secs_f64();

        let title = format!(
            "{}, {}, {} traffic",
            chosen.name, settings.switching, self.traffic
        );
        let cycle_ns = physical.is_given.then(|| physical.cycle_ns(settings));
        outcome.summary.push(format!(
            "{title}; times are in cycles{}",
            cycle_ns.map_or(String::new(), |cycle_ns| {
                format!(
                    " of {}, and a load of 1 is {:.2} Gbit/s",
                    describe_time(cycle_ns),
                    physical.gigabits
                )
            })
        ));
        outcome.summary.extend(table(&points));
        outcome
            .summary
            .extend(findings(&points, settings.topology.nodes()));
        let objects: Vec<Value> = points.iter().map(object).collect();
        answer(
            outcome,
            json!({"points": objects, "cycle_ns": cycle_ns, "seconds": seconds}),
        );
        if let Some(path) = &self.plot {
            replace_file(path, |out| {
                out.write_all(plot(&points, title).svg().as_bytes())
            })?;
            outcome.progress.push(format!("wrote {}", path.display()));
        }
        Ok(())
    }

    fn check(&self, chosen: &Chosen) -> Result<(), Diagnostic> {
        let longest = chosen
            .machine
            .and_then(|machine| Some((8 * machine.packet_bytes?).div_ceil(machine.flit_bits)));
        if let Some(longest) = longest.filter(|&longest| self.packet > longest) {
            return Err(bad_network(format!(
                "this machine's packets have at most {longest} flits"
            )));
        }
        match &self.plot {
            Some(path) if Plot::suits(path) => check_writable(path),
            Some(path) => Err(bad_network(format!(
                "the name of a plot ends in `.svg`, and `{}` does not",
                path.display()
            ))),
            None => Ok(()),
        }
    }
}

fn network_latency(point: &Point) -> Option<f64> {
    Some(point.latency? - point.queueing?)
}

fn object(point: &Point) -> Value {
    let links: Vec<Value> = point
        .links
        .iter()
        .map(|(name, busy)| json!({"link": name, "busy": busy}))
        .collect();
    json!({
        "offered": point.offered,
        "accepted": point.accepted,
        "latency": point.latency,
        "source_latency": point.queueing,
        "network_latency": network_latency(point),
        "hops": point.hops,
        "packets": point.packets,
        "saturated": point.is_saturated(),
        "links": links,
    })
}

fn table(points: &[Point]) -> impl Iterator<Item = String> {
    let row = |point: &Point| {
        let [latency, source, network, hops] = [
            point.latency,
            point.queueing,
            network_latency(point),
            point.hops,
        ]
        .map(|mean| mean.map_or("-".to_owned(), |mean| format!("{mean:.2}")));
        let (offered, accepted) = (point.offered, point.accepted);
        let remark = if point.is_saturated() {
            "  saturated"
        } else {
            ""
        };
        format!(
            "{offered:7.3}  {accepted:8.3}  {latency:>8}  {source:>9}  {network:>10}  {hops:>6}{remark}"
        )
    };
    let heading = "offered  accepted   latency  at source  in network    hops".to_owned();
    std::iter::once(heading).chain(points.iter().map(row))
}

/// What the table means: where saturation starts, and which links are busiest there.
fn findings(points: &[Point], nodes: u32) -> Vec<String> {
    let by_load = |a: &&Point, b: &&Point| a.offered.total_cmp(&b.offered);
    let first_saturated = points
        .iter()
        .filter(|point| point.is_saturated())
        .min_by(by_load);
    let Some(point) = first_saturated.or(points.iter().max_by(by_load)) else {
        return Vec::new();
    };
    let mut lines = Vec::new();
    if point.is_saturated() {
        lines.extend([
            format!(
                "Saturated at {}: the queues keep growing at {} of the {nodes} sources, and latency with them.",
                point.offered, point.growing_queues
            ),
            format!("This is not a deadlock: packets keep arriving, at a load of {:.3}.", point.accepted),
        ]);
    }
    let mut links: Vec<&(String, f64)> =
        point.links.iter().filter(|(_, busy)| *busy > 0.0).collect();
    links.sort_by(|a, b| b.1.total_cmp(&a.1));
    let busiest: Vec<String> = links
        .iter()
        .take(BUSIEST_SHOWN)
        .map(|(name, busy)| format!("{name} ({:.0}%)", 100.0 * busy))
        .collect();
    if !busiest.is_empty() {
        lines.push(format!(
            "The busiest links at {}: {}",
            point.offered,
            busiest.join(", ")
        ));
    }
    lines
}

/// A saturated network has no steady latency, so such a load gets a mark and no point.
fn plot(points: &[Point], title: String) -> Plot {
    let mut points: Vec<&Point> = points.iter().collect();
    points.sort_by(|a, b| a.offered.total_cmp(&b.offered));
    let series = |name: &str, value: fn(&Point) -> Option<f64>| Series {
        name: name.to_owned(),
        values: points
            .iter()
            .map(|point| value(point).filter(|_| !point.is_saturated()))
            .collect(),
    };
    let tick = |point: &&Point| {
        format!(
            "{}{}",
            point.offered,
            if point.is_saturated() { "*" } else { "" }
        )
    };
    Plot {
        title,
        x_label: "offered load (* saturated)".to_owned(),
        y_label: "cycles".to_owned(),
        ticks: points.iter().map(tick).collect(),
        series: vec![
            series("latency", |point| point.latency),
            series("in the network", network_latency),
        ],
    }
}
