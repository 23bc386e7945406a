//! Redundant-load elimination: drops the load of an element whose value is already at hand. Then it
//! drops the stores to fresh arrays that nothing reads any more.
//!
//! ```text
//! t[0] = x;
//! t[0] + a[i] * a[i]    =>    let y = a[i]; x + y * y
//! ```
//!
//! Legal when an earlier load or store has the same base and index, is sure to have run, and
//! nothing since then may have written the element.

use rustc_hash::FxHashSet;

use crate::base::value::Signature;
use crate::ir::analysis::Accesses;
use crate::ir::copy::Renaming;
use crate::ir::rewrite::{Rewrite, rewrite};
use crate::ir::{AccessInst, AccessKind, Address, Function, Inst, InstId, Op, Region, Value};

/// This bounds the work on long straight-line code.
const MOST_REMEMBERED: usize = 256;

/// An element whose value is at hand.
#[derive(Clone, Copy)]
struct Available {
    /// The load or the store that gave the value.
    access: InstId,
    address: Address,
    value: Value,
}

struct Reuser {
    accesses: Accesses,
    renaming: Renaming,
}

pub fn reuse_loads(function: &mut Function, signature: &Signature) {
    let mut reuser = Reuser {
        accesses: Accesses::new(function, signature),
        renaming: Renaming::default(),
    };
    reuser.region(&mut function.body, Vec::new());
    remove_unread_stores(function);
}

impl Reuser {
    /// Simplifies a region, at whose start the `available` elements are at hand.
    fn region(&mut self, region: &mut Region, mut available: Vec<Available>) {
        for mut inst in std::mem::take(&mut region.insts) {
            self.renaming.apply(&mut inst.args);
            // An arm starts with all that is available before the branch. A loop's body may follow
            // an earlier iteration, so it has only what the whole loop leaves unwritten.
            if inst.op == Op::If {
                self.inner_regions(&mut inst, &available);
                self.forget_overwritten(&mut available, &inst);
            } else {
                self.forget_overwritten(&mut available, &inst);
                self.inner_regions(&mut inst, &available);
            }

            if let Some(load) = inst.as_plain_load() {
                let known = available
                    .iter()
                    .find(|element| element.address == load.address());
                if let Some(element) = known {
                    self.renaming.insert(load.loaded(), element.value);
                    continue;
                }
                remember(&mut available, load, load.loaded());
            } else if let Some(store) = inst.as_plain_store() {
                remember(&mut available, store, store.value());
            }
            region.insts.push(inst);
        }
        self.renaming.apply(&mut region.yields);
    }

    fn inner_regions(&mut self, inst: &mut Inst, available: &[Available]) {
        for inner in &mut inst.regions {
            self.region(inner, available.to_vec());
        }
    }

    fn forget_overwritten(&self, available: &mut Vec<Available>, inst: &Inst) {
        let inside = self.accesses.within(inst.id);
        if !inside.is_empty() {
            available.retain(|element| {
                !self
                    .accesses
                    .may_overwrite(inside, self.accesses.of(element.access))
            });
        }
    }
}

fn remember(available: &mut Vec<Available>, access: AccessInst, value: Value) {
    if available.len() > MOST_REMEMBERED {
        available.remove(0);
    }
    available.push(Available {
        access: access.id(),
        address: access.address(),
        value,
    });
}

/// Removes the stores to each fresh array whose base is used for nothing but stores and claims.
fn remove_unread_stores(function: &mut Function) {
    let mut other_uses = function.body.use_counts();
    let mut fresh: FxHashSet<Value> = FxHashSet::default();
    function.body.visit(&mut |inst| {
        if let Some(base) = inst.fresh_base() {
            fresh.insert(base);
        } else if let Some(base) = written_base(inst) {
            other_uses[base] -= 1;
        }
    });
    let is_unread = |base: Value| fresh.contains(&base) && other_uses[base] == 0;
    rewrite(function, |_, inst| {
        if written_base(&inst).is_some_and(is_unread) {
            Rewrite::Replace(Vec::new())
        } else {
            Rewrite::Keep(inst)
        }
    });
}

/// Returns the base of a store or a claim.
fn written_base(inst: &Inst) -> Option<Value> {
    match inst.as_access() {
        Some(access) if access.kind() == AccessKind::Store => Some(access.base()),
        _ => inst.claimed_base(),
    }
}
