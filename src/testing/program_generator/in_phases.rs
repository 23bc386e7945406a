//! Runs generated programs on the fabric `small`, where most of them need several phases.
//!
//! `CSA_PHASED_PROGRAMS` sets how many programs are tried.

use std::sync::Arc;

use super::campaign::{Campaign, seeds_from_environment};
use super::case::{Case, Failure, Source, catching_panics, with_smallest_queues};
use super::choices::Choices;
use super::differential::{MAX_EVAL_STEPS, describe};
use super::program::{GeneratedProgram, generate_at_least};
use crate::api::pipeline::{CompileOptions, Compiled, Mapping};
use crate::ir::Level;
use crate::machine::fabric::Fabric;
use crate::sim::emulator::Engine;

/// Shorter programs seldom outgrow the fabric.
const LEAST_STATEMENTS: usize = 8;

fn generate(choices: Choices) -> GeneratedProgram {
    generate_at_least(LEAST_STATEMENTS, choices)
}

/// Returns the number of phases when optimised, or `None` if `eval` cannot judge the program.
fn compare_on_small(program: &GeneratedProgram) -> Result<Option<usize>, Failure> {
    catching_panics(|| {
        let source = Source::new(&program.text)?;
        let Some(case) = Case::new(&source, &program.arguments, MAX_EVAL_STEPS) else {
            return Ok(None);
        };
        // The settings vary with the program and take no choices, so a replay repeats them.
        let variant = program.text.len();

        let level = [Level::Plain, Level::Size][variant % 2];
        let unmapped = compile(&source, level, Mapping::Unmapped)?;
        let graphs = unmapped.phases.into_iter().map(|(_, phase)| phase.graph);
        let tight = Arc::new(with_smallest_queues(graphs, small(), &source));
        let jitter = Some(variant as u64);
        case.check_run(&format!("{level:?}"), &tight, jitter, Engine::Interpreter)?;

        let way = "placed and routed";
        let placed = compile(&source, Level::Speed, Mapping::Mapped)?;
        let phases = placed.phases.len();
        let executable = placed.executable(small(), &source.sources);
        let executable = Arc::new(executable.map_err(|error| Failure::new(way, error.message))?);
        // Generating code for every phase takes most of the time.
        if variant.is_multiple_of(8) {
            case.check_both_engines(way, &executable)?;
        } else {
            case.check_run(way, &executable, None, Engine::Interpreter)?;
        }
        Ok(Some(phases))
    })
}

fn small() -> Fabric {
    Fabric::built_in("small").unwrap()
}

fn compile(source: &Source, level: Level, mapping: Mapping) -> Result<Compiled, Failure> {
    let options = CompileOptions {
        fabric: small(),
        level,
        ..CompileOptions::default()
    };
    let compiled = source.compile(&options, mapping);
    compiled.map_err(|error| Failure::new(&format!("compiling at {level:?}"), error.message))
}

#[test]
fn programs_in_phases_agree_with_eval() {
    let campaign = Campaign {
        seeds: seeds_from_environment("CSA_PHASED_PROGRAMS", 150),
        inject_fault: |_| {},
        shrink_budget: 600,
    };
    let mut phase_counts = Vec::new();
    for seed in campaign.seeds.clone() {
        let program = generate(Choices::random(seed));
        match compare_on_small(&program) {
            Ok(phases) => phase_counts.extend(phases),
            Err(failure) => {
                let check = |choices| compare_on_small(&generate(choices)).err();
                let shrunk = campaign.shrink(program.recording, &failure, check);
                panic!("seed {seed}: {}", describe(&shrunk, generate));
            }
        }
    }

    let agreed = phase_counts.len();
    let in_several = phase_counts.iter().filter(|&&phases| phases > 1).count();
    let most = phase_counts.iter().max().unwrap_or(&0);
    println!("{agreed} programs agreed; {in_several} had several phases, and one had {most}");
    assert!(
        agreed < 100 || in_several > agreed / 2,
        "too few programs are split"
    );
}
