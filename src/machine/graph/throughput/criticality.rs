//! Weighs each channel by what a stage on it would cost: most on the slowest recurrence of an inner loop, a
//! little on the longest path from the start to the end, and nothing where there is time to spare.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::EntityRef;
use petgraph::graph::NodeIndex;
use petgraph::visit::EdgeRef;
use petgraph::{Direction, Incoming, Outgoing};

use super::Schedule;

/// A recurrence with more slack than this is of no concern.
const AMPLE_SLACK: i64 = 24;
/// How many nodes all the searches for recurrences may visit together, and how many each may in any case.
const SEARCH_BUDGET: usize = 50_000;
const SMALLEST_SEARCH: usize = 64;
/// The weight of the longest path, against 1 for the hottest recurrence.
const LATENCY_WEIGHT: f32 = 0.08;

/// The nodes near one node, and the least slack on a path between.
struct Search {
    slack: Vec<Option<i64>>,
    reached: Vec<NodeIndex>,
}

impl Schedule<'_> {
    /// For each channel, from 0 to about 1.
    pub fn criticalities(&self) -> Vec<f32> {
        let mut urgencies = vec![0.0f32; self.lengths.len()];
        self.visit_recurrences(|channel, region, slack| {
            let nearness = 1.0 / (1.0 + slack as f32);
            let urgency = self.model.regions[region].heat * nearness * (0.5 + 0.5 * nearness);
            urgencies[channel] = urgencies[channel].max(urgency);
        });
        for (urgency, float) in urgencies.iter_mut().zip(self.floats()) {
            *urgency += LATENCY_WEIGHT / (1.0 + float as f32 / 2.0);
        }
        urgencies
    }

    /// For each channel, the cycles that it can lose before some recurrence slows its loop, if that is near.
    pub fn recurrence_slacks(&self) -> Vec<Option<i64>> {
        let mut slacks = vec![None; self.lengths.len()];
        self.visit_recurrences(|channel, _, slack| {
            slacks[channel] = Some(slack.min(slacks[channel].unwrap_or(slack)))
        });
        slacks
    }

    /// For each channel, the cycles that it can lose before the whole run ends later.
    fn floats(&self) -> Vec<i64> {
        let (network, end) = (
            &self.model.network,
            self.times.iter().copied().max().unwrap_or(0),
        );
        let mut spare: Vec<i64> = self.times.iter().map(|time| end - time).collect();
        for &node in self.model.order.iter().rev() {
            for edge in network.edges_directed(node, Outgoing) {
                let onward = self.slack(edge.id().index()) + spare[edge.target().index()];
                spare[node.index()] = spare[node.index()].min(onward);
            }
        }
        self.model
            .channels()
            .enumerate()
            .map(|(at, it)| self.slack(at) + spare[it.sink.node.index()])
            .collect()
    }

    /// Calls `visit` with each channel of each tight recurrence, the recurrence's loop, and its slack.
    fn visit_recurrences(&self, mut visit: impl FnMut(usize, usize, i64)) {
        let model = self.model;
        let back_edges = model
            .channels()
            .filter(|channel| channel.distance > 0 && model.is_on_a_cycle(channel));
        let mut heads: Vec<_> = back_edges
            .map(|edge| (NodeIndex::new(edge.sink.node.index()), edge.region))
            .collect();
        heads.sort_unstable();
        heads.dedup();
        let budget = (SEARCH_BUDGET / heads.len().max(1)).max(SMALLEST_SEARCH);
        let [mut after, mut before] = [(); 2].map(|()| Search {
            slack: vec![None; self.times.len()],
            reached: vec![],
        });
        for (head, region) in heads {
            self.search(&mut after, head, region, Outgoing, budget);
            self.search(&mut before, head, region, Incoming, budget);
            for edge in after
                .reached
                .iter()
                .flat_map(|&node| model.network.edges_directed(node, Outgoing))
            {
                if let (Some(out), Some(back)) = (
                    after.slack[edge.source().index()],
                    before.slack[edge.target().index()],
                ) && self.is_within(edge.weight().region, region)
                {
                    visit(
                        edge.id().index(),
                        region,
                        out + self.slack(edge.id().index()) + back,
                    );
                }
            }
        }
    }

    /// Dijkstra's search on slack, inside one loop and the head's component.
    fn search(
        &self,
        search: &mut Search,
        head: NodeIndex,
        region: usize,
        way: Direction,
        budget: usize,
    ) {
        search
            .reached
            .drain(..)
            .for_each(|node| search.slack[node.index()] = None);
        let mut frontier = BinaryHeap::from([Reverse((0, head))]);
        while let Some(Reverse((slack, node))) =
            frontier.pop().filter(|_| search.reached.len() < budget)
        {
            if search.slack[node.index()].is_some() {
                continue;
            }
            search.slack[node.index()] = Some(slack);
            search.reached.push(node);
            for edge in self.model.network.edges_directed(node, way) {
                let next = if way == Outgoing {
                    edge.target()
                } else {
                    edge.source()
                };
                let slack = slack + self.slack(edge.id().index());
                let counts = self.model.is_on_a_cycle(edge.weight())
                    && self.is_within(edge.weight().region, region);
                if counts && slack <= AMPLE_SLACK && search.slack[next.index()].is_none() {
                    frontier.push(Reverse((slack, next)));
                }
            }
        }
    }

    fn is_within(&self, mut inner: usize, outer: usize) -> bool {
        while inner > outer {
            inner = self.model.regions[inner].parent;
        }
        inner == outer
    }
}
