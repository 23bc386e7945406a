//! Finds the *queues*: buffers that hand a loop's values from one of its runs to the next.
//!
//! ```text
//! initial ──> pick ──> add ──> add ──> switch ──> result
//!              ^                         │
//!              └───────── buffer <───────┘
//! ```
//!
//! This cycle starts with no token. The first run of the loop fills it with one for each iteration,
//! so it is no recurrence, and the loop can start an iteration in every cycle. The model therefore
//! cuts the cycle at the buffer's output.

use cranelift_entity::EntityRef;
use petgraph::Outgoing;
use petgraph::algo::{has_path_connecting, kosaraju_scc};
use petgraph::graph::{DiGraph, EdgeIndex, NodeIndex};
use petgraph::visit::{EdgeFiltered, EdgeRef};

use super::channel::Channel;
use crate::machine::graph::types::Graph;
use crate::machine::operator::Operator;

/// Cuts each cycle that has a buffer and no back edge, and marks the channels of those cycles.
///
/// A cycle is cut at its buffer with the lowest number. That is never one that the mapper has added
/// beside a queue, since those follow the graph's own nodes.
pub fn cut_queues(graph: &Graph, digraph: &mut DiGraph<(), Channel>) {
    mark_cycles_with_buffers(graph, digraph);
    for buffer in digraph.node_indices().filter(|&it| is_buffer(graph, it)) {
        let uncut = EdgeFiltered::from_fn(&*digraph, |edge| {
            edge.weight().queue_cycle.is_some() && !edge.weight().is_back_edge()
        });
        let closing: Vec<EdgeIndex> = digraph
            .edges_directed(buffer, Outgoing)
            .filter(|edge| edge.weight().queue_cycle.is_some())
            .filter(|edge| has_path_connecting(&uncut, edge.target(), buffer, None))
            .map(|edge| edge.id())
            .collect();
        for edge in closing {
            digraph[edge].make_queue();
        }
    }
}

fn mark_cycles_with_buffers(graph: &Graph, digraph: &mut DiGraph<(), Channel>) {
    let forward = EdgeFiltered::from_fn(&*digraph, |edge| !edge.weight().is_back_edge());
    let mut component = vec![None; digraph.node_count()];
    for (number, members) in kosaraju_scc(&forward).iter().enumerate() {
        if members.iter().any(|&member| is_buffer(graph, member)) {
            for member in members {
                component[member.index()] = Some(number);
            }
        }
    }
    for channel in digraph.edge_weights_mut() {
        let of_producer = component[channel.from.node.index()];
        let of_consumer = component[channel.sink.node.index()];
        if of_producer == of_consumer && !channel.is_back_edge() {
            channel.queue_cycle = of_producer;
        }
    }
}

fn is_buffer(graph: &Graph, node: NodeIndex) -> bool {
    let operator = graph.nodes[EntityRef::new(node.index())].operator;
    matches!(operator, Operator::Buffer(..))
}
