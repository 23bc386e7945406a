//! What all the keys of a fabric file share: their names, and the errors about a single key.

use super::description::Fabric;
use super::numeric_keys::{NUMERIC_KEYS, NumericKey};
use super::word_keys::WORD_KEYS;
use crate::base::source::{Diagnostic, nearest};

/// The version of this set of keys, with which every file starts.
pub const VERSION: &str = "1";
/// The one key whose value is free text.
pub const NAME_KEY: &str = "name";

pub fn key_names() -> impl Iterator<Item = &'static str> {
    let numeric = NUMERIC_KEYS.iter().map(|key| key.name);
    let words = WORD_KEYS.iter().map(|key| key.name);
    numeric.chain(words).chain([NAME_KEY])
}

pub fn bad_value(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("bad-fabric-value", message)
}

pub fn must_be(key: &str, wanted: &str, found: &str) -> Diagnostic {
    let found = if found.is_empty() {
        "nothing".to_owned()
    } else {
        format!("`{found}`")
    };
    bad_value(format!("`{key}` must be {wanted}, not {found}"))
}

pub fn out_of_limits(key: &NumericKey, found: &str) -> Diagnostic {
    let default = (key.get)(&Fabric::default());
    let help = format!("it sets the {}; the default is {default}", key.meaning);
    must_be(key.name, &key.describe_limits(), found).help(help)
}

pub fn unknown_key(name: &str) -> Diagnostic {
    let message = format!("a fabric has no key `{name}`");
    Diagnostic::error("unknown-fabric-key", message).help(suggest_key(name))
}

/// Guesses what an unknown key was meant to be: the right key in the wrong table, a misspelt key,
/// or some other key of its table.
fn suggest_key(name: &str) -> String {
    let in_other_tables: Vec<&str> = key_names()
        .filter(|key| last_part(key) == last_part(name))
        .collect();
    if !in_other_tables.is_empty() {
        return format!("did you mean `{}`?", in_other_tables.join("` or `"));
    }
    if let Some(key) = nearest(name, key_names()) {
        return format!("did you mean `{key}`?");
    }
    let in_same_table: Vec<&str> = key_names()
        .filter(|key| first_part(key) == first_part(name))
        .collect();
    if !in_same_table.is_empty() {
        return format!(
            "the keys of that table are `{}`",
            in_same_table.join("`, `")
        );
    }
    "`csa fabric show default` prints every key".to_owned()
}

fn first_part(key: &str) -> &str {
    key.split('.').next().unwrap_or_default()
}

fn last_part(key: &str) -> &str {
    key.rsplit('.').next().unwrap_or_default()
}

/// Returns the unit of a key's value. A plain count, such as that of the banks, has none.
pub fn unit_of_key(name: &str) -> Option<&'static str> {
    /// The first of these that a key's name holds gives its unit.
    const UNITS: [(&str, &str); 17] = [
        ("bytes_per_cycle", "bytes/cycle"),
        ("bits_per_cycle", "bits/cycle"),
        ("bytes", "bytes"),
        ("latency", "cycles"),
        ("_cycles", "cycles"),
        ("_ge", "GE"),
        ("_fj", "fJ"),
        ("_nw", "nW/kGE"),
        ("_mhz", "MHz"),
        ("_ns", "ns"),
        ("_mb_per_s", "MB/s"),
        ("grid.", "PEs"),
        ("queues.word", "slots"),
        ("queues.bit", "slots"),
        ("in_flight", "accesses"),
        ("network.buffer", "flits"),
        ("network.credits", "tokens"),
    ];
    let found = UNITS.iter().find(|(part, _)| name.contains(part));
    found.map(|&(_, unit)| unit)
}
