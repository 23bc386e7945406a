//! `csa check`

use std::path::PathBuf;

use clap::Args;

use super::flags::{SourceFlags, read_program};
use super::outcome::{Failure, Outcome};
use crate::driver::front;

const EXAMPLES: &str = "\
Examples:
  csa check dot.csa
  csa check kernels.csa --entry blur --const RADIUS=3 --json";

/// Parse and type-check a program, and evaluate its constants
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Check {
    /// The program's source
    file: PathBuf,
    #[command(flatten)]
    source: SourceFlags,
}

impl Check {
    pub fn execute(&self, outcome: &mut Outcome) -> Result<(), Failure> {
        let program = read_program(&self.file)?;
        if !front::check(&program, &self.source.options(), &mut outcome.sources, &mut outcome.diagnostics) {
            return Err(Failure::default());
        }
        outcome.summary.push(format!("{}: no errors", self.file.display()));
        Ok(())
    }
}
