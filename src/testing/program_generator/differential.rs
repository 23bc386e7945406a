//! Differential testing: runs one program in every way, and compares each outcome with `eval`'s.
//!
//! `eval` runs the IR from before any pass, so it is the reference. The ways go from the simplest
//! to the most complete, so the first one that differs points at the faulty stage.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use super::program::GeneratedProgram;
use crate::api::pipeline::compile::{CompileOptions, Design, Mapping, compile, configure, decode};
use crate::api::pipeline::front::{self, FrontOptions, RootFile};
use crate::back::map;
use crate::base::source::{Diagnostic, Sources, render};
use crate::base::value::ExceptionKind;
use crate::ir::eval::{self, Finished, Limits};
use crate::ir::{Kernel, Level, PassName};
use crate::machine::config::{Circuit, Configuration};
use crate::machine::fabric::{Fabric, Queues, Tiles};
use crate::machine::graph::Graph;
use crate::sim::emulator::Engine;
use crate::sim::host::{Context, RunOptions, Stop};

const MAX_EVAL_STEPS: u64 = 30_000;
/// Far more cycles than that many steps can take.
const MAX_CYCLES: u64 = 30_000_000;

/// Damages the optimised graph, to show that the comparison can notice a compiler's fault.
pub type InjectFault = fn(&mut Graph);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    /// Every way gave the values that `eval` gave.
    Agreed,
    /// Every way raised an exception, as `eval` did.
    AllRaised,
    /// The program takes too long, has a data race, or fits no fabric.
    Unsuitable,
}

pub struct Failure {
    /// The stage or the way of running that went wrong. Shrinking keeps this the same.
    pub way: String,
    detail: String,
}

impl Failure {
    fn new(way: &str, detail: String) -> Failure {
        let way = way.to_owned();
        Failure { way, detail }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.way, self.detail)
    }
}

pub fn compare_with_eval(
    program: &GeneratedProgram,
    inject_fault: InjectFault,
) -> Result<Verdict, Failure> {
    let compare = || match Comparison::prepare(program)? {
        Some(comparison) => comparison.run_every_way(inject_fault),
        None => Ok(Verdict::Unsuitable),
    };
    catch_unwind(AssertUnwindSafe(compare))
        .unwrap_or_else(|_| Err(Failure::new("a panic", "see its message above".to_owned())))
}

/// A program that has passed the front end, with its reference outcome.
struct Comparison<'a> {
    program: &'a GeneratedProgram,
    sources: Sources,
    kernel: Kernel,
    /// What `eval` gives, or `None` if it raises an exception.
    expected: Option<Finished>,
}

/// A run that has stopped.
struct Run {
    context: Context,
    stop: Stop,
}

impl<'a> Comparison<'a> {
    /// Returns `None` if `eval` gives no outcome to compare with.
    fn prepare(program: &'a GeneratedProgram) -> Result<Option<Comparison<'a>>, Failure> {
        let mut sources = Sources::default();
        let kernel = run_front_end(&program.text, &mut sources)?;
        let limits = Limits {
            steps: MAX_EVAL_STEPS,
            ..Limits::default()
        };
        let nodes = 1;
        let expected = match eval::run(&kernel, program.arguments.clone(), &limits, nodes) {
            Ok(mut finished) => finished.pop(),
            Err(eval::Stop::Exception(raised)) if raised.kind != ExceptionKind::DataRace => None,
            Err(_) => return Ok(None),
        };
        Ok(Some(Comparison {
            program,
            sources,
            kernel,
            expected,
        }))
    }

    fn run_every_way(&self, inject_fault: InjectFault) -> Result<Verdict, Failure> {
        // The settings vary with the program and take no choices, so a replay repeats them.
        let variant = self.program.text.len();

        let plain = self.with_smallest_queues(self.graph_at(Level::Plain)?);
        self.check_run("-O0", plain, None, Engine::Interpreter)?;
        let small = self.with_smallest_queues(self.graph_at(Level::Size)?);
        self.check_run("-Os", small, Some(1), Engine::Interpreter)?;

        // No pass may rely on an optional one for its correctness.
        let mut optional_passes = PassName::all();
        optional_passes.retain(|pass| !pass.is_required());
        let skipped = optional_passes[variant % optional_passes.len()];
        let partial = self.with_smallest_queues(self.graph_without(skipped)?);
        self.check_run(
            &format!("without {}", skipped.as_str()),
            partial,
            None,
            Engine::Interpreter,
        )?;

        let mut graph = self.graph_at(Level::Speed)?;
        inject_fault(&mut graph);
        let ideal = map::unmapped(graph.clone(), Fabric::default(), self.sources.clone());
        self.check_run("optimised", ideal.clone(), None, Engine::Interpreter)?;
        self.check_run(
            "with jitter",
            ideal,
            Some(variant as u64),
            Engine::Interpreter,
        )?;
        let tight = self.with_smallest_queues(graph.clone());
        self.check_run("with the smallest queues", tight, None, Engine::Interpreter)?;

        // Tiles are slow to emulate, so only one program in four runs on them.
        if variant.is_multiple_of(4)
            && let Ok(configuration) = self.map_onto(&graph, small_tiles(variant))
        {
            self.check_both_engines("on tiles", &configuration)?;
        }
        let mapped = self
            .map_onto(&graph, Fabric::default())
            .or_else(|_| self.map_onto(&graph, Fabric::built_in("large").unwrap()));
        match mapped {
            Ok(configuration) => self.check_both_engines("placed and routed", &configuration)?,
            Err(error) if error.code == "does-not-fit" => return Ok(Verdict::Unsuitable),
            Err(error) => return Err(Failure::new("mapping", error.message)),
        }
        Ok(match self.expected {
            Some(_) => Verdict::Agreed,
            None => Verdict::AllRaised,
        })
    }

    fn graph_at(&self, level: Level) -> Result<Graph, Failure> {
        let options = CompileOptions {
            level,
            ..CompileOptions::default()
        };
        self.graph(&format!("{level:?}"), &options)
    }

    fn graph_without(&self, pass: PassName) -> Result<Graph, Failure> {
        let options = CompileOptions {
            skip_passes: vec![pass],
            ..CompileOptions::default()
        };
        self.graph(&format!("without {}", pass.as_str()), &options)
    }

    fn graph(&self, way: &str, options: &CompileOptions) -> Result<Graph, Failure> {
        let design = Design::Kernel(self.kernel.clone());
        match compile(
            design,
            options,
            &self.sources,
            Mapping::Unmapped,
            &mut Vec::new(),
        ) {
            Ok(compiled) => Ok(compiled.graph),
            Err(error) => Err(Failure::new(way, error.message)),
        }
    }

    /// Makes the circuit that is likeliest to deadlock if the graph depends on its queues' depth.
    fn with_smallest_queues(&self, graph: Graph) -> Circuit {
        let mut fabric = Fabric {
            queues: Queues { word: 2, bit: 2 },
            ..Fabric::default()
        };
        fabric.memory.in_flight = 1;
        Circuit::unplaced(graph, fabric, self.sources.clone(), |_| 0)
    }

    fn map_onto(&self, graph: &Graph, fabric: Fabric) -> Result<Configuration, Diagnostic> {
        let options = CompileOptions {
            fabric,
            ..CompileOptions::default()
        };
        configure(graph, &options, &self.sources)
    }

    /// Each engine must agree with `eval`, and the two must also agree on every counter.
    fn check_both_engines(&self, way: &str, configuration: &Configuration) -> Result<(), Failure> {
        let circuit =
            decode(&configuration.encode()).map_err(|error| Failure::new(way, error.message))?;
        let observe = |engine: Engine| {
            let Run { context, stop } = self.check_run(way, circuit.clone(), None, engine)?;
            Ok((stop, context.counters(), context.results().ok()))
        };
        let interpreted = observe(Engine::Interpreter)?;
        let compiled = observe(Engine::Jit)?;
        if interpreted != compiled {
            let way = format!("{way}, the engines differ");
            return Err(Failure::new(
                &way,
                format!("{interpreted:?} against {compiled:?}"),
            ));
        }
        Ok(())
    }

    /// Runs a circuit, and fails unless it ends as `eval` did.
    fn check_run(
        &self,
        way: &str,
        circuit: Circuit,
        jitter: Option<u64>,
        engine: Engine,
    ) -> Result<Run, Failure> {
        let options = RunOptions {
            jitter,
            cluster: None,
        };
        let arguments = self.program.arguments.clone();
        let mut context = Context::launch(Arc::new(circuit), arguments, options)
            .map_err(|error| Failure::new(way, error.message))?;
        context.set_engine(engine);
        let stop = context.run(MAX_CYCLES);
        let run = Run { context, stop };
        self.compare_outcome(&run)
            .map_err(|difference| Failure::new(way, difference))?;
        Ok(run)
    }

    /// The fabric may reach later faults than `eval` did, and report any of them. A memory fault is
    /// never right, though, because it means that an access escaped its bounds check.
    fn compare_outcome(&self, run: &Run) -> Result<(), String> {
        match (&run.stop, &self.expected) {
            (Stop::Finished, Some(expected)) => compare_values(&run.context, expected),
            (Stop::Exception(raised), None) if raised.kind != ExceptionKind::MemoryFault => Ok(()),
            (stop, Some(_)) => Err(format!("`eval` finishes, but the run ends in {stop:?}")),
            (stop, None) => Err(format!("`eval` raises, but the run ends in {stop:?}")),
        }
    }
}

fn run_front_end(text: &str, sources: &mut Sources) -> Result<Kernel, Failure> {
    let program = RootFile {
        name: "generated.csa".to_owned(),
        text: text.to_owned(),
        folder: None,
    };
    let mut diagnostics = Vec::new();
    let kernel = front::kernel(
        &program,
        &FrontOptions::default(),
        sources,
        &mut diagnostics,
    );
    kernel.ok_or_else(|| {
        let error = diagnostics.iter().find(|it| it.is_error()).unwrap();
        Failure::new("refused", render(error, sources, false))
    })
}

fn compare_values(context: &Context, expected: &Finished) -> Result<(), String> {
    let (result, arguments) = context.results().map_err(|error| error.message)?;
    let mut pairs = arguments.iter().zip(&expected.arguments);
    if let Some(position) = pairs.position(|(got, wanted)| got != wanted) {
        return Err(format!("argument {position} is left different"));
    }
    if result != expected.result {
        return Err(format!(
            "the result is {result:?}, not {:?}",
            expected.result
        ));
    }
    Ok(())
}

/// Returns 64 tiles of 4 × 4 PEs, on one of nine networks.
fn small_tiles(variant: usize) -> Fabric {
    let mut fabric = Fabric {
        tiles: Tiles {
            columns: 8,
            rows: 8,
        },
        ..Fabric::default()
    };
    fabric.memory.ports = 128;
    fabric.network.credits = [1, 3, 64][variant % 3];
    let topology = ["torus:8x8", "fat-tree:4^3", "hypercube:6"][variant / 3 % 3];
    fabric.network.topology = topology.parse().ok();
    fabric
}
