//! `print`, and the message of an `assert`: turns a format string and its values into pieces.
//!
//! ```text
//! print("{} has {:.1}", i, a)    =>    print i, "{} has ["
//!                                      if len(a) > 0 { print a[0], "{:.1}" }
//!                                      for k in 1..len(a) { print a[k], ", {:.1}" }
//!                                      print "]\n"
//! ```
//!
//! Each piece takes a memory port, so literal text joins the piece of a scalar where it can.
//!
//! An `assert` that shows a few scalars gives them to its check, which leaves the optimiser free.
//! Any other writes its message as a `print` does, just before it fails.

use super::body::BodyBuilder;
use super::bundle::Bundle;
use super::elaborator::Built;
use super::mono_types::MonoKind;
use crate::base::source::{Diagnostic, Span};
use crate::base::value::{
    Check, Destination, FormatString, Operation, Placeholder, ScalarType, WRITTEN_MESSAGE,
};
use crate::front::syntax::ast::{Expr, ExprKind};
use crate::ir::{Address, LoopInfo, LoopRange, Op, Piece, Region, Type, Value};

/// The most scalars that an `assert` gives to its check. That check cannot be split into phases.
const MOST_CHECKED_SCALARS: usize = 8;

/// A part of a text, once its tuples have been taken apart. A value has its placeholder's spelling.
enum Part {
    Literal(String),
    Scalar(Value, String),
    Array(Bundle, String),
}

impl Part {
    fn literal(text: &str) -> Part {
        Part::Literal(text.to_owned())
    }
}

/// Scalars, and the format string that shows them.
#[derive(Default)]
struct Formatted {
    format: String,
    values: Vec<Value>,
}

impl Formatted {
    /// Returns `None` if there is an array among the parts.
    fn of(parts: &[Part]) -> Option<Formatted> {
        let mut whole = Formatted::default();
        for part in parts {
            match part {
                Part::Literal(text) => whole.add_literal(text),
                Part::Scalar(value, placeholder) => whole.add_scalar(*value, placeholder),
                Part::Array(..) => return None,
            }
        }
        Some(whole)
    }

    fn add_literal(&mut self, text: &str) {
        self.format += &FormatString::escape(text);
    }

    fn add_scalar(&mut self, value: Value, placeholder: &str) {
        self.format += placeholder;
        self.values.push(value);
    }
}

/// The calls.
impl<'a> BodyBuilder<'a, '_> {
    /// `exprs` are the format string and the values.
    pub fn print(&mut self, call: Expr, exprs: &[Expr]) -> Built<Bundle> {
        let mut parts = self.parts_of_text(exprs)?;
        parts.push(Part::literal("\n"));
        self.set_origin(self.ast[call].place);
        self.shared.print_call = Some(self.builder.origin.span);
        self.write(Destination::Output, &parts);
        Ok(Bundle::unit())
    }

    /// `exprs` are the condition, and then perhaps a message and its values.
    pub fn assertion(&mut self, call: Expr, exprs: &[Expr]) -> Built<Bundle> {
        let condition = self.scalar(exprs[0])?;
        if exprs.len() <= 2 {
            self.set_origin(self.ast[call].place);
            let message = exprs.get(1).map(|&message| self.string(message));
            self.add_assertion(condition, message, &[]);
            return Ok(Bundle::unit());
        }

        let parts = self.parts_of_text(&exprs[1..])?;
        self.set_origin(self.ast[call].place);
        let suits_check = |it: &Formatted| (1..=MOST_CHECKED_SCALARS).contains(&it.values.len());
        if let Some(message) = Formatted::of(&parts).filter(suits_check) {
            self.add_assertion(condition, Some(&message.format), &message.values);
        } else {
            self.write_unless(condition, Destination::Message, &parts);
            self.add_assertion(condition, Some(WRITTEN_MESSAGE), &[]);
        }
        Ok(Bundle::unit())
    }

    fn add_assertion(&mut self, condition: Value, note: Option<&str>, shown: &[Value]) {
        let falsehood = self.builder.constant(ScalarType::Bool, 0);
        let args = [&[condition, falsehood], shown].concat();
        self.builder.origin.note = note.map(|note| self.shared.intern_note(note.to_owned()));
        self.builder
            .simple(Op::Check(Check::ASSERT), &args, Type::BOOL);
        self.builder.origin.note = None;
    }

    fn string(&self, expr: Expr) -> &'a str {
        match &self.ast[expr].kind {
            ExprKind::String(text) => text,
            _ => unreachable!("the checker has asked for a string"),
        }
    }
}

/// Taking the values apart.
impl BodyBuilder<'_, '_> {
    /// Evaluates the values that follow the format string in `exprs`.
    fn parts_of_text(&mut self, exprs: &[Expr]) -> Built<Vec<Part>> {
        let format = FormatString::parse(self.string(exprs[0])).expect("the checker has read it");
        let mut parts = Vec::new();
        for (placeholder, &expr) in format.placeholders.iter().zip(&exprs[1..]) {
            let value = self.expr(expr)?;
            parts.push(Part::literal(&placeholder.text_before));
            self.add_parts(value, placeholder, self.ast[expr].span, &mut parts)?;
        }
        parts.push(Part::Literal(format.ending));
        Ok(parts)
    }

    /// `span` is that of the argument which `value` is, or is a part of.
    fn add_parts(
        &mut self,
        value: Bundle,
        placeholder: &Placeholder,
        span: Span,
        parts: &mut Vec<Part>,
    ) -> Built<()> {
        let spelling = placeholder.spelling.clone();
        match *self.shared.types.kind(value.ty) {
            MonoKind::Scalar(ty) => {
                check_suits(placeholder, ty, span)?;
                parts.push(Part::Scalar(value.scalar(), spelling));
            }
            MonoKind::Array { element, .. } => {
                check_suits(placeholder, element, span)?;
                parts.push(Part::Array(value, spelling));
            }
            MonoKind::Tuple(_) => {
                parts.push(Part::literal("("));
                for (position, inner) in value.split(&self.shared.types).into_iter().enumerate() {
                    if position > 0 {
                        parts.push(Part::literal(", "));
                    }
                    self.nested(|this| this.add_parts(inner, placeholder, span, parts))?;
                }
                parts.push(Part::literal(")"));
            }
            MonoKind::Function(_) => {
                let problem = Diagnostic::error("bad-format", "a function cannot be shown")
                    .label(span, "this is a function, or holds one")
                    .help("call it, and show its result");
                return Err(Box::new(problem));
            }
        }
        Ok(())
    }
}

/// Adding the pieces.
impl BodyBuilder<'_, '_> {
    fn write(&mut self, to: Destination, parts: &[Part]) {
        // It waits for more literal text, until the next value comes.
        let mut piece = Formatted::default();
        for part in parts {
            match part {
                Part::Literal(text) => piece.add_literal(text),
                Part::Scalar(value, placeholder) => {
                    if !piece.values.is_empty() {
                        self.add_piece(to, std::mem::take(&mut piece));
                    }
                    piece.add_scalar(*value, placeholder);
                }
                Part::Array(array, placeholder) => {
                    piece.add_literal("[");
                    self.add_piece(to, std::mem::take(&mut piece));
                    self.write_elements(to, array, placeholder);
                    piece.add_literal("]");
                }
            }
        }
        self.add_piece(to, piece);
    }

    fn write_unless(&mut self, condition: Value, to: Destination, parts: &[Part]) {
        self.unless(condition, |this| this.write(to, parts));
    }

    fn unless(&mut self, condition: Value, build: impl FnOnce(&mut Self)) {
        let nothing = self.builder.region(|_| Vec::new());
        let otherwise = self.region_of(Vec::new(), build);
        self.builder.branch(condition, nothing, otherwise);
    }

    /// Writes the elements or the rows of an array, with commas between them. The indices come from
    /// the array's own length, so they need no checks.
    fn write_elements(&mut self, to: Destination, array: &Bundle, placeholder: &str) {
        let length = array.lengths()[0];
        let comma = || Part::literal(", ");
        if array.lengths().len() > 1 {
            return self.count_up(0, length, |this, index| {
                let is_first = this.builder.compute_with(Operation::Eq, index, 0);
                this.write_unless(is_first, to, &[comma()]);
                let row = this.element_to_write(array, index, placeholder);
                this.write(to, &[row]);
            });
        }

        // The first element stands apart. The loop then has one piece, and can print in each cycle.
        let is_empty = self.builder.compute_with(Operation::Eq, length, 0);
        self.unless(is_empty, |this| {
            let index = this.builder.index(0);
            let first = this.element_to_write(array, index, placeholder);
            this.write(to, &[first]);
        });
        self.count_up(1, length, |this, index| {
            let element = this.element_to_write(array, index, placeholder);
            this.write(to, &[comma(), element]);
        });
    }

    /// Adds a loop over `start..end`, whose body `build` adds.
    fn count_up(&mut self, start: i64, end: Value, build: impl FnOnce(&mut Self, Value)) {
        let range = LoopRange {
            start: self.builder.index(start),
            end,
            step: self.builder.index(1),
        };
        let counter = self.builder.value(Type::I64);
        let body = self.region_of(vec![counter], |this| build(this, counter));
        let info = LoopInfo {
            copies: Some(1),
            weight: Some(0),
            ..LoopInfo::SEQUENTIAL
        };
        self.builder
            .add(Op::For(info), &range.values(), &[], vec![body]);
    }

    fn element_to_write(&mut self, array: &Bundle, index: Value, placeholder: &str) -> Part {
        let placeholder = placeholder.to_owned();
        let element = self.element_type(array);
        let row_lengths = &array.lengths()[1..];
        let address = Address {
            base: array.base(),
            index: self.skip_rows(array.offset(), index, row_lengths),
        };
        if row_lengths.is_empty() {
            let value = self.builder.load(address, Type::Scalar(element));
            Part::Scalar(value, placeholder)
        } else {
            let row = self.array_bundle(element, address.base, address.index, row_lengths);
            Part::Array(row, placeholder)
        }
    }

    /// Returns a region that yields nothing, and whose instructions `build` adds.
    fn region_of(&mut self, params: Vec<Value>, build: impl FnOnce(&mut Self)) -> Region {
        self.builder.open(params);
        build(self);
        self.builder.close(Vec::new())
    }

    fn add_piece(&mut self, to: Destination, piece: Formatted) {
        // A piece of literal text alone does not show its value.
        let value = piece.values.first().copied();
        let value = value.unwrap_or_else(|| self.builder.constant(ScalarType::Bool, 0));
        let format = self.shared.intern_note(piece.format);
        self.builder
            .add(Op::Print(Piece { to, format }), &[value], &[], Vec::new());
        // A piece may define no value, so the elaborator's limit would not count it.
        self.shared.work += 1;
    }
}

fn check_suits(placeholder: &Placeholder, ty: ScalarType, span: Span) -> Built<()> {
    let Some(kinds) = placeholder.style.only_for(ty) else {
        return Ok(());
    };
    let message = format!("`{}` is only for {kinds}", placeholder.spelling);
    let problem = Diagnostic::error("bad-format", message)
        .label(span, format!("this has a value of the type `{ty}`"))
        .help("use `{}`, or convert the value with `as`");
    Err(Box::new(problem))
}
