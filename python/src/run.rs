//! Steps a run, and takes and resumes snapshots.
//!
//! A run goes in short steps. Between two of them its lock is free and Python's signal handlers
//! run, so Ctrl-C leaves a run that can go on, and another thread can look at it meanwhile.

use std::path::PathBuf;

use csa::Stop;
use csa::bindings::{self, Printed};
use parking_lot::FairMutex;
use pyo3::prelude::*;

use crate::errors::{ArgumentError, Error, halted, raise};
use crate::results::Outputs;

/// The lock is fair, so that the thread that steps cannot keep the others out.
#[pyclass(frozen, module = "csa._native")]
pub struct Run(FairMutex<State>);

struct State {
    run: csa::Run,
    /// All the lines that it has printed since it was launched or resumed.
    printed: Printed,
}

/// What one short step has done.
struct Step {
    cycles: u64,
    is_finished: bool,
}

impl State {
    /// Runs at most `cycles` cycles, and few enough to notice Ctrl-C soon.
    fn short_step(&mut self, cycles: u64) -> PyResult<Step> {
        let cycles = cycles.min(bindings::cycles_between_polls(&self.run));
        let is_finished = self.run.step(cycles) == Stop::Finished;
        self.printed.take_from(&mut self.run);
        match bindings::describe_halt(&self.run) {
            Some(halt) => Err(halted(halt, self.printed.clone())),
            None => Ok(Step {
                cycles,
                is_finished,
            }),
        }
    }
}

/// A profile in each of its forms, as a dictionary with these keys.
#[derive(IntoPyObject)]
struct Profile {
    text: String,
    json: String,
    html: String,
}

impl Run {
    pub fn new(run: csa::Run) -> Run {
        let printed = Printed::default();
        Run(FairMutex::new(State { run, printed }))
    }

    /// Gives up the interpreter's lock, and does `work` with the run's.
    fn with<T: Send>(&self, py: Python<'_>, work: impl FnOnce(&mut State) -> T + Send) -> T {
        py.detach(|| work(&mut self.0.lock()))
    }
}

#[pymethods]
impl Run {
    /// Runs this many cycles, or else to the end, and returns whether the run has finished.
    fn step(&self, py: Python<'_>, cycles: Option<u64>) -> PyResult<bool> {
        let mut remaining = cycles.unwrap_or(u64::MAX);
        loop {
            let step = self.with(py, |state| state.short_step(remaining))?;
            remaining -= step.cycles;
            if step.is_finished || remaining == 0 {
                return Ok(step.is_finished);
            }
            py.check_signals()?;
        }
    }

    fn supply(&self, py: Python<'_>, text: &str) -> PyResult<()> {
        let supplied = self.with(py, |state| bindings::supply(&mut state.run, text));
        supplied.map_err(raise::<ArgumentError>)
    }

    fn cycles(&self, py: Python<'_>) -> u64 {
        self.with(py, |state| state.run.cycles())
    }

    fn firings(&self, py: Python<'_>) -> u64 {
        self.with(py, |state| state.run.firings())
    }

    fn printed(&self, py: Python<'_>) -> String {
        self.with(py, |state| state.printed.stdout.clone())
    }

    fn printed_to_stderr(&self, py: Python<'_>) -> String {
        self.with(py, |state| state.printed.stderr.clone())
    }

    fn outputs<'py>(&self, py: Python<'py>) -> PyResult<Outputs<'py>> {
        let signature = self.with(py, |state| state.run.signature());
        let results = self.with(py, |state| bindings::results(&state.run));
        Outputs::new(py, &signature, results.map_err(raise::<Error>)?)
    }

    fn extract(&self, py: Python<'_>) -> Snapshot {
        Snapshot(self.with(py, |state| state.run.extract()))
    }

    fn start_profile(&self, py: Python<'_>) {
        self.with(py, |state| bindings::start_report(&mut state.run));
    }

    /// Returns the profile, if one was started.
    fn profile(&self, py: Python<'_>) -> Option<Profile> {
        self.with(py, |state| {
            let profile = state.run.profile()?;
            Some(Profile {
                text: profile.to_string(),
                json: profile.to_json(),
                html: bindings::report_page(&state.run),
            })
        })
    }
}

#[pyclass(frozen, module = "csa._native")]
pub struct Snapshot(csa::Snapshot);

#[pymethods]
impl Snapshot {
    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Snapshot> {
        let loaded = py.detach(|| csa::Snapshot::load(path));
        loaded.map(Snapshot).map_err(raise::<Error>)
    }

    #[staticmethod]
    fn from_bytes(data: &[u8]) -> Snapshot {
        Snapshot(csa::Snapshot::from_bytes(data))
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.0.save(path)).map_err(raise::<Error>)
    }

    fn to_bytes(&self) -> &[u8] {
        self.0.as_bytes()
    }

    fn resume(&self, py: Python<'_>) -> PyResult<Run> {
        let resumed = py.detach(|| self.0.resume());
        resumed.map(Run::new).map_err(raise::<Error>)
    }
}
