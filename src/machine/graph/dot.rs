//! Draws a graph for Graphviz, with each loop as a cluster.

use std::fmt::Write;

use super::text::{Names, Text};
use super::throughput::{Channel, Model};
use super::{Graph, Input, Loop, Node};
use crate::base::source::Sources;
use crate::machine::fabric::Fabric;
use crate::machine::operator::{Class, Width};

pub fn dot(graph: &Graph, sources: &Sources) -> String {
    let mut text = format!("digraph {} {{\n", quoted(&graph.signature.name));
    text += "  graph [fontname=\"sans-serif\", newrank=true, nodesep=0.2, ranksep=0.3];\n";
    text += "  node [fontname=\"sans-serif\", fontsize=11, shape=box, style=\"filled,rounded\", color=\"#8d97a8\"];\n";
    text += "  edge [fontname=\"sans-serif\", fontsize=9, color=\"#64748b\", arrowsize=0.7];\n";
    cluster(graph, sources, None, 1, &mut text);
    // Which channels are back edges does not depend on the fabric.
    text.extend(
        Model::new(graph, &Fabric::default())
            .channels()
            .map(|channel| edge(graph, channel)),
    );
    text + "}\n"
}

fn edge(graph: &Graph, channel: &Channel) -> String {
    let Channel {
        from, sink, width, ..
    } = *channel;
    let outputs = graph.nodes[from.node].operator.outputs();
    let output = outputs[usize::from(from.port)];
    let input =
        graph.nodes[sink.node].operator.inputs()[usize::from(sink.port)].trim_end_matches('?');
    let label = if output == "value" || output == input {
        input.to_owned()
    } else {
        format!("{output} → {input}")
    };
    let style = if width == Width::Bit {
        ", style=dashed"
    } else {
        ""
    };
    // A back edge is written the other way round, so that a loop's body reads from the top down.
    let (upper, lower, back) = match channel.is_back_edge() {
        true => (sink.node, from.node, ", dir=back, color=\"#c2700a\""),
        false => (from.node, sink.node, ""),
    };
    format!("  {upper} -> {lower} [label=\" {label}\"{style}{back}];\n")
}

fn cluster(
    graph: &Graph,
    sources: &Sources,
    inside: Option<Loop>,
    depth: usize,
    text: &mut String,
) {
    let indent = "  ".repeat(depth);
    for (node, data) in graph
        .nodes
        .iter()
        .filter(|(_, data)| data.debug.inside == inside)
    {
        let colour = match data.operator.classes()[0] {
            Class::Control => "#eeeeee",
            Class::Integer => "#cfe2f3",
            Class::Multiplier => "#d9d2e9",
            Class::Float => "#d9ead3",
            Class::Storage | Class::Port => "#fce5cd",
        };
        let _ = writeln!(
            text,
            "{indent}{node} [label={}, fillcolor=\"{colour}\"];",
            quoted(&label(graph, sources, node))
        );
    }
    let tint = ["#e9eef8", "#f6f8fc"][depth % 2];
    for (this, data) in graph.loops.iter().filter(|(_, data)| data.parent == inside) {
        let title = quoted(&format!("loop at {}", sources.position(data.span)));
        let _ = writeln!(
            text,
            "{indent}subgraph cluster_{this} {{\n{indent}  label={title};"
        );
        let _ = writeln!(
            text,
            "{indent}  graph [labeljust=l, style=rounded, color=\"#a9b8d6\", bgcolor=\"{tint}\"];"
        );
        cluster(graph, sources, Some(this), depth + 1, text);
        let _ = writeln!(text, "{indent}}}");
    }
}

fn label(graph: &Graph, sources: &Sources, node: Node) -> String {
    let data = &graph.nodes[node];
    let line = data
        .debug
        .span
        .map(|span| format!("line {}", sources.position(span).line));
    let lines: Vec<String> = [data.operator.to_string()]
        .into_iter()
        .chain(constants(graph, node))
        .chain(line)
        .collect();
    lines.join("\n")
}

/// A phrase for each of a node's immediates, and for each input that starts with tokens.
pub fn constants(graph: &Graph, node: Node) -> Vec<String> {
    let (data, mut lines) = (&graph.nodes[node], Vec::new());
    for (port, (input, name)) in data.inputs.iter().zip(data.operator.inputs()).enumerate() {
        let (name, word) = (name.trim_end_matches('?'), |&word| {
            Text {
                graph,
                names: &Names::default(),
            }
            .word(node, port, word)
        });
        match input {
            Input::Immediate(immediate) => lines.push(format!("{name} = {}", word(immediate))),
            Input::Channel { first, .. } if !first.is_empty() => {
                lines.push(format!(
                    "{name} starts with {}",
                    first.iter().map(word).collect::<Vec<_>>().join(", ")
                ));
            }
            _ => {}
        }
    }
    lines
}

/// Graphviz reads `&` in a label as the start of an HTML entity, and `\` as an escape.
fn quoted(text: &str) -> String {
    format!(
        "\"{}\"",
        text.replace('&', "&amp;")
            .replace('\\', "\\\\")
            .replace('"', "\\\"")
            .replace('\n', "\\n")
    )
}
