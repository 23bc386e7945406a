//! The back half of the compiler: from a kernel to the graphs of its phases, and from those to
//! configurations.

use super::advice::{advise, advise_phases};
use super::fit::{Fitted, Job, optimise};
use super::options::{CompileOptions, Compiled, Mapping, Phasing};
use super::phases::compile_in_phases;
use crate::back::map::Effort;
use crate::base::source::{Diagnostic, Sources};
use crate::base::value::Signature;
use crate::ir::phases::Piece;
use crate::ir::{self, Copies, FreshMemory, Kernel, PassDump, Remark, Stage};
use crate::machine::graph::{Graph, Phase, Phases};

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

/// `dumps` gets the IR after the passes of `CompileOptions::print_after`: from the attempts that
/// are kept, or else from the last one.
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
        must_fit: false,
    };
    let mut kernel = match design {
        Design::Kernel(kernel) => kernel,
        Design::Graph(graphs) => return map_as_written(job, graphs),
    };
    let plain_loops = std::mem::take(&mut kernel.program.plain_loops).into_iter();
    let mut remarks: Vec<Remark> = plain_loops
        .map(|(span, message)| Remark {
            span,
            transformation: None,
            message,
        })
        .collect();
    let flat = ir::flatten(kernel, options.fabric.memory.stack_calls)?;
    let program = Piece::whole_program(flat);
    let pass_options = job.pass_options(options.level, Copies::None);
    let allocated = optimise(&program, Stage::Allocated, pass_options, dumps)?;
    remarks.extend(allocated.remarks);
    let allocated = program.advanced(allocated.flat, Stage::Allocated);

    let mut compiled = compile_allocated(job, &program, allocated, dumps)?;
    remarks.append(&mut compiled.remarks);
    compiled.remarks = Remark::merged(remarks);
    Ok(compiled)
}

/// Takes the `program` on from its `allocated` form.
fn compile_allocated(
    job: Job,
    program: &Piece,
    allocated: Piece,
    dumps: &mut Vec<PassDump>,
) -> Result<Compiled, Diagnostic> {
    if job.options.phasing == Phasing::One {
        let mut later_dumps = Vec::new();
        let fitted = job.fit(&allocated, &mut later_dumps);
        dumps.append(&mut later_dumps);
        return match fitted {
            Ok(fitted) => Ok(one_phase(fitted)),
            Err(_) => last_resort(job, program, dumps)
                .map_err(|error| advise_phases(error, job, allocated)),
        };
    }
    let must_fit = true;
    let in_phases = compile_in_phases(Job { must_fit, ..job }, allocated, dumps);
    // Some operation fits in no phase. An unmapped graph can do without the sites that it lacks.
    in_phases.or_else(|error| last_resort(job, program, dumps).map_err(|_| error))
}

/// Compiles the smallest form of a program into one configuration. That form has no heap.
fn last_resort(
    job: Job,
    program: &Piece,
    dumps: &mut Vec<PassDump>,
) -> Result<Compiled, Diagnostic> {
    let job = match job.mapping {
        Mapping::Unmapped => job,
        Mapping::Mapped => Job {
            fresh_memory: FreshMemory::EqualShares,
            ..job
        },
    };
    let fitted = job.smallest(program, dumps);
    fitted
        .map(one_phase)
        .map_err(|error| advise(error, job, program))
}

fn one_phase(fitted: Fitted) -> Compiled {
    Compiled {
        phases: Phases::from_iter([fitted.phase]),
        remarks: fitted.remarks,
        warnings: Vec::new(),
    }
}

/// Maps each phase of a program that was written by hand.
fn map_as_written(job: Job, graphs: Phases<Graph>) -> Result<Compiled, Diagnostic> {
    let graphs = graphs.into_iter();
    let phases = graphs.map(|(_, graph)| job.finish(graph, Effort::Full));
    Ok(Compiled {
        phases: phases.collect::<Result<_, _>>()?,
        ..Compiled::default()
    })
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
