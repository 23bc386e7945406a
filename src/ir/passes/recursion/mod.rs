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
use crate::ir::{Func, Function, Program};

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
    let mut replacements: Vec<(Func, Function)> = Vec::new();
    for &entry in group {
        // Folding may have removed all of a function's calls. It can then stay as it is.
        let still_calls = !inline::callees(&functions[entry]).is_empty();
        if called_from_outside.contains(&entry) && still_calls {
            let (builder, graph) = cut::cut_at_calls(functions, group, entry);
            let looping = dispatch::build_loop(builder, &graph, stack_calls);
            budget.spend(looping.body.size())?;
            replacements.push((entry, looping));
        }
    }
    for (entry, replacement) in replacements {
        functions[entry] = replacement;
    }
    Ok(())
}
