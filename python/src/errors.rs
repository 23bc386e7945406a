//! Raises the exceptions and gives the warnings that `csa/_errors.py` defines.

use csa::bindings::{Message, Printed};
use pyo3::prelude::*;
use pyo3::{PyTypeInfo, import_exception};

import_exception!(csa._errors, Error);
import_exception!(csa._errors, CompileError);
import_exception!(csa._errors, ArgumentError);
import_exception!(csa._errors, FabricException);

/// Makes an exception of the class `T` from one of the library's errors.
pub fn raise<T: PyTypeInfo>(error: csa::Error) -> PyErr {
    let Message { rendered, json } = error.into();
    PyErr::new::<T, _>((rendered, json))
}

/// Makes the exception for a program that has halted after it printed `printed`.
pub fn halted(halt: Message, printed: Printed) -> PyErr {
    FabricException::new_err((halt.rendered, halt.json, printed.stdout, printed.stderr))
}

/// Gives warnings of the class with this name. It fails if a filter turns one into an exception.
pub fn warn(py: Python<'_>, class: &str, warnings: &[csa::Warning]) -> PyResult<()> {
    for warning in warnings {
        let Message { rendered, json } = warning.into();
        let module = py.import("csa._errors")?;
        let instance = module.call_method1(class, (rendered, json))?;
        module.call_method1("warn", (instance,))?;
    }
    Ok(())
}
