//! Compiles and runs the points of a sweep, on several threads.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::grid::{Grid, Setting};
use crate::api::OptLevel;
use crate::api::compiler::Compiler;
use crate::api::configuration::cluster_options;
use crate::api::error::Error;
use crate::api::exception::Exception;
use crate::api::internal::cost::TotalArea;
use crate::api::internal::status::Status;
use crate::api::passes::PassDump;
use crate::api::pipeline::Mapping;
use crate::api::pipeline::spawn_with_large_stack;
use crate::api::program::Program;
use crate::api::run::{Run, Stop};
use crate::api::signature::{ArgumentTexts, Arguments};
use crate::api::value::Value;
use crate::base::source::Diagnostic;
use crate::base::value::Data;
use crate::sim::host::{self, Counters, RunOptions, StopFlag};

/// What all the points of a sweep have in common.
pub struct Sweep<'a> {
    pub grid: &'a Grid,
    pub file: &'a Path,
    /// Holds the settings that are no axis of the grid.
    pub compiler: Compiler,
    /// The arguments that are no axis of the grid.
    pub arguments: ArgumentTexts,
    pub mapping: Mapping,
    pub max_cycles: u64,
    /// Whether each run starts with its arguments in the cache.
    pub is_warm: bool,
    /// Whether the runs count the events that cost energy, which slows them.
    pub counts_energy: bool,
}

/// The program under one choice of constants, with arguments that suit it. Every point with the
/// same signature and texts copies these arguments, so their files are read only once.
pub struct Sample {
    pub program: Program,
    texts: ArgumentTexts,
    arguments: Arguments,
    /// The warnings from reading the arguments.
    pub warnings: Vec<Diagnostic>,
}

/// How the run at one point ended.
#[derive(Default)]
pub struct Row {
    pub point: usize,
    pub status: Status,
    /// It is `None` if the run did not start.
    pub operators: Option<usize>,
    /// It is `None` unless the run finished.
    pub counters: Option<Counters>,
    /// It is `None` unless the run finished and counted its energy.
    pub energy_pj: Option<f64>,
    /// It is `None` if the run did not start.
    pub area: Option<TotalArea>,
    /// An array would not fit in a cell, so a result that holds one is left out.
    pub result: Option<Value>,
    /// The code of the error, or the kind of the exception.
    pub code: String,
    pub message: String,
    pub pass_dumps: Vec<PassDump>,
}

impl Sweep<'_> {
    /// Finds the first choice of constants and arguments that suit the program and each other.
    ///
    /// If there is none, every row would fail. So this returns the errors of the first choice.
    pub fn find_sample(&self) -> Result<Sample, Error> {
        let choices = self.grid.program_only();
        let sample_at = |choice| self.sample(&choices, choice);
        sample_at(0).or_else(|first_error| {
            let mut others = 1..choices.point_count();
            others
                .find_map(|choice| sample_at(choice).ok())
                .ok_or(first_error)
        })
    }

    /// Runs `points` on `jobs` threads, and gives their rows to `on_row` in order, each as soon as
    /// those before it are done. Once `stop` is set, the points that have not ended get no row.
    pub fn run(
        &self,
        sample: &Sample,
        points: &[usize],
        jobs: usize,
        stop: &StopFlag,
        on_row: impl FnMut(Row) + Send,
    ) {
        let next_index = AtomicUsize::new(0);
        let buffer = Mutex::new(ReorderBuffer {
            waiting: BTreeMap::new(),
            next_index: 0,
            on_row,
        });
        let job = || {
            while !stop.is_set() {
                let index = next_index.fetch_add(1, Ordering::Relaxed);
                let Some(&point) = points.get(index) else {
                    return;
                };
                if let Some(row) = self.run_point(sample, point, stop) {
                    let mut buffer = buffer.lock().expect("no job panics with the lock");
                    buffer.add(index, row);
                }
            }
        };
        std::thread::scope(|scope| {
            for _ in 1..jobs.min(points.len()) {
                // If a job cannot start, the others take its points.
                let _ = spawn_with_large_stack(scope, job);
            }
            job();
        });
        let buffer = buffer.into_inner().expect("no job panics with the lock");
        buffer.drain();
    }

    /// Returns `None` if the run was stopped.
    fn run_point(&self, sample: &Sample, point: usize, stop: &StopFlag) -> Option<Row> {
        let mut row = Row {
            point,
            ..Row::default()
        };
        match self.launch(sample, &mut row) {
            Ok(mut run) => {
                run.set_stop_flag(stop);
                if self.counts_energy {
                    run.count_energy();
                }
                loop {
                    let cycles_left = self.max_cycles.saturating_sub(run.cycles());
                    let ending = run.step(cycles_left.min(run.cycles_between_polls()));
                    // A sweep does not show what its runs print.
                    run.take_passages();
                    if ending != Stop::Paused || run.cycles() >= self.max_cycles {
                        break;
                    }
                    if stop.is_set() {
                        return None;
                    }
                }
                row.record_end(&run);
            }
            Err(error) => row.record_error(&error),
        }
        Some(row)
    }

    /// Compiles and launches the row's point, and adds the compiler's pass dumps to the row.
    fn launch(&self, sample: &Sample, row: &mut Row) -> Result<Run, Error> {
        let point = row.point;
        let program = self.compiler_at(self.grid, point).analyse_file(self.file)?;
        let texts = self.texts_at(self.grid, point);
        let is_like_sample =
            texts == sample.texts && program.signature() == sample.program.signature();
        let arguments = if is_like_sample {
            sample.arguments.try_clone().map_err(Error::of)?
        } else {
            read_arguments(&program, &texts, &mut Vec::new())?
        };
        let configuration = program.compile_as(self.mapping, &mut row.pass_dumps)?;
        // A row whose count was lowered does not measure the count that it names.
        let mut warnings = configuration.warnings().iter();
        if let Some(warning) = warnings.find(|warning| warning.code() == "count-lowered") {
            row.code = warning.code().to_owned();
            row.message = warning.message().to_owned();
        }
        // The run may be long, and needs nothing of the IR.
        drop(program);

        let cluster = self.grid.settings(point, Setting::Cluster);
        let mut options = if cluster.is_empty() {
            RunOptions::default()
        } else {
            cluster_options(1, &cluster)?
        };
        options.is_warm = self.is_warm;
        configuration.launch_with(arguments, options)
    }

    fn compiler_at(&self, grid: &Grid, point: usize) -> Compiler {
        let mut compiler = self.compiler.clone();
        for (_, name) in grid.settings(point, Setting::Fabric) {
            compiler = compiler.fabric(name);
        }
        for (key, value) in grid.settings(point, Setting::Key) {
            compiler = compiler.set(key, value);
        }
        for (name, value) in grid.settings(point, Setting::Constant) {
            compiler = compiler.constant(name, value);
        }
        for (name, value) in grid.settings(point, Setting::Macro) {
            compiler = compiler.define(name, value);
        }
        for (_, level) in grid.settings(point, Setting::Level) {
            compiler = compiler.opt_level(match level {
                "0" => OptLevel::None,
                "s" => OptLevel::Size,
                _ => OptLevel::Speed,
            });
        }
        for (_, seed) in grid.settings(point, Setting::Seed) {
            compiler = compiler.seed(seed.parse().expect("it was written from a number"));
        }
        compiler
    }

    fn texts_at(&self, grid: &Grid, point: usize) -> ArgumentTexts {
        let mut texts = self.arguments.clone();
        for (name, value) in grid.settings(point, Setting::Argument) {
            texts.named.push((name.to_owned(), value.to_owned()));
        }
        texts
    }

    fn sample(&self, grid: &Grid, point: usize) -> Result<Sample, Error> {
        let program = self.compiler_at(grid, point).analyse_file(self.file)?;
        let texts = self.texts_at(grid, point);
        let mut warnings = Vec::new();
        let arguments = read_arguments(&program, &texts, &mut warnings)?;
        Ok(Sample {
            program,
            texts,
            arguments,
            warnings,
        })
    }
}

/// The error also holds the program's warnings, as an error from the front end would.
fn read_arguments(
    program: &Program,
    texts: &ArgumentTexts,
    found: &mut Vec<Diagnostic>,
) -> Result<Arguments, Error> {
    program.signature().bind(texts, found).ok_or_else(|| {
        let warnings = program.warnings().iter().map(|it| it.diagnostic());
        let diagnostics = warnings.chain(found.iter()).cloned().collect();
        Error::new(diagnostics, program.sources())
    })
}

/// Takes rows in the order in which they are done, and passes them on in the order of the points.
struct ReorderBuffer<F> {
    /// The rows that wait for an earlier one, by their index among the points that are run.
    waiting: BTreeMap<usize, Row>,
    /// The index of the first row that has not been passed on.
    next_index: usize,
    on_row: F,
}

impl<F: FnMut(Row)> ReorderBuffer<F> {
    fn add(&mut self, index: usize, row: Row) {
        self.waiting.insert(index, row);
        while let Some(row) = self.waiting.remove(&self.next_index) {
            (self.on_row)(row);
            self.next_index += 1;
        }
    }

    /// Passes on the rows that wait for a point which was stopped.
    fn drain(self) {
        self.waiting.into_values().for_each(self.on_row);
    }
}

impl Row {
    fn record_end(&mut self, run: &Run) {
        self.operators = Some(run.operator_count());
        self.area = Some(run.total_area());
        match &run.last_stop {
            host::Stop::Finished => match first_result(run) {
                Ok(result) => {
                    self.status = Status::Ok;
                    self.counters = Some(run.counters());
                    self.energy_pj = run.total_picojoules();
                    self.result = Some(result).filter(|result| !holds_an_array(&result.0));
                }
                Err(error) => self.record_error(&error),
            },
            host::Stop::Paused => self.status = Status::CycleLimit,
            host::Stop::Exception(raised) => {
                let exception = Exception::new(&run.context, raised);
                self.status = Status::Exception;
                self.code = exception.kind().to_owned();
                self.message = exception.source_exception().diagnostic().message;
            }
            host::Stop::Deadlock(deadlock) => {
                self.status = Status::Deadlock;
                self.message = deadlock.reason.clone();
            }
        }
    }

    fn record_error(&mut self, error: &Error) {
        self.status = Status::Error;
        self.code = error.code().to_owned();
        self.message = error.message().to_owned();
    }
}

/// Returns the result of node 0. As in `csa run`, it is an error if any node's cannot be read.
fn first_result(run: &Run) -> Result<Value, Error> {
    let mut nodes = run.node_results();
    let first = nodes.next().expect("there is always a node 0")?.result;
    for peer in nodes {
        peer?;
    }
    Ok(first)
}

fn holds_an_array(data: &Data) -> bool {
    match data {
        Data::Scalar(_) => false,
        Data::Array(_) => true,
        Data::Tuple(parts) => parts.iter().any(holds_an_array),
    }
}
