//! The intermediate representation (IR): first-order static single assignment (SSA) form, in which
//! branches and loops own their regions.
//!
//! ```text
//! fn main(a: [i64]) -> i64 {          v5 = for v0, v1, v2, v0 |v3, v4| {
//!     loop sum = 0 for x in a {           v6 = load.i64 v7, v3
//!         sum + x                 =>      v8 = add.i64 v4, v6
//!     }                                   yield v8
//! }                                   }
//! ```
//!
//! Tuples, closures and generics are gone. An array is several values: a base (`Type::Base`), an
//! offset from it in elements, and its dimensions. Views change only the offset and the dimensions,
//! so a base always names a whole allocation.
//!
//! Invariant: a value is defined once. It is visible after its definition, in its own region and in
//! the regions nested there. A `While`'s body also sees its header. `verify` checks this, all
//! types, and that no id is used twice.
//!
//! Invariant: data dependence alone keeps an access inside its array. The index is computed from
//! the *results* of the checks that protect it, so no schedule can let the access overtake them.
//!
//! Start with `function` and `op` for the data, `operands` for how to read an instruction, and
//! `passes::pipeline` for what happens to a program.

mod analysis;
mod builder;
mod call_chains;
mod copy;
pub mod eval;
mod function;
mod ids;
mod op;
mod operands;
mod passes;
mod phase;
mod print;
mod rewrite;
#[cfg(test)]
mod tests;
mod verify;
mod walk;

pub use analysis::{Definitions, Slice};
pub use builder::Builder;
pub use call_chains::CallChain;
pub use function::{Flat, Function, Inst, Kernel, Origin, Program, Region, Type, Values};
pub use ids::{Func, InstId, LoopId, Note, RegionId, Table, Value};
pub use op::{
    Access, AccessKind, AliasSet, LoopInfo, Membership, Op, Pace, Piece, QueueSlot, Storage,
};
pub use operands::{
    AccessInst, Address, AllocInst, Binary, Branch, CheckOperands, ForLoop, LoopRange,
    QueueOperands, State, WhileLoop,
};
#[cfg(test)]
pub use passes::Transformation;
pub use passes::{
    Accumulation, Copies, Costs, FloatOrder, FreshMemory, Level, MOST_SHARE_BEFORE_GROWTH,
    Optimised, PREFETCH_DISTANCE, PassDump, PassName, PassOptions, Reduction, Remark, Stage,
    flatten, optimise, phases,
};
pub use phase::{Label, Slot};
