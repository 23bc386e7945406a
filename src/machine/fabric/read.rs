//! Reads and writes fabric files. What `to_toml` writes reads back to the same fabric, and every mistake in a
//! file is reported at its line.

use std::fmt::Write;
use std::io::{ErrorKind, Read};
use std::ops::Range;
use std::path::Path;

use toml::de::{DeTable, DeValue};

use super::numeric_keys::{KEYS, Key};
use super::settings::{NAME_KEY, bad_value, key_names, unknown_key};
use super::word_keys::CHOICES;
use super::{CLOCK_MHZ, Cluster, Energy, Fabric, Network, Privileged};
use crate::base::source::{Diagnostic, File, Sources, Span, nearest};

const VERSION: &str = "1";
const LARGEST_FILE: u64 = 1 << 20;

/// One `key = value` of a file.
struct Entry<'a> {
    name: String,
    key: Range<usize>,
    place: Range<usize>,
    value: &'a DeValue<'a>,
}

impl Fabric {
    /// The built-in fabric of this name, or else the file at this path, whose text is added to `sources`.
    pub fn load(name_or_path: &str, sources: &mut Sources) -> Result<Fabric, Diagnostic> {
        if let Some(fabric) = Fabric::built_in(name_or_path) {
            return Ok(fabric);
        }
        let text = read_text(Path::new(name_or_path)).map_err(|error| match error.kind() {
            ErrorKind::NotFound => unknown_fabric(name_or_path),
            _ => Diagnostic::error(
                "bad-fabric-file",
                format!("cannot read the fabric `{name_or_path}`: {error}"),
            ),
        })?;
        let file = sources.add(name_or_path, &text);
        Fabric::from_toml(file, sources, Path::new(name_or_path).parent())
    }

    /// The fabric inside a configuration or a snapshot.
    pub fn from_stored(text: &str) -> Result<Fabric, Diagnostic> {
        let mut sources = Sources::default();
        Fabric::from_toml(sources.add("fabric", text), &sources, None)
    }

    /// Loads a fabric, overrides some of its keys, and validates it.
    pub fn configured(
        name: &str,
        settings: &[(String, String)],
        sources: &mut Sources,
    ) -> Result<Fabric, Diagnostic> {
        let mut fabric = Fabric::load(name, sources)?;
        settings
            .iter()
            .try_for_each(|(key, value)| fabric.set(key, value))?;
        fabric.validate()?;
        Ok(fabric)
    }

    /// Keys that are left out keep the values of `default`, except that the file's name stands in for `name`.
    fn from_toml(
        file: File,
        sources: &Sources,
        folder: Option<&Path>,
    ) -> Result<Fabric, Diagnostic> {
        let text = sources.text(file);
        let span = |range: &Range<usize>| Span::new(file, range.start, range.end);
        let document = DeTable::parse(text).map_err(|error| {
            Diagnostic::error(
                "bad-fabric-file",
                format!("`{}` is not valid TOML", sources.name(file)),
            )
            .label(span(&error.span().unwrap_or(0..0)), error.message())
        })?;
        let mut entries = Vec::new();
        flatten(document.get_ref(), "", &mut entries);
        entries.sort_by_key(|entry| entry.key.start);
        let version = entries
            .iter()
            .position(|entry| entry.name == "version")
            .map(|at| entries.remove(at));
        check_version(version.map(|entry| span(&entry.place)), file, sources)?;

        let mut fabric = Fabric::default();
        let stem = Path::new(sources.name(file))
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy();
        // A file name that cannot be a fabric's name leaves the default one.
        fabric.set(NAME_KEY, &stem).ok();
        for entry in &entries {
            if !key_names().any(|name| name == entry.name) {
                return Err(unknown_key(&entry.name).label(span(&entry.key), "unknown key"));
            }
            let written = sources.snippet(span(&entry.place));
            let outcome = match (entry.name.as_str(), entry.value) {
                (name, DeValue::String(string)) if KEYS.iter().all(|key| key.name != name) => {
                    fabric.set_from(folder, name, string)
                }
                (NAME_KEY, _) => Err(bad_value(NAME_KEY, "a string", written)),
                (name, _) => fabric.set_from(folder, name, written),
            };
            outcome.map_err(|error| error.label(span(&entry.place), "set here"))?;
        }
        let Some(conflict) = fabric.conflict() else {
            return Ok(fabric);
        };
        let involved = entries
            .iter()
            .filter(|entry| conflict.keys.contains(&entry.name.as_str()));
        Err(involved.fold(conflict.error, |error, entry| {
            error.label(span(&entry.place), "set here")
        }))
    }

    /// Every key, with a comment on each.
    pub fn to_toml(&self) -> String {
        let mut text =
            "# A fabric for `csa --fabric FILE`. A key that is left out takes its default value.\n"
                .to_owned();
        for (line, comment) in self.lines(KEYS.iter()) {
            let _ = if comment.is_empty() {
                writeln!(text, "{line}")
            } else {
                writeln!(text, "{line:<25} # {comment}")
            };
        }
        text
    }

    /// Every key, without comments, and without the tables that most fabrics leave at their defaults.
    pub fn to_bare_toml(&self) -> String {
        let is_needed = |key: &&Key| match key.name.split_once('.') {
            Some(("privileged", _)) => self.privileged != Privileged::default(),
            Some(("tiles", _)) => self.is_tiled(),
            Some(("network", _)) => self.is_tiled() || self.network != Network::default(),
            Some(("energy", _)) => self.energy != Energy::default(),
            Some(("cluster", _)) => self.cluster != Cluster::default(),
            None => self.clock_mhz != CLOCK_MHZ,
            _ => true,
        };
        self.lines(KEYS.iter().filter(is_needed))
            .into_iter()
            .map(|(line, _)| line + "\n")
            .collect()
    }

    fn lines(&self, keys: impl Iterator<Item = &'static Key>) -> Vec<(String, &'static str)> {
        let name = self.name.replace('\\', "\\\\").replace('"', "\\\"");
        let mut lines = vec![
            (format!("version = {VERSION}"), ""),
            (format!("{NAME_KEY} = \"{name}\""), ""),
        ];
        let mut open = "";
        for key in keys {
            let (table, field) = key.name.split_once('.').unwrap_or(("", key.name));
            if table != open {
                open = table;
                lines.extend([(String::new(), ""), (format!("[{table}]"), "")]);
                for choice in CHOICES {
                    let field = choice
                        .name
                        .strip_prefix(table)
                        .and_then(|rest| rest.strip_prefix('.'));
                    lines.extend(field.map(|field| {
                        (
                            format!("{field} = \"{}\"", (choice.get)(self)),
                            choice.meaning,
                        )
                    }));
                }
            }
            lines.push((format!("{field} = {}", (key.get)(self)), key.meaning));
        }
        lines
    }
}

fn flatten<'a>(table: &'a DeTable<'a>, prefix: &str, entries: &mut Vec<Entry<'a>>) {
    for (key, value) in table {
        let name = format!("{prefix}{}", key.get_ref());
        let inside = format!("{name}.");
        match value.get_ref() {
            DeValue::Table(inner)
                if !inner.is_empty() || key_names().any(|known| known.starts_with(&inside)) =>
            {
                flatten(inner, &inside, entries);
            }
            other => entries.push(Entry {
                name,
                key: key.span(),
                place: value.span(),
                value: other,
            }),
        }
    }
}

fn check_version(version: Option<Span>, file: File, sources: &Sources) -> Result<(), Diagnostic> {
    let error = |message: String| Diagnostic::error("bad-fabric-file", message);
    match version.map(|span| (span, sources.snippet(span))) {
        Some((_, VERSION)) => Ok(()),
        Some((span, other)) => Err(error(format!(
            "this `csa` reads fabric files of version {VERSION}, not {other}"
        ))
        .label(span, "unknown version")
        .help(format!(
            "write `version = {VERSION}`, or use the newer `csa` that the file was made for"
        ))),
        None => Err(error(format!(
            "`{}` does not say which version of fabric file it is",
            sources.name(file)
        ))
        .label(
            Span::new(file, 0, sources.text(file).find('\n').unwrap_or(0)),
            "expected before the first table",
        )
        .help(format!("start the file with `version = {VERSION}`"))),
    }
}

pub(super) fn read_text(path: &Path) -> std::io::Result<String> {
    let mut bytes = Vec::new();
    if std::fs::File::open(path)?
        .take(LARGEST_FILE + 1)
        .read_to_end(&mut bytes)? as u64
        > LARGEST_FILE
    {
        return Err(std::io::Error::other("it is larger than 1 MiB"));
    }
    String::from_utf8(bytes)
        .map_err(|_| std::io::Error::other("it is not UTF-8 text; save it as that"))
}

fn unknown_fabric(name: &str) -> Diagnostic {
    let help = match nearest(name, Fabric::names()) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!(
            "the built-in fabrics are `{}`",
            Fabric::names().collect::<Vec<_>>().join("`, `")
        ),
    };
    Diagnostic::error(
        "unknown-fabric",
        format!("`{name}` is neither a built-in fabric nor a file"),
    )
    .help(help)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::machine::fabric::MemoryModel;

    fn read(text: &str) -> Result<Fabric, (Diagnostic, usize)> {
        let mut sources = Sources::default();
        let file = sources.add("dir/mine.toml", text);
        Fabric::from_toml(file, &sources, None).map_err(|error| {
            let line = sources.position(error.span().expect("a place")).line;
            (error, line)
        })
    }

    #[test]
    fn what_is_printed_reads_back() {
        let mut odd = Fabric {
            name: "a \"b\" \\ ö".to_owned(),
            ..Fabric::default()
        };
        odd.memory.model = MemoryModel::Fixed;
        KEYS.iter()
            .filter(|key| !key.name.starts_with("tiles."))
            .for_each(|key| (key.put)(&mut odd, key.most));
        for fabric in Fabric::names().filter_map(Fabric::built_in).chain([odd]) {
            assert_eq!(fabric.validate(), Ok(()));
            assert_eq!(read(&fabric.to_toml()), Ok(fabric.clone()));
            assert_eq!(read(&fabric.to_bare_toml()), Ok(fabric));
        }
    }

    #[test]
    fn missing_keys_take_their_defaults() {
        let mut expected = Fabric {
            name: "mine".to_owned(),
            ..Fabric::default()
        };
        (
            expected.grid.rows,
            expected.cache.bytes,
            expected.memory.model,
        ) = (16, 65_536, MemoryModel::Fixed);
        let text = "version = 1\r\ngrid.rows = 0x10\r\nmemory = { model = 'fixed' }\r\n[pes]\n[cache]\nbytes = 65_536";
        assert_eq!(read(text), Ok(expected));
    }

    #[test]
    fn a_mistake_is_reported_at_its_line() {
        for (body, code, line, words) in [
            (
                "[memory]\nbnaks = 4",
                "unknown-fabric-key",
                3,
                "did you mean `memory.banks`?",
            ),
            (
                "[cache]\n\nbanks = 4",
                "unknown-fabric-key",
                4,
                "did you mean `memory.banks`?",
            ),
            (
                "[queues]\ndepth = 4",
                "unknown-fabric-key",
                3,
                "`queues.word`, `queues.bit`",
            ),
            (
                "[memory]\nbanks = 12",
                "bad-fabric-value",
                3,
                "a power of two from 1 to 1024",
            ),
            ("queues.word = 1", "bad-fabric-value", 2, "from 2 to"),
            ("latency.sqrt = 256", "bad-fabric-value", 2, "from 1 to 255"),
            ("grid.rows = -3", "bad-fabric-value", 2, "not `-3`"),
            ("grid.rows = 2.5", "bad-fabric-value", 2, "not `2.5`"),
            ("grid.rows = \"8\"", "bad-fabric-value", 2, "a whole number"),
            (
                "memory.model = \"fast\"",
                "bad-fabric-value",
                2,
                "\"cache\" or \"fixed\"",
            ),
            (
                "\ncache.ways = 3",
                "bad-fabric-value",
                3,
                "196608 or 393216",
            ),
            ("tiles.rows = 5", "bad-fabric-value", 2, "a multiple of 5"),
            (
                "tiles.rows = 2\nnetwork.topology = 'ring:4'",
                "bad-fabric-value",
                3,
                "4 nodes, for 2 tiles",
            ),
            ("[grid\n", "bad-fabric-file", 2, "not valid TOML"),
        ] {
            let (error, at) = read(&format!("version = 1\n{body}")).unwrap_err();
            assert_eq!((error.code, at), (code, line), "{body}");
            assert!(
                format!("{} {}", error.message, error.helps.join(" ")).contains(words),
                "{error:?}"
            );
        }
    }

    #[test]
    fn the_version_must_be_given_and_known() {
        for text in ["", "grid.rows = 4", "version = 2\nnew_key = 1"] {
            assert!(read(text).unwrap_err().0.message.contains("version"));
        }
    }

    #[test]
    fn keys_that_depend_on_each_other_are_judged_together() {
        let mut fabric = Fabric::default();
        fabric.set("cache.ways", "3").unwrap();
        assert!(fabric.validate().is_err());
        fabric.set("cache.bytes", "49152").unwrap();
        assert_eq!(fabric.validate(), Ok(()));
    }

    #[test]
    fn a_misspelt_built_in_gets_the_nearest() {
        let error = Fabric::load("smal", &mut Sources::default()).unwrap_err();
        assert_eq!(
            (error.code, error.helps[0].as_str()),
            ("unknown-fabric", "did you mean `small`?")
        );
    }
}
