//! The settings for compiling, and the step from source text to a checked [`Program`].

use std::path::Path;
use std::sync::Arc;

use super::configuration::Configuration;
use super::error::{Error, Warning};
use super::passes::{find_pass, find_pass_to_skip};
use super::pipeline::front::{self, FrontOptions, RootFile};
use super::pipeline::with_large_stack;
use super::pipeline::{CompileOptions, Phasing};
use super::program::Program;
use crate::base::source::Sources;
use crate::ir::Level;
use crate::machine::fabric::Fabric;

/// How much to optimise. The level changes a program's size and speed, but not its results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum OptLevel {
    /// `-O0`: plain lowering, with no optimisation and one copy of each loop.
    None,
    /// `-Os`: no unrolling or lanes beyond those that the program asks for.
    Size,
    /// `-O2`: as fast as will fit the fabric.
    #[default]
    Speed,
}

/// The settings for compiling, which are those of `csa build`. A wrong setting is reported when
/// the compiler is given a program.
///
/// ```
/// let compiler = csa::Compiler::new().fabric("small").constant("K", "3");
/// let configuration = compiler.compile("const K: i64 = 2; fn main(x: i64) -> i64 { K * x }")?;
/// assert_eq!(configuration.launch([14i64.into()])?.finish()?.scalar::<i64>(), Some(42));
///
/// let error = csa::Compiler::new().compile("fn main() -> i64 { y }").unwrap_err();
/// assert_eq!(error.code(), "unknown-name");
/// # Ok::<(), csa::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Compiler {
    front: FrontOptions,
    /// The name of a built-in fabric or the path of a file, if not `default`.
    fabric: Option<String>,
    /// Keys of the fabric, each with the text of the value that replaces its own.
    fabric_settings: Vec<(String, String)>,
    is_privileged: bool,
    opt_level: OptLevel,
    fast_math: bool,
    phasing: Phasing,
    seed: u64,
    /// The names of passes, which have not been checked yet.
    skip_passes: Vec<String>,
    print_after: Vec<String>,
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
        let constant = (name.to_owned(), value.to_owned());
        self.front.constants.push(constant);
        self
    }

    /// Defines a macro of a C program, as `-D NAME=VALUE` does.
    pub fn define(mut self, name: &str, value: &str) -> Compiler {
        self.front.c.macros.push(format!("{name}={value}"));
        self
    }

    /// Adds a folder in which a C program's headers are looked for, as `-I` does.
    pub fn include_folder(mut self, folder: impl AsRef<Path>) -> Compiler {
        self.front
            .c
            .include_folders
            .push(folder.as_ref().to_owned());
        self
    }

    /// Adds another C file to a C program, as `--with` does.
    pub fn with_file(mut self, path: impl AsRef<Path>) -> Compiler {
        self.front.c.other_files.push(path.as_ref().to_owned());
        self
    }

    /// Compiles for a built-in fabric, or for the one in a TOML file.
    pub fn fabric(mut self, name_or_path: &str) -> Compiler {
        self.fabric = Some(name_or_path.to_owned());
        self
    }

    /// Overrides a key of the fabric, such as `memory.model`.
    pub fn set(mut self, key: &str, value: &str) -> Compiler {
        let setting = (key.to_owned(), value.to_owned());
        self.fabric_settings.push(setting);
        self
    }

    /// Sets the seed for placement.
    pub fn seed(mut self, seed: u64) -> Compiler {
        self.seed = seed;
        self
    }

    /// Sets how much to optimise.
    pub fn opt_level(mut self, level: OptLevel) -> Compiler {
        self.opt_level = level;
        self
    }

    /// Sets whether float sums may be reordered, and multiplications fused with additions.
    pub fn fast_math(mut self, allowed: bool) -> Compiler {
        self.fast_math = allowed;
        self
    }

    /// Sets whether the program may be split into phases.
    pub fn phases(mut self, phasing: Phasing) -> Compiler {
        self.phasing = phasing;
        self
    }

    /// Leaves out every run of a pass of the optimiser. It may be called for several passes.
    ///
    /// This is for studying the compiler, and the passes may change in any release. The error
    /// `bad-pass` refuses a pass that is unknown or required, and lists the names.
    pub fn skip_pass(mut self, name: &str) -> Compiler {
        self.skip_passes.push(name.to_owned());
        self
    }

    /// Keeps the IR after each run of a pass, for [`Configuration::pass_dumps`]. The library itself
    /// prints nothing. It may be called for several passes, named as for [`Compiler::skip_pass`].
    pub fn print_after(mut self, name: &str) -> Compiler {
        self.print_after.push(name.to_owned());
        self
    }

    /// Sets whether to map into the fabric's privileged region.
    pub fn privileged(mut self, is_privileged: bool) -> Compiler {
        self.is_privileged = is_privileged;
        self
    }

    /// Compiles a program that imports only from `std`. Messages call it `main.csa`.
    ///
    /// This is [`Compiler::analyse`] and then [`Program::compile`].
    pub fn compile(&self, source: &str) -> Result<Configuration, Error> {
        with_large_stack(|| self.analyse(source)?.compile())
    }

    /// Compiles a `.csa` file with its imports or a `.c` file, or maps a `.dfg` file.
    pub fn compile_file(&self, path: impl AsRef<Path>) -> Result<Configuration, Error> {
        let path = path.as_ref();
        with_large_stack(|| self.analyse_file(path)?.compile())
    }

    /// Parses and checks a program that imports only from `std`. Messages call it `main.csa`.
    ///
    /// This takes little time, because nothing is optimised or placed yet.
    pub fn analyse(&self, source: &str) -> Result<Program, Error> {
        let options = self.options()?;
        Program::new(&RootFile::in_memory(source), &self.front, options)
    }

    /// Parses and checks a `.csa` file with its imports, a `.c` file or a `.dfg` file.
    pub fn analyse_file(&self, path: impl AsRef<Path>) -> Result<Program, Error> {
        let options = self.options()?;
        let root = RootFile::read(path).map_err(Error::of)?;
        Program::new(&root, &self.front, options)
    }

    /// Checks a program or a graph, and returns its warnings. Unlike [`Compiler::analyse_file`],
    /// this accepts a module with no `main`.
    pub(crate) fn check_file(&self, path: &Path) -> Result<Vec<Warning>, Error> {
        let root = RootFile::read(path).map_err(Error::of)?;
        let mut sources = Sources::default();
        let mut found = Vec::new();
        with_large_stack(|| front::check(&root, &self.front, &mut sources, &mut found));
        if found.iter().any(|diagnostic| diagnostic.is_error()) {
            return Err(Error::new(found, &sources));
        }
        Ok(Warning::all(found, &Arc::new(sources)))
    }

    /// Turns the settings into what the stages after the front end need.
    fn options(&self) -> Result<CompileOptions, Error> {
        let level = match self.opt_level {
            OptLevel::None => Level::Plain,
            OptLevel::Size => Level::Size,
            OptLevel::Speed => Level::Speed,
        };
        let skip_passes = self.skip_passes.iter().map(|name| find_pass_to_skip(name));
        let print_after = self.print_after.iter().map(|name| find_pass(name));
        Ok(CompileOptions {
            fabric: self.load_fabric()?,
            level,
            fast_math: self.fast_math,
            phasing: self.phasing,
            seed: self.seed,
            skip_passes: skip_passes.collect::<Result<_, _>>().map_err(Error::of)?,
            print_after: print_after.collect::<Result<_, _>>().map_err(Error::of)?,
            constants: self.front.constants.clone(),
        })
    }

    fn load_fabric(&self) -> Result<Fabric, Error> {
        // A configuration embeds the program's sources, so the fabric's file must not join them.
        let mut sources = Sources::default();
        let name = self.fabric.as_deref().unwrap_or("default");
        Fabric::configured(name, &self.fabric_settings, &mut sources)
            .and_then(|fabric| fabric.side(self.is_privileged))
            .map_err(|problem| Error::new(vec![problem], &sources))
    }
}
