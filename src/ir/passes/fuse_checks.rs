//! Lets an access check its own index, which a memory port can do without a further PE.
//!
//! ```text
//! j = check(i < n)
//! x = load a, j       =>    x = load.checked a, i, n
//! ```
//!
//! Legal when the check's result is used only as an index, and one of those accesses is sure to run
//! whenever the check would have: it is in the same region, with no branch, loop or print
//! between them.

use cranelift_entity::SecondaryMap;

use crate::base::value::Check;
use crate::ir::{Function, Inst, Origin, Region, Value};

/// A check that has been removed, and that its accesses must make instead.
#[derive(Clone, Copy)]
struct RemovedCheck {
    index: Value,
    length: Value,
    origin: Origin,
}

struct Fuser {
    /// How often each value is used other than as an index.
    other_uses: SecondaryMap<Value, u32>,
    /// The removed checks, by their results.
    removed: SecondaryMap<Value, Option<RemovedCheck>>,
}

pub fn fuse_checks(function: &mut Function) {
    let mut other_uses = function.body.use_counts();
    function.body.visit(&mut |inst| {
        if let Some(access) = inst.as_access()
            && !inst.is_scheduled_access()
        {
            other_uses[access.index()] -= 1;
        }
    });
    let mut fuser = Fuser {
        other_uses,
        removed: SecondaryMap::new(),
    };
    fuser.region(&mut function.body);
}

impl Fuser {
    fn region(&mut self, region: &mut Region) {
        self.remove_checks(region);
        for inst in &mut region.insts {
            for inner in &mut inst.regions {
                self.region(inner);
            }
            if let Some(access) = inst.as_access()
                && let Some(check) = self.removed[access.index()]
            {
                inst.make_checked(check.index, check.length);
                // A load and a store may share one check. Whichever raises is reported at the
                // check.
                inst.origin = check.origin;
            }
        }
    }

    fn remove_checks(&mut self, region: &mut Region) {
        // Going backwards, these are the indices of the accesses that are sure to run next.
        let mut coming_indices: Vec<Value> = Vec::new();
        for inst in region.insts.iter().rev() {
            if let Some(access) = inst.as_access() {
                coming_indices.push(access.index());
            } else if let Some(operands) = inst.as_check()
                && operands.check == Check::INDEX
                && self.other_uses[inst.result()] == 0
                && coming_indices.contains(&inst.result())
            {
                self.removed[inst.result()] = Some(RemovedCheck {
                    index: operands.value,
                    length: operands.limit,
                    origin: inst.origin,
                });
            } else if !inst.regions.is_empty() || inst.op.is_print() {
                coming_indices.clear();
            }
        }
        let is_removed =
            |inst: &Inst| inst.as_check().is_some() && self.removed[inst.result()].is_some();
        region.insts.retain(|inst| !is_removed(inst));
    }
}
