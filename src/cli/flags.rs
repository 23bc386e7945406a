//! The flags that choose a program's entry and constants, its arguments, and its output files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use clap::Args;

use super::files::{Files, Input, require_source};
use super::outcome::{Failure, Outcome};
use crate::api::internal::outputs::Outputs;
use crate::api::internal::{ArgumentTexts, Arguments, Diagnostic, is_graph, needs_source};
use crate::api::{Compiler, Signature};

/// For the help of the commands that take arguments.
pub const ARGUMENT_FORMS: &str = "\
Values:
  n=10  x=-1.5e3  on=true  mask=0xff   a scalar
  a=[1,2,3]  m=[[1,2],[3,4]]           an array
  s=text:hello                         those bytes, for [u8]
  y=zeros:100  m=random:64x64:7        zeros, or random values (with the seed 7)
  a=@data.npy  image=@photo.png        a file: .npy .npz .json .csv .tsv .txt .mtx .pgm .png; \
any may be .gz
  s=@notes.txt:bytes                   a file's bytes; other names are bytes for [u8], or tables
  w=@net.npz:weights  p=@t.csv:price   one member, or one named column
  starts=@m.mtx:indptr                 part of a matrix: indptr, indices, data, rows or cols
A `mut` array or an `i64` size that the other arguments fix may be left out.";

/// Parses `NAME=VALUE` for clap.
pub fn pair(word: &str) -> Result<(String, String), String> {
    match word.split_once('=') {
        Some((name, value)) if !name.is_empty() => Ok((name.to_owned(), value.to_owned())),
        _ if word.contains([',', ']']) => {
            Err("write NAME=VALUE, in quotes if it has spaces: 'a=[1, 2]'".to_owned())
        }
        _ => Err("write a name, `=` and a value, with no spaces between them".to_owned()),
    }
}

fn output_pair(word: &str) -> Result<(String, String), String> {
    match pair(word) {
        Ok((name, file)) if !file.is_empty() => Ok((name, file)),
        _ => Err("say what to write and where, as in `result=out.json`".to_owned()),
    }
}

/// Warns of each value of `flag` that a later and different one for the same name overrides.
pub fn warn_of_repeats(flag: &str, pairs: &[(String, String)], outcome: &mut Outcome) {
    let last_values: BTreeMap<&String, &String> =
        pairs.iter().map(|(name, value)| (name, value)).collect();
    for (name, value) in pairs {
        let last = last_values[name];
        if last != value {
            let message = format!(
                "`{flag} {name}={value}` has no effect, because `{name}={last}` follows it"
            );
            let warning = Diagnostic::warning("repeated-override", message);
            let help = "leave one out; `csa sweep` runs a program with several values";
            outcome.diagnostics.push(warning.help(help));
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Program")]
pub struct SourceFlags {
    /// The entry function [default: main]
    #[arg(long, value_name = "NAME")]
    pub entry: Option<String>,
    /// Override a scalar constant of the file
    #[arg(long = "const", value_name = "NAME=VALUE", value_parser = pair)]
    pub constants: Vec<(String, String)>,
    /// Define a macro of a C program
    #[arg(short = 'D', value_name = "NAME[=VALUE]", value_parser = definition)]
    pub macros: Vec<(String, String)>,
    #[command(flatten)]
    pub c_files: CFileFlags,
}

/// Parses `NAME` or `NAME=VALUE` for clap. As for any C compiler, a name alone has the value 1.
pub fn definition(word: &str) -> Result<(String, String), String> {
    match word.split_once('=').unwrap_or((word, "1")) {
        ("", _) => Err("write the name of a macro, as in `-D N=100`".to_owned()),
        (name, value) => Ok((name.to_owned(), value.to_owned())),
    }
}

/// The flags that say where the rest of a C program is.
#[derive(Args, Clone)]
pub struct CFileFlags {
    /// Look for a C program's headers in this folder too
    #[arg(short = 'I', value_name = "DIR")]
    include_folders: Vec<PathBuf>,
    /// Add another C file to the program
    #[arg(long = "with", value_name = "FILE.c")]
    other_files: Vec<PathBuf>,
}

impl CFileFlags {
    pub fn apply(&self, mut compiler: Compiler) -> Compiler {
        for folder in &self.include_folders {
            compiler = compiler.include_folder(folder);
        }
        for file in &self.other_files {
            compiler = compiler.with_file(file);
        }
        compiler
    }
}

impl SourceFlags {
    /// Returns a compiler with these settings and no others, and warns of any that has no effect.
    pub fn compiler(&self, outcome: &mut Outcome) -> Compiler {
        warn_of_repeats("--const", &self.constants, outcome);
        warn_of_repeats("-D", &self.macros, outcome);
        let mut compiler = self.c_files.apply(Compiler::new());
        if let Some(entry) = &self.entry {
            compiler = compiler.entry(entry);
        }
        for (name, value) in &self.constants {
            compiler = compiler.constant(name, value);
        }
        for (name, value) in &self.macros {
            compiler = compiler.define(name, value);
        }
        compiler
    }

    /// Returns the first of these flags that was given.
    pub fn first_given(&self) -> Option<&'static str> {
        if self.entry.is_some() {
            Some("--entry")
        } else if !self.constants.is_empty() {
            Some("--const")
        } else if !self.macros.is_empty() {
            Some("-D")
        } else if !self.c_files.include_folders.is_empty() {
            Some("-I")
        } else if !self.c_files.other_files.is_empty() {
            Some("--with")
        } else {
            None
        }
    }

    /// Checks that `file` is source, or else a graph for which none of these flags is given.
    pub fn check_applies_to(&self, file: &Path) -> Result<(), Diagnostic> {
        if !is_graph(file) {
            return require_source(file);
        }
        match self.first_given() {
            Some(flag) => Err(needs_source(flag)),
            None => Ok(()),
        }
    }
}

#[derive(Args)]
pub struct InputFlags {
    /// Arguments, by the entry function's parameter names
    #[arg(value_name = "NAME=VALUE", value_parser = pair)]
    arguments: Vec<(String, String)>,
    /// Take arguments by name from a .json or .npz file; those on the command line win
    #[arg(long, value_name = "FILE", help_heading = "Input")]
    args: Option<PathBuf>,
}

impl InputFlags {
    pub fn list_files(&self, files: &mut Files) {
        files.read(Input::Arguments, &self.args);
        for (_, value) in &self.arguments {
            list_argument_file(value, files);
        }
    }

    pub fn texts(&self) -> ArgumentTexts {
        ArgumentTexts {
            named: self.arguments.clone(),
            file: self.args.clone(),
        }
    }
}

/// Notes the file that an argument's value names, if it names one.
pub fn list_argument_file(value: &str, files: &mut Files) {
    if let Some(reference) = value.strip_prefix('@') {
        // The reference is a file's name, perhaps followed by `:` and a part of the file.
        let colons = reference.match_indices(':');
        let prefixes = colons.map(|(colon, _)| &reference[..colon]);
        files.read(Input::Arguments, prefixes.chain([reference]));
    }
}

/// What goes into a run, and where what comes out of it goes.
#[derive(Args)]
pub struct DataFlags {
    #[command(flatten)]
    input: InputFlags,
    #[command(flatten)]
    pub output: OutputFlags,
}

#[derive(Args)]
pub struct OutputFlags {
    /// Write a `mut` parameter, `result` or `result.0` to a file: .npy .npz .json .csv .tsv .txt
    /// .mtx .pgm .png .bin
    #[arg(long, value_name = "NAME=FILE", value_parser = output_pair, help_heading = "Output")]
    pub out: Vec<(String, String)>,
}

impl OutputFlags {
    pub fn list_files(&self, files: &mut Files) {
        files.write("--out", self.out.iter().map(|(_, path)| path));
    }
}

/// The arguments and the output files of a run, checked against its signature.
pub struct RunData {
    pub arguments: Arguments,
    pub outputs: Outputs,
}

impl DataFlags {
    pub fn list_files(&self, files: &mut Files) {
        self.input.list_files(files);
        self.output.list_files(files);
    }

    pub fn prepare(
        &self,
        signature: &Signature,
        outcome: &mut Outcome,
    ) -> Result<RunData, Failure> {
        // The outputs are checked even if an argument is wrong, so that both kinds of mistake show.
        let arguments = signature.bind(&self.input.texts(), &mut outcome.diagnostics);
        let outputs = Outputs::new(signature, &self.output.out)?;
        Ok(RunData {
            arguments: arguments.ok_or_else(Failure::already_reported)?,
            outputs,
        })
    }
}

/// Takes the name of each flag with whether it was given, and returns the first that was.
pub fn first_given<const N: usize>(flags: [(&'static str, bool); N]) -> Option<&'static str> {
    let given = flags.into_iter().find(|&(_, is_given)| is_given);
    given.map(|(name, _)| name)
}
