//! Names operators and places in the words of the source, for the sentences of a profile.

use crate::base::source::{Position, SourceLoop, SourceLoopData, Span};
use crate::base::value::Operation;
use crate::machine::config::Circuit;
use crate::machine::graph::{Node, Phase, SourceMap};
use crate::machine::operator::{MemoryKind, Operator};

/// The most names in one list.
const MAX_LISTED: usize = 3;

/// Returns words such as "the addition at line 4".
pub fn operator_name(circuit: &Circuit, node: Node) -> String {
    let data = &circuit.graph.nodes[node];
    let place = at_line(circuit, data.debug.span);
    match noun(data.operator) {
        Some(noun) => format!("the {noun}{place}"),
        None => format!("the `{}`{place}", data.operator),
    }
}

/// Returns " at line 4", to follow a name, or nothing if there is no span. The words name the file
/// too, unless all operators come from that file.
pub fn at_line(circuit: &Circuit, span: Option<Span>) -> String {
    let Some(span) = span else {
        return String::new();
    };
    let Position { file, line, .. } = circuit.sources.position(span);
    let nodes = circuit.graph.nodes.values();
    let mut spans = nodes.filter_map(|data| data.debug.span);
    if spans.all(|other| other.file == span.file) {
        format!(" at line {line}")
    } else {
        format!(" at {file}:{line}")
    }
}

pub fn loop_noun(data: &SourceLoopData) -> &'static str {
    if data.is_recursion {
        "recursion"
    } else {
        "loop"
    }
}

/// Returns words such as "loop at line 4". They give the column too if the line has another loop.
pub fn loop_and_place(circuit: &Circuit, map: &SourceMap, source: SourceLoop) -> String {
    let data = &map.loops[source];
    let own = circuit.sources.position(data.span);
    let text = circuit.sources.text(data.span.file);
    let start = circuit.sources.range(data.span).start;
    let shares_line = |other: &SourceLoopData| {
        let is_apart = other.span.file == data.span.file && other.span.start != data.span.start;
        let other_start = circuit.sources.range(other.span).start;
        is_apart && !text[start.min(other_start)..start.max(other_start)].contains('\n')
    };
    let mut words = format!("{}{}", loop_noun(data), at_line(circuit, Some(data.span)));
    if map.loops.values().any(shares_line) {
        words += &format!(", column {}", own.column);
    }
    words
}

/// Returns a share such as "42%".
pub fn percent(part: u64, whole: u64) -> String {
    format!("{:.0}%", 100.0 * part as f64 / whole.max(1) as f64)
}

/// Returns words such as "phase 2" or "phases 1 to 4 and 7". `phases` are in ascending order.
pub fn phase_list(phases: &[Phase]) -> String {
    let mut items = Vec::new();
    for series in phases.chunk_by(|a, b| a.as_u32() + 1 == b.as_u32()) {
        match series {
            [first, _, .., last] => items.push(format!("{} to {}", first.as_u32(), last.as_u32())),
            _ => items.extend(series.iter().map(|phase| phase.as_u32().to_string())),
        }
    }
    let noun = if phases.len() == 1 { "phase" } else { "phases" };
    format!("{noun} {}", and_list(items))
}

/// Joins the first few different names as "a, b and c".
pub fn short_list(names: impl Iterator<Item = String>) -> String {
    let mut kept: Vec<String> = Vec::new();
    for name in names {
        if kept.len() < MAX_LISTED && !kept.contains(&name) {
            kept.push(name);
        }
    }
    and_list(kept)
}

/// Joins all the items as "a, b and c".
pub fn and_list(mut items: Vec<String>) -> String {
    let last = items.pop().unwrap_or_default();
    if items.is_empty() {
        last
    } else {
        format!("{} and {last}", items.join(", "))
    }
}

/// Returns the everyday word for an operator. One that has none is called by its mnemonic.
fn noun(operator: Operator) -> Option<&'static str> {
    use Operation::*;
    Some(match operator {
        Operator::Arithmetic(op) | Operator::Reduce(op) | Operator::Scan(op) => {
            match op.operation {
                Add => "addition",
                Sub => "subtraction",
                Mul => "multiplication",
                Div => "division",
                Rem => "remainder",
                Fma => "fused multiplication and addition",
                Sqrt => "square root",
                Shl | Shr => "shift",
                Eq | Ne | Lt | Le | Gt | Ge => "comparison",
                Convert(_) => "conversion",
                _ => return None,
            }
        }
        Operator::Memory(access) => match access.kind {
            MemoryKind::Atomic(_) => "atomic update",
            MemoryKind::Print(_) => "print",
            MemoryKind::Announce(_) => "address of the store",
            kind if kind.writes() => "store",
            _ => "load",
        },
        _ => return None,
    })
}
