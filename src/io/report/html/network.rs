//! Builds the page's list of the links between tiles, each with the traffic that it has carried.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use cranelift_entity::EntityRef;
use serde_json::{Value, json};

use crate::machine::config::Circuit;
use crate::machine::graph::Sink;
use crate::sim::emulator::tiles::{Flow, FlowOwner, Plan};
use crate::sim::host::{Context, PhaseObservation};

/// Returns the links that have carried a flit in any phase, the busiest first. Each comes with the
/// traffic of the phase whose circuit this is.
pub fn links(context: &Context, circuit: &Circuit, observation: &PhaseObservation) -> Vec<Value> {
    let (Some(usage), Some(plan)) = (context.network_usage(), Plan::of(circuit)) else {
        return Vec::new();
    };
    let mut used = usage.links;
    used.retain(|link| link.flits > 0);
    used.sort_by_key(|link| Reverse(link.flits));

    let mut described = Vec::new();
    for link in used {
        let mut traffic = Traffic::default();
        for flow in observation.flows.get(&link.number).into_iter().flatten() {
            traffic.add(flow, &plan);
        }
        let sink_json = |sink: &Sink| json!({"to": sink.node.index(), "toPort": sink.port});
        described.push(json!({
            "name": link.name,
            "busy": link.flits as f64 / context.cycle() as f64,
            "joins": link.joins,
            "operators": traffic.operators,
            "sinks": traffic.sinks.iter().map(sink_json).collect::<Value>(),
            "sources": traffic.source_tiles,
            "destinations": traffic.destination_tiles,
        }));
    }
    described
}

/// What the packets on one link were for.
#[derive(Default)]
struct Traffic {
    /// The numbers of the memory operators, and of the operators at both ends of the channels.
    operators: BTreeSet<usize>,
    /// The channels whose tokens or credits they held.
    sinks: BTreeSet<Sink>,
    source_tiles: BTreeSet<u32>,
    destination_tiles: BTreeSet<u32>,
}

impl Traffic {
    fn add(&mut self, flow: &Flow, plan: &Plan) {
        self.source_tiles.insert(flow.source_tile);
        self.destination_tiles.insert(flow.destination_tile);
        match flow.owner {
            FlowOwner::Port(port) => {
                let node = plan.ports[port as usize].node;
                self.operators.insert(node.index());
            }
            FlowOwner::Crossing(crossing) => {
                let crossing = &plan.crossings[crossing as usize];
                self.operators.insert(crossing.from.node.index());
                for consumer in &crossing.consumers {
                    self.operators.insert(consumer.sink.node.index());
                    self.sinks.insert(consumer.sink);
                }
            }
        }
    }
}
