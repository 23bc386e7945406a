//! Frees the arrays that a recursive function keeps across its calls, when it is done with them.
//!
//! Once recursion is a loop, such an array looks carried from iteration to iteration, and `allocate` would keep
//! all of them until the outermost call returns. Here their lifetimes are still plain to see.

use rustc_hash::FxHashSet;

use crate::ir::analysis::flows;
use crate::ir::passes::allocate::Arena;
use crate::ir::walk::{Renaming, edit};
use crate::ir::{Builder, Function, Inst, Op, Region, Type, Value};

pub fn release_on_return(function: &mut Function) {
    edit(function, |builder, mut body| {
        builder.open(Vec::new());
        let mut renaming = Renaming::default();
        release_in(builder, &mut body, true, &mut renaming);
        body.rename(&renaming);
        body.insts.splice(0..0, builder.close(Vec::new()).insts);
        body
    });
}

/// The builder is open at the top of the function, where the arenas go.
fn release_in(
    builder: &mut Builder,
    region: &mut Region,
    may_release: bool,
    renaming: &mut Renaming,
) {
    for inst in &mut region.insts {
        let is_while = inst.op == Op::While;
        for (index, inner) in inst.regions.iter_mut().enumerate() {
            // A header's arrays live on in the body.
            release_in(builder, inner, !is_while || index == 1, renaming);
        }
    }
    let calls = |tail: bool| move |inst: &Inst| matches!(inst.op, Op::Call { tail: is_tail, .. } if is_tail == tail);
    if !may_release || !region.any(&calls(false)) || region.any(&calls(true)) {
        return;
    }
    let mut at = 0;
    while at < region.insts.len() {
        if let Op::Alloc { element, .. } = region.insts[at].op
            && region.insts[at..]
                .iter()
                .any(|later| later.any(&calls(false)))
            && !escapes(builder, region, region.insts[at].results[0])
        {
            let alloc = region.insts.remove(at);
            builder.origin = alloc.origin;
            let arena = Arena::new(builder, element);
            builder.open(Vec::new());
            let results = arena.take(builder, &alloc);
            region.insts.splice(at..at, builder.close(Vec::new()).insts);
            builder.open(Vec::new());
            arena.set_top(builder, results[1]);
            region.insts.extend(builder.close(Vec::new()).insts);
            renaming.extend(alloc.results.into_iter().zip(results));
        }
        at += 1;
    }
}

/// Whether a region may yield the array `base`. A call may give back any array that it can reach.
fn escapes(builder: &Builder, region: &Region, base: Value) -> bool {
    let mut holders: FxHashSet<Value> = [base].into_iter().collect();
    loop {
        let before = holders.len();
        region.visit(&mut |inst| {
            if matches!(inst.op, Op::Call { .. })
                && inst.args.iter().any(|arg| holders.contains(arg))
            {
                holders.extend(
                    inst.results
                        .iter()
                        .filter(|&&result| builder.types[result] == Type::Base),
                );
            }
            for (from, to) in flows(inst) {
                if holders.contains(&from) {
                    holders.insert(to);
                }
            }
        });
        if holders.len() == before {
            return region.yields.iter().any(|value| holders.contains(value));
        }
    }
}
