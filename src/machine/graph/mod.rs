//! The dataflow graph: operators joined by channels. Lowering makes it, and the mapper places it.
//!
//! A *channel* is a queue of tokens from one operator's output to another's input. An output may
//! feed many channels, but an input has at most one. So each channel is stored once, at its input,
//! and a [`Sink`] names both. [`Graph::consumers`] computes the other direction.
//!
//! - `types` defines the graph, and `phases` a program of several.
//! - `source_map` ties its loops to those of the source.
//! - `load_store_queues` finds the operators that share each queue.
//! - `assertions` ties together the checks of an `assert` that shows values.
//! - `verify` checks all that the mapper and the emulator rely on.
//! - `text` prints and parses `.dfg` files, and `dot` draws a graph for Graphviz.
//! - `successors` finds which phases may follow which, and `cut_loops` which form a loop.
//! - `throughput` estimates how fast each loop runs, and how many slots each channel needs.
//! - `word_types` infers the types of tokens and constants, so that they can be shown as numbers.

mod assertions;
mod cut_loops;
mod dot;
mod load_store_queues;
mod phases;
mod source_map;
mod successors;
pub mod text;
pub mod throughput;
mod types;
mod verify;
mod word_types;

pub use assertions::{AssertionNote, ShownValue};
pub use cut_loops::{CutLoops, cut_loops};
pub use dot::{constants, dot};
pub use load_store_queues::LoadStoreQueue;
pub use phases::{Phase, Phases, check_phase_count};
pub use source_map::{LoopRole, SourceMap};
pub use types::*;
pub use verify::{verify, verify_phases};
pub use word_types::WordTypes;
