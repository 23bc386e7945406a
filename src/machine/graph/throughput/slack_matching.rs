//! Slack matching: how many tokens each channel must hold so that no short path fills up while a long one
//! catches up.
//!
//! An operator with time to spare may fire at any point of it, and the choice moves the waiting from one channel
//! to another. So first the waiting is spread over the room that is there anyway.

use petgraph::graph::NodeIndex;
use petgraph::visit::EdgeRef;
use petgraph::{Incoming, Outgoing};

use super::Schedule;
use crate::machine::operator::Width;

impl Schedule<'_> {
    /// Moves operators within their slack so that little room is missing. No loop gets slower or ends later.
    pub fn balanced(mut self) -> Self {
        let order = &self.model.order;
        // The second sweep sees where the heads of the back edges went.
        order
            .iter()
            .rev()
            .chain(order.iter().rev())
            .for_each(|&node| self.postpone(node));
        order.iter().for_each(|&node| self.advance(node));
        self
    }

    /// The slots that a channel lacks.
    pub fn missing_slots(&self, channel: usize) -> u32 {
        let overdue = (self.slack(channel) - self.affordable_slack(channel)).max(0);
        (overdue as u64)
            .div_ceil(self.period(channel) as u64)
            .min(u64::from(u16::MAX)) as u32
    }

    fn period(&self, channel: usize) -> i64 {
        self.intervals[self.model.channel(channel).region]
    }

    /// How long tokens can wait in a channel before it pushes back. A slot is free a cycle after it is read.
    fn affordable_slack(&self, channel: usize) -> i64 {
        let data = self.model.channel(channel);
        let room = data.capacity_with(self.stages[channel]);
        room * self.period(channel) - 1 - self.delays[channel] - self.duration(data.held_by)
    }

    /// Fires a node late enough for its outputs to have room, if its consumers can wait that long.
    fn postpone(&mut self, node: NodeIndex) {
        let (mut wanted, mut possible) = (0, i64::MAX);
        for edge in self
            .model
            .network
            .edges_directed(node, Outgoing)
            .filter(|edge| edge.target() != node)
        {
            let channel = edge.id().index();
            wanted = wanted.max(self.slack(channel) - self.affordable_slack(channel));
            possible = possible.min(self.slack(channel));
        }
        self.times[node.index()] += wanted.min(possible);
    }

    /// Fires a node earlier again where that takes no more room, so that what waits is joined before it waits.
    fn advance(&mut self, node: NodeIndex) {
        let channels = |way| {
            let edges = self
                .model
                .network
                .edges_directed(node, way)
                .filter(|edge| edge.source() != edge.target());
            edges.map(|edge| edge.id().index())
        };
        let overdue = |channel: usize| self.slack(channel) - self.affordable_slack(channel);
        let cost = |channel: usize, change: i64| {
            let price = if self.model.channel(channel).width == Width::Bit {
                2.0
            } else {
                3.0
            };
            price * (overdue(channel) + change).max(0) as f32 / self.period(channel) as f32
        };
        let total = |step: i64| {
            let inputs = channels(Incoming).map(|channel| cost(channel, -step));
            inputs
                .chain(channels(Outgoing).map(|channel| cost(channel, step)))
                .sum::<f32>()
        };
        let possible = channels(Incoming)
            .map(|channel| self.slack(channel))
            .min()
            .unwrap_or(0);
        let steps = channels(Incoming)
            .map(|channel| overdue(channel).clamp(0, possible))
            .filter(|&step| step > 0);
        let best = steps
            .chain([0])
            .min_by(|&a, &b| total(a).total_cmp(&total(b)).then(b.cmp(&a)));
        self.times[node.index()] -= best.unwrap_or(0);
    }
}
