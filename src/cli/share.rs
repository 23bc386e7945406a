//! `csa share`

use std::num::NonZeroU64;
use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use serde_json::json;

use super::conclude::part;
use super::interrupt::Interrupt;
use super::outcome::{Failure, Outcome, Status};
use super::supervisor::{
    HostFlags, OnException, offer, quote_path, read_snapshot, save, unused_name,
};
use crate::sim::host::{Context, Sharing, Stop, Switches};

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
    host: HostFlags,
}

impl Share {
    pub fn execute(&self, outcome: &mut Outcome) -> Result<(), Failure> {
        let mut contexts: Vec<Context> = self
            .files
            .iter()
            .map(|file| read_snapshot(file))
            .collect::<Result<_, _>>()?;
        self.host
            .prepare()?
            .map_or(Ok(()), |beside| contexts[0].run_beside(beside))?;
        let stride = contexts
            .iter()
            .map(Interrupt::cycles_between_looks)
            .fold(u64::MAX, u64::min);
        let (last, mut warnings) = (
            self.host.max_cycles.unwrap_or(u64::MAX),
            vec![Vec::new(); contexts.len()],
        );

        let (started, interrupt) = (Instant::now(), Interrupt::catch());
        let mut sharing = Sharing::new(contexts.iter_mut().collect(), self.time_slice)?;
        while !sharing.is_over() && sharing.cycles < last && !interrupt.is_pressed() {
            let until = last.min(sharing.cycles + stride);
            sharing.run(until, |at, context, until| {
                self.host.run(context, until, &mut warnings[at])
            });
        }
        outcome.record_time("emulate", started.elapsed());
        let Sharing {
            stops,
            switches,
            cycles,
            ..
        } = sharing;
        report_switches(switches, cycles, outcome);

        let is_interrupted = interrupt.is_pressed() && stops.contains(&Stop::Paused);
        let mut saved = String::new();
        for (((file, context), stop), warnings) in self
            .files
            .iter()
            .zip(&mut contexts)
            .zip(stops)
            .zip(warnings)
        {
            let has_raised = matches!(stop, Stop::Exception(_));
            let mut report = part(
                context,
                stop,
                if is_interrupted {
                    Status::Extracted
                } else {
                    Status::Ok
                },
            );
            report.diagnostics.extend(warnings);
            if is_interrupted || (has_raised && self.host.on_exception == OnException::Extract) {
                let path = unused_name(file, context.cycle());
                save(context, &path, &mut report)
                    .unwrap_or_else(|problem| report.fail(problem.into()));
                saved += &format!(" {}", quote_path(&path));
            }
            self.host.report_beside(context, outcome);
            if outcome.status.exit_code() == 0 && report.status != Status::Ok {
                outcome.status = report.status;
            }
            outcome.contexts.push((file.display().to_string(), report));
        }
        if is_interrupted {
            offer(
                format!(
                    "csa share{saved} --time-slice {}{}",
                    self.time_slice,
                    self.host.to_repeat()
                ),
                outcome,
            );
        }
        Ok(())
    }
}

fn report_switches(
    Switches {
        count,
        save_cycles,
        reload_cycles,
    }: Switches,
    total: u64,
    outcome: &mut Outcome,
) {
    let cost = save_cycles + reload_cycles;
    let switches = json!({"count": count, "cycles": cost, "save_cycles": save_cycles, "reload_cycles": reload_cycles});
    outcome
        .keys
        .insert("cycles".to_owned(), json!({"total": total}));
    outcome.keys.insert("switches".to_owned(), switches);
    outcome.progress.push(format!(
        "{total} cycles in all, {cost} of them for {count} context switches"
    ));
}
