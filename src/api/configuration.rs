//! A compiled program: how it is stored, and how a run starts from it.

use std::fmt;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use super::error::{Error, Warning};
use super::passes::PassDump;
use super::remark::Remark;
use super::run::Run;
use super::signature::{Arguments, Signature};
use super::value::Value;
use crate::base::source::Sources;
use crate::io::data::{read_binary, replace_file};
use crate::machine::config::Executable;
use crate::sim::cluster::Shape;
use crate::sim::host::{Context, RunOptions, bad_cluster};

/// A program that is placed and routed on a fabric: what a `.csab` file holds. A clone is cheap.
#[derive(Clone)]
pub struct Configuration {
    executable: Arc<Executable>,
    pass_dumps: Arc<[PassDump]>,
    remarks: Arc<[Remark]>,
    warnings: Arc<[Warning]>,
}

impl Configuration {
    pub(super) fn new(
        executable: Executable,
        pass_dumps: Vec<PassDump>,
        remarks: Vec<Remark>,
        warnings: Vec<Warning>,
    ) -> Configuration {
        Configuration {
            executable: Arc::new(executable),
            pass_dumps: pass_dumps.into(),
            remarks: remarks.into(),
            warnings: warnings.into(),
        }
    }

    fn of_file(executable: Executable) -> Configuration {
        Configuration::new(executable, Vec::new(), Vec::new(), Vec::new())
    }

    /// Checks and decodes the contents of a `.csab` file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Configuration, Error> {
        let executable = Executable::decode(bytes).map_err(Error::of)?;
        Ok(Configuration::of_file(executable))
    }

    /// The contents of a `.csab` file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let bytes = self.executable.encode();
        bytes.expect("no public method skips placement")
    }

    /// Reads a `.csab` file.
    pub fn load(path: impl AsRef<Path>) -> Result<Configuration, Error> {
        let decode = |bytes: Vec<u8>| Executable::decode(&bytes);
        let executable = read_binary(path.as_ref(), decode).map_err(Error::of)?;
        Ok(Configuration::of_file(executable))
    }

    /// Writes a `.csab` file, or replaces one atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        replace_file(path.as_ref(), |out| out.write_all(&self.to_bytes())).map_err(Error::of)
    }

    /// What its entry function takes and returns.
    pub fn signature(&self) -> Signature {
        Signature(self.executable.first().graph.signature.clone())
    }

    /// How many phases it has: configurations that take the fabric in turn.
    pub fn phase_count(&self) -> usize {
        self.executable.phases.len()
    }

    /// The IR after each run of the passes that were given to
    /// [`Compiler::print_after`](crate::Compiler::print_after), in the order of those runs. A
    /// `.csab` file does not keep them.
    pub fn pass_dumps(&self) -> &[PassDump] {
        &self.pass_dumps
    }

    /// What the optimiser did to each loop nest, and what held it back, in the order of the source.
    /// A `.csab` file does not keep them.
    pub fn remarks(&self) -> &[Remark] {
        &self.remarks
    }

    /// What fitting it to the fabric has warned of, such as a `par` count that was lowered. The
    /// warnings about its source are in [`Program::warnings`](crate::Program::warnings). A `.csab`
    /// file does not keep them.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// Starts a run at cycle 0, with one argument for each parameter, in order.
    pub fn launch(&self, arguments: impl IntoIterator<Item = Value>) -> Result<Run, Error> {
        self.launch_with(self.check(arguments)?, RunOptions::default())
    }

    /// Starts a run on a cluster of `nodes` accelerators, each with a copy of the arguments.
    /// `settings` may give `link`, `topology`, `transfer` and `collectives`, with the values of
    /// those flags, and `congestion_control`, which is `on` or `off`.
    ///
    /// ```
    /// let source = "use std::cluster::{all_sum, rank};
    ///               fn main() -> i64 { all_sum(rank()) + rank() }";
    /// let configuration = csa::Compiler::new().compile(source)?;
    /// let mut run = configuration.launch_cluster([], 4, &[("transfer", "direct")])?;
    /// assert_eq!(run.finish_nodes()?, [6i64, 7, 8, 9].map(csa::Value::from));
    /// # Ok::<(), csa::Error>(())
    /// ```
    pub fn launch_cluster(
        &self,
        arguments: impl IntoIterator<Item = Value>,
        nodes: u32,
        settings: &[(&str, &str)],
    ) -> Result<Run, Error> {
        let options = cluster_options(nodes, settings)?;
        self.launch_with(self.check(arguments)?, options)
    }

    pub(crate) fn launch_with(
        &self,
        arguments: Arguments,
        options: RunOptions,
    ) -> Result<Run, Error> {
        Context::launch(Arc::clone(&self.executable), arguments.0, options)
            .map(Run::new)
            .map_err(Error::of)
    }

    pub(super) fn executable(&self) -> &Executable {
        &self.executable
    }

    pub(crate) fn sources(&self) -> &Sources {
        &self.executable.first().sources
    }

    fn check(&self, arguments: impl IntoIterator<Item = Value>) -> Result<Arguments, Error> {
        let checked = self.signature().check(arguments);
        checked.map_err(|errors| Error::new(errors, self.sources()))
    }
}

/// Returns the options for a cluster. `settings` are pairs of a name and a value, and may override
/// `nodes`.
pub(super) fn cluster_options(nodes: u32, settings: &[(&str, &str)]) -> Result<RunOptions, Error> {
    let mut shape = Shape::new(nodes);
    for (name, value) in settings {
        let set = shape.set(name, value);
        set.map_err(|why| Error::of(bad_cluster(why)))?;
    }
    Ok(RunOptions {
        cluster: Some(shape),
        ..RunOptions::default()
    })
}

impl fmt::Debug for Configuration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fabric = &self.executable.first().fabric.name;
        write!(f, "Configuration({} on `{fabric}`)", self.signature())
    }
}
