//! Sends parts of what a run gives to files. All that the signature can tell is checked before the run.

use std::borrow::Cow;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::files::{Format, in_file};
use super::image::Image;
use super::replace::is_stream;
use super::{
    Json, check_writable, npy, npz, offer, pgm, png, quote, replace_file, within, write_text,
};
use crate::base::source::Diagnostic;
use crate::base::value::{Array, Data, ParameterType, ResultType, ScalarType, Signature};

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
pub fn destinations(
    signature: &Signature,
    requests: &[(String, String)],
) -> Result<Vec<Destination>, Vec<Diagnostic>> {
    let parts = parts(signature);
    let (mut destinations, mut problems) = (Vec::<Destination>::new(), Vec::new());
    for (name, path) in requests {
        let path = Path::new(path);
        let same_file = |other: &&Destination| other.goes_to(path);
        let Some((_, part, ty)) = parts.iter().find(|(known, ..)| known == name) else {
            let message = format!(
                "{} is neither a `mut` parameter of `{}` nor its result",
                quote(name),
                signature.name
            );
            let names: Vec<&str> = parts.iter().map(|(name, ..)| name.as_str()).collect();
            problems.push(offer(
                Diagnostic::error("unknown-output", message),
                name,
                "it gives",
                &names,
            ));
            continue;
        };
        let may_share = is_stream(path) || Format::of(path) == Format::Npz;
        if let Some(other) = destinations.iter().find(same_file).filter(|_| !may_share) {
            let message = format!(
                "both `{}` and `{name}` would be written to `{}`",
                other.name,
                path.display()
            );
            problems.push(
                Diagnostic::error("duplicate-output", message)
                    .help("give each its own file, or share a `.npz` file"),
            );
            continue;
        }
        let format = format_for(path, ty).map_err(|problem| in_file(path, problem));
        match format.and_then(|format| check_writable(path).map(|()| format)) {
            Ok(format) => {
                destinations.push(Destination {
                    name: name.clone(),
                    part: part.clone(),
                    path: path.into(),
                    format,
                });
            }
            Err(problem) => problems.push(in_output(name, problem)),
        }
    }
    if problems.is_empty() {
        Ok(destinations)
    } else {
        Err(problems)
    }
}

fn in_output(name: &str, problem: Diagnostic) -> Diagnostic {
    within(format!("output `{name}`"), problem)
}

/// All that can be written, with its name and type.
fn parts(signature: &Signature) -> Vec<(String, Part, ResultType)> {
    let mut parts = Vec::new();
    for (position, parameter) in signature.parameters.iter().enumerate() {
        if let ParameterType::Array {
            element,
            mutable: true,
            dimensions,
        } = &parameter.ty
        {
            let ty = ResultType::Array {
                element: *element,
                rank: dimensions.len(),
            };
            parts.push((parameter.name.clone(), Part::Parameter(position), ty));
        }
    }
    let mut waiting = vec![("result".to_owned(), Vec::new(), &signature.result)];
    while let Some((name, path, ty)) = waiting.pop() {
        if let ResultType::Tuple(types) = ty {
            let inner = |(index, ty)| {
                (
                    format!("{name}.{index}"),
                    [&path[..], &[index]].concat(),
                    ty,
                )
            };
            waiting.extend(types.iter().enumerate().rev().map(inner));
        }
        parts.push((name, Part::Result(path), ty.clone()));
    }
    parts
}

fn format_for(path: &Path, ty: &ResultType) -> Result<Format, Diagnostic> {
    const FORMATS: &str = "any value can go to `.json` or `.npz`; an array to `.npy`, `.csv`, `.tsv`, `.txt` or `.mtx`, \
                           or as raw bytes to `.bin`; and a picture to `.png` or `.pgm`";
    let unsuited = |why: &str| Err(Diagnostic::error("unsupported-format", why).help(FORMATS));
    let is_raw = path.extension().is_some_and(|found| {
        ["bin", "raw"]
            .iter()
            .any(|raw| found.eq_ignore_ascii_case(raw))
    });
    let no_picture =
        |why: &str, help: &str| Err(Diagnostic::error("not-a-picture", why).help(help));
    match (Format::of(path), ty) {
        (format @ (Format::Json | Format::Npz), _) => Ok(format),
        (Format::Png | Format::Pgm, ResultType::Array { element, .. }) if element.is_float() => {
            no_picture(
                &format!("a picture holds integers, not `{element}`"),
                "scale the values to 0..=255 and convert them with `as u8`, or write a `.json` file",
            )
        }
        (format @ Format::Png, ResultType::Array { rank: 2 | 3, .. })
        | (format @ Format::Pgm, ResultType::Array { rank: 2, .. })
        | (
            format @ Format::Bytes,
            ResultType::Array {
                element: ScalarType::U8,
                rank: 1,
            },
        ) => Ok(format),
        (Format::Png, _) => no_picture(
            "a PNG picture is an array of rank 2, or 3 with its channels",
            FORMATS,
        ),
        (Format::Pgm, _) => no_picture("a PGM picture is an array of rank 2", FORMATS),
        (Format::Bytes, _) if is_stream(path) => Ok(Format::Json),
        (Format::Bytes, _) if !is_raw => unsuited("its name does not end in a known format"),
        (_, ResultType::Tuple(parts)) if parts.is_empty() => {
            unsuited("the function gives no result")
        }
        (_, ResultType::Tuple(_)) => {
            unsuited("it holds one array, so pick a part of the tuple, as in `result.0`")
        }
        (
            Format::Table(_) | Format::MatrixMarket,
            ResultType::Array {
                rank: rank @ 3.., ..
            },
        ) => unsuited(&format!(
            "it holds rows and columns, not an array of rank {rank}"
        )),
        (format, _) => Ok(format),
    }
}

/// Adds the arrays and scalars of `data` that are not there yet. The parts of a tuple are `name.0` and so on.
fn add_arrays<'a>(name: String, data: &'a Data, arrays: &mut Vec<(String, Cow<'a, Array>)>) {
    match data {
        Data::Tuple(parts) => {
            for (index, part) in parts.iter().enumerate() {
                add_arrays(format!("{name}.{index}"), part, arrays);
            }
        }
        _ if arrays.iter().any(|(known, _)| *known == name) => {}
        Data::Array(array) => arrays.push((name, Cow::Borrowed(array))),
        Data::Scalar(scalar) => arrays.push((
            name,
            Cow::Owned(Array::from_words(scalar.ty, Vec::new(), [scalar.word])),
        )),
    }
}

/// Writes every file once, and tells how each destination fared. `result` and `arguments` are from a run of the
/// signature that the destinations were checked against.
pub fn write_outputs(
    destinations: &[Destination],
    result: &Data,
    arguments: &[Data],
) -> Vec<Result<(), Diagnostic>> {
    let mut outcomes: Vec<Result<(), Diagnostic>> = Vec::new();
    for (position, destination) in destinations.iter().enumerate() {
        let shares = |other: &Destination| {
            destination.format == Format::Npz && other.goes_to(&destination.path)
        };
        outcomes.push(match destinations[..position].iter().position(shares) {
            Some(first) => outcomes[first].clone(),
            None => {
                let mut arrays = Vec::new();
                for member in [destination]
                    .into_iter()
                    .chain(destinations.iter().filter(|other| shares(other)))
                {
                    add_arrays(
                        member.name.clone(),
                        member.data(result, arguments),
                        &mut arrays,
                    );
                }
                destination.write(destination.data(result, arguments), &arrays)
            }
        });
    }
    let named = outcomes.into_iter().zip(destinations);
    named
        .map(|(outcome, destination)| {
            outcome.map_err(|problem| in_output(&destination.name, problem))
        })
        .collect()
}

impl Destination {
    fn goes_to(&self, path: &Path) -> bool {
        std::path::absolute(&self.path).ok() == std::path::absolute(path).ok()
    }

    fn data<'a>(&self, result: &'a Data, arguments: &'a [Data]) -> &'a Data {
        match &self.part {
            Part::Parameter(position) => &arguments[*position],
            Part::Result(path) => path.iter().fold(result, |data, &index| match data {
                Data::Tuple(parts) => &parts[index],
                _ => unreachable!("the signature has a tuple here"),
            }),
        }
    }

    /// `arrays` are those of `data`, and of all else that shares the file. Most formats were checked to get one.
    fn write(&self, data: &Data, arrays: &[(String, Cow<Array>)]) -> Result<(), Diagnostic> {
        let (path, only) = (&self.path, || &*arrays[0].1);
        let picture = || Image::from_array(only()).map_err(|problem| in_file(path, problem));
        match self.format {
            Format::Png => {
                picture().and_then(|image| replace_file(path, |out| png::encode(&image, out)))
            }
            Format::Pgm => {
                picture().and_then(|image| replace_file(path, |out| pgm::encode(&image, out)))
            }
            Format::Npy => replace_file(path, |out| npy::write(only(), out)),
            Format::Npz => replace_file(path, |out| {
                npz::write(arrays.iter().map(|(name, array)| (&**name, &**array)), out)
            }),
            Format::Table(separator) => {
                replace_file(path, |out| write_text::write_table(only(), separator, out))
            }
            Format::MatrixMarket => {
                replace_file(path, |out| write_text::write_matrix_market(only(), out))
            }
            Format::Bytes => replace_file(path, |out| out.write_all(&only().bytes)),
            Format::Json => replace_file(path, |out| {
                serde_json::to_writer(&mut *out, &Json(data))?;
                writeln!(out)
            }),
        }
    }
}
