//! `csa fabric`

use clap::{Args, Subcommand};
use serde_json::{Value, json};

use super::flags::pair;
use super::outcome::{Failure, Outcome};
use crate::machine::fabric;
use crate::machine::operator::Class;

const EXAMPLES: &str = "\
Examples:
  csa fabric list
  csa fabric show small --set tracks.word=2 > mine.toml
  csa run dot.csa a=random:100 b=random:100 --fabric mine.toml";

/// List the built-in fabrics, or print one as TOML
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Fabric {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// List the built-in fabrics
    List,
    /// Print a fabric as TOML, to start your own from
    Show {
        /// A built-in fabric or a TOML file
        #[arg(default_value = "default")]
        name: String,
        /// Override a key
        #[arg(long = "set", value_name = "KEY=VALUE", value_parser = pair)]
        settings: Vec<(String, String)>,
    },
}

impl Fabric {
    pub fn execute(&self, outcome: &mut Outcome) -> Result<(), Failure> {
        match &self.action {
            Action::Show { name, settings } => {
                let fabric = fabric::Fabric::configured(name, settings, &mut outcome.sources)?;
                outcome.text(&fabric.to_toml());
            }
            Action::List => {
                let mut fabrics: Vec<Value> = Vec::new();
                for name in crate::machine::fabric::Fabric::names() {
                    let fabric = fabric::Fabric::configured(name, &[], &mut outcome.sources)?;
                    let (columns, rows) = (fabric.grid.columns, fabric.grid.rows);
                    let counts = Class::ALL
                        .map(|class| format!("{} {}", fabric.count(class), class.description()));
                    let (ports, tiles) = (fabric.memory.ports, fabric.tile_count());
                    let split = if fabric.is_tiled() {
                        format!(" in {tiles} tiles")
                    } else {
                        String::new()
                    };
                    outcome.summary.push(format!(
                        "{name:8} {columns} × {rows}{split}: {}",
                        counts.join(", ")
                    ));
                    fabrics
                        .push(json!({"name": name, "columns": columns, "rows": rows, "ports": ports, "tiles": tiles}));
                }
                outcome.keys.insert("fabrics".to_owned(), fabrics.into());
            }
        }
        Ok(())
    }
}
