//! The values and types of numbers, characters and strings.

use lang_c::ast::{
    Constant, Float, FloatBase, FloatFormat, Integer, IntegerBase, IntegerSize, StringLiteral,
};
use lang_c::span::Node;

use super::checker::{Checker, Operand};
use super::tags::first_that_holds;
use crate::base::source::Span;
use crate::base::value::{Scalar, ScalarType};
use crate::front::c::errors::{self, Checked, invalid, unsupported};
use crate::front::c::tree::{Expr, ExprKind, Initial};
use crate::front::c::types::{Length, Type};

impl Checker<'_> {
    pub fn constant(&self, constant: &Node<Constant>) -> Checked<Operand> {
        let span = self.span(constant);
        let scalar = match &constant.node {
            Constant::Integer(written) => integer(written, span)?,
            Constant::Float(written) => float(written, span)?,
            Constant::Character(written) => character(written),
        };
        let expr = Expr::new(ExprKind::Constant(scalar), span);
        Ok(Operand::value(expr, Type::Scalar(scalar.ty)))
    }

    /// Returns the bytes of some adjacent string literals, without the final zero.
    pub fn string_bytes(&self, literal: &Node<StringLiteral>) -> Checked<Vec<u8>> {
        let mut bytes = Vec::new();
        for piece in &literal.node {
            let Some(quoted) = piece.trim_start_matches("u8").strip_prefix('"') else {
                return Err(unsupported(self.span(literal), errors::WIDE_STRING));
            };
            bytes.extend(unescape(&quoted[..quoted.len() - 1]).flat_map(Character::bytes));
        }
        Ok(bytes)
    }

    /// Returns the array of a string literal. Equal strings share one.
    pub fn string(&mut self, bytes: Vec<u8>, span: Span) -> Operand {
        if let Some(&known) = self.strings.get(&bytes) {
            return self.variable(known, span);
        }
        let ty = Type::CHAR.array_of(Length::Fixed(bytes.len() as u64 + 1));
        let variable = self.new_variable("a string".to_owned(), ty);
        let initial = |(index, &byte): (u64, &u8)| Initial {
            path: Vec::new(),
            index,
            value: Expr::constant(ScalarType::I8, byte.into(), span),
        };
        let data = &mut self.program.variables[variable];
        data.initial = Some((0..).zip(&bytes).map(initial).collect());
        data.text = Some(bytes.clone());
        self.strings.insert(bytes, variable);
        self.variable(variable, span)
    }
}

/// An integer has the first type that can hold it, of those that its base and suffix allow.
fn integer(written: &Integer, span: Span) -> Checked<Scalar> {
    use ScalarType::{I32, I64, U32, U64};
    if written.suffix.imaginary {
        return Err(unsupported(span, errors::COMPLEX));
    }
    let radix = match written.base {
        IntegerBase::Binary => 2,
        IntegerBase::Octal => 8,
        IntegerBase::Decimal => 10,
        IntegerBase::Hexadecimal => 16,
    };
    let word = u64::from_str_radix(&written.number, radix)
        .map_err(|_| invalid(span, "this number does not fit 64 bits"))?;
    let is_long = written.suffix.size != IntegerSize::Int;
    let types: &[ScalarType] = match (written.suffix.unsigned, is_long) {
        (true, true) => &[U64],
        (true, false) => &[U32, U64],
        (false, true) => &[I64, U64],
        (false, false) if radix == 10 => &[I32, I64, U64],
        (false, false) => &[I32, U32, I64, U64],
    };
    let ty = first_that_holds(types, &[word.into()]);
    Ok(Scalar { ty, word })
}

fn float(written: &Float, span: Span) -> Checked<Scalar> {
    let ty = match written.suffix.format {
        _ if written.suffix.imaginary => return Err(unsupported(span, errors::COMPLEX)),
        FloatFormat::Float => ScalarType::F32,
        FloatFormat::Double => ScalarType::F64,
        FloatFormat::LongDouble => return Err(unsupported(span, errors::LONG_DOUBLE)),
        FloatFormat::TS18661Format(_) => return Err(unsupported(span, errors::OTHER_FLOAT)),
    };
    let text = &written.number;
    let number = match (&written.base, ty) {
        (FloatBase::Hexadecimal, _) => hexadecimal_float(text),
        // Reading it as a `double` first would round it twice.
        (FloatBase::Decimal, ScalarType::F32) => text.parse::<f32>().ok().map(f64::from),
        (FloatBase::Decimal, _) => text.parse::<f64>().ok(),
    };
    let number = number.ok_or_else(|| invalid(span, "this number has too many digits"))?;
    let word = ty.float_word(number);
    Ok(Scalar { ty, word })
}

/// Reads `1.8p3`, which is 1.5 × 2³.
fn hexadecimal_float(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let significand = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
    let exponent = exponent.parse::<i32>().ok()?.clamp(-9999, 9999) - 4 * fraction.len() as i32;
    // The power of 2 may be out of range when the product is not, so it is applied in two halves.
    let power_of_two = |exponent: i32| {
        let biased = (exponent + 1023).clamp(1, 2046);
        f64::from_bits((biased as u64) << 52)
    };
    let half = exponent / 2;
    Some(significand as f64 * power_of_two(half) * power_of_two(exponent - half))
}

/// A character constant is an `int`. As in GCC, each further byte shifts the earlier ones left.
fn character(written: &str) -> Scalar {
    let (prefix, quoted) = written.split_once('\'').expect("it has quotes");
    let mut characters = unescape(&quoted[..quoted.len() - 1]);
    let word = if prefix.is_empty() {
        match characters.flat_map(Character::bytes).collect::<Vec<u8>>()[..] {
            [only] => only as i8 as u64,
            ref bytes => bytes.iter().fold(0, |word, &it| word << 8 | u64::from(it)),
        }
    } else {
        characters.next().map_or(0, Character::code).into()
    };
    let ty = match prefix {
        "u" => ScalarType::U16,
        "U" => ScalarType::U32,
        _ => ScalarType::I32,
    };
    let word = ty.wrap(word);
    Scalar { ty, word }
}

enum Character {
    Unicode(char),
    /// An octal or hexadecimal escape.
    Numeric(u32),
}

impl Character {
    fn bytes(self) -> Vec<u8> {
        match self {
            Character::Unicode(letter) => letter.to_string().into_bytes(),
            Character::Numeric(code) => vec![code as u8],
        }
    }

    fn code(self) -> u32 {
        match self {
            Character::Unicode(letter) => letter.into(),
            Character::Numeric(code) => code,
        }
    }
}

/// Reads the text between a pair of quotes.
fn unescape(mut text: &str) -> impl Iterator<Item = Character> {
    std::iter::from_fn(move || {
        let letter = take_letter(&mut text)?;
        if letter != '\\' {
            return Some(Character::Unicode(letter));
        }
        if text.starts_with(|it: char| it.is_digit(8)) {
            return Some(Character::Numeric(take_digits(&mut text, 8, 3)));
        }
        Some(Character::Unicode(match take_letter(&mut text)? {
            'x' => return Some(Character::Numeric(take_digits(&mut text, 16, usize::MAX))),
            'u' => char::from_u32(take_digits(&mut text, 16, 4)).unwrap_or('\u{fffd}'),
            'U' => char::from_u32(take_digits(&mut text, 16, 8)).unwrap_or('\u{fffd}'),
            'a' => '\x07',
            'b' => '\x08',
            'e' => '\x1b',
            'f' => '\x0c',
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            'v' => '\x0b',
            other => other,
        }))
    })
}

fn take_letter(text: &mut &str) -> Option<char> {
    let letter = text.chars().next()?;
    *text = &text[letter.len_utf8()..];
    Some(letter)
}

fn take_digits(text: &mut &str, radix: u32, most: usize) -> u32 {
    let digits = text.chars().map_while(|it| it.to_digit(radix)).take(most);
    let digits: Vec<u32> = digits.collect();
    *text = &text[digits.len()..];
    let append = |number: u32, digit: u32| number.wrapping_mul(radix).wrapping_add(digit);
    digits.into_iter().fold(0, append)
}
