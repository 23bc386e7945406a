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
    pub fast_math: bool,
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::driver::front::{self, FrontOptions, Program};
    use crate::host::{Context, RunOptions, Stop};

    #[test]
    fn operators_fire_before_the_last_pe_is_configured() {
        let steps = "let x = (x ^ (x >> 7)) + 1;".repeat(30);
        let text = format!("fn main() -> u64 {{ loop all = 0 for x in 0..100 {{ {steps} all ^ x }} }}");
        let (program, mut sources) = (Program { name: "p.csa".to_owned(), text, folder: None }, Sources::default());
        let kernel = front::kernel(&program, &FrontOptions::default(), &mut sources, &mut Vec::new()).unwrap();
        let options = CompileOptions::default();
        let configuration = configure(&compile(kernel, &options).unwrap().graph, &options, &sources).unwrap();
        let circuit = decode(&configuration.encode()).unwrap();
        let last_pe = circuit.elements.values().map(|element| element.configured_at).max().unwrap();

        let mut context = Context::launch(circuit.into(), Vec::new(), RunOptions::default()).unwrap();
        assert_eq!(context.run(last_pe), Stop::Paused);
        assert!(context.counters().firings > 0);
        assert_eq!(context.run(u64::MAX), Stop::Finished);
    }
}
