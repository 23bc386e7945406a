//! The arrays that `zeros:` and `random:` stand for.

use super::{Wanted, allocate, quote, within};
use crate::base::source::Diagnostic;
use crate::base::value::parse::parse_scalar;
use crate::base::value::{Array, ScalarType};

/// `shape` is as in `64x64`.
pub fn zeros(shape: &str, wanted: Wanted) -> Result<Array, Diagnostic> {
    allocate::zeros(wanted.element, parse_shape(shape, wanted)?)
}

/// `recipe` is a shape, and perhaps `:` and a seed.
pub fn random(recipe: &str, default_seed: u64, wanted: Wanted) -> Result<Array, Diagnostic> {
    let (shape, mut state) = match recipe.split_once(':') {
        Some((shape, seed)) => (
            shape,
            parse_scalar(seed, ScalarType::U64).map_err(|why| within("the seed", why))?,
        ),
        None => (recipe, default_seed),
    };
    allocate::tabulate(wanted.element, parse_shape(shape, wanted)?, |_| {
        let bits = split_mix(&mut state);
        Ok(match wanted.element {
            ScalarType::Bool => bits & 1,
            ScalarType::F64 => ((bits >> 11) as f64 / (1u64 << 53) as f64).to_bits(),
            ScalarType::F32 => u64::from(((bits >> 40) as f32 / (1 << 24) as f32).to_bits()),
            _ => bits % 100,
        })
    })
}

/// The next output of SplitMix64.
fn split_mix(state: &mut u64) -> u64 {
    *state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let bits = (*state ^ *state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

fn parse_shape(text: &str, wanted: Wanted) -> Result<Vec<u64>, Diagnostic> {
    let lengths = text
        .split(['x', 'X', '×'])
        .map(|length| parse_scalar(length, ScalarType::U64));
    let shape: Vec<u64> = lengths.collect::<Result<_, _>>().map_err(|why| {
        let message = format!("{} is not a shape: {}", quote(text), why.message);
        Diagnostic::error("bad-shape", message).help("write a shape as `100` or `64x64`")
    })?;
    if shape.len() != wanted.rank {
        return Err(wanted.refuse(&format!("an array of rank {}", shape.len())));
    }
    Ok(shape)
}
