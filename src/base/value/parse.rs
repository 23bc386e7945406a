//! Scalars from text. Integers never pass through a float, and a float is rounded once, to its own type.

use super::ScalarType;
use crate::base::source::{Diagnostic, quote};

/// The canonical word that `text` stands for.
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
    fit(parse_integer(text, ty)?, ty).ok_or_else(|| out_of_range(&quote(text), ty))
}

/// The word of any type for an integer that a file holds in binary.
pub fn from_integer(number: i128, ty: ScalarType) -> Result<u64, Diagnostic> {
    fit(number, ty).ok_or_else(|| out_of_range(&number.to_string(), ty))
}

/// The word of any type for a float that a file holds in binary.
pub fn from_float(number: f64, ty: ScalarType) -> Result<u64, Diagnostic> {
    let word = match ty.is_float() {
        true => Some(ty.float_word(number))
            .filter(|&word| ty.float(word).is_finite() == number.is_finite()),
        false if number.fract() == 0.0 => fit(number as i128, ty),
        false => return Err(not_whole(&format!("{number:?}"), ty)),
    };
    word.ok_or_else(|| out_of_range(&format!("{number:?}"), ty))
}

fn fit(number: i128, ty: ScalarType) -> Option<u64> {
    match ty {
        ScalarType::F32 => Some(u64::from((number as f32).to_bits())),
        ScalarType::F64 => Some((number as f64).to_bits()),
        _ => (ty.limits().0..=ty.limits().1)
            .contains(&number)
            .then_some(number as u64),
    }
}

/// Any spelling of a whole number, `2.0` and `1e3` too. `ty` is for messages.
pub fn parse_integer(text: &str, ty: ScalarType) -> Result<i128, Diagnostic> {
    if let Ok(number) = text.parse() {
        return Ok(number);
    }
    let plain = plain_spelling(text);
    if let Some(number) = in_other_base(&plain) {
        return Ok(number);
    }
    if plain.parse::<f64>().is_err() {
        return Err(not_a_number(text, ty));
    }
    let (sign, magnitude) = split_sign(&plain);
    if is_named(magnitude) {
        return Err(not_whole(text, ty));
    }
    let (mantissa, exponent) = magnitude.split_once('e').unwrap_or((magnitude, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = format!("{whole}{fraction}");
    let significant = digits.trim_end_matches('0');
    if significant.is_empty() {
        return Ok(0);
    }
    let exponent = exponent.parse().unwrap_or(if exponent.starts_with('-') {
        i32::MIN
    } else {
        i32::MAX
    });
    let zeros = i64::from(exponent) + whole.len() as i64 - significant.len() as i64;
    if zeros < 0 {
        return Err(not_whole(text, ty));
    }
    let scale = u32::try_from(zeros)
        .ok()
        .and_then(|zeros| 10i128.checked_pow(zeros));
    let number =
        scale.and_then(|scale| significant.parse::<i128>().ok()?.checked_mul(sign * scale));
    number.ok_or_else(|| out_of_range(&quote(text), ty))
}

fn parse_float(text: &str, ty: ScalarType) -> Result<u64, Diagnostic> {
    let parse = |text: &str| {
        if ty == ScalarType::F32 {
            text.parse::<f32>().map(f64::from)
        } else {
            text.parse()
        }
    };
    if let Some(number) = parse(text).ok().filter(|number| number.is_finite()) {
        return Ok(ty.float_word(number));
    }
    let plain = plain_spelling(text);
    if let Some(number) = in_other_base(&plain) {
        return from_integer(number, ty);
    }
    match parse(&plain) {
        Ok(number) if number.is_finite() || is_named(split_sign(&plain).1) => {
            Ok(ty.float_word(number))
        }
        Ok(_) => Err(out_of_range(&quote(text), ty)),
        Err(_) => Err(not_a_number(text, ty)),
    }
}

/// Lower case, without digit separators, a typeset minus or Fortran's `d` for the exponent.
fn plain_spelling(text: &str) -> String {
    let plain = text.trim().to_ascii_lowercase().replace('\u{2212}', "-");
    let starts_with_digit = split_sign(&plain)
        .1
        .starts_with(|c: char| c.is_ascii_digit());
    let plain = if starts_with_digit {
        plain.replace('_', "")
    } else {
        plain
    };
    if plain.contains('x') {
        plain
    } else {
        plain.replace("d+", "e+").replace("d-", "e-")
    }
}

fn split_sign(text: &str) -> (i128, &str) {
    match text.strip_prefix('-') {
        Some(magnitude) => (-1, magnitude),
        None => (1, text.strip_prefix('+').unwrap_or(text)),
    }
}

fn is_named(magnitude: &str) -> bool {
    matches!(magnitude, "inf" | "infinity" | "nan")
}

fn in_other_base(plain: &str) -> Option<i128> {
    let (sign, magnitude) = split_sign(plain);
    let (digits, base) = [("0x", 16), ("0b", 2)]
        .into_iter()
        .find_map(|(prefix, base)| Some((magnitude.strip_prefix(prefix)?, base)))?;
    let number = i128::from_str_radix(digits, base)
        .ok()
        .filter(|_| !digits.starts_with(['+', '-']))?;
    Some(sign * number)
}

fn not_a_number(text: &str, ty: ScalarType) -> Diagnostic {
    let wanted = if ty == ScalarType::Bool {
        "`true` or `false`"
    } else {
        "a number"
    };
    let message = match text {
        "" => format!("there is nothing where {wanted} should be"),
        _ => format!("{} is not {wanted}", quote(text)),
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
        _ => format!("runs from {} to {}", ty.limits().0, ty.limits().1),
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
            assert_eq!(
                (parse(text, I64), parse(text, F64)),
                (Err("bad-number"), Err("bad-number")),
                "{text}"
            );
        }
    }

    #[test]
    fn a_single_is_rounded_once() {
        // Just above the midpoint 1 + 2^-24, which is where `f64` would put it.
        assert_eq!(
            parse("1.00000005960464477539062500001", F32),
            Ok(0x3f80_0001)
        );
        assert_eq!(parse("-0", F32), Ok(0x8000_0000));
        assert_eq!(parse("-nan", F32), Ok(0x7fc0_0000));
        assert_eq!(parse("2.5D+01", F64), Ok(25f64.to_bits()));
    }
}
