//! Moves small tables and fresh arrays into scratchpads, where that is faster.
//!
//! A scratchpad answers sooner than the cache and never misses, but it grants only one access a
//! cycle. So an array moves into one scratchpad only if no loop would be slowed by that. Otherwise
//! a read-only table gets a copy for each of its readers.
//!
//! Legal when every use of the storage's address is the immediate base of a memory operator,
//! because those operators are then the only ones that can reach it.

use cranelift_entity::SecondaryMap;

use crate::machine::fabric::Fabric;
use crate::machine::graph::{Graph, Input, Node, NodeData, Storage, Word};
use crate::machine::operator::{Class, MemoryKind, Operator, memory_port};

/// A storage that may move, with all the operators that access it.
struct Candidate {
    storage: Storage,
    users: Vec<Node>,
}

pub fn move_into_scratchpads(graph: &mut Graph, fabric: &Fabric) {
    if fabric.latency.scratchpad > fabric.memory.latency {
        return;
    }
    // The other half of the storage PEs is for the buffers that slack matching adds.
    let is_buffer = |node: &&NodeData| matches!(node.operator, Operator::Buffer(..));
    let delay_buffers = graph.nodes.values().filter(is_buffer).count();
    let mut free_pes = fabric.count(Class::Storage).saturating_sub(delay_buffers) / 2;
    for Candidate { storage, users } in candidates(graph) {
        if !fits_a_scratchpad(graph, storage, fabric) {
            continue;
        }
        let can_share = users.len() <= fabric.storage.scratchpad_operators as usize
            && !would_compete(graph, &users);
        let is_read_only = !users.iter().any(|&user| writes(&graph.nodes[user]));
        let can_copy = is_read_only && free_pes >= users.len();
        let prefers_copies = can_copy && spans_lanes(graph, &users);
        if can_share && !prefers_copies && free_pes >= 1 {
            free_pes -= 1;
            for &user in &users {
                attach(graph, user, storage);
            }
        } else if can_copy {
            free_pes -= users.len();
            attach(graph, users[0], storage);
            for &user in &users[1..] {
                let copy = graph.storages.push(graph.storages[storage].clone());
                attach(graph, user, copy);
            }
        }
    }
}

fn fits_a_scratchpad(graph: &Graph, storage: Storage, fabric: &Fabric) -> bool {
    let data = &graph.storages[storage];
    let Some(capacity) = data.capacity else {
        return false;
    };
    let bytes = capacity * data.element.bytes() as u64;
    (1..=u64::from(fabric.storage.scratchpad_bytes)).contains(&bytes)
}

/// Load-store queues and the log are in the interface to the main memory.
fn can_use_a_scratchpad(operator: Operator) -> bool {
    use MemoryKind::{Announce, Print, QueuedLoad, QueuedStore};
    let Operator::Memory(memory) = operator else {
        return false;
    };
    !matches!(
        memory.kind,
        QueuedLoad(_) | QueuedStore(_) | Announce(_) | Print(_)
    )
}

fn writes(node: &NodeData) -> bool {
    matches!(node.operator, Operator::Memory(memory) if memory.kind.writes())
}

/// Returns the storages that are accessed, and whose address is used for nothing else.
fn candidates(graph: &Graph) -> Vec<Candidate> {
    let mut users: SecondaryMap<Storage, Vec<Node>> = SecondaryMap::new();
    let mut escapes: SecondaryMap<Storage, bool> = SecondaryMap::new();
    for (node, data) in &graph.nodes {
        for (port, input) in data.inputs.iter().enumerate() {
            let is_base = port == memory_port::BASE && can_use_a_scratchpad(data.operator);
            match input {
                Input::Immediate(Word::Address(storage)) if is_base => users[*storage].push(node),
                Input::Immediate(Word::Address(storage)) => escapes[*storage] = true,
                Input::Channel { first, .. } => {
                    if let [Word::Address(storage)] = first[..] {
                        escapes[storage] = true;
                    }
                }
                _ => {}
            }
        }
    }
    let mut candidates = Vec::new();
    for storage in graph.storages.keys() {
        if !escapes[storage] && !users[storage].is_empty() {
            candidates.push(Candidate {
                storage,
                users: std::mem::take(&mut users[storage]),
            });
        }
    }
    candidates
}

/// Returns whether some loop has several of the `users`, each wanting a grant in every cycle. If
/// one of them waits for a token, the loop does not run at that rate anyway.
fn would_compete(graph: &Graph, users: &[Node]) -> bool {
    let waits_for_token = |node: &NodeData| {
        let is_stream =
            matches!(node.operator, Operator::Memory(memory) if memory.kind.is_stream());
        !is_stream && node.inputs[memory_port::AFTER].is_channel()
    };
    let nodes = || users.iter().map(|&user| &graph.nodes[user]);
    nodes().filter_map(|node| node.debug.inside).any(|inside| {
        let in_this_loop = || nodes().filter(|node| node.debug.inside == Some(inside));
        in_this_loop().count() > 1 && !in_this_loop().any(waits_for_token)
    })
}

/// Returns whether the `users` are in several copies of one source loop. Those are usually lanes,
/// which run side by side.
fn spans_lanes(graph: &Graph, users: &[Node]) -> bool {
    let loops = || {
        users
            .iter()
            .filter_map(|&user| graph.nodes[user].debug.inside)
    };
    loops().any(|first| {
        loops().any(|second| first != second && graph.loops[first].span == graph.loops[second].span)
    })
}

/// Makes `storage` a scratchpad, and makes the operator `user` access it.
fn attach(graph: &mut Graph, user: Node, storage: Storage) {
    graph.storages[storage].scratchpad = true;
    let data = &mut graph.nodes[user];
    if let Operator::Memory(memory) = &mut data.operator {
        memory.scratchpad = true;
    }
    data.scratchpad = Some(storage);
    data.inputs[memory_port::BASE] = Input::Immediate(Word::Address(storage));
}
