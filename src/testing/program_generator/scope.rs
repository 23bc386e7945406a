//! What the generator knows about the names that are in scope.

use crate::base::value::ScalarType;

/// The generator opens no loop inside this many others, which bounds a program's running time.
pub const MAX_LOOP_DEPTH: usize = 3;

#[derive(Clone, Default)]
pub struct Scope {
    /// Each list has its newest name last.
    pub scalars: Vec<ScalarVariable>,
    pub arrays: Vec<ArrayVariable>,
    pub counters: Vec<Counter>,
    pub callables: Vec<Callable>,
    /// The loops around the code that is being generated. A function or a closure counts as being
    /// inside more, since a loop may call it.
    pub loop_depth: usize,
}

#[derive(Clone)]
pub struct ScalarVariable {
    pub name: String,
    pub ty: ScalarType,
}

impl ScalarVariable {
    pub fn new(name: &str, ty: ScalarType) -> ScalarVariable {
        ScalarVariable {
            name: name.to_owned(),
            ty,
        }
    }
}

#[derive(Clone)]
pub struct ArrayVariable {
    pub name: String,
    pub element: ScalarType,
    pub mutable: bool,
    /// An expression for the size of each dimension.
    pub sizes: Vec<String>,
    pub aliases: AliasSet,
}

impl ArrayVariable {
    pub fn is_vector(&self) -> bool {
        self.sizes.len() == 1
    }

    /// Whether its type is `mut [element]`.
    pub fn is_mutable_vector_of(&self, element: ScalarType) -> bool {
        self.mutable && self.element == element && self.is_vector()
    }
}

/// The memory that an array may refer to: a bit for each parameter of `main`, and one for all the
/// arrays that the program allocates.
#[derive(Clone, Copy)]
pub struct AliasSet(u32);

impl AliasSet {
    /// The set of a constant, which nothing can write.
    pub const EMPTY: AliasSet = AliasSet(0);
    pub const ALLOCATED: AliasSet = AliasSet(1 << 16);

    pub fn parameter(position: usize) -> AliasSet {
        AliasSet(1 << position)
    }

    pub fn union(self, other: AliasSet) -> AliasSet {
        AliasSet(self.0 | other.0)
    }

    pub fn overlaps(self, other: AliasSet) -> bool {
        self.0 & other.0 != 0
    }
}

/// An expression that follows a loop's variable, and is a safe index into a dimension.
#[derive(Clone)]
pub struct Counter {
    pub expression: String,
    /// The size of that dimension.
    pub size: String,
    /// The counter stays at least this far from both ends of `0..size`.
    pub margin: usize,
}

/// A function or a closure.
#[derive(Clone)]
pub struct Callable {
    /// The text of a call up to its generated arguments, such as `f1(depth - 1, ` or `g2(`.
    pub call_prefix: String,
    pub parameter: ScalarType,
    /// Whether it also takes a `mut [i64]`.
    pub takes_array: bool,
    pub result: ScalarType,
    /// A closure may access any array that was in scope where it was made.
    pub is_closure: bool,
}
