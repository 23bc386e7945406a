//! One circuit on many accelerators. A context is node 0 of its cluster, and holds the others.
//!
//! The nodes run in windows of the interconnect's lookahead. One that waits is not run at all, and when all do, time
//! jumps to the interconnect's next event.

mod nodes;

use std::sync::Arc;

use super::deadlock::{Deadlock, Waiter};
use super::{Context, RunOptions, Stop, copy_arguments};
use crate::base::source::Diagnostic;
use crate::base::value::{Data, describe_absence};
use crate::machine::graph::Node;
use crate::sim::cluster::{END_OF_TIME, Interconnect, Shape, Traffic};
use nodes::Members;

/// Is told the node and the cycle when a buffer is revoked.
pub type Owner = Box<dyn FnMut(u32, u64) + Send>;

pub struct Cluster {
    /// The nodes from 1 on.
    pub(super) peers: Vec<Context>,
    pub(super) interconnect: Interconnect,
    pub(super) now: u64,
    /// For each node, whether nothing more can happen in it without the interconnect or the host.
    is_still: Vec<bool>,
    owner: Option<Owner>,
}

pub fn bad_cluster(message: String) -> Diagnostic {
    Diagnostic::error("bad-cluster", message)
}

impl Context {
    /// Makes this, which has just been launched as node 0, the first of a cluster.
    pub(super) fn form_cluster(
        &mut self,
        shape: Shape,
        arguments: &[Data],
        options: &RunOptions,
    ) -> Result<(), Diagnostic> {
        let (nodes, circuit) = (shape.nodes, &self.circuit);
        let interconnect = Interconnect::new(&circuit.fabric, shape).map_err(bad_cluster)?;
        let launch = |rank: u32| {
            Context::launch_node(
                Arc::clone(circuit),
                copy_arguments(arguments)?,
                options,
                (rank, nodes),
            )
        };
        let peers = (1..nodes).map(launch).collect::<Result<_, _>>()?;
        self.cluster = Some(Cluster::new(peers, interconnect, 0));
        Ok(())
    }

    /// Itself, and then the other nodes of its cluster.
    pub fn nodes(&self) -> impl Iterator<Item = &Context> {
        [self]
            .into_iter()
            .chain(self.cluster.iter().flat_map(|cluster| &cluster.peers))
    }

    pub fn cluster(&self) -> Option<(&Shape, Traffic)> {
        self.cluster
            .as_ref()
            .map(|cluster| (cluster.interconnect.shape(), cluster.interconnect.traffic()))
    }

    /// Takes a node's buffer from its interface, in this cycle or else at once.
    pub fn revoke_buffer(&mut self, node: u32, cycle: u64) -> Result<(), Diagnostic> {
        let nodes = self.nodes().count();
        let cluster = self.cluster.as_mut().filter(|_| (node as usize) < nodes);
        let cluster = cluster
            .ok_or_else(|| bad_cluster(format!("this run has no node {node} with a buffer")))?;
        cluster.interconnect.revoke(node, cycle.max(cluster.now));
        Ok(())
    }

    /// Has `owner` called back as the run passes the cycle in which a buffer is revoked.
    pub fn own_buffers(&mut self, owner: Owner) {
        if let Some(cluster) = &mut self.cluster {
            cluster.owner = Some(owner);
        }
    }

    /// Lends the cluster out, so that meanwhile this is a node like the others.
    pub(super) fn with_cluster<T>(
        &mut self,
        work: impl FnOnce(&mut Cluster, &mut Context) -> T,
    ) -> Option<T> {
        let mut cluster = self.cluster.take()?;
        let outcome = work(&mut cluster, self);
        self.cluster = Some(cluster);
        Some(outcome)
    }
}

/// The rank of the node whose fault came first.
pub(super) fn first_faulty<'a>(nodes: impl Iterator<Item = &'a Context>) -> Option<usize> {
    let faults = nodes
        .enumerate()
        .filter_map(|(rank, node)| Some((node.engine.faults().first()?.cycle, rank)));
    faults.min().map(|(_, rank)| rank)
}

impl Cluster {
    pub(super) fn new(peers: Vec<Context>, interconnect: Interconnect, now: u64) -> Box<Cluster> {
        Box::new(Cluster {
            is_still: vec![false; peers.len() + 1],
            peers,
            interconnect,
            now,
            owner: None,
        })
    }

    fn parts<'a>(&'a mut self, first: &'a mut Context) -> (Members<'a>, &'a mut Interconnect) {
        (
            Members {
                first,
                peers: &mut self.peers,
                is_still: &mut self.is_still,
            },
            &mut self.interconnect,
        )
    }

    /// Whether every node that is behind the cluster's time has reason to be.
    pub(super) fn is_in_step(&mut self, first: &mut Context) -> bool {
        let (now, (mut members, interconnect)) = (self.now, self.parts(first));
        (0..members.count()).all(|rank| {
            let cycle = members.get(rank).cycle();
            members.advance(rank, cycle);
            members.is_still[rank] || now <= cycle + interconnect.lookahead()
        })
    }

    /// Lets the host work on one node.
    pub(super) fn serve<T>(
        &mut self,
        first: &mut Context,
        rank: usize,
        work: impl FnOnce(&mut Context) -> T,
    ) -> T {
        let (now, (mut members, interconnect)) = (self.now, self.parts(first));
        let outcome = work(members.get(rank));
        members.is_still[rank] = false;
        // The others have not waited while it was halted.
        members.get(rank).catch_up(now);
        members.submit_calls(rank, now, interconnect);
        outcome
    }

    pub(super) fn run(&mut self, first: &mut Context, until: u64) -> Stop {
        let (until, lookahead) = (until.min(END_OF_TIME), self.interconnect.lookahead());
        self.run_window(first, self.now);
        loop {
            let next = if self.is_still.contains(&false) {
                Some(self.now)
            } else {
                self.interconnect.next_time()
            };
            // Windows end at fixed times, so that no pause changes how far the others get before an exception stops them.
            if (next.is_none() || self.now.is_multiple_of(lookahead))
                && let Some(stop) = self.exception(first)
            {
                return stop;
            }
            let Some(next) = next else {
                return self.ending(first);
            };
            if self.now >= until {
                return Stop::Paused;
            }
            let start = if self.halted(first).is_some() {
                self.now
            } else {
                next
            };
            self.run_window(first, (start - start % lookahead + lookahead).min(until));
        }
    }

    fn run_window(&mut self, first: &mut Context, end: u64) {
        let (start, (mut members, interconnect)) = (self.now, self.parts(first));
        interconnect.affect(end, &mut members);
        for rank in 0..members.count() {
            members.advance(rank, end);
            members.submit_calls(rank, start, interconnect);
        }
        interconnect.advance(end);
        self.now = end;
        if let Some(owner) = &mut self.owner {
            for node in 0..self.is_still.len() as u32 {
                self.interconnect
                    .revoked_at(node)
                    .filter(|at| (start..end).contains(at))
                    .inspect(|&at| owner(node, at));
            }
        }
    }

    /// The node whose fault came first, once it has drained.
    fn halted(&self, first: &Context) -> Option<usize> {
        first_faulty([first].into_iter().chain(&self.peers)).filter(|&rank| self.is_still[rank])
    }

    fn exception(&mut self, first: &mut Context) -> Option<Stop> {
        let (rank, has_peers) = (self.halted(first)?, !self.peers.is_empty());
        if self.interconnect.next_time().is_none() && !self.is_still.contains(&false) {
            self.settle(first);
        }
        let Stop::Exception(mut exception) = self.parts(first).0.get(rank).ending() else {
            return None;
        };
        exception.rank = has_peers.then_some(rank as u32);
        Some(Stop::Exception(exception))
    }

    /// The last window may have run past the end.
    fn settle(&mut self, first: &Context) {
        let cycles = self.peers.iter().chain([first]).map(Context::cycle);
        self.now = cycles.fold(self.interconnect.busy_until(), u64::max);
    }

    fn ending(&mut self, first: &mut Context) -> Stop {
        self.settle(first);
        let (mut members, interconnect) = self.parts(first);
        let calls: Vec<_> = (0..members.count())
            .map(|rank| interconnect.collective_of(rank as u32))
            .collect();
        let ops: Vec<_> = calls
            .iter()
            .map(|call| call.map(|call| call.request.op))
            .collect();
        if let Some((reason, waiting, absent)) = describe_absence(&ops) {
            let graph = &members.first.circuit.graph;
            let waiter = |rank: usize| {
                let node = Node::from_u32(calls[rank]?.operator.min(u32::MAX - 1));
                let (data, message) = (graph.nodes.get(node)?, format!("node {rank} waits here"));
                Some(Waiter {
                    node,
                    operator: data.operator,
                    span: data.debug.span,
                    message,
                })
            };
            let chain = [waiting, absent].into_iter().filter_map(waiter).collect();
            return Stop::Deadlock(Deadlock {
                reason,
                chain,
                cycle_from: None,
            });
        }
        for rank in 0..members.count() {
            if let Stop::Deadlock(mut deadlock) = members.get(rank).ending() {
                deadlock.reason = format!("on node {rank}, {}", deadlock.reason);
                return Stop::Deadlock(deadlock);
            }
        }
        Stop::Finished
    }
}
