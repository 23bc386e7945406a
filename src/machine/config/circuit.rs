//! All that the emulator knows of a program: operators and channels with their timing.
//!
//! Invariant: `graph::verify` holds for the graph, the fabric is valid, there is an element for each node
//! with a link for each input, and no channel starts with more tokens than its room.

use std::collections::BTreeSet;

use cranelift_entity::PrimaryMap;

use super::Configuration;
use crate::base::source::Sources;
use crate::machine::fabric::{Cell, Direction, Fabric};
use crate::machine::graph::{Graph, Node, Sink};
use crate::machine::operator::{Operator, Width};

#[derive(Clone, Debug, PartialEq)]
pub struct Circuit {
    pub fabric: Fabric,
    /// Nodes are in the order of configuration, which is also the order of the memory ports.
    pub graph: Graph,
    pub elements: PrimaryMap<Node, Element>,
    /// The cycle in which the last PE or switch is configured.
    pub configured_at: u64,
    pub sources: Sources,
    /// What it was traced from, if it was placed.
    pub configuration: Option<Configuration>,
    /// Whether it lives in the fabric's privileged rows and memory.
    pub is_privileged: bool,
}

/// A place in the grid. A memory port lies one column beyond its tile's edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site {
    pub row: i32,
    pub column: i32,
    /// For a port.
    pub edge: Option<Direction>,
}

impl Site {
    pub(super) fn overhang(edge: Option<Direction>) -> i32 {
        edge.map_or(0, |edge| if edge == Direction::West { -1 } else { 1 })
    }

    /// That of its switch.
    pub fn cell(self) -> Cell {
        Cell {
            row: self.row as u16,
            column: (self.column - Site::overhang(self.edge)) as u16,
        }
    }

    /// As messages name it.
    pub fn describe(self, fabric: &Fabric) -> String {
        let place = match self.edge {
            Some(Direction::West) => format!("the west port of row {}", self.row),
            Some(_) => format!("the east port of row {}", self.row),
            None => self.cell().to_string(),
        };
        if fabric.is_tiled() {
            format!("{place} in tile {}", fabric.tile_of(self.cell()))
        } else {
            place
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Element {
    /// `None` in a circuit that was not placed.
    pub site: Option<Site>,
    /// The first cycle in which it can fire.
    pub configured_at: u64,
    pub links: Vec<Link>,
}

/// The way by which a channel reaches an input. It is all zeros for any other input.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Link {
    pub hops: u32,
    pub stages: u32,
    /// The credits of a channel between tiles, or what slack matching asks for in a circuit that was not placed.
    pub extra_slots: u32,
    /// Before this cycle its consumer, or a switch on its way, is not configured, and so it has no room.
    pub open_at: u64,
}

impl Circuit {
    /// The graph with every operator next to every other, and configured from the start.
    pub fn unplaced(
        graph: Graph,
        fabric: Fabric,
        sources: Sources,
        extra_slots: impl Fn(Sink) -> u32,
    ) -> Circuit {
        let element = |(node, data): (Node, &crate::machine::graph::NodeData)| {
            let link = |port: usize| Link {
                extra_slots: extra_slots(Sink {
                    node,
                    port: port as u8,
                }),
                ..Link::default()
            };
            Element {
                links: (0..data.inputs.len()).map(link).collect(),
                ..Element::default()
            }
        };
        let elements = graph.nodes.iter().map(element).collect();
        let (fabric, is_privileged) = match fabric.part {
            Some(part) => (part.whole, part.is_privileged),
            None => (fabric, false),
        };
        Circuit {
            fabric,
            graph,
            elements,
            configured_at: 0,
            sources,
            configuration: None,
            is_privileged,
        }
    }

    /// Those of all channels, which an engine allocates before a run.
    pub fn slots(&self) -> u64 {
        self.channels()
            .map(|sink| u64::from(self.capacity(sink)))
            .sum()
    }

    /// Every channel, with or without a producer.
    pub fn channels(&self) -> impl Iterator<Item = Sink> {
        self.graph.nodes.iter().flat_map(|(node, data)| {
            let ports = data
                .inputs
                .iter()
                .zip(0..)
                .filter(|(input, _)| input.is_channel());
            ports.map(move |(_, port)| Sink { node, port })
        })
    }

    /// Whether its memory is spread over tiles, and its channels may cross between them.
    pub fn is_tiled(&self) -> bool {
        self.fabric.is_tiled() && self.configuration.is_some()
    }

    pub fn calls_cluster(&self) -> bool {
        self.graph
            .nodes
            .values()
            .any(|data| matches!(data.operator, Operator::Cluster(_)))
    }

    pub fn tile(&self, node: Node) -> u32 {
        self.elements[node]
            .site
            .map_or(0, |site| self.fabric.tile_of(site.cell()))
    }

    /// Whether the channel into `sink` travels as packets.
    pub fn crosses(&self, sink: Sink) -> bool {
        self.graph
            .input(sink)
            .producer()
            .is_some_and(|from| self.tile(from.node) != self.tile(sink.node))
    }

    /// Returns the number of tiles that hold at least one operator.
    pub fn tiles_in_use(&self) -> usize {
        let tiles: BTreeSet<u32> = self
            .graph
            .nodes
            .keys()
            .map(|node| self.tile(node))
            .collect();
        tiles.len()
    }

    /// Returns the number of channels whose ends are in different tiles.
    pub fn crossing_channels(&self) -> usize {
        self.channels().filter(|&sink| self.crosses(sink)).count()
    }

    /// Whether it is a memory operator whose accesses may travel to other tiles.
    pub fn is_remote(&self, node: Node) -> bool {
        self.is_tiled() && self.graph.nodes[node].operator.accesses_main_memory()
    }

    pub fn link(&self, sink: Sink) -> Link {
        self.elements[sink.node].links[usize::from(sink.port)]
    }

    /// How many tokens the channel into `sink` can hold.
    pub fn capacity(&self, sink: Sink) -> u32 {
        let (consumer, link) = (self.graph.nodes[sink.node].operator, self.link(sink));
        link.extra_slots
            + match self.graph.input(sink).producer() {
                Some(from) => self.fabric.channel_capacity(
                    self.graph.nodes[from.node].operator,
                    from.port,
                    consumer,
                    link.stages,
                ),
                None => self.fabric.queue(consumer, Width::Word),
            }
    }
}
