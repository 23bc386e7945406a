//! Builds one phase's lists of operators, channels and loops. The page refers to each of them by
//! its position in its list.

use cranelift_entity::EntityRef;
use serde_json::{Value, json};

use super::columns::by_columns;
use super::files::ShownFiles;
use super::grid::PlacedGrid;
use crate::machine::config::Circuit;
use crate::machine::graph::throughput::{Channel, Model};
use crate::machine::graph::{LoopData, Node, NodeData, WordTypes, constants};
use crate::machine::operator::Width;
use crate::sim::host::PhaseObservation;

/// `grid` is `None` for a circuit that was not placed.
pub fn operators(
    circuit: &Circuit,
    observation: &PhaseObservation,
    types: &WordTypes,
    grid: Option<&PlacedGrid>,
    files: &mut ShownFiles,
) -> Value {
    let describe = |(node, data): (Node, &NodeData)| {
        let usage = &observation.nodes[node];
        let class = match grid {
            Some(grid) => grid.class_of_site(node),
            None => data.operator.classes()[0],
        };
        json!({
            "name": data.operator.to_string(),
            "class": class as usize,
            "ports": data.operator.outputs().len(),
            "constants": constants(&circuit.graph, types, node),
            "at": data.debug.span.map(|span| files.locate(span)),
            "loop": data.debug.inside.map(EntityRef::index),
            "seat": grid.map(|grid| grid.site(node)),
            "firings": usage.firings,
            "starved": usage.starved,
            "blocked": usage.blocked,
        })
    };
    by_columns(circuit.graph.nodes.iter().map(describe))
}

/// A channel's `delay` is the cycles for which the replay draws a token on its way. A token between
/// tiles is drawn as travelling for `packet_cycles`.
pub fn channels(circuit: &Circuit, grid: Option<&PlacedGrid>, packet_cycles: u32) -> Value {
    let describe = |channel: &Channel| {
        let Channel { from, sink, .. } = *channel;
        let producer = circuit.graph.nodes[from.node].operator;
        let consumer = circuit.graph.nodes[sink.node].operator;
        let link = circuit.link(sink);
        let travel_cycles = if circuit.crosses(sink) {
            packet_cycles
        } else {
            link.stages
        };
        json!({
            "from": from.node.index(),
            "port": from.port,
            "output": producer.output_name(from.port),
            "to": sink.node.index(),
            "toPort": sink.port,
            "input": consumer.input(usize::from(sink.port)).name,
            "bit": channel.width == Width::Bit,
            "back": channel.is_back_edge(),
            "hops": link.hops,
            "stages": link.stages,
            "room": circuit.capacity(sink),
            "packets": circuit.crosses(sink),
            "delay": circuit.fabric.latency(producer) + travel_cycles,
            "track": grid.and_then(|grid| grid.last_track(sink)),
        })
    };
    // The throughput model knows which channels go back to a later iteration.
    let model = Model::new(&circuit.graph, &circuit.fabric);
    by_columns(model.channels().map(describe))
}

pub fn loops(circuit: &Circuit, files: &mut ShownFiles) -> Vec<Value> {
    let describe = |data: &LoopData| {
        let parent = data.parent.map(EntityRef::index);
        json!({"parent": parent, "at": files.locate(data.span)})
    };
    circuit.graph.loops.values().map(describe).collect()
}
