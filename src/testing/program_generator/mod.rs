//! Tests the whole compiler against `eval` on random programs.
//!
//! | step | module |
//! | --- | --- |
//! | make random choices, and record them | `choices` |
//! | turn the choices into a program | `program` |
//! | run the program in every way, and compare | `differential`, `case` |
//! | on a failure, edit the recording until the program is small | `campaign`, `shrink` |
//!
//! The grammar's rules are methods of `generator::Generator`. They are in `statements`, `loops`,
//! `ranges`, `arrays`, `accesses`, `expressions`, `functions` and `text`.
//!
//! `CSA_PROGRAMS` sets how many programs are tried, and `CSA_SEED` the seed of the first.
//!
//! `in_phases` runs the same programs on a fabric that is too small for most of them.
//! `nests` generates regular loop nests instead, and `irregular` loops whose addresses or exits
//! depend on data. Both use `choices`, `case`, `way` and `campaign`.

mod accesses;
mod arrays;
pub mod campaign;
mod case;
pub mod choices;
mod differential;
mod expressions;
mod functions;
mod generator;
mod in_phases;
pub mod irregular;
mod loops;
pub mod nests;
pub mod program;
mod ranges;
mod scope;
mod shrink;
mod statements;
mod text;
mod way;

use campaign::{Campaign, drop_a_token, seeds_from_environment};
use case::Failure;
use choices::Choices;
use differential::{Verdict, compare_with_eval, describe};
use program::{GeneratedProgram, generate};

/// How many programs had each verdict.
#[derive(Debug, Default)]
struct Tally {
    agreed: u64,
    raised: u64,
    unsuitable: u64,
}

/// Stops at the first failure, and returns a report with the shrunk program.
fn run(campaign: &Campaign) -> Result<Tally, String> {
    let mut tally = Tally::default();
    for seed in campaign.seeds.clone() {
        let program = generate(Choices::random(seed));
        match compare_with_eval(&program, campaign.inject_fault) {
            Ok(Verdict::Agreed) => tally.agreed += 1,
            Ok(Verdict::AllRaised) => tally.raised += 1,
            Ok(Verdict::Unsuitable) => tally.unsuitable += 1,
            Err(failure) => {
                let report = shrink_and_describe(campaign, program, &failure);
                return Err(format!("seed {seed}: {report}"));
            }
        }
    }
    Ok(tally)
}

fn shrink_and_describe(
    campaign: &Campaign,
    program: GeneratedProgram,
    failure: &Failure,
) -> String {
    let check = |choices| compare_with_eval(&generate(choices), campaign.inject_fault).err();
    describe(
        &campaign.shrink(program.recording, failure, check),
        generate,
    )
}

#[test]
fn every_way_of_running_agrees_with_eval() {
    let campaign = Campaign {
        seeds: seeds_from_environment("CSA_PROGRAMS", 300),
        inject_fault: |_| {},
        shrink_budget: 1500,
    };
    let tally = run(&campaign).unwrap_or_else(|report| panic!("{report}"));
    println!(
        "{} programs gave the same values, {} raised in every way, {} were unsuitable",
        tally.agreed, tally.raised, tally.unsuitable
    );
    let count = campaign.seeds.end - campaign.seeds.start;
    assert!(
        count < 100 || tally.agreed > count * 3 / 4,
        "too few programs run to their end"
    );
}

#[test]
fn one_dropped_dependency_token_is_caught() {
    let campaign = Campaign {
        seeds: 0..200,
        inject_fault: drop_a_token,
        shrink_budget: 40,
    };
    let report = run(&campaign).expect_err("the fault goes unnoticed");
    assert!(
        report.contains("different") || report.contains("the result is"),
        "{report}"
    );
}
