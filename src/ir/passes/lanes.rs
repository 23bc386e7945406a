//! Lays out `par(N)` as N loops side by side. Lane k takes the iterations k, k + N, k + 2N and so
//! on.
//!
//! ```text
//! par(2) for i in 0..n {        lanes { for i in 0..n step 2 { f(i); } }
//!     f(i);                =>         { for i in 1..n step 2 { f(i); } }
//! }
//! ```
//!
//! Legal because the iterations of a parallel loop are independent. A loop that `overlap` made
//! parallel may have reductions as its state. Each lane then computes a partial result, and the
//! partial results are combined at the end.
//!
//! `allocate` must run first, so that each lane gets its own copy of the storage in the loop's
//! body.

use super::accumulation::{FloatOrder, Reduction};
use super::heap::may_be_copied;
use super::iterations::{NUMBERS, Numbered, step_with_headroom};
use super::limits::{GrowthBudget, TooLarge};
use crate::base::value::ScalarType::{I64, U64};
use crate::base::value::{Counting, Signature};
use crate::ir::analysis::{Definitions, Ranges};
use crate::ir::rewrite::{Rewrite, try_rewrite};
use crate::ir::{Builder, ForLoop, Function, Inst, LoopInfo, LoopRange, Op, Region, Value};

/// About how many instructions a lane has besides the loop's body.
const INSTRUCTIONS_PER_LANE: usize = 4;

pub fn make_lanes(
    function: &mut Function,
    signature: &Signature,
    budget: &mut GrowthBudget,
) -> Result<(), TooLarge> {
    if !function.body.any(&|inst| lanes_asked_of(inst).is_some()) {
        return Ok(());
    }
    let intervals = Ranges::intervals(function, signature);
    let definitions = Definitions::of(&function.body);
    let uses = function.body.use_counts();
    try_rewrite(function, |builder, inst| {
        let (Some(for_loop), Some(lanes)) = (inst.as_for(), lanes_asked_of(&inst)) else {
            return Ok(Rewrite::Keep(inst));
        };
        budget.spend((for_loop.body().size() + INSTRUCTIONS_PER_LANE) * lanes as usize)?;
        // `overlap` has already judged whether a float sum may be split.
        let as_reduction = |state| Reduction::of(state, 0, &definitions, &uses, FloatOrder::Free);
        let Some(reductions) = for_loop.states().map(as_reduction).collect() else {
            return Ok(Rewrite::Keep(inst));
        };
        let split = Split {
            for_loop,
            lanes,
            reductions,
        };
        Ok(Rewrite::Replace(
            match step_with_headroom(for_loop, lanes, &intervals) {
                Some(step) => split.by_counter(builder, step),
                None => split.by_number(builder),
            },
        ))
    })
}

fn lanes_asked_of(inst: &Inst) -> Option<u32> {
    let lanes = inst.as_for()?.info().lanes()?;
    may_be_copied(inst).then_some(lanes)
}

struct Split<'a> {
    for_loop: ForLoop<'a>,
    lanes: u32,
    /// One for each state variable.
    reductions: Vec<Reduction>,
}

/// Returns the description of one lane's loop, which asks for no further copies.
fn lane_loop(whole: ForLoop, counting: Counting) -> LoopInfo {
    LoopInfo {
        counting,
        parallel: true,
        copies: Some(1),
        weight: whole.info().weight,
    }
}

impl Split<'_> {
    /// Splits the loop with lanes that count in the loop's own counter. Returns the final state.
    fn by_counter(&self, builder: &mut Builder, step: i128) -> Vec<Value> {
        let for_loop = self.for_loop;
        let counting = Counting {
            step_ty: I64,
            ..for_loop.counting()
        };
        let info = lane_loop(for_loop, counting);
        let lane_step = builder.index((step * i128::from(self.lanes)) as i64);
        self.add_lanes(builder, |builder, lane, first_state| {
            let start = builder.offset(for_loop.start(), step * i128::from(lane));
            let range = LoopRange {
                start,
                end: for_loop.end(),
                step: lane_step,
            };
            builder.for_loop(info, range, first_state, |builder, counter, state| {
                builder.add_iteration(for_loop.body(), counter, state)
            })
        })
    }

    /// Splits any loop, with lanes that count the iterations' numbers. Returns the final state.
    fn by_number(&self, builder: &mut Builder) -> Vec<Value> {
        let numbered = Numbered::new(builder, self.for_loop);
        let add_lane = |builder: &mut Builder, lane: u32, first_state: &[Value]| {
            let range = LoopRange {
                start: builder.constant(U64, lane.into()),
                end: numbered.last,
                step: builder.constant(U64, self.lanes.into()),
            };
            builder.for_loop(
                lane_loop(self.for_loop, NUMBERS),
                range,
                first_state,
                |builder, number, state| {
                    let counter = numbered.counter(builder, number);
                    builder.add_iteration(self.for_loop.body(), counter, state)
                },
            )
        };
        let all_lanes = builder.region(|builder| self.add_lanes(builder, add_lane));
        let no_iterations = builder.region(|_| self.for_loop.first_state().to_vec());
        builder
            .branch(numbered.has_iterations, all_lanes, no_iterations)
            .to_vec()
    }

    /// Adds the lanes, and combines their partial results into the final state. `add_lane` adds the
    /// loop of one lane, from the lane's number and first state.
    fn add_lanes(
        &self,
        builder: &mut Builder,
        add_lane: impl Fn(&mut Builder, u32, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        let identities: Vec<Value> = self
            .reductions
            .iter()
            .map(|reduction| reduction.start(builder))
            .collect();
        let mut regions: Vec<Region> = Vec::new();
        for lane in 0..self.lanes {
            regions.push(builder.region(|builder| add_lane(builder, lane, &identities)));
        }
        let types = builder.types_of(&identities).repeat(regions.len());
        let partial_results = builder.add(Op::Lanes, &[], &types, regions);

        let mut final_state = self.for_loop.first_state().to_vec();
        for (position, whole) in final_state.iter_mut().enumerate() {
            let operation = self.reductions[position].op.operation;
            // The results stand lane after lane, so one variable's are a whole state apart.
            for &partial in partial_results[position..].iter().step_by(identities.len()) {
                *whole = builder.compute(operation, &[*whole, partial]);
            }
        }
        final_state
    }
}
