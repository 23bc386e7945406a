//! Loop fusion: makes one loop of two innermost loops that follow each other over the same range,
//! and use an array in common.
//!
//! ```text
//! for i in 0..n { r[i] -= q[i]; }              loop s = 0 for i in 0..n {
//! loop s = 0 for i in 0..n { s + r[i] }   =>       r[i] -= q[i]; s + r[i]
//!                                              }
//! ```
//!
//! The second loop no longer waits for the first, and `reuse` can remove its loads. The pass
//! `fuse-loops` does the same for a fresh array, which then disappears.
//!
//! Legal when the loops share elements only in iterations with the same counter. Neither may carry
//! a dependence either, since that would hold the other one back.

use crate::base::value::Signature;
use crate::ir::analysis::affine::{Forms, Nest, Polynomial};
use crate::ir::copy::Renaming;
use crate::ir::passes::remarks::{Remarks, Transformation};
use crate::ir::rewrite::edit;
use crate::ir::{Builder, Function, Inst, LoopInfo, Op, Region};

/// Returns whether it fused any loops, in which case another run may fuse them further.
pub fn fuse_neighbours(
    function: &mut Function,
    signature: &Signature,
    remarks: &mut Remarks,
) -> bool {
    if function.body.count(is_candidate) < 2 {
        return false;
    }
    let forms = Forms::new(function, signature);
    let mut found = false;
    edit(function, |builder, body| {
        found = fuse_in(builder, body, &forms, remarks)
    });
    found
}

fn is_candidate(inst: &Inst) -> bool {
    let for_loop = inst.as_for().filter(|it| it.info().copies.is_none());
    for_loop.is_some() && !inst.holds_loop()
}

fn fuse_in(
    builder: &mut Builder,
    region: &mut Region,
    forms: &Forms,
    remarks: &mut Remarks,
) -> bool {
    let mut found = false;
    // The latest candidate, and the pure instructions since then, which stay before it.
    let mut waiting: Option<Inst> = None;
    for mut inst in builder.reopen(region) {
        for inner in &mut inst.regions {
            found |= fuse_in(builder, inner, forms, remarks);
        }
        if let Some(first) = waiting.take() {
            let mut is_independent = true;
            inst.each_use(&mut |value| is_independent &= !first.results.contains(&value));
            if is_independent && forms.definitions.is_pure(&inst) {
                builder.push(inst);
                waiting = Some(first);
                continue;
            }
            if is_independent && is_candidate(&inst) && should_fuse(&first, &inst, forms) {
                let names = [&first, &inst].map(|it| remarks.loop_name(it.origin.span));
                let message = format!("fused {} with {} after it", names[0], names[1]);
                remarks.did(first.origin.span, Transformation::Fuse, message);
                builder.note_fusion(inst.origin, first.origin);
                builder.push(fused(first, inst));
                found = true;
                continue;
            }
            builder.push(first);
        }
        if is_candidate(&inst) {
            waiting = Some(inst);
        } else {
            builder.push(inst);
        }
    }
    waiting.into_iter().for_each(|inst| builder.push(inst));
    builder.close_into(region);
    found
}

fn should_fuse(first: &Inst, second: &Inst, forms: &Forms) -> bool {
    let (Some(earlier), Some(later)) = (first.as_for(), second.as_for()) else {
        return false;
    };
    if earlier.range().values() != later.range().values() || earlier.counting() != later.counting()
    {
        return false;
    }
    let is_simple =
        |nest: &Nest| nest.checks.is_empty() && nest.outer_dependences(forms).is_empty();
    let nests = [first, second].map(|it| Nest::of(it, forms).filter(is_simple));
    let [Some(earlier_nest), Some(later_nest)] = nests else {
        return false;
    };
    let counter = earlier.counter();
    let as_earlier =
        |index: &Polynomial| index.renamed(|it| if it == later.counter() { counter } else { it });

    let mut shares_an_element = false;
    for a in &earlier_nest.references {
        for b in &later_nest.references {
            let [one, other] = [a, b].map(|reference| forms.accesses.of(reference.inst));
            let moves = |index: &Polynomial| {
                index
                    .stride(counter)
                    .as_constant()
                    .is_some_and(|it| it != 0)
            };
            let is_same_element = one.base == other.base
                && a.index.as_ref().is_some_and(moves)
                && a.index == b.index.as_ref().map(as_earlier);
            if is_same_element {
                shares_an_element = true;
            } else if forms.accesses.arrays_conflict(one, other) {
                return false;
            }
        }
    }
    shares_an_element
}

fn fused(mut first: Inst, mut second: Inst) -> Inst {
    let (Some(earlier), Some(later)) = (first.as_for(), second.as_for()) else {
        unreachable!("both instructions are loops");
    };
    let mut renaming = Renaming::default();
    renaming.insert(later.counter(), earlier.counter());
    // Neither loop carries a dependence through memory, be that proved or promised by a `par`.
    let info = LoopInfo {
        parallel: true,
        ..earlier.info()
    };
    renaming.apply_in(second.body_mut());
    for (state, &result) in second.states().zip(&second.results) {
        first.add_for_state(state, result);
    }
    first.body_mut().insts.append(&mut second.body_mut().insts);
    first.op = Op::For(info);
    first
}
