//! From source text to a configuration.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use super::{Error, Run, Value};
use crate::api::pipeline::compile::{CompileOptions, Design, compile, decode};
use crate::api::pipeline::front::{self, FrontOptions, RootFile};
use crate::api::pipeline::with_large_stack;
use crate::base::source::{Diagnostic, Sources};
use crate::io::data::{check_arguments, read_binary, replace_file};
use crate::machine::config::Circuit;
use crate::machine::fabric::Fabric;
use crate::machine::graph::text;
use crate::sim::cluster::Shape;
use crate::sim::host::{Context, RunOptions, bad_cluster};

/// The settings for compiling, which are those of `csa build`. Wrong ones are reported when it compiles.
///
/// ```
/// let compiler = csa::Compiler::new().fabric("small").set("memory.model", "fixed").constant("K", "3");
/// let configuration = compiler.compile("const K: i64 = 2; fn main(x: i64) -> i64 { K * x }")?;
/// assert_eq!(configuration.launch([14i64.into()])?.finish()?.scalar::<i64>(), Some(42));
///
/// assert_eq!(csa::Compiler::new().compile("fn main() -> i64 { y }").unwrap_err().code(), "unknown-name");
/// # Ok::<(), csa::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Compiler {
    front: FrontOptions,
    fabric: Option<String>,
    settings: Vec<(String, String)>,
    options: CompileOptions,
    is_privileged: bool,
}

impl Compiler {
    /// Compiles `main` for the fabric `default`.
    pub fn new() -> Compiler {
        Compiler::default()
    }

    /// Starts from this function.
    pub fn entry(mut self, name: &str) -> Compiler {
        self.front.entry = Some(name.to_owned());
        self
    }

    /// Overrides a scalar constant of the program.
    pub fn constant(mut self, name: &str, value: &str) -> Compiler {
        self.front
            .constants
            .push((name.to_owned(), value.to_owned()));
        self
    }

    /// Compiles for a built-in fabric, or the one in a TOML file.
    pub fn fabric(mut self, name_or_path: &str) -> Compiler {
        self.fabric = Some(name_or_path.to_owned());
        self
    }

    /// Overrides a key of the fabric.
    pub fn set(mut self, key: &str, value: &str) -> Compiler {
        self.settings.push((key.to_owned(), value.to_owned()));
        self
    }

    /// The seed for placement.
    pub fn seed(mut self, seed: u64) -> Compiler {
        self.options.seed = seed;
        self
    }

    /// Whether float sums may be reordered, and multiplications fused with additions.
    pub fn fast_math(mut self, allowed: bool) -> Compiler {
        self.options.fast_math = allowed;
        self
    }

    /// Whether to map into the fabric's privileged region.
    pub fn privileged(mut self, is_privileged: bool) -> Compiler {
        self.is_privileged = is_privileged;
        self
    }

    /// Compiles a program that imports only from `std`. Messages call it `main.csa`.
    pub fn compile(&self, source: &str) -> Result<Configuration, Error> {
        self.build(&RootFile {
            name: "main.csa".to_owned(),
            text: source.to_owned(),
            folder: None,
        })
    }

    /// Compiles a `.csa` file with its imports, or maps a `.dfg` file.
    pub fn compile_file(&self, path: impl AsRef<Path>) -> Result<Configuration, Error> {
        self.build(&RootFile::read(path).map_err(Error::of)?)
    }

    fn build(&self, program: &RootFile) -> Result<Configuration, Error> {
        let mut sources = Sources::default();
        let fabric = self
            .load_fabric(&mut sources)
            .map_err(|problem| Error::new(&[problem], &sources))?;
        let options = CompileOptions {
            fabric,
            ..self.options.clone()
        };
        let bytes = with_large_stack(|| {
            let mut sources = Sources::default();
            let design = self
                .design(program, &mut sources)
                .map_err(|found| Error::new(&found, &sources))?;
            let compiled = compile(design, &options, &sources, true)
                .map_err(|it| Error::new(&[it], &sources))?;
            Ok(compiled.configuration.expect("it was asked for").encode())
        })?;
        Configuration::from_bytes(&bytes)
    }

    fn load_fabric(&self, sources: &mut Sources) -> Result<Fabric, Diagnostic> {
        let name = self.fabric.as_deref().unwrap_or("default");
        Fabric::configured(name, &self.settings, sources)?.side(self.is_privileged)
    }

    fn design(&self, program: &RootFile, sources: &mut Sources) -> Result<Design, Vec<Diagnostic>> {
        if program.name.to_lowercase().ends_with(".dfg") {
            return Ok(Design::Graph(
                text::parse(sources.add(&program.name, &program.text), sources)?.0,
            ));
        }
        let mut found = Vec::new();
        front::kernel(program, &self.front, sources, &mut found)
            .map(Design::Kernel)
            .ok_or(found)
    }
}

/// A program that is placed and routed on a fabric: what a `.csab` file holds. A clone is cheap.
#[derive(Clone)]
pub struct Configuration(Arc<Circuit>);

impl Configuration {
    /// Checks and decodes the contents of a `.csab` file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Configuration, Error> {
        Ok(Configuration(Arc::new(decode(bytes).map_err(Error::of)?)))
    }

    /// The contents of a `.csab` file.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.0
            .configuration
            .as_ref()
            .expect("it was decoded")
            .encode()
    }

    /// Reads a `.csab` file.
    pub fn load(path: impl AsRef<Path>) -> Result<Configuration, Error> {
        Ok(Configuration(Arc::new(
            read_binary(path.as_ref(), |bytes| decode(&bytes)).map_err(Error::of)?,
        )))
    }

    /// Writes a `.csab` file, or replaces one in a single step.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        replace_file(path.as_ref(), |out| out.write_all(&self.to_bytes())).map_err(Error::of)
    }

    /// Starts a run at cycle 0, with one argument for each parameter, in order.
    pub fn launch(&self, arguments: impl IntoIterator<Item = Value>) -> Result<Run, Error> {
        self.launch_with(arguments, RunOptions::default())
    }

    /// Starts a run on a cluster of `nodes` accelerators, each with a copy of the arguments. `settings` may give
    /// `link`, `topology` and `transfer`, with the values of those flags.
    ///
    /// ```
    /// let source = "use std::cluster::{all_sum, rank}; fn main() -> i64 { all_sum(rank()) + rank() }";
    /// let mut run = csa::Compiler::new().compile(source)?.launch_cluster([], 4, &[("transfer", "direct")])?;
    /// let results: Vec<_> = run.finish_nodes()?.iter().map(|result| result.scalar::<i64>()).collect();
    /// assert_eq!(results, [Some(6), Some(7), Some(8), Some(9)]);
    /// # Ok::<(), csa::Error>(())
    /// ```
    pub fn launch_cluster(
        &self,
        arguments: impl IntoIterator<Item = Value>,
        nodes: u32,
        settings: &[(&str, &str)],
    ) -> Result<Run, Error> {
        let mut shape = Shape::new(nodes);
        settings
            .iter()
            .try_for_each(|(name, value)| shape.set(name, value))
            .map_err(bad_cluster)
            .map_err(Error::of)?;
        self.launch_with(
            arguments,
            RunOptions {
                jitter: None,
                cluster: Some(shape),
            },
        )
    }

    fn launch_with(
        &self,
        arguments: impl IntoIterator<Item = Value>,
        options: RunOptions,
    ) -> Result<Run, Error> {
        let arguments: Vec<_> = arguments.into_iter().map(|value| value.0).collect();
        check_arguments(&self.0.graph.signature, &arguments)
            .map_err(|found| Error::new(&found, &self.0.sources))?;
        Context::launch(self.0.clone(), arguments, options)
            .map(Run)
            .map_err(Error::of)
    }
}

impl std::fmt::Debug for Configuration {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "Configuration({} on `{}`)",
            self.0.graph.signature, self.0.fabric.name
        )
    }
}
