//! The one definition of each scalar operation.
//!
//! The evaluator, the constant folder and the emulator's interpreter all call [`ScalarOp::apply`].
//! Operands must be canonical words (see `scalar.rs`), and results are canonical too. Integer
//! arithmetic wraps. Only integer division, remainder and the conversion of a float to an integer
//! can raise an exception.
//!
//! Everything is inlined, so a caller that fixes the operation and the type gets a few machine
//! instructions.

use serde::{Deserialize, Serialize};

use super::exception::ExceptionKind;
use super::scalar::{Scalar, ScalarType};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Operation {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Min,
    Max,
    And,
    Or,
    Xor,
    /// The count of a shift or a rotation may have any integer type. It is taken modulo the
    /// width of the first operand.
    Shl,
    Shr,
    Rotl,
    Rotr,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    Copysign,
    /// Fused multiply-add: `a * b + c`, rounded once.
    Fma,
    Neg,
    Not,
    Abs,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    /// Rounds to the nearest whole number, with ties to even.
    Nearest,
    /// Counts leading zeros.
    Clz,
    /// Counts trailing zeros.
    Ctz,
    Popcount,
    /// The language's `as`, to the given type.
    Convert(ScalarType),
    /// Reinterprets a float as the unsigned integer of the same width, or the reverse.
    Bitcast,
}

use Operation::*;

/// The mnemonic of every operation but `Convert`.
const NAMES: [(Operation, &str); 34] = [
    (Add, "add"),
    (Sub, "sub"),
    (Mul, "mul"),
    (Div, "div"),
    (Rem, "rem"),
    (Min, "min"),
    (Max, "max"),
    (And, "and"),
    (Or, "or"),
    (Xor, "xor"),
    (Shl, "shl"),
    (Shr, "shr"),
    (Rotl, "rotl"),
    (Rotr, "rotr"),
    (Eq, "eq"),
    (Ne, "ne"),
    (Lt, "lt"),
    (Le, "le"),
    (Gt, "gt"),
    (Ge, "ge"),
    (Copysign, "copysign"),
    (Fma, "fma"),
    (Neg, "neg"),
    (Not, "not"),
    (Abs, "abs"),
    (Sqrt, "sqrt"),
    (Floor, "floor"),
    (Ceil, "ceil"),
    (Trunc, "trunc"),
    (Nearest, "nearest"),
    (Clz, "clz"),
    (Ctz, "ctz"),
    (Popcount, "popcount"),
    (Bitcast, "bitcast"),
];

impl Operation {
    /// Returns every operation but `Convert`, which a name alone does not determine.
    pub fn named() -> impl Iterator<Item = Operation> {
        NAMES.into_iter().map(|(operation, _)| operation)
    }

    pub fn name(self) -> &'static str {
        NAMES
            .iter()
            .find(|(operation, _)| *operation == self)
            .map_or("convert", |(_, name)| name)
    }

    #[inline(always)]
    pub const fn arity(self) -> usize {
        match self {
            Fma => 3,
            Neg | Not | Abs | Sqrt | Floor | Ceil | Trunc | Nearest | Clz | Ctz | Popcount
            | Convert(_) | Bitcast => 1,
            _ => 2,
        }
    }

    pub const fn is_comparison(self) -> bool {
        matches!(self, Eq | Ne | Lt | Le | Gt | Ge)
    }

    /// Returns this operation for operands of type `ty`.
    #[inline(always)]
    pub const fn on(self, ty: ScalarType) -> ScalarOp {
        ScalarOp {
            operation: self,
            ty,
        }
    }
}

/// An operation together with the type of its first operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ScalarOp {
    pub operation: Operation,
    pub ty: ScalarType,
}

impl ScalarOp {
    /// Returns whether the operation is defined for the type.
    pub fn is_valid(self) -> bool {
        let ty = self.ty;
        match self.operation {
            Eq | Ne => true,
            Add | Sub | Mul | Div | Min | Max | Lt | Le | Gt | Ge | Neg | Abs => {
                ty != ScalarType::Bool
            }
            Rem | Shl | Shr | Rotl | Rotr | Clz | Ctz | Popcount => ty.is_integer(),
            And | Or | Xor | Not => !ty.is_float(),
            Copysign | Fma | Sqrt | Floor | Ceil | Trunc | Nearest => ty.is_float(),
            Convert(to) => to != ScalarType::Bool,
            Bitcast => ty.is_float() || matches!(ty, ScalarType::U32 | ScalarType::U64),
        }
    }

    pub fn result_type(self) -> ScalarType {
        match (self.operation, self.ty) {
            (operation, _) if operation.is_comparison() => ScalarType::Bool,
            (Convert(to), _) => to,
            (Bitcast, ScalarType::F32) => ScalarType::U32,
            (Bitcast, ScalarType::F64) => ScalarType::U64,
            (Bitcast, ScalarType::U32) => ScalarType::F32,
            (Bitcast, _) => ScalarType::F64,
            (_, ty) => ty,
        }
    }

    /// Returns whether the result is the operand's own canonical word, so that the fabric needs no
    /// operator for it.
    pub fn keeps_the_word(self) -> bool {
        match self.operation {
            Convert(to) if !self.ty.is_float() && !to.is_float() => {
                let (least, greatest) = self.ty.limits();
                let (new_least, new_greatest) = to.limits();
                to.bits() == 64 || (new_least <= least && greatest <= new_greatest)
            }
            operation => operation == Bitcast,
        }
    }

    /// Returns whether [`ScalarOp::apply`] raises an exception for some operands.
    pub fn can_raise(self) -> bool {
        match self.operation {
            Div | Rem => self.ty.is_integer(),
            Convert(to) => self.ty.is_float() && to.is_integer(),
            _ => false,
        }
    }

    /// Computes the operation, which must be valid. Operands past its arity are ignored.
    #[inline(always)]
    pub fn apply(self, a: u64, b: u64, c: u64) -> Result<u64, ExceptionKind> {
        match self.operation {
            Convert(to) => convert(self.ty, to, a),
            Bitcast => Ok(a),
            operation if self.ty.is_float() => Ok(on_floats(operation, self.ty, a, b, c)),
            operation => on_integers(operation, self.ty, a, b),
        }
    }

    /// Returns an operation that gives the same word as this one for all operands, so that the two
    /// can share their code.
    pub(crate) fn representative(self) -> ScalarOp {
        use ScalarType::{I64, U64};
        let wide = if self.ty.is_signed() { I64 } else { U64 };
        match self.operation {
            _ if self.ty.is_float() => self,
            And | Or | Xor | Eq | Ne => self.operation.on(I64),
            Add | Sub | Mul | Shl if self.ty == U64 => self.operation.on(I64),
            Lt | Le | Gt | Ge | Min | Max => self.operation.on(wide),
            _ => self,
        }
    }

    /// Returns the message for the exception `kind`, which this operation raised on `a` and `b`.
    pub fn describe(self, kind: ExceptionKind, a: u64, b: u64) -> String {
        let ty = self.ty;
        let a = Scalar { ty, word: a };
        let b = Scalar { ty, word: b };
        match (kind, self.operation) {
            (ExceptionKind::DivideByZero, _) => format!("{a} is divided by zero"),
            (_, Convert(to)) => format!("{a} does not fit `{to}`"),
            _ => format!("{a} / {b} does not fit `{ty}`"),
        }
    }
}

impl std::fmt::Display for ScalarOp {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}.{}", self.operation.name(), self.ty)?;
        if let Convert(to) = self.operation {
            write!(f, ".{to}")
        } else {
            Ok(())
        }
    }
}

/// Computes an operation on integers or `bool`. A canonical word holds the true value of a narrow
/// integer, so the work is done in 64 bits, and a result that may not fit is wrapped to the type.
#[inline(always)]
fn on_integers(operation: Operation, ty: ScalarType, a: u64, b: u64) -> Result<u64, ExceptionKind> {
    let bits = ty.bits();
    let signed = ty.is_signed();
    let less = |x: u64, y: u64| {
        if signed {
            (x as i64) < (y as i64)
        } else {
            x < y
        }
    };
    let count = b as u32 & (bits - 1);
    // `a` without its sign extension, for the operations that look at the type's own bits.
    let unsigned = a & (u64::MAX >> (64 - bits));
    // `bits - count`, except that a count of 0 stays 0.
    let complement = |count: u32| count.wrapping_neg() & (bits - 1);
    let rotate_left = |count: u32| ty.wrap((unsigned << count) | (unsigned >> complement(count)));
    Ok(match operation {
        Add => ty.wrap(a.wrapping_add(b)),
        Sub => ty.wrap(a.wrapping_sub(b)),
        Mul => ty.wrap(a.wrapping_mul(b)),
        Div | Rem if b == 0 => return Err(ExceptionKind::DivideByZero),
        // The minimum divided by -1 is the one quotient that does not fit.
        Div if signed && b == u64::MAX && a == ty.limits().0 as u64 => {
            return Err(ExceptionKind::Overflow);
        }
        Div if signed => (a as i64).wrapping_div(b as i64) as u64,
        Div => a / b,
        Rem if signed => (a as i64).wrapping_rem(b as i64) as u64,
        Rem => a % b,
        Min if less(b, a) => b,
        Max if less(a, b) => b,
        Min | Max => a,
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Shl => ty.wrap(a << count),
        Shr if signed => (a as i64 >> count) as u64,
        Shr => a >> count,
        Rotl => rotate_left(count),
        Rotr => rotate_left(complement(count)),
        Eq => u64::from(a == b),
        Ne => u64::from(a != b),
        Lt => u64::from(less(a, b)),
        Le => u64::from(!less(b, a)),
        Gt => u64::from(less(b, a)),
        Ge => u64::from(!less(a, b)),
        Neg => ty.wrap(a.wrapping_neg()),
        Not => ty.wrap(!a),
        Abs if less(a, 0) => ty.wrap(a.wrapping_neg()),
        Abs => a,
        Clz => u64::from(unsigned.leading_zeros() - (64 - bits)),
        Ctz => u64::from(unsigned.trailing_zeros().min(bits)),
        Popcount => u64::from(unsigned.count_ones()),
        Copysign | Fma | Sqrt | Floor | Ceil | Trunc | Nearest | Convert(_) | Bitcast => {
            unreachable!("not an operation on integers")
        }
    })
}

/// Computes an operation on floats. An `f32` is widened to `f64`, and the result is rounded back.
/// For `+`, `-`, `*`, `/` and `sqrt`, rounding twice gives the same result as rounding once, since
/// `f64` has more than twice the precision. That does not hold for `fma`, which has its own case.
#[inline(always)]
fn on_floats(operation: Operation, ty: ScalarType, a: u64, b: u64, c: u64) -> u64 {
    let x = ty.float(a);
    let y = ty.float(b);
    let sign_bit = 1 << (ty.bits() - 1);
    match operation {
        Add => ty.float_word(x + y),
        Sub => ty.float_word(x - y),
        Mul => ty.float_word(x * y),
        Div => ty.float_word(x / y),
        Min | Max if x.is_nan() || y.is_nan() => ty.float_word(f64::NAN),
        // Equal floats differ at most in the sign of zero, and -0 counts as the smaller.
        Min if x == y => a | b,
        Max if x == y => a & b,
        Min if x < y => a,
        Max if x > y => a,
        Min | Max => b,
        Eq => u64::from(x == y),
        Ne => u64::from(x != y),
        Lt => u64::from(x < y),
        Le => u64::from(x <= y),
        Gt => u64::from(x > y),
        Ge => u64::from(x >= y),
        Copysign => (a & !sign_bit) | (b & sign_bit),
        Fma if ty == ScalarType::F32 => {
            ty.float_word(f64::from((x as f32).mul_add(y as f32, ty.float(c) as f32)))
        }
        Fma => ty.float_word(x.mul_add(y, ty.float(c))),
        Neg => a ^ sign_bit,
        Abs => a & !sign_bit,
        Sqrt => ty.float_word(x.sqrt()),
        Floor => ty.float_word(x.floor()),
        Ceil => ty.float_word(x.ceil()),
        Trunc => ty.float_word(x.trunc()),
        Nearest => ty.float_word(x.round_ties_even()),
        Rem | And | Or | Xor | Shl | Shr | Rotl | Rotr | Not | Clz | Ctz | Popcount
        | Convert(_) | Bitcast => {
            unreachable!("not an operation on floats")
        }
    }
}

#[inline(always)]
fn convert(from: ScalarType, to: ScalarType, word: u64) -> Result<u64, ExceptionKind> {
    if !from.is_float() {
        Ok(convert_integer(from, to, word))
    } else if to.is_float() {
        Ok(to.float_word(from.float(word)))
    } else {
        truncate_to_integer(from.float(word), to)
    }
}

#[inline(always)]
fn convert_integer(from: ScalarType, to: ScalarType, word: u64) -> u64 {
    match to {
        // The conversion is direct, since going through `f64` would round a 64-bit integer twice.
        ScalarType::F32 if from.is_signed() => u64::from((word as i64 as f32).to_bits()),
        ScalarType::F32 => u64::from((word as f32).to_bits()),
        ScalarType::F64 if from.is_signed() => (word as i64 as f64).to_bits(),
        ScalarType::F64 => (word as f64).to_bits(),
        _ => to.wrap(word),
    }
}

/// Rounds towards zero, and raises an exception for NaN or a result that does not fit.
#[inline(always)]
fn truncate_to_integer(number: f64, to: ScalarType) -> Result<u64, ExceptionKind> {
    let (min, max) = to.limits();
    // `as` saturates, and the limits of `i128` are outside those of every scalar type.
    let whole = number as i128;
    if number.is_nan() || whole < min || whole > max {
        return Err(ExceptionKind::InvalidConversion);
    }
    Ok(whole as u64)
}
