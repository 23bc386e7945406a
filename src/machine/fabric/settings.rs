//! Sets a key of a fabric by its name, as `--set` does, and compares two fabrics key by key.

use std::path::Path;

use super::description::Fabric;
use super::keys::{NAME_KEY, bad_value, out_of_limits, unknown_key};
use super::numeric_keys::{NUMERIC_KEYS, NumericKey};
use super::validate::check_name;
use super::word_keys::{WORD_KEYS, WordKey};
use crate::base::source::Diagnostic;

/// A key that has different values in two fabrics.
#[derive(Debug, PartialEq, Eq)]
pub struct Difference {
    pub key: &'static str,
    pub ours: String,
    pub theirs: String,
}

impl Fabric {
    /// Sets one key from the text of its value, and checks that key's own limits. Keys depend on
    /// each other, so call [`Fabric::validate`] after setting the last one.
    pub fn set(&mut self, key: &str, value: &str) -> Result<(), Diagnostic> {
        let current_folder = Path::new("");
        self.set_from(Some(current_folder), key, value)
    }

    /// Does the same as [`Fabric::set`], but looks in `folder` for a file that the value names.
    pub(super) fn set_from(
        &mut self,
        folder: Option<&Path>,
        key: &str,
        value: &str,
    ) -> Result<(), Diagnostic> {
        let name = key.trim();
        if name == NAME_KEY {
            check_name(value)?;
            value.clone_into(&mut self.name);
        } else if let Some(key) = WordKey::named(name) {
            let word = value.trim().trim_matches('"');
            (key.set)(self, word, folder)
                .map_err(|why| bad_value(format!("`{name}` cannot be `{word}`: {why}")))?;
        } else if let Some(key) = NumericKey::named(name) {
            let number = parse_whole_number(value.trim())
                .filter(|&number| key.allows(number))
                .ok_or_else(|| out_of_limits(key, value))?;
            (key.set)(self, number);
        } else {
            return Err(unknown_key(name));
        }
        Ok(())
    }

    /// Returns the first key in which two fabrics differ. The name and the costs in area and
    /// energy do not count, because they change no run.
    pub fn difference(&self, other: &Fabric) -> Option<Difference> {
        let numeric_keys = NUMERIC_KEYS
            .iter()
            .filter(|key| !key.name.starts_with("area.") && !key.name.starts_with("energy."));
        let numbers = numeric_keys.map(|key| Difference {
            key: key.name,
            ours: (key.get)(self).to_string(),
            theirs: (key.get)(other).to_string(),
        });
        let words = WORD_KEYS.iter().map(|key| Difference {
            key: key.name,
            ours: (key.get)(self),
            theirs: (key.get)(other),
        });
        numbers.chain(words).find(|pair| pair.ours != pair.theirs)
    }
}

/// Reads an integer as TOML writes it, such as `65_536` or `0x10`.
pub fn parse_whole_number(text: &str) -> Option<u64> {
    let text = text.replace('_', "");
    for (prefix, radix) in [("0x", 16), ("0o", 8), ("0b", 2)] {
        if let Some(digits) = text.strip_prefix(prefix) {
            return u64::from_str_radix(digits, radix).ok();
        }
    }
    text.parse().ok()
}
