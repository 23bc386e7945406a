//! Decides whether a `scan` can hold an accumulation that the loop's body reads.
//!
//! ```text
//! loop k = 0 for x in a { if x > 0 { b[k] = x; k + 1 } else { k } }
//! ```
//!
//! A `carry` and an `add` take two cycles for each iteration, and a `scan` takes one. But a `scan`
//! sends `k` only together with taking the amount to add. So that amount must not wait for `k`, or
//! for anything that may wait for `k`.

use rustc_hash::FxHashSet;

use super::lowering::Lowering;
use super::scope::Scope;
use crate::base::value::ExceptionKind;
use crate::ir::{Accumulation, Op, Region, Value};
use crate::machine::operator::{LatencyKind, Operator};

impl Lowering<'_> {
    /// `region` is the code of the scope `body`, and has the accumulation.
    pub fn may_scan(&self, accumulation: Accumulation, region: &Region, body: Scope) -> bool {
        let Accumulation { op, operand } = accumulation;
        let takes_one_cycle = LatencyKind::of(op) == LatencyKind::Basic;
        if op.ty.is_float()
            || !takes_one_cycle
            || region.any(&|inst| !inst.regions.is_empty() && inst.op != Op::If)
        {
            return false;
        }
        let mut waiting: FxHashSet<Value> = FxHashSet::default();
        region.each_use(&mut |value| waiting.extend([value]));
        for inst in &region.insts {
            for value in inst.defined_values() {
                waiting.remove(&value);
            }
        }
        waiting.retain(|&value| !self.is_counted(value, body));

        let is_harmful = find_waiting(region, false, &mut waiting);
        !waiting.contains(&operand) && !is_harmful
    }

    /// Returns whether a value from outside the region is an invariant or a counter. A state
    /// variable that has not been opened yet counts as neither.
    fn is_counted(&self, value: Value, body: Scope) -> bool {
        let producer = self.homes[value].and_then(|home| home.signal.input().producer());
        let operator = producer.map(|output| self.graph.nodes[output.node].operator);
        let counts = matches!(operator, Some(Operator::Seq(_) | Operator::Stride(_)));
        counts || self.is_invariant(value, body)
    }
}

/// Adds to `waiting` the values of a region that need loop state. `is_waiting` says that the region
/// itself does. Returns whether something needs state that must not wait for the amount:
///
/// - a member of a load-store queue, since the amount may come from a later load of that queue;
/// - an `assert`, which must fail even if computing the amount raises.
fn find_waiting(region: &Region, is_waiting: bool, waiting: &mut FxHashSet<Value>) -> bool {
    let mut is_harmful = false;
    for inst in &region.insts {
        let mut waits = is_waiting || inst.args.iter().any(|arg| waiting.contains(arg));
        waits |= matches!(inst.op, Op::Pop | Op::Prefetch { .. });
        let is_assert =
            matches!(inst.op, Op::Check(check) if check.raises == ExceptionKind::AssertionFailed);
        is_harmful |= waits && (inst.queue_slot().is_some() || is_assert);
        for arm in &inst.regions {
            is_harmful |= find_waiting(arm, waits, waiting);
        }
        for (position, &result) in inst.results.iter().enumerate() {
            let mut yields = inst.regions.iter().map(|arm| arm.yields[position]);
            if waits || yields.any(|value| waiting.contains(&value)) {
                waiting.insert(result);
            }
        }
    }
    is_harmful
}
