//! Finds the loads that an index's `check` guards, from the circuit alone.
//!
//! On success the check's token reaches nothing but those loads' indices, through operators that cannot raise and
//! that send one token for each that they take. So it becomes exactly one access of each load.

use cranelift_entity::SecondaryMap;

use crate::machine::graph::{Graph, Input, Node, Sink};
use crate::machine::operator::memory_port::INDEX;
use crate::machine::operator::{MemoryKind, Operator};

/// For each load, the channels of one way to it from the check. Otherwise, why the check cannot be passed.
pub fn paths_to_loads(graph: &Graph, check: Node) -> Result<Vec<Vec<Sink>>, String> {
    let consumers = graph.consumers();
    let mut reached_by: SecondaryMap<Node, Option<Sink>> = SecondaryMap::new();
    let (mut frontier, mut loads) = (vec![check], Vec::new());
    while let Some(node) = frontier.pop() {
        for &sink in &consumers[node][0] {
            let operator = graph.nodes[sink.node].operator;
            let is_load = match operator {
                Operator::Memory(memory) if memory.kind.writes() => {
                    return Err(format!(
                        "this index is also for `{operator}`, and a write cannot be made up"
                    ));
                }
                Operator::Memory(memory)
                    if memory.kind == MemoryKind::Load && usize::from(sink.port) == INDEX =>
                {
                    true
                }
                Operator::Arithmetic(op) if !op.can_raise() => false,
                Operator::Buffer(..) | Operator::All(_) => false,
                _ => {
                    return Err(format!(
                        "this index goes on to `{operator}` ({}), and not just to loads",
                        sink.node
                    ));
                }
            };
            if matches!(graph.input(sink), Input::Channel { first, .. } if !first.is_empty()) {
                return Err("this index is carried on to another iteration".to_owned());
            }
            if reached_by[sink.node].is_none() {
                reached_by[sink.node] = Some(sink);
                if is_load {
                    loads.push(sink)
                } else {
                    frontier.push(sink.node)
                }
            }
        }
    }
    if loads.is_empty() {
        return Err("no load uses this index".to_owned());
    }
    let earlier = |&sink: &Sink| reached_by[graph.input(sink).producer()?.node];
    Ok(loads
        .into_iter()
        .map(|last| std::iter::successors(Some(last), earlier).collect())
        .collect())
}
