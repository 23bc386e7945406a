//! `print`, and the message of an `assert`: turns a format string and its values into pieces.
//!
//! ```text
//! print("{} has {:.1}", i, a)    =>    print i, "{}"
//!                                      print " has ["
//!                                      for k in 0..len(a) {
//!                                          if k > 0 { print ", " }
//!                                          print a[k], "{:.1}"
//!                                      }
//!                                      print "]\n"
//! ```
//!
//! Each piece takes a memory port. So literal text goes into the piece of the next scalar where it
//! can, and the text at the end goes into that of the last.

use super::body::BodyBuilder;
use super::bundle::Bundle;
use super::elaborator::Built;
use super::mono_types::MonoKind;
use crate::base::source::{Diagnostic, Span};
use crate::base::value::{
    Check, Destination, FormatString, Operation, Placeholder, ScalarType, WRITTEN_MESSAGE,
};
use crate::front::syntax::ast::{Expr, ExprKind};
use crate::ir::{Address, LoopInfo, LoopRange, Op, Piece, Type, Value};

/// A piece that has not been added yet, because more literal text may follow.
struct OpenPiece {
    to: Destination,
    format: String,
    value: Option<Value>,
}

impl OpenPiece {
    fn new(to: Destination) -> OpenPiece {
        OpenPiece {
            to,
            format: String::new(),
            value: None,
        }
    }

    fn add_text(&mut self, text: &str) {
        self.format += &FormatString::escape(text);
    }
}

/// A value that is to be shown, or a part of one, with the argument that it comes from.
#[derive(Clone, Copy)]
struct Argument<'a> {
    placeholder: &'a Placeholder,
    span: Span,
}

impl<'a> BodyBuilder<'a, '_> {
    /// `exprs` are the format string and the values.
    pub fn print(&mut self, call: Expr, exprs: &[Expr]) -> Built<Bundle> {
        let values = self.exprs(&exprs[1..])?;
        self.set_origin(self.ast[call].place);
        self.shared.print_call = Some(self.builder.origin.span);
        let mut piece = self.write_formatted(Destination::Output, exprs, &values)?;
        piece.add_text("\n");
        self.close_piece(&mut piece);
        Ok(Bundle::unit())
    }

    /// `exprs` are the condition, and then perhaps a message and its values.
    pub fn assertion(&mut self, call: Expr, exprs: &[Expr]) -> Built<Bundle> {
        let condition = self.scalar(exprs[0])?;
        let values = self.exprs(exprs.get(2..).unwrap_or_default())?;
        self.set_origin(self.ast[call].place);
        let note = if values.is_empty() {
            exprs.get(1).map(|&message| self.string(message))
        } else {
            self.write_message_unless(condition, &exprs[1..], &values)?;
            Some(WRITTEN_MESSAGE)
        };
        let falsehood = self.builder.constant(ScalarType::Bool, 0);
        self.check(Check::ASSERT, condition, falsehood, note.map(str::to_owned));
        Ok(Bundle::unit())
    }

    fn write_message_unless(
        &mut self,
        condition: Value,
        exprs: &[Expr],
        values: &[Bundle],
    ) -> Built<()> {
        let holds = self.builder.region(|_| Vec::new());
        self.builder.open(Vec::new());
        let mut piece = self.write_formatted(Destination::Message, exprs, values)?;
        self.close_piece(&mut piece);
        let fails = self.builder.close(Vec::new());
        self.builder.branch(condition, holds, fails);
        Ok(())
    }

    fn string(&self, expr: Expr) -> &'a str {
        match &self.ast[expr].kind {
            ExprKind::String(text) => text,
            _ => unreachable!("the checker has asked for a string"),
        }
    }

    /// Adds all the pieces but the last, which it returns.
    fn write_formatted(
        &mut self,
        to: Destination,
        exprs: &[Expr],
        values: &[Bundle],
    ) -> Built<OpenPiece> {
        let format = FormatString::parse(self.string(exprs[0])).expect("the checker has read it");
        let mut piece = OpenPiece::new(to);
        for (position, placeholder) in format.placeholders.iter().enumerate() {
            let argument = Argument {
                placeholder,
                span: self.ast[exprs[1 + position]].span,
            };
            piece.add_text(&placeholder.text_before);
            self.write_value(&values[position], argument, &mut piece)?;
        }
        piece.add_text(&format.ending);
        Ok(piece)
    }

    fn write_value(
        &mut self,
        value: &Bundle,
        argument: Argument,
        piece: &mut OpenPiece,
    ) -> Built<()> {
        match self.shared.types.kind(value.ty).clone() {
            MonoKind::Scalar(ty) => {
                argument.check_suits(ty)?;
                self.write_scalar(value.scalar(), argument, piece);
            }
            MonoKind::Array { element, .. } => {
                argument.check_suits(element)?;
                self.write_array(value, argument, piece);
            }
            MonoKind::Tuple(_) => {
                piece.add_text("(");
                for (position, part) in value.split(&self.shared.types).iter().enumerate() {
                    piece.add_text(if position > 0 { ", " } else { "" });
                    self.nested(|this| this.write_value(part, argument, piece))?;
                }
                piece.add_text(")");
            }
            MonoKind::Function(_) => {
                let problem = Diagnostic::error("bad-format", "a function cannot be shown")
                    .label(argument.span, "this is a function, or holds one")
                    .help("call it, and show its result");
                return Err(Box::new(problem));
            }
        }
        Ok(())
    }

    fn write_scalar(&mut self, value: Value, argument: Argument, piece: &mut OpenPiece) {
        if piece.value.is_some() {
            self.close_piece(piece);
        }
        piece.format += &argument.placeholder.spelling;
        piece.value = Some(value);
    }

    /// The indices come from the array's own lengths, so they need no checks.
    fn write_array(&mut self, array: &Bundle, argument: Argument, piece: &mut OpenPiece) {
        let element = self.element_type(array);
        let (&length, row_lengths) = array.lengths().split_first().expect("it has a rank");
        piece.add_text("[");
        self.close_piece(piece);

        let range = LoopRange {
            start: self.builder.index(0),
            end: length,
            step: self.builder.index(1),
        };
        let counter = self.builder.value(Type::I64);
        self.builder.open(vec![counter]);
        self.write_separator(counter, piece.to);
        let address = Address {
            base: array.base(),
            index: self.skip_rows(array.offset(), counter, row_lengths),
        };
        if row_lengths.is_empty() {
            let value = self.builder.load(address, Type::Scalar(element));
            self.write_scalar(value, argument, piece);
        } else {
            let row = self.array_bundle(element, address.base, address.index, row_lengths);
            self.write_array(&row, argument, piece);
        }
        self.close_piece(piece);
        let body = self.builder.close(Vec::new());
        let helper = LoopInfo {
            copies: Some(1),
            weight: Some(0),
            ..LoopInfo::SEQUENTIAL
        };
        self.builder
            .add(Op::For(helper), &range.values(), &[], vec![body]);
        piece.add_text("]");
    }

    /// Writes a comma in front of every element but the first.
    fn write_separator(&mut self, counter: Value, to: Destination) {
        let is_first = self.builder.compute_with(Operation::Eq, counter, 0);
        let nothing = self.builder.region(|_| Vec::new());
        self.builder.open(Vec::new());
        let mut separator = OpenPiece::new(to);
        separator.add_text(", ");
        self.close_piece(&mut separator);
        let comma = self.builder.close(Vec::new());
        self.builder.branch(is_first, nothing, comma);
    }

    /// Adds the piece's instruction, and leaves an empty piece in its place.
    fn close_piece(&mut self, piece: &mut OpenPiece) {
        let OpenPiece { to, format, value } = std::mem::replace(piece, OpenPiece::new(piece.to));
        // A piece of literal text alone does not show its value.
        let value = value.unwrap_or_else(|| self.builder.constant(ScalarType::Bool, 0));
        let format = self.shared.intern_note(format);
        self.builder
            .add(Op::Print(Piece { to, format }), &[value], &[], Vec::new());
    }
}

impl Argument<'_> {
    fn check_suits(self, ty: ScalarType) -> Built<()> {
        let Some(kinds) = self.placeholder.style.only_for(ty) else {
            return Ok(());
        };
        let message = format!("`{}` is only for {kinds}", self.placeholder.spelling);
        let problem = Diagnostic::error("bad-format", message)
            .label(self.span, format!("this has a value of the type `{ty}`"))
            .help("use `{}`, or convert the value with `as`");
        Err(Box::new(problem))
    }
}
