//! `csa eval`: runs a program on the reference evaluator, with no fabric.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::Instant;

use clap::Args;

use super::cluster::node_count;
use super::files::{Files, Input, require_source};
use super::flags::{ARGUMENT_FORMS, DataFlags, SourceFlags};
use super::format::Format;
use super::interrupt::clean_up_on_signal;
use super::outcome::{ExceptionReport, Failure, Outcome, Phase};
use super::printed::Printed;
use crate::api::internal::{EvalFailure, Passage, Status};

const EXAMPLES: &str = "\
Examples:
  csa eval dot.csa a=[1,2,3] b=random:3
  csa eval sobel.csa image=@photo.png --out edges=edges.png
  csa eval kernels.csa --entry blur --args inputs.json --json";

/// Evaluate a program step by step: the reference for what it means
#[derive(Args)]
#[command(after_help = format!("{ARGUMENT_FORMS}\n\n{EXAMPLES}"))]
pub struct Eval {
    /// The program's source
    file: PathBuf,
    #[command(flatten)]
    data: DataFlags,
    #[command(flatten)]
    source: SourceFlags,
    /// Evaluate it on this many nodes of a cluster
    #[arg(long, value_name = "N", value_parser = node_count, help_heading = "Program")]
    nodes: Option<u32>,
}

impl Eval {
    pub fn execute(&self, format: Format, outcome: &mut Outcome) -> Result<(), Failure> {
        outcome.printed = Printed::new(format);
        let started = Instant::now();
        require_source(&self.file)?;
        let program = self.source.compiler(outcome).analyse_file(&self.file)?;
        outcome.add_program(&program);
        outcome.record_time(Phase::Compile, started.elapsed());
        let mut files = Files::default();
        files.read(Input::Program, program.sources().names());
        self.data.list_files(&mut files);
        files.check()?;
        let signature = program.signature();
        let data = self.data.prepare(&signature, outcome)?;

        let started = Instant::now();
        let nodes = self.nodes.unwrap_or(1);
        let printed = &mut outcome.printed;
        printed.waiting.resize(nodes as usize, Vec::new());
        let watcher = &mut |rank, lines: &[Passage]| {
            printed.add(rank as usize, lines);
            if printed.is_in_vain(&files) {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        };
        let evaluated = program.evaluate(data.arguments, nodes, watcher);
        outcome.record_time(Phase::Emulate, started.elapsed());
        match evaluated {
            Ok(mut nodes) => {
                clean_up_on_signal();
                outcome.set_results(&signature, nodes.remove(0), &data.outputs);
                if self.nodes.is_some() {
                    outcome.set_peer_results(&signature, nodes);
                }
            }
            Err(EvalFailure::Exception(exception)) => outcome.raise(ExceptionReport {
                exception,
                on_fabric: None,
            }),
            Err(EvalFailure::Deadlock(error)) => {
                outcome.status = Status::Deadlock;
                outcome.diagnostics.push(error);
            }
            Err(EvalFailure::Interrupted) => {}
            Err(EvalFailure::NotSource(error)) => return Err(error.into()),
        }
        Ok(())
    }
}
