//! Builds a [`LiveCircuit`] from a [`State`]: first the rings, then the units and the ports.
//!
//! This module makes the promises on which `pointers` relies. It is the only one that makes units
//! and the ends of channels, and it moves them all, with the slots that they point to, into one
//! `LiveCircuit`. They are dropped together, and no destructor follows a pointer.

#![allow(unsafe_code)]

use std::cell::Cell;
use std::ptr::NonNull;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};

use super::circuit::{Group, LiveCircuit, UnopenedChannel};
use super::fanout::Fanout;
use super::interfaces::{CrossingRings, Interfaces, Receiver};
use super::pointers::{Frozen, Pinned, Pointer, Rings};
use super::reply_rings::ReplyEnds;
use super::ring::{End, Ring, RingsBuilder, Role, SlotContents};
use super::shared::Shared;
use super::unit::{Kernel, Registers, Unit};
use crate::machine::config::Circuit;
use crate::machine::graph::{Input, Loop, Node, NodeData, Sink, Word};
use crate::machine::operator::{MAX_INPUTS, MAX_OUTPUTS, Width};
use crate::sim::emulator::ports::{AdderUse, LoadStoreQueue, Port, Ports};
use crate::sim::emulator::state::{Activity, InputState, State};
use crate::sim::emulator::tiles::{Crossing, Plan, TileState};
use crate::sim::emulator::token::Token;

// SAFETY: `LiveCircuit::load` puts every unit straight into the frozen array of a circuit. Pointers
// to units are kept only in that circuit, and in the engines that are made for it and dropped with
// it.
unsafe impl Pinned for Unit {}

/// The kernel of a halted unit. A soft error can halt an operator whose rule would let it fire.
const HALTED: Kernel = Kernel {
    dense: |_, _, _| 0,
    sparse: |_, _, _| false,
};

impl LiveCircuit {
    /// `state` must belong to `circuit`: it was read from an emulator, or `State::validate` accepts
    /// it. No unit is scheduled yet.
    pub fn load(
        circuit: &Circuit,
        state: State,
        select_kernel: fn(&NodeData) -> Kernel,
    ) -> LiveCircuit {
        let order = order_by_kernel(circuit, &state, select_kernel);

        // Units point to each other, so their addresses are fixed before any of them is made.
        let mut units: Vec<Unit> = Vec::with_capacity(order.len());
        let mut pointers = SecondaryMap::new();
        for (index, &(node, _)) in order.iter().enumerate() {
            // SAFETY: `index` is within the capacity. `units` is filled below in the same order,
            // without growing, before any pointer is followed, and is frozen at once.
            pointers[node] = Some(unsafe {
                Pointer::to_future_value(NonNull::new_unchecked(units.as_mut_ptr().add(index)))
            });
        }
        let plan = Plan::of(circuit);
        let wiring = Wiring::new(circuit, &state, plan.as_ref(), pointers);
        for &(node, kernel) in &order {
            units.push(wiring.unit(node, kernel, &state));
        }
        let units = Frozen::new(units);

        let ports = wiring.ports(&state);
        let interfaces = plan
            .zip(state.tiles)
            .map(|(plan, tiles)| Box::new(wiring.interfaces(&plan, tiles)));
        let drain_cycles = circuit.fabric.exception.drain_cycles.into();
        let mut shared = Shared::new(
            ports,
            wiring.reply_ends(),
            state.memory,
            drain_cycles,
            state.cycle,
        );
        for fault in state.faults {
            wiring.pointer(fault.node).halted.set(true);
            shared.raise(fault.node, fault.cycle, fault.kind, &fault.operands);
        }
        LiveCircuit {
            units,
            groups: groups(&order),
            shared,
            cycle: state.cycle,
            firings: state.firings,
            jitter: state.jitter,
            loaded_at: state.loaded_at,
            configured_at: state.loaded_at + circuit.configured_at,
            interfaces,
            unopened: wiring.unopened_channels(state.cycle),
            slots: wiring.slots,
        }
    }
}

/// Returns each node with its kernel, sorted so that equal kernels lie together.
fn order_by_kernel(
    circuit: &Circuit,
    state: &State,
    select_kernel: fn(&NodeData) -> Kernel,
) -> Vec<(Node, Kernel)> {
    let halted: FxHashSet<Node> = state.faults.iter().map(|fault| fault.node).collect();
    let mut order = Vec::with_capacity(circuit.graph.nodes.len());
    for (node, data) in &circuit.graph.nodes {
        let kernel = if halted.contains(&node) {
            HALTED
        } else {
            select_kernel(data)
        };
        order.push((node, kernel));
    }
    order.sort_by_key(|(_, kernel)| kernel.dense as usize);
    order
}

fn groups(order: &[(Node, Kernel)]) -> Vec<Group> {
    order
        .chunk_by(|(_, a), (_, b)| std::ptr::fn_addr_eq(a.dense, b.dense))
        .map(|run| {
            let (_, kernel) = run[0];
            Group {
                visit: kernel.dense,
                unit_count: run.len(),
            }
        })
        .collect()
}

/// What a producer's end is for.
#[derive(Clone, Copy)]
enum Sender {
    /// The unit's own end, which stands at the first free slot.
    Unit { latency: u64 },
    /// The end by which a port sends replies, which stands at the first reserved slot.
    Port,
}

/// The finished rings, and the tables for putting ends on them.
struct Wiring<'a> {
    circuit: &'a Circuit,
    loaded_at: u64,
    slots: Rings<SlotContents>,
    inputs: PrimaryMap<Node, [Ring; MAX_INPUTS]>,
    /// The ring from the producer of each crossing to its tile's interface, by the first sink of
    /// the crossing.
    outboxes: FxHashMap<Sink, Ring>,
    /// One ring that takes the tokens of all the outputs that are not connected.
    discard: Ring,
    consumers: SecondaryMap<Node, [Vec<Sink>; MAX_OUTPUTS]>,
    pointers: SecondaryMap<Node, Option<Pointer<Unit>>>,
    port_numbers: SecondaryMap<Node, usize>,
    /// The loops that contain another loop. `None` stands for the outside of all loops.
    outer_loops: FxHashSet<Option<Loop>>,
}

impl<'a> Wiring<'a> {
    fn new(
        circuit: &'a Circuit,
        state: &State,
        plan: Option<&Plan>,
        pointers: SecondaryMap<Node, Option<Pointer<Unit>>>,
    ) -> Wiring<'a> {
        let graph = &circuit.graph;
        let mut rings = RingsBuilder::default();
        let mut inputs = PrimaryMap::new();
        let mut port_numbers = SecondaryMap::new();
        let mut port_count = 0;
        for (node, data) in &graph.nodes {
            inputs.push(add_input_rings(&mut rings, circuit, state, node));
            if data.operator.request().is_some() {
                port_numbers[node] = port_count;
                port_count += 1;
            }
        }
        let mut outboxes = FxHashMap::default();
        if let Some((plan, tiles)) = plan.zip(state.tiles.as_ref()) {
            for (crossing, crossing_state) in plan.crossings.iter().zip(&tiles.crossings) {
                let capacity = crossing.outbox_capacity as usize;
                let reserved = state.replies_to_come(crossing.from);
                let ring = rings.add(capacity, &crossing_state.outbox, reserved, 0);
                outboxes.insert(crossing.consumers[0].sink, ring);
            }
        }
        let discard = rings.add(1, &[], 0, 0);
        Wiring {
            circuit,
            loaded_at: state.loaded_at,
            slots: rings.finish(),
            inputs,
            outboxes,
            discard,
            consumers: graph.consumers(),
            pointers,
            port_numbers,
            outer_loops: graph.loops.values().map(|data| data.parent).collect(),
        }
    }

    fn unit(&self, node: Node, kernel: Kernel, state: &State) -> Unit {
        let data = &self.circuit.graph.nodes[node];
        let operator = data.operator;
        let operator_state = &state.operators[node];
        let latency = u64::from(self.circuit.fabric.latency(operator));
        let input = |port: usize| {
            let port = port as u8;
            self.consumer_end(Sink { node, port })
        };
        let output = |port: usize| {
            let discard = || Fanout::single(self.end(self.discard, 0, Role::Discard, node, 0));
            let ends = self.producer_ends(node, port, Sender::Unit { latency });
            ends.unwrap_or_else(discard)
        };
        let consumers = self.consumers[node].each_ref();
        let free_at = state.cycle + operator_state.busy_for;
        Unit {
            visit_sparse: kernel.sparse,
            next_due: Cell::new(None),
            late_input: Cell::new(0),
            active: Cell::new(operator_state.activity != Activity::AtRest),
            halted: Cell::new(false),
            is_connected: consumers.map(|sinks| !sinks.is_empty()),
            width_mask: match operator.output_width(0) {
                Width::Bit => 1,
                Width::Word => u64::MAX,
            },
            outputs: std::array::from_fn(output),
            inputs: std::array::from_fn(input),
            registers: Registers::new(operator, operator_state.activity, free_at),
            latency,
            port: self.port_numbers[node],
            operator,
            node,
            inside: data.debug.inside,
            is_innermost: !self.outer_loops.contains(&data.debug.inside),
            is_external: self.is_external(node),
            has_kept_word: std::array::from_fn(|port| {
                matches!(data.inputs.get(port), Some(Input::Immediate(Word::Kept(_))))
            }),
            is_unfed: std::array::from_fn(|port| {
                matches!(
                    data.inputs.get(port),
                    Some(Input::Channel { from: None, .. })
                )
            }),
            configured_after: self.circuit.elements[node].configured_at,
        }
    }

    fn has_port(&self, node: Node) -> bool {
        self.circuit.graph.nodes[node].operator.request().is_some()
    }

    fn is_external(&self, node: Node) -> bool {
        let input_count = self.circuit.graph.nodes[node].operator.inputs().len() as u8;
        let incoming = (0..input_count).map(|port| Sink { node, port });
        let outgoing = self.consumers[node].iter().flatten().copied();
        let mut channels = incoming.chain(outgoing);
        self.has_port(node) || channels.any(|sink| self.circuit.crosses(sink))
    }

    /// Makes the ports, with the accesses that are in flight in `state`.
    fn ports(&self, state: &State) -> Ports {
        let adder_uses = AdderUse::of_each_node(&self.circuit.graph);
        let mut all = Vec::new();
        for (node, data) in &self.circuit.graph.nodes {
            let Some(request) = data.operator.request() else {
                continue;
            };
            let memory = &state.memory;
            let own_state = &state.operators[node];
            let port = Port::new(
                self.circuit,
                memory,
                node,
                request,
                adder_uses[node],
                own_state,
            );
            all.push(port);
        }
        let entries = self.circuit.fabric.load_store_queues.entries;
        let mut queues = Vec::new();
        for queue in self.circuit.graph.load_store_queues() {
            queues.push(LoadStoreQueue::new(&queue, &self.port_numbers, entries));
        }
        let mut ports = Ports::new(all, queues, &state.memory);
        for (node, operator_state) in &state.operators {
            for &access in &operator_state.waiting {
                ports.issue(self.port_numbers[node], access);
            }
        }
        ports.settle_queues();
        ports
    }

    /// Returns the ends by which each port sends its replies, in port order.
    fn reply_ends(&self) -> Vec<ReplyEnds<Unit>> {
        let nodes = self.circuit.graph.nodes.keys();
        let ends_of = |node| std::array::from_fn(|it| self.producer_ends(node, it, Sender::Port));
        nodes
            .filter(|&node| self.has_port(node))
            .map(ends_of)
            .collect()
    }

    fn interfaces(&self, plan: &Plan, tiles: TileState) -> Interfaces {
        let rings = plan.crossings.iter().map(|it| self.crossing(it)).collect();
        let fabric = &self.circuit.fabric;
        Interfaces::new(
            fabric,
            plan,
            tiles,
            self.loaded_at,
            rings,
            &self.port_numbers,
        )
    }

    fn crossing(&self, crossing: &Crossing) -> CrossingRings {
        let mut receivers = Vec::new();
        for consumer in &crossing.consumers {
            let sink = consumer.sink;
            let ring = self.ring_into(sink);
            let role = Role::Send { delay: 1 };
            receivers.push(Receiver {
                sink,
                fill: self.end(ring, ring.tokens, role, sink.node, sink.port),
                follower: self.consumer_end(sink),
                held: ring.tokens as u32,
                own_slots: consumer.own_slots,
            });
        }
        let outbox = self.outboxes[&crossing.consumers[0].sink];
        let outbox = self.end(outbox, 0, Role::Take, crossing.from.node, 0);
        CrossingRings { outbox, receivers }
    }

    fn unopened_channels(&self, cycle: u64) -> Vec<UnopenedChannel> {
        let mut unopened = Vec::new();
        for (_, sink) in self.circuit.graph.channels() {
            let is_full = self.ring_into(sink).tokens >= self.circuit.capacity(sink) as usize;
            let opens = self.loaded_at + self.circuit.link(sink).open_at;
            if is_full && opens > cycle {
                let first_slot = self.consumer_end(sink).slot_id();
                unopened.push(UnopenedChannel { first_slot, opens });
            }
        }
        unopened
    }

    fn pointer(&self, node: Node) -> Pointer<Unit> {
        self.pointers[node].expect("every node has a unit")
    }

    fn ring_into(&self, sink: Sink) -> Ring {
        self.inputs[sink.node][usize::from(sink.port)]
    }

    /// A ring without a producer has its own consumer as the peer, which is never woken that way.
    fn consumer_end(&self, sink: Sink) -> End<Unit> {
        let inputs = &self.circuit.graph.nodes[sink.node].inputs;
        let input = inputs.get(usize::from(sink.port));
        let role = match input {
            Some(Input::Channel { .. }) => Role::Take,
            _ => Role::Keep,
        };
        let producer = input.and_then(Input::producer);
        let peer = producer.map_or(sink.node, |from| from.node);
        self.end(self.ring_into(sink), 0, role, peer, sink.port)
    }

    /// Returns `None` if the output is not connected.
    fn producer_ends(&self, node: Node, output: usize, sender: Sender) -> Option<Fanout<Unit>> {
        let sinks = self.consumers[node][output].iter();
        Fanout::new(sinks.filter_map(|&sink| self.producer_end(sink, sender)))
    }

    /// All the consumers in one other tile share an end, so only the first of them gets one here.
    fn producer_end(&self, sink: Sink, sender: Sender) -> Option<End<Unit>> {
        let ring = if self.circuit.crosses(sink) {
            *self.outboxes.get(&sink)?
        } else {
            self.ring_into(sink)
        };
        let mut position = ring.tokens;
        let mut delay = u64::from(self.circuit.link(sink).stages);
        if let Sender::Unit { latency } = sender {
            position += ring.reserved;
            delay += latency;
        }
        Some(self.end(ring, position, Role::Send { delay }, sink.node, sink.port))
    }

    fn end(&self, ring: Ring, position: usize, role: Role, peer: Node, input: u8) -> End<Unit> {
        // SAFETY: `load` moves the slots and every end into one `LiveCircuit`. An end cannot be
        // cloned, so it is dropped with the slots and changes threads only with them.
        let cursor = unsafe { self.slots.cursor(ring.slots(), position) };
        End::new(cursor, role, self.pointer(peer), input)
    }
}

fn add_input_rings(
    rings: &mut RingsBuilder,
    circuit: &Circuit,
    state: &State,
    node: Node,
) -> [Ring; MAX_INPUTS] {
    let configured_at = state.loaded_at + circuit.elements[node].configured_at;
    // One ring serves all the inputs that a node lacks, which keeps the others close together.
    let absent = add_immediate(rings, 0, configured_at);
    std::array::from_fn(|port| match state.operators[node].inputs.get(port) {
        None | Some(InputState::Unused) => absent,
        Some(&InputState::Immediate(value)) => add_immediate(rings, value, configured_at),
        Some(InputState::Channel(tokens)) => {
            let port = port as u8;
            let sink = Sink { node, port };
            let capacity = circuit.capacity(sink) as usize;
            let reserved = state.reserved_in(circuit, sink);
            let opens = configured_at.max(state.loaded_at + circuit.link(sink).open_at);
            rings.add(capacity, tokens, reserved, opens)
        }
    })
}

/// An immediate is a ring of one slot that stays full. Like a first token, it arrives when its
/// operator is configured, so the firing rules need no test for configuration.
fn add_immediate(rings: &mut RingsBuilder, value: u64, arrives: u64) -> Ring {
    rings.add(1, &[Token { value, arrives }], 0, 0)
}
