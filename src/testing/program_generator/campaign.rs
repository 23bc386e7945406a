//! What the three generators share: their seeds, shrinking, and a fault to inject.

use std::ops::Range;

use super::case::Failure;
use super::choices::Choices;
use super::shrink::shrink;
use crate::machine::graph::{Graph, Input, NodeData};
use crate::machine::operator::{Operator, memory_port};

/// Damages the optimised graph, to show that the comparison can notice a compiler's fault.
pub type InjectFault = fn(&mut Graph);

pub struct Campaign {
    pub seeds: Range<u64>,
    pub inject_fault: InjectFault,
    pub shrink_budget: usize,
}

/// The smallest test that was found to fail.
pub struct Shrunk {
    pub recording: Vec<u32>,
    pub failure: Failure,
}

/// A generated test: the choices that made it, and its source.
pub struct Written {
    pub recording: Vec<u32>,
    pub text: String,
}

impl Campaign {
    /// Tries each seed, and returns what `compare` has counted. At the first failure it stops, and
    /// returns a report with the shrunk test.
    pub fn run<Test: Into<Written>, Tally: Default>(
        &self,
        generate: fn(Choices) -> Test,
        compare: fn(&Test, InjectFault, &mut Tally) -> Result<(), Failure>,
    ) -> Result<Tally, String> {
        let mut tally = Tally::default();
        for seed in self.seeds.clone() {
            let test = generate(Choices::random(seed));
            if let Err(failure) = compare(&test, self.inject_fault, &mut tally) {
                let check = |choices| {
                    compare(&generate(choices), self.inject_fault, &mut Tally::default()).err()
                };
                let shrunk = self.shrink(test.into().recording, &failure, check);
                let smallest: Written = generate(Choices::replay(&shrunk.recording)).into();
                return Err(format!(
                    "seed {seed}: {}\n{}",
                    shrunk.failure, smallest.text
                ));
            }
        }
        Ok(tally)
    }

    /// `check` generates a test from some choices, runs it, and returns its failure.
    pub fn shrink(
        &self,
        recording: Vec<u32>,
        failure: &Failure,
        check: impl Fn(Choices) -> Option<Failure>,
    ) -> Shrunk {
        let replay = |recording: &[u32]| check(Choices::replay(recording));
        let fails_alike =
            |recording: &[u32]| replay(recording).is_some_and(|it| it.way == failure.way);
        let recording = shrink(recording, self.shrink_budget, fails_alike);
        let failure = replay(&recording).expect("a replay repeats the failure");
        Shrunk { recording, failure }
    }
}

/// The seeds start at `CSA_SEED`, and the variable `count_name` says how many there are.
pub fn seeds_from_environment(count_name: &str, default_count: u64) -> Range<u64> {
    let first = number_from_environment("CSA_SEED", 0);
    first..first + number_from_environment(count_name, default_count)
}

fn number_from_environment(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect("a number"))
}

/// Lets one access go without waiting for its dependency token.
pub fn drop_a_token(graph: &mut Graph) {
    if let Some(node) = graph.nodes.values_mut().find(|it| can_lose_its_token(it)) {
        node.inputs[memory_port::AFTER] = Input::Unused;
    }
}

/// The access must have another channel too, or nothing would set its rate any more.
fn can_lose_its_token(node: &NodeData) -> bool {
    let channels = node.inputs.iter().filter(|input| input.is_channel());
    matches!(node.operator, Operator::Memory(memory) if !memory.kind.is_stream())
        && node.inputs[memory_port::AFTER].is_channel()
        && channels.count() > 1
}
