//! Writes a fabric as TOML, which `read` turns back into the same fabric.

use super::description::Fabric;
use super::keys::{NAME_KEY, VERSION};
use super::numeric_keys::{NUMERIC_KEYS, NumericKey};
use super::word_keys::WORD_KEYS;

const HEADING: &str =
    "# A fabric for `csa --fabric FILE`. A key that is left out takes its default value.\n";

/// The keys that the table `energy` did not have at first.
const LATER_ENERGY_KEYS: [&str; 2] = ["energy.queue_fj", "energy.leakage_nw"];

struct Line {
    text: String,
    comment: Option<&'static str>,
}

impl Line {
    fn plain(text: String) -> Line {
        Line {
            text,
            comment: None,
        }
    }
}

impl Fabric {
    /// Returns a file for people to edit, which has every key and a comment on each.
    pub fn to_toml(&self) -> String {
        let mut file = HEADING.to_owned();
        for Line { text, comment } in self.lines(NUMERIC_KEYS.iter()) {
            file += &match comment {
                Some(comment) => format!("{text:<25} # {comment}\n"),
                None => format!("{text}\n"),
            };
        }
        file
    }

    /// Returns the text that `.csab` and `.csas` files hold. It has no comments, and leaves out the
    /// optional tables that are at their defaults. A new key belongs in such a table, so that the
    /// files of fabrics that do not use it keep their bytes.
    pub fn to_bare_toml(&self) -> String {
        let default = Fabric::default();
        let is_changed = |key: &NumericKey| (key.get)(self) != (key.get)(&default);
        let is_needed = |key: &&NumericKey| match table_and_field(key.name).0 {
            "" => self.clock_mhz != default.clock_mhz,
            "privileged" => self.privileged != default.privileged,
            "tiles" => self.is_tiled(),
            "network" => self.is_tiled() || self.network != default.network,
            "cluster" if key.name == "cluster.host_step_ns" => is_changed(key),
            "cluster" => self.cluster != default.cluster,
            "load_store_queues" => self.load_store_queues != default.load_store_queues,
            "area" => is_changed(key),
            "energy" if LATER_ENERGY_KEYS.contains(&key.name) => is_changed(key),
            "energy" => self.energy != default.energy,
            _ => true,
        };
        let lines = self.lines(NUMERIC_KEYS.iter().filter(is_needed));
        lines.into_iter().map(|line| line.text + "\n").collect()
    }

    /// Returns the version, the name, and the given keys under the headings of their tables. Each
    /// of those tables starts with its word keys.
    fn lines(&self, keys: impl Iterator<Item = &'static NumericKey>) -> Vec<Line> {
        let escaped_name = self.name.replace('\\', "\\\\").replace('"', "\\\"");
        let mut lines = vec![
            Line::plain(format!("version = {VERSION}")),
            Line::plain(format!("{NAME_KEY} = \"{escaped_name}\"")),
        ];
        let mut open_table = "";
        for key in keys {
            let (table, field) = table_and_field(key.name);
            if table != open_table {
                open_table = table;
                self.start_table(table, &mut lines);
            }
            lines.push(Line {
                text: format!("{field} = {}", (key.get)(self)),
                comment: Some(key.meaning),
            });
        }
        lines
    }

    fn start_table(&self, table: &str, lines: &mut Vec<Line>) {
        lines.push(Line::plain(String::new()));
        lines.push(Line::plain(format!("[{table}]")));
        for key in WORD_KEYS {
            let (its_table, field) = table_and_field(key.name);
            if its_table == table {
                lines.push(Line {
                    text: format!("{field} = \"{}\"", (key.get)(self)),
                    comment: Some(key.meaning),
                });
            }
        }
    }
}

/// Splits a key's name at its dot. The table is empty for a key that is outside all tables.
fn table_and_field(name: &str) -> (&str, &str) {
    name.split_once('.').unwrap_or(("", name))
}
