//! Finds the loads that the `check` of an index guards, by a depth-first search from the check.
//!
//! The search succeeds only if the check's token reaches nothing but the indices of loads, through
//! operators that cannot raise and that send one token for each that they take. So the token
//! becomes exactly one access of each load, and the host can find that access by counting tokens.

use cranelift_entity::SecondaryMap;

use crate::base::value::ScalarType;
use crate::machine::graph::{Graph, Input, Node, Sink};
use crate::machine::operator::MemoryKind::{Load, QueuedLoad};
use crate::machine::operator::{Operator, Width, memory_port};

/// A load whose index comes from the check.
pub struct GuardedLoad {
    pub node: Node,
    pub element: ScalarType,
    /// The channels of one path between the check and the load's index.
    pub path: Vec<Sink>,
}

/// What an operator does with the checked index.
enum IndexUse {
    /// It reads an element of this type there.
    Loads(ScalarType),
    /// It sends one token on for it.
    Forwards,
    /// It waits for the token, and ignores its value.
    Waits,
}

/// Returns the loads that `check` guards, or a clause that says why its index cannot be let pass.
pub fn find_guarded_loads(graph: &Graph, check: Node) -> Result<Vec<GuardedLoad>, String> {
    let consumers = graph.consumers();
    // For each operator that was reached, the input at which the search first came to it.
    let mut reached_at: SecondaryMap<Node, Option<Sink>> = SecondaryMap::new();
    let mut stack = vec![check];
    let mut loads = Vec::new();
    while let Some(node) = stack.pop() {
        // The check, and each operator that forwards, has a single output.
        for &sink in &consumers[node][0] {
            let index_use = classify(graph, sink)?;
            if matches!(graph.input(sink), Input::Channel { first, .. } if !first.is_empty()) {
                return Err("this index is carried on to another iteration".to_owned());
            }
            if reached_at[sink.node].is_some() || matches!(index_use, IndexUse::Waits) {
                continue;
            }
            reached_at[sink.node] = Some(sink);
            match index_use {
                IndexUse::Waits => {}
                IndexUse::Forwards => stack.push(sink.node),
                IndexUse::Loads(element) => {
                    let previous = |&sink: &Sink| reached_at[graph.input(sink).producer()?.node];
                    loads.push(GuardedLoad {
                        node: sink.node,
                        element,
                        path: std::iter::successors(Some(sink), previous).collect(),
                    });
                }
            }
        }
    }
    Ok(loads)
}

/// Returns how the index is used at `sink`, or why that use rules out a supplied value. An operator
/// that is not listed here is refused, which is always safe.
fn classify(graph: &Graph, sink: Sink) -> Result<IndexUse, String> {
    let operator = graph.nodes[sink.node].operator;
    let is_index = usize::from(sink.port) == memory_port::INDEX;
    match operator {
        Operator::Memory(access) if access.kind.writes() || access.is_announce() => Err(format!(
            "this index is also for `{operator}`, and a write cannot be made up"
        )),
        Operator::Memory(access) if is_index && matches!(access.kind, Load | QueuedLoad(_)) => {
            Ok(IndexUse::Loads(access.element))
        }
        Operator::Arithmetic(op) if !op.can_raise() => Ok(IndexUse::Forwards),
        Operator::All(Width::Bit) if sink.port > 0 => Ok(IndexUse::Waits),
        Operator::Buffer(..) | Operator::All(_) => Ok(IndexUse::Forwards),
        _ => Err(format!(
            "this index goes on to `{operator}` ({}), and not just to loads",
            sink.node
        )),
    }
}
