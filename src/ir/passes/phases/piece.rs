//! A piece of a program, a plan for splitting one, and the names that all pieces share.

use cranelift_entity::EntityRef;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::analysis::Definitions;
use crate::ir::passes::costs::Costs;
use crate::ir::passes::options::Stage;
use crate::ir::passes::resources::Resources;
use crate::ir::{Flat, Function, InstId, Label, Op, Slot};

/// A function that is to become one phase, or several.
#[derive(Clone)]
pub struct Piece {
    /// What other pieces call it. If it is split, its first part has this label.
    pub label: Label,
    pub flat: Flat,
    pub stage: Stage,
    /// How many cuts in a row have made this piece, each because a larger one did not fit.
    pub(super) forced_cuts: u32,
    /// How often loops were distributed on the way to this piece.
    pub(super) distributions: u32,
}

impl Piece {
    pub fn whole_program(flat: Flat) -> Piece {
        Piece {
            label: Label::ENTRY,
            flat,
            stage: Stage::Inlined,
            forced_cuts: 0,
            distributions: 0,
        }
    }

    /// Returns the same piece, once the passes have made `flat` of it.
    pub fn advanced(&self, flat: Flat, stage: Stage) -> Piece {
        Piece {
            flat,
            stage,
            ..*self
        }
    }

    /// Returns a piece of the same program, at the same stage.
    pub(super) fn sibling(&self, label: Label, function: Function) -> Piece {
        let flat = Flat {
            function,
            tables: self.flat.tables.clone(),
            notes: self.flat.notes.clone(),
            call_chains: self.flat.call_chains.clone(),
            loops: self.flat.loops.clone(),
            signature: self.flat.signature.clone(),
            span: self.flat.span,
        };
        Piece {
            label,
            flat,
            ..*self
        }
    }

    /// Estimates the greatest share that it takes of any resource, with one copy of each loop.
    pub fn share_of_fabric(&self, costs: Costs) -> f64 {
        let body = &self.flat.function.body;
        Resources::of_region(body, &Definitions::of(body)).share_of(costs.resources())
    }

    /// Counts the instructions of its body that are loops or hold one.
    pub fn nest_count(&self) -> usize {
        let insts = self.flat.function.body.insts.iter();
        insts.filter(|inst| inst.is_or_holds_loop()).count()
    }
}

/// Where to split a function. Every instruction around one that it names is opened.
#[derive(Default)]
pub struct Plan {
    /// A phase ends after each of these.
    pub(super) cuts: FxHashSet<InstId>,
    pub(super) opened: FxHashSet<InstId>,
}

impl Plan {
    pub(super) fn add(&mut self, other: &Plan) {
        self.cuts.extend(&other.cuts);
        self.opened.extend(&other.opened);
    }
}

/// Gives out the labels and the slots of one program.
#[derive(Default)]
pub struct Names {
    latest_label: usize,
    slots: usize,
    /// For each piece that did nothing but name the next, that next one.
    forwards: FxHashMap<Label, Label>,
}

impl Names {
    /// Returns names that differ from the slots that `function` reads.
    pub(super) fn after(function: &Function) -> Names {
        let mut names = Names::default();
        function.body.visit(&mut |inst| {
            if let Op::Kept(slot) = inst.op {
                names.slots = names.slots.max(slot.index() + 1);
            }
        });
        names
    }

    pub(super) fn label(&mut self) -> Label {
        self.latest_label += 1;
        Label::new(self.latest_label)
    }

    pub(super) fn slot(&mut self) -> Slot {
        self.slots += 1;
        Slot::new(self.slots - 1)
    }

    pub(super) fn forward(&mut self, empty: Label, next: Label) {
        self.forwards.insert(empty, next);
    }

    /// Returns the label that stands for one whose piece was left out.
    pub fn forwarded(&self, label: Label) -> Option<Label> {
        self.forwards.get(&label).copied()
    }
}
