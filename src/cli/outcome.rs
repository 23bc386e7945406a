//! What a command has to say, in a form that can be printed as text or as JSON.

use std::time::Duration;

use serde_json::{Map, Value as JsonValue};

use super::printed::Printed;
use crate::api::internal::outputs::Outputs;
use crate::api::internal::{Diagnostic, SourceException, Sources, Status};
use crate::api::{Error, Exception, PassDump, Program, Results, Signature, Value, Warning};

#[derive(Default)]
pub struct Outcome {
    pub status: Status,
    /// The files that the diagnostics and the exception point into.
    pub sources: Sources,
    pub diagnostics: Vec<Diagnostic>,
    /// What a finished run gave. For a cluster, this is node 0.
    pub values: Option<NodeValues>,
    /// What the other nodes of a cluster gave.
    pub peers: Option<Vec<NodeValues>>,
    pub printed: Printed,
    pub exception: Option<ExceptionReport>,
    /// More keys for the JSON object, in the order in which they are printed.
    pub keys: Map<String, JsonValue>,
    /// Lines for standard output, after the values. `--json` leaves them out.
    pub summary: Vec<String>,
    /// Lines for standard error, such as which files were written. `--json` leaves them out.
    pub remarks: Vec<String>,
    /// The texts of `--print-after`. They go to standard error, under `--json` too.
    pub pass_dumps: Vec<PassDump>,
    /// The runs that took turns, each under its file's name.
    pub contexts: Vec<NamedOutcome>,
    /// The privileged run.
    pub beside: Option<Box<Outcome>>,
}

pub struct NamedOutcome {
    pub name: String,
    pub outcome: Outcome,
}

/// The values of one node that are to be printed.
pub struct NodeValues {
    pub result: Value,
    /// The `mut` parameters that did not go to a file.
    pub arrays: Vec<NamedValue>,
}

pub struct NamedValue {
    pub name: String,
    pub value: Value,
}

/// An exception that was not serviced.
pub struct ExceptionReport {
    pub exception: SourceException,
    /// The halted operator's report. It is `None` for `eval`.
    pub on_fabric: Option<Exception>,
}

/// A part of a command whose time is reported under the key `seconds`.
#[derive(Clone, Copy)]
pub enum Phase {
    Compile,
    Emulate,
}

impl Phase {
    fn key(self) -> &'static str {
        match self {
            Phase::Compile => "compile",
            Phase::Emulate => "emulate",
        }
    }
}

/// Status 2, for a wrong command line, comes from `clap` before there is an outcome.
pub fn exit_code(status: Status) -> u8 {
    match status {
        Status::Ok | Status::Extracted | Status::Running => 0,
        Status::Error => 1,
        Status::Exception => 3,
        Status::Deadlock | Status::CycleLimit => 4,
    }
}

impl Outcome {
    pub fn fail(&mut self, failure: impl Into<Failure>) {
        let failure = failure.into();
        self.status = Status::Error;
        self.diagnostics.extend(failure.diagnostics);
        if let Some(sources) = failure.sources {
            self.sources = sources;
        }
    }

    pub fn raise(&mut self, exception: ExceptionReport) {
        self.status = Status::Exception;
        self.exception = Some(exception);
    }

    /// Takes a program's warnings, and its sources for later messages to point into.
    pub fn add_program(&mut self, program: &Program) {
        self.sources = program.sources().clone();
        self.add_warnings(program.warnings());
    }

    /// Takes the warnings of one program.
    pub fn add_warnings(&mut self, warnings: &[Warning]) {
        if let Some(first) = warnings.first() {
            self.sources = first.sources().clone();
        }
        let diagnostics = warnings.iter().map(Warning::diagnostic);
        self.diagnostics.extend(diagnostics.cloned());
    }

    pub fn remark(&mut self, line: impl Into<String>) {
        self.remarks.push(line.into());
    }

    pub fn set_key(&mut self, key: &str, value: impl Into<JsonValue>) {
        self.keys.insert(key.to_owned(), value.into());
    }

    /// Makes a text the command's whole answer: on standard output, or under the key `text`.
    pub fn set_text(&mut self, text: &str) {
        self.summary.extend(text.lines().map(str::to_owned));
        self.set_key("text", text);
    }

    pub fn record_time(&mut self, phase: Phase, time: Duration) {
        let times = self.keys.entry("seconds").or_insert(JsonValue::Null);
        times[phase.key()] = time.as_secs_f64().into();
    }

    pub fn seconds(&self, phase: Phase) -> Option<f64> {
        self.keys.get("seconds")?[phase.key()].as_f64()
    }

    /// Takes the results of node 0, and writes the files. An array that cannot be written is an
    /// error, and is printed so that it is not lost.
    pub fn set_results(&mut self, signature: &Signature, results: Results, outputs: &Outputs) {
        let written = outputs.write(results);
        for file in &written.files {
            match file {
                Ok(file) => {
                    self.remark(format!("wrote `{}` to {}", file.name, file.path.display()))
                }
                Err(problem) => self.fail(problem.clone()),
            }
        }
        let mut printed = Vec::new();
        for (position, parameter) in signature.parameters().into_iter().enumerate() {
            if parameter.is_mutable && !written.has_argument(position) {
                printed.push(parameter.name);
            }
        }
        self.values = Some(NodeValues::new(signature, written.results, &printed));
    }

    /// Takes the results of the nodes after the first, and keeps the same arrays as for node 0.
    pub fn set_peer_results(&mut self, signature: &Signature, peers: Vec<Results>) {
        let arrays = self.values.iter().flat_map(|first| &first.arrays);
        let printed: Vec<String> = arrays.map(|array| array.name.clone()).collect();
        let values = |results| NodeValues::new(signature, results, &printed);
        self.peers = Some(peers.into_iter().map(values).collect());
    }
}

impl NodeValues {
    /// Keeps the result, and the arguments of the parameters that `printed` names.
    fn new(signature: &Signature, results: Results, printed: &[String]) -> NodeValues {
        let mut arrays = Vec::new();
        for (parameter, value) in signature.parameters().into_iter().zip(results.arguments) {
            let name = parameter.name;
            if printed.contains(&name) {
                arrays.push(NamedValue { name, value });
            }
        }
        NodeValues {
            result: results.result,
            arrays,
        }
    }
}

/// What ends a command with the status `error`.
pub struct Failure {
    /// Those that the outcome does not have yet.
    diagnostics: Vec<Diagnostic>,
    /// The files that they point into, if those may differ from the outcome's.
    sources: Option<Sources>,
}

impl Failure {
    /// Returns a failure whose errors are in the outcome already.
    pub fn already_reported() -> Failure {
        Failure::from(Vec::new())
    }
}

impl From<Vec<Diagnostic>> for Failure {
    fn from(diagnostics: Vec<Diagnostic>) -> Failure {
        Failure {
            diagnostics,
            sources: None,
        }
    }
}

impl From<Diagnostic> for Failure {
    fn from(problem: Diagnostic) -> Failure {
        Failure::from(vec![problem])
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure {
            diagnostics: error.diagnostics().to_vec(),
            sources: error.sources().cloned(),
        }
    }
}
