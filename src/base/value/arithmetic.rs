//! The one definition of each scalar operation. The evaluator, the constant folder and the emulator call it.
//!
//! Operands and results are canonical words. Everything is inlined, so a caller that fixes the operation
//! and the type gets a few machine instructions.

use serde::{Deserialize, Serialize};

use super::{ExceptionKind, ScalarType};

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
    /// The count of a shift or a rotation may have any integer type.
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
    Fma,
    Neg,
    Not,
    Abs,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    Nearest,
    Clz,
    Ctz,
    Popcount,
    /// `as`, to the given type.
    Convert(ScalarType),
    /// The same bits, between a float and the unsigned integer of its width.
    Bitcast,
}

use Operation::*;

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
    /// All but the conversions.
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

    /// This operation on operands of type `ty`.
    #[inline(always)]
    pub const fn on(self, ty: ScalarType) -> ScalarOp {
        ScalarOp {
            operation: self,
            ty,
        }
    }
}

/// An operation with the type of its (first) operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ScalarOp {
    pub operation: Operation,
    pub ty: ScalarType,
}

impl ScalarOp {
    /// Whether the operation exists for the type.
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

    pub fn can_raise(self) -> bool {
        match self.operation {
            Div | Rem => self.ty.is_integer(),
            Convert(to) => self.ty.is_float() && to.is_integer(),
            _ => false,
        }
    }

    /// Operands past the operation's arity are ignored.
    #[inline(always)]
    pub fn apply(self, a: u64, b: u64, c: u64) -> Result<u64, ExceptionKind> {
        match self.operation {
            Convert(to) => convert(self.ty, to, a),
            Bitcast => Ok(a),
            operation if self.ty.is_float() => Ok(on_floats(operation, self.ty, a, b, c)),
            operation => on_integers(operation, self.ty, a, b),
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

#[inline(always)]
fn on_integers(operation: Operation, ty: ScalarType, a: u64, b: u64) -> Result<u64, ExceptionKind> {
    let (bits, signed) = (ty.bits(), ty.is_signed());
    let less = |x: u64, y: u64| {
        if signed {
            (x as i64) < (y as i64)
        } else {
            x < y
        }
    };
    let count = b as u32 & (bits - 1);
    let unsigned = a & (u64::MAX >> (64 - bits));
    let rotate_left =
        |count: u32| ty.wrap(unsigned << count | unsigned >> (count.wrapping_neg() & (bits - 1)));
    Ok(match operation {
        Add => ty.wrap(a.wrapping_add(b)),
        Sub => ty.wrap(a.wrapping_sub(b)),
        Mul => ty.wrap(a.wrapping_mul(b)),
        Div | Rem if b == 0 => return Err(ExceptionKind::DivideByZero),
        Div if signed && b == u64::MAX && a == ty.limits().0 as u64 => {
            return Err(ExceptionKind::Overflow);
        }
        Div if signed => (a as i64).wrapping_div(b as i64) as u64,
        Div => a / b,
        Rem if signed => (a as i64).wrapping_rem(b as i64) as u64,
        Rem => a % b,
        Min => {
            if less(b, a) {
                b
            } else {
                a
            }
        }
        Max => {
            if less(a, b) {
                b
            } else {
                a
            }
        }
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Shl => ty.wrap(a << count),
        Shr if signed => (a as i64 >> count) as u64,
        Shr => a >> count,
        Rotl => rotate_left(count),
        Rotr => rotate_left(count.wrapping_neg() & (bits - 1)),
        Eq => u64::from(a == b),
        Ne => u64::from(a != b),
        Lt => u64::from(less(a, b)),
        Le => u64::from(!less(b, a)),
        Gt => u64::from(less(b, a)),
        Ge => u64::from(!less(a, b)),
        Neg => ty.wrap(a.wrapping_neg()),
        Not => ty.wrap(!a),
        Abs => {
            if less(a, 0) {
                ty.wrap(a.wrapping_neg())
            } else {
                a
            }
        }
        Clz => u64::from(unsigned.leading_zeros() - (64 - bits)),
        Ctz => u64::from(unsigned.trailing_zeros().min(bits)),
        Popcount => u64::from(unsigned.count_ones()),
        Copysign | Fma | Sqrt | Floor | Ceil | Trunc | Nearest | Convert(_) | Bitcast => {
            unreachable!("not an operation on integers")
        }
    })
}

/// `f32` works through `f64`, which has over twice its precision, so rounding twice is exact for all but `fma`.
#[inline(always)]
fn on_floats(operation: Operation, ty: ScalarType, a: u64, b: u64, c: u64) -> u64 {
    let (x, y) = (ty.float(a), ty.float(b));
    let sign = 1 << (ty.bits() - 1);
    match operation {
        Add => ty.float_word(x + y),
        Sub => ty.float_word(x - y),
        Mul => ty.float_word(x * y),
        Div => ty.float_word(x / y),
        Min | Max if x.is_nan() || y.is_nan() => ty.float_word(f64::NAN),
        // Equal floats differ at most in the sign of zero.
        Min if x == y => a | b,
        Max if x == y => a & b,
        Min => {
            if x < y {
                a
            } else {
                b
            }
        }
        Max => {
            if x > y {
                a
            } else {
                b
            }
        }
        Eq => u64::from(x == y),
        Ne => u64::from(x != y),
        Lt => u64::from(x < y),
        Le => u64::from(x <= y),
        Gt => u64::from(x > y),
        Ge => u64::from(x >= y),
        Copysign => a & !sign | b & sign,
        Fma if ty == ScalarType::F32 => {
            ty.float_word(f64::from((x as f32).mul_add(y as f32, ty.float(c) as f32)))
        }
        Fma => ty.float_word(x.mul_add(y, ty.float(c))),
        Neg => a ^ sign,
        Abs => a & !sign,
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
    Ok(match (from.is_float(), to) {
        (true, ScalarType::F32 | ScalarType::F64) => to.float_word(from.float(word)),
        (true, _) => {
            let (number, (least, greatest)) = (from.float(word), to.limits());
            let whole = number as i128;
            if number.is_nan() || whole < least || whole > greatest {
                return Err(ExceptionKind::InvalidConversion);
            }
            whole as u64
        }
        // Straight to `f32`: a 64-bit integer would be rounded twice on its way through `f64`.
        (false, ScalarType::F32) => u64::from(
            if from.is_signed() {
                word as i64 as f32
            } else {
                word as f32
            }
            .to_bits(),
        ),
        (false, ScalarType::F64) => if from.is_signed() {
            word as i64 as f64
        } else {
            word as f64
        }
        .to_bits(),
        (false, _) => to.wrap(word),
    })
}

/// What a read-modify-write does to its element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Atomic {
    Add,
    Min,
    Max,
    And,
    Or,
    Xor,
    Swap,
    /// Writes only if the element equals the expected value.
    Cas,
}

impl Atomic {
    pub const ALL: [Atomic; 8] = [
        Atomic::Add,
        Atomic::Min,
        Atomic::Max,
        Atomic::And,
        Atomic::Or,
        Atomic::Xor,
        Atomic::Swap,
        Atomic::Cas,
    ];

    pub fn name(self) -> &'static str {
        ["add", "min", "max", "and", "or", "xor", "swap", "cas"][self as usize]
    }

    /// The arithmetic that it does, if any.
    #[inline(always)]
    pub fn operation(self) -> Option<Operation> {
        [Add, Min, Max, And, Or, Xor].get(self as usize).copied()
    }

    /// The element's new value. Only `Cas` looks at `expected`.
    #[inline(always)]
    pub fn apply(self, ty: ScalarType, old: u64, value: u64, expected: u64) -> u64 {
        match self.operation() {
            Some(operation) => operation
                .on(ty)
                .apply(old, value, 0)
                .expect("no atomic operation can raise"),
            None if self == Atomic::Cas && old != expected => old,
            None => value,
        }
    }
}
