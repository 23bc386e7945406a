//! `printf` and `fprintf`. The format is read when compiling, and each scalar becomes one piece.
//!
//! ```text
//! printf("%s: %5ld of %d\n", "rows", done, n)    =>    print done, "rows: {%5d} of "
//!                                                      print n, "{%d}\n"
//! ```

use super::lowerer::{Event, Lowerer};
use super::words::{Datum, Pointer, Word};
use crate::base::value::{Conversion, Destination, FormatString, Operation, ScalarType};
use crate::front::c::errors::{Checked, invalid, refusal};
use crate::front::c::tree::Site;
use crate::front::c::types::Type;
use crate::ir::{Op, Piece};

/// The `descriptor` of `stderr`, which is the first member of a `FILE`.
const STANDARD_ERROR: Word = Word::constant(ScalarType::I32, 2);

/// What follows a `%`.
struct Specification {
    flags: String,
    width: Option<Word>,
    precision: Option<Word>,
    /// Such as `l` or `hh`.
    length: String,
    conversion: char,
}

enum Item {
    Text(String),
    /// A scalar, with its placeholder.
    Scalar(Word, String),
    /// A string that is not known when compiling. It has the arguments of the library's function
    /// that prints it, but for the file.
    String(Vec<Datum>),
}

/// Reading the format.
impl Lowerer<'_> {
    /// Returns the rest of the string literal that a pointer is known to point into.
    pub fn literal_text(&self, pointer: Pointer) -> Option<Vec<u8>> {
        let Word::Target(target) = pointer.tag else {
            return None;
        };
        let text = self.program.variables[self.variable_of(target)?]
            .text
            .as_ref()?;
        let rest = text.get(usize::try_from(pointer.index.as_integer()?).ok()?..)?;
        let is_unchanged = !self.facts.written.contains(&target);
        let until_zero = rest.iter().copied().take_while(|&byte| byte != 0);
        is_unchanged.then(|| until_zero.collect())
    }

    fn items(&mut self, format: &str, values: &[Datum]) -> Checked<Vec<Item>> {
        let mut items = Vec::new();
        let mut values = values.iter().copied();
        let mut rest = format;
        while let Some((text, after)) = rest.split_once('%') {
            items.push(Item::Text(text.to_owned()));
            rest = after;
            let specification = self.specification(&mut rest, &mut values)?;
            items.push(match specification.conversion {
                '%' => Item::Text("%".to_owned()),
                _ => self.item(specification, self.next_value(&mut values)?)?,
            });
        }
        items.push(Item::Text(rest.to_owned()));
        Ok(items)
    }

    fn next_value(&self, values: &mut impl Iterator<Item = Datum>) -> Checked<Datum> {
        let missing = || {
            invalid(
                self.span(),
                "the format asks for more values than are given",
            )
        };
        values.next().ok_or_else(missing)
    }

    fn specification(
        &mut self,
        rest: &mut &str,
        values: &mut impl Iterator<Item = Datum>,
    ) -> Checked<Specification> {
        // Digits are not grouped in the default locale.
        let flags = take_any(rest, "-+ #0'").replace('\'', "");
        let width = self.count(rest, values)?;
        let mut precision = None;
        if let Some(after) = rest.strip_prefix('.') {
            *rest = after;
            precision = self
                .count(rest, values)?
                .or(Some(Word::constant(ScalarType::I32, 0)));
        }
        let length = take_any(rest, "hljztLq").to_owned();
        let mut letters = rest.chars();
        let unfinished = || invalid(self.span(), "the format ends in the middle of a `%`");
        let conversion = letters.next().ok_or_else(unfinished)?;
        *rest = letters.as_str();
        Ok(Specification {
            flags,
            width,
            precision,
            length,
            conversion,
        })
    }

    /// Reads a width or a precision, as an `int`. For `*` it is the next value.
    fn count(
        &mut self,
        rest: &mut &str,
        values: &mut impl Iterator<Item = Datum>,
    ) -> Checked<Option<Word>> {
        let Some(after) = rest.strip_prefix('*') else {
            let digits = take_any(rest, "0123456789");
            let count = digits.parse().unwrap_or(i32::MAX);
            return Ok(
                (!digits.is_empty()).then_some(Word::constant(ScalarType::I32, count as u64))
            );
        };
        *rest = after;
        match self.next_value(values)? {
            Datum::Scalar(word) => Ok(Some(self.convert(word, ScalarType::I32))),
            _ => Err(invalid(self.span(), "a `*` in the format needs an `int`")),
        }
    }

    fn item(&mut self, specification: Specification, value: Datum) -> Checked<Item> {
        use ScalarType::*;
        let Specification { conversion, .. } = specification;
        let by_length = |types: [ScalarType; 4]| match &*specification.length {
            "hh" => types[0],
            "h" => types[1],
            "" => types[2],
            _ => types[3],
        };
        let ty = match conversion {
            's' if let Datum::Pointer(text) = value => {
                return Ok(self.string_item(&specification, text));
            }
            'd' | 'i' => by_length([I8, I16, I32, I64]),
            'u' | 'o' | 'x' | 'X' => by_length([U8, U16, U32, U64]),
            'c' => U8,
            'f' | 'F' | 'e' | 'E' | 'g' | 'G' | 'a' | 'A' => F64,
            's' => return Err(invalid(self.span(), "`%s` needs a string")),
            _ => {
                let instead = "print a number, a character or a string";
                return Err(refusal(self.span(), &format!("`%{conversion}`"), instead));
            }
        };
        match value {
            Datum::Scalar(word) if self.scalar_type(word).is_float() == ty.is_float() => Ok(
                Item::Scalar(self.convert(word, ty), self.placeholder(&specification)?),
            ),
            _ => {
                let wanted = if ty.is_float() {
                    "a `double`"
                } else {
                    "an integer"
                };
                Err(invalid(
                    self.span(),
                    format!("`%{conversion}` needs {wanted}"),
                ))
            }
        }
    }

    fn placeholder(&self, specification: &Specification) -> Checked<String> {
        let constant = |count: Word| {
            let name = "a width or a precision that is not a constant";
            let refused = || refusal(self.span(), name, "write the number in the format");
            count.as_integer().ok_or_else(refused)
        };
        let mut text = format!("%{}", specification.flags);
        // A negative width has its sign as a flag, and a negative precision counts as none.
        if let Some(width) = specification.width.map(constant).transpose()? {
            text += &width.to_string();
        }
        if let Some(precision @ 0..) = specification.precision.map(constant).transpose()? {
            text += &format!(".{precision}");
        }
        text.push(specification.conversion);
        match Conversion::parse(&text) {
            Some(_) => Ok(format!("{{{text}}}")),
            None => Err(refusal(
                self.span(),
                &format!("`{text}`"),
                "use a smaller width or precision",
            )),
        }
    }

    fn string_item(&mut self, specification: &Specification, text: Pointer) -> Item {
        if let (None, None, Some(bytes)) = (
            specification.width,
            specification.precision,
            self.literal_text(text),
        ) {
            return Item::Text(String::from_utf8_lossy(&bytes).into_owned());
        }
        let int = |number: i32| Word::constant(ScalarType::I32, number as u64);
        let width = specification.width.unwrap_or(int(0));
        let precision = specification.precision.unwrap_or(int(-1));
        let is_left = if specification.flags.contains('-') {
            Word::TRUE
        } else {
            self.compute(Operation::Lt, &[width, int(0)])
        };
        let width = self.compute(Operation::Abs, &[width]);
        let precision = self.compute(Operation::Max, &[precision, int(-1)]);
        let [width, precision, is_left] = [width, precision, is_left].map(Datum::Scalar);
        Item::String(vec![Datum::Pointer(text), width, precision, is_left])
    }
}

/// Adding the pieces.
impl Lowerer<'_> {
    /// With no `file`, it prints to `stdout`.
    pub fn print(
        &mut self,
        file: Option<Pointer>,
        format: Pointer,
        values: &[Datum],
        site: Site,
    ) -> Checked<()> {
        self.round.events.push(Event::Effect);
        let Some(format) = self.literal_text(format) else {
            let instead = "write the format in the call, and print other text with `%s`";
            return Err(refusal(
                self.span(),
                "a format that is no string literal",
                instead,
            ));
        };
        let items = self.items(&String::from_utf8_lossy(&format), values)?;
        let file = file.unwrap_or_else(|| self.standard_output());
        let descriptor = self.load_at(file, &Type::INT).scalar();
        let is_errors = self.compute(Operation::Eq, &[descriptor, STANDARD_ERROR]);
        self.branch_statements(
            is_errors,
            |this| this.print_items(&items, Destination::Errors, file, site),
            |this| this.print_items(&items, Destination::Output, file, site),
        );
        Ok(())
    }

    fn standard_output(&mut self) -> Pointer {
        let address = self.address_of(self.program.library_variable("stdout"));
        self.load_at(address, &Type::Void.pointer_to()).pointer()
    }

    /// Each piece takes a port, so literal text joins the piece of a scalar where it can.
    fn print_items(&mut self, items: &[Item], to: Destination, file: Pointer, site: Site) {
        let mut format = String::new();
        let mut shown = None;
        for (position, item) in items.iter().enumerate() {
            match item {
                Item::Text(text) => format += &FormatString::escape(text),
                Item::Scalar(word, placeholder) => {
                    if shown.is_some() {
                        self.add_piece(to, &std::mem::take(&mut format), shown);
                    }
                    format += placeholder;
                    shown = Some(*word);
                }
                Item::String(arguments) => {
                    self.add_piece(to, &std::mem::take(&mut format), shown.take());
                    let printer = self.program.library_function("__csa_print_text");
                    let arguments = [&[Datum::Pointer(file)], &arguments[..]].concat();
                    self.call_function(printer, site.part(position), &arguments, &Type::Void);
                }
            }
        }
        self.add_piece(to, &format, shown);
    }

    fn add_piece(&mut self, to: Destination, format: &str, shown: Option<Word>) {
        if !format.is_empty() {
            let format = self.note(format);
            // A piece of literal text alone does not show its value.
            let value = self.value(shown.unwrap_or(Word::FALSE));
            self.push(Op::Print(Piece { to, format }), &[value], &[], Vec::new());
        }
    }
}

/// Removes from the start of `text` all the letters that are in `set`, and returns them.
fn take_any<'t>(text: &mut &'t str, set: &str) -> &'t str {
    let rest = text.trim_start_matches(|letter: char| set.contains(letter));
    let taken = &text[..text.len() - rest.len()];
    *text = rest;
    taken
}
