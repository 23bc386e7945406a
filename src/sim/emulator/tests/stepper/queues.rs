//! Decides what the load-store queues let go, by listing each queue's entries in program order.

use crate::machine::config::Circuit;
use crate::machine::graph::{LoadStoreQueue, Node};
use crate::sim::emulator::state::{Access, State};

#[derive(Clone, Copy, PartialEq)]
pub enum Permission {
    Wait,
    GoToMemory,
    /// The access replies with this word, and needs no memory.
    Reply(u64),
}

/// An entry that has not left its queue.
struct Entry {
    node: Node,
    is_store: bool,
    /// `None` until the access is issued.
    access: Option<Access>,
    announced: Option<u64>,
}

/// Says what the oldest waiting access of `node` may do. There must be one.
pub fn permission(circuit: &Circuit, state: &State, node: Node) -> Permission {
    let operator = circuit.graph.nodes[node].operator;
    let Some((request, place)) = operator.request().zip(operator.queue_place()) else {
        return Permission::GoToMemory;
    };
    let queues = circuit.graph.load_store_queues();
    let queue = queues.iter().find(|it| it.number == place.queue).unwrap();
    let own = &state.operators[node];
    if request.is_announce() {
        let store = &state.operators[queue.members[usize::from(place.position)].node];
        let issued = store.left_queue + store.waiting.len() as u64;
        return if own.left_queue < issued {
            Permission::Reply(0)
        } else {
            Permission::Wait
        };
    }

    let entries = entries(circuit, state, queue);
    let Some(position) = entries.iter().position(|entry| entry.node == node) else {
        return Permission::Wait;
    };
    let earlier = &entries[..position];
    let Some(address) = own.waiting[0].address_in_memory() else {
        return Permission::Reply(own.waiting[0].value);
    };
    if request.kind.writes() {
        return match earlier {
            [] => Permission::GoToMemory,
            _ => Permission::Wait,
        };
    }
    let stores = || earlier.iter().filter(|entry| entry.is_store);
    if stores().any(|store| store.access.is_none() && store.announced.is_none()) {
        return Permission::Wait;
    }
    for store in stores().rev() {
        match store.access {
            Some(access) if access.address == Some(address) => {
                let mut bytes = [0; 8];
                request.element.write(&mut bytes, access.value);
                return Permission::Reply(request.element.read(&bytes));
            }
            None if store.announced == Some(address) => return Permission::Wait,
            _ => {}
        }
    }
    Permission::GoToMemory
}

/// Returns the entries that the queue holds, oldest first.
fn entries(circuit: &Circuit, state: &State, queue: &LoadStoreQueue) -> Vec<Entry> {
    let member_count = queue.members.len() as u64;
    let member_of = |number: u64| queue.members[(number % member_count) as usize];
    let has_left =
        |number: u64| number / member_count < state.operators[member_of(number).node].left_queue;
    let waiting = |node: Node, number: u64| {
        let operator = &state.operators[node];
        let older = (number / member_count).checked_sub(operator.left_queue)?;
        operator.waiting.get(older as usize).copied()
    };
    let oldest = (0..).find(|&number| !has_left(number)).unwrap();
    let numbers = oldest..oldest + u64::from(circuit.fabric.load_store_queues.entries);
    let entry = |number: u64| {
        let member = member_of(number);
        let announce = member.announce.and_then(|node| waiting(node, number));
        Entry {
            node: member.node,
            is_store: member.announce.is_some(),
            access: waiting(member.node, number),
            announced: announce.and_then(|access| access.address_in_memory()),
        }
    };
    numbers
        .filter(|&number| !has_left(number))
        .map(entry)
        .collect()
}
