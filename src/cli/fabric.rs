//! `csa fabric`: lists the built-in fabrics, or prints one as TOML.

use clap::{Args, Subcommand};
use serde_json::{Value, json};

use super::flags::pair;
use super::outcome::{Failure, Outcome};
use crate::api::internal::fabrics::{self, FabricSummary};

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
            Action::Show { name, settings } => outcome.set_text(&fabrics::to_toml(name, settings)?),
            Action::List => {
                let fabrics = fabrics::built_in()?;
                outcome.summary.extend(fabrics.iter().map(line));
                outcome.set_key("fabrics", fabrics.iter().map(object).collect::<Value>());
            }
        }
        Ok(())
    }
}

fn line(fabric: &FabricSummary) -> String {
    let mut size = format!("{} × {}", fabric.columns, fabric.rows);
    if fabric.is_tiled {
        size += &format!(" in {} tiles", fabric.tiles);
    }
    let counts = fabric.site_counts.join(", ");
    format!("{:8} {size}: {counts}", fabric.name)
}

fn object(fabric: &FabricSummary) -> Value {
    json!({
        "name": fabric.name,
        "columns": fabric.columns,
        "rows": fabric.rows,
        "ports": fabric.ports,
        "tiles": fabric.tiles,
    })
}
