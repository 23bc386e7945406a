//! The pragmas that say something about the statement after them.

use crate::base::source::Span;

#[derive(Clone, Debug, PartialEq)]
pub struct Pragma {
    pub span: Span,
    pub kind: PragmaKind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum PragmaKind {
    /// The count is at least 1.
    Unroll(u32),
    OpenMp(Directive),
    /// It could change a result, and is refused by this name.
    Unsupported(String),
}

/// An OpenMP directive, with its clauses.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Directive {
    /// A combined directive, such as `parallel for simd`, has several.
    pub constructs: Vec<Construct>,
    /// The number of nested loops that it is about, if a clause gives that.
    pub collapse: Option<u32>,
    pub private: Vec<String>,
    pub shared: Vec<String>,
    /// It has `default(shared)`.
    pub shares_by_default: bool,
    pub firstprivate: Vec<String>,
    /// The variables that need no copy on one thread, and keep their last values: those of
    /// `lastprivate`, `linear` and of reductions that the program defines.
    pub lastprivate: Vec<String>,
    /// The variables that `map` names as a whole.
    pub mapped: Vec<String>,
    /// It has `defaultmap`, for scalars too.
    pub maps_scalars: bool,
    /// A section of an array, such as `a[0:n]`, has the name of the array.
    pub reductions: Vec<(ReductionOperator, String)>,
    /// The first clause that makes the loop a plain one, such as `lastprivate`.
    pub other_clause: Option<String>,
}

impl Directive {
    /// Returns whether the code after the directive sees what it does to a variable.
    pub fn outlives(&self, name: &String) -> bool {
        self.lastprivate.contains(name)
    }

    pub fn reduces(&self, name: &String) -> bool {
        self.reductions.iter().any(|(_, reduced)| reduced == name)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Construct {
    /// `parallel` or `teams`.
    Team,
    /// `for`, `distribute` or `loop`.
    Loop,
    Simd,
    /// `task` or `taskloop`.
    Task,
    /// `target`, but not `target data`.
    Target,
    Atomic,
    /// `critical` or `ordered`.
    Critical,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ReductionOperator {
    /// `+` or `-`.
    Sum,
    Product,
    BitAnd,
    BitOr,
    BitXor,
    And,
    Or,
    Min,
    Max,
}
