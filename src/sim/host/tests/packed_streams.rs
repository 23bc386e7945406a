//! Packed streams, on arrays of words whose bytes are the elements.

use super::*;
use crate::base::value::ScalarType::{I8, U8, U16};
use crate::machine::operator::MemoryKind::{PackedLoadStream, PackedStoreStream};
use crate::machine::operator::memory_port::DONE;

/// The bytes 0 to 23.
const COUNTING: [i64; 3] = [
    0x0706_0504_0302_0100,
    0x0f0e_0d0c_0b0a_0908,
    0x1716_1514_1312_1110,
];

/// Returns the inputs of a stream of consecutive elements, which runs once for each of `starts`.
fn stream(base: &Input, length: Input, starts: &[i64], count: i64) -> Vec<Input> {
    vec![
        base.clone(),
        length,
        UNUSED,
        tokens(starts),
        constant(1),
        constant(count),
    ]
}

/// Adds a packed store of the numbers from 0 on.
fn store_counters(
    sketch: &mut Sketch,
    element: ScalarType,
    mut inputs: Vec<Input>,
    count: i64,
) -> Node {
    inputs.push(value(sketch.range(count)));
    sketch.add(access(PackedStoreStream, element), inputs)
}

#[test]
fn a_packed_load_takes_one_access_for_each_word() {
    let mut sketch = Sketch::cached();
    let base = sketch.array(&COUNTING);
    let load = sketch.add(
        access(PackedLoadStream, U8),
        stream(&base, UNUSED, &[5], 13),
    );
    sketch.collect(value(load), 13);
    let outcome = sketch.finish();
    assert_eq!(outcome.arrays[1], Vec::from_iter(5..18));
    assert_eq!(outcome.counters.accesses, 3 + 13);
}

#[test]
fn a_packed_load_extends_signs_and_skips_what_is_out_of_bounds() {
    let mut sketch = Sketch::cached();
    let base = sketch.array(&[0x55_ff02_8001]);
    let load = sketch.add(
        access(PackedLoadStream, I8),
        stream(&base, constant(4), &[-2], 8),
    );
    sketch.collect(value(load), 8);
    let outcome = sketch.finish();
    assert_eq!(outcome.arrays[1], [0, 0, 1, -128, 2, -1, 0, 0]);
    assert_eq!(outcome.counters.accesses, 1 + 8);
}

#[test]
fn with_another_step_each_element_has_its_own_access() {
    let mut sketch = Sketch::cached();
    let base = sketch.array(&COUNTING);
    let inputs = [
        base,
        UNUSED,
        UNUSED,
        tokens(&[7]),
        constant(-2),
        constant(4),
    ];
    let load = sketch.add(access(PackedLoadStream, U8), inputs);
    sketch.collect(value(load), 4);
    let outcome = sketch.finish();
    assert_eq!(outcome.arrays[1], [7, 5, 3, 1]);
    assert_eq!(outcome.counters.accesses, 4 + 4);
}

#[test]
fn each_run_of_a_packed_load_reads_memory_again() {
    let mut sketch = Sketch::cached();
    let base = sketch.array(&COUNTING);
    // The store comes between the two runs, and changes the first element of the second.
    let inputs = [base.clone(), UNUSED, UNUSED, tokens(&[2]), constant(99)];
    let store = sketch.add(access(MemoryKind::Store, U8), inputs);
    let mut inputs = stream(&base, UNUSED, &[0, 2], 2);
    inputs[operator::memory_port::AFTER] = Input::Channel {
        from: Some(Output {
            node: store,
            port: DONE,
        }),
        first: vec![Word::Const(0)],
    };
    let load = sketch.add(access(PackedLoadStream, U8), inputs);
    sketch.collect(value(load), 4);
    // Only the first `done` goes on to the store.
    let split = sketch.add(
        Operator::Switch(Width::Bit),
        [tokens(&[1, 0]), output(load, DONE)],
    );
    sketch.graph.nodes[store].inputs[operator::memory_port::AFTER] = output(split, 1);
    assert_eq!(sketch.finish().arrays[1], [0, 1, 99, 3]);
}

#[test]
fn packed_stores_that_share_a_word_write_only_their_own_bytes() {
    let mut sketch = Sketch::cached();
    let base = sketch.array(&[-1; 2]);
    store_counters(&mut sketch, U8, stream(&base, UNUSED, &[1], 3), 3);
    store_counters(&mut sketch, U8, stream(&base, UNUSED, &[5], 6), 6);
    let outcome = sketch.finish();
    let words: [u64; 2] = [0x0201_00ff_0201_00ff, 0xffff_ffff_ff05_0403];
    assert_eq!(outcome.arrays[0], words.map(|word| word as i64));
    assert_eq!(outcome.counters.accesses, 1 + 2);
}

#[test]
fn a_packed_store_is_done_once_its_last_word_is_written() {
    let mut sketch = Sketch::cached();
    let base = sketch.array(&[0; 2]);
    let store = store_counters(&mut sketch, U16, stream(&base, UNUSED, &[0], 7), 7);
    let inputs = [base, UNUSED, output(store, DONE), constant(1)];
    let load = sketch.add(access(MemoryKind::Load, I64), inputs);
    sketch.give(value(load));
    assert_eq!(sketch.finish().result, [0x0006_0005_0004]);
}

#[test]
fn a_packed_store_writes_what_it_has_gathered_before_it_raises() {
    let mut sketch = Sketch::cached();
    let base = sketch.array(&[0]);
    store_counters(&mut sketch, U8, stream(&base, constant(3), &[0], 6), 6);
    let (stop, counters) = sketch.stop();
    let Stop::Exception(exception) = stop else {
        panic!("the run ended with {stop:?}");
    };
    assert_eq!(
        exception.kind,
        crate::base::value::ExceptionKind::OutOfBounds
    );
    assert_eq!(counters.accesses, 1);
}

#[test]
fn eight_packed_streams_share_one_bank_at_an_element_a_cycle_through_misses() {
    const ELEMENTS: i64 = 4096;
    let mut sketch = Sketch::cached();
    sketch.fabric.memory.banks = 1;
    for _ in 0..4 {
        let [from, to] = [(); 2].map(|()| sketch.array(&[1; ELEMENTS as usize / 8]));
        let load = sketch.add(
            access(PackedLoadStream, U8),
            stream(&from, UNUSED, &[0], ELEMENTS),
        );
        let mut inputs = stream(&to, UNUSED, &[0], ELEMENTS);
        inputs.push(value(load));
        sketch.add(access(PackedStoreStream, U8), inputs);
    }
    let counters = sketch.finish().counters;
    assert_eq!(counters.accesses, ELEMENTS as u64);
    // The first load and the last store each miss, and the streams take a while to fall into turn.
    assert!(counters.cycles < ELEMENTS as u64 + 250, "{counters:?}");
}
