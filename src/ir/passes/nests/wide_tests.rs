//! Makes a branch's narrow test of a counter compare in `i64`, so that versioning can make its
//! [guesses](super::guesses) at both sides, and then read the test.
//!
//! ```text
//! if i as i32 + 1 < n { … }    =>    if (i as i32 + 1) as i64 < n as i64 { … }
//! ```
//!
//! Always legal, and it costs nothing, since widening changes no word.

use crate::base::value::Operation::{Add, Convert, Sub};
use crate::base::value::ScalarType::I64;
use crate::ir::analysis::Definitions;
use crate::ir::rewrite::{Rewrite, rewrite};
use crate::ir::{Binary, Function, Value};

pub fn widen_tests_of_counters(function: &mut Function) {
    let definitions = Definitions::of(&function.body);
    let mut counters = Vec::new();
    function
        .body
        .visit(&mut |inst| counters.extend(inst.as_for().map(|it| it.counter())));
    let is_narrowed_counter = |value: Value| {
        let conversion = definitions
            .unary(value)
            .filter(|(op, _)| matches!(op.operation, Convert(_)));
        conversion.is_some_and(|(_, wide)| counters.contains(&wide))
    };
    let is_near_counter = |value: Value| {
        let sum = definitions
            .binary(value)
            .filter(|it| matches!(it.op.operation, Add | Sub));
        sum.is_some_and(|it| {
            is_narrowed_counter(it.left) && definitions.constant(it.right).is_some()
        })
    };
    rewrite(function, |builder, inst| match inst.as_binary() {
        Some(Binary { op, left, right })
            if op.operation.is_comparison()
                && op.ty.is_integer()
                && op.ty.bits() < 64
                && (is_near_counter(left) || is_near_counter(right)) =>
        {
            let operands = [left, right].map(|it| builder.convert(it, I64));
            Rewrite::Replace(vec![builder.compute(op.operation, &operands)])
        }
        _ => Rewrite::Keep(inst),
    });
}
