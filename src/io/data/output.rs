//! Writes the results of a run to the destinations that were checked before it.

use std::borrow::Cow;
use std::io::Write;
use std::path::Path;

use super::destination::{Destination, Part};
use super::expected::scalar_array;
use super::format::Format;
use super::image::Image;
use super::json::Json;
use super::message::{in_file, in_output};
use super::replace::replace_file;
use super::write_text::{write_matrix_market, write_table};
use super::{npy, npz, pgm, png};
use crate::base::source::Diagnostic;
use crate::base::value::{Array, Data};

/// Writes every destination, and returns the outcome of each. Destinations that share a `.npz` file
/// are written together and have the same outcome.
///
/// `result` and `arguments` must be from a run of the signature that `destinations` was given.
pub fn write_outputs(
    destinations: &[Destination],
    result: &Data,
    arguments: &[Data],
) -> Vec<Result<(), Diagnostic>> {
    let run = RunValues { result, arguments };
    let mut outcomes: Vec<Result<(), Diagnostic>> = Vec::new();
    for (position, destination) in destinations.iter().enumerate() {
        let same_file = |other: &Destination| other.shares_archive(&destination.path);
        let outcome = if destination.format != Format::Npz {
            write_file(
                &destination.path,
                destination.format,
                run.get(&destination.part),
            )
        } else if let Some(first) = destinations[..position].iter().position(same_file) {
            outcomes[first].clone()
        } else {
            let mut members = Vec::new();
            for sharer in destinations.iter().filter(|other| same_file(other)) {
                add_members(&sharer.name, run.get(&sharer.part), &mut members);
            }
            replace_file(&destination.path, |out| npz::write(&members, out))
        };
        outcomes.push(outcome);
    }
    outcomes
        .into_iter()
        .zip(destinations)
        .map(|(outcome, destination)| {
            outcome.map_err(|problem| in_output(&destination.name, problem))
        })
        .collect()
}

/// The result of a run, and its arguments as the run left them.
struct RunValues<'a> {
    result: &'a Data,
    arguments: &'a [Data],
}

impl<'a> RunValues<'a> {
    fn get(&self, part: &Part) -> &'a Data {
        match part {
            Part::Parameter(position) => &self.arguments[*position],
            Part::Result(fields) => fields.iter().fold(self.result, |data, &field| match data {
                Data::Tuple(parts) => &parts[field],
                _ => unreachable!("the signature has a tuple here"),
            }),
        }
    }
}

/// Adds `data` to an archive's members, with a tuple's parts as `name.0` and so on. A name that is
/// there already is skipped, as when both `result` and `result.0` go to one file.
fn add_members<'a>(name: &str, data: &'a Data, members: &mut Vec<npz::NamedArray<'a>>) {
    if let Data::Tuple(parts) = data {
        for (index, part) in parts.iter().enumerate() {
            add_members(&format!("{name}.{index}"), part, members);
        }
    } else if members.iter().all(|member| member.name != name) {
        members.push(npz::NamedArray {
            name: name.to_owned(),
            array: as_array(data),
        });
    }
}

fn as_array(data: &Data) -> Cow<'_, Array> {
    match data {
        Data::Array(array) => Cow::Borrowed(array),
        Data::Scalar(scalar) => Cow::Owned(scalar_array(scalar.ty, scalar.word)),
        Data::Tuple(_) => unreachable!("a tuple is refused for a format that holds one array"),
    }
}

/// Writes a file that holds one value.
fn write_file(path: &Path, format: Format, data: &Data) -> Result<(), Diagnostic> {
    let to_image = || Image::from_array(&as_array(data)).map_err(|problem| in_file(path, problem));
    match format {
        Format::Json => replace_file(path, |out| {
            serde_json::to_writer(&mut *out, &Json(data))?;
            writeln!(out)
        }),
        Format::Png => {
            let image = to_image()?;
            replace_file(path, |out| png::encode(&image, out))
        }
        Format::Pgm => {
            let image = to_image()?;
            replace_file(path, |out| pgm::encode(&image, out))
        }
        Format::Npy => replace_file(path, |out| npy::write(&as_array(data), out)),
        Format::Table(format) => {
            replace_file(path, |out| write_table(&as_array(data), format, out))
        }
        Format::MatrixMarket => replace_file(path, |out| write_matrix_market(&as_array(data), out)),
        Format::Bytes => replace_file(path, |out| out.write_all(&as_array(data).bytes)),
        Format::Npz => unreachable!("`write_outputs` writes the archives"),
    }
}
