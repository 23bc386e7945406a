//! Interchange for factorisations: goes through a triangle by columns, and not by rows.
//!
//! ```text
//! for i in 0..n {                              for j in 0..n {
//!     for j in 0..i { element(i, j); }   =>        rest(j);
//!     rest(i);                                     for i in j + 1..n { element(i, j); }
//! }                                            }
//! ```
//!
//! In a Cholesky or an LU factorisation, each element of a row needs those to its left, but the
//! elements of a column are independent. So the inner loop becomes a parallel one.
//!
//! Legal when nothing in the nest can raise, and whatever an element depends on in an earlier row
//! is not in a later column. `rest(i)` counts as being in the column `i`.

use crate::base::value::Signature;
use crate::ir::analysis::Linear;
use crate::ir::analysis::affine::{Dependence, Forms, Nest, later};
use crate::ir::copy::Renaming;
use crate::ir::passes::iterations::counts_up_moderately;
use crate::ir::passes::remarks::{Remarks, Transformation};
use crate::ir::rewrite::{Rewrite, rewrite};
use crate::ir::{Builder, ForLoop, Function, Inst, LoopInfo, LoopRange};

pub fn go_by_columns(function: &mut Function, signature: &Signature, remarks: &mut Remarks) {
    if !function.body.any(&|inst| Triangle::of(inst).is_some()) {
        return;
    }
    let forms = Forms::new(function, signature);
    // The forms know nothing of a changed nest, so the triangles are chosen first.
    let mut chosen = Vec::new();
    function.body.visit(&mut |inst| {
        if Triangle::of(inst).is_some_and(|it| it.has_independent_columns(&forms)) {
            chosen.push(inst.id);
        }
    });
    rewrite(function, |builder, inst| {
        let Some(triangle) = Triangle::of(&inst).filter(|_| chosen.contains(&inst.id)) else {
            return Rewrite::Keep(inst);
        };
        let name = remarks.loop_name(triangle.inner_inst.origin.span);
        let message = format!("put {name} outside, and went through the triangle by columns");
        remarks.did(inst.origin.span, Transformation::Interchange, message);
        triangle.add(builder);
        Rewrite::Replace(Vec::new())
    });
}

struct Triangle<'a> {
    outer_inst: &'a Inst,
    inner_inst: &'a Inst,
    outer: ForLoop<'a>,
    inner: ForLoop<'a>,
    /// What the outer loop does before the inner one, and after it.
    before: &'a [Inst],
    rest: &'a [Inst],
}

impl<'a> Triangle<'a> {
    /// Matches the shape. An element must have a loop of its own, or the gain would be small.
    fn of(outer_inst: &'a Inst) -> Option<Triangle<'a>> {
        let outer = outer_inst.as_for()?;
        let insts = &outer.body().insts;
        let position = insts.iter().position(|it| !it.op.is_expression())?;
        let inner_inst = &insts[position];
        let inner = inner_inst.as_for().filter(|_| inner_inst.holds_loop())?;
        let is_free = |it: &ForLoop| it.info().copies.is_none() && it.state_params().is_empty();
        let is_triangle = inner.start() == outer.start() && inner.end() == outer.counter();
        let fits = is_triangle && !inner.counting().inclusive && [outer, inner].iter().all(is_free);
        fits.then_some(Triangle {
            outer_inst,
            inner_inst,
            outer,
            inner,
            before: &insts[..position],
            rest: &insts[position + 1..],
        })
    }

    fn has_independent_columns(&self, forms: &Forms) -> bool {
        let counts_up = |it: ForLoop| counts_up_moderately(it, &forms.intervals);
        let may_raise = self.outer_inst.any(&|it| forms.definitions.is_hazard(it));
        if may_raise || !counts_up(self.outer) || !counts_up(self.inner) {
            return false;
        }
        let Some(nest) = Nest::of(self.outer_inst, forms) else {
            return false;
        };
        let is_element = |reference: usize| nest.references[reference].loops.get(1) == Some(&1);
        let (row, column) = (Linear::of(self.outer.counter()), self.inner.counter());
        let sinks_column = Linear::of(later(column));
        let stays_in_order = |it: &Dependence| match (is_element(it.source), is_element(it.sink)) {
            (_, false) => true,
            (false, true) => it.system.implies(&sinks_column.minus(&row)),
            (true, true) => it
                .system
                .implies(&sinks_column.minus(&Linear::of(column)).offset(-1)),
        };
        let dependences = nest.dependences(forms);
        let is_sequential =
            |position: usize| dependences.iter().any(|it| it.carrier == Some(position));
        let mut across_rows = dependences.iter().filter(|it| it.carrier == Some(0));
        is_sequential(0) && is_sequential(1) && across_rows.all(stays_in_order)
    }

    /// Each new loop has as many iterations as the one whose origin it takes.
    fn add(&self, builder: &mut Builder) {
        let range = self.outer.range();
        let sequential = LoopInfo {
            parallel: false,
            ..self.outer.info()
        };
        builder.for_loop(sequential, range, &[], |builder, column, _| {
            let mut renaming = Renaming::default();
            renaming.insert(self.outer.counter(), column);
            for inst in self.before.iter().chain(self.rest) {
                builder.add_copy(inst, &mut renaming);
            }
            builder.origin = self.inner_inst.origin;
            let start = builder.offset(column, 1);
            builder.for_loop(
                sequential,
                LoopRange { start, ..range },
                &[],
                |builder, row, _| {
                    let mut renaming = Renaming::default();
                    renaming.insert(self.outer.counter(), row);
                    renaming.insert(self.inner.counter(), column);
                    for inst in self.before.iter().chain(&self.inner.body().insts) {
                        builder.add_copy(inst, &mut renaming);
                    }
                    Vec::new()
                },
            );
            Vec::new()
        });
    }
}
