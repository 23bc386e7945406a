//! Finds each loop's interval, and the earliest time of each operator in a run at those intervals.
//!
//! Each channel asks that `time[consumer] >= time[producer] + length`, where
//!
//! ```text
//! length = delay + duration of the loop that it leaves - distance * interval
//! ```
//!
//! The earliest times are therefore longest paths, which the Bellman-Ford algorithm finds. They
//! exist only if no cycle has a positive length. Such a cycle is a recurrence that is too slow for
//! its loop's interval, and it shows up as a cycle among the inputs that last delayed each node.
//! The interval is then raised just enough for that recurrence, and the search starts again.
//! Intervals start at their lower bounds and only grow.

use cranelift_entity::EntityRef;
use petgraph::Incoming;
use petgraph::visit::EdgeRef;

use super::channel::Channel;
use super::model::Model;
use super::region::NEVER;

/// Bounds on how often intervals are raised, and on the passes of one search for longest paths.
/// Only a graph whose loops are wrongly labelled can reach them.
const MAX_ROUNDS: usize = 100;
const MAX_PASSES: usize = 50;
/// A loop in an arm of an `if` is taken to run once in this many iterations of its parent.
const OPTIONAL_RARITY: i64 = 4;

/// Whether all accesses to memory are taken to hit the cache, or all to miss it.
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
    /// For each channel, the stages on its route.
    pub(super) stages: Vec<u32>,
    /// For each channel, the cycles from the producer's firing until the token can be consumed.
    pub(super) delays: Vec<i64>,
    /// For each channel, the least difference between the times of its ends.
    lengths: Vec<i64>,
}

/// How a search for longest paths ended.
#[derive(PartialEq)]
enum Search {
    Finished,
    IntervalRaised,
}

impl Model {
    /// Schedules the graph. `stages` gives the stages on a channel's route, by its number.
    pub fn schedule(&self, accesses: Accesses, stages: impl Fn(usize) -> u32) -> Schedule<'_> {
        let stages: Vec<u32> = (0..self.channels().len()).map(stages).collect();
        let delay = |(channel, &stages): (&Channel, &u32)| {
            let for_miss = match accesses {
                Accesses::Hit => 0,
                Accesses::Miss => channel.miss_latency,
            };
            channel.latency + for_miss + i64::from(stages)
        };
        let mut schedule = Schedule {
            model: self,
            intervals: self.regions.iter().map(|it| it.min_interval).collect(),
            times: Vec::new(),
            delays: self.channels().zip(&stages).map(delay).collect(),
            stages,
            lengths: Vec::new(),
        };
        for _ in 0..MAX_ROUNDS {
            schedule.fit_inner_loops();
            schedule.compute_lengths();
            if schedule.find_times() == Search::Finished {
                break;
            }
        }
        schedule
    }
}

impl Schedule<'_> {
    /// Returns the cycles from a loop's first iteration to its end, or 0 if there is no loop.
    pub(super) fn duration(&self, region: Option<usize>) -> i64 {
        region.map_or(0, |region| {
            self.model.regions[region].trips * self.intervals[region]
        })
    }

    /// Returns the cycles by which a channel could be slower without moving any operator.
    pub fn slack(&self, channel: usize) -> i64 {
        let ends = self.model.channel(channel);
        let between_ends = self.times[ends.sink.node.index()] - self.times[ends.from.node.index()];
        (between_ends - self.lengths[channel]).max(0)
    }

    /// Returns the fraction by which the loops are slower than in `ideal`, weighted by their heat.
    /// The worst loop counts as much as the average, because parallel lanes wait for the slowest.
    pub fn slowdown(&self, ideal: &Schedule) -> f32 {
        let mut total_loss = 0.0;
        let mut worst_loss = 0.0f32;
        // This starts above 0, so that a graph without loops divides 0 by something.
        let mut total_heat = f32::MIN_POSITIVE;
        for (number, region) in self.model.regions.iter().enumerate() {
            let best = ideal.intervals[number];
            if best < NEVER {
                let loss = region.heat * (self.intervals[number] - best) as f32 / best as f32;
                total_loss += loss;
                worst_loss = worst_loss.max(loss);
                total_heat += region.heat;
            }
        }
        (total_loss / total_heat + worst_loss) / 2.0
    }

    /// Makes each region's interval long enough for a run of each loop inside it. A run takes one
    /// more cycle than its iterations, for the token that ends it. Children are visited before
    /// their parents, and the top region, which has no parent, is skipped.
    fn fit_inner_loops(&mut self) {
        for (number, region) in self.model.regions.iter().enumerate().skip(1).rev() {
            let rarity = if region.is_optional {
                OPTIONAL_RARITY
            } else {
                1
            };
            let on_average = ((self.duration(Some(number)) + 1) / rarity).min(NEVER);
            self.intervals[region.parent] = self.intervals[region.parent].max(on_average);
        }
    }

    fn compute_lengths(&mut self) {
        let length = |(channel, delay): (&Channel, &i64)| {
            let head_start = channel.distance * self.intervals[channel.region];
            delay + self.duration(channel.leaves) - head_start
        };
        self.lengths = self
            .model
            .channels()
            .zip(&self.delays)
            .map(length)
            .collect();
    }

    /// Runs the Bellman-Ford algorithm. The nodes are in topological order, so one pass settles all
    /// paths but those through back edges.
    fn find_times(&mut self) -> Search {
        let digraph = &self.model.digraph;
        self.times = vec![0; digraph.node_count()];
        let mut latest_input = vec![None; digraph.node_count()];
        for _ in 0..MAX_PASSES {
            let mut has_moved = false;
            for &node in &self.model.order {
                let inputs = digraph
                    .edges_directed(node, Incoming)
                    .map(|edge| edge.id().index());
                for channel in inputs.chain(self.model.entries[node.index()].iter().copied()) {
                    let producer = self.model.channel(channel).from.node;
                    let ready = self.times[producer.index()] + self.lengths[channel];
                    if ready > self.times[node.index()] {
                        self.times[node.index()] = ready;
                        latest_input[node.index()] = Some(channel);
                        has_moved = true;
                    }
                }
            }
            if !has_moved {
                break;
            }
            let needed = self.intervals_for_recurrences(&latest_input);
            if needed != self.intervals {
                self.intervals = needed;
                return Search::IntervalRaised;
            }
        }
        Search::Finished
    }

    /// Returns the intervals, raised to fit each cycle that the nodes' latest inputs form.
    ///
    /// A node has at most one latest input, so the walk back from it never branches. A walk ends at
    /// a visited node, and has found a cycle if it visited that node itself.
    fn intervals_for_recurrences(&self, latest_input: &[Option<usize>]) -> Vec<i64> {
        let mut intervals = self.intervals.clone();
        let mut is_visited = vec![false; latest_input.len()];
        for start in 0..latest_input.len() {
            let mut node = start;
            let mut walked = Vec::new();
            while !is_visited[node]
                && let Some(channel) = latest_input[node]
            {
                is_visited[node] = true;
                walked.push(channel);
                node = self.model.channel(channel).from.node.index();
            }
            if let Some(first) = walked.iter().position(|&it| Some(it) == latest_input[node]) {
                self.fit_recurrence(&walked[first..], &mut intervals);
            }
        }
        intervals
    }

    /// Raises the interval of the outermost loop that `cycle` goes round. Each cycle that is added
    /// to the interval shortens the recurrence by its distance in that loop.
    fn fit_recurrence(&self, cycle: &[usize], intervals: &mut [i64]) {
        let channels = cycle.iter().map(|&channel| self.model.channel(channel));
        let back_edges = channels.filter(|channel| channel.is_back_edge());
        let outermost = back_edges.clone().map(|edge| edge.region).min();
        let region = outermost.expect("every cycle has a back edge");
        let in_region = back_edges.filter(|edge| edge.region == region);
        let distance: i64 = in_region.map(|edge| edge.distance).sum();

        let excess: i64 = cycle.iter().map(|&channel| self.lengths[channel]).sum();
        let fitting = self.intervals[region] + (excess + distance - 1) / distance;
        intervals[region] = intervals[region].max(fitting.min(NEVER));
    }
}
