//! Mapped loops run at the rate that their graphs allow.
//!
//! Each bound is the loop's interval times its trips, plus some cycles to fill the pipeline.

use super::builder::{LoopStreams, TableIn, constant, one_loop};
use super::graphs::{RandomLoop, deep_pipeline, multiply_add_block};
use super::harness::{assert_runs_within, fabric};
use crate::base::value::Operation;
use crate::machine::fabric::Fabric;
use crate::machine::graph::Input;
use crate::machine::operator::{Operator, Width};

const TRIPS: u64 = 4000;
const SUM_OF_COUNTERS: u64 = TRIPS * (TRIPS - 1) / 2;

#[test]
fn a_deep_pipeline_takes_an_element_a_cycle() {
    const ROUNDS: usize = 16;
    let mut expected = 0i64;
    for counter in 0..TRIPS as i64 {
        let mut x = counter;
        for _ in 0..ROUNDS {
            x = (x ^ (x >> 7)).wrapping_mul(5).wrapping_add(counter);
        }
        expected = expected.wrapping_add(x);
    }
    let graph = deep_pipeline(TRIPS, ROUNDS);
    for settings in [
        &[][..],
        &[("pes.storage", "0")],
        &[("tracks.hops_per_cycle", "1")],
        &[("queues.word", "2")],
    ] {
        let result = assert_runs_within(&graph, &fabric("default", settings), TRIPS + 300);
        assert_eq!(result, expected as u64);
    }
}

#[test]
fn tangled_paths_are_all_balanced() {
    // With 16 banks all tables start in the same one, and their conflicts set the pace.
    let many_banks = fabric("default", &[("memory.banks", "64")]);
    for seed in 0..3 {
        let shape = RandomLoop {
            seed,
            trips: TRIPS,
            recent_values: 10,
            control: 40,
            integer: 60,
            multiplier: 10,
            float: 10,
            loads: 6,
        };
        assert_runs_within(&shape.graph(), &many_banks, TRIPS + 400);
    }
}

#[test]
fn a_block_that_fills_the_float_pes_takes_an_element_a_cycle() {
    let graph = multiply_add_block(TRIPS, 5, 12);
    for settings in [
        &[("memory.model", "fixed")][..],
        &[("memory.model", "fixed"), ("tracks.word", "2")],
        // Control PEs take the place of the storage PEs, so stages must hold all waiting tokens.
        &[
            ("memory.model", "fixed"),
            ("pes.storage", "0"),
            ("pes.control", "7"),
        ],
    ] {
        let result = assert_runs_within(&graph, &fabric("default", settings), TRIPS + 200);
        assert_eq!(result, 5 * SUM_OF_COUNTERS);
    }
}

#[test]
fn recurrences_take_no_stage() {
    let graph = one_loop(TRIPS, |builder, LoopStreams { counter, go }| {
        let mut value = counter.clone();
        for _ in 0..10 {
            value = builder.carry(go, |builder, state| {
                let product = builder.integer(Operation::Mul, state, &constant(3));
                let sum = builder.integer(Operation::Add, &product, &value);
                builder.integer(Operation::Xor, &sum, state)
            });
        }
        value
    });
    // These are the latencies of `carry`, `mul`, `add` and `xor`.
    let interval = 1 + 3 + 1 + 1;
    assert_runs_within(&graph, &Fabric::default(), interval * TRIPS + 100);
}

#[test]
fn misses_overlap_though_paths_bypass_them() {
    let graph = one_loop(TRIPS, |builder, LoopStreams { counter, .. }| {
        let [first] = builder.look_up(TRIPS, TableIn::MainMemory, [counter]);
        let index = builder.integer(Operation::Add, &first, counter);
        let [second] = builder.look_up(TRIPS + 1, TableIn::MainMemory, [&index]);
        builder.integer(Operation::Add, &second, counter)
    });
    let result = assert_runs_within(&graph, &Fabric::default(), TRIPS + 300);
    assert_eq!(result, SUM_OF_COUNTERS);
}

#[test]
fn short_inner_loops_restart_without_draining() {
    let graph = one_loop(TRIPS, |builder, outer| {
        let inputs = [&constant(4), &outer.counter, &Input::Unused, &Input::Unused];
        let four_for_each_trip = builder.value(Operator::All(Width::Word), &inputs);
        let inner_sum = builder.sum(&four_for_each_trip, |builder, inner| {
            // The divisions change no value, but they make the inner pipeline long.
            let mut x = inner.counter.clone();
            for _ in 0..4 {
                x = builder.integer(Operation::Div, &x, &constant(1));
            }
            x
        });
        builder.integer(Operation::Mul, &inner_sum, &outer.counter)
    });
    let result = assert_runs_within(&graph, &Fabric::default(), 5 * TRIPS + 150);
    assert_eq!(result, (1 + 2 + 3) * SUM_OF_COUNTERS);
}

#[test]
fn iterations_that_skip_an_inner_loop_do_not_wait_for_it() {
    let graph = one_loop(TRIPS, |builder, outer| {
        let low_bits = builder.integer(Operation::And, &outer.counter, &constant(15));
        let taken = builder.integer(Operation::Eq, &low_bits, &constant(0));
        let [skipping, entering] = builder.add(Operator::Switch(Width::Word), &[&taken, &low_bits]);
        let two = builder.integer(Operation::Add, &entering, &constant(2));
        let inner_sum = builder.sum(&two, |builder, inner| {
            builder.integer(Operation::Div, &inner.counter, &constant(1))
        });
        builder.value(
            Operator::Pick(Width::Word),
            &[&taken, &skipping, &inner_sum],
        )
    });
    let result = assert_runs_within(&graph, &Fabric::default(), TRIPS + 100);
    // Of every 16 iterations, the inner loop gives 1, and the others give their low bits.
    assert_eq!(result, TRIPS / 16 * (1 + (1..16).sum::<u64>()));
}

#[test]
fn a_graph_that_names_no_loops_is_balanced_too() {
    let mut graph = deep_pipeline(TRIPS, 8);
    graph.loops.clear();
    for node in graph.nodes.values_mut() {
        node.debug.inside = None;
    }
    assert_runs_within(&graph, &Fabric::default(), TRIPS + 100);
}
