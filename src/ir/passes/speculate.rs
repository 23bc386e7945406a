//! Moves arithmetic from the body of a `While` into its header, where it runs beside the test and not after it.
//!
//! That shortens the loop's recurrence. The price is one needless result at the end, so only what cannot raise moves.

use rustc_hash::FxHashSet;

use crate::ir::analysis::Definitions;
use crate::ir::walk::{keep, rewrite};
use crate::ir::{Function, Inst, Op, Value};

pub fn speculate(function: &mut Function) {
    let definitions = Definitions::of(&function.body);
    rewrite(function, &mut |builder, mut inst| {
        if let (Op::While, [header, body]) = (inst.op, &mut inst.regions[..]) {
            // State that the test does not read is not on its recurrence, and is cheaper where it is.
            let mut late: FxHashSet<Value> = header.params.iter().copied().collect();
            header
                .insts
                .iter()
                .for_each(|inner| inner.each_use(&mut |value| _ = late.remove(&value)));
            let is_early = |inner: &mut Inst| {
                let is_early =
                    definitions.is_pure(inner) && !inner.args.iter().any(|arg| late.contains(arg));
                late.extend(inner.results.iter().filter(|_| !is_early));
                is_early
            };
            header.insts.extend(body.insts.extract_if(.., is_early));
        }
        keep(builder, inst)
    });
}
