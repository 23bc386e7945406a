//! Finds the producer of each input, by following the switch settings backwards from it.
//!
//! Each switch output selects one source, so the way back never branches. It ends at an operator's
//! output, or at a track that an earlier input has already followed. The tracer then goes forwards
//! again, counts the hops and stages, and remembers what each track carries. So each track is
//! followed once, however many inputs it feeds.
//!
//! The configuration must have passed the checks of `resources`.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::circuit::Link;
use super::settings::{Configuration, Feed, Place, Selector, Source, TapSetting, Track};
use super::stream::Arrivals;
use crate::machine::fabric::Cell;
use crate::machine::graph::{Input, Node, Output};
use crate::machine::operator::Width;

/// An output's tokens at some point of their route.
#[derive(Clone, Copy)]
struct Signal {
    from: Output,
    /// The route so far.
    link: Link,
    hops_since_stage: u32,
}

impl Signal {
    /// Takes the signal through a switch output that is configured in the given cycle.
    fn pass(&mut self, selector: Selector, configured_at: u64) {
        self.link.open_at = self.link.open_at.max(configured_at);
        if selector.staged {
            self.link.stages += 1;
            self.hops_since_stage = 0;
        }
    }
}

pub struct Tracer<'a> {
    configuration: &'a Configuration,
    arrivals: &'a Arrivals,
    node_at: FxHashMap<Place, Node>,
    /// For each track that has been followed, the signal at its far end.
    signals: Vec<Option<Signal>>,
}

impl<'a> Tracer<'a> {
    pub fn new(configuration: &'a Configuration, arrivals: &'a Arrivals) -> Tracer<'a> {
        let places = configuration.operators.iter().map(|setting| setting.place);
        Tracer {
            configuration,
            arrivals,
            node_at: places.zip((0..).map(Node::new)).collect(),
            signals: vec![None; configuration.tracks.len()],
        }
    }

    /// Turns a feed of `node` into an input of the graph, with the route to that input.
    pub fn trace_input(&mut self, node: Node, feed: &Feed) -> Result<(Input, Link), String> {
        let (tap, first) = match feed {
            Feed::Unused => return Ok((Input::Unused, Link::default())),
            Feed::Immediate(word) => return Ok((Input::Immediate(*word), Link::default())),
            Feed::Queue { tap, first } => (*tap, first.clone()),
        };
        let Some(tap) = tap else {
            return Ok((Input::Channel { from: None, first }, Link::default()));
        };
        let place = self.configuration.operators[node.index()].place;
        let mut signal = self
            .signal_at_tap(place.cell, tap)
            .map_err(|problem| format!("the route to {place} {problem}"))?;
        signal.pass(tap.selector, self.arrivals.operators[node.index()]);
        let from = Some(signal.from);
        Ok((Input::Channel { from, first }, signal.link))
    }

    /// Returns a track that is set, but that no input so far has led to.
    pub fn unused_track(&self) -> Option<Track> {
        let position = self.signals.iter().position(Option::is_none)?;
        Some(self.configuration.tracks[position].track)
    }

    fn signal_at_tap(&mut self, cell: Cell, tap: TapSetting) -> Result<Signal, String> {
        match tap.selector.source {
            Source::Packets { from, port } if !tap.selector.staged => {
                self.packets(from, port, cell, tap.width)
            }
            source => self.follow(cell, tap.width, source),
        }
    }

    /// Returns the signal that reaches the switch of `cell` from `source`.
    fn follow(
        &mut self,
        mut cell: Cell,
        width: Width,
        mut source: Source,
    ) -> Result<Signal, String> {
        let Configuration { fabric, tracks, .. } = self.configuration;
        // These are the positions of the new tracks, from the consumer back to the producer.
        let mut path = Vec::new();
        let start = loop {
            let track = match source {
                Source::Output { client, port } => {
                    break self.output(Place { cell, client }, port, width)?;
                }
                Source::Packets { .. } => {
                    return Err("takes packets onto a track or a stage".to_owned());
                }
                Source::Track { from, index } => {
                    let neighbour = fabric.grid.neighbour(cell, from);
                    Track {
                        cell: neighbour.ok_or("comes from outside the grid")?,
                        toward: from.opposite(),
                        width,
                        index,
                    }
                }
            };
            let position = tracks
                .binary_search_by_key(&track, |setting| setting.track)
                .map_err(|_| format!("uses {track}, which nothing drives"))?;
            if let Some(signal) = self.signals[position] {
                break signal;
            }
            // A path with more tracks than exist must repeat one.
            if path.len() == tracks.len() {
                return Err(format!("goes round in a circle, through {track}"));
            }
            path.push(position);
            cell = track.cell;
            source = tracks[position].selector.source;
        };
        path.into_iter()
            .rev()
            .try_fold(start, |signal, position| self.hop(signal, position))
    }

    /// Takes a signal over one track, and remembers it there.
    fn hop(&mut self, mut signal: Signal, position: usize) -> Result<Signal, String> {
        let setting = self.configuration.tracks[position];
        signal.pass(setting.selector, self.arrivals.tracks[position]);
        signal.link.hops += 1;
        signal.hops_since_stage += 1;
        if signal.hops_since_stage > self.configuration.fabric.tracks.hops_per_cycle {
            return Err(format!("needs a stage before {}", setting.track));
        }
        self.signals[position] = Some(signal);
        Ok(signal)
    }

    /// Returns the signal that the packet network brings from another tile to the cell `to`.
    fn packets(&self, from: Place, port: u8, to: Cell, width: Width) -> Result<Signal, String> {
        let fabric = &self.configuration.fabric;
        let mut signal = self.output(from, port, width)?;
        if fabric.tile_size().in_same_tile(from.cell, to) {
            return Err(format!("takes packets from {from}, in its own tile"));
        }
        signal.link.extra_slots = fabric.network.credits;
        Ok(signal)
    }

    /// Returns the signal at an operator's output, where a route starts.
    fn output(&self, place: Place, port: u8, width: Width) -> Result<Signal, String> {
        let Some(&node) = self.node_at.get(&place) else {
            return Err(format!("starts at {place}, where there is no operator"));
        };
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
