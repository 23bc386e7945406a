//! Describes fabrics, for `csa fabric`.

use crate::api::error::Error;
use crate::base::source::Sources;
use crate::machine::fabric::Fabric;
use crate::machine::operator::Class;

/// The main figures of a built-in fabric.
pub struct FabricSummary {
    pub name: &'static str,
    pub columns: u64,
    pub rows: u64,
    pub ports: u64,
    pub tiles: u64,
    pub is_tiled: bool,
    /// How many sites it has of each class, in words.
    pub site_counts: Vec<String>,
}

pub fn built_in() -> Result<Vec<FabricSummary>, Error> {
    let mut summaries = Vec::new();
    for name in Fabric::names() {
        let fabric = load(name, &[])?;
        let count = |class: Class| format!("{} {}", fabric.count(class), class.description());
        summaries.push(FabricSummary {
            name,
            columns: fabric.grid.columns.into(),
            rows: fabric.grid.rows.into(),
            ports: fabric.memory.ports.into(),
            tiles: fabric.tile_count() as u64,
            is_tiled: fabric.is_tiled(),
            site_counts: Class::ALL.map(count).to_vec(),
        });
    }
    Ok(summaries)
}

/// Returns a built-in fabric or a file as TOML, with the keys in `settings` overridden.
pub fn to_toml(name_or_path: &str, settings: &[(String, String)]) -> Result<String, Error> {
    Ok(load(name_or_path, settings)?.to_toml())
}

fn load(name_or_path: &str, settings: &[(String, String)]) -> Result<Fabric, Error> {
    let mut sources = Sources::default();
    Fabric::configured(name_or_path, settings, &mut sources)
        .map_err(|problem| Error::new(vec![problem], &sources))
}

pub fn is_built_in(name: &str) -> bool {
    Fabric::built_in(name).is_some()
}
