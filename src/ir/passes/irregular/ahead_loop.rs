//! Builds a loop that starts iterations before it knows that they will run.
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

use super::cursors::Cursor;
use super::prefetch::prefetch_at_cursors;
use super::speculation::Speculator;
use crate::base::value::Operation::{And, Not};
use crate::ir::analysis::{Accesses, Definitions, Slice};
use crate::ir::copy::Renaming;
use crate::ir::passes::lengths::Lengths;
use crate::ir::{Builder, Inst, Op, Pace, Region, Type, Value, WhileLoop};

/// A loop that can run ahead, and that is not yet part of the function.
pub struct AheadLoop {
    pub inst: Inst,
    /// The results that stand for those of the original.
    exits: Vec<Value>,
    /// `None` if the header cannot fault.
    handover: Option<Handover>,
}

/// The results from which a plain copy of the loop takes over.
struct Handover {
    /// Whether a fault has ended the loop.
    has_faulted: Value,
    state: Vec<Value>,
}

impl AheadLoop {
    /// Returns `None` if the test of the `plain` loop needs something that cannot run in vain.
    pub fn new(
        builder: &mut Builder,
        plain: &Inst,
        accesses: &Accesses,
        definitions: &mut Definitions,
        lengths: &Lengths,
    ) -> Option<AheadLoop> {
        let while_loop = plain.as_while().expect("a while loop");
        let moving = part_for_header(while_loop, definitions);
        let mut speculator = Speculator::new(plain, definitions, lengths);
        let is_read_only = |base: Value| !accesses.any_writes(accesses.within(plain.id), base);
        // A load cannot move in front of the body's stores.
        let cannot_move = |inst: &Inst| {
            let may_change = inst.as_access().is_some_and(|it| !is_read_only(it.base()));
            moving.contains(inst) && (may_change || !speculator.can_copy(inst))
        };
        let has_effects = while_loop.header().any(&|inst| !speculator.can_copy(inst));
        if has_effects || while_loop.body().any(&cannot_move) {
            return None;
        }

        let mut header = add_header(builder, plain, &moving, &mut speculator);
        let fault = add_test(builder, &mut header, &speculator, accesses);
        let body = add_body(builder, while_loop.body(), &moving, speculator.renaming);

        let exits = builder.values_like(while_loop.results());
        let mut inst = builder.new_inst(Op::WHILE, &plain.args, &exits);
        let handover = fault.map(|fault| {
            let has_faulted = builder.value(Type::BOOL);
            let state = builder.values_like(&header.params);
            header.yields.push(fault);
            header.yields.extend(header.params.clone());
            inst.results.push(has_faulted);
            inst.results.extend(state.iter().copied());
            Handover { has_faulted, state }
        });
        inst.regions = vec![header, body];
        prefetch_at_cursors(builder, &mut inst, definitions, is_read_only);
        Some(AheadLoop {
            inst,
            exits,
            handover,
        })
    }

    pub fn can_fault(&self) -> bool {
        self.handover.is_some()
    }

    pub fn has_cursors(&self) -> bool {
        self.inst
            .any(&|inst| matches!(inst.op, Op::Prefetch { .. }))
    }

    /// Adds the loop, and the `plain` one behind it if it can fault. Returns their results.
    pub fn add(self, builder: &mut Builder, mut plain: Inst) -> Vec<Value> {
        builder.push(self.inst);
        let Some(handover) = self.handover else {
            return self.exits;
        };
        plain.op = Op::While(Pace::Fallback);
        plain.args = handover.state.into();
        let fallback = builder.region_with_copy(&plain);
        let finished = builder.region(|_| self.exits);
        builder
            .branch(handover.has_faulted, fallback, finished)
            .to_vec()
    }

    /// Adds the first iteration of the `plain` loop, and then this loop for the others.
    pub fn add_after_first_iteration(mut self, builder: &mut Builder, plain: Inst) -> Vec<Value> {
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
            self.add(builder, plain.clone())
        });
        builder.branch(runs, iterations, no_iteration).to_vec()
    }
}

/// Returns the part of the body that must move into the header: all that the next values of the
/// tested state and of the cursors need.
fn part_for_header(plain: WhileLoop, definitions: &Definitions) -> Slice {
    let cursors = plain
        .states()
        .filter(|&it| Cursor::of(it, definitions).is_some());
    let states = cursors.chain(plain.tested_states());
    let mut wanted: Vec<Value> = states.map(|state| state.next).collect();
    loop {
        let slice = Slice::of(plain.body().insts.iter(), &wanted);
        let read = plain.states().filter(|state| slice.needs(state.param));
        let missing: Vec<Value> = read
            .map(|it| it.next)
            .filter(|it| !wanted.contains(it))
            .collect();
        if missing.is_empty() {
            return slice;
        }
        wanted.extend(missing);
    }
}

/// Returns a copy of the old header, with the `moving` part of the body at its end.
fn add_header(
    builder: &mut Builder,
    plain: &Inst,
    moving: &Slice,
    speculator: &mut Speculator,
) -> Region {
    let while_loop = plain.as_while().expect("a while loop");
    let old_header = while_loop.header();
    let params = builder.values_like(&old_header.params);
    speculator.renaming.insert_all(&old_header.params, &params);
    builder.open(params);
    let whole = Slice::whole(&old_header.insts);
    speculator.copy(builder, old_header.insts.iter(), &whole, None);
    let body_runs = speculator.renaming.get(while_loop.condition());
    speculator.copy(
        builder,
        while_loop.body().insts.iter(),
        moving,
        Some(body_runs),
    );
    builder.origin = plain.origin;
    builder.close(speculator.renaming.get_all(&old_header.yields))
}

/// Makes the header's test fail at a fault, and returns the value that says so.
///
/// The test also waits for the header's loads of each array that is written anywhere. All that
/// follows the test then follows them, and needs no token from them.
fn add_test(
    builder: &mut Builder,
    header: &mut Region,
    speculator: &Speculator,
    accesses: &Accesses,
) -> Option<Value> {
    let mut test = header.yields[0];
    let fault = builder.append_to(&mut header.insts, |builder| {
        let fault = speculator.any_fault(builder);
        if let Some(fault) = fault {
            let is_sound = builder.compute(Not, &[fault]);
            test = builder.compute(And, &[test, is_sound]);
        }
        let mut awaited = vec![test];
        for load in &speculator.loads {
            awaited.extend(
                accesses
                    .any_writes(accesses.all(), load.base)
                    .then_some(load.value),
            );
        }
        if awaited.len() > 1 {
            test = builder.simple(Op::After, &awaited, Type::BOOL);
        }
        fault
    });
    header.yields[0] = test;
    fault
}

/// Returns a copy of what is left of the old body. `renaming` leads to the new header's values.
fn add_body(
    builder: &mut Builder,
    old_body: &Region,
    moved: &Slice,
    mut renaming: Renaming,
) -> Region {
    builder.region(|builder| {
        for inst in old_body.insts.iter().filter(|inst| !moved.covers(inst)) {
            // A branch may be copied for its stores, though the header has some of its results.
            // Later code must go on using the header's, so their names are put back.
            let in_header = inst.results.iter().filter(|&&result| moved.needs(result));
            let old_names: Vec<Value> = in_header.copied().collect();
            let new_names = renaming.get_all(&old_names);
            builder.add_copy(inst, &mut renaming);
            renaming.insert_all(&old_names, &new_names);
        }
        renaming.get_all(&old_body.yields)
    })
}
