//! The page's data on the window of cycles: who fired, and what each sent, written as its type.

use cranelift_entity::{EntityRef, SecondaryMap};
use serde_json::{Value, json};

use crate::base::value::{Argument, ParameterType, Scalar, ScalarType};
use crate::machine::graph::{Graph, Input, Node, Output, Word};
use crate::machine::operator::Width;
use crate::sim::host::{Firing, Observation};

/// The window ends early once it holds this many, which keeps a page to a few megabytes.
const MOST_FIRINGS: usize = 150_000;

/// The inputs whose tokens a steering operator sends.
const PASSED_ON: [&str; 5] = ["value", "first", "next", "if_false", "if_true"];

/// A firing is its node, 1 (or 0 if it only sends for an earlier one), and the token on each output.
pub fn describe(graph: &Graph, observation: &Observation) -> Value {
    let types = word_types(graph);
    let firing = |&Firing {
                      node,
                      sent,
                      is_late,
                  }: &Firing| {
        let ports = sent
            .into_iter()
            .zip(0..graph.nodes[node].operator.outputs().len() as u8);
        let tokens = ports.map(|(word, port)| {
            let ty = match graph.width(Output { node, port }) {
                Width::Bit => ScalarType::Bool,
                Width::Word => types[node].unwrap_or(ScalarType::I64),
            };
            json!(word.map(|word| Scalar { ty, word }.to_string()))
        });
        [json!(node.index()), json!(u8::from(!is_late))]
            .into_iter()
            .chain(tokens)
            .collect::<Value>()
    };
    let mut held = 0;
    let fitting = observation.window.iter().take_while(|firings| {
        held += firings.len();
        held - firings.len() < MOST_FIRINGS
    });
    let cycles: Value = fitting
        .map(|firings| firings.iter().map(firing).collect::<Value>())
        .collect();
    json!({"start": observation.window_start, "cycles": cycles})
}

/// The type of the words that each node sends. One that only passes words on has the type of what it is given.
fn word_types(graph: &Graph) -> SecondaryMap<Node, Option<ScalarType>> {
    let (mut types, mut known) = (SecondaryMap::new(), Vec::new());
    for (node, data) in &graph.nodes {
        types[node] = data.operator.describe().value_type.or_else(|| {
            (data.inputs.iter().zip(data.operator.inputs()))
                .filter(|(_, name)| PASSED_ON.contains(name))
                .find_map(|(input, _)| argument_type(graph, input))
        });
        known.extend(types[node].map(|_| node));
    }
    let consumers = graph.consumers();
    while let Some(node) = known.pop() {
        let words = consumers[node]
            .iter()
            .zip(0..)
            .filter(|&(_, port)| graph.width(Output { node, port }) == Width::Word);
        for sink in words.flat_map(|(sinks, _)| sinks) {
            let name = graph.nodes[sink.node].operator.inputs()[usize::from(sink.port)];
            if types[sink.node].is_none() && PASSED_ON.contains(&name) {
                types[sink.node] = types[node];
                known.push(sink.node);
            }
        }
    }
    types
}

fn argument_type(graph: &Graph, input: &Input) -> Option<ScalarType> {
    let word = match input {
        Input::Unused => None,
        Input::Immediate(word) => Some(word),
        Input::Channel { first, .. } => first.first(),
    };
    let &Word::Argument(Argument::Scalar(position)) = word? else {
        return None;
    };
    if let ParameterType::Scalar(ty) = graph.signature.parameters[position as usize].ty {
        Some(ty)
    } else {
        None
    }
}
