//! Reports what each operator does in one cycle, for profiles, waveforms and deadlock reports.
//!
//! The vector engine counts for a profile as it runs. Where that engine cannot run, the interpreter
//! takes single steps: this module probes every unit before the cycle, and reads the rings after
//! it. Neither way changes a cycle or a value.

use cranelift_entity::SecondaryMap;

use super::emulator::Emulator;
use super::engine::Engine;
use super::run::LAST_CYCLE;
use crate::machine::graph::Node;
use crate::machine::operator::{
    MAX_OUTPUTS, Operator, ahead_port, carry_port, cursor_port, dispatch_port, memory_port,
    pick_port, reduce_port, repeat_port, stride_port,
};
use crate::sim::emulator::interpreter::probe;
use crate::sim::emulator::live::{Clock, Fanout, LiveCircuit, Readiness, Shared, SlotId, Unit};
use crate::sim::emulator::ports::{Hold, Verdict};
use crate::sim::emulator::profile::{
    Firing, Ledger, OperatorCycle, PortReading, Status, Stretch, Wait, iterations_in_vain,
};
use crate::sim::emulator::state::Activity;
use crate::sim::emulator::vector::Host;

/// Fewer cycles are stepped, since the transfer to the vector engine would take longer.
const LEAST_COUNTED_CYCLES: u64 = 4;

/// What must be remembered from before a cycle to tell what a unit did in it.
struct Before {
    /// The slot that each connected output was to fill next, in its first channel.
    next_slots: [Option<SlotId>; MAX_OUTPUTS],
    port: Option<PortReading>,
}

impl Emulator {
    /// Runs some cycles before `until` in the vector engine, which counts them in `ledger`. Returns
    /// the firings of the last `kept_cycles` of them.
    ///
    /// It runs no cycle that the run might not come to, and none at all if it cannot or would not
    /// pay. [`Emulator::step`] can run any cycle.
    pub fn run_counting(
        &mut self,
        until: u64,
        ledger: Ledger,
        kept_cycles: usize,
    ) -> Vec<Vec<Firing>> {
        let is_short = until < self.live.cycle + LEAST_COUNTED_CYCLES;
        if self.policy == Engine::Interpreter || is_short {
            return Vec::new();
        }
        let Some(vectors) = self
            .specialised
            .vectors_on(Host::fastest, self.policy, &self.live)
        else {
            return Vec::new();
        };
        let until = until.min(LAST_CYCLE);
        let outcome = vectors.run_counting(&mut self.live, until, ledger, kept_cycles);
        self.visit_all_next();
        outcome.unwrap_or_default()
    }

    /// As [`Emulator::run`] for one cycle, which it counts in `ledger`. If the run was already
    /// over, the cycle count stays, and the samples mean nothing.
    pub fn step(
        &mut self,
        samples: &mut SecondaryMap<Node, OperatorCycle>,
        mut ledger: Ledger,
    ) -> bool {
        let start = self.live.cycle;
        let steps_before = self.live.interfaces.as_ref().map(|it| it.network().now());
        let is_over = self.observe(samples, 1);
        if let Some((interfaces, steps)) = self.live.interfaces.as_ref().zip(steps_before) {
            ledger.note_flits(interfaces.network(), steps);
        }
        if self.live.cycle > start {
            ledger.count(samples, Stretch { start, length: 1 });
        }
        is_over
    }

    /// Samples what the operators are waiting for, in an emulator that stands still.
    pub fn observe_without_running(&mut self, samples: &mut SecondaryMap<Node, OperatorCycle>) {
        self.observe(samples, 0);
    }

    /// Returns what each operator waits for, once the run is over. The entry is `None` for an
    /// operator that is halted or has given its result.
    pub fn waits(&mut self) -> SecondaryMap<Node, Option<Wait>> {
        let mut waits = SecondaryMap::new();
        for unit in self.live.units.iter() {
            waits[unit.node] = match status(unit, &mut self.live.shared, Clock::EVENTUALLY) {
                Status::Waits(wait) => Some(wait),
                Status::Fires | Status::Busy | Status::Idle => None,
            };
        }
        waits
    }

    /// Returns why each operator's load-store queue holds its oldest access back, once the run is
    /// over.
    pub fn holds(&self) -> SecondaryMap<Node, Option<Hold>> {
        let ports = &self.live.shared.ports;
        ports.decide_queues(|_| 0);
        let mut holds = SecondaryMap::new();
        for port in ports.all() {
            if let Verdict::Held(hold) = port.verdict.get() {
                holds[port.node] = Some(hold);
            }
        }
        holds
    }

    /// `cycles` is 0 or 1.
    fn observe(&mut self, samples: &mut SecondaryMap<Node, OperatorCycle>, cycles: u64) -> bool {
        let live = &mut self.live;
        let cycle = live.cycle;
        live.close_unopened_channels();
        let mut befores = Vec::with_capacity(live.units.len());
        for unit in live.units.iter() {
            let status = match live.jitter {
                Some(jitter) if jitter.stalls_firing(unit.node, cycle) => Status::Idle,
                _ => status(unit, &mut live.shared, Clock::at(cycle)),
            };
            samples[unit.node] = OperatorCycle {
                status,
                iterates: status == Status::Fires && will_iterate(unit),
                in_vain: if status == Status::Fires {
                    will_discard(unit)
                } else {
                    0
                },
                ..OperatorCycle::default()
            };
            befores.push(Before::of(unit, &live.shared));
        }
        let is_over = self.interpret(cycle + cycles);
        for (unit, before) in self.live.units.iter().zip(&befores) {
            let sample = &mut samples[unit.node];
            record_firing(sample, unit, cycle);
            record_tokens(sample, unit, &self.live, before);
            if let Some(before) = &before.port {
                let port = self.live.shared.ports.get(unit.port);
                sample.record_port(
                    port,
                    before,
                    &PortReading::of(port),
                    cycle,
                    self.live.jitter,
                );
            }
        }
        is_over
    }
}

fn status(unit: &Unit, shared: &mut Shared, clock: Clock) -> Status {
    let is_finished = unit.halted.get() || unit.operator.is_latch();
    match probe(unit, shared, clock) {
        Readiness::Ready => Status::Fires,
        Readiness::NeedsToken(sink) => Status::Waits(Wait::Token(sink)),
        Readiness::NeedsFreeSlot(sink) => Status::Waits(Wait::FreeSlot(sink)),
        Readiness::Unable if is_finished => Status::Idle,
        Readiness::Unable => Status::Busy,
    }
}

/// Whether the firing that a unit is about to make counts as an iteration. For a `seq`, that shows
/// only afterwards.
fn will_iterate(unit: &Unit) -> bool {
    let input = |port: usize| unit.inputs[port].slot().value.get();
    match unit.operator {
        Operator::Pick(_) => input(pick_port::CONTROL) != 0,
        Operator::Carry(_) => input(carry_port::GO) != 0,
        Operator::Repeat(_) => input(repeat_port::GO) != 0,
        Operator::Stride(_) => input(stride_port::GO) != 0,
        Operator::Reduce(_) | Operator::Scan(_) => input(reduce_port::GO) != 0,
        Operator::Ahead { .. } => {
            let takes_test = matches!(unit.activity(), Activity::Leading { owed: 0, .. });
            takes_test && input(ahead_port::TEST) != 0
        }
        Operator::Cursor(..) => {
            let takes_go = matches!(
                unit.activity(),
                Activity::Fetching { left: 0 } | Activity::Reading { .. }
            );
            takes_go && input(cursor_port::GO) != 0
        }
        Operator::Dispatch(threads) => match unit.activity() {
            Activity::Dispatching { live, is_closed }
                if is_closed || live == u64::from(threads) =>
            {
                input(dispatch_port::TEST) != 0
            }
            _ => false,
        },
        Operator::Hold(_) => unit.active.get() && input(repeat_port::GO) != 0,
        Operator::Memory(memory) if memory.kind.is_stream() => {
            unit.active.get() || input(memory_port::COUNT) as i64 > 0
        }
        _ => false,
    }
}

/// Returns how much work the firing that a unit is about to make shows to have been in vain.
fn will_discard(unit: &Unit) -> u64 {
    match (unit.operator, unit.activity()) {
        (Operator::Ahead { least, .. }, Activity::Leading { owed: 0, tests })
            if !will_iterate(unit) =>
        {
            iterations_in_vain(least, tests)
        }
        (_, Activity::Dropping { .. }) => 1,
        _ => 0,
    }
}

/// Returns the ends that put an output's tokens into their slots, if it is connected.
fn sending_ends<'a>(unit: &'a Unit, shared: &'a Shared, output: usize) -> Option<&'a Fanout> {
    match unit.operator {
        Operator::Memory(_) | Operator::Cluster(_) => shared.reply_ends[unit.port][output].as_ref(),
        _ => unit.is_connected[output].then(|| &unit.outputs[output]),
    }
}

impl Before {
    fn of(unit: &Unit, shared: &Shared) -> Before {
        let next_slot = |output| Some(sending_ends(unit, shared, output)?.first.slot_id());
        let port = unit.has_port().then(|| shared.ports.get(unit.port));
        Before {
            next_slots: std::array::from_fn(next_slot),
            port: port.map(PortReading::of),
        }
    }
}

fn record_firing(sample: &mut OperatorCycle, unit: &Unit, cycle: u64) {
    // A probe cannot tell a firing from a fault.
    if unit.halted.get() {
        sample.status = Status::Idle;
        sample.iterates = false;
    }
    if sample.status == Status::Fires {
        sample.works_until = cycle + unit.latency;
        sample.iterates |= matches!(unit.operator, Operator::Seq(_)) && unit.active.get();
    }
}

fn record_tokens(sample: &mut OperatorCycle, unit: &Unit, live: &LiveCircuit, before: &Before) {
    for (output, &slot_id) in before.next_slots.iter().enumerate() {
        let Some((fanout, slot_id)) = sending_ends(unit, &live.shared, output).zip(slot_id) else {
            continue;
        };
        // A channel has at least two slots, so an end that has sent stands at another one.
        if fanout.first.slot_id() == slot_id {
            continue;
        }
        let slot = live.slot(slot_id);
        sample.sent[output] = Some(slot.value.get());
        let longest_delay = fanout.ends().map(|end| end.delay()).max().unwrap_or(0);
        let last_arrival = slot.stamp().cycle() + (longest_delay - fanout.first.delay());
        sample.works_until = sample.works_until.max(last_arrival);
    }
}
