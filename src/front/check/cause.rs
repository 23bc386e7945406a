//! Why an expression must have a certain type.
//!
//! A cause never changes which types agree. It only chooses the wording of the error when they do
//! not, which `infer::mismatch` writes.

use crate::base::source::Span;
use crate::front::syntax::ast::{Expr, TypeExpr};

/// The expression to blame if two types do not agree, and the reason why they must.
#[derive(Clone, Copy)]
pub struct Cause {
    pub expr: Expr,
    pub reason: Reason,
}

#[derive(Clone, Copy)]
pub enum Reason {
    /// Other uses of the value have fixed its type.
    OtherUses,
    Annotation(TypeExpr),
    /// The expression is the body of the function that is being checked.
    FunctionResult,
    ClosureResult,
    Argument {
        callee: Expr,
        position: usize,
    },
    RightOperand {
        operator: Expr,
        left: Expr,
    },
    CastOperand,
    Condition,
    /// The expression must be an integer. The text names its role, as in "an index".
    Integer(&'static str),
    ElseArm {
        then: Expr,
    },
    UpperBound {
        lower: Expr,
    },
    /// The expression is a later element of an array literal.
    Element {
        first: Expr,
    },
    /// The expression is the only arm of an `if`.
    NoElse {
        if_expr: Expr,
    },
    /// The expression is the body of a loop that has state.
    NextState {
        pattern: Span,
    },
    /// The expression is the body of a loop that has no state.
    NoState,
    /// The expression is a statement with no `;` after it.
    Statement,
    StoredValue {
        array: Expr,
    },
    /// The expression is an array that is stored to.
    StoreTarget,
}
