//! Computes a branch's result in both arms and selects one, where that is cheap and nothing can raise.
//!
//! It needs no switches, and the arms no longer wait for the condition. Each result is judged alone, so a counter
//! is selected even beside a store that stays in its arm.

use rustc_hash::{FxHashMap, FxHashSet};

use super::costs::Costs;
use crate::ir::analysis::Definitions;
use crate::ir::walk::{keep, rewrite};
use crate::ir::{Function, Op, Region, Value};

/// Both arms run every time, so a slow one that is seldom taken would lengthen a recurrence.
const MOST_CYCLES: u32 = 12;

pub fn convert_branches(function: &mut Function, costs: Costs) {
    let definitions = Definitions::of(&function.body);
    rewrite(function, &mut |builder, mut inst| {
        if inst.op != Op::If {
            return keep(builder, inst);
        }
        let times = [0, 1].map(|arm| times(&inst.regions[arm], &definitions, costs));
        let is_cheap = |arm: usize, at: usize| {
            times[arm]
                .get(&inst.regions[arm].yields[at])
                .is_none_or(|&time| time <= MOST_CYCLES)
        };
        let chosen: Vec<usize> = (0..inst.results.len())
            .filter(|&at| is_cheap(0, at) && is_cheap(1, at))
            .collect();
        for arm in &mut inst.regions {
            let mut needed: FxHashSet<Value> = chosen.iter().map(|&at| arm.yields[at]).collect();
            for inner in arm.insts.iter().rev() {
                if inner.results.iter().any(|result| needed.contains(result)) {
                    needed.extend(inner.args.iter().copied());
                }
            }
            let moved = arm.insts.extract_if(.., |inner| {
                inner.results.iter().any(|result| needed.contains(result))
            });
            moved.for_each(|inner| builder.push(inner));
        }
        let mut results = inst.results.to_vec();
        for &at in chosen.iter().rev() {
            let [if_true, if_false] = [0, 1].map(|arm| inst.regions[arm].yields.remove(at));
            inst.results.remove(at);
            results[at] = builder.select(inst.args[0], if_true, if_false);
        }
        if inst.regions.iter().any(|arm| !arm.insts.is_empty()) {
            builder.push(inst);
        }
        Some(results)
    });
}

/// How long after the arm's start each of its values is ready: never, for one that cannot be speculated.
fn times(arm: &Region, definitions: &Definitions, costs: Costs) -> FxHashMap<Value, u32> {
    let mut times: FxHashMap<Value, u32> = FxHashMap::default();
    for inst in &arm.insts {
        let start = inst
            .args
            .iter()
            .filter_map(|arg| times.get(arg))
            .max()
            .copied()
            .unwrap_or(0);
        let time = if definitions.is_pure(inst) {
            start.saturating_add(costs.latency(inst))
        } else {
            u32::MAX
        };
        times.extend(inst.results.iter().map(|&result| (result, time)));
    }
    times
}
