//! `csa resume`

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;

use super::conclude::conclude;
use super::flags::OutputFlags;
use super::outcome::{Failure, Outcome};
use super::supervisor::{RunFlags, read_snapshot, report_cost};
use crate::io::data::destinations;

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
    pub fn execute(&self, outcome: &mut Outcome) -> Result<(), Failure> {
        let supervisor = self.running.prepare(&self.file, &self.output)?;
        let (started, mut context) = (Instant::now(), read_snapshot(&self.file)?);
        outcome.record_time("compile", started.elapsed());
        outcome.sources = context.circuit().sources.clone();
        let files = destinations(&context.circuit().graph.signature, &self.output.out)?;
        report_cost(&context, outcome);

        let started = Instant::now();
        self.supply
            .as_ref()
            .map_or(Ok(()), |value| context.supply(value))?;
        let stop = supervisor.drive(&mut context, started, outcome)?;
        conclude(&context, stop, &files, outcome)
    }
}
