//! The built-in fabrics, changes to one key, and the rules that a whole fabric must meet.

use std::path::Path;

use super::numeric_keys::{KEYS, Key};
use super::word_keys::CHOICES;
use super::{Fabric, Grid, Tiles};
use crate::base::source::{Diagnostic, nearest};

pub const NAME_KEY: &str = "name";
const LONGEST_NAME: usize = 200;
/// The emulator allocates a tag for every line before a run.
const MOST_CACHE_LINES: u32 = 1 << 20;

/// Each one's name, side, number of ports, and tiles to a side.
const BUILT_IN: [(&str, u32, u32, u32); 4] = [
    ("default", 32, 64, 1),
    ("small", 8, 16, 1),
    ("large", 128, 256, 1),
    ("tiled", 32, 64, 4),
];

/// Values that do not go together.
pub struct Conflict {
    pub keys: &'static [&'static str],
    pub error: Diagnostic,
}

/// A key that has different values in two fabrics.
#[derive(Debug, PartialEq, Eq)]
pub struct Difference {
    pub key: &'static str,
    pub ours: String,
    pub theirs: String,
}

impl Fabric {
    /// The names of the built-in fabrics.
    pub fn names() -> impl Iterator<Item = &'static str> {
        BUILT_IN.into_iter().map(|(name, ..)| name)
    }

    pub fn built_in(name: &str) -> Option<Fabric> {
        let (_, side, ports, tiles) = BUILT_IN.into_iter().find(|(known, ..)| *known == name)?;
        let mut fabric = Fabric {
            name: name.to_owned(),
            grid: Grid {
                columns: side,
                rows: side,
            },
            ..Fabric::default()
        };
        fabric.memory.ports = ports;
        fabric.tiles = Tiles {
            columns: tiles,
            rows: tiles,
        };
        fabric.network.topology = format!("mesh:{tiles}x{tiles}")
            .parse()
            .ok()
            .filter(|_| tiles > 1);
        Some(fabric)
    }

    /// Sets one key from the text of its value. Keys depend on each other, so call `validate` after the last.
    pub fn set(&mut self, key: &str, value: &str) -> Result<(), Diagnostic> {
        self.set_from(Some(Path::new("")), key, value)
    }

    /// A file that the value names is looked for in `folder`.
    pub(super) fn set_from(
        &mut self,
        folder: Option<&Path>,
        key: &str,
        value: &str,
    ) -> Result<(), Diagnostic> {
        match key.trim() {
            NAME_KEY => {
                check_name(value)?;
                value.clone_into(&mut self.name);
            }
            name if let Some(choice) = CHOICES.iter().find(|choice| choice.name == name) => {
                let text = value.trim().trim_matches('"');
                (choice.put)(self, text, folder).map_err(|why| {
                    Diagnostic::error(
                        "bad-fabric-value",
                        format!("`{name}` cannot be `{text}`: {why}"),
                    )
                })?;
            }
            name => {
                let key = numeric_key(name)?;
                let number = whole_number(value.trim()).filter(|&number| key.allows(number));
                (key.put)(self, number.ok_or_else(|| out_of_limits(key, value))?);
            }
        }
        Ok(())
    }

    /// Checks all that the mapper and the emulator rely on.
    pub fn validate(&self) -> Result<(), Diagnostic> {
        check_name(&self.name)?;
        if let Some(key) = KEYS.iter().find(|key| !key.allows((key.get)(self))) {
            return Err(out_of_limits(key, &(key.get)(self).to_string()));
        }
        self.conflict()
            .map_or(Ok(()), |conflict| Err(conflict.error))
    }

    /// Returns the first key in which two fabrics differ. The name and the energy costs do not
    /// count, because they change no run.
    pub fn difference(&self, other: &Fabric) -> Option<Difference> {
        let numeric_keys = KEYS.iter().filter(|key| !key.name.starts_with("energy."));
        let numbers = numeric_keys.map(|key| Difference {
            key: key.name,
            ours: (key.get)(self).to_string(),
            theirs: (key.get)(other).to_string(),
        });
        let words = CHOICES.iter().map(|choice| Difference {
            key: choice.name,
            ours: (choice.get)(self),
            theirs: (choice.get)(other),
        });
        numbers.chain(words).find(|pair| pair.ours != pair.theirs)
    }

    /// Every value must be within its own limits.
    pub(super) fn conflict(&self) -> Option<Conflict> {
        if self.shares().iter().all(|&share| share == 0) {
            return Some(Conflict {
                keys: &[
                    "pes.control",
                    "pes.integer",
                    "pes.multiplier",
                    "pes.float",
                    "pes.storage",
                ],
                error: Diagnostic::error(
                    "bad-fabric-value",
                    "every share in `pes` is 0, so the PEs have no class",
                )
                .help("give at least one class a share, as in `pes.integer = 1`"),
            });
        }
        if let Some(conflict) = self.privilege_conflict().or_else(|| self.tile_conflict()) {
            return Some(conflict);
        }
        let lines = self.cache.bytes / self.cache.line_bytes;
        if lines > MOST_CACHE_LINES {
            let message =
                format!("the cache has {lines} lines, and may have at most {MOST_CACHE_LINES}");
            return Some(Conflict {
                keys: &["cache.bytes", "cache.line_bytes"],
                error: Diagnostic::error("bad-fabric-value", message)
                    .help("lower `cache.bytes`, or raise `cache.line_bytes`"),
            });
        }
        let (bytes, set) = (self.cache.bytes, self.cache.ways * self.cache.line_bytes);
        if bytes.is_multiple_of(set) && (bytes / set).is_power_of_two() {
            return None;
        }
        let message = format!(
            "a cache of {bytes} bytes does not divide into a power of two of sets, each {} ways of {} bytes",
            self.cache.ways, self.cache.line_bytes
        );
        let fitting = set << (bytes / set).max(1).ilog2();
        Some(Conflict {
            keys: &["cache.bytes", "cache.ways", "cache.line_bytes"],
            error: Diagnostic::error("bad-fabric-value", message)
                .help(format!("set `cache.bytes` to {fitting} or {}", 2 * fitting)),
        })
    }
}

fn check_name(name: &str) -> Result<(), Diagnostic> {
    if name.len() > LONGEST_NAME || name.contains(char::is_control) {
        let message = format!("a fabric's `name` must be one line of at most {LONGEST_NAME} bytes");
        return Err(Diagnostic::error("bad-fabric-value", message));
    }
    Ok(())
}

/// Reads an integer as TOML writes it.
fn whole_number(text: &str) -> Option<u64> {
    let digits = text.replace('_', "");
    let prefixed = [("0x", 16), ("0o", 8), ("0b", 2)]
        .into_iter()
        .find(|(prefix, _)| digits.starts_with(prefix));
    match prefixed {
        Some((prefix, radix)) => u64::from_str_radix(&digits[prefix.len()..], radix).ok(),
        None => digits.parse().ok(),
    }
}

pub fn bad_value(key: &str, wanted: &str, found: &str) -> Diagnostic {
    let found = if found.is_empty() {
        "nothing".to_owned()
    } else {
        format!("`{found}`")
    };
    Diagnostic::error(
        "bad-fabric-value",
        format!("`{key}` must be {wanted}, not {found}"),
    )
}

fn out_of_limits(key: &Key, found: &str) -> Diagnostic {
    bad_value(key.name, &key.limits(), found).help(format!(
        "it sets the {}; the default is {}",
        key.meaning,
        (key.get)(&Fabric::default())
    ))
}

fn numeric_key(name: &str) -> Result<&'static Key, Diagnostic> {
    KEYS.iter()
        .find(|key| key.name == name)
        .ok_or_else(|| unknown_key(name))
}

pub fn key_names() -> impl Iterator<Item = &'static str> {
    KEYS.iter()
        .map(|key| key.name)
        .chain(CHOICES.iter().map(|choice| choice.name))
        .chain([NAME_KEY])
}

pub fn unknown_key(name: &str) -> Diagnostic {
    let table = |key: &str| key.split('.').next().unwrap_or_default().to_owned();
    let field = |key: &str| key.rsplit('.').next().unwrap_or_default().to_owned();
    let listed =
        |keys: Vec<&str>, joint| (!keys.is_empty()).then(|| format!("`{}`", keys.join(joint)));
    let slip = nearest(name, key_names()).map(|key| format!("`{key}`"));
    let misplaced = || {
        listed(
            key_names()
                .filter(|key| field(key) == field(name))
                .collect(),
            "` or `",
        )
    };
    let siblings = || {
        listed(
            key_names()
                .filter(|key| table(key) == table(name))
                .collect(),
            "`, `",
        )
    };
    let help = (misplaced()
        .or(slip)
        .map(|keys| format!("did you mean {keys}?")))
    .or_else(|| siblings().map(|keys| format!("the keys of that table are {keys}")))
    .unwrap_or_else(|| "`csa fabric show default` prints every key".to_owned());
    Diagnostic::error(
        "unknown-fabric-key",
        format!("a fabric has no key `{name}`"),
    )
    .help(help)
}
