//! Places the arrays whose memory is chosen at run time, in one heap that they all share.
//!
//! ```text
//!                                   top = address of the heap; limit = top + its size
//! a, n = reserve.u8 big      =>     a = place top;  n = check(big <= limit - top)
//! b, m = reserve.u8 little          b = place top + n;  m = check(little <= limit - (top + n))
//! ```
//!
//! The heap is used from both ends, and the free memory lies between `top` and `limit`:
//!
//! ```text
//! | a stack of arrays -> | free memory | <- pools of the arrays that loops carry |
//!                       top          limit
//! ```
//!
//! - Most arrays are pushed on the stack. They are popped when they are dead, and at the latest
//!   when the iteration that made them ends.
//! - An array that a loop carries outlives its iteration, so it takes a slot of a *pool*. The pool
//!   has one slot more than there can be arrays alive in it, so one is always free.
//!
//! `top` and `limit` are ordinary SSA values, so allocating takes arithmetic but no memory port.
//!
//! Invariant: arrays of different sites never need a token between them, although they may use the
//! same bytes in turn. A popped array is *released*: the lowered `top` arrives only after the
//! array's last access, and every later address is computed from that `top`.
//!
//! `sites` finds each array's lifetime, `blocks` builds the code for one allocation, and `thread`
//! takes `top` and `limit` through the function. No later pass may copy code, because a release
//! names its array directly.
//!
//! A program of several phases is threaded twice. Before it is split, `place_across_phases` places
//! the arrays that may outlive a phase. The *private* arrays, which live and die inside one loop of
//! one phase, are placed with the rest of that phase, so that each lane still gets its own. Such a
//! loop borrows all the free memory, and has given it back before anything else is allocated.

mod blocks;
mod sites;
mod thread;

use rustc_hash::FxHashSet;

use self::sites::{Sites, is_site};
use self::thread::thread_heap;
use super::dead::remove_dead_code;
use crate::ir::rewrite::{Rewrite, edit, rewrite};
use crate::ir::{Function, Inst, InstId, Op, Type, Value};

pub fn place_in_heap(function: &mut Function) {
    if function.body.any(&is_site) {
        thread(function, &FxHashSet::default());
    }
    // A load that is to run in vain needs its array's length, so those annotations stay for now.
    let mut loaded_bases: FxHashSet<Value> = FxHashSet::default();
    function
        .body
        .visit(&mut |inst| loaded_bases.extend(inst.as_plain_load().map(|it| it.base())));
    remove_annotations(function, |base| loaded_bases.contains(&base));
}

/// Removes the heap's annotations, which keep their operands alive. The length of a base stays if
/// it `is_wanted`.
pub fn remove_annotations(function: &mut Function, is_wanted: impl Fn(Value) -> bool) {
    if !function
        .body
        .any(&|inst| matches!(inst.op, Op::Length | Op::FreeMemory))
    {
        return;
    }
    rewrite(function, |_, inst| match inst.op {
        Op::Length if is_wanted(inst.args[0]) => Rewrite::Keep(inst),
        Op::Length | Op::FreeMemory => Rewrite::Replace(Vec::new()),
        _ => Rewrite::Keep(inst),
    });
    // A release that no allocation follows would still cost tokens.
    remove_dead_code(function);
}

/// Places all arrays but the private ones. The `opened` loops will be spread over several phases.
pub fn place_across_phases(function: &mut Function, opened: &FxHashSet<InstId>) {
    if !function.body.any(&is_site) {
        return;
    }
    let mut private_loops = FxHashSet::default();
    function.body.visit(&mut |inst| {
        if !opened.contains(&inst.id) && holds_only_private_arrays(function, inst) {
            private_loops.insert(inst.id);
        }
    });
    thread(function, &private_loops);
    remove_dead_code(function);
    replace_releases_with_fences(function);
}

/// Returns false for code with an array that has its address already. Two copies of that array
/// would share bytes, with no token between their accesses.
pub fn may_be_copied(inst: &Inst) -> bool {
    !inst.any(&|inner| inner.op == Op::Place)
}

fn thread(function: &mut Function, private_loops: &FxHashSet<InstId>) {
    let sites = Sites::of(function, private_loops);
    edit(function, |builder, body| {
        thread_heap(builder, body, &sites, private_loops)
    });
}

/// Returns whether `inst` is a loop that makes arrays, and hands no base to the code after it.
fn holds_only_private_arrays(function: &Function, inst: &Inst) -> bool {
    let is_base = |&value: &Value| function.types[value] == Type::Base;
    let stores_base = |inner: &Inst| {
        let store = inner.as_plain_store();
        store.is_some_and(|store| is_base(&store.value()))
    };
    inst.op.is_loop()
        && inst.any(&is_site)
        && !inst.results.iter().any(is_base)
        && !inst.any(&stores_base)
}

/// A fence names no array, so it may end up in any phase, and later passes may copy it. One fence
/// serves all the releases that stand together.
fn replace_releases_with_fences(function: &mut Function) {
    let mut fence_before: Option<Value> = None;
    rewrite(function, |builder, inst| {
        if !matches!(inst.op, Op::Release { .. }) {
            fence_before = None;
            return Rewrite::Keep(inst);
        }
        let add_fence = || builder.simple(Op::Fence, &[], Type::Token);
        Rewrite::Replace(vec![*fence_before.get_or_insert_with(add_fence)])
    });
}
