//! Judges a configuration by what it does: it traces the settings and compares the circuit with the graph.
//!
//! It shares no code with the placer and the router. Tracing already refuses what the fabric cannot hold.

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::machine::config::{Configuration, trace};
use crate::machine::graph::{Graph, Input, Node, Output};
use crate::machine::operator::Operator;

/// Succeeds if the configuration is `graph`, but for empty buffers on its channels.
pub fn check(graph: &Graph, configuration: &Configuration) -> Result<(), String> {
    let traced = trace(configuration).map_err(|error| error.message)?.graph;
    if (&traced.signature, &traced.storages) != (&graph.signature, &graph.storages) {
        return Err("the signature or the storages differ".to_owned());
    }
    let origins: Vec<Option<Node>> = configuration
        .debug
        .operators
        .iter()
        .map(|origin| origin.node)
        .collect();
    let mut copies: SecondaryMap<Node, u32> = SecondaryMap::new();
    for (found, origin) in traced.nodes.values().zip(&origins) {
        let Some(node) = *origin else {
            if matches!(found.operator, Operator::Buffer(..)) {
                continue;
            }
            return Err(format!("`{}` is not in the graph", found.operator));
        };
        let expected = graph
            .nodes
            .get(node)
            .ok_or_else(|| format!("the graph has no {node}"))?;
        copies[node] += 1;
        if (found.operator, found.scratchpad) != (expected.operator, expected.scratchpad) {
            return Err(format!(
                "{node} is `{}`, not `{}`",
                found.operator, expected.operator
            ));
        }
        for ((input, expected), name) in found
            .inputs
            .iter()
            .zip(&expected.inputs)
            .zip(found.operator.inputs())
        {
            if in_graph_terms(&traced, &origins, input).as_ref() != Some(expected) {
                return Err(format!("the input `{name}` of {node} is not {expected:?}"));
            }
        }
    }
    match graph.nodes.keys().find(|&node| copies[node] != 1) {
        Some(node) => Err(format!("{node} is there {} times", copies[node])),
        None => Ok(()),
    }
}

/// A traced input, with its producer named as the graph names it and added buffers skipped.
fn in_graph_terms(traced: &Graph, origins: &[Option<Node>], input: &Input) -> Option<Input> {
    let Input::Channel {
        from: Some(from),
        first,
    } = input
    else {
        return Some(input.clone());
    };
    let mut from = *from;
    for _ in origins {
        if let Some(node) = origins[from.node.index()] {
            return Some(Input::Channel {
                from: Some(Output {
                    node,
                    port: from.port,
                }),
                first: first.clone(),
            });
        }
        from = match traced.nodes[from.node].inputs.as_slice() {
            [Input::Channel { from, first }] if first.is_empty() => (*from)?,
            _ => return None,
        };
    }
    None
}
