//! `csa check`

use std::path::PathBuf;

use clap::Args;

use super::compiling::{is_graph, read_graph};
use super::flags::{SourceFlags, read_program};
use super::outcome::{Failure, Outcome};
use crate::api::pipeline::front;

const EXAMPLES: &str = "\
Examples:
  csa check dot.csa
  csa check kernels.csa --entry blur --const RADIUS=3 --json";

/// Parse and type-check a program, and evaluate its constants
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Check {
    /// A program (.csa) or a graph (.dfg)
    file: PathBuf,
    #[command(flatten)]
    source: SourceFlags,
}

impl Check {
    pub fn execute(&self, outcome: &mut Outcome) -> Result<(), Failure> {
        if is_graph(&self.file) {
            read_graph(&self.file, &mut outcome.sources)?;
        } else if !front::check(
            &read_program(&self.file)?,
            &self.source.options(),
            &mut outcome.sources,
            &mut outcome.diagnostics,
        ) {
            return Err(Failure::default());
        }
        outcome
            .summary
            .push(format!("{}: no errors", self.file.display()));
        Ok(())
    }
}
