//! What source programs cannot show: the limits, and the note about free orders.

use cranelift_entity::EntityRef;

use super::*;
use crate::base::source::File;
use crate::base::value::{Atomic, Counting, Operation, Scalar, ScalarType, Signature};
use crate::ir::{Access, AccessKind, Builder, Function, LoopInfo, Op, Type, Value};

const I64: ScalarType = ScalarType::I64;

fn span() -> Span {
    Span::new(File::new(0), 0, 0)
}

/// A function from `arity` integers to one.
fn function(arity: usize, body: impl FnOnce(&mut Builder, &[Value]) -> Value) -> Function {
    let mut builder = Builder::new(span().into());
    let params: Vec<Value> = (0..arity).map(|_| builder.value(Type::I64)).collect();
    builder.open(params.clone());
    let result = body(&mut builder, &params);
    let body = builder.close(vec![result]);
    builder.finish(String::new(), body)
}

fn evaluate(functions: Vec<Function>, limits: Limits) -> Result<Finished, Stop> {
    let program = Program {
        functions: functions.into_iter().collect(),
        ..Program::default()
    };
    let signature = Signature {
        result: ResultType::Scalar(I64),
        ..Signature::default()
    };
    run(
        &Kernel {
            program,
            entry: Func::new(0),
            signature,
            span: span(),
        },
        Vec::new(),
        &limits,
        1,
    )
    .map(|mut nodes| nodes.remove(0))
}

fn integer(outcome: Result<Finished, Stop>) -> Result<i64, ExceptionKind> {
    match outcome {
        Ok(Finished {
            result: Data::Scalar(Scalar { word, .. }),
            ..
        }) => Ok(word as i64),
        Err(Stop::Exception(exception)) => Err(exception.kind),
        other => panic!("{other:?}"),
    }
}

fn repeat(
    builder: &mut Builder,
    trips: i64,
    parallel: bool,
    state: &[Value],
    body: impl FnOnce(&mut Builder, &[Value]) -> Vec<Value>,
) -> Vec<Value> {
    let args = [
        &[builder.index(0), builder.index(trips), builder.index(1)],
        state,
    ]
    .concat();
    let params = builder.values_like(&args[2..]);
    builder.open(params.clone());
    let yields = body(builder, &params);
    let (region, types) = (builder.close(yields), builder.types_of(state));
    let how = LoopInfo {
        counting: Counting::INDICES,
        parallel,
        copies: None,
    };
    builder
        .add(Op::For(how), &args, &types, vec![region])
        .to_vec()
}

fn array(builder: &mut Builder, length: i64, fill: Value) -> Value {
    let args = [builder.index(length), fill];
    builder.add(
        Op::Alloc {
            element: I64,
            rank: 1,
        },
        &args,
        &[Type::Base, Type::I64],
        Vec::new(),
    )[0]
}

fn access(builder: &mut Builder, kind: AccessKind, shared: bool, args: &[Value]) -> Value {
    builder.simple(
        Op::Access(Access {
            kind,
            element: I64,
            shared,
        }),
        args,
        Type::I64,
    )
}

/// `f(n) = if n == 0 { 0 } else { f(n - 1) }`
fn count_down(from: i64, tail: bool, limits: Limits) -> Result<Finished, Stop> {
    let call = |tail| Op::Call {
        callee: Func::new(1),
        tail,
    };
    let main = function(0, |builder, _| {
        let from = builder.index(from);
        builder.simple(call(false), &[from], Type::I64)
    });
    let down = function(1, |builder, params| {
        let (zero, one) = (builder.index(0), builder.index(1));
        let done = builder.compute(Operation::Eq, &[params[0], zero]);
        builder.open(Vec::new());
        let then = builder.close(vec![zero]);
        builder.open(Vec::new());
        let less = builder.compute(Operation::Sub, &[params[0], one]);
        let rest = builder.simple(call(tail), &[less], Type::I64);
        let otherwise = builder.close(vec![rest]);
        builder.branch(done, then, otherwise)[0]
    });
    evaluate(vec![main, down], limits)
}

#[test]
fn only_recursive_calls_outside_tail_position_use_up_the_stack() {
    assert_eq!(integer(count_down(10_000, false, Limits::default())), Ok(0));
    assert_eq!(
        integer(count_down(10_001, false, Limits::default())),
        Err(ExceptionKind::StackOverflow)
    );
    assert_eq!(
        integer(count_down(1_000_000, true, Limits::default())),
        Ok(0)
    );
}

#[test]
fn an_endless_run_meets_the_step_limit() {
    assert_eq!(
        count_down(
            -1,
            true,
            Limits {
                steps: 100_000,
                ..Limits::default()
            }
        ),
        Err(Stop::StepLimit)
    );
}

#[test]
fn a_loop_may_permute_its_state() {
    let main = function(0, |builder, _| {
        let state = [1, 2, 3].map(|number| builder.index(number));
        repeat(builder, 4, false, &state, |_, params| {
            vec![params[2], params[3], params[1]]
        })[2]
    });
    assert_eq!(integer(evaluate(vec![main], Limits::default())), Ok(1));
}

#[test]
fn only_reachable_arrays_count_against_the_limit() {
    let within = |live_bytes| {
        let main = function(0, |builder, _| {
            let (zero, seven) = (builder.index(0), builder.index(7));
            let kept = array(builder, 100, seven);
            repeat(builder, 1000, false, &[], |builder, params| {
                array(builder, 100, params[0]);
                Vec::new()
            });
            access(builder, AccessKind::Load, false, &[kept, zero])
        });
        integer(evaluate(
            vec![main],
            Limits {
                live_bytes,
                ..Limits::default()
            },
        ))
    };
    assert_eq!(within(1600), Ok(7));
    assert_eq!(within(1599), Err(ExceptionKind::OutOfMemory));
}

#[test]
fn atomics_of_different_iterations_leave_an_order_free() {
    let add_to_one_element = |trips, parallel, shared| {
        let main = function(0, |builder, _| {
            let zero = builder.index(0);
            let total = array(builder, 1, zero);
            repeat(builder, trips, parallel, &[], |builder, params| {
                access(
                    builder,
                    AccessKind::Update(Atomic::Add),
                    shared,
                    &[total, zero, params[0]],
                );
                Vec::new()
            });
            access(builder, AccessKind::Load, false, &[total, zero])
        });
        evaluate(vec![main], Limits::default())
    };
    assert!(add_to_one_element(5, true, true).unwrap().met_free_order);
    assert!(!add_to_one_element(1, true, true).unwrap().met_free_order);
    assert!(!add_to_one_element(5, false, true).unwrap().met_free_order);
    assert_eq!(integer(add_to_one_element(5, true, true)), Ok(10));
    assert_eq!(
        integer(add_to_one_element(5, true, false)),
        Err(ExceptionKind::DataRace)
    );
}
