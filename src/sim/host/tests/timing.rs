//! Latency, queue capacity and configuration. A run whose last firing is in cycle t takes t + 1
//! cycles.

use super::*;
use crate::base::value::Operation::{Add, Div, Mul};
use crate::base::value::ScalarType::F64;

#[test]
fn latencies_and_stages_add_up() {
    let mut sketch = Sketch::new();
    let sum = sketch.apply(Add, tokens(&[1]), constant(2));
    let product = sketch.apply(Mul, value(sum), constant(8));
    let quotient = sketch.apply(Div, value(product), constant(4));
    sketch.give(value(quotient));
    let Outcome {
        result, counters, ..
    } = sketch.finish();
    assert_eq!(
        (result, counters.cycles, counters.firings),
        (vec![6], 1 + 3 + 16 + 1, 4)
    );

    let mut circuit = sketch.circuit();
    circuit.elements[quotient].links[0].stages = 100;
    assert_eq!(sketch.finish_on(circuit).counters.cycles, 121);
}

#[test]
fn seq_takes_its_next_bounds_without_a_gap() {
    let mut sketch = Sketch::new();
    sketch.add(
        Operator::Seq(Counting::INDICES),
        [constant(0), tokens(&[10, 0, 5]), constant(1), UNUSED],
    );
    assert_eq!(sketch.finish().counters.cycles, 11 + 1 + 6);
}

#[test]
fn reduce_fires_once_in_its_latency() {
    for (ty, latency) in [(I64, 1), (F64, 4)] {
        let mut sketch = Sketch::new();
        let range = sketch.range(1000);
        let sum = sketch.add(
            Operator::Reduce(Add.on(ty)),
            [output(range, 1), constant(0), constant(0)],
        );
        sketch.give(value(sum));
        // It fires 1001 times from cycle 1.
        assert_eq!(sketch.finish().counters.cycles, 1 + 1001 * latency + 1);
    }
}

#[test]
fn a_token_counts_through_the_cycle_in_which_it_is_taken() {
    // With one slot, `seq` sends its last counter in cycle 198, and then false as `add` takes that.
    for (slots, cycles) in [(1, 200), (2, 101)] {
        let mut sketch = Sketch::new();
        sketch.fabric.queues.word = slots;
        let range = sketch.range(100);
        sketch.apply(Add, value(range), constant(1));
        assert_eq!(sketch.finish().counters.cycles, cycles);
    }
}

#[test]
fn a_short_path_holds_back_a_long_one_unless_it_has_free_slots() {
    let mut sketch = Sketch::new();
    let range = sketch.range(100);
    let slow = sketch.apply(Div, value(range), constant(1));
    let join = sketch.apply(Add, value(range), value(slow));
    // A counter fired in cycle t is taken in t + 17, so four go in every 18 cycles. The last goes
    // in 24 × 18 + 3.
    assert_eq!(sketch.finish().counters.cycles, 435 + 17 + 1);

    // Seven stages add 14 slots, which makes 18.
    let mut circuit = sketch.circuit();
    circuit.elements[join].links[0].stages = 7;
    assert_eq!(sketch.finish_on(circuit).counters.cycles, 99 + 17 + 1);
}

#[test]
fn an_operator_starts_when_it_is_configured_and_its_channels_are_open() {
    let mut sketch = Sketch::new();
    let first = sketch.apply(Add, tokens(&[1]), constant(1));
    let second = sketch.apply(Add, value(first), constant(1));
    let last = sketch.give(value(second));
    let mut circuit = sketch.circuit();
    circuit.configured_at = 500;
    circuit.elements[first].configured_at = 10;
    circuit.elements[second].links[0].open_at = 5;
    circuit.elements[last].configured_at = 100;
    circuit.elements[last].links[0].open_at = 300;
    let mut context = sketch.launch(circuit);
    for (cycle, firings) in [(10, 0), (11, 1), (300, 1), (301, 2), (302, 3), (499, 3)] {
        assert_eq!(
            (context.run(cycle), context.counters().firings),
            (Stop::Paused, firings)
        );
    }
    assert_eq!(context.run(500), Stop::Finished);
}

#[test]
fn a_channel_that_starts_full_has_no_free_slot_before_it_opens() {
    let mut sketch = Sketch::new();
    sketch.fabric.queues.word = 1;
    let producer = sketch.apply(Add, tokens(&[1]), constant(1));
    let armed = Input::Channel {
        from: Some(Output {
            node: producer,
            port: 0,
        }),
        first: vec![Word::Const(0)],
    };
    let consumer = sketch.apply(Add, armed, constant(1));
    let mut circuit = sketch.circuit();
    (
        circuit.configured_at,
        circuit.elements[consumer].links[0].open_at,
    ) = (50, 50);
    assert_eq!(sketch.finish_on(circuit).counters.cycles, 52);
}

#[test]
fn jitter_changes_the_cycles_and_not_the_result() {
    let mut sketch = Sketch::cached();
    let range = sketch.range(200);
    let base = sketch.array(&Vec::from_iter(0..200));
    let element = sketch.load(&base, value(range));
    let sum = sketch.add(
        Operator::Reduce(Add.on(I64)),
        [output(range, 1), constant(0), value(element)],
    );
    sketch.give(value(sum));
    let [calm, first, again, other] = [None, Some(1), Some(1), Some(2)].map(|jitter| {
        sketch.options.jitter = jitter;
        let outcome = sketch.finish();
        assert_eq!(outcome.result, [199 * 200 / 2]);
        outcome.counters.cycles
    });
    assert!(
        calm < first && first == again && first != other,
        "{calm} {first} {again} {other}"
    );
}
