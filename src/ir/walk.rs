//! Traversals of a region and of everything nested in it.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::function::{Inst, Region};
use super::ids::{InstId, Value};

impl Region {
    /// Visits every instruction in program order, each before the instructions in its regions.
    pub fn visit<'a>(&'a self, visitor: &mut impl FnMut(&'a Inst)) {
        for inst in &self.insts {
            inst.visit(visitor);
        }
    }

    /// Visits the instructions in the same order as `visit`, and lets `visitor` change them.
    pub fn visit_mut(&mut self, visitor: &mut impl FnMut(&mut Inst)) {
        for inst in &mut self.insts {
            visitor(inst);
            for inner in &mut inst.regions {
                inner.visit_mut(visitor);
            }
        }
    }

    /// Returns whether any instruction passes `test`, at any depth.
    pub fn any(&self, test: &impl Fn(&Inst) -> bool) -> bool {
        self.insts.iter().any(|inst| inst.any(test))
    }

    /// Returns the number of instructions that pass `test`, at any depth.
    pub fn count(&self, test: impl Fn(&Inst) -> bool) -> usize {
        let mut count = 0;
        self.visit(&mut |inst| count += usize::from(test(inst)));
        count
    }

    /// Returns the number of instructions, at any depth.
    pub fn size(&self) -> usize {
        self.count(|_| true)
    }

    /// Visits every use of a value, as an argument or as a yield.
    pub fn each_use(&self, visitor: &mut impl FnMut(Value)) {
        for inst in &self.insts {
            inst.each_use(visitor);
        }
        for &value in &self.yields {
            visitor(value);
        }
    }

    /// Returns, for each instruction at any depth, the position in this region of the one that
    /// holds it.
    pub fn holders(&self) -> FxHashMap<InstId, usize> {
        let mut holders = FxHashMap::default();
        for (position, inst) in self.insts.iter().enumerate() {
            inst.visit(&mut |inner| holders.extend([(inner.id, position)]));
        }
        holders
    }

    /// Returns the values that it uses and that none of its instructions defines.
    pub fn values_from_outside(&self) -> FxHashSet<Value> {
        let mut values = FxHashSet::default();
        self.each_use(&mut |value| values.extend([value]));
        for value in self.insts.iter().flat_map(Inst::defined_values) {
            values.remove(&value);
        }
        values
    }

    pub fn use_counts(&self) -> SecondaryMap<Value, u32> {
        let mut counts = SecondaryMap::new();
        self.each_use(&mut |value| counts[value] += 1);
        counts
    }
}

/// The same traversals, over an instruction and its regions.
impl Inst {
    pub fn visit<'a>(&'a self, visitor: &mut impl FnMut(&'a Inst)) {
        visitor(self);
        for region in &self.regions {
            region.visit(visitor);
        }
    }

    pub fn any(&self, test: &impl Fn(&Inst) -> bool) -> bool {
        test(self) || self.regions.iter().any(|region| region.any(test))
    }

    /// Returns its results, and all the values that its regions define.
    pub fn defined_values(&self) -> FxHashSet<Value> {
        let mut defined = FxHashSet::default();
        self.visit(&mut |inst| {
            defined.extend(&inst.results);
            defined.extend(inst.regions.iter().flat_map(|region| &region.params));
        });
        defined
    }

    pub fn is_or_holds_loop(&self) -> bool {
        self.any(&|inner| inner.op.is_loop())
    }

    /// Returns whether there is a loop in one of its regions, at any depth.
    pub fn holds_loop(&self) -> bool {
        let mut regions = self.regions.iter();
        regions.any(|region| region.any(&|inner| inner.op.is_loop()))
    }

    pub fn each_use(&self, visitor: &mut impl FnMut(Value)) {
        for &value in &self.args {
            visitor(value);
        }
        for region in &self.regions {
            region.each_use(visitor);
        }
    }
}
