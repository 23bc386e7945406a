//! The command line: with `lsp`, the only code that prints. It also chooses the exit status.
//!
//! A command fills in an `Outcome` and prints nothing itself, so every command has both text and
//! JSON output. Only a sweep's rows and a program's lines are printed as they come. The work is
//! done by `api`, and this folder imports nothing else of the crate but `lsp`.
//!
//! Each command has a file or a folder of its name. The other files are shared:
//!
//! | files | job |
//! | --- | --- |
//! | `flags`, `compiling`, `cluster`, `services`, `observing` | groups of flags |
//! | `supervisor`, `conclude` | drive one run under those flags, and report how it ended |
//! | `snapshots`, `files` | name and write snapshots, and keep outputs from replacing files |
//! | `outcome`, `print`, `json` | what a command has to say, and its two printed forms |
//! | `stream`, `printed` | text that is printed before the command ends: its own, and a program's |
//! | `progress`, `interrupt` | the progress bar, and Ctrl-C and the other signals |
//!
//! The doc comments on commands and flags are the text of `--help`.

mod build;
mod check;
mod cluster;
mod compiling;
mod completions;
mod conclude;
mod console;
mod eval;
mod explain;
mod fabric;
mod files;
mod flags;
mod fmt;
mod format;
mod interrupt;
mod json;
mod lsp;
mod net;
mod observing;
mod outcome;
mod print;
mod printed;
mod progress;
mod resume;
mod run;
mod services;
mod share;
mod snapshots;
mod stream;
mod supervisor;
mod sweep;
mod verilator;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::api::internal::with_large_stack;
use format::Format;
use outcome::{Failure, Outcome};

const EXAMPLES: &str = "\
Examples:
  csa check dot.csa
  csa eval dot.csa a=[1,2,3] b=random:3
  csa run dot.csa a=random:1000 b=random:1000
  csa build dot.csa --emit placement
  csa net load mesh:8x8 --load 0.1,0.3,0.5
  csa fmt --check examples
  csa explain type-mismatch

Exit status:
  0  it finished, or was extracted
  1  the program, an argument or a file is wrong
  2  the command line is wrong
  3  the program raised an exception
  4  the program cannot, or did not, finish";

/// A compiler and cycle-stepped emulator for a Configurable Spatial Accelerator
#[derive(Parser)]
#[command(name = "csa", version, after_help = EXAMPLES)]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON object, diagnostics included, and nothing else
    #[arg(long, global = true, help_heading = "Output")]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    Check(check::Check),
    Eval(eval::Eval),
    Build(build::Build),
    Run(Box<run::Run>),
    Resume(resume::Resume),
    Share(share::Share),
    Sweep(Box<sweep::Sweep>),
    Fabric(fabric::Fabric),
    Net(net::Net),
    Fmt(fmt::Fmt),
    Lsp(lsp::Lsp),
    Explain(explain::Explain),
    Completions(completions::Completions),
}

impl Command {
    fn execute(&self, format: Format, outcome: &mut Outcome) -> Result<(), Failure> {
        match self {
            Command::Check(check) => check.execute(outcome),
            Command::Eval(eval) => eval.execute(format, outcome),
            Command::Build(build) => build.execute(outcome),
            Command::Run(run) => run.execute(format, outcome),
            Command::Resume(resume) => resume.execute(format, outcome),
            Command::Share(share) => share.execute(outcome),
            Command::Sweep(sweep) => sweep.execute(format, outcome),
            Command::Completions(completions) => {
                completions.execute(CommandLine::command(), outcome);
                Ok(())
            }
            Command::Fabric(fabric) => fabric.execute(outcome),
            Command::Net(net) => net.execute(outcome),
            Command::Fmt(fmt) => fmt.execute(outcome),
            Command::Lsp(lsp) => lsp.execute(outcome),
            Command::Explain(explain) => explain.execute(outcome),
        }
    }
}

/// Runs `csa` on the process's own arguments.
pub fn main() -> ExitCode {
    main_with(std::env::args_os()).into()
}

/// Runs `csa` on these words, of which the first is the command's own name. Returns the exit
/// status.
pub fn main_with(words: impl IntoIterator<Item = OsString>) -> u8 {
    let line = CommandLine::parse_from(words);
    let format = if line.json {
        Format::Json
    } else {
        Format::Text
    };
    // Without this, each call into the compiler would start a thread of its own.
    with_large_stack(|| {
        let mut outcome = Outcome::default();
        if let Err(failure) = line.command.execute(format, &mut outcome) {
            outcome.fail(failure);
        }
        print::print(&outcome, format)
    })
}
