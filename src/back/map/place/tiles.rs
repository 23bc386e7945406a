//! Places a partitioned graph, one tile at a time.
//!
//! Every PE of a tile reaches the packet network equally well, so a channel between tiles has no
//! bearing on where its ends should go. Tiles are also all alike. Each tile's nodes are therefore
//! placed as a graph of their own on a fabric of one tile, and the result is shifted into position.

use std::collections::BTreeMap;

use cranelift_entity::{EntityRef, PrimaryMap};

use super::placement::Placement;
use crate::machine::config::{Client, Place};
use crate::machine::fabric::Fabric;
use crate::machine::graph::throughput::{Accesses, Model};
use crate::machine::graph::{Graph, Input, Node, Output};

/// `tiles` has each node's tile, and `network_delays` each channel's cycles in the packet network.
/// `place` places a graph on a fabric of one tile.
pub fn place_in_tiles(
    graph: &Graph,
    fabric: &Fabric,
    model: &Model,
    tiles: &PrimaryMap<Node, u32>,
    network_delays: &[u32],
    mut place: impl FnMut(&Graph, &Fabric, &Model) -> Placement,
) -> Placement {
    let mut nodes_by_tile: BTreeMap<u32, Vec<Node>> = BTreeMap::new();
    for (node, &tile) in tiles {
        nodes_by_tile.entry(tile).or_default().push(node);
    }

    let one_tile = fabric.one_tile();
    let mut places = vec![None; graph.nodes.len()];
    for (tile, nodes) in nodes_by_tile {
        let part = subgraph(graph, &nodes);
        let part_model = Model::new(&part, &one_tile);
        let placement = place(&part, &one_tile, &part_model);
        for (node, &local) in nodes.iter().zip(placement.places.values()) {
            places[node.index()] = Some(shift_to_tile(fabric, tile, local));
        }
    }

    let places = places.into_iter().map(|it| it.expect("it has a tile"));
    let schedule = model.schedule(Accesses::Hit, |channel| network_delays[channel]);
    Placement {
        places: places.collect(),
        criticalities: schedule.criticalities(),
    }
}

/// Translates a place on `Fabric::one_tile` into the same place in a tile of the whole fabric.
fn shift_to_tile(fabric: &Fabric, tile: u32, local: Place) -> Place {
    Place {
        cell: fabric.cell_in(tile, local.cell),
        client: match local.client {
            Client::Port(port) => Client::Port(tile * fabric.ports_per_tile() + port),
            pe @ Client::Pe { .. } => pe,
        },
    }
}

/// Returns the graph of these nodes alone, which must be sorted. Each is numbered by its position
/// in `nodes`, and a channel from any other node loses its producer.
fn subgraph(graph: &Graph, nodes: &[Node]) -> Graph {
    let renumber = |output: Output| {
        let node = Node::new(nodes.binary_search(&output.node).ok()?);
        Some(Output { node, ..output })
    };
    let mut part = Graph {
        loops: graph.loops.clone(),
        ..Graph::default()
    };
    for &node in nodes {
        let mut data = graph.nodes[node].clone();
        for input in &mut data.inputs {
            if let Input::Channel { from, .. } = input {
                *from = from.and_then(renumber);
            }
        }
        part.nodes.push(data);
    }
    part
}
