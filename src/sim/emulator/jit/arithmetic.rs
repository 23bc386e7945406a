//! Generates the values that a firing computes.
//!
//! The code gives the word that `ScalarOp::apply` gives for *any* operands, even ones that are not
//! canonical for their type, as after a soft error. Common operations become instructions, and the
//! others become calls of `ScalarOp::apply`. A test compares the two for every operation.

use std::sync::LazyLock;

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F32, F64, I32, I64};
use cranelift_codegen::ir::{Block, InstBuilder, MemFlagsData, Type, Value};
use cranelift_frontend::FunctionBuilder;

use super::builder::{call, continue_if};
use crate::base::value::{Operation, ScalarOp, ScalarType, Test};
use crate::machine::operator::{Operator, check_port};
use crate::sim::emulator::cases::{self, Case, Formula, Source};

/// Computes the words of `case.formulas()`, or jumps to `raises` if the firing raises. `operands`
/// must have a value for each of `case.sources()`.
pub fn emit_case(
    builder: &mut FunctionBuilder,
    operator: Operator,
    case: &Case,
    operands: &[(Source, Value)],
    raises: Block,
) -> Vec<Value> {
    let read = |source: Source| {
        let found = operands.iter().find(|&&(known, _)| known == source);
        let &(_, value) = found.expect("every source has a value");
        value
    };
    if let Some(test) = case.requires {
        let value = read(Source::Input(check_port::VALUE));
        let limit = read(Source::Input(check_port::LIMIT));
        let holds = builder.ins().icmp(condition_of(test), value, limit);
        continue_if(builder, holds, raises);
    }
    let mut words = Vec::new();
    for (position, formula) in case.formulas().enumerate() {
        let mut word = emit_formula(builder, formula, read, raises);
        if position < case.sends.len() && cases::keeps_lowest_bit(operator) {
            word = builder.ins().band_imm_s(word, 1);
        }
        words.push(word);
    }
    words
}

fn condition_of(test: Test) -> IntCC {
    match test {
        Test::Below => IntCC::UnsignedLessThan,
        Test::AtMost => IntCC::UnsignedLessThanOrEqual,
        Test::Equal => IntCC::Equal,
        Test::Differs => IntCC::NotEqual,
    }
}

fn emit_formula(
    builder: &mut FunctionBuilder,
    formula: Formula,
    read: impl Fn(Source) -> Value,
    raises: Block,
) -> Value {
    match formula {
        Formula::Copy(source) => read(source),
        Formula::CountUp(count, limit) => {
            let one_more = builder.ins().iadd_imm_s(read(count), 1);
            let limit = builder.ins().iconst(I64, limit as i64);
            builder.ins().umin(one_more, limit)
        }
        Formula::Choose(sources) => {
            let [control, if_true, if_false] = sources.map(read);
            builder.ins().select(control, if_true, if_false)
        }
        Formula::Apply(op, sources) => {
            let value = emit_operation(builder, op, sources.map(read), Some(raises));
            as_word(builder, value)
        }
    }
}

/// Computes an operation that cannot raise. An operand or the result may be an `F64` in place of
/// its word.
pub fn emit_total_operation(
    builder: &mut FunctionBuilder,
    op: ScalarOp,
    operands: [Value; 3],
) -> Value {
    emit_operation(builder, op, operands, None)
}

/// `raises` must be given if the operation can raise.
fn emit_operation(
    builder: &mut FunctionBuilder,
    op: ScalarOp,
    operands: [Value; 3],
    raises: Option<Block>,
) -> Value {
    let raises = raises.filter(|_| op.can_raise());
    let inline = if op.ty.is_float() {
        on_floats(builder, op, operands)
    } else {
        on_integers(builder, op, operands, raises)
    };
    inline.unwrap_or_else(|| {
        let words = operands.map(|operand| as_word(builder, operand));
        by_call(builder, op, words, raises)
    })
}

/// Returns the word of a value that is a word or an `F64`.
pub fn as_word(builder: &mut FunctionBuilder, value: Value) -> Value {
    match builder.func.dfg.value_type(value) {
        F64 => builder.ins().bitcast(I64, MemFlagsData::new(), value),
        _ => value,
    }
}

/// All operations, so that generated code can name one by an address that never changes.
static OPERATIONS: LazyLock<Vec<ScalarOp>> = LazyLock::new(|| {
    let operations = || Operation::named().chain(ScalarType::ALL.map(Operation::Convert));
    ScalarType::ALL
        .into_iter()
        .flat_map(|ty| operations().map(move |operation| operation.on(ty)))
        .filter(|op| op.is_valid())
        .collect()
});

/// Calls `ScalarOp::apply`. A call returns one word, so a first call asks whether it raises.
fn by_call(
    builder: &mut FunctionBuilder,
    op: ScalarOp,
    [a, b, c]: [Value; 3],
    raises: Option<Block>,
) -> Value {
    extern "C" fn apply(op: &ScalarOp, a: u64, b: u64, c: u64) -> u64 {
        op.apply(a, b, c).unwrap_or(0)
    }
    extern "C" fn succeeds(op: &ScalarOp, a: u64, b: u64) -> u64 {
        op.apply(a, b, 0).is_ok().into()
    }
    let static_op = OPERATIONS
        .iter()
        .find(|&&other| other == op)
        .expect("a verified graph has only valid operations");
    let address = std::ptr::from_ref(static_op).expose_provenance();
    let address = builder.ins().iconst(I64, address as i64);
    if let Some(raises) = raises {
        let succeeds = call(builder, succeeds as *const (), &[address, a, b]);
        continue_if(builder, succeeds, raises);
    }
    call(builder, apply as *const (), &[address, a, b, c])
}

/// Cuts a word to the width of `ty` and extends it again, as `ScalarType::wrap` does.
fn wrap(builder: &mut FunctionBuilder, ty: ScalarType, word: Value) -> Value {
    match Type::int(ty.bits() as u16) {
        Some(I64) => word,
        Some(narrow) => {
            let low = builder.ins().ireduce(narrow, word);
            if ty.is_signed() {
                builder.ins().sextend(I64, low)
            } else {
                builder.ins().uextend(I64, low)
            }
        }
        // Cranelift has no type of one bit, which a `bool` is.
        None => builder.ins().band_imm_s(word, 1),
    }
}

/// Returns `None`, having added nothing, if the operation needs a call.
fn on_integers(
    builder: &mut FunctionBuilder,
    op: ScalarOp,
    [a, b, _]: [Value; 3],
    raises: Option<Block>,
) -> Option<Value> {
    use Operation::*;
    if let Some(condition) = integer_comparison(op) {
        let holds = builder.ins().icmp(condition, a, b);
        return Some(builder.ins().uextend(I64, holds));
    }
    if let Some(wide) = overflowing(builder, op, a, b) {
        return Some(wrap(builder, op.ty, wide));
    }
    let is_signed = op.ty.is_signed();
    Some(match op.operation {
        And => builder.ins().band(a, b),
        Or => builder.ins().bor(a, b),
        Xor => builder.ins().bxor(a, b),
        Min if is_signed => builder.ins().smin(a, b),
        Min => builder.ins().umin(a, b),
        Max if is_signed => builder.ins().smax(a, b),
        Max => builder.ins().umax(a, b),
        Shr => {
            let count = shift_count(builder, op.ty, b);
            if is_signed {
                builder.ins().sshr(a, count)
            } else {
                builder.ins().ushr(a, count)
            }
        }
        Abs if is_signed => {
            let is_negative = builder.ins().icmp_imm_s(IntCC::SignedLessThan, a, 0);
            let opposite = builder.ins().ineg(a);
            let opposite = wrap(builder, op.ty, opposite);
            builder.ins().select(is_negative, opposite, a)
        }
        Div if !is_signed => {
            continue_if(builder, b, raises?);
            builder.ins().udiv(a, b)
        }
        Rem if !is_signed => {
            continue_if(builder, b, raises?);
            builder.ins().urem(a, b)
        }
        Convert(to) if to.is_integer() => wrap(builder, to, a),
        Convert(to) if is_signed => {
            let float_type = if to == ScalarType::F32 { F32 } else { F64 };
            let number = builder.ins().fcvt_from_sint(float_type, a);
            float_word(builder, to, number)
        }
        _ => return None,
    })
}

fn integer_comparison(op: ScalarOp) -> Option<IntCC> {
    let signed = match op.operation {
        Operation::Eq => IntCC::Equal,
        Operation::Ne => IntCC::NotEqual,
        Operation::Lt => IntCC::SignedLessThan,
        Operation::Le => IntCC::SignedLessThanOrEqual,
        Operation::Gt => IntCC::SignedGreaterThan,
        Operation::Ge => IntCC::SignedGreaterThanOrEqual,
        _ => return None,
    };
    Some(if op.ty.is_signed() {
        signed
    } else {
        signed.unsigned()
    })
}

/// Computes the integer operations whose 64-bit result must still be wrapped to their type.
fn overflowing(builder: &mut FunctionBuilder, op: ScalarOp, a: Value, b: Value) -> Option<Value> {
    use Operation::*;
    let rotate = |builder: &mut FunctionBuilder, value: Value| match op.operation {
        Rotl => builder.ins().rotl(value, b),
        _ => builder.ins().rotr(value, b),
    };
    Some(match op.operation {
        Add => builder.ins().iadd(a, b),
        Sub => builder.ins().isub(a, b),
        Mul => builder.ins().imul(a, b),
        Neg => builder.ins().ineg(a),
        Not => builder.ins().bnot(a),
        Shl => {
            let count = shift_count(builder, op.ty, b);
            builder.ins().ishl(a, count)
        }
        Rotl | Rotr if op.ty.bits() == 64 => rotate(builder, a),
        Rotl | Rotr if op.ty.bits() == 32 => {
            let low = builder.ins().ireduce(I32, a);
            let rotated = rotate(builder, low);
            builder.ins().uextend(I64, rotated)
        }
        _ => return None,
    })
}

/// Takes a shift count modulo the width of `ty`. Cranelift's shifts do that themselves for 64 bits.
fn shift_count(builder: &mut FunctionBuilder, ty: ScalarType, count: Value) -> Value {
    match ty.bits() {
        64 => count,
        bits => builder.ins().band_imm_s(count, i64::from(bits - 1)),
    }
}

/// Makes every NaN the canonical one. It returns the word of an `F32`, and leaves an `F64` one.
fn float_word(builder: &mut FunctionBuilder, ty: ScalarType, number: Value) -> Value {
    let is_nan = builder.ins().fcmp(FloatCC::Unordered, number, number);
    let nan_word = ty.float_word(f64::NAN);
    if ty == ScalarType::F64 {
        // A `select` of floats would be a branch that is nearly always taken.
        let [replace, done] = [builder.create_block(), builder.create_block()];
        builder.set_cold_block(replace);
        builder
            .ins()
            .brif(is_nan, replace, &[], done, &[number.into()]);
        builder.switch_to_block(replace);
        let nan = builder.ins().f64const(f64::from_bits(nan_word));
        builder.ins().jump(done, &[nan.into()]);
        builder.switch_to_block(done);
        return builder.append_block_param(done, F64);
    }
    let bits = builder.ins().bitcast(I32, MemFlagsData::new(), number);
    let word = builder.ins().uextend(I64, bits);
    let nan = builder.ins().iconst(I64, nan_word as i64);
    builder.ins().select(is_nan, nan, word)
}

/// The inverse of [`float_word`].
fn word_float(builder: &mut FunctionBuilder, ty: ScalarType, word: Value) -> Value {
    if ty == ScalarType::F32 {
        let low = builder.ins().ireduce(I32, word);
        builder.ins().bitcast(F32, MemFlagsData::new(), low)
    } else if builder.func.dfg.value_type(word) == F64 {
        word
    } else {
        builder.ins().bitcast(F64, MemFlagsData::new(), word)
    }
}

/// Returns `None` if the operation needs a call.
fn on_floats(builder: &mut FunctionBuilder, op: ScalarOp, operands: [Value; 3]) -> Option<Value> {
    use Operation::*;
    let sign_bit = 1i64 << (op.ty.bits() - 1);
    let [x, y, z] = operands.map(|word| word_float(builder, op.ty, word));
    if let Some(condition) = float_comparison(op.operation) {
        let holds = builder.ins().fcmp(condition, x, y);
        return Some(builder.ins().uextend(I64, holds));
    }
    let number = match op.operation {
        Add => builder.ins().fadd(x, y),
        Sub => builder.ins().fsub(x, y),
        Mul => builder.ins().fmul(x, y),
        Div => builder.ins().fdiv(x, y),
        Sqrt => builder.ins().sqrt(x),
        Fma if has_fma() => builder.ins().fma(x, y, z),
        // These two change only the sign bit, even of a NaN.
        Neg | Abs => {
            let word = as_word(builder, operands[0]);
            return Some(match op.operation {
                Neg => builder.ins().bxor_imm_s(word, sign_bit),
                _ => builder.ins().band_imm_s(word, !sign_bit),
            });
        }
        _ => return None,
    };
    Some(float_word(builder, op.ty, number))
}

fn float_comparison(operation: Operation) -> Option<FloatCC> {
    Some(match operation {
        Operation::Eq => FloatCC::Equal,
        Operation::Ne => FloatCC::NotEqual,
        Operation::Lt => FloatCC::LessThan,
        Operation::Le => FloatCC::LessThanOrEqual,
        Operation::Gt => FloatCC::GreaterThan,
        Operation::Ge => FloatCC::GreaterThanOrEqual,
        _ => return None,
    })
}

/// Whether the host has an instruction for `fma`. Without one, Cranelift would call the C library's
/// function, which may not be linked.
fn has_fma() -> bool {
    #[cfg(target_arch = "x86_64")]
    return std::arch::is_x86_feature_detected!("fma")
        && std::arch::is_x86_feature_detected!("avx");
    #[cfg(not(target_arch = "x86_64"))]
    true
}

#[cfg(test)]
mod tests {
    use super::super::code::Compiler;
    use super::*;

    #[test]
    fn every_operation_gives_what_its_definition_gives() {
        const RAISED: u64 = 0x0123_4567_89ab_cdef;
        let mut words = vec![0, 1, 7, 33, 128, u64::MAX, 1 << 63];
        words.extend([i32::MIN as u64, 0xdead_beef_1234_5679]);
        for float in [-0.0, 1.5, -2.5e-310, 3e38, f64::INFINITY, -f64::NAN] {
            words.extend([float.to_bits(), (float as f32).to_bits().into()]);
        }
        let compiler = Compiler::new().unwrap();
        for &op in OPERATIONS.iter() {
            let code = compiler.compile_pure(|builder, [a, b]| {
                let raises = builder.create_block();
                let read = |source: Source| if source == Source::Input(1) { b } else { a };
                let formula = Formula::Apply(op, [0, 1, 2].map(Source::Input));
                let word = emit_formula(builder, formula, read, raises);
                builder.ins().return_(&[word]);
                builder.switch_to_block(raises);
                let raised = builder.ins().iconst(I64, RAISED as i64);
                builder.ins().return_(&[raised]);
            });
            for (&a, &b) in words.iter().flat_map(|a| words.iter().map(move |b| (a, b))) {
                let got = code.as_ref().unwrap().run(a, b);
                assert_eq!(
                    got,
                    op.apply(a, b, a).unwrap_or(RAISED),
                    "{op} of {a:#x} and {b:#x}"
                );
            }
        }
    }
}
