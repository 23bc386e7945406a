//! `csa net info` and `csa net route`

use clap::Args;
use serde_json::json;

use super::flags::ShapeFlags;
use super::units::counted;
use super::{answer, bad_network};
use crate::base::source::Diagnostic;
use crate::cli::outcome::Outcome;
use crate::machine::network::{self, Measures};

const INFO_EXAMPLES: &str = "\
Examples:
  csa net info fat-tree:4^3
  csa net info file:links.txt
  csa net info --machine t3d --nodes 512";

const ROUTE_EXAMPLES: &str = "\
Examples:
  csa net route mesh:4x4 0 9
  csa net route hypercube:3 0 7 --fail-link 1-3
  csa net route --machine cm5 --nodes 256 0 200";

/// Print a network's size, diameter, mean distance and bisection
#[derive(Args)]
#[command(after_help = INFO_EXAMPLES)]
pub struct Info {
    /// Such as mesh:8x8; `csa net --help` lists them
    #[arg(required_unless_present = "machine")]
    topology: Option<String>,
    #[command(flatten)]
    shape: ShapeFlags,
}

impl Info {
    pub fn execute(&self, outcome: &mut Outcome) -> Result<(), Diagnostic> {
        let chosen = self.shape.choose(self.topology.as_ref())?;
        let Measures {
            nodes,
            switches,
            diameter,
            mean_distance,
            bisection,
        } = Measures::of(&chosen.settings).map_err(bad_network)?;
        let links = |count: u32| counted(count.into(), "link");
        outcome.summary.extend([
            format!("topology       {}", chosen.name),
            format!("nodes          {nodes}"),
            format!("switches       {switches}"),
            format!("diameter       {}", links(diameter)),
            format!("mean distance  {mean_distance:.3} links"),
            format!(
                "bisection      {}",
                bisection.map_or("not known for this shape".to_owned(), links)
            ),
        ]);
        let distances =
            json!({"diameter": diameter, "mean_distance": mean_distance, "bisection": bisection});
        answer(
            outcome,
            json!({"topology": chosen.name, "nodes": nodes, "switches": switches}),
        );
        answer(outcome, distances);
        Ok(())
    }
}

/// Print the routers that a packet passes, and the port that it takes at each
#[derive(Args)]
#[command(after_help = ROUTE_EXAMPLES, override_usage = "csa net route [OPTIONS] [TOPOLOGY] <FROM> <TO>")]
pub struct Route {
    /// A topology, unless a machine gives it, and two nodes
    #[arg(value_name = "TOPOLOGY FROM TO", required = true)]
    words: Vec<String>,
    #[command(flatten)]
    shape: ShapeFlags,
}

impl Route {
    pub fn execute(&self, outcome: &mut Outcome) -> Result<(), Diagnostic> {
        let (chosen, from, to) = self.shape.choose_with_ends(&self.words)?;
        if to.len() > 1 {
            return Err(bad_network("a route leads to one node".to_owned())
                .help("`csa net send` times a broadcast"));
        }
        let route =
            network::Route::between(&chosen.settings, from, to.start).map_err(bad_network)?;
        let joined = |numbers: &[u32], by: &str| {
            numbers
                .iter()
                .map(u32::to_string)
                .collect::<Vec<_>>()
                .join(by)
        };
        outcome
            .summary
            .push(format!("routers  {}", joined(&route.routers, " → ")));
        outcome
            .summary
            .push(format!("ports    {}", joined(&route.ports, ", ")));
        answer(
            outcome,
            json!({"path": route.routers, "ports": route.ports}),
        );
        Ok(())
    }
}
