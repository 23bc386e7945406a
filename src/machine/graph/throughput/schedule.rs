//! Finds each loop's interval, and the earliest time of each operator in a run at those intervals.
//!
//! Times are longest paths. A cycle among them is a recurrence that is too slow for its loop's interval, so
//! that interval is raised to fit it and the search starts again.

use cranelift_entity::EntityRef;
use petgraph::Incoming;
use petgraph::visit::EdgeRef;

use super::Model;
use super::model::NEVER;

/// Bounds on the search, which only a graph whose loops are wrongly labelled can reach.
const MOST_ROUNDS: usize = 100;
const MOST_PASSES: usize = 50;
/// A loop in an arm of an `if` is taken to run once in this many iterations of its parent.
const OPTIONAL_RARITY: i64 = 4;

/// How long memory accesses are taken to last.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Accesses {
    Hit,
    Miss,
}

pub struct Schedule<'a> {
    pub(super) model: &'a Model,
    /// For each region, the cycles from one iteration to the next.
    pub(super) intervals: Vec<i64>,
    /// For each node, when it fires in the first iteration.
    pub(super) times: Vec<i64>,
    /// For each channel: its stages, the cycles that a token takes, and the least time between its ends.
    pub(super) stages: Vec<u32>,
    pub(super) delays: Vec<i64>,
    pub(super) lengths: Vec<i64>,
}

impl Model {
    /// `stages` gives the stages of a channel, by its number.
    pub fn schedule(&self, accesses: Accesses, stages: impl Fn(usize) -> u32) -> Schedule<'_> {
        let stages: Vec<u32> = (0..self.channels().len()).map(stages).collect();
        let misses = i64::from(accesses == Accesses::Miss);
        let delays = self
            .channels()
            .zip(&stages)
            .map(|(it, &stages)| it.latency + misses * it.miss + i64::from(stages))
            .collect();
        let intervals = self
            .regions
            .iter()
            .map(|region| region.least_interval)
            .collect();
        let mut schedule = Schedule {
            model: self,
            intervals,
            times: Vec::new(),
            stages,
            delays,
            lengths: Vec::new(),
        };
        for _ in 0..MOST_ROUNDS {
            schedule.measure_channels();
            if schedule.settle() {
                break;
            }
        }
        schedule
    }
}

impl Schedule<'_> {
    /// The cycles from the first iteration of a loop to its end.
    pub(super) fn duration(&self, region: Option<usize>) -> i64 {
        region.map_or(0, |region| {
            self.model.regions[region].trips * self.intervals[region]
        })
    }

    /// The cycles by which a channel could be slower without moving any operator.
    pub fn slack(&self, channel: usize) -> i64 {
        let ends = self.model.channel(channel);
        (self.times[ends.sink.node.index()]
            - self.times[ends.from.node.index()]
            - self.lengths[channel])
            .max(0)
    }

    /// By what fraction the loops are slower than in `ideal`, weighed by their heat. The worst counts as much as
    /// the average, since lanes wait for the slowest.
    pub fn slowdown(&self, ideal: &Schedule) -> f32 {
        let (mut lost, mut worst, mut total) = (0.0, 0.0f32, f32::MIN_POSITIVE);
        for ((region, &real), &ideal) in self
            .model
            .regions
            .iter()
            .zip(&self.intervals)
            .zip(&ideal.intervals)
        {
            if ideal < NEVER {
                let loss = region.heat * (real - ideal) as f32 / ideal as f32;
                (lost, worst, total) = (lost + loss, worst.max(loss), total + region.heat);
            }
        }
        (lost / total + worst) / 2.0
    }

    fn measure_channels(&mut self) {
        for (region, data) in self.model.regions.iter().enumerate().skip(1).rev() {
            let rarity = if data.is_optional { OPTIONAL_RARITY } else { 1 };
            let on_average = ((self.duration(Some(region)) + 1) / rarity).min(NEVER);
            self.intervals[data.parent] = self.intervals[data.parent].max(on_average);
        }
        let length = |(channel, delay): (&super::Channel, &i64)| {
            delay + self.duration(channel.leaves)
                - channel.distance * self.intervals[channel.region]
        };
        self.lengths = self
            .model
            .channels()
            .zip(&self.delays)
            .map(length)
            .collect();
    }

    /// Finds the times, or else raises some interval and returns false.
    fn settle(&mut self) -> bool {
        let network = &self.model.network;
        self.times = vec![0; network.node_count()];
        let mut latest_input = vec![None; network.node_count()];
        for _ in 0..MOST_PASSES {
            let mut moved = false;
            for &node in &self.model.order {
                for edge in network.edges_directed(node, Incoming) {
                    let ready = self.times[edge.source().index()] + self.lengths[edge.id().index()];
                    if ready > self.times[node.index()] {
                        (self.times[node.index()], latest_input[node.index()]) =
                            (ready, Some(edge.id().index()));
                        moved = true;
                    }
                }
            }
            if !moved {
                break;
            }
            if self.fit_recurrences(&latest_input) {
                return false;
            }
        }
        true
    }

    /// Raises an interval for each cycle that the latest inputs form, and tells whether there was one.
    fn fit_recurrences(&mut self, latest_input: &[Option<usize>]) -> bool {
        let model = self.model;
        let producer = |channel: usize| model.channel(channel).from.node.index();
        let (mut reached_from, mut raised) =
            (vec![None; latest_input.len()], self.intervals.clone());
        for start in 0..latest_input.len() {
            let (mut node, mut walked) = (start, Vec::new());
            while let (None, Some(channel)) = (reached_from[node], latest_input[node]) {
                reached_from[node] = Some(start);
                walked.push(channel);
                node = producer(channel);
            }
            let Some(entry) = walked
                .iter()
                .position(|&channel| Some(channel) == latest_input[node])
            else {
                continue;
            };
            let cycle = &walked[entry..];
            let back_edges = || {
                cycle
                    .iter()
                    .map(|&channel| model.channel(channel))
                    .filter(|edge| edge.distance > 0)
            };
            let region = back_edges()
                .map(|edge| edge.region)
                .min()
                .expect("every cycle has a back edge");
            let iterations: i64 = back_edges()
                .filter(|edge| edge.region == region)
                .map(|edge| edge.distance)
                .sum();
            let excess: i64 = cycle.iter().map(|&channel| self.lengths[channel]).sum();
            let fitting = self.intervals[region] + (excess + iterations - 1) / iterations;
            raised[region] = raised[region].max(fitting.min(NEVER));
        }
        std::mem::replace(&mut self.intervals, raised) != self.intervals
    }
}
