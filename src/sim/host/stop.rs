//! The ways in which a run can stop.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::deadlock::Deadlock;
use super::exception::Exception;

/// Why a call that runs a context has returned.
#[derive(Clone, Debug, PartialEq)]
pub enum Stop {
    /// The whole result has arrived, and the fabric is at rest.
    Finished,
    /// The run reached the cycle that was asked for, or its [`StopFlag`] was set. It can go on.
    Paused,
    /// An operator has faulted, and the rest of the fabric has drained.
    Exception(Exception),
    /// No operator can ever fire again, but the run has not finished.
    Deadlock(Deadlock),
}

/// Asks runs to pause soon, from any thread. Its clones are the same flag, and it is never cleared.
#[derive(Clone, Default)]
pub struct StopFlag(Arc<AtomicBool>);

impl StopFlag {
    pub fn set(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_set(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}
