//! Turns the library's values into Python numbers, tuples and new NumPy arrays.

use csa::{Results, Signature, Value};
use numpy::{PyArray1, PyArrayMethods};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

/// What a program gave, as a dictionary with these keys.
#[derive(IntoPyObject)]
pub struct Outputs<'py> {
    result: Bound<'py, PyAny>,
    /// The `mut` arrays, by name.
    arrays: Bound<'py, PyDict>,
}

impl<'py> Outputs<'py> {
    pub fn new(py: Python<'py>, signature: &Signature, results: Results) -> PyResult<Outputs<'py>> {
        let arrays = PyDict::new(py);
        for (parameter, value) in signature.parameters().into_iter().zip(results.arguments) {
            if parameter.is_mutable {
                arrays.set_item(parameter.name, to_python(py, &value)?)?;
            }
        }
        let result = to_python(py, &results.result)?;
        Ok(Outputs { result, arrays })
    }
}

/// `()` becomes `None`, as it becomes `null` in JSON.
fn to_python<'py>(py: Python<'py>, value: &Value) -> PyResult<Bound<'py, PyAny>> {
    match value.parts() {
        Some(parts) if parts.is_empty() => Ok(py.None().into_bound(py)),
        Some(parts) => {
            let parts = parts.iter().map(|part| to_python(py, part));
            Ok(PyTuple::new(py, parts.collect::<PyResult<Vec<_>>>()?)?.into_any())
        }
        None => {
            let mut converted = CONVERSIONS.iter().filter_map(|convert| convert(py, value));
            converted.next().expect("each scalar type has a conversion")
        }
    }
}

type Conversion = for<'py> fn(Python<'py>, &Value) -> Option<PyResult<Bound<'py, PyAny>>>;

const CONVERSIONS: [Conversion; 11] = [
    convert::<bool>,
    convert::<i8>,
    convert::<i16>,
    convert::<i32>,
    convert::<i64>,
    convert::<u8>,
    convert::<u16>,
    convert::<u32>,
    convert::<u64>,
    convert::<f32>,
    convert::<f64>,
];

/// Converts a `T` or an array of them, and returns `None` for any other value.
fn convert<'py, T>(py: Python<'py>, value: &Value) -> Option<PyResult<Bound<'py, PyAny>>>
where
    T: csa::Element + numpy::Element + for<'a> IntoPyObject<'a>,
{
    let Some(shape) = value.shape() else {
        return Some(value.scalar::<T>()?.into_bound_py_any(py));
    };
    let elements = PyArray1::from_vec(py, value.elements::<T>()?);
    Some(elements.reshape(shape).map(Bound::into_any))
}
