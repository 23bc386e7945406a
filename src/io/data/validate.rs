//! Checks arguments that a caller of the library has built, against the signature.
//!
//! It gives the same guarantee as `bind`. The fields of a [`Data`] are public, so it also checks
//! that each value is well formed.

use super::allocate::{array_bytes, describe_shape};
use super::expected::{Expected, scalar_array};
use super::message::{collect_all, in_argument};
use super::structures::{Given, complete_with_lone};
use crate::base::source::Diagnostic;
use crate::base::value::{Array, Data, MAX_DIMENSION, Parameter, Scalar, ScalarType, Signature};

/// `arguments` must have one value for each parameter, in order.
pub fn check_arguments(signature: &Signature, arguments: &[Data]) -> Result<(), Vec<Diagnostic>> {
    let parameters = &signature.parameters;
    if arguments.len() != parameters.len() {
        return Err(vec![wrong_argument_count(signature, arguments.len())]);
    }
    let stand_ins = collect_all(
        parameters
            .iter()
            .zip(arguments)
            .map(|(parameter, argument)| {
                check_argument(signature, parameter, argument)
                    .map(Some)
                    .map_err(|problem| in_argument(&parameter.name, problem))
            }),
    )?;
    complete_with_lone(signature, stand_ins).map(drop)
}

pub fn wrong_argument_count(signature: &Signature, given: usize) -> Diagnostic {
    let name = &signature.name;
    let count = signature.parameters.len();
    let message = format!("`{name}` takes {count} argument(s), but is given {given}");
    Diagnostic::error("wrong-argument-count", message)
}

fn check_argument(
    signature: &Signature,
    parameter: &Parameter,
    argument: &Data,
) -> Result<Given, Diagnostic> {
    let expected = Expected::of(parameter);
    if signature.is_field_behind_pointer(parameter)
        && let Ok(stand_in) = check_value(argument, expected.of_lone())
    {
        return Ok(Given::lone(stand_in));
    }
    check_value(argument, expected).map(Given::in_full)
}

/// Checks one value, and returns a stand-in with all that `complete` looks at: a scalar's value, or
/// an array's shape. The elements of an array are left out, to avoid a copy.
fn check_value(argument: &Data, expected: Expected) -> Result<Array, Diagnostic> {
    match argument {
        Data::Tuple(_) => Err(expected.wrong_type("a tuple")),
        Data::Scalar(scalar) => {
            check_scalar(*scalar, expected)?;
            Ok(scalar_array(scalar.ty, scalar.word))
        }
        Data::Array(array) => {
            check_array(array, expected)?;
            Ok(Array::from_words(array.element, array.shape.clone(), []))
        }
    }
}

fn check_scalar(Scalar { ty, word }: Scalar, expected: Expected) -> Result<(), Diagnostic> {
    if ty != expected.element || expected.rank != 0 {
        return Err(expected.wrong_type(&format!("one `{ty}`")));
    }
    let is_canonical = ty.wrap(word) == word;
    if !is_canonical {
        return Err(bad_value(format!("{word:#x} is no `{ty}`")));
    }
    Ok(())
}

fn check_array(array: &Array, expected: Expected) -> Result<(), Diagnostic> {
    let element = array.element;
    let rank = array.shape.len();
    if element != expected.element || rank != expected.rank || rank == 0 {
        return Err(expected.wrong_type(&format!("an array of `{element}` of rank {rank}")));
    }
    let size = array.bytes.len();
    let fills_shape = size as u64 == array_bytes(element.bytes(), &array.shape);
    if !fills_shape || array.shape.iter().any(|&length| length > MAX_DIMENSION) {
        let shape = describe_shape(&array.shape);
        return Err(bad_value(format!(
            "{size} bytes are no array of {shape} `{element}`"
        )));
    }
    if element == ScalarType::Bool && array.bytes.iter().any(|&byte| byte > 1) {
        return Err(bad_value("a `bool` is neither 0 nor 1"));
    }
    Ok(())
}

fn bad_value(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("bad-value", message)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::value::ScalarType::{I32, I64, U32};
    use crate::base::value::{ParameterType, Size};

    /// Checks arguments for `fn(n: i64, a: mut [i32; n])`, and returns the first error's code.
    fn check(arguments: &[Data]) -> Result<(), &'static str> {
        let n = Parameter {
            name: "n".to_owned(),
            ty: ParameterType::Scalar(I64),
        };
        let a = Parameter {
            name: "a".to_owned(),
            ty: ParameterType::Array {
                element: I32,
                mutable: true,
                dimensions: vec![Some(Size::Name("n".to_owned()))],
            },
        };
        let signature = Signature {
            parameters: vec![n, a],
            ..Signature::default()
        };
        check_arguments(&signature, arguments).map_err(|problems| problems[0].code)
    }

    #[test]
    fn built_arguments_are_checked_for_type_and_size() {
        let n = |word| Data::Scalar(Scalar { ty: I64, word });
        let pair = |element, shape: &[u64]| {
            Data::Array(Array::from_words(element, shape.to_vec(), [1, 2]))
        };
        assert_eq!(check(&[n(2), pair(I32, &[2])]), Ok(()));
        assert_eq!(check(&[n(3), pair(I32, &[2])]), Err("size-mismatch"));
        assert_eq!(check(&[n(3), pair(I32, &[3])]), Err("bad-value"));
        assert_eq!(check(&[n(2), pair(U32, &[2])]), Err("wrong-type"));
        assert_eq!(check(&[n(2), pair(I32, &[2, 1])]), Err("wrong-type"));
        assert_eq!(check(&[n(2)]), Err("wrong-argument-count"));
    }
}
