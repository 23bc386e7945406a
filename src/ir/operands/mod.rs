//! Names for the operands of instructions: `for_loop.step()` and `store.value()`.
//!
//! `inst.as_for()`, `inst.as_access()` and their like return a view if the instruction is of that
//! kind. The views, and the editing methods beside them, know which operand stands where.

mod control;
mod expressions;
mod memory;

pub use control::{Branch, ForLoop, LoopRange, State, WhileLoop};
pub use expressions::{Binary, CheckOperands};
pub use memory::{AccessInst, Address, AllocInst, QueueOperands, StorageValues};
