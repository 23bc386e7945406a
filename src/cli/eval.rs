//! `csa eval`

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;

use super::cluster::node_count;
use super::flags::{ARGUMENT_FORMS, DataFlags, SourceFlags, read_program};
use super::outcome::{Failure, Outcome, Raised, Status};
use crate::api::pipeline::front;
use crate::base::source::Diagnostic;
use crate::ir::eval::{self, Exception, Limits, Stop};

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
    pub fn execute(&self, outcome: &mut Outcome) -> Result<(), Failure> {
        let (started, program) = (Instant::now(), read_program(&self.file)?);
        let kernel = front::kernel(
            &program,
            &self.source.options(),
            &mut outcome.sources,
            &mut outcome.diagnostics,
        );
        let kernel = kernel.ok_or_else(Failure::default)?;
        outcome.record_time("compile", started.elapsed());
        let (arguments, files) = self.data.prepare(&kernel.signature, outcome)?;

        let started = Instant::now();
        let end = eval::run(
            &kernel,
            arguments,
            &Limits::default(),
            self.nodes.unwrap_or(1),
        );
        outcome.record_time("emulate", started.elapsed());
        match end {
            Ok(nodes) => {
                let mut ends = nodes.into_iter().map(|node| (node.result, node.arguments));
                let (result, arguments) = ends.next().expect("there is a node");
                outcome.finish(&kernel.signature, result, arguments, &files);
                if self.nodes.is_some() {
                    outcome.finish_peers(&kernel.signature, ends);
                }
            }
            Err(Stop::Deadlock(deadlock)) => {
                outcome.status = Status::Deadlock;
                outcome.diagnostics.push(
                    Diagnostic::error("deadlock", deadlock.message)
                        .label(deadlock.span, "it waits here"),
                );
            }
            Err(Stop::Exception(exception)) => outcome.raise(exception.into()),
            Err(Stop::StepLimit) => unreachable!("no run lives to take 2^64 steps"),
        }
        Ok(())
    }
}

impl From<Exception> for Raised {
    fn from(
        Exception {
            kind,
            message,
            span,
            other,
            node,
        }: Exception,
    ) -> Raised {
        Raised {
            kind,
            message,
            span: Some(span),
            other,
            node,
            keys: Default::default(),
            notes: Vec::new(),
        }
    }
}
