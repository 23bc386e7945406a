//! Reports what each operator does in one cycle, for profiles, waveforms and deadlock reports.
//!
//! It probes every unit before the cycle, and reads the rings after it. The cycle loop therefore
//! knows nothing of observation, and observing changes no cycle and no value.

use cranelift_entity::SecondaryMap;

use super::emulator::Emulator;
use super::engine::Engine;
use crate::machine::graph::{Node, Sink};
use crate::machine::network::Network;
use crate::machine::operator::{
    MAX_OUTPUTS, Operator, ahead_port, carry_port, cursor_port, dispatch_port, memory_port,
    pick_port, reduce_port, repeat_port, stride_port,
};
use crate::sim::emulator::interpreter::probe;
use crate::sim::emulator::live::{Clock, Fanout, LiveCircuit, Readiness, Shared, SlotId, Unit};
use crate::sim::emulator::ports::{Hold, Verdict};
use crate::sim::emulator::state::Activity;
use crate::sim::emulator::tiles::{Flow, Message};

/// The channel that keeps an operator from firing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wait {
    /// This input of the operator has no token.
    Token(Sink),
    /// The channel into this input of a consumer is full.
    FreeSlot(Sink),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Status {
    Fires,
    Waits(Wait),
    /// It waits for its own work: a `reduce` for its last operation, or a memory operator for its
    /// accesses in flight.
    Busy,
    /// It is halted, has given its result, or is stalled by jitter.
    #[default]
    Idle,
}

/// What one operator did in one cycle.
#[derive(Clone, Copy, Default)]
pub struct OperatorCycle {
    pub status: Status,
    /// Whether it sent or took a true go, took a true control or test, or issued an element of a
    /// stream.
    pub iterates: bool,
    /// The iterations that an `ahead` found to lie beyond its loop's exit, or the value that a
    /// `cursor` dropped.
    pub in_vain: u64,
    /// The token on each connected output. A memory operator sends when its access is granted.
    pub sent: [Option<u64>; MAX_OUTPUTS],
    /// The cycle by which all that it started in this cycle has arrived, or 0.
    pub works_until: u64,
    /// How many of its accesses took effect in memory or in its scratchpad.
    pub accesses: u64,
    /// Whether it had an access that was not granted.
    pub is_refused: bool,
    /// The cycles by which a cache miss put off the reply to the access that was granted.
    pub miss_delay: u64,
    /// The cycles by which waiting for a bank's or scratchpad's adder put off its replies.
    pub adder_delay: u64,
    /// What its load-store queue did with its next access: held it, or let it go. It is `None` if
    /// the access lost its bank or was stalled by jitter.
    pub queued: Option<Verdict>,
}

/// What must be remembered from before a cycle to tell what a unit did in it.
struct Before {
    /// The slot that each connected output was to fill next, in its first channel.
    next_slots: [Option<SlotId>; MAX_OUTPUTS],
    last_reply: u64,
    adder_wait: u64,
    carried_out: u64,
    answered: u64,
}

impl Emulator {
    /// As [`Emulator::run`] for one cycle. If the run was already over, the cycle count stays, and
    /// the samples mean nothing. `on_flit` is called with the link and the flow of each flit that
    /// the network between the tiles moves.
    pub fn step(
        &mut self,
        samples: &mut SecondaryMap<Node, OperatorCycle>,
        mut on_flit: impl FnMut(u32, Flow),
    ) -> bool {
        let steps_before = self.network().map(Network::now);
        let is_over = self.observe(samples, 1);
        // An idle network takes no step.
        if let Some(network) = self.network()
            && Some(network.now()) != steps_before
        {
            for flit in network.flits_just_sent() {
                let flow = Flow {
                    owner: flit.payload.owner(),
                    source_tile: flit.source,
                    destination_tile: flit.destination,
                };
                on_flit(flit.link, flow);
            }
        }
        is_over
    }

    fn network(&self) -> Option<&Network<Message>> {
        Some(self.live.interfaces.as_ref()?.network())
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
        self.set_engine(Engine::Interpreter);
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
        let is_over = self.run(cycle + cycles);
        for (unit, before) in self.live.units.iter().zip(&befores) {
            let sample = &mut samples[unit.node];
            record_firing(sample, unit, cycle);
            record_tokens(sample, unit, &self.live, before);
            if unit.has_port() {
                record_grant(sample, unit, &self.live.shared, before, cycle);
            }
            if unit.operator.queue_place().is_some() {
                record_verdict(sample, unit, &self.live, before, cycle);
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
            let lead = u64::from(least) + tests / 2;
            lead - 1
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
            last_reply: port.map_or(0, |port| port.last_reply.get()),
            adder_wait: port.map_or(0, |port| port.adder_wait.get()),
            carried_out: port.map_or(0, |port| port.carried_out.get()),
            answered: port.map_or(0, |port| port.answered()),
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

fn record_grant(
    sample: &mut OperatorCycle,
    unit: &Unit,
    shared: &Shared,
    before: &Before,
    cycle: u64,
) {
    let port = shared.ports.get(unit.port);
    sample.accesses = port.carried_out.get() - before.carried_out;
    let reply = port.last_reply.get();
    let reply_after_a_hit = (cycle + unit.latency).max(before.last_reply + 1);
    let delay = reply.saturating_sub(reply_after_a_hit);
    // An access shares much of its wait with the accesses before it, so only its own delay counts.
    // A remote access waits at its home, where that delay is not known yet, and counts at most its
    // latency.
    let own_delay = if port.is_remote { unit.latency } else { delay };
    let adder_wait = port.adder_wait.get().wrapping_sub(before.adder_wait);
    sample.adder_delay = adder_wait.min(own_delay);
    sample.miss_delay = delay.saturating_sub(sample.adder_delay);
    sample.works_until = sample.works_until.max(reply);
    sample.is_refused = reply == before.last_reply && port.is_waiting();
    if sample.is_refused {
        sample.works_until = sample.works_until.max(cycle + 1);
    }
}

fn record_verdict(
    sample: &mut OperatorCycle,
    unit: &Unit,
    live: &LiveCircuit,
    before: &Before,
    cycle: u64,
) {
    let port = live.shared.ports.get(unit.port);
    let verdict = port.verdict.get();
    let is_held = matches!(verdict, Verdict::Held(_));
    let has_gone = if port.is_remote {
        let is_stalled = live
            .jitter
            .is_some_and(|it| it.stalls_access(unit.node, cycle));
        verdict.goes() && !is_stalled
    } else {
        port.answered() != before.answered
    };
    sample.queued = (is_held || has_gone).then_some(verdict);
    // An access that is held asks for no bank, and an announce never does.
    let is_announce = matches!(unit.operator, Operator::Memory(memory) if memory.is_announce());
    sample.is_refused &= !is_held && !is_announce;
}
