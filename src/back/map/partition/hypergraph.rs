//! The graph as the partitioner sees it: what each operator takes of a tile, and what it sends.
//!
//! An output sends one packet to each other tile that reads it, however many consumers are there.
//! So it is one *net* with several sinks, which makes this a hypergraph.

use std::collections::BTreeMap;

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};

use super::rates::{Activity, Pace, Rates};
use crate::back::map::resources::SiteCounts;
use crate::back::map::units::Units;
use crate::base::value::Atomic;
use crate::machine::fabric::Fabric;
use crate::machine::graph::throughput::{Accesses, Model, Schedule};
use crate::machine::graph::{Graph, Node, Output};
use crate::machine::operator::{Memory, MemoryKind};

/// The cycles of slack at which a recurrence has half its weight. A trip through the network is
/// long, so a recurrence matters even if it has some cycles to spare.
const HALF_WEIGHT_SLACK: f64 = 8.0;
/// What a cycle in the network costs a token that is on no recurrence, against 1 on the slowest.
/// Such a token still takes up links, and slots on the paths that bypass it.
const DISTANCE_WEIGHT: f64 = 0.02;

/// A unit, or in a coarser hypergraph a cluster of units.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Vertex(u32);
entity_impl!(Vertex, "v");

#[derive(Clone, Default)]
pub struct VertexData {
    pub units: usize,
    /// One site of each pool that a unit is confined to.
    pub demand: SiteCounts,
    /// The tile that it must have, if it holds an operator of a load-store queue.
    pub fixed_tile: Option<u32>,
    pub ports: Vec<PortTraffic>,
    /// What each cycle of a round trip to memory costs.
    pub memory_weight: f64,
}

/// The flits that one memory port exchanges with the homes of its addresses.
#[derive(Clone, Copy)]
pub struct PortTraffic {
    pub activity: Activity,
    pub requests: f64,
    pub replies: f64,
}

pub struct Net {
    pub source: Vertex,
    /// There is at least one. They differ from each other and from the source.
    pub sinks: Vec<NetSink>,
    pub pace: Pace,
}

#[derive(Clone, Copy)]
pub struct NetSink {
    pub vertex: Vertex,
    /// What each cycle between the source and this sink costs.
    pub weight: f64,
}

/// The busiest loop of an activity.
#[derive(Clone, Copy, Default)]
pub struct BusiestLoop {
    pub rate: f64,
    /// The interval that its recurrences allow.
    pub interval: f64,
}

pub struct Hypergraph {
    pub vertices: PrimaryMap<Vertex, VertexData>,
    pub nets: Vec<Net>,
    pub activities: PrimaryMap<Activity, BusiestLoop>,
}

impl Hypergraph {
    /// Makes a vertex of each unit, with the unit's number.
    pub fn new(graph: &Graph, fabric: &Fabric, units: &Units) -> Hypergraph {
        let model = Model::new(graph, fabric);
        let rates = Rates::new(graph, &model);
        let schedule = model.schedule(Accesses::Hit, |_| 0);
        let urgencies = urgencies(&model, &schedule, &rates);
        let vertex_of = |node: Node| Vertex::new(units.of_node[node].index());
        let first_nodes = units.first_node.values();
        let mut hypergraph = Hypergraph {
            vertices: first_nodes
                .map(|&it| VertexData::of(graph, it, &rates))
                .collect(),
            nets: Vec::new(),
            activities: (0..rates.activity_count)
                .map(|_| BusiestLoop::default())
                .collect(),
        };

        let mut channels_of: BTreeMap<Output, Vec<usize>> = BTreeMap::new();
        for (channel, data) in model.channels().enumerate() {
            channels_of.entry(data.from).or_default().push(channel);
        }
        for (output, channels) in channels_of {
            let mut net = Net {
                source: vertex_of(output.node),
                sinks: Vec::new(),
                pace: Pace::default(),
            };
            let mut greatest_urgency = 0.0f64;
            for &channel in &channels {
                let consumer = model.channel(channel).sink.node;
                let pace = rates.of_channel(output, consumer);
                let urgency = urgencies[channel];
                let for_distance = pace.rate * DISTANCE_WEIGHT / channels.len() as f64;
                net.add_sink(vertex_of(consumer), urgency + for_distance);
                greatest_urgency = greatest_urgency.max(urgency);
                if pace.rate > net.pace.rate {
                    net.pace = pace;
                }
                hypergraph.note_loop(pace, schedule.interval_of(channel));
            }
            if graph.nodes[output.node].operator.accesses_main_memory() {
                hypergraph.vertices[net.source].memory_weight += greatest_urgency;
            }
            hypergraph.add_net(net);
        }
        hypergraph
    }

    fn note_loop(&mut self, pace: Pace, interval: i64) {
        let busiest = &mut self.activities[pace.activity];
        let interval = interval as f64;
        if pace.rate > busiest.rate {
            busiest.rate = pace.rate;
            busiest.interval = interval;
        } else if pace.rate == busiest.rate {
            busiest.interval = busiest.interval.min(interval);
        }
    }

    fn add_net(&mut self, net: Net) {
        if !net.sinks.is_empty() {
            self.nets.push(net);
        }
    }

    /// Returns the hypergraph in which each cluster is one vertex. The clusters must be numbered in
    /// the order of their first members.
    pub fn contract(&self, cluster_of: &PrimaryMap<Vertex, Vertex>) -> Hypergraph {
        let mut coarse = Hypergraph {
            vertices: PrimaryMap::new(),
            nets: Vec::new(),
            activities: self.activities.clone(),
        };
        for (vertex, data) in &self.vertices {
            match coarse.vertices.get_mut(cluster_of[vertex]) {
                Some(cluster) => cluster.absorb(data),
                None => _ = coarse.vertices.push(data.clone()),
            }
        }
        for net in &self.nets {
            let mut contracted = Net {
                source: cluster_of[net.source],
                sinks: Vec::new(),
                pace: net.pace,
            };
            for sink in &net.sinks {
                contracted.add_sink(cluster_of[sink.vertex], sink.weight);
            }
            coarse.add_net(contracted);
        }
        coarse
    }
}

impl VertexData {
    fn of(graph: &Graph, node: Node, rates: &Rates) -> VertexData {
        let operator = graph.nodes[node].operator;
        let mut data = VertexData {
            units: 1,
            demand: SiteCounts::needed_by_operator(operator),
            ..VertexData::default()
        };
        let access = operator.request();
        if let Some(access) = access.filter(|it| !it.scratchpad && !it.is_announce()) {
            let Pace { activity, rate } = rates.of_node(node);
            let accesses = rate * accesses_per_firing(access);
            data.memory_weight = accesses * DISTANCE_WEIGHT;
            data.ports.push(PortTraffic {
                activity,
                requests: accesses * request_flits(access),
                replies: accesses,
            });
        }
        data
    }

    pub fn absorb(&mut self, other: &VertexData) {
        self.units += other.units;
        self.demand = self.demand + other.demand;
        self.fixed_tile = self.fixed_tile.or(other.fixed_tile);
        self.ports.extend(&other.ports);
        self.memory_weight += other.memory_weight;
    }
}

impl Net {
    fn add_sink(&mut self, vertex: Vertex, weight: f64) {
        if vertex == self.source {
            return;
        }
        match self.sinks.iter_mut().find(|sink| sink.vertex == vertex) {
            Some(sink) => sink.weight += weight,
            None => self.sinks.push(NetSink { vertex, weight }),
        }
    }
}

/// Returns what a cycle more on each channel costs its recurrences. A loop loses that cycle in each
/// iteration if the channel is on its slowest recurrence.
fn urgencies(model: &Model, schedule: &Schedule, rates: &Rates) -> Vec<f64> {
    let mut urgencies = vec![0.0f64; model.channels().len()];
    schedule.visit_recurrences(|found| {
        let tightness = HALF_WEIGHT_SLACK / (HALF_WEIGHT_SLACK + found.slack as f64);
        let urgency = rates.of_node(found.head).rate * tightness;
        urgencies[found.channel] = urgencies[found.channel].max(urgency);
    });
    urgencies
}

fn accesses_per_firing(access: Memory) -> f64 {
    if access.kind.is_packed() {
        access.element.bytes() as f64 / Memory::WORD_BYTES as f64
    } else {
        1.0
    }
}

/// A request has a flit for its address, and one for each word that it brings.
fn request_flits(access: Memory) -> f64 {
    match access.kind {
        MemoryKind::Atomic(Atomic::Cas) => 3.0,
        kind if kind.writes() => 2.0,
        _ => 1.0,
    }
}
