//! Chooses the values that a piece computes again, although an earlier piece has them.
//!
//! A kept word is only a symbol to the analyses. If `n - 1` were kept beside `n`, a loop up to the
//! one would no longer be known to stay below the other. So a piece repeats the little arithmetic
//! that leads to its loops' ranges, its tests and the indices of the arrays that it writes.
//!
//! It repeats the checks of its indices too. The host can supply a value for a load only if the
//! check that fails is in the same phase.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::blocks::Block;
use super::facts::Facts;
use crate::base::value::Check;
use crate::ir::analysis::affine::compares;
use crate::ir::analysis::{Definitions, Interval, Root};
use crate::ir::{Inst, Op, Value};

/// The most operations that are repeated for one value.
const MOST_OPERATIONS: u32 = 12;

/// How a value could be computed again.
#[derive(Clone, Copy, Default)]
struct Recipe {
    /// It is 0 if the value cannot be.
    operations: u32,
    has_check: bool,
}

#[derive(Default)]
pub struct Recipes {
    of: SecondaryMap<Value, Recipe>,
    definitions: Definitions,
}

impl Recipes {
    pub fn of(blocks: &[Block], facts: &Facts) -> Recipes {
        let insts = || blocks.iter().flat_map(|block| &block.insts);
        let mut recipes = Recipes::default();
        let mut compared: FxHashSet<Value> = FxHashSet::default();
        for outer in insts() {
            outer.visit(&mut |inst| {
                recipes.definitions.record(inst);
                if compares(inst) {
                    compared.extend(&inst.args);
                }
            });
        }
        for inst in insts() {
            if recipes.may_repeat(inst, &compared, facts) {
                recipes.add(inst);
            }
        }
        recipes
    }

    /// A value that may wrap and is compared must stay a symbol, as `affine::Forms` explains.
    fn may_repeat(&self, inst: &Inst, compared: &FxHashSet<Value>, facts: &Facts) -> bool {
        let Op::Scalar(op) = inst.op else {
            return inst.op == Op::Check(Check::INDEX);
        };
        let is_arithmetic = op.ty.is_integer() && op.result_type().is_integer();
        if !is_arithmetic || !self.definitions.is_pure(inst) {
            return false;
        }
        let may_wrap = facts.intervals[inst.result()] == Interval::of_type(op.result_type());
        !(may_wrap && compared.contains(&inst.result()))
    }

    fn add(&mut self, inst: &Inst) {
        let mut recipe = Recipe {
            operations: 1,
            has_check: matches!(inst.op, Op::Check(_)),
        };
        for &arg in &inst.args {
            recipe.operations += self.of[arg].operations;
            recipe.has_check |= self.of[arg].has_check;
        }
        if recipe.operations <= MOST_OPERATIONS {
            self.of[inst.result()] = recipe;
        }
    }

    /// Returns the values that a block with these instructions should not take from a slot.
    pub fn chosen_for(&self, insts: &[Inst], facts: &Facts) -> FxHashSet<Value> {
        let mut indices = Vec::new();
        for outer in insts {
            outer.visit(&mut |inst| indices.extend(inst.as_access().map(|it| it.index())));
        }
        let mut chosen = self.operands_behind(indices);
        chosen.retain(|&value| self.of[value].has_check);
        if insts.iter().any(Inst::is_or_holds_loop) {
            chosen.extend(self.operands_behind(analysed_values(insts, facts)));
        }
        chosen.retain(|&value| self.of[value].operations > 0);
        chosen
    }

    /// Returns `values`, and all that expressions compute them from.
    fn operands_behind(&self, mut values: Vec<Value>) -> FxHashSet<Value> {
        let mut found = FxHashSet::default();
        while let Some(value) = values.pop() {
            let is_expression = self.definitions.op(value).is_some_and(Op::is_expression);
            if found.insert(value) && is_expression {
                values.extend(self.definitions.args(value));
            }
        }
        found
    }
}

/// Returns the values whose forms the analysis of loop nests reads.
fn analysed_values(insts: &[Inst], facts: &Facts) -> Vec<Value> {
    let mut values: Vec<Value> = Vec::new();
    let mut written: FxHashSet<Root> = FxHashSet::default();
    let mut accesses = Vec::new();
    for outer in insts.iter().filter(|inst| inst.is_or_holds_loop()) {
        outer.visit(&mut |inst| {
            if compares(inst) || inst.as_check().is_some() {
                values.extend(&inst.args);
            }
            if let Some(access) = inst.as_access() {
                if access.writes() {
                    written.extend(facts.roots.of(access.base()));
                }
                accesses.push(access);
            }
        });
    }
    for access in accesses {
        let roots = facts.roots.of(access.base());
        if roots.iter().any(|root| written.contains(root)) {
            values.push(access.index());
        }
    }
    values
}
