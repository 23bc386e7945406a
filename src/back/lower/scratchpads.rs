//! Moves small tables and fresh arrays into scratchpads, where that is faster.
//!
//! A scratchpad answers sooner than the cache and never misses, but grants one access a cycle. So a table is copied
//! for each of its readers, and a written array moves only if no loop would be slowed by the single grant.

use cranelift_entity::SecondaryMap;

use crate::machine::fabric::Fabric;
use crate::machine::graph::{Graph, Input, Node, Storage, Word};
use crate::machine::operator::{Class, Operator, memory_port};

pub fn place(graph: &mut Graph, fabric: &Fabric) {
    if fabric.latency.scratchpad > fabric.memory.latency {
        return;
    }
    // The other half is for the buffers of slack matching.
    let mut spare = fabric.count(Class::Storage) / 2;
    for (storage, users) in private_storages(graph) {
        let data = &graph.storages[storage];
        let bytes = data
            .capacity
            .map_or(u64::MAX, |capacity| capacity * data.element.bytes() as u64);
        if bytes == 0 || bytes > fabric.storage.scratchpad_bytes.into() || users.is_empty() {
            continue;
        }
        let is_written = users
            .iter()
            .any(|&user| matches!(graph.nodes[user].operator, Operator::Memory(memory) if memory.kind.writes()));
        if spare >= 1
            && users.len() <= fabric.storage.scratchpad_operators as usize
            && !would_queue(graph, &users)
        {
            spare -= 1;
            users.iter().for_each(|&user| move_in(graph, user, storage));
        } else if !is_written && spare >= users.len() {
            spare -= users.len();
            move_in(graph, users[0], storage);
            for &user in &users[1..] {
                let copy = graph.storages.push(graph.storages[storage].clone());
                move_in(graph, user, copy);
            }
        }
    }
}

/// The storages whose address goes nowhere but to the base of some operators, with those operators.
fn private_storages(graph: &Graph) -> Vec<(Storage, Vec<Node>)> {
    let mut users: SecondaryMap<Storage, Option<Vec<Node>>> =
        SecondaryMap::with_default(Some(Vec::new()));
    for (node, data) in &graph.nodes {
        for (port, input) in data.inputs.iter().enumerate() {
            let is_base = port == memory_port::BASE && matches!(data.operator, Operator::Memory(_));
            match input {
                Input::Immediate(Word::Address(storage)) if is_base => users[*storage]
                    .iter_mut()
                    .for_each(|users| users.push(node)),
                Input::Immediate(Word::Address(storage)) => users[*storage] = None,
                Input::Channel { first, .. } => {
                    if let [Word::Address(storage)] = first[..] {
                        users[storage] = None;
                    }
                }
                _ => {}
            }
        }
    }
    graph
        .storages
        .keys()
        .filter_map(|storage| Some((storage, users[storage].take()?)))
        .collect()
}

/// Whether two of them stream in one loop, each wanting a grant every cycle.
fn would_queue(graph: &Graph, users: &[Node]) -> bool {
    let is_ordered = |&user: &Node| {
        let data = &graph.nodes[user];
        matches!(data.operator, Operator::Memory(memory) if !memory.kind.is_stream())
            && data.inputs[memory_port::AFTER].is_channel()
    };
    users
        .iter()
        .filter_map(|&user| graph.nodes[user].debug.inside)
        .any(|inside| {
            let together: Vec<Node> = users
                .iter()
                .copied()
                .filter(|&user| graph.nodes[user].debug.inside == Some(inside))
                .collect();
            together.len() > 1 && !together.iter().any(is_ordered)
        })
}

fn move_in(graph: &mut Graph, user: Node, storage: Storage) {
    graph.storages[storage].scratchpad = true;
    let data = &mut graph.nodes[user];
    if let Operator::Memory(memory) = &mut data.operator {
        memory.scratchpad = true;
    }
    data.scratchpad = Some(storage);
    data.inputs[memory_port::BASE] = Input::Immediate(Word::Address(storage));
}
