//! Blocking for forward substitution and its like, where each sum needs all the earlier results.
//!
//! ```text
//! for i in 0..n {                           for b in 0..n step 16 {
//!     x[i] = sum over j in 0..i     =>          for i in b..b + 16 {
//!         of l[i][j] × x[j]                         x[i] = sum over j in 0..b, then j in b..i
//! }                                         } }
//! ```
//!
//! The sums over `0..b` need only earlier blocks, so `distribute` can give them a parallel loop of
//! their own. What stays sequential is a small triangle in each block.
//!
//! Always legal, since every iteration keeps its order. It is done only where each dependence that
//! the outer loop carries ends in that triangle, or after the inner loop.

use crate::base::value::Operation::Max;
use crate::base::value::Signature;
use crate::ir::analysis::Linear;
use crate::ir::analysis::affine::{Forms, Nest, later};
use crate::ir::copy::Renaming;
use crate::ir::passes::iterations::{counts_up_moderately, in_strips};
use crate::ir::passes::remarks::{Remarks, Transformation};
use crate::ir::rewrite::{Rewrite, rewrite};
use crate::ir::{Builder, ForLoop, Function, Inst, LoopRange, Value};

/// A longer block has more sums to overlap, but a larger triangle.
const BLOCK: u64 = 16;

pub fn block_triangles(function: &mut Function, signature: &Signature, remarks: &mut Remarks) {
    if !function.body.any(&|inst| loops_of(inst).is_some()) {
        return;
    }
    let forms = Forms::new(function, signature);
    rewrite(function, |builder, inst| {
        let Some(triangle) = Triangle::of(&inst, &forms) else {
            return Rewrite::Keep(inst);
        };
        let name = remarks.loop_name(inst.origin.span);
        let message = format!("ran {name} in blocks of {BLOCK}, whose sums start side by side");
        remarks.did(inst.origin.span, Transformation::BlockTriangle, message);
        triangle.add(builder);
        Rewrite::Replace(Vec::new())
    });
}

/// Returns a loop without state, and the only loop inside it.
fn loops_of(inst: &Inst) -> Option<[ForLoop<'_>; 2]> {
    let outer = inst.as_for()?;
    let inner = outer.body().insts.iter().find_map(Inst::as_for)?;
    let is_alone = outer.body().count(|it| it.op.is_loop()) == 1;
    let is_free = [outer, inner].iter().all(|it| it.info().copies.is_none());
    (is_alone && is_free && outer.state_params().is_empty()).then_some([outer, inner])
}

struct Triangle<'a> {
    outer: ForLoop<'a>,
    inner: ForLoop<'a>,
    /// The inner loop ends this far beyond the outer counter.
    overhang: i128,
}

impl<'a> Triangle<'a> {
    fn of(inst: &'a Inst, forms: &Forms) -> Option<Triangle<'a>> {
        let [outer, inner] = loops_of(inst)?;
        let counts_up = [outer, inner]
            .iter()
            .all(|&it| counts_up_moderately(it, &forms.intervals));
        if !counts_up || !forms.is_outside(inner.start(), outer.id()) {
            return None;
        }
        let nest = Nest::of(inst, forms).filter(|it| it.checks.is_empty())?;
        let (row, column) = (Linear::of(outer.counter()), inner.counter());
        let below_diagonal = row.minus(&Linear::of(column));
        let mut bounds = nest.loops[1].constraints.iter();
        let overhang = bounds.find_map(|it| it.minus(&below_diagonal).as_constant())? + 1;

        let in_triangle = Linear::of(later(column)).minus(&row).offset(-overhang);
        let is_inner = |reference: usize| nest.references[reference].loops.len() == 2;
        let first_inner = (0..nest.references.len()).find(|&it| is_inner(it))?;
        let dependences = nest.outer_dependences(forms);
        let ends_late = dependences.iter().all(|dependence| {
            if is_inner(dependence.sink) {
                dependence.system.implies(&in_triangle)
            } else {
                dependence.sink > first_inner
            }
        });
        let is_useful = ends_late && !dependences.is_empty() && overhang.abs() <= 1;
        is_useful.then_some(Triangle {
            outer,
            inner,
            overhang,
        })
    }

    fn add(&self, builder: &mut Builder) {
        let info = self.outer.info();
        in_strips(
            builder,
            info,
            self.outer.range(),
            BLOCK,
            |builder, block| {
                let corner = builder.offset(block.start, self.overhang);
                builder.for_loop(info, block, &[], |builder, counter, _| {
                    self.add_row(builder, counter, corner);
                    Vec::new()
                });
            },
        );
    }

    /// Adds the outer loop's body, with the inner loop cut in two at `corner`.
    fn add_row(&self, builder: &mut Builder, counter: Value, corner: Value) {
        let mut renaming = Renaming::default();
        renaming.insert(self.outer.counter(), counter);
        for inst in &self.outer.body().insts {
            if inst.as_for().is_none() {
                builder.add_copy(inst, &mut renaming);
                continue;
            }
            let mut rectangle = inst.clone();
            rectangle.set_range(LoopRange {
                end: corner,
                ..self.inner.range()
            });
            builder.add_copy(&rectangle, &mut renaming);

            let mut triangle = inst.clone();
            let start = builder.compute(Max, &[self.inner.start(), corner]);
            triangle.set_range(LoopRange {
                start,
                ..self.inner.range()
            });
            for (position, &partial) in renaming.get_all(&inst.results).iter().enumerate() {
                triangle.set_first_state(position, partial);
            }
            builder.add_copy(&triangle, &mut renaming);
        }
    }
}
