//! Ways to go over a function, to copy parts of it, and to rebuild it.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;

use super::{Builder, Function, Inst, Op, Region, Type, Value};

/// Old values to new ones. A value that is not there stands for itself.
pub type Renaming = FxHashMap<Value, Value>;

pub fn renamed(renaming: &Renaming, value: Value) -> Value {
    renaming.get(&value).copied().unwrap_or(value)
}

impl Region {
    /// Every instruction in program order, each before those in its regions.
    pub fn visit<'a>(&'a self, see: &mut impl FnMut(&'a Inst)) {
        self.insts.iter().for_each(|inst| inst.visit(see));
    }

    pub fn any(&self, test: &impl Fn(&Inst) -> bool) -> bool {
        self.insts.iter().any(|inst| inst.any(test))
    }

    /// The number of instructions, nested ones too.
    pub fn size(&self) -> usize {
        let mut size = 0;
        self.visit(&mut |_| size += 1);
        size
    }

    pub fn each_use(&self, see: &mut impl FnMut(Value)) {
        self.insts.iter().for_each(|inst| inst.each_use(see));
        self.yields.iter().for_each(|&value| see(value));
    }

    pub fn use_counts(&self) -> SecondaryMap<Value, u32> {
        let mut counts = SecondaryMap::new();
        self.each_use(&mut |value| counts[value] += 1);
        counts
    }

    /// Changes uses only.
    pub fn rename(&mut self, renaming: &Renaming) {
        for inst in &mut self.insts {
            inst.args
                .iter_mut()
                .for_each(|arg| *arg = renamed(renaming, *arg));
            inst.regions
                .iter_mut()
                .for_each(|region| region.rename(renaming));
        }
        self.yields
            .iter_mut()
            .for_each(|value| *value = renamed(renaming, *value));
    }
}

impl Inst {
    pub fn visit<'a>(&'a self, see: &mut impl FnMut(&'a Inst)) {
        see(self);
        self.regions.iter().for_each(|region| region.visit(see));
    }

    pub fn any(&self, test: &impl Fn(&Inst) -> bool) -> bool {
        test(self) || self.regions.iter().any(|region| region.any(test))
    }

    pub fn each_use(&self, see: &mut impl FnMut(Value)) {
        self.args.iter().for_each(|&value| see(value));
        self.regions.iter().for_each(|region| region.each_use(see));
    }

    /// Each part of a loop's state: its first value, its parameter and its next value.
    pub fn states(&self) -> impl Iterator<Item = State> {
        let (first, params, next): (&[Value], &[Value], &[Value]) = match self.op {
            Op::For(_) => (
                &self.args[3..],
                &self.regions[0].params[1..],
                &self.regions[0].yields,
            ),
            Op::While => (&self.args, &self.regions[0].params, &self.regions[1].yields),
            _ => (&[], &[], &[]),
        };
        first
            .iter()
            .zip(params)
            .zip(next)
            .map(|((&first, &param), &next)| State { first, param, next })
    }

    /// Takes one part out of a loop's state, and out of a `For`'s results.
    pub fn remove_state(&mut self, part: usize) {
        if self.op == Op::While {
            self.args.remove(part);
            self.regions[0].params.remove(part);
            self.regions[1].yields.remove(part);
        } else {
            self.args.remove(3 + part);
            self.regions[0].params.remove(1 + part);
            self.regions[0].yields.remove(part);
            self.results.remove(part);
        }
    }

    /// Adds a part to a `For`'s state, after the others.
    pub fn add_state(&mut self, state: State, result: Value) {
        let part = self.regions[0].params.len() - 1;
        self.args.insert(3 + part, state.first);
        self.regions[0].params.push(state.param);
        self.regions[0].yields.insert(part, state.next);
        self.results.insert(part, result);
    }
}

#[derive(Clone, Copy)]
pub struct State {
    pub first: Value,
    pub param: Value,
    pub next: Value,
}

impl Builder {
    /// Adds a copy of `region`'s instructions, given its parameters, and gives its yields.
    /// `from` holds the region's types, if it belongs to another function.
    pub fn splice(
        &mut self,
        region: &Region,
        args: &[Value],
        from: Option<&PrimaryMap<Value, Type>>,
    ) -> Vec<Value> {
        let mut renaming: Renaming = region
            .params
            .iter()
            .copied()
            .zip(args.iter().copied())
            .collect();
        for inst in &region.insts {
            let copy = self.copy(inst, &mut renaming, from);
            self.push(copy);
        }
        region
            .yields
            .iter()
            .map(|&value| renamed(&renaming, value))
            .collect()
    }

    /// A copy that defines new values, which go into `renaming`.
    pub fn copy(
        &mut self,
        inst: &Inst,
        renaming: &mut Renaming,
        from: Option<&PrimaryMap<Value, Type>>,
    ) -> Inst {
        let mut regions = Vec::new();
        for region in &inst.regions {
            let params = region
                .params
                .iter()
                .map(|&param| self.redefine(param, renaming, from))
                .collect();
            let insts = region
                .insts
                .iter()
                .map(|inst| self.copy(inst, renaming, from))
                .collect();
            let yields = region
                .yields
                .iter()
                .map(|&value| renamed(renaming, value))
                .collect();
            regions.push(Region {
                params,
                insts,
                yields,
            });
        }
        let args = inst
            .args
            .iter()
            .map(|&value| renamed(renaming, value))
            .collect();
        let results = inst
            .results
            .iter()
            .map(|&result| self.redefine(result, renaming, from))
            .collect();
        Inst {
            op: inst.op,
            args,
            results,
            regions,
            origin: inst.origin,
        }
    }

    fn redefine(
        &mut self,
        old: Value,
        renaming: &mut Renaming,
        from: Option<&PrimaryMap<Value, Type>>,
    ) -> Value {
        let new = self.value(from.unwrap_or(&self.types)[old]);
        renaming.insert(old, new);
        new
    }
}

/// Rebuilds a function, inner regions first. `change` either pushes the instruction, changed or not, and gives
/// `None`, or adds others in its place and gives the values that stand for its results.
pub fn rewrite(
    function: &mut Function,
    change: &mut impl FnMut(&mut Builder, Inst) -> Option<Vec<Value>>,
) {
    fn rebuild(
        builder: &mut Builder,
        region: Region,
        renaming: &mut Renaming,
        change: &mut impl FnMut(&mut Builder, Inst) -> Option<Vec<Value>>,
    ) -> Region {
        builder.open(region.params);
        for mut inst in region.insts {
            inst.args
                .iter_mut()
                .for_each(|arg| *arg = renamed(renaming, *arg));
            inst.regions = inst
                .regions
                .into_iter()
                .map(|region| rebuild(builder, region, renaming, change))
                .collect();
            builder.origin = inst.origin;
            let results = inst.results.clone();
            if let Some(replacements) = change(builder, inst) {
                renaming.extend(results.into_iter().zip(replacements));
            }
        }
        builder.close(
            region
                .yields
                .iter()
                .map(|&value| renamed(renaming, value))
                .collect(),
        )
    }
    edit(function, |builder, body| {
        rebuild(builder, body, &mut Renaming::default(), change)
    });
}

/// Replaces a function's body, with a builder that goes on from its values. An empty body stays as it is.
pub fn edit(function: &mut Function, change: impl FnOnce(&mut Builder, Region) -> Region) {
    let Some(first) = function.body.insts.first() else {
        return;
    };
    let mut builder = Builder::new(std::mem::take(&mut function.types), first.origin);
    function.body = change(&mut builder, std::mem::take(&mut function.body));
    function.types = builder.types;
}

/// What a `rewrite` gives for an instruction that stays.
pub fn keep(builder: &mut Builder, inst: Inst) -> Option<Vec<Value>> {
    builder.push(inst);
    None
}
