//! Chooses lanes and unrolling that the program did not ask for. It only marks the loops, for the
//! `lanes` and `unroll` passes.
//!
//! A loop's *initiation interval* is the number of cycles between the starts of two iterations. A
//! recurrence, such as a float sum, makes it longer than 1. We fill that wait with independent
//! work: the nearest loop around the recurrence whose iterations are independent gets that many
//! lanes.
//!
//! ```text
//! for i in 0..n {                        par(4) for i in 0..n {
//!     y[i] = sum of a[i][j] * x[j]  =>       y[i] = sum of a[i][j] * x[j]
//! }                                      }
//! ```
//!
//! If the recurrence is itself a sum that may be reordered, its own loop is unrolled instead.
//!
//! Legal when dependence analysis proves the iterations independent, or the source promises it, and
//! every state variable is a reduction.

use cranelift_entity::SecondaryMap;

use super::accumulation::{Accumulation, FloatOrder, Reduction};
use super::iterations::known_trips;
use super::options::PassOptions;
use crate::base::value::Signature;
use crate::ir::analysis::{Accesses, Definitions, Intervals, Ranges};
use crate::ir::{ForLoop, Function, Inst, LoopId, LoopInfo, Op, Region, State, Value};

/// How many instructions the copies of one loop may have together. More would mostly add time to
/// map and to configure the fabric.
const MOST_INSTRUCTIONS: usize = 256;

/// The initiation interval of a loop that has no wait left to fill.
const FULL_RATE: u32 = 1;

/// The cycles from the start of an iteration until a value is ready. Values that do not depend on
/// the loop's state have `None`, since they can be computed ahead.
type ReadyTimes = SecondaryMap<Value, Option<u32>>;

/// Returns the most copies that it chose for any loop.
pub fn plan_overlap(function: &mut Function, signature: &Signature, options: PassOptions) -> u32 {
    let mut planner = Planner {
        accesses: Accesses::new(function, signature),
        intervals: Ranges::intervals(function, signature),
        definitions: Definitions::of(&function.body),
        uses: function.body.use_counts(),
        options,
        most_chosen: 0,
    };
    planner.plan_region(&mut function.body);
    planner.most_chosen
}

struct Planner<'a> {
    accesses: Accesses,
    intervals: Intervals,
    definitions: Definitions,
    uses: SecondaryMap<Value, u32>,
    options: PassOptions<'a>,
    most_chosen: u32,
}

/// Choosing the copies.
impl Planner<'_> {
    /// Plans the loops of a region, inner ones first. Returns the longest initiation interval among
    /// them that is still unfilled.
    fn plan_region(&mut self, region: &mut Region) -> u32 {
        let mut longest = FULL_RATE;
        for inst in &mut region.insts {
            let mut unfilled = FULL_RATE;
            for inner in &mut inst.regions {
                unfilled = unfilled.max(self.plan_region(inner));
            }
            if let Some(id) = inst.loop_id() {
                if self.accesses.loops.is_innermost(id) {
                    unfilled = self.initiation_interval(inst, id);
                }
                unfilled = self.plan_loop(inst, unfilled);
            }
            longest = longest.max(unfilled);
        }
        longest
    }

    /// Tries to fill an `interval` with copies of this loop's body. Returns what is left unfilled.
    fn plan_loop(&mut self, inst: &mut Inst, interval: u32) -> u32 {
        let Some(for_loop) = inst.as_for() else {
            return interval;
        };
        // Where the source has chosen the copies, we add none further out.
        if interval == FULL_RATE || for_loop.info().copies.is_some() {
            return FULL_RATE;
        }
        let copies = self.useful_copies(for_loop, interval);
        if copies < 2 || !self.may_split(for_loop) {
            return interval;
        }
        self.most_chosen = self.most_chosen.max(copies);
        let is_innermost = self.accesses.loops.is_innermost(for_loop.id());
        let unrolls = is_innermost && !for_loop.final_state().is_empty();
        inst.op = Op::For(LoopInfo {
            parallel: !unrolls,
            copies: Some(copies),
            ..for_loop.info()
        });
        FULL_RATE
    }

    fn useful_copies(&self, for_loop: ForLoop, interval: u32) -> u32 {
        let affordable = MOST_INSTRUCTIONS / for_loop.body().size().max(1);
        let copies = interval
            .min(self.options.most_copies)
            .min(affordable as u32);
        match known_trips(for_loop, &self.intervals) {
            Some(trips) if trips < u64::from(copies) => trips as u32,
            _ => copies,
        }
    }

    fn may_split(&self, for_loop: ForLoop) -> bool {
        let floats = FloatOrder::of(self.options);
        let is_reduction =
            |state| Reduction::of(state, 0, &self.definitions, &self.uses, floats).is_some();
        for_loop.states().all(is_reduction)
            && (for_loop.info().parallel || self.accesses.has_independent_iterations(for_loop.id()))
    }
}

/// Estimating the initiation interval of an innermost loop.
impl Planner<'_> {
    /// Returns the length of the loop's slowest recurrence, through its state or through memory.
    fn initiation_interval(&self, inst: &Inst, id: LoopId) -> u32 {
        let mut ready = ReadyTimes::new();
        for state in inst.states() {
            ready[state.param] = Some(0);
        }
        for region in &inst.regions {
            self.schedule(region, &mut ready);
        }
        let steering = self.options.costs.steering_latency();
        let recurrences = inst.states().map(|state| {
            let steering_operators = u32::from(!self.needs_no_steering(inst, state));
            ready[state.next].unwrap_or(0) + steering_operators * steering
        });
        let mut through_state = recurrences.max().unwrap_or(FULL_RATE);
        if let Some(while_loop) = inst.as_while() {
            // The body waits for the test, and for the switch that the test controls.
            through_state += ready[while_loop.condition()].unwrap_or(0) + steering;
        }

        // A token goes from one access to another, and back.
        let through_memory = if self.accesses.need_tokens_across(id) {
            2 * self.options.costs.memory_latency()
        } else {
            FULL_RATE
        };
        through_state.max(through_memory)
    }

    /// Returns whether a `reduce` or a `stride` will hold this state, so that it passes through no
    /// steering operator.
    fn needs_no_steering(&self, inst: &Inst, state: State) -> bool {
        let Some(accumulation) = Accumulation::of(state.next, state.param, &self.definitions)
        else {
            return false;
        };
        let only_accumulates = self.uses[state.param] == 1 && self.uses[state.next] == 1;
        let has_fixed_step = self.definitions.is_leaf(accumulation.operand);
        inst.op != Op::While && (only_accumulates || has_fixed_step)
    }

    /// Schedules each instruction as soon as its operands are ready.
    fn schedule(&self, region: &Region, ready: &mut ReadyTimes) {
        for inst in &region.insts {
            for inner in &inst.regions {
                self.schedule(inner, ready);
            }
            let yields = inst.regions.iter().flat_map(|inner| &inner.yields);
            let inputs = inst.args.iter().chain(yields);
            let start = inputs.filter_map(|&value| ready[value]).max();
            let finish = start.map(|start| start + self.options.costs.latency(inst));
            for &result in &inst.results {
                ready[result] = finish;
            }
        }
    }
}
