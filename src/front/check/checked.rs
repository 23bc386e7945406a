//! The checker's result: the program's definitions, and side tables on its syntax tree.

use std::rc::Rc;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashMap;

use super::builtin::Builtin;
use super::load::{Module, Modules};
use super::types::{Ty, Types};
use crate::base::source::Span;
use crate::front::syntax::ast::{self, Ast, Expr, Local, Name, TypeExpr};

/// The index of a [`Definition`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default)]
pub struct Def(u32);
entity_impl!(Def, "def");

pub struct Checked<'a> {
    pub ast: &'a Ast,
    pub modules: &'a Modules,
    pub types: Types,
    pub definitions: PrimaryMap<Def, Definition<'a>>,
    /// The locals of the syntax tree, followed by those that the checker adds, such as sizes.
    pub locals: PrimaryMap<Local, Name>,
    /// The type of each local that a checked body binds.
    pub local_types: SecondaryMap<Local, Option<Ty>>,
    pub expr_types: SecondaryMap<Expr, Ty>,
    /// What each name in an expression stands for.
    pub targets: FxHashMap<Expr, Target>,
    /// For each closure, the locals from outside it that it uses.
    pub captures: FxHashMap<Expr, Vec<Local>>,
    /// The definition that was made for each count of `par` or `unroll`.
    pub counts: FxHashMap<Expr, Def>,
    /// The constants and counts that are not broken, each after those that it depends on.
    pub constants: Vec<Def>,
}

#[derive(Clone)]
pub enum Target {
    Local(Local),
    Constant(Def),
    /// A function, with the type arguments of this use.
    Function(Def, Rc<[Ty]>),
    Builtin(Builtin),
}

pub struct Definition<'a> {
    pub name: Name,
    pub module: Module,
    pub kind: DefKind<'a>,
    pub signature: Signature,
    /// The functions and constants that this definition uses, with one entry for each use.
    pub references: Vec<Reference>,
    pub(super) public: bool,
    /// Whether it has an error, or refers to a definition that has one.
    pub(super) broken: bool,
}

#[derive(Clone, Copy)]
pub enum DefKind<'a> {
    Function(&'a ast::Function),
    /// A `const`, with its type and its value.
    Constant(TypeExpr, Expr),
    /// The `4` of `par(4)` or `unroll(4)`. It is a constant that no name refers to.
    Count(Expr),
    Alias(TypeExpr),
    /// A syntax error left nothing readable but the name.
    Broken,
}

/// The type of a definition. A constant has only a `result`. So has an alias, whose `result` is the
/// type that it names.
#[derive(Clone, Default)]
pub struct Signature {
    pub generics: Vec<Ty>,
    pub parameters: Vec<Ty>,
    pub result: Ty,
    /// The parameters' dimensions other than `_`. Each path starts with a parameter's position.
    pub dimensions: Vec<Dimension>,
    pub result_dimensions: Vec<Dimension>,
    /// The names that the dimensions introduce, such as the `n` of `fn f(a: [f64; n])`.
    pub sizes: Vec<Local>,
}

/// The length that a signature states for one axis of an array. Types hold only ranks, so the
/// elaborator turns each dimension into a check at run time.
#[derive(Clone)]
pub struct Dimension {
    /// The positions that lead through nested tuples to the array.
    pub path: Vec<usize>,
    pub axis: usize,
    pub size: Expr,
}

/// One use of a function or a constant by a definition.
pub struct Reference {
    pub target: Def,
    pub(super) span: Span,
    pub(super) type_arguments: Rc<[Ty]>,
    /// The call, if the function is called by name.
    pub(super) call: Option<Expr>,
}

impl<'a> Checked<'a> {
    pub(super) fn new(ast: &'a Ast, modules: &'a Modules) -> Checked<'a> {
        Checked {
            ast,
            modules,
            types: Types::new(),
            definitions: PrimaryMap::new(),
            locals: ast.locals.clone(),
            local_types: SecondaryMap::new(),
            expr_types: SecondaryMap::new(),
            targets: FxHashMap::default(),
            captures: FxHashMap::default(),
            counts: FxHashMap::default(),
            constants: Vec::new(),
        }
    }

    /// Returns the definition with this name in the root module.
    pub fn find(&self, name: &str) -> Option<Def> {
        self.root_definitions()
            .find(|(_, definition)| &*definition.name.text == name)
            .map(|(def, _)| def)
    }

    /// Returns the named definitions of the root module.
    pub fn root_definitions(&self) -> impl Iterator<Item = (Def, &Definition<'_>)> {
        self.definitions.iter().filter(|(_, definition)| {
            definition.module == Module::ROOT && !matches!(definition.kind, DefKind::Count(_))
        })
    }

    pub fn in_library(&self, def: Def) -> bool {
        self.modules[self.definitions[def].module].in_library
    }

    pub fn in_math_library(&self, def: Def) -> bool {
        self.modules[self.definitions[def].module].is_math
    }

    /// Returns the parameter or size that is the whole of this dimension: `n`, but not `n + 1`.
    pub fn lone_name(&self, dimension: &Dimension) -> Option<Local> {
        match self.targets.get(&dimension.size) {
            Some(&Target::Local(local)) => Some(local),
            _ => None,
        }
    }
}
