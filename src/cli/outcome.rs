//! What a command has to say, apart from the form that it is printed in.

use std::time::Duration;

use serde_json::{Map, Value};

use crate::base::source::{Diagnostic, Sources, Span};
use crate::base::value::{Data, ExceptionKind, ParameterType, Signature};
use crate::io::data::{Destination, Part, write_outputs};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Status {
    #[default]
    Ok,
    Extracted,
    /// A privileged context that has outlasted the user's.
    Running,
    Error,
    Exception,
    Deadlock,
    CycleLimit,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Status::Ok => "ok",
            Status::Extracted => "extracted",
            Status::Running => "running",
            Status::Error => "error",
            Status::Exception => "exception",
            Status::Deadlock => "deadlock",
            Status::CycleLimit => "cycle-limit",
        }
    }

    pub fn exit_code(self) -> u8 {
        match self {
            Status::Ok | Status::Extracted | Status::Running => 0,
            Status::Error => 1,
            Status::Exception => 3,
            Status::Deadlock | Status::CycleLimit => 4,
        }
    }
}

/// Ends a command with the status `error`. It holds the diagnostics that the outcome does not have yet.
#[derive(Default)]
pub struct Failure(Vec<Diagnostic>);

impl From<Diagnostic> for Failure {
    fn from(problem: Diagnostic) -> Failure {
        Failure(vec![problem])
    }
}

impl From<Vec<Diagnostic>> for Failure {
    fn from(problems: Vec<Diagnostic>) -> Failure {
        Failure(problems)
    }
}

/// What a finished run gave.
pub struct Values {
    pub result: Data,
    /// The `mut` parameters that did not go to a file.
    pub arrays: Vec<(String, Data)>,
}

/// An exception that was not serviced.
pub struct Raised {
    pub kind: ExceptionKind,
    pub message: String,
    pub span: Option<Span>,
    /// The earlier access of a data race.
    pub other: Option<Span>,
    /// Its node, in a cluster of several.
    pub node: Option<u32>,
    /// More keys for its JSON object.
    pub keys: Map<String, Value>,
    /// The same in words, a line each.
    pub notes: Vec<String>,
}

#[derive(Default)]
pub struct Outcome {
    pub status: Status,
    /// The files that spans point into.
    pub sources: Sources,
    pub diagnostics: Vec<Diagnostic>,
    pub values: Option<Values>,
    /// For a cluster, those of the nodes after the first.
    pub peers: Option<Vec<Values>>,
    pub exception: Option<Raised>,
    /// More keys for the JSON object.
    pub keys: Map<String, Value>,
    /// Lines for standard output without `--json`, after the values.
    pub summary: Vec<String>,
    /// Lines for standard error without `--json`, such as which files were written.
    pub progress: Vec<String>,
    /// The runs that took turns, each with its file's name.
    pub contexts: Vec<(String, Outcome)>,
    /// The privileged run.
    pub beside: Option<Box<Outcome>>,
}

impl Outcome {
    pub fn fail(&mut self, failure: Failure) {
        self.status = Status::Error;
        self.diagnostics.extend(failure.0);
    }

    pub fn raise(&mut self, exception: Raised) {
        self.status = Status::Exception;
        self.exception = Some(exception);
    }

    /// A text that is the command's whole answer: on standard output, or under the key `text`.
    pub fn text(&mut self, text: &str) {
        self.summary.extend(text.lines().map(str::to_owned));
        self.keys.insert("text".to_owned(), text.into());
    }

    /// Adds to the object under the key `seconds`.
    pub fn record_time(&mut self, stage: &str, time: Duration) {
        self.keys.entry("seconds").or_insert(Value::Null)[stage] = time.as_secs_f64().into();
    }

    /// Takes what a run gave, and writes the files. What cannot be written is an error, and is printed instead.
    pub fn finish(
        &mut self,
        signature: &Signature,
        result: Data,
        arguments: Vec<Data>,
        files: &[Destination],
    ) {
        let mut written = Vec::new();
        for (file, outcome) in files.iter().zip(write_outputs(files, &result, &arguments)) {
            match outcome {
                Ok(()) => {
                    self.progress
                        .push(format!("wrote `{}` to {}", file.name, file.path.display()));
                    written.push(&file.part);
                }
                Err(problem) => self.fail(problem.into()),
            }
        }
        let mut arrays = Vec::new();
        for (position, (parameter, argument)) in
            signature.parameters.iter().zip(arguments).enumerate()
        {
            let mutable = matches!(parameter.ty, ParameterType::Array { mutable: true, .. });
            if mutable && !written.contains(&&Part::Parameter(position)) {
                arrays.push((parameter.name.clone(), argument));
            }
        }
        self.values = Some(Values { result, arrays });
    }

    /// Takes what the other nodes gave, after the first. It keeps the arrays that it kept of that one.
    pub fn finish_peers(
        &mut self,
        signature: &Signature,
        peers: impl Iterator<Item = (Data, Vec<Data>)>,
    ) {
        let is_kept = |name: &String| {
            self.values
                .iter()
                .flat_map(|values| &values.arrays)
                .any(|(kept, _)| kept == name)
        };
        let values = |(result, arguments): (Data, Vec<Data>)| {
            let named = signature
                .parameters
                .iter()
                .map(|parameter| parameter.name.clone())
                .zip(arguments);
            Values {
                result,
                arrays: named.filter(|(name, _)| is_kept(name)).collect(),
            }
        };
        self.peers = Some(peers.map(values).collect());
    }
}
