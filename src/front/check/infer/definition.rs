//! Checks one function or constant, and settles what had to wait until all of it was seen.

use std::collections::BTreeSet;
use std::rc::Rc;

use cranelift_entity::EntityRef;
use rustc_hash::{FxHashMap, FxHashSet};

use super::arrays::Postponed;
use super::mismatch::Why;
use crate::base::source::{Diagnostic, Span};
use crate::base::value::ScalarType;
use crate::front::check::{Checked, Checker, Class, Def, DefKind, Module, Ty, TyKind};
use crate::front::syntax::ast::{Expr, Local};

/// What is known about the definition that is being checked.
#[derive(Default)]
pub struct Body {
    /// Takes the mentions: the definition, or a count inside it.
    pub def: Def,
    pub module: Module,
    pub in_signature: bool,
    pub broken: bool,
    pub too_deep: bool,
    pub generics: FxHashMap<Rc<str>, Ty>,
    pub generic_mentions: usize,
    pub visible: FxHashMap<Rc<str>, Local>,
    /// The locals in scope, oldest first.
    pub stack: Vec<Local>,
    /// Every local so far, in scope or not.
    pub bound: Vec<Local>,
    pub open_blocks: usize,
    pub innermost_loop: OpenLoop,
    /// For each closure around this point, the locals from outside it that it uses.
    pub captures: Vec<BTreeSet<Local>>,
    pub unknown_names: FxHashSet<Rc<str>>,
    pub postponed: Vec<Postponed>,
    pub literals: Vec<Expr>,
    /// The operand of each `as`, with the type that it goes to.
    pub casts: FxHashMap<Expr, Ty>,
    pub function_free: Vec<(Ty, Span, Holder)>,
}

/// What advice needs to know of a loop whose body is being checked.
#[derive(Default)]
pub struct OpenLoop {
    /// The pattern of its state.
    pub state: Option<Span>,
    /// Whether it has a `while` and no `for`.
    pub is_while: bool,
    /// Whether an assignment to its state has been reported, which explains a body without a value.
    pub assigns_state: bool,
}

/// A place where a function cannot be, since it would not be known at compile time.
pub enum Holder {
    Branch,
    State,
    TypeArgument(Ty),
}

impl Body {
    pub fn new(def: Def, program: &Checked) -> Body {
        let definition = &program.definitions[def];
        Body {
            def,
            module: definition.module,
            broken: definition.broken,
            ..Body::default()
        }
    }
}

impl Checker<'_> {
    pub(in crate::front::check) fn definition(&mut self, def: Def) {
        self.body = Body::new(def, &self.out);
        let (first_type, first_count) = (self.out.types.kinds.len(), self.out.definitions.len());
        let mut signature = self.out.definitions[def].signature.clone();
        let (value, why) = match self.out.definitions[def].kind {
            DefKind::Function(function) => {
                self.bind_signature(function, &mut signature);
                (function.body, Why::Result(def))
            }
            DefKind::Constant(ty, value) => (value, Why::Annotation(ty)),
            DefKind::Count(_) | DefKind::Alias(_) | DefKind::Broken => return,
        };
        self.body.in_signature = true;
        for dimension in signature
            .dimensions
            .iter()
            .chain(&signature.result_dimensions)
        {
            self.size(dimension.size);
        }
        self.body.in_signature = false;
        self.expect(value, signature.result, why);
        self.out.definitions[def].signature = signature;

        self.default_literals(first_type);
        self.check_literals();
        self.refuse_functions();
        if self.out.types.is_exhausted() {
            self.refuse_huge_types();
        }
        if !self.body.broken {
            self.refuse_unknowns(first_type);
        }
        if !self.body.broken {
            self.warn_of_unused_locals();
        }
        for def in (first_count..self.out.definitions.len())
            .map(Def::new)
            .chain([def])
        {
            self.out.definitions[def].broken |= self.body.broken;
        }
    }

    fn default_literals(&mut self, first_type: usize) {
        for ty in (first_type..self.out.types.kinds.len()).map(Ty::new) {
            if let TyKind::Unknown(unknown) = self.out.types.kinds[ty] {
                match unknown.class {
                    Class::BOOL => self.out.types.solve(ty, Ty::BOOL),
                    Class::FLOAT if unknown.of_literal => {
                        self.out.types.solve(ty, Ty::scalar(ScalarType::F64))
                    }
                    _ if unknown.of_literal => self.out.types.solve(ty, Ty::I64),
                    _ => {}
                }
            }
        }
        self.catch_up();
    }

    fn refuse_unknowns(&mut self, first_type: usize) {
        let kinds = self.out.types.kinds.values().as_slice()[first_type..].iter();
        let origins = kinds.filter_map(|kind| {
            if let TyKind::Unknown(unknown) = kind {
                Some(unknown.origin)
            } else {
                None
            }
        });
        if let Some(origin) = origins.min() {
            self.fail(
                Diagnostic::error("ambiguous-type", "nothing fixes the type of this")
                    .label(origin, "its type is not known")
                    .help("write the type out, as in `|x: f64| …` or `let x: f64 = …;`"),
            );
        }
    }

    /// Places that hold the same function one after another are one mistake.
    fn refuse_functions(&mut self) {
        let mut last: Option<Span> = None;
        for (ty, span, holder) in std::mem::take(&mut self.body.function_free) {
            if !self.out.types.holds_function(ty)
                || last
                    .replace(span)
                    .is_some_and(|last| last.start >= span.start)
            {
                continue;
            }
            let (message, help) = match holder {
                Holder::Branch => (
                    "a function cannot be the result of an `if`".to_owned(),
                    "put the choice inside one closure: `|x| if c { f(x) } else { g(x) }`",
                ),
                Holder::State => (
                    "a function cannot be part of a loop's state".to_owned(),
                    "bind it with `let` before the loop",
                ),
                Holder::TypeArgument(parameter) => (
                    format!(
                        "the type parameter {} cannot stand for a function",
                        self.out.types.describe(parameter)
                    ),
                    "give that parameter a function type, such as `fn(A) -> B`",
                ),
            };
            self.fail(
                Diagnostic::error("function-at-run-time", message)
                    .label(span, format!("here it is {}", self.out.types.describe(ty)))
                    .help(format!("functions are resolved at compile time; {help}")),
            );
        }
    }

    fn refuse_huge_types(&mut self) {
        self.already_reported();
        if !std::mem::replace(&mut self.met_type_limit, true) {
            let name = &self.out.definitions[self.body.def].name;
            self.diagnostics.push(
                Diagnostic::error(
                    "type-limit",
                    format!("the types in `{name}` are too large to check"),
                )
                .label(name.span, "its tuples or closures are nested too much")
                .help("keep large collections in arrays"),
            );
        }
    }
}
