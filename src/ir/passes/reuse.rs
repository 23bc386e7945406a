//! Drops loads of elements whose value is already at hand, and then stores to arrays that nothing reads.

use rustc_hash::FxHashSet;

use crate::base::value::Signature;
use crate::ir::analysis::Accesses;
use crate::ir::walk::{Renaming, keep, renamed, rewrite};
use crate::ir::{Access, AccessKind, Function, Op, Region, Value};

/// Bounds the work on long straight code.
const MOST_REMEMBERED: usize = 256;

#[derive(Clone, Copy)]
struct Element {
    touch: usize,
    place: [Value; 2],
    value: Value,
}

struct Reuser<'a> {
    accesses: &'a Accesses,
    next: usize,
    renaming: Renaming,
}

pub fn reuse_loads(function: &mut Function, signature: &Signature) {
    let accesses = Accesses::new(function, signature);
    Reuser {
        accesses: &accesses,
        next: 0,
        renaming: Renaming::default(),
    }
    .region(&mut function.body, Vec::new());
    drop_unread_stores(function);
}

impl Reuser<'_> {
    fn region(&mut self, region: &mut Region, mut known: Vec<Element>) {
        region.insts.retain_mut(|inst| {
            inst.args
                .iter_mut()
                .for_each(|arg| *arg = renamed(&self.renaming, *arg));
            let touches = self.next..self.next + Accesses::count(inst);
            let before = if inst.op == Op::If {
                known.clone()
            } else {
                Vec::new()
            };
            known.retain(|element| !self.accesses.may_overwrite(touches.clone(), element.touch));
            for inner in &mut inst.regions {
                self.region(
                    inner,
                    if inst.op == Op::If {
                        before.clone()
                    } else {
                        known.clone()
                    },
                );
            }
            self.next = touches.end;
            let Op::Access(Access {
                kind,
                shared: false,
                ..
            }) = inst.op
            else {
                return true;
            };
            let place = [inst.args[0], inst.args[1]];
            let value = match (kind, known.iter().find(|element| element.place == place)) {
                (AccessKind::Load, Some(element)) => {
                    self.renaming.insert(inst.results[0], element.value);
                    return false;
                }
                (AccessKind::Load, None) => inst.results[0],
                (AccessKind::Store, _) => inst.args[2],
                (AccessKind::Update(_), _) => return true,
            };
            known.drain(..known.len().saturating_sub(MOST_REMEMBERED));
            known.push(Element {
                touch: touches.start,
                place,
                value,
            });
            true
        });
        region
            .yields
            .iter_mut()
            .for_each(|value| *value = renamed(&self.renaming, *value));
    }
}

fn drop_unread_stores(function: &mut Function) {
    let is_write = |op: Op| {
        matches!(
            op,
            Op::Access(Access {
                kind: AccessKind::Store,
                ..
            }) | Op::Claim
        )
    };
    let (mut other_uses, mut storages) = (function.body.use_counts(), FxHashSet::default());
    function.body.visit(&mut |inst| match inst.op {
        Op::Storage(_) => _ = storages.insert(inst.results[0]),
        op if is_write(op) => other_uses[inst.args[0]] -= 1,
        _ => {}
    });
    rewrite(function, &mut |builder, inst| match is_write(inst.op)
        && storages.contains(&inst.args[0])
        && other_uses[inst.args[0]] == 0
    {
        true => Some(Vec::new()),
        false => keep(builder, inst),
    });
}
