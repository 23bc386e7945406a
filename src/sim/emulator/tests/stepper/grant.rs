//! Grants and serves the memory accesses of one cycle.

use super::queues::{Permission, permission};
use super::send::{Consumers, send};
use crate::machine::config::Circuit;
use crate::machine::graph::Node;
use crate::machine::operator::memory_port::{DONE, VALUE};
use crate::machine::operator::{self, MemoryKind, Operator};
use crate::sim::emulator::memory::Element;
use crate::sim::emulator::memory::Pages;
use crate::sim::emulator::state::{Access, State};

/// A port's request for its oldest waiting access.
struct Request {
    port: u32,
    node: Node,
    operator: operator::Memory,
    /// `None` if the access is granted without a contest.
    bank: Option<usize>,
    /// The word of the reply, if a load-store queue answers the access itself.
    from_queue: Option<u64>,
}

pub fn grant(circuit: &Circuit, state: &mut State, consumers: &Consumers) {
    let requests = requests(circuit, state);
    let turns = state.memory.turns.clone();
    for request in &requests {
        if let Some(bank) = request.bank {
            let rivals = requests.iter().filter(|rival| rival.bank == Some(bank));
            let ports = rivals.map(|rival| rival.port);
            let winner = ports.min_by_key(|port| port.wrapping_sub(turns[bank]));
            if winner != Some(request.port) {
                state.memory.conflicts += 1;
                continue;
            }
            state.memory.turns[bank] = request.port + 1;
        }
        serve(circuit, state, consumers, request);
    }
}

/// Returns the requests in port order.
fn requests(circuit: &Circuit, state: &State) -> Vec<Request> {
    let nodes = circuit.graph.nodes.iter();
    let ports = nodes.filter_map(|(node, data)| match data.operator {
        Operator::Memory(operator) => Some((node, operator)),
        _ => None,
    });
    let mut requests = Vec::new();
    for (port, (node, operator)) in (0..).zip(ports) {
        let Some(access) = state.operators[node].waiting.first() else {
            continue;
        };
        let jitter = state.jitter;
        if jitter.is_some_and(|jitter| jitter.stalls_access(node, state.cycle)) {
            continue;
        }
        let from_queue = match permission(circuit, state, node) {
            Permission::Wait => continue,
            Permission::GoToMemory => None,
            Permission::Reply(word) => Some(word),
        };
        let address = access.address_in_memory().filter(|_| from_queue.is_none());
        let bank_of = |address| bank(circuit, state, node, address);
        requests.push(Request {
            port,
            node,
            operator,
            bank: address.and_then(bank_of),
            from_queue,
        });
    }
    requests
}

fn bank(circuit: &Circuit, state: &State, node: Node, address: u64) -> Option<usize> {
    let settings = circuit.fabric.memory;
    let bank = match circuit.graph.nodes[node].scratchpad {
        Some(storage) => settings.banks + storage.as_u32(),
        None if state.memory.cache.is_none() => return None,
        None => (address / u64::from(settings.bank_bytes)) as u32 % settings.banks,
    };
    Some(bank as usize)
}

fn serve(circuit: &Circuit, state: &mut State, consumers: &Consumers, request: &Request) {
    let &Request { node, operator, .. } = request;
    let access = state.operators[node].waiting.remove(0);
    let mut start = state.cycle;
    let mut found = access.address.map(|_| 0);
    if operator.kind.queue_place().is_some() {
        state.operators[node].left_queue += 1;
    }
    if request.from_queue.is_some() {
        found = request.from_queue;
    } else if let Some(address) = access.address_in_memory() {
        let memory = &mut state.memory;
        let element = operator.element;
        let old = memory.pages.read(element, address);
        let new = match operator.kind {
            MemoryKind::Atomic(atomic) => atomic.apply(element, old, access.value, access.expected),
            _ => access.value,
        };
        let count = if operator.kind.is_packed() {
            access.expected
        } else {
            1
        };
        let size = element.bytes() as u64;
        match operator.kind {
            MemoryKind::PackedLoadStream => {
                let mut bytes = memory.pages.read_bytes(address, count * size).unwrap();
                bytes.resize(8, 0);
                state.operators[node].packed.bits = u64::from_le_bytes(bytes.try_into().unwrap());
            }
            MemoryKind::PackedStoreStream => {
                for offset in (0..count).map(|number| number * size) {
                    let word = new >> (8 * offset);
                    memory.pages.write(element, address + offset, word).unwrap();
                }
            }
            kind if kind.writes() => memory.pages.write(element, address, new).unwrap(),
            _ => {}
        }
        if let Some(cache) = memory.cache.as_mut().filter(|_| !operator.scratchpad) {
            start = cache.access(address, operator.kind.writes(), start, &Pages::default());
        }
        for number in 0..count {
            let place = Element {
                address: address + number * size,
                scratchpad: circuit.graph.nodes[node].scratchpad,
            };
            start = if operator.uses_adder() {
                memory.adders.add_to(place, state.cycle, start)
            } else {
                memory.adders.wait_for(place, start)
            };
        }
        memory.accesses += 1;
        found = Some(old);
    }
    if access.address == Some(Access::READ_AHEAD) {
        let word = &mut state.operators[node].packed;
        word.bits >>= 8 * operator.element.bytes();
        found = Some(operator.element.wrap(word.bits));
    }

    let replies = &mut state.operators[node].replies;
    let earliest = start + u64::from(circuit.fabric.latency(Operator::Memory(operator)));
    let reply = match replies.last() {
        Some(previous) => earliest.max(previous + 1),
        None => earliest,
    };
    replies.push(reply);
    let sinks = |output: u8| &consumers[node][usize::from(output)];
    if let Some(value) = found {
        send(circuit, state, sinks(VALUE), value, reply);
    }
    if access.sends_done {
        send(circuit, state, sinks(DONE), 0, reply);
    }
}
