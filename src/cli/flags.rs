//! The groups of flags that commands share.

use std::path::{Path, PathBuf};

use clap::Args;

use super::outcome::{Failure, Outcome};
use crate::api::pipeline::front::{FrontOptions, RootFile};
use crate::base::source::Diagnostic;
use crate::base::value::{Data, Signature};
use crate::io::data::{self, Destination};

/// For the help of the commands that take arguments.
pub const ARGUMENT_FORMS: &str = "\
Values:
  n=10  x=-1.5e3  on=true  mask=0xff   a scalar
  a=[1,2,3]  m=[[1,2],[3,4]]           an array
  s=text:hello                         those bytes, for [u8]
  y=zeros:100  m=random:64x64:7        zeros, or random values (with the seed 7)
  a=@data.npy  image=@photo.png        a file: .npy .npz .json .csv .tsv .txt .mtx .pgm .png; any other is bytes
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
    let named = pair(word).ok().filter(|(_, file)| !file.is_empty());
    named.ok_or_else(|| "say what to write and where, as in `result=out.json`".to_owned())
}

/// Reads the source of a program.
pub fn read_program(path: &Path) -> Result<RootFile, Diagnostic> {
    if path.extension().is_some_and(|extension| {
        ["csab", "csas", "dfg"]
            .iter()
            .any(|&built| extension == built)
    }) {
        let message = format!("`{}` is not a program's source", path.display());
        return Err(Diagnostic::error("not-source", message).help("give the `.csa` file"));
    }
    RootFile::read(path)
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
}

impl SourceFlags {
    pub fn options(&self) -> FrontOptions {
        FrontOptions {
            entry: self.entry.clone(),
            constants: self.constants.clone(),
        }
    }
}

#[derive(Args)]
pub struct InputFlags {
    /// Arguments, by the entry function's parameter names
    #[arg(value_name = "NAME=VALUE", value_parser = pair)]
    pub arguments: Vec<(String, String)>,
    /// Take arguments by name from a .json or .npz file; those on the command line win
    #[arg(long, value_name = "FILE", help_heading = "Input")]
    pub args: Option<PathBuf>,
}

impl InputFlags {
    /// The arguments in parameter order. Without them, the outcome has the errors.
    pub fn bind(&self, signature: &Signature, outcome: &mut Outcome) -> Option<Vec<Data>> {
        data::bind(
            signature,
            &self.arguments,
            self.args.as_deref(),
            &mut outcome.diagnostics,
        )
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
    /// Write a `mut` parameter, `result` or `result.0` to a file: .npy .npz .json .csv .tsv .txt .mtx .pgm .png .bin
    #[arg(long, value_name = "NAME=FILE", value_parser = output_pair, help_heading = "Output")]
    pub out: Vec<(String, String)>,
}

impl DataFlags {
    /// The arguments in parameter order, and the files for [`Outcome::finish`].
    pub fn prepare(
        &self,
        signature: &Signature,
        outcome: &mut Outcome,
    ) -> Result<(Vec<Data>, Vec<Destination>), Failure> {
        let arguments = self.input.bind(signature, outcome);
        let destinations = data::destinations(signature, &self.output.out)?;
        Ok((arguments.ok_or_else(Failure::default)?, destinations))
    }
}
