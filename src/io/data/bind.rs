//! Gives each parameter of an entry function its argument, from `NAME=VALUE` pairs and `--args`,
//! or from the values of a call in another language.
//!
//! Invariant: on success the arguments agree with the signature in type, rank and every dimension,
//! so the evaluator and the host need not check them again. Each reader here produces the right
//! element type and rank, and `complete` checks the dimensions.

use std::path::Path;

use super::compression::{format_of_contents, read_unpacked};
use super::encoding::not_utf8;
use super::expected::{Expected, byte_array, scalar_array};
use super::files::{FileReader, FileReference};
use super::format::Format;
use super::message::{in_argument, in_file, suggest_names, unsupported};
use super::structures::{Given, complete_with_lone};
use super::validate::wrong_argument_count;
use super::{allocate, generate, literal, npy};
use crate::base::source::{DecodedText, Diagnostic, decode_text, quote};
use crate::base::value::parse::parse_scalar;
use crate::base::value::{Array, Data, Parameter, Signature, Size};

const ARRAY_FORMS: &str = "give an array as `[1,2,3]`, `zeros:100`, `random:100` or `@FILE`";

/// Returns the arguments in parameter order. A pair overrides the member of the same name in
/// `arguments_file`.
///
/// Errors and warnings are added to `diagnostics`. The result is `None` if there is an error.
pub fn bind(
    signature: &Signature,
    pairs: &[(String, String)],
    arguments_file: Option<&Path>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Vec<Data>> {
    let mut binder = Binder::new(signature);
    for (name, value) in pairs {
        binder.bind_one(name, None, |reader| reader.read_value(value, Path::new("")));
    }
    if let Some(path) = arguments_file
        && let Err(problem) = binder.bind_file(path)
    {
        binder.diagnostics.push(in_file(path, problem));
    }
    binder.finish(diagnostics)
}

/// An argument as a caller in another language has it.
pub enum Foreign<'a> {
    /// What would follow `NAME=` on the command line.
    Written(&'a str),
    /// A string. `[u8]` takes its bytes, and any other type reads it as [`Foreign::Written`].
    Text(&'a str),
    /// Raw bytes, which only `[u8]` and `[i8]` take.
    Bytes(&'a [u8]),
    /// An array or a scalar of NumPy's, which is converted as that of a `.npy` file is.
    NumPy {
        /// The type of the elements, such as `<f8`.
        dtype: &'a str,
        /// The length of each dimension.
        shape: &'a [u64],
        /// The elements in row-major order. They are not read if the array is too large.
        elements: &'a [u8],
    },
    /// A value that no parameter takes, described as in "a `dict`".
    Unusable(&'a str),
}

/// Does the work of [`bind`] for a call, whose first arguments may be given by position.
pub fn bind_foreign(
    signature: &Signature,
    positional: &[Foreign],
    named: &[(&str, Foreign)],
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Vec<Data>> {
    if positional.len() > signature.parameters.len() {
        diagnostics.push(wrong_argument_count(signature, positional.len()));
        return None;
    }
    let names = signature.parameters.iter().map(|it| it.name.as_str());
    let by_name = named.iter().map(|(name, value)| (*name, value));
    let mut binder = Binder::new(signature);
    for (name, value) in names.zip(positional).chain(by_name) {
        binder.bind_one(name, None, |reader| reader.read_foreign(value));
    }
    binder.finish(diagnostics)
}

/// Collects the arguments by name. It carries on after an error, so that all are reported.
struct Binder<'a> {
    signature: &'a Signature,
    files: FileReader,
    /// For each parameter, its argument, if one has been read.
    given: Vec<Option<Given>>,
    /// For each parameter, whether its name has been seen, even with a bad value.
    is_named: Vec<bool>,
    diagnostics: Vec<Diagnostic>,
}

impl<'a> Binder<'a> {
    fn new(signature: &'a Signature) -> Binder<'a> {
        let count = signature.parameters.len();
        Binder {
            signature,
            files: FileReader::default(),
            given: vec![None; count],
            is_named: vec![false; count],
            diagnostics: Vec::new(),
        }
    }

    /// Supplies the arguments that were left out, and moves all that was found to `diagnostics`.
    fn finish(mut self, diagnostics: &mut Vec<Diagnostic>) -> Option<Vec<Data>> {
        let failed = self.diagnostics.iter().any(Diagnostic::is_error);
        diagnostics.append(&mut self.diagnostics);
        if failed {
            return None;
        }
        match complete_with_lone(self.signature, self.given) {
            Ok(arguments) => Some(arguments),
            Err(problems) => {
                diagnostics.extend(problems);
                None
            }
        }
    }

    fn position_of(&self, name: &str) -> Option<usize> {
        let parameters = &self.signature.parameters;
        parameters
            .iter()
            .position(|parameter| parameter.name == name)
    }

    /// Binds the parameter `name` to what `read` returns. `origin` is the arguments file that the
    /// name is from, if any.
    fn bind_one(
        &mut self,
        name: &str,
        origin: Option<&Path>,
        read: impl Fn(&mut ValueReader) -> Result<Array, Diagnostic>,
    ) {
        let in_origin = |diagnostic| match origin {
            Some(path) => in_file(path, diagnostic),
            None => diagnostic,
        };
        let Some(position) = self.position_of(name) else {
            let problem = unknown_argument(self.signature, name);
            self.diagnostics.push(in_origin(problem));
            return;
        };

        let mut found = Vec::new();
        let outcome = if self.is_named[position] {
            Err(Diagnostic::error("duplicate-argument", "it is given twice").help("leave one out"))
        } else {
            let parameter = &self.signature.parameters[position];
            let mut reader = ValueReader {
                position,
                parameter,
                expected: Expected::of(parameter),
                files: &mut self.files,
                warnings: &mut found,
            };
            if self.signature.is_field_behind_pointer(parameter) {
                reader.read_field(read)
            } else {
                read(&mut reader).map(Given::in_full)
            }
        };
        self.is_named[position] = true;
        match outcome {
            Ok(given) => self.given[position] = Some(given),
            Err(problem) => found.push(problem),
        }
        for diagnostic in found {
            self.diagnostics
                .push(in_argument(name, in_origin(diagnostic)));
        }
    }

    /// Binds the members of an arguments file. The error is for the file as a whole.
    fn bind_file(&mut self, path: &Path) -> Result<(), Diagnostic> {
        match format_of_contents(path) {
            Format::Npz => self.bind_npz_file(path),
            // A file with no known extension, such as `/dev/stdin`, is taken for JSON.
            Format::Json | Format::Bytes => self.bind_json_file(path),
            _ => {
                let path = path.display();
                let help = format!("give this file to one parameter, as in `NAME=@{path}`");
                Err(unsupported("`--args` takes a `.json` or `.npz` file").help(help))
            }
        }
    }

    fn bind_npz_file(&mut self, path: &Path) -> Result<(), Diagnostic> {
        let names = self.files.archive(path)?.archive.names();
        let mut names: Vec<String> = names.into_iter().map(str::to_owned).collect();
        names.retain(|name| !self.has_seen(name));
        for name in &names {
            self.bind_one(name, Some(path), |reader| {
                let file = reader.files.archive(path)?;
                file.read(Some(name), reader.expected, reader.warnings)
            });
        }
        Ok(())
    }

    /// A string member means what it would on the command line, except that a relative path starts
    /// in the folder of the arguments file.
    fn bind_json_file(&mut self, path: &Path) -> Result<(), Diagnostic> {
        let DecodedText { text, error } = decode_text(&read_unpacked(path)?);
        // A string such as `"text:…"` is data, so every byte of this file must decode.
        if let Some(sign) = error {
            return Err(not_utf8(sign));
        }
        let folder = path.parent().unwrap_or(path);
        let mut members = literal::parse_members(&text)?;
        members.retain(|member| !self.has_seen(&member.name));
        for member in members {
            self.bind_one(
                &member.name,
                Some(path),
                |reader| match literal::parse_string(&text[member.value.clone()]) {
                    Some(value) => reader.read_value(&value, folder),
                    None => literal::parse_array(&text, member.value.clone(), reader.expected),
                },
            );
        }
        Ok(())
    }

    fn has_seen(&self, name: &str) -> bool {
        self.position_of(name)
            .is_some_and(|position| self.is_named[position])
    }
}

fn unknown_argument(signature: &Signature, name: &str) -> Diagnostic {
    let message = format!("`{}` has no parameter {}", signature.name, quote(name));
    let problem = Diagnostic::error("unknown-argument", message);
    let parameters = signature.parameters.iter();
    let known: Vec<&str> = parameters.map(|parameter| &*parameter.name).collect();
    suggest_names(problem, name, "its parameters", &known)
}

/// Reads the argument of one parameter.
struct ValueReader<'a> {
    /// The position of the parameter, which is the default seed of `random:`.
    position: usize,
    parameter: &'a Parameter,
    expected: Expected,
    files: &'a mut FileReader,
    warnings: &'a mut Vec<Diagnostic>,
}

impl ValueReader<'_> {
    /// Reads a field of the structures behind a pointer: in full, or else as that of a lone one.
    fn read_field(
        &mut self,
        read: impl Fn(&mut ValueReader) -> Result<Array, Diagnostic>,
    ) -> Result<Given, Diagnostic> {
        let has_other_rank = |it: &Diagnostic| matches!(it.code, "wrong-rank" | "wrong-type");
        let streams_read = self.files.streams_read;
        let problem = match read(self) {
            Ok(array) => return Ok(Given::of_field(array, self.parameter)),
            Err(problem) => problem,
        };
        if !has_other_rank(&problem) || self.files.streams_read > streams_read {
            return Err(problem);
        }
        self.warnings.clear();
        self.expected = self.expected.of_lone();
        match read(self) {
            Ok(array) => Ok(Given::lone(array)),
            Err(second) if has_other_rank(&second) => Err(problem),
            Err(second) => Err(second),
        }
    }

    /// `[i8]` takes text as a C string: a plain pointer gets a NUL after it, and an array of a
    /// fixed length is filled up with them.
    fn read_text(&self, text: &str) -> Result<Array, Diagnostic> {
        let text = self.expected.take_bytes(text.into(), "text")?;
        if !self.expected.is_chars() {
            return Ok(text);
        }
        let length = match self.parameter.dimensions().last() {
            Some(None) => text.shape[0] + 1,
            Some(&Some(Size::Number(length))) => text.shape[0].max(length.max(0) as u64),
            _ => text.shape[0],
        };
        let mut string = allocate::zeros(text.element, vec![length])?;
        string.bytes[..text.bytes.len()].copy_from_slice(&text.bytes);
        Ok(string)
    }

    fn read_foreign(&mut self, value: &Foreign) -> Result<Array, Diagnostic> {
        let expected = self.expected;
        match *value {
            Foreign::Text(text) if expected.is_bytes() => Ok(byte_array(text.into())),
            Foreign::Text(text) | Foreign::Written(text) => self.read_value(text, Path::new("")),
            Foreign::Bytes(bytes) => expected.take_bytes(bytes.into(), "a string of bytes"),
            Foreign::NumPy {
                dtype,
                shape,
                elements,
            } => npy::convert(dtype, shape, elements, expected, self.warnings),
            Foreign::Unusable(found) => Err(expected.wrong_type(found)),
        }
    }

    /// Reads the `VALUE` of a `NAME=VALUE` pair. A relative path starts in `folder`.
    fn read_value(&mut self, value: &str, folder: &Path) -> Result<Array, Diagnostic> {
        let expected = self.expected;
        if let Some(reference) = value.strip_prefix('@') {
            let reference = FileReference::parse(folder, reference);
            return self.files.read(&reference, expected, self.warnings);
        }
        match value.split_once(':') {
            Some(("text", text)) => self.read_text(text),
            Some(("zeros", shape)) => generate::zeros(shape, expected),
            Some(("random", shape)) => generate::random(shape, self.position as u64, expected),
            _ if value.trim_start().starts_with('[') => {
                literal::parse_array(value, 0..value.len(), expected)
            }
            _ if expected.rank == 0 => {
                match parse_scalar(value.trim().trim_matches('"'), expected.element) {
                    Ok(word) => Ok(scalar_array(expected.element, word)),
                    Err(problem) => Err(add_help(problem, missing_at_sign(value, folder))),
                }
            }
            _ => {
                let help = missing_at_sign(value, folder).unwrap_or_else(|| array_forms(expected));
                Err(expected.wrong_rank(&quote(value)).help(help))
            }
        }
    }
}

fn add_help(mut problem: Diagnostic, help: Option<String>) -> Diagnostic {
    problem.helps.extend(help);
    problem
}

/// Returns a help if `value` seems to be the name of a file, without its `@`.
fn missing_at_sign(value: &str, folder: &Path) -> Option<String> {
    FileReference::parse(folder, value)
        .is_plausible()
        .then(|| format!("did you mean `@{value}`? A file's name follows `@`"))
}

fn array_forms(expected: Expected) -> String {
    if expected.is_bytes() || expected.is_chars() {
        format!("{ARRAY_FORMS}, and text as `text:hello`")
    } else {
        ARRAY_FORMS.to_owned()
    }
}
