//! The mapper gives a right configuration or a helpful error, and the checker sees a wrong one.

use super::builder::{Builder, LoopStreams, TableIn, constant, one_loop, one_token};
use super::graphs::{RandomLoop, arbitrary_graph, deep_pipeline};
use super::harness::{assert_runs_within, fabric, map_and_check, mapping_error, run};
use crate::back::map::{Effort, check, map, picture, shortage};
use crate::base::source::{Sources, Span};
use crate::base::value::Operation;
use crate::machine::config::{Feed, OperatorSetting, Source, trace};
use crate::machine::fabric::{Direction, Fabric};
use crate::machine::graph::Graph;
use crate::machine::operator::Class;

/// The bound for a test that is not about speed.
const AMPLE_CYCLES: u64 = 10_000;

#[test]
fn nearly_full_fabrics_still_route() {
    let fills_default = RandomLoop {
        seed: 1,
        trips: 100,
        recent_values: 12,
        control: 345,
        integer: 345,
        multiplier: 58,
        float: 115,
        loads: 58,
    };
    assert_runs_within(&fills_default.graph(), &Fabric::default(), AMPLE_CYCLES);

    let fills_small = RandomLoop {
        seed: 2,
        trips: 100,
        recent_values: 8,
        control: 23,
        integer: 22,
        multiplier: 4,
        float: 8,
        loads: 16,
    };
    assert_runs_within(&fills_small.graph(), &fabric("small", &[]), AMPLE_CYCLES);
}

#[test]
fn a_nearly_full_fabric_routes_with_half_its_tracks() {
    let shape = RandomLoop {
        seed: 5,
        trips: 100,
        recent_values: 6,
        control: 345,
        integer: 345,
        multiplier: 58,
        float: 115,
        loads: 8,
    };
    let two_tracks = fabric("default", &[("tracks.word", "2"), ("tracks.bit", "2")]);
    assert_runs_within(&shape.graph(), &two_tracks, AMPLE_CYCLES);
}

#[test]
fn odd_fabrics_give_the_same_result() {
    let shape = RandomLoop {
        seed: 3,
        trips: 50,
        recent_values: 4,
        control: 4,
        integer: 8,
        multiplier: 1,
        float: 1,
        loads: 3,
    };
    for settings in [
        &[("tracks.word", "1"), ("tracks.bit", "1")][..],
        &[
            ("grid.rows", "1"),
            ("grid.columns", "100"),
            ("tracks.word", "8"),
        ],
        &[
            ("grid.rows", "100"),
            ("grid.columns", "1"),
            ("tracks.word", "8"),
        ],
        &[
            ("pes.control", "0"),
            ("memory.ports", "3"),
            ("queues.bit", "2"),
            ("storage.buffer_tokens", "2"),
        ],
    ] {
        assert_runs_within(&shape.graph(), &fabric("default", settings), AMPLE_CYCLES);
    }
}

#[test]
fn any_well_formed_graph_maps_to_itself() {
    let fabrics = [
        Fabric::default(),
        fabric(
            "default",
            &[("tracks.hops_per_cycle", "1"), ("queues.word", "2")],
        ),
    ];
    for seed in 0..200 {
        map_and_check(&arbitrary_graph(seed), &fabrics[seed as usize % 2], seed);
    }
    map_and_check(&Graph::default(), &Fabric::default(), 0);
}

#[test]
fn the_operators_of_a_scratchpad_share_a_pe() {
    let graph = one_loop(100, |builder, LoopStreams { counter, .. }| {
        let [a, b] = builder.look_up(100, TableIn::Scratchpad, [counter, counter]);
        builder.integer(Operation::Add, &a, &b)
    });
    let one_storage_pe = fabric("small", &[("grid.rows", "4"), ("grid.columns", "4")]);
    assert_runs_within(&graph, &one_storage_pe, 2 * 100 + 20);
    for (key, value) in [
        ("storage.scratchpad_operators", "1"),
        ("storage.scratchpad_bytes", "799"),
    ] {
        let error = mapping_error(&graph, &fabric("small", &[(key, value)]));
        assert_eq!(error.code, "does-not-fit");
        assert!(error.helps[0].contains(key), "{error:?}");
    }
}

#[test]
fn the_seed_fixes_the_bytes() {
    let graph = deep_pipeline(10, 8);
    let bytes = |seed| map_and_check(&graph, &Fabric::default(), seed).encode();
    assert!(bytes(1) == bytes(1));
    assert!(bytes(1) != bytes(2));
}

#[test]
fn a_graph_that_does_not_fit_is_told_what_is_short_and_where() {
    let mut sources = Sources::default();
    let file = sources.add("a.csa", "two\nfive\n");
    let mut builder = Builder::new();
    let mut value = one_token(1);
    for (line_start, multiplications) in [(0, 2), (4, 5)] {
        builder.span = Span::new(file, line_start, line_start + 3);
        for _ in 0..multiplications {
            value = builder.integer(Operation::Mul, &value, &constant(3));
        }
    }
    let graph = builder.finish(&value);
    let small = fabric("small", &[]);

    let short = shortage(&graph, &small).unwrap();
    assert_eq!(short.pool.classes(), [Class::Multiplier]);
    assert_eq!((short.needed, short.present), (7, 4));

    let error = map(&graph, &small, &sources, 0, Effort::Full).unwrap_err();
    assert_eq!(error.code, "does-not-fit");
    let numbers = "it needs 7 multiplier PEs and there are 4, 3 too few";
    assert!(error.message.ends_with(numbers), "{}", error.message);
    let label = &error.labels[0];
    assert_eq!(label.text, "this line uses 5 of the 7 multiplier PEs");
    assert_eq!(sources.position(label.span).line, 2);
    assert!(error.helps[0].contains("--fabric default"));
}

#[test]
fn congestion_is_an_error_with_a_way_out() {
    let one_row = [
        ("grid.rows", "1"),
        ("grid.columns", "200"),
        ("tracks.word", "1"),
    ];
    let shape = RandomLoop {
        seed: 4,
        trips: 10,
        recent_values: 30,
        integer: 40,
        ..RandomLoop::default()
    };
    let error = mapping_error(&shape.graph(), &fabric("default", &one_row));
    assert_eq!(error.code, "does-not-route");
    assert!(error.helps[0].contains("--set tracks.word="), "{error:?}");
}

#[test]
fn a_changed_switch_changes_the_run_or_is_refused() {
    let graph = deep_pipeline(1000, 2);
    let configuration = map_and_check(&graph, &Fabric::default(), 0);
    let expected = run(trace(&configuration).unwrap()).unwrap().result;
    let mut accepted = 0;
    for track in 0..configuration.tracks.len() {
        let mut changed = configuration.clone();
        let source = &mut changed.tracks[track].selector.source;
        *source = match *source {
            Source::Track { from, index } => Source::Track {
                from: from.opposite(),
                index,
            },
            Source::Output { .. } | Source::Packets { .. } => Source::Track {
                from: Direction::North,
                index: 0,
            },
        };
        // The new source may be another branch of the same tree, which leaves the circuit right.
        let is_accepted = check(&graph, &changed).is_ok();
        let result = trace(&changed).ok().and_then(run).map(|it| it.result);
        assert_eq!(is_accepted, result == Some(expected), "track {track}");
        accepted += usize::from(is_accepted);
    }
    assert!(accepted < configuration.tracks.len() / 4);
}

#[test]
fn the_checker_sees_crossed_inputs() {
    let graph = deep_pipeline(20, 1);
    let mut configuration = map_and_check(&graph, &Fabric::default(), 0);
    let has_two_queues = |setting: &&mut OperatorSetting| {
        matches!(setting.inputs[..], [Feed::Queue { .. }, Feed::Queue { .. }])
    };
    let setting = configuration.operators.iter_mut().find(has_two_queues);
    setting.unwrap().inputs.swap(0, 1);

    assert!(trace(&configuration).is_ok());
    let problem = check(&graph, &configuration).unwrap_err();
    assert!(problem.starts_with("the input `a`"), "{problem}");
}

#[test]
fn the_picture_shows_every_operator() {
    let configuration = map_and_check(&deep_pipeline(20, 2), &fabric("small", &[]), 0);
    let text = picture(&configuration).unwrap();
    let grid = text.split("\n\n").nth(1).unwrap();
    assert_eq!(grid.matches('M').count(), 2, "{text}");
    assert_eq!(text.matches(" mul.i64").count(), 2, "{text}");
    assert!(text.contains("M multiplier PEs     2 of 4"), "{text}");
}
