//! Index-set splitting at a branch: cuts a loop in two where a test of its counter changes.
//!
//! ```text
//! for i in 0..n {                                     for i in 0..min(12, n) { w[i] = s[i]; }
//!     w[i] = if i < 12 { s[i] } else { w[i - 4] }  =>  for i in 12..n { w[i] = w[i - 4]; }
//! }
//! ```
//!
//! The second loop's accesses are now unconditional, so `carry` can take its recurrence out of
//! memory. Only innermost loops that carry a dependence are split, since others lose nothing by a
//! branch.
//!
//! Always legal, since the iterations keep their order.

use super::calculator::Calculator;
use crate::base::value::Operation::{Ge, Gt, Le, Lt, Max, Min};
use crate::base::value::{Counting, ScalarType, Signature};
use crate::ir::analysis::Linear;
use crate::ir::analysis::affine::{Forms, Nest};
use crate::ir::copy::Renaming;
use crate::ir::passes::remarks::{Remarks, Transformation};
use crate::ir::rewrite::{Rewrite, rewrite};
use crate::ir::{Builder, ForLoop, Function, Inst, LoopRange, Value};

pub fn split_at_branches(function: &mut Function, signature: &Signature, remarks: &mut Remarks) {
    let has_branch = |inst: &Inst| {
        let mut body = inst.as_for().into_iter().flat_map(|it| &it.body().insts);
        body.any(|inner| inner.as_branch().is_some())
    };
    if !function.body.any(&has_branch) {
        return;
    }
    let forms = Forms::new(function, signature);
    // The forms know only the old results of a loop, and a later loop's point may use one.
    let mut renaming = Renaming::default();
    rewrite(function, |builder, inst| {
        let Some(split) = Split::of(&inst, &forms) else {
            return Rewrite::Keep(inst);
        };
        let span = inst.origin.span;
        let name = remarks.loop_name(span);
        let message = format!("split {name} where its branch changes sides");
        remarks.did(span, Transformation::SplitAtBranch, message);
        let results = split.add(builder);
        renaming.insert_all(&inst.results, &results);
        Rewrite::Replace(results)
    });
    renaming.apply_in(&mut function.body);
}

struct Split<'a> {
    for_loop: ForLoop<'a>,
    condition: Value,
    /// The first counter of the second loop.
    point: Linear,
    /// The condition's value in the first loop.
    holds_first: bool,
}

impl<'a> Split<'a> {
    fn of(inst: &'a Inst, forms: &Forms) -> Option<Split<'a>> {
        let for_loop = inst.as_for()?;
        let counts_up = for_loop.counting() == Counting::INDICES
            && forms.definitions.constant(for_loop.step()) == Some(1);
        let is_innermost = forms.accesses.loops.is_innermost(for_loop.id());
        if !counts_up || !is_innermost || for_loop.info().copies.is_some() {
            return None;
        }
        let mut branches = for_loop.body().insts.iter().filter_map(Inst::as_branch);
        let split = branches.find_map(|it| Split::at(for_loop, it.condition(), forms))?;
        let nest = Nest::of(inst, forms)?;
        (!nest.outer_dependences(forms).is_empty()).then_some(split)
    }

    fn at(for_loop: ForLoop<'a>, condition: Value, forms: &Forms) -> Option<Split<'a>> {
        let operands = forms.comparison(condition)?;
        let excess = operands.left.minus(&operands.right);
        // The condition holds where this sum is not negative.
        let margin = match forms.definitions.binary(condition)?.op.operation {
            Ge => excess,
            Gt => excess.offset(-1),
            Le => excess.times(-1),
            Lt => excess.times(-1).offset(-1),
            _ => return None,
        };
        let counter = for_loop.counter();
        let factor = margin.factor(counter);
        let rest = margin.plus_scaled(-factor, &Linear::of(counter));
        let point = match factor {
            1 => rest.times(-1),
            -1 => rest.offset(1),
            _ => return None,
        };
        let is_invariant = point.all_values(|value| forms.is_outside(value, for_loop.id()));
        let fits = point
            .bounds(|value| forms.intervals[value])
            .fits(ScalarType::I64);
        (is_invariant && fits).then_some(Split {
            for_loop,
            condition,
            point,
            holds_first: factor < 0,
        })
    }

    /// Adds both loops, and returns the final state.
    fn add(&self, builder: &mut Builder) -> Vec<Value> {
        let range = self.for_loop.range();
        let point = Calculator::default().sum(builder, &self.point);
        let end = builder.compute(Min, &[range.end, point]);
        let start = builder.compute(Max, &[range.start, point]);
        let first_state = self.for_loop.first_state();
        let state = self.add_part(
            builder,
            LoopRange { end, ..range },
            first_state,
            self.holds_first,
        );
        self.add_part(
            builder,
            LoopRange { start, ..range },
            &state,
            !self.holds_first,
        )
    }

    fn add_part(
        &self,
        builder: &mut Builder,
        range: LoopRange,
        state: &[Value],
        holds: bool,
    ) -> Vec<Value> {
        let body = self.for_loop.body();
        let outcome = builder.constant(ScalarType::Bool, holds.into());
        builder.for_loop(
            self.for_loop.info(),
            range,
            state,
            |builder, counter, state| {
                let mut renaming = Renaming::default();
                renaming.insert_all(&body.params, &[&[counter], state].concat());
                for inst in &body.insts {
                    builder.add_copy(inst, &mut renaming);
                    renaming.insert(self.condition, outcome);
                }
                renaming.get_all(&body.yields)
            },
        )
    }
}
