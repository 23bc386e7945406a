//! A *report* goes up the tree, and says that every node of a subtree has come to a collective.
//!
//! It has an entry for each node, in rank order, except where neighbours can be merged:
//!
//! | collective | merged | entries in a correct program |
//! | --- | --- | --- |
//! | `barrier` | all | 1 |
//! | `all_sum` of integers | all, by adding them | 1 |
//! | `all_sum` of floats | none, since the order of additions matters | one for each node |
//! | `broadcast` | those that agree on the root and the length | 1 |
//!
//! Snapshots hold these fields in this order.

use serde::{Deserialize, Serialize};

use super::model::MAX_PAYLOAD_BYTES;
use super::shape::MOST_NODES;
use super::tree::ARITY;
use crate::base::value::{ClusterOp, Exchange, Misuse, Request};

/// A term, or the root and the length of a broadcast, takes at most this many bytes.
const MAX_ENTRY_BYTES: u64 = 8;

// The report of the largest subtree below the root fits one packet.
const _: () = assert!(MOST_NODES.div_ceil(ARITY) as u64 * MAX_ENTRY_BYTES <= MAX_PAYLOAD_BYTES);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    /// The node at the top of the subtree.
    pub top: u32,
    pub op: ClusterOp,
    entries: Vec<ReportEntry>,
}

/// Stands for the nodes from `first_rank` up to the next entry's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct ReportEntry {
    first_rank: u32,
    request: Request,
}

impl Report {
    /// Returns the report of one node's own call.
    pub fn of_call(node: u32, request: Request) -> Report {
        let entry = ReportEntry {
            first_rank: node,
            request,
        };
        Report {
            top: node,
            op: request.op,
            entries: vec![entry],
        }
    }

    /// Adds the report of the ranks that come next, which must be at the same collective.
    pub fn append(&mut self, next: Report) {
        for entry in next.entries {
            if let Some(last) = self.entries.last_mut()
                && let Some(merged) = merge(last.request, entry.request)
            {
                last.request = merged;
            } else {
                self.entries.push(entry);
            }
        }
    }

    pub fn entry_count(&self) -> u64 {
        self.entries.len() as u64
    }

    pub fn payload_bytes(&self) -> u64 {
        let entry_bytes = match self.op.exchange {
            Exchange::AllSum => self.op.element.bytes() as u64,
            Exchange::Broadcast => MAX_ENTRY_BYTES,
            _ => 0,
        };
        // Only a report from a damaged snapshot is longer than a packet.
        (self.entry_count() * entry_bytes).min(MAX_PAYLOAD_BYTES)
    }

    /// Returns what [`Request::meet`] does, given the report of a whole cluster of `nodes` nodes.
    pub fn outcome(&self, nodes: u32) -> Option<Result<u64, (usize, Misuse)>> {
        let requests: Vec<Request> = if self.op.exchange == Exchange::Broadcast {
            // A disagreement is blamed on a rank, so each rank needs its own request again.
            (0..nodes)
                .filter_map(|rank| self.request_of(rank))
                .collect()
        } else {
            self.entries.iter().map(|entry| entry.request).collect()
        };
        Request::meet(&requests)
    }

    fn request_of(&self, rank: u32) -> Option<Request> {
        let entry = self.entries.iter().rfind(|it| it.first_rank <= rank)?;
        Some(entry.request)
    }
}

/// Returns one request that stands for both, if there is one.
fn merge(first: Request, second: Request) -> Option<Request> {
    if first.op.exchange != Exchange::AllSum {
        let agree = first.peer() == second.peer() && first.count() == second.count();
        return agree.then_some(first);
    }
    if first.op.element.is_float() {
        return None;
    }
    let sum = Request::meet(&[first, second])?.ok()?;
    Some(first.with_term(sum))
}
