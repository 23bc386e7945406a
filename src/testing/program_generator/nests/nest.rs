//! Generates a whole test: a program of one or two nests, a fabric, and several runs.

use super::super::choices::Choices;
use super::super::way::Settings;
use super::arguments::{Plan, arguments};
use super::fabrics::pick_settings;
use super::generator::Generator;
use super::promises::{false_promises, without_promises};
use super::signature::Program;
use crate::base::value::Data;
use crate::testing::program_generator::text::{lines_to_print_after, with_prints};

/// Far more steps than a planned run takes. Only an extreme bound reaches it.
pub const MAX_EVAL_STEPS: u64 = 1_000_000;

pub struct GeneratedNest {
    pub program: Program,
    pub settings: Settings,
    /// The arguments of each run.
    pub runs: Vec<Vec<Data>>,
    /// The choices that were made. Replaying them gives the same test.
    pub recording: Vec<u32>,
}

pub fn generate(mut choices: Choices) -> GeneratedNest {
    let settings = pick_settings(&mut choices);
    let plans = Plan::for_each_run(&mut choices);
    let mut generator = Generator::new(choices);
    let mut nests = generator.nest();
    if generator.adds(8) {
        nests += &generator.nest();
    }
    let mut program = generator.program(&nests);
    let runs = plans
        .iter()
        .filter_map(|plan| arguments(&generator, &program, plan));
    let runs: Vec<Vec<Data>> = runs.collect();

    // The equivalent program runs on past a fault, so it shows more races.
    let racing = false_promises(&program.equivalent, &runs, MAX_EVAL_STEPS);
    program.text = without_promises(&program.text, &racing);
    program.equivalent = without_promises(&program.equivalent, &racing);
    let printing = lines_to_print_after(&program.text, &mut generator.choices);
    program.text = with_prints(&program.text, &printing);
    program.equivalent = with_prints(&program.equivalent, &printing);
    GeneratedNest {
        program,
        settings,
        runs,
        recording: generator.choices.recording,
    }
}
