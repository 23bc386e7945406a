//! NumPy's element types (dtypes), and the conversion of an element to a parameter's type.
//!
//! A header's `descr` names a dtype by byte order, kind and size in bytes: `<f8` is a little-endian
//! 64-bit float, and `|u1` is a byte.

use std::io::{self, Read};

use half::f16;

use crate::base::source::{Diagnostic, quote};
use crate::base::value::ScalarType;
use crate::base::value::parse::{from_float, from_integer};
use crate::io::data::message::unsupported;

#[derive(Clone, Copy)]
pub struct Dtype {
    kind: Kind,
    is_big_endian: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Scalar(ScalarType),
    /// A 16-bit float, for which the language has no type.
    Half,
}

/// An element after conversion.
pub struct Converted {
    pub word: u64,
    /// Whether it is the same number as in the file, and not a rounded one.
    pub is_exact: bool,
}

impl Dtype {
    pub fn parse(descr: &str) -> Result<Dtype, Diagnostic> {
        let code = descr.trim_start_matches(['<', '>', '|', '=']);
        let scalar = ScalarType::ALL
            .into_iter()
            .find(|&ty| type_code(ty) == code);
        let kind = match scalar {
            Some(ty) => Kind::Scalar(ty),
            None if code == "f2" => Kind::Half,
            None => return Err(unsupported_dtype(descr, code)),
        };
        Ok(Dtype {
            kind,
            is_big_endian: descr.starts_with('>'),
        })
    }

    pub fn bytes(self) -> usize {
        match self.kind {
            Kind::Scalar(ty) => ty.bytes(),
            Kind::Half => size_of::<f16>(),
        }
    }

    /// Returns whether the file's bytes are already valid elements of type `ty`. For `bool` they
    /// may not be, since NumPy takes any byte but 0 as true.
    pub fn is_stored_as(self, ty: ScalarType) -> bool {
        self.kind == Kind::Scalar(ty) && ty != ScalarType::Bool && !self.is_big_endian
    }

    /// Reads one element, and returns its bits, zero-extended.
    pub fn read_bits(self, input: &mut impl Read) -> io::Result<u64> {
        let mut word = [0; 8];
        let bytes = &mut word[..self.bytes()];
        input.read_exact(bytes)?;
        if self.is_big_endian {
            bytes.reverse();
        }
        Ok(u64::from_le_bytes(word))
    }

    pub fn convert(self, bits: u64, to: ScalarType) -> Result<Converted, Diagnostic> {
        match self.kind {
            Kind::Half => convert_float(f16::from_bits(bits as u16).to_f64(), to),
            Kind::Scalar(ScalarType::Bool) => convert_integer((bits != 0).into(), to),
            Kind::Scalar(ty) if ty.is_float() => convert_float(ty.float(bits), to),
            Kind::Scalar(ty) => convert_integer(ty.integer(ty.wrap(bits)), to),
        }
    }
}

// A conversion to an integer type is exact or fails, so only one to a float type can round.

fn convert_float(number: f64, to: ScalarType) -> Result<Converted, Diagnostic> {
    let word = from_float(number, to)?;
    let is_exact = !to.is_float() || number.is_nan() || to.float(word) == number;
    Ok(Converted { word, is_exact })
}

fn convert_integer(number: i128, to: ScalarType) -> Result<Converted, Diagnostic> {
    let word = from_integer(number, to)?;
    let is_exact = !to.is_float() || to.float(word) as i128 == number;
    Ok(Converted { word, is_exact })
}

/// Returns the `descr` of little-endian elements of type `ty`. A single byte has no byte order.
pub fn descr(ty: ScalarType) -> String {
    let byte_order = if ty.bytes() == 1 { '|' } else { '<' };
    format!("{byte_order}{}", type_code(ty))
}

/// Returns a `descr` without its byte order, such as `i4`.
fn type_code(ty: ScalarType) -> String {
    let kind = match ty {
        ScalarType::Bool => 'b',
        _ if ty.is_float() => 'f',
        _ if ty.is_signed() => 'i',
        _ => 'u',
    };
    format!("{kind}{}", ty.bytes())
}

fn unsupported_dtype(descr: &str, code: &str) -> Diagnostic {
    let (contents, help) = match code.chars().next() {
        Some('c') => ("complex numbers", "give `.real` and `.imag` as two arrays"),
        Some('O') => ("Python objects", "give a rectangular array of numbers"),
        Some('S' | 'U') => (
            "strings",
            "convert text with `numpy.frombuffer(text, \"uint8\")`",
        ),
        _ => (
            "elements of another type",
            "convert it with `.astype(\"float64\")` or `.astype(\"int64\")`",
        ),
    };
    unsupported(format!("it holds {contents} ({})", quote(descr))).help(help)
}
