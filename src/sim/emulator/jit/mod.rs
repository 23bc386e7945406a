//! The JIT, which makes machine code with Cranelift: for the arithmetic of the vector engine, and
//! for the steady states of loops.
//!
//! | module | job |
//! | --- | --- |
//! | `arithmetic`, `builder` | Cranelift instructions for values, branches and calls |
//! | `code` | compiles a function, owns its code and runs it |
//! | `blocks` | the arithmetic of one block of the vector engine |
//! | `trace` | finds a steady state, compiles it and replays it |
//!
//! A replay leaves exactly the state that the interpreter would, and the interpreter runs all that
//! is not replayed.

mod arithmetic;
mod blocks;
mod builder;
mod code;
mod trace;

pub use blocks::{Computation, MOST_RING_WORDS, Place, Report, Statement, compile_blocks};
pub use code::BlockCode;
use code::Compiler;
use trace::TracedLoops;

use super::live::Unit;

/// It points to the units that it was made for, and must be dropped with them.
pub struct Jit {
    compiler: Compiler,
    pub loops: TracedLoops,
}

impl Jit {
    /// Compiles nothing yet. Returns `None` if no innermost loop could have a trace, or if
    /// Cranelift does not support the host.
    pub fn new(units: &[Unit]) -> Option<Jit> {
        Some(Jit {
            loops: TracedLoops::new(units)?,
            compiler: Compiler::new()?,
        })
    }

    /// Looks for new traces, and compiles them. It must be called between two cycles.
    pub fn search_for_traces(&mut self, now: u64) {
        self.loops.search(&self.compiler, now);
    }
}
