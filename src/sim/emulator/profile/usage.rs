//! How an operator and a loop have spent their cycles.

use super::queue_usage::QueueUsage;
use super::sample::Wait;
use crate::machine::operator::MAX_OUTPUTS;

/// How one operator spent its cycles.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Usage {
    pub firings: u64,
    /// The cycles in which the operator lacked a token while it had work to do. Its work starts
    /// when it first fires or its loop first works, and ends with its last firing.
    pub starved: u64,
    /// The cycles in which it lacked a free slot in a channel that it sends to.
    pub blocked: u64,
    /// The firings that belong to an iteration of its loop: those that sent or took a true `go`,
    /// took a true `control` or `test`, or issued an element of a stream. Of an `ahead` and a
    /// `dispatch`, only the tests count.
    pub iterations: u64,
    /// The iterations that an `ahead` started beyond its loop's exit, or the values that a `cursor`
    /// dropped.
    pub in_vain: u64,
    /// The number of tokens that it sent on each connected output.
    pub sent: [u64; MAX_OUTPUTS],
    /// Its accesses that took effect in memory or in its scratchpad. A quiet load or a packed
    /// stream may have fewer of those than firings.
    pub accesses: u64,
    /// The cycles in which it requested an access and was not granted one.
    pub refused: u64,
    /// The cycles by which cache misses delayed its replies.
    pub miss_delay: u64,
    /// The cycles by which the adders of float atomics delayed its replies.
    pub adder_delay: u64,
    /// What its load-store queue did with its accesses, if it is a member of one.
    pub queued: QueueUsage,
    /// The cycles in which its loop was working, from each of its `iterations` to its next firing.
    /// The loop's other working cycles went into starting and ending its runs.
    pub cycles_in_runs: u64,
    /// The cycles between its firings, with one entry for each cause, in their order.
    pub stalls: Vec<Stall>,
}

impl Usage {
    /// Adds a gap that has ended to the total for its cause.
    pub fn add_stall(&mut self, stall: Stall) {
        if stall.cycles + stall.idle_cycles == 0 {
            return;
        }
        match self
            .stalls
            .binary_search_by_key(&stall.cause, |total| total.cause)
        {
            Ok(position) => {
                self.stalls[position].cycles += stall.cycles;
                self.stalls[position].idle_cycles += stall.idle_cycles;
            }
            Err(position) => self.stalls.insert(position, stall),
        }
    }

    /// Returns the cycles of all stalls together in which its loop was working.
    pub fn stall_cycles(&self) -> u64 {
        self.stalls.iter().map(|stall| stall.cycles).sum()
    }
}

/// Cycles in which an operator did not fire.
///
/// The whole gap between two firings is charged to what the operator waited for last, since that is
/// what decided when it could fire.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stall {
    /// `None` means that the operator waited for itself: a `reduce` for its last operation, or a
    /// memory operator for its accesses in flight.
    pub cause: Option<Wait>,
    /// The cycles in which the operator's loop was working.
    pub cycles: u64,
    /// The cycles in which it was not.
    pub idle_cycles: u64,
}

/// How one loop of the graph spent its cycles.
///
/// A loop is *working* in a cycle if an operator in it, at any depth, fires or has a token or an
/// access on its way.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LoopUsage {
    /// The cycles in which this loop was working.
    pub working: u64,
    /// The cycles in which any loop inside it was working.
    pub inner_working: u64,
    /// Those of its working cycles in which its phase was not yet wholly configured.
    pub while_configuring: u64,
}
