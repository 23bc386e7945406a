//! Compares each run of a program with `eval`'s in several ways.
//!
//! | compiled for | ways |
//! | --- | --- |
//! | `default` | unmapped; the same with jitter; with the smallest queues of both kinds |
//! | a fabric with few resources, now and then | unmapped |
//! | `default`, `small` or `tiled`, now and then | placed and routed, under both engines |

use std::sync::Arc;

use super::super::campaign::InjectFault;
use super::super::case::{Case, Failure, Source, catching_panics, without_slack};
use super::super::way::{Settings, Way, compile_for, is_too_large};
use super::program::Program;
use super::tally::Tally;
use crate::api::pipeline::Mapping;
use crate::base::source::Diagnostic;
use crate::machine::fabric::Fabric;
use crate::sim::emulator::Engine;

const MAX_EVAL_STEPS: u64 = 100_000;

pub fn compare_with_eval(
    program: &Program,
    inject_fault: InjectFault,
    tally: &mut Tally,
) -> Result<(), Failure> {
    catching_panics(|| {
        let source = Source::new(&program.text)?;
        let mut ways = ways_on_default(program, &source, inject_fault, tally).map_err(refused)?;
        if let Some(settings) = &program.scarce {
            ways.extend(way_on(settings, &source, Mapping::Unmapped)?);
        }
        let mut placed = None;
        if let Some(settings) = &program.placed {
            placed = way_on(settings, &source, Mapping::Mapped)?;
        }
        tally.placed += u64::from(placed.is_some());

        for arguments in &program.runs {
            let Some(case) = Case::new(&source, arguments, MAX_EVAL_STEPS) else {
                tally.unsuitable_runs += 1;
                continue;
            };
            match case.expected {
                Some(_) => tally.finished_runs += 1,
                None => tally.raised_runs += 1,
            }
            let with_command = |failure: Failure, way: &Way| {
                let names = program.parameters.iter().copied();
                failure.noting(&way.command_line("irregular.csa", names, &case))
            };
            for way in &ways {
                let outcome =
                    case.check_run(way.name, &way.executable, way.jitter, Engine::Interpreter);
                outcome.map_err(|failure| with_command(failure, way))?;
            }
            if let Some(way) = &placed {
                let outcome = case.check_both_engines(way.name, &way.executable);
                outcome.map_err(|failure| with_command(failure, way))?;
            }
        }
        Ok(())
    })
}

fn refused(error: Diagnostic) -> Failure {
    Failure::new("compiling", error.message)
}

fn ways_on_default(
    program: &Program,
    source: &Source,
    inject_fault: InjectFault,
    tally: &mut Tally,
) -> Result<Vec<Way>, Diagnostic> {
    let mut compiled = compile_for(source, &Fabric::default(), Mapping::Unmapped)?;
    tally.count_operators(&compiled);
    for phase in compiled.phases.values_mut() {
        inject_fault(&mut phase.graph);
    }
    let graphs = compiled.phases.values().map(|phase| phase.graph.clone());
    let tight = Way {
        name: "with the smallest queues",
        executable: Arc::new(without_slack(graphs, &program.tight.fabric(), source)),
        jitter: None,
        flags: format!("--unmapped {}", program.tight.flags()),
    };
    let unmapped = Way {
        name: "unmapped",
        executable: Arc::new(compiled.executable(Fabric::default(), &source.sources)?),
        jitter: None,
        flags: "--unmapped".to_owned(),
    };
    let jittered = Way {
        name: "with jitter",
        executable: unmapped.executable.clone(),
        jitter: Some(program.jitter),
        flags: format!("--unmapped --jitter {}", program.jitter),
    };
    Ok(vec![unmapped, jittered, tight])
}

/// Returns `None` if the program is too large for the fabric.
fn way_on(settings: &Settings, source: &Source, mapping: Mapping) -> Result<Option<Way>, Failure> {
    let (name, flags) = match mapping {
        Mapping::Unmapped => (
            "with few resources",
            format!("--unmapped {}", settings.flags()),
        ),
        _ => ("placed and routed", settings.flags()),
    };
    let fabric = settings.fabric();
    let compiled = compile_for(source, &fabric, mapping);
    match compiled.and_then(|it| it.executable(fabric, &source.sources)) {
        Ok(executable) => Ok(Some(Way {
            name,
            executable: Arc::new(executable),
            jitter: None,
            flags,
        })),
        Err(error) if is_too_large(&error) => Ok(None),
        Err(error) => Err(refused(error).noting(&flags)),
    }
}
