//! Runs in steps short enough to notice Ctrl-C, and reads what the runtime services have done.

use crate::api::error::Error;
use crate::api::run::{Run, Stop};
use crate::api::share::{Shared, with_sharing};
use crate::base::source::{Diagnostic, Severity};
use crate::sim::host::{self, Context, Counters, Deadlock, StopFlag};

/// The engines visit about this many operators between two polls for an interruption.
const VISITS_BETWEEN_POLLS: usize = 1 << 23;

/// What the network of a cluster has carried so far.
pub struct ClusterTotals {
    pub nodes: u32,
    /// The time on the emulated machine.
    pub nanoseconds: f64,
    pub messages: u64,
    /// The bytes of arrays in those messages.
    pub bytes: u64,
    pub packets: u64,
}

/// What soft errors have cost so far.
pub struct RecoveryTotals {
    pub flips: u64,
    pub rollbacks: u64,
    pub replayed_cycles: u64,
}

impl Run {
    /// Runs the cycles before `until_cycle`, and gives `supply`, if there is one, to each
    /// exception. If that value is refused, the run stays at the exception and a warning says why.
    pub(crate) fn run_until(
        &mut self,
        until_cycle: u64,
        supply: Option<&str>,
        warnings: &mut Vec<Diagnostic>,
    ) -> Stop {
        self.last_stop = run_supplying(&mut self.context, until_cycle, supply, warnings);
        self.stop()
    }

    /// Returns how many cycles a step may have, if an interruption is to be noticed soon.
    pub(crate) fn cycles_between_polls(&self) -> u64 {
        VISITS_BETWEEN_POLLS.div_ceil(self.context.most_visits_per_cycle()) as u64
    }

    /// Lets `flag` end a step early. A run that is alone on one accelerator still takes the whole
    /// step, so steps must be no longer than [`Run::cycles_between_polls`].
    pub(crate) fn set_stop_flag(&mut self, flag: &StopFlag) {
        self.context.set_stop_flag(flag);
    }

    pub(crate) fn counters(&self) -> Counters {
        self.context.counters()
    }

    pub(crate) fn operator_count(&self) -> usize {
        self.context.executable().operator_count()
    }

    /// Returns `None` unless this is a run on a cluster.
    pub(crate) fn cluster_totals(&self) -> Option<ClusterTotals> {
        let (shape, traffic) = self.context.cluster()?;
        Some(ClusterTotals {
            nodes: shape.nodes,
            nanoseconds: self.context.circuit().fabric.nanoseconds(self.cycles()),
            messages: traffic.messages,
            bytes: traffic.bytes,
            packets: traffic.network.packets,
        })
    }

    pub(crate) fn recovery_totals(&self) -> RecoveryTotals {
        let recovery = self.context.recovery();
        RecoveryTotals {
            flips: recovery.flips,
            rollbacks: recovery.rollbacks,
            replayed_cycles: recovery.replayed_cycles,
        }
    }

    /// If the last step ended in a deadlock, returns an error that points at the waiting operators.
    pub(crate) fn explain_deadlock(&self) -> Option<Diagnostic> {
        match &self.last_stop {
            host::Stop::Deadlock(deadlock) => Some(deadlock_error(deadlock, self.cycles())),
            _ => None,
        }
    }
}

/// The rules under which `csa share` gives runs their turns.
pub struct Turns<'a> {
    pub time_slice: u64,
    /// The limit on the fabric's cycles, those of the switches included.
    pub max_cycles: u64,
    /// The value for each exception, as for [`Run::run_until`].
    pub supply: Option<&'a str>,
}

impl Turns<'_> {
    /// Shares a fabric as [`share`](crate::share) does, but also ends at the cycle limit or when
    /// `stop` is set. `warnings` has one list for each run.
    pub fn share(
        &self,
        runs: &mut [Run],
        warnings: &mut [Vec<Diagnostic>],
        stop: &StopFlag,
    ) -> Result<Shared, Error> {
        for run in runs.iter_mut() {
            run.set_stop_flag(stop);
        }
        let step_lengths = runs.iter().map(Run::cycles_between_polls);
        let step_cycles = step_lengths.min().unwrap_or(u64::MAX);
        with_sharing(runs, self.time_slice, |sharing| {
            while !sharing.is_over() && sharing.cycles < self.max_cycles && !stop.is_set() {
                let end_of_step = self.max_cycles.min(sharing.cycles + step_cycles);
                sharing.run(end_of_step, |index, context, until_cycle| {
                    run_supplying(context, until_cycle, self.supply, &mut warnings[index])
                });
            }
        })
    }
}

fn run_supplying(
    context: &mut Context,
    until_cycle: u64,
    supply: Option<&str>,
    warnings: &mut Vec<Diagnostic>,
) -> host::Stop {
    match context.run_supplying(until_cycle, |_, _| supply.map(str::to_owned)) {
        Ok(stop) => stop,
        Err(refusal) => {
            warnings.push(Diagnostic {
                severity: Severity::Warning,
                ..refusal
            });
            // This runs no cycle, but returns the exception again.
            context.run_for(0)
        }
    }
}

fn deadlock_error(deadlock: &Deadlock, cycle: u64) -> Diagnostic {
    let message = format!("nothing can fire in cycle {cycle}, but {}", deadlock.reason);
    let mut error = Diagnostic::error("deadlock", message);
    for waiter in &deadlock.chain {
        error = match waiter.span {
            Some(span) => error.label(span, &waiter.message),
            None => error.help(&waiter.message),
        };
    }
    let Some(start) = deadlock.cycle_from else {
        return error;
    };
    // The first operator of the circular wait is named again at the end, to close the circle.
    let waiters = &deadlock.chain[start..];
    let names: Vec<String> = waiters
        .iter()
        .chain(waiters.first())
        .map(|waiter| format!("{} `{}`", waiter.node, waiter.operator))
        .collect();
    error.help(format!("these wait on each other: {}", names.join(" → ")))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::Compiler;

    const STEPS: i64 = 20_000;

    fn chain_on_a_cluster() -> Run {
        let source = "fn main(n: i64) -> i64 { loop x = 1 for i in 0..n { x * 3 + i } }";
        let configuration = Compiler::new().compile(source).unwrap();
        let launched = configuration.launch_cluster([STEPS.into()], 4, &[]);
        launched.unwrap()
    }

    #[test]
    fn the_stop_flag_pauses_a_cluster_within_a_step_and_changes_nothing() {
        let mut run = chain_on_a_cluster();
        let stop = StopFlag::default();
        run.set_stop_flag(&stop);
        // The revocation serves only to set the flag at a known cycle.
        run.revoke_buffer_at(1, 3000).unwrap();
        run.on_revoke(move |_, _| stop.set());
        assert_eq!(run.step(u64::MAX), Stop::Paused);
        assert!((3000..5000).contains(&run.cycles()), "{}", run.cycles());

        let mut resumed = run.extract().resume().unwrap();
        let expected = (0..STEPS).fold(1i64, |x, i| x.wrapping_mul(3).wrapping_add(i));
        assert_eq!(resumed.finish().unwrap().scalar(), Some(expected));
        let mut unbroken = chain_on_a_cluster();
        unbroken.finish().unwrap();
        assert_eq!(resumed.cycles(), unbroken.cycles());
    }
}
