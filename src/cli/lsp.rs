//! `csa lsp`.

use super::outcome::{Failure, Outcome};

/// Serve an editor, on standard input and output
#[derive(clap::Args)]
pub struct Lsp {}

impl Lsp {
    pub fn execute(&self, _outcome: &mut Outcome) -> Result<(), Failure> {
        Ok(())
    }
}
