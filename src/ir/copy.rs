//! Renames values, and copies code, as inlining and unrolling do.
//!
//! SSA form lets a value have one definition. So a copy defines new values, and a `Renaming` takes
//! the copy's uses from the old values to the new ones.

use rustc_hash::FxHashMap;

use super::builder::Builder;
use super::function::{Function, Inst, Region};
use super::ids::Value;

/// A map from old values to new ones. A value that is not in the map stands for itself.
#[derive(Clone, Default)]
pub struct Renaming {
    new_names: FxHashMap<Value, Value>,
}

impl Renaming {
    pub fn insert(&mut self, old: Value, new: Value) {
        self.new_names.insert(old, new);
    }

    /// Maps each of `old` to the value at the same position in `new`.
    pub fn insert_all(&mut self, old: &[Value], new: &[Value]) {
        for (&old, &new) in old.iter().zip(new) {
            self.insert(old, new);
        }
    }

    pub fn get(&self, value: Value) -> Value {
        self.new_names.get(&value).copied().unwrap_or(value)
    }

    pub fn get_all(&self, values: &[Value]) -> Vec<Value> {
        values.iter().map(|&value| self.get(value)).collect()
    }

    pub fn apply(&self, values: &mut [Value]) {
        for value in values {
            *value = self.get(*value);
        }
    }

    /// Renames every use in `region`, at any depth. Definitions stay as they are.
    pub fn apply_in(&self, region: &mut Region) {
        for inst in &mut region.insts {
            self.apply(&mut inst.args);
            for inner in &mut inst.regions {
                self.apply_in(inner);
            }
        }
        self.apply(&mut region.yields);
    }
}

impl Builder {
    /// Adds a copy of `inst`. The values that the copy defines go into `renaming`.
    pub fn add_copy(&mut self, inst: &Inst, renaming: &mut Renaming) {
        let copy = Copier {
            builder: self,
            renaming,
            source: None,
        }
        .inst(inst);
        self.push(copy);
    }

    /// Adds a copy of each instruction of `region`, and returns what the copies yield.
    pub fn add_copies(&mut self, region: &Region, renaming: &mut Renaming) -> Vec<Value> {
        for inst in &region.insts {
            self.add_copy(inst, renaming);
        }
        renaming.get_all(&region.yields)
    }

    /// Returns a region that runs a copy of `inst`, and yields its results.
    pub fn region_with_copy(&mut self, inst: &Inst) -> Region {
        self.region(|builder| {
            let mut renaming = Renaming::default();
            builder.add_copy(inst, &mut renaming);
            renaming.get_all(&inst.results)
        })
    }

    /// Returns a copy of an instruction of another function, without adding it.
    pub fn copy_from(&mut self, source: &Function, inst: &Inst, renaming: &mut Renaming) -> Inst {
        Copier {
            builder: self,
            renaming,
            source: Some(source),
        }
        .inst(inst)
    }

    /// Adds a copy of `callee`'s body in the place of a call, and returns the call's results.
    pub fn add_inlined(&mut self, callee: &Function, args: &[Value]) -> Vec<Value> {
        self.splice(&callee.body, args, Some(callee))
    }

    /// Adds a copy of a `For`'s `body` as one iteration, and returns what it yields.
    pub fn add_iteration(&mut self, body: &Region, counter: Value, state: &[Value]) -> Vec<Value> {
        self.splice(body, &[&[counter], state].concat(), None)
    }

    fn splice(&mut self, region: &Region, args: &[Value], source: Option<&Function>) -> Vec<Value> {
        let mut renaming = Renaming::default();
        renaming.insert_all(&region.params, args);
        let mut copier = Copier {
            builder: self,
            renaming: &mut renaming,
            source,
        };
        for inst in &region.insts {
            let copy = copier.inst(inst);
            copier.builder.push(copy);
        }
        renaming.get_all(&region.yields)
    }
}

struct Copier<'a> {
    builder: &'a mut Builder,
    renaming: &'a mut Renaming,
    /// The function that has the old values' types, unless it is the one being built.
    source: Option<&'a Function>,
}

impl Copier<'_> {
    fn inst(&mut self, inst: &Inst) -> Inst {
        let regions = inst
            .regions
            .iter()
            .map(|region| self.region(region))
            .collect();
        let mut args = inst.args.clone();
        self.renaming.apply(&mut args);
        let results = inst
            .results
            .iter()
            .map(|&result| self.redefine(result))
            .collect();
        Inst {
            id: self.builder.ids.next_inst(),
            op: inst.op,
            args,
            results,
            regions,
            origin: inst.origin,
        }
    }

    fn region(&mut self, region: &Region) -> Region {
        let params = region
            .params
            .iter()
            .map(|&param| self.redefine(param))
            .collect();
        let insts = region.insts.iter().map(|inst| self.inst(inst)).collect();
        let yields = self.renaming.get_all(&region.yields);
        Region {
            id: self.builder.ids.next_region(),
            params,
            insts,
            yields,
        }
    }

    fn redefine(&mut self, old: Value) -> Value {
        let ty = match self.source {
            Some(source) => source.types[old],
            None => self.builder.types[old],
        };
        let new = self.builder.value(ty);
        self.renaming.insert(old, new);
        new
    }
}
