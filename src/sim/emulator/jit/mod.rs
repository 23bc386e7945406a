//! The JIT, which makes machine code for one circuit with Cranelift.
//!
//! | module | job |
//! | --- | --- |
//! | `cases` | the firing rules as data |
//! | `arithmetic`, `builder` | Cranelift instructions for values, branches and calls |
//! | `code` | compiles a function, owns its code and runs it |
//! | `dense` | code for whole cycles of any circuit, with the circuit's shape built in |
//! | `trace` | code for the steady state of one loop, with its control flow built in too |
//!
//! Generated code works on the interpreter's own data, and leaves exactly the state that the
//! interpreter would. The interpreter can therefore take over in any cycle. It does so during
//! configuration, under jitter and after a fault.

mod arithmetic;
mod builder;
mod cases;
mod code;
mod dense;
mod trace;

use code::Compiler;
use dense::DenseCycles;
use trace::TracedLoops;

use super::live::{LiveCircuit, Unit};

/// It points to the units that it was made for, and must be dropped with them.
pub struct Jit {
    compiler: Compiler,
    /// `None` until a dense span needs the code, and afterwards if it could not be made.
    pub dense_cycles: Option<DenseCycles>,
    has_tried_dense_cycles: bool,
    pub loops: TracedLoops,
}

impl Jit {
    /// Compiles nothing yet. Returns `None` if Cranelift does not support the host.
    pub fn new(units: &[Unit]) -> Option<Jit> {
        Some(Jit {
            compiler: Compiler::new()?,
            dense_cycles: None,
            has_tried_dense_cycles: false,
            loops: TracedLoops::new(units),
        })
    }

    /// Does nothing after the first call.
    pub fn compile_dense_cycles(&mut self, live: &mut LiveCircuit) {
        if !self.has_tried_dense_cycles {
            self.has_tried_dense_cycles = true;
            self.dense_cycles = DenseCycles::compile(&self.compiler, live);
        }
    }

    /// Looks for new traces, and compiles them. It must be called between two cycles.
    pub fn search_for_traces(&mut self, now: u64) {
        self.loops.search(&self.compiler, now);
    }
}
