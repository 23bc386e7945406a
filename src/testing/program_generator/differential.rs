//! Runs a program in every way, and says where any differs from `eval`.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use super::program::Generated;
use crate::api::pipeline::compile::{CompileOptions, Design, compile, configure, decode};
use crate::api::pipeline::front::{self, FrontOptions, RootFile};
use crate::back::map;
use crate::base::source::{Sources, render};
use crate::base::value::ExceptionKind;
use crate::ir::Level;
use crate::ir::eval::{self, Finished, Limits};
use crate::machine::config::{Circuit, Configuration};
use crate::machine::fabric::{Fabric, Queues, Tiles};
use crate::machine::graph::Graph;
use crate::sim::emulator::Engine;
use crate::sim::host::{Context, RunOptions, Stop};

const MOST_STEPS: u64 = 30_000;
/// Far more than that many steps can take.
const MOST_CYCLES: u64 = 30_000_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Agreed,
    AllRaised,
    /// It takes too long, or breaks the promise of `par`.
    Unsuitable,
}

/// `sabotage` may damage the optimised graph.
pub fn judge(program: &Generated, sabotage: fn(&mut Graph)) -> Result<Verdict, String> {
    catch_unwind(AssertUnwindSafe(|| compare(program, sabotage)))
        .unwrap_or_else(|_| Err("a panic".to_owned()))
}

fn compare(program: &Generated, sabotage: fn(&mut Graph)) -> Result<Verdict, String> {
    let (mut sources, mut diagnostics) = (Sources::default(), Vec::new());
    let source = RootFile {
        name: "generated.csa".to_owned(),
        text: program.text.clone(),
        folder: None,
    };
    let Some(kernel) = front::kernel(
        &source,
        &FrontOptions::default(),
        &mut sources,
        &mut diagnostics,
    ) else {
        let error = diagnostics
            .iter()
            .find(|diagnostic| diagnostic.is_error())
            .unwrap();
        return Err(format!("refused: {}", render(error, &sources, false)));
    };
    let expected = match eval::run(
        &kernel,
        program.arguments.clone(),
        &Limits {
            steps: MOST_STEPS,
            ..Limits::default()
        },
        1,
    ) {
        Ok(mut finished) => finished.pop(),
        Err(eval::Stop::Exception(exception)) if exception.kind != ExceptionKind::DataRace => None,
        Err(_) => return Ok(Verdict::Unsuitable),
    };
    let run = |way: &str, circuit: Circuit, jitter: Option<u64>| {
        let ended = launch(circuit, program, jitter, Engine::Interpreter);
        ended
            .and_then(|(context, stop)| agrees(&context, stop, expected.as_ref()))
            .map_err(|difference| format!("{way}: {difference}"))
    };
    let graph_at = |level: Level| {
        let compiled = compile(
            Design::Kernel(kernel.clone()),
            &CompileOptions {
                level,
                ..CompileOptions::default()
            },
            &sources,
            false,
        );
        compiled
            .map(|compiled| compiled.graph)
            .map_err(|error| format!("{level:?}: {}", error.message))
    };
    let cramped = |graph: Graph| {
        let mut fabric = Fabric {
            queues: Queues { word: 2, bit: 2 },
            ..Fabric::default()
        };
        fabric.memory.in_flight = 1;
        Circuit::unplaced(graph, fabric, sources.clone(), |_| 0)
    };

    run("-O0", cramped(graph_at(Level::Plain)?), None)?;
    run("-Os", cramped(graph_at(Level::Size)?), Some(1))?;
    let mut graph = graph_at(Level::Speed)?;
    sabotage(&mut graph);
    let roomy = map::unmapped(graph.clone(), Fabric::default(), sources.clone());
    run("optimised", roomy.clone(), None)?;
    run("with jitter", roomy, Some(program.text.len() as u64))?;
    run("with the smallest queues", cramped(graph.clone()), None)?;
    let on = |fabric: Fabric| {
        configure(
            &graph,
            &CompileOptions {
                fabric,
                ..CompileOptions::default()
            },
            &sources,
        )
    };
    let run_placed = |way: &str, configuration: Configuration| {
        let circuit = decode(&configuration.encode()).map_err(|error| error.message)?;
        let [interpreted, compiled] = [Engine::Interpreter, Engine::Jit].map(|engine| {
            let (context, stop) = launch(circuit.clone(), program, None, engine)?;
            agrees(&context, stop.clone(), expected.as_ref())
                .map_err(|difference| format!("{way}: {difference}"))?;
            Ok::<_, String>((stop, context.counters(), context.results().ok()))
        });
        match (interpreted?, compiled?) {
            (interpreted, compiled) if interpreted == compiled => Ok(()),
            (interpreted, compiled) => Err(format!(
                "{way}, the engines differ: {interpreted:?} against {compiled:?}"
            )),
        }
    };
    // Tiles are slow to emulate, so one program in four is enough.
    if let Some(Ok(configuration)) = program
        .text
        .len()
        .is_multiple_of(4)
        .then(|| on(small_tiles(program.text.len())))
    {
        run_placed("on tiles", configuration)?;
    }
    match on(Fabric::default()).or_else(|_| on(Fabric::built_in("large").unwrap())) {
        Ok(configuration) => run_placed("placed and routed", configuration)?,
        Err(error) if error.code == "does-not-fit" => return Ok(Verdict::Unsuitable),
        Err(error) => return Err(format!("mapping: {}", error.message)),
    }
    Ok(if expected.is_some() {
        Verdict::Agreed
    } else {
        Verdict::AllRaised
    })
}

/// 64 tiles of 4 × 4 PEs.
fn small_tiles(luck: usize) -> Fabric {
    let mut fabric = Fabric {
        tiles: Tiles {
            columns: 8,
            rows: 8,
        },
        ..Fabric::default()
    };
    (fabric.memory.ports, fabric.network.credits) = (128, [1, 3, 64][luck % 3]);
    fabric.network.topology = ["torus:8x8", "fat-tree:4^3", "hypercube:6"][luck / 3 % 3]
        .parse()
        .ok();
    fabric
}

fn launch(
    circuit: Circuit,
    program: &Generated,
    jitter: Option<u64>,
    engine: Engine,
) -> Result<(Context, Stop), String> {
    let mut context = Context::launch(
        Arc::new(circuit),
        program.arguments.clone(),
        RunOptions {
            jitter,
            cluster: None,
        },
    )
    .map_err(|error| error.message)?;
    context.set_engine(engine);
    let stop = context.run(MOST_CYCLES);
    Ok((context, stop))
}

/// `expected` is `None` where `eval` raises. A run counts as finished only if the fabric ends clean.
fn agrees(context: &Context, stop: Stop, expected: Option<&Finished>) -> Result<(), String> {
    match (stop, expected) {
        (Stop::Exception(exception), None) if exception.kind != ExceptionKind::MemoryFault => {
            Ok(())
        }
        (Stop::Finished, Some(expected)) => {
            let (result, arguments) = context.results().map_err(|error| error.message)?;
            match arguments
                .iter()
                .zip(&expected.arguments)
                .position(|(got, wanted)| got != wanted)
            {
                Some(position) => Err(format!("argument {position} is left different")),
                None if result != expected.result => Err(format!(
                    "the result is {result:?}, not {:?}",
                    expected.result
                )),
                None => Ok(()),
            }
        }
        (stop, _) => Err(format!(
            "`eval` {}, but the run ends in {stop:?}",
            if expected.is_some() {
                "finishes"
            } else {
                "raises"
            }
        )),
    }
}
