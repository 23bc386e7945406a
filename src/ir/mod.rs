//! The intermediate form: first-order SSA whose branches and loops own their regions.
//!
//! Tuples, closures and generics are gone. An array is several values: a base (`Type::Base`), an offset from
//! it in elements, and its dimensions. Views change only the offset and the dimensions, so a base always
//! names a whole allocation.
//!
//! Invariant: a value is defined once, and is visible after its definition in its own region and the regions
//! nested there. A `While`'s body also sees its header. `verify` checks this and all types.
//!
//! Invariant: an access is kept inside its array by data dependence alone. Its index is computed from the
//! *results* of the checks that protect it, so no schedule can let it overtake them.

mod analysis;
mod builder;
pub mod eval;
mod passes;
mod print;
mod verify;
mod walk;

use cranelift_entity::{PrimaryMap, entity_impl};
use smallvec::SmallVec;

pub use analysis::Definitions;
pub use builder::Builder;
pub use passes::{Costs, Flat, Level, PassOptions, flatten, optimise};
pub use walk::State;

use crate::base::source::Span;
use crate::base::value::{
    Argument, Array, Atomic, Check, ClusterOp, Counting, ScalarOp, ScalarType, Signature,
};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);
entity_impl!(Value, "v");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Func(u32);
entity_impl!(Func, "f");

/// A read-only array whose elements are known at compile time.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Table(u32);
entity_impl!(Table, "table");

/// Text for an exception's message; see [`Check`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Note(u32);
entity_impl!(Note, "note");

pub type Values = SmallVec<[Value; 4]>;

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub functions: PrimaryMap<Func, Function>,
    pub tables: PrimaryMap<Table, Array>,
    pub notes: PrimaryMap<Note, String>,
}

/// A program with the function that the host calls.
#[derive(Clone, Debug)]
pub struct Kernel {
    pub program: Program,
    /// Has no parameters: it reads `Op::Argument`s, whose shapes the host has checked against the signature.
    /// It yields the words of `signature.result`.
    pub entry: Func,
    pub signature: Signature,
    /// The entry function's name in the source.
    pub span: Span,
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub name: String,
    pub types: PrimaryMap<Value, Type>,
    pub body: Region,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Scalar(ScalarType),
    /// Where an allocation starts.
    Base,
    /// A dependency token, which only orders accesses. Passes make these.
    Token,
}

impl Type {
    pub const BOOL: Type = Type::Scalar(ScalarType::Bool);
    pub const I64: Type = Type::Scalar(ScalarType::I64);
}

#[derive(Clone, Debug, Default)]
pub struct Region {
    pub params: Vec<Value>,
    pub insts: Vec<Inst>,
    pub yields: Vec<Value>,
}

#[derive(Clone, Debug)]
pub struct Inst {
    pub op: Op,
    pub args: Values,
    pub results: Values,
    pub regions: Vec<Region>,
    pub origin: Origin,
}

/// Where an exception is reported. It is never inside the standard library.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    pub span: Span,
    pub note: Option<Note>,
}

impl From<Span> for Origin {
    fn from(span: Span) -> Origin {
        Origin { span, note: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A canonical word of the result's type. A constant `Base` is a placeholder that is never accessed.
    Const(u64),
    Argument(Argument),
    /// The base of a table.
    Table(Table),
    Scalar(ScalarOp),
    /// `(condition, if_true, if_false) -> value`
    Select,
    /// `(value, limit) -> value`, both of one type.
    Check(Check),
    /// `(dimensions: i64…, fill?) -> (base, offset)`. Raises as `Check::SIZE` for a negative dimension, and
    /// else as `Check::CAPACITY` if it is too large. Without a fill, every element is written before it is read.
    Alloc {
        element: ScalarType,
        rank: u8,
    },
    /// `(base, index: i64, operands…) -> old value?`; the index counts elements from the base.
    Access(Access),
    Fence,
    /// `(operands…) -> sum?`, with the operands of its operator. All but a `put` are fences too.
    Cluster(ClusterOp),
    /// `tail` is the language's: the call is the value of the body, and takes no stack.
    Call {
        callee: Func,
        tail: bool,
    },
    /// `(condition) -> yields`, with the regions `[then, else]`.
    If,
    /// `(lo, hi, step, state…) -> state…`, with the region `(counter, state…) -> state…`. The step is not zero.
    For(Loop),
    /// `(state…) -> exits…`, with the regions header `(state…) -> (go_on, exits…)` and body `() -> state…`.
    While,

    // Only passes make the rest. Once memory is ordered, a touch of memory and a `For` may have more
    // arguments, which they wait for, and a touch one more result, its token. A `For` may
    // yield tokens after its state; the matching result arrives once every iteration's has.
    /// `() -> (base, capacity: i64)`. Each such instruction owns one piece of memory for the whole run.
    Storage(Storage),
    /// `(base, size)`: no later access to the array may start before its size has been checked.
    Claim,
    /// `(value, waits…) -> value`
    After,
    /// `() -> yields of all regions`. The regions run side by side, in no order.
    Lanes,
    /// `(first, step) -> first + step × the iterations so far` of the `For` whose body it is in.
    Stride,
    /// An access that does more than `Access`: see [`Fused`].
    Fused(Fused),
}

/// Its arguments are the access's own, then `length` if `checked`, then `step` and `count` if `streams`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fused {
    pub access: Access,
    /// It raises as `Check::INDEX` does.
    pub checked: bool,
    /// The index moves by `step` in each of the `count` iterations of the `For` whose body it is in. Only a
    /// stored value is defined in that body, and the token is that of all iterations.
    pub streams: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Storage {
    pub element: ScalarType,
    /// In elements; `None` takes a share of the free memory.
    pub capacity: Option<u64>,
    /// Part of a call stack. All of these share one dependency token.
    pub stack: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub kind: AccessKind,
    pub element: ScalarType,
    /// Written as an atomic in the source, so iterations of a `par` may share the element.
    pub shared: bool,
}

impl Access {
    pub fn plain(kind: AccessKind, element: ScalarType) -> Access {
        Access {
            kind,
            element,
            shared: false,
        }
    }

    /// How many arguments it has of its own: base, index and operands.
    pub fn arity(self) -> usize {
        match self.kind {
            AccessKind::Load => 2,
            AccessKind::Update(Atomic::Cas) => 4,
            AccessKind::Store | AccessKind::Update(_) => 3,
        }
    }

    pub fn reads(self) -> bool {
        self.kind != AccessKind::Store
    }

    pub fn writes(self) -> bool {
        self.kind != AccessKind::Load
    }
}

impl Op {
    /// Any kind of access, in its most general form.
    pub fn as_access(self) -> Option<Fused> {
        match self {
            Op::Access(access) => Some(Fused {
                access,
                checked: false,
                streams: false,
            }),
            Op::Fused(fused) => Some(fused),
            _ => None,
        }
    }

    /// Whether it is known at launch, and so is an immediate on the fabric.
    pub fn is_leaf(self) -> bool {
        matches!(self, Op::Const(_) | Op::Argument(_) | Op::Table(_))
    }

    pub fn is_loop(self) -> bool {
        matches!(self, Op::For(_) | Op::While)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AccessKind {
    Load,
    /// Its operand is the value.
    Store,
    /// Its operands are the value and, for `Cas`, then the expected one.
    Update(Atomic),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Loop {
    pub counting: Counting,
    /// The source promises that iterations are independent.
    pub parallel: bool,
    /// Copies of the body that the source asks for: lanes if `parallel`, else unrolled iterations.
    pub copies: Option<u32>,
}
