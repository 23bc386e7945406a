//! A listing is the preprocessed text of one unit, in a form that is short and names no path.
//!
//! ```text
//! @0 12                           what follows is from line 12 of the first file of the sources
//! =                               line 12 is as it is in that file
//! #pragma unroll 4                line 13, with its macros expanded
//! for (i = 0; i < 100; i++)       line 14, likewise
//! ```
//!
//! A listing may come from a stored file that is damaged, and [`lines`] takes any text.

use std::path::Path;

use cranelift_entity::EntityRef;
use rustc_hash::{FxHashMap, FxHashSet};

use super::lexer::words;
use super::preprocessor::{self, PRELUDE, needs_compiler};
use super::stage::{Stage, TRUE_LINE_PRAGMA, UNREADABLE_PRAGMA};
use super::text::read_text;
use crate::base::source::{Diagnostic, File, Sources};

const NAME_PREFIX: &str = "<preprocessed ";

/// The pragmas in whose operands macros are expanded.
const EXPANDED_PRAGMAS: &[&[&str]] = &[&["omp"], &["unroll"], &["GCC", "unroll"]];

/// Separates the pragmas that are expanded together.
const SEPARATOR: &str = "__csa_pragma__";

/// A line of preprocessed text that is not blank.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub file: File,
    /// Counted from 1.
    pub number: usize,
    pub text: &'a str,
}

impl<'a> Line<'a> {
    /// Returns what follows `#pragma`, if the line is a pragma.
    pub fn pragma(&self) -> Option<&'a str> {
        self.text.strip_prefix("#pragma")
    }
}

pub fn name_for(program: &str) -> String {
    format!("{NAME_PREFIX}{program}>")
}

/// Returns the listings among `sources`.
pub fn all(sources: &Sources) -> impl Iterator<Item = &str> {
    let files = sources.names().enumerate();
    let listings = files.filter(|(_, name)| name.starts_with(NAME_PREFIX));
    listings.map(|(index, _)| sources.text(File::new(index)))
}

/// Returns the listing for the preprocessor's output, and adds its files to `sources`.
pub fn make(output: &str, stage: &Stage, sources: &mut Sources) -> Result<String, Vec<Diagnostic>> {
    let mut reader = OutputReader::default();
    for text in output.lines() {
        let reading = reader.read(text.trim(), stage, sources);
        reading.map_err(|error| vec![error])?;
    }
    if reader.open_files.is_empty() {
        let message = "the C preprocessor has written no line markers".to_owned();
        return Err(vec![needs_compiler(message)]);
    }

    // Compilers differ in which pragmas they expand, and when. So a second run expands them all.
    let mut expanded = Vec::new();
    if !reader.pragmas_with_macros.is_empty() {
        let output = preprocessor::expand(&reader.second_input, stage, sources)?;
        let operands = output.split(SEPARATOR).skip(1);
        for ((index, head), operands) in reader.pragmas_with_macros.iter().zip(operands) {
            let text = format!("#pragma {head} {}", operands.trim().replace('\n', " "));
            expanded.push((*index, text));
        }
    }
    let mut lines = reader.lines;
    for (index, text) in &expanded {
        lines[*index].text = text;
    }
    Ok(write(&lines, sources))
}

fn write(lines: &[Line], sources: &Sources) -> String {
    let mut originals = SourceLines::new(sources);
    let mut listing = String::new();
    let mut expected = None;
    for line in lines {
        if expected != Some((line.file, line.number)) {
            listing += &format!("@{} {}\n", line.file.index(), line.number);
        }
        if line.text == originals.get(line.file, line.number) {
            listing += "=";
        } else {
            if line.text.starts_with(['@', '=']) {
                listing += " ";
            }
            listing += line.text;
        }
        listing += "\n";
        expected = Some((line.file, line.number + 1));
    }
    listing
}

pub fn lines<'a>(listing: &'a str, sources: &'a Sources) -> Vec<Line<'a>> {
    let mut originals = SourceLines::new(sources);
    let mut lines = Vec::new();
    let mut file = File::new(0);
    let mut number = 1;
    for text in listing.lines() {
        if let Some((index, first)) = text.strip_prefix('@').and_then(|it| it.split_once(' ')) {
            file = File::new(index.parse::<u16>().unwrap_or(0).into());
            number = first.parse::<u32>().unwrap_or(1) as usize;
            continue;
        }
        let text = match text {
            "=" => originals.get(file, number),
            _ => text,
        };
        lines.push(Line { file, number, text });
        number += 1;
    }
    lines
}

/// Finds the lines of source files by their numbers.
struct SourceLines<'a> {
    sources: &'a Sources,
    by_file: FxHashMap<File, Vec<&'a str>>,
}

impl<'a> SourceLines<'a> {
    fn new(sources: &'a Sources) -> SourceLines<'a> {
        let by_file = FxHashMap::default();
        SourceLines { sources, by_file }
    }

    fn get(&mut self, file: File, number: usize) -> &'a str {
        let split = || self.sources.text(file).lines().collect();
        let lines = self.by_file.entry(file).or_insert_with(split);
        let line = lines.get(number.wrapping_sub(1));
        line.map_or("", |line| line.trim())
    }
}

/// A file that the preprocessor is in the middle of.
struct OpenFile {
    path: String,
    /// It is `None` until the file has joined the sources.
    source: Option<File>,
    /// The true number of a line, less the number that the user's `#line` gives it.
    shift: isize,
}

#[derive(Default)]
struct OutputReader<'a> {
    open_files: Vec<OpenFile>,
    /// The preprocessor's number for the next line.
    number: isize,
    /// The true number of the line after the next marker, if a `#line` makes that marker.
    true_number: Option<isize>,
    lines: Vec<Line<'a>>,
    macro_names: FxHashSet<&'a str>,
    /// The definitions of macros, and between them the operands of `pragmas_with_macros`.
    second_input: String,
    /// Indices in `lines`, each with the words in front of the operands.
    pragmas_with_macros: Vec<(usize, String)>,
}

impl<'a> OutputReader<'a> {
    fn read(
        &mut self,
        text: &'a str,
        stage: &Stage,
        sources: &mut Sources,
    ) -> Result<(), Diagnostic> {
        if let Some(marker) = Marker::parse(text) {
            return self.follow(marker, stage, sources);
        }
        if let Some(number) = text.strip_prefix(TRUE_LINE_PRAGMA) {
            self.true_number = number.parse::<i32>().ok().map(|number| number as isize);
        } else if let Some(path) = text.strip_prefix(UNREADABLE_PRAGMA) {
            read_text(Path::new(&unquote(path)))?;
        } else if text.starts_with("#define ") || text.starts_with("#undef ") {
            self.macro_names.extend(words(text).get(2));
            self.second_input.extend([text, "\n"]);
        } else if !text.is_empty() && !text.starts_with("#ident") {
            self.add_line(text, stage, sources)?;
        }
        self.number += 1;
        Ok(())
    }

    fn follow(
        &mut self,
        marker: Marker,
        stage: &Stage,
        sources: &mut Sources,
    ) -> Result<(), Diagnostic> {
        self.number = marker.number;
        if let Some(true_number) = self.true_number.take()
            && let Some(file) = self.open_files.last_mut()
        {
            file.shift = true_number - marker.number;
        } else if marker.flag == Some("1") || self.open_files.is_empty() {
            // A header of ours joins the sources only if it has more than macros.
            let is_ours = marker.path.starts_with('<')
                || marker.path.ends_with(PRELUDE)
                || Path::new(&marker.path).starts_with(stage.headers());
            let source = (!is_ours).then(|| stage.source(&marker.path, sources));
            self.open_files.push(OpenFile {
                source: source.transpose()?,
                path: marker.path,
                shift: 0,
            });
        } else if marker.flag == Some("2") && self.open_files.len() > 1 {
            self.open_files.pop();
        }
        Ok(())
    }

    fn add_line(
        &mut self,
        text: &'a str,
        stage: &Stage,
        sources: &mut Sources,
    ) -> Result<(), Diagnostic> {
        let Some(open) = self.open_files.last_mut() else {
            return Ok(());
        };
        let file = match open.source {
            Some(file) => file,
            None => *open.source.insert(stage.source(&open.path, sources)?),
        };
        let number = (self.number + open.shift).max(1) as usize;
        let line = Line { file, number, text };
        if let Some(pragma) = line.pragma() {
            self.note_macros_in(&words(pragma));
        }
        self.lines.push(line);
        Ok(())
    }

    fn note_macros_in(&mut self, pragma: &[&str]) {
        let Some(head) = EXPANDED_PRAGMAS.iter().find(|it| pragma.starts_with(it)) else {
            return;
        };
        let operands = &pragma[head.len()..];
        if operands.iter().any(|word| self.macro_names.contains(word)) {
            self.second_input += &format!("{SEPARATOR} {}\n", operands.join(" "));
            let index = self.lines.len();
            self.pragmas_with_macros.push((index, head.join(" ")));
        }
    }
}

/// A line such as `# 12 "grid.h" 2`. The flag 1 enters a file, and 2 returns to one.
struct Marker<'a> {
    number: isize,
    path: String,
    flag: Option<&'a str>,
}

impl Marker<'_> {
    fn parse(text: &str) -> Option<Marker<'_>> {
        let operands = words(text.strip_prefix("# ")?);
        Some(Marker {
            number: operands.first()?.parse::<u32>().ok()? as isize,
            path: unquote(operands.get(1)?),
            flag: operands.get(2).copied(),
        })
    }
}

/// Returns the path in a string literal. Clang writes each byte outside ASCII in octal.
fn unquote(literal: &str) -> String {
    let mut rest = literal.strip_prefix('"').unwrap_or(literal).as_bytes();
    let mut bytes = Vec::new();
    loop {
        let (byte, length) = match *rest {
            [] | [b'"', ..] => return String::from_utf8_lossy(&bytes).into_owned(),
            [b'\\', a @ b'0'..=b'3', b, c, ..] => ((a & 3) << 6 | (b & 7) << 3 | (c & 7), 4),
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', byte, ..] => (byte, 2),
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}
