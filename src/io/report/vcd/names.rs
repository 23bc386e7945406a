//! Names the scopes and the signals of a waveform after the source.
//!
//! Invariant: of the user's text, only ASCII letters and digits get into a name. So no program can
//! break the file's syntax.

use crate::base::source::{Sources, Span};
use crate::machine::config::Circuit;
use crate::machine::graph::{Loop, Node, Phase};

/// The most characters that one piece of text adds to a name.
const MAX_TEXT_LENGTH: usize = 32;

/// Returns a name such as `fn_main`, for the outermost scope.
pub fn program_name(circuit: &Circuit) -> String {
    format!("fn_{}", to_identifier(&circuit.graph.signature.name))
}

/// Returns a name such as `phase2_line7`.
pub fn phase_name(circuit: &Circuit, phase: Phase) -> String {
    match circuit.graph.main_span() {
        Some(span) => format!("{phase}_line{}", circuit.sources.position(span).line),
        None => phase.to_string(),
    }
}

/// Returns a name such as `loop0_line3`.
pub fn loop_name(circuit: &Circuit, id: Loop) -> String {
    let line = circuit.sources.position(circuit.graph.loops[id].span).line;
    format!("{id}_line{line}")
}

/// Returns a name such as `line4_mul_f64_a_i_b_i_n3`: the operator's line, its mnemonic, the source
/// text there, and its node. The node tells copies of one expression apart.
pub fn operator_name(circuit: &Circuit, node: Node) -> String {
    let data = &circuit.graph.nodes[node];
    let mut parts = Vec::new();
    if let Some(span) = data.debug.span {
        parts.push(format!("line{}", circuit.sources.position(span).line));
    }
    parts.push(to_identifier(&data.operator.to_string()));
    if let Some(span) = data.debug.span {
        let text = to_identifier(expression_at(&circuit.sources, span));
        if !text.is_empty() {
            parts.push(text);
        }
    }
    parts.push(node.to_string());
    parts.join("_")
}

/// Returns the source text from `span` to the end of its line or statement.
///
/// A span is often only a sign or a bracket, such as the `*` of `a[i] * b[i]`. The text then starts
/// at the operand before it.
fn expression_at(sources: &Sources, span: Span) -> &str {
    let text = sources.text(span.file);
    let mut start = sources.range(span).start;
    if !text[start..].starts_with(char::is_alphanumeric) {
        let is_in_operand = |c: char| c.is_alphanumeric() || "_.[]".contains(c);
        let line_so_far = text[..start].rsplit('\n').next().unwrap_or_default();
        let before_operand = line_so_far.trim_end().trim_end_matches(is_in_operand);
        start -= line_so_far.len() - before_operand.len();
    }
    let statement = text[start..].split(['\n', ';', '{', '}']).next();
    let statement = statement.unwrap_or_default();
    statement.split("//").next().unwrap_or_default()
}

/// Joins the first words of `text` with `_`. A word is a run of ASCII letters and digits.
fn to_identifier(text: &str) -> String {
    let words: Vec<&str> = text
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .take(MAX_TEXT_LENGTH)
        .collect();
    let mut name = words.join("_");
    name.truncate(MAX_TEXT_LENGTH);
    name.trim_end_matches('_').to_owned()
}
