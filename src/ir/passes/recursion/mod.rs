//! Turns a group of functions that call each other into one loop, with a call stack in memory.
//!
//! ```text
//! fn f(n) {                     while point != FINISHED {
//!     if n == 0 { 1 }       =>      match point {
//!     else { n * f(n - 1) }             START if n == 0 => return 1 to the caller's point,
//! }                                     START => push (caller, n), then go to START with n - 1,
//!                                       AFTER_CALL => pop (caller, n), then return n * result,
//!                               } }
//! ```
//!
//! `cut` splits the functions into `blocks` at their calls, and `dispatch` builds the loop that
//! runs those blocks. A tail call is only a jump, so if there are no other calls, the stack folds
//! away.
//!
//! This is always legal. A call that finds the stack full raises. Calls that leave the group must
//! have been inlined first.

mod blocks;
mod cut;
mod dispatch;
mod frames;
mod invariants;
mod slots;

use super::fold::{self, Frozen};
use super::limits::{GrowthBudget, TooLarge};
use super::{dead, inline};
use crate::base::source::{SourceLoop, SourceLoopData, SourceLoops};
use crate::ir::{Func, Function, Inst, Op, Program};

/// Replaces each function of `group` that is called from outside it with one that makes no calls.
pub fn remove(
    program: &mut Program,
    group: &[Func],
    stack_calls: u32,
    budget: &mut GrowthBudget,
) -> Result<(), TooLarge> {
    let functions = &mut program.functions;
    for &member in group {
        // Whatever is folded away now need not be kept on the stack.
        fold::fold(&mut functions[member], &program.tables, Frozen::NOTHING);
        dead::remove_dead_code(&mut functions[member]);
        frames::release_on_return(&mut functions[member]);
    }
    let mut called_from_outside: Vec<Func> = Vec::new();
    for (caller, function) in functions.iter() {
        if !group.contains(&caller) {
            called_from_outside.extend(inline::callees(function));
        }
    }

    // Every loop is built from the original functions, so none is replaced until all are built.
    let mut recursion = None;
    let mut replacements: Vec<(Func, Function)> = Vec::new();
    for &entry in group {
        // Folding may have removed all of a function's calls. It can then stay as it is.
        let still_calls = !inline::callees(&functions[entry]).is_empty();
        if called_from_outside.contains(&entry) && still_calls {
            let (mut builder, graph) = cut::cut_at_calls(functions, group, entry);
            let data = SourceLoopData {
                is_recursion: true,
                ..SourceLoopData::new(builder.origin.span)
            };
            let source_loop = *recursion.get_or_insert_with(|| program.loops.push(data));
            builder.origin.source_loop = Some(source_loop);
            let looping = dispatch::build_loop(builder, &graph, stack_calls);
            budget.spend(looping.body.size())?;
            replacements.push((entry, looping));
        }
    }
    for &member in group {
        note_lost_loops(&functions[member], recursion, &mut program.loops);
    }
    for (entry, replacement) in replacements {
        functions[entry] = replacement;
    }
    Ok(())
}

/// Records the loops of a recursive function that folding has removed, and those that hold a call
/// and so become part of the `recursion`'s loop.
fn note_lost_loops(function: &Function, recursion: Option<SourceLoop>, loops: &mut SourceLoops) {
    let is_call = |inst: &Inst| matches!(inst.op, Op::Call { .. });
    let mut lost = function.dissolved_loops.clone();
    function.body.visit(&mut |inst| {
        if inst.op.is_loop() && inst.any(&is_call) {
            lost.extend(inst.origin.source_loop);
        }
    });
    for source_loop in lost {
        loops[source_loop].is_dissolved = true;
        loops[source_loop].add_parent(recursion);
    }
}
