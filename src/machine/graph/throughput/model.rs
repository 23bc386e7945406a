//! The timed marked graph: which loop each channel runs in, and which channels cross from one iteration to a
//! later one.

use cranelift_entity::EntityRef;
use petgraph::Outgoing;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, EdgeIndex, EdgeReference, NodeIndex};
use petgraph::visit::{DfsPostOrder, EdgeFiltered, EdgeRef};
use rustc_hash::FxHashSet;

use crate::machine::fabric::{Fabric, MemoryModel, SLOTS_PER_STAGE};
use crate::machine::graph::{Graph, Input, Loop, Node, NodeData, Output, Sink, Word};
use crate::machine::operator::{Branching, LoopRole, Width, pick_port};

/// Short loops need the most room around them, so an unknown one is taken to be short.
const ASSUMED_TRIPS: u64 = 4;
const MOST_TRIPS: u64 = 64;
/// The interval of what runs only once. No interval is longer.
pub(super) const NEVER: i64 = 1 << 32;
/// The region around all loops.
const TOP: usize = 0;

/// A loop, or the top. A region's number is greater than its parent's.
pub(super) struct Region {
    pub parent: usize,
    pub trips: i64,
    /// Whether it is in an arm of an `if`, so that iterations of its parent may skip it.
    pub is_optional: bool,
    /// Cycles for each iteration, recurrences aside.
    pub least_interval: i64,
    /// How much a cycle lost in each iteration matters, from 0 to 1.
    pub heat: f32,
}

#[derive(Clone, Copy)]
pub struct Channel {
    pub from: Output,
    pub sink: Sink,
    pub width: Width,
    /// The heat of its loop: 1 in the innermost ones, and less outside.
    pub heat: f32,
    pub(super) latency: i64,
    /// What a cache miss adds to the latency.
    pub(super) miss: i64,
    /// Without stages.
    pub(super) room: i64,
    /// How many iterations later its tokens are taken. It is 0 unless the channel is a back edge.
    pub(super) distance: i64,
    /// The innermost region around both of its ends. It carries a token for each iteration of that.
    pub(super) region: usize,
    /// The inner loop whose end it waits for.
    pub(super) leaves: Option<usize>,
    /// The inner loop that looks at its token until the last iteration.
    pub(super) held_by: Option<usize>,
}

impl Channel {
    pub fn is_back_edge(&self) -> bool {
        self.distance > 0
    }

    pub fn capacity_with(&self, stages: u32) -> i64 {
        self.room + i64::from(SLOTS_PER_STAGE) * i64::from(stages)
    }
}

/// Channels are numbered as `Graph::channels` gives them.
pub struct Model {
    pub(super) network: DiGraph<(), Channel>,
    /// Every channel but a back edge runs forward in this order.
    pub(super) order: Vec<NodeIndex>,
    /// The strongly connected component of each node.
    pub(super) component: Vec<usize>,
    pub(super) regions: Vec<Region>,
}

impl Model {
    pub fn new(graph: &Graph, fabric: &Fabric) -> Model {
        let mut network = DiGraph::with_capacity(graph.nodes.len(), 2 * graph.nodes.len());
        for _ in graph.nodes.keys() {
            network.add_node(());
        }
        for (from, sink) in graph.channels() {
            let ends = [from.node, sink.node].map(|node| NodeIndex::new(node.index()));
            network.add_edge(ends[0], ends[1], channel(graph, fabric, from, sink));
        }
        let order = break_cycles(&mut network);
        let mut component = vec![0; graph.nodes.len()];
        for (number, members) in kosaraju_scc(&network).iter().enumerate() {
            members
                .iter()
                .for_each(|member| component[member.index()] = number);
        }
        let mut model = Model {
            network,
            order,
            component,
            regions: Vec::new(),
        };
        let homes = if graph.loops.is_empty() {
            model.guess_regions(graph)
        } else {
            model.read_regions(graph, fabric)
        };
        model.assign_regions(graph, &homes);
        model.find_optional_loops(graph, &homes);
        model
    }

    pub fn channels(&self) -> impl ExactSizeIterator<Item = &Channel> {
        self.network.raw_edges().iter().map(|edge| &edge.weight)
    }

    pub fn channel(&self, index: usize) -> &Channel {
        &self.network[EdgeIndex::new(index)]
    }

    pub(super) fn is_on_a_cycle(&self, channel: &Channel) -> bool {
        self.component[channel.from.node.index()] == self.component[channel.sink.node.index()]
    }

    /// Makes a region of each of the source's loops, and gives the region of each node.
    fn read_regions(&mut self, graph: &Graph, fabric: &Fabric) -> Vec<usize> {
        let region_of = |inside: Option<Loop>| inside.map_or(TOP, |inside| inside.index() + 1);
        self.regions.push(Region {
            parent: TOP,
            trips: 1,
            is_optional: false,
            least_interval: NEVER,
            heat: 1.0,
        });
        for data in graph.loops.values() {
            let (parent, trips) = (
                region_of(data.parent),
                data.trips.unwrap_or(ASSUMED_TRIPS).clamp(1, MOST_TRIPS),
            );
            // Trip counts are often guesses, so no loop may drown out the others.
            let heat = (self.regions[parent].heat * trips.min(3) as f32).min(1e6);
            self.regions.push(Region {
                parent,
                trips: trips as i64,
                is_optional: false,
                least_interval: 1,
                heat,
            });
        }
        let homes: Vec<usize> = graph
            .nodes
            .values()
            .map(|node| region_of(node.debug.inside))
            .collect();
        let hottest = homes
            .iter()
            .map(|&home| self.regions[home].heat)
            .fold(1.0, f32::max);
        self.regions
            .iter_mut()
            .for_each(|region| region.heat = (region.heat / hottest).clamp(0.03, 1.0));
        for (node, &home) in graph.nodes.values().zip(&homes) {
            if !node.operator.describe().is_pipelined {
                let least = &mut self.regions[home].least_interval;
                *least = i64::from(fabric.latency(node.operator)).max(*least);
            }
        }
        homes
    }

    /// For a graph that names no loops: each knot of cycles sets its own pace, and the rest may run flat out.
    fn guess_regions(&mut self, graph: &Graph) -> Vec<usize> {
        let cyclic: Vec<usize> = (self
            .channels()
            .filter(|channel| self.is_on_a_cycle(channel)))
        .map(|channel| self.component[channel.sink.node.index()])
        .collect();
        let repeats = !cyclic.is_empty() || graph.nodes.values().any(starts_a_stream);
        let least_interval = if repeats { 1 } else { NEVER };
        self.regions.push(Region {
            parent: TOP,
            trips: 1,
            is_optional: false,
            least_interval,
            heat: 1.0,
        });
        let mut regions = vec![TOP; graph.nodes.len()];
        for component in cyclic {
            if regions[component] == TOP {
                regions[component] = self.regions.len();
                self.regions.push(Region {
                    parent: TOP,
                    trips: 0,
                    is_optional: false,
                    least_interval: 1,
                    heat: 1.0,
                });
            }
        }
        self.component
            .iter()
            .map(|&component| regions[component])
            .collect()
    }

    /// An arm starts at a switch that is not a loop's own, and ends at a pick.
    fn find_optional_loops(&mut self, graph: &Graph, homes: &[usize]) {
        let armed = self
            .channels()
            .filter(|channel| channel.distance > 0 && channel.sink.port == 0);
        let loop_tests: FxHashSet<Output> = armed.map(|channel| channel.from).collect();
        let mut in_arm = vec![false; homes.len()];
        for &node in &self.order {
            let (data, home) = (&graph.nodes[Node::new(node.index())], homes[node.index()]);
            let gives_arm_values = match data.operator.describe().branching {
                Some(Branching::Split) => data.inputs[0]
                    .producer()
                    .is_some_and(|test| !loop_tests.contains(&test)),
                Some(Branching::Merge) => false,
                None => in_arm[node.index()],
            };
            for edge in self
                .network
                .edges_directed(node, Outgoing)
                .filter(|_| gives_arm_values)
            {
                let entered = homes[edge.target().index()];
                in_arm[edge.target().index()] |= entered == home;
                self.regions[entered].is_optional |=
                    entered != home && self.regions[entered].parent == home;
            }
        }
    }

    fn assign_regions(&mut self, graph: &Graph, homes: &[usize]) {
        for channel in self.network.edge_weights_mut() {
            let (mut from, mut to) = (
                homes[channel.from.node.index()],
                homes[channel.sink.node.index()],
            );
            let mut entered = None;
            while from != to {
                if from > to {
                    (channel.leaves, from) = (Some(from), self.regions[from].parent);
                } else {
                    (entered, to) = (Some(to), self.regions[to].parent);
                }
            }
            let consumer = graph.nodes[channel.sink.node].operator.describe();
            let is_invariant = consumer.loop_role == Some(LoopRole::Invariant);
            channel.held_by = entered.filter(|_| is_invariant);
            (channel.region, channel.heat) = (from, self.regions[from].heat);
        }
    }
}

fn channel(graph: &Graph, fabric: &Fabric, from: Output, sink: Sink) -> Channel {
    let (producer, consumer) = (graph.nodes[from.node].operator, &graph.nodes[sink.node]);
    let can_miss = fabric.memory.model == MemoryModel::Cache && producer.accesses_main_memory();
    Channel {
        from,
        sink,
        width: graph.width(from),
        heat: 1.0,
        latency: i64::from(fabric.latency(producer)),
        miss: if can_miss {
            i64::from(fabric.cache.miss_latency)
        } else {
            0
        },
        room: i64::from(fabric.channel_capacity(producer, from.port, consumer.operator, 0)),
        distance: distance(consumer, usize::from(sink.port)) as i64,
        region: TOP,
        leaves: None,
        held_by: None,
    }
}

fn first_tokens(input: &Input) -> &[Word] {
    if let Input::Channel { first, .. } = input {
        first
    } else {
        &[]
    }
}

fn distance(consumer: &NodeData, port: usize) -> usize {
    let description = consumer.operator.describe();
    let is_merged = description.branching == Some(Branching::Merge) && port != pick_port::CONTROL;
    let skipped = if description.back_edge_input == Some(port) {
        1
    } else if is_merged {
        // A loop's pick starts on its other input.
        let chooses_other =
            |control: &&Word| (**control == Word::Const(0)) == (port == pick_port::IF_TRUE);
        let controls = first_tokens(&consumer.inputs[pick_port::CONTROL]);
        controls.iter().take_while(chooses_other).count()
    } else {
        0
    };
    skipped + first_tokens(&consumer.inputs[port]).len()
}

fn starts_a_stream(node: &NodeData) -> bool {
    node.operator.describe().loop_role == Some(LoopRole::Generator)
        || node
            .inputs
            .iter()
            .any(|input| first_tokens(input).len() > 1)
}

/// Orders the nodes, and makes a back edge of whatever closes a cycle that has none yet.
fn break_cycles(network: &mut DiGraph<(), Channel>) -> Vec<NodeIndex> {
    let forward = EdgeFiltered::from_fn(&*network, |edge| edge.weight().distance == 0);
    let (mut search, mut order) = (DfsPostOrder::empty(&forward), Vec::new());
    for root in network.node_indices() {
        search.move_to(root);
        order.extend(std::iter::from_fn(|| search.next(&forward)));
    }
    order.reverse();
    let mut position = vec![0; order.len()];
    order
        .iter()
        .enumerate()
        .for_each(|(at, node)| position[node.index()] = at);
    let runs_back = |edge: &EdgeReference<Channel>| {
        edge.weight().distance == 0
            && position[edge.target().index()] <= position[edge.source().index()]
    };
    let closing: Vec<EdgeIndex> = network
        .edge_references()
        .filter(runs_back)
        .map(|edge| edge.id())
        .collect();
    closing
        .into_iter()
        .for_each(|edge| network[edge].distance = 1);
    order
}
