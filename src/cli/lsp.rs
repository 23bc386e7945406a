//! `csa lsp`: runs the language server until the editor ends it.

use super::outcome::{Failure, Outcome};
use crate::lsp::{self, Ending};

const ABOUT: &str = "\
An editor starts this command, and speaks the Language Server Protocol with it. The exit status is
0 if the editor asked for a shutdown first, and 1 otherwise.";

/// Serve an editor, on standard input and output
#[derive(clap::Args)]
#[command(after_help = ABOUT)]
pub struct Lsp {
    /// Use standard input and output, which is the only way. Some editors pass this flag
    #[arg(long)]
    stdio: bool,
    /// The protocol lets an editor pass this. The server ends with its input, so it needs no id
    #[arg(long = "clientProcessId", hide = true)]
    client_process_id: Option<u32>,
}

impl Lsp {
    pub fn execute(&self, outcome: &mut Outcome) -> Result<(), Failure> {
        match lsp::serve() {
            Ending::AfterShutdown => Ok(()),
            Ending::Abrupt => {
                outcome.remark("the editor left without asking for a shutdown");
                Err(Failure::already_reported())
            }
        }
    }
}
