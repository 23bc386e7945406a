//! Accounts for a loop's cycles per iteration, where the limit alone does not explain them.
//!
//! The working cycles of the loop's busiest copy are shared out among causes. Waits overlap, so
//! each cause takes its measured cycles only as far as the earlier causes have left any. What no
//! cause takes is the *rest*. So the parts always add up.

use super::measured::MeasuredLoop;
use super::waits::Step;
use super::wording::and_list;
use crate::machine::graph::{Input, Node};
use crate::sim::emulator::Wait;
use crate::sim::host::Usage;

/// Two figures are taken to agree if they differ by less than this part of the larger.
const TOLERANCE: f64 = 0.05;
/// A smaller part would print as 0.00.
const SMALLEST_PART: f64 = 0.005;

/// Working cycles of the whole run, and words for their cause, such as "for cache misses".
struct Part {
    cycles: u64,
    cause: &'static str,
}

pub struct Account {
    /// The first is the figure that the limit states or implies.
    parts: Vec<Part>,
    cycles_left: u64,
    working_cycles: u64,
    iterations: u64,
}

impl Account {
    pub fn new(measured: MeasuredLoop) -> Account {
        Account {
            parts: Vec::new(),
            cycles_left: measured.working_cycles(),
            working_cycles: measured.working_cycles(),
            iterations: measured.iterations().max(1),
        }
    }

    pub fn charge(&mut self, cycles: u64, cause: &'static str) {
        let cycles = cycles.min(self.cycles_left);
        self.cycles_left -= cycles;
        match self.parts.iter_mut().find(|part| part.cause == cause) {
            Some(part) => part.cycles += cycles,
            None => self.parts.push(Part { cycles, cause }),
        }
    }

    pub fn charge_rest(&mut self, cause: &'static str) {
        self.charge(self.cycles_left, cause);
    }

    /// Charges the one cycle in which each iteration starts.
    pub fn charge_issue(&mut self) {
        self.charge(self.iterations, "to issue it");
    }

    /// Charges the time that tokens take to go round a recurrence of the loop's own operators.
    pub fn charge_ring(&mut self, measured: MeasuredLoop, ring: &[Step]) {
        let mut in_operators = 0;
        let mut on_routes = 0;
        let mut tokens = 0;
        for step in ring {
            // An operator on a branch counts only for the iterations in which it fires.
            let firings = measured.usage(step.node).firings.min(self.iterations);
            in_operators += firings * u64::from(measured.latency(step.node));
            if let Some(Wait::Token(sink)) = step.wait {
                on_routes += firings * u64::from(measured.circuit.link(sink).stages);
                let is_back_edge = measured.operator(step.node).describe().back_edge_input
                    == Some(usize::from(sink.port));
                let first_tokens = match measured.circuit.graph.input(sink) {
                    Input::Channel { first, .. } => first.len(),
                    _ => 0,
                };
                tokens += u64::from(is_back_edge) + first_tokens as u64;
            }
        }
        // A ring with several tokens passes as many iterations in each round.
        let tokens = tokens.max(1);
        self.charge(in_operators / tokens, "in the ring's operators");
        self.charge(on_routes / tokens, "on its routes");
    }

    /// Charges what these operators lost in the memory system.
    pub fn charge_memory(&mut self, measured: MeasuredLoop, nodes: &[Node]) {
        let total = |cycles: fn(&Usage) -> u64| -> u64 {
            nodes.iter().map(|&node| cycles(measured.usage(node))).sum()
        };
        let refusals = if nodes.iter().any(|&node| measured.circuit.is_remote(node)) {
            "for replies from other tiles"
        } else {
            "for conflicts"
        };
        self.charge(total(|usage| usage.adder_delay), "for adders");
        self.charge(total(|usage| usage.refused), refusals);
        self.charge(total(|usage| usage.miss_delay), "for cache misses");
    }

    /// Charges the cycles in which the loop worked before a run's first iteration or after its
    /// last. A stream does not show where its runs end, so it cannot measure those.
    pub fn charge_run_ends(&mut self, measured: MeasuredLoop) {
        let counters = measured
            .counters()
            .filter(|&node| !measured.is_stream(node));
        let in_runs = counters.map(|node| measured.usage(node).cycles_in_runs);
        if let Some(in_runs) = in_runs.max() {
            let outside = self.working_cycles.saturating_sub(in_runs);
            self.charge(outside, "to fill and drain its pipeline");
        }
    }

    /// Returns words that lead from the limit to `figure`, the cycles for an iteration of the
    /// source, if that is known. It is `None` if the two agree.
    pub fn explain(&self, figure: Option<f64>) -> Option<String> {
        let per_iteration = |cycles: u64| cycles as f64 / self.iterations as f64;
        let pace = per_iteration(self.working_cycles);
        let is_figure = figure.is_some_and(|figure| agree(pace, figure));
        let mut words = match figure {
            None => format!("an iteration on the fabric takes {pace:.2} cycles"),
            Some(_) if is_figure => format!("an iteration takes {pace:.2} cycles"),
            Some(figure) => format!(
                "its copies run {:.2} iterations at a time, each in {pace:.2} cycles",
                pace / figure
            ),
        };
        let stated = per_iteration(self.parts.first()?.cycles);
        if agree(stated, pace) {
            return (!is_figure).then_some(words);
        }
        let mut parts = Vec::new();
        for Part { cycles, cause } in &self.parts {
            if per_iteration(*cycles) >= SMALLEST_PART {
                parts.push(format!("{:.2} {cause}", per_iteration(*cycles)));
            }
        }
        words += &format!(": {}", and_list(parts));
        Some(words)
    }
}

fn agree(a: f64, b: f64) -> bool {
    (a - b).abs() <= TOLERANCE * a.max(b)
}
