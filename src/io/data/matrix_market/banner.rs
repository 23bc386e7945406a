//! The first line of a Matrix Market file: `%%MatrixMarket matrix FORMAT FIELD SYMMETRY`.

use crate::base::source::{Diagnostic, quote};
use crate::io::data::message::{malformed, unsupported};

/// The default, `coordinate real general`, is assumed for a file that starts with no comment.
#[derive(Clone, Copy, Default)]
pub struct Banner {
    pub storage: Storage,
    pub symmetry: Symmetry,
}

/// What each line after the size line holds.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Storage {
    /// A row, a column and a value.
    #[default]
    Coordinate,
    /// A row and a column. The value is 1.
    Pattern,
    /// A value. The lines list the elements column by column.
    Dense,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Symmetry {
    #[default]
    General,
    /// `a[j, i] = a[i, j]`, and the file lists only one of the two.
    Symmetric,
    /// `a[j, i] = -a[i, j]`, and the file lists only one of the two. The diagonal is zero.
    Skew,
}

impl Banner {
    /// Returns whether the line starts as a banner does.
    pub fn starts(line: &str) -> bool {
        words_after_keyword(line).is_some()
    }

    pub fn parse(line: &str) -> Result<Banner, Diagnostic> {
        let words = words_after_keyword(line).unwrap_or_default();
        let [object, format, field, symmetry, ..] = &words[..] else {
            let problem = malformed(format!("{} is not a Matrix Market banner", quote(line)));
            return Err(problem.help(
                "the first line should be like `%%MatrixMarket matrix coordinate real general`",
            ));
        };
        if object != "matrix" {
            return Err(unexpected(object, "`matrix`"));
        }
        Ok(Banner {
            storage: parse_storage(format, field)?,
            symmetry: parse_symmetry(symmetry)?,
        })
    }
}

/// Returns the words after `%%MatrixMarket` in lower case. Any number of `%` is accepted.
fn words_after_keyword(line: &str) -> Option<Vec<String>> {
    let mut words = line
        .trim_start_matches('%')
        .split_whitespace()
        .map(str::to_ascii_lowercase);
    (words.next()? == "matrixmarket").then(|| words.collect())
}

/// The numeric fields are not told apart, since the parameter's type decides how values are read.
fn parse_storage(format: &str, field: &str) -> Result<Storage, Diagnostic> {
    let storage = match format {
        "coordinate" => Storage::Coordinate,
        "array" => Storage::Dense,
        other => return Err(unexpected(other, "`coordinate` or `array`")),
    };
    match field {
        "real" | "double" | "integer" | "unsigned-integer" => Ok(storage),
        "pattern" if storage == Storage::Dense => Err(unexpected(field, "`real` or `integer`")),
        "pattern" => Ok(Storage::Pattern),
        "complex" => Err(
            unsupported("its values are complex, which no type can hold")
                .help("save the real and the imaginary parts as two matrices"),
        ),
        other => Err(unexpected(other, "`real`, `integer` or `pattern`")),
    }
}

fn parse_symmetry(word: &str) -> Result<Symmetry, Diagnostic> {
    match word {
        "general" => Ok(Symmetry::General),
        // The values are real, and a real Hermitian matrix is symmetric.
        "symmetric" | "hermitian" => Ok(Symmetry::Symmetric),
        "skew-symmetric" => Ok(Symmetry::Skew),
        other => Err(unexpected(
            other,
            "`general`, `symmetric` or `skew-symmetric`",
        )),
    }
}

fn unexpected(word: &str, expected: &str) -> Diagnostic {
    malformed(format!(
        "the banner has {} where {expected} should be",
        quote(word)
    ))
}
