//! Compiles a nest twice, and compares each of its runs with `eval`'s in four ways.
//!
//! | fabric | ways |
//! | --- | --- |
//! | `default`, which has room for many copies | unmapped |
//! | the nest's own | with the smallest queues; placed and routed; the same with jitter |

use std::sync::Arc;

use super::super::campaign::InjectFault;
use super::super::case::{Case, Failure, Source, Supply, catching_panics, with_smallest_queues};
use super::super::way::{Way, compile_for, is_too_large};
use super::nest::{GeneratedNest, MAX_EVAL_STEPS};
use super::signature::SUPPLIED;
use super::tally::Tally;
use crate::api::pipeline::Mapping;
use crate::base::source::Diagnostic;
use crate::machine::fabric::Fabric;
use crate::sim::emulator::Engine;
use crate::sim::host::Stop;

pub fn compare_with_eval(
    nest: &GeneratedNest,
    inject_fault: InjectFault,
    tally: &mut Tally,
) -> Result<(), Failure> {
    catching_panics(|| {
        let source = Source::new(&nest.program.text)?;
        let cases = cases(nest, &source, tally)?;
        let ways = ways(nest, &source, inject_fault, tally)?;
        for case in &cases {
            let mut is_refused = false;
            for way in &ways {
                let outcome =
                    case.check_run(way.name, &way.executable, way.jitter, Engine::Interpreter);
                let run = outcome.map_err(|it| it.noting(&command_line(nest, way, case)))?;
                is_refused |= case.supply.is_some() && run.stop != Stop::Finished;
            }
            tally.refused_runs += u64::from(is_refused);
        }
        if let Some(way) = ways.last()
            && let Some(case) = cases.get(1)
        {
            let outcome = case.check_both_engines(way.name, &way.executable);
            outcome.map_err(|failure| failure.noting(&command_line(nest, way, case)))?;
        }
        Ok(())
    })
}

/// Evaluates each run. Where the program raises and its equivalent does not, values are supplied.
fn cases(nest: &GeneratedNest, source: &Source, tally: &mut Tally) -> Result<Vec<Case>, Failure> {
    let program = &nest.program;
    let equivalent = Source::new(&program.equivalent)?;
    let line_pairs = program.text.lines().zip(program.equivalent.lines());
    let differing = (1..)
        .zip(line_pairs)
        .filter(|(_, (one, other))| one != other);
    let lines: Vec<usize> = differing.map(|(number, _)| number).collect();

    let mut cases = Vec::new();
    for arguments in &nest.runs {
        let Some(mut case) = Case::new(source, arguments, MAX_EVAL_STEPS) else {
            tally.unsuitable_runs += 1;
            continue;
        };
        if case.expected.is_some() {
            tally.finished_runs += 1;
        } else if let Some(serviced) = Case::new(&equivalent, arguments, MAX_EVAL_STEPS)
            && serviced.expected.is_some()
        {
            case.expected = serviced.expected;
            case.printed = serviced.printed;
            case.supply = Some(Supply {
                value: SUPPLIED,
                lines: lines.clone(),
            });
            tally.supplied_runs += 1;
        } else {
            tally.raised_runs += 1;
        }
        cases.push(case);
    }
    Ok(cases)
}

fn ways(
    nest: &GeneratedNest,
    source: &Source,
    inject_fault: InjectFault,
    tally: &mut Tally,
) -> Result<Vec<Way>, Failure> {
    let refused = |error: Diagnostic| Failure::new("compiling", error.message);
    let mut roomy = compile_for(source, &Fabric::default(), Mapping::Unmapped).map_err(refused)?;
    for phase in roomy.phases.values_mut() {
        inject_fault(&mut phase.graph);
    }
    let unmapped = roomy.executable(Fabric::default(), &source.sources);
    let mut ways = vec![Way {
        name: "unmapped",
        executable: Arc::new(unmapped.map_err(refused)?),
        jitter: None,
        flags: "--unmapped".to_owned(),
    }];

    let mut fabric = nest.settings.fabric();
    let mut flags = nest.settings.flags();
    let mut placed = compile_for(source, &fabric, Mapping::Mapped);
    if placed.as_ref().is_err_and(is_too_large) {
        tally.moved_to_default += 1;
        fabric = Fabric::default();
        flags.clear();
        placed = compile_for(source, &fabric, Mapping::Mapped);
    }
    let placed = match placed {
        Err(error) if is_too_large(&error) => return Ok(ways),
        placed => placed.map_err(refused)?,
    };
    tally.count_placed(&placed);

    let graphs = placed.phases.values().map(|phase| phase.graph.clone());
    let tight = with_smallest_queues(graphs, fabric.clone(), source);
    ways.push(Way {
        name: "with the smallest queues",
        executable: Arc::new(tight),
        jitter: None,
        flags: format!("{flags} --unmapped"),
    });
    let executable = Arc::new(
        placed
            .executable(fabric, &source.sources)
            .map_err(refused)?,
    );
    let seed = nest.program.text.len() as u64;
    ways.push(Way {
        name: "with jitter",
        executable: executable.clone(),
        jitter: Some(seed),
        flags: format!("{flags} --jitter {seed}"),
    });
    ways.push(Way {
        name: "placed and routed",
        executable,
        jitter: None,
        flags,
    });
    Ok(ways)
}

fn command_line(nest: &GeneratedNest, way: &Way, case: &Case) -> String {
    let names = nest.program.parameters.iter().map(|it| it.name.as_str());
    way.command_line("nest.csa", names, case)
}
