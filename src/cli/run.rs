//! `csa run`

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use clap::Args;

use super::cluster::ClusterFlags;
use super::compiling::{CompileFlags, needs_source};
use super::conclude::conclude;
use super::flags::{ARGUMENT_FORMS, DataFlags};
use super::outcome::{Failure, Outcome};
use super::progress::Progress;
use super::supervisor::RunFlags;
use crate::api::pipeline::compile::{Design, compile, decode};
use crate::api::internal::verify::{Ending, verify};
use crate::io::data::{Destination, read_binary};
use crate::ir::Kernel;
use crate::ir::eval::Limits;
use crate::machine::config::Circuit;
use crate::sim::host::{Context, RunOptions, Stop, copy_arguments};

use crate::base::source::Diagnostic;
use crate::base::value::{Data, ExceptionKind};

const EXAMPLES: &str = "\
Examples:
  csa run dot.csa a=[1,2,3] b=random:3
  csa run sobel.csa image=@photo.png --out edges=edges.png
  csa run sobel.csab image=@photo.png --json
  csa run gemm.csa a=random:64x64 b=random:64x64 --set memory.banks=4
  csa run collatz.csa limit=1000 --extract-at 5000 --snapshot half.csas
  csa run halo.csa steps=10 grid=random:64x64 --nodes 8 --transfer direct";

/// Run a program or a configuration on the emulator
#[derive(Args)]
#[command(after_help = format!("{ARGUMENT_FORMS}\n\n{EXAMPLES}"))]
pub struct Run {
    /// A program (.csa), a graph (.dfg) or a configuration (.csab)
    file: PathBuf,
    #[command(flatten)]
    data: DataFlags,
    #[command(flatten)]
    running: RunFlags,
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
    cluster: ClusterFlags,
    #[command(flatten)]
    compiling: CompileFlags,
}

/// All that a run starts from.
struct Launch {
    circuit: Circuit,
    arguments: Vec<Data>,
    files: Vec<Destination>,
    /// For `--verify`.
    reference: Option<Kernel>,
}

impl Run {
    pub fn execute(&self, outcome: &mut Outcome) -> Result<(), Failure> {
        let supervisor = self.running.prepare(&self.file, &self.data.output)?;
        let options = RunOptions {
            jitter: self.jitter,
            cluster: self.cluster.shape()?,
        };
        let is_configuration = self
            .file
            .extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case("csab"));
        let Launch {
            circuit,
            arguments,
            files,
            reference,
        } = if is_configuration {
            self.load(outcome)?
        } else {
            self.build(outcome)?
        };
        let reference = reference
            .map(|kernel| copy_arguments(&arguments).map(|copy| (kernel, copy)))
            .transpose()?;

        let started = Instant::now();
        let mut context = Context::launch(Arc::new(circuit), arguments, options)?;
        let stop = supervisor.drive(&mut context, started, outcome)?;
        if let Some((kernel, arguments)) = reference {
            self.compare(&kernel, arguments, &context, &stop, outcome)?;
        }
        conclude(&context, stop, &files, outcome)
    }

    fn compare(
        &self,
        kernel: &Kernel,
        arguments: Vec<Data>,
        context: &Context,
        stop: &Stop,
        outcome: &mut Outcome,
    ) -> Result<(), Failure> {
        let limits = Limits {
            stack_calls: context.circuit().fabric.memory.stack_calls.into(),
            ..Limits::default()
        };
        let machine = (&limits, context.nodes().count() as u32);
        let against_eval = |ending: Ending| {
            verify(
                kernel,
                arguments,
                ending,
                machine,
                self.compiling.effort.fast_math,
            )
        };
        let is_the_hosts_doing = |kind| {
            kind == ExceptionKind::SoftError
                || kind == ExceptionKind::MemoryFault && self.running.revoke.is_some()
        };
        let difference = match stop {
            _ if context.counters().supplied > 0 => {
                outcome.progress.push(
                    "the run is not verified, since `eval` takes no supplied values".to_owned(),
                );
                return Ok(());
            }
            Stop::Finished => against_eval(Ending::Finished(
                context
                    .nodes()
                    .map(Context::results)
                    .collect::<Result<_, _>>()?,
            )),
            Stop::Exception(raised) if !is_the_hosts_doing(raised.kind) => {
                against_eval(Ending::Raised(raised.kind))
            }
            Stop::Exception(_) | Stop::Paused | Stop::Deadlock(_) => return Ok(()),
        };
        match difference {
            Some(error) if error.is_error() => return Err(error.into()),
            Some(warning) => outcome.diagnostics.push(warning),
            None => outcome
                .progress
                .push("the fabric agrees with `eval`".to_owned()),
        }
        Ok(())
    }

    fn build(&self, outcome: &mut Outcome) -> Result<Launch, Failure> {
        let (started, options) = (Instant::now(), self.compiling.options(outcome)?);
        let (design, _) = self.compiling.design(&self.file, outcome)?;
        let (signature, reference) = match &design {
            Design::Kernel(kernel) => (&kernel.signature, self.verify.then(|| kernel.clone())),
            Design::Graph(_) if self.verify => return Err(needs_source("--verify").into()),
            Design::Graph(graph) => (&graph.signature, None),
        };
        let reading = started.elapsed();
        // A wrong argument should not have to wait for the mapper.
        let (arguments, files) = self.data.prepare(signature, outcome)?;

        let started = Instant::now();
        let _progress = Progress::spinner("mapping");
        let circuit = compile(design, &options, &outcome.sources, !self.unmapped)?
            .circuit(options.fabric, &outcome.sources)?;
        outcome.record_time("compile", reading + started.elapsed());
        Ok(Launch {
            circuit,
            arguments,
            files,
            reference,
        })
    }

    fn load(&self, outcome: &mut Outcome) -> Result<Launch, Failure> {
        let file = self.file.display();
        if let Some(flag) = self
            .compiling
            .first_given()
            .or(self.unmapped.then_some("--unmapped"))
            .or(self.verify.then_some("--verify"))
        {
            let message = format!(
                "`{flag}` cannot apply to `{file}`, which is already compiled and holds its own fabric"
            );
            return Err(Diagnostic::error("already-built", message)
                .help("run the `.csa` file, or build it again")
                .into());
        }
        let started = Instant::now();
        let circuit = read_binary(&self.file, |bytes| decode(&bytes))?;
        outcome.record_time("compile", started.elapsed());
        outcome.sources = circuit.sources.clone();
        let (arguments, files) = self.data.prepare(&circuit.graph.signature, outcome)?;
        Ok(Launch {
            circuit,
            arguments,
            files,
            reference: None,
        })
    }
}
