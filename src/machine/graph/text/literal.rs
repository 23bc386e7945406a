//! Reads and writes constants and quoted notes. Each pair of functions here must agree, so that
//! what is printed reads back the same.
//!
//! A constant is a 64-bit word. Its type comes from the input that it stands at, and is `None` at
//! an input that only passes words on.

use super::errors::malformed;
use super::tokens::{Kind, Line};
use crate::base::source::Diagnostic;
use crate::base::value::{Scalar, ScalarType};

/// Integers of a smaller magnitude are written in decimal.
const DECIMAL_LIMIT: u64 = 1 << 32;

/// Writes a finite float as a float, a small integer in decimal, and all else as its bits.
pub fn write_literal(word: u64, ty: Option<ScalarType>) -> String {
    match ty.filter(|ty| ty.is_float()) {
        Some(ty) if ty.float(word).is_finite() => Scalar { ty, word }.to_string(),
        None if (word as i64).unsigned_abs() < DECIMAL_LIMIT => (word as i64).to_string(),
        _ => format!("{word:#x}"),
    }
}

/// Reads a number, `true` or `false`. A hexadecimal number gives the word's bits, whatever `ty` is.
pub fn read_literal(line: &mut Line, ty: Option<ScalarType>) -> Result<u64, Diagnostic> {
    if line.eat("false") {
        return Ok(0);
    }
    if line.eat("true") {
        return Ok(1);
    }
    let start = line.peek().span;
    let sign = if line.eat("-") { "-" } else { "" };
    let number = line.expect_kind(Kind::Number, "a number")?;
    let text = format!("{sign}{}", number.text.replace('_', ""));
    parse_number(&text, ty).ok_or_else(|| {
        let wanted = match ty {
            Some(ty) => format!("a value of `{ty}`"),
            None => "a number that fits a word".to_owned(),
        };
        let message = format!("`{text}` is not {wanted}");
        malformed(
            message,
            start.to(number.span),
            format!("this must be {wanted}"),
        )
    })
}

fn parse_number(text: &str, ty: Option<ScalarType>) -> Option<u64> {
    if let Some(digits) = text.strip_prefix("0x") {
        let bits = u64::from_str_radix(digits, 16).ok()?;
        ty.is_none_or(|ty| ty.wrap(bits) == bits).then_some(bits)
    } else if !ty.is_some_and(ScalarType::is_float)
        && let Ok(integer) = text.parse::<i128>()
    {
        integer_fits(integer, ty).then_some(integer as u64)
    } else {
        parse_float(text, ty)
    }
}

/// A full word may be written as either a signed or an unsigned number.
fn integer_fits(integer: i128, ty: Option<ScalarType>) -> bool {
    let (min, max) = match ty {
        Some(ty) if ty.bits() < 64 => ty.limits(),
        _ => (i64::MIN.into(), u64::MAX.into()),
    };
    (min..=max).contains(&integer)
}

/// Parses a finite float. Its type is that of its suffix, or else `ty`, or else `f64`.
fn parse_float(text: &str, ty: Option<ScalarType>) -> Option<u64> {
    let (digits, written_type) = if let Some(digits) = text.strip_suffix("f32") {
        (digits, ScalarType::F32)
    } else if let Some(digits) = text.strip_suffix("f64") {
        (digits, ScalarType::F64)
    } else {
        (text, ty.unwrap_or(ScalarType::F64))
    };
    if ty.is_some_and(|ty| ty != written_type) {
        return None;
    }
    match written_type {
        ScalarType::F32 => {
            let float: f32 = digits.parse().ok()?;
            float.is_finite().then_some(float.to_bits().into())
        }
        ScalarType::F64 => {
            let float: f64 = digits.parse().ok()?;
            float.is_finite().then_some(float.to_bits())
        }
        _ => None,
    }
}

pub fn quote(note: &str) -> String {
    let escaped = note
        .replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('\n', "\\n");
    format!("\"{escaped}\"")
}

/// Undoes [`quote`]. `text` must be a token of the kind `Quoted`.
pub fn unquote(text: &str) -> String {
    let mut letters = text[1..text.len() - 1].chars();
    let mut note = String::new();
    while let Some(letter) = letters.next() {
        if letter != '\\' {
            note.push(letter);
        } else if let Some(escaped) = letters.next() {
            note.push(if escaped == 'n' { '\n' } else { escaped });
        }
    }
    note
}
