//! Reads an argument of the form `@FILE` or `@FILE:PART`, with the reader for the file's format.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::{Path, PathBuf};

use super::encoding::explain_encoding;
use super::expected::{Expected, byte_array};
use super::format::{Format, TableFormat};
use super::matrix_market::Matrix;
use super::message::{in_file, no_such_part, suggest_names};
use super::npz::Archive;
use super::read_file::{file_size, parse_text, read_bytes, read_decoded};
use super::{literal, npy, pgm, png, table};
use crate::base::source::{DecodedText, Diagnostic, EncodingError};
use crate::base::value::Array;

const READABLE_FORMATS: &str = "arrays are read from `.npy`, `.npz`, `.json`, `.csv`, `.tsv`, \
                                `.txt`, `.mtx`, `.pgm` and `.png` files";

/// A file, and perhaps the name of a member, a column or another part of it.
pub struct FileReference<'a> {
    path: PathBuf,
    part: Option<&'a str>,
}

impl<'a> FileReference<'a> {
    /// Parses `FILE` or `FILE:PART`, where a relative path starts in `folder`.
    ///
    /// A path may contain colons too. So a colon starts the part only if it follows a known
    /// extension, and only if no file has the whole text as its name.
    pub fn parse(folder: &Path, text: &'a str) -> FileReference<'a> {
        let whole = folder.join(text);
        for (colon, _) in text.match_indices(':') {
            let path = folder.join(&text[..colon]);
            if Format::of(&path) != Format::Bytes && !whole.exists() {
                let part = Some(&text[colon + 1..]);
                return FileReference { path, part };
            }
        }
        FileReference {
            path: whole,
            part: None,
        }
    }

    /// Returns whether the file exists or has a known extension.
    pub fn is_plausible(&self) -> bool {
        self.path.is_file() || Format::of(&self.path) != Format::Bytes
    }
}

/// Reads arguments from files. It keeps each matrix and archive that it has parsed, since several
/// arguments often come from one of them.
#[derive(Default)]
pub struct FileReader {
    matrices: BTreeMap<PathBuf, Matrix>,
    archives: BTreeMap<PathBuf, Archive>,
}

impl FileReader {
    /// Reads one argument. The error and the warnings name the file.
    pub fn read(
        &mut self,
        reference: &FileReference,
        expected: Expected,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Array, Diagnostic> {
        let FileReference { path, part } = reference;
        let mut new_warnings = Vec::new();
        let outcome = self.read_by_format(path, *part, expected, &mut new_warnings);
        let name_file = |diagnostic| in_file(path, diagnostic);
        warnings.extend(new_warnings.into_iter().map(name_file));
        outcome.map_err(name_file)
    }

    pub fn archive(&mut self, path: &Path) -> Result<&Archive, Diagnostic> {
        Ok(match self.archives.entry(path.to_owned()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(Archive::parse(read_bytes(path)?)?),
        })
    }

    fn matrix(&mut self, path: &Path) -> Result<&Matrix, Diagnostic> {
        Ok(match self.matrices.entry(path.to_owned()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(parse_text(path, Matrix::parse)?),
        })
    }

    fn read_by_format(
        &mut self,
        path: &Path,
        part: Option<&str>,
        expected: Expected,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Array, Diagnostic> {
        match (Format::of(path), part) {
            (Format::Json, _) => parse_text(path, |text| read_json(&text, part, expected)),
            (Format::MatrixMarket, _) => self.matrix(path)?.read(part, expected),
            (Format::Npz, _) => self.archive(path)?.read(part, expected, warnings),
            (Format::Table(format), _) => read_table(path, format, part, expected, warnings),
            (_, Some(part)) => Err(no_such_part(part).help("a file of this format is read whole")),
            (Format::Npy, None) => {
                let bytes = read_bytes(path)?;
                npy::read(&mut &bytes[..], bytes.len() as u64, expected, warnings)
            }
            (Format::Pgm, None) => pgm::decode(&read_bytes(path)?)?.into_array(expected, warnings),
            (Format::Png, None) => png::decode(&read_bytes(path)?)?.into_array(expected, warnings),
            (Format::Bytes, None) => read_raw(path, expected),
        }
    }
}

/// Reads a JSON file's whole value, or the member of its object that `part` names.
fn read_json(text: &str, part: Option<&str>, expected: Expected) -> Result<Array, Diagnostic> {
    if part.is_none() && !literal::is_object(text) {
        return literal::parse_array(text, 0..text.len(), expected);
    }
    let members = literal::parse_members(text)?;
    // If a name is repeated, the last member wins, as it does in Python and JavaScript.
    if let Some(member) = members.iter().rfind(|member| Some(&*member.name) == part) {
        return literal::parse_array(text, member.value.clone(), expected);
    }
    let problem = match part {
        Some(part) => no_such_part(part),
        None => expected
            .wrong_rank("an object")
            .help("pick a member with `:NAME` after the file, or give it to `--args`"),
    };
    let names: Vec<&str> = members.iter().map(|member| &*member.name).collect();
    let unknown = part.unwrap_or_default();
    Err(suggest_names(problem, unknown, "its members", &names))
}

/// Reads a table. A `.txt` file may hold prose instead, and a `[u8]` then gets its bytes.
fn read_table(
    path: &Path,
    format: TableFormat,
    column: Option<&str>,
    expected: Expected,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Array, Diagnostic> {
    let DecodedText { text, error } = read_decoded(path)?;
    let nul = error.filter(|sign| matches!(sign, EncodingError::Nul { .. }));

    let may_be_prose = format == TableFormat::Txt && column.is_none() && expected.is_bytes();
    if may_be_prose && table::is_prose(&text) {
        let message = "it holds words, so its bytes are read";
        let mut warning = Diagnostic::warning("doubtful-table", message)
            .help("a file with another extension, such as `.text`, is always its bytes");
        if let Some(sign) = nul {
            warning = warning.help(format!("if it is a table, save it as UTF-8: {sign}"));
        }
        warnings.push(warning);
        return read_bytes(path).map(byte_array);
    }

    table::read(&text, format, column, expected, warnings).map_err(|problem| {
        if nul.is_some() {
            // The warnings are about rows that were not decoded properly.
            warnings.clear();
        }
        explain_encoding(problem, error)
    })
}

fn read_raw(path: &Path, expected: Expected) -> Result<Array, Diagnostic> {
    // A missing file is reported before a wrong type, and a wrong type before a long read.
    file_size(path)?;
    expected
        .check_is_bytes("a file of bytes")
        .map_err(|problem| problem.help(READABLE_FORMATS))?;
    read_bytes(path).map(byte_array)
}
