//! Finds what keeps one loop of the graph from starting an iteration in every cycle.
//!
//! The loop's *lost cycles* are those in which it was working, less the firings of its busiest
//! operator. The limit is the first of these that applies:
//!
//! 1. Nothing, if few cycles are lost.
//! 2. An inner loop, if the inner loops work for half of this loop's time.
//! 3. Configuration, if its phase is still streaming in for half of this loop's time; or the
//!    cluster or work in vain, if that takes half of the lost cycles.
//!
//! Otherwise `waits` finds the ring or the path of operators that sets the pace. Then the limit is:
//!
//! 4. Another loop, if the walk leads there and does not come back.
//! 5. A load-store queue, float atomics, conflicts or cache misses, if the waits for those on the
//!    ring or the path make up half of the lost cycles.
//! 6. The ring itself: a full queue, a port's accesses in flight, a limit of `run_ahead`, too few
//!    iterations for a buffer that feeds the next run, the loop around this one, memory order, or
//!    a recurrence.
//! 7. Latency, if there is no ring: the loop ends before its pipeline is full.
//!
//! The answer is a heuristic, and names only the main limit. `tests/profile.rs` has examples.

use std::cmp::Reverse;

use super::account::Account;
use super::measured::{MeasuredLoop, is_at_least_half};
use super::queues::{self, cycles_waiting_for_entry, cycles_waiting_for_stores};
use super::run_ahead;
use super::waits::{Step, Walk};
use super::wording::short_list;
use crate::machine::graph::throughput::Model;
use crate::machine::graph::{Loop, Node, Sink};
use crate::machine::operator::{Operator, Width, memory_port};
use crate::sim::emulator::Wait;
use crate::sim::host::Usage;

/// A loop is at full speed if it loses at most one cycle in so many.
const FULL_SPEED_CYCLES: u64 = 6;
/// A loop is often idle if it is so for one in so many of its parent's working cycles.
const OFTEN_IDLE_CYCLES: u64 = 3;

/// Returns the loop's limit in words. `figure` is the cycles for an iteration of the source, if
/// that is known. If the limit does not explain that figure, the words go on to do so. Semicolons
/// separate their clauses. `inner_name` replaces the name of an inner loop that is the limit.
pub fn find_limit(
    measured: MeasuredLoop,
    inner_name: Option<String>,
    figure: Option<f64>,
) -> String {
    let analysis = Analysis {
        inner_name,
        ..Analysis::new(measured)
    };
    let Limit { words, rest } = analysis.limit();
    let explanation = analysis.account(rest).explain(figure);
    let clauses: Vec<String> = [Some(words), explanation].into_iter().flatten().collect();
    clauses.join("; ")
}

/// Returns the inner loop that is the loop's limit, if one is.
pub fn busiest_inner_loop(measured: MeasuredLoop) -> Option<Loop> {
    Analysis::new(measured).busiest_inner_loop()
}

struct Analysis<'a> {
    measured: MeasuredLoop<'a>,
    walk: Walk,
    inner_name: Option<String>,
}

impl Analysis<'_> {
    fn new(measured: MeasuredLoop<'_>) -> Analysis<'_> {
        Analysis {
            measured,
            walk: Walk::while_working(measured),
            inner_name: None,
        }
    }
}

struct Limit {
    words: String,
    rest: Rest,
}

/// What a limit says about the cycles that no measured cause accounts for.
enum Rest {
    /// Nothing: they are other waits.
    Unexplained,
    /// They are the limit's own, and these words name them.
    Named(&'static str),
    /// The time goes into this inner loop, so the loop's own operators are of no interest.
    OutsideOf(Loop),
}

impl Limit {
    fn new(words: String, rest: Rest) -> Limit {
        Limit { words, rest }
    }
}

/// An operator, and the cycles that it lost in some way. More cycles compare as greater.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Culprit {
    cycles: u64,
    node: Node,
}

/// Choosing the limit, and accounting for the cycles.
impl Analysis<'_> {
    fn limit(&self) -> Limit {
        let awaited = self.loop_awaited_between_runs();
        if self.is_at_full_speed() {
            let words = match awaited {
                Some(other) => format!(
                    "{}: this loop waits for it between runs, and then runs at full speed",
                    self.measured.loop_name(other)
                ),
                None => "nothing: it runs at full speed, one element a cycle".to_owned(),
            };
            return Limit::new(words, Rest::Unexplained);
        }
        if let Some(limit) = self.other_loop_limit() {
            return limit;
        }
        let mut limit = self.own_limit();
        if let Some(other) = awaited {
            limit.words += &format!(
                "; between its runs it waits for {}",
                self.measured.loop_name(other)
            );
        }
        limit
    }

    fn is_at_full_speed(&self) -> bool {
        self.measured.lost_cycles() * FULL_SPEED_CYCLES <= self.measured.working_cycles()
    }

    fn is_limited_by_configuration(&self) -> bool {
        let cycles = self.measured.cycles_while_configuring();
        cycles > 0 && is_at_least_half(cycles, self.measured.working_cycles())
    }

    fn own_limit(&self) -> Limit {
        if let Some(inner) = self.busiest_inner_loop() {
            let name = self.inner_name.clone();
            let name = name.unwrap_or_else(|| self.measured.loop_name(inner));
            return Limit::new(name, Rest::OutsideOf(inner));
        }
        if self.is_limited_by_configuration() {
            let words = "configuration: it does most of its work while its phase still streams in";
            return Limit::new(words.to_owned(), Rest::Unexplained);
        }
        if let Some(words) = self.cluster_limit() {
            return Limit::new(words, Rest::Named("for the cluster"));
        }
        let in_vain = self.measured.cycles_in_vain();
        if in_vain > 0 && is_at_least_half(in_vain, self.measured.lost_cycles()) {
            let words = "work in vain: its runs are short, and each starts work that it then drops";
            return Limit::new(words.to_owned(), Rest::Unexplained);
        }
        if let Some(words) = queues::store_rate_limit(self.measured) {
            return Limit::new(words, Rest::Named("for those stores"));
        }
        if let Some(words) = self.memory_limit() {
            return Limit::new(words, Rest::Unexplained);
        }
        match self.walk.ring() {
            Some(ring) => self.ring_limit(ring),
            None => Limit::new(
                "latency: it has too few iterations at a time to fill its pipeline".to_owned(),
                Rest::Named("for that latency"),
            ),
        }
    }

    fn account(&self, rest: Rest) -> Account {
        let measured = self.measured;
        let mut account = Account::new(measured);
        if let Rest::OutsideOf(inner) = rest {
            let loops = &measured.observation.loops;
            let in_others = loops[measured.id].inner_working - loops[inner].working;
            account.charge(loops[inner].working, "in that inner loop");
            account.charge(in_others, "in the other inner loops");
            account.charge_rest("outside the inner loops");
            return account;
        }
        let recurrence = self.own_recurrence();
        let recurrence = recurrence.filter(|_| !self.is_limited_by_configuration());
        match recurrence {
            Some(ring) => account.charge_ring(measured, ring),
            None => account.charge_issue(),
        }
        account.charge(measured.cycles_in_vain(), "for work in vain");
        let configuring = measured.cycles_while_configuring();
        account.charge(configuring, "while its phase is configured");
        if self.other_loop_limit().is_none() {
            let critical = self.walk.critical_nodes(measured);
            let total = |cycles: fn(&Usage) -> u64| -> u64 {
                critical
                    .iter()
                    .map(|&node| cycles(measured.usage(node)))
                    .sum()
            };
            account.charge(total(cycles_waiting_for_stores), "for earlier stores");
            account.charge_memory(measured, &critical);
            if queues::store_rate_limit(measured).is_none() {
                account.charge(total(cycles_waiting_for_entry), "for entries of the queue");
            }
            account.charge_run_ends(measured);
            // Other accesses hold the loop up now and then. But a stream runs ahead of a
            // recurrence, which hides its waits.
            let is_hidden = |node| recurrence.is_some() && measured.is_stream(node);
            let mut others = measured.members.to_vec();
            others.retain(|&node| !critical.contains(&node) && !is_hidden(node));
            account.charge_memory(measured, &others);
        }
        account.charge_rest(match rest {
            Rest::Named(cause) => cause,
            Rest::Unexplained | Rest::OutsideOf(_) => "for other waits",
        });
        account
    }

    /// Returns the ring, if each iteration takes the time of its operators and routes.
    fn own_recurrence(&self) -> Option<&[Step]> {
        let ring = self.walk.ring().filter(|_| !self.is_at_full_speed())?;
        let waits_for_a_result = |step: &Step| match step.wait {
            Some(Wait::Token(_)) => true,
            Some(Wait::FreeSlot(_)) => false,
            None => !self.is_access(step.node),
        };
        let is_member = |step: &Step| self.measured.members.contains(&step.node);
        let is_recurrence = ring
            .iter()
            .all(|it| is_member(it) && waits_for_a_result(it));
        (is_recurrence && !self.passes_a_queue(ring)).then_some(ring)
    }

    /// Returns whether a ring hands values from one run of the loop to the next, through a buffer.
    /// It then holds a token for each iteration.
    fn passes_a_queue(&self, ring: &[Step]) -> bool {
        let circuit = self.measured.circuit;
        let model = Model::new(&circuit.graph, &circuit.fabric);
        let mut queues = model.channels().filter(|channel| channel.is_queue);
        queues.any(|queue| {
            let awaits_it = |step: &Step| step.wait == Some(Wait::Token(queue.sink));
            ring.iter().any(awaits_it)
        })
    }
}

/// Limits that lie in other loops.
impl Analysis<'_> {
    /// Returns the busiest inner loop, if the inner loops together take half of this loop's time
    /// and no recurrence beside them sets the pace.
    fn busiest_inner_loop(&self) -> Option<Loop> {
        let loops = &self.measured.observation.loops;
        let own = &loops[self.measured.id];
        if !is_at_least_half(own.inner_working, own.working) || self.own_recurrence().is_some() {
            return None;
        }
        let inner_loops = self.measured.inner_loops().into_iter();
        inner_loops.max_by_key(|&inner| loops[inner].working)
    }

    fn other_loop_limit(&self) -> Option<Limit> {
        if self.walk.ends_in(self.measured) || self.busiest_inner_loop().is_some() {
            return None;
        }
        let other = self.walk.first_other_loop(self.measured)?;
        let words = format!("{}: this loop waits for it", self.measured.loop_name(other));
        Some(Limit::new(words, Rest::Named("for that loop")))
    }

    /// Returns the loop that this one waits for, if it is idle for much of its parent's time.
    fn loop_awaited_between_runs(&self) -> Option<Loop> {
        let measured = self.measured;
        let parent = measured.circuit.graph.loops[measured.id].parent?;
        let parents_cycles = measured.observation.loops[parent].working;
        let idle_cycles = parents_cycles - measured.working_cycles();
        if idle_cycles * OFTEN_IDLE_CYCLES < parents_cycles {
            return None;
        }
        Walk::while_idle(measured).first_other_loop(measured)
    }
}

/// Limits that lie in the loop's own operators.
impl Analysis<'_> {
    /// Says what kind of ring this is.
    fn ring_limit(&self, ring: &[Step]) -> Limit {
        if let Some(words) = self.full_queue_limit(ring) {
            return Limit::new(words, Rest::Named("for that channel"));
        }
        if let [Step { node, wait: None }] = *ring
            && self.is_access(node)
        {
            let access = self.measured.name(node);
            let words = format!(
                "memory latency: {access} has all the accesses in flight that `memory.in_flight` \
                 allows"
            );
            return Limit::new(words, Rest::Named("for replies"));
        }
        let passes_a_queue = self.passes_a_queue(ring);
        if let Some(words) = run_ahead::ring_limit(self.measured, ring, passes_a_queue) {
            return Limit::new(
                words + &self.describe_ring(ring),
                Rest::Named("for that ring"),
            );
        }
        if passes_a_queue {
            let mut words = "latency: a run has too few iterations to cover the time until its \
                             values come back for the next run"
                .to_owned();
            words += &self.describe_ring(ring);
            return Limit::new(words, Rest::Named("for that latency"));
        }
        if !ring.iter().all(|step| self.measured.holds(step.node)) {
            let words = "the loop around it: each run waits for the one before, and must then fill \
                         its pipeline again";
            return Limit::new(words.to_owned(), Rest::Named("for the run before"));
        }
        let mut words = if ring.iter().any(|step| self.waits_for_memory_order(step)) {
            let accesses = ring.iter().filter(|step| self.is_access(step.node));
            let names = short_list(accesses.map(|step| self.measured.name(step.node)));
            format!("memory order: each iteration waits for {names}")
        } else {
            self.describe_recurrence(ring)
        };
        words += &self.describe_ring(ring);
        Limit::new(words, Rest::Unexplained)
    }

    fn cluster_limit(&self) -> Option<String> {
        let is_call = |&node: &Node| matches!(self.measured.operator(node), Operator::Cluster(_));
        let calls = self.measured.members.iter().copied().filter(is_call);
        let Culprit { cycles, node } = self.find_culprit(calls, |usage| usage.refused)?;
        let call = self.measured.name(node);
        Some(format!(
            "the cluster: {call} waited {cycles} cycles for its reply"
        ))
    }

    /// Returns the one of `nodes` with the most `cycles`, if those of all of them together make up
    /// half of the lost cycles.
    fn find_culprit(
        &self,
        nodes: impl Iterator<Item = Node>,
        cycles: fn(&Usage) -> u64,
    ) -> Option<Culprit> {
        let measure = |node| Culprit {
            cycles: cycles(self.measured.usage(node)),
            node,
        };
        let culprits: Vec<Culprit> = nodes.map(measure).collect();
        let total = culprits.iter().map(|culprit| culprit.cycles).sum();
        if !is_at_least_half(total, self.measured.lost_cycles()) {
            return None;
        }
        culprits.into_iter().max()
    }

    /// Blames earlier stores, the adders, refused accesses, cache misses or a full load-store
    /// queue, if those lost enough cycles. A queue also fills behind any of the others.
    fn memory_limit(&self) -> Option<String> {
        let nodes = self.walk.critical_nodes(self.measured).into_iter();
        if let Some(culprit) = self.find_culprit(nodes.clone(), cycles_waiting_for_stores) {
            return Some(queues::describe_wait_for_stores(
                self.measured,
                culprit.node,
            ));
        }
        if let Some(culprit) = self.find_culprit(nodes.clone(), |usage| usage.adder_delay) {
            let access = self.measured.name(culprit.node);
            let latency = self.measured.circuit.fabric.latency.float_add;
            return Some(format!(
                "float atomics: {access} waits for earlier additions to the same element \
                 ({latency} cycles each), or for its bank's adder"
            ));
        }
        if let Some(culprit) = self.find_culprit(nodes.clone(), |usage| usage.refused) {
            return Some(self.describe_refusals(culprit));
        }
        if let Some(Culprit { cycles, node }) =
            self.find_culprit(nodes.clone(), |usage| usage.miss_delay)
        {
            let access = self.measured.name(node);
            return Some(format!(
                "cache misses: {access} waited {cycles} cycles for lines from memory"
            ));
        }
        let culprit = self.find_culprit(nodes, cycles_waiting_for_entry)?;
        Some(queues::describe_wait_for_entry(self.measured, culprit.node))
    }

    fn describe_refusals(&self, Culprit { cycles, node }: Culprit) -> String {
        let waited = format!("{} waited {cycles} cycles", self.measured.name(node));
        if self.measured.circuit.graph.nodes[node].scratchpad.is_some() {
            format!("scratchpad conflicts: {waited} for its scratchpad")
        } else if self.measured.circuit.is_remote(node) {
            format!("the network: {waited} for replies from the homes of its addresses")
        } else {
            format!("bank conflicts: {waited} for a bank (see `memory.banks`)")
        }
    }

    /// Names the smallest channel in which an operator of the ring waits for a free slot, if any.
    fn full_queue_limit(&self, ring: &[Step]) -> Option<String> {
        let full_channels = ring.iter().filter_map(|step| match step.wait {
            Some(Wait::FreeSlot(sink)) => Some((step.node, sink)),
            _ => None,
        });
        let (producer, sink) =
            full_channels.min_by_key(|&(_, sink)| self.measured.circuit.capacity(sink))?;
        let from = self.measured.name(producer);
        let to = self.measured.name(sink.node);
        let channel = format!("the channel from {from} to {to}");
        if self.measured.circuit.crosses(sink) {
            return Some(format!(
                "the network: {channel} waits for credits (see `network.credits`)"
            ));
        }
        let capacity = self.measured.circuit.capacity(sink);
        let key = self.queue_key(sink);
        Some(format!(
            "a full queue: {channel} holds only {capacity} tokens (see `{key}`)"
        ))
    }

    /// Returns the fabric's key that sets the depth of the queue at `sink`.
    fn queue_key(&self, sink: Sink) -> &'static str {
        let graph = &self.measured.circuit.graph;
        match graph.input(sink).producer() {
            Some(from) if graph.width(from) == Width::Bit => "queues.bit",
            _ => "queues.word",
        }
    }

    /// Returns whether a step waits for the `done` token of an access or a fence.
    fn waits_for_memory_order(&self, step: &Step) -> bool {
        let Some(Wait::Token(sink)) = step.wait else {
            return false;
        };
        let Some(from) = self.measured.circuit.graph.input(sink).producer() else {
            return false;
        };
        match self.measured.operator(from.node) {
            Operator::Memory(_) => from.port == memory_port::DONE,
            Operator::Fence => true,
            _ => false,
        }
    }

    fn describe_recurrence(&self, ring: &[Step]) -> String {
        let name_with_latency = |node: Node| match self.measured.latency(node) {
            1 => self.measured.name(node),
            cycles => format!("{} ({cycles} cycles)", self.measured.name(node)),
        };
        let names = self.slowest_first(ring).into_iter().map(name_with_latency);
        format!("a recurrence through {}", short_list(names))
    }

    /// Returns words on a ring's size, to follow those on its operators.
    fn describe_ring(&self, ring: &[Step]) -> String {
        let mut words = String::new();
        if ring.len() > 1 {
            let latencies = ring.iter().map(|step| self.measured.latency(step.node));
            let cycles: u32 = latencies.sum();
            words += &format!(", in a ring of {} operators ({cycles} cycles)", ring.len());
        }
        let crosses = |step: &&Step| match step.wait {
            Some(Wait::Token(sink)) => self.measured.circuit.crosses(sink),
            _ => false,
        };
        let crossings = ring.iter().filter(crosses).count();
        if crossings > 0 {
            words += &format!(", which crosses between tiles {crossings} times");
        }
        words
    }

    /// Returns the operators of a ring that are worth naming, the slowest first. Those are the ones
    /// that a user can find in the source, or all of them if there are no such.
    fn slowest_first(&self, ring: &[Step]) -> Vec<Node> {
        let is_in_source = |&node: &Node| {
            matches!(
                self.measured.operator(node),
                Operator::Arithmetic(_)
                    | Operator::Reduce(_)
                    | Operator::Scan(_)
                    | Operator::Memory(_)
            )
        };
        let mut nodes: Vec<Node> = ring.iter().map(|step| step.node).collect();
        if nodes.iter().any(is_in_source) {
            nodes.retain(is_in_source);
        }
        let span = |node: Node| self.measured.circuit.graph.nodes[node].debug.span;
        nodes.sort_by_key(|&node| (Reverse(self.measured.latency(node)), span(node)));
        nodes
    }

    fn is_access(&self, node: Node) -> bool {
        matches!(
            self.measured.operator(node),
            Operator::Memory(_) | Operator::Fence
        )
    }
}
