//! Turns a function into a list of *blocks*, as a conventional compiler turns structured code into
//! basic blocks. A block ends by naming the next. It may hold whole branches and loops.
//!
//! ```text
//! x = loop s = first for i in a..b {        keep s, first; keep i, a; next a < b ? body : exit
//!     f(s, i)                         =>    body:  keep s, f(s, i); keep i, i + 1;
//! }                                                next i + 1 < b ? body : exit
//!                                           exit:  x is in the slot of s
//! ```
//!
//! The parameters and results of an opened instruction live in slots, and no instruction defines
//! them any more. A block reads the slots as they were when it started, so its `Keep`s may stand in
//! any order. All other values still go straight from block to block, until `extract`.

use rustc_hash::{FxHashMap, FxHashSet};

use super::piece::{Names, Plan};
use crate::base::value::Operation::{Add, Lt, Ne, Sub};
use crate::ir::analysis::Definitions;
use crate::ir::copy::Renaming;
use crate::ir::passes::iterations::Numbered;
use crate::ir::rewrite::edit;
use crate::ir::{Builder, Function, Inst, InstId, Label, Op, Region, Slot, Value};

pub struct Block {
    pub label: Label,
    pub insts: Vec<Inst>,
}

#[derive(Default)]
pub struct Blocks {
    /// In program order, so a value is used only in its own block and in later ones.
    pub list: Vec<Block>,
    /// The slots of the opened instructions' parameters and results.
    pub homes: FxHashMap<Value, Slot>,
}

impl Blocks {
    /// Takes all instructions out of `function`. No cut comes before an `attached` instruction.
    pub fn of(
        function: &mut Function,
        entry: Label,
        plan: &Plan,
        attached: &FxHashSet<InstId>,
        names: &mut Names,
    ) -> Blocks {
        let definitions = Definitions::of(&function.body);
        let mut blocks = Blocks::default();
        edit(function, |builder, body| {
            let mut opener = Opener {
                builder,
                definitions,
                plan,
                attached,
                names,
                renaming: Renaming::default(),
                current: entry,
                blocks: &mut blocks,
            };
            opener.start_block(entry);
            opener.add_region(std::mem::take(body));
            opener.end_block();
        });
        blocks
    }
}

struct Opener<'a> {
    builder: &'a mut Builder,
    definitions: Definitions,
    plan: &'a Plan,
    attached: &'a FxHashSet<InstId>,
    names: &'a mut Names,
    /// Takes the results of each opened `While` to the values of its header.
    renaming: Renaming,
    /// The label of the block that the builder adds to.
    current: Label,
    blocks: &'a mut Blocks,
}

/// Blocks and slots.
impl Opener<'_> {
    fn start_block(&mut self, label: Label) {
        self.current = label;
        self.builder.open(Vec::new());
    }

    fn end_block(&mut self) {
        let insts = self.builder.close(Vec::new()).insts;
        let label = self.current;
        self.blocks.list.push(Block { label, insts });
    }

    fn end_with_jump(&mut self, target: Label) {
        self.builder.jump(target);
        self.end_block();
    }

    fn end_with_choice(&mut self, condition: Value, if_true: Label, if_false: Label) {
        let if_true = self.builder.label(if_true);
        let if_false = self.builder.label(if_false);
        let target = self.builder.select(condition, if_true, if_false);
        self.builder.next(target);
        self.end_block();
    }

    fn new_home(&mut self, value: Value) -> Slot {
        let slot = self.names.slot();
        self.blocks.homes.insert(value, slot);
        slot
    }

    fn new_homes(&mut self, values: &[Value]) -> Vec<Slot> {
        values.iter().map(|&value| self.new_home(value)).collect()
    }

    fn keep_all(&mut self, slots: &[Slot], values: &[Value]) {
        for (&slot, &value) in slots.iter().zip(values) {
            self.builder.keep(slot, value);
        }
    }
}

/// Regions, branches and loops.
impl Opener<'_> {
    /// Adds a region's code to the current block and to new ones. Returns its yields.
    fn add_region(&mut self, region: Region) -> Vec<Value> {
        let owners_origin = self.builder.origin;
        let mut is_cut_due = false;
        for mut inst in region.insts {
            if is_cut_due && !self.attached.contains(&inst.id) {
                let label = self.names.label();
                self.end_with_jump(label);
                self.start_block(label);
                is_cut_due = false;
            }
            is_cut_due |= self.plan.cuts.contains(&inst.id);
            self.builder.origin = inst.origin.span.into();
            self.renaming.apply(&mut inst.args);
            if self.plan.opened.contains(&inst.id) {
                self.open(inst);
            } else {
                for inner in &mut inst.regions {
                    self.renaming.apply_in(inner);
                }
                self.builder.push(inst);
            }
        }
        self.builder.origin = owners_origin;
        self.renaming.get_all(&region.yields)
    }

    fn open(&mut self, inst: Inst) {
        if inst.op.is_loop() {
            self.builder.dissolved_loops.extend(inst.origin.source_loop);
        }
        let exit = self.names.label();
        match inst.op {
            Op::If => self.open_branch(inst, exit),
            Op::While(_) => self.open_while(inst, exit),
            _ => self.open_for(inst, exit),
        }
        self.start_block(exit);
    }

    /// An empty `else` arm needs no block: its results are kept first, and the other arm replaces
    /// them.
    fn open_branch(&mut self, mut inst: Inst, exit: Label) {
        let condition = inst.as_branch().expect("it is a branch").condition();
        let results = self.new_homes(&inst.results);
        let [then_arm, else_arm] = inst.arms_mut().map(std::mem::take);
        let then_label = self.names.label();
        let mut arms = vec![(then_label, then_arm)];
        if else_arm.insts.is_empty() {
            let yields = self.add_region(else_arm);
            self.keep_all(&results, &yields);
            self.end_with_choice(condition, then_label, exit);
        } else {
            let else_label = self.names.label();
            arms.push((else_label, else_arm));
            self.end_with_choice(condition, then_label, else_label);
        }
        for (label, arm) in arms {
            self.start_block(label);
            let yields = self.add_region(arm);
            self.keep_all(&results, &yields);
            self.end_with_jump(exit);
        }
    }

    fn open_while(&mut self, mut inst: Inst, exit: Label) {
        let while_loop = inst.as_while().expect("it is a while loop");
        let state = self.new_homes(while_loop.state_params());
        self.keep_all(&state, while_loop.first_state());
        let [header_label, body_label] = [self.names.label(), self.names.label()];
        self.end_with_jump(header_label);

        let [header, body] = inst.header_and_body_mut().map(std::mem::take);
        self.start_block(header_label);
        let yields = self.add_region(header);
        let (&condition, exits) = yields.split_first().expect("a header gives a condition");
        self.renaming.insert_all(&inst.results, exits);
        self.end_with_choice(condition, body_label, exit);

        self.start_block(body_label);
        let next_state = self.add_region(body);
        self.keep_all(&state, &next_state);
        self.end_with_jump(header_label);
    }

    /// The test for a further iteration goes at the end of the body, where it needs no block.
    fn open_for(&mut self, mut inst: Inst, exit: Label) {
        let for_loop = inst.as_for().expect("it is a for loop");
        let (counter, range) = (for_loop.counter(), for_loop.range());
        let state = self.new_homes(for_loop.state_params());
        let results = for_loop.final_state().iter().copied();
        self.blocks.homes.extend(results.zip(state.iter().copied()));
        self.keep_all(&state, for_loop.first_state());
        let counter_slot = self.new_home(counter);
        self.builder.keep(counter_slot, range.start);

        // Any other counter may wrap on its way past the end, so the iterations are counted down.
        let cannot_wrap =
            self.definitions.constant(range.step) == Some(1) && !for_loop.counting().inclusive;
        let mut countdown = None;
        let has_iterations = if cannot_wrap {
            self.builder.compute(Lt, &[range.start, range.end])
        } else {
            let numbered = Numbered::new(self.builder, for_loop);
            let left = self.builder.value_like(numbered.last);
            let slot = self.new_home(left);
            self.builder.keep(slot, numbered.last);
            countdown = Some((slot, left));
            numbered.has_iterations
        };
        let body_label = self.names.label();
        self.end_with_choice(has_iterations, body_label, exit);

        self.start_block(body_label);
        let next_state = self.add_region(std::mem::take(inst.body_mut()));
        self.keep_all(&state, &next_state);
        let builder = &mut *self.builder;
        let step = builder.convert(range.step, builder.scalar_type(counter));
        let next_counter = builder.compute(Add, &[counter, step]);
        builder.keep(counter_slot, next_counter);
        let goes_on = match countdown {
            Some((slot, left)) => {
                let fewer = builder.compute_with(Sub, left, 1);
                builder.keep(slot, fewer);
                builder.compute_with(Ne, left, 0)
            }
            None => builder.compute(Lt, &[next_counter, range.end]),
        };
        self.end_with_choice(goes_on, body_label, exit);
    }
}
