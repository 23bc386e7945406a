//! What the command line needs and the library does not offer yet. Any of it may still change.
//!
//! | module | job |
//! | --- | --- |
//! | `cost` | sums area and energy over the nodes of a run |
//! | `editor` | answers an editor's questions about source text |
//! | `emit` | writes what a stage of the compiler makes |
//! | `fabrics` | describes fabrics |
//! | `format` | lays source text out in the one style |
//! | `json` | gives an exception or a diagnostic as a JSON object |
//! | `network_trace` | records the packets of a run in a file |
//! | `outputs` | sends results to files |
//! | `readable` | writes values for people |
//! | `recording` | records a run as a waveform or a report page |
//! | `status` | names the ways in which a command or a run ends |
//! | `supervision` | runs in short steps, and reads what the runtime services have done |
//! | `sweep` | runs a program at every point of a grid of settings |
//! | `verify` | compares a run with `eval` |
//! | `verilog` | exports a design, and runs it under Verilator |
//!
//! The command line imports only from `api`, which `tests/library.rs` checks. So the last group of
//! re-exports below is all that it sees of the layers underneath.

mod cost;
pub mod editor;
pub mod emit;
pub mod fabrics;
pub mod format;
pub mod json;
mod network_trace;
pub mod outputs;
pub mod readable;
mod recording;
mod status;
pub mod supervision;
pub mod sweep;
pub mod verify;
pub mod verilog;

pub use network_trace::NetworkTrace;
pub use status::Status;

pub use super::exception::SourceException;
pub use super::passes::describe_passes;
pub use super::pipeline::Mapping;
pub use super::pipeline::front::{is_c, is_graph};
pub use super::pipeline::with_large_stack;
pub use super::program::{EvalFailure, needs_source};
pub use super::share::Shared;
pub use super::signature::{ArgumentTexts, Arguments};

pub use crate::base::source::{Diagnostic, Page, Sources, render};
pub use crate::base::value::{Destination, Passage};
pub use crate::io::data::{abandon_writes, check_writable, replace_file, would_replace};
pub use crate::io::report::plot;
pub use crate::sim::cluster::{Collectives, DEFAULT_LINK, MOST_NODES, Shape, Transfer};
pub use crate::sim::host::{RunOptions, StopFlag, bad_cluster};
