//! Reads the value of a number, a character or a string from the text of its token.
//!
//! A number's type is inferred later, so `Number` keeps the value in a form for each sort of type.
//! Each form is rounded once, from the digits: rounding to `f64` and then to `f32` can give another
//! result than rounding to `f32` directly.

use crate::base::value::ScalarType;

/// The characters that may follow a backslash, in the order in which messages list them.
const CHARACTER_ESCAPES: &str = "ntr0\\'";
const STRING_ESCAPES: &str = "\"\\n";

/// How many bits of a long integer are kept exactly. This is more than a float has, and leaves
/// space in a `u128` for one more digit.
const EXACT_BITS: u32 = 120;

/// A numeric literal whose type may not be known yet.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Number {
    pub negative: bool,
    /// Whether it is written with a point or an exponent.
    pub is_float: bool,
    pub suffix: Option<ScalarType>,
    /// The magnitude, if it is written as an integer and fits a `u64`.
    as_u64: Option<u64>,
    /// The magnitude, rounded to each float type. It is infinite if it is too large.
    as_f32: f32,
    as_f64: f64,
}

/// What is wrong with a literal, and how to write it.
pub struct Malformed {
    pub message: String,
    pub help: String,
}

impl Number {
    /// This number as a value of type `ty`, in the canonical 64-bit word, if it fits the type.
    pub fn word(self, ty: ScalarType) -> Option<u64> {
        if ty.is_float() {
            let magnitude = match ty {
                ScalarType::F32 => f64::from(self.as_f32),
                _ => self.as_f64,
            };
            let value = if self.negative { -magnitude } else { magnitude };
            return value.is_finite().then(|| ty.float_word(value));
        }
        let magnitude = i128::from(self.as_u64?);
        let value = if self.negative { -magnitude } else { magnitude };
        let (least, greatest) = ty.limits();
        (least..=greatest).contains(&value).then_some(value as u64)
    }

    /// Reads a number that has no sign.
    pub fn parse(text: &str) -> Result<Number, Malformed> {
        let malformed = |help: &str| Malformed {
            message: format!("`{text}` is not a number"),
            help: help.to_owned(),
        };
        let unreadable = || {
            malformed(
                "numbers look like `42`, `1_000`, `0xff`, `0b101`, `42u8`, `1e-3` or `2.5f32`",
            )
        };

        let (radix, rest) = match text.split_at_checked(2) {
            Some(("0x", rest)) => (16, rest),
            Some(("0b", rest)) => (2, rest),
            _ => (10, text),
        };
        // Only a decimal number takes a float's suffix. In hexadecimal, `f` is a digit.
        let starts_suffix =
            |letter: char| matches!(letter, 'i' | 'u') || (letter == 'f' && radix == 10);
        let (digits, suffix) = rest.split_at(rest.find(starts_suffix).unwrap_or(rest.len()));
        let suffix = match suffix {
            "" => None,
            name => Some(ScalarType::from_name(name).ok_or_else(unreadable)?),
        };

        let digits = digits.replace('_', "");
        let is_float = radix == 10 && digits.contains(['.', 'e', 'E']);
        let is_integer = !digits.is_empty() && digits.chars().all(|digit| digit.is_digit(radix));
        if !is_float && !is_integer {
            return Err(unreadable());
        }
        if let Some(ty) = suffix
            && ty.is_float() != is_float
        {
            let help = if is_float {
                format!("a float's suffix is `f32` or `f64`; convert one with `as {ty}`")
            } else {
                format!("write `{digits}.0{ty}`")
            };
            return Err(malformed(&help));
        }

        let digit_values = digits.chars().filter_map(|digit| digit.to_digit(radix));
        let integer = Number::from_digits(digit_values, radix, suffix);
        if radix != 10 {
            return Ok(integer);
        }
        // Rust's own parser rounds decimal text correctly, however long it is.
        Ok(Number {
            is_float,
            as_u64: integer.as_u64.filter(|_| !is_float),
            as_f32: digits.parse().map_err(|_| unreadable())?,
            as_f64: digits.parse().map_err(|_| unreadable())?,
            ..integer
        })
    }

    /// An integer with any number of digits, most significant first.
    ///
    /// A digit past `EXACT_BITS` only scales the number, and sets its lowest bit if it is not zero.
    /// That sticky bit breaks ties, so the floats are correctly rounded when the radix is a power
    /// of two.
    fn from_digits(
        digits: impl Iterator<Item = u32>,
        radix: u32,
        suffix: Option<ScalarType>,
    ) -> Number {
        let mut leading: u128 = 0;
        let mut scale: f64 = 1.0;
        for digit in digits {
            if leading >> EXACT_BITS == 0 {
                leading = leading * u128::from(radix) + u128::from(digit);
            } else {
                leading |= u128::from(digit != 0);
                scale *= f64::from(radix);
            }
        }
        Number {
            negative: false,
            is_float: false,
            suffix,
            as_u64: leading.try_into().ok(),
            as_f32: leading as f32 * scale as f32,
            as_f64: leading as f64 * scale,
        }
    }
}

/// The ASCII code of a character, as an integer literal. `quoted` includes the quotes.
pub fn parse_character(quoted: &str) -> Result<Number, Malformed> {
    match unescape(quoted, CHARACTER_ESCAPES)?.as_bytes() {
        &[code] => Ok(Number::from_digits(std::iter::once(code.into()), 256, None)),
        _ => Err(Malformed {
            message: format!("`{quoted}` is not one ASCII character"),
            help: "single quotes hold one character, such as `'a'`; the message of an `assert` \
                   takes double quotes"
                .into(),
        }),
    }
}

/// `quoted` includes the quotes.
pub fn parse_string(quoted: &str) -> Result<String, Malformed> {
    unescape(quoted, STRING_ESCAPES)
}

/// The text between the quotes, with each escape replaced by the character that it stands for.
fn unescape(quoted: &str, allowed: &str) -> Result<String, Malformed> {
    let mut plain = String::new();
    let mut rest = quoted[1..quoted.len() - 1].chars();
    while let Some(next) = rest.next() {
        let escape = if next == '\\' { rest.next() } else { None };
        plain.push(match escape {
            None => next,
            Some(escape) if !allowed.contains(escape) => {
                return Err(unknown_escape(escape, allowed));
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

fn unknown_escape(escape: char, allowed: &str) -> Malformed {
    let known: Vec<String> = allowed
        .chars()
        .map(|known| format!("`\\{known}`"))
        .collect();
    Malformed {
        message: format!("`\\{escape}` is not an escape"),
        help: format!("the escapes here are {}", known.join(", ")),
    }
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
