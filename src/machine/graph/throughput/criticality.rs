//! Weights each channel by what one more cycle on it would cost, for timing-driven placement and
//! routing. The weight is highest on the slowest recurrence of a hot loop, small on the longest
//! path through the whole graph, and near 0 where there is time to spare.
//!
//! A recurrence's slack is the sum of its channels' slacks. Every recurrence passes through a
//! *head*, which is the consumer of a back edge. So two runs of Dijkstra's algorithm from each
//! head, one forwards and one backwards, give the tightest recurrence through each channel:
//!
//! ```text
//! slack from the head to the producer + the channel's slack + slack from the consumer to the head
//! ```

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::EntityRef;
use petgraph::graph::NodeIndex;
use petgraph::visit::EdgeRef;
use petgraph::{Direction, Incoming, Outgoing};
use rustc_hash::FxHashMap;

use super::schedule::Schedule;
use crate::machine::graph::types::Node;

/// A search does not follow a path that has more slack than this.
const AMPLE_SLACK: i64 = 24;
/// The heads share this many visits to nodes, but each gets at least the minimum.
const TOTAL_VISITS: usize = 50_000;
const MIN_VISITS_PER_HEAD: usize = 64;
/// The weight of the longest path, against 1 for the hottest recurrence.
const LATENCY_WEIGHT: f32 = 0.08;
/// All channels together get at most the weight of this many longest paths.
const FULLY_WEIGHTED_PATHS: f32 = 3.0;
/// The greatest weight of a cycle through a queue, and the tokens that it is taken to hold.
const QUEUE_CYCLE_WEIGHT: f32 = 0.15;
const USUAL_QUEUE_TOKENS: i64 = 48;
/// The weight of a cycle round which threads go. It is a recurrence whenever few of them are left.
const THREAD_RING_WEIGHT: f32 = 0.4;

/// The consumer of a back edge, with that edge's loop.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Head {
    node: NodeIndex,
    region: usize,
}

/// A channel on the tightest recurrence that passes through both it and some head.
pub struct OnRecurrence {
    pub channel: usize,
    pub head: Node,
    /// The recurrence's loop.
    region: usize,
    /// The slack of the whole recurrence.
    pub slack: i64,
}

impl Schedule<'_> {
    /// Returns the weight of each channel, from 0 to about 1.
    pub fn criticalities(&self) -> Vec<f32> {
        let mut weights = vec![0.0f32; self.model.channels().len()];
        self.visit_recurrences(|found| {
            // This factor is 1 without slack, 3/8 with one cycle of it, and 2/9 with two.
            let tightness = 1.0 / (1.0 + found.slack as f32);
            let heat = self.model.regions[found.region].heat;
            let weight = heat * tightness * (0.5 + 0.5 * tightness);
            weights[found.channel] = weights[found.channel].max(weight);
        });
        self.weigh_queue_cycles(&mut weights);
        for (weight, for_latency) in weights.iter_mut().zip(self.latency_weights()) {
            *weight += for_latency;
        }
        weights
    }

    /// A cycle through a queue slows its loop only if it takes longer than a run of the loop. So
    /// its weight rises steeply as its latency nears the length of a usual run.
    fn weigh_queue_cycles(&self, weights: &mut [f32]) {
        let mut latencies: FxHashMap<usize, i64> = FxHashMap::default();
        for (channel, delay) in self.model.channels().zip(&self.delays) {
            if let Some(cycle) = channel.queue_cycle {
                *latencies.entry(cycle).or_default() += delay;
            }
        }
        for (channel, weight) in self.model.channels().zip(weights) {
            if let Some(cycle) = channel.queue_cycle {
                let run = USUAL_QUEUE_TOKENS * self.intervals[channel.region];
                let tightness = (latencies[&cycle] as f32 / run as f32).min(1.0);
                let for_queue = if self.model.regions[channel.region].has_threads {
                    THREAD_RING_WEIGHT
                } else {
                    QUEUE_CYCLE_WEIGHT * tightness * tightness * tightness
                };
                *weight = weight.max(channel.heat * for_queue);
            }
        }
    }

    /// Weights the channels on or near the longest path. Where many paths are about as long, they
    /// share the weight, because shortening one of them gains nothing.
    fn latency_weights(&self) -> Vec<f32> {
        let tightness = |slack: i64| 1.0 / (1.0 + slack as f32 / 2.0);
        let weights: Vec<f32> = self.slacks_to_end().into_iter().map(tightness).collect();
        let total: f32 = weights.iter().sum();
        let budget = FULLY_WEIGHTED_PATHS * self.most_channels_in_a_row() as f32;
        let scale = LATENCY_WEIGHT * budget / total.max(budget).max(1.0);
        weights.into_iter().map(|weight| weight * scale).collect()
    }

    /// Returns the greatest number of channels on a path without back edges.
    fn most_channels_in_a_row(&self) -> u32 {
        let mut depths = vec![0; self.times.len()];
        for &node in &self.model.order {
            for edge in self.model.digraph.edges_directed(node, Incoming) {
                if !edge.weight().is_back_edge() {
                    let through_edge = depths[edge.source().index()] + 1;
                    depths[node.index()] = through_edge.max(depths[node.index()]);
                }
            }
        }
        depths.into_iter().max().unwrap_or(0)
    }

    /// Returns, for each channel, the cycles that it can lose before a recurrence slows its loop.
    /// It is `None` for a channel that is on no tight recurrence.
    pub fn recurrence_slacks(&self) -> Vec<Option<i64>> {
        let mut slacks = vec![None; self.model.channels().len()];
        self.visit_recurrences(|found| {
            let least = slacks[found.channel].get_or_insert(found.slack);
            *least = found.slack.min(*least);
        });
        slacks
    }

    /// Returns, for each channel, the cycles that it can lose before the whole run ends later.
    fn slacks_to_end(&self) -> Vec<i64> {
        let end = self.times.iter().copied().max().unwrap_or(0);
        // This is how much later each node could fire.
        let mut spare: Vec<i64> = self.times.iter().map(|time| end - time).collect();
        for &node in self.model.order.iter().rev() {
            for edge in self.model.digraph.edges_directed(node, Outgoing) {
                let onward = self.slack(edge.id().index()) + spare[edge.target().index()];
                spare[node.index()] = spare[node.index()].min(onward);
            }
        }
        let channels = self.model.channels().enumerate();
        channels
            .map(|(number, channel)| self.slack(number) + spare[channel.sink.node.index()])
            .collect()
    }

    /// Calls `visit` for each channel of each tight recurrence, once for each head that finds it.
    pub fn visit_recurrences(&self, mut visit: impl FnMut(OnRecurrence)) {
        let model = self.model;
        let heads = self.heads();
        let max_visits = (TOTAL_VISITS / heads.len().max(1)).max(MIN_VISITS_PER_HEAD);
        let mut from_head = Search::new(self, Outgoing, max_visits);
        let mut to_head = Search::new(self, Incoming, max_visits);
        for head in heads {
            from_head.run(head);
            to_head.run(head);
            for &producer in &from_head.reached {
                for edge in model.digraph.edges_directed(producer, Outgoing) {
                    if let Some(before) = from_head.slack[producer.index()]
                        && let Some(after) = to_head.slack[edge.target().index()]
                        && model.is_within(edge.weight().region, head.region)
                    {
                        let channel = edge.id().index();
                        visit(OnRecurrence {
                            channel,
                            head: Node::new(head.node.index()),
                            region: head.region,
                            slack: before + self.slack(channel) + after,
                        });
                    }
                }
            }
        }
    }

    fn heads(&self) -> Vec<Head> {
        let mut heads = Vec::new();
        for channel in self.model.channels() {
            if channel.is_back_edge() && !channel.is_queue && self.model.is_on_a_cycle(channel) {
                heads.push(Head {
                    node: NodeIndex::new(channel.sink.node.index()),
                    region: channel.region,
                });
            }
        }
        heads.sort_unstable();
        heads.dedup();
        heads
    }
}

/// Dijkstra's algorithm in one direction, with a channel's slack as its length. One value serves
/// all heads, so that a run costs only as much as the nodes that it reaches.
struct Search<'a> {
    schedule: &'a Schedule<'a>,
    direction: Direction,
    max_visits: usize,
    /// For each node that was reached, the least slack on a path between it and the head.
    slack: Vec<Option<i64>>,
    reached: Vec<NodeIndex>,
}

impl<'a> Search<'a> {
    fn new(schedule: &'a Schedule<'a>, direction: Direction, max_visits: usize) -> Search<'a> {
        Search {
            schedule,
            direction,
            max_visits,
            slack: vec![None; schedule.times.len()],
            reached: Vec::new(),
        }
    }

    /// Searches from a head, over the channels that are on a cycle and inside the head's loop.
    fn run(&mut self, head: Head) {
        for node in self.reached.drain(..) {
            self.slack[node.index()] = None;
        }
        let model = self.schedule.model;
        let mut frontier = BinaryHeap::from([Reverse((0, head.node))]);
        while self.reached.len() < self.max_visits
            && let Some(Reverse((slack, node))) = frontier.pop()
        {
            if self.slack[node.index()].is_some() {
                continue;
            }
            self.slack[node.index()] = Some(slack);
            self.reached.push(node);
            for edge in model.digraph.edges_directed(node, self.direction) {
                let next = match self.direction {
                    Outgoing => edge.target(),
                    Incoming => edge.source(),
                };
                let next_slack = slack + self.schedule.slack(edge.id().index());
                let channel = edge.weight();
                if model.is_on_a_cycle(channel)
                    && model.is_within(channel.region, head.region)
                    && next_slack <= AMPLE_SLACK
                    && self.slack[next.index()].is_none()
                {
                    frontier.push(Reverse((next_slack, next)));
                }
            }
        }
    }
}
