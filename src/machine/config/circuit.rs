//! All that the emulator knows of one phase: its operators and channels, with their timing.
//!
//! Invariant: the graph has passed `graph::verify`, and the fabric is valid. There is an element
//! for each node, with a link for each input. No channel starts with more tokens than it can hold.

use std::collections::BTreeSet;
use std::sync::Arc;

use cranelift_entity::PrimaryMap;

use super::settings::Configuration;
use super::site::Site;
use crate::base::source::Sources;
use crate::machine::fabric::Fabric;
use crate::machine::graph::{Graph, Node, Sink, SourceMap};
use crate::machine::operator::{Operator, Width};

#[derive(Clone, Debug, PartialEq)]
pub struct Circuit {
    /// The whole fabric, even if the circuit lies on one side of a privileged border.
    pub fabric: Arc<Fabric>,
    /// The nodes are in the order of configuration, which is also the order of the memory ports.
    pub graph: Graph,
    pub elements: PrimaryMap<Node, Element>,
    /// The cycle in which the last PE or switch is configured. Like all cycles in a circuit, it
    /// counts from the one in which the configuration starts to stream in.
    pub configured_at: u64,
    /// The bits that have streamed in by then.
    pub configuration_bits: u64,
    pub sources: Sources,
    /// If there is one, it has passed `SourceMap::verify`.
    pub source_map: Option<SourceMap>,
    /// The configuration that the circuit was traced from, if it was placed.
    pub configuration: Option<Configuration>,
    /// Whether the circuit uses the fabric's privileged rows and memory.
    pub is_privileged: bool,
}

/// What placement and routing add to one node of the graph.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Element {
    /// `None` in a circuit that was not placed.
    pub site: Option<Site>,
    /// The first cycle in which the operator can fire.
    pub configured_at: u64,
    /// The route to each input.
    pub links: Vec<Link>,
}

/// The route by which a channel reaches an input. It is all zeros if the input has no producer.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Link {
    pub hops: u32,
    pub stages: u32,
    /// Slots besides those of the queue and the stages. Between tiles they are the channel's
    /// credits. In a circuit that was not placed they are what slack matching asks for.
    pub extra_slots: u32,
    /// The cycle by which the consumer and every switch on the route are configured. Until then the
    /// channel accepts no token.
    pub open_at: u64,
}

impl Circuit {
    /// Makes a circuit in which every operator is next to every other, and configured in cycle 0.
    pub fn unplaced(
        graph: Graph,
        fabric: Fabric,
        sources: Sources,
        extra_slots: impl Fn(Sink) -> u32,
    ) -> Circuit {
        let mut elements = PrimaryMap::new();
        for (node, data) in &graph.nodes {
            let link = |port: u8| Link {
                extra_slots: extra_slots(Sink { node, port }),
                ..Link::default()
            };
            elements.push(Element {
                links: (0..data.inputs.len() as u8).map(link).collect(),
                ..Element::default()
            });
        }
        let is_privileged = fabric.part.as_ref().is_some_and(|part| part.is_privileged);
        let whole_fabric = match fabric.part {
            Some(part) => part.whole,
            None => fabric,
        };
        Circuit {
            fabric: Arc::new(whole_fabric),
            graph,
            elements,
            configured_at: 0,
            configuration_bits: 0,
            sources,
            source_map: None,
            configuration: None,
            is_privileged,
        }
    }

    /// Returns the slots of all channels together, which an engine allocates before a run.
    pub fn slots(&self) -> u64 {
        self.channels()
            .map(|sink| u64::from(self.capacity(sink)))
            .sum()
    }

    /// Returns every channel, with or without a producer.
    pub fn channels(&self) -> impl Iterator<Item = Sink> {
        self.graph.nodes.iter().flat_map(|(node, data)| {
            let inputs = data.inputs.iter().zip(0..);
            inputs
                .filter(|(input, _)| input.is_channel())
                .map(move |(_, port)| Sink { node, port })
        })
    }

    /// Returns whether memory is spread over tiles, and channels may cross between them. A circuit
    /// that was not placed ignores its fabric's tiles.
    pub fn is_tiled(&self) -> bool {
        self.fabric.is_tiled() && self.configuration.is_some()
    }

    pub fn calls_cluster(&self) -> bool {
        let mut nodes = self.graph.nodes.values();
        nodes.any(|data| matches!(data.operator, Operator::Cluster(_)))
    }

    pub fn tile(&self, node: Node) -> u32 {
        let site = self.elements[node].site;
        site.map_or(0, |site| self.fabric.tile_of(site.cell()))
    }

    /// Returns whether the channel into `sink` crosses between tiles, and so travels as packets.
    pub fn crosses(&self, sink: Sink) -> bool {
        let producer = self.graph.input(sink).producer();
        producer.is_some_and(|from| self.tile(from.node) != self.tile(sink.node))
    }

    /// Returns the number of tiles that hold at least one operator.
    pub fn tiles_in_use(&self) -> usize {
        let nodes = self.graph.nodes.keys();
        let tiles: BTreeSet<u32> = nodes.map(|node| self.tile(node)).collect();
        tiles.len()
    }

    /// Returns the number of channels whose ends are in different tiles.
    pub fn crossing_channels(&self) -> usize {
        self.channels().filter(|&sink| self.crosses(sink)).count()
    }

    /// Returns whether `node` is a memory operator whose accesses may travel to other tiles.
    pub fn is_remote(&self, node: Node) -> bool {
        self.is_tiled() && self.graph.nodes[node].operator.accesses_main_memory()
    }

    pub fn link(&self, sink: Sink) -> Link {
        self.elements[sink.node].links[usize::from(sink.port)]
    }

    /// Returns how many tokens the channel into `sink` can hold.
    pub fn capacity(&self, sink: Sink) -> u32 {
        let consumer = self.graph.nodes[sink.node].operator;
        let link = self.link(sink);
        let own_slots = match self.graph.input(sink).producer() {
            Some(from) => {
                let producer = self.graph.nodes[from.node].operator;
                self.fabric
                    .channel_capacity(producer, from.port, consumer, link.stages)
            }
            None => self.fabric.queue(consumer, Width::Word),
        };
        own_slots + link.extra_slots
    }

    /// Returns a channel that breaks the invariant by starting with more tokens than it can hold.
    pub(super) fn overfull_channel(&self) -> Option<Sink> {
        self.channels().find(|&sink| {
            let mut slots = self.capacity(sink);
            // First tokens start in the consumer's tile, so they cannot use the sender's credits.
            if self.crosses(sink) {
                slots -= self.fabric.network.credits;
            }
            self.graph.input(sink).first_tokens().len() > slots as usize
        })
    }
}
