//! What `scan`, `ahead`, `cursor` and `dispatch` take and send, and in how many cycles.

use super::operators::sent;
use super::*;
use crate::base::value::ScalarType::F64;
use crate::machine::operator::{ahead_port, dispatch_port, scan_port, seq_port};

/// Returns the go stream of one run for each of the numbers of trips.
fn go_stream(trips: &[usize]) -> Vec<i64> {
    let run = |&trips: &usize| std::iter::repeat_n(1, trips).chain([0]);
    trips.iter().flat_map(run).collect()
}

#[test]
fn scan_sends_the_accumulator_from_before_each_step() {
    let inputs = [tokens(&[1, 1, 0, 0]), tokens(&[10, 20]), tokens(&[3, 4])];
    let scan = Operator::Scan(Operation::Sub.on(I64));
    assert_eq!(sent(scan, inputs, [2, 2]), [[3, 20], [10, 7]]);
}

#[test]
fn scan_fires_once_in_its_latency() {
    let mut sketch = Sketch::new();
    let range = sketch.range(100);
    let inputs = [output(range, seq_port::GO), constant(0), constant(0)];
    let scan = sketch.add(Operator::Scan(Operation::Add.on(F64)), inputs);
    sketch.give(output(scan, scan_port::OUT));
    // It fires 101 times from cycle 1, and then `result` fires.
    assert_eq!(sketch.finish().counters.cycles, 1 + 101 * 4 + 1);
}

#[test]
fn the_lead_grows_by_one_for_every_two_tests_and_starts_afresh() {
    let ahead = Operator::Ahead { least: 2, most: 4 };
    let inputs = [tokens(&[0; 4]), tokens(&go_stream(&[0, 3, 7, 1]))];
    // Each run has its trips, and its last lead.
    let expected = go_stream(&[2, 3 + 3, 7 + 4, 1 + 2]);
    assert_eq!(sent(ahead, inputs, [expected.len()]), [expected]);
}

/// Returns the cycles of a loop of `trips` iterations that runs `lead` iterations ahead.
fn search_cycles(lead: u8, trips: i64) -> u64 {
    let mut sketch = Sketch::new();
    let ahead = Operator::Ahead {
        least: lead,
        most: lead,
    };
    let ahead = sketch.add(ahead, [tokens(&[1]), value(Node::from_u32(5))]);
    let go = output(ahead, ahead_port::GO);
    let counter = sketch.add(
        Operator::Stride(I64),
        [go.clone(), constant(0), constant(1)],
    );
    let test = sketch.apply(Operation::Lt, value(counter), constant(trips));
    let all_held = Operator::Scan(Operation::And.on(ScalarType::Bool));
    let scan = sketch.add(all_held, [go, constant(1), value(test)]);
    let is_real = output(scan, scan_port::RUNNING);
    let real = sketch.add(Operator::Switch(Width::Bit), [is_real, value(test)]);
    sketch.add(Operator::Buffer(Width::Bit, 8), [output(real, 1)]);
    sketch.finish().counters.cycles
}

#[test]
fn a_loop_runs_as_many_iterations_in_one_round_as_its_lead() {
    // The ring has six operators, so a round takes six cycles.
    for (lead, more_cycles) in [(1, 360), (2, 180), (3, 120), (6, 60), (8, 60)] {
        assert_eq!(
            search_cycles(lead, 120) - search_cycles(lead, 60),
            more_cycles
        );
    }
}

#[test]
fn cursor_repeats_its_value_until_it_advances() {
    let go = tokens(&go_stream(&[3, 0]));
    // The first run takes 5 and 6, and drops two values. The second drops two more.
    let inputs = [go, tokens(&[0, 1, 1]), tokens(&[5, 6, 7, 8, 9, 10])];
    let expected = [vec![5, 5, 6], go_stream(&[2 + 2, 2])];
    assert_eq!(
        sent(Operator::Cursor(Width::Word, 2), inputs, [3, 8]),
        expected
    );
}

#[test]
fn cursor_takes_a_cycle_for_each_value_that_it_fetches_ahead_or_drops() {
    let mut sketch = Sketch::new();
    let range = sketch.range(100);
    let inputs = [output(range, seq_port::GO), constant(1), constant(0)];
    sketch.add(Operator::Cursor(Width::Word, 5), inputs);
    assert_eq!(sketch.finish().counters.cycles, 1 + 5 + 101 + 5);
}

#[test]
fn dispatch_starts_a_thread_in_the_place_of_each_that_ends() {
    // The visits are of the threads A, B, A, C, A and C. The second run has no thread.
    let inputs = [tokens(&go_stream(&[3, 0])), tokens(&[1, 0, 1, 1, 0, 0])];
    let expected = [vec![0, 0, 1, 0, 1, 1], go_stream(&[6, 0])];
    assert_eq!(sent(Operator::Dispatch(2), inputs, [6, 8]), expected);
}

#[test]
fn dispatch_makes_as_many_visits_in_one_round_as_it_has_threads() {
    // Each thread ends at its first visit, whose test is back after two cycles. The last visit
    // starts in cycle 199 with one thread, and in cycle 100 with two.
    for (threads, cycles) in [(1, 202), (2, 103)] {
        let mut sketch = Sketch::new();
        let range = sketch.range(100);
        let inputs = [output(range, seq_port::GO), value(Node::from_u32(2))];
        let dispatch = sketch.add(Operator::Dispatch(threads), inputs);
        sketch.add(
            Operator::Buffer(Width::Bit, 2),
            [output(dispatch, dispatch_port::AGAIN)],
        );
        assert_eq!(sketch.finish().counters.cycles, cycles);
    }
}
