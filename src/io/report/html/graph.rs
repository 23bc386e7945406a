//! The page's data on operators, channels, loops and the files that they come from.

use cranelift_entity::EntityRef;
use serde_json::{Value, json};

use super::grid::Routes;
use crate::base::source::{File, Sources, Span};
use crate::machine::config::Circuit;
use crate::machine::graph::throughput::{Channel, Model};
use crate::machine::graph::{LoopData, Node, NodeData, constants};
use crate::machine::operator::Width;
use crate::sim::host::Observation;

/// The files that the page shows: those that anything on it points into.
pub struct Files<'a> {
    sources: &'a Sources,
    shown: Vec<File>,
}

impl<'a> Files<'a> {
    pub fn new(sources: &'a Sources) -> Files<'a> {
        Files {
            sources,
            shown: vec![File::new(0)],
        }
    }

    fn place(&mut self, span: Span) -> Value {
        let file = self
            .shown
            .iter()
            .position(|&file| file == span.file)
            .unwrap_or_else(|| {
                self.shown.push(span.file);
                self.shown.len() - 1
            });
        json!({"file": file, "line": self.sources.position(span).line})
    }

    pub fn describe(&self) -> Vec<Value> {
        let file = |&file: &File| json!({"name": self.sources.name(file), "text": self.sources.text(file)});
        self.shown.iter().map(file).collect()
    }
}

pub fn operators(
    circuit: &Circuit,
    observed: &Observation,
    routes: Option<&Routes>,
    files: &mut Files,
) -> Vec<Value> {
    let operator = |(node, data): (Node, &NodeData)| {
        let usage = &observed.nodes[node];
        json!({
            "name": data.operator.to_string(),
            "class": routes.map_or(data.operator.classes()[0], |routes| routes.class(node)) as usize,
            "ports": data.operator.outputs().len(),
            "constants": constants(&circuit.graph, node),
            "at": data.debug.span.map(|span| files.place(span)),
            "loop": data.debug.inside.map(EntityRef::index),
            "seat": routes.map(|routes| routes.seat(node)),
            "firings": usage.firings,
            "starved": usage.starved,
            "blocked": usage.blocked,
        })
    };
    circuit.graph.nodes.iter().map(operator).collect()
}

/// A token between tiles is drawn as taking `packet_cycles`.
pub fn channels(circuit: &Circuit, routes: Option<&Routes>, packet_cycles: u32) -> Vec<Value> {
    let describe = |channel: &Channel| {
        let Channel {
            from, sink, width, ..
        } = *channel;
        let [producer, consumer] =
            [from.node, sink.node].map(|node| circuit.graph.nodes[node].operator);
        let link = circuit.link(sink);
        json!({
            "from": from.node.index(),
            "port": from.port,
            "output": producer.outputs()[usize::from(from.port)],
            "to": sink.node.index(),
            "input": consumer.inputs()[usize::from(sink.port)].trim_end_matches('?'),
            "bit": width == Width::Bit,
            "back": channel.is_back_edge(),
            "hops": link.hops,
            "stages": link.stages,
            "room": circuit.capacity(sink),
            "packets": circuit.crosses(sink),
            "delay": circuit.fabric.latency(producer) + if circuit.crosses(sink) { packet_cycles } else { link.stages },
            "track": routes.and_then(|routes| routes.last_track(sink)),
        })
    };
    Model::new(&circuit.graph, &circuit.fabric)
        .channels()
        .map(describe)
        .collect()
}

pub fn loops(circuit: &Circuit, files: &mut Files) -> Vec<Value> {
    let describe = |data: &LoopData| json!({"parent": data.parent.map(EntityRef::index), "at": files.place(data.span)});
    circuit.graph.loops.values().map(describe).collect()
}
