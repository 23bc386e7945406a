//! `csa net route`: prints the way that a packet takes.

use clap::Args;
use serde_json::json;

use super::answer::add_keys;
use super::flags::{Journey, ShapeFlags};
use crate::api::internal::Diagnostic;
use crate::api::network::bad_network;
use crate::cli::outcome::Outcome;

const EXAMPLES: &str = "\
Examples:
  csa net route mesh:4x4 0 9
  csa net route hypercube:3 0 7 --fail-link 1-3
  csa net route --machine cm5 --nodes 256 0 200";

/// Print the routers that a packet passes, and the port that it takes at each
#[derive(Args)]
#[command(after_help = EXAMPLES)]
#[command(override_usage = "csa net route [OPTIONS] [TOPOLOGY] <FROM> <TO>")]
pub struct Route {
    /// A topology, unless a machine gives it, and two nodes
    #[arg(value_name = "TOPOLOGY FROM TO", required = true)]
    words: Vec<String>,
    /// Virtual channels on each link, which a detour round a failed link needs [default: 4]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=32))]
    vcs: Option<u32>,
    #[command(flatten)]
    shape: ShapeFlags,
}

impl Route {
    pub fn execute(&self, outcome: &mut Outcome) -> Result<(), Diagnostic> {
        let Journey {
            mut network,
            from,
            to,
        } = self.shape.journey(&self.words)?;
        network.description.routers.vcs = self.vcs;
        if to.len() > 1 {
            let problem = bad_network("a route leads to one node");
            return Err(problem.help("`csa net send` times a broadcast"));
        }
        let route = network.description.route(from, to.start)?;
        outcome.diagnostics.extend(network.description.warnings());
        outcome.summary.extend([
            format!("routers  {}", joined(&route.routers, " → ")),
            format!("ports    {}", joined(&route.ports, ", ")),
        ]);
        let keys = json!({"path": route.routers, "ports": route.ports});
        add_keys(outcome, keys);
        Ok(())
    }
}

fn joined(numbers: &[u32], separator: &str) -> String {
    let words: Vec<String> = numbers.iter().map(u32::to_string).collect();
    words.join(separator)
}
