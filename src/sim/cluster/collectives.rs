//! The protocol of `barrier`, `all_sum` and `broadcast`, which go up and down a [`Tree`] of nodes.
//!
//! ```text
//! up:    own call and a `Report` from each child  ->  one `Report` to the parent
//! down:  `Release` from the parent                ->  `Release` to each child, and the answer
//! ```
//!
//! The way up always ends at node 0, so nodes that disagree about a broadcast's root still meet.
//! Node 0 then tells that root to `Start`. Its bytes go down the tree that has it at the top, and
//! take the place of the `Release`.
//!
//! Each line above is one *step*. If the hosts run the collectives, a step starts with the time of
//! passing through the node's host.
//!
//! Invariant: no node leaves a collective before all have come to it. So a node has at most one
//! report from each child, and whatever comes down the tree is for its oldest blocking call.

use std::collections::BTreeMap;
use std::iter::once;

use serde::{Deserialize, Serialize};

use super::interconnect::Interconnect;
use super::messages::{Call, Control, Destination, Effect, Event, Message, Part, TreeSignal};
use super::report::Report;
use super::tree::Tree;
use crate::base::value::Exchange;

/// The reports that wait at each node for the rest of its subtree, by that node and then by the
/// node that they are from. Snapshots hold this.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Inboxes(BTreeMap<u32, BTreeMap<u32, Report>>);

impl Inboxes {
    /// Adds a report to a node's inbox. If each of `senders` has now reported, this empties the
    /// inbox and returns their reports in that order.
    fn add(&mut self, node: u32, report: Report, senders: &[u32]) -> Option<Vec<Report>> {
        let inbox = self.0.entry(node).or_default();
        inbox.insert(report.top, report);
        if !senders.iter().all(|sender| inbox.contains_key(sender)) {
            return None;
        }
        let mut inbox = self.0.remove(&node)?;
        senders.iter().map(|sender| inbox.remove(sender)).collect()
    }
}

impl Interconnect {
    /// Lets a node enter the collective that it has called.
    pub(super) fn enter_collective(&mut self, node: u32, time: u64, call: Call) {
        let report = Report::of_call(node, call.request);
        self.schedule_event(node, time, Event::Gather(report));
    }

    /// Acts on a signal that is through the node's interface at `time`.
    pub(super) fn receive_tree_signal(&mut self, node: u32, time: u64, signal: TreeSignal) {
        let through_host = time + self.model.host_step;
        match signal {
            // The node's own call may still come before `time`, so the report waits its turn.
            TreeSignal::Report(report) => self.schedule_event(node, time, Event::Gather(report)),
            TreeSignal::Release { sum } => {
                self.release_children(node, through_host, sum);
                self.answer_collective(node, through_host, sum);
            }
            TreeSignal::Start => self.start_broadcast(node, through_host),
            TreeSignal::Reject(misuse) => {
                if let Some(Call { operator, .. }) = self.collective_of(node) {
                    self.schedule_effect(node, through_host, Effect::Raise { operator, misuse });
                }
            }
        }
    }

    /// Takes the report of a node's own call, or of a child. The last of them starts the step up.
    pub(super) fn gather(&mut self, node: u32, time: u64, report: Report) {
        let tree = self.tree_from(0);
        let senders: Vec<u32> = once(node).chain(tree.children(node)).collect();
        let Some(mut reports) = self.inboxes.add(node, report, &senders) else {
            return;
        };
        let mut subtree = reports.remove(0);
        let op = subtree.op;
        if reports.iter().any(|report| report.op != op) {
            // The nodes are at different collectives. They wait for ever, which is a deadlock.
            return;
        }

        let parent = tree.parent(node);
        let entries_from_below: u64 = reports.iter().map(Report::entry_count).sum();
        let adds_here =
            op.exchange == Exchange::AllSum && (parent.is_none() || !op.element.is_float());
        let additions = if adds_here { entries_from_below } else { 0 };
        let done_at = time + self.model.host_step + additions * self.model.add_latency(op.element);
        for report in reports {
            subtree.append(report);
        }
        match parent {
            Some(parent) => self.signal_in_tree(node, done_at, parent, TreeSignal::Report(subtree)),
            None => self.conclude(node, done_at, &subtree),
        }
    }

    /// Starts the way down at `node`, the top of the tree, which has the whole cluster's report.
    fn conclude(&mut self, node: u32, time: u64, report: &Report) {
        match report.outcome(self.model.shape.nodes) {
            Some(Ok(_)) if report.op.exchange == Exchange::Broadcast => {
                let own_call = self.collective_of(node);
                let root = own_call.map_or(node, |call| call.request.peer() as u32);
                if root == node {
                    self.start_broadcast(node, time);
                } else {
                    self.signal_in_tree(node, time, root, TreeSignal::Start);
                }
            }
            Some(Ok(word)) => {
                let sum = (report.op.exchange == Exchange::AllSum).then_some(word);
                self.release_children(node, time, sum);
                // The answer leaves the interface for the node as the signals do for the wire.
                self.answer_collective(node, time + self.model.interface_delay, sum);
            }
            Some(Err((rank, misuse))) => {
                self.signal_in_tree(node, time, rank as u32, TreeSignal::Reject(misuse));
            }
            None => {}
        }
    }

    fn release_children(&mut self, node: u32, time: u64, sum: Option<u64>) {
        for child in self.tree_from(0).children(node) {
            self.signal_in_tree(node, time, child, TreeSignal::Release { sum });
        }
    }

    fn answer_collective(&mut self, node: u32, time: u64, sum: Option<u64>) {
        if let Some(call) = self.collective_of(node) {
            self.finish_blocking_call(node, time, call, sum.unwrap_or(0));
        }
    }

    /// Reads the root's bytes once for all its children. The other nodes finish when the bytes have
    /// been written to them.
    fn start_broadcast(&mut self, root: u32, time: u64) {
        let Some(call) = self.collective_of(root) else {
            return;
        };
        let (message, departure) = self.new_message(root, time, root, call);
        let leaves = departure.leaves;
        let read = Effect::ReadBroadcast { message, leaves };
        self.schedule_effect(root, departure.read, read);
        self.finish_blocking_call(root, departure.reusable, call, 0);
    }

    /// Passes on the bytes of a broadcast, which are through the node's interface at `time`.
    /// Returns when they can start on their way to the node's own memory.
    pub(super) fn forward_broadcast(
        &mut self,
        node: u32,
        time: u64,
        message: Message,
        parts: &[Part],
    ) -> u64 {
        let through_host = time + self.model.host_step;
        // Bytes from a revoked buffer go no further. Their write on this node raises the exception.
        if parts.iter().all(|part| !part.is_from_revoked_buffer) {
            let leaves = through_host + self.model.interface_delay;
            self.schedule_event(node, leaves, Event::Spread(message, Part::join(parts)));
        }
        through_host
    }

    /// Starts a copy of a broadcast's bytes to each of the node's children.
    pub(super) fn spread(&mut self, node: u32, time: u64, message: Message, bytes: &[u8]) {
        for child in self.tree_from(message.sender).children(node) {
            let copy = Message {
                caller: child,
                ..message
            };
            let model = &self.model;
            self.transport.send(model, time, node, copy, bytes.to_vec());
        }
    }

    fn tree_from(&self, root: u32) -> Tree {
        Tree::new(self.model.shape.nodes, root)
    }

    fn signal_in_tree(&mut self, node: u32, time: u64, to: u32, signal: TreeSignal) {
        self.signal(node, time, Destination::Node(to), Control::Tree(signal));
    }
}
