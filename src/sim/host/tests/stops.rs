//! Exceptions, deadlocks and pauses.

use super::*;
use crate::base::value::Operation::{Add, Div};
use crate::base::value::{Check, ExceptionKind};

fn exception(sketch: &Sketch) -> (Exception, u64) {
    match sketch.stop() {
        (Stop::Exception(exception), counters) => (exception, counters.cycles),
        (other, _) => panic!("{other:?} is no exception"),
    }
}

fn deadlock(sketch: &Sketch) -> (Deadlock, u64) {
    match sketch.stop() {
        (Stop::Deadlock(deadlock), counters) => (deadlock, counters.cycles),
        (other, _) => panic!("{other:?} is no deadlock"),
    }
}

#[test]
fn the_fabric_runs_on_after_a_fault_until_it_backs_up() {
    let mut sketch = Sketch::new();
    let range = sketch.range(1000);
    let quotient = sketch.apply(Div, constant(7), value(range));
    let (exception, cycles) = exception(&sketch);
    assert_eq!(
        (exception.kind, exception.node, exception.cycle),
        (ExceptionKind::DivideByZero, quotient, 1)
    );
    assert_eq!(
        (exception.message.as_str(), exception.operands),
        ("7 is divided by zero", vec![7, 0])
    );
    assert_eq!(cycles, 4);
}

#[test]
fn the_drain_has_an_end() {
    let mut sketch = Sketch::new();
    sketch.range(i64::MAX);
    sketch.apply(Div, tokens(&[1]), constant(0));
    assert_eq!(exception(&sketch).1, 1 + 10_000);
}

#[test]
fn a_failed_assert_is_reported_before_an_earlier_fault() {
    let mut sketch = Sketch::new();
    sketch.apply(Div, tokens(&[1]), constant(0));
    let late = sketch.apply(Div, tokens(&[0]), constant(1));
    let check = sketch.add(
        Operator::Check(Check::ASSERT, Width::Bit),
        [value(late), constant(0)],
    );
    sketch.graph.nodes[check].debug.note = Some("too late".to_owned());
    let (exception, _) = exception(&sketch);
    assert_eq!(
        (exception.message.as_str(), exception.cycle),
        ("too late", 16)
    );
}

#[test]
fn a_zero_step_raises() {
    let mut sketch = Sketch::new();
    sketch.add(
        Operator::Seq(Counting::INDICES),
        [constant(0), constant(5), tokens(&[0]), UNUSED],
    );
    assert_eq!(
        exception(&sketch).0.message,
        "the step of this loop is zero"
    );
}

#[test]
fn stray_accesses_raise() {
    for (base, length, index, kind, message) in [
        (
            0,
            constant(2),
            -1,
            ExceptionKind::OutOfBounds,
            "index -1 is outside the array, whose length is 2",
        ),
        (
            0,
            UNUSED,
            2,
            ExceptionKind::MemoryFault,
            "the address 16 is outside the context's memory",
        ),
        (
            4,
            UNUSED,
            0,
            ExceptionKind::MemoryFault,
            "the address 4 is not aligned for `i64`",
        ),
    ] {
        let mut sketch = Sketch::new();
        sketch.array(&[0, 0]);
        sketch.add(
            access(MemoryKind::Load, I64),
            [constant(base), length, UNUSED, tokens(&[index])],
        );
        let (exception, _) = exception(&sketch);
        assert_eq!(
            (exception.kind, exception.message.as_str()),
            (kind, message)
        );
    }
}

#[test]
fn a_deadlock_names_the_cycle_of_waits() {
    let mut sketch = Sketch::new();
    let first = sketch.apply(Add, tokens(&[1]), value(Node::from_u32(1)));
    let second = sketch.apply(Add, value(first), constant(1));
    sketch.give(value(second));
    let (deadlock, cycles) = deadlock(&sketch);
    let expected = "`result.0` (n2) has not arrived
  `result.0` (n2) waits for a token at `value` from `add.i64` (n1)
  `add.i64` (n1) waits for a token at `a` from `add.i64` (n0)
  `add.i64` (n0) waits for a token at `b` from `add.i64` (n1)";
    assert_eq!(
        (deadlock.to_string().as_str(), deadlock.cycle_from, cycles),
        (expected, Some(1), 0)
    );
}

#[test]
fn a_full_channel_can_close_the_cycle() {
    let mut sketch = Sketch::new();
    let range = sketch.range(10);
    let sum = sketch.add(
        Operator::Reduce(Add.on(I64)),
        [output(range, 1), constant(0), constant(1)],
    );
    let late = sketch.apply(Add, value(range), value(sum));
    sketch.give(value(late));
    let (deadlock, _) = deadlock(&sketch);
    assert_eq!(
        deadlock.chain.last().unwrap().message,
        "`seq.i64` (n0) waits for room at `a` of `add.i64` (n2)"
    );
    assert_eq!(deadlock.cycle_from, Some(1));
}

#[test]
fn only_the_tokens_that_arm_a_loop_may_be_left() {
    let mut sketch = Sketch::new();
    let armed = Input::Channel {
        from: Some(Output {
            node: Node::from_u32(0),
            port: 0,
        }),
        first: vec![Word::Const(0)],
    };
    sketch.apply(Add, tokens(&[1, 2]), armed);
    assert_eq!(sketch.finish().counters.cycles, 2);

    sketch.give(tokens(&[1, 2]));
    assert_eq!(
        deadlock(&sketch).0.reason,
        "a token is left at `value` of `result.0` (n1)"
    );
}

#[test]
fn a_run_is_finished_from_its_last_cycle_on() {
    let mut sketch = Sketch::cached();
    let base = sketch.array(&[3]);
    let load = sketch.load(&base, tokens(&[0]));
    sketch.give(value(load));
    let mut context = sketch.launch(sketch.circuit());
    for cycle in 0..65 {
        assert_eq!(
            (context.run(cycle), context.counters().cycles),
            (Stop::Paused, cycle)
        );
    }
    assert_eq!(
        context.results().map_err(|error| error.code),
        Err("run-not-finished")
    );
    for cycle in [65, 0, u64::MAX] {
        assert_eq!(
            (context.run(cycle), context.counters().cycles),
            (Stop::Finished, 65)
        );
    }
}
