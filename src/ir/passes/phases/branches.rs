//! Flattens the large branches in a loop's body, so that the body can be cut inside them. This is
//! if-conversion, in which only the code that has an effect stays under a condition.
//!
//! ```text
//! y = if c {                      x = f(p)
//!     x = f(p);                   w = if c { a[x] } else { 0 }
//!     g(a[x])               =>    z = g(w)
//! } else { 0 }                    y = select c, z, 0
//! ```
//!
//! Always legal: what may raise or uses memory runs under the same conditions, in the same order.
//! The pure code now runs in any case, but its results are only selected where it ran before.

use cranelift_entity::SecondaryMap;

use super::cutting::leads_to_access;
use crate::base::value::Operation::{And, Not};
use crate::ir::analysis::Definitions;
use crate::ir::copy::Renaming;
use crate::ir::passes::resources::Resources;
use crate::ir::rewrite::edit;
use crate::ir::{Builder, Function, Inst, Op, Region, Value};

/// A branch is large if it takes more than this share of the fabric.
const LARGE_SHARE: f64 = 0.4;

/// Flattens the branches that stand directly in the loops of a function's body.
pub fn flatten_large_branches(function: &mut Function, budget: Resources) {
    let definitions = Definitions::of(&function.body);
    let uses = function.body.use_counts();
    edit(function, |builder, body| {
        let mut flattener = Flattener {
            builder,
            definitions,
            uses,
            budget,
        };
        for inst in body.insts.iter_mut().filter(|inst| inst.op.is_loop()) {
            flattener.loop_body(inst.body_mut());
        }
    });
}

struct Flattener<'a> {
    builder: &'a mut Builder,
    definitions: Definitions,
    /// The uses of each value, but for those in the small branches so far.
    uses: SecondaryMap<Value, u32>,
    budget: Resources,
}

impl Flattener<'_> {
    fn loop_body(&mut self, body: &mut Region) {
        for inst in self.builder.reopen(body) {
            if self.is_large_branch(&inst) {
                self.branch(inst, None);
            } else {
                self.builder.push(inst);
            }
        }
        self.builder.close_into(body);
    }

    fn share(&self, inst: &Inst) -> f64 {
        Resources::of_inst(inst, &self.definitions).share_of(self.budget)
    }

    fn is_large_branch(&self, inst: &Inst) -> bool {
        inst.op == Op::If && self.share(inst) > LARGE_SHARE
    }

    /// Adds the code of a branch that is reached if `guard` holds, or always if there is none.
    fn branch(&mut self, mut inst: Inst, guard: Option<Value>) {
        let condition = inst.as_branch().expect("it is a branch").condition();
        let [then_arm, else_arm] = inst.arms_mut().map(std::mem::take);
        self.builder.origin = inst.origin;
        let opposite = self.builder.compute(Not, &[condition]);
        for (insts, holds) in [(then_arm.insts, condition), (else_arm.insts, opposite)] {
            self.builder.origin = inst.origin;
            let guard = guard.map_or(holds, |outer| self.builder.compute(And, &[outer, holds]));
            self.arm(insts, guard);
        }

        self.builder.origin = inst.origin;
        let choices = then_arm.yields.iter().zip(&else_arm.yields);
        for (&result, (&if_true, &if_false)) in inst.results.iter().zip(choices) {
            let args = [condition, if_true, if_false];
            let select = self.builder.new_inst(Op::Select, &args, &[result]);
            self.builder.push(select);
        }
    }

    fn arm(&mut self, insts: Vec<Inst>, guard: Value) {
        let stays_with_next = leads_to_access(&insts);
        // The instructions that are to share one small branch.
        let mut guarded: Vec<Inst> = Vec::new();
        for (inst, stays_with_next) in insts.into_iter().zip(stays_with_next) {
            if self.is_large_branch(&inst) {
                self.add_guarded(std::mem::take(&mut guarded), guard);
                self.branch(inst, Some(guard));
            } else if guarded.is_empty() && self.definitions.is_pure(&inst) {
                self.builder.push(inst);
            } else {
                guarded.push(inst);
                if !stays_with_next {
                    self.add_guarded(std::mem::take(&mut guarded), guard);
                }
            }
        }
        self.add_guarded(guarded, guard);
    }

    /// Adds a branch that runs `insts` if `guard` holds, and else gives zeros for their results.
    fn add_guarded(&mut self, insts: Vec<Inst>, guard: Value) {
        let Some(first) = insts.first() else {
            return;
        };
        let builder = &mut *self.builder;
        builder.origin = first.origin.span.into();
        let mut renaming = Renaming::default();
        let mut used_outside: Vec<Value> = Vec::new();
        for inst in &insts {
            inst.each_use(&mut |value| self.uses[value] -= 1);
            used_outside.extend(&inst.results);
        }
        used_outside.retain(|&value| self.uses[value] > 0);

        let taken = builder.region(|builder| {
            for inst in &insts {
                builder.add_copy(inst, &mut renaming);
            }
            renaming.get_all(&used_outside)
        });
        let types = builder.types_of(&used_outside);
        let skipped = builder.region(|builder| types.iter().map(|&ty| builder.zero(ty)).collect());
        let branch = builder.new_inst(Op::If, &[guard], &used_outside);
        let regions = vec![taken, skipped];
        builder.push(Inst { regions, ..branch });
    }
}
