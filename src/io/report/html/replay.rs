//! Builds the data for the replay on the report page: which operators fired, and what they sent.
//! The replay covers a *window* of cycles, which the run has recorded.
//!
//! A token is only a word, and an operator that steers tokens does not know their type. To show a
//! float as a float, this module infers the types by propagating them forward along the channels.
//! A constant has no type, so an operator that is fed only by constants shows its words as `i64`.

use cranelift_entity::{EntityRef, SecondaryMap};
use serde_json::{Value, json};

use crate::base::value::{Argument, ParameterType, Scalar, ScalarType};
use crate::machine::graph::{Graph, Input, Node, NodeData, Output, Word};
use crate::machine::operator::{Operator, Width};
use crate::sim::host::{Firing, Observation};

/// The window ends early once it holds so many firings, which keeps a page to a few megabytes.
const MAX_FIRINGS: usize = 150_000;

/// The names of the inputs whose tokens an operator with no type of its own sends on.
/// They must match the names in `machine/operator/table.rs`.
const FORWARDED_INPUTS: [&str; 5] = ["value", "first", "next", "if_false", "if_true"];

/// For each operator, the type of the words that it sends, if that is known.
type WordTypes = SecondaryMap<Node, Option<ScalarType>>;

/// Returns the window's first cycle, and a list of firings for each of its cycles.
pub fn window(graph: &Graph, observation: &Observation) -> Value {
    let types = infer_word_types(graph);
    let mut cycles: Vec<Value> = Vec::new();
    let mut firing_count = 0;
    for firings in &observation.window {
        if firing_count >= MAX_FIRINGS {
            break;
        }
        firing_count += firings.len();
        let describe = |firing| firing_json(graph, &types, firing);
        cycles.push(firings.iter().map(describe).collect());
    }
    json!({"start": observation.window_start, "cycles": cycles})
}

/// Returns a firing as a list, which is shorter than an object: the operator's number, then 1 (or 0
/// if it only sends the reply to an earlier access), then the token or null on each output.
fn firing_json(graph: &Graph, types: &WordTypes, firing: &Firing) -> Value {
    let node = firing.node;
    let mut fields = vec![json!(node.index()), json!(u8::from(!firing.is_late))];
    let outputs = graph.nodes[node].operator.outputs().len() as u8;
    for (port, token) in (0..outputs).zip(firing.sent) {
        let ty = match graph.width(Output { node, port }) {
            Width::Bit => ScalarType::Bool,
            Width::Word => types[node].unwrap_or(ScalarType::I64),
        };
        fields.push(json!(token.map(|word| Scalar { ty, word }.to_string())));
    }
    Value::Array(fields)
}

/// Starts from the operators whose types are known, and passes each type on with a worklist. An
/// operator keeps the first type that reaches it, since in a compiled graph all the values that it
/// forwards have one type.
fn infer_word_types(graph: &Graph) -> WordTypes {
    let mut types = WordTypes::new();
    let mut worklist = Vec::new();
    for (node, data) in &graph.nodes {
        let own_type = data.operator.describe().value_type;
        types[node] = own_type.or_else(|| forwarded_argument_type(graph, data));
        if types[node].is_some() {
            worklist.push(node);
        }
    }
    let consumers = graph.consumers();
    while let Some(node) = worklist.pop() {
        for (sinks, port) in consumers[node].iter().zip(0..) {
            if graph.width(Output { node, port }) != Width::Word {
                continue;
            }
            for sink in sinks {
                let consumer = graph.nodes[sink.node].operator;
                if types[sink.node].is_none() && forwards(consumer, usize::from(sink.port)) {
                    types[sink.node] = types[node];
                    worklist.push(sink.node);
                }
            }
        }
    }
    types
}

fn forwards(operator: Operator, input: usize) -> bool {
    FORWARDED_INPUTS.contains(&operator.input(input).name)
}

/// Returns the type of a scalar argument that the operator sends on, if there is one.
fn forwarded_argument_type(graph: &Graph, data: &NodeData) -> Option<ScalarType> {
    let inputs = data.inputs.iter().enumerate();
    inputs
        .filter(|&(port, _)| forwards(data.operator, port))
        .find_map(|(_, input)| argument_type(graph, input))
}

/// Returns the type of an input's immediate or first initial token, if that is a scalar argument.
fn argument_type(graph: &Graph, input: &Input) -> Option<ScalarType> {
    let word = match input {
        Input::Unused => return None,
        Input::Immediate(word) => word,
        Input::Channel { first, .. } => first.first()?,
    };
    let &Word::Argument(Argument::Scalar(position)) = word else {
        return None;
    };
    match graph.signature.parameters[position as usize].ty {
        ParameterType::Scalar(ty) => Some(ty),
        ParameterType::Array { .. } => None,
    }
}
