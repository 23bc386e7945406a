//! Counts how the operators and the loops of one phase spend their cycles.

use cranelift_entity::SecondaryMap;

use super::observation::{PhaseObservation, Stall, Usage};
use super::queue_usage::CountedReasons;
use crate::machine::graph::{Graph, Loop, Node};
use crate::sim::emulator::{OperatorCycle, Status, Wait};

/// What each operator did in each cycle of a stretch.
type Samples = SecondaryMap<Node, OperatorCycle>;

/// Consecutive cycles that are all alike. If there are several, no operator fires or sends in them.
#[derive(Clone, Copy)]
pub struct Stretch {
    pub start: u64,
    pub length: u64,
    pub is_configuring: bool,
}

/// A counter serves one turn of a phase, since its operators start afresh in each.
#[derive(Default)]
pub struct UsageCounter {
    /// Each operator's stall since its last firing. Its cause is settled only at the next firing.
    open_stalls: SecondaryMap<Node, Stall>,
    /// Each operator's starved cycles since its last firing. They count only if it fires again.
    open_starvation: SecondaryMap<Node, u64>,
    /// Whether each operator has fired yet.
    has_fired: SecondaryMap<Node, bool>,
    /// For each loop, the cycle in which all the work that it has started so far is done.
    working_until: SecondaryMap<Loop, u64>,
    /// For each loop, the latest `working_until` of the loops inside it.
    inner_working_until: SecondaryMap<Loop, u64>,
    /// Whether each operator's last firing belonged to an iteration.
    is_in_run: SecondaryMap<Node, bool>,
    counted_reasons: SecondaryMap<Node, CountedReasons>,
}

impl UsageCounter {
    pub fn count(
        &mut self,
        graph: &Graph,
        samples: &Samples,
        stretch: Stretch,
        observed: &mut PhaseObservation,
    ) {
        // The loops go first, because an operator stalls only while its loop is working.
        self.count_loops(graph, samples, stretch, observed);
        self.count_operators(graph, samples, stretch, observed);
    }

    /// Returns whether a loop works in `cycle`, which must be the last one counted.
    pub fn is_working(&self, id: Loop, cycle: u64) -> bool {
        self.working_until[id] > cycle
    }

    fn count_loops(
        &mut self,
        graph: &Graph,
        samples: &Samples,
        stretch: Stretch,
        observed: &mut PhaseObservation,
    ) {
        let (cycle, length) = (stretch.start, stretch.length);
        let extend = |until: &mut u64, to: u64| *until = to.max(*until);
        for (node, data) in &graph.nodes {
            if let Some(inside) = data.debug.inside {
                let until = samples[node].works_until;
                extend(&mut self.working_until[inside], until);
            }
        }
        // A loop comes after its parent. So, going backwards, each loop has heard from all its
        // children before it is counted.
        for (id, data) in graph.loops.iter().rev() {
            let until = self.working_until[id];
            if let Some(parent) = data.parent {
                extend(&mut self.working_until[parent], until);
                extend(&mut self.inner_working_until[parent], until);
            }
            let usage = &mut observed.loops[id];
            if self.inner_working_until[id] > cycle {
                usage.inner_working += length;
            }
            if until > cycle {
                usage.working += length;
                if stretch.is_configuring {
                    usage.while_configuring += length;
                }
            }
        }
    }

    fn count_operators(
        &mut self,
        graph: &Graph,
        samples: &Samples,
        stretch: Stretch,
        observed: &mut PhaseObservation,
    ) {
        let (cycle, length) = (stretch.start, stretch.length);
        for (node, data) in &graph.nodes {
            let sample = &samples[node];
            let usage = &mut observed.nodes[node];
            if sample.is_refused {
                usage.refused += length;
            }
            usage.accesses += sample.accesses;
            usage.miss_delay += sample.miss_delay;
            usage.adder_delay += sample.adder_delay;
            if let Some(verdict) = sample.queued {
                usage
                    .queued
                    .count(verdict, length, &mut self.counted_reasons[node]);
            }
            for (count, token) in usage.sent.iter_mut().zip(sample.sent) {
                *count += u64::from(token.is_some());
            }

            let stall = &mut self.open_stalls[node];
            let stalled_cycles = match data.debug.inside {
                Some(inside) if self.working_until[inside] > cycle => length,
                _ => 0,
            };
            let loop_has_started = |inside: Loop| self.working_until[inside] > 0;
            let has_started =
                self.has_fired[node] || data.debug.inside.is_some_and(loop_has_started);
            match sample.status {
                Status::Fires => {
                    usage.starved += std::mem::take(&mut self.open_starvation[node]);
                    usage.firings += 1;
                    self.has_fired[node] = true;
                    usage.iterations += u64::from(sample.iterates);
                    usage.in_vain += sample.in_vain;
                    if std::mem::replace(&mut self.is_in_run[node], sample.iterates) {
                        usage.cycles_in_runs += stall.cycles + 1;
                    }
                    add_stall(usage, *stall);
                    stall.cycles = 0;
                    stall.idle_cycles = 0;
                }
                Status::Waits(wait) => {
                    match wait {
                        Wait::Token(_) if has_started => self.open_starvation[node] += length,
                        Wait::Token(_) => {}
                        Wait::FreeSlot(_) => usage.blocked += length,
                    }
                    stall.cause = Some(wait);
                    stall.cycles += stalled_cycles;
                    stall.idle_cycles += length - stalled_cycles;
                }
                Status::Busy => {
                    stall.cause = None;
                    stall.cycles += stalled_cycles;
                }
                Status::Idle => {}
            }
        }
    }
}

/// Adds a stall that has ended to the operator's total for its cause.
fn add_stall(usage: &mut Usage, stall: Stall) {
    let mut totals = usage.stalls.iter_mut();
    match totals.find(|total| total.cause == stall.cause) {
        Some(total) => {
            total.cycles += stall.cycles;
            total.idle_cycles += stall.idle_cycles;
        }
        None => usage.stalls.push(stall),
    }
}
