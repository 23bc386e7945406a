//! Reads a Matrix Market file as a dense array, or as the parts that `sparse` gives.
//!
//! Values stay as text until a parameter's type is known, so that an integer is exact and a float
//! is rounded once.

mod banner;
mod entries;

use self::banner::{Banner, Storage};
use super::expected::Expected;
use super::message::on_line;
use super::sparse::{Element, Entry, EntryList};
use crate::base::source::{Diagnostic, line_at};
use crate::base::value::parse::{from_integer, parse_integer, parse_scalar};
use crate::base::value::{Array, ScalarType};

pub struct Matrix {
    /// The file's text. An entry's offset is that of the last word on its line.
    text: String,
    banner: Banner,
    list: EntryList,
}

impl Matrix {
    pub fn parse(text: String) -> Result<Matrix, Diagnostic> {
        let (banner, list) = entries::parse(&text)?;
        Ok(Matrix { text, banner, list })
    }

    /// Returns a part, or the dense matrix if no part is named.
    pub fn read(&self, part: Option<&str>, expected: Expected) -> Result<Array, Diagnostic> {
        let value = |element: Element| self.value(element, expected.element);
        self.list.read(part, expected, value)
    }

    /// Returns the sum of an element's entries, as a word of type `ty`.
    fn value(&self, element: Element, ty: ScalarType) -> Result<u64, Diagnostic> {
        let sum = if ty.is_float() {
            self.sum_floats(element, ty)
        } else {
            self.sum_integers(element, ty)
        };
        sum.map_err(|problem| on_line(line_at(&self.text, element[0].offset), problem))
    }

    fn sum_floats(&self, entries: &[Entry], ty: ScalarType) -> Result<u64, Diagnostic> {
        // A single value is rounded straight to its type. Several are summed in `f64` first.
        let parse_as = if entries.len() == 1 {
            ty
        } else {
            ScalarType::F64
        };
        // -0.0 is the identity of addition. Starting at 0.0 would lose the sign of a -0.0.
        let mut sum = -0.0;
        for &entry in entries {
            let number = parse_as.float(parse_scalar(self.value_text(entry), parse_as)?);
            sum += if entry.is_negated { -number } else { number };
        }
        Ok(ty.float_word(sum))
    }

    fn sum_integers(&self, entries: &[Entry], ty: ScalarType) -> Result<u64, Diagnostic> {
        let mut sum = 0i128;
        for &entry in entries {
            let number = parse_integer(self.value_text(entry), ty)?;
            sum = if entry.is_negated {
                sum.saturating_sub(number)
            } else {
                sum.saturating_add(number)
            };
        }
        from_integer(sum, ty)
    }

    fn value_text(&self, entry: Entry) -> &str {
        if self.banner.storage == Storage::Pattern {
            return "1";
        }
        let mut words = self.text[entry.offset..].split_whitespace();
        words.next().unwrap_or_default()
    }
}
