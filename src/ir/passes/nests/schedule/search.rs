//! Lists the schedules that are worth offering for one layout.

use super::layout::Form;
use super::model::{Lane, Model, Schedule};
use super::reuse::Offset;
use crate::ir::passes::costs::Costs;
use crate::ir::passes::resources::{Choice, Resources};

/// The counts of copies that are tried.
const FACTORS: [u32; 17] = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 16, 20, 24, 28, 32];
const LANES: [u32; 16] = [1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 24, 32, 48, 64];
/// More copies than this share signals over too long a distance. Lanes supply the rest.
const MOST_COPIES: u32 = 64;
/// A longer chain of copies of a sequential loop needs too many buffers to match its delays.
const MOST_CHAINED: u32 = 12;
const MOST_JAMMED_PARALLEL_LOOPS: usize = 2;
const QUEUE_BUFFERS: [u32; 3] = [1, 2, 4];
/// An inner loop that walks down columns is cut at this length, so that its lines stay in the
/// cache.
const COLUMN_TILE: u32 = 256;

pub struct Search<'a> {
    pub model: &'a Model<'a>,
    pub costs: Costs<'a>,
    /// The search stops where a schedule takes more than this.
    pub budget: Resources,
    /// How often the kernel runs.
    pub runs: f64,
    pub may_speculate: bool,
    pub found: Vec<(Schedule, Choice)>,
}

impl Search<'_> {
    pub fn run(&mut self) {
        let dimensions = &self.model.kernel.band.dimensions;
        let mut factors = vec![1; dimensions.len()];
        let mut written = (0..dimensions.len()).filter(|&at| dimensions[at].info.copies.is_some());
        match (written.next(), written.next()) {
            (None, _) => _ = self.try_factors(&self.jammable(), &mut factors),
            (Some(dimension), None) => self.try_written_count(dimension, factors),
            _ => {}
        }
    }

    /// A count that the source has written stays exact, and no other loop gets copies.
    fn try_written_count(&mut self, dimension: usize, mut factors: Vec<u32>) {
        let info = self.model.kernel.band.dimensions[dimension].info;
        if let Some(lanes) = info.lanes()
            && self.lane_dimensions().contains(&dimension)
        {
            self.offer(&factors, &self.model.lane(&factors), lanes, &[dimension]);
        } else if let Some(factor @ ..=MOST_COPIES) = info.unroll_factor()
            && self.may_jam(dimension)
        {
            factors[dimension] = factor;
            self.offer(&factors, &self.model.lane(&factors), 1, &[dimension]);
        }
    }

    /// Unroll-and-jam is legal for a parallel loop. It is legal for the last sequential loop around
    /// a parallel inner loop, if only accumulators pass from one of its iterations to the next.
    fn may_jam(&self, dimension: usize) -> bool {
        let layout = self.model.layout;
        let is_chain = layout.form == Form::Interleaved
            && layout.sequential.last() == Some(&dimension)
            && !self.model.kernel.has_ordered_passes;
        self.may_speculate && (is_chain || layout.parallel.contains(&dimension))
    }

    /// Returns the loops whose copies would share something. Lanes serve the others as well.
    fn jammable(&self) -> Vec<usize> {
        let layout = self.model.layout;
        let shares_loads = |&dimension: &usize| {
            let mut families = self.model.families.families.iter();
            families.any(|it| it.strides[dimension] == Offset::default() || it.offsets.len() > 1)
        };
        let innermost_first = layout.parallel.iter().rev().copied();
        let mut jammable: Vec<usize> = innermost_first.filter(shares_loads).collect();
        jammable.truncate(MOST_JAMMED_PARALLEL_LOOPS);
        jammable.extend(layout.sequential.last());
        jammable.retain(|&dimension| self.may_jam(dimension));
        jammable
    }

    fn lane_dimensions(&self) -> Vec<usize> {
        let layout = self.model.layout;
        let mut dimensions = layout.parallel.clone();
        if layout.has_fixed_inner_range(&self.model.kernel.band) {
            dimensions.push(layout.inner);
        }
        dimensions
    }

    /// Tries every factor for each of `dimensions`. Returns whether any schedule fitted.
    fn try_factors(&mut self, dimensions: &[usize], factors: &mut [u32]) -> bool {
        let Some((&dimension, rest)) = dimensions.split_first() else {
            return self.try_lanes(factors);
        };
        let described = &self.model.kernel.band.dimensions[dimension];
        let others: u32 = factors.iter().product();
        let mut most = MOST_COPIES / others;
        if self.model.layout.sequential.contains(&dimension) {
            most = most.min(MOST_CHAINED);
        }
        if described.is_exact {
            most = most.min(described.trips as u32);
        }
        let mut any_fitted = false;
        for factor in FACTORS.into_iter().filter(|&factor| factor <= most) {
            factors[dimension] = factor;
            if !self.try_factors(rest, factors) {
                break;
            }
            any_fitted = true;
        }
        factors[dimension] = 1;
        any_fitted
    }

    /// Adds lanes for as long as they fit and gain. Returns whether one lane fitted.
    fn try_lanes(&mut self, factors: &[u32]) -> bool {
        let lane = self.model.lane(factors);
        let Some(mut cycles) = self.offer(factors, &lane, 1, &[self.model.layout.inner]) else {
            return false;
        };
        let dimensions = self.lane_dimensions();
        for &lanes in &LANES[1..] {
            match self.offer(factors, &lane, lanes, &dimensions) {
                Some(fewer) if fewer < cycles => cycles = fewer,
                _ => break,
            }
        }
        true
    }

    /// Offers the lanes on the best of `dimensions`, with each length of queue that gains. Returns
    /// the fewest cycles, if any of these fits.
    fn offer(
        &mut self,
        factors: &[u32],
        lane: &Lane,
        lanes: u32,
        dimensions: &[usize],
    ) -> Option<f64> {
        const LEAST_GAIN: f64 = 0.99;
        let mut fewest: Option<f64> = None;
        let lengths = if lane.queues > 0.0 {
            &QUEUE_BUFFERS[..]
        } else {
            &[0]
        };
        for &buffers in lengths {
            let estimates = dimensions.iter().map(|&lane_dimension| {
                let schedule = Schedule {
                    factors: factors.to_vec(),
                    lanes,
                    lane_dimension,
                    tile: self.tile(buffers),
                    buffers,
                };
                let choice = self.model.estimate(&schedule, lane, self.runs);
                (schedule, choice)
            });
            let (schedule, choice) = estimates.min_by(|a, b| a.1.cycles.total_cmp(&b.1.cycles))?;
            let gains = fewest.is_none_or(|fewest| choice.cycles < LEAST_GAIN * fewest);
            if !gains {
                break;
            }
            // The first schedule that is too large is offered too, to show what ran out.
            self.found.push((schedule, choice));
            if !choice.resources.fits(self.budget) {
                break;
            }
            fewest = Some(choice.cycles);
        }
        fewest
    }

    /// Tiling is legal for a parallel inner loop. A queue must hold the accumulators of a whole
    /// pass.
    fn tile(&self, buffers: u32) -> Option<u32> {
        let model = self.model;
        let is_in_nest = model.kernel.band.dimensions.len() > 1;
        let for_cache = is_in_nest && model.layout.form != Form::Sequential && model.walks_columns;
        let for_queues = (buffers > 0).then(|| buffers * self.costs.buffer_tokens());
        for_queues
            .into_iter()
            .chain(for_cache.then_some(COLUMN_TILE))
            .min()
    }
}
