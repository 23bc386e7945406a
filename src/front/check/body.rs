//! What the checker keeps track of inside one function or constant.

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::checked::{Checked, Def};
use super::load::Module;
use super::types::Ty;
use crate::base::source::Span;
use crate::front::syntax::ast::{Expr, Local, TypeExpr};

#[derive(Default)]
pub struct Body {
    /// The definition that references are recorded in. Inside a loop's count, it is that count.
    pub def: Def,
    pub module: Module,
    pub in_signature: bool,
    pub broken: bool,
    pub reported_nesting_limit: bool,
    /// The unknown names that have been reported, so that each is reported once.
    pub reported_names: FxHashSet<Rc<str>>,

    pub generics: FxHashMap<Rc<str>, Ty>,
    /// How often a type parameter has been named so far. A loop's count must not add to this.
    pub generic_uses: usize,

    /// The local that each name stands for at this point.
    pub visible: FxHashMap<Rc<str>, Local>,
    /// The locals in scope, shadowed ones included, oldest first.
    pub scope_stack: Vec<Local>,
    /// Every local so far, in scope or not.
    pub all_locals: Vec<Local>,
    pub scope_depth: usize,
    /// For each closure around this point, outermost first, the locals that it captures.
    pub captures: Vec<BTreeSet<Local>>,
    pub innermost_loop: EnclosingLoop,

    /// The projections that had to wait for a type. The solver refers to them by position.
    pub deferred: Vec<Deferred>,

    // The rest can be checked only once the types of the whole body are known.
    pub literals: Vec<Expr>,
    /// The operand of each `as`, with the type that it is converted to.
    pub casts: FxHashMap<Expr, Ty>,
    pub first_order: Vec<FirstOrder>,
}

impl Body {
    pub fn new(def: Def, checked: &Checked) -> Body {
        let definition = &checked.definitions[def];
        Body {
            def,
            module: definition.module,
            broken: definition.broken,
            ..Body::default()
        }
    }
}

#[derive(Clone, Default)]
pub struct LocalInfo {
    pub ty: Ty,
    pub uses: usize,
    /// The written type, if the local is a parameter of a `fn` item.
    pub parameter_type: Option<TypeExpr>,
    /// The local that had this name before.
    pub shadows: Option<Local>,
    /// The number of scopes around the binding.
    pub scope_depth: usize,
    /// The number of closures around the binding.
    pub closure_depth: usize,
    /// Whether the innermost loop around the binding is a `while`.
    pub in_while: bool,
}

/// What the helps of errors need to know about the loop whose body is being checked.
#[derive(Default)]
pub struct EnclosingLoop {
    pub state_pattern: Option<Span>,
    /// Whether it has a `while` and no `for`.
    pub is_while: bool,
    /// Whether an assignment to its state has been reported. That error also explains why the body
    /// has no value, so no second one is needed.
    pub assigns_state: bool,
}

/// An operation that looks inside a tuple or an array, and so needs to know its type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ProjectionKind {
    /// `t.0`
    Part(usize),
    /// `a[i, j]`
    Index { indices: usize },
    /// `a[i, j] = x`
    Store { indices: usize },
    /// `a[lo..hi]`
    View,
    /// `len(a)`
    Length,
    /// `reshape(a, n, m)`
    Reshape { rank: usize },
    /// `for x in a`
    Elements,
}

#[derive(Clone, Copy)]
pub struct Projection {
    pub kind: ProjectionKind,
    pub expr: Expr,
    /// The tuple or array that `expr` looks inside.
    pub subject: Expr,
    pub subject_type: Ty,
}

/// A projection whose subject had an unknown type when it was checked.
#[derive(Clone, Copy)]
pub struct Deferred {
    pub projection: Projection,
    /// The type that the rest of the body was checked with.
    pub assumed_type: Ty,
}

/// A type that must be first-order, which means that it holds no function. The elaborator resolves
/// every function at compile time, and could not do that in these places.
pub struct FirstOrder {
    pub ty: Ty,
    pub span: Span,
    pub place: FirstOrderPlace,
}

pub enum FirstOrderPlace {
    IfResult,
    LoopState,
    TypeArgument { parameter: Ty },
}
