//! `csa sweep`

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;

use super::compiling::{EffortFlags, read_design};
use super::flags::{ARGUMENT_FORMS, InputFlags, pair};
use super::interrupt::Interrupt;
use super::outcome::{Failure, Outcome};
use super::progress::Progress;
use crate::api::internal::sweep::{self, Axis, Grid, Setting, Subject, table};
use crate::api::network::read_topology;
use crate::api::pipeline::front::FrontOptions;
use crate::base::source::{Diagnostic, Sources};
use crate::io::data::{check_writable, replace_file};
use crate::io::report::plot::Plot;
use crate::machine::fabric::Fabric;
use crate::sim::cluster::Shape;
use crate::sim::host::{bad_cluster, copy_arguments};

const MOST_POINTS: usize = 1_000_000;

const EXAMPLES: &str = "\
Examples:
  csa sweep saxpy.csa a=2 x=random:4096 --const LANES=1,2,4 --set memory.banks=4,16
  csa sweep gemm.csa a=random:32x32 b=random:32x32 --fabric small,default --plot gemm.svg
  csa sweep gemm.csa --args inputs.json --set cache.ways=1,2,4,8 --shard 2/4";

/// Run a program at every point of a grid of settings, and print a row of CSV for each
#[derive(Args)]
#[command(after_help = format!("{ARGUMENT_FORMS}\n\n{EXAMPLES}"))]
pub struct Sweep {
    /// A program (.csa) or a graph (.dfg)
    file: PathBuf,
    #[command(flatten)]
    input: InputFlags,
    /// The entry function [default: main]
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// Built-in fabrics or TOML files
    #[arg(
        long,
        value_name = "NAME,…",
        value_delimiter = ',',
        help_heading = "The grid"
    )]
    fabric: Vec<String>,
    /// Values for a scalar constant of the file
    #[arg(long = "const", value_name = "NAME=VALUE,…", value_parser = pair, help_heading = "The grid")]
    constants: Vec<(String, String)>,
    /// Values for a key of the fabric
    #[arg(long = "set", value_name = "KEY=VALUE,…", value_parser = pair, help_heading = "The grid")]
    settings: Vec<(String, String)>,
    /// Sizes of a cluster
    #[arg(
        long,
        value_name = "N,…",
        value_delimiter = ',',
        help_heading = "The grid"
    )]
    nodes: Vec<String>,
    /// Links between its nodes
    #[arg(
        long,
        value_name = "NAME,…",
        value_delimiter = ',',
        help_heading = "The grid"
    )]
    link: Vec<String>,
    /// Networks between its nodes
    #[arg(
        long,
        value_name = "TOPOLOGY,…",
        value_delimiter = ',',
        help_heading = "The grid"
    )]
    topology: Vec<String>,
    /// Ways between an accelerator's memory and the wire
    #[arg(
        long,
        value_name = "staged,shared,direct",
        value_delimiter = ',',
        help_heading = "The grid"
    )]
    transfer: Vec<String>,
    /// Run only every Nth point, starting with point I (from 1)
    #[arg(long, value_name = "I/N", default_value = "1/1", value_parser = shard, help_heading = "The grid")]
    shard: (usize, usize),
    /// How many points to run at once [default: one for each processor]
    #[arg(long, short, value_name = "N", help_heading = "Running")]
    jobs: Option<NonZeroUsize>,
    /// Stop each run after this many cycles
    #[arg(long, value_name = "N", help_heading = "Running")]
    max_cycles: Option<u64>,
    /// Skip placement, as `csa run --unmapped` does
    #[arg(long, help_heading = "Running")]
    unmapped: bool,
    /// Draw the cycles against the setting with the most values
    #[arg(long, value_name = "FILE.svg", help_heading = "Output")]
    plot: Option<PathBuf>,
    #[command(flatten)]
    effort: EffortFlags,
}

fn shard(word: &str) -> Result<(usize, usize), String> {
    let numbers = word
        .split_once('/')
        .and_then(|(this, of)| Some((this.parse().ok()?, of.parse().ok()?)));
    numbers
        .filter(|(this, of)| (1..=*of).contains(this))
        .ok_or_else(|| "write I/N with I from 1 to N, as in `2/8`".to_owned())
}

fn bad_sweep(message: String, help: &str) -> Diagnostic {
    Diagnostic::error("bad-sweep", message).help(help)
}

impl Sweep {
    pub fn execute(&self, outcome: &mut Outcome) -> Result<(), Failure> {
        let grid = self.grid(&mut outcome.sources)?;
        if let Some(path) = &self.plot {
            if !Plot::suits(path) {
                return Err(bad_sweep(
                    format!("a plot is SVG, which `{}` is not", path.display()),
                    "end its name in `.svg`",
                )
                .into());
            }
            check_writable(path)?;
        }
        let first = self.first_subject(&grid, outcome)?;
        let prepare = |constants: Vec<(String, String)>| {
            let mut own = Outcome::default();
            self.subject(constants, Some(&first), &mut own)
                .map_err(|failure| {
                    own.fail(failure);
                    own.diagnostics
                        .into_iter()
                        .find(Diagnostic::is_error)
                        .expect("a failure has an error")
                })
        };
        let (this, of) = self.shard;
        let points: Vec<usize> = (this - 1..grid.points()).step_by(of).collect();
        let jobs = self
            .jobs
            .or(std::thread::available_parallelism().ok())
            .map_or(1, NonZeroUsize::get);
        let (interrupt, progress) = (
            Interrupt::catch(),
            Progress::counting("sweeping", "points", Some(points.len() as u64)),
        );
        let sweep = sweep::Sweep {
            grid: &grid,
            prepare: &prepare,
            options: self.effort.options(Fabric::default()),
            unmapped: self.unmapped,
            max_cycles: self.max_cycles.unwrap_or(u64::MAX),
            is_cancelled: &|| interrupt.is_pressed(),
        };
        let rows = sweep.run(&points, jobs, || progress.count_one());

        outcome
            .summary
            .extend(table::csv(&grid, &rows).lines().map(str::to_owned));
        outcome
            .keys
            .insert("points".to_owned(), table::objects(&grid, &rows));
        if let Some(path) = &self.plot {
            let svg = table::plot(&grid, &rows, self.file.display().to_string()).svg();
            replace_file(path, |out| out.write_all(svg.as_bytes()))?;
            outcome.progress.push(format!("wrote {}", path.display()));
        }
        if rows.len() < points.len() {
            let message = format!(
                "the sweep was interrupted after {} of its {} points",
                rows.len(),
                points.len()
            );
            return Err(bad_sweep(
                message,
                "the rows that are printed are right; `--shard` runs a sweep in parts",
            )
            .into());
        }
        Ok(())
    }

    /// Each value is tried alone here, so that a slip of the pen is an error and not a column of failed rows.
    fn grid(&self, sources: &mut Sources) -> Result<Grid, Diagnostic> {
        let listed = |setting: Setting| {
            move |(name, values): &(String, String)| Axis {
                setting,
                name: name.clone(),
                values: values
                    .split(',')
                    .map(|value| value.trim().to_owned())
                    .collect(),
            }
        };
        let fabrics = (!self.fabric.is_empty()).then(|| Axis {
            setting: Setting::Fabric,
            name: "fabric".to_owned(),
            values: self.fabric.clone(),
        });
        let (constants, keys) = (
            self.constants.iter().map(listed(Setting::Constant)),
            self.settings.iter().map(listed(Setting::Key)),
        );
        let topologies = self
            .topology
            .iter()
            .map(|name| read_topology(name).map(|topology| topology.to_string()));
        let topologies: Vec<String> = topologies.collect::<Result<_, _>>()?;
        let cluster = [
            ("nodes", &self.nodes),
            ("link", &self.link),
            ("topology", &topologies),
            ("transfer", &self.transfer),
        ];
        let cluster = cluster.into_iter().filter(|(_, values)| !values.is_empty());
        let cluster = cluster.map(|(name, values)| Axis {
            setting: Setting::Cluster,
            name: name.to_owned(),
            values: values.clone(),
        });
        let grid = Grid(
            fabrics
                .into_iter()
                .chain(constants)
                .chain(keys)
                .chain(cluster)
                .collect(),
        );
        for (at, axis) in grid.0.iter().enumerate() {
            if grid.0[..at].iter().any(|earlier| earlier.name == axis.name) {
                return Err(bad_sweep(
                    format!("`{}` is given twice", axis.name),
                    "give it once, with commas between its values",
                ));
            }
            for value in &axis.values {
                match axis.setting {
                    Setting::Fabric => drop(Fabric::load(value, sources)?),
                    Setting::Key => Fabric::default().set(&axis.name, value)?,
                    Setting::Cluster => {
                        Shape::new(1).set(&axis.name, value).map_err(bad_cluster)?
                    }
                    Setting::Constant => {}
                }
            }
        }
        if grid.points() > MOST_POINTS {
            return Err(bad_sweep(
                format!("this grid has more than {MOST_POINTS} points"),
                "give fewer values",
            ));
        }
        Ok(grid)
    }

    /// The program under the first constants that suit it and its arguments. If none do, no row would say more than
    /// the first one's errors.
    fn first_subject(&self, grid: &Grid, outcome: &mut Outcome) -> Result<Subject, Failure> {
        let count = |setting: Setting| {
            grid.0
                .iter()
                .filter(|axis| axis.setting == setting)
                .map(|axis| axis.values.len())
                .product::<usize>()
        };
        let attempt = |choice: usize| {
            let mut own = Outcome::default();
            (
                self.subject(
                    grid.settings(
                        choice * count(Setting::Key) * count(Setting::Cluster),
                        Setting::Constant,
                    ),
                    None,
                    &mut own,
                ),
                own,
            )
        };
        let (subject, own) = (0..count(Setting::Constant))
            .map(attempt)
            .find(|(subject, _)| subject.is_ok())
            .unwrap_or_else(|| attempt(0));
        *outcome = own;
        subject
    }

    /// It takes the arguments of `like` where they suit, so that their files are read once.
    fn subject(
        &self,
        constants: Vec<(String, String)>,
        like: Option<&Subject>,
        outcome: &mut Outcome,
    ) -> Result<Subject, Failure> {
        let (design, _) = read_design(
            &self.file,
            &FrontOptions {
                entry: self.entry.clone(),
                constants,
            },
            outcome,
        )?;
        let arguments = match like.filter(|like| like.design.signature() == design.signature()) {
            Some(like) => copy_arguments(&like.arguments)?,
            None => self
                .input
                .bind(design.signature(), outcome)
                .ok_or_else(Failure::default)?,
        };
        Ok(Subject {
            design,
            sources: outcome.sources.clone(),
            arguments,
        })
    }
}
