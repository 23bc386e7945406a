//! Spends spare storage PEs on the channels that lack most room, before placement.
//!
//! A buffer adds much room and little delay, so it is the only cure for a path that bypasses a cache miss.
//! Smaller needs are left to `stages`. The graph's own nodes keep their numbers, and the buffers follow them.

use std::collections::BTreeMap;

use cranelift_entity::EntityRef;

use super::resources::confined_to;
use crate::machine::fabric::Fabric;
use crate::machine::graph::throughput::{Accesses, Model};
use crate::machine::graph::{DebugInfo, Graph, Input, Loop, NodeData, Output, Sink};
use crate::machine::operator::{Class, Operator};

/// The missing slots that are left to stages. A greater number is used when storage PEs are short.
const TOLERANCES: [u32; 3] = [8, 16, 32];
/// The cycles that a recurrence must have to spare before a buffer goes on it.
const BUFFER_DELAY: i64 = 3;

/// A channel that lacks room.
struct Need {
    sink: Sink,
    missing: u32,
    /// The slots of its input queue.
    queue: u32,
    /// Whether it lacks much even when every access hits, and its loop's heat.
    priority: (bool, f32),
}

/// One output's buffers, each fed by the one before, with the sinks that each feeds.
type Chain = Vec<Vec<Sink>>;

/// `delays` are the channels' cycles in the packet network. A buffer goes into its consumers' tile, and onto `tiles`.
pub fn insert(graph: &Graph, fabric: &Fabric, delays: &[u32], tiles: &mut Vec<u32>) -> Graph {
    let mut spares = vec![
        fabric.count(Class::Storage) / fabric.tile_count() as usize;
        fabric.tile_count() as usize
    ];
    confined_to(graph, &[Class::Storage])
        .for_each(|node| spares[tiles[node.index()] as usize] -= 1);
    let (outputs, slots) = (
        needs(graph, fabric, delays, tiles),
        fabric.storage.buffer_tokens,
    );
    let suffices = |&tolerance: &u32| {
        let mut wanted = vec![0; spares.len()];
        outputs.iter().for_each(|((_, tile), needs)| {
            wanted[*tile as usize] += chain(needs, slots, tolerance).len()
        });
        wanted
            .iter()
            .zip(&spares)
            .all(|(wanted, spare)| wanted <= spare)
    };
    let tolerance = TOLERANCES
        .into_iter()
        .find(suffices)
        .unwrap_or(TOLERANCES[2]);
    let mut buffered = graph.clone();
    for ((mut source, tile), needs) in outputs {
        let operator = Operator::Buffer(graph.width(source), slots as u16);
        let [producer, consumer] =
            [source.node, needs[0].sink.node].map(|node| &graph.nodes[node].debug);
        let debug = DebugInfo {
            span: producer.span,
            note: None,
            inside: around(graph, producer.inside, consumer.inside),
        };
        for sinks in chain(&needs, slots, tolerance) {
            if spares[tile as usize] > 0 {
                spares[tile as usize] -= 1;
                tiles.push(tile);
                let debug = debug.clone();
                let buffer = NodeData {
                    operator,
                    inputs: vec![Input::from(source)],
                    scratchpad: None,
                    debug,
                };
                source = Output {
                    node: buffered.nodes.push(buffer),
                    port: 0,
                };
            }
            for sink in sinks {
                if let Input::Channel { from, .. } =
                    &mut buffered.nodes[sink.node].inputs[usize::from(sink.port)]
                {
                    *from = Some(source);
                }
            }
        }
    }
    buffered
}

/// The outputs with channels that lack room in some tile, the most deserving first. Their needs are in rising order.
fn needs(
    graph: &Graph,
    fabric: &Fabric,
    delays: &[u32],
    tiles: &[u32],
) -> Vec<((Output, u32), Vec<Need>)> {
    let model = Model::new(graph, fabric);
    let [hit, miss] = [Accesses::Hit, Accesses::Miss]
        .map(|accesses| model.schedule(accesses, |at| delays[at]).balanced());
    let slacks = hit.recurrence_slacks();
    let mut outputs: BTreeMap<(Output, u32), Vec<Need>> = BTreeMap::new();
    for (at, channel) in model.channels().enumerate() {
        let queue = fabric.queue(graph.nodes[channel.sink.node].operator, channel.width);
        let starts_full = matches!(graph.input(channel.sink), Input::Channel { first, .. } if first.len() >= queue as usize);
        // The analysis counts two slots for each cycle of delay, and credits may give more.
        let credits = if delays[at] > 0 {
            fabric.network.credits.saturating_sub(3 * delays[at])
        } else {
            0
        };
        let missing = hit
            .missing_slots(at)
            .max(miss.missing_slots(at))
            .saturating_sub(credits);
        if missing > TOLERANCES[0]
            && !starts_full
            && slacks[at].is_none_or(|slack| slack >= BUFFER_DELAY)
        {
            let priority = (hit.missing_slots(at) > TOLERANCES[2], channel.heat);
            let need = Need {
                sink: channel.sink,
                missing,
                queue,
                priority,
            };
            outputs
                .entry((channel.from, tiles[channel.sink.node.index()]))
                .or_default()
                .push(need);
        }
    }
    let mut outputs: Vec<_> = outputs.into_iter().collect();
    outputs
        .iter_mut()
        .for_each(|(_, needs)| needs.sort_by_key(|need| need.missing));
    let priority = |needs: &[Need]| needs.last().map(|need| need.priority);
    outputs.sort_by(|a, b| {
        priority(&b.1)
            .partial_cmp(&priority(&a.1))
            .expect("heat is a number")
    });
    outputs
}

fn chain(needs: &[Need], slots: u32, tolerance: u32) -> Chain {
    let (mut chain, mut held) = (Chain::new(), 0);
    for need in needs {
        while need.missing > held + tolerance {
            // A buffer cannot hold tokens back for longer than its earliest consumer waits.
            held = (held + slots).min(need.missing + need.queue - 2);
            chain.push(Vec::new());
        }
        if let Some(sinks) = chain.last_mut() {
            sinks.push(need.sink);
        }
    }
    chain
}

/// The innermost loop around both, at whose pace a channel between them runs.
fn around(graph: &Graph, mut a: Option<Loop>, mut b: Option<Loop>) -> Option<Loop> {
    while a != b {
        (a, b) = (
            a.min(b),
            a.max(b).and_then(|inner| graph.loops[inner].parent),
        );
    }
    a
}
