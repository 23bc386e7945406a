//! `csa net info`: prints a network's size and distances.

use clap::Args;
use serde_json::json;

use super::answer::add_keys;
use super::flags::ShapeFlags;
use super::units::counted;
use crate::api::internal::Diagnostic;
use crate::cli::outcome::Outcome;

const EXAMPLES: &str = "\
Examples:
  csa net info fat-tree:4^3
  csa net info file:links.txt
  csa net info --machine t3d --nodes 512";

/// Print a network's size, diameter, mean distance and bisection
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Info {
    /// Such as mesh:8x8; `csa net --help` lists them
    #[arg(required_unless_present = "machine")]
    topology: Option<String>,
    #[command(flatten)]
    shape: ShapeFlags,
}

impl Info {
    pub fn execute(&self, outcome: &mut Outcome) -> Result<(), Diagnostic> {
        let network = self.shape.network(self.topology.as_deref())?;
        let measures = network.description.measures()?;

        let links = |count: u32| counted(count.into(), "link");
        let bisection = match measures.bisection {
            Some(count) => links(count),
            None => "not known for this shape".to_owned(),
        };
        outcome.summary.extend([
            format!("topology       {}", network.name),
            format!("nodes          {}", measures.nodes),
            format!("switches       {}", measures.switches),
            format!("diameter       {}", links(measures.diameter)),
            format!("mean distance  {:.3} links", measures.mean_distance),
            format!("bisection      {bisection}"),
        ]);
        let keys = json!({
            "topology": network.name,
            "nodes": measures.nodes,
            "switches": measures.switches,
            "diameter": measures.diameter,
            "mean_distance": measures.mean_distance,
            "bisection": measures.bisection,
        });
        add_keys(outcome, keys);
        Ok(())
    }
}
