//! Writes an outcome as one JSON object. `docs/cli.md` lists the keys.
//!
//! A program's arrays may be gigabytes long. So the types that hold them implement `Serialize` and
//! stream their elements, and only the small parts are built as trees of `serde_json` values.

use std::io::{self, Write};

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::outcome::{NamedValue, NodeValues, Outcome};
use crate::api::internal::json::{Object, diagnostic, exception};
use crate::api::internal::{Destination, Diagnostic, Passage};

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
        if let Some(lines) = self.printed.waiting.first() {
            serialize_printed(lines, &mut object)?;
        }
        if let Some(nodes) = nodes(self) {
            object.serialize_entry("nodes", &nodes)?;
        }
        if let Some(report) = &self.exception {
            let halted = report.on_fabric.as_ref();
            let fields = exception(&report.exception, halted, &self.sources);
            object.serialize_entry("exception", &fields)?;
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

/// What one node of a cluster has to say. It has no values unless the run has finished.
struct Node<'a> {
    values: Option<&'a NodeValues>,
    printed: &'a [Passage],
}

/// Returns the nodes of a cluster that has finished, or that has stopped after printing something.
fn nodes(outcome: &Outcome) -> Option<Vec<Node<'_>>> {
    let printed = &outcome.printed.waiting;
    let has_peer_lines = printed.iter().skip(1).any(|lines| !lines.is_empty());
    if outcome.peers.is_none() && !has_peer_lines {
        return None;
    }
    let mut values = outcome.values.iter().chain(outcome.peers.iter().flatten());
    let nodes = printed.iter().map(|printed| Node {
        values: values.next(),
        printed,
    });
    Some(nodes.collect())
}

impl Serialize for Node<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut object = out.serialize_map(None)?;
        if let Some(values) = self.values {
            serialize_values(values, &mut object)?;
        }
        serialize_printed(self.printed, &mut object)?;
        object.end()
    }
}

fn serialize_printed<M: SerializeMap>(lines: &[Passage], object: &mut M) -> Result<(), M::Error> {
    let text = |to| Passage::join(lines, to);
    object.serialize_entry("printed", &text(Destination::Output))?;
    object.serialize_entry("printed_to_stderr", &text(Destination::Errors))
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

/// Errors come before warnings, and those with no place before those with one. So a script that
/// reads only the first diagnostic finds a wrong argument there, not a warning about the source.
fn diagnostics(outcome: &Outcome) -> Vec<Object> {
    let mut ordered: Vec<&Diagnostic> = outcome.diagnostics.iter().collect();
    ordered.sort_by_key(|found| (!found.is_error(), found.span().is_some()));
    let object = |found| diagnostic(found, &outcome.sources);
    ordered.into_iter().map(object).collect()
}
