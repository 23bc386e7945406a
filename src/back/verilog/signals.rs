//! Names the wires between the instances of a top module.
//!
//! Every name starts with its operator's, as in `n12_a_valid`. No user's text is part of one.

use crate::machine::graph::{Graph, Node, Output, Sink};
use crate::machine::operator::{Operator, memory_port};

/// Returns the name that an operator's module has for an output. That is `out` where an input is
/// called `value` too.
pub fn output_pin(operator: Operator, port: u8) -> &'static str {
    let name = operator.output_name(port);
    let is_reply = operator.request().is_some() && port == memory_port::VALUE;
    if is_reply || operator.inputs().contains(&name) {
        "out"
    } else {
        name
    }
}

/// Returns one of the wires of an input, or of the channel into it.
pub fn of_input(graph: &Graph, sink: Sink, wire: &str) -> String {
    let input = graph.nodes[sink.node].operator.input(sink.port.into());
    format!("{}_{}_{wire}", sink.node, input.name)
}

/// Returns one of the wires of an output.
pub fn of_output(graph: &Graph, output: Output, wire: &str) -> String {
    let pin = output_pin(graph.nodes[output.node].operator, output.port);
    format!("{}_{pin}_{wire}", output.node)
}

/// Returns a wire of the operator as a whole.
pub fn of_node(node: Node, wire: &str) -> String {
    format!("{node}_{wire}")
}
