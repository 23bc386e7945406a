//! Counts what a campaign has covered.

use std::collections::BTreeMap;
use std::fmt;

use crate::api::pipeline::Compiled;
use crate::ir::Transformation;

#[derive(Debug, Default)]
pub struct Tally {
    /// The nests that were placed and routed.
    pub placed: u64,
    /// The nests that were too large for their own fabric.
    pub moved_to_default: u64,
    pub finished_runs: u64,
    pub raised_runs: u64,
    /// The runs that raised, and were to finish with supplied values.
    pub supplied_runs: u64,
    /// Those of them in which a check had no load to give the value to.
    pub refused_runs: u64,
    /// The runs that `eval` could not finish in time.
    pub unsuitable_runs: u64,
    /// For each transformation, the placed nests in which it fired.
    pub transformations: BTreeMap<String, u64>,
}

impl Tally {
    pub fn count_placed(&mut self, compiled: &Compiled) {
        self.placed += 1;
        for (name, has_fired) in transformations(compiled) {
            *self.transformations.entry(name).or_default() += u64::from(has_fired);
        }
    }
}

/// Names every transformation that is counted, and says whether it fired in this compilation.
fn transformations(compiled: &Compiled) -> Vec<(String, bool)> {
    let outcome = |transformation: Transformation| {
        let mut remarks = compiled.remarks.iter();
        let has_fired = remarks.any(|it| it.transformation == Some(transformation));
        (format!("{transformation:?}"), has_fired)
    };
    Transformation::AFFINE.map(outcome).into()
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(
            f,
            "{} nests were placed and routed; {} were too large for their own fabric",
            self.placed, self.moved_to_default
        )?;
        writeln!(
            f,
            "{} runs finished, {} raised, and {} were unsuitable",
            self.finished_runs, self.raised_runs, self.unsuitable_runs
        )?;
        writeln!(
            f,
            "{} more were supplied with values, of which {} refused one",
            self.supplied_runs, self.refused_runs
        )?;
        let mut counts = self.transformations.iter();
        counts.try_for_each(|(name, count)| writeln!(f, "{count:>8} {name}"))
    }
}
