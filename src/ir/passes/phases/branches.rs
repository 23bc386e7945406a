//! Makes several small branches of a large one, so that a loop's body can be cut between them.
//!
//! ```text
//! y = if c { x = f(); g(x) } else { 0 }    =>    x = if c { f() } else { 0 }
//!                                                z = if c { g(x) } else { 0 }
//!                                                y = if c { z } else { 0 }
//! ```
//!
//! Always legal: each instruction runs under the same condition, and in the same order.
//!
//! This file also has the two rules that all forced cuts follow: how large a part may be, and where
//! one should not end.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use crate::base::value::Check;
use crate::ir::analysis::Definitions;
use crate::ir::copy::Renaming;
use crate::ir::passes::resources::Resources;
use crate::ir::rewrite::{Rewrite, rewrite};
use crate::ir::{Builder, Function, Inst, Op, Region, Value};

/// A larger branch is cut into branches of this share of the fabric.
const SHARE_OF_A_BRANCH: f64 = 0.4;

/// Returns the share of the fabric that each part of some code is planned for. The code has failed
/// to map, so its parts are clearly smaller than itself, whatever the estimate says.
pub fn share_for_each_part(whole: Resources, budget: Resources) -> f64 {
    const OF_THE_FABRIC: f64 = 0.9;
    const OF_THE_WHOLE: f64 = 0.65;
    OF_THE_FABRIC.min(OF_THE_WHOLE * whole.share_of(budget))
}

/// Returns, for each instruction, whether it checks an index or goes on to compute with one. A cut
/// there would part the check from its access, and the host could supply no value for that.
pub fn leads_to_access(insts: &[&Inst]) -> Vec<bool> {
    let mut indices: FxHashSet<Value> = FxHashSet::default();
    let mut flags = Vec::new();
    for inst in insts {
        let takes_index = inst.args.iter().any(|arg| indices.contains(arg));
        let is_index = inst.op == Op::Check(Check::INDEX) || inst.op.is_expression() && takes_index;
        if is_index {
            indices.insert(inst.result());
        }
        flags.push(is_index);
    }
    flags
}

pub fn cut_large_branches(function: &mut Function, budget: Resources) {
    let definitions = Definitions::of(&function.body);
    rewrite(function, |builder, mut inst| {
        let is_large =
            || Resources::of_inst(&inst, &definitions).share_of(budget) > SHARE_OF_A_BRANCH;
        let Some(branch) = inst.as_branch().filter(|_| is_large()) else {
            return Rewrite::Keep(inst);
        };
        let condition = branch.condition();
        for (arm, side) in inst.arms_mut().into_iter().zip([Side::Then, Side::Else]) {
            let parts = parts_of(std::mem::take(&mut arm.insts), &definitions, budget);
            add_branches(builder, condition, side, parts, &mut arm.yields);
        }
        Rewrite::Keep(inst)
    });
}

#[derive(Clone, Copy)]
enum Side {
    Then,
    Else,
}

fn parts_of(insts: Vec<Inst>, definitions: &Definitions, budget: Resources) -> Vec<Vec<Inst>> {
    let is_bad_place = leads_to_access(&insts.iter().collect::<Vec<_>>());
    let mut parts: Vec<Vec<Inst>> = Vec::new();
    let mut taken = Resources::default();
    for (position, inst) in insts.into_iter().enumerate() {
        let more = Resources::of_inst(&inst, definitions);
        let is_full = (taken + more).share_of(budget) > SHARE_OF_A_BRANCH;
        match parts.last_mut() {
            Some(part) if !is_full || is_bad_place[position - 1] => {
                part.push(inst);
                taken += more;
            }
            _ => {
                parts.push(vec![inst]);
                taken = more;
            }
        }
    }
    parts
}

/// Adds a branch for each part of an arm, and renames the arm's `yields` to their results.
fn add_branches(
    builder: &mut Builder,
    condition: Value,
    side: Side,
    parts: Vec<Vec<Inst>>,
    yields: &mut [Value],
) {
    let mut last_users: SecondaryMap<Value, usize> = SecondaryMap::new();
    for (number, part) in parts.iter().enumerate() {
        for inst in part {
            inst.each_use(&mut |value| last_users[value] = number);
        }
    }
    for &value in &*yields {
        last_users[value] = parts.len();
    }

    let mut renaming = Renaming::default();
    for (number, insts) in parts.into_iter().enumerate() {
        let results = insts.iter().flat_map(|inst| inst.results.iter().copied());
        let used_later: Vec<Value> = results.filter(|&it| last_users[it] > number).collect();
        let mut taken = Region {
            insts,
            ..builder.region(|_| used_later.clone())
        };
        renaming.apply_in(&mut taken);
        let types = builder.types_of(&used_later);
        let skipped = builder.region(|builder| types.iter().map(|&ty| builder.zero(ty)).collect());
        let results = match side {
            Side::Then => builder.branch(condition, taken, skipped),
            Side::Else => builder.branch(condition, skipped, taken),
        };
        renaming.insert_all(&used_later, &results);
    }
    renaming.apply(yields);
}
