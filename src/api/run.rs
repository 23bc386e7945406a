//! A run on the fabric: stepping it, servicing its exceptions and reading its results.
//!
//! Other modules add the methods for snapshots (`snapshot`), phases (`phases`), profiles
//! (`profile`), printed lines (`printed`) and the command line (`internal::supervision` and
//! `internal::recording`).

use std::fmt;
use std::num::NonZeroU64;
use std::num::NonZeroUsize;

use super::digest::Digest;
use super::error::Error;
use super::exception::Exception;
use super::signature::Signature;
use super::value::{Results, Value};
use crate::base::source::{Diagnostic, Sources};
use crate::base::value::Data;
use crate::io::report::NoEvaluation;
use crate::sim::emulator::Engine;
use crate::sim::host::{self, Context};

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
pub struct Run {
    pub(super) context: Context,
    /// Why the last step ended, with the details that [`Stop`] leaves out.
    pub(super) last_stop: host::Stop,
    /// The text of each argument as it was when a report was started.
    pub(super) reported_arguments: Vec<String>,
    /// A copy of the arguments, if a profile was started before anything had fired.
    pub(super) first_arguments: Result<Vec<Data>, NoEvaluation>,
    /// Of the passages that have been taken, if `--verify` has asked for it.
    pub(super) printed_digest: Option<Digest>,
}

impl Run {
    pub(super) fn new(context: Context) -> Run {
        Run {
            context,
            last_stop: host::Stop::Paused,
            reported_arguments: Vec::new(),
            first_arguments: Err(NoEvaluation::PartOfRun),
            printed_digest: None,
        }
    }

    /// What its entry function takes and returns.
    pub fn signature(&self) -> Signature {
        Signature(self.context.circuit().graph.signature.clone())
    }

    /// Chooses the engine for the cycles to come. That changes only the time that they take here.
    pub fn set_engine(&mut self, engine: Engine) {
        self.context.set_engine(engine);
    }

    /// Limits the threads of this computer on which the nodes of a cluster run. There is one for
    /// each processor at first. That too changes only the time that the cycles take here.
    pub fn set_host_threads(&mut self, threads: NonZeroUsize) {
        self.context.set_host_threads(threads);
    }

    /// Runs this many cycles, or fewer if it stops. A series of steps has the same effect as one
    /// long step.
    pub fn step(&mut self, cycles: u64) -> Stop {
        self.last_stop = self.context.run_for(cycles);
        self.stop()
    }

    /// Steps, and asks `handler` at each exception. If a value is refused, this fails and the run
    /// stays at the exception.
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
    /// assert_eq!(stop, Stop::Finished);
    /// assert_eq!(run.finish()?.scalar::<i64>(), Some(1050));
    /// # Ok::<(), csa::Error>(())
    /// ```
    pub fn step_with(
        &mut self,
        cycles: u64,
        mut handler: impl FnMut(&Exception) -> Action,
    ) -> Result<Stop, Error> {
        let until_cycle = self.cycles().saturating_add(cycles);
        let stop = self.context.run_supplying(until_cycle, |context, raised| {
            match handler(&Exception::new(context, raised)) {
                Action::Abort => None,
                Action::Supply(value) => Some(as_argument_text(&value)),
            }
        });
        self.last_stop = stop.map_err(Error::of)?;
        Ok(self.stop())
    }

    /// Runs to the end, and returns the result. An exception or a deadlock is an error with that
    /// code.
    pub fn finish(&mut self) -> Result<Value, Error> {
        Ok(self.run_to_end()?.result)
    }

    /// Runs to the end as [`Run::finish`] does, and returns the arguments in order, with the
    /// changes to `mut` arrays.
    pub fn final_arguments(&mut self) -> Result<Vec<Value>, Error> {
        Ok(self.run_to_end()?.arguments)
    }

    /// Runs to the end as [`Run::finish`] does, and returns the result of every node of a cluster.
    pub fn finish_nodes(&mut self) -> Result<Vec<Value>, Error> {
        self.run_to_end()?;
        self.node_results().map(|node| Ok(node?.result)).collect()
    }

    /// Takes a node's buffer from its network interface now. A transfer through that buffer then
    /// raises `memory-fault`.
    pub fn revoke_buffer(&mut self, node: u32) -> Result<(), Error> {
        self.revoke_buffer_at(node, 0)
    }

    /// Calls `owner` with the node and the cycle whenever the run passes a buffer's revocation.
    pub fn on_revoke(&mut self, owner: impl FnMut(u32, u64) + Send + 'static) {
        self.context.own_buffers(Box::new(owner));
    }

    /// The cycles since configuration began, across any extractions.
    pub fn cycles(&self) -> u64 {
        self.context.cycle()
    }

    /// How often operators have fired.
    pub fn firings(&self) -> u64 {
        self.context.counters().firings
    }

    /// Gives the halted division, conversion or load its result. The value may be any scalar that
    /// fits the result's type.
    pub fn supply(&mut self, value: impl Into<Value>) -> Result<(), Error> {
        self.supply_text(&as_argument_text(&value.into()))
    }

    /// Flips one bit of a live token at this cycle, or as soon after it as a token is live. This
    /// replaces an earlier plan.
    pub fn plan_soft_error(&mut self, cycle: u64) {
        self.context.plan_soft_error(cycle);
    }

    /// Takes checkpoints from now on, so that a soft error is rolled back and never raised. A
    /// period of 0 counts as 1. A cluster takes no checkpoints.
    pub fn checkpoint_every(&mut self, cycles: u64) {
        self.context.checkpoint_every(at_least_one(cycles));
    }

    /// Takes back the privileged run that goes on beside this one, to look at it or to extract it.
    pub fn take_beside(&mut self) -> Option<Run> {
        self.context.take_beside().map(Run::new)
    }

    /// Makes a privileged run go on in every cycle that this one runs.
    pub(crate) fn attach_beside(&mut self, privileged: Run) -> Result<(), Error> {
        let attached = self.context.run_beside(privileged.context);
        attached.map_err(Error::of)
    }

    /// Revokes a node's buffer in `cycle`, or now if that cycle has passed.
    pub(crate) fn revoke_buffer_at(&mut self, node: u32, cycle: u64) -> Result<(), Error> {
        self.context.revoke_buffer(node, cycle).map_err(Error::of)
    }

    /// Supplies a value that is written as an argument would be.
    pub(crate) fn supply_text(&mut self, text: &str) -> Result<(), Error> {
        self.context.supply(text).map_err(Error::of)
    }

    /// Returns why the last step ended.
    pub(crate) fn stop(&self) -> Stop {
        match &self.last_stop {
            host::Stop::Finished => Stop::Finished,
            host::Stop::Paused => Stop::Paused,
            host::Stop::Exception(raised) => Stop::Exception(Exception::new(&self.context, raised)),
            host::Stop::Deadlock(deadlock) => Stop::Deadlock(deadlock.to_string()),
        }
    }

    /// Reads the results of a finished run, one node at a time. There is always a node 0.
    pub(crate) fn node_results(&self) -> impl Iterator<Item = Result<Results, Error>> {
        self.context.nodes().map(results_of)
    }

    pub(crate) fn sources(&self) -> &Sources {
        &self.context.circuit().sources
    }

    fn run_to_end(&mut self) -> Result<Results, Error> {
        let problem = match self.step(u64::MAX) {
            Stop::Finished | Stop::Paused => return results_of(&self.context),
            Stop::Deadlock(text) => Diagnostic::error("deadlock", text),
            Stop::Exception(exception) => exception.source_exception().diagnostic(),
        };
        Err(Error::new(vec![problem], self.sources()))
    }
}

impl fmt::Debug for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Run({} at cycle {})", self.signature(), self.cycles())
    }
}

fn results_of(node: &Context) -> Result<Results, Error> {
    let (result, arguments) = node.results().map_err(Error::of)?;
    Ok(Results::new(result, arguments))
}

/// A value displays as JSON, which differs from an argument's text only in quoting `nan` and `inf`.
fn as_argument_text(value: &Value) -> String {
    value.to_string().replace('"', "")
}

pub(super) fn at_least_one(cycles: u64) -> NonZeroU64 {
    NonZeroU64::new(cycles).unwrap_or(NonZeroU64::MIN)
}
