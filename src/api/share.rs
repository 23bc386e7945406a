//! Time-sharing one fabric between several runs.

use super::error::Error;
use super::run::{Run, at_least_one};
use crate::sim::host::{Sharing, Switches};

/// Gives the runs turns of `time_slice` cycles until each has stopped. They must all be for the
/// same fabric, and a time slice of 0 counts as 1.
///
/// Afterwards, `step(0)` tells how a run stopped. Runs that are then supplied with a value can be
/// shared again.
///
/// ```
/// let source = "fn main(n: i64) -> i64 { loop x = 0 for i in 0..n { x ^ i } }";
/// let configuration = csa::Compiler::new().compile(source)?;
/// let launch = |n: i64| configuration.launch([n.into()]);
/// let mut runs = [launch(1001)?, launch(2002)?];
/// assert!(csa::share(&mut runs, 20)?.count > 1);
/// assert_eq!(runs[0].finish()?.scalar::<i64>(), Some(1000));
/// # Ok::<(), csa::Error>(())
/// ```
pub fn share(runs: &mut [Run], time_slice: u64) -> Result<Switches, Error> {
    let shared = with_sharing(runs, time_slice, |sharing| {
        sharing.run(u64::MAX, |_, context, until_cycle| context.run(until_cycle));
    })?;
    Ok(shared.switches)
}

/// The totals of the fabric after runs have taken turns on it.
pub struct Shared {
    pub switches: Switches,
    /// The cycles of all the runs, and of the switches between them.
    pub cycles: u64,
}

/// Puts the runs on one fabric, lets `take_turns` run them, and tells each run how it stopped.
pub(super) fn with_sharing(
    runs: &mut [Run],
    time_slice: u64,
    take_turns: impl FnOnce(&mut Sharing),
) -> Result<Shared, Error> {
    let contexts = runs.iter_mut().map(|run| &mut run.context).collect();
    let mut sharing = Sharing::new(contexts, at_least_one(time_slice)).map_err(Error::of)?;
    take_turns(&mut sharing);
    let shared = Shared {
        switches: sharing.switches,
        cycles: sharing.cycles,
    };
    let stops = sharing.stops;
    for (run, stop) in runs.iter_mut().zip(stops) {
        run.last_stop = stop;
    }
    Ok(shared)
}
