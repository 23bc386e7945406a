//! Generates the arrays that `zeros:SHAPE` and `random:SHAPE:SEED` stand for.
//!
//! The manual promises the exact values of `random:`, so that other tools can reproduce them.

use super::allocate;
use super::expected::Expected;
use super::message::within;
use crate::base::source::{Diagnostic, quote};
use crate::base::value::parse::parse_scalar;
use crate::base::value::{Array, ScalarType};

/// Random integers are below this, so that they fit every integer type.
const RANDOM_INTEGER_LIMIT: u64 = 100;

/// `shape` is text such as `64x64`.
pub fn zeros(shape: &str, expected: Expected) -> Result<Array, Diagnostic> {
    allocate::zeros(expected.element, parse_shape(shape, expected)?)
}

/// `text` is `SHAPE` or `SHAPE:SEED`.
pub fn random(text: &str, default_seed: u64, expected: Expected) -> Result<Array, Diagnostic> {
    let (shape, seed) = match text.split_once(':') {
        Some((shape, seed)) => (shape, parse_seed(seed)?),
        None => (text, default_seed),
    };
    let mut generator = SplitMix64 { state: seed };
    allocate::from_fn(expected.element, parse_shape(shape, expected)?, |_| {
        Ok(random_word(expected.element, generator.next_bits()))
    })
}

/// Makes a value from 64 random bits. A float is uniform in [0, 1): it takes as many of the top
/// bits as its significand holds, so the conversion and the division are both exact.
fn random_word(ty: ScalarType, bits: u64) -> u64 {
    let fraction = |digits: u32| (bits >> (64 - digits)) as f64 / (1u64 << digits) as f64;
    match ty {
        ScalarType::Bool => bits & 1,
        ScalarType::F32 => ty.float_word(fraction(f32::MANTISSA_DIGITS)),
        ScalarType::F64 => ty.float_word(fraction(f64::MANTISSA_DIGITS)),
        _ => bits % RANDOM_INTEGER_LIMIT,
    }
}

/// The SplitMix64 generator: a counter with a fixed odd step, and a hash of each count.
struct SplitMix64 {
    state: u64,
}

impl SplitMix64 {
    fn next_bits(&mut self) -> u64 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mut bits = self.state;
        bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        bits ^ (bits >> 31)
    }
}

fn parse_seed(text: &str) -> Result<u64, Diagnostic> {
    parse_scalar(text, ScalarType::U64).map_err(|problem| within("the seed", problem))
}

fn parse_shape(text: &str, expected: Expected) -> Result<Vec<u64>, Diagnostic> {
    let lengths = text
        .split(['x', 'X', '×'])
        .map(|length| parse_scalar(length, ScalarType::U64));
    let shape: Vec<u64> = lengths.collect::<Result<_, _>>().map_err(|problem| {
        let message = format!("{} is not a shape: {}", quote(text), problem.message);
        Diagnostic::error("bad-shape", message).help("write a shape as `100` or `64x64`")
    })?;
    if shape.len() != expected.rank {
        return Err(expected.wrong_rank(&format!("an array of rank {}", shape.len())));
    }
    Ok(shape)
}
