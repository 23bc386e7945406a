//! Removes the checks that are proven to pass, and decides comparisons, minima and maxima.
//!
//! ```text
//! for i in 0..n {                   for i in 0..n {
//!     a[check(i < n)] = i >= 0  =>      a[i] = true
//! }                                 }
//! ```
//!
//! Legal wherever range analysis has a proof. A proof that rests on another check holds only of
//! that check's result, so the access still waits for whichever check protects it.

use crate::base::value::{Check, Operation, Signature, Test};
use crate::ir::analysis::Ranges;
use crate::ir::analysis::affine::is_in_bounds;
use crate::ir::copy::Renaming;
use crate::ir::{Binary, CheckOperands, Function, Inst, Op, Region, Value};

pub fn remove_proven_checks(function: &mut Function, signature: &Signature) {
    let mut ranges = Ranges::new(&function.types, signature);
    simplify_region(&mut function.body, &mut ranges, &mut Renaming::default());
}

fn simplify_region(region: &mut Region, ranges: &mut Ranges, renaming: &mut Renaming) {
    for mut inst in std::mem::take(&mut region.insts) {
        renaming.apply(&mut inst.args);
        for position in 0..inst.regions.len() {
            let checkpoint = ranges.enter(&inst, &inst.regions[position]);
            simplify_region(&mut inst.regions[position], ranges, renaming);
            ranges.leave(checkpoint);
        }
        if let Some(operand) = passed_check(&inst, ranges).or_else(|| known_extreme(&inst, ranges))
        {
            renaming.insert(inst.result(), operand);
            continue;
        }
        if let Some(holds) = known_comparison(&inst, ranges) {
            inst.replace_op(Op::Const(holds.into()), &[]);
        }
        ranges.pass(&inst);
        region.insts.push(inst);
    }
    renaming.apply(&mut region.yields);
}

/// Returns the checked value, if `inst` is a check that must pass.
fn passed_check(inst: &Inst, ranges: &Ranges) -> Option<Value> {
    let CheckOperands {
        check,
        value,
        limit,
    } = inst.as_check()?;
    let passes = match check.test {
        Test::Below => ranges.is_natural(value) && ranges.is_less(value, limit),
        Test::AtMost => ranges.is_natural(value) && ranges.is_at_most(value, limit),
        Test::Equal => ranges.exact(value) == ranges.exact(limit),
        Test::Differs => must_differ(value, limit, ranges),
    };
    (passes || check == Check::INDEX && is_in_bounds(inst, ranges)).then_some(value)
}

/// Returns the operand that an integer minimum or maximum must give.
fn known_extreme(inst: &Inst, ranges: &Ranges) -> Option<Value> {
    let Binary { op, left, right } = inst.as_binary()?;
    if !op.ty.is_integer() || !matches!(op.operation, Operation::Min | Operation::Max) {
        return None;
    }
    let (smaller, larger) = if ranges.is_at_most(left, right) {
        (left, right)
    } else if ranges.is_at_most(right, left) {
        (right, left)
    } else {
        return None;
    };
    Some(if op.operation == Operation::Min {
        smaller
    } else {
        larger
    })
}

/// Returns the outcome that a comparison of integers must have.
fn known_comparison(inst: &Inst, ranges: &Ranges) -> Option<bool> {
    let Binary { op, left, right } = inst.as_binary()?;
    if !op.ty.is_integer() {
        return None;
    }
    match op.operation {
        Operation::Lt => known_less(left, right, ranges),
        Operation::Gt => known_less(right, left, ranges),
        Operation::Ge => known_less(left, right, ranges).map(|is_less| !is_less),
        Operation::Le => known_less(right, left, ranges).map(|is_less| !is_less),
        Operation::Ne if must_differ(left, right, ranges) => Some(true),
        Operation::Eq if must_differ(left, right, ranges) => Some(false),
        _ => None,
    }
}

/// Returns the outcome of `a < b`, if it is provable either way.
fn known_less(a: Value, b: Value, ranges: &Ranges) -> Option<bool> {
    if ranges.is_less(a, b) {
        Some(true)
    } else if ranges.is_at_most(b, a) {
        Some(false)
    } else {
        None
    }
}

fn must_differ(a: Value, b: Value, ranges: &Ranges) -> bool {
    ranges.is_less(a, b) || ranges.is_less(b, a)
}
