//! Turns a group of functions that call each other into one loop, with a stack in memory.
//!
//! The functions are cut into blocks at their calls (`blocks`), and each iteration of the loop runs from one
//! point where control can arrive to the next (`machine`). Tail calls are jumps, so if there are no others the
//! stack folds away. Calls that leave the group must have been inlined.

mod blocks;
mod frames;
mod invariants;
mod machine;

use cranelift_entity::PrimaryMap;

use super::{TooLarge, dead, fold, inline};
use crate::base::value::Array;
use crate::ir::{Func, Function, Table};

/// Replaces each function of `group` that is called from outside it with one that makes no calls.
pub fn remove(
    functions: &mut PrimaryMap<Func, Function>,
    group: &[Func],
    tables: &PrimaryMap<Table, Array>,
    stack_calls: u32,
    budget: &mut usize,
) -> Result<(), TooLarge> {
    for &member in group {
        // Whatever is folded now need not be kept on the stack.
        fold::fold(&mut functions[member], tables, 0);
        dead::remove_dead_code(&mut functions[member]);
        frames::release_on_return(&mut functions[member]);
    }
    let outsiders = functions
        .iter()
        .filter(|(caller, _)| !group.contains(caller));
    let called: Vec<Func> = outsiders
        .flat_map(|(_, caller)| inline::callees(caller))
        .collect();
    let mut machines = Vec::new();
    // Folding may have taken all of a function's calls away, and then it can stay as it is.
    let still_calls = |member: Func| !inline::callees(&functions[member]).is_empty();
    for &entry in group
        .iter()
        .filter(|&&member| called.contains(&member) && still_calls(member))
    {
        let machine = machine::build(blocks::cut(functions, group, entry), stack_calls);
        TooLarge::spend(budget, machine.body.size())?;
        machines.push((entry, machine));
    }
    machines
        .into_iter()
        .for_each(|(entry, machine)| functions[entry] = machine);
    Ok(())
}
