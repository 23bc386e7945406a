//! A critical-path analysis on measured stalls.
//!
//! Each operator points at the one that it waited for longest, which makes a wait-for graph.
//! Following that from a loop's operator that stalled most leads into a *ring* (a cycle of that
//! graph) that sets the pace, or else ends at an operator that hardly waits.

use super::measured::{MeasuredLoop, is_at_least_half};
use crate::machine::graph::{Loop, Node};
use crate::sim::emulator::Wait;
use crate::sim::host::{Stall, awaited_operator};

/// An operator hardly waits if it stalls for less than one in so many of the lost cycles.
const HARDLY_WAITS_CYCLES: u64 = 4;

/// An operator, and what it waited for longest.
#[derive(Clone, Copy)]
pub struct Step {
    pub node: Node,
    /// It is `None` for an operator that waited for itself, or that hardly waited.
    pub wait: Option<Wait>,
}

/// A walk through the wait-for graph. Each step waits for the next.
pub struct Walk {
    steps: Vec<Step>,
    /// The position of the step that the last one waits for. It is `None` if that hardly waits.
    ring_start: Option<usize>,
}

impl Walk {
    /// Follows what the loop waited for while it was working. The walk may leave the loop.
    pub fn while_working(measured: MeasuredLoop) -> Walk {
        let longest_stall = |node| {
            let usage = measured.usage(node);
            let hardly_waits = usage.stall_cycles() * HARDLY_WAITS_CYCLES < measured.lost_cycles();
            let stalls = usage.stalls.iter().copied().filter(|_| !hardly_waits);
            stalls.max_by_key(|stall| stall.cycles)
        };
        let start = busy_members(measured).max_by_key(|&node| measured.usage(node).stall_cycles());
        Walk::follow(measured, start, longest_stall)
    }

    /// Follows what the loop waited for between its runs.
    pub fn while_idle(measured: MeasuredLoop) -> Walk {
        let longest_stall = |node| {
            let stalls = measured.usage(node).stalls.iter().copied();
            if measured.members.contains(&node) {
                stalls.max_by_key(|stall| stall.idle_cycles)
            } else {
                stalls.max_by_key(|stall| stall.cycles + stall.idle_cycles)
            }
        };
        let idle_cycles = |&node: &Node| longest_stall(node).map(|stall| stall.idle_cycles);
        let start = busy_members(measured).max_by_key(idle_cycles);
        Walk::follow(measured, start, longest_stall)
    }

    fn follow(
        measured: MeasuredLoop,
        start: Option<Node>,
        longest_stall: impl Fn(Node) -> Option<Stall>,
    ) -> Walk {
        let mut steps: Vec<Step> = Vec::new();
        let mut next = start;
        while let Some(node) = next {
            let ring_start = steps.iter().position(|step| step.node == node);
            if ring_start.is_some() {
                return Walk { steps, ring_start };
            }
            let stall = longest_stall(node);
            steps.push(Step {
                node,
                wait: stall.and_then(|stall| stall.cause),
            });
            next = stall.and_then(|stall| match stall.cause {
                Some(wait) => awaited_operator(&measured.circuit.graph, wait),
                None => Some(node),
            });
        }
        Walk {
            steps,
            ring_start: None,
        }
    }

    /// Returns the ring without the way into it, if the walk ends in one.
    pub fn ring(&self) -> Option<&[Step]> {
        Some(&self.steps[self.ring_start?..])
    }

    /// Returns the operators that set the pace: those of the ring, or else of the whole walk. The
    /// operators of other loops are left to those loops' rows.
    pub fn critical_nodes(&self, measured: MeasuredLoop) -> Vec<Node> {
        let critical = self.ring().unwrap_or(&self.steps);
        let nodes = critical.iter().map(|step| step.node);
        nodes
            .filter(|&node| measured.other_loop_of(node).is_none())
            .collect()
    }

    /// Returns the first loop that the walk enters, of those that are apart from the measured one.
    pub fn first_other_loop(&self, measured: MeasuredLoop) -> Option<Loop> {
        let mut nodes = self.steps.iter().map(|step| step.node);
        nodes.find_map(|node| measured.other_loop_of(node))
    }

    /// Returns whether the walk ends with an operator of the measured loop, or in a ring with one.
    pub fn ends_in(&self, measured: MeasuredLoop) -> bool {
        let end = self
            .ring_start
            .unwrap_or(self.steps.len().saturating_sub(1));
        let mut last_steps = self.steps[end..].iter();
        last_steps.any(|step| measured.members.contains(&step.node))
    }
}

/// Leaves out the operators on rare branches, which stall for long but do not set the pace.
fn busy_members(measured: MeasuredLoop<'_>) -> impl Iterator<Item = Node> {
    let most_firings = measured.most_firings();
    let members = measured.members.iter().copied();
    members.filter(move |&node| is_at_least_half(measured.usage(node).firings, most_firings))
}
