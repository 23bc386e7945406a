//! If-conversion: computes a branch's result in both arms, and selects one.
//!
//! ```text
//! if c { a[k] = x; k + 1 } else { k }    =>    if c { a[k] = x; }
//!                                              select(c, k + 1, k)
//! ```
//!
//! A selection needs no switches, and its operands do not wait for the condition. Each result is
//! judged alone, so a counter is selected even beside a store that stays in its arm.
//!
//! Legal when everything that the result needs in either arm is pure.

use rustc_hash::{FxHashMap, FxHashSet};

use super::costs::Costs;
use crate::ir::analysis::Definitions;
use crate::ir::rewrite::{Rewrite, rewrite};
use crate::ir::{Builder, Function, Inst, Region, Value};

/// Both arms now run every time, so a slow arm that is seldom taken would lengthen a recurrence.
const MOST_CYCLES: u32 = 12;
/// The ready time of a value that may not be computed early.
const NEVER: u32 = u32::MAX;

pub fn convert_branches(function: &mut Function, costs: Costs) {
    let definitions = Definitions::of(&function.body);
    rewrite(function, |builder, mut inst| {
        let Some(branch) = inst.as_branch() else {
            return Rewrite::Keep(inst);
        };
        let condition = branch.condition();
        let cheap_if_true = cheap_yields(branch.then_arm(), &definitions, costs);
        let cheap_if_false = cheap_yields(branch.else_arm(), &definitions, costs);
        let converted: Vec<usize> = (0..inst.results.len())
            .filter(|&position| cheap_if_true[position] && cheap_if_false[position])
            .collect();

        for arm in inst.arms_mut() {
            move_out(builder, arm, &converted);
        }
        let mut results = inst.results.to_vec();
        for &position in converted.iter().rev() {
            let [if_true, if_false] = inst.arms_mut().map(|arm| arm.yields[position]);
            results[position] = builder.select(condition, if_true, if_false);
            inst.remove_yielded_result(position);
        }
        if inst.regions.iter().any(|arm| !arm.insts.is_empty()) {
            builder.push(inst);
        }
        Rewrite::Replace(results)
    });
}

/// Returns, for each yield of an arm, whether pure code computes it within `MOST_CYCLES`.
fn cheap_yields(arm: &Region, definitions: &Definitions, costs: Costs) -> Vec<bool> {
    // The cycles from the arm's start until each of its values is ready. Others are ready at 0.
    let mut ready: FxHashMap<Value, u32> = FxHashMap::default();
    for inst in &arm.insts {
        let operand_times = inst.args.iter().filter_map(|arg| ready.get(arg));
        let start = operand_times.copied().max().unwrap_or(0);
        let finish = if definitions.is_pure(inst) {
            start.saturating_add(costs.latency(inst))
        } else {
            NEVER
        };
        ready.extend(inst.results.iter().map(|&result| (result, finish)));
    }
    let is_cheap = |value: &Value| ready.get(value).is_none_or(|&time| time <= MOST_CYCLES);
    arm.yields.iter().map(is_cheap).collect()
}

/// Moves the code for the yields at `positions` out of an arm, to just before the branch.
fn move_out(builder: &mut Builder, arm: &mut Region, positions: &[usize]) {
    let defines_any =
        |inst: &Inst, values: &FxHashSet<Value>| inst.results.iter().any(|it| values.contains(it));
    let mut needed: FxHashSet<Value> = positions
        .iter()
        .map(|&position| arm.yields[position])
        .collect();
    for inst in arm.insts.iter().rev() {
        if defines_any(inst, &needed) {
            needed.extend(inst.args.iter().copied());
        }
    }
    for inst in arm.insts.extract_if(.., |inst| defines_any(inst, &needed)) {
        builder.push(inst);
    }
}
