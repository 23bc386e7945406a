//! Converts numbers from outside, as text or in binary, into words of a given scalar type.
//!
//! An integer arrives exactly or is refused, and its text never passes through a float. A float is
//! rounded once, straight to its own type, and a finite number never becomes infinite.

use super::scalar::ScalarType;
use crate::base::source::{Diagnostic, quote};

/// Returns the canonical word that `text` stands for. A `bool` may also be written as 0 or 1.
pub fn parse_scalar(text: &str, ty: ScalarType) -> Result<u64, Diagnostic> {
    if ty.is_float() {
        return parse_float(text, ty);
    }
    if ty == ScalarType::Bool {
        match text {
            "true" | "True" | "TRUE" => return Ok(1),
            "false" | "False" | "FALSE" => return Ok(0),
            _ => {}
        }
    }
    let number = parse_integer(text, ty)?;
    integer_to_word(number, ty).ok_or_else(|| out_of_range(&quote(text), ty))
}

/// Converts an integer to a word of any scalar type.
pub fn from_integer(number: i128, ty: ScalarType) -> Result<u64, Diagnostic> {
    integer_to_word(number, ty).ok_or_else(|| out_of_range(&number.to_string(), ty))
}

/// Converts a float to a word of any scalar type. An integer type takes only a whole number.
pub fn from_float(number: f64, ty: ScalarType) -> Result<u64, Diagnostic> {
    let does_not_fit = || out_of_range(&format!("{number:?}"), ty);
    if ty.is_float() {
        let word = ty.float_word(number);
        let overflows = number.is_finite() && !ty.float(word).is_finite();
        if overflows {
            Err(does_not_fit())
        } else {
            Ok(word)
        }
    } else if number.fract() == 0.0 {
        integer_to_word(number as i128, ty).ok_or_else(does_not_fit)
    } else {
        Err(not_whole(&format!("{number:?}"), ty))
    }
}

/// Returns `None` if `number` is outside an integer type. A float type takes the nearest value.
fn integer_to_word(number: i128, ty: ScalarType) -> Option<u64> {
    match ty {
        ScalarType::F32 => Some(u64::from((number as f32).to_bits())),
        ScalarType::F64 => Some((number as f64).to_bits()),
        _ => {
            let (min, max) = ty.limits();
            (min..=max).contains(&number).then_some(number as u64)
        }
    }
}

/// Parses any spelling of a whole number, such as `0xff`, `1_000`, `2.0` or `1e3`. `ty` is only for
/// messages: the result is not checked against its range.
pub fn parse_integer(text: &str, ty: ScalarType) -> Result<i128, Diagnostic> {
    if let Ok(number) = text.parse() {
        return Ok(number);
    }
    let normalized = normalize(text);
    if let Some(number) = parse_hex_or_binary(&normalized) {
        return Ok(number);
    }
    // The float parser only checks the syntax here. Its value would be inexact above 2^53.
    if normalized.parse::<f64>().is_err() {
        return Err(not_a_number(text, ty));
    }
    let (sign, magnitude) = split_sign(&normalized);
    if is_infinity_or_nan(magnitude) {
        return Err(not_whole(text, ty));
    }

    // The magnitude is rewritten as `significand * 10^power`, where the significand is an integer
    // that does not end in 0. It is then a whole number exactly if the power is not negative.
    // For example, `12.50e2` is 125 * 10^1, and `1.5` is 15 * 10^-1.
    let (mantissa, exponent) = magnitude.split_once('e').unwrap_or((magnitude, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = format!("{whole}{fraction}");
    let significand = digits.trim_end_matches('0');
    if significand.is_empty() {
        return Ok(0);
    }
    let power = parse_exponent(exponent) + whole.len() as i64 - significand.len() as i64;
    if power < 0 {
        return Err(not_whole(text, ty));
    }
    checked_scale(sign, significand, power).ok_or_else(|| out_of_range(&quote(text), ty))
}

/// Parses an exponent whose syntax is known to be right, and saturates at the limits of `i32`.
fn parse_exponent(text: &str) -> i64 {
    let exponent = match text.parse() {
        Ok(exponent) => exponent,
        Err(_) if text.starts_with('-') => i32::MIN,
        Err(_) => i32::MAX,
    };
    i64::from(exponent)
}

/// Returns `sign * significand * 10^power`, or `None` if that overflows.
fn checked_scale(sign: i128, significand: &str, power: i64) -> Option<i128> {
    let significand: i128 = significand.parse().ok()?;
    let scale = 10i128.checked_pow(u32::try_from(power).ok()?)?;
    significand.checked_mul(sign * scale)
}

fn parse_float(text: &str, ty: ScalarType) -> Result<u64, Diagnostic> {
    // An `f32` is parsed as such, since going through `f64` would round it twice.
    let parse = |text: &str| match ty {
        ScalarType::F32 => text.parse::<f32>().map(f64::from),
        _ => text.parse::<f64>(),
    };
    // Most numbers are finite and plainly spelt, and this path allocates nothing.
    if let Ok(number) = parse(text)
        && number.is_finite()
    {
        return Ok(ty.float_word(number));
    }
    let normalized = normalize(text);
    if let Some(number) = parse_hex_or_binary(&normalized) {
        return from_integer(number, ty);
    }
    let number = parse(&normalized).map_err(|_| not_a_number(text, ty))?;
    let (_, magnitude) = split_sign(&normalized);
    if !number.is_finite() && !is_infinity_or_nan(magnitude) {
        return Err(out_of_range(&quote(text), ty));
    }
    Ok(ty.float_word(number))
}

/// Respells a number for Rust's parsers: in lower case, with no `_` between digits, with `-` for
/// the Unicode minus sign, and with `e` for Fortran's exponent letter `d`.
fn normalize(text: &str) -> String {
    let mut normalized = text.trim().to_ascii_lowercase().replace('\u{2212}', "-");
    let (_, magnitude) = split_sign(&normalized);
    if magnitude.starts_with(|c: char| c.is_ascii_digit()) {
        normalized = normalized.replace('_', "");
    }
    // In a hexadecimal number, `d` is a digit.
    if !normalized.contains('x') {
        normalized = normalized.replace("d+", "e+").replace("d-", "e-");
    }
    normalized
}

/// Returns the sign, as 1 or -1, and the text after it.
fn split_sign(text: &str) -> (i128, &str) {
    match text.strip_prefix('-') {
        Some(magnitude) => (-1, magnitude),
        None => (1, text.strip_prefix('+').unwrap_or(text)),
    }
}

fn is_infinity_or_nan(magnitude: &str) -> bool {
    matches!(magnitude, "inf" | "infinity" | "nan")
}

fn parse_hex_or_binary(normalized: &str) -> Option<i128> {
    let (sign, magnitude) = split_sign(normalized);
    let (prefix, digits) = magnitude.split_at_checked(2)?;
    let radix = match prefix {
        "0x" => 16,
        "0b" => 2,
        _ => return None,
    };
    // `from_str_radix` would accept a second sign, as in `0x-1`.
    if digits.starts_with(['+', '-']) {
        return None;
    }
    Some(sign * i128::from_str_radix(digits, radix).ok()?)
}

fn not_a_number(text: &str, ty: ScalarType) -> Diagnostic {
    let expected = if ty == ScalarType::Bool {
        "`true` or `false`"
    } else {
        "a number"
    };
    let message = match text {
        "" => format!("there is nothing where {expected} should be"),
        _ => format!("{} is not {expected}", quote(text)),
    };
    let problem = Diagnostic::error("bad-number", message);
    if text.contains(',') {
        problem.help("write a number with a decimal point and no commas")
    } else {
        problem
    }
}

fn not_whole(text: &str, ty: ScalarType) -> Diagnostic {
    Diagnostic::error(
        "not-an-integer",
        format!("{} is not a whole number, as `{ty}` needs", quote(text)),
    )
}

fn out_of_range(shown: &str, ty: ScalarType) -> Diagnostic {
    let range = match ty {
        ScalarType::Bool => "is `true` or `false`".to_owned(),
        ScalarType::F32 => format!("reaches {:e}", f32::MAX),
        ScalarType::F64 => format!("reaches {:e}", f64::MAX),
        _ => {
            let (min, max) = ty.limits();
            format!("runs from {min} to {max}")
        }
    };
    Diagnostic::error(
        "number-out-of-range",
        format!("{shown} does not fit `{ty}`, which {range}"),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::value::ScalarType::*;

    fn parse(text: &str, ty: ScalarType) -> Result<u64, &'static str> {
        parse_scalar(text, ty).map_err(|problem| problem.code)
    }

    #[test]
    fn integers_are_exact_in_every_spelling() {
        for text in [
            "9007199254740993",
            "9007199254740993.000",
            "9.007199254740993e15",
            "0x20_0000_0000_0001",
        ] {
            assert_eq!(parse(text, I64), Ok((1 << 53) + 1), "{text}");
        }
        assert_eq!(parse("18446744073709551615", U64), Ok(u64::MAX));
        assert_eq!(parse("-0x80", I8), Ok(-128i64 as u64));
        assert_eq!(parse("1200e-2", U8), Ok(12));
        assert_eq!(parse("0e99999999999999", U8), Ok(0));
    }

    #[test]
    fn what_is_not_exact_is_refused() {
        for text in [
            "1.5",
            "1.00000000000000000001",
            "1e-99999999999",
            "nan",
            "-inf",
        ] {
            assert_eq!(parse(text, I64), Err("not-an-integer"), "{text}");
        }
        for (text, ty) in [
            ("0xff", I8),
            ("-1", U64),
            ("1e99999999999", I64),
            ("2", Bool),
            ("1e39", F32),
        ] {
            assert_eq!(parse(text, ty), Err("number-out-of-range"), "{text}");
        }
        for text in ["", "1,5", "true", "0x-1", "--1", "_", "1e"] {
            assert_eq!(parse(text, I64), Err("bad-number"), "{text}");
            assert_eq!(parse(text, F64), Err("bad-number"), "{text}");
        }
    }

    #[test]
    fn an_f32_is_rounded_once() {
        // This is just above 1 + 2^-24, the midpoint of two `f32` values. Rounding to `f64` first
        // would land on the midpoint, and the tie would then round down.
        assert_eq!(
            parse("1.00000005960464477539062500001", F32),
            Ok(0x3f80_0001)
        );
        assert_eq!(parse("-0", F32), Ok(0x8000_0000));
        assert_eq!(parse("-nan", F32), Ok(0x7fc0_0000));
        assert_eq!(parse("2.5D+01", F64), Ok(25f64.to_bits()));
    }
}
