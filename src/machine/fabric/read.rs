//! Loads a fabric by its name or from TOML.
//!
//! Every fabric that this module returns is valid. A mistake in a file is reported at its line.

use std::io::ErrorKind;
use std::path::Path;

use toml::de::{DeTable, DeValue};

use super::description::Fabric;
use super::keys::{NAME_KEY, VERSION, key_names, must_be, unknown_key};
use super::numeric_keys::NumericKey;
use super::text_file::read_text;
use super::validate::find_conflict;
use crate::base::source::{Diagnostic, File, Sources, Span, nearest};

/// One `key = value` of a file.
struct Entry<'a> {
    /// The key with its table, as in `memory.banks`.
    name: String,
    value: &'a DeValue<'a>,
    key_span: Span,
    value_span: Span,
}

impl Fabric {
    /// Returns the built-in fabric of this name, or else reads the file at this path. The file's
    /// text is added to `sources`, so that an error can show its lines.
    pub fn load(name_or_path: &str, sources: &mut Sources) -> Result<Fabric, Diagnostic> {
        if let Some(fabric) = Fabric::built_in(name_or_path) {
            return Ok(fabric);
        }
        let path = Path::new(name_or_path);
        let text = read_text(path).map_err(|error| match error.kind() {
            ErrorKind::NotFound => unknown_fabric(name_or_path),
            _ => bad_file(format!("cannot read the fabric `{name_or_path}`: {error}")),
        })?;
        let file = sources.add(name_or_path, &text);
        Fabric::from_toml(file, sources, path.parent())
    }

    /// Reads the fabric inside a configuration or a snapshot. Its values may not name files.
    pub fn from_stored(text: &str) -> Result<Fabric, Diagnostic> {
        let mut sources = Sources::default();
        let file = sources.add("fabric", text);
        Fabric::from_toml(file, &sources, None)
    }

    /// Loads a fabric, overrides some of its keys, and validates it.
    pub fn configured(
        name: &str,
        settings: &[(String, String)],
        sources: &mut Sources,
    ) -> Result<Fabric, Diagnostic> {
        let mut fabric = Fabric::load(name, sources)?;
        for (key, value) in settings {
            fabric.set(key, value)?;
        }
        fabric.validate()?;
        Ok(fabric)
    }

    /// Keys that the file leaves out keep their default values, but `name` defaults to the name of
    /// the file. A file that a value names is looked for in `folder`.
    pub(super) fn from_toml(
        file: File,
        sources: &Sources,
        folder: Option<&Path>,
    ) -> Result<Fabric, Diagnostic> {
        let document = DeTable::parse(sources.text(file)).map_err(|error| {
            let range = error.span().unwrap_or(0..0);
            bad_file(format!("`{}` is not valid TOML", sources.name(file)))
                .label(Span::new(file, range.start, range.end), error.message())
        })?;
        let mut entries = Vec::new();
        collect_entries(document.get_ref(), "", file, &mut entries);
        // The first mistake in the file is the one that is reported.
        entries.sort_by_key(|entry| entry.key_span.start);
        take_version(&mut entries, file, sources)?;

        let mut fabric = Fabric::default();
        let stem = Path::new(sources.name(file))
            .file_stem()
            .unwrap_or_default();
        // If the file's name cannot be a fabric's name, the default one stays.
        fabric.set(NAME_KEY, &stem.to_string_lossy()).ok();
        for entry in &entries {
            fabric.set_entry(entry, sources, folder)?;
        }

        let Some(conflict) = find_conflict(&fabric) else {
            return Ok(fabric);
        };
        let mut error = conflict.error;
        for entry in &entries {
            if conflict.keys.contains(&entry.name.as_str()) {
                error = error.label(entry.value_span, "set here");
            }
        }
        Err(error)
    }

    fn set_entry(
        &mut self,
        entry: &Entry,
        sources: &Sources,
        folder: Option<&Path>,
    ) -> Result<(), Diagnostic> {
        let name = entry.name.as_str();
        if !key_names().any(|known| known == name) {
            return Err(unknown_key(name).label(entry.key_span, "unknown key"));
        }
        // A numeric key gets its value as it is written, so that `"8"` is refused with its quotes.
        let as_written = sources.snippet(entry.value_span);
        let outcome = match entry.value {
            DeValue::String(string) if NumericKey::named(name).is_none() => {
                self.set_from(folder, name, string)
            }
            _ if name == NAME_KEY => Err(must_be(NAME_KEY, "a string", as_written)),
            _ => self.set_from(folder, name, as_written),
        };
        outcome.map_err(|error| error.label(entry.value_span, "set here"))
    }
}

/// Adds an entry for each value in `table` and in the tables inside it. An empty table that has an
/// unknown name becomes an entry too, so that it is reported.
fn collect_entries<'a>(
    table: &'a DeTable<'a>,
    prefix: &str,
    file: File,
    entries: &mut Vec<Entry<'a>>,
) {
    for (key, value) in table {
        let name = format!("{prefix}{}", key.get_ref());
        let inner_prefix = format!("{name}.");
        let is_known_table = || key_names().any(|known| known.starts_with(&inner_prefix));
        match value.get_ref() {
            DeValue::Table(inner) if !inner.is_empty() || is_known_table() => {
                collect_entries(inner, &inner_prefix, file, entries);
            }
            other => entries.push(Entry {
                name,
                value: other,
                key_span: Span::new(file, key.span().start, key.span().end),
                value_span: Span::new(file, value.span().start, value.span().end),
            }),
        }
    }
}

/// Removes the entry `version`, and checks it.
fn take_version(entries: &mut Vec<Entry>, file: File, sources: &Sources) -> Result<(), Diagnostic> {
    let Some(position) = entries.iter().position(|entry| entry.name == "version") else {
        let name = sources.name(file);
        let message = format!("`{name}` does not say which version of fabric file it is");
        let first_line = Span::new(file, 0, sources.text(file).find('\n').unwrap_or(0));
        return Err(bad_file(message)
            .label(first_line, "expected before the first table")
            .help(format!("start the file with `version = {VERSION}`")));
    };
    let span = entries.remove(position).value_span;
    let found = sources.snippet(span);
    if found == VERSION {
        return Ok(());
    }
    let message = format!("this `csa` reads fabric files of version {VERSION}, not {found}");
    let help =
        format!("write `version = {VERSION}`, or use the newer `csa` that the file was made for");
    Err(bad_file(message).label(span, "unknown version").help(help))
}

fn bad_file(message: String) -> Diagnostic {
    Diagnostic::error("bad-fabric-file", message)
}

fn unknown_fabric(name: &str) -> Diagnostic {
    let help = match nearest(name, Fabric::names()) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => {
            let names: Vec<&str> = Fabric::names().collect();
            format!("the built-in fabrics are `{}`", names.join("`, `"))
        }
    };
    let message = format!("`{name}` is neither a built-in fabric nor a file");
    Diagnostic::error("unknown-fabric", message).help(help)
}
