//! The formats of data files. The extension alone chooses one, in either letter case.

use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Json,
    MatrixMarket,
    Pgm,
    Png,
    Npy,
    Npz,
    Table(TableFormat),
    /// Any other extension: the file is its raw bytes, or is read as a `.txt` table.
    Bytes,
}

/// The extension of a table. It decides the separator for writing, but is only a hint for reading.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TableFormat {
    Csv,
    Tsv,
    Txt,
}

impl Format {
    pub fn of(path: &Path) -> Format {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        match extension.to_str() {
            Some("json") => Format::Json,
            Some("mtx") => Format::MatrixMarket,
            Some("pgm") => Format::Pgm,
            Some("png") => Format::Png,
            Some("npy") => Format::Npy,
            Some("npz") => Format::Npz,
            Some("csv") => Format::Table(TableFormat::Csv),
            Some("tsv") => Format::Table(TableFormat::Tsv),
            Some("txt") => Format::Table(TableFormat::Txt),
            _ => Format::Bytes,
        }
    }
}
