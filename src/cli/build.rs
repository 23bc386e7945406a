//! `csa build`

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::{Args, ValueEnum};

use super::compiling::{CompileFlags, needs_source};
use super::outcome::{Failure, Outcome};
use super::progress::Progress;
use crate::api::pipeline::compile::compile;
use crate::back::map;
use crate::base::source::Diagnostic;
use crate::io::data::replace_file;
use crate::machine::graph;
use crate::machine::graph::text::Text;

const EXAMPLES: &str = "\
Examples:
  csa build sobel.csa
  csa build sobel.csa --fabric small -Os -o tiny.csab
  csa build sobel.csa --emit dot | dot -Tsvg > sobel.svg";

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
}

/// Compile, place and route a program to a configuration
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Build {
    /// A program (.csa) or a graph (.dfg)
    file: PathBuf,
    /// Where to write [default: FILE.csab, or standard output with --emit]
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
        let (started, options) = (Instant::now(), self.compiling.options(outcome)?);
        let (design, names) = self.compiling.design(&self.file, outcome)?;
        let _progress = Progress::spinner("mapping");
        let compiled = compile(
            design,
            &options,
            &outcome.sources,
            matches!(self.emit, Some(Stage::Placement) | None),
        )?;
        let bytes = match (self.emit, &compiled.configuration) {
            (None, Some(configuration)) => configuration.encode(),
            (_, Some(configuration)) => map::picture(configuration)?.into_bytes(),
            (Some(Stage::Ir), _) => compiled
                .ir
                .ok_or_else(|| needs_source("--emit ir"))?
                .function
                .to_string()
                .into_bytes(),
            (Some(Stage::Dot), _) => graph::dot(&compiled.graph, &outcome.sources).into_bytes(),
            _ => Text {
                graph: &compiled.graph,
                names: &names,
            }
            .to_string()
            .into_bytes(),
        };
        let operators = compiled.graph.operator_count();
        outcome
            .keys
            .insert("operators".to_owned(), operators.into());
        outcome.record_time("compile", started.elapsed());
        match self.output.clone().or_else(|| {
            self.emit
                .is_none()
                .then(|| self.file.with_extension("csab"))
        }) {
            Some(path) => {
                self.write(&path, &bytes)?;
                outcome
                    .progress
                    .push(format!("wrote {} ({operators} operators)", path.display()));
            }
            None => outcome.text(&String::from_utf8_lossy(&bytes)),
        }
        Ok(())
    }

    fn write(&self, path: &Path, bytes: &[u8]) -> Result<(), Diagnostic> {
        if path
            .canonicalize()
            .is_ok_and(|path| self.file.canonicalize().is_ok_and(|source| source == path))
        {
            let message = format!("the output would replace the program `{}`", path.display());
            return Err(Diagnostic::error("cannot-write", message).help("give `-o` another name"));
        }
        replace_file(path, |out| out.write_all(bytes))
    }
}
