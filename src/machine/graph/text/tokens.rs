//! Splits `.dfg` text into lines of tokens, and reads them one by one.

use logos::Logos;

use crate::base::source::{Diagnostic, File, Span};
use crate::base::value::ScalarType;

#[derive(Clone, Copy, Debug, PartialEq, Logos)]
#[logos(skip r"[ \t]+")]
#[logos(skip(r"//[^\n]*", allow_greedy = true))]
pub enum Kind {
    /// With its dotted parts: `mul.i32`, `turn.if_true`, `a.0`.
    #[regex(r"[A-Za-z_][A-Za-z0-9_]*(\.[A-Za-z0-9_]+)*")]
    Name,
    #[regex(r"[0-9][A-Za-z0-9_]*(\.[A-Za-z0-9_]+)?")]
    #[regex(r"[0-9]+(\.[0-9]+)?e[+-][0-9]+(f32|f64)?")]
    Number,
    #[regex(r#""([^"\\\n]|\\[^\n])*""#)]
    Text,
    #[regex(r"[-+*/()\[\],:;=$&]|->")]
    Sign,
    #[token("\n")]
    Newline,
    Other,
}

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub span: Span,
}

/// One declaration. It ends in a `Newline`, and goes on past any that follow a `(`, a `[` or a `,`, or stand before
/// a closing bracket.
#[derive(Clone)]
pub struct Line<'a> {
    tokens: Vec<Token<'a>>,
    at: usize,
}

pub fn lines(file: File, text: &str) -> Vec<Line<'_>> {
    let token = |(kind, range): (Result<Kind, ()>, std::ops::Range<usize>)| Token {
        kind: kind.unwrap_or(Kind::Other),
        text: text.get(range.clone()).unwrap_or("?"),
        span: Span::new(file, range.start, range.end),
    };
    let end = token((Ok(Kind::Newline), text.len()..text.len()));
    let (mut lines, mut tokens) = (Vec::new(), Vec::<Token>::new());
    let mut stream = Kind::lexer(text)
        .spanned()
        .map(token)
        .chain([end])
        .peekable();
    while let Some(token) = stream.next() {
        let goes_on = tokens
            .last()
            .is_none_or(|last| matches!(last.text, "(" | "[" | ","))
            || stream
                .peek()
                .is_some_and(|next| matches!(next.text, ")" | "]"));
        if token.kind != Kind::Newline {
            tokens.push(token);
        } else if !tokens.is_empty() && (!goes_on || stream.peek().is_none()) {
            tokens.push(token);
            lines.push(Line {
                tokens: std::mem::take(&mut tokens),
                at: 0,
            });
        }
    }
    lines
}

pub fn malformed(message: impl Into<String>, span: Span, label: impl Into<String>) -> Diagnostic {
    Diagnostic::error("bad-graph", message).label(span, label)
}

impl<'a> Line<'a> {
    pub fn ahead(&self, distance: usize) -> Token<'a> {
        self.tokens[(self.at + distance).min(self.tokens.len() - 1)]
    }

    pub fn take(&mut self) -> Token<'a> {
        let token = self.ahead(0);
        self.at += 1;
        token
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.ahead(0).text == text;
        self.at += usize::from(found);
        found
    }

    pub fn unexpected(&self, wanted: &str) -> Diagnostic {
        let token = self.ahead(0);
        let found = if token.kind == Kind::Newline {
            "the end of the line".to_owned()
        } else {
            format!("`{}`", token.text)
        };
        let error = Diagnostic::error("graph-syntax", format!("expected {wanted}, found {found}"))
            .label(token.span, format!("{wanted} belongs here"));
        if token.text == "#" {
            error.help("a comment starts with `//`")
        } else {
            error
        }
    }

    pub fn expect(&mut self, text: &str) -> Result<(), Diagnostic> {
        if self.eat(text) {
            Ok(())
        } else {
            Err(self.unexpected(&format!("`{text}`")))
        }
    }

    pub fn expect_kind(&mut self, kind: Kind, wanted: &str) -> Result<Token<'a>, Diagnostic> {
        if self.ahead(0).kind == kind {
            Ok(self.take())
        } else {
            Err(self.unexpected(wanted))
        }
    }

    pub fn finish(&mut self) -> Result<(), Diagnostic> {
        self.expect_kind(Kind::Newline, "the end of the line")
            .map(drop)
    }

    pub fn count(&mut self) -> Result<u64, Diagnostic> {
        let number = self
            .ahead(0)
            .text
            .parse()
            .map_err(|_| self.unexpected("a whole number"))?;
        self.take();
        Ok(number)
    }

    pub fn scalar_type(&mut self) -> Result<ScalarType, Diagnostic> {
        let ty = ScalarType::from_name(self.ahead(0).text)
            .ok_or_else(|| self.unexpected("a type such as `i32` or `f64`"))?;
        self.take();
        Ok(ty)
    }

    /// Items with commas between them, and then `close`.
    pub fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T, Diagnostic>,
    ) -> Result<Vec<T>, Diagnostic> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
            if !self.eat(",") && self.ahead(0).text != close {
                return Err(self.unexpected(&format!("`,` or `{close}`")));
            }
        }
        Ok(items)
    }

    /// A number, `true` or `false`, as a word of type `ty` where that is known. Hexadecimal gives the bits themselves.
    pub fn literal(&mut self, ty: Option<ScalarType>) -> Result<u64, Diagnostic> {
        if let Some(truth) = ["false", "true"].iter().position(|word| self.eat(word)) {
            return Ok(truth as u64);
        }
        let (start, sign) = (self.ahead(0).span, if self.eat("-") { "-" } else { "" });
        let token = self.expect_kind(Kind::Number, "a number")?;
        let (text, is_float) = (
            format!("{sign}{}", token.text.replace('_', "")),
            ty.is_some_and(ScalarType::is_float),
        );
        let fits = |number: &i128| {
            let (least, most) = ty
                .filter(|ty| ty.bits() < 64)
                .map_or((i64::MIN.into(), u64::MAX.into()), ScalarType::limits);
            (least..=most).contains(number)
        };
        let word = if let Some(digits) = text.strip_prefix("0x") {
            u64::from_str_radix(digits, 16)
                .ok()
                .filter(|&bits| ty.is_none_or(|ty| ty.wrap(bits) == bits))
        } else if let (Ok(number), false) = (text.parse::<i128>(), is_float) {
            Some(number).filter(fits).map(|number| number as u64)
        } else {
            let suffix = [ScalarType::F32, ScalarType::F64]
                .into_iter()
                .find(|float| text.ends_with(float.name()));
            let digits = &text[..text.len() - suffix.map_or(0, |float| float.name().len())];
            match suffix.or(ty).unwrap_or(ScalarType::F64) {
                float if ty.is_some_and(|ty| ty != float) => None,
                ScalarType::F32 => digits
                    .parse::<f32>()
                    .ok()
                    .filter(|x| x.is_finite())
                    .map(|x| x.to_bits().into()),
                ScalarType::F64 => digits
                    .parse::<f64>()
                    .ok()
                    .filter(|x| x.is_finite())
                    .map(f64::to_bits),
                _ => None,
            }
        };
        let wanted = ty.map_or("a number that fits a word".to_owned(), |ty| {
            format!("a value of `{ty}`")
        });
        word.ok_or_else(|| {
            malformed(
                format!("`{text}` is not {wanted}"),
                start.to(token.span),
                format!("this must be {wanted}"),
            )
        })
    }
}
