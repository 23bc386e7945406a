//! Draws a graph for Graphviz, with each loop as a cluster.

use std::fmt::Write;

use super::text::{Names, Text};
use super::{Graph, Input, Loop, Node};
use crate::operator::{Class, Width};
use crate::source::Sources;

pub fn dot(graph: &Graph, sources: &Sources) -> String {
    let mut text = format!("digraph {} {{\n", quoted(&graph.signature.name));
    text += "  graph [fontname=\"sans-serif\", newrank=true];\n";
    text += "  node [fontname=\"sans-serif\", shape=box, style=\"filled,rounded\"];\n";
    text += "  edge [fontname=\"sans-serif\", fontsize=9];\n";
    cluster(graph, sources, None, 1, &mut text);
    for (from, sink) in graph.channels() {
        let outputs = graph.nodes[from.node].operator.outputs();
        let output =
            if outputs.len() > 1 { format!("{} → ", outputs[usize::from(from.port)]) } else { String::new() };
        let input = graph.nodes[sink.node].operator.inputs()[usize::from(sink.port)].trim_end_matches('?');
        let style = if graph.width(from) == Width::Bit { ", style=dashed" } else { "" };
        // Lowering makes producers first, so an edge to an earlier node closes a loop and should not set the ranks.
        let rank = if sink.node <= from.node { ", constraint=false" } else { "" };
        let _ = writeln!(text, "  {} -> {} [label=\"{output}{input}\"{style}{rank}];", from.node, sink.node);
    }
    text + "}\n"
}

fn cluster(graph: &Graph, sources: &Sources, inside: Option<Loop>, depth: usize, text: &mut String) {
    let indent = "  ".repeat(depth);
    for (node, data) in graph.nodes.iter().filter(|(_, data)| data.debug.inside == inside) {
        let colour = match data.operator.classes()[0] {
            Class::Control => "#eeeeee",
            Class::Integer => "#cfe2f3",
            Class::Multiplier => "#d9d2e9",
            Class::Float => "#d9ead3",
            Class::Storage | Class::Port => "#fce5cd",
        };
        let _ =
            writeln!(text, "{indent}{node} [label={}, fillcolor=\"{colour}\"];", quoted(&label(graph, sources, node)));
    }
    for (this, data) in graph.loops.iter().filter(|(_, data)| data.parent == inside) {
        let title = quoted(&format!("loop at {}", sources.position(data.span)));
        let _ = writeln!(text, "{indent}subgraph cluster_{this} {{\n{indent}  label={title};");
        cluster(graph, sources, Some(this), depth + 1, text);
        let _ = writeln!(text, "{indent}}}");
    }
}

fn label(graph: &Graph, sources: &Sources, node: Node) -> String {
    let data = &graph.nodes[node];
    let mut lines = vec![data.operator.to_string()];
    for (port, (input, name)) in data.inputs.iter().zip(data.operator.inputs()).enumerate() {
        let (name, word) =
            (name.trim_end_matches('?'), |&word| Text { graph, names: &Names::default() }.word(node, port, word));
        match input {
            Input::Immediate(immediate) => lines.push(format!("{name} = {}", word(immediate))),
            Input::Channel { first, .. } if !first.is_empty() => {
                lines.push(format!("{name} starts with {}", first.iter().map(word).collect::<Vec<_>>().join(", ")));
            }
            _ => {}
        }
    }
    lines.extend(data.debug.span.map(|span| format!("line {}", sources.position(span).line)));
    lines.join("\n")
}

/// Graphviz reads `&` in a label as the start of an HTML entity, and `\` as an escape.
fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('&', "&amp;").replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}
