//! Tests the whole compiler against `eval` on random programs.
//!
//! | step | module |
//! | --- | --- |
//! | make random choices, and record them | `choices` |
//! | turn the choices into a program | `program` |
//! | run the program in every way, and compare | `differential` |
//! | on a failure, edit the recording until the program is small | `shrink` |
//!
//! The grammar's rules are methods of `generator::Generator`. They are in `statements`, `loops`,
//! `ranges`, `arrays`, `accesses`, `expressions` and `functions`.
//!
//! `CSA_PROGRAMS` sets how many programs are tried, and `CSA_SEED` the seed of the first.

mod accesses;
mod arrays;
mod choices;
mod differential;
mod expressions;
mod functions;
mod generator;
mod loops;
mod program;
mod ranges;
mod scope;
mod shrink;
mod statements;

use std::ops::Range;

use choices::Choices;
use differential::{Failure, InjectFault, Verdict, compare_with_eval};
use program::{GeneratedProgram, generate};
use shrink::shrink;

use crate::io::data::Json;
use crate::machine::graph::{Graph, Input, NodeData};
use crate::machine::operator::{Operator, memory_port};

/// How many programs had each verdict.
#[derive(Debug, Default)]
struct Tally {
    agreed: u64,
    raised: u64,
    unsuitable: u64,
}

struct Campaign {
    seeds: Range<u64>,
    inject_fault: InjectFault,
    shrink_budget: usize,
}

impl Campaign {
    /// Stops at the first failure, and returns a report with the shrunk program.
    fn run(&self) -> Result<Tally, String> {
        let mut tally = Tally::default();
        for seed in self.seeds.clone() {
            let program = generate(Choices::random(seed));
            match compare_with_eval(&program, self.inject_fault) {
                Ok(Verdict::Agreed) => tally.agreed += 1,
                Ok(Verdict::AllRaised) => tally.raised += 1,
                Ok(Verdict::Unsuitable) => tally.unsuitable += 1,
                Err(failure) => {
                    let report = self.shrink_and_describe(program, &failure);
                    return Err(format!("seed {seed}: {report}"));
                }
            }
        }
        Ok(tally)
    }

    fn shrink_and_describe(&self, program: GeneratedProgram, failure: &Failure) -> String {
        let fails_alike = |recording: &[u32]| {
            let program = generate(Choices::replay(recording));
            compare_with_eval(&program, self.inject_fault).is_err_and(|it| it.way == failure.way)
        };
        let recording = shrink(program.recording, self.shrink_budget, fails_alike);
        let smallest = generate(Choices::replay(&recording));
        let failure = compare_with_eval(&smallest, self.inject_fault).unwrap_err();
        let as_json = |argument| serde_json::to_string(&Json(argument)).unwrap();
        let arguments: Vec<String> = smallest.arguments.iter().map(as_json).collect();
        format!(
            "{failure}\n{}\narguments: {}",
            smallest.text,
            arguments.join(" ")
        )
    }
}

fn number_from_environment(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect("a number"))
}

#[test]
fn every_way_of_running_agrees_with_eval() {
    let first = number_from_environment("CSA_SEED", 0);
    let count = number_from_environment("CSA_PROGRAMS", 300);
    let campaign = Campaign {
        seeds: first..first + count,
        inject_fault: |_| {},
        shrink_budget: 1500,
    };
    let tally = campaign.run().unwrap_or_else(|report| panic!("{report}"));
    println!(
        "{} programs gave the same values, {} raised in every way, {} were unsuitable",
        tally.agreed, tally.raised, tally.unsuitable
    );
    assert!(
        count < 100 || tally.agreed > count * 3 / 4,
        "too few programs run to their end"
    );
}

#[test]
fn one_dropped_dependency_token_is_caught() {
    /// The access must have another channel too, or nothing would set its rate any more.
    fn can_lose_its_token(node: &NodeData) -> bool {
        let channels = node.inputs.iter().filter(|input| input.is_channel());
        matches!(node.operator, Operator::Memory(memory) if !memory.kind.is_stream())
            && node.inputs[memory_port::AFTER].is_channel()
            && channels.count() > 1
    }
    fn drop_a_token(graph: &mut Graph) {
        if let Some(node) = graph.nodes.values_mut().find(|it| can_lose_its_token(it)) {
            node.inputs[memory_port::AFTER] = Input::Unused;
        }
    }
    let campaign = Campaign {
        seeds: 0..200,
        inject_fault: drop_a_token,
        shrink_budget: 40,
    };
    let report = campaign.run().expect_err("the fault goes unnoticed");
    assert!(
        report.contains("different") || report.contains("the result is"),
        "{report}"
    );
}
