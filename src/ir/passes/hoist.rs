//! Moves arithmetic out of the loops in which it does not change.

use cranelift_entity::SecondaryMap;

use crate::ir::analysis::Definitions;
use crate::ir::{Function, Inst, Region, Value};

struct Hoister {
    definitions: Definitions,
    /// The number of loops around each value's definition.
    depth: SecondaryMap<Value, usize>,
    /// For each loop around this place, what goes before it.
    before: Vec<Vec<Inst>>,
}

pub fn hoist_invariants(function: &mut Function) {
    let definitions = Definitions::of(&function.body);
    Hoister {
        definitions,
        depth: SecondaryMap::new(),
        before: Vec::new(),
    }
    .region(&mut function.body);
}

impl Hoister {
    fn region(&mut self, region: &mut Region) {
        let here = self.before.len();
        region
            .params
            .iter()
            .for_each(|&param| self.depth[param] = here);
        for mut inst in std::mem::take(&mut region.insts) {
            if inst.op.is_loop() {
                self.before.push(Vec::new());
            }
            inst.regions.iter_mut().for_each(|inner| self.region(inner));
            region.insts.extend(self.before.drain(here..).flatten());
            let needed = inst
                .args
                .iter()
                .map(|&arg| self.depth[arg])
                .max()
                .unwrap_or(0);
            let depth = if self.definitions.is_pure(&inst) {
                needed
            } else {
                here
            };
            inst.results
                .iter()
                .for_each(|&result| self.depth[result] = depth);
            self.before
                .get_mut(depth)
                .unwrap_or(&mut region.insts)
                .push(inst);
        }
    }
}
