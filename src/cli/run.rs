//! `csa run`

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use clap::{Args, ValueEnum};

use super::compiling::CompileFlags;
use super::flags::{ARGUMENT_FORMS, DataFlags};
use super::outcome::{Failure, Outcome};
use super::running::conclude;
use crate::config::Circuit;
use crate::driver::compile::{compile, configure, decode};
use crate::host::{Context, RunOptions};
use crate::map;
use crate::source::Diagnostic;

const EXAMPLES: &str = "\
Examples:
  csa run dot.csa a=[1,2,3] b=random:3
  csa run sobel.csa image=@photo.png --out edges=edges.png
  csa run sobel.csab image=@photo.png --json
  csa run gemm.csa a=random:64x64 b=random:64x64 --set memory.banks=4";

#[derive(Clone, Copy, ValueEnum)]
enum Engine {
    Auto,
    Interpreter,
}

/// Run a program or a configuration on the emulator
#[derive(Args)]
#[command(after_help = format!("{ARGUMENT_FORMS}\n\n{EXAMPLES}"))]
pub struct Run {
    /// A program (.csa) or a configuration (.csab)
    file: PathBuf,
    #[command(flatten)]
    data: DataFlags,
    /// Stop after this many cycles
    #[arg(long, value_name = "N", help_heading = "Running")]
    max_cycles: Option<u64>,
    /// Which engine steps the fabric
    #[arg(long, default_value = "auto", help_heading = "Running")]
    engine: Engine,
    /// Skip placement: no limit on PEs, no routing delay, and all the buffers that the graph asks for
    #[arg(long, help_heading = "Running")]
    unmapped: bool,
    /// Stall operators and memory at random, which must not change any result
    #[arg(long, value_name = "SEED", help_heading = "Running")]
    jitter: Option<u64>,
    #[command(flatten)]
    compiling: CompileFlags,
}

impl Run {
    pub fn execute(&self, outcome: &mut Outcome) -> Result<(), Failure> {
        let started = Instant::now();
        let is_configuration = self.file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("csab"));
        let circuit = Arc::new(if is_configuration { self.load(outcome)? } else { self.build(outcome)? });
        outcome.record_time("compile", started.elapsed());
        let (arguments, files) = self.data.prepare(&circuit.graph.signature, outcome)?;

        let started = Instant::now();
        let mut context = Context::launch(circuit.clone(), arguments, RunOptions { jitter: self.jitter })?;
        let stop = context.run(self.max_cycles.unwrap_or(u64::MAX));
        outcome.record_time("emulate", started.elapsed());
        conclude(&context, &circuit, stop, &files, outcome)
    }

    fn build(&self, outcome: &mut Outcome) -> Result<Circuit, Failure> {
        let options = self.compiling.options(outcome)?;
        let graph = compile(self.compiling.kernel(&self.file, outcome)?, &options)?.graph;
        if self.unmapped {
            return Ok(map::unmapped(graph, options.fabric, outcome.sources.clone()));
        }
        Ok(decode(&configure(&graph, &options, &outcome.sources)?.encode())?)
    }

    fn load(&self, outcome: &mut Outcome) -> Result<Circuit, Failure> {
        let file = self.file.display();
        if let Some(flag) = self.compiling.first_given().or(self.unmapped.then_some("--unmapped")) {
            let message =
                format!("`{flag}` cannot apply to `{file}`, which is already compiled and holds its own fabric");
            return Err(Diagnostic::error("already-built", message)
                .help("run the `.csa` file, or build it again")
                .into());
        }
        let unreadable = |why| Diagnostic::error("cannot-read", format!("`{file}` cannot be read: {why}"));
        let in_file = |problem: Diagnostic| Diagnostic { message: format!("`{file}`: {}", problem.message), ..problem };
        let circuit = decode(&std::fs::read(&self.file).map_err(unreadable)?).map_err(in_file)?;
        outcome.sources = circuit.sources.clone();
        Ok(circuit)
    }
}
