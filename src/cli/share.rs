//! `csa share`: resumes several snapshots, and gives them turns on one fabric.

use std::num::NonZeroU64;
use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use serde_json::json;

use super::conclude::outcome_of;
use super::files::{Files, Input};
use super::interrupt::Interrupt;
use super::outcome::{Failure, NamedOutcome, Outcome, Phase, exit_code};
use super::services::{OnException, ServiceFlags};
use super::snapshots::{self, offer_command, quote_path};
use super::verilator::needs_emulator;
use crate::api::internal::supervision::Turns;
use crate::api::internal::{Shared, Status};
use crate::api::{Run, Snapshot, Stop};

const EXAMPLES: &str = "\
Examples:
  csa run dot.csa a=random:9000 b=random:9000 --extract-at 0 --snapshot dot.csas
  csa run collatz.csa limit=1000 --extract-at 0 --snapshot collatz.csas
  csa share dot.csas collatz.csas --time-slice 2000";

/// Run several contexts in turns on one fabric
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Share {
    /// Snapshots (.csas) for the same fabric; `csa run --extract-at 0` makes a fresh one
    #[arg(value_name = "SNAPSHOT", required = true)]
    files: Vec<PathBuf>,
    /// The cycles of each turn, without those of the switches
    #[arg(long, value_name = "CYCLES", help_heading = "Running")]
    time_slice: NonZeroU64,
    #[command(flatten)]
    services: ServiceFlags,
}

impl Share {
    pub fn execute(&self, outcome: &mut Outcome) -> Result<(), Failure> {
        let mut files = Files::default();
        files.read(Input::Snapshot, &self.files);
        self.services.list_files(&mut files);
        files.check()?;
        let mut runs = self.resume_all()?;
        for run in &runs {
            files.check_keeps_sources(run.sources())?;
        }
        let turns = Turns {
            time_slice: self.time_slice.get(),
            max_cycles: self.services.max_cycles.unwrap_or(u64::MAX),
            supply: self.services.value_to_supply(),
        };
        let mut warnings = vec![Vec::new(); runs.len()];

        let started = Instant::now();
        let interrupt = Interrupt::catch();
        let shared = turns.share(&mut runs, &mut warnings, interrupt.stop_flag())?;
        outcome.record_time(Phase::Emulate, started.elapsed());
        report_switches(&shared, outcome);

        let can_go_on = runs.iter().any(|run| run.stop() == Stop::Paused);
        let is_interrupted = interrupt.has_come() && can_go_on;
        let status_if_paused = if is_interrupted {
            Status::Extracted
        } else {
            Status::CycleLimit
        };
        let mut saved_paths = Vec::new();
        for ((file, run), warnings) in self.files.iter().zip(&mut runs).zip(warnings) {
            let mut own = outcome_of(run, status_if_paused);
            own.diagnostics.extend(warnings);
            if is_interrupted || self.extracts_at_exception(run) {
                let path = snapshots::unused_name(file, run.cycles(), &files);
                if let Err(error) = snapshots::save(run, &path, &mut own) {
                    own.fail(error);
                }
                saved_paths.push(quote_path(&path));
            }
            let lines = std::mem::take(&mut own.printed.of_beside);
            self.services.report_beside(run, lines, outcome);
            // The command's status is that of the first run that failed.
            if exit_code(outcome.status) == 0 && own.status != Status::Ok {
                outcome.status = own.status;
            }
            outcome.contexts.push(NamedOutcome {
                name: file.display().to_string(),
                outcome: own,
            });
        }
        if is_interrupted {
            let saved = saved_paths.join(" ");
            let flags = self.services.flags_to_repeat();
            let command = format!("csa share {saved} --time-slice {}{flags}", self.time_slice);
            offer_command(command, outcome);
        }
        Ok(())
    }

    fn resume_all(&self) -> Result<Vec<Run>, Failure> {
        if self.services.uses_verilator() {
            return Err(needs_emulator("csa share").into());
        }
        let mut runs = Vec::new();
        for file in &self.files {
            runs.push(Snapshot::resume_file(file)?);
        }
        // The privileged run follows the fabric's clock, so it does not matter which run holds it.
        if let Some(privileged) = self.services.prepare()? {
            runs[0].attach_beside(privileged)?;
        }
        for run in &mut runs {
            self.services.choose_engine(run);
        }
        Ok(runs)
    }

    fn extracts_at_exception(&self, run: &Run) -> bool {
        let has_raised = matches!(run.stop(), Stop::Exception(_));
        has_raised && self.services.on_exception == OnException::Extract
    }
}

fn report_switches(shared: &Shared, outcome: &mut Outcome) {
    let total = shared.cycles;
    let count = shared.switches.count;
    let cost = shared.switches.save_cycles + shared.switches.reload_cycles;
    outcome.set_key("cycles", json!({"total": total}));
    let switches = json!({
        "count": count,
        "cycles": cost,
        "save_cycles": shared.switches.save_cycles,
        "reload_cycles": shared.switches.reload_cycles,
    });
    outcome.set_key("switches", switches);
    outcome.remark(format!(
        "{total} cycles in all, {cost} of them for {count} context switches"
    ));
}
