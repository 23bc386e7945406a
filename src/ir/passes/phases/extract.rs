//! Makes a function of each block.
//!
//! A value that a block takes from an earlier one is kept in a slot there, and is an immediate
//! here. Constants and arguments need no slot, and `recompute` chooses values that need none
//! either.

use rustc_hash::{FxHashMap, FxHashSet};

use super::blocks::Blocks;
use super::facts::{Facts, Input};
use super::piece::Names;
use super::recompute::Recipes;
use crate::ir::analysis::{Definitions, Root};
use crate::ir::copy::Renaming;
use crate::ir::phase::{ForeignBases, Pointees};
use crate::ir::{Builder, Function, Inst, Op, Slot, Type, Value};

/// What the extraction of all blocks shares. It must be given the blocks from the last to the
/// first.
pub struct Extractor<'a> {
    whole: &'a Function,
    facts: Facts,
    recipes: Recipes,
    /// The leaf or the expression behind each value that has one, outside all branches and loops.
    expressions: FxHashMap<Value, Inst>,
    definitions: Definitions,
    /// The position of the block that computes each value, outside all branches and loops.
    computed_in: FxHashMap<Value, usize>,
    /// The slot of each value that has one so far.
    homes: FxHashMap<Value, Slot>,
    /// The values that a later block uses, and that their own block does not keep yet.
    exported: FxHashSet<Value>,
    /// The position of the block that writes each slot.
    writers: FxHashMap<Slot, usize>,
    /// For a block that overwrites a slot, the old words that later blocks still use.
    saved: FxHashMap<usize, Vec<Value>>,
}

impl<'a> Extractor<'a> {
    pub fn new(whole: &'a Function, facts: Facts, blocks: &Blocks, may_recompute: bool) -> Self {
        let mut extractor = Extractor {
            whole,
            recipes: Recipes::default(),
            facts,
            expressions: FxHashMap::default(),
            definitions: Definitions::default(),
            computed_in: FxHashMap::default(),
            homes: blocks.homes.clone(),
            exported: FxHashSet::default(),
            writers: FxHashMap::default(),
            saved: FxHashMap::default(),
        };
        if may_recompute {
            extractor.recipes = Recipes::of(&blocks.list, &extractor.facts);
        }
        let changing: FxHashSet<Slot> = blocks.homes.values().copied().collect();
        for (position, block) in blocks.list.iter().enumerate() {
            extractor.record(position, &block.insts, &changing);
        }
        extractor
    }

    /// The `changing` slots are those of opened instructions, which several blocks write.
    fn record(&mut self, position: usize, insts: &[Inst], changing: &FxHashSet<Slot>) {
        for inst in insts {
            self.definitions.record(inst);
            if !inst.op.is_leaf() {
                let results = inst.results.iter();
                self.computed_in.extend(results.map(|&it| (it, position)));
            }
            match inst.op {
                Op::Keep(slot) if !changing.contains(&slot) => {
                    self.writers.insert(slot, position);
                    // The later blocks can take the value from this slot too.
                    if self.computed_in.get(&inst.args[0]) == Some(&position) {
                        self.homes.entry(inst.args[0]).or_insert(slot);
                    }
                }
                op if op.is_leaf() || op.is_expression() => {
                    self.expressions.insert(inst.result(), inst.clone());
                }
                _ => {}
            }
        }
    }

    fn is_known_before(&self, value: Value, position: usize) -> bool {
        let block = self.computed_in.get(&value);
        block.is_none_or(|&block| block < position)
    }

    /// Returns the slot from which later blocks take `value`.
    pub fn export(&mut self, value: Value, names: &mut Names) -> Slot {
        *self.homes.entry(value).or_insert_with(|| {
            self.exported.insert(value);
            names.slot()
        })
    }

    /// Returns the function for the block at `position`.
    pub fn extract(&mut self, position: usize, insts: Vec<Inst>, names: &mut Names) -> Function {
        let mut builder = Builder::new(insts[0].origin.span.into());
        let insts = self.with_keeps(&mut builder, position, insts);
        let insts = self.without_needless(insts);
        let mut importer = Importer {
            recomputed: self.recipes.chosen_for(&insts, &self.facts),
            extractor: self,
            names,
            position,
            builder,
            renaming: Renaming::default(),
            imported: FxHashSet::default(),
            inputs: Vec::new(),
            prologue: Vec::new(),
            base_slots: Vec::new(),
        };
        importer.builder.open(Vec::new());
        importer.import_all(&insts);
        importer.finish(&insts)
    }

    /// Adds a `Keep` for each value that later blocks take from this one. The new instructions are
    /// only to be copied, so their ids do not matter.
    fn with_keeps(&mut self, builder: &mut Builder, position: usize, old: Vec<Inst>) -> Vec<Inst> {
        let mut insts = Vec::new();
        for value in self.saved.remove(&position).unwrap_or_default() {
            insts.push(builder.new_inst(Op::Keep(self.homes[&value]), &[value], &[]));
        }
        for inst in old.into_iter().filter(|inst| !inst.op.is_leaf()) {
            builder.origin = inst.origin.span.into();
            let results = inst.results.clone();
            insts.push(inst);
            for value in results.into_iter().filter(|it| self.exported.contains(it)) {
                insts.push(builder.new_inst(Op::Keep(self.homes[&value]), &[value], &[]));
            }
        }
        insts
    }

    /// Leaves out the annotations that `Importer` adds anew, and what the block has no use for.
    fn without_needless(&self, insts: Vec<Inst>) -> Vec<Inst> {
        let has_nest = insts.iter().any(Inst::is_or_holds_loop);
        let first_access = insts.iter().position(|inst| inst.any(&is_real_access));
        let defined: FxHashSet<Value> = insts.iter().flat_map(|it| it.results.clone()).collect();
        let mut used: FxHashSet<Value> = FxHashSet::default();
        let mut needed = Vec::new();
        for (position, inst) in insts.into_iter().enumerate().rev() {
            let is_used = inst.results.iter().any(|result| used.contains(result));
            let follows_access = first_access.is_some_and(|first| first < position);
            let is_needed = match inst.op {
                Op::Assume(_) => false,
                Op::Length => {
                    let (base, count) = (inst.args[0], inst.args[1]);
                    let has_own_count = used.contains(&base) && defined.contains(&count);
                    has_nest && (defined.contains(&base) || has_own_count)
                }
                // The start and the end of a phase wait for all accesses too.
                Op::Fence if !inst.results.is_empty() => is_used && follows_access,
                _ => is_used || !self.definitions.is_pure(&inst),
            };
            if is_needed {
                inst.each_use(&mut |value| used.extend([value]));
                needed.push(inst);
            }
        }
        needed.reverse();
        needed
    }
}

fn is_real_access(inst: &Inst) -> bool {
    inst.op.uses_memory() && inst.op != Op::Fence
}

/// Builds the function for one block.
struct Importer<'a, 'b> {
    extractor: &'a mut Extractor<'b>,
    names: &'a mut Names,
    position: usize,
    recomputed: FxHashSet<Value>,
    builder: Builder,
    /// From the values of the whole function to those of the new one.
    renaming: Renaming,
    imported: FxHashSet<Value>,
    inputs: Vec<Input>,
    /// The recomputed values. They come after the leaves and what is assumed of those.
    prologue: Vec<Inst>,
    /// The bases that come in slots.
    base_slots: Vec<(Slot, Value)>,
}

impl Importer<'_, '_> {
    /// Defines every value that `insts` use and do not define.
    fn import_all(&mut self, insts: &[Inst]) {
        let own = defined_values(insts);
        for inst in insts {
            self.builder.origin = inst.origin.span.into();
            inst.each_use(&mut |value| {
                if !own.contains(&value) {
                    self.import(value);
                }
            });
        }
    }

    fn import(&mut self, value: Value) {
        if !self.imported.insert(value) {
            return;
        }
        let whole = self.extractor.whole;
        match self.extractor.expressions.get(&value).cloned() {
            _ if whole.types[value] == Type::Token => self.add_leaf(Op::Const(0), value),
            Some(inst) if inst.op.is_leaf() => {
                let op = self.leaf_here(inst.op, value);
                self.add_leaf(op, value);
            }
            Some(inst) if self.recomputed.contains(&value) => {
                for &arg in &inst.args {
                    self.import(arg);
                }
                let copy = self.builder.copy_from(whole, &inst, &mut self.renaming);
                self.prologue.push(copy);
            }
            _ => {
                debug_assert!(self.extractor.is_known_before(value, self.position));
                let slot = self.extractor.export(value, self.names);
                self.add_leaf(Op::Kept(slot), value);
            }
        }
    }

    /// Returns the operation that gives a leaf's value in this block. If an earlier block has
    /// overwritten the leaf's slot, that block also saves the old word in another.
    fn leaf_here(&mut self, op: Op, value: Value) -> Op {
        let extractor = &mut *self.extractor;
        let writer = match op {
            Op::Kept(slot) => extractor.writers.get(&slot).copied(),
            _ => None,
        };
        let Some(writer) = writer.filter(|&writer| writer < self.position) else {
            return op;
        };
        Op::Kept(*extractor.homes.entry(value).or_insert_with(|| {
            extractor.saved.entry(writer).or_default().push(value);
            self.names.slot()
        }))
    }

    fn add_leaf(&mut self, op: Op, value: Value) {
        let ty = self.extractor.whole.types[value];
        let leaf = self.builder.simple(op, &[], ty);
        self.renaming.insert(value, leaf);
        if matches!(op, Op::Kept(_) | Op::Argument(_)) {
            self.inputs.push(Input { value, leaf });
        }
        if let (Op::Kept(slot), Type::Base) = (op, ty) {
            self.base_slots.push((slot, value));
        }
    }

    fn finish(mut self, insts: &[Inst]) -> Function {
        if let Some(first_nest) = insts.iter().find(|inst| inst.is_or_holds_loop()) {
            self.add_lengths();
            let facts = &self.extractor.facts;
            facts.add_assumptions(&mut self.builder, &self.inputs, first_nest.id);
        }
        let whole = self.extractor.whole;
        for inst in std::mem::take(&mut self.prologue) {
            self.builder.push(inst);
        }
        for inst in insts {
            let copy = self.builder.copy_from(whole, inst, &mut self.renaming);
            self.builder.push(copy);
        }
        let foreign_bases = self.foreign_bases(insts);
        let body = self.builder.close(Vec::new());
        let mut function = self.builder.finish(whole.name.clone(), body);
        function.dissolved_loops.clone_from(&whole.dissolved_loops);
        function.fused_loops.clone_from(&whole.fused_loops);
        function.foreign_bases = foreign_bases;
        function
    }

    /// Tells the piece how long the arrays are whose bases it takes from slots. A length may be
    /// computed later than its base, where an earlier split has chosen to compute it again.
    fn add_lengths(&mut self) {
        // A length is no reason to compute anything.
        self.recomputed.clear();
        for (_, base) in self.base_slots.clone() {
            if let Some(count) = self.extractor.facts.lengths.value(base)
                && self.extractor.is_known_before(count, self.position)
            {
                self.import(count);
                let args = self.renaming.get_all(&[base, count]);
                let length = self.builder.new_inst(Op::Length, &args, &[]);
                self.prologue.push(length);
            }
        }
    }

    fn foreign_bases(&self, insts: &[Inst]) -> ForeignBases {
        let Extractor { whole, facts, .. } = &*self.extractor;
        let mut numbering = RootNumbering {
            own: defined_values(insts),
            numbers: FxHashMap::default(),
        };
        let mut foreign = ForeignBases::default();
        for &(slot, base) in &self.base_slots {
            let pointees = foreign.in_slots.entry(slot).or_default();
            numbering.add_to(pointees, facts.roots.of(base));
        }
        for outer in insts {
            outer.visit(&mut |inst| {
                if whole.loads_base(inst) {
                    numbering.add_to(&mut foreign.on_call_stack, facts.roots.of(inst.results[0]));
                }
            });
        }
        foreign
    }
}

/// Gives the roots of the whole function their names in one piece.
struct RootNumbering {
    /// The values that the piece defines.
    own: FxHashSet<Value>,
    numbers: FxHashMap<Root, u32>,
}

impl RootNumbering {
    fn add_to(&mut self, pointees: &mut Pointees, roots: &[Root]) {
        for &root in roots {
            pointees.may_be_own |= matches!(root, Root::Fresh(base) if self.own.contains(&base));
            let renamed = match root {
                Root::Parameter(_) | Root::Table(_) => root,
                Root::Fresh(_) | Root::Foreign(_) => {
                    let unused = self.numbers.len() as u32;
                    Root::Foreign(*self.numbers.entry(root).or_insert(unused))
                }
            };
            if !pointees.roots.contains(&renamed) {
                pointees.roots.push(renamed);
            }
        }
    }
}

fn defined_values(insts: &[Inst]) -> FxHashSet<Value> {
    insts.iter().flat_map(Inst::defined_values).collect()
}
