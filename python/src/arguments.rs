//! Takes the arguments of a call, in the forms that `csa/_arguments.py` has given them.
//!
//! Every form is immutable, so it can be read while other threads run Python.

use csa::Signature;
use csa::bindings::{Foreign, Invocation};
use pyo3::prelude::*;
use pyo3::pybacked::{PyBackedBytes, PyBackedStr};

use crate::errors::{ArgumentError, raise, warn};

/// Owns what a [`Foreign`] borrows. The variants are told apart by the names of their attributes.
#[derive(FromPyObject)]
pub enum Argument {
    NumPy {
        dtype: PyBackedStr,
        shape: Vec<u64>,
        elements: PyBackedBytes,
    },
    Written {
        written: PyBackedStr,
    },
    Text {
        text: PyBackedStr,
    },
    Bytes {
        data: PyBackedBytes,
    },
    Unusable {
        description: PyBackedStr,
    },
}

impl Argument {
    fn as_foreign(&self) -> Foreign<'_> {
        match self {
            Argument::NumPy {
                dtype,
                shape,
                elements,
            } => Foreign::NumPy {
                dtype,
                shape,
                elements,
            },
            Argument::Written { written } => Foreign::Written(written),
            Argument::Text { text } => Foreign::Text(text),
            Argument::Bytes { data } => Foreign::Bytes(data),
            Argument::Unusable { description } => Foreign::Unusable(description),
        }
    }
}

/// All the arguments of a call.
#[derive(FromPyObject)]
pub struct Arguments {
    positional: Vec<Argument>,
    named: Vec<(PyBackedStr, Argument)>,
}

impl Arguments {
    /// Converts them to the types of the parameters, and gives the warnings about that.
    pub fn bind(self, py: Python<'_>, signature: &Signature) -> PyResult<Invocation> {
        let positional: Vec<Foreign> = self.positional.iter().map(Argument::as_foreign).collect();
        let named = self.named.iter();
        let named: Vec<(&str, Foreign)> = named
            .map(|(name, value)| (&**name, value.as_foreign()))
            .collect();
        let bound = py.detach(|| Invocation::bind(signature, &positional, &named));
        let invocation = bound.map_err(raise::<ArgumentError>)?;
        warn(py, "ArgumentWarning", &invocation.warnings)?;
        Ok(invocation)
    }
}
