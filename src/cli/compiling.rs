//! The flags that say how to compile, and the steps that `build` and `run` share.

use std::path::Path;

use clap::{Args, ValueEnum};

use super::flags::{SourceFlags, pair, read_program};
use super::outcome::{Failure, Outcome};
use crate::api::pipeline::compile::{CompileOptions, Design};
use crate::api::pipeline::front::{self, FrontOptions};
use crate::base::source::{Diagnostic, Sources};
use crate::ir::Level;
use crate::machine::fabric::Fabric;
use crate::machine::graph::Graph;
use crate::machine::graph::text::{self, Names};

#[derive(Clone, Copy, ValueEnum)]
enum Optimisation {
    /// Plain lowering, with no optimisation
    #[value(name = "0")]
    None,
    /// No unrolling or lanes beyond those that the program asks for
    #[value(name = "s")]
    Size,
    /// As fast as will fit (the default)
    #[value(name = "2", aliases = ["1", "3"])]
    Speed,
}

#[derive(Args)]
#[command(next_help_heading = "Compiling")]
pub struct CompileFlags {
    /// A built-in fabric (see `csa fabric list`) or a TOML file [default: default]
    #[arg(long, value_name = "NAME|FILE")]
    fabric: Option<String>,
    /// Override a key of the fabric, such as memory.model=fixed
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = pair)]
    settings: Vec<(String, String)>,
    #[command(flatten)]
    pub effort: EffortFlags,
    /// Map into the fabric's privileged region
    #[arg(long)]
    privileged: bool,
    #[command(flatten)]
    source: SourceFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Compiling")]
pub struct EffortFlags {
    /// The seed for placement [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// How much to optimise
    #[arg(short = 'O', value_name = "LEVEL")]
    level: Option<Optimisation>,
    /// Allow float sums to be reordered, and multiplications to be fused with additions
    #[arg(long)]
    pub fast_math: bool,
}

impl EffortFlags {
    pub fn options(&self, fabric: Fabric) -> CompileOptions {
        let level = match self.level {
            Some(Optimisation::None) => Level::Plain,
            Some(Optimisation::Size) => Level::Size,
            Some(Optimisation::Speed) | None => Level::Speed,
        };
        CompileOptions {
            fabric,
            level,
            fast_math: self.fast_math,
            seed: self.seed.unwrap_or(0),
        }
    }
}

impl CompileFlags {
    pub fn options(&self, outcome: &mut Outcome) -> Result<CompileOptions, Failure> {
        let fabric = Fabric::configured(
            self.fabric.as_deref().unwrap_or("default"),
            &self.settings,
            &mut outcome.sources,
        )?;
        // The fabric's file has no place in a configuration's debug section.
        outcome.sources = Sources::default();
        Ok(self.effort.options(fabric.side(self.privileged)?))
    }

    pub fn design(&self, file: &Path, outcome: &mut Outcome) -> Result<(Design, Names), Failure> {
        read_design(file, &self.source.options(), outcome)
    }

    /// The first of these flags that was given.
    pub fn first_given(&self) -> Option<&'static str> {
        let flags = [
            ("--entry", self.source.entry.is_some()),
            ("--const", !self.source.constants.is_empty()),
            ("--fabric", self.fabric.is_some()),
            ("--set", !self.settings.is_empty()),
            ("--seed", self.effort.seed.is_some()),
            ("-O", self.effort.level.is_some()),
            ("--fast-math", self.effort.fast_math),
            ("--privileged", self.privileged),
        ];
        flags.into_iter().find(|flag| flag.1).map(|flag| flag.0)
    }
}

/// Reads a program or a graph. Only a graph has names.
pub fn read_design(
    file: &Path,
    options: &FrontOptions,
    outcome: &mut Outcome,
) -> Result<(Design, Names), Failure> {
    if !is_graph(file) {
        let kernel = front::kernel(
            &read_program(file)?,
            options,
            &mut outcome.sources,
            &mut outcome.diagnostics,
        );
        return Ok((
            Design::Kernel(kernel.ok_or_else(Failure::default)?),
            Names::default(),
        ));
    }
    if options.entry.is_some() || !options.constants.is_empty() {
        return Err(needs_source(if options.entry.is_some() {
            "--entry"
        } else {
            "--const"
        })
        .into());
    }
    let (graph, names) = read_graph(file, &mut outcome.sources)?;
    Ok((Design::Graph(graph), names))
}

pub fn is_graph(file: &Path) -> bool {
    file.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("dfg"))
}

pub fn read_graph(file: &Path, sources: &mut Sources) -> Result<(Graph, Names), Failure> {
    let read = front::RootFile::read(file)?;
    Ok(text::parse(sources.add(read.name, &read.text), sources)?)
}

pub fn needs_source(flag: &str) -> Diagnostic {
    Diagnostic::error(
        "not-source",
        format!("`{flag}` needs a program's source, and this is a graph"),
    )
    .help("give the `.csa` file")
}
