//! From a kernel to a graph, and from a graph to a circuit that can run.

use crate::config::{self, Circuit, Configuration};
use crate::fabric::Fabric;
use crate::graph::Graph;
use crate::ir::{self, Flat, Kernel, Level, PassOptions};
use crate::source::{Diagnostic, Sources};
use crate::{lower, map};

#[derive(Clone, Debug, Default)]
pub struct CompileOptions {
    pub fabric: Fabric,
    pub level: Level,
    pub seed: u64,
}

pub struct Compiled {
    pub ir: Flat,
    pub graph: Graph,
}

pub fn compile(kernel: Kernel, options: &CompileOptions) -> Result<Compiled, Diagnostic> {
    let flat = ir::flatten(kernel, options.fabric.memory.stack_calls)?;
    let ir = ir::optimise(flat, PassOptions { level: options.level })?;
    Ok(Compiled { graph: lower::lower(&ir, options.level, &options.fabric), ir })
}

/// Places and routes, and has the result checked.
pub fn configure(graph: &Graph, options: &CompileOptions, sources: &Sources) -> Result<Configuration, Diagnostic> {
    let configuration = map::map(graph, &options.fabric, sources, options.seed)?;
    if let Err(problem) = map::check(graph, &configuration) {
        panic!("the mapper made a wrong configuration: {problem}");
    }
    Ok(configuration)
}

/// The circuit that the bytes of a configuration make. A placed program reaches the emulator in no other way.
pub fn decode(bytes: &[u8]) -> Result<Circuit, Diagnostic> {
    config::trace(&Configuration::decode(bytes)?)
}
