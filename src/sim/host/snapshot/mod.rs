//! Snapshots: a context between two cycles, as a `.csas` file. `docs/formats.md` has the format.
//!
//! A snapshot needs no other file. It holds:
//!
//! - the program: the configurations of all phases, or their graphs if it was not placed;
//! - which phase is on the fabric, and the words that earlier phases have latched;
//! - the fabric's state: the clock, each operator's registers and fault, the tokens in each
//!   channel, and the packets between tiles;
//! - the memory: its contents, the cache's tags, the arbiters' turns and the adders' work;
//! - what the host knows: where the arguments lie, and which tokens it is following;
//! - the privileged context beside this one, and the rest of its cluster, if there are any.
//!
//! It does not hold the choice of engine, an observation, a planned soft error or a checkpoint.
//!
//! Invariant: a context that is resumed goes on exactly as the one that was extracted would have.
//! `tests/runtime/extraction.rs` checks that, and `tests/runtime/stored.rs` checks that the files
//! of earlier releases still load.
//!
//! `sections` splits a file's body into tagged sections, and `format` says what each holds. `write`
//! and `read` convert between those and a context.

mod format;
mod read;
mod sections;
mod write;
