//! The conversions of C's `printf`, such as `%-08.3f`, and how they show a scalar.
//!
//! The text is glibc's, byte for byte. `conversions.txt` holds cases that glibc has printed, and
//! the tests below compare with those. There are no length modifiers, because the scalar's own type
//! gives its width.

use super::scalar::{Scalar, ScalarType};

/// The largest width or precision. C11 lets a library stop at this many characters.
const MAX_COUNT: usize = 4095;

const DEFAULT_PRECISION: usize = 6;

/// `%[flags][width][.precision]letter`
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Conversion {
    flags: Flags,
    width: usize,
    precision: Option<usize>,
    notation: Notation,
    is_upper_case: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Flags {
    aligns_left: bool,
    /// What stands in the place of the minus, before a number that is not negative.
    plus: &'static str,
    /// `#` shows an integer's radix, and keeps a float's point and its trailing zeros.
    is_alternative: bool,
    pads_with_zeros: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Notation {
    Byte,
    Integer(IntegerNotation),
    Float(FloatNotation),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum IntegerNotation {
    Signed,
    Unsigned,
    Octal,
    Hex,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum FloatNotation {
    Fixed,
    Scientific,
    /// `%g` chooses between the two above.
    General,
    Hex,
}

/// A number before it is padded.
struct Number {
    /// The sign and the radix, which come before any zeros of the padding.
    prefix: String,
    digits: String,
    /// Whether the flag `0` applies to it.
    takes_zeros: bool,
}

impl Conversion {
    /// Reads text such as `%-08.3f`. Returns `None` if it is no conversion of one scalar, or asks
    /// for too many characters.
    pub fn parse(text: &str) -> Option<Conversion> {
        let text = text.strip_prefix('%')?;
        let (flags, text) = text.split_at(text.find(|it| !"-+ #0".contains(it))?);
        let (counts, letter) = text.split_at(text.find(|it| !"0123456789.".contains(it))?);
        let (width, precision) = match counts.split_once('.') {
            Some((width, precision)) => (width, Some(parse_count(precision)?)),
            None => (counts, None),
        };
        let notation = match letter {
            "c" => Notation::Byte,
            "d" | "i" => Notation::Integer(IntegerNotation::Signed),
            "u" => Notation::Integer(IntegerNotation::Unsigned),
            "o" => Notation::Integer(IntegerNotation::Octal),
            "x" | "X" => Notation::Integer(IntegerNotation::Hex),
            "f" | "F" => Notation::Float(FloatNotation::Fixed),
            "e" | "E" => Notation::Float(FloatNotation::Scientific),
            "g" | "G" => Notation::Float(FloatNotation::General),
            "a" | "A" => Notation::Float(FloatNotation::Hex),
            _ => return None,
        };
        let plus = ["+", " "].into_iter().find(|flag| flags.contains(flag));
        Some(Conversion {
            flags: Flags {
                aligns_left: flags.contains('-'),
                plus: plus.unwrap_or(""),
                is_alternative: flags.contains('#'),
                pads_with_zeros: flags.contains('0'),
            },
            width: parse_count(width)?,
            precision,
            notation,
            is_upper_case: letter.starts_with(char::is_uppercase),
        })
    }

    /// Appends the text for `value`. A conversion of integers shows a float's bits, and one of
    /// floats shows an integer's value.
    pub(super) fn write(self, value: Scalar, out: &mut Vec<u8>) {
        let number = match self.notation {
            Notation::Byte => return self.pad(&[value.word as u8], out),
            Notation::Integer(notation) => self.integer(notation, value),
            Notation::Float(notation) => self.float(notation, as_double(value)),
        };
        let mut text = number.prefix;
        if number.takes_zeros && self.flags.pads_with_zeros && !self.flags.aligns_left {
            let length = text.len() + number.digits.len();
            text += &"0".repeat(self.width.saturating_sub(length));
        }
        text += &number.digits;
        if self.is_upper_case {
            text.make_ascii_uppercase();
        }
        self.pad(text.as_bytes(), out);
    }

    fn pad(self, text: &[u8], out: &mut Vec<u8>) {
        let spaces = std::iter::repeat_n(b' ', self.width.saturating_sub(text.len()));
        if self.flags.aligns_left {
            out.extend(text);
            out.extend(spaces);
        } else {
            out.extend(spaces);
            out.extend(text);
        }
    }

    fn sign(self, is_negative: bool) -> &'static str {
        if is_negative { "-" } else { self.flags.plus }
    }

    fn integer(self, notation: IntegerNotation, Scalar { ty, word }: Scalar) -> Number {
        let unused_bits = 64 - 8 * ty.bytes();
        let signed = (word << unused_bits) as i64 >> unused_bits;
        let unsigned = word << unused_bits >> unused_bits;
        let mut digits = match notation {
            // A zero's only digit comes from the precision, which is 1 unless it is given.
            _ if unsigned == 0 => String::new(),
            IntegerNotation::Signed => signed.unsigned_abs().to_string(),
            IntegerNotation::Unsigned => unsigned.to_string(),
            IntegerNotation::Octal => format!("{unsigned:o}"),
            IntegerNotation::Hex => format!("{unsigned:x}"),
        };
        let mut least_digits = self.precision.unwrap_or(1);
        if notation == IntegerNotation::Octal && self.flags.is_alternative {
            least_digits = least_digits.max(digits.len() + 1);
        }
        digits = format!("{digits:0>least_digits$}");
        let prefix = match notation {
            IntegerNotation::Signed => self.sign(signed < 0),
            IntegerNotation::Hex if self.flags.is_alternative && unsigned != 0 => "0x",
            _ => "",
        };
        Number {
            prefix: prefix.to_owned(),
            digits,
            takes_zeros: self.precision.is_none(),
        }
    }

    fn float(self, notation: FloatNotation, value: f64) -> Number {
        let mut prefix = self.sign(value.is_sign_negative()).to_owned();
        if !value.is_finite() {
            return Number {
                prefix,
                digits: if value.is_nan() { "nan" } else { "inf" }.to_owned(),
                takes_zeros: false,
            };
        }
        let magnitude = value.abs();
        let precision = self.precision.unwrap_or(DEFAULT_PRECISION);
        let mut float = match notation {
            FloatNotation::Fixed => Float::fixed(magnitude, precision),
            FloatNotation::Scientific => Float::scientific(magnitude, precision),
            FloatNotation::General => Float::general(magnitude, precision.max(1)),
            FloatNotation::Hex => Float::hex(magnitude, self.precision),
        };
        if notation == FloatNotation::Hex {
            prefix += "0x";
        }
        let is_shortened = match notation {
            FloatNotation::General => !self.flags.is_alternative,
            FloatNotation::Hex => self.precision.is_none(),
            FloatNotation::Fixed | FloatNotation::Scientific => false,
        };
        if is_shortened {
            float.fraction = float.fraction.trim_end_matches('0').to_owned();
        }
        let has_point = self.flags.is_alternative || !float.fraction.is_empty();
        let point = if has_point { "." } else { "" };
        Number {
            prefix,
            digits: [&float.whole, point, &float.fraction, &float.exponent].concat(),
            takes_zeros: true,
        }
    }
}

/// No digits stand for 0.
fn parse_count(digits: &str) -> Option<usize> {
    if digits.is_empty() {
        return Some(0);
    }
    digits.parse().ok().filter(|&count| count <= MAX_COUNT)
}

fn as_double(Scalar { ty, word }: Scalar) -> f64 {
    match ty {
        ScalarType::F64 => f64::from_bits(word),
        ScalarType::F32 => f32::from_bits(word as u32).into(),
        _ => ty.integer(word) as f64,
    }
}

/// The text of a finite float that is not negative. Rust rounds as glibc does: exactly, and a tie
/// to the even digit.
struct Float {
    whole: String,
    fraction: String,
    /// With its letter, as in `e+05`. It is empty in the fixed notation.
    exponent: String,
}

impl Float {
    fn new(significand: &str, exponent: String) -> Float {
        let (whole, fraction) = significand.split_once('.').unwrap_or((significand, ""));
        Float {
            whole: whole.to_owned(),
            fraction: fraction.to_owned(),
            exponent,
        }
    }

    fn fixed(value: f64, precision: usize) -> Float {
        Float::new(&format!("{value:.precision$}"), String::new())
    }

    fn scientific(value: f64, precision: usize) -> Float {
        let (significand, power) = round_to_decimal(value, precision);
        Float::new(&significand, format!("e{power:+03}"))
    }

    /// `digits` counts the significant digits, and is at least 1.
    fn general(value: f64, digits: usize) -> Float {
        let (_, power) = round_to_decimal(value, digits - 1);
        if (-4..digits as i32).contains(&power) {
            return Float::fixed(value, (digits as i32 - 1 - power) as usize);
        }
        // If only the rounding makes the number too long for the fixed notation, glibc shows no
        // fraction even under `#`. So 999999.5 is `1.e+06`.
        let fitted_unrounded = value >= 1.0 && format!("{:.0}", value.trunc()).len() == digits;
        Float::scientific(value, if fitted_unrounded { 0 } else { digits - 1 })
    }

    /// A subnormal number has the whole part 0, and rounding may make the whole part 2.
    fn hex(value: f64, precision: Option<usize>) -> Float {
        const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
        const FRACTION_DIGITS: usize = FRACTION_BITS as usize / 4;
        const BIAS: i64 = 1023;
        let biased_power = (value.to_bits() >> FRACTION_BITS) as i64;
        let mut significand = value.to_bits() % (1 << FRACTION_BITS);
        if value.is_normal() {
            significand += 1 << FRACTION_BITS;
        }
        let power = if value == 0.0 {
            0
        } else {
            biased_power.max(1) - BIAS
        };

        let precision = precision.unwrap_or(FRACTION_DIGITS);
        let kept_digits = precision.min(FRACTION_DIGITS);
        let unit = 1u64 << (4 * (FRACTION_DIGITS - kept_digits));
        // Both have at most 53 bits, and `unit` is a power of two, so the quotient is exact.
        let rounded = (significand as f64 / unit as f64).round_ties_even() as u64;
        let digits = format!("{rounded:0length$x}", length = kept_digits + 1);
        let (whole, fraction) = digits.split_at(1);
        Float {
            whole: whole.to_owned(),
            fraction: format!("{fraction:0<precision$}"),
            exponent: format!("p{power:+}"),
        }
    }
}

/// Returns a significand with one digit before its point and `precision` after it, and its power of
/// ten.
fn round_to_decimal(value: f64, precision: usize) -> (String, i32) {
    let text = format!("{value:.precision$e}");
    let (significand, power) = text.split_once('e').expect("it has an exponent");
    let power = power.parse().expect("an exponent is an integer");
    (significand.to_owned(), power)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_text_is_that_of_glibc() {
        let table = include_str!("conversions.txt");
        for case in table.lines().filter(|line| !line.starts_with('#')) {
            let fields: Vec<&str> = case.split('|').collect();
            let [conversion, ty, bits, expected, ""] = fields[..] else {
                panic!("a case has four fields: {case}");
            };
            let ty = ScalarType::from_name(ty).unwrap();
            let word = ty.wrap(u64::from_str_radix(bits, 16).unwrap());
            let mut text = Vec::new();
            let conversion = Conversion::parse(conversion).unwrap();
            conversion.write(Scalar { ty, word }, &mut text);
            assert_eq!(String::from_utf8(text).unwrap(), expected, "{case}");
        }
    }

    #[test]
    fn other_text_is_no_conversion() {
        let others = "d % %% %s %n %p %ld %*d %1.2.3f %5-d %dd %é %4096d %.99999999999999999999f";
        for text in others.split(' ') {
            assert_eq!(Conversion::parse(text), None, "{text}");
        }
    }
}
