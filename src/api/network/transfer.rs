//! Times `put`s between the accelerators of a cluster, for `csa net transfer`.

use crate::base::source::{Diagnostic, Sources};
use crate::machine::fabric::Fabric;
use crate::sim::cluster::{Flow, Interconnect, MOST_NODES, Shape, time_puts};
use crate::sim::host::bad_cluster;

/// The limit for the senders and the receiver together.
pub const MAX_TRANSFER_NODES: u32 = MOST_NODES;
/// The limit for all flows together. The simulation holds their bytes in memory.
const MAX_MIB: u64 = 256;
const RECEIVER: u32 = 0;

/// The fabric that gives a transfer's stages their times.
pub struct TransferTest {
    fabric: Fabric,
}

impl TransferTest {
    /// Loads a fabric by its name or path, and overrides the keys in `settings`.
    pub fn new(
        fabric: &str,
        settings: &[(String, String)],
        sources: &mut Sources,
    ) -> Result<TransferTest, Diagnostic> {
        let fabric = Fabric::configured(fabric, settings, sources)?;
        Ok(TransferTest { fabric })
    }

    /// Has every other node of the cluster put `bytes` into the memory of node 0, all at once.
    /// Returns the nanoseconds that each took, in the order of the senders.
    pub fn measure(&self, cluster: Shape, bytes: u64) -> Result<Vec<f64>, Diagnostic> {
        let senders = 1..cluster.nodes;
        let flows: Vec<Flow> = senders.map(|from| Flow { from, to: RECEIVER }).collect();
        let interconnect = Interconnect::new(&self.fabric, cluster).map_err(bad_cluster)?;
        let too_large = || {
            bad_cluster(format!(
                "all flows together may have {MAX_MIB} MiB, and must fit this computer"
            ))
        };
        if bytes.saturating_mul(flows.len() as u64) > MAX_MIB << 20 {
            return Err(too_large());
        }
        let cycles = time_puts(interconnect, &flows, bytes).ok_or_else(too_large)?;
        let nanoseconds = |cycles| self.fabric.nanoseconds(cycles);
        Ok(cycles.into_iter().map(nanoseconds).collect())
    }
}
