//! The keys of a fabric file whose values are words.

use std::path::Path;

use super::read::read_text;
use super::{Fabric, MemoryModel};
use crate::machine::network::Topology;

pub struct Choice {
    /// `table.key`.
    pub name: &'static str,
    pub meaning: &'static str,
    pub get: fn(&Fabric) -> String,
    /// The folder is where a file that the value names is looked for. A stored fabric has none, and may name no file.
    pub put: fn(&mut Fabric, &str, Option<&Path>) -> Result<(), String>,
}

macro_rules! choice {
    ($table:ident . $field:ident, $meaning:literal) => {
        Choice {
            name: concat!(stringify!($table), ".", stringify!($field)),
            meaning: $meaning,
            get: |fabric| fabric.$table.$field.to_string(),
            put: |fabric, text, _| text.parse().map(|value| fabric.$table.$field = value),
        }
    };
}

const OWN_MESH: &str = "mesh";

pub static CHOICES: &[Choice] = &[
    choice!(
        memory.model,
        "\"cache\", or \"fixed\" for no misses and no conflicts"
    ),
    Choice {
        name: "network.topology",
        meaning: "as for `csa net`, with a node for each tile; \"mesh\" joins them as they lie",
        get: |fabric| {
            fabric
                .network
                .topology
                .as_ref()
                .map_or(OWN_MESH.to_owned(), Topology::to_string)
        },
        put: |fabric, text, folder| {
            fabric.network.topology = (text != OWN_MESH)
                .then(|| topology(text, folder))
                .transpose()?;
            Ok(())
        },
    },
    choice!(
        network.switching,
        "\"wormhole\", \"cut-through\", \"store-and-forward\" or \"circuit\""
    ),
    choice!(
        network.router,
        "\"standard\", or \"fast\" to route and allocate in one cycle"
    ),
    choice!(
        network.routing,
        "\"oblivious\", or \"adaptive\" on a fat tree"
    ),
];

fn topology(text: &str, folder: Option<&Path>) -> Result<Topology, String> {
    match (text.strip_prefix("file:"), folder) {
        (Some(path), Some(folder)) => {
            let text = read_text(&folder.join(path))
                .map_err(|error| format!("cannot read `{path}`: {error}"))?;
            Topology::from_edge_list(&text)
        }
        _ => text.parse(),
    }
}

impl std::fmt::Display for MemoryModel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(if *self == MemoryModel::Cache {
            "cache"
        } else {
            "fixed"
        })
    }
}

impl std::str::FromStr for MemoryModel {
    type Err = String;

    fn from_str(text: &str) -> Result<MemoryModel, String> {
        let model = [MemoryModel::Cache, MemoryModel::Fixed]
            .into_iter()
            .find(|model| model.to_string() == text);
        model.ok_or_else(|| "it must be \"cache\" or \"fixed\"".to_owned())
    }
}
