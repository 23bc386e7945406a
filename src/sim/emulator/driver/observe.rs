//! Runs one cycle, and says what each operator did in it.
//!
//! It probes before the cycle and reads the rings after it. So the cycle loop knows nothing of it, and it changes no
//! cycle and no value.

use cranelift_entity::SecondaryMap;

use super::ring::{Clock, Slot};
use super::unit::{Fan, Unit};
use super::visit::Lack;
use super::{Core, Emulator, Engine, Wait, kernels};
use crate::machine::graph::{Node, Sink};
use crate::machine::operator::{MAX_OUTPUTS, Operator};

/// A stream's input `count`.
const COUNT: usize = 5;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Status {
    Fires,
    /// For a token or for room.
    Waits(Wait),
    /// For itself: a `reduce` for its last operation, or a memory operator for its accesses in flight.
    Busy,
    /// It is halted, has given its result, or is stalled by jitter.
    #[default]
    Idle,
}

/// One operator in one cycle.
#[derive(Clone, Copy, Default)]
pub struct OperatorCycle {
    pub status: Status,
    /// Whether it sent or took a true go, took a true control, or issued an element of a stream.
    pub iterates: bool,
    /// On its connected outputs. A memory operator sends when its access is granted.
    pub sent: [Option<u64>; MAX_OUTPUTS],
    /// The cycle in which what it started in this one has arrived, or 0.
    pub works_until: u64,
    /// Whether it asked for an access in vain.
    pub is_refused: bool,
    /// The cycles by which a miss put off the reply to the access that was granted.
    pub miss_delay: u64,
}

/// What is needed from before a cycle to tell what a unit did.
struct Before {
    slots: [Option<*const Slot>; MAX_OUTPUTS],
    last_reply: u64,
}

impl Emulator {
    /// As [`Emulator::run`] for one cycle. `looks` mean nothing if the run was over, and so the cycle stays.
    pub fn step(&mut self, looks: &mut SecondaryMap<Node, OperatorCycle>) -> bool {
        self.look_around(looks, 1)
    }

    /// What the operators of an engine that stands still are waiting for.
    pub fn observe_without_running(&mut self, looks: &mut SecondaryMap<Node, OperatorCycle>) {
        self.look_around(looks, 0);
    }

    fn look_around(&mut self, looks: &mut SecondaryMap<Node, OperatorCycle>, cycles: u64) -> bool {
        self.set_engine(Engine::Interpreter);
        let cycle = self.cycle;
        self.close_unopened();
        let mut befores = Vec::with_capacity(self.units.len());
        for unit in &self.units {
            let is_stalled = self
                .jitter
                .is_some_and(|jitter| jitter.stalls_firing(unit.node, cycle));
            let doing = if is_stalled {
                Status::Idle
            } else {
                doing(unit, &mut self.core, cycle)
            };
            looks[unit.node] = OperatorCycle {
                status: doing,
                iterates: doing == Status::Fires && will_iterate(unit),
                ..OperatorCycle::default()
            };
            let slots = std::array::from_fn(|output| {
                sender(unit, &self.core, output).map(|fan| std::ptr::from_ref(fan.first.slot()))
            });
            let is_memory = unit.operator.request().is_some();
            let last_reply = if is_memory {
                self.core.ports.get(unit.port).last_reply.get()
            } else {
                0
            };
            befores.push(Before { slots, last_reply });
        }
        let is_over = self.run(cycle + cycles);
        for (unit, before) in self.units.iter().zip(befores) {
            complete(&mut looks[unit.node], unit, &self.core, &before, cycle);
        }
        is_over
    }
}

fn doing(unit: &Unit, core: &mut Core, cycle: u64) -> Status {
    if unit.halted.get() {
        return Status::Idle;
    }
    core.lack = Lack::Spent;
    kernels::probe(unit, core, Clock::at(cycle));
    match core.lack {
        Lack::Nothing => Status::Fires,
        Lack::Token { input } => Status::Waits(Wait::Token(Sink {
            node: unit.node,
            port: input,
        })),
        Lack::Room { consumer, input } => Status::Waits(Wait::FreeSlot(Sink {
            node: consumer,
            port: input,
        })),
        Lack::Spent if matches!(unit.operator, Operator::Result(_)) => Status::Idle,
        Lack::Spent => Status::Busy,
    }
}

fn will_iterate(unit: &Unit) -> bool {
    let input = |port: usize| unit.inputs[port].slot().value.get();
    match unit.operator {
        Operator::Pick(_)
        | Operator::Carry(_)
        | Operator::Repeat(_)
        | Operator::Stride(_)
        | Operator::Reduce(_) => input(0) != 0,
        Operator::Hold(_) => unit.active.get() && input(0) != 0,
        Operator::Memory(memory) if memory.kind.is_stream() => {
            unit.active.get() || input(COUNT) as i64 > 0
        }
        _ => false,
    }
}

/// The ends that put an output's tokens into their slots.
fn sender<'a>(unit: &'a Unit, core: &'a Core, output: usize) -> Option<&'a Fan> {
    match unit.operator {
        Operator::Memory(_) | Operator::Cluster(_) => {
            core.ports.get(unit.port).fills[output].as_ref()
        }
        _ => unit.is_connected[output].then(|| &unit.outputs[output]),
    }
}

fn complete(look: &mut OperatorCycle, unit: &Unit, core: &Core, before: &Before, cycle: u64) {
    if unit.halted.get() {
        (look.status, look.iterates) = (Status::Idle, false);
    }
    if look.status == Status::Fires {
        look.works_until = cycle + unit.latency;
        look.iterates |= matches!(unit.operator, Operator::Seq(_)) && unit.active.get();
    }
    for (output, slot) in before.slots.iter().enumerate() {
        let (Some(fan), Some(slot)) = (sender(unit, core, output), *slot) else {
            continue;
        };
        // A channel has at least two slots, so an end that has sent is at another.
        if !std::ptr::eq(fan.first.slot(), slot) {
            // SAFETY: it was an end's cursor, and the slots have not moved since.
            let slot = unsafe { &*slot };
            look.sent[output] = Some(slot.value.get());
            let more_stages = fan
                .ends()
                .map(|end| end.delay().saturating_sub(fan.first.delay()))
                .max()
                .unwrap_or(0);
            look.works_until = look.works_until.max(slot.stamp().cycle() + more_stages);
        }
    }
    if unit.operator.request().is_some() {
        let port = core.ports.get(unit.port);
        let reply = port.last_reply.get();
        look.is_refused = reply == before.last_reply && port.is_waiting();
        look.miss_delay = reply.saturating_sub((cycle + unit.latency).max(before.last_reply + 1));
        look.works_until =
            look.works_until
                .max(reply)
                .max(if look.is_refused { cycle + 1 } else { 0 });
    }
}
