//! Removes the operators that lowering made in case they were wanted, such as the `seq` of a loop
//! that has only streams. An operator stays if a needed one depends on it, however indirectly.

use cranelift_entity::SecondaryMap;

use crate::machine::graph::{Graph, Input, Node};

/// Keeps the `needed` operators and their producers, in their order, and numbers them anew.
pub fn keep_needed(graph: &mut Graph, needed: Vec<Node>) {
    let is_kept = with_producers(graph, needed);
    let mut new_ids: SecondaryMap<Node, Option<Node>> = SecondaryMap::new();
    for (node, data) in std::mem::take(&mut graph.nodes) {
        if is_kept[node] {
            new_ids[node] = Some(graph.nodes.push(data));
        }
    }
    for data in graph.nodes.values_mut() {
        for input in &mut data.inputs {
            if let Input::Channel {
                from: Some(from), ..
            } = input
            {
                from.node = new_ids[from.node].expect("the producer of a kept operator is kept");
            }
        }
    }
}

/// Marks the operators in `worklist`, and all that they depend on.
fn with_producers(graph: &Graph, mut worklist: Vec<Node>) -> SecondaryMap<Node, bool> {
    let mut is_marked: SecondaryMap<Node, bool> = SecondaryMap::new();
    while let Some(node) = worklist.pop() {
        if !is_marked[node] {
            is_marked[node] = true;
            let producers = graph.nodes[node].inputs.iter().filter_map(Input::producer);
            worklist.extend(producers.map(|output| output.node));
        }
    }
    is_marked
}
