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

mod blocks;
mod sites;
mod thread;

use self::sites::Sites;
use super::dead::remove_dead_code;
use crate::ir::Function;
use crate::ir::rewrite::edit;

pub fn place_in_heap(function: &mut Function) {
    if !function.body.any(&sites::is_site) {
        return;
    }
    let sites = Sites::of(function);
    edit(function, |builder, body| {
        thread::thread_heap(builder, body, &sites)
    });
    // A release that no allocation follows would still cost tokens.
    remove_dead_code(function);
}
