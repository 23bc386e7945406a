//! Moves the computation of a loop's next state up to where the state is first used.
//!
//! ```text
//! x = f(seed)                     x = f(seed)
//! b[i] = g(x)               =>    next = seed × 5 + 1
//! next = seed × 5 + 1             b[i] = g(x)
//! ```
//!
//! The source must give the next state last, but a body cannot be cut between the use of a state
//! and its next value. Legal for expressions, and for loads that nothing on the way may overwrite.

use rustc_hash::FxHashSet;

use crate::base::value::Signature;
use crate::ir::analysis::Accesses;
use crate::ir::{Function, Inst, State, Value};

/// A longer computation stays where it is, since it would only crowd the part that it moved to.
const MOST_MOVED: usize = 16;

/// Changes the `For`s that stand in the function's body.
pub fn hoist_next_states(function: &mut Function, signature: &Signature) {
    let accesses = Accesses::new(function, signature);
    for inst in &mut function.body.insts {
        let states: Vec<State> = inst
            .as_for()
            .into_iter()
            .flat_map(|it| it.states())
            .collect();
        for state in states {
            hoist_next_state(&mut inst.body_mut().insts, state, &accesses);
        }
    }
}

fn hoist_next_state(insts: &mut [Inst], state: State, accesses: &Accesses) {
    let uses_state = |inst: &Inst| {
        let mut found = false;
        inst.each_use(&mut |value| found |= value == state.param);
        found
    };
    let Some(first_use) = insts.iter().position(uses_state) else {
        return;
    };
    let later = &insts[first_use + 1..];
    let mut needed: FxHashSet<Value> = FxHashSet::from_iter([state.next]);
    let mut moved = FxHashSet::default();
    for (position, inst) in later.iter().enumerate().rev() {
        if !inst.results.iter().any(|result| needed.contains(result)) {
            continue;
        }
        if moved.len() == MOST_MOVED || !may_pass(inst, &later[..position], accesses) {
            return;
        }
        needed.extend(&inst.args);
        moved.insert(inst.id);
    }
    insts[first_use + 1..].sort_by_key(|inst| !moved.contains(&inst.id));
}

/// Returns whether `inst` may move in front of the `earlier` instructions that it does not use.
fn may_pass(inst: &Inst, earlier: &[Inst], accesses: &Accesses) -> bool {
    if inst.as_plain_load().is_none() {
        return inst.op.is_leaf() || inst.op.is_expression();
    }
    let load = accesses.of(inst.id);
    let may_overwrite = |other: &Inst| accesses.may_overwrite(accesses.within(other.id), load);
    !earlier.iter().any(may_overwrite)
}
