//! Groups memory accesses into alias classes. Accesses in different classes never use the same
//! array, so each class can have its own chain of tokens.

use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::analysis::{Accesses, MemoryAccess, Root};
use crate::ir::{Function, InstId, Op};

pub type AliasClass = FxHashSet<InstId>;

/// Returns the classes that need tokens. A fence is in every class.
pub fn alias_classes(function: &Function, accesses: &Accesses) -> Vec<AliasClass> {
    let all = accesses.all().iter();
    let fences: Vec<&MemoryAccess> = all.filter(|access| access.base.is_none()).collect();
    let changes_memory = |access: &&MemoryAccess| access.writes || access.put_target.is_some();

    let mut classes: Vec<AliasClass> = Vec::new();
    for mut members in group_by_array(function, accesses) {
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

/// Partitions all accesses but the fences. Two are in one group if they may use the same root.
fn group_by_array<'a>(function: &Function, accesses: &'a Accesses) -> Vec<Vec<&'a MemoryAccess>> {
    let stacks = call_stacks(function);
    let all = accesses.all();
    let mut sets: UnionFind<usize> = UnionFind::new(all.len());
    let mut first_user: FxHashMap<Root, usize> = FxHashMap::default();
    for (position, access) in all.iter().enumerate() {
        for base in [access.put_target, access.base].into_iter().flatten() {
            for &root in accesses.roots.of(base) {
                // The parts of a call stack are used together, so one chain is cheaper than
                // several.
                let root = if stacks.contains(&root) {
                    stacks[0]
                } else {
                    root
                };
                let first = *first_user.entry(root).or_insert(position);
                sets.union(position, first);
            }
        }
    }

    let mut groups: Vec<Vec<&MemoryAccess>> = vec![Vec::new(); all.len()];
    for (position, access) in all.iter().enumerate() {
        if access.base.is_some() {
            groups[sets.find(position)].push(access);
        }
    }
    groups.retain(|group| !group.is_empty());
    groups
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
