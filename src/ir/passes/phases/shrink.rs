//! Splits a piece that does not fit, where that costs least.
//!
//! | the piece is | it is |
//! | --- | --- |
//! | several instructions | cut between them, in the middle of an expression if need be |
//! | one `For` | distributed over strips of iterations by `strips`, if its dependences allow |
//! | one `While` | made into its test and a `For` by `whiles`, if the test may run ahead |
//! | any other branch or loop | opened |
//!
//! The estimates only say where to cut. The caller tries to map each new piece, and shrinks again
//! what still does not fit. So a loop is never opened unless it has failed to map by itself.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::branches::flatten_large_branches;
use super::cutting::{leads_to_access, share_for_each_part};
use super::piece::{Names, Piece, Plan};
use super::recurrences::hoist_next_states;
use super::split::{make_ready, split, split_ready};
use super::strips::distribute_over_strips;
use super::whiles::run_test_ahead;
use crate::ir::analysis::Definitions;
use crate::ir::passes::manager::run_steps;
use crate::ir::passes::options::{Copies, Level, PassOptions, Stage};
use crate::ir::passes::pipeline::BEFORE_DISTRIBUTING;
use crate::ir::passes::remarks::{Remark, Remarks};
use crate::ir::passes::resources::Resources;
use crate::ir::{Function, Inst, InstId, LoopInfo, Op, Region, Value};
use crate::machine::operator::Class;

/// A part of a loop may fail to map, and be distributed again. This bounds how often.
const MOST_DISTRIBUTIONS: u32 = 5;
/// A loop in a body that is too large is unrolled whole, if it has at most so many iterations and
/// then at most so many instructions.
const MOST_UNROLLED_TRIPS: u64 = 16;
const MOST_UNROLLED_INSTRUCTIONS: u64 = 2000;

pub struct Shrunk {
    pub pieces: Vec<Piece>,
    pub remarks: Vec<Remark>,
}

/// Returns `None` for a single operation. It does so for a prepared loop too, because that may be
/// too large only since it was prepared.
pub fn shrink(mut piece: Piece, options: PassOptions, names: &mut Names) -> Option<Shrunk> {
    let mut remarks = Remarks::new(options.sources);
    let attached = make_ready(&mut piece.flat.function, &FxHashSet::default());
    let body = &piece.flat.function.body;
    let pieces = match own_work(body, &attached)[..] {
        [] => return None,
        [only] if only.regions.is_empty() => return None,
        [only] if only.op.is_loop() && piece.stage == Stage::Prepared => return None,
        [only] => {
            let only = only.clone();
            let plan = plan_inside(&mut piece, &only, options, &mut remarks);
            piece.forced_cuts = 0;
            split(piece, &plan, names)
        }
        ref several => {
            let plan = Plan {
                cuts: cuts_between(several, body, options.costs.resources()),
                ..Plan::default()
            };
            piece.forced_cuts += 1;
            split_ready(piece, &plan, &attached, names)
        }
    };
    let remarks = remarks.finish();
    Some(Shrunk { pieces, remarks })
}

/// Returns the instruction that is all of a piece's work, if no cut can make the piece smaller.
pub fn only_work(piece: &Piece) -> Option<InstId> {
    let mut function = piece.flat.function.clone();
    let attached = make_ready(&mut function, &FxHashSet::default());
    match own_work(&function.body, &attached)[..] {
        [only] => Some(only.id),
        _ => None,
    }
}

/// Returns the instructions that a cut can move to another phase, and so be rid of.
fn own_work<'a>(body: &'a Region, attached: &FxHashSet<InstId>) -> Vec<&'a Inst> {
    let is_work = |inst: &&Inst| {
        let is_free = inst.op.is_leaf() || inst.op.is_annotation();
        !is_free && inst.op != Op::Next && !attached.contains(&inst.id)
    };
    body.insts.iter().filter(is_work).collect()
}

/// Returns the plan that takes a branch or a loop apart.
fn plan_inside(
    piece: &mut Piece,
    only: &Inst,
    options: PassOptions,
    remarks: &mut Remarks,
) -> Plan {
    let span = only.origin.span;
    let too_large = format!("{} is too large for the fabric", remarks.loop_name(span));
    if let Some((distributed, plan)) = distributed(piece, only, options) {
        let loops = plan.cuts.len() + 1;
        let message = format!("{too_large}, so it became {loops} loops, which take turns");
        remarks.held_back(span, message);
        *piece = distributed;
        return plan;
    }
    if only.op.is_loop() {
        let message = format!("{too_large}, which is configured anew in each of its iterations");
        remarks.held_back(span, message);
    }
    Plan {
        opened: FxHashSet::from_iter([only.id]),
        ..Plan::default()
    }
}

/// Returns the piece with its loop distributed, and the plan that gives each new loop a phase.
fn distributed(piece: &Piece, only: &Inst, options: PassOptions) -> Option<(Piece, Plan)> {
    // No cut may part a loop from the note of the memory that it borrows.
    let lends_memory = only.any(&|inst| inst.op == Op::FreeMemory);
    if !only.op.is_loop() || lends_memory || piece.distributions == MOST_DISTRIBUTIONS {
        return None;
    }
    let mut piece = piece.clone();
    piece.distributions += 1;
    let budget = options.costs.resources();
    let flat = &mut piece.flat;
    if only.op.is_while() {
        let plan = run_test_ahead(&mut flat.function, &flat.signature, only.id, budget)?;
        return Some((piece, plan));
    }

    let mut copies = Copies::None;
    if options.level == Level::Speed {
        mark_short_inner_loops(&mut flat.function, budget);
        copies = Copies::ShortLoops;
    }
    if options.level != Level::Plain {
        run_steps(flat, BEFORE_DISTRIBUTING, PassOptions { copies, ..options }).ok()?;
    }
    let body = &flat.function.body;
    let size = Resources::of_region(body, &Definitions::of(body));
    flatten_large_branches(&mut flat.function, budget);
    hoist_next_states(&mut flat.function, &flat.signature);
    let plan = distribute_over_strips(&mut flat.function, &flat.signature, only.id, size, budget)?;
    Some((piece, plan))
}

/// Marks for unrolling the short loops that are too large themselves, in the body of the function's
/// loop. Their strips would have too few iterations to be worth a configuration.
fn mark_short_inner_loops(function: &mut Function, budget: Resources) {
    let definitions = Definitions::of(&function.body);
    let bodies = function
        .body
        .insts
        .iter_mut()
        .flat_map(|it| &mut it.regions);
    for inst in bodies.flat_map(|body| &mut body.insts) {
        let Some(for_loop) = inst.as_for().filter(|it| it.info().copies.is_none()) else {
            continue;
        };
        if let Some(trips @ 2..=MOST_UNROLLED_TRIPS) = definitions.constant_trips(for_loop)
            && trips * for_loop.body().size() as u64 <= MOST_UNROLLED_INSTRUCTIONS
            && !Resources::of_inst(inst, &definitions).fits(budget)
        {
            inst.op = Op::For(LoopInfo {
                parallel: false,
                copies: Some(trips as u32),
                ..for_loop.info()
            });
        }
    }
}

/// Fills one phase after another, and returns the last instruction of each but the final one.
fn cuts_between(work: &[&Inst], body: &Region, budget: Resources) -> FxHashSet<InstId> {
    let definitions = Definitions::of(body);
    let mut last_uses: SecondaryMap<Value, usize> = SecondaryMap::new();
    for (position, inst) in work.iter().enumerate() {
        inst.each_use(&mut |value| last_uses[value] = position);
    }
    let is_bad_place = leads_to_access(work.iter().copied());
    let target = share_for_each_part(Resources::of_region(body, &definitions), budget);

    let mut cuts = FxHashSet::default();
    let mut start = 0;
    loop {
        let mut taken = Resources::default();
        // The last use of each value that the phase would have to keep.
        let mut live_until: Vec<usize> = Vec::new();
        let mut last = start;
        for (position, inst) in work.iter().enumerate().skip(start) {
            taken += Resources::of_inst(inst, &definitions);
            live_until.extend(inst.results.iter().map(|&result| last_uses[result]));
            live_until.retain(|&last_use| last_use > position);
            let keeps = Resources::sites(Class::Control, live_until.len() as f64);
            if (taken + keeps).share_of(budget) > target {
                break;
            }
            if !is_bad_place[position] || position + 1 == work.len() {
                last = position;
            }
        }
        if last + 1 == work.len() {
            break;
        }
        cuts.insert(work[last].id);
        start = last + 1;
    }
    // The estimate has found nothing too large, but the mapper has.
    if cuts.is_empty() {
        cuts.insert(work[work.len() / 2 - 1].id);
    }
    cuts
}
