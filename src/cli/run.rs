//! `csa run`

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use clap::{Args, ValueEnum};

use super::compiling::{CompileFlags, needs_source};
use super::flags::{ARGUMENT_FORMS, DataFlags};
use super::outcome::{Failure, Outcome};
use super::running::conclude;
use crate::config::Circuit;
use crate::driver::compile::{Design, compile, decode};
use crate::driver::verify::{Ending, verify};
use crate::host::{Context, RunOptions, Stop};
use crate::ir::Kernel;
use crate::ir::eval::Limits;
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
    /// A program (.csa), a graph (.dfg) or a configuration (.csab)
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
    /// Evaluate the program too, and make a difference an error
    #[arg(long, help_heading = "Running")]
    verify: bool,
    #[command(flatten)]
    compiling: CompileFlags,
}

impl Run {
    pub fn execute(&self, outcome: &mut Outcome) -> Result<(), Failure> {
        let started = Instant::now();
        let is_configuration = self.file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("csab"));
        let (circuit, kernel) = if is_configuration { (self.load(outcome)?, None) } else { self.build(outcome)? };
        let circuit = Arc::new(circuit);
        outcome.record_time("compile", started.elapsed());
        let (arguments, files) = self.data.prepare(&circuit.graph.signature, outcome)?;
        let reference = kernel.map(|kernel| (kernel, arguments.clone()));

        let started = Instant::now();
        let mut context = Context::launch(circuit.clone(), arguments, RunOptions { jitter: self.jitter })?;
        let stop = context.run(self.max_cycles.unwrap_or(u64::MAX));
        outcome.record_time("emulate", started.elapsed());
        if let Some((kernel, arguments)) = reference {
            let limits = Limits { stack_calls: circuit.fabric.memory.stack_calls.into(), ..Limits::default() };
            let against_eval = |ending: Ending| verify(&kernel, arguments, ending, &limits, self.compiling.fast_math);
            let difference = match &stop {
                Stop::Finished => {
                    let (result, arguments) = context.results()?;
                    against_eval(Ending::Finished { result: &result, arguments: &arguments })
                }
                Stop::Exception(exception) => against_eval(Ending::Raised(exception.kind)),
                Stop::Paused | Stop::Deadlock(_) => return conclude(&context, &circuit, stop, &files, outcome),
            };
            match difference {
                Some(error) if error.is_error() => return Err(error.into()),
                Some(warning) => outcome.diagnostics.push(warning),
                None => outcome.progress.push("the fabric agrees with `eval`".to_owned()),
            }
        }
        conclude(&context, &circuit, stop, &files, outcome)
    }

    /// The circuit, and the kernel if it is to be evaluated.
    fn build(&self, outcome: &mut Outcome) -> Result<(Circuit, Option<Kernel>), Failure> {
        let options = self.compiling.options(outcome)?;
        let (design, _) = self.compiling.design(&self.file, outcome)?;
        let reference = match (&design, self.verify) {
            (Design::Kernel(kernel), true) => Some(kernel.clone()),
            (Design::Graph(_), true) => return Err(needs_source("--verify").into()),
            (_, false) => None,
        };
        let compiled = compile(design, &options, &outcome.sources, !self.unmapped)?;
        let circuit = match compiled.configuration {
            Some(configuration) => decode(&configuration.encode())?,
            None => map::unmapped(compiled.graph, options.fabric, outcome.sources.clone()),
        };
        Ok((circuit, reference))
    }

    fn load(&self, outcome: &mut Outcome) -> Result<Circuit, Failure> {
        let file = self.file.display();
        if let Some(flag) =
            self.compiling.first_given().or(self.unmapped.then_some("--unmapped")).or(self.verify.then_some("--verify"))
        {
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
