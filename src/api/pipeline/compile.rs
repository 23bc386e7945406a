//! From a kernel to a graph, and from a graph to a circuit that can run.

use crate::back::{lower, map};
use crate::base::source::{Diagnostic, Sources};
use crate::base::value::Signature;
use crate::ir::{self, Costs, Flat, Kernel, Level, PassOptions};
use crate::machine::config::{self, Circuit, Configuration, MAX_UNPLACED_SLOTS};
use crate::machine::fabric::Fabric;
use crate::machine::graph::Graph;

#[derive(Clone, Debug, Default)]
pub struct CompileOptions {
    pub fabric: Fabric,
    pub level: Level,
    pub fast_math: bool,
    pub seed: u64,
}

/// How many copies of a loop's body the compiler first tries to add unasked. It halves that until the program fits.
const MOST_COPIES: u32 = 8;

/// What there is to compile.
#[derive(Clone)]
pub enum Design {
    Kernel(Kernel),
    /// Written by hand, and mapped as it is.
    Graph(Graph),
}

impl Design {
    pub fn signature(&self) -> &Signature {
        match self {
            Design::Kernel(kernel) => &kernel.signature,
            Design::Graph(graph) => &graph.signature,
        }
    }
}

pub struct Compiled {
    /// `None` for a graph that was written by hand.
    pub ir: Option<Flat>,
    pub graph: Graph,
    /// `None` unless it was asked for.
    pub configuration: Option<Configuration>,
}

impl Compiled {
    pub fn circuit(self, fabric: Fabric, sources: &Sources) -> Result<Circuit, Diagnostic> {
        match self.configuration {
            Some(configuration) => decode(&configuration.encode()),
            None => {
                let circuit = map::unmapped(self.graph, fabric, sources.clone());
                match circuit.slots() {
                    ..=MAX_UNPLACED_SLOTS => Ok(circuit),
                    slots => Err(Diagnostic::error(
                        "too-large",
                        format!("this graph's channels have {slots} slots"),
                    )
                    .help(format!(
                        "the limit is {MAX_UNPLACED_SLOTS}; use shorter buffers or queues"
                    ))),
                }
            }
        }
    }
}

/// Gives the fastest graph that fits, and with `place` also routes. Without `place`, one that cannot fit is no error.
pub fn compile(
    design: Design,
    options: &CompileOptions,
    sources: &Sources,
    place: bool,
) -> Result<Compiled, Diagnostic> {
    let finish = |ir: Option<Flat>, graph: Graph| {
        let configuration = place
            .then(|| configure(&graph, options, sources))
            .transpose()?;
        Ok(Compiled {
            ir,
            graph,
            configuration,
        })
    };
    let fabric = &options.fabric;
    let flat = match design {
        Design::Kernel(kernel) => ir::flatten(kernel, fabric.memory.stack_calls)?,
        Design::Graph(graph) => return finish(None, graph),
    };
    let (latency, memory) = (fabric.latency, fabric.memory.latency);
    let costs = Costs {
        multiply: latency.integer_multiply,
        float: latency.float_add,
        divide: latency.divide,
        memory,
    };
    let lower_at = |level: Level, most_copies: u32| {
        let ir = ir::optimise(
            flat.clone(),
            PassOptions {
                level,
                fast_math: options.fast_math,
                most_copies,
                costs,
            },
        )?;
        Ok::<_, Diagnostic>((lower::lower(&ir, level, fabric), ir))
    };
    let mut ambition = (options.level == Level::Speed).then_some(MOST_COPIES);
    while let Some(most_copies) = ambition {
        let attempt = lower_at(Level::Speed, most_copies);
        let added = attempt
            .as_ref()
            .map_or(most_copies, |(_, ir)| ir.copies_added);
        if let Ok((graph, ir)) = attempt
            && map::shortage(&graph, fabric).is_none()
            && let Ok(compiled) = finish(Some(ir), graph)
        {
            return Ok(compiled);
        }
        ambition = (added > 0).then_some(added / 2);
    }
    let (graph, ir) = lower_at(
        if options.level == Level::Plain {
            Level::Plain
        } else {
            Level::Size
        },
        0,
    )?;
    finish(Some(ir), graph)
}

/// Places and routes, and has the result checked.
pub fn configure(
    graph: &Graph,
    options: &CompileOptions,
    sources: &Sources,
) -> Result<Configuration, Diagnostic> {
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
    use crate::api::pipeline::front::{self, FrontOptions, RootFile};
    use crate::sim::host::{Context, RunOptions, Stop};

    #[test]
    fn operators_fire_before_the_last_pe_is_configured() {
        let steps = "let x = (x ^ (x >> 7)) + 1;".repeat(30);
        let text =
            format!("fn main() -> u64 {{ loop all = 0 for x in 0..100 {{ {steps} all ^ x }} }}");
        let (program, mut sources) = (
            RootFile {
                name: "p.csa".to_owned(),
                text,
                folder: None,
            },
            Sources::default(),
        );
        let kernel = front::kernel(
            &program,
            &FrontOptions::default(),
            &mut sources,
            &mut Vec::new(),
        )
        .unwrap();
        let options = CompileOptions::default();
        let configuration = compile(Design::Kernel(kernel), &options, &sources, true)
            .unwrap()
            .configuration
            .unwrap();
        let circuit = decode(&configuration.encode()).unwrap();
        let last_pe = circuit
            .elements
            .values()
            .map(|element| element.configured_at)
            .max()
            .unwrap();

        let mut context =
            Context::launch(circuit.into(), Vec::new(), RunOptions::default()).unwrap();
        assert_eq!(context.run(last_pe), Stop::Paused);
        assert!(context.counters().firings > 0);
        assert_eq!(context.run(u64::MAX), Stop::Finished);
    }
}
