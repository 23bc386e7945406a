//! Values as JSON, written straight from their bytes.

use serde::{Serialize, Serializer};

use crate::base::value::{Array, Data, ScalarType};

/// An array with no elements may claim 2^40 rows, each of which would take a `[]`.
const MOST_EMPTY_LISTS: u64 = 1 << 20;

/// `()` is `null`, and tuples and arrays are lists. An `f32` is written as the `f64` of the same value, so
/// that it reads back exactly as either type.
pub struct Json<'a>(pub &'a Data);

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Data::Scalar(scalar) => serialize_word(scalar.ty, scalar.word, out),
            Data::Array(array)
                if array.bytes.is_empty() && array.innermost_items() > MOST_EMPTY_LISTS =>
            {
                out.collect_seq([(); 0])
            }
            Data::Array(array) => Slice {
                array,
                axis: 0,
                position: 0,
            }
            .serialize(out),
            Data::Tuple(parts) if parts.is_empty() => out.serialize_unit(),
            Data::Tuple(parts) => out.collect_seq(parts.iter().map(Json)),
        }
    }
}

/// What is left of an array after `axis` indices. `position` counts such slices in row-major order.
struct Slice<'a> {
    array: &'a Array,
    axis: usize,
    position: u64,
}

impl Serialize for Slice<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let Slice {
            array,
            axis,
            position,
        } = *self;
        let Some(&length) = array.shape.get(axis) else {
            return serialize_word(array.element, array.word(position as usize), out);
        };
        out.collect_seq((0..length).map(|index| Slice {
            array,
            axis: axis + 1,
            position: position * length + index,
        }))
    }
}

fn serialize_word<S: Serializer>(ty: ScalarType, word: u64, out: S) -> Result<S::Ok, S::Error> {
    match ty {
        ScalarType::Bool => out.serialize_bool(word != 0),
        ScalarType::F32 | ScalarType::F64 => match ty.float(word) {
            number if number.is_finite() => out.serialize_f64(number),
            number if number.is_nan() => out.serialize_str("nan"),
            number => out.serialize_str(if number > 0.0 { "inf" } else { "-inf" }),
        },
        _ if ty.is_signed() => out.serialize_i64(word as i64),
        _ => out.serialize_u64(word),
    }
}
