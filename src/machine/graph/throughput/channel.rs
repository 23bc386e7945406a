//! One channel as the model sees it: its timing, its distance, and its place among the regions.

use cranelift_entity::EntityRef;

use super::region::{Regions, TOP};
use crate::machine::fabric::{Fabric, MemoryModel, SLOTS_PER_STAGE};
use crate::machine::graph::types::{Graph, NodeData, Output, Sink, Word};
use crate::machine::operator::{
    Branching, LoopRole, Memory, MemoryKind, Operator, Width, pick_port,
};

/// The distance of a queue. It is so great that no cycle through the queue sets an interval.
const QUEUE_DISTANCE: i64 = 1 << 16;
/// The entries of a load-store queue that one iteration is taken to hold.
const USUAL_MEMBERS: u32 = 4;

#[derive(Clone, Copy)]
pub struct Channel {
    pub from: Output,
    pub sink: Sink,
    pub width: Width,
    /// How much the speed of the channel's region matters: 1 in the hottest loop, less elsewhere.
    pub heat: f32,
    /// Whether the channel leaves a queue; see `queues`.
    pub is_queue: bool,
    /// If the channel is on a cycle that a queue closes, a number that all of that cycle share.
    pub(super) queue_cycle: Option<usize>,
    /// The producer's latency, on a cache hit if it accesses memory.
    pub(super) latency: i64,
    /// What a cache miss adds to the latency.
    pub(super) miss_latency: i64,
    /// The tokens that the channel holds if its route has no stages.
    base_capacity: i64,
    /// How many iterations later its tokens are consumed.
    pub(super) distance: i64,
    /// The innermost region round both ends. The channel carries one token in each iteration of it.
    pub(super) region: usize,
    /// The outermost loop that the channel leaves. Its token comes only when that loop ends.
    pub(super) leaves: Option<usize>,
    /// The loop for which the token is an invariant. The token keeps its slot until that loop ends.
    pub(super) held_by: Option<usize>,
}

impl Channel {
    /// Describes a channel as if it lay in the top region, until [`Channel::locate`] is called.
    pub(super) fn new(graph: &Graph, fabric: &Fabric, from: Output, sink: Sink) -> Channel {
        let producer = graph.nodes[from.node].operator;
        let consumer = &graph.nodes[sink.node];
        let can_miss = fabric.memory.model == MemoryModel::Cache && producer.accesses_main_memory();
        let mut miss_latency = if can_miss {
            fabric.cache.miss_latency
        } else {
            0
        };
        // A load-store queue lets only a few iterations past a miss. Slots for more would only
        // lengthen the way from a load to its store.
        if matches!(
            producer,
            Operator::Memory(Memory {
                kind: MemoryKind::QueuedLoad(_),
                ..
            })
        ) {
            miss_latency = miss_latency.min(fabric.load_store_queues.entries / USUAL_MEMBERS);
        }
        let stages = 0;
        let capacity = fabric.channel_capacity(producer, from.port, consumer.operator, stages);
        Channel {
            from,
            sink,
            width: graph.width(from),
            heat: 1.0,
            is_queue: false,
            queue_cycle: None,
            latency: fabric.latency(producer).into(),
            miss_latency: miss_latency.into(),
            base_capacity: capacity.into(),
            distance: distance(consumer, sink.port.into()) as i64,
            region: TOP,
            leaves: None,
            held_by: None,
        }
    }

    /// Climbs from both ends to their lowest common region, and notes the last loop that each side
    /// passes. Parents have lower numbers, so the side with the higher number must climb.
    pub(super) fn locate(&mut self, graph: &Graph, regions: &Regions) {
        let mut producer_side = regions.of_node[self.from.node.index()];
        let mut consumer_side = regions.of_node[self.sink.node.index()];
        let mut enters = None;
        while producer_side != consumer_side {
            if producer_side > consumer_side {
                self.leaves = Some(producer_side);
                producer_side = regions.all[producer_side].parent;
            } else {
                enters = Some(consumer_side);
                consumer_side = regions.all[consumer_side].parent;
            }
        }
        self.region = producer_side;
        self.heat = regions.all[self.region].heat;
        let consumer = graph.nodes[self.sink.node].operator.describe();
        if consumer.loop_role == Some(LoopRole::Invariant) {
            self.held_by = enters;
        }
    }

    pub(super) fn make_queue(&mut self) {
        self.is_queue = true;
        self.distance = QUEUE_DISTANCE;
    }

    pub fn is_back_edge(&self) -> bool {
        self.distance > 0
    }

    /// Returns the tokens that the channel holds if its route has this many stages.
    pub fn capacity_with(&self, stages: u32) -> i64 {
        self.base_capacity + i64::from(SLOTS_PER_STAGE) * i64::from(stages)
    }
}

/// Returns how many times a consumer fires before it takes a token that the producer of `port` has
/// sent. It first uses up the tokens that the channel starts with, and it may also start on another
/// input, as a `carry` starts on `first` and not on `next`.
fn distance(consumer: &NodeData, port: usize) -> usize {
    let description = consumer.operator.describe();
    let is_merged = description.branching == Some(Branching::Merge) && port != pick_port::CONTROL;
    let firings_on_other_input = if description.back_edge_input == Some(port) {
        1
    } else if is_merged {
        // A `pick` at the head of a loop starts with control tokens that choose its other input.
        let chooses_other = |control: &&Word| {
            let chooses_false = **control == Word::Const(0);
            chooses_false == (port == pick_port::IF_TRUE)
        };
        let controls = consumer.inputs[pick_port::CONTROL].first_tokens();
        controls.iter().take_while(chooses_other).count()
    } else {
        0
    };
    firings_on_other_input + consumer.inputs[port].first_tokens().len()
}
