//! Resolves the names of a program's modules and infers their types.
//!
//! Invariant: in a definition that is not `broken`, every name has a target and every type is known, and the
//! same holds for all that it mentions. So the elaborator meets no mistakes, only limits.

mod entry;
mod infer;
mod library;
mod load;
mod recursion;
mod scopes;
mod signatures;
mod types;
mod unused;

use std::rc::Rc;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashMap;

pub use infer::builtins::Builtin;
pub use load::{Module, Modules, load, read_source};
pub use types::{Mutability, Ty, TyKind, Types};

use crate::base::source::{Diagnostic, Sources, Span};
use crate::front::syntax::ast::{self, Ast, Expr, Local, Name, TypeExpr};
use types::Class;

/// How deep expressions and types may nest. It bounds the recursion of every later stage.
const MAX_DEPTH: usize = 4000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default)]
pub struct Def(u32);
entity_impl!(Def, "def");

/// All that the checker learnt.
pub struct Checked<'a> {
    pub ast: &'a Ast,
    pub modules: &'a Modules,
    pub types: Types,
    pub definitions: PrimaryMap<Def, Definition<'a>>,
    /// The tree's locals, and the sizes.
    pub locals: PrimaryMap<Local, Name>,
    pub expr_types: SecondaryMap<Expr, Ty>,
    /// What each name stands for.
    pub targets: FxHashMap<Expr, Target>,
    /// For each closure, the locals from outside it that it uses.
    pub captures: FxHashMap<Expr, Vec<Local>>,
    /// The constant for each count of `par` or `unroll`.
    pub counts: FxHashMap<Expr, Def>,
    /// The constants and counts that are not broken, each after those that it depends on.
    pub constants: Vec<Def>,
}

#[derive(Clone)]
pub enum Target {
    Local(Local),
    Constant(Def),
    /// With its type arguments.
    Function(Def, Rc<[Ty]>),
    Builtin(Builtin),
}

pub struct Definition<'a> {
    pub name: Name,
    pub module: Module,
    pub kind: DefKind<'a>,
    pub signature: Signature,
    pub mentions: Vec<Mention>,
    public: bool,
    broken: bool,
}

#[derive(Clone, Copy)]
pub enum DefKind<'a> {
    Function(&'a ast::Function),
    Constant(TypeExpr, Expr),
    Count(Expr),
    Alias(TypeExpr),
    Broken,
}

/// A constant has only a result, and so has an alias: the type that it names.
#[derive(Clone, Default)]
pub struct Signature {
    pub generics: Vec<Ty>,
    pub parameters: Vec<Ty>,
    pub result: Ty,
    /// The dimensions other than `_`. A path starts with the parameter's position.
    pub dimensions: Vec<Dimension>,
    pub result_dimensions: Vec<Dimension>,
    pub sizes: Vec<Local>,
}

#[derive(Clone)]
pub struct Dimension {
    /// Leads through tuples to the array.
    pub path: Vec<usize>,
    pub axis: usize,
    pub size: Expr,
}

pub struct Mention {
    pub target: Def,
    span: Span,
    type_arguments: Rc<[Ty]>,
    /// The call, if the function is called by name.
    call: Option<Expr>,
}

impl Checked<'_> {
    /// The definition with this name in the file that was given.
    pub fn find(&self, name: &str) -> Option<Def> {
        self.root_definitions()
            .find(|(_, definition)| &*definition.name.text == name)
            .map(|(def, _)| def)
    }

    pub fn root_definitions(&self) -> impl Iterator<Item = (Def, &Definition<'_>)> {
        let named = |definition: &Definition| !matches!(definition.kind, DefKind::Count(_));
        self.definitions
            .iter()
            .filter(move |(_, definition)| definition.module == Module::ROOT && named(definition))
    }

    pub fn in_library(&self, def: Def) -> bool {
        self.modules[self.definitions[def].module].in_library
    }

    /// The parameter or size that stands alone as this dimension.
    pub fn lone_name(&self, dimension: &Dimension) -> Option<Local> {
        if let Some(&Target::Local(local)) = self.targets.get(&dimension.size) {
            Some(local)
        } else {
            None
        }
    }
}

struct Checker<'a> {
    /// The name of the function that the host will call.
    entry: String,
    out: Checked<'a>,
    ast: &'a Ast,
    sources: &'a Sources,
    diagnostics: Vec<Diagnostic>,
    scopes: SecondaryMap<Module, scopes::Scope>,
    aliases: FxHashMap<Def, signatures::Progress>,
    bindings: SecondaryMap<Local, infer::names::Bound>,
    /// Literals whose type is a type parameter, by function.
    generic_literals: Vec<(Def, Expr)>,
    body: infer::definition::Body,
    depth: usize,
    met_type_limit: bool,
}

/// `entry` names the function that the host will call, which therefore counts as used.
pub fn check<'a>(
    ast: &'a Ast,
    modules: &'a Modules,
    sources: &'a Sources,
    entry: &str,
    diagnostics: &mut Vec<Diagnostic>,
) -> Checked<'a> {
    let out = Checked {
        ast,
        modules,
        types: Types::new(),
        definitions: PrimaryMap::new(),
        locals: ast.locals.clone(),
        expr_types: SecondaryMap::new(),
        targets: FxHashMap::default(),
        captures: FxHashMap::default(),
        counts: FxHashMap::default(),
        constants: Vec::new(),
    };
    let mut checker = Checker {
        entry: entry.to_owned(),
        out,
        ast,
        sources,
        diagnostics: Vec::new(),
        scopes: SecondaryMap::new(),
        aliases: FxHashMap::default(),
        bindings: SecondaryMap::new(),
        generic_literals: Vec::new(),
        body: infer::definition::Body::default(),
        depth: 0,
        met_type_limit: false,
    };
    checker.declare_items();
    for def in checker.out.definitions.keys() {
        checker.signature(def);
    }
    for def in checker.out.definitions.keys() {
        checker.definition(def);
    }
    checker.check_mentions();
    checker.warn_of_unused_items();
    diagnostics.append(&mut checker.diagnostics);
    checker.out
}

impl Checker<'_> {
    /// Reports a mistake in the current definition, and gives the type that silences what follows from it.
    fn fail(&mut self, diagnostic: Diagnostic) -> Ty {
        self.diagnostics.push(diagnostic);
        self.already_reported()
    }

    fn already_reported(&mut self) -> Ty {
        self.body.broken = true;
        Ty::ERROR
    }

    /// Runs `inner` one level deeper, unless that is too deep.
    fn nested(&mut self, span: Span, inner: impl FnOnce(&mut Self) -> Ty) -> Ty {
        if self.depth < MAX_DEPTH {
            self.depth += 1;
            let ty = inner(self);
            self.depth -= 1;
            return ty;
        } else if std::mem::replace(&mut self.body.too_deep, true) {
            return Ty::ERROR;
        }
        self.fail(
            Diagnostic::error(
                "nesting-limit",
                format!("this is nested more than {MAX_DEPTH} deep"),
            )
            .label(span, "each operator in a chain is one level")
            .help("name the parts with `let`, or put the terms in an array and loop over it"),
        )
    }

    /// Short source text in backquotes, or else `fallback`.
    fn quote(&self, expr: Expr, fallback: &str) -> String {
        let text = self.sources.snippet(self.ast[expr].span);
        if text.len() <= 32 && !text.contains('\n') {
            format!("`{text}`")
        } else {
            fallback.to_owned()
        }
    }
}

/// "1 part", "2 parts".
fn counted(number: usize, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}
