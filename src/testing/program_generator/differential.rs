//! Differential testing: runs one program in every way, and compares each outcome with `eval`'s.
//!
//! The ways go from the simplest to the most complete, so the first one that differs points at the
//! faulty stage.

use std::sync::Arc;

use super::campaign::{InjectFault, Shrunk};
use super::case::{Case, Failure, Source, catching_panics, with_smallest_queues};
use super::choices::Choices;
use super::program::GeneratedProgram;
use crate::api::pipeline::{CompileOptions, Mapping, Phasing, configure};
use crate::back::map::{self, Effort};
use crate::base::source::Diagnostic;
use crate::io::data::Json;
use crate::ir::{Level, PassName};
use crate::machine::config::{Configuration, Executable};
use crate::machine::fabric::{Fabric, Tiles};
use crate::machine::graph::{Graph, Phase};
use crate::machine::network::Routing;
use crate::sim::emulator::Engine;

pub const MAX_EVAL_STEPS: u64 = 30_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    /// Every way gave the values that `eval` gave.
    Agreed,
    /// Every way raised an exception, as `eval` did.
    AllRaised,
    /// The program takes too long, has a data race, or fits no fabric.
    Unsuitable,
}

pub fn compare_with_eval(
    program: &GeneratedProgram,
    inject_fault: InjectFault,
) -> Result<Verdict, Failure> {
    catching_panics(|| {
        let source = Source::new(&program.text)?;
        let Some(case) = Case::new(&source, &program.arguments, MAX_EVAL_STEPS) else {
            return Ok(Verdict::Unsuitable);
        };
        let comparison = Comparison {
            program,
            source,
            case,
        };
        comparison.run_every_way(inject_fault)
    })
}

/// Returns the failure, the program and its arguments.
pub fn describe(shrunk: &Shrunk, generate: fn(Choices) -> GeneratedProgram) -> String {
    let smallest = generate(Choices::replay(&shrunk.recording));
    let as_json = |argument| serde_json::to_string(&Json(argument)).unwrap();
    let arguments: Vec<String> = smallest.arguments.iter().map(as_json).collect();
    format!(
        "{}\n{}\narguments: {}",
        shrunk.failure,
        smallest.text,
        arguments.join(" ")
    )
}

/// A program that has passed the front end, with its reference outcome.
struct Comparison<'a> {
    program: &'a GeneratedProgram,
    source: Source,
    case: Case,
}

impl Comparison<'_> {
    fn run_every_way(&self, inject_fault: InjectFault) -> Result<Verdict, Failure> {
        // The settings vary with the program and take no choices, so a replay repeats them.
        let variant = self.program.text.len();

        let plain = self.with_smallest_queues(self.graph_at(Level::Plain)?);
        self.check_run("-O0", plain, None)?;
        let small = self.with_smallest_queues(self.graph_at(Level::Size)?);
        self.check_run("-Os", small, Some(1))?;

        // No pass may rely on an optional one for its correctness.
        let mut optional_passes = PassName::all();
        optional_passes.retain(|pass| !pass.is_required());
        let skipped = optional_passes[variant % optional_passes.len()];
        let partial = self.with_smallest_queues(self.graph_without(skipped)?);
        self.check_run(&format!("without {}", skipped.as_str()), partial, None)?;

        let mut graph = self.graph_at(Level::Speed)?;
        inject_fault(&mut graph);
        let ideal = map::unmapped(
            graph.clone(),
            Fabric::default(),
            self.source.sources.clone(),
        );
        self.check_run("optimised", ideal.clone().into(), None)?;
        self.check_run("with jitter", ideal.into(), Some(variant as u64))?;
        let tight = self.with_smallest_queues(graph.clone());
        self.check_run("with the smallest queues", tight, None)?;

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
        Ok(match self.case.expected {
            Some(_) => Verdict::Agreed,
            None => Verdict::AllRaised,
        })
    }

    fn graph_at(&self, level: Level) -> Result<Graph, Failure> {
        let options = CompileOptions {
            level,
            ..CompileOptions::default()
        };
        self.graph(&format!("{level:?}"), options)
    }

    fn graph_without(&self, pass: PassName) -> Result<Graph, Failure> {
        let options = CompileOptions {
            skip_passes: vec![pass],
            ..CompileOptions::default()
        };
        self.graph(&format!("without {}", pass.as_str()), options)
    }

    fn graph(&self, way: &str, options: CompileOptions) -> Result<Graph, Failure> {
        let options = CompileOptions {
            phasing: Phasing::One,
            ..options
        };
        match self.source.compile(&options, Mapping::Unmapped) {
            Ok(compiled) => Ok(compiled.phases[Phase::FIRST].graph.clone()),
            Err(error) => Err(Failure::new(way, error.message)),
        }
    }

    fn with_smallest_queues(&self, graph: Graph) -> Executable {
        with_smallest_queues([graph], Fabric::default(), &self.source)
    }

    fn map_onto(&self, graph: &Graph, fabric: Fabric) -> Result<Configuration, Diagnostic> {
        let options = CompileOptions {
            fabric,
            ..CompileOptions::default()
        };
        configure(graph, &options, &self.source.sources, Effort::Full)
    }

    fn check_both_engines(&self, way: &str, configuration: &Configuration) -> Result<(), Failure> {
        let executable = Executable::decode(&configuration.encode())
            .map_err(|error| Failure::new(way, error.message))?;
        self.case.check_both_engines(way, &Arc::new(executable))
    }

    fn check_run(
        &self,
        way: &str,
        executable: Executable,
        jitter: Option<u64>,
    ) -> Result<(), Failure> {
        let executable = Arc::new(executable);
        self.case
            .check_run(way, &executable, jitter, Engine::Interpreter)?;
        Ok(())
    }
}

/// Returns 64 tiles of 4 × 4 PEs, on one of fifteen networks.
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
    let (topology, routing) = [
        ("torus:8x8", Routing::Oblivious),
        ("fat-tree:4^3", Routing::Oblivious),
        ("hypercube:6", Routing::Oblivious),
        ("mesh:8x8", Routing::Adaptive),
        ("mesh:2x2/mesh:2x2/crossbar:4", Routing::Oblivious),
    ][variant / 3 % 5];
    fabric.network.routing = routing;
    fabric.network.topology = topology.parse().ok();
    fabric
}
