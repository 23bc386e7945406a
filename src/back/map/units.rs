//! Groups a graph's nodes into units, which are what the partitioner and the placer move.
//!
//! A unit takes exactly one site. It is a single operator, or else all the operators of one
//! scratchpad, since those must share the storage PE that holds its contents.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

use crate::machine::graph::{Graph, Node, Storage};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Unit(u32);
entity_impl!(Unit, "u");

/// The units of a graph, numbered in the order of their first nodes.
pub struct Units {
    /// The first node of each unit. Any site that can run it can run the unit's other nodes.
    pub first_node: PrimaryMap<Unit, Node>,
    pub of_node: PrimaryMap<Node, Unit>,
}

impl Units {
    pub fn new(graph: &Graph) -> Units {
        let mut first_node = PrimaryMap::new();
        let mut of_node = PrimaryMap::with_capacity(graph.nodes.len());
        let mut of_scratchpad: SecondaryMap<Storage, Option<Unit>> = SecondaryMap::new();
        for (node, data) in &graph.nodes {
            let unit = match data.scratchpad {
                Some(storage) => {
                    *of_scratchpad[storage].get_or_insert_with(|| first_node.push(node))
                }
                None => first_node.push(node),
            };
            of_node.push(unit);
        }
        Units {
            first_node,
            of_node,
        }
    }

    /// Returns a table with the same value for every unit.
    pub fn table<T: Clone>(&self, value: T) -> PrimaryMap<Unit, T> {
        std::iter::repeat_n(value, self.first_node.len()).collect()
    }
}
