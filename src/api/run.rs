//! A run, and the services around it.

use std::fmt;
use std::io::Write;
use std::num::NonZeroU64;
use std::path::Path;

use super::{Error, Exception, Switches, Value};
use crate::base::source::Diagnostic;
use crate::base::value::Data;
use crate::io::data::{read_binary, replace_file};
use crate::sim::host::{self, Context, Sharing};

/// Why a run has stopped.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Stop {
    /// It has its result.
    Finished,
    /// It has run the cycles that were asked for, and can go on.
    Paused,
    /// An operator has halted. The run stays there until it is given a value, and can be extracted.
    Exception(Exception),
    /// Nothing can fire. The text names the operators that wait on each other.
    Deadlock(String),
}

/// What a handler does about an exception.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Action {
    /// Stop at it. The run can then be extracted, supplied or dropped.
    Abort,
    /// Go on with this value, as [`Run::supply`] does.
    Supply(Value),
}

/// One execution of a configuration, with its memory.
pub struct Run(pub(super) Context);

impl Run {
    /// Chooses the engine for the cycles to come. It changes only how long they take the host.
    pub fn set_engine(&mut self, engine: crate::Engine) {
        self.0.set_engine(engine);
    }

    /// Runs so many cycles, or fewer if it stops. Any series of steps comes to the same as one long one.
    pub fn step(&mut self, cycles: u64) -> Stop {
        let stop = self.0.run_for(cycles);
        self.describe(stop)
    }

    /// Steps, and asks `handler` at each exception. It fails, and stays at the exception, if a value is refused.
    ///
    /// ```
    /// use csa::{Action, Compiler, Stop};
    ///
    /// let source = "fn main(a: [i64]) -> i64 { loop sum = 0 for x in a { sum + 60 / x } }";
    /// let mut run = Compiler::new().compile(source)?.launch([vec![2i64, 0, 3].into()])?;
    /// let stop = run.step_with(u64::MAX, |exception| match exception.kind() {
    ///     "divide-by-zero" => Action::Supply(1000.into()),
    ///     _ => Action::Abort,
    /// })?;
    /// assert_eq!((stop, run.finish()?.scalar::<i64>()), (Stop::Finished, Some(1050)));
    /// # Ok::<(), csa::Error>(())
    /// ```
    pub fn step_with(
        &mut self,
        cycles: u64,
        mut handler: impl FnMut(&Exception) -> Action,
    ) -> Result<Stop, Error> {
        let stop = self
            .0
            .run_supplying(
                self.cycles().saturating_add(cycles),
                |context, raised| match handler(&Exception::new(context, raised)) {
                    Action::Abort => None,
                    Action::Supply(value) => Some(spell(&value)),
                },
            );
        Ok(self.describe(stop.map_err(Error::of)?))
    }

    /// Runs to the end, and gives the result. An exception or a deadlock is an error with that code.
    pub fn finish(&mut self) -> Result<Value, Error> {
        Ok(Value(self.results()?.0))
    }

    /// Runs to the end as [`Run::finish`] does, and gives the arguments in order, with the changes to `mut` arrays.
    pub fn final_arguments(&mut self) -> Result<Vec<Value>, Error> {
        Ok(self.results()?.1.into_iter().map(Value).collect())
    }

    /// Runs to the end as [`Run::finish`] does, and gives the result of every node of a cluster.
    pub fn finish_nodes(&mut self) -> Result<Vec<Value>, Error> {
        self.results()?;
        self.0
            .nodes()
            .map(|node| Ok(Value(node.results().map_err(Error::of)?.0)))
            .collect()
    }

    /// Takes a node's buffer from its network interface now. A transfer through it raises `memory-fault`.
    pub fn revoke_buffer(&mut self, node: u32) -> Result<(), Error> {
        self.0.revoke_buffer(node, 0).map_err(Error::of)
    }

    /// Has `owner` called back with the node and the cycle, as the run goes on from a buffer's revocation.
    pub fn on_revoke(&mut self, owner: impl FnMut(u32, u64) + Send + 'static) {
        self.0.own_buffers(Box::new(owner));
    }

    /// The cycles since configuration began, across any extractions.
    pub fn cycles(&self) -> u64 {
        self.0.cycle()
    }

    /// How often operators have fired.
    pub fn firings(&self) -> u64 {
        self.0.counters().firings
    }

    /// Gives the halted division, conversion or load its result. Any scalar will do that fits the result's type.
    pub fn supply(&mut self, value: impl Into<Value>) -> Result<(), Error> {
        self.0.supply(&spell(&value.into())).map_err(Error::of)
    }

    /// Saves all of the run as it is now, with any that runs beside it. The run itself is not changed.
    pub fn extract(&self) -> Snapshot {
        Snapshot(self.0.extract())
    }

    /// The cycles that the machine would take to save the run now, and as many again to reload it.
    pub fn extraction_cycles(&self) -> u64 {
        self.0.extraction_cycles()
    }

    /// Flips one bit of a live token at this cycle, or as soon after as there is one. It replaces an earlier plan.
    pub fn plan_soft_error(&mut self, cycle: u64) {
        self.0.plan_soft_error(cycle);
    }

    /// Takes checkpoints from now on, so that a soft error is rolled back and never raised. 0 counts as 1. A cluster
    /// takes none.
    pub fn checkpoint_every(&mut self, cycles: u64) {
        self.0.checkpoint_every(at_least_one(cycles));
    }

    /// Resumes a privileged run for the same fabric, which then goes on in every cycle that this one runs.
    pub fn run_beside(&mut self, privileged: &Snapshot) -> Result<(), Error> {
        self.0.run_beside(privileged.resume()?.0).map_err(Error::of)
    }

    /// Takes back the privileged run, to look at it or to extract it.
    pub fn take_beside(&mut self) -> Option<Run> {
        self.0.take_beside().map(Run)
    }

    fn describe(&self, stop: host::Stop) -> Stop {
        match stop {
            host::Stop::Finished => Stop::Finished,
            host::Stop::Paused => Stop::Paused,
            host::Stop::Exception(raised) => Stop::Exception(Exception::new(&self.0, &raised)),
            host::Stop::Deadlock(deadlock) => Stop::Deadlock(deadlock.to_string()),
        }
    }

    fn results(&mut self) -> Result<(Data, Vec<Data>), Error> {
        let problem = match self.0.run(u64::MAX) {
            host::Stop::Finished | host::Stop::Paused => {
                return self.0.results().map_err(Error::of);
            }
            host::Stop::Deadlock(deadlock) => Diagnostic::error("deadlock", deadlock.to_string()),
            host::Stop::Exception(raised) => {
                let error = Diagnostic::error(raised.kind.name(), raised.message);
                raised
                    .span
                    .into_iter()
                    .fold(error, |error, span| error.label(span, "raised here"))
            }
        };
        Err(Error::new(&[problem], &self.0.circuit().sources))
    }
}

impl fmt::Debug for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Run({} at cycle {})",
            self.0.circuit().graph.signature,
            self.cycles()
        )
    }
}

/// As it would be written for an argument.
fn spell(value: &Value) -> String {
    value.to_string().replace('"', "")
}

fn at_least_one(cycles: u64) -> NonZeroU64 {
    NonZeroU64::new(cycles).unwrap_or(NonZeroU64::MIN)
}

/// A run between two cycles: what a `.csas` file holds. It needs nothing else to go on.
#[derive(Clone, PartialEq, Eq)]
pub struct Snapshot(Vec<u8>);

impl Snapshot {
    /// Takes the contents of a `.csas` file. They are checked by [`Snapshot::resume`].
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Snapshot {
        Snapshot(bytes.into())
    }

    /// The contents of a `.csas` file.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// Reads a `.csas` file. Its contents are checked by [`Snapshot::resume`].
    pub fn load(path: impl AsRef<Path>) -> Result<Snapshot, Error> {
        read_binary(path.as_ref(), |bytes| Ok(Snapshot(bytes))).map_err(Error::of)
    }

    /// Writes a `.csas` file, or replaces one in a single step.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        replace_file(path.as_ref(), |out| out.write_all(&self.0)).map_err(Error::of)
    }

    /// A run that gives the results and the cycles of the one that was extracted.
    pub fn resume(&self) -> Result<Run, Error> {
        Context::resume(&self.0).map(Run).map_err(Error::of)
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Snapshot({} bytes)", self.0.len())
    }
}

/// Gives each run turns of `time_slice` cycles (0 counts as 1) on the fabric that they are all for, until each has
/// stopped. `step(0)` then tells how one stopped. Any that were supplied with a value can be shared again.
///
/// ```
/// let source = "fn main(n: i64) -> i64 { loop x = 0 for i in 0..n { x ^ i } }";
/// let configuration = csa::Compiler::new().compile(source)?;
/// let mut runs = [configuration.launch([1001i64.into()])?, configuration.launch([2002i64.into()])?];
/// assert!(csa::share(&mut runs, 20)?.count > 1);
/// assert_eq!(runs[0].finish()?.scalar::<i64>(), Some(1000));
/// # Ok::<(), csa::Error>(())
/// ```
pub fn share(runs: &mut [Run], time_slice: u64) -> Result<Switches, Error> {
    let contexts = runs.iter_mut().map(|run| &mut run.0).collect();
    let mut sharing = Sharing::new(contexts, at_least_one(time_slice)).map_err(Error::of)?;
    sharing.run(u64::MAX, |_, context, until| context.run(until));
    Ok(sharing.switches)
}
