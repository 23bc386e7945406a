//! Draws a graph in Graphviz's DOT language.
//!
//! Each loop is a box (a *cluster*) round its operators. An operator's colour shows its class of
//! PE, a channel of bits is dashed, and a back edge is orange.

use super::text::{Names, Text};
use super::throughput::{Channel, Model};
use super::types::{Graph, Input, Loop, Node, Sink, Word};
use super::word_types::WordTypes;
use crate::base::source::Sources;
use crate::base::value::Scalar;
use crate::machine::fabric::Fabric;
use crate::machine::operator::{Class, Width};

const STYLES: &str = concat!(
    "  graph [fontname=\"sans-serif\", newrank=true, nodesep=0.2, ranksep=0.3];\n",
    "  node [fontname=\"sans-serif\", fontsize=11, shape=box, style=\"filled,rounded\", ",
    "color=\"#8d97a8\"];\n",
    "  edge [fontname=\"sans-serif\", fontsize=9, color=\"#64748b\", arrowsize=0.7];\n",
);
const LOOP_STYLE: &str = "labeljust=l, style=rounded, color=\"#a9b8d6\"";
/// Nested loops alternate between these backgrounds.
const LOOP_BACKGROUNDS: [&str; 2] = ["#e9eef8", "#f6f8fc"];
const BACK_EDGE_STYLE: &str = "dir=back, color=\"#c2700a\"";

pub fn dot(graph: &Graph, sources: &Sources) -> String {
    let mut text = format!("digraph {} {{\n{STYLES}", quoted(&graph.signature.name));
    let types = WordTypes::infer(graph);
    write_contents(graph, &types, sources, None, 1, &mut text);
    // The model finds the back edges. They do not depend on the fabric, so any fabric will do.
    let model = Model::new(graph, &Fabric::default());
    for channel in model.channels() {
        text += &edge(graph, channel);
    }
    text + "}\n"
}

/// Writes the operators and the loops that lie directly inside a loop, or outside all loops.
fn write_contents(
    graph: &Graph,
    types: &WordTypes,
    sources: &Sources,
    inside: Option<Loop>,
    depth: usize,
    text: &mut String,
) {
    let indent = "  ".repeat(depth);
    for (node, data) in &graph.nodes {
        if data.debug.inside == inside {
            let label = quoted(&node_label(graph, types, sources, node));
            let colour = colour_of(data.operator.classes()[0]);
            *text += &format!("{indent}{node} [label={label}, fillcolor=\"{colour}\"];\n");
        }
    }
    let background = LOOP_BACKGROUNDS[depth % 2];
    for (inner, data) in &graph.loops {
        if data.parent == inside {
            let title = quoted(&format!("loop at {}", sources.position(data.span)));
            *text += &format!("{indent}subgraph cluster_{inner} {{\n");
            *text += &format!("{indent}  label={title};\n");
            *text += &format!("{indent}  graph [{LOOP_STYLE}, bgcolor=\"{background}\"];\n");
            write_contents(graph, types, sources, Some(inner), depth + 1, text);
            *text += &format!("{indent}}}\n");
        }
    }
}

fn colour_of(class: Class) -> &'static str {
    match class {
        Class::Control => "#eeeeee",
        Class::Integer => "#cfe2f3",
        Class::Multiplier => "#d9d2e9",
        Class::Float => "#d9ead3",
        Class::Storage | Class::Port => "#fce5cd",
    }
}

fn edge(graph: &Graph, channel: &Channel) -> String {
    let producer = channel.from.node;
    let consumer = channel.sink.node;
    let output = graph.nodes[producer]
        .operator
        .output_name(channel.from.port);
    let input = graph.nodes[consumer]
        .operator
        .input(channel.sink.port.into())
        .name;

    let mut attributes = if output == "value" || output == input {
        format!("label=\" {input}\"")
    } else {
        format!("label=\" {output} → {input}\"")
    };
    if channel.width == Width::Bit {
        attributes += ", style=dashed";
    }
    if channel.is_back_edge() {
        // Graphviz puts an edge's first node above its second. A back edge is written the other way
        // round, so that a loop's body reads from the top down.
        format!("  {consumer} -> {producer} [{attributes}, {BACK_EDGE_STYLE}];\n")
    } else {
        format!("  {producer} -> {consumer} [{attributes}];\n")
    }
}

fn node_label(graph: &Graph, types: &WordTypes, sources: &Sources, node: Node) -> String {
    let data = &graph.nodes[node];
    let mut lines = vec![data.operator.to_string()];
    lines.extend(constants(graph, types, node));
    if let Some(span) = data.debug.span {
        lines.push(format!("line {}", sources.position(span).line));
    }
    lines.join("\n")
}

/// Returns a phrase for each of a node's immediates, and for each input that starts with tokens.
pub fn constants(graph: &Graph, types: &WordTypes, node: Node) -> Vec<String> {
    let names = &Names::default();
    let text = Text { graph, names };
    let data = &graph.nodes[node];
    let mut phrases = Vec::new();
    for (input, number) in data.inputs.iter().zip(0..) {
        let port = data.operator.input(usize::from(number));
        let ty = types.of_input(Sink { node, port: number });
        let written = |&word: &Word| match (word, ty) {
            // A `.dfg` file has an infinity or a NaN as its bits, which no reader wants here.
            (Word::Const(word), Some(ty)) if ty.is_float() => Scalar { ty, word }.to_string(),
            _ => text.word(word, ty),
        };
        match input {
            Input::Immediate(word) => phrases.push(format!("{} = {}", port.name, written(word))),
            Input::Channel { first, .. } if !first.is_empty() => {
                let words: Vec<String> = first.iter().map(written).collect();
                phrases.push(format!("{} starts with {}", port.name, words.join(", ")));
            }
            _ => {}
        }
    }
    phrases
}

/// Graphviz reads `&` in a label as the start of an HTML entity, and `\` as an escape.
fn quoted(text: &str) -> String {
    let escaped = text
        .replace('&', "&amp;")
        .replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('\n', "\\n");
    format!("\"{escaped}\"")
}
