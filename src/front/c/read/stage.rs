//! Copies a program's files and our headers to a temporary folder, for the preprocessor to read.
//!
//! A copy is UTF-8 with LF line ends, whatever its file is, and has the same lines:
//!
//! ```text
//!                                #line 1 "src/heat.c"
//! #include "grid.h"      =>      #include "csa-copy-1"
//! #include <math.h>              #include <math.h>
//! ```
//!
//! Where a macro gives the name of a header, the preprocessor finds and reads the file itself.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use tempfile::TempDir;

use super::lexer::{Kind, Lexeme, lex, logical_lines};
use super::text::read_text;
use crate::base::source::{Diagnostic, File, Sources};
use crate::front::c::library;

const COPY_PREFIX: &str = "csa-copy-";

/// Goes in front of the user's own `#line`, with the true number of the line after that.
pub const TRUE_LINE_PRAGMA: &str = "#pragma csa_true_line ";

/// Stands for a header that cannot be read, which matters only if the `#include` is not skipped.
pub const UNREADABLE_PRAGMA: &str = "#pragma csa_unreadable ";

pub struct UserFile {
    pub name: String,
    pub text: String,
    /// Where its quoted includes are looked for first.
    pub folder: Option<PathBuf>,
}

/// The index of a file in a [`Stage`].
#[derive(Clone, Copy, PartialEq)]
pub struct Staged(usize);

pub struct Stage<'a> {
    folder: TempDir,
    pub include_folders: &'a [PathBuf],
    /// The folders of the files that leave it to the preprocessor to look for a header.
    pub quote_folders: Vec<PathBuf>,
    files: Vec<UserFile>,
    by_canonical_path: FxHashMap<PathBuf, Staged>,
}

impl<'a> Stage<'a> {
    pub fn new(include_folders: &'a [PathBuf]) -> Result<Stage<'a>, Diagnostic> {
        let stage = Stage {
            folder: tempfile::tempdir().map_err(cannot_write)?,
            include_folders,
            quote_folders: Vec::new(),
            files: Vec::new(),
            by_canonical_path: FxHashMap::default(),
        };
        fs::create_dir_all(stage.headers().join("sys")).map_err(cannot_write)?;
        for (name, text) in library::HEADERS {
            fs::write(stage.headers().join(name), text).map_err(cannot_write)?;
        }
        Ok(stage)
    }

    /// Returns the folder of our headers.
    pub fn headers(&self) -> PathBuf {
        self.folder.path().join("include")
    }

    /// Writes a temporary file, and returns its path.
    pub fn write(&self, name: &str, text: &str) -> Result<PathBuf, Diagnostic> {
        let path = self.folder.path().join(name);
        fs::write(&path, text).map_err(cannot_write)?;
        Ok(path)
    }

    pub fn file(&self, file: Staged) -> &UserFile {
        &self.files[file.0]
    }

    pub fn copy_of(&self, file: Staged) -> PathBuf {
        self.folder.path().join(copy_name(file))
    }

    pub fn add_root(&mut self, root: UserFile) -> Staged {
        let staged = Staged(self.files.len());
        if let Ok(path) = fs::canonicalize(&root.name) {
            self.by_canonical_path.insert(path, staged);
        }
        self.files.push(root);
        staged
    }

    /// Adds a file once, however its path is spelt, as `#pragma once` needs.
    pub fn add_from_disk(&mut self, path: &Path) -> Result<Staged, Diagnostic> {
        let canonical = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        if let Some(&known) = self.by_canonical_path.get(&canonical) {
            return Ok(known);
        }
        let staged = Staged(self.files.len());
        self.files.push(UserFile {
            name: path.display().to_string(),
            text: read_text(path)?,
            folder: path.parent().map(Path::to_owned),
        });
        self.by_canonical_path.insert(canonical, staged);
        Ok(staged)
    }

    /// Writes a copy of each file that has been added, and of each header that those may include.
    pub fn write_copies(&mut self) -> Result<(), Diagnostic> {
        let mut next = 0;
        while next < self.files.len() {
            let copy = self.text_of_copy(Staged(next));
            self.write(&copy_name(Staged(next)), &copy)?;
            next += 1;
        }
        Ok(())
    }

    /// Returns the file that the preprocessor knows as `path`. A new one is added to `sources`.
    pub fn source(&self, path: &str, sources: &mut Sources) -> Result<File, Diagnostic> {
        let mut add_once = |name: &str, text: &str| {
            let known = sources.find(name);
            known.unwrap_or_else(|| sources.add(name, text))
        };
        let mut copies = (0..self.files.len()).map(Staged);
        let is_meant = |&it: &Staged| self.file(it).name == path || self.copy_of(it) == *path;
        if let Some(file) = copies.find(is_meant).map(|it| self.file(it)) {
            return Ok(add_once(&file.name, &file.text));
        }
        let text = read_text(Path::new(path))?;
        Ok(match Path::new(path).strip_prefix(self.headers()) {
            Ok(header) => add_once(&format!("<{}>", header.display()), &text),
            Err(_) => add_once(path.trim_start_matches("./"), &text),
        })
    }

    fn text_of_copy(&mut self, file: Staged) -> String {
        let text = self.file(file).text.clone();
        let mut copy = format!("#line 1 {}\n", string_literal(&self.file(file).name));
        let mut copied = 0;
        let line_ends: Vec<usize> = text.match_indices('\n').map(|(end, _)| end).collect();
        for line in logical_lines(&lex(&text)) {
            let [hash, directive, operands @ ..] = line else {
                continue;
            };
            if hash.text != "#" {
                continue;
            }
            let is_computed = directive.text == "include"
                && operands.first().is_some_and(|it| it.kind == Kind::Word);
            if is_computed || operands.iter().any(|it| it.text == "__has_include") {
                self.quote_folders.extend(self.file(file).folder.clone());
            }
            let start = hash.range.start;
            let end = line[line.len() - 1].range.end;
            let replacement = if directive.text == "line" || directive.kind == Kind::Number {
                let next_line = line_ends.partition_point(|&line_end| line_end < end) + 2;
                format!("{TRUE_LINE_PRAGMA}{next_line}\n{}", &text[start..end])
            } else if directive.text == "include"
                && let Some(path) = self.find_header(file, operands, &text)
            {
                let include = match self.add_from_disk(&path) {
                    Ok(header) => format!("#include \"{}\"", copy_name(header)),
                    Err(_) => {
                        UNREADABLE_PRAGMA.to_owned() + &string_literal(&path.to_string_lossy())
                    }
                };
                include + &" \\\n".repeat(text[start..end].matches('\n').count())
            } else {
                continue;
            };
            copy += &text[copied..start];
            copy += &replacement;
            copied = end;
        }
        copy + &text[copied..] + "\n"
    }

    /// Returns the user's header that the operands of an `#include` in `file` name.
    fn find_header(&self, file: Staged, operands: &[Lexeme], text: &str) -> Option<PathBuf> {
        let written = &text[operands.first()?.range.start..operands.last()?.range.end];
        let (name, own_folder) = match written.strip_prefix('"') {
            Some(rest) => (rest.split_once('"')?.0, self.file(file).folder.as_ref()),
            None => (written.strip_prefix('<')?.split_once('>')?.0, None),
        };
        let folders = own_folder.into_iter().chain(self.include_folders);
        let mut candidates = folders.map(|folder| folder.join(name));
        candidates.find(|path| path.exists() && !path.is_dir())
    }
}

fn copy_name(file: Staged) -> String {
    format!("{COPY_PREFIX}{}", file.0)
}

pub fn string_literal(text: &str) -> String {
    let escaped = text.replace('\\', "\\\\").replace('"', "\\\"");
    format!("\"{}\"", escaped.replace('\n', "\\n"))
}

fn cannot_write(error: io::Error) -> Diagnostic {
    let message = format!("the C preprocessor's temporary files cannot be written: {error}");
    Diagnostic::error("cannot-write", message)
        .help("set `TMPDIR` to a folder that you can write to")
}
