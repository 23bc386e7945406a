//! Lets a loop start iterations before it knows that they will run.
//!
//! ```text
//! while |i| {                         (i, fault) = while.ahead |i| {
//!     x = load a, check(i < n)            x = quiet load a, i
//!     yield x != 0               =>       next = i + 1
//! } {                                     yield x != 0 && i < n
//!     store b, i, x                   } { store b, i, x; yield next }
//!     yield i + 1                     if fault { the loop as it was, from i }
//! }
//! ```
//!
//! The new header computes the test, and the next value of all the state that the test needs. It
//! has no effect and cannot raise, so it can run ahead of its own test. The body, with all the
//! stores, runs only for the iterations that the test lets through.
//!
//! A fault in the header is held back, and ends the loop before that iteration. A plain copy then
//! takes over and raises it, so the host can service it as usual. The fault of an iteration that
//! ran in vain is dropped with that iteration's other values.
//!
//! A `For` has no test, but gains from the same shape if it has `cursors`.

use cranelift_entity::PrimaryMap;

use super::counted::{as_while, counts_by_one};
use super::cursors::{Cursor, prefetch_at_cursors};
use super::latency::Latencies;
use super::members::QueueDemand;
use super::speculation::Speculator;
use crate::base::value::Operation::{And, Not};
use crate::base::value::{Array, Signature};
use crate::ir::analysis::{Accesses, Definitions, Slice};
use crate::ir::copy::Renaming;
use crate::ir::passes::costs::Costs;
use crate::ir::passes::heap::may_be_copied;
use crate::ir::passes::initiation::token_interval;
use crate::ir::passes::lengths::Lengths;
use crate::ir::passes::remarks::{Remarks, Transformation};
use crate::ir::passes::resources::Resources;
use crate::ir::rewrite::{Rewrite, rewrite};
use crate::ir::{
    Builder, ForLoop, Function, Inst, Op, Pace, Region, State, Table, Type, Value, WhileLoop,
};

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
    let mut pass = RunAhead {
        accesses: Accesses::new(function, signature),
        lengths: Lengths::of(&function.body, signature, tables),
        spare: costs.resources() - Resources::of_region(&function.body, &definitions),
        spare_queues: costs.load_store_queues() as usize,
        definitions,
        costs,
    };
    rewrite(function, |builder, inst| {
        let Some(plain) = pass.as_candidate(builder, &inst) else {
            return Rewrite::Keep(inst);
        };
        // The loop may use the results of an earlier one, which have new names by now.
        plain.visit(&mut |inner| pass.definitions.record(inner));
        let Some(mut ahead) = pass.speculate(builder, &plain) else {
            return Rewrite::Keep(inst);
        };
        if !pass.choose_pace(&inst, &mut ahead) {
            return Rewrite::Keep(inst);
        }
        let span = inst.origin.span;
        if let Some(lacking) = pass.take_resources(&inst, &ahead) {
            remarks.would_need(span, lacking);
            return Rewrite::Keep(inst);
        }
        describe(&inst, &ahead, remarks);
        builder.origin = inst.origin;
        Rewrite::Replace(if pass.peels(&inst) {
            ahead.add_after_first_iteration(builder, plain)
        } else {
            ahead.add_with_fallback(builder, plain)
        })
    });
}

/// A loop that runs ahead. Its results are those of the original. If it `can_fault`, they are
/// followed by its state, and by the `bool` that says that a fault has ended it.
struct AheadLoop {
    inst: Inst,
    can_fault: bool,
    /// The load-store queues without which its header would have to wait for its stores.
    queues: usize,
}

struct RunAhead<'a> {
    accesses: Accesses,
    definitions: Definitions,
    lengths: Lengths,
    costs: Costs<'a>,
    spare: Resources,
    spare_queues: usize,
}

/// Building the loop.
impl RunAhead<'_> {
    /// Returns the loop as a `While`, if it is of a kind that may gain.
    fn as_candidate(&self, builder: &mut Builder, inst: &Inst) -> Option<Inst> {
        if !inst.op.is_loop() || inst.holds_loop() || !may_be_copied(inst) {
            return None;
        }
        let Some(for_loop) = inst.as_for() else {
            return (inst.op == Op::WHILE).then(|| inst.clone());
        };
        let is_as_written = for_loop.info().copies.is_none() && for_loop.info().weight == Some(1);
        let has_cursors = for_loop.states().any(|it| self.is_cursor(it));
        let may_gain = is_as_written && has_cursors && counts_by_one(for_loop, &self.definitions);
        may_gain.then(|| as_while(builder, inst))
    }

    fn is_cursor(&self, state: State) -> bool {
        Cursor::of(state, &self.definitions).is_some()
    }

    /// Returns the part of the body that must move into the header: all that the next values of the
    /// tested state and of the cursors need.
    fn slice_of_body(&self, plain: WhileLoop) -> Slice {
        let cursors = plain.states().filter(|&state| self.is_cursor(state));
        let states = cursors.chain(plain.tested_states());
        let mut wanted: Vec<Value> = states.map(|state| state.next).collect();
        loop {
            let slice = Slice::of(plain.body().insts.iter(), &wanted);
            let read = plain.states().filter(|state| slice.needs(state.param));
            match read.map(|it| it.next).find(|next| !wanted.contains(next)) {
                Some(next) => wanted.push(next),
                None => return slice,
            }
        }
    }

    fn speculate(&mut self, builder: &mut Builder, plain: &Inst) -> Option<AheadLoop> {
        let while_loop = plain.as_while().expect("a while loop");
        let (old_header, old_body) = (while_loop.header(), while_loop.body());
        let slice = self.slice_of_body(while_loop);
        let inside = self.accesses.within(plain.id);
        let is_read_only = |base: Value| !self.accesses.any_writes(inside, base);
        let mut speculator = Speculator::new(plain, &self.definitions, &self.lengths);
        // A load cannot move in front of the body's stores.
        let cannot_move = |inst: &Inst| {
            let may_change = inst.as_access().is_some_and(|it| !is_read_only(it.base()));
            slice.contains(inst) && (may_change || !speculator.can_copy(inst))
        };
        if old_header.any(&|inst| !speculator.can_copy(inst)) || old_body.any(&cannot_move) {
            return None;
        }

        let params = builder.values_like(&old_header.params);
        speculator.renaming.insert_all(&old_header.params, &params);
        builder.open(params.clone());
        let whole = Slice::whole(&old_header.insts);
        speculator.copy(builder, old_header.insts.iter(), &whole, None);
        let mut test = speculator.renaming.get(while_loop.condition());
        speculator.copy(builder, old_body.insts.iter(), &slice, Some(test));
        builder.origin = plain.origin;
        let mut exits = speculator.renaming.get_all(while_loop.exits());
        let fault = speculator.any_fault(builder);
        if let Some(fault) = fault {
            let is_sound = builder.compute(Not, &[fault]);
            test = builder.compute(And, &[test, is_sound]);
            exits.extend(params);
            exits.push(fault);
        }
        test = self.after_loads(builder, test, &speculator);
        let result_types = builder.types_of(&exits);
        let header = builder.close([vec![test], exits].concat());

        let mut renaming = speculator.renaming;
        let body = builder.region(|builder| {
            for inst in old_body.insts.iter().filter(|inst| !slice.covers(inst)) {
                // Of a branch that is copied again, the results that the header has keep their names.
                let moved = inst.results.iter().filter(|&&result| slice.needs(result));
                let moved: Vec<Value> = moved.copied().collect();
                let in_header = renaming.get_all(&moved);
                builder.add_copy(inst, &mut renaming);
                renaming.insert_all(&moved, &in_header);
            }
            renaming.get_all(&old_body.yields)
        });
        let results: Vec<Value> = result_types.iter().map(|&ty| builder.value(ty)).collect();
        let mut inst = builder.new_inst(Op::WHILE, &plain.args, &results);
        inst.regions = vec![header, body];
        prefetch_at_cursors(builder, &mut inst, &mut self.definitions, is_read_only);
        Some(AheadLoop {
            inst,
            can_fault: fault.is_some(),
            queues: 0,
        })
    }

    /// Makes the test wait for the header's loads of each array that is written anywhere. All that
    /// follows the test then follows them, and needs no token from them.
    fn after_loads(&self, builder: &mut Builder, test: Value, speculator: &Speculator) -> Value {
        let loads = speculator.loads.iter();
        let is_written = |base: Value| self.accesses.any_writes(self.accesses.all(), base);
        let awaited = loads
            .filter(|load| is_written(load.base))
            .map(|it| it.value);
        let args: Vec<Value> = [test].into_iter().chain(awaited).collect();
        if args.len() == 1 {
            return test;
        }
        builder.simple(Op::After, &args, Type::BOOL)
    }
}

/// The cost model.
impl RunAhead<'_> {
    /// Sets how far the loop runs ahead. Returns whether it is then faster than the `original`.
    fn choose_pace(&self, original: &Inst, ahead: &mut AheadLoop) -> bool {
        let demand = QueueDemand::of(original, &self.accesses);
        let demand = demand.filter(|it| it.queues.len() <= self.spare_queues);
        let demand = demand.filter(|it| it.fits_a_tile(self.costs));
        let through_memory = match &demand {
            Some(demand) => demand.interval(self.costs),
            None => token_interval(self.costs),
        };
        if original.op.is_while() && self.accesses.header_needs_tokens(original) {
            let Some(demand) = demand else {
                return false;
            };
            ahead.queues = demand.queues.len();
        }
        let before = Latencies::of(original, self.costs).interval();
        let latencies = Latencies::of(&ahead.inst, self.costs);
        let interval = latencies.interval_without_test().max(through_memory);
        let hops_about = interval > 1 && !ahead.has_cursors();
        let least_speedup = if hops_about && self.is_inner_loop(original) {
            LEAST_SPEEDUP_OF_PROBE
        } else {
            LEAST_SPEEDUP
        };
        if f64::from(before) < least_speedup * f64::from(interval) {
            return false;
        }

        // The lead grows until it covers the time of a test, even one that misses in the cache.
        let mut test_cycles = latencies.to_test() + TEST_OPERATORS * self.costs.steering_latency();
        if waits_for_load(&ahead.inst.regions[0]) {
            test_cycles += 2 * self.costs.miss_latency();
        }
        let capacity = (MOST_TEST_BUFFERS * self.costs.buffer_tokens()).min(u8::MAX.into());
        // A `cursor` operator takes the place of a `carry`, so the interval may be a cycle less.
        let most = test_cycles.div_ceil((interval - 1).max(1)).min(capacity);
        let least = FIRST_LEAD_CYCLES.div_ceil(interval).min(most);
        ahead.inst.op = Op::While(Pace::Ahead {
            least: least as u8,
            most: most as u8,
            parallel: original.as_for().is_some_and(|it| self.is_parallel(it)),
        });
        true
    }

    fn is_inner_loop(&self, inst: &Inst) -> bool {
        inst.loop_id()
            .is_some_and(|id| self.accesses.loops.depth(id) > 0)
    }

    /// Returns whether the first iteration is to stand before the loop. Many runs of an inner
    /// `While` have no iteration at all, and those then lose nothing.
    fn peels(&self, inst: &Inst) -> bool {
        inst.op.is_while() && self.is_inner_loop(inst)
    }

    fn is_parallel(&self, for_loop: ForLoop) -> bool {
        for_loop.info().parallel || self.accesses.has_independent_iterations(for_loop.id())
    }

    /// Takes what the new loop needs from the spare resources, or else returns what is lacking.
    fn take_resources(&mut self, original: &Inst, ahead: &AheadLoop) -> Option<&'static str> {
        let plain_copies = u32::from(ahead.can_fault) + u32::from(self.peels(original));
        let plain = Resources::of_inst(original, &self.definitions);
        let new = Resources::of_inst(&ahead.inst, &self.definitions);
        let extra = new + plain * f64::from(plain_copies) - plain;
        if !extra.fits(self.spare.at_least(Resources::default())) {
            let (scarcest, _) = extra.greatest_share(self.spare);
            return Some(scarcest.description());
        }
        self.spare = self.spare - extra;
        self.spare_queues -= ahead.queues;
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

impl AheadLoop {
    fn has_cursors(&self) -> bool {
        self.inst
            .any(&|inst| matches!(inst.op, Op::Prefetch { .. }))
    }

    /// Adds the first iteration of the `plain` loop, and then this loop for the others.
    fn add_after_first_iteration(mut self, builder: &mut Builder, plain: Inst) -> Vec<Value> {
        let while_loop = plain.as_while().expect("a while loop");
        builder.dissolved_loops.extend(plain.origin.source_loop);
        let mut renaming = Renaming::default();
        renaming.insert_all(while_loop.state_params(), while_loop.first_state());
        for inst in &while_loop.header().insts {
            builder.add_copy(inst, &mut renaming);
        }
        let runs = renaming.get(while_loop.condition());
        let no_iteration = builder.region(|_| renaming.get_all(while_loop.exits()));
        let iterations = builder.region(|builder| {
            for inst in &while_loop.body().insts {
                builder.add_copy(inst, &mut renaming);
            }
            self.inst.args = renaming.get_all(while_loop.next_state()).into();
            self.add_with_fallback(builder, plain.clone())
        });
        builder.branch(runs, iterations, no_iteration).to_vec()
    }

    /// Adds the loop, and the `plain` one behind it if it can fault. Returns their results.
    fn add_with_fallback(self, builder: &mut Builder, mut plain: Inst) -> Vec<Value> {
        let results = self.inst.results.to_vec();
        builder.push(self.inst);
        let (exits, at_fault) = results.split_at(plain.results.len());
        let Some((&fault, state)) = at_fault.split_last() else {
            return results;
        };
        plain.op = Op::While(Pace::Fallback);
        plain.args = state.into();
        let fallback = builder.region_with_copy(&plain);
        let finished = builder.region(|_| exits.to_vec());
        builder.branch(fault, fallback, finished).to_vec()
    }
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
