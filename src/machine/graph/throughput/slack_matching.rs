//! Slack matching: finds how many slots each channel needs for its loop to keep its interval.
//!
//! Where a short path and a long one meet again, tokens wait on the short one:
//!
//! ```text
//! x ──> divide (16 cycles) ──> add
//! └────────────────────────────^       each token waits 16 cycles here
//! ```
//!
//! By Little's law, a channel in which each token stays for `t` cycles holds `t / interval` tokens.
//! With fewer slots it fills up and stalls its producer, which slows the long path too.
//!
//! An operator that has slack may fire at any time within it, and that choice moves the waiting
//! between its inputs and its outputs. So [`Schedule::balanced`] first spreads the waiting over the
//! slots that exist anyway. It is a greedy heuristic, and does not always find the fewest slots.

use petgraph::graph::NodeIndex;
use petgraph::visit::EdgeRef;
use petgraph::{Direction, Incoming, Outgoing};

use super::schedule::Schedule;
use crate::machine::operator::Width;

/// The relative costs of a missing slot. Where either would do, a bit waits and not a word.
const BIT_SLOT_COST: f32 = 2.0;
const WORD_SLOT_COST: f32 = 3.0;

impl Schedule<'_> {
    /// Moves operators within their slack so that few slots are missing. No loop gets slower or
    /// ends later.
    pub fn balanced(mut self) -> Self {
        let order = &self.model.order;
        // Consumers move before their producers. Over a back edge the producer comes first, so a
        // second sweep lets it see where its consumer went.
        for _ in 0..2 {
            for &node in order.iter().rev() {
                self.postpone(node);
            }
        }
        for &node in order {
            self.advance(node);
        }
        self
    }

    /// Returns how many slots a channel lacks.
    pub fn missing_slots(&self, channel: usize) -> u32 {
        let excess = self.excess_slack(channel).max(0) as u64;
        let slots = excess.div_ceil(self.interval_of(channel) as u64);
        slots.min(u16::MAX.into()) as u32
    }

    /// Returns the cycles from one of a channel's tokens to the next.
    pub fn interval_of(&self, channel: usize) -> i64 {
        self.intervals[self.model.channel(channel).region]
    }

    /// Returns how many cycles longer a token stays in a channel than the channel's slots allow. It
    /// is negative if the channel has slots to spare.
    fn excess_slack(&self, channel: usize) -> i64 {
        let data = self.model.channel(channel);
        if data.is_queue {
            // The graph's author has sized the queue for the tokens that wait in it.
            return 0;
        }
        let allowed = data.capacity_with(self.stages[channel]) * self.interval_of(channel);
        // A slot becomes free one cycle after its token is taken.
        let stay = self.delays[channel] + self.slack(channel) + self.duration(data.held_by) + 1;
        stay - allowed
    }

    /// Returns the channels into or out of a node. A channel from the node to itself is left out,
    /// because moving the node does not change it. So is a queue, which has slack without end.
    fn channels_at(&self, node: NodeIndex, direction: Direction) -> impl Iterator<Item = usize> {
        let edges = self.model.digraph.edges_directed(node, direction);
        edges
            .filter(|edge| edge.source() != edge.target() && !edge.weight().is_queue)
            .map(|edge| edge.id().index())
    }

    /// Fires a node late enough that its outputs lack no slots, as far as its consumers can wait.
    fn postpone(&mut self, node: NodeIndex) {
        let mut wanted = 0;
        let mut possible = i64::MAX;
        for channel in self.channels_at(node, Outgoing) {
            wanted = wanted.max(self.excess_slack(channel));
            possible = possible.min(self.slack(channel));
        }
        self.times[node.index()] += wanted.min(possible);
    }

    /// Fires a node earlier again where that costs no more slots. If several of its inputs wait,
    /// it is cheaper to combine them first and let the one result wait.
    fn advance(&mut self, node: NodeIndex) {
        let inputs = || self.channels_at(node, Incoming);
        let possible = inputs().map(|it| self.slack(it)).min().unwrap_or(0);
        // The cost stops falling only at a step that just removes some input's excess.
        let steps = inputs()
            .map(|channel| self.excess_slack(channel).clamp(0, possible))
            .filter(|&step| step > 0)
            .chain([0]);
        let cost = |step: i64| self.cost_after_advancing(node, step);
        // Of two steps that cost the same, the larger wins.
        let best = steps.min_by(|&a, &b| cost(a).total_cmp(&cost(b)).then(b.cmp(&a)));
        self.times[node.index()] -= best.unwrap_or(0);
    }

    /// Returns the cost of the slots that a node's channels would lack if it fired `step` earlier.
    fn cost_after_advancing(&self, node: NodeIndex, step: i64) -> f32 {
        let cost = |channel: usize, added_slack: i64| {
            let slot_cost = match self.model.channel(channel).width {
                Width::Bit => BIT_SLOT_COST,
                Width::Word => WORD_SLOT_COST,
            };
            let excess = (self.excess_slack(channel) + added_slack).max(0);
            slot_cost * excess as f32 / self.interval_of(channel) as f32
        };
        let inputs = self.channels_at(node, Incoming).map(|it| cost(it, -step));
        let outputs = self.channels_at(node, Outgoing).map(|it| cost(it, step));
        inputs.chain(outputs).sum()
    }
}
