//! Scalar types, and how a value of each is held in a 64-bit word.
//!
//! Invariant: every word is *canonical*. A signed integer is sign-extended to 64 bits, an unsigned
//! integer or the bits of a float are zero-extended, and a `bool` is 0 or 1. So equal integers have
//! equal words whatever their types, and widening an integer needs no work.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum ScalarType {
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F32,
    F64,
}

use ScalarType::*;

impl ScalarType {
    pub const ALL: [ScalarType; 11] = [Bool, I8, I16, I32, I64, U8, U16, U32, U64, F32, F64];

    pub fn name(self) -> &'static str {
        match self {
            Bool => "bool",
            I8 => "i8",
            I16 => "i16",
            I32 => "i32",
            I64 => "i64",
            U8 => "u8",
            U16 => "u16",
            U32 => "u32",
            U64 => "u64",
            F32 => "f32",
            F64 => "f64",
        }
    }

    pub fn from_name(name: &str) -> Option<ScalarType> {
        ScalarType::ALL.into_iter().find(|ty| ty.name() == name)
    }

    /// Returns the size of an array element of this type.
    #[inline(always)]
    pub const fn bytes(self) -> usize {
        match self {
            Bool | I8 | U8 => 1,
            I16 | U16 => 2,
            I32 | U32 | F32 => 4,
            I64 | U64 | F64 => 8,
        }
    }

    /// Returns the width of a value. A `bool` has one bit, though it takes a byte in an array.
    #[inline(always)]
    pub const fn bits(self) -> u32 {
        if matches!(self, Bool) {
            1
        } else {
            8 * self.bytes() as u32
        }
    }

    #[inline(always)]
    pub const fn is_signed(self) -> bool {
        matches!(self, I8 | I16 | I32 | I64)
    }

    #[inline(always)]
    pub const fn is_float(self) -> bool {
        matches!(self, F32 | F64)
    }

    #[inline(always)]
    pub const fn is_integer(self) -> bool {
        !matches!(self, Bool | F32 | F64)
    }

    /// Truncates `word` to the width of this type, and returns the canonical word of the result.
    #[inline(always)]
    pub const fn wrap(self, word: u64) -> u64 {
        let unused_bits = 64 - self.bits();
        if self.is_signed() {
            ((word << unused_bits) as i64 >> unused_bits) as u64
        } else {
            word << unused_bits >> unused_bits
        }
    }

    /// Returns the number that a canonical word stands for. The type is an integer or `bool`.
    #[inline(always)]
    pub const fn integer(self, word: u64) -> i128 {
        if self.is_signed() {
            word as i64 as i128
        } else {
            word as i128
        }
    }

    /// Returns the minimum and the maximum of an integer type, or of `bool`.
    #[inline(always)]
    pub const fn limits(self) -> (i128, i128) {
        let values = 1i128 << self.bits();
        if self.is_signed() {
            (-values / 2, values / 2 - 1)
        } else {
            (0, values - 1)
        }
    }

    /// Returns the number that a word stands for. The type is a float.
    #[inline(always)]
    pub fn float(self, word: u64) -> f64 {
        if self == F32 {
            f64::from(f32::from_bits(word as u32))
        } else {
            f64::from_bits(word)
        }
    }

    /// Rounds `number` to this float type, and returns its word. Every NaN becomes the positive
    /// quiet NaN, so that results do not depend on which NaN the host processor produces.
    #[inline(always)]
    pub fn float_word(self, number: f64) -> u64 {
        const F32_NAN: u64 = 0x7fc0_0000;
        const F64_NAN: u64 = 0x7ff8_0000_0000_0000;
        match self {
            F32 if number.is_nan() => F32_NAN,
            F32 => u64::from((number as f32).to_bits()),
            _ if number.is_nan() => F64_NAN,
            _ => number.to_bits(),
        }
    }

    /// Reads the little-endian element at the start of `bytes`, as a canonical word.
    #[inline(always)]
    pub fn read(self, bytes: &[u8]) -> u64 {
        self.wrap(match self.bytes() {
            1 => u64::from(bytes[0]),
            2 => u64::from(u16::from_le_bytes([bytes[0], bytes[1]])),
            4 => u64::from(u32::from_le_bytes(
                bytes[..4].try_into().expect("four bytes"),
            )),
            _ => u64::from_le_bytes(bytes[..8].try_into().expect("eight bytes")),
        })
    }

    /// Writes `word` as a little-endian element at the start of `bytes`.
    #[inline(always)]
    pub fn write(self, bytes: &mut [u8], word: u64) {
        match self.bytes() {
            1 => bytes[0] = word as u8,
            2 => bytes[..2].copy_from_slice(&(word as u16).to_le_bytes()),
            4 => bytes[..4].copy_from_slice(&(word as u32).to_le_bytes()),
            _ => bytes[..8].copy_from_slice(&word.to_le_bytes()),
        }
    }
}

impl std::fmt::Display for ScalarType {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}

/// A canonical word with its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Scalar {
    pub ty: ScalarType,
    pub word: u64,
}

/// Floats print in the shortest form that reads back to the same value.
impl std::fmt::Display for Scalar {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.ty {
            Bool => write!(f, "{}", self.word != 0),
            F32 | F64 if self.ty.float(self.word).is_nan() => f.write_str("nan"),
            F32 => write!(f, "{:?}", f32::from_bits(self.word as u32)),
            F64 => write!(f, "{:?}", f64::from_bits(self.word)),
            integer => write!(f, "{}", integer.integer(self.word)),
        }
    }
}
