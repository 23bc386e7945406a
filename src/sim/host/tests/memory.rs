//! Memory operators, the two memory models and the layout.

use super::*;
use crate::base::value::Atomic;
use crate::machine::operator::memory_port::DONE;

#[test]
fn a_hit_takes_4_cycles_and_a_miss_60_more() {
    for (mut sketch, cycles, misses) in [
        (Sketch::new(), 4 + 4 + 1, 0),
        (Sketch::cached(), 64 + 4 + 1, 1),
    ] {
        let base = sketch.array(&[1, 42]);
        let first = sketch.load(&base, tokens(&[0]));
        let second = sketch.load(&base, value(first));
        sketch.give(value(second));
        let Outcome {
            result, counters, ..
        } = sketch.finish();
        assert_eq!(
            (result, counters.cycles, counters.accesses, counters.misses),
            (vec![42], cycles, 2, misses)
        );
    }
}

#[test]
fn replies_leave_in_order_one_a_cycle() {
    let mut sketch = Sketch::cached();
    let base = sketch.array(&[0; 16]);
    let warm = sketch.load(&base, tokens(&[0]));
    let inputs = [
        base,
        UNUSED,
        output(warm, DONE),
        constant(8),
        constant(-4),
        constant(3),
    ];
    sketch.add(access(MemoryKind::LoadStream, I64), inputs);
    // The miss of cycle 64 is answered in 128, and the two hits behind it after that.
    assert_eq!(sketch.finish().counters.cycles, 130);
}

#[test]
fn a_bank_grants_round_robin_and_the_fixed_model_in_port_order() {
    for (mut sketch, conflicts) in [(Sketch::cached(), 2 + 2 + 2 + 2 + 1), (Sketch::new(), 0)] {
        let base = sketch.array(&[0]);
        let add = access(MemoryKind::Atomic(Atomic::Add), I64);
        let adders = [(); 3].map(|()| {
            sketch.add(
                add,
                [base.clone(), UNUSED, UNUSED, tokens(&[0, 0]), constant(1)],
            )
        });
        for adder in adders {
            let split = sketch.add(
                Operator::Switch(Width::Word),
                [tokens(&[0, 1]), value(adder)],
            );
            sketch.give(output(split, 0));
            sketch.give(output(split, 1));
        }
        let outcome = sketch.finish();
        assert_eq!(outcome.result, [0, 3, 1, 4, 2, 5]);
        assert_eq!(
            (outcome.arrays, outcome.counters.conflicts),
            (vec![vec![6]], conflicts)
        );
    }
}

#[test]
fn banks_are_interleaved_by_8_bytes() {
    for (other, conflicts) in [(1, 0), (15, 0), (16, 1)] {
        let mut sketch = Sketch::cached();
        let base = sketch.array(&[0; 17]);
        sketch.load(&base, tokens(&[0]));
        sketch.load(&base, tokens(&[other]));
        assert_eq!(sketch.finish().counters.conflicts, conflicts);
    }
}

#[test]
fn a_port_has_only_so_many_accesses_in_flight() {
    // With two, the issues are in cycles 0, 1, 4, 5, … 16 and 17.
    for (in_flight, cycles) in [(4, 9 + 4), (2, 17 + 4)] {
        let mut sketch = Sketch::new();
        sketch.fabric.memory.in_flight = in_flight;
        let base = sketch.array(&[0; 10]);
        sketch.add(
            access(MemoryKind::LoadStream, I64),
            [
                base,
                UNUSED,
                UNUSED,
                tokens(&[0]),
                constant(1),
                constant(10),
            ],
        );
        assert_eq!(sketch.finish().counters.cycles, cycles);
    }
}

#[test]
fn a_dependency_token_orders_a_load_after_a_store() {
    let mut sketch = Sketch::new();
    let base = sketch.array(&[1]);
    let store = sketch.add(
        access(MemoryKind::Store, I64),
        [base.clone(), UNUSED, UNUSED, tokens(&[0]), constant(2)],
    );
    let load = sketch.add(
        access(MemoryKind::Load, I64),
        [base, UNUSED, output(store, DONE), constant(0)],
    );
    sketch.give(value(load));
    let outcome = sketch.finish();
    assert_eq!((outcome.result, outcome.counters.cycles), (vec![2], 9));
}

#[test]
fn streams_step_and_send_one_done_each_even_when_empty() {
    let mut sketch = Sketch::new();
    let base = sketch.array(&[10, 11, 12, 13, 14]);
    let inputs = [
        base,
        constant(5),
        UNUSED,
        tokens(&[4, 99, 1]),
        tokens(&[-2, 1, 1]),
        tokens(&[3, -1, 1]),
    ];
    let stream = sketch.add(access(MemoryKind::LoadStream, I64), inputs);
    sketch.collect(value(stream), 4);
    sketch.collect(output(stream, DONE), 3);
    assert_eq!(
        sketch.finish().arrays[1..],
        [vec![14, 12, 10, 11], vec![0; 3]]
    );
}

#[test]
fn a_quiet_load_gives_0_for_an_index_out_of_bounds_and_reads_nothing() {
    let mut sketch = Sketch::cached();
    let base = sketch.array(&[10, 11, 12]);
    let inputs = [base, constant(2), UNUSED, tokens(&[2, 1, -1, 0])];
    let load = sketch.add(access(MemoryKind::QuietLoad, I64), inputs);
    sketch.collect(value(load), 4);
    let outcome = sketch.finish();
    assert_eq!(outcome.arrays[1], [0, 11, 0, 10]);
    assert_eq!(outcome.counters.accesses, 2 + 4);
}

#[test]
fn a_quiet_stream_may_enter_its_array_and_leave_it() {
    let mut sketch = Sketch::cached();
    let base = sketch.array(&[10, 11, 12, 13]);
    let inputs = [
        base,
        constant(3),
        UNUSED,
        tokens(&[-2]),
        constant(1),
        constant(7),
    ];
    let stream = sketch.add(access(MemoryKind::QuietLoadStream, I64), inputs);
    sketch.collect(value(stream), 7);
    sketch.give(output(stream, DONE));
    let outcome = sketch.finish();
    assert_eq!(outcome.arrays[1], [0, 0, 10, 11, 12, 0, 0]);
    assert_eq!(outcome.counters.accesses, 3 + 7);
}

#[test]
fn cas_writes_only_over_the_expected_value() {
    let mut sketch = Sketch::new();
    let inputs = [
        sketch.array(&[5, 6]),
        UNUSED,
        UNUSED,
        tokens(&[0, 1]),
        constant(9),
        constant(6),
    ];
    let cas = sketch.add(access(MemoryKind::Atomic(Atomic::Cas), I64), inputs);
    sketch.collect(value(cas), 2);
    assert_eq!(sketch.finish().arrays, [[5, 9], [5, 6]]);
}

#[test]
fn a_scratchpad_grants_one_access_a_cycle_in_2_cycles() {
    let mut sketch = Sketch::new();
    sketch.array(&[-1; 4]);
    let table = sketch.storage(Some(4), &[7, 8], true);
    for index in [1, 3] {
        let load = Operator::Memory(operator::Memory {
            kind: MemoryKind::Load,
            element: I64,
            scratchpad: true,
        });
        let node = sketch.add(
            load,
            [
                Input::Immediate(Word::Address(table)),
                UNUSED,
                UNUSED,
                tokens(&[index]),
            ],
        );
        sketch.graph.nodes[node].scratchpad = Some(table);
        sketch.give(value(node));
    }
    let Outcome {
        result, counters, ..
    } = sketch.finish();
    assert_eq!(
        (result, counters.cycles, counters.conflicts),
        (vec![8, 0], 1 + 2 + 1, 1)
    );
}

#[test]
fn arrays_start_on_lines_and_open_storages_share_the_rest() {
    let mut sketch = Sketch::new();
    sketch.array(&[0; 9]);
    let [first, table, second] =
        [None, Some(3), None].map(|capacity| sketch.storage(capacity, &[], false));
    for word in [
        Word::Address(table),
        Word::Address(first),
        Word::Capacity(first),
        Word::Address(second),
    ] {
        sketch.give(Input::Channel {
            from: None,
            first: vec![word],
        });
    }
    let share = (1 << 31) - 128;
    let last = [
        Input::Immediate(Word::Address(second)),
        UNUSED,
        UNUSED,
        tokens(&[share / 8 - 1]),
        constant(5),
    ];
    sketch.add(access(MemoryKind::Store, I64), last);
    assert_eq!(sketch.finish().result, [128, 192, share / 8, 192 + share]);
}

#[test]
fn arguments_that_do_not_fit_are_refused() {
    let mut sketch = Sketch::new();
    sketch.fabric.memory.bytes = 64;
    sketch.array(&[0; 9]);
    let refusal = Context::launch(
        Arc::new(sketch.circuit().into()),
        sketch.arguments,
        sketch.options,
    )
    .err();
    assert_eq!(refusal.map(|error| error.code), Some("memory-too-small"));
}

#[test]
fn an_array_result_is_read_only_from_inside_the_memory() {
    for (offset, length, expected) in [
        (1, 2, Ok(vec![6, 7])),
        (1, 3, Err("result-outside-memory")),
        (0, -1, Err("result-outside-memory")),
    ] {
        let mut sketch = Sketch::new();
        sketch.array(&[5, 6, 7]);
        for word in [0, offset, length] {
            sketch.give(tokens(&[word]));
        }
        sketch.graph.signature.result = ResultType::Array {
            element: I64,
            rank: 1,
        };
        let mut context = sketch.launch(sketch.circuit());
        assert_eq!(context.run(100), Stop::Finished);
        assert_eq!(
            context
                .results()
                .map(|(result, _)| words(&result))
                .map_err(|error| error.code),
            expected
        );
    }
}
