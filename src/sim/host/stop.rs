//! The ways in which a run can stop.

use super::deadlock::Deadlock;
use super::exception::Exception;

/// Why a call that runs a context has returned.
#[derive(Clone, Debug, PartialEq)]
pub enum Stop {
    /// The whole result has arrived, and the fabric is at rest.
    Finished,
    /// The run reached the cycle that was asked for, and can go on.
    Paused,
    /// An operator has faulted, and the rest of the fabric has drained.
    Exception(Exception),
    /// No operator can ever fire again, but the run has not finished.
    Deadlock(Deadlock),
}
