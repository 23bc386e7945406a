//! Turns a machine's [`State`] into the interpreter's rings and units, and back.

use std::cell::Cell;
use std::ptr::NonNull;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};

use super::gateway::{self, Gateway, Receiver};
use super::kernels::{self, Kernel};
use super::port::Port;
use super::ports::Ports;
use super::ring::{End, Ring, Role, Slots, SlotsBuilder};
use super::unit::{Fan, Registers, Unit, UnitRef};
use super::visit::Lack;
use super::wheel::Wheel;
use super::{Core, Emulator, Engine, Group};
use crate::machine::config::Circuit;
use crate::machine::graph::{Input, Loop, Node, Output, Sink};
use crate::machine::operator::{MAX_INPUTS, MAX_OUTPUTS, Width};
use crate::sim::emulator::tiles::{Crossing, CrossingState, Plan};
use crate::sim::emulator::{Activity, InputState, Memory, OperatorState, State, Token};

/// A soft error halts an operator that its rule would let fire.
const HALTED: Kernel = Kernel {
    dense: |_, _, _| 0,
    sparse: |_, _, _| false,
};

/// A channel's ring, with how many of its first slots hold tokens and how many more are reserved.
#[derive(Clone, Copy)]
struct Channel {
    ring: Ring,
    tokens: usize,
    reserved: usize,
}

struct Wiring<'a> {
    circuit: &'a Circuit,
    slots: Slots,
    inputs: PrimaryMap<Node, [Channel; MAX_INPUTS]>,
    /// Takes the tokens of all the outputs that are not connected.
    drain: Ring,
    consumers: SecondaryMap<Node, [Vec<Sink>; MAX_OUTPUTS]>,
    /// The place that is kept for each node's unit.
    places: SecondaryMap<Node, Option<UnitRef>>,
    /// For each output that other tiles read, the rings to its own tile's interface, by the first sink of each.
    outboxes: FxHashMap<Sink, Channel>,
    /// Those with a loop inside them. `None` is the outside of all loops.
    outer_loops: FxHashSet<Option<Loop>>,
}

impl Emulator {
    /// `state` must be one of `circuit`: an engine's own, or one that `State::validate` accepts.
    pub fn load(circuit: &Circuit, state: State) -> Emulator {
        let mut is_halted: SecondaryMap<Node, bool> = SecondaryMap::new();
        state
            .faults
            .iter()
            .for_each(|fault| is_halted[fault.node] = true);
        let kernel = |(node, data): (Node, &crate::machine::graph::NodeData)| {
            let channels = data
                .inputs
                .iter()
                .rev()
                .fold(0, |bits, input| bits << 1 | u8::from(input.is_channel()));
            (
                node,
                if is_halted[node] {
                    HALTED
                } else {
                    kernels::select(data.operator, !channels)
                },
            )
        };
        // Units with the same code lie together, so that a dense cycle makes one call for them all.
        let mut order: Vec<(Node, Kernel)> = circuit.graph.nodes.iter().map(kernel).collect();
        order.sort_by_key(|(_, kernel)| kernel.dense as usize);
        let groups = order.chunk_by(|a, b| std::ptr::fn_addr_eq(a.1.dense, b.1.dense));
        let groups = groups
            .map(|group| Group {
                visit: group[0].1.dense,
                units: group.len(),
            })
            .collect();

        let mut units: Vec<Unit> = Vec::with_capacity(order.len());
        let mut places = SecondaryMap::new();
        for (index, &(node, _)) in order.iter().enumerate() {
            // SAFETY: `units` is filled in this order within its capacity, and is not changed after that.
            places[node] = Some(unsafe {
                UnitRef::to_come(NonNull::new_unchecked(units.as_mut_ptr().add(index)))
            });
        }
        let plan = Plan::of(circuit);
        let wiring = Wiring::new(circuit, &state, plan.as_ref(), places);
        let (mut ports, mut port_numbers) = (Vec::new(), SecondaryMap::new());
        for (node, data) in &circuit.graph.nodes {
            if let Some(operator) = data.operator.request() {
                port_numbers[node] = ports.len();
                let replies = &state.operators[node].replies;
                ports.push(Port::new(
                    circuit,
                    &state.memory,
                    node,
                    operator,
                    replies,
                    wiring.fills(node),
                ));
            }
        }
        units.extend(
            order
                .iter()
                .map(|&(node, kernel)| wiring.unit(node, kernel, port_numbers[node], &state)),
        );
        let mut ports = Ports::new(ports, &state.memory);
        for unit in &units {
            state.operators[unit.node]
                .waiting
                .iter()
                .for_each(|&access| ports.issue(unit.port, access));
        }
        let gateway = plan.zip(state.tiles).map(|(plan, tiles)| {
            let channels = plan
                .crossings
                .iter()
                .zip(&tiles.crossings)
                .map(|(it, own)| wiring.crossing(it, own))
                .collect();
            let ports = plan
                .ports
                .iter()
                .map(|&(node, _)| port_numbers[node])
                .collect();
            Box::new(Gateway::new(circuit, &plan, tiles, channels, ports))
        });
        let mut core = Core {
            wheel: Wheel::EMPTY,
            ports,
            memory: state.memory,
            frames: 0,
            faults: Vec::new(),
            calls: Vec::new(),
            drain_cycles: circuit.fabric.exception.drain_cycles.into(),
            deadline: u64::MAX,
            stop_at: 0,
            outer_active_until: 0,
            busy_until: state.cycle,
            lack: Lack::Nothing,
        };
        for fault in state.faults {
            wiring.place(fault.node).halted.set(true);
            core.raise(fault.node, fault.cycle, fault.kind, &fault.operands);
        }
        let (cycle, firings, jitter) = (state.cycle, state.firings, state.jitter);
        let unopened = wiring.unopened(cycle);
        let mut interpreter = Emulator {
            units,
            groups,
            core,
            cycle,
            firings,
            jitter,
            is_dense: false,
            trial: Default::default(),
            jit: None,
            engine: Engine::Auto,
            compile_at: firings.saturating_add(Engine::Auto.patience(order.len())),
            configured_at: circuit.configured_at,
            unopened,
            gateway,
            slots: wiring.slots,
        };
        interpreter.wake_all();
        interpreter
    }

    /// Takes another state of the same circuit. Generated code goes with the old one, and is made again only once that
    /// pays, so that a host which often changes the state is not kept waiting.
    pub fn reload(&mut self, circuit: &Circuit, state: State) {
        let (engine, calls) = (self.engine, self.take_calls());
        *self = Emulator::load(circuit, state);
        (self.engine, self.core.calls) = (engine, calls);
        if engine == Engine::Interpreter {
            self.compile_at = u64::MAX;
        }
    }

    /// A copy of the machine's state.
    pub fn state(&self, circuit: &Circuit) -> State {
        self.state_with(circuit, self.core.memory.clone())
    }

    /// Lets the host change the machine's state between two cycles. The memory is not copied.
    pub fn amend<T>(&mut self, circuit: &Circuit, change: impl FnOnce(&mut State) -> T) -> T {
        let memory = std::mem::take(&mut self.core.memory);
        let mut state = self.state_with(circuit, memory);
        let outcome = change(&mut state);
        self.reload(circuit, state);
        outcome
    }

    fn state_with(&self, circuit: &Circuit, memory: Memory) -> State {
        let (operators, faults) = (self.operators(circuit), self.core.faults.clone());
        let (jitter, tiles) = (self.jitter, self.tiles());
        State {
            cycle: self.cycle,
            firings: self.firings,
            operators,
            faults,
            memory,
            jitter,
            tiles,
        }
    }

    /// The operators' part of the machine's state.
    pub fn operators(&self, circuit: &Circuit) -> PrimaryMap<Node, OperatorState> {
        let mut operators: PrimaryMap<Node, _> = self
            .units
            .iter()
            .map(|_| OperatorState::default())
            .collect();
        for unit in &self.units {
            let input = |(input, end): (&Input, &End)| match input {
                Input::Unused => InputState::Unused,
                Input::Immediate(_) => InputState::Immediate(end.slot().value.get()),
                Input::Channel { .. } => InputState::Channel(end.tokens(self.cycle)),
            };
            let state = &mut operators[unit.node];
            state.inputs = circuit.graph.nodes[unit.node]
                .inputs
                .iter()
                .zip(&unit.inputs)
                .map(input)
                .collect();
            state.activity = unit.activity();
            state.busy_for = unit.registers.free_at.get().saturating_sub(self.cycle);
            if unit.operator.request().is_some() {
                self.core.ports.get(unit.port).read_out(self.cycle, state);
            }
        }
        operators
    }
}

impl<'a> Wiring<'a> {
    fn new(
        circuit: &'a Circuit,
        state: &State,
        plan: Option<&Plan>,
        places: SecondaryMap<Node, Option<UnitRef>>,
    ) -> Wiring<'a> {
        let mut slots = SlotsBuilder::default();
        let lay_rings = |node| {
            // One ring serves all the inputs that a node lacks, which keeps the others close together.
            let absent = lay_immediate(&mut slots, circuit, node, 0);
            std::array::from_fn(|port| match state.operators[node].inputs.get(port) {
                None | Some(InputState::Unused) => absent,
                Some(&InputState::Immediate(value)) => {
                    lay_immediate(&mut slots, circuit, node, value)
                }
                Some(InputState::Channel(tokens)) => lay_channel(
                    &mut slots,
                    circuit,
                    state,
                    Sink {
                        node,
                        port: port as u8,
                    },
                    tokens,
                ),
            })
        };
        let inputs = circuit.graph.nodes.keys().map(lay_rings).collect();
        let mut outboxes = FxHashMap::default();
        if let Some((plan, tiles)) = plan.zip(state.tiles.as_ref()) {
            for (crossing, own) in plan.crossings.iter().zip(&tiles.crossings) {
                let reserved = state.replies_to_come(crossing.from);
                let ring = slots.ring(crossing.outbox_capacity as usize, &own.outbox, reserved, 0);
                outboxes.insert(
                    crossing.sinks[0].0,
                    Channel {
                        ring,
                        tokens: own.outbox.len(),
                        reserved,
                    },
                );
            }
        }
        let drain = slots.ring(1, &[], 0, 0);
        Wiring {
            circuit,
            slots: slots.finish(),
            inputs,
            drain,
            outboxes,
            consumers: circuit.graph.consumers(),
            outer_loops: circuit
                .graph
                .loops
                .values()
                .map(|data| data.parent)
                .collect(),
            places,
        }
    }

    fn unit(&self, node: Node, kernel: Kernel, port: usize, state: &State) -> Unit {
        let (operator, own) = (
            self.circuit.graph.nodes[node].operator,
            &state.operators[node],
        );
        let latency = u64::from(self.circuit.fabric.latency(operator));
        let fan = |port: usize| {
            let ends = self.outlets(
                Output {
                    node,
                    port: port as u8,
                },
                latency,
                true,
            );
            ends.unwrap_or_else(|| Fan::single(self.end(self.drain, 0, Role::Drop, node, 0)))
        };
        let inputs = (0..operator.inputs().len() as u8).map(|port| Sink { node, port });
        let mut channels = inputs.chain(self.consumers[node].iter().flatten().copied());
        Unit {
            visit: kernel.sparse,
            visit_dense: kernel.dense,
            inside: self.circuit.graph.nodes[node].debug.inside,
            is_outer: self.is_outer(node),
            reaches_out: operator.request().is_some()
                || channels.any(|sink| self.circuit.crosses(sink)),
            next_due: Cell::new(None),
            late_input: Cell::new(0),
            active: Cell::new(own.activity != Activity::AtRest),
            halted: Cell::new(false),
            is_connected: self.consumers[node]
                .each_ref()
                .map(|sinks| !sinks.is_empty()),
            width_mask: if operator.output_width(0) == Width::Bit {
                1
            } else {
                u64::MAX
            },
            outputs: std::array::from_fn(fan),
            inputs: std::array::from_fn(|port| {
                self.inlet(Sink {
                    node,
                    port: port as u8,
                })
            }),
            registers: Registers::new(own.activity, state.cycle + own.busy_for),
            latency,
            port,
            operator,
            node,
        }
    }

    fn is_outer(&self, node: Node) -> bool {
        let nodes = &self.circuit.graph.nodes;
        let producers = nodes[node]
            .inputs
            .iter()
            .filter_map(Input::producer)
            .map(|from| from.node);
        self.outer_loops.contains(&nodes[node].debug.inside)
            && !producers
                .chain([node])
                .any(|node| nodes[node].operator.request().is_some())
    }

    /// The ends by which a memory operator's replies leave.
    fn fills(&self, node: Node) -> [Option<Fan>; MAX_OUTPUTS] {
        std::array::from_fn(|port| {
            self.outlets(
                Output {
                    node,
                    port: port as u8,
                },
                0,
                false,
            )
        })
    }

    fn crossing(&self, crossing: &Crossing, state: &CrossingState) -> gateway::Channel {
        let receiver = |&(sink, own): &(Sink, u32)| {
            let Channel { ring, tokens, .. } = self.channel(sink);
            let fill = self.end(ring, tokens, Role::Send(1), sink.node, sink.port);
            Receiver {
                fill,
                watch: self.inlet(sink),
                held: tokens as u32,
                own,
            }
        };
        let outbox = self.end(
            self.outboxes[&crossing.sinks[0].0].ring,
            0,
            Role::Take,
            crossing.from.node,
            0,
        );
        gateway::Channel::new(
            crossing,
            state,
            outbox,
            crossing.sinks.iter().map(receiver).collect(),
        )
    }

    fn unopened(&self, cycle: u64) -> Vec<(End, u64)> {
        let sinks = self.circuit.graph.channels().map(|(_, sink)| sink);
        let full =
            sinks.filter(|&sink| self.channel(sink).tokens >= self.circuit.capacity(sink) as usize);
        full.map(|sink| (self.inlet(sink), self.circuit.link(sink).open_at))
            .filter(|&(_, opens)| opens > cycle)
            .collect()
    }

    fn place(&self, node: Node) -> UnitRef {
        self.places[node].expect("every node has a place")
    }

    fn channel(&self, sink: Sink) -> Channel {
        self.inputs[sink.node][usize::from(sink.port)]
    }

    fn inlet(&self, sink: Sink) -> End {
        let (role, producer) = match self.circuit.graph.nodes[sink.node]
            .inputs
            .get(usize::from(sink.port))
        {
            Some(Input::Channel { from, .. }) => {
                (Role::Take, from.map_or(sink.node, |from| from.node))
            }
            _ => (Role::Keep, sink.node),
        };
        self.end(self.channel(sink).ring, 0, role, producer, sink.port)
    }

    /// A producer's ends. They stand after the last token, or else after the reserved slots too.
    fn outlets(&self, from: Output, latency: u64, skips_reserved: bool) -> Option<Fan> {
        Fan::new(
            self.consumers[from.node][usize::from(from.port)]
                .iter()
                .filter_map(|&sink| {
                    let channel = if self.circuit.crosses(sink) {
                        *self.outboxes.get(&sink)?
                    } else {
                        self.channel(sink)
                    };
                    let position =
                        channel.tokens + if skips_reserved { channel.reserved } else { 0 };
                    let delay = latency + u64::from(self.circuit.link(sink).stages);
                    Some(self.end(
                        channel.ring,
                        position,
                        Role::Send(delay),
                        sink.node,
                        sink.port,
                    ))
                }),
        )
    }

    fn end(&self, ring: Ring, position: usize, role: Role, peer: Node, input: u8) -> End {
        // SAFETY: `load` moves the slots and every end into one `Emulator`, which lets none of them out.
        unsafe {
            self.slots
                .end(ring, position, role, self.place(peer), input)
        }
    }
}

/// Like a first token, it arrives when its operator is configured. That spares the rules a test.
fn lay_immediate(slots: &mut SlotsBuilder, circuit: &Circuit, node: Node, value: u64) -> Channel {
    let token = Token {
        value,
        arrives: circuit.elements[node].configured_at,
    };
    Channel {
        ring: slots.ring(1, &[token], 0, 0),
        tokens: 1,
        reserved: 0,
    }
}

fn lay_channel(
    slots: &mut SlotsBuilder,
    circuit: &Circuit,
    state: &State,
    sink: Sink,
    tokens: &[Token],
) -> Channel {
    let reserved = state.reserved_in(circuit, sink);
    let opens = circuit
        .link(sink)
        .open_at
        .max(circuit.elements[sink.node].configured_at);
    Channel {
        ring: slots.ring(circuit.capacity(sink) as usize, tokens, reserved, opens),
        tokens: tokens.len(),
        reserved,
    }
}
