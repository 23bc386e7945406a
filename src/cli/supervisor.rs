//! Drives the one run of `csa run` or `csa resume`, under the flags for the runtime services.
//!
//! The run goes in short steps, so that a signal and the progress bar can act between them.
//! Pausing changes no result and no cycle count.

use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::Instant;

use clap::Args;
use serde_json::json;

use super::files::Files;
use super::flags::{OutputFlags, first_given};
use super::interrupt::Interrupt;
use super::observing::ObserveFlags;
use super::outcome::{Failure, Outcome, Phase};
use super::progress::Progress;
use super::services::{OnException, ServiceFlags};
use super::snapshots::{self, offer_command, quote, quote_path, unused_name};
use super::verilator::{self, VerilatorOptions};
use crate::api::internal::{Status, bad_cluster, check_writable};
use crate::api::{Error, Run, Stop};

#[derive(Args)]
#[command(next_help_heading = "Running")]
pub struct RunFlags {
    /// Stop at this cycle and save a snapshot, as Ctrl-C, SIGTERM and SIGHUP do
    #[arg(long, value_name = "CYCLE")]
    extract_at: Option<u64>,
    /// Where to save a snapshot [default: FILE.csas, or a name with the cycle in it if that is
    /// taken]
    #[arg(long, value_name = "FILE")]
    snapshot: Option<PathBuf>,
    /// Flip a bit of a live token at this cycle
    #[arg(long, value_name = "CYCLE")]
    soft_error: Option<u64>,
    /// Take checkpoints, and roll back to the last one at a soft error
    #[arg(long, value_name = "CYCLES")]
    checkpoint_every: Option<NonZeroU64>,
    /// Take a node's registered buffer from its network interface at this cycle
    #[arg(long, value_name = "NODE@CYCLE", value_parser = revocation, help_heading = "Cluster")]
    revoke: Option<Revocation>,
    #[command(flatten)]
    services: ServiceFlags,
    #[command(flatten)]
    observing: ObserveFlags,
}

/// The loss of a node's registered buffer.
#[derive(Clone, Copy)]
struct Revocation {
    node: u32,
    cycle: u64,
}

fn revocation(word: &str) -> Result<Revocation, String> {
    if let Some((node, cycle)) = word.split_once('@')
        && let Ok(node) = node.parse()
        && let Ok(cycle) = cycle.parse()
    {
        return Ok(Revocation { node, cycle });
    }
    Err("write a node, `@` and a cycle, as in `1@50000`".to_owned())
}

impl RunFlags {
    /// Finds out before a long run whether its files can be read and written. `input` is the file
    /// that is run, and `files` lists those of the command's other flags.
    pub fn prepare<'a>(
        &'a self,
        input: &'a Path,
        output: &'a OutputFlags,
        mut files: Files,
    ) -> Result<Supervisor<'a>, Failure> {
        files.write("--snapshot", &self.snapshot);
        self.services.list_files(&mut files);
        self.observing.list_files(&mut files);
        files.check()?;

        if let Some(path) = &self.snapshot {
            check_writable(path)?;
        } else if self.extract_at.is_some() || self.services.on_exception == OnException::Extract {
            check_writable(&unused_name(input, 0, &files))?;
        }
        self.observing.prepare()?;
        Ok(Supervisor {
            flags: self,
            input,
            output,
            files,
            privileged: self.services.prepare()?,
        })
    }

    pub fn uses_verilator(&self) -> bool {
        self.services.uses_verilator()
    }

    /// Returns the name of a flag that was given, and that needs the emulator.
    pub fn first_for_emulator(&self) -> Option<&'static str> {
        let own = first_given([
            ("--extract-at", self.extract_at.is_some()),
            ("--snapshot", self.snapshot.is_some()),
            ("--soft-error", self.soft_error.is_some()),
            ("--checkpoint-every", self.checkpoint_every.is_some()),
            ("--revoke", self.revoke.is_some()),
        ]);
        own.or(self.services.first_given())
            .or(self.observing.first_given())
    }

    pub fn revokes_buffer(&self) -> bool {
        self.revoke.is_some()
    }
}

/// The flags of one run, once their files have been checked.
pub struct Supervisor<'a> {
    flags: &'a RunFlags,
    input: &'a Path,
    output: &'a OutputFlags,
    files: Files,
    /// The run of `--beside`, until it is attached.
    privileged: Option<Run>,
}

impl Supervisor<'_> {
    /// Runs until the run stops or is to be extracted, and saves it in that case. The time for
    /// emulation counts from `started`.
    pub fn drive(
        mut self,
        run: &mut Run,
        started: Instant,
        interrupt: &Interrupt,
        outcome: &mut Outcome,
    ) -> Result<(), Failure> {
        let flags = self.flags;
        self.files.check_keeps_sources(run.sources())?;
        flags.observing.check(run)?;
        let revocations = listen_for_revocations(run);
        self.start_services(run)?;

        run.set_stop_flag(interrupt.stop_flag());
        let stop = self.run_in_steps(run, interrupt, outcome);
        outcome.record_time(Phase::Emulate, started.elapsed());

        flags.observing.report(self.input, run, outcome);
        self.report_recovery(run, &stop, outcome);
        for Revocation { node, cycle } in revocations.try_iter() {
            outcome.set_key("revoked", json!({"node": node, "cycle": cycle}));
            outcome.remark(format!(
                "the buffer of node {node} was revoked in cycle {cycle}"
            ));
        }

        let is_due = flags.extract_at.is_some_and(|cycle| cycle <= run.cycles());
        match stop {
            Stop::Paused if is_due || interrupt.has_come() => {
                outcome.status = Status::Extracted;
                self.extract(run, &stop, outcome)?;
            }
            Stop::Exception(_) if flags.services.on_exception == OnException::Extract => {
                self.extract(run, &stop, outcome)?;
            }
            _ => {}
        }
        let lines = std::mem::take(&mut outcome.printed.of_beside);
        flags.services.report_beside(run, lines, outcome);
        Ok(())
    }

    /// Simulates the run's design in place of [`Supervisor::drive`], and saves the test bench's
    /// input at `stimulus`.
    pub fn simulate(
        self,
        run: &mut Run,
        stimulus: Option<&Path>,
        interrupt: &Interrupt,
        outcome: &mut Outcome,
    ) -> Result<(), Failure> {
        self.files.check_keeps_sources(run.sources())?;
        let options = VerilatorOptions {
            max_cycles: self.flags.services.max_cycles,
            stimulus,
            files: &self.files,
        };
        verilator::simulate(run, options, interrupt, outcome)
    }

    fn start_services(&mut self, run: &mut Run) -> Result<(), Failure> {
        let flags = self.flags;
        if let Some(privileged) = self.privileged.take() {
            run.attach_beside(privileged)?;
        }
        if let Some(cycle) = flags.soft_error {
            run.plan_soft_error(cycle);
        }
        if let Some(period) = flags.checkpoint_every {
            if run.cluster_totals().is_some() {
                let error = bad_cluster("a cluster takes no checkpoints".to_owned());
                return Err(error.help("use `--extract-at`").into());
            }
            run.checkpoint_every(period.get());
        }
        if let Some(Revocation { node, cycle }) = flags.revoke {
            run.revoke_buffer_at(node, cycle)?;
        }
        flags.services.choose_engine(run);
        Ok(())
    }

    fn run_in_steps(&self, run: &mut Run, interrupt: &Interrupt, outcome: &mut Outcome) -> Stop {
        let flags = self.flags;
        let limits = [flags.extract_at, flags.services.max_cycles];
        let end = limits.into_iter().flatten().min().unwrap_or(u64::MAX);
        let progress = Progress::counting("running", "cycles", (end < u64::MAX).then_some(end));
        let supply = flags.services.value_to_supply();

        let step = |run: &mut Run, max_cycles: u64, outcome: &mut Outcome| {
            progress.set_position(run.cycles());
            let cycles = max_cycles.min(run.cycles_between_polls());
            let until_cycle = end.min(run.cycles() + cycles);
            let stop = run.run_until(until_cycle, supply, &mut outcome.diagnostics);
            outcome.printed.take_from(run, Some(&progress));
            let can_go_on = stop == Stop::Paused && run.cycles() < end;
            outcome.printed.is_abandoned = can_go_on && outcome.printed.is_in_vain(&self.files);
            let goes_on = can_go_on && !interrupt.has_come() && !outcome.printed.is_abandoned;
            if goes_on { None } else { Some(stop) }
        };
        flags.observing.run(run, outcome, step)
    }

    /// Saves the run, and offers the command that resumes it with the same flags.
    fn extract(&self, run: &Run, stop: &Stop, outcome: &mut Outcome) -> Result<(), Error> {
        let path = match &self.flags.snapshot {
            Some(path) => path.clone(),
            None => unused_name(self.input, run.cycles(), &self.files),
        };
        snapshots::save(run, &path, outcome)?;

        let mut command = format!("csa resume {}", quote_path(&path));
        if matches!(stop, Stop::Exception(exception) if exception.can_supply()) {
            command += " --supply VALUE";
        }
        command += &self.flags.services.flags_to_repeat();
        for (name, file) in &self.output.out {
            command += &format!(" --out {}", quote(&format!("{name}={file}")));
        }
        offer_command(command, outcome);
        Ok(())
    }

    fn report_recovery(&self, run: &Run, stop: &Stop, outcome: &mut Outcome) {
        if self.flags.soft_error.is_none() && self.flags.checkpoint_every.is_none() {
            return;
        }
        let recovery = run.recovery_totals();
        let replayed = recovery.replayed_cycles;
        let counts = json!({
            "flips": recovery.flips,
            "rollbacks": recovery.rollbacks,
            "replayed_cycles": replayed,
        });
        outcome.set_key("recovery", counts);
        if recovery.rollbacks > 0 {
            outcome.remark(format!(
                "a soft error was rolled back, and {replayed} cycles ran again"
            ));
        } else if let Some(cycle) = self.flags.soft_error
            && recovery.flips == 0
            && *stop == Stop::Finished
        {
            outcome.remark(format!(
                "no bit was flipped: no token was live from cycle {cycle} on"
            ));
        }
    }
}

/// A snapshot may hold a revocation that is still to come, so this is needed without `--revoke`.
fn listen_for_revocations(run: &mut Run) -> Receiver<Revocation> {
    let (sender, receiver) = mpsc::channel();
    run.on_revoke(move |node, cycle| _ = sender.send(Revocation { node, cycle }));
    receiver
}
