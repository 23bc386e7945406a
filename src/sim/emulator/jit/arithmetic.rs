//! Machine code for formulas. It gives the word that `ScalarOp::apply` gives for *any* operands, canonical or not,
//! and calls that for all but the common operations.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F32, F64, I32, I64};
use cranelift_codegen::ir::{Block, InstBuilder, MemFlagsData, Type, Value};
use cranelift_frontend::FunctionBuilder;

use super::cases::{self, Case, Formula, Source};
use super::code::call;
use crate::base::value::{Operation, ScalarOp, ScalarType, Test};
use crate::machine::operator::Operator;

/// Goes on in a new block if `condition` is not zero, and else jumps to `otherwise`.
pub fn require(builder: &mut FunctionBuilder, condition: Value, otherwise: Block) {
    let next = builder.create_block();
    builder.ins().brif(condition, next, &[], otherwise, &[]);
    builder.switch_to_block(next);
}

fn test(builder: &mut FunctionBuilder, test: Test, value: Value, limit: Value) -> Value {
    let condition = match test {
        Test::Below => IntCC::UnsignedLessThan,
        Test::AtMost => IntCC::UnsignedLessThanOrEqual,
        Test::Equal => IntCC::Equal,
        Test::Differs => IntCC::NotEqual,
    };
    builder.ins().icmp(condition, value, limit)
}

/// The words that a case sends and then those that it sets, from the `known` words. It jumps to `raises` if it does.
pub fn case(
    builder: &mut FunctionBuilder,
    operator: Operator,
    case: &Case,
    known: &[(Source, Value)],
    raises: Block,
) -> Vec<Value> {
    let read = |source: Source| {
        known
            .iter()
            .find(|word| word.0 == source)
            .expect("every source is known")
            .1
    };
    if let Some(required) = case.requires {
        let holds = test(
            builder,
            required,
            read(Source::Input(0)),
            read(Source::Input(1)),
        );
        require(builder, holds, raises);
    }
    let word = |this: Formula| {
        let word = formula(builder, this, read, raises);
        if cases::narrows(operator) {
            builder.ins().band_imm_s(word, 1)
        } else {
            word
        }
    };
    case.formulas().map(word).collect()
}

fn formula(
    builder: &mut FunctionBuilder,
    formula: Formula,
    read: impl Fn(Source) -> Value,
    raises: Block,
) -> Value {
    match formula {
        Formula::Copy(source) => read(source),
        Formula::Choose([control, if_true, if_false]) => {
            builder
                .ins()
                .select(read(control), read(if_true), read(if_false))
        }
        Formula::Apply(op, sources) => {
            let operands = sources.map(read);
            let direct = if op.ty.is_float() {
                on_floats(builder, op, operands)
            } else {
                on_integers(builder, op, operands, raises)
            };
            direct.unwrap_or_else(|| by_definition(builder, op, operands, raises))
        }
    }
}

/// All operations, so that generated code can name one by an address that never changes.
static OPERATIONS: std::sync::LazyLock<Vec<ScalarOp>> = std::sync::LazyLock::new(|| {
    let operations = || Operation::named().chain(ScalarType::ALL.map(Operation::Convert));
    ScalarType::ALL
        .into_iter()
        .flat_map(|ty| operations().map(move |operation| operation.on(ty)))
        .filter(|op| op.is_valid())
        .collect()
});

fn by_definition(
    builder: &mut FunctionBuilder,
    op: ScalarOp,
    [a, b, c]: [Value; 3],
    raises: Block,
) -> Value {
    extern "C" fn apply(op: &ScalarOp, a: u64, b: u64, c: u64) -> u64 {
        op.apply(a, b, c).unwrap_or(0)
    }
    extern "C" fn succeeds(op: &ScalarOp, a: u64, b: u64) -> u64 {
        op.apply(a, b, 0).is_ok().into()
    }
    let lasting = OPERATIONS
        .iter()
        .find(|&&other| other == op)
        .expect("a verified graph has only valid operations");
    let address = builder
        .ins()
        .iconst(I64, std::ptr::from_ref(lasting).expose_provenance() as i64);
    if op.can_raise() {
        let succeeds = call(builder, succeeds as *const (), &[address, a, b]);
        require(builder, succeeds, raises);
    }
    call(builder, apply as *const (), &[address, a, b, c])
}

fn wrap(builder: &mut FunctionBuilder, ty: ScalarType, word: Value) -> Value {
    match (ty, Type::int(ty.bits() as u16)) {
        (_, Some(I64)) => word,
        (_, Some(narrow)) => {
            let low = builder.ins().ireduce(narrow, word);
            if ty.is_signed() {
                builder.ins().sextend(I64, low)
            } else {
                builder.ins().uextend(I64, low)
            }
        }
        (_, None) => builder.ins().band_imm_s(word, 1),
    }
}

fn on_integers(
    builder: &mut FunctionBuilder,
    op: ScalarOp,
    [a, b, _]: [Value; 3],
    raises: Block,
) -> Option<Value> {
    use Operation::*;
    let (ty, signed) = (op.ty, op.ty.is_signed());
    let ordered = |condition: IntCC| {
        if signed {
            condition
        } else {
            condition.unsigned()
        }
    };
    let count = |builder: &mut FunctionBuilder| {
        if ty.bits() == 64 {
            b
        } else {
            builder.ins().band_imm_s(b, i64::from(ty.bits() - 1))
        }
    };
    let compare = |builder: &mut FunctionBuilder, condition: IntCC| {
        let holds = builder.ins().icmp(condition, a, b);
        Some(builder.ins().uextend(I64, holds))
    };
    let wide = match op.operation {
        Add => builder.ins().iadd(a, b),
        Sub => builder.ins().isub(a, b),
        Mul => builder.ins().imul(a, b),
        Neg => builder.ins().ineg(a),
        Not => builder.ins().bnot(a),
        Shl => {
            let count = count(builder);
            builder.ins().ishl(a, count)
        }
        Rotl | Rotr if ty.bits() == 64 => {
            if op.operation == Rotl {
                builder.ins().rotl(a, b)
            } else {
                builder.ins().rotr(a, b)
            }
        }
        Rotl | Rotr if ty.bits() == 32 => {
            let low = builder.ins().ireduce(I32, a);
            let turned = if op.operation == Rotl {
                builder.ins().rotl(low, b)
            } else {
                builder.ins().rotr(low, b)
            };
            builder.ins().uextend(I64, turned)
        }
        Shr => {
            let count = count(builder);
            return Some(if signed {
                builder.ins().sshr(a, count)
            } else {
                builder.ins().ushr(a, count)
            });
        }
        Abs if signed => {
            let (is_negative, opposite) = (
                builder.ins().icmp_imm_s(IntCC::SignedLessThan, a, 0),
                builder.ins().ineg(a),
            );
            let opposite = wrap(builder, ty, opposite);
            return Some(builder.ins().select(is_negative, opposite, a));
        }
        Div | Rem if !signed => {
            require(builder, b, raises);
            return Some(if op.operation == Div {
                builder.ins().udiv(a, b)
            } else {
                builder.ins().urem(a, b)
            });
        }
        And => return Some(builder.ins().band(a, b)),
        Or => return Some(builder.ins().bor(a, b)),
        Xor => return Some(builder.ins().bxor(a, b)),
        Min => {
            return Some(if signed {
                builder.ins().smin(a, b)
            } else {
                builder.ins().umin(a, b)
            });
        }
        Max => {
            return Some(if signed {
                builder.ins().smax(a, b)
            } else {
                builder.ins().umax(a, b)
            });
        }
        Eq => return compare(builder, IntCC::Equal),
        Ne => return compare(builder, IntCC::NotEqual),
        Lt => return compare(builder, ordered(IntCC::SignedLessThan)),
        Le => return compare(builder, ordered(IntCC::SignedLessThanOrEqual)),
        Gt => return compare(builder, ordered(IntCC::SignedGreaterThan)),
        Ge => return compare(builder, ordered(IntCC::SignedGreaterThanOrEqual)),
        Convert(to) if to.is_integer() => return Some(wrap(builder, to, a)),
        Convert(to) if signed => {
            let number = builder
                .ins()
                .fcvt_from_sint(if to == ScalarType::F32 { F32 } else { F64 }, a);
            return Some(float_word(builder, to, number));
        }
        _ => return None,
    };
    Some(wrap(builder, ty, wide))
}

/// The word of a float, with every NaN made the canonical one.
fn float_word(builder: &mut FunctionBuilder, ty: ScalarType, number: Value) -> Value {
    let bits = builder.ins().bitcast(
        if ty == ScalarType::F32 { I32 } else { I64 },
        MemFlagsData::new(),
        number,
    );
    let word = if ty == ScalarType::F32 {
        builder.ins().uextend(I64, bits)
    } else {
        bits
    };
    let (is_nan, nan) = (
        builder.ins().fcmp(FloatCC::Unordered, number, number),
        builder.ins().iconst(I64, ty.float_word(f64::NAN) as i64),
    );
    builder.ins().select(is_nan, nan, word)
}

fn on_floats(builder: &mut FunctionBuilder, op: ScalarOp, operands: [Value; 3]) -> Option<Value> {
    use Operation::*;
    let (ty, sign) = (op.ty, 1i64 << (op.ty.bits() - 1));
    let [x, y, z] = operands.map(|word| match ty {
        ScalarType::F32 => {
            let low = builder.ins().ireduce(I32, word);
            builder.ins().bitcast(F32, MemFlagsData::new(), low)
        }
        _ => builder.ins().bitcast(F64, MemFlagsData::new(), word),
    });
    let compare = |builder: &mut FunctionBuilder, condition: FloatCC| {
        let holds = builder.ins().fcmp(condition, x, y);
        Some(builder.ins().uextend(I64, holds))
    };
    let number = match op.operation {
        Add => builder.ins().fadd(x, y),
        Sub => builder.ins().fsub(x, y),
        Mul => builder.ins().fmul(x, y),
        Div => builder.ins().fdiv(x, y),
        Sqrt => builder.ins().sqrt(x),
        Fma if has_fma() => builder.ins().fma(x, y, z),
        Neg => return Some(builder.ins().bxor_imm_s(operands[0], sign)),
        Abs => return Some(builder.ins().band_imm_s(operands[0], !sign)),
        Eq => return compare(builder, FloatCC::Equal),
        Ne => return compare(builder, FloatCC::NotEqual),
        Lt => return compare(builder, FloatCC::LessThan),
        Le => return compare(builder, FloatCC::LessThanOrEqual),
        Gt => return compare(builder, FloatCC::GreaterThan),
        Ge => return compare(builder, FloatCC::GreaterThanOrEqual),
        _ => return None,
    };
    Some(float_word(builder, ty, number))
}

/// Without the instruction, Cranelift would look for the C library's `fma`, which may not be linked.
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
        let floats = [-0.0, 1.5, -2.5e-310, 3e38, f64::INFINITY, -f64::NAN]
            .into_iter()
            .flat_map(|x: f64| [x.to_bits(), (x as f32).to_bits().into()]);
        let words: Vec<u64> = [
            0,
            1,
            7,
            33,
            128,
            u64::MAX,
            1 << 63,
            i32::MIN as u64,
            0xdead_beef_1234_5679,
        ]
        .into_iter()
        .chain(floats)
        .collect();
        let compiler = Compiler::new().unwrap();
        for &op in OPERATIONS.iter() {
            let code = compiler.compile(|builder, [a, b]| {
                let raises = builder.create_block();
                let read = |source: Source| if source == Source::Input(1) { b } else { a };
                let word = formula(
                    builder,
                    Formula::Apply(op, [0, 1, 2].map(Source::Input)),
                    read,
                    raises,
                );
                builder.ins().return_(&[word]);
                builder.switch_to_block(raises);
                let raised = builder.ins().iconst(I64, RAISED as i64);
                builder.ins().return_(&[raised]);
            });
            for (&a, &b) in words.iter().flat_map(|a| words.iter().map(move |b| (a, b))) {
                // SAFETY: the code touches no memory.
                let got = unsafe { code.as_ref().unwrap().call(a, b) };
                assert_eq!(
                    got,
                    op.apply(a, b, a).unwrap_or(RAISED),
                    "{op} of {a:#x} and {b:#x}"
                );
            }
        }
    }
}
