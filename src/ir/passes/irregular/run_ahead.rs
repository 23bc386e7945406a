//! Chooses the loops that run ahead of their tests, and by how many iterations: their *lead*.
//! `ahead_loop` shows what becomes of them.
//!
//! A `While` gains if its state goes round faster than its test does. A `For` has no test, but
//! gains from the same shape if it has cursors.

use cranelift_entity::PrimaryMap;

use super::ahead_loop::AheadLoop;
use super::counted::{as_while, counts_by_one};
use super::cursors::Cursor;
use super::latency::Latencies;
use super::members::QueueDemand;
use crate::base::value::{Array, Signature};
use crate::ir::analysis::{Accesses, Definitions};
use crate::ir::passes::costs::Costs;
use crate::ir::passes::heap::may_be_copied;
use crate::ir::passes::initiation::token_interval;
use crate::ir::passes::lengths::Lengths;
use crate::ir::passes::remarks::{Remarks, Transformation};
use crate::ir::passes::resources::Resources;
use crate::ir::rewrite::{Rewrite, rewrite};
use crate::ir::{Builder, Function, Inst, Op, Pace, Region, Table, Value};

const LEAST_SPEEDUP: f64 = 1.4;
/// Each run of the loop takes a few more cycles to end. That matters in an inner loop that hops
/// about, as a hash table's probe does, for it often ends after an iteration or two.
const LEAST_SPEEDUP_OF_PROBE: f64 = 4.0;
/// The operators between a test and the start of another iteration, with a few stages on routes.
const TEST_OPERATORS: u32 = 8;
/// A run starts ahead by no more than this many cycles' worth of iterations, since it may be short.
const FIRST_LEAD_CYCLES: u32 = 8;
/// The buffers that may hold the tests of the iterations that are ahead.
const MOST_TEST_BUFFERS: u32 = 2;

pub fn run_ahead(
    function: &mut Function,
    signature: &Signature,
    tables: &PrimaryMap<Table, Array>,
    costs: Costs,
    remarks: &mut Remarks,
) {
    let definitions = Definitions::of(&function.body);
    let mut lengths = Lengths::of(&function.body, signature, tables);
    let mut planner = Planner {
        accesses: Accesses::new(function, signature),
        spare: costs.resources() - Resources::of_region(&function.body, &definitions),
        spare_queues: costs.load_store_queues() as usize,
        definitions,
        costs,
    };
    rewrite(function, |builder, inst| {
        // The instruction may use the results of an earlier loop, which have new names by now.
        planner.definitions.record(&inst);
        lengths.record(&inst);
        let Some(plain) = planner.as_candidate(builder, &inst) else {
            return Rewrite::Keep(inst);
        };
        let Planner {
            accesses,
            definitions,
            ..
        } = &mut planner;
        let Some(mut ahead) = AheadLoop::new(builder, &plain, accesses, definitions, &lengths)
        else {
            return Rewrite::Keep(inst);
        };
        let Some(plan) = planner.plan(&inst, &ahead) else {
            return Rewrite::Keep(inst);
        };
        if let Some(lacking) = planner.take_resources(&plan) {
            remarks.would_need(inst.origin.span, lacking);
            return Rewrite::Keep(inst);
        }
        describe(&inst, &ahead, remarks);
        ahead.inst.op = Op::While(plan.pace);
        builder.origin = inst.origin;
        Rewrite::Replace(if plan.peels {
            ahead.add_after_first_iteration(builder, plain)
        } else {
            ahead.add(builder, plain)
        })
    });
}

struct Plan {
    pace: Pace,
    /// The first iteration stands before the loop. Many runs of an inner `While` have no iteration
    /// at all, and those then lose nothing.
    peels: bool,
    /// What it takes beyond the original.
    extra: Resources,
    /// The load-store queues without which its header would have to wait for its stores.
    queues: usize,
}

struct Planner<'a> {
    accesses: Accesses,
    definitions: Definitions,
    costs: Costs<'a>,
    spare: Resources,
    spare_queues: usize,
}

impl Planner<'_> {
    /// Returns the loop as a `While`, if it is of a kind that may gain.
    fn as_candidate(&self, builder: &mut Builder, inst: &Inst) -> Option<Inst> {
        if !inst.op.is_loop() || inst.holds_loop() || !may_be_copied(inst) {
            return None;
        }
        let Some(for_loop) = inst.as_for() else {
            return (inst.op == Op::WHILE).then(|| inst.clone());
        };
        let is_as_written = for_loop.info().copies.is_none() && for_loop.info().weight == Some(1);
        let has_cursors = for_loop
            .states()
            .any(|it| Cursor::of(it, &self.definitions).is_some());
        let may_gain = is_as_written && has_cursors && counts_by_one(for_loop, &self.definitions);
        may_gain.then(|| as_while(builder, inst))
    }

    /// Returns `None` unless the new loop is clearly faster than the `original`.
    fn plan(&self, original: &Inst, ahead: &AheadLoop) -> Option<Plan> {
        let id = original.loop_id().expect("it is a loop");
        let demand = QueueDemand::of(original, &self.accesses, &self.definitions)
            .filter(|it| it.queues.len() <= self.spare_queues && it.fits_a_tile(self.costs));
        let mut queues = 0;
        if original.op.is_while() && self.accesses.header_needs_tokens(original) {
            queues = demand.as_ref()?.queues.len();
        }
        let through_memory =
            demand.map_or(token_interval(self.costs), |it| it.interval(self.costs));
        let latencies = Latencies::of(&ahead.inst, self.costs);
        let interval = latencies.interval_without_test().max(through_memory);

        let is_inner_loop = self.accesses.loops.depth(id) > 0;
        let is_probe = is_inner_loop && interval > 1 && !ahead.has_cursors();
        let least_speedup = if is_probe {
            LEAST_SPEEDUP_OF_PROBE
        } else {
            LEAST_SPEEDUP
        };
        let old_interval = Latencies::of(original, self.costs).interval();
        if f64::from(old_interval) < least_speedup * f64::from(interval) {
            return None;
        }

        let most = self.greatest_lead(&ahead.inst, latencies.to_test(), interval);
        let least = FIRST_LEAD_CYCLES.div_ceil(interval).min(most);
        let parallel = original
            .as_for()
            .is_some_and(|it| self.accesses.is_parallel(it));
        let peels = is_inner_loop && original.op.is_while();
        let plain_copies = u32::from(ahead.can_fault()) + u32::from(peels);
        let plain = Resources::of_inst(original, &self.definitions);
        let new = Resources::of_inst(&ahead.inst, &self.definitions);
        Some(Plan {
            pace: Pace::Ahead {
                least: least as u8,
                most: most as u8,
                parallel,
            },
            peels,
            extra: new + plain * f64::from(plain_copies) - plain,
            queues,
        })
    }

    /// Returns the iterations that start in the time of one test, even if that misses in the cache.
    fn greatest_lead(&self, ahead: &Inst, cycles_to_test: u32, interval: u32) -> u32 {
        let mut cycles = cycles_to_test + TEST_OPERATORS * self.costs.steering_latency();
        if waits_for_load(&ahead.regions[0]) {
            cycles += 2 * self.costs.miss_latency();
        }
        // A `cursor` operator takes the place of a `carry`, so the interval may be a cycle less.
        let least_interval = (interval - 1).max(1);
        let capacity = (MOST_TEST_BUFFERS * self.costs.buffer_tokens()).min(u8::MAX.into());
        cycles.div_ceil(least_interval).min(capacity)
    }

    /// Takes what a plan needs from the spare resources, or else returns what is lacking.
    fn take_resources(&mut self, plan: &Plan) -> Option<&'static str> {
        if let Some(lacking) = plan.extra.lacking_in(self.spare) {
            return Some(lacking.description());
        }
        self.spare = self.spare - plan.extra;
        self.spare_queues -= plan.queues;
        None
    }
}

/// Returns whether a header has a load that is not prefetched.
fn waits_for_load(header: &Region) -> bool {
    let prefetches = |value: Value| {
        header.any(&|inst| matches!(inst.op, Op::Prefetch { .. }) && inst.args[0] == value)
    };
    header.any(&|inst| inst.as_access().is_some_and(|it| !prefetches(it.loaded())))
}

fn describe(original: &Inst, ahead: &AheadLoop, remarks: &mut Remarks) {
    let span = original.origin.span;
    let name = remarks.loop_name(span);
    let message = if ahead.has_cursors() {
        format!("loaded ahead of the indices that {name} advances under a condition")
    } else {
        format!("let {name} run ahead of its test")
    };
    remarks.did(span, Transformation::RunAhead, message);
}
