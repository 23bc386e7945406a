//! The JSON objects for an exception and for a diagnostic. `docs/cli.md` lists their keys.

use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::api::exception::{Call, Exception, SourceException};
use crate::base::source::{Diagnostic, Sources, Span};

/// A JSON object that keeps its keys in the order in which they are added.
#[derive(Default, Serialize)]
pub struct Object(pub Map<String, Value>);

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

/// `halted` is the operator's report. It is `None` for `eval`.
pub fn exception(
    exception: &SourceException,
    halted: Option<&Exception>,
    sources: &Sources,
) -> Object {
    let message = match exception.other_access {
        Some(other) => format!("{}, at {}", exception.message, sources.position(other)),
        None => exception.message.clone(),
    };
    let mut object = Object::default();
    object.add("kind", exception.kind.name());
    object.add("message", message);
    object.add_place(exception.span, sources);
    object.add("calls", Vec::from_iter(exception.calls.iter().map(call)));
    if exception.other_access.is_some() {
        let mut other = Object::default();
        other.add_place(exception.other_access, sources);
        object.add("other", other);
    }
    if let Some(node) = exception.node {
        object.add("node", node);
    }
    if let Some(halted) = halted {
        add_halted_operator(halted, &mut object);
    }
    object
}

fn call(call: &Call) -> Value {
    json!({"function": call.function, "file": call.file, "line": call.line, "column": call.column})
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

pub fn diagnostic(found: &Diagnostic, sources: &Sources) -> Object {
    let labels = found.labels.iter().map(|label| &label.text);
    let mut notes: Vec<&String> = labels.chain(&found.trace).chain(&found.helps).collect();
    notes.retain(|note| !note.is_empty());

    let mut object = Object::default();
    object.add("severity", found.severity.name());
    object.add("code", found.code);
    object.add("message", &found.message);
    object.add_place(found.span(), sources);
    object.add("notes", notes);
    object
}
