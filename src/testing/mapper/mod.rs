//! Maps graphs, judges the result with `check`, and runs it.

mod graphs;

use std::sync::Arc;

use crate::back::map::{check, map, picture, shortage, unmapped};
use crate::base::source::{Sources, Span};
use crate::base::value::{Data, Operation};
use crate::machine::config::{Circuit, Configuration, Feed, Source, trace};
use crate::machine::fabric::{Direction, Fabric};
use crate::machine::graph::{Graph, Input};
use crate::machine::operator::{Class, Operator, Width};
use crate::sim::host::{Context, RunOptions, Stop};
use graphs::{Builder, mixer, nonsense, number, once, one_loop, tangle};

const TRIPS: u64 = 4000;

fn fabric(name: &str, settings: &[(&str, &str)]) -> Fabric {
    let mut fabric = Fabric::built_in(name).unwrap();
    settings
        .iter()
        .for_each(|(key, value)| fabric.set(key, value).unwrap());
    fabric
}

fn mapped(graph: &Graph, fabric: &Fabric, seed: u64) -> Configuration {
    let configuration = map(graph, fabric, &Sources::default(), seed).unwrap();
    assert_eq!(check(graph, &configuration), Ok(()));
    configuration
}

/// The result, and the cycles after configuration.
fn run(circuit: Circuit) -> Option<(u64, u64)> {
    let mut context =
        Context::launch(Arc::new(circuit), Vec::new(), RunOptions::default()).unwrap();
    if context.run(1_000_000) != Stop::Finished {
        return None;
    }
    let (Data::Scalar(result), counters) = (context.results().unwrap().0, context.counters())
    else {
        return None;
    };
    Some((
        result.word,
        counters.cycles.saturating_sub(counters.configure_cycles),
    ))
}

/// Both routed and unmapped, the graph gives one result, in at most this many cycles.
#[track_caller]
fn assert_runs_within(graph: &Graph, fabric: &Fabric, most: u64) -> u64 {
    let (expected, ideal) =
        run(unmapped(graph.clone(), fabric.clone(), Sources::default())).unwrap();
    for seed in 0..3 {
        let (result, cycles) = run(trace(&mapped(graph, fabric, seed)).unwrap()).unwrap();
        assert_eq!(result, expected);
        assert!(
            ideal.max(cycles) <= most,
            "seed {seed}: {cycles} cycles routed and {ideal} unmapped, not {most}"
        );
    }
    expected
}

#[test]
fn a_deep_pipeline_takes_an_element_a_cycle() {
    let mix = |counter: i64| {
        (0..16).fold(counter, |x, _| {
            (x ^ (x >> 7)).wrapping_mul(5).wrapping_add(counter)
        })
    };
    let expected = (0..TRIPS as i64).map(mix).fold(0, i64::wrapping_add);
    for settings in [
        &[][..],
        &[("pes.storage", "0")],
        &[("tracks.hops_per_cycle", "1")],
        &[("queues.word", "2")],
    ] {
        assert_eq!(
            assert_runs_within(&mixer(TRIPS, 16), &fabric("default", settings), TRIPS + 300),
            expected as u64
        );
    }
}

#[test]
fn tangled_paths_are_all_balanced() {
    for seed in 0..3 {
        assert_runs_within(
            &tangle(seed, TRIPS, 10, [40, 60, 10, 10, 6]),
            &Fabric::default(),
            TRIPS + 400,
        );
    }
}

#[test]
fn recurrences_take_no_stage() {
    let graph = one_loop(TRIPS, |builder, counter, go| {
        (0..10).fold(counter.clone(), |input, _| {
            builder.carry(go, |builder, state| {
                let product = builder.integer(Operation::Mul, state, &number(3));
                let sum = builder.integer(Operation::Add, &product, &input);
                builder.integer(Operation::Xor, &sum, state)
            })
        })
    });
    assert_runs_within(&graph, &Fabric::default(), (1 + 3 + 1 + 1) * TRIPS + 100);
}

#[test]
fn misses_overlap_though_paths_bypass_them() {
    let graph = one_loop(TRIPS, |builder, counter, _| {
        let [first] = builder.look_up(TRIPS, false, [counter]);
        let index = builder.integer(Operation::Add, &first, counter);
        let [second] = builder.look_up(TRIPS + 1, false, [&index]);
        builder.integer(Operation::Add, &second, counter)
    });
    assert_eq!(
        assert_runs_within(&graph, &Fabric::default(), TRIPS + 300),
        TRIPS * (TRIPS - 1) / 2
    );
}

#[test]
fn short_inner_loops_restart_without_draining() {
    let graph = one_loop(TRIPS, |builder, row, _| {
        let four = builder.value(
            Operator::All(Width::Word),
            &[&number(4), row, &Input::Unused, &Input::Unused],
        );
        let inner = builder.sum(&four, |builder, counter, _| {
            (0..4).fold(counter.clone(), |x, _| {
                builder.integer(Operation::Div, &x, &number(1))
            })
        });
        builder.integer(Operation::Mul, &inner, row)
    });
    assert_eq!(
        assert_runs_within(&graph, &Fabric::default(), 5 * TRIPS + 150),
        6 * TRIPS * (TRIPS - 1) / 2
    );
}

#[test]
fn iterations_that_skip_an_inner_loop_do_not_wait_for_it() {
    let graph = one_loop(TRIPS, |builder, row, _| {
        let low_bits = builder.integer(Operation::And, row, &number(15));
        let taken = builder.integer(Operation::Eq, &low_bits, &number(0));
        let [skipping, entering] = builder.add(Operator::Switch(Width::Word), &[&taken, &low_bits]);
        let two = builder.integer(Operation::Add, &entering, &number(2));
        let inner = builder.sum(&two, |builder, counter, _| {
            builder.integer(Operation::Div, counter, &number(1))
        });
        builder.value(Operator::Pick(Width::Word), &[&taken, &skipping, &inner])
    });
    assert_eq!(
        assert_runs_within(&graph, &Fabric::default(), TRIPS + 100),
        TRIPS / 16 * (1 + 120)
    );
}

#[test]
fn a_graph_that_names_no_loops_is_balanced_too() {
    let mut graph = mixer(TRIPS, 8);
    graph.loops.clear();
    graph
        .nodes
        .values_mut()
        .for_each(|node| node.debug.inside = None);
    assert_runs_within(&graph, &Fabric::default(), TRIPS + 100);
}

#[test]
fn nearly_full_fabrics_still_route() {
    assert_runs_within(
        &tangle(1, 100, 12, [345, 345, 58, 115, 58]),
        &Fabric::default(),
        10_000,
    );
    assert_runs_within(
        &tangle(2, 100, 8, [23, 22, 4, 8, 16]),
        &fabric("small", &[]),
        10_000,
    );
}

#[test]
fn odd_fabrics_give_the_same_result() {
    let graph = tangle(3, 50, 4, [4, 8, 1, 1, 3]);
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
        assert_runs_within(&graph, &fabric("default", settings), 10_000);
    }
}

#[test]
fn the_operators_of_a_scratchpad_share_a_pe() {
    let graph = one_loop(100, |builder, counter, _| {
        let [a, b] = builder.look_up(100, true, [counter, counter]);
        builder.integer(Operation::Add, &a, &b)
    });
    let one_storage_pe = fabric("small", &[("grid.rows", "4"), ("grid.columns", "4")]);
    assert_runs_within(&graph, &one_storage_pe, 2 * 100 + 20);
    for (key, value) in [
        ("storage.scratchpad_operators", "1"),
        ("storage.scratchpad_bytes", "799"),
    ] {
        let error = map(
            &graph,
            &fabric("small", &[(key, value)]),
            &Sources::default(),
            0,
        )
        .unwrap_err();
        assert!(
            error.code == "does-not-fit" && error.helps[0].contains(key),
            "{error:?}"
        );
    }
}

#[test]
fn the_seed_fixes_the_bytes() {
    let encode = |seed| mapped(&mixer(10, 8), &Fabric::default(), seed).encode();
    assert!(encode(1) == encode(1) && encode(1) != encode(2));
}

#[test]
fn a_graph_that_does_not_fit_is_told_what_is_short_and_where() {
    let mut sources = Sources::default();
    let file = sources.add("a.csa", "two\nfive\n");
    let (mut builder, mut value) = (Builder::new(), once(1));
    for (start, count) in [(0, 2), (4, 5)] {
        builder.span = Span::new(file, start, start + 3);
        (0..count).for_each(|_| value = builder.integer(Operation::Mul, &value, &number(3)));
    }
    let (graph, small) = (builder.finish(&value), fabric("small", &[]));
    let short = shortage(&graph, &small).unwrap();
    assert_eq!(
        (short.classes, short.needed, short.present),
        (&[Class::Multiplier][..], 7, 4)
    );
    let error = map(&graph, &small, &sources, 0).unwrap_err();
    assert!(
        error
            .message
            .ends_with("it needs 7 multiplier PEs and there are 4, 3 too few"),
        "{}",
        error.message
    );
    assert_eq!(
        error.labels[0].text,
        "this line uses 5 of the 7 multiplier PEs"
    );
    assert_eq!(
        (error.code, sources.position(error.labels[0].span).line),
        ("does-not-fit", 2)
    );
    assert!(error.helps[0].contains("--fabric default"));
}

#[test]
fn congestion_is_an_error_with_a_way_out() {
    let line = fabric(
        "default",
        &[
            ("grid.rows", "1"),
            ("grid.columns", "200"),
            ("tracks.word", "1"),
        ],
    );
    let error = map(
        &tangle(4, 10, 30, [0, 40, 0, 0, 0]),
        &line,
        &Sources::default(),
        0,
    )
    .unwrap_err();
    assert!(
        error.code == "does-not-route" && error.helps[0].contains("--set tracks.word="),
        "{error:?}"
    );
}

#[test]
fn a_changed_switch_changes_the_run_or_is_refused() {
    let graph = mixer(1000, 2);
    let configuration = mapped(&graph, &Fabric::default(), 0);
    let expected = run(trace(&configuration).unwrap()).unwrap().0;
    let turned = |source: Source| match source {
        Source::Track { from, index } => Source::Track {
            from: from.opposite(),
            index,
        },
        Source::Output { .. } | Source::Packets { .. } => Source::Track {
            from: Direction::North,
            index: 0,
        },
    };
    for at in 0..configuration.tracks.len() {
        let mut changed = configuration.clone();
        changed.tracks[at].selector.source = turned(changed.tracks[at].selector.source);
        assert!(check(&graph, &changed).is_err());
        assert_ne!(
            trace(&changed).ok().and_then(run).map(|(result, _)| result),
            Some(expected)
        );
    }
}

#[test]
fn the_checker_sees_crossed_inputs() {
    let graph = mixer(20, 1);
    let mut configuration = mapped(&graph, &Fabric::default(), 0);
    let has_two_taps = |inputs: &[Feed]| matches!(inputs, [Feed::Queue { .. }, Feed::Queue { .. }]);
    configuration
        .operators
        .iter_mut()
        .find(|setting| has_two_taps(&setting.inputs))
        .unwrap()
        .inputs
        .swap(0, 1);
    assert!(trace(&configuration).is_ok());
    assert!(
        check(&graph, &configuration)
            .unwrap_err()
            .starts_with("the input `a`")
    );
}

#[test]
fn the_picture_shows_every_operator() {
    let text = picture(&mapped(&mixer(20, 2), &fabric("small", &[]), 0)).unwrap();
    let grid = text.split("\n\n").nth(1).unwrap();
    assert_eq!(
        (grid.matches('M').count(), text.matches(" mul.i64").count()),
        (2, 2),
        "{text}"
    );
    assert!(text.contains("M multiplier PEs     2 of 4"), "{text}");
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
        mapped(&nonsense(seed), &fabrics[seed as usize % 2], seed);
    }
    mapped(&Graph::default(), &fabrics[0], 0);
}
