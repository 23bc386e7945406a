//! One signal of a waveform, and the lines that declare it and change its value.

use std::io::{self, Write};

use crate::base::value::ScalarType;
use crate::machine::operator::{Operator, Width};

/// How a signal's values are shown.
#[derive(Clone, Copy)]
pub enum Format {
    Bit,
    Word,
    /// A number of 32 bits, which viewers show in decimal.
    Integer,
    F32,
    F64,
}

impl Format {
    /// Returns the format for an output. Floats are shown as numbers only where the operator knows
    /// their type, so an operator that just passes words on shows their bits.
    pub fn of_output(operator: Operator, port: u8) -> Format {
        let is_number = operator.output_width(port) == Width::Word;
        match operator.describe().value_type {
            Some(ScalarType::F32) if is_number => Format::F32,
            Some(ScalarType::F64) if is_number => Format::F64,
            _ => match operator.output_width(port) {
                Width::Bit => Format::Bit,
                Width::Word => Format::Word,
            },
        }
    }
}

#[derive(Clone)]
pub struct Signal {
    /// The short identifier that stands for the signal in each change.
    code: String,
    format: Format,
    /// The last value that was written.
    value: Option<u64>,
}

impl Signal {
    /// Writes a signal's declaration. Each signal of a file needs a `number` of its own.
    pub fn declare(
        out: &mut impl Write,
        number: usize,
        name: &str,
        format: Format,
    ) -> io::Result<Signal> {
        let code = identifier_code(number);
        let kind = match format {
            Format::Bit => "wire 1",
            Format::Word => "wire 64",
            Format::Integer => "integer 32",
            Format::F32 | Format::F64 => "real 64",
        };
        writeln!(out, "$var {kind} {code} {name} $end")?;
        Ok(Signal {
            code,
            format,
            value: None,
        })
    }

    /// Writes that the value is unknown. VCD has no way to say that of a real number.
    pub fn write_unknown(&self, out: &mut impl Write) -> io::Result<()> {
        match self.format {
            Format::Bit => writeln!(out, "x{}", self.code),
            Format::Word | Format::Integer => writeln!(out, "bx {}", self.code),
            Format::F32 | Format::F64 => Ok(()),
        }
    }

    /// Writes a change to `value`, unless the signal has that value already.
    pub fn set(&mut self, out: &mut impl Write, value: u64) -> io::Result<()> {
        if self.value == Some(value) {
            return Ok(());
        }
        self.value = Some(value);
        match self.format {
            Format::Bit => writeln!(out, "{}{}", value & 1, self.code),
            Format::Word | Format::Integer => writeln!(out, "b{value:b} {}", self.code),
            Format::F32 => writeln!(out, "r{:?} {}", f32::from_bits(value as u32), self.code),
            Format::F64 => writeln!(out, "r{:?} {}", f64::from_bits(value), self.code),
        }
    }
}

/// Spells `number` in base 26, lowest digit first. The standard allows other characters too, but
/// `$`, `#` and digits in a code mislead some readers.
fn identifier_code(mut number: usize) -> String {
    const LETTERS: usize = 26;
    let mut code = String::new();
    loop {
        code.push(char::from(b'A' + (number % LETTERS) as u8));
        number /= LETTERS;
        if number == 0 {
            return code;
        }
    }
}
