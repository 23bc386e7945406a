//! Marks each short innermost loop with a constant range, so that `unroll` lays it out whole.
//!
//! ```text
//! for k in 0..3 { … }    =>    unroll(3) for k in 0..3 { … }
//! ```
//!
//! Unrolling is always legal. This pass only judges whether it pays.

use super::iterations::known_trips;
use crate::base::value::Signature;
use crate::ir::analysis::{Accesses, Intervals, Ranges};
use crate::ir::rewrite::{Rewrite, rewrite};
use crate::ir::{ForLoop, Function, Inst, LoopInfo, Op};

const MOST_TRIPS: u64 = 16;
/// The limit for all copies of the body together.
const MOST_INSTRUCTIONS: u64 = 100;

/// Returns whether it marked any loop.
pub fn mark_short_loops(function: &mut Function, signature: &Signature) -> bool {
    let intervals = Ranges::intervals(function, signature);
    let is_par = |inst: &Inst| inst.as_for().is_some_and(|it| it.info().parallel);
    let accesses = function
        .body
        .any(&is_par)
        .then(|| Accesses::new(function, signature));
    let mut found = false;
    rewrite(function, |_, mut inst| {
        if let Some(for_loop) = inst.as_for()
            && let Some(trips) = trips_if_short(for_loop, &intervals, accesses.as_ref())
        {
            inst.op = Op::For(LoopInfo {
                parallel: false,
                copies: Some(trips),
                ..for_loop.info()
            });
            found = true;
        }
        Rewrite::Keep(inst)
    });
    found
}

/// `accesses` is there whenever the function has a `par` loop.
fn trips_if_short(
    for_loop: ForLoop,
    intervals: &Intervals,
    accesses: Option<&Accesses>,
) -> Option<u32> {
    let body = for_loop.body();
    let trips = known_trips(for_loop, intervals)?;
    if for_loop.info().copies.is_some() || !(2..=MOST_TRIPS).contains(&trips) {
        return None;
    }
    if trips * body.size() as u64 > MOST_INSTRUCTIONS || body.any(&|inst| inst.op.is_loop()) {
        return None;
    }
    // Once the loop is gone, so is a `par`'s promise that its writes need no order.
    if for_loop.info().parallel && !accesses?.has_independent_iterations(for_loop.id()) {
        return None;
    }
    Some(trips as u32)
}
