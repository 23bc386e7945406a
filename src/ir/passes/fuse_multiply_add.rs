//! Fuses a float multiplication with the addition that uses it, which saves a PE.
//!
//! ```text
//! a * b + c    =>    fma(a, b, c)
//! ```
//!
//! Legal only under `--fast-math`, because `fma` rounds once and not twice. The additions of
//! `std::math` stay as they are even then.

use rustc_hash::FxHashSet;

use crate::base::value::Operation::{Add, Fma, Mul};
use crate::ir::analysis::Definitions;
use crate::ir::rewrite::{Rewrite, rewrite};
use crate::ir::{Binary, Function, Op, Value};

pub fn fuse_multiply_adds(function: &mut Function) {
    let definitions = Definitions::of(&function.body);
    let uses = function.body.use_counts();
    // An addition to a loop's state is left alone, because a `reduce` does that more quickly.
    let mut state_updates: FxHashSet<[Value; 2]> = FxHashSet::default();
    function.body.visit(&mut |inst| {
        state_updates.extend(inst.states().map(|state| [state.param, state.next]));
    });

    rewrite(function, |_, mut inst| {
        if let Some(Binary { op, left, right }) = inst.as_binary()
            && op.operation == Add
            && op.ty.is_float()
            && !inst.origin.rounds_as_written
        {
            for (product, addend) in [(left, right), (right, left)] {
                if let Some((a, b)) = definitions.operands_of(product, Mul)
                    && uses[product] == 1
                    && !state_updates.contains(&[addend, inst.result()])
                {
                    // The result keeps its name, so the table of definitions stays valid.
                    inst.replace_op(Op::Scalar(Fma.on(op.ty)), &[a, b, addend]);
                    break;
                }
            }
        }
        Rewrite::Keep(inst)
    });
}
