//! The kinds of token and their spellings.

use logos::Logos;

use crate::base::source::Span;
use crate::base::value::Operation;

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub span: Span,
    /// Recovery takes line breaks as hints; the grammar ignores them.
    pub line: u32,
}

impl Token {
    pub fn to(self, last: Token) -> Span {
        self.span.to(last.span)
    }

    pub fn text(self, source: &str) -> &str {
        &source[self.span.start as usize..self.span.end as usize]
    }

    /// Another kind of token in the same place.
    pub fn with(self, kind: Kind) -> Token {
        Token { kind, ..self }
    }
}

/// The patterns match only the start of a number, a quoted literal or a block comment; `lexer` finds the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Logos)]
#[logos(skip r"[ \t\n\x0c]+")]
pub enum Kind {
    #[regex("[A-Za-z][A-Za-z0-9_]*|_[A-Za-z0-9_]+")]
    Name,
    #[regex("[0-9][A-Za-z0-9_]*")]
    Number,
    #[token("'")]
    Character,
    #[token("\"")]
    String,
    #[regex("true|false")]
    Truth,
    #[regex("break|continue|enum|match|return|struct")]
    Reserved,
    #[token("//")]
    LineComment,
    #[token("/*")]
    BlockComment,
    #[token("as")]
    As,
    #[token("const")]
    Const,
    #[token("else")]
    Else,
    #[token("fn")]
    Fn,
    #[token("for")]
    For,
    #[token("if")]
    If,
    #[token("in")]
    In,
    #[token("let")]
    Let,
    #[token("loop")]
    Loop,
    #[token("mut")]
    Mut,
    #[token("par")]
    Par,
    #[token("pub")]
    Pub,
    #[token("step")]
    Step,
    #[token("type")]
    Type,
    #[token("unroll")]
    Unroll,
    #[token("use")]
    Use,
    #[token("while")]
    While,
    #[token("_")]
    Underscore,
    #[token("(")]
    OpenParen,
    #[token(")")]
    CloseParen,
    #[token("[")]
    OpenBracket,
    #[token("]")]
    CloseBracket,
    #[token("{")]
    OpenBrace,
    #[token("}")]
    CloseBrace,
    #[token(",")]
    Comma,
    #[token(";")]
    Semicolon,
    #[token(":")]
    Colon,
    #[token("::")]
    PathSeparator,
    #[token("->")]
    Arrow,
    #[token(".")]
    Dot,
    #[token("..")]
    Until,
    #[token("..=")]
    Through,
    #[token("=")]
    Assign,
    #[token("+=", |_| Operation::Add)]
    #[token("-=", |_| Operation::Sub)]
    #[token("*=", |_| Operation::Mul)]
    #[token("/=", |_| Operation::Div)]
    #[token("%=", |_| Operation::Rem)]
    #[token("&=", |_| Operation::And)]
    #[token("|=", |_| Operation::Or)]
    #[token("^=", |_| Operation::Xor)]
    #[token("<<=", |_| Operation::Shl)]
    #[token(">>=", |_| Operation::Shr)]
    Update(Operation),
    #[token("||")]
    OrElse,
    #[token("&&")]
    AndAlso,
    #[token("<")]
    Less,
    #[token(">")]
    Greater,
    #[token("==", |_| Operation::Eq)]
    #[token("!=", |_| Operation::Ne)]
    #[token("<=", |_| Operation::Le)]
    #[token(">=", |_| Operation::Ge)]
    Comparison(Operation),
    #[token("|")]
    Bar,
    #[token("^")]
    Caret,
    #[token("&")]
    Ampersand,
    #[token("<<", |_| Operation::Shl)]
    #[token(">>", |_| Operation::Shr)]
    Shift(Operation),
    #[token("+")]
    Plus,
    #[token("-")]
    Minus,
    #[token("*", |_| Operation::Mul)]
    #[token("/", |_| Operation::Div)]
    #[token("%", |_| Operation::Rem)]
    Product(Operation),
    #[token("!")]
    Bang,
    /// Stands for text whose mistake has been reported. It passes for an expression or a type.
    Error,
    /// Past the last token of an item.
    End,
}

impl Kind {
    /// What it computes as a binary operator.
    pub fn operation(self) -> Option<Operation> {
        Some(match self {
            Kind::Comparison(operation) | Kind::Shift(operation) | Kind::Product(operation) => {
                operation
            }
            Kind::Less => Operation::Lt,
            Kind::Greater => Operation::Gt,
            Kind::Bar => Operation::Or,
            Kind::Caret => Operation::Xor,
            Kind::Ampersand => Operation::And,
            Kind::Plus => Operation::Add,
            Kind::Minus => Operation::Sub,
            _ => return None,
        })
    }

    /// 1 for an opening bracket of any kind, -1 for a closing one.
    pub fn nesting(self) -> i32 {
        match self {
            Kind::OpenParen | Kind::OpenBracket | Kind::OpenBrace => 1,
            Kind::CloseParen | Kind::CloseBracket | Kind::CloseBrace => -1,
            _ => 0,
        }
    }

    pub fn brace_nesting(self) -> i32 {
        i32::from(self == Kind::OpenBrace) - i32::from(self == Kind::CloseBrace)
    }

    pub fn starts_blocky(self) -> bool {
        matches!(
            self,
            Kind::OpenBrace
                | Kind::If
                | Kind::Loop
                | Kind::For
                | Kind::Unroll
                | Kind::Par
                | Kind::While
        )
    }
}
