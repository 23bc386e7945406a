//! Compiles and loads programs, and launches or evaluates them.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use csa::bindings::{self, Ending, Evaluation};
use csa::{Configuration, OptLevel, Program};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arguments::Arguments;
use crate::errors::{CompileError, Error, halted, raise, warn};
use crate::results::Outputs;
use crate::run::Run;

/// How long Ctrl-C may go unnoticed during an evaluation.
const TIME_BETWEEN_POLLS: Duration = Duration::from_millis(20);

#[pyclass(frozen, module = "csa._native")]
pub struct Compiler {
    compiler: csa::Compiler,
    /// The name of a setting that was given, and that only source can take.
    source_setting: Option<&'static str>,
}

#[pymethods]
impl Compiler {
    /// The values in `set` and `constants` are written as in the flags.
    #[new]
    fn new(
        entry: Option<&str>,
        fabric: &str,
        set: Vec<(String, String)>,
        constants: Vec<(String, String)>,
        seed: u64,
        fast_math: bool,
        opt: &str,
    ) -> PyResult<Compiler> {
        let mut compiler = csa::Compiler::new()
            .fabric(fabric)
            .seed(seed)
            .fast_math(fast_math)
            .opt_level(opt_level(opt)?);
        let mut source_setting = None;
        for (key, value) in &set {
            compiler = compiler.set(key, value);
        }
        for (name, value) in &constants {
            compiler = compiler.constant(name, value);
            source_setting = Some("const");
        }
        if let Some(entry) = entry {
            compiler = compiler.entry(entry);
            source_setting = Some("entry");
        }
        Ok(Compiler {
            compiler,
            source_setting,
        })
    }

    fn compile(&self, py: Python<'_>, source: &str) -> PyResult<Kernel> {
        let analysed = py.detach(|| self.compiler.analyse(source));
        Kernel::compile(py, analysed.map_err(raise::<CompileError>)?)
    }

    fn compile_file(
        &self,
        py: Python<'_>,
        path: PathBuf,
        macros: Vec<(String, String)>,
        include_folders: Vec<PathBuf>,
        other_files: Vec<PathBuf>,
    ) -> PyResult<Kernel> {
        let mut compiler = self.compiler.clone();
        let mut source_setting = self.source_setting;
        for (name, value) in &macros {
            compiler = compiler.define(name, value);
            source_setting = Some("define");
        }
        for folder in &include_folders {
            compiler = compiler.include_folder(folder);
            source_setting = Some("include");
        }
        for file in &other_files {
            compiler = compiler.with_file(file);
            source_setting = Some("with_files");
        }
        bindings::check_compiles(&path, source_setting).map_err(raise::<CompileError>)?;
        let analysed = py.detach(|| compiler.analyse_file(path));
        Kernel::compile(py, analysed.map_err(raise::<CompileError>)?)
    }
}

/// Reads a level as `-O` does.
fn opt_level(name: &str) -> PyResult<OptLevel> {
    match name {
        "0" => Ok(OptLevel::None),
        "s" => Ok(OptLevel::Size),
        "1" | "2" | "3" => Ok(OptLevel::Speed),
        _ => {
            let message = format!("`opt` is 0, 's' or 2, and not {name:?}");
            Err(PyValueError::new_err(message))
        }
    }
}

#[pyclass(frozen, module = "csa._native")]
pub struct Kernel {
    configuration: Configuration,
    /// What it was compiled from, unless it was loaded.
    program: Option<Program>,
}

impl Kernel {
    fn compile(py: Python<'_>, program: Program) -> PyResult<Kernel> {
        warn(py, "CompileWarning", program.warnings())?;
        let compiled = py.detach(|| program.compile());
        let configuration = compiled.map_err(raise::<CompileError>)?;
        warn(py, "CompileWarning", configuration.warnings())?;
        Ok(Kernel {
            configuration,
            program: Some(program),
        })
    }

    fn loaded(configuration: Result<Configuration, csa::Error>) -> PyResult<Kernel> {
        Ok(Kernel {
            configuration: configuration.map_err(raise::<CompileError>)?,
            program: None,
        })
    }
}

#[pymethods]
impl Kernel {
    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Kernel> {
        Kernel::loaded(py.detach(|| Configuration::load(path)))
    }

    #[staticmethod]
    fn from_bytes(py: Python<'_>, data: &[u8]) -> PyResult<Kernel> {
        Kernel::loaded(py.detach(|| Configuration::from_bytes(data)))
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        let saved = py.detach(|| self.configuration.save(path));
        saved.map_err(raise::<Error>)
    }

    fn to_bytes(&self, py: Python<'_>) -> Vec<u8> {
        py.detach(|| self.configuration.to_bytes())
    }

    fn signature(&self) -> String {
        self.configuration.signature().to_string()
    }

    fn launch(&self, py: Python<'_>, arguments: Arguments) -> PyResult<Run> {
        let invocation = arguments.bind(py, &self.configuration.signature())?;
        let launched = py.detach(|| invocation.launch(&self.configuration));
        launched.map(Run::new).map_err(raise::<Error>)
    }

    /// Returns the outputs, and the text for standard output and for standard error.
    fn evaluate<'py>(
        &self,
        py: Python<'py>,
        arguments: Arguments,
    ) -> PyResult<(Outputs<'py>, String, String)> {
        let Some(program) = &self.program else {
            return Err(raise::<Error>(bindings::no_source_to_evaluate()));
        };
        let signature = program.signature();
        let invocation = arguments.bind(py, &signature)?;
        let evaluated = until_interrupted(py, |stop| invocation.evaluate(program, stop))?;
        let Evaluation { ending, printed } = evaluated.map_err(raise::<Error>)?;
        match ending {
            Ending::Finished(results) => {
                let outputs = Outputs::new(py, &signature, results)?;
                Ok((outputs, printed.stdout, printed.stderr))
            }
            Ending::Halted(halt) => Err(halted(halt, printed)),
            Ending::Stopped => unreachable!("an interruption has been raised already"),
        }
    }
}

/// Does `work` on another thread, while this one runs Python's signal handlers. If one of those
/// raises an exception, this asks `work` to stop, waits for it, and raises that exception.
fn until_interrupted<T: Send>(
    py: Python<'_>,
    work: impl FnOnce(&AtomicBool) -> T + Send,
) -> PyResult<T> {
    let stop = &AtomicBool::new(false);
    // Nothing is sent. The worker drops the sender when it ends, even in a panic.
    let (sender, mut receiver) = mpsc::channel::<()>();
    thread::scope(|scope| {
        let worker = thread::Builder::new().spawn_scoped(scope, move || {
            let _sender = sender;
            work(stop)
        })?;
        let mut signals = Ok(());
        while signals.is_ok() {
            let receiver = &mut receiver;
            let waited = py.detach(move || receiver.recv_timeout(TIME_BETWEEN_POLLS));
            if waited != Err(RecvTimeoutError::Timeout) {
                break;
            }
            signals = py.check_signals();
        }
        stop.store(true, Ordering::Relaxed);
        let joined = py.detach(|| worker.join());
        let result = joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        signals.map(|()| result)
    })
}
