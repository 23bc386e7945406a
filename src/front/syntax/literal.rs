//! What the text of a number, a character or a string stands for.

use crate::base::value::ScalarType;

/// A number before its type is known. Each float type has its own rounding, since rounding twice is not exact.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Number {
    pub negative: bool,
    pub is_float: bool,
    pub suffix: Option<ScalarType>,
    /// The magnitude, if it is an integer that some type can hold.
    whole: Option<u64>,
    single: f32,
    double: f64,
}

/// What is wrong with a literal, and how to write it.
pub struct Malformed(pub String, pub String);

impl Number {
    /// The canonical word of this number as a `ty`, if it fits.
    pub fn word(self, ty: ScalarType) -> Option<u64> {
        if ty.is_float() {
            let magnitude = if ty == ScalarType::F32 {
                f64::from(self.single)
            } else {
                self.double
            };
            return magnitude
                .is_finite()
                .then(|| ty.float_word(if self.negative { -magnitude } else { magnitude }));
        }
        let magnitude = i128::from(self.whole?);
        let (number, (least, greatest)) = (
            if self.negative { -magnitude } else { magnitude },
            ty.limits(),
        );
        (least..=greatest)
            .contains(&number)
            .then_some(number as u64)
    }

    /// Digits past the first 120 bits only scale the number and break ties in rounding.
    fn integer(
        digits: impl Iterator<Item = u32>,
        radix: u32,
        suffix: Option<ScalarType>,
    ) -> Number {
        let (mut leading, mut scale) = (0u128, 1.0);
        for digit in digits {
            if leading >> 120 == 0 {
                leading = leading * u128::from(radix) + u128::from(digit);
            } else {
                leading |= u128::from(digit != 0);
                scale *= f64::from(radix);
            }
        }
        let (single, double) = (leading as f32 * scale as f32, leading as f64 * scale);
        Number {
            negative: false,
            is_float: false,
            suffix,
            whole: leading.try_into().ok(),
            single,
            double,
        }
    }

    pub fn parse(text: &str) -> Result<Number, Malformed> {
        let malformed = |help: String| Malformed(format!("`{text}` is not a number"), help);
        let usage = || {
            malformed(
                "numbers look like `42`, `1_000`, `0xff`, `0b101`, `42u8`, `1e-3` or `2.5f32`"
                    .into(),
            )
        };
        let (radix, rest) = match text.split_at_checked(2) {
            Some(("0x", rest)) => (16, rest),
            Some(("0b", rest)) => (2, rest),
            _ => (10, text),
        };
        let starts_suffix =
            |letter: char| matches!(letter, 'i' | 'u') || (letter == 'f' && radix == 10);
        let (digits, suffix) = rest.split_at(rest.find(starts_suffix).unwrap_or(rest.len()));
        let suffix = if suffix.is_empty() {
            None
        } else {
            Some(ScalarType::from_name(suffix).ok_or_else(usage)?)
        };
        let digits = digits.replace('_', "");
        let is_float = radix == 10 && digits.contains(['.', 'e', 'E']);
        if digits.is_empty() || !(is_float || digits.chars().all(|digit| digit.is_digit(radix))) {
            return Err(usage());
        }
        match suffix {
            Some(ty) if ty.is_float() && !is_float => {
                return Err(malformed(format!("write `{digits}.0{ty}`")));
            }
            Some(ty) if !ty.is_float() && is_float => {
                return Err(malformed(format!(
                    "a float's suffix is `f32` or `f64`; convert one with `as {ty}`"
                )));
            }
            _ => {}
        }
        let exact = Number::integer(
            digits.chars().filter_map(|digit| digit.to_digit(radix)),
            radix,
            suffix,
        );
        if radix != 10 {
            return Ok(exact);
        }
        let (single, double) = (
            digits.parse().map_err(|_| usage())?,
            digits.parse().map_err(|_| usage())?,
        );
        Ok(Number {
            is_float,
            whole: exact.whole.filter(|_| !is_float),
            single,
            double,
            ..exact
        })
    }
}

/// `text` includes its quotes.
pub fn character(text: &str) -> Result<Number, Malformed> {
    match unescape(text, "ntr0\\'")?.as_bytes() {
        &[code] => Ok(Number::integer([u32::from(code)].into_iter(), 10, None)),
        _ => Err(Malformed(
            format!("`{text}` is not one ASCII character"),
            "single quotes hold one character, such as `'a'`; the message of an `assert` takes double quotes".into(),
        )),
    }
}

/// `text` includes its quotes.
pub fn string(text: &str) -> Result<String, Malformed> {
    unescape(text, "\"\\n")
}

fn unescape(quoted: &str, escapes: &str) -> Result<String, Malformed> {
    let mut plain = String::new();
    let mut rest = quoted[1..quoted.len() - 1].chars();
    while let Some(next) = rest.next() {
        plain.push(match (next == '\\').then(|| rest.next()).flatten() {
            None => next,
            Some(escape) if !escapes.contains(escape) => {
                let known: Vec<_> = escapes
                    .chars()
                    .map(|known| format!("`\\{known}`"))
                    .collect();
                let help = format!("the escapes here are {}", known.join(", "));
                return Err(Malformed(format!("`\\{escape}` is not an escape"), help));
            }
            Some('n') => '\n',
            Some('t') => '\t',
            Some('r') => '\r',
            Some('0') => '\0',
            Some(itself) => itself,
        });
    }
    Ok(plain)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::value::ScalarType::*;

    fn word(text: &str, ty: ScalarType) -> Option<u64> {
        Number::parse(text).ok().expect("a number").word(ty)
    }

    #[test]
    fn a_float_is_rounded_once() {
        // Just above halfway between 1 and the next `f32`, by less than an `f64` can hold.
        assert_eq!(
            word("1.00000005960464477539062500001", F32),
            Some(0x3f80_0001)
        );
        assert_eq!(word("0x1000001000000001", F32), Some(0x5d80_0001));
    }

    #[test]
    fn a_number_fits_up_to_the_limits_of_its_type() {
        assert_eq!(word("0xff", U8), Some(255));
        assert_eq!(word("0xff", I8), None);
        assert_eq!(word("18_446_744_073_709_551_615", U64), Some(u64::MAX));
        assert_eq!(word("18446744073709551616", U64), None);
        assert_eq!(word("1e39", F32), None);
        assert_eq!(
            word(&format!("0x1{}", "0".repeat(40)), F64),
            Some((1023 + 160) << 52)
        );
    }

    #[test]
    fn malformed_numbers_are_refused() {
        for text in ["0x", "0b2", "1e", "12abc", "1u7", "1f32", "1.5u8", "1.0f"] {
            assert!(Number::parse(text).is_err(), "{text}");
        }
    }
}
