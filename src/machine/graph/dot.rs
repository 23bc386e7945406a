//! Draws a graph in Graphviz's DOT language.
//!
//! Each loop is a box (a *cluster*) round its operators. An operator's colour shows its class of
//! PE, a channel of bits is dashed, and a back edge is orange. In a program of phases, each phase
//! is a cluster too, and thick edges show which may follow which.

use std::collections::BTreeSet;

use super::phases::{Phase, Phases};
use super::successors::{Successor, successors};
use super::text::{Names, PhaseText};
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
const PHASE_STYLE: &str = "style=rounded, penwidth=2, color=\"#1857d6\"";
const PHASE_NODE_STYLE: &str = "shape=oval, fillcolor=\"#1857d6\", fontcolor=white";
const TRANSITION_STYLE: &str = "penwidth=2.5, color=\"#1857d6\"";
const BACK_EDGE_STYLE: &str = "dir=back, color=\"#c2700a\"";

pub fn dot(phases: &Phases<Graph>, sources: &Sources) -> String {
    let name = &phases[Phase::FIRST].signature.name;
    let mut text = format!("digraph {} {{\n{STYLES}", quoted(name));
    let types = WordTypes::infer(phases.values());
    let successors = successors(phases);
    let is_phased = phases.len() > 1 || successors[Phase::FIRST] != [Successor::End].into();
    for (phase, graph) in phases {
        let drawing = Drawing {
            graph,
            types: &types[phase],
            sources,
            prefix: if is_phased {
                format!("{phase}_")
            } else {
                String::new()
            },
        };
        if is_phased {
            drawing.write_cluster(phase, &mut text);
        } else {
            drawing.write_contents(None, 1, &mut text);
        }
        // The model finds the back edges. They do not depend on the fabric, so any fabric will do.
        let model = Model::new(graph, &Fabric::default());
        for channel in model.channels() {
            text += &edge(graph, &drawing.prefix, channel);
        }
    }
    if is_phased {
        write_transitions(&successors, &mut text);
    }
    text + "}\n"
}

/// What is needed to draw one phase.
struct Drawing<'a> {
    graph: &'a Graph,
    types: &'a WordTypes<'a>,
    sources: &'a Sources,
    /// What the names of its nodes and clusters start with, to keep them apart from other phases'.
    prefix: String,
}

impl Drawing<'_> {
    /// Writes the phase as a cluster, with a node that the edges between phases can join.
    fn write_cluster(&self, phase: Phase, text: &mut String) {
        let number = phase.as_u32();
        *text += &format!("  subgraph cluster_{phase} {{\n");
        *text += &format!("    graph [{PHASE_STYLE}];\n");
        *text += &format!("    {phase} [label=\"phase {number}\", {PHASE_NODE_STYLE}];\n");
        self.write_contents(None, 2, text);
        *text += "  }\n";
    }

    /// Writes the operators and the loops that lie directly inside a loop, or outside all loops.
    fn write_contents(&self, inside: Option<Loop>, depth: usize, text: &mut String) {
        let Drawing {
            graph,
            types,
            sources,
            prefix,
        } = self;
        let indent = "  ".repeat(depth);
        for (node, data) in &graph.nodes {
            if data.debug.inside == inside {
                let label = quoted(&node_label(graph, types, sources, node));
                let colour = colour_of(data.operator.classes()[0]);
                let attributes = format!("label={label}, fillcolor=\"{colour}\"");
                *text += &format!("{indent}{prefix}{node} [{attributes}];\n");
            }
        }
        let background = LOOP_BACKGROUNDS[depth % 2];
        for (inner, data) in &graph.loops {
            if data.parent == inside {
                let title = quoted(&format!("loop at {}", sources.position(data.span)));
                *text += &format!("{indent}subgraph cluster_{prefix}{inner} {{\n");
                *text += &format!("{indent}  label={title};\n");
                *text += &format!("{indent}  graph [{LOOP_STYLE}, bgcolor=\"{background}\"];\n");
                self.write_contents(Some(inner), depth + 1, text);
                *text += &format!("{indent}}}\n");
            }
        }
    }
}

/// Writes an edge from each phase to each that may follow it.
fn write_transitions(successors: &Phases<BTreeSet<Successor>>, text: &mut String) {
    let is_reached = |wanted| successors.values().any(|all| all.contains(&wanted));
    if is_reached(Successor::End) {
        *text += &format!("  end [{PHASE_NODE_STYLE}];\n");
    }
    if is_reached(Successor::Computed) {
        *text += &format!("  computed [label=\"a computed phase\", {PHASE_NODE_STYLE}];\n");
    }
    for (phase, all) in successors {
        for successor in all {
            let target = match successor {
                Successor::Phase(next) => next.to_string(),
                Successor::End => "end".to_owned(),
                Successor::Computed => "computed".to_owned(),
            };
            *text += &format!("  {phase} -> {target} [{TRANSITION_STYLE}];\n");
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

fn edge(graph: &Graph, prefix: &str, channel: &Channel) -> String {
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
        format!("  {prefix}{consumer} -> {prefix}{producer} [{attributes}, {BACK_EDGE_STYLE}];\n")
    } else {
        format!("  {prefix}{producer} -> {prefix}{consumer} [{attributes}];\n")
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
    let text = PhaseText::new(graph, Phase::FIRST, names);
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
