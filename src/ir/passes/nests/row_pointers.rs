//! Moves the loads of a row's place and length out of the loop along that row. In C, `t[i][j]`
//! reads them from a table if `t` is a `double **`.
//!
//! ```text
//! for j in 0..m {                               if 0 < m {
//!     let (start, length) = t[i];         =>        let (start, length) = t[i];
//!     x[start + check(j < length)] = 0;             for j in 0..m { x[start + check(…)] = 0; }
//! }                                             }
//! ```
//!
//! The index is then affine and its limit is fixed, so `version` can take the check out.
//!
//! Legal for the loads and checks that run in every iteration with the same operands, if the loop
//! writes none of those arrays and does not print.

use rustc_hash::FxHashSet;

use crate::base::value::{Check, Signature};
use crate::ir::analysis::{Accesses, Definitions};
use crate::ir::passes::iterations::has_iterations;
use crate::ir::rewrite::{Rewrite, rewrite};
use crate::ir::{Function, Inst, InstId, Op, Value};

/// Returns whether it moved any.
pub fn hoist_row_pointers(function: &mut Function, signature: &Signature) -> bool {
    let definitions = Definitions::of(&function.body);
    let is_candidate = |inst: &Inst| !movable(inst, &definitions, |_| true).is_empty();
    if !function.body.any(&is_candidate) {
        return false;
    }
    let accesses = Accesses::new(function, signature);
    let mut found = false;
    rewrite(function, |builder, mut inst| {
        let is_unwritten = |base: Value| !accesses.any_writes(accesses.within(inst.id), base);
        let moved = movable(&inst, &definitions, is_unwritten);
        let Some(for_loop) = inst.as_for().filter(|_| !moved.is_empty()) else {
            return Rewrite::Keep(inst);
        };
        found = true;
        let runs = has_iterations(builder, for_loop);
        let no_iterations = builder.region(|_| for_loop.first_state().to_vec());
        let iterations = builder.region(|builder| {
            let body = &mut inst.body_mut().insts;
            for invariant in body.extract_if(.., |it| moved.contains(&it.id)) {
                builder.push(invariant);
            }
            let results = inst.results.to_vec();
            builder.push(inst);
            results
        });
        Rewrite::Replace(builder.branch(runs, iterations, no_iterations).to_vec())
    });
    found
}

/// Returns the invariant instructions of an innermost `For`, if that fixes the limit of a check.
fn movable(
    of_loop: &Inst,
    definitions: &Definitions,
    is_unwritten: impl Fn(Value) -> bool,
) -> FxHashSet<InstId> {
    let mut moved = FxHashSet::default();
    let Some(for_loop) = of_loop.as_for().filter(|_| !of_loop.holds_loop()) else {
        return moved;
    };
    let mut varying = of_loop.defined_values();
    let mut loaded: FxHashSet<Value> = FxHashSet::default();
    for inst in &for_loop.body().insts {
        let load = inst.as_plain_load();
        let may_move = match load {
            Some(load) => is_unwritten(load.base()),
            None => inst.op == Op::Check(Check::INDEX) || definitions.is_pure(inst),
        };
        if may_move && !inst.args.iter().any(|arg| varying.contains(arg)) {
            moved.insert(inst.id);
            varying.remove(&inst.result());
            if load.is_some() || inst.args.iter().any(|arg| loaded.contains(arg)) {
                loaded.insert(inst.result());
            }
        }
    }
    let gains = |inst: &Inst| {
        let check = inst.as_check();
        check.is_some_and(|it| loaded.contains(&it.limit) && varying.contains(&it.value))
    };
    if !of_loop.any(&gains) || of_loop.any(&|inst| inst.op.is_print()) {
        moved.clear();
    }
    moved
}
