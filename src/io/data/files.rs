//! Finds the format of a file by its name, and reads an argument from it.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::allocate::MAX_BYTES;
use super::matrix_market::Matrix;
use super::npz::Archive;
use super::{Wanted, literal, npy, offer, pgm, png, quote, table, within};
use crate::base::source::{DecodedText, Diagnostic, EncodingError, decode_text};
use crate::base::value::{Array, ScalarType};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Json,
    MatrixMarket,
    Pgm,
    Png,
    Npy,
    Npz,
    /// With the separator that is usual for its extension.
    Table(char),
    Bytes,
}

impl Format {
    pub fn of(path: &Path) -> Format {
        match path
            .extension()
            .unwrap_or_default()
            .to_ascii_lowercase()
            .to_str()
        {
            Some("json") => Format::Json,
            Some("mtx") => Format::MatrixMarket,
            Some("pgm") => Format::Pgm,
            Some("png") => Format::Png,
            Some("npy") => Format::Npy,
            Some("npz") => Format::Npz,
            Some("csv") => Format::Table(','),
            Some("tsv") => Format::Table('\t'),
            Some("txt") => Format::Table(' '),
            _ => Format::Bytes,
        }
    }
}

pub fn in_file(path: &Path, problem: Diagnostic) -> Diagnostic {
    within(format!("`{}`", path.display()), problem)
}

pub fn malformed(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("bad-data-file", message)
}

/// Reads arguments from files. A matrix or an archive is parsed once, however many of its parts are asked for.
#[derive(Default)]
pub struct Files {
    matrices: BTreeMap<PathBuf, Matrix>,
    archives: BTreeMap<PathBuf, Archive>,
}

impl Files {
    /// `reference` is a path from `folder`, and perhaps `:` and the name of a part.
    pub fn read(
        &mut self,
        folder: &Path,
        reference: &str,
        wanted: Wanted,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Array, Diagnostic> {
        let (path, part) = split_part(folder, reference);
        let mut found = Vec::new();
        let array = self
            .read_part(&path, part, wanted, &mut found)
            .map_err(|problem| in_file(&path, problem));
        warnings.extend(found.into_iter().map(|warning| in_file(&path, warning)));
        array
    }

    pub fn archive(&mut self, path: &Path) -> Result<&Archive, Diagnostic> {
        Ok(match self.archives.entry(path.to_owned()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(Archive::parse(read_bytes(path)?)?),
        })
    }

    fn read_part(
        &mut self,
        path: &Path,
        part: Option<&str>,
        wanted: Wanted,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Array, Diagnostic> {
        const FORMATS: &str = "arrays are read from `.npy`, `.npz`, `.json`, `.csv`, `.tsv`, `.txt`, `.mtx`, `.pgm` and `.png` files";
        match (Format::of(path), part) {
            (Format::Json, _) => json_part(&read_text(path)?, part, wanted),
            (Format::MatrixMarket, _) => match self.matrices.entry(path.to_owned()) {
                Entry::Occupied(known) => known.get().part(part, wanted),
                Entry::Vacant(new) => new
                    .insert(Matrix::parse(read_text(path)?)?)
                    .part(part, wanted),
            },
            (Format::Npz, _) => self.archive(path)?.read(part, wanted, warnings),
            (Format::Table(separator), _) => {
                let text = read_text(path)?;
                if separator == ' '
                    && part.is_none()
                    && takes_bytes(wanted, "").is_ok()
                    && table::is_prose(&text)
                {
                    let warning = Diagnostic::warning(
                        "doubtful-table",
                        "it holds words, so its bytes are read",
                    );
                    warnings.push(warning.help(
                        "a file with another extension, such as `.text`, is always its bytes",
                    ));
                    return read_bytes(path).map(byte_array);
                }
                table::read(&text, separator, part, wanted, warnings)
            }
            (_, Some(part)) => Err(no_such_part(part).help("a file of this format is read whole")),
            (Format::Npy, None) => {
                let bytes = read_bytes(path)?;
                npy::read(&mut &bytes[..], bytes.len() as u64, wanted, warnings)
            }
            (Format::Pgm, None) => pgm::decode(&read_bytes(path)?)?.into_array(wanted, warnings),
            (Format::Png, None) => png::decode(&read_bytes(path)?)?.into_array(wanted, warnings),
            (Format::Bytes, None) => {
                metadata(path)?;
                takes_bytes(wanted, "a file of bytes").map_err(|problem| problem.help(FORMATS))?;
                Ok(byte_array(read_bytes(path)?))
            }
        }
    }
}

/// A colon starts a part only after the name of a known format, and only if no file has the whole name.
fn split_part<'a>(folder: &Path, reference: &'a str) -> (PathBuf, Option<&'a str>) {
    let whole = folder.join(reference);
    let splits = reference
        .match_indices(':')
        .map(|(at, _)| (folder.join(&reference[..at]), Some(&reference[at + 1..])));
    splits
        .filter(|(path, _)| Format::of(path) != Format::Bytes)
        .find(|_| !whole.exists())
        .unwrap_or((whole, None))
}

/// Whether `text` names a file that is there, or one of a known format.
pub fn seems_named(folder: &Path, text: &str) -> bool {
    let (path, _) = split_part(folder, text);
    path.is_file() || Format::of(&path) != Format::Bytes
}

pub fn no_such_part(part: &str) -> Diagnostic {
    Diagnostic::error("unknown-member", format!("it has no part {}", quote(part)))
}

fn json_part(text: &str, part: Option<&str>, wanted: Wanted) -> Result<Array, Diagnostic> {
    if part.is_none() && !literal::is_object(text) {
        return literal::parse_array(text, 0..text.len(), wanted);
    }
    let members = literal::members(text)?;
    if let Some((_, range)) = members
        .iter()
        .rfind(|(name, _)| Some(name.as_str()) == part)
    {
        return literal::parse_array(text, range.clone(), wanted);
    }
    let problem = match part {
        Some(part) => no_such_part(part),
        None => wanted
            .refuse("an object")
            .help("pick a member with `:NAME` after the file, or give it to `--args`"),
    };
    let names: Vec<&str> = members.iter().map(|(name, _)| name.as_str()).collect();
    Err(offer(
        problem,
        part.unwrap_or_default(),
        "its members",
        &names,
    ))
}

pub fn takes_bytes(wanted: Wanted, found: &str) -> Result<(), Diagnostic> {
    match (wanted.element, wanted.rank) {
        (ScalarType::U8, 1) => Ok(()),
        _ => Err(Diagnostic {
            code: "wrong-type",
            ..wanted.refuse(&format!("{found}, which only `[u8]` takes"))
        }),
    }
}

pub fn byte_array(bytes: Vec<u8>) -> Array {
    Array {
        element: ScalarType::U8,
        shape: vec![bytes.len() as u64],
        bytes,
    }
}

fn unreadable(why: io::Error) -> Diagnostic {
    Diagnostic::error("cannot-read", format!("it cannot be read: {why}"))
}

fn metadata(path: &Path) -> Result<std::fs::Metadata, Diagnostic> {
    path.metadata().map_err(unreadable)
}

fn read_bytes(path: &Path) -> Result<Vec<u8>, Diagnostic> {
    let too_large = || {
        Diagnostic::error(
            "array-too-large",
            format!("it is larger than {} GiB", MAX_BYTES >> 30),
        )
    };
    let size = metadata(path)?.len();
    if size > MAX_BYTES {
        return Err(too_large());
    }
    let mut bytes = Vec::new();
    bytes
        .try_reserve_exact(size as usize)
        .map_err(|why| unreadable(why.into()))?;
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .map_err(unreadable)?;
    if bytes.len() as u64 > MAX_BYTES {
        Err(too_large())
    } else {
        Ok(bytes)
    }
}

pub fn read_text(path: &Path) -> Result<String, Diagnostic> {
    let DecodedText { text, error } = decode_text(&read_bytes(path)?);
    match error {
        Some(sign @ EncodingError::Nul { .. }) => {
            let problem = malformed(format!("it is not UTF-8 text: {sign}"));
            Err(problem.help("save it with the encoding UTF-8"))
        }
        _ => Ok(text),
    }
}
