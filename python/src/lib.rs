//! `csa._native`, the extension module that the Python package `csa` wraps.
//!
//! It only carries values between Python and the library. `csa/_native.pyi` has its types.
//! Whatever may take long runs without the interpreter's lock, and no other lock is waited for
//! while that one is held.
//!
//! | module | job |
//! | --- | --- |
//! | `kernel` | compiles and loads programs, and launches or evaluates them |
//! | `run` | steps a run, and takes and resumes snapshots |
//! | `arguments`, `results` | values on their way in and out |
//! | `errors` | raises the package's exceptions, and gives its warnings |

#![forbid(unsafe_code)]

mod arguments;
mod errors;
mod kernel;
mod results;
mod run;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use csa::bindings;
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::kernel::{Compiler, Kernel};
    #[pymodule_export]
    use crate::run::{Run, Snapshot};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const MAX_ARRAY_BYTES: u64 = bindings::MAX_ARRAY_BYTES;
    #[pymodule_export]
    const MAX_RANK: usize = bindings::MAX_RANK;

    /// Runs the `csa` command, and returns its exit status.
    #[pyfunction]
    fn main(py: Python<'_>, words: Vec<OsString>) -> u8 {
        py.detach(|| csa::cli::main_with(words))
    }
}
