//! Writes an outcome as one JSON object. `docs/cli.md` lists the keys.
//!
//! A program's arrays may be gigabytes long. So the types that hold them implement `Serialize` and
//! stream their elements, and only the small parts are built as trees of `serde_json` values.

use std::io::{self, Write};

use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::{Map, Value, json};

use super::outcome::{ExceptionReport, NamedValue, NodeValues, Outcome};
use crate::api::Exception;
use crate::api::internal::{Diagnostic, Sources, Span};

pub fn write(outcome: &Outcome, out: &mut impl Write) -> io::Result<()> {
    serde_json::to_writer(&mut *out, outcome)?;
    writeln!(out)
}

impl Serialize for Outcome {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut object = out.serialize_map(None)?;
        object.serialize_entry("status", self.status.name())?;
        if let Some(values) = &self.values {
            serialize_values(values, &mut object)?;
        }
        if let Some(peers) = &self.peers {
            let nodes: Vec<&NodeValues> = self.values.iter().chain(peers).collect();
            object.serialize_entry("nodes", &nodes)?;
        }
        if let Some(report) = &self.exception {
            object.serialize_entry("exception", &exception(report, &self.sources))?;
        }
        if !self.contexts.is_empty() {
            let contexts: Vec<&Outcome> = self.contexts.iter().map(|it| &it.outcome).collect();
            object.serialize_entry("contexts", &contexts)?;
        }
        if let Some(beside) = &self.beside {
            object.serialize_entry("beside", beside)?;
        }
        for (key, value) in &self.keys {
            object.serialize_entry(key, value)?;
        }
        object.serialize_entry("diagnostics", &diagnostics(self))?;
        object.end()
    }
}

impl Serialize for NodeValues {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut object = out.serialize_map(None)?;
        serialize_values(self, &mut object)?;
        object.end()
    }
}

fn serialize_values<M: SerializeMap>(values: &NodeValues, object: &mut M) -> Result<(), M::Error> {
    object.serialize_entry("result", &values.result.as_json())?;
    object.serialize_entry("arrays", &Arrays(&values.arrays))
}

/// Serialises as an object with one member for each array.
struct Arrays<'a>(&'a [NamedValue]);

impl Serialize for Arrays<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(self.0.iter().map(|it| (&it.name, it.value.as_json())))
    }
}

/// A JSON object that keeps its keys in the order in which they are added.
#[derive(Default, serde::Serialize)]
struct Object(Map<String, Value>);

impl Object {
    fn add(&mut self, key: &str, value: impl Serialize) {
        self.0.insert(key.to_owned(), json!(value));
    }

    /// Adds `file`, `line` and `column`, which are all `null` if there is no span.
    fn add_place(&mut self, span: Option<Span>, sources: &Sources) {
        let position = span.map(|span| sources.position(span));
        self.add("file", position.as_ref().map(|at| &at.file));
        self.add("line", position.as_ref().map(|at| at.line));
        self.add("column", position.as_ref().map(|at| at.column));
    }
}

fn exception(report: &ExceptionReport, sources: &Sources) -> Object {
    let exception = &report.exception;
    let message = match exception.other_access {
        Some(other) => format!("{}, at {}", exception.message, sources.position(other)),
        None => exception.message.clone(),
    };
    let mut object = Object::default();
    object.add("kind", exception.kind.name());
    object.add("message", message);
    object.add_place(exception.span, sources);
    if exception.other_access.is_some() {
        let mut other = Object::default();
        other.add_place(exception.other_access, sources);
        object.add("other", other);
    }
    if let Some(node) = exception.node {
        object.add("node", node);
    }
    if let Some(halted) = &report.on_fabric {
        add_halted_operator(halted, &mut object);
    }
    object
}

fn add_halted_operator(halted: &Exception, object: &mut Object) {
    let pe = |(row, column)| json!({"row": row, "column": column});
    let operands: Vec<i64> = halted.operands().iter().map(|&word| word as i64).collect();
    object.add("operator", halted.operator());
    if let Some(phase) = halted.phase() {
        object.add("phase", phase);
    }
    object.add("pe", halted.pe().map(pe));
    object.add("cycle", halted.cycle());
    object.add("operands", operands);
}

/// Errors come before warnings, and those with no place before those with one. So a script that
/// reads only the first diagnostic finds a wrong argument there, not a warning about the source.
fn diagnostics(outcome: &Outcome) -> Vec<Object> {
    let mut ordered: Vec<&Diagnostic> = outcome.diagnostics.iter().collect();
    ordered.sort_by_key(|found| (!found.is_error(), found.span().is_some()));
    let object = |found| diagnostic(found, &outcome.sources);
    ordered.into_iter().map(object).collect()
}

fn diagnostic(found: &Diagnostic, sources: &Sources) -> Object {
    let labels = found.labels.iter().map(|label| &label.text);
    let mut notes: Vec<&String> = labels.chain(&found.helps).collect();
    notes.retain(|note| !note.is_empty());

    let mut object = Object::default();
    object.add("severity", found.severity.name());
    object.add("code", found.code);
    object.add("message", &found.message);
    object.add_place(found.span(), sources);
    object.add("notes", notes);
    object
}
