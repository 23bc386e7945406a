//! The back half of the compiler: from a kernel to a graph, and from a graph to a circuit.
//!
//! When optimising for speed, the compiler plans copies of loop bodies from estimates of what they
//! take. If the graph then does not map, it plans again for a smaller share of the fabric.

use super::advice::advise;
use crate::back::lower::{self, Lowered};
use crate::back::map::{self, Effort};
use crate::base::source::{Diagnostic, Sources};
use crate::base::value::Signature;
use crate::ir::{
    self, Copies, Costs, Flat, FreshMemory, Kernel, Level, Optimised, PassDump, PassName,
    PassOptions, Remark,
};
use crate::machine::config::Configuration;
use crate::machine::fabric::Fabric;
use crate::machine::graph::{Graph, Phase, Phases, SourceMap};

/// What is left of the planned share of the fabric after each attempt that does not map.
const STEPS_BACK: [f64; 5] = [0.9, 0.8, 0.7, 0.6, 0.5];

#[derive(Clone, Debug, Default)]
pub struct CompileOptions {
    pub fabric: Fabric,
    pub level: Level,
    pub fast_math: bool,
    /// The seed of the placer.
    pub seed: u64,
    pub skip_passes: Vec<PassName>,
    pub print_after: Vec<PassName>,
    /// The constants that the front end has replaced. They are only recorded, in the source map.
    pub constants: Vec<(String, String)>,
}

/// What there is to compile.
#[derive(Clone)]
pub enum Design {
    Kernel(Kernel),
    /// Graphs that were written by hand. They are mapped as they are.
    Graph(Phases<Graph>),
}

impl Design {
    pub fn signature(&self) -> &Signature {
        match self {
            Design::Kernel(kernel) => &kernel.signature,
            Design::Graph(graphs) => &graphs[Phase::FIRST].signature,
        }
    }
}

/// Whether compiling goes on from the dataflow graph to placement and routing.
#[derive(Clone, Copy, PartialEq)]
pub enum Mapping {
    Mapped,
    /// As for `--unmapped`: the graph is still sized for the fabric, but it need not fit. It runs
    /// with no routing delay.
    Unmapped,
}

pub struct Compiled {
    pub phases: Phases<CompiledPhase>,
    pub remarks: Vec<Remark>,
}

pub struct CompiledPhase {
    /// `None` for a graph that was written by hand.
    pub ir: Option<Flat>,
    pub graph: Graph,
    /// `None` for a graph that was written by hand.
    pub source_map: Option<SourceMap>,
    /// `None` if the graph is unmapped.
    pub configuration: Option<Configuration>,
}

/// Returns the fastest graph that fits the fabric, or else the smallest.
///
/// `dumps` gets the IR after the passes of `CompileOptions::print_after`, from the last attempt:
/// the one that is kept, or the one whose error is returned.
pub fn compile(
    design: Design,
    options: &CompileOptions,
    sources: &Sources,
    mapping: Mapping,
    dumps: &mut Vec<PassDump>,
) -> Result<Compiled, Diagnostic> {
    let job = Job {
        options,
        sources,
        mapping,
        fresh_memory: FreshMemory::Heap,
    };
    let flat = match design {
        Design::Kernel(kernel) => ir::flatten(kernel, options.fabric.memory.stack_calls)?,
        Design::Graph(graphs) => return job.finish_graphs(graphs),
    };
    if options.level == Level::Speed
        && let Some(compiled) = job.fastest_that_fits(&flat, dumps)
    {
        return Ok(compiled);
    }
    let level = if options.level == Level::Plain {
        Level::Plain
    } else {
        Level::Size
    };
    let has_fresh_arrays = flat.function.body.any(&|inst| inst.as_alloc().is_some());
    if has_fresh_arrays && let Ok(compiled) = job.smallest(flat.clone(), level, dumps) {
        return Ok(compiled);
    }
    // Only this last attempt reports its error, since it is the smallest form of the program.
    let job = Job {
        fresh_memory: FreshMemory::EqualShares,
        ..job
    };
    job.smallest(flat.clone(), level, dumps)
        .map_err(|error| advise(error, &flat, level, |flat, level| job.fits(flat, level)))
}

struct Job<'a> {
    options: &'a CompileOptions,
    sources: &'a Sources,
    mapping: Mapping,
    fresh_memory: FreshMemory,
}

impl Job<'_> {
    fn fastest_that_fits(&self, flat: &Flat, dumps: &mut Vec<PassDump>) -> Option<Compiled> {
        let fabric = &self.options.fabric;
        let mut copies = Copies::Fill(1.0);
        let mut steps_back = STEPS_BACK.into_iter();
        // Why the first plan failed, once it has.
        let mut setback: Option<String> = None;
        loop {
            let mut excess = 1.0;
            if let Ok(optimised) = self.optimise(flat.clone(), Level::Speed, copies, dumps) {
                // A limit that is lower, but not below the copies made, would change nothing.
                copies = match (copies, optimised.copies_added) {
                    (Copies::Fill(allowed), Copies::Fill(taken)) => {
                        Copies::Fill(allowed.min(taken))
                    }
                    (_, added) => added,
                };
                let lowered = lower::lower(&optimised.flat, Level::Speed, fabric);
                // Fewer copies cost less speed than the mapper's last resort does.
                let effort = match copies {
                    Copies::Fill(_) | Copies::ShortLoops => Effort::FastDesignsOnly,
                    Copies::None => Effort::Full,
                };
                if let Some(shortage) = map::shortage(&lowered.graph, fabric) {
                    excess = shortage.needed as f64 / shortage.present.max(1) as f64;
                    let lacking = shortage.classes[0].description();
                    setback.get_or_insert(format!("needed more {lacking}"));
                } else if let Ok(mut compiled) = self.finish_kernel(lowered, optimised, effort) {
                    compiled
                        .remarks
                        .extend(setback.map(|why| stepped_back(flat, &why)));
                    return Some(compiled);
                } else {
                    setback.get_or_insert("did not route".to_owned());
                }
            }
            copies = match (copies, steps_back.next()) {
                (Copies::Fill(share), Some(step)) => Copies::Fill(share * step.min(1.0 / excess)),
                (Copies::Fill(_), None) => Copies::ShortLoops,
                (Copies::ShortLoops, _) => Copies::None,
                (Copies::None, _) => return None,
            };
        }
    }

    fn smallest(
        &self,
        flat: Flat,
        level: Level,
        dumps: &mut Vec<PassDump>,
    ) -> Result<Compiled, Diagnostic> {
        let optimised = self.optimise(flat, level, Copies::None, dumps)?;
        let lowered = lower::lower(&optimised.flat, level, &self.options.fabric);
        self.finish_kernel(lowered, optimised, Effort::Full)
    }

    /// Returns whether the fabric has the sites for the program. It neither places nor routes.
    fn fits(&self, flat: Flat, level: Level) -> bool {
        let fabric = &self.options.fabric;
        let optimised = self.optimise(flat, level, Copies::None, &mut Vec::new());
        optimised.is_ok_and(|optimised| {
            let graph = lower::lower(&optimised.flat, level, fabric).graph;
            self.mapping == Mapping::Unmapped
                || map::check_fit(&graph, fabric, self.sources).is_ok()
        })
    }

    fn optimise(
        &self,
        flat: Flat,
        level: Level,
        copies: Copies,
        dumps: &mut Vec<PassDump>,
    ) -> Result<Optimised, Diagnostic> {
        let options = PassOptions {
            level,
            fast_math: self.options.fast_math,
            copies,
            fresh_memory: self.fresh_memory,
            costs: Costs::of(&self.options.fabric),
            skip: &self.options.skip_passes,
            print_after: &self.options.print_after,
            sources: self.sources,
        };
        dumps.clear();
        ir::optimise(flat, options, dumps)
    }

    /// Maps the graph, if that is wanted.
    fn finish(&self, graph: Graph, effort: Effort) -> Result<CompiledPhase, Diagnostic> {
        let configuration = match self.mapping {
            Mapping::Unmapped => None,
            Mapping::Mapped => Some(configure(&graph, self.options, self.sources, effort)?),
        };
        Ok(CompiledPhase {
            ir: None,
            graph,
            source_map: None,
            configuration,
        })
    }

    /// Maps each phase of a program that was written by hand.
    fn finish_graphs(&self, graphs: Phases<Graph>) -> Result<Compiled, Diagnostic> {
        let graphs = graphs.into_iter();
        let phases = graphs.map(|(_, graph)| self.finish(graph, Effort::Full));
        Ok(Compiled {
            phases: phases.collect::<Result<_, _>>()?,
            remarks: Vec::new(),
        })
    }

    /// Maps the graph of a kernel, and adds what is known of its source.
    fn finish_kernel(
        &self,
        lowered: Lowered,
        optimised: Optimised,
        effort: Effort,
    ) -> Result<Compiled, Diagnostic> {
        let mut phase = self.finish(lowered.graph, effort)?;
        phase.ir = Some(optimised.flat);
        phase.source_map = Some(SourceMap {
            constants: self.options.constants.clone(),
            ..lowered.source_map
        });
        if let Some(configuration) = &mut phase.configuration {
            configuration.debug.source_map = phase.source_map.clone();
        }
        Ok(Compiled {
            phases: Phases::from_iter([phase]),
            remarks: optimised.remarks,
        })
    }
}

fn stepped_back(flat: &Flat, why: &str) -> Remark {
    Remark {
        span: flat.span,
        transformation: None,
        message: format!("made fewer copies of loops than first planned, because those {why}"),
    }
}

/// Places and routes, and has the result checked.
pub fn configure(
    graph: &Graph,
    options: &CompileOptions,
    sources: &Sources,
    effort: Effort,
) -> Result<Configuration, Diagnostic> {
    let configuration = map::map(graph, &options.fabric, sources, options.seed, effort)?;
    if let Err(problem) = map::check(graph, &configuration) {
        panic!("the mapper made a wrong configuration: {problem}");
    }
    Ok(configuration)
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
        let program = RootFile {
            name: "p.csa".to_owned(),
            text,
            folder: None,
        };
        let mut sources = Sources::default();
        let kernel = front::kernel(
            &program,
            &FrontOptions::default(),
            &mut sources,
            &mut Vec::new(),
        )
        .unwrap();
        let options = CompileOptions::default();
        let design = Design::Kernel(kernel);
        let compiled = compile(design, &options, &sources, Mapping::Mapped, &mut Vec::new());
        let executable = compiled.unwrap().executable(options.fabric, &sources);
        let executable = executable.unwrap();
        let elements = executable.first().elements.values();
        let last_pe = elements.map(|it| it.configured_at).max().unwrap();

        let mut context =
            Context::launch(executable.into(), Vec::new(), RunOptions::default()).unwrap();
        assert_eq!(context.run(last_pe), Stop::Paused);
        assert!(context.counters().firings > 0);
        assert_eq!(context.run(u64::MAX), Stop::Finished);
    }
}
