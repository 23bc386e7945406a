//! Serialises values as JSON, straight from their bytes and with no tree in between.

use serde::{Serialize, Serializer};

use crate::base::value::{Array, Data, ScalarType};

/// An array with no elements may still have 2^40 rows, and each would be written as `[]`. Above
/// this many empty lists, the whole array is written as one `[]`.
const MAX_EMPTY_LISTS: u64 = 1 << 20;

/// A value in its JSON form.
///
/// `()` is `null`, and tuples and arrays are lists. A float that is not finite is the string
/// `"nan"`, `"inf"` or `"-inf"`. An `f32` is written as the `f64` of the same value, so that it
/// reads back exactly as either type.
pub struct Json<'a>(pub &'a Data);

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Data::Scalar(scalar) => serialize_word(scalar.ty, scalar.word, out),
            Data::Array(array) if has_too_many_empty_lists(array) => out.collect_seq([(); 0]),
            Data::Array(array) => {
                let whole = Subarray {
                    array,
                    axis: 0,
                    position: 0,
                };
                whole.serialize(out)
            }
            Data::Tuple(parts) if parts.is_empty() => out.serialize_unit(),
            Data::Tuple(parts) => out.collect_seq(parts.iter().map(Json)),
        }
    }
}

fn has_too_many_empty_lists(array: &Array) -> bool {
    array.bytes.is_empty() && array.innermost_items() > MAX_EMPTY_LISTS
}

/// The part of an array that is selected by fixing the indices of all axes before `axis`.
struct Subarray<'a> {
    array: &'a Array,
    axis: usize,
    /// The fixed indices as one row-major number. Once all are fixed, it is the element's index.
    position: u64,
}

impl Serialize for Subarray<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let array = self.array;
        let Some(&length) = array.shape.get(self.axis) else {
            return serialize_word(array.element, array.word(self.position as usize), out);
        };
        out.collect_seq((0..length).map(|index| Subarray {
            array,
            axis: self.axis + 1,
            position: self.position * length + index,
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
