//! Builds the timed marked graph of a dataflow graph.
//!
//! Invariant: every cycle of channels has a back edge. Without the back edges the graph is acyclic,
//! and `Model::order` is a topological order of it.

use cranelift_entity::EntityRef;
use petgraph::Outgoing;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, EdgeIndex, NodeIndex};
use petgraph::visit::{DfsPostOrder, EdgeFiltered, EdgeRef};
use rustc_hash::{FxHashMap, FxHashSet};

use super::channel::Channel;
use super::queues::cut_queues;
use super::region::{Region, Regions};
use crate::machine::fabric::Fabric;
use crate::machine::graph::types::{Graph, Node, Output};
use crate::machine::operator::{Branching, Operator};

/// The input at which a steering operator takes its control token.
const CONTROL_PORT: u8 = 0;

/// Nodes keep their numbers from the graph, and channels are numbered as in `Graph::channels`.
pub struct Model {
    pub(super) digraph: DiGraph<(), Channel>,
    /// Every channel but a back edge runs forwards in this order of the nodes.
    pub(super) order: Vec<NodeIndex>,
    /// The strongly connected component of each node.
    component: Vec<usize>,
    pub(super) regions: Vec<Region>,
    /// For a `dispatch` or an `ahead`, the channels into its loop from outside. It is taken to wait
    /// for them all. Otherwise it would seem to have slack, and be given stages that slow the loop.
    pub(super) entries: Vec<Vec<usize>>,
}

impl Model {
    pub fn new(graph: &Graph, fabric: &Fabric) -> Model {
        let mut digraph = DiGraph::with_capacity(graph.nodes.len(), 2 * graph.nodes.len());
        for _ in graph.nodes.keys() {
            digraph.add_node(());
        }
        for (from, sink) in graph.channels() {
            let producer = NodeIndex::new(from.node.index());
            let consumer = NodeIndex::new(sink.node.index());
            digraph.add_edge(producer, consumer, Channel::new(graph, fabric, from, sink));
        }
        cut_queues(graph, &mut digraph);
        let order = reverse_postorder(&digraph);
        add_missing_back_edges(&mut digraph, &order);
        let component = number_components(&digraph);

        let regions = if graph.loops.is_empty() {
            Regions::from_components(graph, &component)
        } else {
            let queues = digraph.edge_weights().filter(|channel| channel.is_queue);
            let with_queues = queues.filter_map(|it| graph.nodes[it.sink.node].debug.inside);
            Regions::from_loops(graph, fabric, &with_queues.collect::<Vec<_>>())
        };
        for channel in digraph.edge_weights_mut() {
            channel.locate(graph, &regions);
        }
        let mut model = Model {
            entries: entries_of_loops(graph, &digraph, &regions.of_node),
            digraph,
            order,
            component,
            regions: regions.all,
        };
        model.mark_optional_loops(graph, &regions.of_node);
        model
    }

    pub fn channels(&self) -> impl ExactSizeIterator<Item = &Channel> {
        self.digraph.raw_edges().iter().map(|edge| &edge.weight)
    }

    pub fn channel(&self, index: usize) -> &Channel {
        &self.digraph[EdgeIndex::new(index)]
    }

    pub(super) fn is_on_a_cycle(&self, channel: &Channel) -> bool {
        self.component[channel.from.node.index()] == self.component[channel.sink.node.index()]
    }

    /// Returns whether the region `inner` is `outer`, or lies inside it.
    pub(super) fn is_within(&self, mut inner: usize, outer: usize) -> bool {
        while inner > outer {
            inner = self.regions[inner].parent;
        }
        inner == outer
    }

    /// Marks the loops that lie in an arm of an `if`.
    ///
    /// An arm starts at a `switch` that does not steer a loop, and ends at a `pick`. This follows
    /// each arm's values forwards through their own region, and marks each loop that they enter.
    fn mark_optional_loops(&mut self, graph: &Graph, region_of_node: &[usize]) {
        // A loop's test is the output that controls the loop's head over a back edge.
        let loop_tests: FxHashSet<Output> = self
            .channels()
            .filter(|channel| channel.is_back_edge() && channel.sink.port == CONTROL_PORT)
            .map(|channel| channel.from)
            .collect();
        let mut is_in_arm = vec![false; graph.nodes.len()];
        for &node in &self.order {
            let data = &graph.nodes[Node::new(node.index())];
            let sends_into_arm = match data.operator.describe().branching {
                Some(Branching::Split) => {
                    let test = data.inputs[usize::from(CONTROL_PORT)].producer();
                    test.is_some_and(|test| !loop_tests.contains(&test))
                }
                Some(Branching::Merge) => false,
                None => is_in_arm[node.index()],
            };
            if !sends_into_arm {
                continue;
            }
            let region = region_of_node[node.index()];
            for edge in self.digraph.edges_directed(node, Outgoing) {
                let consumer = edge.target().index();
                let entered = region_of_node[consumer];
                if entered == region {
                    is_in_arm[consumer] = true;
                } else if self.regions[entered].parent == region {
                    self.regions[entered].is_optional = true;
                }
            }
        }
    }
}

fn entries_of_loops(
    graph: &Graph,
    digraph: &DiGraph<(), Channel>,
    region_of_node: &[usize],
) -> Vec<Vec<usize>> {
    let mut starter_of_region: FxHashMap<usize, usize> = FxHashMap::default();
    for (node, data) in &graph.nodes {
        if matches!(
            data.operator,
            Operator::Dispatch(_) | Operator::Ahead { .. }
        ) {
            starter_of_region.insert(region_of_node[node.index()], node.index());
        }
    }
    let mut entries = vec![Vec::new(); graph.nodes.len()];
    for edge in digraph.edge_references() {
        let region = region_of_node[edge.target().index()];
        let comes_from_outside = edge.weight().region != region;
        if let Some(&starter) = starter_of_region
            .get(&region)
            .filter(|_| comes_from_outside)
        {
            entries[starter].push(edge.id().index());
        }
    }
    entries
}

/// Orders the nodes by a depth-first search that does not follow the known back edges.
fn reverse_postorder(digraph: &DiGraph<(), Channel>) -> Vec<NodeIndex> {
    let forward = EdgeFiltered::from_fn(digraph, |edge| !edge.weight().is_back_edge());
    let mut search = DfsPostOrder::empty(&forward);
    let mut order = Vec::new();
    for root in digraph.node_indices() {
        search.move_to(root);
        while let Some(node) = search.next(&forward) {
            order.push(node);
        }
    }
    order.reverse();
    order
}

/// A channel that runs backwards in a reverse postorder closes a cycle. If its operators gave it no
/// distance, this gives it the distance 1.
fn add_missing_back_edges(digraph: &mut DiGraph<(), Channel>, order: &[NodeIndex]) {
    let mut position = vec![0; order.len()];
    for (index, node) in order.iter().enumerate() {
        position[node.index()] = index;
    }
    for channel in digraph.edge_weights_mut() {
        let producer = position[channel.from.node.index()];
        let consumer = position[channel.sink.node.index()];
        if consumer <= producer && !channel.is_back_edge() {
            channel.distance = 1;
        }
    }
}

fn number_components(digraph: &DiGraph<(), Channel>) -> Vec<usize> {
    let mut component = vec![0; digraph.node_count()];
    for (number, members) in kosaraju_scc(digraph).iter().enumerate() {
        for member in members {
            component[member.index()] = number;
        }
    }
    component
}
