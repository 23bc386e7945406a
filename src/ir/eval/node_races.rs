//! Finds data races between the nodes of a cluster, on one node's `mut` arguments.
//!
//! Each collective starts a new *phase*, and orders every access that came before it. The exception
//! is a `put`, whose data may be on its way until the next barrier. So two conflicting accesses by
//! different nodes race if they are in one phase. A `put` races with any access until the next
//! barrier, even with one by the same node.
//!
//! The nodes run in turns within a phase, so a race is found at whichever access runs second.

use std::fmt;

use super::bytecode::Pc;
use super::history::{History, OutOfMemory, Time};
use crate::base::value::Exchange;

/// `Read` and `Write` are by the node that owns the array, and `Get` and `Put` by any node.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NodeAccessKind {
    Read,
    Write,
    Get,
    Put,
}

impl NodeAccessKind {
    /// Returns the kinds of access that this one can race with. The owner's own reads and writes
    /// are in program order, so they never race with each other.
    fn conflicts(self) -> &'static [NodeAccessKind] {
        use NodeAccessKind::{Get, Put, Read, Write};
        match self {
            Read => &[Put],
            Write => &[Put, Get],
            Get => &[Put, Write],
            Put => &[Put, Write, Read, Get],
        }
    }
}

#[derive(Clone, Copy)]
pub struct NodeAccess {
    pub kind: NodeAccessKind,
    /// The node that made the access, or `None` if several have made one of this kind.
    pub node: Option<u32>,
    /// All nodes have the same instructions, so this means the same on each.
    pub pc: Pc,
}

impl fmt::Display for NodeAccess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            NodeAccessKind::Read => "read",
            NodeAccessKind::Write => "write",
            NodeAccessKind::Get => "`get`",
            NodeAccessKind::Put => "`put`",
        };
        match self.node {
            Some(node) => write!(f, "node {node}'s {kind}"),
            None => write!(f, "another node's {kind}"),
        }
    }
}

/// A timestamp here is `phase_start + node * code_length + pc`. The node number one past the last
/// stands for several nodes.
pub struct NodeRaces {
    code_length: Time,
    nodes: Time,
    phase_start: Time,
    /// The start of the phase that followed the last barrier.
    last_barrier: Time,
}

impl NodeRaces {
    pub fn new(code_length: usize, nodes: u32) -> NodeRaces {
        let mut races = NodeRaces {
            code_length: code_length as Time,
            nodes: nodes.into(),
            phase_start: 0,
            last_barrier: 0,
        };
        // The run starts as if after a barrier, so that the time 0 is in the past.
        races.start_phase(Exchange::Barrier);
        races
    }

    pub fn start_phase(&mut self, collective: Exchange) {
        self.phase_start += self.code_length * (self.nodes + 1);
        if collective == Exchange::Barrier {
            self.last_barrier = self.phase_start;
        }
    }

    /// Returns the element's last access of this kind, unless a collective has ordered it since.
    fn unordered_access(
        &self,
        history: &History,
        index: usize,
        kind: NodeAccessKind,
    ) -> Option<NodeAccess> {
        let time = history.get(kind as usize, index);
        let ordered_before = match kind {
            NodeAccessKind::Put => self.last_barrier,
            _ => self.phase_start,
        };
        if time < ordered_before {
            return None;
        }
        let node = time / self.code_length % (self.nodes + 1);
        Some(NodeAccess {
            kind,
            node: (node < self.nodes).then_some(node as u32),
            pc: (time % self.code_length) as Pc,
        })
    }

    /// Returns an earlier access to the element that races with `access`.
    pub fn find_race(
        &self,
        history: &History,
        index: usize,
        access: NodeAccess,
    ) -> Option<NodeAccess> {
        let kinds = access.kind.conflicts().iter();
        kinds
            .filter_map(|&kind| self.unordered_access(history, index, kind))
            // A node's own earlier accesses have finished, except for its `put`s.
            .find(|earlier| earlier.node != access.node || earlier.kind == NodeAccessKind::Put)
    }

    pub fn record(
        &self,
        history: &mut History,
        index: usize,
        access: NodeAccess,
    ) -> Result<(), OutOfMemory> {
        let earlier = self.unordered_access(history, index, access.kind);
        let is_only_node = earlier.is_none_or(|earlier| earlier.node == access.node);
        let node = match access.node {
            Some(node) if is_only_node => Time::from(node),
            _ => self.nodes,
        };
        let time = self.phase_start + node * self.code_length + Time::from(access.pc);
        *history.get_mut(access.kind as usize, index)? = time;
        Ok(())
    }
}
