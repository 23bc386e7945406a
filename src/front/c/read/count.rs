//! Evaluates the count in a pragma, such as the `(2 * 4)` that a macro has left after `unroll`.

use lang_c::ast::{BinaryOperator, Constant, Expression, ExternalDeclaration, IntegerBase};
use lang_c::driver::{Config, parse_preprocessed};

/// This keeps the parser's recursion shallow.
const MAX_WORDS: usize = 200;

/// Returns `None` unless the words are arithmetic on integer literals, with a result that fits.
pub fn evaluate_count(words: &[&str]) -> Option<u32> {
    if words.len() > MAX_WORDS {
        return None;
    }
    let text = format!("_Static_assert({}, \"\");", words.join(" "));
    let parsed = parse_preprocessed(&Config::with_gcc(), text).ok()?;
    match &parsed.unit.0.first()?.node {
        ExternalDeclaration::StaticAssert(it) => {
            evaluate(&it.node.expression.node)?.try_into().ok()
        }
        _ => None,
    }
}

fn evaluate(expression: &Expression) -> Option<i64> {
    match expression {
        Expression::Constant(constant) => {
            let Constant::Integer(integer) = &constant.node else {
                return None;
            };
            let radix = match integer.base {
                IntegerBase::Binary => 2,
                IntegerBase::Octal => 8,
                IntegerBase::Decimal => 10,
                IntegerBase::Hexadecimal => 16,
            };
            i64::from_str_radix(&integer.number, radix).ok()
        }
        Expression::BinaryOperator(binary) => {
            let left = evaluate(&binary.node.lhs.node)?;
            let right = evaluate(&binary.node.rhs.node)?;
            match binary.node.operator.node {
                BinaryOperator::Plus => left.checked_add(right),
                BinaryOperator::Minus => left.checked_sub(right),
                BinaryOperator::Multiply => left.checked_mul(right),
                BinaryOperator::Divide => left.checked_div(right),
                BinaryOperator::Modulo => left.checked_rem(right),
                BinaryOperator::ShiftLeft => left.checked_shl(right.try_into().ok()?),
                BinaryOperator::ShiftRight => left.checked_shr(right.try_into().ok()?),
                _ => None,
            }
        }
        _ => None,
    }
}
