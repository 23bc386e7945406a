//! Checks each `--out NAME=FILE` before the run, so that a long run is not lost to a typo.
//!
//! A [`Destination`] guarantees that its part exists in the signature, that its format can hold the
//! part's type, and that the file could be created. `output` writes it after the run.

use std::path::{Path, PathBuf};

use super::format::Format;
use super::message::{in_file, in_output, suggest_names, unsupported};
use super::replace::{check_writable, is_stream};
use super::same_file::{is_same_path, would_replace};
use crate::base::source::{Diagnostic, quote};
use crate::base::value::{ParameterType, ResultType, ScalarType, Signature};

const WRITABLE_FORMATS: &str = "any value can go to `.json` or `.npz`; an array to `.npy`, \
                                `.csv`, `.tsv`, `.txt` or `.mtx`, or as raw bytes to `.bin`; \
                                and a picture to `.png` or `.pgm`";

/// A value that a run produces.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Part {
    /// A `mut` parameter, by position.
    Parameter(usize),
    /// The result, or a field of it: `result.1.0` is `[1, 0]`.
    Result(Vec<usize>),
}

#[derive(Clone, Debug)]
pub struct Destination {
    /// The name of the part, as the user wrote it.
    pub name: String,
    pub part: Part,
    pub path: PathBuf,
    pub(super) format: Format,
}

impl Destination {
    /// Returns whether this and an output to `path` would be members of one `.npz` file.
    pub(super) fn shares_archive(&self, path: &Path) -> bool {
        let both_are_archives = self.format == Format::Npz && Format::of(path) == Format::Npz;
        both_are_archives && is_same_path(&self.path, path)
    }
}

/// Checks `(NAME, FILE)` pairs against the signature, the formats and the file system.
pub fn destinations(
    signature: &Signature,
    requests: &[(String, String)],
) -> Result<Vec<Destination>, Vec<Diagnostic>> {
    let outputs = list_outputs(signature);
    let mut accepted = Vec::new();
    let mut problems = Vec::new();
    for (name, path) in requests {
        let outcome = match outputs.iter().find(|output| output.name == *name) {
            Some(output) => check_destination(output, Path::new(path), &accepted),
            None => Err(unknown_output(signature, name, &outputs)),
        };
        match outcome {
            Ok(destination) => accepted.push(destination),
            Err(problem) => problems.push(problem),
        }
    }
    if problems.is_empty() {
        Ok(accepted)
    } else {
        Err(problems)
    }
}

/// A part that `--out` may name.
struct Output {
    name: String,
    part: Part,
    ty: ResultType,
}

fn list_outputs(signature: &Signature) -> Vec<Output> {
    let mut outputs = Vec::new();
    for (position, parameter) in signature.parameters.iter().enumerate() {
        if let ParameterType::Array {
            element,
            mutable: true,
            dimensions,
        } = &parameter.ty
        {
            outputs.push(Output {
                name: parameter.name.clone(),
                part: Part::Parameter(position),
                ty: ResultType::Array {
                    element: *element,
                    rank: dimensions.len(),
                },
            });
        }
    }
    add_result_outputs("result", &[], &signature.result, &mut outputs);
    outputs
}

/// Adds the part of the result at `fields`, and then every part inside it.
fn add_result_outputs(name: &str, fields: &[usize], ty: &ResultType, outputs: &mut Vec<Output>) {
    outputs.push(Output {
        name: name.to_owned(),
        part: Part::Result(fields.to_vec()),
        ty: ty.clone(),
    });
    if let ResultType::Tuple(types) = ty {
        for (index, ty) in types.iter().enumerate() {
            let fields = [fields, &[index]].concat();
            add_result_outputs(&format!("{name}.{index}"), &fields, ty, outputs);
        }
    }
}

fn unknown_output(signature: &Signature, name: &str, outputs: &[Output]) -> Diagnostic {
    let message = format!(
        "{} is neither a `mut` parameter of `{}` nor its result",
        quote(name),
        signature.name
    );
    let problem = Diagnostic::error("unknown-output", message);
    let known: Vec<&str> = outputs.iter().map(|output| &*output.name).collect();
    suggest_names(problem, name, "it gives", &known)
}

fn check_destination(
    output: &Output,
    path: &Path,
    earlier: &[Destination],
) -> Result<Destination, Diagnostic> {
    let name = &output.name;
    let clashes =
        |other: &&Destination| would_replace(path, &other.path) && !other.shares_archive(path);
    if let Some(other) = earlier.iter().find(clashes) {
        let message = format!(
            "both `{}` and `{name}` would be written to `{}`",
            other.name,
            path.display()
        );
        let problem = Diagnostic::error("duplicate-output", message);
        return Err(problem.help("give each its own file, or share a `.npz` file"));
    }
    let format = choose_format(path, &output.ty)
        .map_err(|problem| in_output(name, in_file(path, problem)))?;
    check_writable(path).map_err(|problem| in_output(name, problem))?;
    Ok(Destination {
        name: name.clone(),
        part: output.part.clone(),
        path: path.to_owned(),
        format,
    })
}

/// Returns the format in which to write a value of type `ty` to `path`.
fn choose_format(path: &Path, ty: &ResultType) -> Result<Format, Diagnostic> {
    const BYTE_ARRAY: ResultType = ResultType::Array {
        element: ScalarType::U8,
        rank: 1,
    };
    let format = Format::of(path);
    match format {
        Format::Json | Format::Npz => {}
        Format::Png | Format::Pgm => check_picture(format, ty)?,
        Format::Npy => check_one_array(ty)?,
        Format::Table(_) | Format::MatrixMarket => check_rows_and_columns(ty)?,
        Format::Bytes if *ty == BYTE_ARRAY => {}
        Format::Bytes if is_stream(path) => return Ok(Format::Json),
        Format::Bytes if has_raw_extension(path) => check_one_array(ty)?,
        Format::Bytes => return Err(unsuitable("its name does not end in a known format")),
    }
    Ok(format)
}

fn has_raw_extension(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    extension.eq_ignore_ascii_case("bin") || extension.eq_ignore_ascii_case("raw")
}

fn check_picture(format: Format, ty: &ResultType) -> Result<(), Diagnostic> {
    let refuse = |why: &str, help: &str| Err(Diagnostic::error("not-a-picture", why).help(help));
    match (format, ty) {
        (_, ResultType::Array { element, .. }) if element.is_float() => refuse(
            &format!("a picture holds integers, not `{element}`"),
            "scale the values to 0..=255 and convert them with `as u8`, or write a `.json` file",
        ),
        (_, ResultType::Array { rank: 2, .. }) => Ok(()),
        (Format::Png, ResultType::Array { rank: 3, .. }) => Ok(()),
        (Format::Png, _) => refuse(
            "a PNG picture is an array of rank 2, or 3 with its channels",
            WRITABLE_FORMATS,
        ),
        _ => refuse("a PGM picture is an array of rank 2", WRITABLE_FORMATS),
    }
}

/// Refuses a tuple. A scalar counts as an array of rank 0.
fn check_one_array(ty: &ResultType) -> Result<(), Diagnostic> {
    match ty {
        ResultType::Tuple(parts) if parts.is_empty() => {
            Err(unsuitable("the function gives no result"))
        }
        ResultType::Tuple(_) => Err(unsuitable(
            "it holds one array, so pick a part of the tuple, as in `result.0`",
        )),
        ResultType::Scalar(_) | ResultType::Array { .. } => Ok(()),
    }
}

fn check_rows_and_columns(ty: &ResultType) -> Result<(), Diagnostic> {
    match ty {
        ResultType::Array { rank, .. } if *rank > 2 => Err(unsuitable(&format!(
            "it holds rows and columns, not an array of rank {rank}"
        ))),
        _ => check_one_array(ty),
    }
}

fn unsuitable(why: &str) -> Diagnostic {
    unsupported(why).help(WRITABLE_FORMATS)
}
