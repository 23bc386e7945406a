//! Format strings, such as `"step {}: error {:.3e}"`, and how they show a scalar.
//!
//! The syntax and the meaning are Rust's, without named or numbered arguments. The tests below
//! compare the text with that of Rust's own `format!`.
//!
//! The format string of a piece may also have a conversion of C's `printf` as a placeholder, as in
//! `"{%-8.3f}"`. The language's own `print` and `assert` may not.

use std::ops::Range;

use super::conversion::Conversion;
use super::scalar::{Scalar, ScalarType};

/// The largest width or precision. Every digit of any float fits in it.
const MAX_COUNT: usize = 2000;

/// Literal text with *placeholders* in it, each of which shows one argument.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FormatString {
    pub placeholders: Vec<Placeholder>,
    /// The literal text after the last placeholder.
    pub ending: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Placeholder {
    /// The literal text between the previous placeholder and this one.
    pub text_before: String,
    /// As it is written, with its braces.
    pub spelling: String,
    pub style: Style,
}

/// How a placeholder shows its value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Style {
    Rust(RustStyle),
    C(Conversion),
}

/// What follows the colon in a placeholder.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RustStyle {
    fill: char,
    alignment: Option<Alignment>,
    shows_plus: bool,
    /// `#` puts `0x`, `0o` or `0b` in front.
    shows_radix: bool,
    pads_with_zeros: bool,
    width: usize,
    precision: Option<usize>,
    notation: Notation,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Alignment {
    Left,
    Centre,
    Right,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Notation {
    Plain,
    /// `?`, with which a float always has a point or an exponent.
    Debug,
    LowerExponent,
    UpperExponent,
    LowerHex,
    UpperHex,
    Octal,
    Binary,
}

/// Why a text is no format string.
#[derive(Debug, PartialEq)]
pub struct FormatError {
    pub message: String,
    pub help: &'static str,
}

const ABOUT_BRACES: &str = "write `{}` for a value, and `{{` or `}}` for a brace";
const ABOUT_STYLES: &str =
    "a placeholder is like one of `{}`, `{:8}`, `{:<8}`, `{:.3}`, `{:.3e}`, `{:+}` and `{:08x}`";

impl FormatString {
    /// Reads a format string of the language.
    pub fn parse(text: &str) -> Result<FormatString, FormatError> {
        FormatString::parse_with(text, Style::of_language)
    }

    /// Reads a format string of the IR or of a graph, which may have C's conversions too.
    pub fn parse_compiled(text: &str) -> Result<FormatString, FormatError> {
        FormatString::parse_with(text, Style::of_either_language)
    }

    /// `read_style` is given what is inside the braces of each placeholder.
    fn parse_with(
        text: &str,
        read_style: fn(&str) -> Result<Style, FormatError>,
    ) -> Result<FormatString, FormatError> {
        let mut placeholders = Vec::new();
        let mut literal = String::new();
        let mut rest = text;
        while let Some(position) = rest.find(['{', '}']) {
            literal += &rest[..position];
            rest = &rest[position..];
            if rest.starts_with("{{") || rest.starts_with("}}") {
                literal += &rest[..1];
                rest = &rest[2..];
                continue;
            }
            let inside = find_inside_of_braces(rest)?;
            let (spelling, after) = rest.split_at(inside.end + 1);
            placeholders.push(Placeholder {
                text_before: std::mem::take(&mut literal),
                spelling: spelling.to_owned(),
                style: read_style(&rest[inside])?,
            });
            rest = after;
        }
        Ok(FormatString {
            placeholders,
            ending: literal + rest,
        })
    }

    /// Returns the format string that shows `text` as it is.
    pub fn escape(text: &str) -> String {
        text.replace('{', "{{").replace('}', "}}")
    }

    /// Appends the text to `out`, with `value` in every placeholder.
    pub fn write(&self, value: Scalar, out: &mut Vec<u8>) {
        self.write_each(|_| Some(value), out);
    }

    /// Returns the text. `value_at` gives the value for each placeholder's position, and one that
    /// it does not know is shown as `?`.
    pub fn show(&self, value_at: impl Fn(usize) -> Option<Scalar>) -> String {
        let mut bytes = Vec::new();
        self.write_each(value_at, &mut bytes);
        String::from_utf8_lossy(&bytes).into_owned()
    }

    fn write_each(&self, value_at: impl Fn(usize) -> Option<Scalar>, out: &mut Vec<u8>) {
        for (position, placeholder) in self.placeholders.iter().enumerate() {
            out.extend(placeholder.text_before.bytes());
            match value_at(position) {
                Some(value) => placeholder.style.write(value, out),
                None => out.push(b'?'),
            }
        }
        out.extend(self.ending.bytes());
    }
}

/// `text` starts with a brace that is not doubled.
fn find_inside_of_braces(text: &str) -> Result<Range<usize>, FormatError> {
    let message = match text.find('}') {
        Some(0) => "this text has a `}` that closes nothing",
        Some(end) => return Ok(1..end),
        None => "this text has a `{` that is never closed",
    };
    Err(FormatError {
        message: message.to_owned(),
        help: ABOUT_BRACES,
    })
}

impl Style {
    fn of_language(inside: &str) -> Result<Style, FormatError> {
        RustStyle::of_placeholder(inside).map(Style::Rust)
    }

    fn of_either_language(inside: &str) -> Result<Style, FormatError> {
        if !inside.starts_with('%') {
            return Style::of_language(inside);
        }
        let conversion = Conversion::parse(inside).ok_or_else(|| FormatError {
            message: format!("`{{{inside}}}` is not a known conversion"),
            help: "a conversion is like `{%d}` or `{%-8.3f}`, with no length modifier",
        })?;
        Ok(Style::C(conversion))
    }

    /// Returns what the style is for, if it does not suit the type. It then shows a value as if it
    /// had no notation.
    pub fn only_for(self, ty: ScalarType) -> Option<&'static str> {
        match self {
            Style::Rust(style) => style.only_for(ty),
            Style::C(_) => None,
        }
    }

    fn write(self, value: Scalar, out: &mut Vec<u8>) {
        match self {
            Style::Rust(style) => out.extend(style.show(value).bytes()),
            Style::C(conversion) => conversion.write(value, out),
        }
    }
}

/// Reading a style.
impl RustStyle {
    fn of_placeholder(inside: &str) -> Result<RustStyle, FormatError> {
        let (argument, style) = inside.split_once(':').unwrap_or((inside, ""));
        if !argument.is_empty() {
            return Err(FormatError {
                message: format!("`{{{inside}}}` names its value, which a placeholder cannot do"),
                help: "write `{}`, and give the value as a further argument",
            });
        }
        let style = RustStyle::parse(style).ok_or_else(|| FormatError {
            message: format!("`{{{inside}}}` is not a known placeholder"),
            help: ABOUT_STYLES,
        })?;
        if style.width.max(style.precision.unwrap_or(0)) > MAX_COUNT {
            return Err(FormatError {
                message: format!("`{{{inside}}}` asks for more than {MAX_COUNT} characters"),
                help: "use a smaller width or precision",
            });
        }
        Ok(style)
    }

    /// Reads `[[fill]alignment][+][#][0][width][.precision][notation]`.
    fn parse(mut text: &str) -> Option<RustStyle> {
        let (fill, alignment) = take_alignment(&mut text);
        let shows_plus = take(&mut text, '+');
        let shows_radix = take(&mut text, '#');
        let pads_with_zeros = take(&mut text, '0');
        let width = take_count(&mut text).unwrap_or(0);
        let mut precision = None;
        if take(&mut text, '.') {
            precision = Some(take_count(&mut text)?);
        }
        let notation = match text {
            "" => Notation::Plain,
            // Rust's `{:#?}` spreads a value over several lines.
            "?" if !shows_radix => Notation::Debug,
            "e" => Notation::LowerExponent,
            "E" => Notation::UpperExponent,
            "x" => Notation::LowerHex,
            "X" => Notation::UpperHex,
            "o" => Notation::Octal,
            "b" => Notation::Binary,
            _ => return None,
        };
        Some(RustStyle {
            fill,
            alignment,
            shows_plus,
            shows_radix,
            pads_with_zeros,
            width,
            precision,
            notation,
        })
    }
}

/// Removes `flag` from the start of `text`, and returns whether it was there.
fn take(text: &mut &str, flag: char) -> bool {
    let rest = text.strip_prefix(flag);
    *text = rest.unwrap_or(text);
    rest.is_some()
}

/// Removes a number from the start of `text`. One that is too large for a `usize` saturates.
fn take_count(text: &mut &str) -> Option<usize> {
    let rest = text.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let digits = &text[..text.len() - rest.len()];
    *text = rest;
    (!digits.is_empty()).then(|| digits.parse().unwrap_or(usize::MAX))
}

/// Removes an alignment from the start of `text`, and returns it with its fill.
fn take_alignment(text: &mut &str) -> (char, Option<Alignment>) {
    let alignment_of = |letter| match letter {
        '<' => Some(Alignment::Left),
        '^' => Some(Alignment::Centre),
        '>' => Some(Alignment::Right),
        _ => None,
    };
    let mut letters = text.chars();
    let Some(first) = letters.next() else {
        return (' ', None);
    };
    let after_first = letters.as_str();
    if let Some(alignment) = letters.next().and_then(alignment_of) {
        *text = letters.as_str();
        return (first, Some(alignment));
    }
    if alignment_of(first).is_some() {
        *text = after_first;
    }
    (' ', alignment_of(first))
}

/// Showing a value.
impl RustStyle {
    fn only_for(self, ty: ScalarType) -> Option<&'static str> {
        match self.notation {
            Notation::Plain | Notation::Debug => None,
            Notation::LowerExponent | Notation::UpperExponent => {
                (ty == ScalarType::Bool).then_some("numbers")
            }
            _ => (!ty.is_integer()).then_some("integers"),
        }
    }

    fn show(self, value: Scalar) -> String {
        if value.ty == ScalarType::Bool {
            let word = if value.word == 0 { "false" } else { "true" };
            let shown = &word[..word.len().min(self.precision.unwrap_or(usize::MAX))];
            return self.pad(shown, Alignment::Left);
        }

        let (radix, number) = self.digits(value);
        let (sign, digits) = match number.strip_prefix('-') {
            Some(digits) => ("-", digits),
            None if self.shows_plus && number != "NaN" => ("+", number.as_str()),
            None => ("", number.as_str()),
        };
        let prefix = format!("{sign}{}", if self.shows_radix { radix } else { "" });
        if self.pads_with_zeros {
            let zeros = self.width.saturating_sub(prefix.len() + digits.len());
            format!("{prefix}{}{digits}", "0".repeat(zeros))
        } else {
            self.pad(&(prefix + digits), Alignment::Right)
        }
    }

    /// Returns the prefix of the radix, and the number with no padding.
    fn digits(self, Scalar { ty, word }: Scalar) -> (&'static str, String) {
        let bits = word & (u64::MAX >> (64 - ty.bits()));
        match (ty, self.notation) {
            (ScalarType::F32, _) => ("", self.decimal(f32::from_bits(word as u32))),
            (ScalarType::F64, _) => ("", self.decimal(f64::from_bits(word))),
            (_, Notation::LowerHex) => ("0x", format!("{bits:x}")),
            (_, Notation::UpperHex) => ("0x", format!("{bits:X}")),
            (_, Notation::Octal) => ("0o", format!("{bits:o}")),
            (_, Notation::Binary) => ("0b", format!("{bits:b}")),
            _ => ("", self.decimal(ty.integer(word))),
        }
    }

    fn decimal<T>(self, number: T) -> String
    where
        T: std::fmt::Display + std::fmt::Debug + std::fmt::LowerExp + std::fmt::UpperExp,
    {
        match (self.notation, self.precision) {
            (Notation::LowerExponent, Some(digits)) => format!("{number:.digits$e}"),
            (Notation::LowerExponent, None) => format!("{number:e}"),
            (Notation::UpperExponent, Some(digits)) => format!("{number:.digits$E}"),
            (Notation::UpperExponent, None) => format!("{number:E}"),
            (_, Some(digits)) => format!("{number:.digits$}"),
            (Notation::Debug, None) => format!("{number:?}"),
            (_, None) => format!("{number}"),
        }
    }

    fn pad(self, text: &str, usual: Alignment) -> String {
        let padding = self.width.saturating_sub(text.len());
        let before = match self.alignment.unwrap_or(usual) {
            Alignment::Left => 0,
            Alignment::Centre => padding / 2,
            Alignment::Right => padding,
        };
        let fill = |count| std::iter::repeat_n(self.fill, count);
        let after = fill(padding - before);
        fill(before).chain(text.chars()).chain(after).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(format: &str, ty: ScalarType, word: u64) -> String {
        let word = ty.wrap(word);
        let format = FormatString::parse(format).unwrap();
        format.show(|_| Some(Scalar { ty, word }))
    }

    /// Checks each format string against Rust's own, on one value.
    macro_rules! agree_with_rust {
        ($value:expr, $ty:expr, $word:expr, $($format:literal)+) => {
            $(assert_eq!(shown($format, $ty, $word), format!($format, $value), "{}", $format);)+
        };
    }

    #[test]
    fn floats_are_shown_as_in_rust() {
        let specials = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 5e-324, f64::MAX];
        for x in [0.0, -0.0, 1.0, -2.5, 0.1, 1234.5678, 1e21, 1e-7]
            .into_iter()
            .chain(specials)
        {
            agree_with_rust!(x, ScalarType::F64, x.to_bits(),
                "{}" "{:?}" "{:.3}" "{:.0}" "{:.3e}" "{:e}" "{:E}" "{:12}" "{:<12}|" "{:é^13.2}"
                "{:+}" "{:012.3}" "{:+012.1e}" "{:<012}" "{:.2?}" "{{{:}}}");
            let x = x as f32;
            agree_with_rust!(x, ScalarType::F32, x.to_bits().into(), "{}" "{:?}" "{:9.3}" "{:e}");
        }
    }

    #[test]
    fn integers_and_truths_are_shown_as_in_rust() {
        for n in [0, 7, -1, 255, -123_456, i64::MIN, i64::MAX] {
            agree_with_rust!(n, ScalarType::I64, n as u64,
                "{}" "{:8}" "{:08}" "{:+}" "{:08x}" "{:#010X}" "{:#b}" "{:o}" "{:.3}" "{:.2e}"
                "{:e}" "{:*<9}" "{:>>9}" "{:0^9}" "{:+#x}" "{:0}" "{:?}");
            agree_with_rust!(n as i8, ScalarType::I8, n as u64, "{}" "{:x}" "{:08b}");
            agree_with_rust!(n as u64, ScalarType::U64, n as u64, "{}" "{:x}" "{:.3e}");
        }
        for b in [false, true] {
            agree_with_rust!(b, ScalarType::Bool, b.into(), "{}" "{:8}|" "{:>8}" "{:08}" "{:.1}");
        }
    }

    #[test]
    fn a_wrong_format_string_is_explained() {
        for (text, problem) in [
            ("a { b", "never closed"),
            ("a } b", "closes nothing"),
            ("{x}", "names its value"),
            ("{0:3}", "names its value"),
            ("{%d}", "names its value"),
            ("{:.3f}", "not a known placeholder"),
            ("{:.}", "not a known placeholder"),
            ("{:é}", "not a known placeholder"),
            ("{:99999999999999999999999}", "more than 2000"),
        ] {
            let error = FormatString::parse(text).unwrap_err();
            assert!(error.message.contains(problem), "{text}: {error:?}");
        }
    }
}
