//! Replaces multiplications and divisions by constants with quicker operations, and fuses where that is allowed.

use crate::base::value::Operation::*;
use crate::base::value::{ScalarOp, Signature};
use crate::ir::analysis::{Definitions, Ranges};
use crate::ir::walk::{keep, rewrite};
use crate::ir::{Builder, Function, Op, Value};

/// With `may_grow` off, no operation becomes several.
pub fn reduce_strength(function: &mut Function, signature: &Signature, may_grow: bool) {
    let (definitions, intervals) = (
        Definitions::of(&function.body),
        Ranges::intervals(function, signature),
    );
    rewrite(function, &mut |builder, inst| {
        let (Op::Scalar(op), &[a, b]) = (inst.op, &inst.args[..]) else {
            return keep(builder, inst);
        };
        let cheaper = definitions
            .constant(b)
            .and_then(|word| match op.ty.is_float() {
                true => reciprocal(builder, op, a, word),
                false => shifts(builder, op, a, word, intervals[a].0 >= 0, may_grow),
            });
        cheaper
            .map(|value| vec![value])
            .or_else(|| keep(builder, inst))
    });
}

/// Dividing by a power of two is multiplying by its reciprocal, if that is a normal float too.
fn reciprocal(builder: &mut Builder, op: ScalarOp, a: Value, word: u64) -> Option<Value> {
    let divisor = op.ty.float(word);
    let is_power = divisor.to_bits() << 12 == 0 && (1e-30..1e30).contains(&divisor.abs());
    (op.operation == Div && is_power).then(|| {
        let factor = builder.constant(op.ty, op.ty.float_word(1.0 / divisor));
        builder.compute(Mul, &[a, factor])
    })
}

fn shifts(
    builder: &mut Builder,
    op: ScalarOp,
    a: Value,
    word: u64,
    is_natural: bool,
    may_grow: bool,
) -> Option<Value> {
    let number = u64::try_from(op.ty.integer(word))
        .ok()
        .filter(|&number| number > 1)?;
    let with = |builder: &mut Builder, operation, value: Value, word: u64| {
        let word = builder.constant(op.ty, word);
        builder.compute(operation, &[value, word])
    };
    let power = number.is_power_of_two().then(|| u64::from(number.ilog2()));
    Some(match (op.operation, power) {
        (Mul, Some(power)) => with(builder, Shl, a, power),
        (Div, Some(power)) if is_natural => with(builder, Shr, a, power),
        (Rem, Some(_)) if is_natural => with(builder, And, a, number - 1),
        (Mul, None) if may_grow && (number - 1).is_power_of_two() => {
            let most = with(builder, Shl, a, number.ilog2().into());
            builder.compute(Add, &[most, a])
        }
        (Div | Rem, Some(power)) if may_grow => {
            // A shift rounds down, so a negative dividend is first moved up to round toward zero.
            let (is_negative, raised) =
                (with(builder, Lt, a, 0), with(builder, Add, a, number - 1));
            let biased = builder.select(is_negative, raised, a);
            if op.operation == Div {
                return Some(with(builder, Shr, biased, power));
            }
            let multiple = with(builder, And, biased, number.wrapping_neg());
            builder.compute(Sub, &[a, multiple])
        }
        _ => return None,
    })
}

/// For `--fast-math`: `a * b + c` becomes `fma`, unless `c` is a loop's state, for which `reduce` is quicker.
pub fn fuse_multiplications(function: &mut Function) {
    let (definitions, uses) = (Definitions::of(&function.body), function.body.use_counts());
    let mut updates = Vec::new();
    function
        .body
        .visit(&mut |inst| updates.extend(inst.states().map(|state| (state.param, state.next))));
    // In place, so that the definitions stay true.
    rewrite(function, &mut |builder, mut inst| {
        if let (Op::Scalar(op), &[a, b]) = (inst.op, &inst.args[..])
            && op.operation == Add
            && op.ty.is_float()
            && let Some(((x, y), addend)) =
                [(a, b), (b, a)].into_iter().find_map(|(product, addend)| {
                    let is_free =
                        uses[product] == 1 && !updates.contains(&(addend, inst.results[0]));
                    Some((
                        definitions.binary(product, Mul).filter(|_| is_free)?,
                        addend,
                    ))
                })
        {
            (inst.op, inst.args) = (Op::Scalar(Fma.on(op.ty)), [x, y, addend][..].into());
        }
        keep(builder, inst)
    });
}
