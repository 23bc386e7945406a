//! Buffer insertion: spends spare storage PEs on the channels that lack most slots.
//!
//! When two paths from one output meet again, tokens on the quicker path wait for the slower one.
//! If the quick path cannot hold them all, it fills up and stalls the producer. Giving it enough
//! slots is called slack matching.
//!
//! ```text
//! i ──> load ──> add             i ──> load ────> add
//! │               ^       =>     │                 ^
//! └───────────────┘              └───> buffer ─────┘
//! ```
//!
//! An empty buffer changes no result, so this is always legal. It does add delay, so none goes on a
//! recurrence that has too few cycles to spare.
//!
//! A buffer adds many slots and little delay, which makes it the only cure for a path that bypasses
//! a cache miss. It needs a site, so this step runs before placement, on estimated delays. Smaller
//! needs are left to `slack`, which runs after routing. The graph's own nodes keep their numbers,
//! and the buffers follow them.

use std::collections::BTreeMap;

use cranelift_entity::PrimaryMap;

use super::resources::{Pool, confined_to};
use crate::machine::fabric::Fabric;
use crate::machine::graph::throughput::{Accesses, Model};
use crate::machine::graph::{DebugInfo, Graph, Input, Loop, Node, NodeData, Output, Sink};
use crate::machine::operator::{Class, Operator};

/// A tolerance is a number of slots that a channel may still lack, for `slack` to supply. The least
/// of these is used for which there are enough storage PEs.
const TOLERANCES: [u32; 3] = [MIN_TOLERANCE, 16, MAX_TOLERANCE];
const MIN_TOLERANCE: u32 = 8;
const MAX_TOLERANCE: u32 = 32;
/// The cycles that a recurrence must have to spare before a buffer goes on it.
const BUFFER_DELAY: i64 = 3;

/// A channel that lacks slots.
struct Need {
    sink: Sink,
    missing_slots: u32,
    /// The slots of the consumer's input queue.
    queue_slots: u32,
    priority: Priority,
}

/// Greater priorities get storage PEs first. The fields are compared in order.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Priority {
    /// Whether the channel lacks more than `MAX_TOLERANCE` slots even when every access hits.
    is_short_on_hits: bool,
    loop_weight: f32,
}

/// The needs of one output's consumers in one tile. They share a chain of buffers.
struct Request {
    output: Output,
    tile: u32,
    /// At least one need, in rising order of missing slots.
    needs: Vec<Need>,
}

/// A buffer of a chain. It is fed by the buffer before it, or by the output if it is the first.
#[derive(Default)]
struct PlannedBuffer {
    /// The consumers that read from this buffer.
    sinks: Vec<Sink>,
}

/// Returns the graph with buffers added, and appends each buffer's tile to `tiles`.
///
/// `network_delays` has the cycles that each channel spends in the packet network. A buffer goes
/// into the tile of its consumers.
pub fn insert(
    graph: &Graph,
    fabric: &Fabric,
    network_delays: &[u32],
    tiles: &mut PrimaryMap<Node, u32>,
) -> Graph {
    let requests = find_requests(graph, fabric, network_delays, tiles);
    let mut spare_pes = spare_storage_pes(graph, fabric, tiles);
    let buffer_slots = fabric.storage.buffer_tokens;
    let tolerance = choose_tolerance(&requests, &spare_pes, buffer_slots);

    let mut buffered = graph.clone();
    for request in requests {
        let spare_pes = &mut spare_pes[request.tile as usize];
        let mut source = request.output;
        for planned in request.plan_chain(buffer_slots, tolerance) {
            // Once the PEs run out, the remaining consumers read from the end of the chain so far.
            if *spare_pes > 0 {
                *spare_pes -= 1;
                let node = buffered.nodes.push(NodeData {
                    operator: Operator::Buffer(graph.width(request.output), buffer_slots as u16),
                    inputs: vec![Input::from(source)],
                    scratchpad: None,
                    debug: request.debug_info(graph),
                });
                tiles.push(request.tile);
                source = Output { node, port: 0 };
            }
            for sink in planned.sinks {
                let input = &mut buffered.nodes[sink.node].inputs[usize::from(sink.port)];
                if let Input::Channel { from, .. } = input {
                    *from = Some(source);
                }
            }
        }
    }
    buffered
}

/// Returns, for each tile, the number of storage PEs that the graph leaves free.
fn spare_storage_pes(graph: &Graph, fabric: &Fabric, tiles: &PrimaryMap<Node, u32>) -> Vec<usize> {
    let tile_count = fabric.tile_count() as usize;
    let mut spare = vec![fabric.count(Class::Storage) / tile_count; tile_count];
    for node in confined_to(graph, Pool::Storage) {
        spare[tiles[node] as usize] -= 1;
    }
    spare
}

/// Returns the least tolerance at which every tile can meet its requests, or else the greatest.
fn choose_tolerance(requests: &[Request], spare_pes: &[usize], buffer_slots: u32) -> u32 {
    for tolerance in TOLERANCES {
        let mut wanted = vec![0; spare_pes.len()];
        for request in requests {
            wanted[request.tile as usize] += request.plan_chain(buffer_slots, tolerance).len();
        }
        if std::iter::zip(&wanted, spare_pes).all(|(wanted, spare)| wanted <= spare) {
            return tolerance;
        }
    }
    MAX_TOLERANCE
}

/// Finds the channels that deserve a buffer, and returns their requests in order of priority.
fn find_requests(
    graph: &Graph,
    fabric: &Fabric,
    network_delays: &[u32],
    tiles: &PrimaryMap<Node, u32>,
) -> Vec<Request> {
    let model = Model::new(graph, fabric);
    let delay = |channel: usize| network_delays[channel];
    let on_hits = model.schedule(Accesses::Hit, delay).balanced();
    let on_misses = model.schedule(Accesses::Miss, delay).balanced();
    let recurrence_slacks = on_hits.recurrence_slacks();

    let mut requests = BTreeMap::new();
    for (channel, data) in model.channels().enumerate() {
        let missing_on_hits = on_hits.missing_slots(channel);
        let missing_slots = missing_on_hits
            .max(on_misses.missing_slots(channel))
            .saturating_sub(spare_credits(fabric, delay(channel)));
        let queue_slots = fabric.queue(graph.nodes[data.sink.node].operator, data.width);
        // A channel's first tokens stay behind the buffer, where only the queue can hold them.
        let starts_full = matches!(
            graph.input(data.sink),
            Input::Channel { first, .. } if first.len() >= queue_slots as usize
        );
        let can_be_delayed = recurrence_slacks[channel].is_none_or(|it| it >= BUFFER_DELAY);
        if missing_slots <= MIN_TOLERANCE || starts_full || !can_be_delayed {
            continue;
        }
        let output = data.from;
        let tile = tiles[data.sink.node];
        let request = requests.entry((output, tile)).or_insert(Request {
            output,
            tile,
            needs: Vec::new(),
        });
        request.needs.push(Need {
            sink: data.sink,
            missing_slots,
            queue_slots,
            priority: Priority {
                is_short_on_hits: missing_on_hits > MAX_TOLERANCE,
                loop_weight: data.heat,
            },
        });
    }

    let mut requests: Vec<Request> = requests.into_values().collect();
    for request in &mut requests {
        request.needs.sort_by_key(|need| need.missing_slots);
    }
    requests.sort_by(|a, b| {
        let order = b.priority().partial_cmp(&a.priority());
        order.expect("a loop's weight is a number")
    });
    requests
}

/// Estimates the slots that credits give a channel between tiles, beyond what the analysis counts.
///
/// The analysis counts two slots for each cycle in the network, as it does for a stage. Only the
/// credits beyond three for each cycle are taken to be spare.
fn spare_credits(fabric: &Fabric, network_delay: u32) -> u32 {
    if network_delay == 0 {
        return 0;
    }
    fabric.network.credits.saturating_sub(3 * network_delay)
}

impl Request {
    /// Returns the priority of the greatest need.
    fn priority(&self) -> Priority {
        self.needs.last().expect("a request has a need").priority
    }

    /// Plans a chain in which each consumer reads from the first buffer that leaves it at most
    /// `tolerance` slots short. A consumer that lacks no more than that keeps reading the output.
    fn plan_chain(&self, buffer_slots: u32, tolerance: u32) -> Vec<PlannedBuffer> {
        let mut chain: Vec<PlannedBuffer> = Vec::new();
        let mut tokens_held = 0;
        for need in &self.needs {
            while need.missing_slots > tokens_held + tolerance {
                // A buffer holds tokens back only for as long as its earliest consumer waits, so
                // any slots beyond that are of no use to the later consumers.
                let max_held = need.missing_slots + need.queue_slots - 2;
                tokens_held = (tokens_held + buffer_slots).min(max_held);
                chain.push(PlannedBuffer::default());
            }
            if let Some(buffer) = chain.last_mut() {
                buffer.sinks.push(need.sink);
            }
        }
        chain
    }

    /// A buffer takes its producer's span, and belongs to the loop at whose rate its channel runs.
    fn debug_info(&self, graph: &Graph) -> DebugInfo {
        let producer = &graph.nodes[self.output.node].debug;
        let consumer = &graph.nodes[self.needs[0].sink.node].debug;
        DebugInfo {
            span: producer.span,
            inside: innermost_common_loop(graph, producer.inside, consumer.inside),
            ..DebugInfo::default()
        }
    }
}

/// Returns the innermost loop that contains both, where `None` stands for outside all loops.
pub fn innermost_common_loop(
    graph: &Graph,
    mut a: Option<Loop>,
    mut b: Option<Loop>,
) -> Option<Loop> {
    // A loop is numbered after its parent, so the greater of the two cannot contain the other.
    while a != b {
        let greater = if a > b { &mut a } else { &mut b };
        *greater = greater.and_then(|inner| graph.loops[inner].parent);
    }
    a
}
