//! What a run tells of its phases.

use super::run::Run;

/// One phase of a program, with the time that a run has spent in it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PhaseTotals {
    /// The line of its outermost loop that has the most operators, or else of its first operator.
    pub line: Option<usize>,
    /// How many operators it has.
    pub operators: usize,
    /// How often it has been loaded.
    pub runs: u64,
    /// The cycles of all those runs. Each run includes the change of phase that leads to it.
    pub cycles: u64,
}

impl Run {
    /// The number of the phase that is on the fabric, or on its way there. The first is 0.
    pub fn phase(&self) -> usize {
        self.context.phase().as_u32() as usize
    }

    /// The totals so far of each phase, in order. Their cycles add up to [`Run::cycles`]. For a
    /// cluster, they are those of node 0.
    ///
    /// ```
    /// let source = "fn main(n: i64) -> i64 { loop sum = 0 for i in 0..n { sum + i * i } }";
    /// let mut run = csa::Compiler::new().compile(source)?.launch([10i64.into()])?;
    /// run.finish()?;
    /// let phases = run.phases();
    /// assert_eq!((phases.len(), phases[0].runs), (1, 1));
    /// assert_eq!(phases[0].cycles, run.cycles());
    /// # Ok::<(), csa::Error>(())
    /// ```
    pub fn phases(&self) -> Vec<PhaseTotals> {
        let all_turns = self.context.turns();
        let circuits = self.context.executable().circuits();
        let line_of = self.sources().line_finder();
        let phases = circuits.zip(all_turns.values());
        let totals = phases.map(|(circuit, turns)| PhaseTotals {
            line: circuit.graph.main_span().map(&line_of),
            operators: circuit.graph.operator_count(),
            runs: turns.count,
            cycles: turns.cycles,
        });
        totals.collect()
    }
}
