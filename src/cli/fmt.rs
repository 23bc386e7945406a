//! `csa fmt`.

use super::outcome::{Failure, Outcome};

/// Rewrite source files in the one style
#[derive(clap::Args)]
pub struct Fmt {}

impl Fmt {
    pub fn execute(&self, _outcome: &mut Outcome) -> Result<(), Failure> {
        Ok(())
    }
}
