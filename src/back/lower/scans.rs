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
        let mut late: FxHashSet<Value> = region.values_from_outside();
        late.retain(|&value| !self.is_counted(value, body));
        let mut readers = StateReaders {
            late,
            has_urgent: false,
        };
        readers.add(region, false);
        !readers.late.contains(&operand) && !readers.has_urgent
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

/// The code of a loop that depends on its state.
struct StateReaders {
    /// The state variables, and the values that are computed from them.
    late: FxHashSet<Value>,
    /// Some of that code must not wait for the amount. An `assert` must fail even if computing the
    /// amount raises, and a member of a load-store queue may hold up the load of the amount.
    has_urgent: bool,
}

impl StateReaders {
    fn add(&mut self, region: &Region, is_late_arm: bool) {
        for inst in &region.insts {
            let is_late = is_late_arm
                || inst.args.iter().any(|arg| self.late.contains(arg))
                || matches!(inst.op, Op::Pop | Op::Prefetch { .. });
            self.has_urgent |= is_late && (inst.op.is_assert() || inst.queue_slot().is_some());
            for arm in &inst.regions {
                self.add(arm, is_late);
            }
            for (position, &result) in inst.results.iter().enumerate() {
                let mut yields = inst.regions.iter().map(|arm| arm.yields[position]);
                if is_late || yields.any(|value| self.late.contains(&value)) {
                    self.late.insert(result);
                }
            }
        }
    }
}
