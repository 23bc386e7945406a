//! Interleaves the iterations of a parallel loop in its one inner loop, as the *threads* of
//! Pipestitch (MICRO 2023) do.
//!
//! ```text
//! par for q in 0..m {                 par for q in 0..m {
//!     r = while … { … }        =>         at = q * 2
//!     store out, q * 2, r                 r = while.interleaved … { … }
//! }                                       store out, at, r
//!                                     }
//! ```
//!
//! The inner loop is a pipeline, of which one iteration uses one stage at a time. So many outer
//! iterations go round it together. When one ends, the next takes its place, and so they may end in
//! any order. Each takes along the values that it will need later, its *context*.
//!
//! Legal when the outer iterations are independent, and their state only accumulates, in an
//! operation that commutes exactly.

use rustc_hash::FxHashSet;

use super::counted::{as_rotated_while, counts_by_one};
use super::latency::Latencies;
use crate::ir::analysis::{Definitions, Slice};
use crate::ir::passes::accumulation::ConditionalStep;
use crate::ir::passes::costs::Costs;
use crate::ir::passes::resources::Resources;
use crate::ir::{Builder, ForLoop, Inst, Op, Pace, Region, State, Value};
use crate::machine::operator::Class;

/// The cycles that a buffer, the dispatcher and their routes add to a thread's way round.
const RING_CYCLES: u32 = 4;
/// A thread does this many iterations of a `For` at a time. A long row that is left alone in its
/// ring then loses little to `RING_CYCLES`.
const GROUP: u32 = 4;
/// A larger nest would have too few copies with threads to beat those without.
const MOST_SHARE_OF_NEST: f64 = 0.2;
/// Of the storage PEs, the planner leaves most to slack matching. A thread's buffers do much of
/// that work too, so each counts for less.
const BUFFER_WEIGHT: f64 = 0.6;

/// How a loop's iterations could be interleaved.
#[derive(Clone, Copy)]
pub struct Threads {
    /// Where the inner loop stands in the outer one's body.
    position: usize,
    pub count: u32,
    /// The iterations of the inner loop that a thread does on each way round.
    pub group: u32,
    /// The cycles that one thread takes for one way round, if it is alone.
    pub round_trip: u32,
    /// What one copy of the outer loop takes beyond its instructions.
    pub extra: Resources,
}

impl Threads {
    /// Returns `None` unless the loop has the right shape. The caller must test its dependences and
    /// its state.
    pub fn of(outer: ForLoop, definitions: &Definitions, costs: Costs) -> Option<Threads> {
        let body = outer.body();
        let position = irregular_inner_loop(body, definitions)?;
        let inner = &body.insts[position];
        let interval = Latencies::of(inner, costs).interval();
        let group = if inner.op.is_while() { 1 } else { GROUP };
        if interval == 1 {
            return None;
        }
        let round_trip = interval * group + RING_CYCLES;
        // Threads also hide each other's cache misses.
        let can_miss = inner.any(&|inst| inst.as_access().is_some());
        let wanted = 2 * round_trip + u32::from(can_miss) * costs.miss_latency();

        let variables = inner.regions[0].params.len() + context_size(body, position, definitions);
        let buffers = (variables + 1) as f64;
        let storage = Resources::sites(Class::Storage, buffers * BUFFER_WEIGHT);
        let further_copies = Resources::of_inst(inner, definitions) * f64::from(group - 1);
        // The iterations of a group are one chain, which is slow if it goes from tile to tile.
        let whole = further_copies + Resources::of_region(body, definitions);
        if group > 1 && costs.tiles_filled(whole) > 1.0 {
            return None;
        }
        Some(Threads {
            position,
            group,
            count: wanted.min(costs.buffer_tokens()).min(u8::MAX.into()),
            round_trip,
            extra: further_copies + storage + Resources::sites(Class::Control, 2.0 * buffers),
        })
    }

    /// Marks the inner loop of `outer`, and returns it.
    pub fn apply<'a>(
        self,
        builder: &mut Builder,
        outer: &'a mut Inst,
        definitions: &Definitions,
    ) -> &'a Inst {
        let insts = &mut outer.body_mut().insts;
        let inner = &mut insts[self.position];
        let is_rotated = inner.as_for().is_some();
        if is_rotated {
            builder.origin = inner.origin;
            let uses = inner.regions[0].use_counts();
            let as_sum = |state: State| {
                let only_accumulates = uses[state.param] == 1 && uses[state.next] == 1;
                ConditionalStep::of(state.next, state, definitions).filter(|_| only_accumulates)
            };
            let sums: Vec<Option<ConditionalStep>> = inner.states().map(as_sum).collect();
            *inner = as_rotated_while(builder, inner, self.group, &sums);
        }
        let threads = self.count as u8;
        inner.op = Op::While(Pace::Interleaved {
            threads,
            is_rotated,
        });

        // An address is one value to take along, where its subscripts would be several.
        let early = early_values(&insts[self.position..], definitions);
        let is_early = |inst: &mut Inst| inst.results.iter().any(|it| early.contains(it));
        let moved: Vec<Inst> = insts.extract_if(self.position.., is_early).collect();
        let position = self.position + moved.len();
        insts.splice(self.position..self.position, moved);
        &insts[position]
    }
}

/// Returns the position of the one loop in `body`, if its length depends on data and its operators
/// can serve several threads.
pub fn irregular_inner_loop(body: &Region, definitions: &Definitions) -> Option<usize> {
    let position = body.insts.iter().position(|inst| inst.op.is_loop())?;
    let is_unfit = |inst: &Inst| {
        let is_memory_operation = inst.op.uses_memory() && inst.as_access().is_none();
        let holds_data = inst.fresh_base().is_some() || matches!(inst.op, Op::Queue { .. });
        is_memory_operation || holds_data || inst.is_scheduled_access()
    };
    if body.count(|inst| inst.op.is_loop()) > 1 || body.any(&is_unfit) {
        return None;
    }
    if may_hide_an_assert(body, position, definitions) {
        return None;
    }
    let Some(inner) = body.insts[position].as_for() else {
        return Some(position);
    };
    let earlier = &body.insts[..position];
    let bounds = Slice::of(earlier.iter(), &[inner.start(), inner.end()]);
    let loads_a_bound = |inst: &Inst| bounds.contains(inst) && inst.as_access().is_some();
    let is_irregular = earlier.iter().any(|inst| inst.any(&loads_a_bound));
    let is_plain = inner.info().copies.is_none() && counts_by_one(inner, definitions);
    (is_irregular && is_plain).then_some(position)
}

/// An operator that raises halts, and holds up all the threads. An earlier thread would then never
/// come to its `assert`, whose failure must be reported first.
fn may_hide_an_assert(body: &Region, position: usize, definitions: &Definitions) -> bool {
    let is_assert = |inst: &Inst| inst.op.is_assert();
    let raises_otherwise =
        |inst: &Inst| definitions.is_raising_expression(inst) && !is_assert(inst);
    body.insts[position..]
        .iter()
        .any(|inst| inst.any(&is_assert))
        && body.any(&raises_otherwise)
}

/// Returns whether the fabric is large enough for threads to pay for reshaping a `nest`.
pub fn has_room_for_threads(nest: &Inst, definitions: &Definitions, costs: Costs) -> bool {
    Resources::of_inst(nest, definitions).share_of(costs.resources()) <= MOST_SHARE_OF_NEST
}

/// Returns the values after a loop that pure code computes without it. `code` starts with the loop.
fn early_values(code: &[Inst], definitions: &Definitions) -> FxHashSet<Value> {
    let mut late: FxHashSet<Value> = FxHashSet::default();
    let mut early = FxHashSet::default();
    for inst in code {
        if definitions.is_pure(inst) && !inst.args.iter().any(|arg| late.contains(arg)) {
            early.extend(&inst.results);
        } else {
            late.extend(&inst.results);
        }
    }
    early
}

/// Counts the values that a thread takes along, once the early ones are computed before its loop.
fn context_size(body: &Region, position: usize, definitions: &Definitions) -> usize {
    let (before, rest) = body.insts.split_at(position);
    let mut available = early_values(rest, definitions);
    let is_late = |inst: &&Inst| !inst.results.iter().any(|it| available.contains(it));
    let mut used: FxHashSet<Value> = FxHashSet::default();
    for inst in rest[1..].iter().filter(is_late) {
        inst.each_use(&mut |value| used.extend([value]));
    }
    for region in &rest[0].regions {
        region.each_use(&mut |value| used.extend([value]));
    }
    used.extend(rest[0].as_for().map(|inner| inner.end()));
    available.extend(before.iter().flat_map(|inst| &inst.results));
    available.insert(body.params[0]);
    used.intersection(&available).count()
}
