//! Turns places and routes into settings. No bundle of the wiring may be over capacity.

use cranelift_entity::EntityRef;

use super::wiring::{Usage, Wiring};
use crate::base::source::Sources;
use crate::machine::config::{
    Configuration, DebugSection, Feed, OperatorSetting, Origin, Place, Selector, Source, Track,
    TrackSetting,
};
use crate::machine::fabric::Fabric;
use crate::machine::graph::{Graph, Input};
use crate::machine::operator::Width;

/// A graph with its places and routes.
pub struct Design {
    pub graph: Graph,
    /// The nodes after this many are buffers that the mapper added.
    pub own_nodes: usize,
    pub places: Vec<Place>,
    pub wiring: Wiring,
}

pub fn assemble(design: Design, fabric: &Fabric, sources: &Sources) -> Configuration {
    let (tracks, taps) = set_switches(&design, fabric);
    let Design {
        graph,
        own_nodes,
        places,
        ..
    } = design;
    // Channels are numbered in the order of their inputs.
    let mut taps = taps.into_iter();
    let mut feed = |input: Input| match input {
        Input::Unused => Feed::Unused,
        Input::Immediate(word) => Feed::Immediate(word),
        Input::Channel { from, first } => Feed::Queue {
            tap: from.and_then(|_| taps.next()),
            first,
        },
    };
    let mut settings = Vec::new();
    for ((node, data), place) in graph.nodes.into_iter().zip(places) {
        let inputs = data.inputs.into_iter().map(&mut feed).collect();
        let origin = Origin {
            node: Some(node).filter(|node| node.index() < own_nodes),
            info: data.debug,
        };
        settings.push((
            OperatorSetting {
                place,
                operator: data.operator,
                scratchpad: data.scratchpad,
                inputs,
            },
            origin,
        ));
    }
    settings.sort_by_key(|(setting, _)| setting.place.order(fabric));
    let (operators, origins) = settings.into_iter().unzip();
    let debug = DebugSection {
        sources: sources.clone(),
        loops: graph.loops,
        operators: origins,
    };
    Configuration {
        fabric: fabric.clone(),
        signature: graph.signature,
        storages: graph.storages,
        operators,
        tracks,
        debug,
    }
}

/// Gives each hop a track of its bundle. Returns the tracks' settings and each channel's tap.
fn set_switches(design: &Design, fabric: &Fabric) -> (Vec<TrackSetting>, Vec<(Width, Selector)>) {
    let (mut numbering, mut tracks, mut taps) =
        (Usage::new(fabric), Vec::<TrackSetting>::new(), Vec::new());
    for tree in &design.wiring.trees {
        let (client, first) = (design.places[tree.output.node.index()].client, tracks.len());
        let selector = |tracks: &[TrackSetting], after: Option<usize>, staged: bool| {
            let source = match after.map(|hop| tracks[first + hop].track) {
                Some(track) => Source::Track {
                    from: track.toward.opposite(),
                    index: track.index,
                },
                None => Source::Output {
                    client,
                    port: tree.output.port,
                },
            };
            Selector { source, staged }
        };
        for hop in &tree.hops {
            let index = numbering.take(hop.bundle) as u8;
            let track = Track {
                cell: hop.bundle.cell,
                toward: hop.bundle.toward,
                width: tree.width,
                index,
            };
            tracks.push(TrackSetting {
                track,
                selector: selector(&tracks, hop.after, hop.staged),
            });
        }
        taps.extend(tree.taps.iter().map(|tap| {
            (
                tap.channel,
                (tree.width, selector(&tracks, tap.after, tap.staged)),
            )
        }));
    }
    for (channel, (from, _)) in design
        .graph
        .channels()
        .enumerate()
        .filter(|&(at, _)| design.wiring.delays[at] > 0)
    {
        let source = Source::Packets {
            from: design.places[from.node.index()],
            port: from.port,
        };
        taps.push((
            channel,
            (
                design.graph.width(from),
                Selector {
                    source,
                    staged: false,
                },
            ),
        ));
    }
    tracks.sort_by_key(|setting| setting.track);
    taps.sort_by_key(|&(channel, _)| channel);
    (tracks, taps.into_iter().map(|(_, tap)| tap).collect())
}
