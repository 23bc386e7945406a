//! Estimates a loop's *initiation interval*: the cycles between the starts of two iterations.
//!
//! It is the length of the loop's slowest recurrence, through its state or through memory.

use cranelift_entity::SecondaryMap;

use super::accumulation::Accumulation;
use super::costs::Costs;
use crate::ir::analysis::{Accesses, Definitions};
use crate::ir::{Inst, LoopId, Region, State, Value};

/// The initiation interval of a loop that has no recurrence.
const FULL_RATE: u32 = 1;
/// The operators that a dependency token passes on its way round a loop.
const TOKEN_OPERATORS: u32 = 6;

/// The cycles from the start of an iteration until a value is ready. Values that do not depend on
/// the loop's state have `None`, since they can be computed ahead.
type ReadyTimes = SecondaryMap<Value, Option<u32>>;

/// Returns the interval of a loop in which a token goes from one access to another, and back.
pub fn token_interval(costs: Costs) -> u32 {
    2 * costs.memory_latency() + TOKEN_OPERATORS * costs.steering_latency()
}

pub struct Recurrences<'a> {
    pub accesses: &'a Accesses,
    pub definitions: &'a Definitions,
    pub uses: SecondaryMap<Value, u32>,
    pub costs: Costs<'a>,
}

impl Recurrences<'_> {
    /// Returns the initiation interval of an innermost loop.
    pub fn initiation_interval(&self, inst: &Inst, id: LoopId) -> u32 {
        let through_memory = if self.accesses.need_tokens_across(id) {
            token_interval(self.costs)
        } else {
            FULL_RATE
        };
        self.interval_of_state(inst).max(through_memory)
    }

    /// Returns the interval that it would have if memory order did not slow it.
    pub fn interval_of_state(&self, inst: &Inst) -> u32 {
        let mut ready = ReadyTimes::new();
        for state in inst.states() {
            ready[state.param] = Some(0);
        }
        for region in &inst.regions {
            self.schedule(region, &mut ready);
        }
        let steering = self.costs.steering_latency();
        let recurrences = inst.states().map(|state| {
            let steering_operators = u32::from(!self.needs_no_steering(inst, state));
            ready[state.next].unwrap_or(0) + steering_operators * steering
        });
        let mut through_state = recurrences.max().unwrap_or(FULL_RATE);
        if let Some(while_loop) = inst.as_while() {
            // The body waits for the test, and for the switch that the test controls.
            through_state += ready[while_loop.condition()].unwrap_or(0) + steering;
        }

        through_state
    }

    /// Returns whether a `reduce` or a `stride` will hold this state, so that it passes through no
    /// steering operator.
    fn needs_no_steering(&self, inst: &Inst, state: State) -> bool {
        let Some(accumulation) = Accumulation::of(state.next, state.param, self.definitions) else {
            return false;
        };
        let only_accumulates = self.uses[state.param] == 1 && self.uses[state.next] == 1;
        let has_fixed_step = self.definitions.is_leaf(accumulation.operand);
        !inst.op.is_while() && (only_accumulates || has_fixed_step)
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
            let finish = start.map(|start| start + self.costs.latency(inst));
            for &result in &inst.results {
                ready[result] = finish;
            }
        }
    }
}
