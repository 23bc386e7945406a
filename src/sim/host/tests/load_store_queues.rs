//! Load-store queues on the fixed memory model, where a queued access takes 5 cycles.

use super::*;
use crate::base::value::ExceptionKind;
use crate::machine::operator::MemoryKind::{Announce, QueuedLoad, QueuedStore};
use crate::machine::operator::{QueuePlace, memory_port};

const DISTINCT: [i64; 8] = [0, 1, 2, 3, 4, 5, 6, 7];
const EQUAL: [i64; 8] = [2; 8];

fn at(position: u8) -> QueuePlace {
    QueuePlace { queue: 0, position }
}

/// The loop `a[index] += 1`. A store is issued 6 cycles after its load goes, and if it goes at
/// once, its reply comes 11 cycles after.
struct Increments {
    sketch: Sketch,
    store: Node,
    announce: Node,
}

impl Increments {
    fn at(indices: &[i64]) -> Increments {
        let mut sketch = Sketch::new();
        sketch.fabric.queues.word = 8;
        let base = sketch.array(&[0; 8]);
        let element = vec![base, constant(8), UNUSED, tokens(indices)];
        let with = |more: &[Input]| [&element, more].concat();
        let load = sketch.add(access(QueuedLoad(at(0)), I64), with(&[constant(1)]));
        let sum = sketch.apply(Operation::Add, value(load), constant(1));
        let inputs = with(&[value(sum), constant(1)]);
        Increments {
            store: sketch.add(access(QueuedStore(at(1)), I64), inputs),
            announce: sketch.add(access(Announce(at(1)), I64), with(&[])),
            sketch,
        }
    }

    fn set(&mut self, node: Node, port: usize, input: Input) {
        self.sketch.graph.nodes[node].inputs[port] = input;
    }

    #[track_caller]
    fn assert_gives(&self, array: [i64; 8], cycles: u64, accesses: u64) {
        let Outcome {
            arrays, counters, ..
        } = self.sketch.finish();
        assert_eq!(arrays[0], array);
        assert_eq!((counters.cycles, counters.accesses), (cycles, accesses));
    }
}

#[test]
fn distinct_elements_run_at_one_iteration_a_cycle() {
    Increments::at(&DISTINCT).assert_gives([1; 8], 7 + 11, 16);
}

/// Only the first load reads memory.
#[test]
fn a_load_takes_a_store_s_value_in_the_cycle_of_its_issue() {
    Increments::at(&EQUAL).assert_gives([0, 0, 8, 0, 0, 0, 0, 0], 7 * 6 + 11, 1 + 8);
}

/// The loads go in the cycles 0, 1, 7, 8, 14, 15, 21 and 22: each in the cycle after the store of
/// two iterations before has left.
#[test]
fn two_entries_let_two_iterations_overlap() {
    let mut increments = Increments::at(&DISTINCT);
    increments.sketch.fabric.load_store_queues.entries = 2;
    increments.assert_gives([1; 8], 22 + 11, 16);
}

/// The loads go in the cycles 0, 5, 11, 16, 22, 27, 33 and 38. Every other one waits a cycle for an
/// address, because the announce's port is not yet free.
#[test]
fn one_access_in_flight_is_enough() {
    let mut increments = Increments::at(&DISTINCT);
    increments.sketch.fabric.memory.in_flight = 1;
    increments.assert_gives([1; 8], 38 + 11, 16);
}

#[test]
fn a_load_goes_to_memory_once_the_store_that_it_awaits_is_given_up() {
    let mut increments = Increments::at(&EQUAL);
    increments.set(increments.store, memory_port::STORE_GUARD, constant(0));
    increments.assert_gives([0; 8], 7 * 6 + 11, 8);
}

#[test]
fn an_unknown_address_holds_later_loads_until_the_store_is_issued() {
    let mut increments = Increments::at(&DISTINCT);
    increments.set(increments.announce, memory_port::LENGTH, constant(0));
    increments.assert_gives([1; 8], 7 * 6 + 11, 16);
}

#[test]
fn a_load_checks_its_index_only_under_a_true_guard() {
    let load_past_the_end = |guard| {
        let mut sketch = Sketch::new();
        let base = sketch.array(&[7]);
        let inputs = [base, constant(1), UNUSED, tokens(&[5]), constant(guard)];
        let load = sketch.add(access(QueuedLoad(at(0)), I64), inputs);
        sketch.give(value(load));
        sketch
    };
    let Outcome {
        result, counters, ..
    } = load_past_the_end(0).finish();
    assert_eq!(result, [0]);
    assert_eq!((counters.cycles, counters.accesses), (5 + 1, 0));
    let (Stop::Exception(exception), _) = load_past_the_end(1).stop() else {
        panic!("it must raise");
    };
    assert_eq!(exception.kind, ExceptionKind::OutOfBounds);
}

/// With one access in flight, the load's operator polls its port for ever.
#[test]
fn a_deadlock_names_the_store_that_a_load_waits_for() {
    let mut increments = Increments::at(&EQUAL);
    increments.sketch.fabric.memory.in_flight = 1;
    increments.set(increments.store, memory_port::STORE_GUARD, tokens(&[1]));
    let (Stop::Deadlock(deadlock), _) = increments.sketch.stop() else {
        panic!("it must get stuck");
    };
    let messages: Vec<&str> = deadlock.chain.iter().map(|it| &*it.message).collect();
    let load = "`queued_load.i64.0.0` (n0) waits in its load-store queue for the value of an \
                earlier store of `queued_store.i64.0.1` (n2)";
    let store = "`queued_store.i64.0.1` (n2) waits for a token at `guard`, which nothing feeds";
    assert_eq!(messages, [load, store]);
}

#[test]
fn an_announce_without_its_store_is_no_finished_run() {
    let mut increments = Increments::at(&[1]);
    increments.set(increments.announce, memory_port::INDEX, tokens(&[1, 2]));
    let (Stop::Deadlock(deadlock), _) = increments.sketch.stop() else {
        panic!("it must get stuck");
    };
    assert_eq!(
        deadlock.reason,
        "`announce.i64.0.1` (n3) has an entry left in queue 0"
    );
}
