//! Finds how many iterations each loop of the source has run.
//!
//! An evaluation of the program gives the counts of a whole run. Without one, a loop's count is the
//! sum over its copies of their iterations times their weights. If a copy has no weight, or the
//! loop is dissolved somewhere, its count is unknown. It is never estimated.

use cranelift_entity::{PrimaryMap, SecondaryMap};

use super::measured::Measurements;
use crate::base::source::{LoopCount, SourceLoop};

/// The counts that `eval` gives for the arguments of a run.
pub struct Evaluation {
    /// It has every loop of the source, but no recursion.
    pub counts: PrimaryMap<SourceLoop, LoopCount>,
    /// The run may have taken another course, because of the order of atomics or `--fast-math`.
    pub may_differ: bool,
}

/// Why there is no evaluation that stands for the run.
#[derive(Clone, Copy)]
pub enum NoEvaluation {
    PartOfRun,
    SuppliedValues,
    NoSource,
    Failed,
    Differs,
}

impl NoEvaluation {
    pub fn words(self) -> &'static str {
        match self {
            NoEvaluation::PartOfRun => "the profile covers only a part of a run",
            NoEvaluation::SuppliedValues => "`eval` takes no supplied values",
            NoEvaluation::NoSource => "the program cannot be rebuilt from this file",
            NoEvaluation::Failed => "`eval` does not reach the end of this program",
            NoEvaluation::Differs => "the run took another course than `eval` does",
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Count {
    pub iterations: Option<u64>,
    /// How often the loop was started. Only an evaluation knows that.
    pub runs: Option<u64>,
}

pub struct Counts {
    pub loops: SecondaryMap<SourceLoop, Count>,
    pub no_evaluation: Option<NoEvaluation>,
}

pub fn count(measurements: &Measurements, evaluation: Result<Evaluation, NoEvaluation>) -> Counts {
    let mut loops: SecondaryMap<SourceLoop, Count> = SecondaryMap::new();
    for source in measurements.map().loops.keys() {
        loops[source].iterations = count_on_fabric(measurements, source);
    }
    let no_evaluation = match evaluation {
        Ok(evaluation) if evaluation.may_differ && disagree(&loops, &evaluation) => {
            Some(NoEvaluation::Differs)
        }
        Ok(evaluation) => {
            for (source, count) in &evaluation.counts {
                loops[source] = Count {
                    iterations: Some(count.iterations),
                    runs: Some(count.runs),
                };
            }
            None
        }
        Err(reason) => Some(reason),
    };
    Counts {
        loops,
        no_evaluation,
    }
}

fn disagree(measured: &SecondaryMap<SourceLoop, Count>, evaluation: &Evaluation) -> bool {
    evaluation.counts.iter().any(|(source, count)| {
        let iterations = measured[source].iterations;
        iterations.is_some_and(|iterations| iterations != count.iterations)
    })
}

fn count_on_fabric(measurements: &Measurements, source: SourceLoop) -> Option<u64> {
    let copies: Vec<_> = measurements.copies(source).collect();
    if measurements.map().loops[source].is_dissolved || copies.is_empty() {
        return None;
    }
    let mut iterations: u64 = 0;
    for copy in copies {
        let weight = u64::from(copy.weight()?);
        let counted = copy.iterations();
        iterations = iterations.checked_add(weight.checked_mul(counted)?)?;
    }
    Some(iterations)
}
