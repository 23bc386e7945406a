//! `csa build`: compiles a program to a `.csab` file, or prints one stage of the compiler.

use std::io::Write;
use std::path::PathBuf;
use std::time::Instant;

use clap::{Args, ValueEnum};

use super::compiling::CompileFlags;
use super::files::{Files, Input};
use super::interrupt::clean_up_on_signal;
use super::outcome::{Failure, Outcome, Phase};
use super::progress::Progress;
use crate::api::Program;
use crate::api::internal::emit::Artifact;
use crate::api::internal::{Mapping, replace_file};

const EXAMPLES: &str = "\
Examples:
  csa build sobel.csa
  csa build sobel.csa --fabric small -Os -o tiny.csab
  csa build sobel.csa --emit dot | dot -Tsvg > sobel.svg
  csa build sobel.csa --emit verilog -o sobel-verilog";

#[derive(Clone, Copy, ValueEnum)]
enum Stage {
    /// The optimised intermediate form
    Ir,
    /// The dataflow graph, as .dfg text
    Graph,
    /// The dataflow graph, for Graphviz
    Dot,
    /// Where each operator sits in the grid
    Placement,
    /// The configured circuit, as a folder of SystemVerilog
    Verilog,
}

/// Compile, place and route a program to a configuration
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Build {
    /// A program (.csa or .c) or a graph (.dfg)
    file: PathBuf,
    /// Where to write [default: FILE.csab; with --emit, standard output or the folder FILE-verilog]
    #[arg(short, long, value_name = "OUT", help_heading = "Output")]
    output: Option<PathBuf>,
    /// Print a stage of the compiler, and make no configuration
    #[arg(long, value_name = "STAGE", help_heading = "Output")]
    emit: Option<Stage>,
    #[command(flatten)]
    compiling: CompileFlags,
}

impl Build {
    pub fn execute(&self, outcome: &mut Outcome) -> Result<(), Failure> {
        let started = Instant::now();
        let program = self.compiling.analyse(&self.file, outcome)?;
        let Some(artifact) = self.artifact() else {
            return self.export_verilog(&program, started, outcome);
        };
        let mut files = Files::default();
        files.read(Input::Program, program.sources().names());
        self.compiling.list_files(&mut files);
        files.write("-o", self.output_path());
        files.check()?;

        let _progress = Progress::spinner("mapping");
        let emitted = program.emit(artifact, &mut outcome.pass_dumps)?;
        outcome.add_warnings(&emitted.warnings);
        self.compiling.report_remarks(&emitted.remarks, outcome);
        let operators = emitted.operators;
        outcome.set_key("operators", operators);
        outcome.record_time(Phase::Compile, started.elapsed());

        match self.output_path() {
            Some(path) => {
                clean_up_on_signal();
                replace_file(&path, |out| out.write_all(&emitted.bytes))?;
                outcome.remark(format!("wrote {} ({operators} operators)", path.display()));
            }
            None => outcome.set_text(&String::from_utf8_lossy(&emitted.bytes)),
        }
        Ok(())
    }

    fn export_verilog(
        &self,
        program: &Program,
        started: Instant,
        outcome: &mut Outcome,
    ) -> Result<(), Failure> {
        let _progress = Progress::spinner("mapping");
        let configuration = program.compile_as(Mapping::Mapped, &mut outcome.pass_dumps)?;
        outcome.add_warnings(configuration.warnings());
        self.compiling
            .report_remarks(configuration.remarks(), outcome);

        let folder = self.output.clone().unwrap_or_else(|| {
            let mut name = self.file.with_extension("").into_os_string();
            name.push("-verilog");
            name.into()
        });
        clean_up_on_signal();
        let operators = configuration.write_verilog(&folder)?;
        outcome.set_key("operators", operators);
        outcome.record_time(Phase::Compile, started.elapsed());
        outcome.remark(format!(
            "wrote {} ({operators} operators)",
            folder.display()
        ));
        if !configuration.has_fixed_memory() {
            outcome.remark(
                "this circuit is laid out for a cache; to get the one that `--engine verilator` \
                 runs, add `--set memory.model=fixed`",
            );
        }
        Ok(())
    }

    /// Returns `None` for Verilog, which is a folder of files.
    fn artifact(&self) -> Option<Artifact> {
        match self.emit {
            Some(Stage::Ir) => Some(Artifact::Ir),
            Some(Stage::Graph) => Some(Artifact::Graph),
            Some(Stage::Dot) => Some(Artifact::Dot),
            Some(Stage::Placement) => Some(Artifact::Placement),
            Some(Stage::Verilog) => None,
            None => Some(Artifact::Configuration),
        }
    }

    /// Returns `None` for standard output.
    fn output_path(&self) -> Option<PathBuf> {
        match (&self.output, self.emit) {
            (Some(path), _) => Some(path.clone()),
            (None, Some(_)) => None,
            (None, None) => Some(self.file.with_extension("csab")),
        }
    }
}
