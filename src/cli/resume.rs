//! `csa resume`: goes on with a run from its snapshot.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;

use super::conclude::conclude;
use super::files::{Files, Input};
use super::flags::OutputFlags;
use super::format::Format;
use super::interrupt::Interrupt;
use super::outcome::{Failure, Outcome, Phase};
use super::printed::Printed;
use super::snapshots::report_extraction_cost;
use super::supervisor::RunFlags;
use super::verilator::needs_emulator;
use crate::api::Snapshot;
use crate::api::internal::outputs::Outputs;

const EXAMPLES: &str = "\
Examples:
  csa run sobel.csa image=@photo.png --extract-at 5000 --snapshot half.csas
  csa resume half.csas --out edges=edges.png
  csa run ratio.csa a=1 b=0 --on-exception extract --snapshot halted.csas
  csa resume halted.csas --supply 0";

/// Go on with a run from its snapshot
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Resume {
    /// A snapshot (.csas), which needs no other file
    #[arg(id = "file", value_name = "SNAPSHOT")]
    file: PathBuf,
    /// The result of the division, conversion or load at which the snapshot was taken
    #[arg(
        long,
        value_name = "VALUE",
        allow_hyphen_values = true,
        help_heading = "Running"
    )]
    supply: Option<String>,
    #[command(flatten)]
    running: RunFlags,
    #[command(flatten)]
    output: OutputFlags,
}

impl Resume {
    pub fn execute(&self, format: Format, outcome: &mut Outcome) -> Result<(), Failure> {
        outcome.printed = Printed::new(format);
        if self.running.uses_verilator() {
            return Err(needs_emulator("csa resume").into());
        }
        let mut files = Files::default();
        files.read(Input::Snapshot, [&self.file]);
        self.output.list_files(&mut files);
        let supervisor = self.running.prepare(&self.file, &self.output, files)?;
        let started = Instant::now();
        let mut run = Snapshot::resume_file(&self.file)?;
        outcome.record_time(Phase::Compile, started.elapsed());
        outcome.sources = run.sources().clone();
        let outputs = Outputs::new(&run.signature(), &self.output.out)?;
        report_extraction_cost(&run, outcome);

        let started = Instant::now();
        if let Some(value) = &self.supply {
            run.supply_text(value)?;
        }
        // Signals stay caught until the snapshot or the results are written.
        let interrupt = Interrupt::catch();
        supervisor.drive(&mut run, started, &interrupt, outcome)?;
        conclude(&run, &outputs, outcome)
    }
}
