//! Runs one circuit on a cluster of accelerators. `docs/cluster.md` describes the machine.
//!
//! In this folder a *node* is one accelerator, and its *rank* is its number. The nodes of the
//! dataflow graph are called operators here. The context that the user holds is node 0, and it owns
//! a [`Cluster`] with the other nodes and the interconnect.
//!
//! This file has the methods that a context offers for its cluster. `windows` advances the nodes
//! and the interconnect together, and `nodes` lets the interconnect act on the nodes.

mod nodes;
mod windows;

use std::num::NonZeroUsize;

use super::context::{Cluster, Context, RevokeCallback};
use crate::base::source::Diagnostic;
use crate::sim::cluster::{Shape, Traffic};
pub(super) use nodes::first_faulted_rank;

/// Returns the diagnostic for a cluster that cannot be built or used as asked.
pub fn bad_cluster(message: String) -> Diagnostic {
    Diagnostic::error("bad-cluster", message)
}

impl Context {
    /// Returns the shape of this context's cluster and its traffic so far, if it has a cluster.
    pub fn cluster(&self) -> Option<(&Shape, Traffic)> {
        let interconnect = &self.cluster.as_ref()?.interconnect;
        Some((interconnect.shape(), interconnect.traffic()))
    }

    /// Takes a node's host buffer away from its network interface in `cycle`, or at once if that
    /// cycle has passed.
    pub fn revoke_buffer(&mut self, rank: u32, cycle: u64) -> Result<(), Diagnostic> {
        let Some(cluster) = &mut self.cluster else {
            return Err(no_buffer(rank));
        };
        if rank >= cluster.interconnect.shape().nodes {
            return Err(no_buffer(rank));
        }
        cluster.interconnect.revoke(rank, cycle.max(cluster.now));
        Ok(())
    }

    /// Limits the threads of the host on which the nodes of this context's cluster run.
    pub fn set_host_threads(&mut self, threads: NonZeroUsize) {
        if let Some(cluster) = &mut self.cluster {
            cluster.host_threads = threads;
        }
    }

    /// Registers the owner of the host buffers. `on_revoke` is called as the run passes the cycle
    /// in which a buffer is revoked.
    pub fn own_buffers(&mut self, on_revoke: RevokeCallback) {
        if let Some(cluster) = &mut self.cluster {
            cluster.on_revoke = Some(on_revoke);
        }
    }

    /// Calls `work` with the cluster and its node 0, or returns `None` if there is no cluster.
    ///
    /// The cluster is taken out of the context meanwhile. So both can be borrowed at once, and the
    /// methods of node 0 act on that node alone, as those of the other nodes do.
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

fn no_buffer(rank: u32) -> Diagnostic {
    bad_cluster(format!("this run has no node {rank} with a buffer"))
}
