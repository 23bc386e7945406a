//! The flags that say how to compile. They become the settings of a [`Compiler`].

use std::path::Path;

use clap::{Args, ValueEnum};
use serde_json::json;

use super::files::Files;
use super::flags::{SourceFlags, first_given, pair, warn_of_repeats};
use super::outcome::{Failure, Outcome};
use crate::api::internal::{Mapping, describe_passes};
use crate::api::{Compiler, OptLevel, Phasing, Program, Remark};

#[derive(Clone, Copy, ValueEnum)]
pub enum LevelFlag {
    /// Plain lowering, with no optimisation
    #[value(name = "0")]
    None,
    /// No unrolling or lanes beyond those that the program asks for
    #[value(name = "s")]
    Size,
    /// As fast as will fit (the default)
    #[value(name = "2", aliases = ["1", "3"])]
    Speed,
}

#[derive(Clone, Copy, ValueEnum)]
enum PhasesFlag {
    /// Split the program where it must be, and where that makes it faster (the default)
    Auto,
    /// Keep it in one configuration, or say what is short
    One,
}

/// The flags of `build` and `run`.
#[derive(Args)]
#[command(next_help_heading = "Compiling")]
pub struct CompileFlags {
    /// A built-in fabric (see `csa fabric list`) or a TOML file [default: default]
    #[arg(long, value_name = "NAME|FILE")]
    fabric: Option<String>,
    /// Override a key of the fabric, such as memory.model=fixed
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = pair)]
    settings: Vec<(String, String)>,
    /// The seed for placement [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// How much to optimise
    #[arg(short = 'O', value_name = "LEVEL")]
    level: Option<LevelFlag>,
    #[command(flatten)]
    optimising: OptimiseFlags,
    /// Map into the fabric's privileged region
    #[arg(long)]
    privileged: bool,
    /// Say what was done to each loop nest, what was not and why, and what ran out first
    #[arg(long)]
    remarks: bool,
    #[command(flatten)]
    source: SourceFlags,
}

/// The flags that `sweep` has too, because they are no axis of its grid.
#[derive(Args)]
#[command(next_help_heading = "Compiling")]
pub struct OptimiseFlags {
    /// Allow float sums to be reordered, and multiplications to be fused with additions
    #[arg(long)]
    fast_math: bool,
    /// Whether the program may be split into configurations that take the fabric in turn
    #[arg(long, value_name = "HOW")]
    phases: Option<PhasesFlag>,
    /// Print the IR to standard error after each run of this pass; may be repeated
    #[arg(long, value_name = "PASS")]
    print_after: Vec<String>,
    #[arg(long, value_name = "PASS", help = SKIP_PASS_HELP, long_help = skip_pass_long_help())]
    skip_pass: Vec<String>,
}

const SKIP_PASS_HELP: &str = "Leave out this pass of the optimiser; may be repeated";

fn skip_pass_long_help() -> String {
    format!("{SKIP_PASS_HELP}\n\nPasses:\n{}", describe_passes())
}

impl OptimiseFlags {
    pub fn apply(&self, mut compiler: Compiler) -> Compiler {
        if let Some(phases) = self.phases {
            compiler = compiler.phases(match phases {
                PhasesFlag::Auto => Phasing::Auto,
                PhasesFlag::One => Phasing::One,
            });
        }
        for pass in &self.print_after {
            compiler = compiler.print_after(pass);
        }
        for pass in &self.skip_pass {
            compiler = compiler.skip_pass(pass);
        }
        compiler.fast_math(self.fast_math)
    }
}

impl CompileFlags {
    /// Reads a program or a graph, and adds its warnings to the outcome.
    pub fn analyse(&self, file: &Path, outcome: &mut Outcome) -> Result<Program, Failure> {
        self.source.check_applies_to(file)?;
        let program = self.compiler(outcome).analyse_file(file)?;
        outcome.add_program(&program);
        Ok(program)
    }

    /// Adds the optimiser's remarks to the outcome, if they were asked for.
    pub fn report_remarks(&self, remarks: &[Remark], outcome: &mut Outcome) {
        if !self.remarks {
            return;
        }
        let as_json =
            |it: &Remark| json!({"file": it.file, "line": it.line, "message": it.message});
        outcome.set_key("remarks", remarks.iter().map(as_json).collect::<Vec<_>>());
        for remark in remarks {
            outcome.remark(remark.to_string());
        }
    }

    pub fn list_files(&self, files: &mut Files) {
        if let Some(fabric) = &self.fabric {
            files.read_fabric(fabric);
        }
    }

    fn compiler(&self, outcome: &mut Outcome) -> Compiler {
        warn_of_repeats("--set", &self.settings, outcome);
        let mut compiler = self.source.compiler(outcome).privileged(self.privileged);
        if let Some(fabric) = &self.fabric {
            compiler = compiler.fabric(fabric);
        }
        for (key, value) in &self.settings {
            compiler = compiler.set(key, value);
        }
        let compiler = apply_seed_and_level(compiler, self.seed, self.level);
        self.optimising.apply(compiler)
    }

    /// Returns the first of these flags that was given.
    pub fn first_given(&self) -> Option<&'static str> {
        let flags = [
            ("--fabric", self.fabric.is_some()),
            ("--set", !self.settings.is_empty()),
            ("--seed", self.seed.is_some()),
            ("-O", self.level.is_some()),
            ("--fast-math", self.optimising.fast_math),
            ("--phases", self.optimising.phases.is_some()),
            ("--print-after", !self.optimising.print_after.is_empty()),
            ("--skip-pass", !self.optimising.skip_pass.is_empty()),
            ("--privileged", self.privileged),
            ("--remarks", self.remarks),
        ];
        self.source.first_given().or(first_given(flags))
    }
}

pub fn apply_seed_and_level(
    mut compiler: Compiler,
    seed: Option<u64>,
    level: Option<LevelFlag>,
) -> Compiler {
    if let Some(seed) = seed {
        compiler = compiler.seed(seed);
    }
    if let Some(level) = level {
        compiler = compiler.opt_level(match level {
            LevelFlag::None => OptLevel::None,
            LevelFlag::Size => OptLevel::Size,
            LevelFlag::Speed => OptLevel::Speed,
        });
    }
    compiler
}

/// Returns what the flag `--unmapped` means.
pub fn mapping(unmapped: bool) -> Mapping {
    if unmapped {
        Mapping::Unmapped
    } else {
        Mapping::Mapped
    }
}
