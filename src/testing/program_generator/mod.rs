//! Holds the whole compiler against `eval` on generated programs.
//!
//! `CSA_PROGRAMS` says how many to try, and `CSA_SEED` the seed of the first.

mod choices;
mod differential;
mod expressions;
mod functions;
mod program;
mod statements;

use choices::{Choices, shrink};
use differential::{Verdict, judge};
use program::generate;

use crate::machine::graph::{Graph, Input};
use crate::machine::operator::{Operator, memory_port};

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect("a number"))
}

/// The verdicts up to the first failure, and that failure with its program, shrunk.
fn search(
    seeds: std::ops::Range<u64>,
    sabotage: fn(&mut Graph),
    tries: usize,
) -> (Vec<Verdict>, Option<String>) {
    let mut verdicts = Vec::new();
    for seed in seeds {
        let (program, choices) = generate(Choices::random(seed));
        let problem = match judge(&program, sabotage) {
            Ok(verdict) => {
                verdicts.push(verdict);
                continue;
            }
            Err(problem) => problem,
        };
        let replay = |choices: &[u32]| generate(Choices::replay(choices)).0;
        let fails_alike = |choices: &[u32]| {
            judge(&replay(choices), sabotage)
                .is_err_and(|other| other.split(':').next() == problem.split(':').next())
        };
        let smallest = replay(&shrink(choices, tries, fails_alike));
        let problem = judge(&smallest, sabotage).unwrap_err();
        let arguments: Vec<String> = smallest
            .arguments
            .iter()
            .map(|data| serde_json::to_string(&crate::io::data::Json(data)).unwrap())
            .collect();
        return (
            verdicts,
            Some(format!(
                "seed {seed}: {problem}\n{}\narguments: {}",
                smallest.text,
                arguments.join(" ")
            )),
        );
    }
    (verdicts, None)
}

#[test]
fn every_way_of_running_agrees_with_eval() {
    let (first, count) = (setting("CSA_SEED", 0), setting("CSA_PROGRAMS", 300));
    let (verdicts, failure) = search(first..first + count, |_| {}, 1500);
    let tally = |wanted: Verdict| {
        verdicts
            .iter()
            .filter(|&&verdict| verdict == wanted)
            .count()
    };
    let [agreed, raised, unsuitable] =
        [Verdict::Agreed, Verdict::AllRaised, Verdict::Unsuitable].map(tally);
    println!(
        "{agreed} programs gave the same values, {raised} raised in every way, {unsuitable} were unsuitable"
    );
    if let Some(failure) = failure {
        panic!("{failure}");
    }
    assert!(
        count < 100 || agreed as u64 > count * 3 / 4,
        "too few programs run to their end"
    );
}

#[test]
fn one_dropped_dependency_token_is_caught() {
    fn drop_a_token(graph: &mut Graph) {
        let waiting = graph.nodes.values_mut().find(|node| {
            let channels = node
                .inputs
                .iter()
                .filter(|input| input.is_channel())
                .count();
            matches!(node.operator, Operator::Memory(memory) if !memory.kind.is_stream())
                && node.inputs[memory_port::AFTER].is_channel()
                && channels > 1
        });
        if let Some(node) = waiting {
            node.inputs[memory_port::AFTER] = Input::Unused;
        }
    }
    let failure = search(0..200, drop_a_token, 40)
        .1
        .expect("the fault goes unnoticed");
    assert!(
        failure.contains("different") || failure.contains("the result is"),
        "{failure}"
    );
}
