//! Drops the operators that lowering made in case they were wanted, such as the `seq` of a loop of streams.

use cranelift_entity::{PrimaryMap, SecondaryMap};

use crate::machine::graph::{Graph, Input, Node};

pub fn keep_needed(graph: &mut Graph, mut needed: Vec<Node>) {
    let mut kept: SecondaryMap<Node, bool> = SecondaryMap::new();
    while let Some(node) = needed.pop() {
        if !std::mem::replace(&mut kept[node], true) {
            needed.extend(
                graph.nodes[node]
                    .inputs
                    .iter()
                    .filter_map(Input::producer)
                    .map(|from| from.node),
            );
        }
    }
    let (mut nodes, mut renumbered) =
        (PrimaryMap::new(), SecondaryMap::<Node, Option<Node>>::new());
    for (node, data) in std::mem::take(&mut graph.nodes)
        .into_iter()
        .filter(|(node, _)| kept[*node])
    {
        renumbered[node] = Some(nodes.push(data));
    }
    for input in nodes
        .values_mut()
        .flat_map(|data: &mut crate::machine::graph::NodeData| &mut data.inputs)
    {
        if let Input::Channel {
            from: Some(from), ..
        } = input
        {
            from.node = renumbered[from.node].expect("the producer of a kept operator is kept");
        }
    }
    graph.nodes = nodes;
}
