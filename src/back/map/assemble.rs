//! Turns a design into a configuration: a setting for each operator and for each track in use.
//!
//! The design must not be congested. A route names only bundles of tracks, so this is where each
//! hop gets a track of its own. Any numbering will do, because a switch can connect any arriving
//! track to any leaving one. `check` traces the settings back and compares them with the graph.

use cranelift_entity::EntityRef;

use super::design::Design;
use super::wiring::{RouteTree, TrackUsage};
use crate::base::source::Sources;
use crate::machine::config::{
    Client, Configuration, DebugSection, Feed, OperatorSetting, Origin, Selector, Source,
    TapSetting, Track, TrackSetting,
};
use crate::machine::fabric::Fabric;
use crate::machine::graph::Input;

pub fn assemble(design: Design, fabric: &Fabric, sources: &Sources) -> Configuration {
    let switches = SwitchSettings::new(&design, fabric);
    let graph = design.graph;

    // Channels are numbered in the order of the inputs that they feed, which is the order here.
    let mut taps = switches.taps.into_iter();
    let mut feed = |input: Input| match input {
        Input::Unused => Feed::Unused,
        Input::Immediate(word) => Feed::Immediate(word),
        Input::Channel { from: None, first } => Feed::Queue { tap: None, first },
        Input::Channel { first, .. } => {
            let tap = taps.next().flatten().expect("every channel has a tap");
            Feed::Queue {
                tap: Some(tap),
                first,
            }
        }
    };
    let mut settings = Vec::new();
    for (node, data) in graph.nodes {
        let setting = OperatorSetting {
            place: design.places[node],
            operator: data.operator,
            scratchpad: data.scratchpad,
            inputs: data.inputs.into_iter().map(&mut feed).collect(),
        };
        let is_original = node.index() < design.original_nodes;
        let origin = Origin {
            node: is_original.then_some(node),
            info: data.debug,
        };
        settings.push((setting, origin));
    }
    settings.sort_by_key(|(setting, _)| setting.place.order(fabric));
    let (operators, origins) = settings.into_iter().unzip();

    Configuration {
        fabric: fabric.clone().into(),
        signature: graph.signature,
        storages: graph.storages,
        operators,
        tracks: switches.tracks,
        debug: DebugSection {
            sources: sources.clone(),
            loops: graph.loops,
            source_map: None,
            operators: origins,
        },
    }
}

struct SwitchSettings {
    tracks: Vec<TrackSetting>,
    /// The tap of each channel. None is missing once `new` has returned.
    taps: Vec<Option<TapSetting>>,
    /// How many tracks of each bundle have been handed out.
    handed_out: TrackUsage,
}

impl SwitchSettings {
    fn new(design: &Design, fabric: &Fabric) -> SwitchSettings {
        let network_delays = &design.wiring.network_delays;
        let mut settings = SwitchSettings {
            tracks: Vec::new(),
            taps: vec![None; network_delays.len()],
            handed_out: TrackUsage::new(fabric),
        };
        for tree in &design.wiring.trees {
            settings.add_tree(tree, design.places[tree.output.node].client);
        }
        settings.tracks.sort_by_key(|setting| setting.track);

        // A channel between tiles is in no tree. Its queue is filled from the packet network.
        for (channel, (from, _)) in design.graph.channels().enumerate() {
            if network_delays[channel] > 0 {
                let selector = Selector {
                    source: Source::Packets {
                        from: design.places[from.node],
                        port: from.port,
                    },
                    staged: false,
                };
                let width = design.graph.width(from);
                settings.taps[channel] = Some(TapSetting { width, selector });
            }
        }
        settings
    }

    /// Gives each hop of a tree a track, and connects each track and tap to what comes before it.
    fn add_tree(&mut self, tree: &RouteTree, producer: Client) {
        let width = tree.width;
        let first_track = self.tracks.len();
        let source_after = |hop: Option<usize>, tracks: &[TrackSetting]| match hop {
            Some(hop) => {
                let arriving = tracks[first_track + hop].track;
                Source::Track {
                    from: arriving.toward.opposite(),
                    index: arriving.index,
                }
            }
            None => Source::Output {
                client: producer,
                port: tree.output.port,
            },
        };
        for hop in &tree.hops {
            let bundle = hop.step.bundle;
            let track = Track {
                cell: bundle.cell,
                toward: bundle.toward,
                width,
                index: self.handed_out.used(bundle) as u8,
            };
            self.handed_out.take(bundle);
            let selector = Selector {
                source: source_after(hop.parent, &self.tracks),
                staged: hop.staged,
            };
            self.tracks.push(TrackSetting { track, selector });
        }
        for tap in &tree.taps {
            let selector = Selector {
                source: source_after(tap.last_hop, &self.tracks),
                staged: tap.staged,
            };
            self.taps[tap.channel] = Some(TapSetting { width, selector });
        }
    }
}
