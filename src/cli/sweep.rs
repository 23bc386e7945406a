//! `csa sweep`: turns lists of settings into a grid, and prints a row for each of its points.

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};

use super::compiling::{LevelFlag, OptimiseFlags, apply_seed_and_level, mapping};
use super::files::{Files, Input};
use super::flags::{
    ARGUMENT_FORMS, CFileFlags, InputFlags, SourceFlags, definition, list_argument_file, pair,
};
use super::format::Format;
use super::interrupt::Interrupt;
use super::outcome::{Failure, Outcome};
use super::print::print_pass_dump;
use super::progress::Progress;
use super::stream::Stream;
use crate::api::internal::plot::Plot;
use crate::api::internal::sweep::{
    self, Axis, Figure, FigureRequest, Grid, Row, Setting, bad_sweep, table,
};
use crate::api::internal::{Diagnostic, check_writable, replace_file};
use crate::api::network::read_topology;
use crate::api::{Compiler, Program};

const EXAMPLES: &str = "\
Examples:
  csa sweep saxpy.csa a=2 x=random:4096 --const LANES=1,2,4 --set memory.banks=4,16
  csa sweep gemm.csa a=random:32x32 b=random:32x32 --fabric small,default --plot gemm.svg
  csa sweep gemm.csa --args inputs.json --set cache.ways=1,2,4,8 --shard 2/4
  csa sweep collatz.csa --vary limit=100,1000 -O0,s,2 --seed 0,1,2
  csa sweep gemm.csa --args inputs.json --set grid.rows=8,16,32 --plot gemm.svg --pareto";

/// Run a program at every point of a grid of settings, and print a row of CSV for each
#[derive(Args)]
#[command(after_help = format!("{ARGUMENT_FORMS}\n\n{EXAMPLES}"))]
pub struct Sweep {
    /// A program (.csa or .c) or a graph (.dfg)
    file: PathBuf,
    #[command(flatten)]
    input: InputFlags,
    /// The entry function [default: main]
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    #[command(flatten)]
    c_files: CFileFlags,
    #[command(flatten)]
    grid: GridFlags,
    /// How many points to run at once [default: one for each processor]
    #[arg(long, short, value_name = "N", help_heading = "Running")]
    jobs: Option<NonZeroUsize>,
    /// Stop each run after this many cycles
    #[arg(long, value_name = "N", help_heading = "Running")]
    max_cycles: Option<u64>,
    /// Skip placement, as `csa run --unmapped` does
    #[arg(long, help_heading = "Running")]
    unmapped: bool,
    /// Start each run with its arguments in the cache, as far as they fit
    #[arg(long, help_heading = "Running")]
    warm: bool,
    /// Leave the column energy_pj empty, which makes the runs faster
    #[arg(long, help_heading = "Running")]
    no_energy: bool,
    /// Draw one column against another
    #[arg(long, value_name = "FILE.svg", help_heading = "Output")]
    plot: Option<PathBuf>,
    /// The plot's x axis [default: the setting with the most values, or area_kge with --pareto]
    #[arg(
        long,
        value_name = "COLUMN",
        requires = "plot",
        help_heading = "Output"
    )]
    x: Option<String>,
    /// The plot's y axis [default: cycles]
    #[arg(
        long,
        value_name = "COLUMN",
        requires = "plot",
        help_heading = "Output"
    )]
    y: Option<String>,
    /// Mark the Pareto front: the points that no other beats on both axes
    #[arg(long, requires = "plot", help_heading = "Output")]
    pareto: bool,
    #[command(flatten)]
    optimising: OptimiseFlags,
}

#[derive(Args)]
#[command(next_help_heading = "The grid")]
struct GridFlags {
    /// Built-in fabrics or TOML files
    #[arg(long, value_name = "NAME,…", value_delimiter = ',')]
    fabric: Vec<String>,
    /// Values for a scalar constant of the file
    #[arg(long = "const", value_name = "NAME=VALUE,…", value_parser = pair)]
    constants: Vec<(String, String)>,
    /// Values for a macro of a C program
    #[arg(short = 'D', value_name = "NAME[=VALUE,…]", value_parser = definition)]
    macros: Vec<(String, String)>,
    /// Values for an argument, such as n=100,200 or a=random:64,random:128
    #[arg(long = "vary", value_name = "NAME=VALUE,…", value_parser = pair)]
    varied: Vec<(String, String)>,
    /// Values for a key of the fabric
    #[arg(long = "set", value_name = "KEY=VALUE,…", value_parser = pair)]
    settings: Vec<(String, String)>,
    /// Sizes of a cluster
    #[arg(long, value_name = "N,…", value_delimiter = ',')]
    nodes: Vec<String>,
    /// Links between its nodes
    #[arg(long, value_name = "NAME,…", value_delimiter = ',')]
    link: Vec<String>,
    /// Networks between its nodes
    #[arg(long, value_name = "TOPOLOGY,…", value_delimiter = ',')]
    topology: Vec<String>,
    /// Ways between an accelerator's memory and the wire
    #[arg(long, value_name = "staged,shared,direct", value_delimiter = ',')]
    transfer: Vec<String>,
    /// What runs each step of a collective
    #[arg(long, value_name = "interface,host", value_delimiter = ',')]
    collectives: Vec<String>,
    /// Congestion control between the nodes; the flag alone means `on`
    #[arg(long, value_name = "off,on", value_delimiter = ',')]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "on")]
    congestion_control: Vec<String>,
    /// Levels of optimisation
    #[arg(short = 'O', value_name = "LEVEL,…", value_delimiter = ',')]
    levels: Vec<LevelFlag>,
    /// Seeds for placement [default: 0]
    #[arg(long = "seed", value_name = "N,…", value_delimiter = ',')]
    seeds: Vec<u64>,
    /// Run only every Nth point, starting with point I (from 1)
    #[arg(long, value_name = "I/N", default_value = "1/1", value_parser = shard)]
    shard: Shard,
}

/// One of `count` interleaved parts of a grid.
#[derive(Clone, Copy)]
struct Shard {
    /// From 1 to `count`.
    number: usize,
    count: usize,
}

fn shard(word: &str) -> Result<Shard, String> {
    if let Some((number, count)) = word.split_once('/')
        && let Ok(number) = number.parse()
        && let Ok(count) = count.parse()
        && (1..=count).contains(&number)
    {
        return Ok(Shard { number, count });
    }
    Err("write I/N with I from 1 to N, as in `2/8`".to_owned())
}

impl Sweep {
    pub fn execute(&self, format: Format, outcome: &mut Outcome) -> Result<(), Failure> {
        let grid = Grid::new(self.grid.axes()?)?;
        if let Some(path) = &self.plot {
            check_plot_path(path)?;
        }
        let figure = Figure::new(&grid, &self.figure_request())?;
        let source = SourceFlags {
            entry: self.entry.clone(),
            constants: self.grid.constants.clone(),
            macros: self.grid.macros.clone(),
            c_files: self.c_files.clone(),
        };
        source.check_applies_to(&self.file)?;
        let sweep = sweep::Sweep {
            grid: &grid,
            file: &self.file,
            compiler: self.compiler(),
            arguments: self.input.texts(),
            mapping: mapping(self.unmapped),
            max_cycles: self.max_cycles.unwrap_or(u64::MAX),
            is_warm: self.warm,
            counts_energy: !self.no_energy,
        };
        let sample = sweep.find_sample()?;
        outcome.add_program(&sample.program);
        outcome.diagnostics.extend(sample.warnings.clone());
        self.files(&sample.program).check()?;

        let Shard { number, count } = self.grid.shard;
        let points: Vec<usize> = (number - 1..grid.point_count()).step_by(count).collect();
        let interrupt = Interrupt::catch();
        let stop = interrupt.stop_flag();
        let mut stream = Stream::start(format, outcome, stop);
        stream.print(&table::csv_header(&grid));

        let progress = Progress::counting("sweeping", "points", Some(points.len() as u64));
        let mut rows = Vec::new();
        sweep.run(&sample, &points, self.jobs(), stop, |mut row| {
            progress.hide_during(|| print_row(&grid, &mut row, &mut stream));
            progress.count_one();
            rows.push(row);
        });
        drop(progress);

        if format == Format::Json {
            outcome.set_key("points", table::json(&grid, &rows));
        }
        if let Some(path) = &self.plot {
            self.write_plot(path, &figure, &rows, outcome)?;
            if rows.len() < points.len() {
                let (done, all) = (rows.len(), points.len());
                outcome.remark(format!("the plot has {done} of the {all} points"));
            }
        }
        stream.finish()?;
        if rows.len() < points.len() && interrupt.has_come() {
            return Err(interrupted(rows.len(), points.len()).into());
        }
        Ok(())
    }

    fn files(&self, program: &Program) -> Files {
        let mut files = Files::default();
        files.read(Input::Program, program.sources().names());
        self.input.list_files(&mut files);
        for (_, list) in &self.grid.varied {
            for value in split_outside_brackets(list) {
                list_argument_file(&value, &mut files);
            }
        }
        for fabric in &self.grid.fabric {
            files.read_fabric(fabric);
        }
        for topology in &self.grid.topology {
            files.read_topology(topology);
        }
        files.write("--plot", &self.plot);
        files
    }

    /// Returns a compiler with the settings that all points share.
    fn compiler(&self) -> Compiler {
        let compiler = self.optimising.apply(self.c_files.apply(Compiler::new()));
        // Where these have several values, each point overrides the first.
        let seed = self.grid.seeds.first().copied();
        let level = self.grid.levels.first().copied();
        let compiler = apply_seed_and_level(compiler, seed, level);
        match &self.entry {
            Some(entry) => compiler.entry(entry),
            None => compiler,
        }
    }

    fn figure_request(&self) -> FigureRequest<'_> {
        FigureRequest {
            x: self.x.as_deref(),
            y: self.y.as_deref(),
            marks_pareto_front: self.pareto,
            has_energy: !self.no_energy,
        }
    }

    fn jobs(&self) -> usize {
        let processors = std::thread::available_parallelism().ok();
        self.jobs.or(processors).map_or(1, NonZeroUsize::get)
    }

    fn write_plot(
        &self,
        path: &Path,
        figure: &Figure,
        rows: &[Row],
        outcome: &mut Outcome,
    ) -> Result<(), Diagnostic> {
        let plot = figure.plot(rows, self.file.display().to_string());
        if plot.is_empty() {
            outcome.remark("the plot is empty, because no point has a figure for both axes");
        }
        let svg = plot.svg();
        replace_file(path, |out| out.write_all(svg.as_bytes()))?;
        outcome.remark(format!("wrote {}", path.display()));
        Ok(())
    }
}

/// Prints a row after its pass dumps, which the row then no longer holds.
fn print_row(grid: &Grid, row: &mut Row, stream: &mut Stream) {
    if !row.pass_dumps.is_empty() {
        print_pass_dump(&format!("// point {}", row.point + 1));
    }
    for dump in std::mem::take(&mut row.pass_dumps) {
        print_pass_dump(&dump.to_string());
    }
    stream.print(&table::csv_row(grid, row));
}

impl GridFlags {
    /// Returns the axes in the order of the table's columns. A flag that is not given makes none.
    fn axes(&self) -> Result<Vec<Axis>, Diagnostic> {
        let mut topologies = Vec::new();
        for name in &self.topology {
            topologies.push(read_topology(name)?.to_string());
        }
        let mut axes = Vec::new();
        let mut add = |setting: Setting, name: &str, values: &[String]| {
            if !values.is_empty() {
                axes.push(Axis {
                    setting,
                    name: name.to_owned(),
                    values: values.to_vec(),
                });
            }
        };
        add(Setting::Fabric, "fabric", &self.fabric);
        for (name, list) in &self.constants {
            add(Setting::Constant, name, &split_list(list));
        }
        for (name, list) in &self.macros {
            add(Setting::Macro, name, &split_outside_brackets(list));
        }
        for (name, list) in &self.varied {
            add(Setting::Argument, name, &split_outside_brackets(list));
        }
        for (key, list) in &self.settings {
            add(Setting::Key, key, &split_list(list));
        }
        add(Setting::Cluster, "nodes", &self.nodes);
        add(Setting::Cluster, "link", &self.link);
        add(Setting::Cluster, "topology", &topologies);
        add(Setting::Cluster, "transfer", &self.transfer);
        add(Setting::Cluster, "collectives", &self.collectives);
        add(
            Setting::Cluster,
            "congestion_control",
            &self.congestion_control,
        );
        // A single level or seed applies to every point, and gets no column.
        if self.levels.len() > 1 {
            let flags = self.levels.iter().filter_map(LevelFlag::to_possible_value);
            let names: Vec<String> = flags.map(|it| it.get_name().to_owned()).collect();
            add(Setting::Level, "opt_level", &names);
        }
        if self.seeds.len() > 1 {
            let seeds: Vec<String> = self.seeds.iter().map(u64::to_string).collect();
            add(Setting::Seed, "seed", &seeds);
        }
        Ok(axes)
    }
}

fn split_list(list: &str) -> Vec<String> {
    list.split(',').map(|item| item.trim().to_owned()).collect()
}

/// A comma within brackets or double quotes is part of a value, as in `MAX(1,2)` and `[1,2]`.
fn split_outside_brackets(list: &str) -> Vec<String> {
    let mut depth = 0;
    let mut is_quoted = false;
    let is_separator = |c: char| {
        match c {
            '"' => is_quoted = !is_quoted,
            '(' | '[' | '{' if !is_quoted => depth += 1,
            ')' | ']' | '}' if !is_quoted => depth -= 1,
            _ => {}
        }
        c == ',' && depth == 0 && !is_quoted
    };
    list.split(is_separator)
        .map(|it| it.trim().to_owned())
        .collect()
}

fn check_plot_path(path: &Path) -> Result<(), Diagnostic> {
    if !Plot::suits(path) {
        let message = format!("a plot is SVG, which `{}` is not", path.display());
        return Err(bad_sweep(message, "end its name in `.svg`"));
    }
    check_writable(path)
}

fn interrupted(done: usize, all: usize) -> Diagnostic {
    let message = format!("the sweep was interrupted after {done} of its {all} points");
    let help = "the rows that are printed are right; `--shard` runs a sweep in parts";
    bad_sweep(message, help)
}
