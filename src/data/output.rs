//! Sends parts of what a run gives to files. All that the signature can tell is checked before the run.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::files::{Format, in_file, unsupported};
use super::image::Image;
use super::replace::is_stream;
use super::{Json, check_writable, offer, pgm, png, quote, replace_file, within};
use crate::source::Diagnostic;
use crate::value::{Data, ParameterType, ResultType, ScalarType, Signature};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Part {
    /// A `mut` parameter, by position.
    Parameter(usize),
    /// The result, after these projections.
    Result(Vec<usize>),
}

#[derive(Clone, Debug)]
pub struct Destination {
    pub name: String,
    pub part: Part,
    pub path: PathBuf,
    format: Format,
}

/// Checks `NAME=FILE` pairs against the signature, the formats and the file system.
pub fn destinations(signature: &Signature, requests: &[(String, String)]) -> Result<Vec<Destination>, Vec<Diagnostic>> {
    let parts = parts(signature);
    let (mut destinations, mut problems) = (Vec::<Destination>::new(), Vec::new());
    for (name, path) in requests {
        let path = Path::new(path);
        let same_file = |other: &&Destination| std::path::absolute(&other.path).ok() == std::path::absolute(path).ok();
        let Some((_, part, ty)) = parts.iter().find(|(known, ..)| known == name) else {
            let message =
                format!("{} is neither a `mut` parameter of `{}` nor its result", quote(name), signature.name);
            let names: Vec<&str> = parts.iter().map(|(name, ..)| name.as_str()).collect();
            problems.push(offer(Diagnostic::error("unknown-output", message), name, "it gives", &names));
            continue;
        };
        if let Some(other) = destinations.iter().find(same_file).filter(|_| !is_stream(path)) {
            let message = format!("both `{}` and `{name}` would be written to `{}`", other.name, path.display());
            problems.push(Diagnostic::error("duplicate-output", message).help("give each its own file"));
            continue;
        }
        let format = format_for(path, ty).map_err(|problem| in_file(path, problem));
        match format.and_then(|format| check_writable(path).map(|()| format)) {
            Ok(format) => {
                destinations.push(Destination { name: name.clone(), part: part.clone(), path: path.into(), format });
            }
            Err(problem) => problems.push(in_output(name, problem)),
        }
    }
    if problems.is_empty() { Ok(destinations) } else { Err(problems) }
}

fn in_output(name: &str, problem: Diagnostic) -> Diagnostic {
    within(format!("output `{name}`"), problem)
}

/// All that can be written, with its name and type.
fn parts(signature: &Signature) -> Vec<(String, Part, ResultType)> {
    let mut parts = Vec::new();
    for (position, parameter) in signature.parameters.iter().enumerate() {
        if let ParameterType::Array { element, mutable: true, dimensions } = &parameter.ty {
            let ty = ResultType::Array { element: *element, rank: dimensions.len() };
            parts.push((parameter.name.clone(), Part::Parameter(position), ty));
        }
    }
    let mut waiting = vec![("result".to_owned(), Vec::new(), &signature.result)];
    while let Some((name, path, ty)) = waiting.pop() {
        if let ResultType::Tuple(types) = ty {
            let inner = |(index, ty)| (format!("{name}.{index}"), [&path[..], &[index]].concat(), ty);
            waiting.extend(types.iter().enumerate().rev().map(inner));
        }
        parts.push((name, Part::Result(path), ty.clone()));
    }
    parts
}

fn format_for(path: &Path, ty: &ResultType) -> Result<Format, Diagnostic> {
    const FORMATS: &str = "any value can go to `.json`, a picture to `.png` or `.pgm`, and `[u8]` to a file of bytes";
    let no_picture = |why: &str, help: &str| Err(Diagnostic::error("not-a-picture", why).help(help));
    match (Format::of(path), ty) {
        (Format::Json, _) => Ok(Format::Json),
        (Format::Png | Format::Pgm, ResultType::Array { element, .. }) if element.is_float() => no_picture(
            &format!("a picture holds integers, not `{element}`"),
            "scale the values to 0..=255 and convert them with `as u8`, or write a `.json` file",
        ),
        (format @ Format::Png, ResultType::Array { rank: 2 | 3, .. })
        | (format @ Format::Pgm, ResultType::Array { rank: 2, .. })
        | (format @ Format::Bytes, ResultType::Array { element: ScalarType::U8, rank: 1 }) => Ok(format),
        (Format::Png, _) => no_picture("a PNG picture is an array of rank 2, or 3 with its channels", FORMATS),
        (Format::Pgm, _) => no_picture("a PGM picture is an array of rank 2", FORMATS),
        (Format::Bytes, _) if is_stream(path) => Ok(Format::Json),
        (Format::Bytes, _) => {
            Err(Diagnostic::error("unsupported-format", "its name does not end in a known format").help(FORMATS))
        }
        (Format::MatrixMarket, _) => {
            Err(Diagnostic::error("unsupported-format", "`.mtx` files are read, but not written").help(FORMATS))
        }
        (Format::Unsupported, _) => Err(unsupported(path).help(FORMATS)),
    }
}

impl Destination {
    /// `result` and `arguments` are from a run of the signature that this was checked against.
    pub fn write(&self, result: &Data, arguments: &[Data]) -> Result<(), Diagnostic> {
        let data = match &self.part {
            Part::Parameter(position) => &arguments[*position],
            Part::Result(path) => path.iter().fold(result, |data, &index| match data {
                Data::Tuple(parts) => &parts[index],
                _ => unreachable!("the signature has a tuple here"),
            }),
        };
        let path = &self.path;
        let picture = |array| Image::from_array(array).map_err(|problem| in_file(path, problem));
        let written = match (self.format, data) {
            (Format::Png, Data::Array(array)) => {
                picture(array).and_then(|image| replace_file(path, |out| png::encode(&image, out)))
            }
            (Format::Pgm, Data::Array(array)) => {
                picture(array).and_then(|image| replace_file(path, |out| pgm::encode(&image, out)))
            }
            (Format::Bytes, Data::Array(array)) => replace_file(path, |out| out.write_all(&array.bytes)),
            _ => replace_file(path, |out| {
                serde_json::to_writer(&mut *out, &Json(data))?;
                writeln!(out)
            }),
        };
        written.map_err(|problem| in_output(&self.name, problem))
    }
}
