//! Lets accesses check their own index, where a check serves nothing else.

use cranelift_entity::SecondaryMap;

use crate::base::value::Check;
use crate::ir::{Function, Fused, Op, Origin, Region, Value};

#[derive(Clone, Copy)]
struct Folded {
    index: Value,
    length: Value,
    origin: Origin,
}

pub fn fuse_checks(function: &mut Function) {
    let mut other_uses = function.body.use_counts();
    function.body.visit(&mut |inst| {
        if let Op::Access(_) = inst.op {
            other_uses[inst.args[1]] -= 1;
        }
    });
    fuse(&mut function.body, &other_uses, &mut SecondaryMap::new());
}

fn fuse(
    region: &mut Region,
    other_uses: &SecondaryMap<Value, u32>,
    folded: &mut SecondaryMap<Value, Option<Folded>>,
) {
    // A check goes only if an access is sure to make it in its place: one with no branch or loop before it.
    let mut indexes: Vec<Value> = Vec::new();
    for inst in region.insts.iter().rev() {
        match inst.op {
            Op::Access(_) => indexes.push(inst.args[1]),
            Op::Check(Check::INDEX)
                if other_uses[inst.results[0]] == 0 && indexes.contains(&inst.results[0]) =>
            {
                folded[inst.results[0]] = Some(Folded {
                    index: inst.args[0],
                    length: inst.args[1],
                    origin: inst.origin,
                });
            }
            _ if !inst.regions.is_empty() => indexes.clear(),
            _ => {}
        }
    }
    region
        .insts
        .retain(|inst| inst.op != Op::Check(Check::INDEX) || folded[inst.results[0]].is_none());
    for inst in &mut region.insts {
        inst.regions
            .iter_mut()
            .for_each(|inner| fuse(inner, other_uses, folded));
        if let Op::Access(access) = inst.op
            && let Some(check) = folded[inst.args[1]]
        {
            inst.op = Op::Fused(Fused {
                access,
                checked: true,
                streams: false,
            });
            inst.args[1] = check.index;
            inst.args.insert(access.arity(), check.length);
            // A load and a store that share a check may both raise, and either is then reported where it stood.
            inst.origin = check.origin;
        }
    }
}
