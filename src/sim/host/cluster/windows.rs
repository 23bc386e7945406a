//! Advances the nodes of a cluster and their interconnect together, one time window at a time.
//!
//! This is conservative discrete-event simulation. The interconnect promises a *lookahead*: nothing
//! happens to a node sooner than that many cycles after its cause. So within a window no longer
//! than the lookahead, no node can affect another, and each can run through it alone:
//!
//! 1. the interconnect applies the reads, writes and replies that are due in the window;
//! 2. each node runs to the end of the window, and submits the calls that it made;
//! 3. the interconnect runs to the end of the window.
//!
//! So the nodes can take step 2 side by side, on several threads of the host. Their calls are
//! submitted afterwards, in the order of their ranks, and the number of threads changes nothing.
//!
//! An idle node is not run at all. When all are idle, time jumps to the interconnect's next event.
//!
//! Invariant: where a run is paused changes nothing. For that, windows end at multiples of the
//! lookahead, and while anything still moves, an exception stops the cluster only at such a
//! multiple. `tests/runtime/cluster.rs` checks this.
//!
//! In every method, `first` is node 0, from which `Context::with_cluster` has taken the cluster.

use std::num::NonZeroUsize;

use super::nodes::{ClusterNodes, first_faulted_rank};
use crate::base::value::describe_absence;
use crate::machine::config::Executable;
use crate::sim::cluster::{END_OF_TIME, Interconnect};
use crate::sim::host::context::{Cluster, Context};
use crate::sim::host::deadlock::{Deadlock, Waiter};
use crate::sim::host::stop::Stop;

/// A window in which the nodes might visit more operators than this is run in several parts, and
/// the stop flag is read between them.
const VISITS_BETWEEN_POLLS: usize = 1 << 26;

/// Starting a thread takes about as long as this many firings.
const FIRINGS_PER_THREAD: u64 = 20_000;

impl Cluster {
    /// Returns a cluster whose clock reads `now`. No node counts as idle until it has been run.
    pub fn new(peers: Vec<Context>, interconnect: Interconnect, now: u64) -> Cluster {
        Cluster {
            is_idle: vec![false; peers.len() + 1],
            peers,
            interconnect,
            now,
            on_revoke: None,
            host_threads: std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
            recent_firings: 0,
        }
    }

    /// Runs the cycles before `until`, or fewer if the run stops sooner.
    pub fn run(&mut self, first: &mut Context, until: u64) -> Stop {
        let until = until.min(END_OF_TIME);
        let lookahead = self.interconnect.lookahead();
        let operators = first.most_visits_per_cycle() * self.is_idle.len();
        let cycles_between_polls = VISITS_BETWEEN_POLLS.div_ceil(operators) as u64;
        // An empty window finds out which nodes are idle.
        self.run_window(first, self.now);
        loop {
            let next_event = self.next_event();
            let may_stop_here = next_event.is_none() || self.now.is_multiple_of(lookahead);
            if may_stop_here && let Some(stop) = self.stop_at_exception(first) {
                return stop;
            }
            let Some(next_event) = next_event else {
                return self.final_stop(first);
            };
            if self.now >= until || first.stop_flag.is_set() {
                return Stop::Paused;
            }
            // Time must not jump while an exception waits for the end of the present window.
            let has_halted = self.halted_rank(first).is_some();
            let start = if has_halted { self.now } else { next_event };
            let window_end = start - start % lookahead + lookahead;
            let next_poll = start.max(self.now) + cycles_between_polls;
            self.run_window(first, window_end.min(until).min(next_poll));
        }
    }

    /// Lets the host do `work` on one node, such as servicing its exception, and wakes that node.
    pub fn service_node<T>(
        &mut self,
        first: &mut Context,
        rank: usize,
        work: impl FnOnce(&mut Context) -> T,
    ) -> T {
        let now = self.now;
        let (mut nodes, interconnect) = self.split(first);
        let outcome = work(nodes.get(rank));
        // The other nodes ran on while this one was halted, so its clock may be behind.
        nodes.wake(rank, now);
        nodes.submit_calls(rank, now, interconnect);
        outcome
    }

    /// Returns whether each node is idle, or else at most one window behind the cluster's clock.
    /// Every run keeps to that, so only a damaged snapshot can fail this check.
    pub fn clocks_are_consistent(&mut self, first: &mut Context) -> bool {
        let now = self.now;
        let (mut nodes, interconnect) = self.split(first);
        for rank in 0..nodes.count() {
            let cycle = nodes.get(rank).cycle();
            // This runs no cycle, but finds out whether the node is idle.
            nodes.advance(rank, cycle);
            if !nodes.is_idle[rank] && now > cycle + interconnect.lookahead() {
                return false;
            }
        }
        true
    }

    /// Borrows all the nodes and the interconnect at the same time.
    fn split<'a>(&'a mut self, first: &'a mut Context) -> (ClusterNodes<'a>, &'a mut Interconnect) {
        let nodes = ClusterNodes {
            first,
            peers: &mut self.peers,
            is_idle: &mut self.is_idle,
        };
        (nodes, &mut self.interconnect)
    }

    /// Returns the next cycle in which anything can happen, or `None` if nothing ever will.
    fn next_event(&self) -> Option<u64> {
        if self.is_idle.iter().all(|&is_idle| is_idle) {
            self.interconnect.next_time()
        } else {
            Some(self.now)
        }
    }

    /// Runs the cycles from `self.now` up to `end`.
    fn run_window(&mut self, first: &mut Context, end: u64) {
        let start = self.now;
        let worthwhile_threads = (self.recent_firings / FIRINGS_PER_THREAD) as usize;
        let threads = self.host_threads.get().min(worthwhile_threads);
        let (mut nodes, interconnect) = self.split(first);
        interconnect.affect(end, &mut nodes);
        let firings = nodes.advance_all(end, threads);
        for rank in 0..nodes.count() {
            nodes.submit_calls(rank, start, interconnect);
        }
        interconnect.advance(end);
        self.now = end;
        if end > start {
            self.recent_firings = firings;
        }

        if let Some(on_revoke) = &mut self.on_revoke {
            for rank in 0..self.interconnect.shape().nodes {
                if let Some(cycle) = self.interconnect.revoked_at(rank)
                    && (start..end).contains(&cycle)
                {
                    on_revoke(rank, cycle);
                }
            }
        }
    }

    /// Returns the rank of the node whose fault came first, once that node has drained.
    fn halted_rank(&self, first: &Context) -> Option<usize> {
        let rank = first_faulted_rank(std::iter::once(first).chain(&self.peers))?;
        self.is_idle[rank].then_some(rank)
    }

    /// Returns the exception of the node that has halted, if one has.
    fn stop_at_exception(&mut self, first: &mut Context) -> Option<Stop> {
        let rank = self.halted_rank(first)?;
        if self.next_event().is_none() {
            self.set_clock_to_last_activity(first);
        }
        let (mut nodes, _) = self.split(first);
        let Stop::Exception(mut exception) = nodes.get(rank).final_stop() else {
            return None;
        };
        if nodes.count() > 1 {
            exception.rank = Some(rank as u32);
        }
        Some(Stop::Exception(exception))
    }

    /// Takes back the cycles at the end of the last window in which nothing happened any more.
    fn set_clock_to_last_activity(&mut self, first: &Context) {
        self.now = self.interconnect.busy_until().max(first.cycle());
        for peer in &self.peers {
            self.now = self.now.max(peer.cycle());
        }
    }

    /// Returns how the run has ended, when nothing can happen any more and no node has faulted.
    fn final_stop(&mut self, first: &mut Context) -> Stop {
        self.set_clock_to_last_activity(first);
        if let Some(deadlock) = self.find_collective_deadlock(&first.executable) {
            return Stop::Deadlock(deadlock);
        }
        let (mut nodes, _) = self.split(first);
        for rank in 0..nodes.count() {
            if let Stop::Deadlock(mut deadlock) = nodes.get(rank).final_stop() {
                deadlock.reason = format!("on node {rank}, {}", deadlock.reason);
                return Stop::Deadlock(deadlock);
            }
        }
        Stop::Finished
    }

    /// Returns a deadlock if one node waits at a collective, such as a barrier, and another does
    /// not wait at the same kind.
    fn find_collective_deadlock(&self, executable: &Executable) -> Option<Deadlock> {
        let collective_of = |rank: usize| self.interconnect.collective_of(rank as u32);
        let collectives: Vec<_> = (0..self.is_idle.len())
            .map(|rank| Some(collective_of(rank)?.request.op))
            .collect();
        let (reason, waiting_rank, absent_rank) = describe_absence(&collectives)?;
        let mut chain = Vec::new();
        for rank in [waiting_rank, absent_rank] {
            // A call that was read from a snapshot may name an operator that does not exist.
            if let Some(call) = collective_of(rank)
                && let Some((phase, operator)) = executable.node_numbered(call.operator)
            {
                let graph = &executable.phases[phase].graph;
                let message = format!("node {rank} waits here");
                chain.push(Waiter::new(graph, phase, operator, message));
            }
        }
        Some(Deadlock {
            reason,
            chain,
            cycle_from: None,
        })
    }
}
