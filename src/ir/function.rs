//! The structure of a program: functions hold regions, which hold instructions, which may hold
//! further regions.

use std::sync::Arc;

use cranelift_entity::PrimaryMap;
use smallvec::SmallVec;

use super::call_chains::{CallChain, CallChains};
use super::ids::{Func, IdSource, InstId, Note, RegionId, Table, Value};
use super::op::Op;
use super::phase::ForeignBases;
use crate::base::source::{SourceLoop, SourceLoops, Span};
use crate::base::value::{Array, ScalarType, Signature};

pub type Values = SmallVec<[Value; 4]>;

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub functions: PrimaryMap<Func, Function>,
    pub tables: PrimaryMap<Table, Array>,
    pub notes: PrimaryMap<Note, String>,
    /// Their parents are known only once the program is flat.
    pub loops: SourceLoops,
    /// The loops that the front end could not lay out as their source asks, each with the reason.
    pub plain_loops: Vec<(Span, String)>,
}

/// A program, with the function that the host calls.
#[derive(Clone, Debug)]
pub struct Kernel {
    pub program: Program,
    /// The entry has no parameters. It reads `Op::Argument`s, whose shapes the host has checked
    /// against the signature, and it yields the words of `signature.result`.
    pub entry: Func,
    pub signature: Signature,
    /// The entry function's name in the source.
    pub span: Span,
}

/// A whole kernel, or one of its phases, as one function with no calls. The optimiser and lowering
/// work on this form.
#[derive(Clone, Debug)]
pub struct Flat {
    pub function: Function,
    pub tables: PrimaryMap<Table, Array>,
    pub notes: PrimaryMap<Note, String>,
    pub call_chains: Arc<CallChains>,
    pub loops: SourceLoops,
    pub signature: Signature,
    /// The entry function's name in the source.
    pub span: Span,
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub name: String,
    /// The type of every value, including the values that passes have removed since.
    pub types: PrimaryMap<Value, Type>,
    pub(super) ids: IdSource,
    pub body: Region,
    /// The loops of the source of which a pass has removed a copy that may have had iterations.
    pub dissolved_loops: Vec<SourceLoop>,
    pub fused_loops: Vec<FusedLoop>,
    /// It is empty unless the function is one of several phases.
    pub foreign_bases: ForeignBases,
}

impl Function {
    /// Returns whether `inst` loads a base, as the return from a recursive call may.
    pub fn loads_base(&self, inst: &Inst) -> bool {
        let is_base = |&result: &Value| self.types[result] == Type::Base;
        matches!(inst.op, Op::Access(_) | Op::Fused(_)) && inst.results.first().is_some_and(is_base)
    }
}

/// A loop of the source whose body a pass has moved into another loop.
#[derive(Clone, Copy, Debug)]
pub struct FusedLoop {
    pub absorbed: SourceLoop,
    pub into: SourceLoop,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Scalar(ScalarType),
    /// The address at which an allocation starts.
    Base,
    /// A dependency token, which carries no data and only orders accesses. Passes make these.
    Token,
}

impl Type {
    pub const BOOL: Type = Type::Scalar(ScalarType::Bool);
    pub const I64: Type = Type::Scalar(ScalarType::I64);

    /// Returns the scalar type that holds a value of this type in a word.
    pub fn representation(self) -> ScalarType {
        match self {
            Type::Scalar(ty) => ty,
            Type::Base => ScalarType::U64,
            Type::Token => ScalarType::Bool,
        }
    }
}

/// Straight-line code: a function's body, an arm of a branch, or a loop's header or body.
#[derive(Clone, Debug, Default)]
pub struct Region {
    pub id: RegionId,
    /// The values that the region is given each time it runs.
    pub params: Vec<Value>,
    pub insts: Vec<Inst>,
    /// The values that the region gives back to the instruction that owns it.
    pub yields: Vec<Value>,
}

/// An instruction. Generic code, such as renaming, goes over the three lists. Code that cares which
/// operand is which uses the views in `operands`, such as `as_for` and `as_access`.
#[derive(Clone, Debug)]
pub struct Inst {
    pub id: InstId,
    pub op: Op,
    pub args: Values,
    pub results: Values,
    pub regions: Vec<Region>,
    pub origin: Origin,
}

/// Where an instruction's exception is reported. It is never inside the standard library.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Origin {
    pub span: Span,
    pub note: Option<Note>,
    /// For a loop, the loop of the source that it is a copy of.
    pub source_loop: Option<SourceLoop>,
    /// The calls through which it has been inlined.
    pub calls: Option<CallChain>,
    /// It is part of `std::math`, whose accuracy rests on each rounding. `--fast-math` leaves it
    /// alone.
    pub rounds_as_written: bool,
    /// It is the step of an OpenMP `reduction`, whose floats may be combined in any order.
    pub may_reorder: bool,
    /// It is a check whose limit is the length of an array that exists. If that limit is a product
    /// of dimensions, none of them is negative, and the product has not wrapped.
    pub limit_is_length: bool,
}

impl From<Span> for Origin {
    fn from(span: Span) -> Origin {
        Origin {
            span,
            note: None,
            source_loop: None,
            calls: None,
            rounds_as_written: false,
            may_reorder: false,
            limit_is_length: false,
        }
    }
}
