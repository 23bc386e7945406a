//! Takes an irregular loop out of the branch that it stands in, so that it can have threads.
//!
//! ```text
//! for v in 0..n {                       for v in 0..n {
//!     if active[v] {                        x = if active[v] { before } else { 0 }
//!         x = before             =>         r = while active[v] && … { … }
//!         r = while … { … }                 if active[v] { after }
//!         after                         }
//!     }
//! }
//! ```
//!
//! The arms of a branch must give their results in the order of its conditions, and threads end in
//! any order. So every outer iteration is made to enter the loop, and leaves it at once if the arm
//! is not taken. That is always legal, and pays only in a parallel loop.

use rustc_hash::FxHashSet;

use super::threads::{has_room_for_threads, irregular_inner_loop};
use crate::base::value::Operation::Not;
use crate::base::value::Signature;
use crate::ir::analysis::{Accesses, Definitions};
use crate::ir::copy::Renaming;
use crate::ir::passes::accumulation::{FloatOrder, only_reduces};
use crate::ir::passes::costs::Costs;
use crate::ir::rewrite::{Rewrite, rewrite};
use crate::ir::{Builder, ForLoop, Function, Inst, InstId, LoopRange, Op, Region, Type, Value};

/// Returns whether it has found such a loop.
pub fn unguard_loops(function: &mut Function, signature: &Signature, costs: Costs) -> bool {
    let definitions = Definitions::of(&function.body);
    let uses = function.body.use_counts();
    let mut candidates: Vec<ForLoop> = Vec::new();
    function.body.visit(&mut |inst| {
        if let Some(outer) = inst.as_for()
            && has_guarded_loop(outer, &definitions)
            && has_room_for_threads(inst, &definitions, costs)
            && only_reduces(outer, &definitions, &uses, FloatOrder::Fixed)
        {
            candidates.push(outer);
        }
    });
    if candidates.is_empty() {
        return false;
    }

    let accesses = Accesses::new(function, signature);
    candidates.retain(|&it| accesses.is_parallel(it));
    let outer_loops: FxHashSet<InstId> = candidates.iter().map(|it| it.id().inst()).collect();
    let mut branches: FxHashSet<InstId> = FxHashSet::default();
    for outer in candidates {
        outer.body().visit(&mut |inst| {
            if inst.op == Op::If && inst.holds_loop() {
                branches.insert(inst.id);
            }
        });
    }
    rewrite(function, |builder, mut inst| {
        if branches.contains(&inst.id) {
            take_loop_out(builder, &mut inst, &definitions);
        }
        // The subscripts that pass through the new branches can no longer be analysed.
        if let Op::For(info) = &mut inst.op {
            info.parallel |= outer_loops.contains(&inst.id);
        }
        Rewrite::Keep(inst)
    });
    !outer_loops.is_empty()
}

/// Returns whether the one loop in the body is irregular, and stands in a branch.
fn has_guarded_loop(outer: ForLoop, definitions: &Definitions) -> bool {
    let mut region = outer.body();
    if outer.info().copies.is_some() || region.count(|inst| inst.op.is_loop()) != 1 {
        return false;
    }
    let mut is_guarded = false;
    while let Some(branch) = region
        .insts
        .iter()
        .find(|it| it.op == Op::If && it.holds_loop())
    {
        let holds_it = |arm: &&Region| arm.any(&|inst| inst.op.is_loop());
        region = branch
            .regions
            .iter()
            .find(holds_it)
            .expect("it holds the loop");
        if hands_on_a_check(region, definitions) {
            return false;
        }
        is_guarded = true;
    }
    is_guarded && irregular_inner_loop(region, definitions).is_some()
}

/// Returns whether a checked index would have to leave one of the new branches. The host could then
/// no longer supply a value for its element.
fn hands_on_a_check(arm: &Region, definitions: &Definitions) -> bool {
    let position = arm.insts.iter().position(Inst::is_or_holds_loop);
    let (before, rest) = arm.insts.split_at(position.expect("it holds the loop"));
    let mut found = uses_check_of(rest, before, definitions);
    if let Some(inner) = rest[0].as_while() {
        found |= uses_check_of(&inner.body().insts, &inner.header().insts, definitions);
    }
    found
}

/// Returns whether the `later` code uses an index that the `earlier` code has checked.
fn uses_check_of(later: &[Inst], earlier: &[Inst], definitions: &Definitions) -> bool {
    let results = earlier.iter().flat_map(|inst| &inst.results).copied();
    let checked: Vec<Value> = results
        .filter(|&it| definitions.follows_check(it))
        .collect();
    let uses_one = |inst: &Inst| inst.args.iter().any(|arg| checked.contains(arg));
    later.iter().any(|inst| inst.any(&uses_one))
}

/// Adds the code of an arm up to and including its loop. The `branch` keeps the rest.
fn take_loop_out(builder: &mut Builder, branch: &mut Inst, definitions: &Definitions) {
    if !branch.regions[0].any(&|inst| inst.op.is_loop()) {
        let opposite = builder.compute(Not, &[branch.args[0]]);
        branch.invert_branch(opposite);
    }
    let is_taken = branch.args[0];
    let arm = &mut branch.regions[0];
    let position = arm.insts.iter().position(|inst| inst.op.is_loop());
    let position = position.expect("the branches further in have been dealt with");
    let before: Vec<Inst> = arm.insts.drain(..position).collect();
    add_guarded(builder, is_taken, before, definitions).apply_in(arm);

    let mut inner = arm.insts.remove(0);
    builder.origin = inner.origin;
    if let Some(for_loop) = inner.as_for() {
        let end = builder.select(is_taken, for_loop.end(), for_loop.start());
        inner.set_range(LoopRange {
            end,
            ..for_loop.range()
        });
    } else {
        let [header, body] = inner.header_and_body_mut();
        let code = builder.reopen(header);
        let renaming = add_guarded(builder, is_taken, code, definitions);
        renaming.apply(&mut header.yields);
        renaming.apply_in(body);
        let never = builder.zero(Type::BOOL);
        header.yields[0] = builder.select(is_taken, header.yields[0], never);
        builder.close_into(header);
    }
    builder.push(inner);
}

/// Adds `code` so that it has effects only if `is_taken`. Returns the new names of its values,
/// which are 0 otherwise. Pure code needs no branch unless its operands do.
fn add_guarded(
    builder: &mut Builder,
    is_taken: Value,
    code: Vec<Inst>,
    definitions: &Definitions,
) -> Renaming {
    let mut guarded: Vec<Inst> = Vec::new();
    let mut values: Vec<Value> = Vec::new();
    for inst in code {
        if definitions.is_pure(&inst) && !inst.args.iter().any(|arg| values.contains(arg)) {
            builder.push(inst);
        } else {
            values.extend(&inst.results);
            guarded.push(inst);
        }
    }
    let taken = builder.region(|builder| {
        guarded.into_iter().for_each(|inst| builder.push(inst));
        values.clone()
    });
    let not_taken = builder.region(|builder| {
        let types = builder.types_of(&values).into_iter();
        types.map(|ty| builder.zero(ty)).collect()
    });
    let mut renaming = Renaming::default();
    renaming.insert_all(&values, &builder.branch(is_taken, taken, not_taken));
    renaming
}
