//! The flags with which `run` and `resume` watch a run, and the run under them.

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;

use super::outcome::Outcome;
use crate::base::source::Diagnostic;
use crate::io::data::{check_writable, replace_file};
use crate::io::report::{Waveform, html, profile};
use crate::sim::host::{Context, Stop};

/// The cycles whose firings are held before they are written.
const WAVEFORM_PIECE: u64 = 256;

#[derive(Args)]
#[command(next_help_heading = "Observing")]
pub struct ObserveFlags {
    /// Say what limits each loop, which PEs are used, where arrays live, and estimate the energy
    #[arg(long)]
    profile: bool,
    /// Write every operator's firings and values as a waveform, for GTKWave or Surfer
    #[arg(long, value_name = "FILE")]
    vcd: Option<PathBuf>,
    /// Write a page that links the source, the graph and the grid, with heat maps and a replay of tokens
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// The first cycle that the report replays [default: the end of configuration]
    #[arg(long, value_name = "CYCLE", requires = "report")]
    report_from: Option<u64>,
}

impl ObserveFlags {
    /// Finds out before a long run whether its files can be written.
    pub fn prepare(&self, input: &Path) -> Result<(), Diagnostic> {
        self.vcd
            .iter()
            .chain(&self.report)
            .try_for_each(|path| check_output(path, input))
    }

    /// Calls `advance` until it gives a stop. Each call may run at most the given number of cycles.
    ///
    /// A file that cannot be written is an error, but the run goes on, so that its results are not lost.
    pub fn run(
        &self,
        context: &mut Context,
        outcome: &mut Outcome,
        mut advance: impl FnMut(&mut Context, u64, &mut Outcome) -> Option<Stop>,
    ) -> Stop {
        if self.report.is_some() {
            let from = self
                .report_from
                .unwrap_or(context.circuit().configured_at)
                .max(context.cycle());
            context.observe(from..from.saturating_add(html::REPLAY_CYCLES));
        } else if self.profile || self.vcd.is_some() {
            context.observe(0..0);
        }
        let mut stop = None;
        if let Some(path) = &self.vcd {
            context.start_trace();
            let written = replace_file(path, |out| {
                let mut waveform = Waveform::begin(out, context.circuit(), context.cycle())?;
                while stop.is_none() {
                    stop = advance(context, WAVEFORM_PIECE, outcome);
                    waveform.write(&context.take_trace())?;
                }
                waveform.end(context.cycle())
            });
            context.stop_trace();
            match written {
                Ok(()) => outcome
                    .progress
                    .push(format!("wrote the waveform to {}", path.display())),
                Err(problem) => outcome.fail(problem.into()),
            }
        }
        loop {
            if let Some(stop) = stop {
                return stop;
            }
            stop = advance(context, u64::MAX, outcome);
        }
    }

    /// Adds what was observed, however the run ended.
    pub fn report(&self, input: &Path, context: &Context, stop: &Stop, outcome: &mut Outcome) {
        if self.profile {
            let profile = profile(context);
            outcome.summary.extend(profile.lines());
            outcome.keys.insert("profile".to_owned(), profile.to_json());
        }
        if let (Some(path), Some(observation)) = (&self.report, context.observation()) {
            let page = html::page(input, context, observation, stop);
            match replace_file(path, |out| out.write_all(page.as_bytes())) {
                Ok(()) => outcome
                    .progress
                    .push(format!("wrote the report to {}", path.display())),
                Err(problem) => outcome.fail(problem.into()),
            }
        }
    }
}

fn check_output(path: &Path, input: &Path) -> Result<(), Diagnostic> {
    if path
        .canonicalize()
        .is_ok_and(|path| input.canonicalize().is_ok_and(|input| input == path))
    {
        let message = format!(
            "`{}` is the file that is run, and would be replaced",
            path.display()
        );
        return Err(Diagnostic::error("cannot-write", message).help("give the output another name"));
    }
    check_writable(path)
}
