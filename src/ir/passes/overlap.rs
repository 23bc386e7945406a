//! Chooses the lanes and the unrolling that the program did not ask for, by setting `Loop::copies`.
//!
//! Where a loop waits on its own recurrence, the nearest loop around it whose iterations are independent gets enough
//! lanes to fill the wait. Where there is none, and a sum may be regrouped, the loop itself is unrolled.

use std::ops::Range;

use cranelift_entity::SecondaryMap;

use super::PassOptions;
use super::accumulate::{joiner, update_of};
use super::unroll::known_trips;
use crate::base::value::Signature;
use crate::ir::analysis::{Accesses, Definitions, Interval, Ranges};
use crate::ir::{Function, Inst, Loop, Op, Region, Value};

/// How many instructions one loop's copies may come to. More would mostly add time to map and to configure.
const MOST_INSTRUCTIONS: usize = 256;

struct Planner {
    accesses: Accesses,
    definitions: Definitions,
    intervals: SecondaryMap<Value, Interval>,
    uses: SecondaryMap<Value, u32>,
    options: PassOptions,
    next: usize,
    most_chosen: u32,
}

/// Gives the most copies that it chose for any loop.
pub fn plan_overlap(function: &mut Function, signature: &Signature, options: PassOptions) -> u32 {
    let (accesses, intervals) = (
        Accesses::new(function, signature),
        Ranges::intervals(function, signature),
    );
    let (definitions, uses) = (Definitions::of(&function.body), function.body.use_counts());
    let mut planner = Planner {
        accesses,
        definitions,
        intervals,
        uses,
        options,
        next: 0,
        most_chosen: 0,
    };
    planner.region(&mut function.body, 0);
    planner.most_chosen
}

impl Planner {
    /// Gives the longest time between iterations, in the region's loops, that nothing fills yet.
    fn region(&mut self, region: &mut Region, depth: usize) -> u32 {
        let mut longest = 1;
        for inst in &mut region.insts {
            let (first, depth_inside) = (self.next, depth + usize::from(inst.op.is_loop()));
            let inside = inst
                .regions
                .iter_mut()
                .map(|inner| self.region(inner, depth_inside))
                .max()
                .unwrap_or(1);
            self.next += usize::from(Accesses::is_touch(inst));
            longest = longest.max(if inst.op.is_loop() {
                self.plan(inst, inside, first..self.next, depth)
            } else {
                inside
            });
        }
        longest
    }

    fn plan(&mut self, inst: &mut Inst, inside: u32, touches: Range<usize>, depth: usize) -> u32 {
        let is_innermost = !inst
            .regions
            .iter()
            .any(|region| region.any(&|inner| inner.op.is_loop()));
        let wait = if is_innermost {
            self.interval(inst, touches.clone(), depth)
        } else {
            inside
        };
        let Op::For(this) = inst.op else { return wait };
        if wait == 1 || this.copies.is_some() {
            return 1;
        }
        let trips = known_trips(inst, |value| self.intervals[value]).unwrap_or(u64::MAX);
        let room = (MOST_INSTRUCTIONS / inst.regions[0].size().max(1)) as u64;
        let copies = u64::from(wait.min(self.options.most_copies))
            .min(trips)
            .min(room) as u32;
        let regroups = inst.states().all(|state| {
            joiner(
                state,
                0,
                &self.definitions,
                &self.uses,
                self.options.fast_math,
            )
            .is_some()
        });
        if copies < 2
            || !regroups
            || !this.parallel && !self.accesses.are_independent(touches, depth)
        {
            return wait;
        }
        self.most_chosen = self.most_chosen.max(copies);
        let parallel = !is_innermost || inst.results.is_empty();
        inst.op = Op::For(Loop {
            parallel,
            copies: Some(copies),
            ..this
        });
        1
    }

    /// About how many cycles an innermost loop takes for each iteration.
    fn interval(&self, inst: &Inst, touches: Range<usize>, depth: usize) -> u32 {
        let costs = self.options.costs;
        let parallel = matches!(inst.op, Op::For(Loop { parallel: true, .. }));
        let through_memory = if self.accesses.need_tokens_across(touches, depth, parallel) {
            2 * costs.memory
        } else {
            1
        };
        let mut ready: SecondaryMap<Value, Option<u32>> = SecondaryMap::new();
        inst.states().for_each(|state| ready[state.param] = Some(0));
        inst.regions
            .iter()
            .for_each(|region| self.time(region, &mut ready));
        let recurrence = |state: crate::ir::State| {
            let is_fused = inst.op != Op::While
                && update_of(&self.definitions, state.next, state.param).is_some_and(
                    |(_, operand)| {
                        self.uses[state.param] == 1 && self.uses[state.next] == 1
                            || self.definitions.is_leaf(operand)
                    },
                );
            ready[state.next].unwrap_or(0) + u32::from(!is_fused)
        };
        let test = if inst.op == Op::While {
            1 + ready[inst.regions[0].yields[0]].unwrap_or(0)
        } else {
            0
        };
        through_memory.max(test + inst.states().map(recurrence).max().unwrap_or(1))
    }

    /// When each value that depends on the state is ready.
    fn time(&self, region: &Region, ready: &mut SecondaryMap<Value, Option<u32>>) {
        for inst in &region.insts {
            inst.regions
                .iter()
                .for_each(|inner| self.time(inner, ready));
            let needed = inst
                .args
                .iter()
                .chain(inst.regions.iter().flat_map(|inner| &inner.yields));
            let time = needed
                .filter_map(|&value| ready[value])
                .max()
                .map(|start| start + self.options.costs.latency(inst));
            inst.results.iter().for_each(|&result| ready[result] = time);
        }
    }
}
