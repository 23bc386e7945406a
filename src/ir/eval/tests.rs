//! Tests of what a source program cannot show: the limits, and the flag for unordered atomics.

use cranelift_entity::EntityRef;

use super::{Finished, Limits, Stop, run};
use crate::base::source::{File, Span};
use crate::base::value::{
    Atomic, Counting, Data, ExceptionKind, Operation, ResultType, ScalarType, Signature,
};
use crate::ir::{
    Access, AccessKind, Address, Builder, Func, Function, Kernel, LoopInfo, LoopRange, Op, Program,
    Type, Value,
};

const I64: ScalarType = ScalarType::I64;

const SEQUENTIAL: LoopInfo = LoopInfo {
    counting: Counting::INDICES,
    parallel: false,
    copies: None,
    weight: Some(1),
};
const PARALLEL: LoopInfo = LoopInfo {
    parallel: true,
    ..SEQUENTIAL
};

/// Calls of the program's second function.
fn plain_call() -> Op {
    let callee = Func::new(1);
    Op::Call {
        callee,
        tail: false,
        name: None,
    }
}

fn tail_call() -> Op {
    let callee = Func::new(1);
    Op::Call {
        callee,
        tail: true,
        name: None,
    }
}

fn span() -> Span {
    Span::new(File::new(0), 0, 0)
}

/// Builds a function from `arity` integers to one.
fn function(arity: usize, body: impl FnOnce(&mut Builder, &[Value]) -> Value) -> Function {
    let mut builder = Builder::new(span().into());
    let params: Vec<Value> = (0..arity).map(|_| builder.value(Type::I64)).collect();
    builder.open(params.clone());
    let result = body(&mut builder, &params);
    let body = builder.close(vec![result]);
    builder.finish(String::new(), body)
}

/// Runs the first of the functions, on one node.
fn evaluate(functions: Vec<Function>, limits: Limits) -> Result<Finished, Stop> {
    let kernel = Kernel {
        program: Program {
            functions: functions.into_iter().collect(),
            ..Program::default()
        },
        entry: Func::new(0),
        signature: Signature {
            result: ResultType::Scalar(I64),
            ..Signature::default()
        },
        span: span(),
    };
    let mut nodes = run(&kernel, Vec::new(), &limits, 1, &mut super::unwatched)?;
    Ok(nodes.remove(0))
}

fn integer(outcome: Result<Finished, Stop>) -> Result<i64, ExceptionKind> {
    match outcome.map(|finished| finished.result) {
        Ok(Data::Scalar(scalar)) => Ok(scalar.word as i64),
        Err(Stop::Exception(exception)) => Err(exception.kind),
        other => panic!("{other:?}"),
    }
}

fn zero_to(builder: &mut Builder, end: i64) -> LoopRange {
    LoopRange {
        start: builder.index(0),
        end: builder.index(end),
        step: builder.index(1),
    }
}

/// Allocates an array, and returns the address of its first element.
fn new_array(builder: &mut Builder, length: i64, fill: Value) -> Address {
    let op = Op::Alloc {
        element: I64,
        rank: 1,
    };
    let args = [builder.index(length), fill];
    let results = builder.add(op, &args, &[Type::Base, Type::I64], Vec::new());
    Address {
        base: results[0],
        index: results[1],
    }
}

/// Evaluates `f(from)`, where `f(n) = if n == 0 { 0 } else { f(n - 1) }`.
fn count_down(from: i64, recursive_call: Op, limits: Limits) -> Result<Finished, Stop> {
    let main = function(0, |builder, _| {
        let from = builder.index(from);
        builder.simple(plain_call(), &[from], Type::I64)
    });
    let f = function(1, |builder, params| {
        let n = params[0];
        let is_zero = builder.compute_with(Operation::Eq, n, 0);
        let then_arm = builder.region(|builder| vec![builder.index(0)]);
        let else_arm = builder.region(|builder| {
            let less = builder.offset(n, -1);
            vec![builder.simple(recursive_call, &[less], Type::I64)]
        });
        builder.branch(is_zero, then_arm, else_arm)[0]
    });
    evaluate(vec![main, f], limits)
}

#[test]
fn only_recursive_calls_outside_tail_position_use_up_the_stack() {
    let from = |from, call| integer(count_down(from, call, Limits::default()));
    assert_eq!(from(10_000, plain_call()), Ok(0));
    assert_eq!(
        from(10_001, plain_call()),
        Err(ExceptionKind::StackOverflow)
    );
    assert_eq!(from(1_000_000, tail_call()), Ok(0));
}

#[test]
fn an_endless_run_meets_the_step_limit() {
    let limits = Limits {
        steps: 100_000,
        ..Limits::default()
    };
    assert_eq!(count_down(-1, tail_call(), limits), Err(Stop::StepLimit));
}

#[test]
fn a_loop_may_permute_its_state() {
    let main = function(0, |builder, _| {
        let first_state = [1, 2, 3].map(|number| builder.index(number));
        let range = zero_to(builder, 4);
        let last_state = builder.for_loop(SEQUENTIAL, range, &first_state, |_, _, state| {
            vec![state[1], state[2], state[0]]
        });
        last_state[2]
    });
    assert_eq!(integer(evaluate(vec![main], Limits::default())), Ok(1));
}

#[test]
fn only_reachable_arrays_count_against_the_limit() {
    // Two arrays of 800 bytes are reachable at once: the kept one, and the iteration's own.
    let within = |live_bytes| {
        let main = function(0, |builder, _| {
            let seven = builder.index(7);
            let kept = new_array(builder, 100, seven);
            let range = zero_to(builder, 1000);
            builder.for_loop(SEQUENTIAL, range, &[], |builder, counter, _| {
                new_array(builder, 100, counter);
                Vec::new()
            });
            builder.load(kept, Type::I64)
        });
        let limits = Limits {
            live_bytes,
            ..Limits::default()
        };
        integer(evaluate(vec![main], limits))
    };
    assert_eq!(within(1600), Ok(7));
    assert_eq!(within(1599), Err(ExceptionKind::OutOfMemory));
}

/// Evaluates a loop that uses `update` to add each of `0..end` to one element.
fn add_to_one_element(end: i64, info: LoopInfo, update: Access) -> Result<Finished, Stop> {
    let main = function(0, |builder, _| {
        let zero = builder.index(0);
        let total = new_array(builder, 1, zero);
        let range = zero_to(builder, end);
        builder.for_loop(info, range, &[], |builder, counter, _| {
            let args = [total.base, total.index, counter];
            builder.simple(Op::Access(update), &args, Type::I64);
            Vec::new()
        });
        builder.load(total, Type::I64)
    });
    evaluate(vec![main], Limits::default())
}

#[test]
fn atomics_of_different_iterations_are_unordered_but_do_not_race() {
    let plain = Access::plain(AccessKind::Update(Atomic::Add), I64);
    let atomic = Access {
        shared: true,
        ..plain
    };
    let is_unordered = |end, info| {
        let finished = add_to_one_element(end, info, atomic).unwrap();
        finished.has_unordered_atomics
    };
    assert!(is_unordered(5, PARALLEL));
    assert!(!is_unordered(1, PARALLEL));
    assert!(!is_unordered(5, SEQUENTIAL));
    assert_eq!(integer(add_to_one_element(5, PARALLEL, atomic)), Ok(10));
    assert_eq!(
        integer(add_to_one_element(5, PARALLEL, plain)),
        Err(ExceptionKind::DataRace)
    );
}
