//! The rules of `ahead`, `cursor` and `dispatch`, as data.
//!
//! They must agree with `interpreter::run_ahead_rules`. `live::Registers` says what each register
//! holds. An operator at rest has stale registers, so its first case sets all that it uses.

use super::Activation::Active;
use super::Register::{Left, Next, Step};
use super::{Case, Formula, Register, Rule, Source, binary, input};
use crate::base::value::{Operation, ScalarType};
use crate::machine::operator::{ahead_port, cursor_port, dispatch_port};

fn number(number: impl Into<u64>) -> Formula {
    Formula::Copy(Source::Number(number.into()))
}

fn apply(operation: Operation, register: Register, number: u64) -> Formula {
    let op = operation.on(ScalarType::U64);
    binary(op, Source::Register(register), Source::Number(number))
}

pub fn ahead_at_rest(least: u8) -> Rule {
    use ahead_port::{GO, START};
    let start = Case::taking(&[START])
        .send(GO, number(true))
        .set(Next, number(0u8))
        .set(Left, number(least - 1));
    Rule::Always(start.becoming(Active))
}

/// `growth` is how much the lead may grow by.
pub fn ahead_under_way(growth: u8) -> Rule {
    use ahead_port::{GO, TEST};
    let untested = Case::default()
        .send(GO, number(true))
        .set(Left, apply(Operation::Sub, Left, 1));
    let tested = Case::taking(&[TEST])
        .send(GO, number(true))
        .set(Left, apply(Operation::And, Next, 1))
        .set(
            Next,
            Formula::CountUp(Source::Register(Next), 2 * u64::from(growth)),
        );
    let on_test = Rule::Branch {
        control: Source::Input(TEST),
        if_false: Case::taking(&[TEST]).send(GO, number(false)).into(),
        if_true: tested.becoming(Active).into(),
    };
    Rule::Branch {
        control: Source::Register(Left),
        if_false: on_test.into(),
        if_true: untested.becoming(Active).into(),
    }
}

pub fn cursor_at_rest(depth: u8) -> Rule {
    use cursor_port::{FETCH, GO};
    let start = Case::default()
        .look_at(GO)
        .send(FETCH, number(true))
        .set(Next, number(0u8))
        .set(Step, number(0u8))
        .set(Left, number(depth - 1));
    Rule::Always(start.becoming(Active))
}

pub fn cursor_under_way(depth: u8) -> Rule {
    use cursor_port::{ADVANCE, FETCH, GO, OUT, VALUE};
    let one_less = apply(Operation::Sub, Left, 1);
    let end = |takes: &[usize]| {
        Case::taking(takes)
            .send(FETCH, number(false))
            .set(Next, number(1u8))
            .set(Step, number(0u8))
            .set(Left, number(depth - 1))
            .becoming(Active)
    };
    let advance = |takes: &[usize]| {
        Case::taking(takes)
            .send(OUT, input(VALUE))
            .send(FETCH, number(true))
            .set(Next, input(VALUE))
            .becoming(Active)
    };
    let stay = Case::taking(&[GO, ADVANCE]).send(OUT, Formula::Copy(Source::Register(Next)));

    let first_iteration = Rule::Branch {
        control: Source::Input(GO),
        if_false: end(&[GO]).into(),
        if_true: advance(&[GO, VALUE]).set(Step, number(1u8)).into(),
    };
    let fetch = Case::default()
        .send(FETCH, number(true))
        .set(Left, one_less);
    let fetching = Rule::Branch {
        control: Source::Register(Left),
        if_false: first_iteration.into(),
        if_true: fetch.becoming(Active).into(),
    };
    let later_iteration = Rule::Branch {
        control: Source::Input(ADVANCE),
        if_false: stay.becoming(Active).into(),
        if_true: advance(&[GO, ADVANCE, VALUE]).into(),
    };
    let reading = Rule::Branch {
        control: Source::Input(GO),
        if_false: end(&[GO, ADVANCE]).into(),
        if_true: later_iteration.into(),
    };
    let drop = Case::taking(&[VALUE]);
    let dropping = Rule::Branch {
        control: Source::Register(Left),
        if_false: drop.clone().into(),
        if_true: drop.set(Left, one_less).becoming(Active).into(),
    };
    let outside_the_loop = Rule::Branch {
        control: Source::Register(Next),
        if_false: fetching.into(),
        if_true: dropping.into(),
    };
    Rule::Branch {
        control: Source::Register(Step),
        if_false: outside_the_loop.into(),
        if_true: reading.into(),
    }
}

/// Returns a firing of `dispatch` that sends a thread into the loop.
fn visit(takes: &[usize], again: bool) -> Case {
    use dispatch_port::{AGAIN, GO};
    Case::taking(takes)
        .send(AGAIN, number(again))
        .send(GO, number(true))
        .becoming(Active)
}

pub fn dispatch_at_rest(threads: u8) -> Rule {
    use dispatch_port::{GO, TASK};
    let first_thread = visit(&[TASK], false)
        .set(Next, number(0u8))
        .set(Step, number(false))
        .set(Left, number(threads - 1));
    Rule::Branch {
        control: Source::Input(TASK),
        if_false: Case::taking(&[TASK]).send(GO, number(false)).into(),
        if_true: first_thread.into(),
    }
}

pub fn dispatch_under_way() -> Rule {
    use dispatch_port::{GO, TASK, TEST};
    let close = |takes: &[usize]| Case::taking(takes).set(Step, number(true)).becoming(Active);
    // A thread ends, and no other takes its place.
    let retire = |takes: &[usize]| Rule::Branch {
        control: Source::Register(Next),
        if_false: Case::taking(takes).send(GO, number(false)).into(),
        if_true: close(takes)
            .set(Next, apply(Operation::Sub, Next, 1))
            .into(),
    };
    let one_more_thread = visit(&[TASK], false)
        .set(Next, apply(Operation::Add, Next, 1))
        .set(Left, apply(Operation::Sub, Left, 1));
    let filling = Rule::Branch {
        control: Source::Input(TASK),
        if_false: close(&[TASK]).set(Left, number(0u8)).into(),
        if_true: one_more_thread.into(),
    };
    let replacing = Rule::Branch {
        control: Source::Input(TASK),
        if_false: retire(&[TEST, TASK]).into(),
        if_true: visit(&[TEST, TASK], false).into(),
    };
    let ending = Rule::Branch {
        control: Source::Register(Step),
        if_false: replacing.into(),
        if_true: retire(&[TEST]).into(),
    };
    let testing = Rule::Branch {
        control: Source::Input(TEST),
        if_false: ending.into(),
        if_true: visit(&[TEST], true).into(),
    };
    Rule::Branch {
        control: Source::Register(Left),
        if_false: testing.into(),
        if_true: filling.into(),
    }
}
