//! Finds the load-store queues of a graph, from the places in its operators.
//!
//! A queue's *members* are its loads and stores. They have one element type, and stand at the
//! positions 0, 1, … without a gap. Each store has one `announce` with the same place.

use std::collections::BTreeMap;

use super::types::{Graph, Node};
use crate::machine::operator::{Memory, MemoryKind, Operator, QueuePlace};

pub struct LoadStoreQueue {
    pub number: u8,
    /// In the order of their positions.
    pub members: Vec<QueueMember>,
}

#[derive(Clone, Copy)]
pub struct QueueMember {
    pub node: Node,
    /// A store has one, and a load has none.
    pub announce: Option<Node>,
}

impl LoadStoreQueue {
    /// Returns the members and their announces, each of which takes a memory port.
    pub fn operators(&self) -> impl Iterator<Item = Node> {
        let members = self.members.iter();
        members.flat_map(|member| std::iter::once(member.node).chain(member.announce))
    }
}

impl Graph {
    /// Returns the queues in the order of their numbers. The graph must have passed `verify`.
    pub fn load_store_queues(&self) -> Vec<LoadStoreQueue> {
        find_queues(self).expect("the graph is verified")
    }
}

/// An operator that does not fit into its queue.
#[derive(Debug)]
pub struct Misplaced {
    pub node: Node,
    pub problem: String,
}

pub fn find_queues(graph: &Graph) -> Result<Vec<LoadStoreQueue>, Misplaced> {
    let mut places = Places::of(graph)?;
    let mut queues: Vec<LoadStoreQueue> = Vec::new();
    for (&place, &(node, access)) in &places.members {
        let QueuePlace { queue, position } = place;
        let misplaced = |problem| Err(Misplaced { node, problem });
        if queues.last().is_none_or(|last| last.number != queue) {
            queues.push(LoadStoreQueue {
                number: queue,
                members: Vec::new(),
            });
        }
        let members = &mut queues.last_mut().expect("one was added").members;
        if usize::from(position) != members.len() {
            return misplaced(format!(
                "queue {queue} has an access at position {position}, but none at position {}",
                members.len()
            ));
        }
        let announce = if access.kind.writes() {
            places.announces.remove(&place)
        } else {
            None
        };
        if access.kind.writes() && announce.is_none() {
            let wanted = Operator::Memory(Memory {
                kind: MemoryKind::Announce(place),
                ..access
            });
            return misplaced(format!("this store needs an `{wanted}` for its address"));
        }
        members.push(QueueMember { node, announce });
    }
    match places.announces.pop_first() {
        Some((QueuePlace { queue, position }, node)) => Err(Misplaced {
            node,
            problem: format!("queue {queue} has no store at position {position} to announce"),
        }),
        None => Ok(queues),
    }
}

/// The operators at each place.
#[derive(Default)]
struct Places {
    members: BTreeMap<QueuePlace, (Node, Memory)>,
    announces: BTreeMap<QueuePlace, Node>,
}

impl Places {
    /// Fails if a place is taken twice, or a queue has two element types.
    fn of(graph: &Graph) -> Result<Places, Misplaced> {
        let mut places = Places::default();
        let mut element_of_queue = BTreeMap::new();
        for (node, data) in &graph.nodes {
            let Some((access, place)) = data.operator.request().zip(data.operator.queue_place())
            else {
                continue;
            };
            let QueuePlace { queue, position } = place;
            let misplaced = |problem| Err(Misplaced { node, problem });
            let element = *element_of_queue.entry(queue).or_insert(access.element);
            if element != access.element {
                return misplaced(format!(
                    "queue {queue} has elements of type `{element}`, so it cannot take `{}` too",
                    access.element
                ));
            }
            if access.is_announce() {
                if places.announces.insert(place, node).is_some() {
                    return misplaced(format!(
                        "queue {queue} has two announces at position {position}"
                    ));
                }
            } else if places.members.insert(place, (node, access)).is_some() {
                return misplaced(format!(
                    "queue {queue} has two accesses at position {position}"
                ));
            }
        }
        Ok(places)
    }
}
