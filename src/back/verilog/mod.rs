//! Writes a configured circuit as synthesisable SystemVerilog, with a test bench.
//!
//! The operators, queues and stages are the modules in `rtl/`, which follow the rules of
//! `docs/fabric.md` and share nothing with the emulator. The test bench's modules are in `bench/`.
//! Only a top module for each phase and the top of the test bench are generated.
//!
//! Invariant: the design fires each operator in the same cycles as the emulator does in the `fixed`
//! memory model. `tests/verilog/` compares the two under Verilator.
//!
//! Each module uses only those above it:
//!
//! | module | job |
//! | --- | --- |
//! | `text` | makes users' text safe as an identifier or a comment |
//! | `syntax` | writes declarations and instances |
//! | `library` | holds the files of `rtl/` and `bench/` |
//! | `signals` | names the wires between the instances |
//! | `interface` | lists the ports of a top module |
//! | `channels`, `operators`, `memory` | write the instances of a top module |
//! | `top` | puts a top module together |
//! | `test_bench` | writes the top of the test bench, and its tables |
//! | `folder` | gathers all files, with the README and the scripts |

mod channels;
mod folder;
mod interface;
mod library;
mod memory;
mod operators;
mod signals;
mod syntax;
mod test_bench;
mod text;
mod top;

pub use folder::{Design, FILE_LIST, File, export, files_listed_in};
pub use interface::HostWord;
