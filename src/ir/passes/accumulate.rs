//! Reshapes loop state into accumulations, `state = state OP value`, which one `reduce` does.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use crate::base::value::{Operation, ScalarOp, ScalarType};
use crate::ir::analysis::Definitions;
use crate::ir::walk::{State, keep, rewrite};
use crate::ir::{Builder, Function, Inst, Op, Type, Value};

/// The word that changes nothing as the second operand.
pub fn identity(op: ScalarOp) -> Option<u64> {
    use Operation::*;
    Some(match (op.operation, op.ty.is_float()) {
        (Add, true) => op.ty.float_word(-0.0),
        (Mul, true) => op.ty.float_word(1.0),
        (Sub, _) | (Add | Or | Xor, false) => 0,
        (Mul, false) => 1,
        (And, false) => op.ty.wrap(u64::MAX),
        (Min, false) => op.ty.limits().1 as u64,
        (Max, false) => op.ty.limits().0 as u64,
        _ => return None,
    })
}

/// Whether its operands may be regrouped and swapped.
pub fn is_associative(op: ScalarOp, fast_math: bool) -> bool {
    use Operation::*;
    match op.operation {
        Add | Mul => fast_math || !op.ty.is_float(),
        operation => matches!(operation, Min | Max | And | Or | Xor),
    }
}

/// The operation and the other operand, if `value` is `state OP operand`.
pub fn update_of(
    definitions: &Definitions,
    value: Value,
    state: Value,
) -> Option<(ScalarOp, Value)> {
    let (Op::Scalar(op), &[a, b]) = definitions.get(value)? else {
        return None;
    };
    let commutes = is_associative(op, true);
    match (a == state, b == state) {
        (true, false) if commutes || op.operation == Operation::Sub => Some((op, b)),
        (false, true) if commutes => Some((op, a)),
        _ => None,
    }
}

/// The operation that joins partial results, if a part of a loop's state does nothing but accumulate in any order.
/// `exits` is how often a `While` gives it as a result.
pub fn joiner(
    state: State,
    exits: u32,
    definitions: &Definitions,
    uses: &SecondaryMap<Value, u32>,
    fast_math: bool,
) -> Option<ScalarOp> {
    let (op, _) = update_of(definitions, state.next, state.param)?;
    let op = if op.operation == Operation::Sub {
        Operation::Add.on(op.ty)
    } else {
        op
    };
    let is_alone = uses[state.param] == 1 + exits && uses[state.next] == 1;
    (is_alone && is_associative(op, fast_math) && identity(op).is_some()).then_some(op)
}

/// `if c { state OP x } else { state }` becomes `state OP if c { x } else { identity }`.
pub fn unconditional_updates(function: &mut Function) {
    let (mut definitions, uses) = (Definitions::of(&function.body), function.body.use_counts());
    // Even adding -0.0 makes a NaN canonical, so a float must be one that only arithmetic has touched.
    let (mut states, mut plain_floats): (FxHashSet<Value>, Vec<(Value, Value)>) =
        Default::default();
    function.body.visit(&mut |inst| {
        for state in inst.states() {
            states.insert(state.param);
            if let (Type::Scalar(ty @ (ScalarType::F32 | ScalarType::F64)), Some(word)) = (
                function.types[state.param],
                definitions.constant(state.first),
            ) {
                plain_floats
                    .extend((!ty.float(word).is_nan()).then_some((state.param, state.next)));
            }
        }
    });
    rewrite(function, &mut |builder, inst| {
        let (Op::Select, &[condition, a, b]) = (inst.op, &inst.args[..]) else {
            return keep(builder, inst);
        };
        let found = [(a, b), (b, a)].into_iter().find_map(|(changed, state)| {
            let (op, operand) = update_of(&definitions, changed, state)
                .filter(|_| states.contains(&state) && uses[changed] <= 1)?;
            let is_exact = !op.ty.is_float() || plain_floats.contains(&(state, inst.results[0]));
            Some((op, state, operand, identity(op).filter(|_| is_exact)?))
        });
        let Some((op, state, operand, identity)) = found else {
            definitions.record(&inst);
            return keep(builder, inst);
        };
        let identity = builder.constant(op.ty, identity);
        let operand = if state == b {
            builder.select(condition, operand, identity)
        } else {
            builder.select(condition, identity, operand)
        };
        let inst = Inst {
            op: Op::Scalar(op),
            args: [state, operand][..].into(),
            ..inst
        };
        definitions.record(&inst);
        keep(builder, inst)
    });
}

/// An inner loop that goes on with an outer loop's sum starts its own, so that it need not wait for the last.
pub fn restart_inner_sums(function: &mut Function, fast_math: bool) {
    let (mut definitions, uses) = (Definitions::of(&function.body), function.body.use_counts());
    let mut states: FxHashSet<Value> = FxHashSet::default();
    function
        .body
        .visit(&mut |inst| states.extend(inst.states().map(|state| state.param)));
    rewrite(function, &mut |builder, mut inst| {
        let mut joins: Vec<Inst> = Vec::new();
        for (part, state) in inst
            .states()
            .enumerate()
            .filter(|(_, state)| states.contains(&state.first))
            .collect::<Vec<_>>()
        {
            let (argument, result) = match inst.op {
                Op::While => (
                    part,
                    inst.regions[0].yields[1..]
                        .iter()
                        .position(|&exit| exit == state.param),
                ),
                _ => (3 + part, Some(part)),
            };
            if let Some((result, op)) = result.zip(joiner(
                state,
                u32::from(inst.op == Op::While),
                &definitions,
                &uses,
                fast_math,
            )) {
                joins.push(restart(builder, &mut inst, argument, result, op));
            }
        }
        builder.push(inst);
        for join in joins {
            definitions.record(&join);
            builder.push(join);
        }
        None
    });
}

/// Starts a part of the state from the identity, and gives the instruction that adds its first value back.
fn restart(
    builder: &mut Builder,
    inst: &mut Inst,
    argument: usize,
    result: usize,
    op: ScalarOp,
) -> Inst {
    let (start, partial) = (
        builder.constant(op.ty, identity(op).expect("a joiner has one")),
        builder.value(Type::Scalar(op.ty)),
    );
    let first = std::mem::replace(&mut inst.args[argument], start);
    let whole = std::mem::replace(&mut inst.results[result], partial);
    Inst {
        op: Op::Scalar(op),
        args: [first, partial][..].into(),
        results: [whole][..].into(),
        regions: Vec::new(),
        origin: inst.origin,
    }
}
