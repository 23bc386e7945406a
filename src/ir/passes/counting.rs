//! Arithmetic on a loop's range, for the passes that lay its iterations out in another way.

use crate::base::value::ScalarType::U64;
use crate::base::value::{Counting, Operation};
use crate::ir::analysis::Interval;
use crate::ir::{Builder, Inst, Loop, Op, Region, Value, Values};

/// A loop's range as iterations numbered from 0, which cannot overflow. Folding makes the usual cases small.
pub struct Numbered {
    pub has_any: Value,
    /// The `u64` number of the last iteration, if there is any.
    pub last: Value,
    lo: Value,
    step: Value,
}

impl Numbered {
    /// Whether the step is negative, and the bounds with the lower first.
    fn ends(builder: &mut Builder, counting: Counting, range: &[Value]) -> [Value; 3] {
        let zero = builder.constant(counting.step_ty, 0);
        let falls = builder.compute(Operation::Lt, &[range[2], zero]);
        [
            falls,
            builder.select(falls, range[1], range[0]),
            builder.select(falls, range[0], range[1]),
        ]
    }

    pub fn has_any(builder: &mut Builder, counting: Counting, range: &[Value]) -> Value {
        let [_, from, to] = Numbered::ends(builder, counting, range);
        builder.compute(
            if counting.inclusive {
                Operation::Le
            } else {
                Operation::Lt
            },
            &[from, to],
        )
    }

    pub fn new(builder: &mut Builder, counting: Counting, range: &[Value]) -> Numbered {
        use Operation::*;
        let (lo, step, has_any) = (
            range[0],
            range[2],
            Numbered::has_any(builder, counting, range),
        );
        let [falls, from, to] = Numbered::ends(builder, counting, range);
        let (from, to, wide_step) = (
            builder.convert(from, U64),
            builder.convert(to, U64),
            builder.convert(step, U64),
        );
        let (span, open_end) = (
            builder.compute(Sub, &[to, from]),
            builder.constant(U64, (!counting.inclusive).into()),
        );
        let (reach, backward) = (
            builder.compute(Sub, &[span, open_end]),
            builder.compute(Neg, &[wide_step]),
        );
        let spacing = builder.select(falls, backward, wide_step);
        Numbered {
            has_any,
            last: builder.compute(Div, &[reach, spacing]),
            lo,
            step,
        }
    }

    /// The counter in the iteration with this number.
    pub fn counter(&self, builder: &mut Builder, number: Value) -> Value {
        let ty = builder.scalar_type(self.lo);
        let (number, step) = (builder.convert(number, ty), builder.convert(self.step, ty));
        let moved = builder.compute(Operation::Mul, &[number, step]);
        builder.compute(Operation::Add, &[self.lo, moved])
    }
}

/// A loop whose step is a constant, and whose bounds can move by `margin` steps either way without overflow.
pub fn roomy_step(inst: &Inst, margin: u32, interval: impl Fn(Value) -> Interval) -> Option<i128> {
    let Op::For(Loop { counting, .. }) = inst.op else {
        return None;
    };
    let (step, most) = interval(inst.args[2]);
    let (lo, limits, reach) = (
        interval(inst.args[0]),
        counting.ty.limits(),
        step * i128::from(margin),
    );
    let fits = |number: i128| limits.0 <= number && number <= limits.1;
    (step == most && step != 0 && reach.abs() < 1 << 31 && fits(lo.0 + reach) && fits(lo.1 + reach))
        .then_some(step)
}

/// Adds a `For` whose body `build` makes from the counter and the state.
pub fn add_loop(
    builder: &mut Builder,
    this: Loop,
    range: [Value; 3],
    state: &[Value],
    build: impl FnOnce(&mut Builder, Value, &[Value]) -> Vec<Value>,
) -> Values {
    let params = builder.values_like(&[&range[..1], state].concat());
    builder.open(params.clone());
    let next = build(builder, params[0], &params[1..]);
    let (body, types) = (builder.close(next), builder.types_of(state));
    builder.add(
        Op::For(this),
        &[&range[..], state].concat(),
        &types,
        vec![body],
    )
}

/// A region with no parameters that `build` fills.
pub fn region(builder: &mut Builder, build: impl FnOnce(&mut Builder) -> Vec<Value>) -> Region {
    builder.open(Vec::new());
    let yields = build(builder);
    builder.close(yields)
}

/// Adds one iteration of `body`, and gives the next state.
pub fn iterate(
    builder: &mut Builder,
    body: &Region,
    counter: Value,
    state: &[Value],
) -> Vec<Value> {
    builder.splice(body, &[&[counter], state].concat(), None)
}

/// `value + amount`, wrapping.
pub fn shifted(builder: &mut Builder, value: Value, amount: i128) -> Value {
    let amount = builder.constant(builder.scalar_type(value), amount as u64);
    builder.compute(Operation::Add, &[value, amount])
}
