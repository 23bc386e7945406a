//! The syntax tree.
//!
//! Expressions, written types and local names live in arenas that all files of a program share,
//! and refer to each other by index. A deep tree is therefore dropped without recursion, and later
//! stages keep what they learn in side tables on those indices.

use std::fmt;
use std::ops::Index;
use std::rc::Rc;

use cranelift_entity::{PrimaryMap, entity_impl};

use super::literal::Number;
use crate::base::source::Span;
use crate::base::value::Operation;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Expr(u32);
entity_impl!(Expr, "expr");

/// A type as the source writes it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TypeExpr(u32);
entity_impl!(TypeExpr, "type");

/// One binding of a name inside a function. Two `let x` are two locals.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Local(u32);
entity_impl!(Local, "local");

/// The arenas. They may also hold nodes that no item refers to, left by a parse that failed.
#[derive(Debug, Default)]
pub struct Ast {
    pub exprs: PrimaryMap<Expr, ExprNode>,
    pub types: PrimaryMap<TypeExpr, TypeNode>,
    pub locals: PrimaryMap<Local, Name>,
}

impl Ast {
    pub fn pattern_span(&self, pattern: &Pattern) -> Span {
        match *pattern {
            Pattern::Bind(local) => self.locals[local].span,
            Pattern::Ignore(span) | Pattern::Tuple(span, _) => span,
        }
    }
}

impl Index<Expr> for Ast {
    type Output = ExprNode;

    fn index(&self, expr: Expr) -> &ExprNode {
        &self.exprs[expr]
    }
}

#[derive(Clone, Debug)]
pub struct Name {
    pub text: Rc<str>,
    pub span: Span,
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// What stands at the top level of a file.
#[derive(Debug)]
pub enum Item {
    Use(Use),
    Declaration(Declaration),
}

/// `use std::array::{map, sum};`
#[derive(Debug)]
pub struct Use {
    /// The module, such as `std::array`. Never empty.
    pub path: Vec<Name>,
    pub names: Vec<Name>,
}

impl Use {
    pub fn path_segments(&self) -> Vec<&str> {
        self.path.iter().map(|segment| &*segment.text).collect()
    }

    pub fn path_span(&self) -> Span {
        self.path[0].span.to(self.path[self.path.len() - 1].span)
    }
}

#[derive(Debug)]
pub struct Declaration {
    pub public: bool,
    pub name: Name,
    pub kind: DeclarationKind,
}

impl Declaration {
    pub fn private(name: Name, kind: DeclarationKind) -> Declaration {
        Declaration {
            public: false,
            name,
            kind,
        }
    }
}

#[derive(Debug)]
pub enum DeclarationKind {
    Constant {
        ty: TypeExpr,
        value: Expr,
    },
    /// `type Name = …;`
    Alias(TypeExpr),
    Function(Function),
    /// A syntax error left nothing readable but the name.
    Broken,
}

#[derive(Debug)]
pub struct Function {
    pub generics: Vec<Generic>,
    pub parameters: Vec<Parameter>,
    pub result: Option<TypeExpr>,
    pub body: Expr,
}

impl Function {
    /// The position of the parameter that binds `local`, if one does.
    pub fn position_of(&self, local: Local) -> Option<usize> {
        self.parameters.iter().position(
            |parameter| matches!(parameter.pattern, Pattern::Bind(bound) if bound == local),
        )
    }
}

/// A type parameter: `T`, or `T: Num`.
#[derive(Debug)]
pub struct Generic {
    pub name: Name,
    pub bound: Option<Name>,
}

/// A parameter of a `fn` item.
#[derive(Debug)]
pub struct Parameter {
    /// A name or `_`, never a tuple.
    pub pattern: Pattern,
    pub ty: TypeExpr,
}

#[derive(Debug)]
pub struct ClosureParameter {
    pub pattern: Pattern,
    pub annotation: Option<TypeExpr>,
}

#[derive(Debug)]
pub struct TypeNode {
    pub span: Span,
    pub kind: TypeKind,
}

#[derive(Debug)]
pub enum TypeKind {
    Named(Name),
    Tuple(Vec<TypeExpr>),
    Array {
        mutable: bool,
        element: TypeExpr,
        /// One for each axis, with `None` for `_`. `[f64]` is short for `[f64; _]`.
        dimensions: Vec<Option<Expr>>,
    },
    Function {
        parameters: Vec<TypeExpr>,
        result: Option<TypeExpr>,
    },
    /// Text whose syntax error has been reported.
    Error,
}

/// Patterns are in no arena, because the parser's limit on nested brackets bounds their depth.
#[derive(Debug)]
pub enum Pattern {
    Bind(Local),
    /// `_`
    Ignore(Span),
    Tuple(Span, Vec<Pattern>),
}

impl Pattern {
    /// Patterns in parentheses: a tuple, unless there is exactly one.
    pub fn parenthesised(span: Span, mut parts: Vec<Pattern>) -> Pattern {
        if parts.len() == 1 {
            parts.remove(0)
        } else {
            Pattern::Tuple(span, parts)
        }
    }
}

#[derive(Debug)]
pub struct ExprNode {
    /// The whole expression, with any parentheses around it.
    pub span: Span,
    /// Where an exception of this expression is reported. It starts at the operator, bracket or
    /// keyword: it is the `/` of `a / b`, and the `[i]` of `a[i]`.
    pub place: Span,
    pub kind: ExprKind,
}

#[derive(Debug)]
pub enum ExprKind {
    /// A number, or a character such as `'a'`.
    Number(Number),
    Bool(bool),
    String(String),
    Name(Name),
    Tuple(Vec<Expr>),
    Array(Vec<Expr>),
    Unary(Operation, Expr),
    Binary(Operation, Expr, Expr),
    /// `left || right` or `left && right`.
    ShortCircuit {
        /// The value of `left` that decides the result alone, so that `right` is not evaluated:
        /// `true` for `||`, and `false` for `&&`.
        decisive: bool,
        left: Expr,
        right: Expr,
    },
    /// `x as f64`
    Cast(Expr, TypeExpr),
    Call {
        callee: Expr,
        arguments: Vec<Expr>,
    },
    /// `array[i, j]`
    Index {
        array: Expr,
        indices: Vec<Expr>,
    },
    /// `array[lo..hi]`
    View {
        array: Expr,
        lo: Option<Expr>,
        hi: Option<Expr>,
    },
    /// `tuple.0`
    Part(Expr, usize),
    /// `target = value`, or with an operation `target += value`. The grammar allows any target,
    /// and the checker refuses all but an `Index`.
    Store {
        target: Expr,
        operation: Option<Operation>,
        value: Expr,
    },
    Closure {
        parameters: Vec<ClosureParameter>,
        body: Expr,
    },
    Block {
        statements: Vec<Statement>,
        value: Option<Expr>,
    },
    If {
        condition: Expr,
        then: Expr,
        otherwise: Option<Expr>,
    },
    Loop(Box<Loop>),
    /// Text whose syntax error has been reported.
    Error,
}

#[derive(Debug)]
pub enum Statement {
    Let(Binding),
    /// An expression and a `;`, which discards its value.
    Discard(Expr),
    /// A block, an `if` or a loop with no `;` after it. Its type must be `()`.
    Unit(Expr),
}

/// `pattern: annotation = value`, after `let` or `loop`.
#[derive(Debug)]
pub struct Binding {
    pub pattern: Pattern,
    pub annotation: Option<TypeExpr>,
    pub value: Expr,
}

/// Every kind of loop. The fullest form is `loop state = first for i in lo..hi while condition {}`.
/// A loop has a `for` clause, a condition, or both.
#[derive(Debug)]
pub struct Loop {
    pub state: Option<Binding>,
    pub for_clause: Option<ForClause>,
    pub condition: Option<Expr>,
    pub body: Expr,
}

/// `par(lanes) unroll(count) for variable in iterable`
#[derive(Debug)]
pub struct ForClause {
    /// The `unroll` if there is one, and otherwise the `for`.
    pub keyword: Span,
    pub variable: Pattern,
    pub iterable: Iterable,
    pub parallel: bool,
    pub lanes: Option<Expr>,
    pub unroll: Option<Expr>,
}

#[derive(Debug)]
pub enum Iterable {
    Range(Range),
    /// The elements, or the rows, of an array.
    Elements(Expr),
}

/// `lo..hi`, or if it is inclusive `lo..=hi`.
#[derive(Debug)]
pub struct Range {
    pub lo: Expr,
    pub hi: Expr,
    pub inclusive: bool,
    pub step: Option<Step>,
}

/// `step value`
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub keyword: Span,
    pub value: Expr,
}
