//! The outcome of one attempt at mapping.

use cranelift_entity::PrimaryMap;

use super::wiring::Wiring;
use crate::machine::config::Place;
use crate::machine::graph::{Graph, Node};

/// A graph with a place for each node and a route for each channel. The routes may be congested.
pub struct Design {
    /// The graph that was given to the mapper, followed by the buffers that the mapper added.
    pub graph: Graph,
    /// The number of nodes in the graph that was given.
    pub original_nodes: usize,
    pub places: PrimaryMap<Node, Place>,
    pub wiring: Wiring,
}
