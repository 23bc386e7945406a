//! Places a partitioned graph, one tile at a time.

use std::collections::BTreeMap;

use cranelift_entity::EntityRef;
use rand_chacha::ChaCha8Rng;

use super::{Placement, Style, place};
use crate::machine::config::{Client, Place};
use crate::machine::fabric::{Cell, Fabric};
use crate::machine::graph::throughput::{Accesses, Model};
use crate::machine::graph::{Graph, Input, Node, NodeData, Output};

/// `tiles` has each node's tile, and `delays` the cycles that each channel spends in the packet network.
pub fn place_in_tiles(
    graph: &Graph,
    fabric: &Fabric,
    model: &Model,
    (tiles, delays): (&[u32], &[u32]),
    style: Style,
    random: &mut ChaCha8Rng,
) -> Placement {
    let mut members: BTreeMap<u32, Vec<Node>> = BTreeMap::new();
    graph
        .nodes
        .keys()
        .for_each(|node| members.entry(tiles[node.index()]).or_default().push(node));
    let (one_tile, mut places) = (
        fabric.one_tile(),
        vec![
            Place {
                cell: Cell::default(),
                client: Client::Pe { slot: 0 }
            };
            tiles.len()
        ],
    );
    for (tile, nodes) in members {
        let part = part_of(graph, &nodes);
        let placement = place(
            &part,
            &one_tile,
            &Model::new(&part, &one_tile),
            style,
            random,
        );
        for (node, Place { cell, client }) in nodes.into_iter().zip(placement.places) {
            let client = match client {
                Client::Port(port) => Client::Port(tile * fabric.ports_per_tile() + port),
                pe => pe,
            };
            places[node.index()] = Place {
                cell: fabric.cell_in(tile, cell),
                client,
            };
        }
    }
    Placement {
        places,
        urgencies: model
            .schedule(Accesses::Hit, |channel| delays[channel])
            .criticalities(),
    }
}

/// These nodes, which are in order, with nothing to feed the channels that come from others.
fn part_of(graph: &Graph, nodes: &[Node]) -> Graph {
    let inside = |from: Output| {
        Some(Output {
            node: Node::new(nodes.binary_search(&from.node).ok()?),
            ..from
        })
    };
    let copy = |&node: &Node| {
        let mut data: NodeData = graph.nodes[node].clone();
        for input in &mut data.inputs {
            if let Input::Channel { from, .. } = input {
                *from = from.and_then(inside);
            }
        }
        data
    };
    Graph {
        nodes: nodes.iter().map(copy).collect(),
        loops: graph.loops.clone(),
        ..Graph::default()
    }
}
