//! What the names mean at one point of a file.

use rustc_hash::FxHashMap;

use crate::base::source::Diagnostic;
use crate::base::value::Scalar;
use crate::front::c::tree::Function;
use crate::front::c::types::{Type, Variable};

#[derive(Clone)]
pub enum Symbol {
    Variable(Variable),
    /// A structure parameter. The variable holds the address of the caller's copy.
    Indirect(Variable),
    Function(Function),
    Enumerator(Scalar),
    Typedef(QualifiedType),
    /// Its declaration has this error, which each use repeats.
    Broken(Box<Diagnostic>),
}

#[derive(Clone)]
pub struct QualifiedType {
    pub ty: Type,
    /// The innermost elements are `const`, as in `const int *p` and `const int a[3]`.
    pub is_const: bool,
}

#[derive(Default)]
struct Scope {
    symbols: FxHashMap<String, Symbol>,
    tags: FxHashMap<String, Type>,
    /// The local variables that end with it, those that have no name too.
    variables: Vec<Variable>,
}

/// The scopes around one point, from the file's inwards.
pub struct Scopes {
    open: Vec<Scope>,
}

impl Scopes {
    pub fn of_file() -> Scopes {
        let open = vec![Scope::default()];
        Scopes { open }
    }

    pub fn is_at_file_level(&self) -> bool {
        self.open.len() == 1
    }

    pub fn enter(&mut self) {
        self.open.push(Scope::default());
    }

    /// Returns the variables that end here.
    pub fn leave(&mut self) -> Vec<Variable> {
        self.open.pop().expect("a scope is open").variables
    }

    fn innermost(&mut self) -> &mut Scope {
        self.open.last_mut().expect("the file's scope stays open")
    }

    pub fn add_variable(&mut self, variable: Variable) {
        self.innermost().variables.push(variable);
    }

    pub fn define(&mut self, name: &str, symbol: Symbol) {
        self.innermost().symbols.insert(name.to_owned(), symbol);
    }

    pub fn find(&self, name: &str) -> Option<&Symbol> {
        let mut outwards = self.open.iter().rev();
        outwards.find_map(|scope| scope.symbols.get(name))
    }

    pub fn find_in_file(&self, name: &str) -> Option<&Symbol> {
        self.open[0].symbols.get(name)
    }

    pub fn is_in_innermost(&mut self, name: &str) -> bool {
        self.innermost().symbols.contains_key(name)
    }

    /// Returns the names that are visible, in alphabetical order.
    pub fn names(&self) -> Vec<&str> {
        let all = self.open.iter().flat_map(|scope| scope.symbols.keys());
        let mut names: Vec<&str> = all.map(String::as_str).collect();
        names.sort_unstable();
        names
    }

    pub fn define_tag(&mut self, tag: &str, ty: Type) {
        self.innermost().tags.insert(tag.to_owned(), ty);
    }

    pub fn find_tag(&self, tag: &str) -> Option<&Type> {
        self.open.iter().rev().find_map(|scope| scope.tags.get(tag))
    }

    pub fn find_innermost_tag(&mut self, tag: &str) -> Option<&Type> {
        self.innermost().tags.get(tag)
    }
}
