//! Traces the example, and then versions of it that make no circuit.

use cranelift_entity::EntityRef;
use pretty_assertions::assert_eq;

use super::example::{FROM_WEST, PE, example};
use crate::machine::config::circuit::Link;
use crate::machine::config::{
    Client, Configuration, Feed, Site, Source, Track, TrackSetting, trace,
};
use crate::machine::fabric::{Cell, Direction};
use crate::machine::graph::{Node, Output, Sink, Word};

#[test]
fn a_channel_is_found_through_the_switches() {
    let mut configuration = example();
    let fabric = std::sync::Arc::make_mut(&mut configuration.fabric);
    fabric.configuration.bits_per_cycle = 1;
    let circuit = trace(&configuration).unwrap();
    let load = Node::new(0);
    let result = Node::new(1);
    let sink = Sink {
        node: result,
        port: 0,
    };
    assert_eq!(
        circuit.graph.input(sink).producer(),
        Some(Output {
            node: load,
            port: 0
        })
    );
    assert_eq!(
        circuit.elements[load].site,
        Some(Site {
            row: 1,
            column: -1,
            edge: Some(Direction::West)
        })
    );
    // On this fabric an address takes 8 bits, a track's number 5 and a selector 6.
    let switches = 5 * (8 + 5 + 6);
    let port = 8 + 24 + 4 * 2 + 2 * 64 + (2 + 6 + 8 + 64);
    let all = switches + port + (8 + 24 + 2 + 2 + 6);
    assert_eq!(
        (circuit.elements[load].configured_at, circuit.configured_at),
        (switches + port, all)
    );
    assert_eq!(
        circuit.link(sink),
        Link {
            hops: 5,
            stages: 1,
            extra_slots: 0,
            open_at: all
        }
    );
}

#[test]
fn settings_that_make_no_circuit_are_refused() {
    type Spoiler = fn(&mut Configuration);
    let cases: [(Spoiler, &str); 14] = [
        (|it| it.tracks[4].selector.staged = false, "needs a stage"),
        (|it| it.tracks.truncate(4), "which nothing drives"),
        (
            |it| it.tracks[0].selector.source = FROM_WEST,
            "outside the grid",
        ),
        (
            |it| {
                it.tracks[0].selector.source = Source::Output {
                    client: PE,
                    port: 0,
                }
            },
            "there is no operator",
        ),
        (
            |it| {
                it.tracks[0].selector.source = Source::Output {
                    client: Client::Port(2),
                    port: 1,
                }
            },
            "of that width",
        ),
        (
            |it| it.tracks[2].track.index = 4,
            "the fabric has no word track 4",
        ),
        (|it| it.tracks[2] = it.tracks[1], "set twice"),
        (
            |it| {
                it.operators[1].inputs[0] = Feed::Queue {
                    tap: None,
                    first: Vec::new(),
                }
            },
            "leads nowhere",
        ),
        (
            |it| it.operators[1].place.cell = Cell { row: 4, column: 4 },
            "cannot run `result.0`",
        ),
        (
            |it| it.operators[0].place.client = Client::Port(u32::MAX),
            "no seat",
        ),
        (
            |it| {
                it.operators[0].inputs[3] = Feed::Queue {
                    tap: None,
                    first: vec![Word::Const(0); 5],
                }
            },
            "more than it",
        ),
        (
            |it| it.operators[0].inputs.truncate(2),
            "has 4 inputs, not 2",
        ),
        (|it| it.debug.operators.clear(), "debug section"),
        (
            |it| {
                let back = Track {
                    toward: Direction::West,
                    ..it.tracks[1].track
                };
                it.tracks[0].selector.source = Source::Track {
                    from: Direction::East,
                    index: 0,
                };
                it.tracks.insert(
                    2,
                    TrackSetting {
                        track: back,
                        ..it.tracks[1]
                    },
                );
            },
            "in a circle",
        ),
    ];
    for (spoil, words) in cases {
        let mut configuration = example();
        spoil(&mut configuration);
        let error = trace(&configuration).unwrap_err();
        assert!(
            error.code == "bad-configuration" && error.message.contains(words),
            "{}",
            error.message
        );
    }
}
