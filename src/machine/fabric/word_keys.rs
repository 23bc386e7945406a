//! The keys of a fabric file whose values are words, such as `memory.model = "fixed"`.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use super::description::{Fabric, MemoryModel};
use super::text_file::read_text;
use crate::machine::network::Topology;

pub struct WordKey {
    /// `table.key`.
    pub name: &'static str,
    /// The comment that a printed file has on this key.
    pub meaning: &'static str,
    pub get: fn(&Fabric) -> String,
    /// Parses and stores a value. A file that the value names is looked for in the given folder.
    /// Without a folder, the value may not name a file.
    pub set: fn(&mut Fabric, &str, Option<&Path>) -> Result<(), String>,
}

impl WordKey {
    pub fn named(name: &str) -> Option<&'static WordKey> {
        WORD_KEYS.iter().find(|key| key.name == name)
    }
}

/// Makes the key for a field of `Fabric` whose type has `Display` and `FromStr`.
macro_rules! key {
    ($table:ident . $field:ident, $meaning:literal) => {
        WordKey {
            name: concat!(stringify!($table), ".", stringify!($field)),
            meaning: $meaning,
            get: |fabric| fabric.$table.$field.to_string(),
            set: |fabric, text, _| text.parse().map(|value| fabric.$table.$field = value),
        }
    };
}

/// The keys in the order in which files list them within each table.
#[rustfmt::skip]
pub static WORD_KEYS: &[WordKey] = &[
    key!(memory.model, r#""cache", or "fixed" for no misses and no conflicts"#),
    WordKey {
        name: "network.topology",
        meaning: r#"as for `csa net`, with a node for each tile; "mesh" joins them as they lie"#,
        get: get_topology,
        set: set_topology,
    },
    key!(network.switching, r#""wormhole", "cut-through", "store-and-forward" or "circuit""#),
    key!(network.router, r#""standard", or "fast" to route and allocate in one cycle"#),
    key!(network.routing, r#""oblivious", or "adaptive" to take the least busy way"#),
];

/// The word for the topology that joins each tile to its neighbours, however many tiles there are.
const MESH_OF_TILES: &str = "mesh";

fn get_topology(fabric: &Fabric) -> String {
    match &fabric.network.topology {
        Some(topology) => topology.to_string(),
        None => MESH_OF_TILES.to_owned(),
    }
}

fn set_topology(fabric: &mut Fabric, text: &str, folder: Option<&Path>) -> Result<(), String> {
    fabric.network.topology = if text == MESH_OF_TILES {
        None
    } else if let Some(path) = Topology::file_in(text)
        && let Some(folder) = folder
    {
        let edges = read_text(&folder.join(path))
            .map_err(|error| format!("cannot read `{path}`: {error}"))?;
        Some(Topology::with_file(text, &edges)?)
    } else {
        Some(text.parse()?)
    };
    Ok(())
}

impl fmt::Display for MemoryModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            MemoryModel::Cache => "cache",
            MemoryModel::Fixed => "fixed",
        })
    }
}

impl FromStr for MemoryModel {
    type Err = String;

    fn from_str(text: &str) -> Result<MemoryModel, String> {
        match text {
            "cache" => Ok(MemoryModel::Cache),
            "fixed" => Ok(MemoryModel::Fixed),
            _ => Err(r#"it must be "cache" or "fixed""#.to_owned()),
        }
    }
}
