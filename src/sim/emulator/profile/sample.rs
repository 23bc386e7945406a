//! What one operator does in one cycle.

use crate::machine::graph::{Node, Sink};
use crate::machine::operator::MAX_OUTPUTS;
use crate::sim::emulator::jitter::Jitter;
use crate::sim::emulator::ports::{Port, Verdict};

/// The channel that keeps an operator from firing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Wait {
    /// This input of the operator has no token.
    Token(Sink),
    /// The channel into this input of a consumer is full.
    FreeSlot(Sink),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Status {
    Fires,
    Waits(Wait),
    /// It waits for its own work: a `reduce` for its last operation, or a memory operator for its
    /// accesses in flight.
    Busy,
    /// It is halted, has given its result, or is stalled by jitter.
    #[default]
    Idle,
}

/// What one operator did in one cycle.
#[derive(Clone, Copy, Default)]
pub struct OperatorCycle {
    pub status: Status,
    /// Whether it sent or took a true go, took a true control or test, or issued an element of a
    /// stream.
    pub iterates: bool,
    /// The iterations that an `ahead` found to lie beyond its loop's exit, or the value that a
    /// `cursor` dropped.
    pub in_vain: u64,
    /// The token on each connected output. A memory operator sends when its access is granted.
    pub sent: [Option<u64>; MAX_OUTPUTS],
    /// The cycle by which all that it started in this cycle has arrived, or 0.
    pub works_until: u64,
    /// How many of its accesses took effect in memory or in its scratchpad.
    pub accesses: u64,
    /// Whether it had an access that was not granted.
    pub is_refused: bool,
    /// The cycles by which a cache miss put off the reply to the access that was granted.
    pub miss_delay: u64,
    /// The cycles by which waiting for a bank's or scratchpad's adder put off its replies.
    pub adder_delay: u64,
    /// What its load-store queue did with its next access: held it, or let it go. It is `None` if
    /// the access lost its bank or was stalled by jitter.
    pub queued: Option<Verdict>,
}

/// Returns how many iterations an `ahead` has started beyond its loop's exit, if it takes a false
/// test after so many true `tests`.
pub fn iterations_in_vain(least_lead: u8, tests: u64) -> u64 {
    let lead = u64::from(least_lead) + tests / 2;
    lead - 1
}

/// What one operator did in a cycle in which it fired or sent a token.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Firing {
    pub node: Node,
    /// The token on each connected output. A memory operator sends when its access is granted.
    pub sent: [Option<u64>; MAX_OUTPUTS],
    /// Whether the operator did not fire in this cycle, but only sent the reply to an access that
    /// it had issued earlier.
    pub is_late: bool,
}

/// What a port shows between two cycles.
#[derive(Clone, Copy)]
pub struct PortReading {
    pub last_reply: u64,
    pub adder_wait: u64,
    pub carried_out: u64,
    pub is_waiting: bool,
}

impl PortReading {
    #[inline(always)]
    pub fn of(port: &Port) -> PortReading {
        PortReading {
            last_reply: port.last_reply.get(),
            adder_wait: port.adder_wait.get(),
            carried_out: port.carried_out.get(),
            is_waiting: port.is_waiting(),
        }
    }
}

impl OperatorCycle {
    pub fn has_sent(&self) -> bool {
        self.sent.iter().any(Option::is_some)
    }

    /// Returns `None` if the operator has neither fired nor sent a token.
    pub fn firing(&self, node: Node) -> Option<Firing> {
        let fires = self.status == Status::Fires;
        (fires || self.has_sent()).then_some(Firing {
            node,
            sent: self.sent,
            is_late: !fires,
        })
    }

    /// Records what the operator's port has done in `cycle`, but not the tokens that it has sent.
    #[inline(always)]
    pub fn record_port(
        &mut self,
        port: &Port,
        before: &PortReading,
        after: &PortReading,
        cycle: u64,
        jitter: Option<Jitter>,
    ) {
        self.accesses = after.carried_out - before.carried_out;
        let reply_after_a_hit = (cycle + port.latency).max(before.last_reply + 1);
        let delay = after.last_reply.saturating_sub(reply_after_a_hit);
        // An access shares much of its wait with the accesses before it, so only its own delay
        // counts. A remote access waits at its home, where that delay is not known yet, and counts
        // at most its latency.
        let own_delay = if port.is_remote { port.latency } else { delay };
        let adder_wait = after.adder_wait.wrapping_sub(before.adder_wait);
        self.adder_delay = adder_wait.min(own_delay);
        self.miss_delay = delay.saturating_sub(self.adder_delay);

        let has_answered = after.last_reply != before.last_reply;
        self.is_refused = !has_answered && after.is_waiting;
        let waits_until = if self.is_refused { cycle + 1 } else { 0 };
        self.works_until = self.works_until.max(after.last_reply).max(waits_until);
        if port.is_queued {
            self.record_verdict(port, has_answered, cycle, jitter);
        }
    }

    fn record_verdict(
        &mut self,
        port: &Port,
        has_answered: bool,
        cycle: u64,
        jitter: Option<Jitter>,
    ) {
        let verdict = port.verdict.get();
        let is_held = matches!(verdict, Verdict::Held(_));
        let has_gone = if port.is_remote {
            verdict.goes() && !jitter.is_some_and(|it| it.stalls_access(port.node, cycle))
        } else {
            has_answered
        };
        self.queued = (is_held || has_gone).then_some(verdict);
        // An access that is held asks for no bank, and an announce never does.
        self.is_refused &= !is_held && !port.is_announce;
    }
}
