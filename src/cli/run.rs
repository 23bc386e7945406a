//! `csa run`: compiles a program or loads a configuration, and runs it on the emulator.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;

use super::cluster::ClusterFlags;
use super::compiling::{CompileFlags, mapping};
use super::conclude::conclude;
use super::files::{Files, Input};
use super::flags::{ARGUMENT_FORMS, DataFlags, RunData, first_given};
use super::format::Format;
use super::interrupt::Interrupt;
use super::outcome::{Failure, Outcome, Phase};
use super::printed::Printed;
use super::progress::Progress;
use super::supervisor::RunFlags;
use super::verilator::needs_emulator;
use crate::api::internal::verify::{Reference, Verdict};
use crate::api::internal::verilog::check_installed;
use crate::api::internal::{Diagnostic, RunOptions};
use crate::api::{Configuration, Stop};

const EXAMPLES: &str = "\
Examples:
  csa run dot.csa a=[1,2,3] b=random:3
  csa run sobel.csa image=@photo.png --out edges=edges.png
  csa run sobel.csab image=@photo.png --json
  csa run gemm.csa a=random:64x64 b=random:64x64 --set memory.banks=4
  csa run collatz.csa limit=1000 --extract-at 5000 --snapshot half.csas
  csa run halo.csa steps=10 a=random:64x64 --nodes 8 --transfer direct";

/// Run a program or a configuration on the emulator
#[derive(Args)]
#[command(after_help = format!("{ARGUMENT_FORMS}\n\n{EXAMPLES}"))]
pub struct Run {
    /// A program (.csa or .c), a graph (.dfg) or a configuration (.csab)
    file: PathBuf,
    #[command(flatten)]
    data: DataFlags,
    #[command(flatten)]
    running: RunFlags,
    /// Skip placement: run the graph that is compiled for the fabric, with no routing delay and all
    /// the buffers that it asks for, even if it does not fit
    #[arg(long, help_heading = "Running")]
    unmapped: bool,
    /// Stall operators and memory at random, which must not change any result
    #[arg(long, value_name = "SEED", help_heading = "Running")]
    jitter: Option<u64>,
    /// Start with the arguments in the cache, as far as they fit
    #[arg(long, help_heading = "Running")]
    warm: bool,
    /// Evaluate the program too, and make a difference an error
    #[arg(long, help_heading = "Running")]
    verify: bool,
    /// With `--engine verilator`, save the input of the test bench
    #[arg(long, value_name = "FILE", help_heading = "Running")]
    stimulus: Option<PathBuf>,
    #[command(flatten)]
    cluster: ClusterFlags,
    #[command(flatten)]
    compiling: CompileFlags,
}

/// All that a run starts from.
struct Launch {
    configuration: Configuration,
    data: RunData,
    /// What `--verify` compares the run with.
    reference: Option<Reference>,
}

impl Run {
    pub fn execute(&self, format: Format, outcome: &mut Outcome) -> Result<(), Failure> {
        outcome.printed = Printed::new(format);
        let output = &self.data.output;
        self.check_engine()?;
        let supervisor = self.running.prepare(&self.file, output, self.files())?;
        // The design is one node by itself, so it needs no cluster of one.
        let cluster = self.cluster.shape()?;
        let options = RunOptions {
            jitter: self.jitter,
            cluster: cluster.filter(|_| !self.running.uses_verilator()),
            is_warm: self.warm,
        };
        let Launch {
            configuration,
            data,
            reference,
        } = if self.file_is_configuration() {
            self.load(outcome)?
        } else {
            self.compile(outcome)?
        };
        // The run takes over its arguments and may change them, so `eval` needs a copy.
        let arguments_for_eval = match reference {
            Some(_) => Some(data.arguments.try_clone()?),
            None => None,
        };

        let started = Instant::now();
        let mut run = configuration.launch_with(data.arguments, options)?;
        if self.verify {
            run.start_digest();
        }
        // Signals stay caught until the snapshot or the results are written.
        let interrupt = Interrupt::catch();
        if self.running.uses_verilator() {
            supervisor.simulate(&mut run, self.stimulus.as_deref(), &interrupt, outcome)?;
            outcome.record_time(Phase::Emulate, started.elapsed());
        } else {
            supervisor.drive(&mut run, started, &interrupt, outcome)?;
        }
        if let Some((reference, arguments)) = reference.zip(arguments_for_eval)
            && run.stop() != Stop::Paused
        {
            let verdict = interrupt.suspend(|| reference.compare(&run, arguments))?;
            report_verdict(verdict, outcome)?;
        }
        conclude(&run, &data.outputs, outcome)
    }

    /// Finds out before compiling whether the flags go with the engine.
    fn check_engine(&self) -> Result<(), Failure> {
        if !self.running.uses_verilator() {
            let message = "`--stimulus` needs `--engine verilator`";
            return match self.stimulus {
                Some(_) => Err(Diagnostic::error("no-verilog", message).into()),
                None => Ok(()),
            };
        }
        let has_peers = self.cluster.shape()?.is_some_and(|shape| shape.nodes > 1);
        let own = first_given([("--jitter", self.jitter.is_some()), ("--nodes", has_peers)]);
        if let Some(flag) = own.or(self.running.first_for_emulator()) {
            return Err(needs_emulator(flag).into());
        }
        check_installed()?;
        Ok(())
    }

    fn files(&self) -> Files {
        let mut files = Files::default();
        files.read(Input::Program, [&self.file]);
        files.write("--stimulus", &self.stimulus);
        self.data.list_files(&mut files);
        self.cluster.list_files(&mut files);
        self.compiling.list_files(&mut files);
        files
    }

    fn file_is_configuration(&self) -> bool {
        let extension = self.file.extension().unwrap_or_default();
        extension.eq_ignore_ascii_case("csab")
    }

    fn compile(&self, outcome: &mut Outcome) -> Result<Launch, Failure> {
        let started = Instant::now();
        let program = self.compiling.analyse(&self.file, outcome)?;
        if self.verify {
            program.require_source("--verify")?;
        }
        let time_in_front_end = started.elapsed();
        // The arguments are read first, so that a wrong one is reported without a wait for mapping.
        let data = self.data.prepare(&program.signature(), outcome)?;

        let started = Instant::now();
        let _progress = Progress::spinner("mapping");
        let configuration = program.compile_as(mapping(self.unmapped), &mut outcome.pass_dumps)?;
        outcome.record_time(Phase::Compile, time_in_front_end + started.elapsed());
        outcome.add_warnings(configuration.warnings());
        self.compiling
            .report_remarks(configuration.remarks(), outcome);
        let reference = self.verify.then(|| Reference {
            program,
            revokes_buffer: self.running.revokes_buffer(),
        });
        Ok(Launch {
            configuration,
            data,
            reference,
        })
    }

    fn load(&self, outcome: &mut Outcome) -> Result<Launch, Failure> {
        self.refuse_compiling_flags()?;
        let started = Instant::now();
        let configuration = Configuration::load(&self.file)?;
        outcome.record_time(Phase::Compile, started.elapsed());
        outcome.sources = configuration.sources().clone();
        let data = self.data.prepare(&configuration.signature(), outcome)?;
        Ok(Launch {
            configuration,
            data,
            reference: None,
        })
    }

    fn refuse_compiling_flags(&self) -> Result<(), Diagnostic> {
        let flag = match self.compiling.first_given() {
            Some(flag) => flag,
            None if self.unmapped => "--unmapped",
            None if self.verify => "--verify",
            None => return Ok(()),
        };
        let file = self.file.display();
        let message = format!(
            "`{flag}` cannot apply to `{file}`, which is already compiled and holds its own fabric"
        );
        let error = Diagnostic::error("already-built", message);
        Err(error.help("run the `.csa` file, or build it again"))
    }
}

fn report_verdict(verdict: Verdict, outcome: &mut Outcome) -> Result<(), Diagnostic> {
    match verdict {
        Verdict::Agrees => outcome.remark("the fabric agrees with `eval`"),
        Verdict::Differs(error) if error.is_error() => return Err(error),
        Verdict::Differs(warning) => outcome.diagnostics.push(warning),
        Verdict::HasSuppliedValues => {
            outcome.remark("the run is not verified, since `eval` takes no supplied values");
        }
        Verdict::NothingToCompare => {}
    }
    Ok(())
}
