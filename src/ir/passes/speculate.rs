//! Moves arithmetic from the body of a `While` into its header, where it runs beside the loop's
//! test and not after it. That shortens the recurrence through the test.
//!
//! ```text
//! while |x| { yield x < n }          while |x| { y = x * 3; yield x < n }
//!           { yield x * 3 }     =>             { yield y }
//! ```
//!
//! Legal for pure instructions only, because the header runs once more than the body.

use rustc_hash::FxHashSet;

use crate::ir::analysis::Definitions;
use crate::ir::rewrite::{Rewrite, rewrite};
use crate::ir::{Function, Op, Pace, Region, Value};

pub fn speculate(function: &mut Function) {
    let definitions = Definitions::of(&function.body);
    rewrite(function, |_, mut inst| {
        if inst.op.is_while() && inst.op != Op::While(Pace::Fallback) {
            let [header, body] = inst.header_and_body_mut();
            move_into_header(header, body, &definitions);
        }
        Rewrite::Keep(inst)
    });
}

fn move_into_header(header: &mut Region, body: &mut Region, definitions: &Definitions) {
    // The values whose users stay in the body. State that the test does not read is one of them: it
    // is not on the test's recurrence, and it takes fewer operators to steer into the body alone.
    let mut staying: FxHashSet<Value> = header.params.iter().copied().collect();
    for inst in &header.insts {
        inst.each_use(&mut |value| {
            staying.remove(&value);
        });
    }
    for inst in std::mem::take(&mut body.insts) {
        if definitions.is_pure(&inst) && !inst.args.iter().any(|arg| staying.contains(arg)) {
            header.insts.push(inst);
        } else {
            staying.extend(inst.results.iter().copied());
            body.insts.push(inst);
        }
    }
}
