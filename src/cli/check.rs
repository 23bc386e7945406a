//! `csa check`: reports the errors and warnings of a program or a graph.

use std::path::PathBuf;

use clap::Args;

use super::flags::SourceFlags;
use super::outcome::{Failure, Outcome};

const EXAMPLES: &str = "\
Examples:
  csa check dot.csa
  csa check kernels.csa --entry blur --const RADIUS=3 --json";

/// Parse and type-check a program, and evaluate its constants
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Check {
    /// A program (.csa or .c) or a graph (.dfg)
    file: PathBuf,
    #[command(flatten)]
    source: SourceFlags,
}

impl Check {
    pub fn execute(&self, outcome: &mut Outcome) -> Result<(), Failure> {
        self.source.check_applies_to(&self.file)?;
        let warnings = self.source.compiler(outcome).check_file(&self.file)?;
        outcome.add_warnings(&warnings);
        let verdict = format!("{}: no errors", self.file.display());
        outcome.summary.push(verdict);
        Ok(())
    }
}
