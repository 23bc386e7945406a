//! Guesses how often each channel carries a token, and which loops run at the same time.
//!
//! A *rate* is a number of tokens, against 1 for a channel of the hottest innermost loop. An
//! *activity* is a set of loops that run side by side, and so compete for the network: the lanes of
//! one innermost loop, and the loops that feed them. A wrong guess costs only speed.

use cranelift_entity::{SecondaryMap, entity_impl};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::back::map::buffers::innermost_common_loop;
use crate::machine::graph::throughput::Model;
use crate::machine::graph::{Graph, Loop, Node, Output};
use crate::machine::operator::{Operator, memory_port};

/// The iterations of a loop whose length is unknown. No loop is taken to have more.
const USUAL_TRIPS: u64 = 32;
/// The share of a loop's passes that are the first or the last of their sums.
const RARE_SHARE: f64 = 1.0 / USUAL_TRIPS as f64;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Activity(u32);
entity_impl!(Activity, "a");

/// How often something happens, and in which activity.
#[derive(Clone, Copy, Default)]
pub struct Pace {
    pub activity: Activity,
    pub rate: f64,
}

pub struct Rates<'a> {
    graph: &'a Graph,
    /// There is at least one activity.
    pub activity_count: usize,
    /// The pace of each loop's iterations, and of the code outside all loops.
    of_loop: SecondaryMap<Loop, Pace>,
    outside_loops: Pace,
    /// The operators and the outputs that are idle in most passes of their loop.
    rare_nodes: FxHashSet<Node>,
    rare_outputs: FxHashSet<Output>,
}

impl<'a> Rates<'a> {
    pub fn new(graph: &'a Graph, model: &Model) -> Rates<'a> {
        let mut rates = Rates {
            graph,
            activity_count: 1,
            of_loop: SecondaryMap::new(),
            outside_loops: Pace::default(),
            rare_nodes: FxHashSet::default(),
            rare_outputs: FxHashSet::default(),
        };
        rates.pace_loops(model);
        rates.find_rare_operators(model);
        rates
    }

    pub fn of_node(&self, node: Node) -> Pace {
        let pace = self.of_region(self.graph.nodes[node].debug.inside);
        pace.rare_if(self.rare_nodes.contains(&node))
    }

    /// A channel between two loops carries a token in each iteration of the loop around both.
    pub fn of_channel(&self, from: Output, to: Node) -> Pace {
        let [producer, consumer] = [from.node, to].map(|it| self.graph.nodes[it].debug.inside);
        let pace = self.of_region(innermost_common_loop(self.graph, producer, consumer));
        pace.rare_if(producer == consumer && self.rare_outputs.contains(&from))
    }

    fn of_region(&self, inside: Option<Loop>) -> Pace {
        inside.map_or(self.outside_loops, |inside| self.of_loop[inside])
    }

    /// An innermost loop's rate is its heat. Any other loop takes its pace from the busiest loop
    /// inside it.
    fn pace_loops(&mut self, model: &Model) {
        let graph = self.graph;
        let mut heats: SecondaryMap<Loop, f32> = SecondaryMap::new();
        for channel in model.channels() {
            if let Some(inside) = graph.nodes[channel.sink.node].debug.inside {
                heats[inside] = heats[inside].max(channel.heat);
            }
        }
        let trips = |id: Loop| {
            graph.loops[id]
                .trips
                .unwrap_or(USUAL_TRIPS)
                .clamp(1, USUAL_TRIPS)
        };

        // Lanes are copies of one loop of the source, so they have its span.
        let mut activities = FxHashMap::default();
        // A loop is numbered after its parent, so this visits the inner loops first.
        for (id, data) in graph.loops.iter().rev() {
            let is_innermost = self.of_loop[id].rate == 0.0;
            if is_innermost {
                let unused = Activity(activities.len() as u32);
                self.of_loop[id] = Pace {
                    activity: *activities.entry(data.span).or_insert(unused),
                    rate: f64::from(heats[id]) * trips(id) as f64 / USUAL_TRIPS as f64,
                };
            }
            let Pace { activity, rate } = self.of_loop[id];
            let rate = rate / trips(id) as f64;
            let around = match data.parent {
                Some(parent) => &mut self.of_loop[parent],
                None => &mut self.outside_loops,
            };
            if rate > around.rate {
                *around = Pace { activity, rate };
            }
        }
        self.activity_count = activities.len().max(1);
        // A graph that was written by hand may name no loops.
        if self.outside_loops.rate == 0.0 {
            self.outside_loops.rate = 1.0;
        }
    }

    /// An interleaved loop loads its sums in its first pass and stores them in its last. In the
    /// other passes, a `select` gives those streams a count of 0. The arithmetic in front of such a
    /// store is as rare as the store.
    fn find_rare_operators(&mut self, model: &Model) {
        let graph = self.graph;
        let inside = |node: Node| graph.nodes[node].debug.inside;
        let queues = model.channels().filter(|channel| channel.is_queue);
        let interleaved: FxHashSet<_> = queues.map(|it| inside(it.sink.node)).collect();
        let mut found: Vec<Node> = graph.nodes.keys().collect();
        found.retain(|&node| interleaved.contains(&inside(node)) && has_chosen_count(graph, node));

        while let Some(node) = found.pop() {
            if !self.rare_nodes.insert(node) {
                continue;
            }
            self.rare_outputs.insert(Output { node, port: 0 });
            let producers = graph.nodes[node]
                .inputs
                .iter()
                .filter_map(|it| it.producer());
            for from in producers.filter(|from| inside(from.node) == inside(node)) {
                self.rare_outputs.insert(from);
                let producer = graph.nodes[from.node].operator;
                if matches!(producer, Operator::Arithmetic(_) | Operator::Select(_)) {
                    found.push(from.node);
                }
            }
        }
    }
}

impl Pace {
    fn rare_if(mut self, is_rare: bool) -> Pace {
        if is_rare {
            self.rate *= RARE_SHARE;
        }
        self
    }
}

/// Returns whether a node is a stream whose count comes from a `select`.
fn has_chosen_count(graph: &Graph, node: Node) -> bool {
    let data = &graph.nodes[node];
    if !data
        .operator
        .request()
        .is_some_and(|it| it.kind.is_stream())
    {
        return false;
    }
    let count = data.inputs[memory_port::COUNT].producer();
    count.is_some_and(|count| matches!(graph.nodes[count.node].operator, Operator::Select(_)))
}
