//! The *backward slice* of some values: the instructions that are needed to compute them.

use rustc_hash::FxHashSet;

use crate::ir::function::{Inst, Region};
use crate::ir::ids::{InstId, Value};
use crate::ir::operands::AccessInst;

#[derive(Default)]
pub struct Slice {
    /// At any depth. A branch is needed if one of its results is.
    insts: FxHashSet<InstId>,
    /// The wanted values, and all that they are computed from.
    values: FxHashSet<Value>,
}

impl Slice {
    /// Returns the part of `code` that `wanted` need. The code is in program order. A wanted value
    /// may be defined inside one of its branches, whose condition it then does not need.
    pub fn of<'a>(code: impl DoubleEndedIterator<Item = &'a Inst>, wanted: &[Value]) -> Slice {
        let mut slice = Slice::default();
        slice.values.extend(wanted);
        for inst in code.rev() {
            slice.add_if_needed(inst);
        }
        slice
    }

    /// Returns the slice that has all of `code`.
    pub fn whole(code: &[Inst]) -> Slice {
        let mut slice = Slice::default();
        for inst in code {
            inst.each_use(&mut |value| slice.values.extend([value]));
            slice.values.extend(inst.defined_values());
            inst.visit(&mut |inner| slice.insts.extend([inner.id]));
        }
        slice
    }

    fn add_if_needed(&mut self, inst: &Inst) {
        for region in inst.regions.iter().rev() {
            for (&result, &yielded) in inst.results.iter().zip(&region.yields) {
                if self.needs(result) {
                    self.values.insert(yielded);
                }
            }
            for inner in region.insts.iter().rev() {
                self.add_if_needed(inner);
            }
        }
        if inst.results.iter().any(|&result| self.needs(result)) {
            self.insts.insert(inst.id);
            self.values.extend(&inst.args);
        }
    }

    pub fn contains(&self, inst: &Inst) -> bool {
        self.insts.contains(&inst.id)
    }

    /// Returns whether the slice has an instruction, with all its results and all that it holds.
    pub fn covers(&self, inst: &Inst) -> bool {
        let has_results = inst.results.iter().all(|&result| self.needs(result));
        has_results && !inst.any(&|inner| !self.contains(inner))
    }

    pub fn needs(&self, value: Value) -> bool {
        self.values.contains(&value)
    }
}

/// Returns whether an access of a loop's `body` takes its index from a load in that body.
pub fn is_gather(access: AccessInst, body: &Region) -> bool {
    let slice = Slice::of(body.insts.iter(), &[access.index()]);
    body.any(&|inst| slice.contains(inst) && inst.as_access().is_some())
}
