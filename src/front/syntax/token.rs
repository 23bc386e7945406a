//! The kinds of token and their spellings, from which `logos` generates the scanner.

use logos::Logos;

use crate::base::source::Span;
use crate::base::value::Operation;

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: TokenKind,
    pub span: Span,
    /// The line that it starts on. The grammar ignores line breaks, but error recovery uses them
    /// to guess where a statement ends.
    pub line: u32,
}

impl Token {
    /// The span from the start of this token to the end of `last`.
    pub fn to(self, last: Token) -> Span {
        self.span.to(last.span)
    }

    pub fn text(self, source: &str) -> &str {
        &source[self.span.start as usize..self.span.end as usize]
    }

    /// A token of another kind at the same span.
    pub fn with_kind(self, kind: TokenKind) -> Token {
        Token { kind, ..self }
    }
}

/// How many more `{` than `}` there are among the tokens.
pub fn brace_balance(tokens: &[Token]) -> i32 {
    tokens.iter().map(|token| token.kind.brace_nesting()).sum()
}

/// For a number, a quoted literal or a comment, the pattern here matches only the start, and
/// `lexer` finds the end. Operators that the grammar treats alike share a variant.
///
/// A carriage return needs no pattern, because `Sources` turns every line end into `\n`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Logos)]
#[logos(skip r"[ \t\n\x0c]+")]
pub enum TokenKind {
    #[regex("[A-Za-z][A-Za-z0-9_]*|_[A-Za-z0-9_]+")]
    Name,
    #[regex("[0-9][A-Za-z0-9_]*")]
    Number,
    #[token("'")]
    Character,
    #[token("\"")]
    String,
    #[regex("true|false")]
    Bool,
    /// A keyword of other languages. No rule of the grammar accepts it.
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
    DotDot,
    #[token("..=")]
    DotDotEqual,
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
    CompoundAssign(Operation),
    #[token("||")]
    OrOr,
    #[token("&&")]
    AndAnd,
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
    /// Text whose error has been reported. The grammar accepts it as an expression or a type.
    Error,
    /// The position after an item's last token. Only error recovery makes one.
    End,
}

impl TokenKind {
    /// The operation that the token stands for between two operands. `&&` and `||` have none.
    pub fn binary_operation(self) -> Option<Operation> {
        Some(match self {
            TokenKind::Comparison(operation)
            | TokenKind::Shift(operation)
            | TokenKind::Product(operation) => operation,
            TokenKind::Less => Operation::Lt,
            TokenKind::Greater => Operation::Gt,
            TokenKind::Bar => Operation::Or,
            TokenKind::Caret => Operation::Xor,
            TokenKind::Ampersand => Operation::And,
            TokenKind::Plus => Operation::Add,
            TokenKind::Minus => Operation::Sub,
            _ => return None,
        })
    }

    /// The change in the depth of brackets of any kind: 1 if it opens one, -1 if it closes one.
    pub fn nesting(self) -> i32 {
        match self {
            TokenKind::OpenParen | TokenKind::OpenBracket | TokenKind::OpenBrace => 1,
            TokenKind::CloseParen | TokenKind::CloseBracket | TokenKind::CloseBrace => -1,
            _ => 0,
        }
    }

    /// Like `nesting`, but counts only `{` and `}`.
    pub fn brace_nesting(self) -> i32 {
        i32::from(self == TokenKind::OpenBrace) - i32::from(self == TokenKind::CloseBrace)
    }

    /// Whether it starts what the grammar calls a blocky expression: a block, an `if` or a loop.
    pub fn starts_blocky(self) -> bool {
        matches!(
            self,
            TokenKind::OpenBrace
                | TokenKind::If
                | TokenKind::Loop
                | TokenKind::For
                | TokenKind::Unroll
                | TokenKind::Par
                | TokenKind::While
        )
    }
}
