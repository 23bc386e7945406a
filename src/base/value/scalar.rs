//! Scalar types, and how their values sit in a 64-bit word.
//!
//! Invariant: a word is *canonical*. Signed integers are sign-extended, all else is zero-extended, and a
//! `bool` is 0 or 1. So equal integers have equal words whatever their types, and widening is free.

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
        [
            "bool", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f32", "f64",
        ][self as usize]
    }

    pub fn from_name(name: &str) -> Option<ScalarType> {
        ScalarType::ALL.into_iter().find(|ty| ty.name() == name)
    }

    /// The size of an array element.
    #[inline(always)]
    pub const fn bytes(self) -> usize {
        match self {
            Bool | I8 | U8 => 1,
            I16 | U16 => 2,
            I32 | U32 | F32 => 4,
            I64 | U64 | F64 => 8,
        }
    }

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

    /// The canonical word with the low bits of `word`.
    #[inline(always)]
    pub const fn wrap(self, word: u64) -> u64 {
        let spare = 64 - self.bits();
        if self.is_signed() {
            ((word << spare) as i64 >> spare) as u64
        } else {
            word << spare >> spare
        }
    }

    /// The number that a canonical word of an integer type, or a `bool`, stands for.
    #[inline(always)]
    pub const fn integer(self, word: u64) -> i128 {
        if self.is_signed() {
            word as i64 as i128
        } else {
            word as i128
        }
    }

    /// The least and the greatest value of an integer type, or of `bool`.
    #[inline(always)]
    pub const fn limits(self) -> (i128, i128) {
        let values = 1i128 << self.bits();
        if self.is_signed() {
            (-values / 2, values / 2 - 1)
        } else {
            (0, values - 1)
        }
    }

    /// The number that a word of a float type stands for.
    #[inline(always)]
    pub fn float(self, word: u64) -> f64 {
        if self == F32 {
            f64::from(f32::from_bits(word as u32))
        } else {
            f64::from_bits(word)
        }
    }

    /// The word of a float type nearest to `number`. Every NaN becomes the positive canonical one.
    #[inline(always)]
    pub fn float_word(self, number: f64) -> u64 {
        match (self, number.is_nan()) {
            (F32, true) => 0x7fc0_0000,
            (F32, false) => u64::from((number as f32).to_bits()),
            (_, true) => 0x7ff8_0000_0000_0000,
            (_, false) => number.to_bits(),
        }
    }

    /// Reads an element from its little-endian bytes.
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

    /// Writes an element as its little-endian bytes.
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
