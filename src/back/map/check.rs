//! Checks that a configuration implements a graph.
//!
//! The checker shares no code with the placer and the router. It traces the switch settings into a
//! circuit, as the emulator does, and tracing refuses anything that the fabric cannot hold. What is
//! left to check is that the traced graph is the given one. The debug section says which node each
//! operator claims to be, so that is a comparison node by node and needs no search.

use cranelift_entity::{PrimaryMap, SecondaryMap};

use crate::machine::config::{Configuration, trace};
use crate::machine::graph::{Graph, Input, Node, NodeData, Output};
use crate::machine::operator::Operator;

/// Succeeds if the configuration is `graph`, apart from empty buffers on its channels.
pub fn check(graph: &Graph, configuration: &Configuration) -> Result<(), String> {
    let circuit = trace(configuration).map_err(|error| error.message)?;
    let origins = &configuration.debug.operators;
    let traced = Traced {
        graph: circuit.graph,
        originals: origins.iter().map(|origin| origin.node).collect(),
    };
    if traced.graph.signature != graph.signature || traced.graph.storages != graph.storages {
        return Err("the signature or the storages differ".to_owned());
    }

    let mut copies: SecondaryMap<Node, u32> = SecondaryMap::new();
    for (traced_node, found) in &traced.graph.nodes {
        let Some(node) = traced.originals[traced_node] else {
            if matches!(found.operator, Operator::Buffer(..)) {
                continue;
            }
            return Err(format!("`{}` is not in the graph", found.operator));
        };
        let Some(expected) = graph.nodes.get(node) else {
            return Err(format!("the graph has no {node}"));
        };
        traced.compare(node, found, expected)?;
        copies[node] += 1;
    }
    match graph.nodes.keys().find(|&node| copies[node] != 1) {
        Some(node) => Err(format!("{node} is there {} times", copies[node])),
        None => Ok(()),
    }
}

/// The graph that a configuration's settings make. It numbers its nodes in its own way.
struct Traced {
    graph: Graph,
    /// The node of the original graph that each node claims to be. An added buffer has none.
    originals: PrimaryMap<Node, Option<Node>>,
}

impl Traced {
    /// Compares a traced node with `node` of the original graph.
    fn compare(&self, node: Node, found: &NodeData, expected: &NodeData) -> Result<(), String> {
        if found.operator != expected.operator || found.scratchpad != expected.scratchpad {
            return Err(format!(
                "{node} is `{}`, not `{}`",
                found.operator, expected.operator
            ));
        }
        let inputs = found.inputs.iter().zip(&expected.inputs);
        for ((found, expected), name) in inputs.zip(found.operator.inputs()) {
            if self.original_input(found).as_ref() != Some(expected) {
                return Err(format!("the input `{name}` of {node} is not {expected:?}"));
            }
        }
        Ok(())
    }

    /// Translates a traced input into the numbering of the original graph.
    fn original_input(&self, input: &Input) -> Option<Input> {
        let mut input = input.clone();
        if let Input::Channel { from, .. } = &mut input
            && let Some(producer) = from
        {
            *producer = self.original_output(*producer)?;
        }
        Some(input)
    }

    /// Follows a channel back through any added buffers, to an output of the original graph.
    /// Returns `None` if such a buffer starts with tokens, has no producer, or is on a cycle.
    fn original_output(&self, mut output: Output) -> Option<Output> {
        // A walk that passes more nodes than there are has gone round a cycle.
        for _ in 0..self.originals.len() {
            if let Some(node) = self.originals[output.node] {
                return Some(Output { node, ..output });
            }
            output = match self.graph.nodes[output.node].inputs.as_slice() {
                [Input::Channel { from, first }] if first.is_empty() => (*from)?,
                _ => return None,
            };
        }
        None
    }
}
