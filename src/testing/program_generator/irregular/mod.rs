//! Tests the compiler against `eval` on random loops whose addresses or exits depend on data.
//!
//! | step | modules |
//! | --- | --- |
//! | write values and statements | `generator`, `values`, `statements` |
//! | write loops round them | `loops`, `searches`, `cursors`, `rearranging` |
//! | make a test of them | `parameters`, `program` |
//! | run it, and count what it covered | `comparison`, `tally` |
//!
//! `CSA_IRREGULAR` sets how many programs are tried, and `CSA_SEED` the seed of the first.

mod comparison;
mod cursors;
mod generator;
mod loops;
mod parameters;
pub mod program;
mod rearranging;
mod searches;
mod statements;
mod tally;
mod values;

use comparison::compare_with_eval;
use program::generate;

use super::campaign::{Campaign, Written, drop_a_token, seeds_from_environment};

impl From<program::Program> for Written {
    fn from(test: program::Program) -> Written {
        Written {
            recording: test.recording,
            text: test.text,
        }
    }
}

#[test]
fn irregular_loops_agree_with_eval() {
    let campaign = Campaign {
        seeds: seeds_from_environment("CSA_IRREGULAR", 200),
        inject_fault: |_| {},
        shrink_budget: 400,
    };
    let tally = campaign
        .run(generate, compare_with_eval)
        .unwrap_or_else(|report| panic!("{report}"));
    print!("{tally}");

    let count = campaign.seeds.end - campaign.seeds.start;
    if count >= 100 {
        assert!(tally.finished_runs > count, "too few runs finish");
        assert!(tally.raised_runs > 0 && tally.placed > 0);
    }
    if count >= 1000 {
        for (name, &programs) in &tally.operators {
            assert!(programs > 0, "no program tests `{name}`");
        }
    }
}

#[test]
fn one_dropped_dependency_token_is_caught() {
    let campaign = Campaign {
        seeds: 0..300,
        inject_fault: drop_a_token,
        shrink_budget: 0,
    };
    let report = campaign
        .run(generate, compare_with_eval)
        .expect_err("the fault goes unnoticed");
    assert!(
        report.contains("is left different") || report.contains("the result is"),
        "{report}"
    );
}
