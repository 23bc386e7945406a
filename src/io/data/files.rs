//! Reads an argument of the form `@FILE` or `@FILE:PART`, with the reader for the file's format.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::{Path, PathBuf};

use super::compression::{format_of_contents, read_unpacked, unpack};
use super::encoding::explain_encoding;
use super::expected::{Expected, byte_array};
use super::format::{Format, TableFormat};
use super::matrix_market::Matrix;
use super::message::{in_file, no_such_part, suggest_names};
use super::npz::Archive;
use super::read_file::{parse_text, read_bytes};
use super::replace::is_stream;
use super::scipy::SparseMatrix;
use super::{edge_list, literal, npy, pgm, png, table};
use crate::base::source::{DecodedText, Diagnostic, EncodingError, decode_text};
use crate::base::value::Array;

/// The part that stands for the file's own bytes, unless the file has a part of this name.
const BYTES: &str = "bytes";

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
    /// extension or the name of a file, and only if no file has the whole text as its name.
    pub fn parse(folder: &Path, text: &'a str) -> FileReference<'a> {
        let whole = folder.join(text);
        for (colon, _) in text.match_indices(':') {
            let path = folder.join(&text[..colon]);
            let part = Some(&text[colon + 1..]);
            let reference = FileReference { path, part };
            if (reference.is_plausible() || part == Some(BYTES)) && !whole.exists() {
                return reference;
            }
        }
        FileReference {
            path: whole,
            part: None,
        }
    }

    /// Returns whether the file exists or has a known extension.
    pub fn is_plausible(&self) -> bool {
        let is_file = self.path.exists() && !self.path.is_dir();
        is_file || format_of_contents(&self.path) != Format::Bytes
    }
}

/// Reads arguments from files. It keeps each matrix and archive that it has parsed, since several
/// arguments often come from one of them.
#[derive(Default)]
pub struct FileReader {
    matrices: BTreeMap<PathBuf, Matrix>,
    archives: BTreeMap<PathBuf, NpzFile>,
    /// How many arguments have come from a pipe or a device, which cannot be read again.
    pub streams_read: usize,
}

/// An archive, and the sparse matrix that it holds, if it is one of SciPy's.
pub struct NpzFile {
    pub archive: Archive,
    matrix: Option<SparseMatrix>,
}

impl NpzFile {
    pub fn read(
        &self,
        part: Option<&str>,
        expected: Expected,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Array, Diagnostic> {
        match &self.matrix {
            Some(matrix) => matrix.read(&self.archive, part, expected, warnings),
            None => self.archive.read(part, expected, warnings),
        }
    }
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
        self.streams_read += usize::from(is_stream(path));
        let mut new_warnings = Vec::new();
        let outcome = self.read_by_format(path, *part, expected, &mut new_warnings);
        let name_file = |diagnostic| in_file(path, diagnostic);
        warnings.extend(new_warnings.into_iter().map(name_file));
        outcome.map_err(name_file)
    }

    pub fn archive(&mut self, path: &Path) -> Result<&NpzFile, Diagnostic> {
        Ok(match self.archives.entry(path.to_owned()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let archive = Archive::parse(read_unpacked(path)?)?;
                let matrix = SparseMatrix::find_in(&archive)?;
                new.insert(NpzFile { archive, matrix })
            }
        })
    }

    fn matrix(&mut self, path: &Path) -> Result<&Matrix, Diagnostic> {
        Ok(match self.matrices.entry(path.to_owned()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(parse_text(read_unpacked(path)?, Matrix::parse)?),
        })
    }

    fn read_by_format(
        &mut self,
        path: &Path,
        part: Option<&str>,
        expected: Expected,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Array, Diagnostic> {
        let format = format_of_contents(path);
        if part.is_none() && expected.is_bytes() && Format::of(path) == Format::Bytes {
            if format != Format::Bytes {
                warnings.push(compressed_bytes_are_read());
            }
            return read_bytes(path).map(byte_array);
        }
        // A pipe can be read only once, so what is read to look for the part is kept.
        let mut raw = None;
        if part == Some(BYTES) {
            let bytes = read_bytes(path)?;
            if !has_part_called_bytes(bytes.clone(), format) {
                return expected.take_bytes(bytes, "the bytes of a file");
            }
            raw = Some(bytes);
        }
        let contents = || unpack(raw.map_or_else(|| read_bytes(path), Ok)?, format);

        match (format, part) {
            (Format::Json, _) => parse_text(contents()?, |text| read_json(&text, part, expected)),
            (Format::MatrixMarket, _) => self.matrix(path)?.read(part, expected),
            (Format::Npz, _) => self.archive(path)?.read(part, expected, warnings),
            (Format::Table(_) | Format::Bytes, _) => {
                read_table(path, contents()?, part, expected, warnings)
            }
            (_, Some(part)) => Err(no_such_part(part).help("a file of this format is read whole")),
            (Format::Npy, None) => {
                let bytes = contents()?;
                npy::read(&mut &bytes[..], bytes.len() as u64, expected, warnings)
            }
            (Format::Pgm, None) => pgm::decode(&contents()?)?.into_array(expected, warnings),
            (Format::Png, None) => png::decode(&contents()?)?.into_array(expected, warnings),
        }
    }
}

/// A program that takes `[u8]` may be one that unpacks its input, so it gets the file as it is.
fn compressed_bytes_are_read() -> Diagnostic {
    let message = "it is compressed, and a `[u8]` gets its bytes as they are";
    Diagnostic::warning("compressed-bytes", message)
        .help("unpack it to read what it holds, or put `:bytes` after it if its bytes are meant")
}

/// A file that is not sound in its format has no parts.
fn has_part_called_bytes(raw: Vec<u8>, format: Format) -> bool {
    let Ok(bytes) = unpack(raw, format) else {
        return false;
    };
    match format {
        Format::Json => literal::parse_members(&decode_text(&bytes).text)
            .is_ok_and(|members| members.iter().any(|member| member.name == BYTES)),
        Format::Npz => Archive::parse(bytes).is_ok_and(|archive| archive.names().contains(&BYTES)),
        Format::Table(_) | Format::Bytes => {
            table::has_column(&decode_text(&bytes).text, table_format(format), BYTES)
        }
        Format::MatrixMarket | Format::Npy | Format::Pgm | Format::Png => false,
    }
}

/// A file with an unknown extension is read as a `.txt` file is.
fn table_format(format: Format) -> TableFormat {
    match format {
        Format::Table(format) => format,
        _ => TableFormat::Txt,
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

/// Reads a table or an edge list. A `.txt` file may hold prose, and a `[u8]` then gets its bytes.
fn read_table(
    path: &Path,
    bytes: Vec<u8>,
    column: Option<&str>,
    expected: Expected,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Array, Diagnostic> {
    let DecodedText { text, error } = decode_text(&bytes);
    let nul = error.filter(|sign| matches!(sign, EncodingError::Nul { .. }));
    let format = format_of_contents(path);
    let is_binary = |c: char| c.is_control() && !c.is_whitespace();
    if format == Format::Bytes && text.contains(is_binary) {
        let problem = expected.wrong_type("a file of bytes, which only `[u8]` takes");
        return Err(problem.help(READABLE_FORMATS));
    }
    let format = table_format(format);

    let may_be_prose = format == TableFormat::Txt && column.is_none() && expected.is_bytes();
    if may_be_prose && table::is_prose(&text) {
        let message = "it holds words, so its bytes are read";
        let mut warning = Diagnostic::warning("doubtful-table", message)
            .help("put `:bytes` after the file to say that this is meant");
        if let Some(sign) = nul {
            warning = warning.help(format!("if it is a table, save it as UTF-8: {sign}"));
        }
        warnings.push(warning);
        return Ok(byte_array(bytes));
    }
    drop(bytes);

    let outcome = if edge_list::is_edge_list(path, &text) {
        edge_list::read(&text, column, expected, warnings)
    } else {
        table::read(&text, format, column, expected, warnings)
    };
    outcome.map_err(|mut problem| {
        if nul.is_some() {
            // The warnings are about rows that were not decoded properly.
            warnings.clear();
        }
        if may_be_prose {
            problem = problem.help("if it is no table, `:bytes` after the file gives its bytes");
        } else if format_of_contents(path) == Format::Bytes {
            let help = format!("a file of an unknown kind is read as a table; {READABLE_FORMATS}");
            problem = problem.help(help);
        }
        explain_encoding(problem, error)
    })
}
