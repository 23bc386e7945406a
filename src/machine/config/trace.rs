//! Finds the circuit that a configuration makes, by following each input back through the switch settings.
//!
//! It trusts nothing: on success all of `Circuit`'s invariant holds. It takes time linear in the configuration.

use cranelift_entity::{EntityRef, PrimaryMap};
use rustc_hash::FxHashMap;

use super::stream::{self, Arrivals};
use super::{
    Circuit, Configuration, Element, Feed, Link, Place, Selector, Source, Track, resources,
};
use crate::base::source::Diagnostic;
use crate::machine::fabric::Cell;
use crate::machine::graph::{self, Graph, Input, Node, NodeData, Output, Sink};
use crate::machine::operator::Width;

/// The circuit's nodes are `configuration.operators`, in order.
pub fn trace(configuration: &Configuration) -> Result<Circuit, Diagnostic> {
    configuration.fabric.validate()?;
    circuit(configuration, configuration.is_privileged()?).map_err(|problem| {
        Diagnostic::error(
            "bad-configuration",
            format!("this configuration cannot be loaded: {problem}"),
        )
        .help("build it again from its source")
    })
}

fn circuit(configuration: &Configuration, is_privileged: bool) -> Result<Circuit, String> {
    let Configuration {
        fabric,
        operators,
        debug,
        ..
    } = configuration;
    if debug.operators.len() != operators.len() {
        return Err("its debug section describes other operators".to_owned());
    }
    resources::check(configuration)?;
    check_tracks(configuration)?;
    let arrivals = stream::arrivals(configuration);
    let mut tracer = Tracer::new(configuration, &arrivals);
    let (mut nodes, mut elements) = (PrimaryMap::new(), PrimaryMap::new());
    for ((setting, origin), &configured_at) in operators
        .iter()
        .zip(&debug.operators)
        .zip(&arrivals.operators)
    {
        let traced = setting
            .inputs
            .iter()
            .map(|feed| tracer.input(setting.place, feed, configured_at));
        let (inputs, links) = traced.collect::<Result<_, _>>()?;
        let debug = origin.info.clone();
        nodes.push(NodeData {
            operator: setting.operator,
            inputs,
            scratchpad: setting.scratchpad,
            debug,
        });
        elements.push(Element {
            site: Some(setting.place.site(fabric)),
            configured_at,
            links,
        });
    }
    if let Some(unread) = tracer.signals.iter().position(Option::is_none) {
        return Err(format!(
            "{} leads nowhere",
            configuration.tracks[unread].track
        ));
    }
    let (signature, storages) = (
        configuration.signature.clone(),
        configuration.storages.clone(),
    );
    let graph = Graph {
        nodes,
        signature,
        storages,
        loops: debug.loops.clone(),
    };
    graph::verify(&graph).map_err(|malformed| match malformed.node {
        Some(node) => format!(
            "in {}, {}",
            operators[node.index()].place,
            malformed.problem
        ),
        None => malformed.problem,
    })?;
    let sources = debug.sources.clone();
    let circuit = Circuit {
        fabric: fabric.clone(),
        graph,
        elements,
        configured_at: arrivals.last,
        sources,
        configuration: Some(configuration.clone()),
        is_privileged,
    };
    match overfull_channel(&circuit) {
        Some(sink) => Err(format!(
            "a queue of {} starts with more than it holds",
            operators[sink.node.index()].place
        )),
        None => Ok(circuit),
    }
}

fn check_tracks(Configuration { fabric, tracks, .. }: &Configuration) -> Result<(), String> {
    let mut before = None;
    for track in tracks.iter().map(|setting| setting.track) {
        let end = fabric
            .grid
            .neighbour(track.cell, track.toward)
            .filter(|_| fabric.grid.contains(track.cell));
        if end.is_none_or(|end| !fabric.tile_size().in_same_tile(track.cell, end))
            || u32::from(track.index) >= fabric.tracks.count(track.width)
        {
            return Err(format!("the fabric has no {track}"));
        }
        if before.replace(track) >= Some(track) {
            return Err(format!("{track} is set twice, or out of order"));
        }
    }
    Ok(())
}

pub(super) fn overfull_channel(circuit: &Circuit) -> Option<Sink> {
    circuit.channels().find(|&sink| {
        let room = circuit.capacity(sink) - if circuit.crosses(sink) { circuit.fabric.network.credits } else { 0 };
        matches!(circuit.graph.input(sink), Input::Channel { first, .. } if first.len() > room as usize)
    })
}

/// An output's tokens, as they are at some point of the network.
#[derive(Clone, Copy)]
struct Signal {
    from: Output,
    link: Link,
    hops_since_stage: u32,
}

impl Signal {
    fn through(mut self, selector: Selector, configured_at: u64) -> Signal {
        self.link.open_at = self.link.open_at.max(configured_at);
        if selector.staged {
            self.link.stages += 1;
            self.hops_since_stage = 0;
        }
        self
    }
}

struct Tracer<'a> {
    configuration: &'a Configuration,
    arrivals: &'a Arrivals,
    nodes: FxHashMap<Place, Node>,
    /// What is at the far end of each track that has been traced.
    signals: Vec<Option<Signal>>,
}

impl<'a> Tracer<'a> {
    fn new(configuration: &'a Configuration, arrivals: &'a Arrivals) -> Tracer<'a> {
        let places = configuration.operators.iter().map(|setting| setting.place);
        let nodes = places.zip((0..).map(Node::new)).collect();
        Tracer {
            configuration,
            arrivals,
            nodes,
            signals: vec![None; configuration.tracks.len()],
        }
    }

    fn input(
        &mut self,
        place: Place,
        feed: &Feed,
        configured_at: u64,
    ) -> Result<(Input, Link), String> {
        Ok(match feed {
            Feed::Unused => (Input::Unused, Link::default()),
            Feed::Immediate(word) => (Input::Immediate(*word), Link::default()),
            Feed::Queue { tap: None, first } => (
                Input::Channel {
                    from: None,
                    first: first.clone(),
                },
                Link::default(),
            ),
            Feed::Queue {
                tap: Some((width, selector)),
                first,
            } => {
                let signal = match *selector {
                    Selector {
                        source: Source::Packets { from, port },
                        staged: false,
                    } => self.packets(from, port, place.cell, *width),
                    _ => self.follow(place.cell, *width, selector.source),
                };
                let signal = signal.map_err(|problem| format!("the route to {place} {problem}"))?;
                let link = signal.through(*selector, configured_at).link;
                (
                    Input::Channel {
                        from: Some(signal.from),
                        first: first.clone(),
                    },
                    link,
                )
            }
        })
    }

    /// What arrives at the switch of `cell` from `source`.
    fn follow(
        &mut self,
        mut cell: Cell,
        width: Width,
        mut source: Source,
    ) -> Result<Signal, String> {
        let Configuration { fabric, tracks, .. } = self.configuration;
        let mut path = Vec::new();
        let mut signal = loop {
            let (from, index) = match source {
                Source::Output { client, port } => {
                    break self.output(Place { cell, client }, port, width)?;
                }
                Source::Track { from, index } => (from, index),
                Source::Packets { .. } => {
                    return Err("takes packets onto a track or a stage".to_owned());
                }
            };
            cell = fabric
                .grid
                .neighbour(cell, from)
                .ok_or("comes from outside the grid")?;
            let track = Track {
                cell,
                toward: from.opposite(),
                width,
                index,
            };
            let found = tracks.binary_search_by_key(&track, |setting| setting.track);
            let found = found.map_err(|_| format!("uses {track}, which nothing drives"))?;
            if let Some(signal) = self.signals[found] {
                break signal;
            }
            if path.len() == tracks.len() {
                return Err(format!("goes round in a circle, through {track}"));
            }
            path.push(found);
            source = tracks[found].selector.source;
        };
        for &at in path.iter().rev() {
            signal = signal.through(tracks[at].selector, self.arrivals.tracks[at]);
            signal.link.hops += 1;
            signal.hops_since_stage += 1;
            if signal.hops_since_stage > fabric.tracks.hops_per_cycle {
                return Err(format!("needs a stage before {}", tracks[at].track));
            }
            self.signals[at] = Some(signal);
        }
        Ok(signal)
    }

    fn packets(&self, from: Place, port: u8, to: Cell, width: Width) -> Result<Signal, String> {
        let (fabric, signal) = (&self.configuration.fabric, self.output(from, port, width)?);
        if fabric.tile_size().in_same_tile(from.cell, to) {
            return Err(format!("takes packets from {from}, in its own tile"));
        }
        Ok(Signal {
            link: Link {
                extra_slots: fabric.network.credits,
                ..signal.link
            },
            ..signal
        })
    }

    fn output(&self, place: Place, port: u8, width: Width) -> Result<Signal, String> {
        let node = *self
            .nodes
            .get(&place)
            .ok_or_else(|| format!("starts at {place}, where there is no operator"))?;
        let operator = self.configuration.operators[node.index()].operator;
        if usize::from(port) >= operator.outputs().len() || operator.output_width(port) != width {
            return Err(format!(
                "starts at {place}, whose `{operator}` has no output {port} of that width"
            ));
        }
        Ok(Signal {
            from: Output { node, port },
            link: Link::default(),
            hops_since_stage: 0,
        })
    }
}
