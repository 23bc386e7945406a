//! Groups memory accesses into alias classes. Accesses in different classes never use the same
//! array, so each class can have its own chain of tokens.

use rustc_hash::FxHashSet;

use crate::ir::analysis::{Accesses, MemoryAccess, Root};
use crate::ir::{Function, InstId, Op};

pub type AliasClass = FxHashSet<InstId>;

/// Returns the classes that need tokens. A fence is in every class.
pub fn alias_classes(function: &Function, accesses: &Accesses) -> Vec<AliasClass> {
    let all = accesses.all().iter();
    let is_fence = |access: &&MemoryAccess| access.base.is_none() && !access.is_print;
    let fences: Vec<&MemoryAccess> = all.filter(is_fence).collect();
    let changes_memory = |access: &&MemoryAccess| access.writes || access.put_target.is_some();

    // The parts of a call stack are used together, so one chain is cheaper than several.
    let stacks = call_stacks(function);
    let array_of = |root: Root| {
        if stacks.contains(&root) {
            stacks[0]
        } else {
            root
        }
    };

    let mut classes: Vec<AliasClass> = Vec::new();
    for mut members in accesses.group_by_array(accesses.all(), array_of) {
        members.extend(&fences);
        if members.len() > 1 && members.iter().any(changes_memory) {
            classes.push(members.iter().map(|access| access.inst).collect());
        }
    }
    // A cluster's operations must keep their order even in a program without arrays.
    if classes.is_empty() && fences.iter().any(|fence| fence.is_blocking) {
        classes.push(fences.iter().map(|fence| fence.inst).collect());
    }
    classes
}

fn call_stacks(function: &Function) -> Vec<Root> {
    let mut stacks = Vec::new();
    function.body.visit(&mut |inst| {
        if matches!(inst.op, Op::Storage(storage) if storage.stack) {
            stacks.extend(inst.fresh_base().map(Root::Fresh));
        }
    });
    stacks
}
