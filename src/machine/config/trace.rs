//! Builds the circuit that a configuration makes, or refuses the configuration.
//!
//! A configuration may come from a file, so this trusts nothing in it. Each step relies only on
//! what the steps before it have checked, and on success all of `Circuit`'s invariant holds. The
//! time is close to linear in the size of the configuration.

use cranelift_entity::{EntityRef, PrimaryMap};

use super::circuit::{Circuit, Element};
use super::file::cannot_load;
use super::resources::{check_load_store_queues, check_operators, check_tracks};
use super::routes::Tracer;
use super::settings::Configuration;
use super::stream::{self, Arrivals};
use crate::base::source::Diagnostic;
use crate::machine::graph::{self, Graph, Node, NodeData};

/// The circuit's nodes are `configuration.operators`, in the same order.
pub fn trace(configuration: &Configuration) -> Result<Circuit, Diagnostic> {
    configuration.fabric.validate()?;
    let is_privileged = configuration.is_privileged()?;
    build_circuit(configuration, is_privileged).map_err(cannot_load)
}

fn build_circuit(configuration: &Configuration, is_privileged: bool) -> Result<Circuit, String> {
    let debug = &configuration.debug;
    if debug.operators.len() != configuration.operators.len() {
        return Err("its debug section describes other operators".to_owned());
    }
    check_operators(configuration)?;
    check_tracks(configuration)?;

    let arrivals = stream::arrivals(configuration);
    let mut circuit = Circuit {
        fabric: configuration.fabric.clone(),
        graph: Graph {
            nodes: PrimaryMap::new(),
            signature: configuration.signature.clone(),
            storages: configuration.storages.clone(),
            loops: debug.loops.clone(),
        },
        elements: PrimaryMap::new(),
        configured_at: arrivals.last,
        configuration_bits: arrivals.bits,
        sources: debug.sources.clone(),
        source_map: debug.source_map.clone(),
        configuration: Some(configuration.clone()),
        is_privileged,
    };
    add_operators(configuration, &arrivals, &mut circuit)?;

    let place_of = |node: Node| configuration.operators[node.index()].place;
    graph::verify(&circuit.graph).map_err(|malformed| match malformed.node {
        Some(node) => format!("in {}, {}", place_of(node), malformed.problem),
        None => malformed.problem,
    })?;
    check_load_store_queues(&circuit)?;
    if let Some(source_map) = &circuit.source_map {
        source_map.verify(&circuit.graph)?;
    }
    if let Some(sink) = circuit.overfull_channel() {
        let place = place_of(sink.node);
        return Err(format!("a queue of {place} starts with more than it holds"));
    }
    Ok(circuit)
}

/// Adds a node and an element for each operator, and checks that their inputs use every track.
fn add_operators(
    configuration: &Configuration,
    arrivals: &Arrivals,
    circuit: &mut Circuit,
) -> Result<(), String> {
    let mut tracer = Tracer::new(configuration, arrivals);
    for (index, setting) in configuration.operators.iter().enumerate() {
        let mut inputs = Vec::new();
        let mut links = Vec::new();
        for feed in &setting.inputs {
            let (input, link) = tracer.trace_input(Node::new(index), feed)?;
            inputs.push(input);
            links.push(link);
        }
        circuit.graph.nodes.push(NodeData {
            operator: setting.operator,
            inputs,
            scratchpad: setting.scratchpad,
            debug: configuration.debug.operators[index].info.clone(),
        });
        circuit.elements.push(Element {
            site: Some(setting.place.site(&configuration.fabric)),
            configured_at: arrivals.operators[index],
            links,
        });
    }
    match tracer.unused_track() {
        Some(track) => Err(format!("{track} leads nowhere")),
        None => Ok(()),
    }
}
