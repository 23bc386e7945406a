//! Compiles and runs the points of a sweep, on several threads.

use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::grid::{Grid, Setting};
use crate::api::compiler::Compiler;
use crate::api::configuration::cluster_options;
use crate::api::error::Error;
use crate::api::internal::status::Status;
use crate::api::passes::PassDump;
use crate::api::pipeline::compile::Mapping;
use crate::api::pipeline::spawn_with_large_stack;
use crate::api::program::Program;
use crate::api::run::{Run, Stop};
use crate::api::signature::{ArgumentTexts, Arguments};
use crate::api::value::Value;
use crate::base::source::Diagnostic;
use crate::sim::host::{self, Counters, RunOptions};

/// The cycles between two polls for an interruption.
const CYCLES_BETWEEN_POLLS: u64 = 1 << 18;

/// What all the points of a sweep have in common.
pub struct Sweep<'a> {
    pub grid: &'a Grid,
    pub file: &'a Path,
    /// Holds the settings that are no axis of the grid.
    pub compiler: Compiler,
    pub arguments: ArgumentTexts,
    pub mapping: Mapping,
    pub max_cycles: u64,
}

/// The program under one choice of constants, with arguments that suit it. Every point with the
/// same signature copies these arguments, so their files are read only once.
pub struct Sample {
    pub program: Program,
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
    pub result: Option<Value>,
    /// The code of the error, or the kind of the exception.
    pub code: String,
    pub message: String,
    pub pass_dumps: Vec<PassDump>,
}

impl Sweep<'_> {
    /// Finds the first choice of constants that suits the program and its arguments.
    ///
    /// If there is none, every row would fail. So this returns the errors of the first choice.
    pub fn find_sample(&self) -> Result<Sample, Error> {
        let constants = self.grid.constants_only();
        let sample_at = |choice| self.sample(self.compiler_at(&constants, choice));
        sample_at(0).or_else(|first_error| {
            let mut others = 1..constants.point_count();
            others
                .find_map(|choice| sample_at(choice).ok())
                .ok_or(first_error)
        })
    }

    /// Runs `points` on `jobs` threads, and returns their rows in order. After an interruption,
    /// the points that had not ended have no row. `on_point_done` is called after each point.
    pub fn run(
        &self,
        sample: &Sample,
        points: &[usize],
        jobs: usize,
        is_interrupted: impl Fn() -> bool + Sync,
        on_point_done: impl Fn() + Sync,
    ) -> Vec<Row> {
        let next_index = AtomicUsize::new(0);
        let rows = Mutex::new(Vec::new());
        let job = || {
            while let Some(&point) = points.get(next_index.fetch_add(1, Ordering::Relaxed))
                && !is_interrupted()
            {
                if let Some(row) = self.run_point(sample, point, &is_interrupted) {
                    rows.lock().expect("no job panics with the lock").push(row);
                }
                on_point_done();
            }
        };
        std::thread::scope(|scope| {
            for _ in 1..jobs.min(points.len()) {
                // If a job cannot start, the others take its points.
                let _ = spawn_with_large_stack(scope, job);
            }
            job();
        });
        let mut rows = rows.into_inner().expect("no job panics with the lock");
        rows.sort_by_key(|row| row.point);
        rows
    }

    /// Returns `None` if the run was interrupted.
    fn run_point(
        &self,
        sample: &Sample,
        point: usize,
        is_interrupted: impl Fn() -> bool,
    ) -> Option<Row> {
        let mut row = Row {
            point,
            ..Row::default()
        };
        match self.launch(sample, &mut row) {
            Ok(mut run) => {
                loop {
                    let cycles_left = self.max_cycles.saturating_sub(run.cycles());
                    let stop = run.step(cycles_left.min(CYCLES_BETWEEN_POLLS));
                    if stop != Stop::Paused || run.cycles() >= self.max_cycles {
                        break;
                    }
                    if is_interrupted() {
                        return None;
                    }
                }
                row.record_end(&run);
            }
            Err(error) => {
                row.status = Status::Error;
                row.code = error.code().to_owned();
                row.message = error.message().to_owned();
            }
        }
        Some(row)
    }

    /// Compiles and launches the row's point, and adds the compiler's pass dumps to the row.
    fn launch(&self, sample: &Sample, row: &mut Row) -> Result<Run, Error> {
        let point = row.point;
        let program = self.compiler_at(self.grid, point).analyse_file(self.file)?;
        let arguments = if program.signature() == sample.program.signature() {
            sample.arguments.try_clone().map_err(Error::of)?
        } else {
            self.read_arguments(&program, &mut Vec::new())?
        };
        let configuration = program.compile_as(self.mapping)?;
        row.pass_dumps = configuration.pass_dumps().to_vec();
        // The run may be long, and needs nothing of the IR.
        drop(program);

        let cluster = self.grid.settings(point, Setting::Cluster);
        let options = if cluster.is_empty() {
            RunOptions::default()
        } else {
            cluster_options(1, &cluster)?
        };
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
        compiler
    }

    fn sample(&self, compiler: Compiler) -> Result<Sample, Error> {
        let program = compiler.analyse_file(self.file)?;
        let mut warnings = Vec::new();
        let arguments = self.read_arguments(&program, &mut warnings)?;
        Ok(Sample {
            program,
            arguments,
            warnings,
        })
    }

    /// The error also holds the program's warnings, as an error from the front end would.
    fn read_arguments(
        &self,
        program: &Program,
        found: &mut Vec<Diagnostic>,
    ) -> Result<Arguments, Error> {
        program
            .signature()
            .bind(&self.arguments, found)
            .ok_or_else(|| {
                let warnings = program.warnings().iter().map(|it| it.diagnostic());
                let diagnostics = warnings.chain(found.iter()).cloned().collect();
                Error::new(diagnostics, program.sources())
            })
    }
}

impl Row {
    fn record_end(&mut self, run: &Run) {
        self.operators = Some(run.operator_count());
        match &run.last_stop {
            host::Stop::Finished => {
                self.status = Status::Ok;
                self.counters = Some(run.counters());
                let first_node = run.node_results().next().and_then(Result::ok);
                self.result = first_node.map(|results| results.result);
            }
            host::Stop::Paused => self.status = Status::CycleLimit,
            host::Stop::Exception(raised) => {
                self.status = Status::Exception;
                self.code = raised.kind.name().to_owned();
                self.message = raised.message.clone();
            }
            host::Stop::Deadlock(deadlock) => {
                self.status = Status::Deadlock;
                self.message = deadlock.reason.clone();
            }
        }
    }
}
