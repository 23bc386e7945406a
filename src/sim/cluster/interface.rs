//! The state of one node's network interface, and the times at which bytes pass between the node's
//! memory and the wire.
//!
//! Snapshots hold these fields in this order.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::messages::Call;
use super::model::Model;
use super::shape::Transfer;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Interface {
    /// The node's calls other than `put`, oldest first. They are served one at a time.
    pub blocking_calls: VecDeque<Call>,
    /// Whether the oldest of those is being served.
    pub has_started: bool,
    pub unacknowledged_puts: u64,
    /// Only a snapshot has a call here: see `flat_collectives`.
    pub arrived_call: Option<Call>,
    outward: FreeAt,
    inward: FreeAt,
    /// The time from which the node's buffer is no longer registered with the interface.
    pub revoked_at: Option<u64>,
}

/// When each stage of one direction can start on another message.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct FreeAt {
    dma: u64,
    host_copy: u64,
}

/// The times of a message on its way out of a node.
pub struct Departure {
    /// When the bytes are taken from the node's memory.
    pub read: u64,
    /// When they start to go on the wire.
    pub leaves: u64,
    /// When the node may change them.
    pub reusable: u64,
}

impl Interface {
    pub fn oldest_blocking_call(&self) -> Option<Call> {
        self.blocking_calls.front().copied()
    }

    /// A staged transfer goes through the interface's own buffer, which nobody else can revoke.
    pub fn is_revoked(&self, model: &Model, time: u64) -> bool {
        model.shape.transfer != Transfer::Staged
            && self.revoked_at.is_some_and(|revoked_at| revoked_at <= time)
    }

    /// Books the outward stages for a message that is called for at `time`.
    pub fn pass_outward(&mut self, model: &Model, time: u64, bytes: u64) -> Departure {
        let FreeAt { dma, host_copy } = &mut self.outward;
        // No effect on the node may come sooner than this, however fast the stages are.
        let soonest = time + model.interface_delay;
        if model.shape.transfer == Transfer::Direct {
            return Departure {
                read: soonest,
                leaves: soonest,
                reusable: model.direct_read.pass(dma, soonest, bytes),
            };
        }
        let in_pinned_buffer = model.dma.pass(dma, time, bytes);
        let at_interface = if model.shape.transfer == Transfer::Staged {
            model.host_copy.pass(host_copy, in_pinned_buffer, bytes)
        } else {
            in_pinned_buffer
        };
        let read = in_pinned_buffer.max(soonest);
        Departure {
            read,
            leaves: at_interface + model.interface_delay,
            reusable: read,
        }
    }

    /// Books the inward stages for a message that is through the interface at `time`. Returns when
    /// it is written to the node's memory.
    pub fn pass_inward(&mut self, model: &Model, time: u64, bytes: u64) -> u64 {
        let FreeAt { dma, host_copy } = &mut self.inward;
        match model.shape.transfer {
            Transfer::Direct => time,
            Transfer::Shared => model.dma.pass(dma, time, bytes),
            Transfer::Staged => {
                let in_pinned_buffer = model.host_copy.pass(host_copy, time, bytes);
                model.dma.pass(dma, in_pinned_buffer, bytes)
            }
        }
    }
}
