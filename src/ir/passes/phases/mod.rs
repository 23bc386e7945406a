//! Splits a function into *phases*: functions that take the fabric in turn.
//!
//! ```text
//! x = first nest                  phase 0:  x = first nest; keep 0, x; keep 1, 0; next phase 1
//! for t in 0..steps {       =>    phase 1:  second nest, with kept 0; next phase 2
//!     second nest, with x         phase 2:  third nest; keep 1, kept 1 + 1;
//!     third nest                            next (if kept 1 + 1 < steps { phase 1 } else { end })
//! }
//! ```
//!
//! A `Plan` names the places to *cut*, and the branches and loops to *open*. An opened instruction
//! disappears: its regions become phases, and its control becomes the choice of the next phase.
//! Every plan is legal, because a phase starts only after the one before has drained.
//!
//! The results are `Piece`s. A piece is a complete function, which the caller optimises and maps
//! on its own, or splits again.
//!
//! | file | job |
//! | --- | --- |
//! | `gain`, `items`, `size_tests` | plan the splits that make a program faster |
//! | `shrink`, `cutting` | plan a split of a piece that does not fit |
//! | `strips`, `whiles` | turn a loop whose body is too large into several loops |
//! | `branches`, `recurrences` | give such a body more places to be cut |
//! | `counts` | finds and lowers the counts of `par` and `unroll` |
//! | `split` | carries a plan out, with `blocks`, `extract`, `facts` and `recompute` |
//! | `share`, `shape` | make one phase of pieces that differ only in their inputs |
//! | `piece` | defines what they all work on |

mod blocks;
mod branches;
mod counts;
mod cutting;
mod extract;
mod facts;
mod gain;
mod items;
mod piece;
mod recompute;
mod recurrences;
mod shape;
mod share;
mod shrink;
mod size_tests;
mod split;
mod strips;
mod whiles;

pub use counts::{WrittenCount, alone, limit_counts, written_counts};
pub use gain::{may_gain, plan_for_speed};
pub use piece::{Names, Piece, Plan};
pub use share::share_configurations;
pub use shrink::{only_work, shrink};
pub use split::split;
