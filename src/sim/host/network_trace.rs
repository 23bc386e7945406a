//! Collects the packets that a run sends: between the nodes of its cluster if it has several, and
//! otherwise between its tiles.
//!
//! Invariants: tracing changes no cycle and no value, and each packet is collected once, even if a
//! roll-back sends it again. `tests/cli/traces.rs` checks both.

use super::context::Context;
use crate::machine::network::{Recorder, TracedPacket};

impl Context {
    /// Whether the run has a network to trace.
    pub fn has_network(&self) -> bool {
        self.has_peers() || self.network_usage().is_some()
    }

    /// Starts to keep the packets that are sent, for [`Context::finish_network_trace`].
    pub fn start_network_trace(&mut self) {
        match self.cluster_recorder() {
            Some(recorder) => recorder.start(),
            None => self.tile_trace.start(),
        }
    }

    /// Stops keeping packets, and returns those that were kept, in the order of sending.
    pub fn finish_network_trace(&mut self) -> Vec<TracedPacket> {
        match self.cluster_recorder() {
            Some(recorder) => recorder.finish(),
            None => self.tile_trace.finish(),
        }
    }

    fn has_peers(&self) -> bool {
        self.nodes().nth(1).is_some()
    }

    fn cluster_recorder(&mut self) -> Option<&mut Recorder> {
        let cluster = self.cluster.as_mut()?;
        let has_peers = !cluster.peers.is_empty();
        has_peers.then(|| cluster.interconnect.recorder())
    }
}
