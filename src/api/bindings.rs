//! What the Python package needs and the public interface lacks. Any of it may still change.
//!
//! Each function calls the code that the command line uses, so the two cannot differ in what they
//! accept or in what they say.

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use super::exception::SourceException;
use super::internal::{EvalFailure, is_graph, json, needs_source};
use super::signature::Arguments;
use super::{Configuration, Error, Exception, Program, Results, Run, Signature, Stop, Warning};
use crate::base::source::{Diagnostic, Sources};
use crate::base::value::{Destination, Passage};
use crate::io::data::{self, bind_foreign};
use crate::sim::host::RunOptions;

pub use crate::io::data::Foreign;

/// The most bytes that an array may take as an argument.
pub const MAX_ARRAY_BYTES: u64 = data::MAX_BYTES;

/// The highest rank of an array.
pub const MAX_RANK: usize = crate::base::value::MAX_RANK;

/// An error, a warning or an exception, in both of the forms that the command line has for it.
pub struct Message {
    /// The text with its source lines, and with no colour.
    pub rendered: String,
    /// A JSON object with its fields.
    pub json: String,
}

impl Message {
    /// `halted` is the operator's report. It is `None` for an evaluation.
    fn of_exception(
        exception: &SourceException,
        halted: Option<&Exception>,
        sources: &Sources,
    ) -> Message {
        let diagnostic = exception.diagnostic_with(halted);
        Message {
            rendered: Error::new(vec![diagnostic], sources).to_string(),
            json: json!(json::exception(exception, halted, sources)).to_string(),
        }
    }
}

impl From<Error> for Message {
    /// The fields are those of the first error, and `diagnostics` with the errors and the warnings.
    fn from(error: Error) -> Message {
        let no_sources = Sources::default();
        let sources = error.sources().unwrap_or(&no_sources);
        let mut ordered: Vec<&Diagnostic> = error.diagnostics().iter().collect();
        ordered.sort_by_key(|found| !found.is_error());
        let all = Vec::from_iter(ordered.iter().map(|found| json::diagnostic(found, sources)));
        let mut fields = json!(all[0]);
        fields["diagnostics"] = json!(all);
        Message {
            rendered: error.to_string(),
            json: fields.to_string(),
        }
    }
}

impl From<&Warning> for Message {
    fn from(warning: &Warning) -> Message {
        let fields = json::diagnostic(warning.diagnostic(), warning.sources());
        Message {
            rendered: warning.to_string(),
            json: json!(fields).to_string(),
        }
    }
}

/// Checks that `file` is not compiled already. `source_setting` names a setting that was given, and
/// that a graph cannot take.
pub fn check_compiles(file: &Path, source_setting: Option<&str>) -> Result<(), Error> {
    if file
        .extension()
        .is_some_and(|extension| extension == "csab")
    {
        let message = format!("`{}` is already compiled", file.display());
        let problem = Diagnostic::error("not-source", message).help("read it with `csa.load`");
        return Err(Error::of(problem));
    }
    match source_setting {
        Some(setting) if is_graph(file) => Err(Error::of(needs_source(setting))),
        _ => Ok(()),
    }
}

/// Returns the error for evaluating a configuration that was read from a file.
pub fn no_source_to_evaluate() -> Error {
    let message = "`evaluate` needs a program's source, and this one is already compiled";
    Error::of(Diagnostic::error("not-source", message).help("compile the `.csa` file"))
}

/// The arguments of one call, converted and completed.
pub struct Invocation {
    arguments: Arguments,
    /// What converting them has warned of.
    pub warnings: Vec<Warning>,
}

impl Invocation {
    /// Binds arguments by position and by name, under the command line's rules.
    pub fn bind(
        signature: &Signature,
        positional: &[Foreign],
        named: &[(&str, Foreign)],
    ) -> Result<Invocation, Error> {
        let no_sources = Sources::default();
        let mut found = Vec::new();
        match bind_foreign(&signature.0, positional, named, &mut found) {
            Some(arguments) => Ok(Invocation {
                arguments: Arguments(arguments),
                warnings: Warning::all(found, &no_sources.into()),
            }),
            None => Err(Error::new(found, &no_sources)),
        }
    }

    /// Starts a run of the configuration whose signature this was bound to.
    pub fn launch(self, configuration: &Configuration) -> Result<Run, Error> {
        configuration.launch_with(self.arguments, RunOptions::default())
    }

    /// Evaluates the program whose signature this was bound to, until `stop` is set.
    pub fn evaluate(self, program: &Program, stop: &AtomicBool) -> Result<Evaluation, Error> {
        let mut printed = Printed::default();
        let nodes = 1;
        let evaluated = program.evaluate(self.arguments, nodes, &mut |_, lines| {
            printed.add(lines);
            if stop.load(Ordering::Relaxed) {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        });
        let ending = match evaluated {
            Ok(mut nodes) => Ending::Finished(nodes.remove(0)),
            Err(EvalFailure::Exception(exception)) => {
                Ending::Halted(Message::of_exception(&exception, None, program.sources()))
            }
            Err(EvalFailure::Deadlock(problem)) => Ending::Halted(program.error(problem).into()),
            Err(EvalFailure::Interrupted) => Ending::Stopped,
            Err(EvalFailure::NotSource(problem)) => return Err(program.error(problem)),
        };
        Ok(Evaluation { ending, printed })
    }
}

/// What an evaluation gave.
pub struct Evaluation {
    /// How it ended.
    pub ending: Ending,
    /// The lines that it printed until then.
    pub printed: Printed,
}

/// The text that a program has printed to each stream.
#[derive(Clone, Default)]
pub struct Printed {
    /// That for standard output.
    pub stdout: String,
    /// That for standard error.
    pub stderr: String,
}

impl Printed {
    /// Adds the lines that `run` has printed since they were last taken.
    pub fn take_from(&mut self, run: &mut Run) {
        self.add(&run.take_passages()[0]);
    }

    fn add(&mut self, passages: &[Passage]) {
        self.stdout += &Passage::join(passages, Destination::Output);
        self.stderr += &Passage::join(passages, Destination::Errors);
    }
}

/// How an evaluation ended.
pub enum Ending {
    /// It has its results.
    Finished(Results),
    /// It raised an exception, or is deadlocked.
    Halted(Message),
    /// It was asked to stop.
    Stopped,
}

/// Returns how many cycles a step may have, if an interruption is to be noticed soon.
pub fn cycles_between_polls(run: &Run) -> u64 {
    run.cycles_between_polls()
}

/// Describes the exception or the deadlock that ended the last step, if one did.
pub fn describe_halt(run: &Run) -> Option<Message> {
    let sources = run.sources();
    if let Stop::Exception(halted) = run.stop() {
        let exception = halted.source_exception();
        return Some(Message::of_exception(&exception, Some(&halted), sources));
    }
    Some(Error::new(vec![run.explain_deadlock()?], sources).into())
}

/// Gives the halted operator a value that is written as on the command line.
pub fn supply(run: &mut Run, text: &str) -> Result<(), Error> {
    run.supply_text(text)
}

/// Reads the results of a run that has finished, and runs no cycle.
pub fn results(run: &Run) -> Result<Results, Error> {
    if run.stop() != Stop::Finished {
        let message = format!("the run has not finished after {} cycles", run.cycles());
        return Err(Error::of(Diagnostic::error("run-not-finished", message)));
    }
    run.node_results().next().expect("there is always a node 0")
}

/// Starts a profile, which also keeps what [`report_page`] needs.
pub fn start_report(run: &mut Run) {
    run.start_report(None);
}

/// Returns the page of `--report` for a run that was given to [`start_report`].
pub fn report_page(run: &Run) -> String {
    let file = run.sources().names().next().unwrap_or_default();
    run.report_page(Path::new(file))
}
