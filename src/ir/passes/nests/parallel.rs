//! Marks each loop that carries no dependence as parallel, as if the source had said `par`.
//!
//! ```text
//! for i in k + 1..n { a[i][k] /= a[k][k]; }    =>    par for i in k + 1..n { … }
//! ```
//!
//! Its iterations then need no tokens between them, and it may get lanes.

use crate::base::value::Signature;
use crate::ir::analysis::affine::{Forms, Nest};
use crate::ir::rewrite::{Rewrite, rewrite};
use crate::ir::{Function, Inst, LoopInfo, Op};

pub fn mark_parallel_loops(function: &mut Function, signature: &Signature) {
    let writes = |inst: &Inst| inst.as_plain_store().is_some();
    let is_candidate = |inst: &Inst| {
        // On a loop with a count, the mark would turn unrolling into lanes.
        let may_mark = |info: LoopInfo| !info.parallel && info.unroll_factor().is_none();
        inst.as_for().is_some_and(|it| may_mark(it.info())) && inst.any(&writes)
    };
    if !function.body.any(&is_candidate) {
        return;
    }
    let forms = Forms::new(function, signature);
    rewrite(function, |_, mut inst| {
        if let Op::For(info) = inst.op
            && is_candidate(&inst)
            && let Some(nest) = Nest::of(&inst, &forms)
            && nest.outer_dependences(&forms).is_empty()
        {
            let parallel = true;
            inst.op = Op::For(LoopInfo { parallel, ..info });
        }
        Rewrite::Keep(inst)
    });
}
