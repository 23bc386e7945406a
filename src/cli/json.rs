//! An outcome as one JSON object. Arrays are streamed, never built as a tree.

use std::io::{self, Write};

use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::{Map, Value};

use super::outcome::{Outcome, Raised, Values};
use crate::base::source::{Diagnostic, Sources, Span};
use crate::base::value::Data;
use crate::io::data::Json;

pub fn write(outcome: &Outcome, out: &mut impl Write) -> io::Result<()> {
    serde_json::to_writer(&mut *out, outcome)?;
    writeln!(out)
}

impl Serialize for Outcome {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        serialize_keys(self, out.serialize_map(None)?)
    }
}

fn serialize_keys<M: SerializeMap>(outcome: &Outcome, mut object: M) -> Result<M::Ok, M::Error> {
    object.serialize_entry("status", outcome.status.name())?;
    if let Some(values) = &outcome.values {
        serialize_values(values, &mut object)?;
    }
    if let Some(peers) = &outcome.peers {
        object.serialize_entry(
            "nodes",
            &outcome.values.iter().chain(peers).collect::<Vec<_>>(),
        )?;
    }
    if let Some(raised) = &outcome.exception {
        object.serialize_entry("exception", &exception(raised, &outcome.sources))?;
    }
    if !outcome.contexts.is_empty() {
        object.serialize_entry(
            "contexts",
            &outcome
                .contexts
                .iter()
                .map(|(_, context)| context)
                .collect::<Vec<_>>(),
        )?;
    }
    if let Some(beside) = &outcome.beside {
        object.serialize_entry("beside", beside)?;
    }
    for (key, value) in &outcome.keys {
        object.serialize_entry(key, value)?;
    }
    // A script that looks at the first one should find the error there, not a warning about the source.
    let mut ordered: Vec<&Diagnostic> = outcome.diagnostics.iter().collect();
    ordered.sort_by_key(|found| (!found.is_error(), found.span().is_some()));
    let diagnostics: Vec<_> = ordered
        .into_iter()
        .map(|found| diagnostic(found, &outcome.sources))
        .collect();
    object.serialize_entry("diagnostics", &diagnostics)?;
    object.end()
}

fn serialize_values<M: SerializeMap>(values: &Values, object: &mut M) -> Result<(), M::Error> {
    object.serialize_entry("result", &Json(&values.result))?;
    object.serialize_entry("arrays", &Arrays(&values.arrays))
}

impl Serialize for Values {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut object = out.serialize_map(None)?;
        serialize_values(self, &mut object)?;
        object.end()
    }
}

struct Arrays<'a>(&'a [(String, Data)]);

impl Serialize for Arrays<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(self.0.iter().map(|(name, array)| (name, Json(array))))
    }
}

type Object = Map<String, Value>;

fn object<const N: usize>(entries: [(&str, Value); N]) -> Object {
    entries
        .into_iter()
        .map(|(key, value)| (key.to_owned(), value))
        .collect()
}

fn place(span: Option<Span>, sources: &Sources) -> Object {
    let position = span.map(|span| sources.position(span));
    let (line, column) = position
        .as_ref()
        .map(|position| (position.line, position.column))
        .unzip();
    object([
        ("file", position.map(|position| position.file).into()),
        ("line", line.into()),
        ("column", column.into()),
    ])
}

fn exception(raised: &Raised, sources: &Sources) -> Object {
    let message = match raised.other {
        Some(other) => format!("{}, at {}", raised.message, sources.position(other)),
        None => raised.message.clone(),
    };
    let mut entries = object([
        ("kind", raised.kind.name().into()),
        ("message", message.into()),
    ]);
    entries.extend(place(raised.span, sources));
    if raised.other.is_some() {
        entries.insert("other".to_owned(), place(raised.other, sources).into());
    }
    entries.extend(raised.node.map(|node| ("node".to_owned(), node.into())));
    entries.extend(raised.keys.clone());
    entries
}

fn diagnostic(found: &Diagnostic, sources: &Sources) -> Object {
    let (severity, message) = (found.severity.name(), found.message.as_str());
    let mut entries = object([
        ("severity", severity.into()),
        ("code", found.code.into()),
        ("message", message.into()),
    ]);
    entries.extend(place(found.span(), sources));
    let notes = found
        .labels
        .iter()
        .map(|label| &label.text)
        .chain(&found.helps);
    entries.insert(
        "notes".to_owned(),
        notes.filter(|note| !note.is_empty()).cloned().collect(),
    );
    entries
}
