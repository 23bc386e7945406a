//! The syntax tree. Expressions and types live in arenas that all files of a program share, so a deep tree is
//! dropped without recursion and later stages keep what they learn in side tables.

use std::ops::Index;
use std::rc::Rc;

use cranelift_entity::{PrimaryMap, entity_impl};

use super::Number;
use crate::base::source::Span;
use crate::base::value::Operation;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Expr(u32);
entity_impl!(Expr, "expr");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TypeExpr(u32);
entity_impl!(TypeExpr, "type");

/// One binding of a name inside a function.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Local(u32);
entity_impl!(Local, "local");

#[derive(Default)]
pub struct Ast {
    pub exprs: PrimaryMap<Expr, ExprNode>,
    pub types: PrimaryMap<TypeExpr, TypeNode>,
    pub locals: PrimaryMap<Local, Name>,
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

impl std::fmt::Display for Name {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.text)
    }
}

pub enum Item {
    Use(Use),
    Declaration(Declaration),
}

pub struct Use {
    /// The module; never empty.
    pub path: Vec<Name>,
    pub names: Vec<Name>,
}

pub struct Declaration {
    pub public: bool,
    pub name: Name,
    pub what: Declared,
}

impl Declaration {
    pub fn new(name: Name, what: Declared) -> Declaration {
        Declaration {
            public: false,
            name,
            what,
        }
    }
}

pub enum Declared {
    Constant {
        ty: TypeExpr,
        value: Expr,
    },
    Alias(TypeExpr),
    Function(Function),
    /// Nothing but the name could be read.
    Broken,
}

pub struct Function {
    pub generics: Vec<Generic>,
    pub parameters: Vec<(Pattern, TypeExpr)>,
    pub result: Option<TypeExpr>,
    pub body: Expr,
}

impl Function {
    pub fn position_of(&self, parameter: Local) -> Option<usize> {
        self.parameters
            .iter()
            .position(|(pattern, _)| matches!(*pattern, Pattern::Bind(local) if local == parameter))
    }
}

pub struct Generic {
    pub name: Name,
    pub bound: Option<Name>,
}

pub struct TypeNode {
    pub span: Span,
    pub kind: TypeKind,
}

pub enum TypeKind {
    Named(Name),
    Tuple(Vec<TypeExpr>),
    /// A dimension of `None` is `_`.
    Array {
        mutable: bool,
        element: TypeExpr,
        dimensions: Vec<Option<Expr>>,
    },
    Function {
        parameters: Vec<TypeExpr>,
        result: Option<TypeExpr>,
    },
    Error,
}

/// The limit on nested brackets bounds a pattern's depth.
pub enum Pattern {
    Bind(Local),
    Ignore(Span),
    Tuple(Span, Vec<Pattern>),
}

impl Pattern {
    pub fn tuple(span: Span, mut parts: Vec<Pattern>) -> Pattern {
        if parts.len() == 1 {
            parts.remove(0)
        } else {
            Pattern::Tuple(span, parts)
        }
    }
}

pub struct ExprNode {
    pub span: Span,
    /// Starts at the operator, bracket or keyword: where an exception of this expression is reported.
    pub place: Span,
    pub kind: ExprKind,
}

pub enum ExprKind {
    Number(Number),
    Truth(bool),
    String(String),
    Name(Name),
    Tuple(Vec<Expr>),
    Array(Vec<Expr>),
    Unary(Operation, Expr),
    Binary(Operation, Expr, Expr),
    /// `||` and `&&`: the right side is evaluated unless the left one equals `decisive`.
    Lazy {
        decisive: bool,
        left: Expr,
        right: Expr,
    },
    Cast(Expr, TypeExpr),
    Call {
        callee: Expr,
        arguments: Vec<Expr>,
    },
    Index {
        array: Expr,
        indices: Vec<Expr>,
    },
    View {
        array: Expr,
        lo: Option<Expr>,
        hi: Option<Expr>,
    },
    Part(Expr, usize),
    Store {
        target: Expr,
        operation: Option<Operation>,
        value: Expr,
    },
    Closure {
        parameters: Vec<(Pattern, Option<TypeExpr>)>,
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
    Error,
}

pub enum Statement {
    Let(Binding),
    /// An expression and a `;`.
    Discard(Expr),
    /// A blocky expression with no `;`, which must be `()`.
    Unit(Expr),
}

pub struct Binding {
    pub pattern: Pattern,
    pub annotation: Option<TypeExpr>,
    pub value: Expr,
}

/// Every kind of loop. It has `each`, a `condition`, or both.
pub struct Loop {
    pub state: Option<Binding>,
    pub each: Option<Each>,
    pub condition: Option<Expr>,
    pub body: Expr,
}

pub struct Each {
    pub keyword: Span,
    pub variable: Pattern,
    pub source: Source,
    pub parallel: bool,
    pub lanes: Option<Expr>,
    pub unroll: Option<Expr>,
}

pub enum Source {
    Range(Range),
    Elements(Expr),
}

pub struct Range {
    pub lo: Expr,
    pub hi: Expr,
    pub inclusive: bool,
    /// The keyword, and the step.
    pub step: Option<(Span, Expr)>,
}
