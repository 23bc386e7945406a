//! The engine that defines timing: it steps a circuit one cycle at a time.
//!
//! A cycle visits operators and then grants accesses. While many operators fire it visits them all; otherwise it
//! visits those that are due and skips idle cycles. A visit to an operator that cannot fire changes nothing of the
//! machine, so the two ways agree, and either can take over in any cycle.

mod calls;
#[path = "../live/effect.rs"]
mod effect;
#[path = "../live/interfaces/mod.rs"]
mod gateway;
#[path = "../jit/mod.rs"]
mod jit;
#[path = "../interpreter/kernels.rs"]
mod kernels;
#[path = "observe.rs"]
mod look;
#[path = "../live/port.rs"]
mod port;
#[path = "../live/ports.rs"]
mod ports;
#[path = "../live/ring.rs"]
mod ring;
#[path = "../interpreter/rules.rs"]
mod rules;
#[path = "../interpreter/spans.rs"]
mod spans;
mod trial;
#[path = "../live/unit.rs"]
mod unit;
#[path = "../interpreter/visit.rs"]
mod visit;
#[path = "../live/wheel.rs"]
mod wheel;
#[path = "../live/wiring.rs"]
mod wiring;

use cranelift_entity::SecondaryMap;

use super::tiles::TileState;
use super::{Fault, Jitter, Memory, Token};
use crate::base::value::ExceptionKind;
use crate::machine::graph::{Node, Sink};
use crate::machine::network::Usage;
use gateway::Gateway;
pub use jit::Engine;
use jit::Jit;
use kernels::VisitAll;
pub use look::{OperatorCycle, Status};
use ports::Ports;
use ring::{Clock, End, Slots};
use trial::Trial;
use unit::Unit;
use visit::Lack;
use wheel::Wheel;

/// Cycles between two choices of the way to visit.
const SPAN_CYCLES: u64 = 256;

/// Later cycles would not fit a stamp. No run lives to see it.
const LAST_CYCLE: u64 = 1 << 60;

pub struct Emulator {
    units: Vec<Unit>,
    groups: Vec<Group>,
    core: Core,
    cycle: u64,
    firings: u64,
    jitter: Option<Jitter>,
    is_dense: bool,
    trial: Trial,
    engine: Engine,
    jit: Option<Box<Jit>>,
    /// The number of firings from which on it compiles.
    compile_at: u64,
    configured_at: u64,
    /// The first slot of each channel that is full before it opens, with the cycle in which it does. In all other
    /// channels a free slot's stamp says that.
    unopened: Vec<(End, u64)>,
    /// For a circuit that is tiled.
    gateway: Option<Box<Gateway>>,
    slots: Slots,
}

// SAFETY: its only pointers are to its own slots, units and generated code, and they all move to another thread together.
unsafe impl Send for Emulator {}

/// The next so many units, which share a kernel.
struct Group {
    visit: VisitAll,
    units: usize,
}

/// What a firing may change besides its own unit and channels.
struct Core {
    wheel: Wheel,
    ports: Ports,
    memory: Memory,
    /// `Pages::frames_place`, for generated code. It is right only while that runs.
    frames: usize,
    faults: Vec<Fault>,
    calls: Vec<calls::Call>,
    drain_cycles: u64,
    /// The end of the drain after the first fault.
    deadline: u64,
    /// Where the running span ends. A fault may bring it forward.
    stop_at: u64,
    /// Generated code visits the units of outer loops before this cycle only.
    outer_active_until: u64,
    /// The cycle after the last firing or fault.
    busy_until: u64,
    lack: Lack,
}

/// What keeps an operator from firing for good.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wait {
    /// This input of its own is empty.
    Token(Sink),
    /// The channel into this input of a consumer is full.
    FreeSlot(Sink),
}

/// The consumer's end of a channel.
pub struct Front {
    /// From one cycle to the next, this changes exactly if a token is taken.
    pub slot_id: usize,
    /// The oldest token, which may still be on its way.
    pub token: Option<Token>,
}

impl Core {
    #[cold]
    fn raise(&mut self, node: Node, cycle: u64, kind: ExceptionKind, operands: &[u64]) {
        let position = self
            .faults
            .partition_point(|fault| (fault.cycle, fault.node) < (cycle, node));
        self.faults.insert(
            position,
            Fault {
                node,
                cycle,
                kind,
                operands: operands.to_vec(),
            },
        );
        self.busy_until = self.busy_until.max(cycle + 1);
        self.end_by(cycle + 1 + self.drain_cycles);
    }

    fn end_by(&mut self, cycle: u64) {
        self.deadline = self.deadline.min(cycle);
        self.stop_at = self.stop_at.min(cycle);
    }

    #[inline(always)]
    fn grant(&mut self, cycle: u64, jitter: Option<Jitter>) {
        if jitter.is_some() || self.ports.are_many() {
            self.grant_as::<true>(cycle, jitter);
        } else {
            self.grant_as::<false>(cycle, None);
        }
    }

    /// Unless it is `GENERAL`, there is no jitter and each port has a bit of its own.
    #[inline(never)]
    fn grant_as<const GENERAL: bool>(&mut self, cycle: u64, jitter: Option<Jitter>) {
        let jitter = jitter.filter(|_| GENERAL);
        if let Err((node, address)) =
            self.ports
                .grant::<GENERAL>(&mut self.memory, &mut self.wheel, cycle, jitter)
        {
            self.run_out_of_memory(node, address, cycle);
        }
    }

    #[cold]
    fn run_out_of_memory(&mut self, node: Node, address: u64, cycle: u64) {
        self.raise(node, cycle, ExceptionKind::OutOfMemory, &[address]);
        self.end_by(cycle + 1);
    }
}

impl Emulator {
    pub fn cycle(&self) -> u64 {
        self.cycle
    }

    pub fn firings(&self) -> u64 {
        self.firings
    }

    pub fn memory(&self) -> &Memory {
        &self.core.memory
    }

    pub fn jitter(&self) -> Option<Jitter> {
        self.jitter
    }

    /// The tiles' part of the machine's state.
    pub fn tiles(&self) -> Option<TileState> {
        self.gateway
            .as_ref()
            .map(|gateway| gateway.state(self.cycle))
    }

    pub fn network_usage(&self) -> Option<Usage> {
        self.gateway.as_deref().map(Gateway::usage)
    }

    /// `sink` must be a channel.
    pub fn front(&self, sink: Sink) -> Front {
        let unit = self
            .units
            .iter()
            .find(|unit| unit.node == sink.node)
            .expect("every node has a unit");
        let slot = unit.inputs[usize::from(sink.port)].slot();
        let token = (!slot.stamp().is_empty()).then(|| Token {
            value: slot.value.get(),
            arrives: slot.stamp().cycle(),
        });
        Front {
            slot_id: std::ptr::from_ref(slot).addr(),
            token,
        }
    }

    pub fn set_engine(&mut self, engine: Engine) {
        if std::mem::replace(&mut self.engine, engine) == engine {
            return;
        }
        self.core.busy_until = self
            .core
            .busy_until
            .max(self.jit.take().as_deref().map_or(0, Jit::reached));
        self.compile_at = self
            .firings
            .saturating_add(engine.patience(self.units.len()));
    }

    /// By cycle and then by node.
    pub fn faults(&self) -> &[Fault] {
        &self.core.faults
    }

    /// Runs the cycles before `until`, and gives whether the run is over: nothing more can happen, or the drain
    /// after a fault has ended. Then [`Emulator::cycle`] is the first cycle in which that was so.
    pub fn run(&mut self, until: u64) -> bool {
        self.run_choosing(until, Emulator::dense_is_faster)
    }

    /// Runs as [`Emulator::run`] does, with all spans but the first visited in the given way.
    #[cfg(test)]
    pub fn run_forced(&mut self, until: u64, dense: bool) -> bool {
        self.run_choosing(until, |_, _, firings| dense && firings > 0)
    }

    fn run_choosing(
        &mut self,
        until: u64,
        choose_dense: impl Fn(&mut Emulator, u64, u64) -> bool,
    ) -> bool {
        let until = until.min(LAST_CYCLE).max(self.cycle);
        while self.cycle < until.min(self.core.deadline) && !self.is_asleep() {
            let (start, firings) = (self.cycle, self.firings);
            self.close_unopened();
            let span = if self.unopened.is_empty() {
                SPAN_CYCLES
            } else {
                1
            };
            self.core.stop_at = until.min(self.core.deadline).min(start + span);
            if self.gateway.is_some() {
                self.run_tiles(until)
            } else {
                self.run_span(until)
            }
            let is_dense = self.jitter.is_none()
                && choose_dense(self, self.cycle - start, self.firings - firings);
            if std::mem::replace(&mut self.is_dense, is_dense) && !is_dense {
                self.wake_all();
            }
            // Firings in traces take no visits, so they have no say in the way to visit.
            self.firings += self.jit.as_deref_mut().map_or(0, Jit::take_firings);
        }
        // Idle cycles change nothing, so it is safe to go back over those that ran past the end.
        let end = self
            .still_from()
            .unwrap_or(u64::MAX)
            .min(self.core.deadline);
        self.cycle = end.min(until);
        end <= until
    }

    fn is_network_busy(&mut self) -> bool {
        self.gateway
            .as_mut()
            .is_some_and(|gateway| gateway.is_busy(&self.core))
    }

    fn close_unopened(&mut self) {
        self.unopened.retain(|&(_, opens)| opens > self.cycle);
        self.unopened
            .iter()
            .for_each(|(end, opens)| end.slot().close_until(*opens));
    }

    fn is_asleep(&mut self) -> bool {
        let is_awake = self.is_dense || self.core.ports.any_waiting() || self.is_network_busy();
        !is_awake && self.core.wheel.next_due(self.cycle).is_none()
    }

    /// If no operator will ever fire again, the first cycle in which nothing is in flight either.
    fn still_from(&mut self) -> Option<u64> {
        let (travels, core) = (self.is_network_busy(), &mut self.core);
        let moves = travels
            || core.ports.any_waiting()
            || self
                .units
                .iter()
                .any(|unit| lack(unit, core) == Lack::Nothing);
        (!moves).then(|| {
            let replayed_to = self.jit.as_deref().map_or(0, Jit::reached);
            self.configured_at
                .max(core.busy_until)
                .max(replayed_to)
                .max(core.ports.last_reply())
                .max(self.slots.last_arrival())
        })
    }

    /// What each operator waits for, once the run is over. It is `None` for one that is halted or has given its
    /// result.
    pub fn waits(&mut self) -> SecondaryMap<Node, Option<Wait>> {
        let mut waits = SecondaryMap::new();
        for unit in &self.units {
            waits[unit.node] = match lack(unit, &mut self.core) {
                Lack::Token { input } => Some(Wait::Token(Sink {
                    node: unit.node,
                    port: input,
                })),
                Lack::Room { consumer, input } => Some(Wait::FreeSlot(Sink {
                    node: consumer,
                    port: input,
                })),
                Lack::Nothing | Lack::Spent => None,
            };
        }
        waits
    }
}

fn lack(unit: &Unit, core: &mut Core) -> Lack {
    core.lack = Lack::Spent;
    if !unit.halted.get() {
        kernels::probe(unit, core, Clock::EVENTUALLY);
    }
    core.lack
}
