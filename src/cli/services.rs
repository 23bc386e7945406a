//! The flags for the runtime services that `run`, `resume` and `share` all have.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::conclude::outcome_of;
use super::files::{Files, Input};
use super::flags::first_given;
use super::outcome::{Failure, Outcome};
use super::snapshots::{self, quote, quote_path};
use crate::api::internal::{Passage, Status, check_writable};
use crate::api::{Engine, Run, Snapshot};

#[derive(Args)]
#[command(next_help_heading = "Running")]
pub struct ServiceFlags {
    /// Stop when this many cycles have run in all
    #[arg(long, value_name = "N")]
    pub max_cycles: Option<u64>,
    /// Which engine steps the fabric; `auto` starts in the interpreter, and compiles once that pays,
    /// and `verilator` simulates the exported Verilog
    #[arg(long, default_value = "auto", value_parser = engine_names())]
    engine: EngineChoice,
    /// Run the nodes of a cluster on at most this many threads [default: one for each processor]
    #[arg(long, value_name = "N")]
    host_threads: Option<NonZeroUsize>,
    /// At an exception: stop, stop and save a snapshot, or give a division, conversion or load this
    /// result
    #[arg(
        long,
        value_name = "abort|extract|supply=VALUE",
        default_value = "abort",
        value_parser = on_exception
    )]
    pub on_exception: OnException,
    /// Keep this privileged context running alongside
    #[arg(long, value_name = "FILE.csas")]
    beside: Option<PathBuf>,
    /// Save the privileged context when the command ends
    #[arg(long, value_name = "FILE")]
    beside_snapshot: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq)]
enum EngineChoice {
    Emulator(Engine),
    Verilator,
}

fn engine_names() -> impl TypedValueParser<Value = EngineChoice> {
    let names = PossibleValuesParser::new(["auto", "interpreter", "jit", "verilator"]);
    names.map(|name| match name.as_str() {
        "interpreter" => EngineChoice::Emulator(Engine::Interpreter),
        "jit" => EngineChoice::Emulator(Engine::Jit),
        "verilator" => EngineChoice::Verilator,
        _ => EngineChoice::Emulator(Engine::Auto),
    })
}

#[derive(Clone, PartialEq)]
pub enum OnException {
    Abort,
    Extract,
    /// Holds the value as it was written.
    Supply(String),
}

fn on_exception(word: &str) -> Result<OnException, String> {
    match (word, word.strip_prefix("supply=")) {
        ("abort", _) => Ok(OnException::Abort),
        ("extract", _) => Ok(OnException::Extract),
        (_, Some(value)) if !value.is_empty() => Ok(OnException::Supply(value.to_owned())),
        _ => Err("write `abort`, `extract` or `supply=VALUE`".to_owned()),
    }
}

impl ServiceFlags {
    pub fn list_files(&self, files: &mut Files) {
        files.read(Input::Beside, &self.beside);
        files.write("--beside-snapshot", &self.beside_snapshot);
    }

    /// Checks what can be checked before the run, and returns the privileged run of `--beside`.
    pub fn prepare(&self) -> Result<Option<Run>, Failure> {
        if let Some(path) = &self.beside_snapshot {
            check_writable(path)?;
        }
        match &self.beside {
            Some(path) => Ok(Some(Snapshot::resume_file(path)?)),
            None => Ok(None),
        }
    }

    /// Passes on the flags that change only how fast this computer runs the cycles.
    pub fn choose_engine(&self, run: &mut Run) {
        if let EngineChoice::Emulator(engine) = self.engine {
            run.set_engine(engine);
        }
        if let Some(threads) = self.host_threads {
            run.set_host_threads(threads);
        }
    }

    pub fn uses_verilator(&self) -> bool {
        self.engine == EngineChoice::Verilator
    }

    /// Returns the name of a flag that was given, and that asks for a service.
    pub fn first_given(&self) -> Option<&'static str> {
        first_given([
            ("--on-exception", self.on_exception != OnException::Abort),
            ("--beside", self.beside.is_some()),
            ("--beside-snapshot", self.beside_snapshot.is_some()),
        ])
    }

    pub fn value_to_supply(&self) -> Option<&str> {
        match &self.on_exception {
            OnException::Supply(value) => Some(value),
            OnException::Abort | OnException::Extract => None,
        }
    }

    /// Detaches the privileged run beside `run`, if there is one. Reports it, and saves it if
    /// `--beside-snapshot` is given. `lines` are those that have been taken from it.
    pub fn report_beside(&self, run: &mut Run, lines: Vec<Passage>, outcome: &mut Outcome) {
        let Some(mut privileged) = run.take_beside() else {
            return;
        };
        // This runs no cycle, but finds out whether the privileged run has ended.
        privileged.step(0);
        let mut own = outcome_of(&mut privileged, Status::Running);
        own.printed.waiting[0].splice(..0, lines);
        if let Some(path) = &self.beside_snapshot
            && let Err(error) = snapshots::save(&privileged, path, &mut own)
        {
            outcome.fail(error);
        }
        outcome.beside = Some(Box::new(own));
    }

    /// Returns the flags that a command which goes on from a snapshot needs again, each after a
    /// space.
    pub fn flags_to_repeat(&self) -> String {
        let mut flags = match &self.on_exception {
            OnException::Abort => String::new(),
            OnException::Extract => " --on-exception extract".to_owned(),
            OnException::Supply(value) => {
                format!(" --on-exception {}", quote(&format!("supply={value}")))
            }
        };
        if let Some(path) = &self.beside_snapshot {
            flags += &format!(" --beside-snapshot {}", quote_path(path));
        }
        flags
    }
}
