//! Writes the memory operators of a top module, and the parts that several of them share.
//!
//! ```text
//! csa_access or  issue   csa_scratchpad,         grant             request
//! csa_stream    ───────> csa_load_store_queue,  ───────> csa_port ─────────> storage
//!                        or nothing                         ^ delay
//!                                                  csa_adder_scoreboard
//! ```

use std::collections::BTreeMap;

use super::channels::Wiring;
use super::interface::REQUEST;
use super::operators::connect_rule;
use super::signals::{self, of_node};
use super::syntax::{self, ACCESS, BIT, Instance, NUMBER, WORD, bit, concatenation, constant};
use crate::machine::graph::{Graph, Input, Node, Output, Storage, StorageData};
use crate::machine::operator::{Memory, MemoryKind, Operator, memory_port};

/// Returns the bytes of a scratchpad.
fn scratchpad_bytes(storage: &StorageData) -> u64 {
    storage.capacity_bytes().expect("a scratchpad has a size")
}

pub fn scratchpad_words(storage: &StorageData) -> u64 {
    scratchpad_bytes(storage).div_ceil(Memory::WORD_BYTES)
}

/// Returns the operators that access each scratchpad, and under `None` those of the main memory.
pub fn operators_by_memory(graph: &Graph) -> BTreeMap<Option<Storage>, Vec<Node>> {
    let mut operators: BTreeMap<Option<Storage>, Vec<Node>> = BTreeMap::new();
    for (node, data) in &graph.nodes {
        if matches!(data.operator, Operator::Memory(access) if !access.is_announce()) {
            operators.entry(data.scratchpad).or_default().push(node);
        }
    }
    operators
}

fn uses_adder(graph: &Graph, node: Node) -> bool {
    let request = graph.nodes[node].operator.request();
    request.is_some_and(Memory::uses_adder)
}

/// Returns whether a scratchpad or the main memory has float atomics, which may delay accesses.
fn has_adders(graph: &Graph, scratchpad: Option<Storage>) -> bool {
    let mut nodes = graph.nodes.iter();
    nodes.any(|(node, data)| data.scratchpad == scratchpad && uses_adder(graph, node))
}

pub fn add_memory_operator(wiring: &mut Wiring, node: Node, access: Memory, name: String) {
    wiring.body.declare(BIT, &of_node(node, "has_capacity"));
    add_rule(wiring, node, access, name);
    add_port(wiring, node, access);
}

fn add_rule(wiring: &mut Wiring, node: Node, access: Memory, name: String) {
    let data = &wiring.graph.nodes[node];
    let kind = access.kind;
    let module = if kind.is_stream() {
        "csa_stream"
    } else {
        "csa_access"
    };
    let checks_length = data.inputs[memory_port::LENGTH] != Input::Unused;
    let mut rule = Instance::new(module, name);
    rule.parameter("TYPE", constant(access.element.name()));
    rule.parameter("CHECKS_LENGTH", bit(checks_length));
    rule.parameter("READS", bit(kind.reads()));
    rule.parameter("IS_QUIET", bit(kind.is_quiet()));
    connect_rule(wiring, &mut rule, node);
    wiring.tie_off(&mut rule, node, "value", 0);
    if kind.is_stream() {
        rule.parameter("IS_PACKED", bit(kind.is_packed()));
    } else {
        rule.parameter("IS_ANNOUNCE", bit(access.is_announce()));
        wiring.tie_off(&mut rule, node, "expected", 0);
        wiring.tie_off(&mut rule, node, "guard", 1);
    }

    let limit = match data.scratchpad {
        Some(storage) => syntax::word(scratchpad_bytes(&wiring.graph.storages[storage])),
        None => "memory_bytes".to_owned(),
    };
    rule.connect("limit", limit);
    rule.connect("has_capacity", of_node(node, "has_capacity"));
    for port in [memory_port::VALUE, memory_port::DONE] {
        let output = Output { node, port };
        let pin = signals::output_pin(data.operator, port);
        rule.connect(&format!("{pin}_ready"), wiring.has_slots(output));
        wiring.send(&mut rule, &format!("{pin}_reserve"), output, "reserve");
    }
    rule.drive("issue", BIT, &of_node(node, "issue"));
    rule.drive("access", ACCESS, &of_node(node, "access"));
    for pin in ["fault_a", "fault_b"] {
        if access.is_announce() {
            rule.leave_open(pin, WORD);
        } else {
            rule.drive(pin, WORD, &of_node(node, pin));
        }
    }
    wiring.body.add(rule);
}

fn add_port(wiring: &mut Wiring, node: Node, access: Memory) {
    let fabric = &wiring.circuit.fabric;
    let mut port = Instance::new("csa_port", of_node(node, "port"));
    port.parameter("TYPE", constant(access.element.name()));
    port.parameter("WRITES", bit(access.kind.writes()));
    port.parameter("IS_PRINT", bit(access.kind.is_print()));
    port.parameter("LATENCY", fabric.latency(Operator::Memory(access)));
    port.parameter("IN_FLIGHT", fabric.memory.in_flight);
    if let MemoryKind::Atomic(atomic) = access.kind {
        port.parameter("OPERATION", constant(atomic.name()));
    }
    port.connect_clock();
    port.connect("issue", of_node(node, "issue"));
    port.connect("has_capacity", of_node(node, "has_capacity"));
    connect_grant(wiring, &mut port, node, access);
    connect_storage(wiring, &mut port, node, access);

    let [value, done] = [memory_port::VALUE, memory_port::DONE].map(|port| Output { node, port });
    wiring.send(&mut port, "out_valid", value, "valid");
    wiring.send(&mut port, "out_data", value, "data");
    wiring.send(&mut port, "done_valid", done, "valid");
    wiring.send(&mut port, "done_data", done, "data");
    wiring.watch(&mut port, "busy", of_node(node, "port_busy"));
    wiring.watch(&mut port, "at_rest", of_node(node, "port_at_rest"));
    wiring.body.add(port);
}

fn connect_grant(wiring: &mut Wiring, port: &mut Instance, node: Node, access: Memory) {
    if access.scratchpad || access.kind.queue_place().is_some() {
        wiring.body.declare(BIT, &of_node(node, "grant"));
        wiring.body.declare(ACCESS, &of_node(node, "granted"));
        port.connect("grant", of_node(node, "grant"));
        port.connect("access", of_node(node, "granted"));
    } else {
        // The `fixed` memory grants every access in the cycle of its issue.
        port.connect("grant", of_node(node, "issue"));
        port.connect("access", of_node(node, "access"));
    }

    let scratchpad = wiring.graph.nodes[node].scratchpad;
    if has_adders(wiring.graph, scratchpad) && !access.is_announce() {
        wiring.body.declare(NUMBER, &of_node(node, "delay"));
        port.parameter("MAY_START_LATE", bit(true));
        port.connect("delay", of_node(node, "delay"));
    } else {
        port.connect("delay", "'0");
    }
}

fn connect_storage(wiring: &Wiring, port: &mut Instance, node: Node, access: Memory) {
    for (pin, ty) in REQUEST {
        if access.is_announce() {
            port.leave_open(pin, ty);
        } else if access.scratchpad {
            port.drive(pin, ty, &of_node(node, pin));
        } else {
            port.connect(pin, of_node(node, pin));
        }
    }
    let reply = match wiring.graph.nodes[node].scratchpad {
        Some(storage) => format!("{storage}_reply_data"),
        None if access.is_announce() => "'0".to_owned(),
        None => of_node(node, "reply_data"),
    };
    port.connect("reply_data", reply);
}

/// Writes the scratchpads, the load-store queues and the adders' scoreboards. They must follow the
/// operators, whose wires they read.
pub fn add_shared_parts(wiring: &mut Wiring) {
    for (scratchpad, nodes) in operators_by_memory(wiring.graph) {
        if let Some(storage) = scratchpad {
            add_scratchpad(wiring, storage, &nodes);
        }
        if has_adders(wiring.graph, scratchpad) {
            add_scoreboard(wiring, scratchpad, &nodes);
        }
    }
    add_load_store_queues(wiring);
}

/// Connects a vector pin to the same wire of each operator.
fn connect_each(instance: &mut Instance, pin: &str, nodes: &[Node], wire: &str) {
    let wires = nodes.iter().map(|&node| of_node(node, wire));
    instance.connect(pin, concatenation(wires));
}

/// Connects a part in which the accesses of `nodes` wait for their grants.
fn connect_waiting(wiring: &Wiring, instance: &mut Instance, nodes: &[Node]) {
    instance.parameter("IN_FLIGHT", wiring.circuit.fabric.memory.in_flight);
    instance.connect_clock();
    connect_each(instance, "issue", nodes, "issue");
    connect_each(instance, "issued", nodes, "access");
    connect_each(instance, "grant", nodes, "grant");
    connect_each(instance, "granted", nodes, "granted");
}

fn add_scratchpad(wiring: &mut Wiring, storage: Storage, nodes: &[Node]) {
    let reply = format!("{storage}_reply_data");
    let number = storage.as_u32();
    let mut scratchpad = Instance::new("csa_scratchpad", format!("{storage}_scratchpad"));
    scratchpad.parameter("PORTS", nodes.len());
    scratchpad.parameter("WORDS", scratchpad_words(&wiring.graph.storages[storage]));
    connect_waiting(wiring, &mut scratchpad, nodes);
    scratchpad.connect("fill", format!("fill && fill_scratchpad == {number}"));
    scratchpad.connect("fill_index", "fill_index");
    scratchpad.connect("fill_data", "fill_data");
    for (pin, _) in REQUEST {
        connect_each(&mut scratchpad, pin, nodes, pin);
    }
    scratchpad.connect("reply_data", &reply);
    wiring.body.declare(WORD, &reply);
    wiring.body.heading(&format!("Scratchpad {number}."));
    wiring.body.add(scratchpad);
}

fn add_scoreboard(wiring: &mut Wiring, scratchpad: Option<Storage>, nodes: &[Node]) {
    let fabric = &wiring.circuit.fabric;
    let bits_of_bank = u64::from(fabric.memory.banks - 1) * u64::from(fabric.memory.bank_bytes);
    let (name, bank_mask) = match scratchpad {
        Some(storage) => (format!("{storage}_scoreboard"), 0),
        None => ("memory_scoreboard".to_owned(), bits_of_bank),
    };
    let adders = nodes.iter().map(|&node| uses_adder(wiring.graph, node));
    let mut scoreboard = Instance::new("csa_adder_scoreboard", name);
    scoreboard.parameter("PORTS", nodes.len());
    scoreboard.parameter("USES_ADDER", syntax::mask(adders));
    scoreboard.parameter("BANK_MASK", format!("40'h{bank_mask:x}"));
    scoreboard.parameter("ADDER_LATENCY", fabric.latency.float_add);
    scoreboard.parameter("IN_FLIGHT", fabric.memory.in_flight);
    scoreboard.connect_clock();
    for wire in ["request_valid", "request_address", "delay"] {
        connect_each(&mut scoreboard, wire, nodes, wire);
    }
    wiring.body.heading("The timing of float atomics.");
    wiring.body.add(scoreboard);
}

fn add_load_store_queues(wiring: &mut Wiring) {
    for queue in wiring.graph.load_store_queues() {
        let members = queue.members.iter();
        let announces: Vec<Node> = members.clone().filter_map(|it| it.announce).collect();
        let mut nodes: Vec<Node> = members.clone().map(|it| it.node).collect();
        nodes.extend(&announces);

        let number = queue.number;
        let stores = members.map(|member| member.announce.is_some());
        let mut instance = Instance::new("csa_load_store_queue", format!("queue_{number}"));
        instance.parameter("MEMBERS", queue.members.len());
        instance.parameter("STORES", announces.len());
        instance.parameter("IS_STORE", syntax::mask(stores));
        instance.parameter("ENTRIES", wiring.circuit.fabric.load_store_queues.entries);
        connect_waiting(wiring, &mut instance, &nodes);
        wiring.body.heading(&format!("Load-store queue {number}."));
        wiring.body.add(instance);
    }
}
