//! Profiles: where the cycles of a run went.

use std::fmt;

use super::iterations::first_arguments;
use super::run::Run;
use crate::io::report;
use crate::sim::host::WindowPlan;

/// Where the cycles of a run went. It displays as `csa run --profile` prints it.
///
/// ```
/// let source = "fn main(a: [f64]) -> f64 { loop sum = 0.0 for x in a { sum + x } }";
/// let mut run = csa::Compiler::new().compile(source)?.launch([vec![1.0; 100].into()])?;
/// run.start_profile();
/// run.finish()?;
/// let profile = run.profile().expect("it was started");
/// assert_eq!(profile.cycles(), run.cycles());
/// assert_eq!(profile.loops()[0].iterations, 100);
/// # Ok::<(), csa::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Profile {
    cycles: u64,
    loops: Vec<LoopProfile>,
    phases: Vec<PhaseProfile>,
    lines: Vec<String>,
    json: serde_json::Value,
}

/// The figures of one loop of the source, summed over all its copies on the fabric.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LoopProfile {
    /// The file that holds the loop.
    pub file: String,
    /// Its line, counted from 1.
    pub line: usize,
    /// Its column in characters, counted from 1.
    pub column: usize,
    /// How many iterations it ran, as the source has them. It is 0 unless `is_counted`.
    pub iterations: u64,
    /// Whether its iterations are known. In a part of a run they are not, if the compiler has
    /// reshaped the loop.
    pub is_counted: bool,
    /// How often it was started. That is known only for the whole of a run.
    pub runs: Option<u64>,
    /// The cycles in which it was working, those of its inner loops included.
    pub cycles: u64,
    /// The phases in which it spent those cycles, as positions in [`Profile::phases`].
    pub phases: Vec<usize>,
    /// What keeps it from running faster. This is for people, and its wording may change.
    pub limit: String,
}

/// The figures of one phase. Unlike those of [`Run::phases`], they cover only the profile's cycles.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PhaseProfile {
    /// The line of its outermost loop that has the most operators, or else of its first operator.
    pub line: Option<usize>,
    /// How many operators it has, buffers aside.
    pub operators: usize,
    /// How often it had the fabric.
    pub runs: u64,
    /// The cycles in which it had the fabric.
    pub cycles: u64,
    /// Those of the cycles that went into the change of phase, until it was wholly configured.
    pub configuring: u64,
}

impl Profile {
    /// How many cycles it covers.
    pub fn cycles(&self) -> u64 {
        self.cycles
    }

    /// The loops, in the order of the source.
    pub fn loops(&self) -> &[LoopProfile] {
        &self.loops
    }

    /// The phases, in the order of their numbers. A program that is not split has one.
    pub fn phases(&self) -> &[PhaseProfile] {
        &self.phases
    }

    /// All its figures, those for PEs, memory, area and energy too, as the JSON object that
    /// `csa run --profile --json` gives under the key `profile`.
    pub fn to_json(&self) -> String {
        self.json.to_string()
    }

    pub(crate) fn json_value(&self) -> &serde_json::Value {
        &self.json
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.lines.join("\n"))
    }
}

impl Run {
    /// Starts a profile of the cycles to come, and drops any earlier one.
    ///
    /// The run then uses the interpreter. That is slower, but changes no cycle and no result. In a
    /// cluster, the profile covers node 0. Before the first firing, this also copies the arguments,
    /// so that the loops can be counted by an evaluation once the run has finished.
    pub fn start_profile(&mut self) {
        // Only the report page needs the single firings of a range of cycles.
        self.observe(WindowPlan::default());
    }

    /// Starts a profile that keeps the firings that `plan` asks for.
    pub(crate) fn observe(&mut self, plan: WindowPlan) {
        self.context.observe(plan);
        self.first_arguments = first_arguments(&self.context);
    }

    /// The profile since [`Run::start_profile`], or `None` if that was not called.
    pub fn profile(&self) -> Option<Profile> {
        let observation = self.context.observation()?;
        let profile = report::profile(&self.context, observation, self.evaluate_loops());
        let loops = profile.loops.iter().map(|row| LoopProfile {
            file: row.position.file.clone(),
            line: row.position.line,
            column: row.position.column,
            iterations: row.count.iterations.unwrap_or(0),
            is_counted: row.count.iterations.is_some(),
            runs: row.count.runs,
            cycles: row.cycles,
            phases: row.phases.iter().map(|it| it.as_u32() as usize).collect(),
            limit: row.limit.clone(),
        });
        let phases = profile.phases.values().map(|row| PhaseProfile {
            line: row.position.as_ref().map(|it| it.line),
            operators: row.operators,
            runs: row.runs,
            cycles: row.time.cycles,
            configuring: row.time.configuring,
        });
        Some(Profile {
            cycles: profile.cycles,
            loops: loops.collect(),
            phases: phases.collect(),
            lines: profile.lines(),
            json: profile.to_json(),
        })
    }
}
