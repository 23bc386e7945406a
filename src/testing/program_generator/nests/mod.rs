//! Tests the optimiser against `eval` on random loop nests.
//!
//! The programs of the parent module use the whole language, but few of their loops are regular
//! enough to be transformed. These have affine bounds and subscripts, and arrays that just fit.
//!
//! | step | modules |
//! | --- | --- |
//! | describe iterations and arrays | `affine`, `domain`, `storage` |
//! | write the nests | `generator`, `accesses`, `loops`, `values`, `statements`, `kernels` |
//! | make a test of them | `signature`, `arguments`, `fabrics`, `promises`, `nest` |
//! | run it, and count what it covered | `comparison`, `tally` |
//!
//! `CSA_NESTS` sets how many nests are tried, and `CSA_SEED` the seed of the first.

mod accesses;
mod affine;
mod arguments;
mod comparison;
mod domain;
mod fabrics;
mod generator;
mod imperfect;
mod kernels;
mod loops;
pub mod nest;
mod promises;
mod signature;
mod statements;
mod storage;
mod tally;
mod values;

use comparison::compare_with_eval;
use nest::generate;

use super::campaign::{Campaign, Written, drop_a_token, seeds_from_environment};

impl From<nest::GeneratedNest> for Written {
    fn from(test: nest::GeneratedNest) -> Written {
        Written {
            recording: test.recording,
            text: test.program.text,
        }
    }
}

#[test]
fn every_nest_agrees_with_eval() {
    let campaign = Campaign {
        seeds: seeds_from_environment("CSA_NESTS", 300),
        inject_fault: |_| {},
        shrink_budget: 400,
    };
    let tally = campaign
        .run(generate, compare_with_eval)
        .unwrap_or_else(|report| panic!("{report}"));
    print!("{tally}");

    let count = campaign.seeds.end - campaign.seeds.start;
    if count >= 100 {
        assert!(tally.placed > count * 9 / 10, "too few nests fit");
        assert!(tally.finished_runs > count * 3, "too few runs finish");
        assert!(tally.raised_runs > 0 && tally.supplied_runs > 0);
    }
    if count >= 1000 {
        assert!(
            tally.refused_runs < tally.supplied_runs / 4,
            "too many values are refused"
        );
        for (name, &nests) in &tally.transformations {
            assert!(nests > 0, "no nest tests `{name}`");
        }
    }
}

#[test]
fn one_dropped_dependency_token_is_caught() {
    let campaign = Campaign {
        seeds: 0..100,
        inject_fault: drop_a_token,
        shrink_budget: 5,
    };
    let report = campaign
        .run(generate, compare_with_eval)
        .expect_err("the fault goes unnoticed");
    assert!(report.contains("is left different"), "{report}");
}
