//! Uses what is known of values' ranges: drops checks that must pass and decides comparisons.

use crate::base::value::{Operation, Signature, Test};
use crate::ir::analysis::Ranges;
use crate::ir::walk::{Renaming, renamed};
use crate::ir::{Function, Inst, Op, Region};

pub fn use_ranges(function: &mut Function, signature: &Signature) {
    let mut ranges = Ranges::new(&function.types, signature);
    region(&mut function.body, &mut ranges, &mut Renaming::default());
}

fn region(this: &mut Region, ranges: &mut Ranges, renaming: &mut Renaming) {
    this.insts.retain_mut(|inst| {
        inst.args
            .iter_mut()
            .for_each(|arg| *arg = renamed(renaming, *arg));
        for index in 0..inst.regions.len() {
            let mark = ranges.enter(inst, index);
            region(&mut inst.regions[index], ranges, renaming);
            ranges.leave(mark);
        }
        if let Some(operand) = is_one_operand(inst, ranges) {
            renaming.insert(inst.results[0], inst.args[operand]);
            return false;
        }
        if let Some(holds) = decide(inst, ranges) {
            (inst.op, inst.args) = (Op::Const(holds.into()), Default::default());
        }
        ranges.pass(inst);
        true
    });
    this.yields
        .iter_mut()
        .for_each(|value| *value = renamed(renaming, *value));
}

/// The operand that an instruction is sure to give.
fn is_one_operand(inst: &Inst, ranges: &Ranges) -> Option<usize> {
    let &[a, b] = &inst.args[..] else { return None };
    match inst.op {
        Op::Check(check) => match check.test {
            Test::Below => ranges.is_natural(a) && ranges.is_ordered(a, 1, b),
            Test::AtMost => ranges.is_natural(a) && ranges.is_ordered(a, 0, b),
            Test::Equal => ranges.exact(a) == ranges.exact(b),
            Test::Differs => ranges.is_ordered(a, 1, b) || ranges.is_ordered(b, 1, a),
        }
        .then_some(0),
        Op::Scalar(op)
            if op.ty.is_integer() && matches!(op.operation, Operation::Min | Operation::Max) =>
        {
            let least = [(a, b), (b, a)]
                .iter()
                .position(|&(x, y)| ranges.is_ordered(x, 0, y))?;
            Some(if op.operation == Operation::Min {
                least
            } else {
                1 - least
            })
        }
        _ => None,
    }
}

fn decide(inst: &Inst, ranges: &Ranges) -> Option<bool> {
    let (Op::Scalar(op), &[a, b]) = (inst.op, &inst.args[..]) else {
        return None;
    };
    let less = |x, y| {
        if ranges.is_ordered(x, 1, y) {
            Some(true)
        } else {
            ranges.is_ordered(y, 0, x).then_some(false)
        }
    };
    let differ = || (ranges.is_ordered(a, 1, b) || ranges.is_ordered(b, 1, a)).then_some(true);
    match op.operation {
        _ if !op.ty.is_integer() => None,
        Operation::Lt => less(a, b),
        Operation::Gt => less(b, a),
        Operation::Ge => less(a, b).map(|less| !less),
        Operation::Le => less(b, a).map(|less| !less),
        Operation::Ne => differ(),
        Operation::Eq => differ().map(|differ| !differ),
        _ => None,
    }
}
