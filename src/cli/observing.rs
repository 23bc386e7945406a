//! The flags with which `run` and `resume` make a profile, a waveform, a report page or a trace.
//!
//! A file that cannot be written is an error, but the run goes on, so that its results are kept.

use std::path::{Path, PathBuf};

use clap::Args;

use super::files::Files;
use super::flags::first_given;
use super::outcome::Outcome;
use crate::api::internal::{Diagnostic, NetworkTrace, check_writable};
use crate::api::{Run, Stop};

#[derive(Args)]
#[command(next_help_heading = "Observing")]
pub struct ObserveFlags {
    /// Say what limits each loop, which PEs are used, where arrays live, and the area and energy
    #[arg(long)]
    profile: bool,
    /// Write every operator's firings and values as a waveform, for GTKWave or Surfer
    #[arg(long, value_name = "FILE")]
    vcd: Option<PathBuf>,
    /// Write a page that links the source, the graph and the grid, with heat maps and a replay of
    /// tokens
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// The first cycle that the report replays [default: the end of configuration]
    #[arg(long, value_name = "CYCLE", requires = "report")]
    report_from: Option<u64>,
    /// Write a row for each packet between tiles, or between nodes with `--nodes`, for `csa net
    /// replay`
    #[arg(long, value_name = "FILE.csv")]
    trace_network: Option<PathBuf>,
}

impl ObserveFlags {
    pub fn list_files(&self, files: &mut Files) {
        files.write("--vcd", &self.vcd);
        files.write("--report", &self.report);
        files.write("--trace-network", &self.trace_network);
    }

    /// Returns the name of a flag that was given.
    pub fn first_given(&self) -> Option<&'static str> {
        first_given([
            ("--profile", self.profile),
            ("--vcd", self.vcd.is_some()),
            ("--report", self.report.is_some()),
            ("--trace-network", self.trace_network.is_some()),
        ])
    }

    /// Finds out before a long run whether its files can be written.
    pub fn prepare(&self) -> Result<(), Diagnostic> {
        let paths = [&self.vcd, &self.report, &self.trace_network];
        for path in paths.into_iter().flatten() {
            check_writable(path)?;
        }
        Ok(())
    }

    /// Finds out whether the run has what the flags would observe.
    pub fn check(&self, run: &Run) -> Result<(), Diagnostic> {
        match self.trace_network {
            Some(_) => run.require_network(),
            None => Ok(()),
        }
    }

    /// Observes the run, and calls `advance` until that returns a stop. Each call may run at most
    /// the number of cycles that it is given.
    pub fn run(
        &self,
        run: &mut Run,
        outcome: &mut Outcome,
        mut advance: impl FnMut(&mut Run, u64, &mut Outcome) -> Option<Stop>,
    ) -> Stop {
        if self.report.is_some() {
            run.start_report(self.report_from);
        } else if self.profile || self.vcd.is_some() {
            run.start_profile();
        }
        let mut stop = None;
        if let Some(path) = &self.trace_network {
            let written = NetworkTrace::write(path, |trace| {
                let traced = |run: &mut Run, max_cycles, outcome: &mut Outcome| {
                    trace.step(run, max_cycles, |run, cycles| advance(run, cycles, outcome))
                };
                stop = Some(self.run_with_waveform(run, outcome, traced));
            });
            match written {
                Ok(count) => {
                    outcome.remark(format!("wrote {count} packet(s) to {}", path.display()));
                }
                Err(problem) => outcome.fail(problem),
            }
        }
        // The run has not begun if there is no trace, or if its file could not be created.
        stop.unwrap_or_else(|| self.run_with_waveform(run, outcome, advance))
    }

    /// Calls `advance` until that returns a stop, and writes the waveform if one is wanted.
    fn run_with_waveform(
        &self,
        run: &mut Run,
        outcome: &mut Outcome,
        mut advance: impl FnMut(&mut Run, u64, &mut Outcome) -> Option<Stop>,
    ) -> Stop {
        let mut stop = None;
        if let Some(path) = &self.vcd {
            let written = run.write_waveform(path, |run, max_cycles| {
                stop = advance(run, max_cycles, outcome);
                stop.clone()
            });
            match written {
                Ok(()) => outcome.remark(format!("wrote the waveform to {}", path.display())),
                Err(problem) => outcome.fail(problem),
            }
        }
        // This runs whatever is left: all of the run, or the part after the waveform failed.
        loop {
            match stop {
                Some(stop) => return stop,
                None => stop = advance(run, u64::MAX, outcome),
            }
        }
    }

    /// Adds the profile to the outcome and writes the report page, however the run ended.
    pub fn report(&self, input: &Path, run: &Run, outcome: &mut Outcome) {
        if self.profile
            && let Some(profile) = run.profile()
        {
            outcome.summary.push(profile.to_string());
            outcome.set_key("profile", profile.json_value().clone());
        }
        if let Some(path) = &self.report {
            match run.write_report(path, input) {
                Ok(()) => outcome.remark(format!("wrote the report to {}", path.display())),
                Err(problem) => outcome.fail(problem),
            }
        }
    }
}
