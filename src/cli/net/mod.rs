//! `csa net`: describes a packet network, or simulates it.
//!
//! Each action has a file, which reads its flags, asks `api::network`, and words the answer.

mod answer;
mod flags;
mod info;
mod links;
mod load;
mod load_report;
mod replay;
mod route;
mod send;
mod transfer;
mod units;

use clap::{Args, Subcommand};

use super::outcome::{Failure, Outcome};

const HELP: &str = "\
Topologies:
  line:16  ring:16  mesh:8x8  torus:4x4x4  hypercube:6  bristled-cube:5  tree:2^3  fat-tree:4^3
  omega:2^3  butterfly:2^6  crossbar:64  bus:16  edges:0-1,1-2  file:PATH (a link to a line)
  mesh:2x2/crossbar:4 (nested, from the outside in)

Examples:
  csa net info torus:4x4x4
  csa net route hypercube:3 0 7 --fail-link 1-3
  csa net send line:8 0 7 --bytes 20 --link-rate 20MB/s --hop-delay 250ns
  csa net load mesh:8x8 --traffic transpose --load 0.05,0.1,0.15 --plot mesh.svg
  csa net replay torus:4x4 trace.csv";

/// Describe a packet network, or simulate it flit by flit
#[derive(Args)]
#[command(after_help = HELP)]
pub struct Net {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    Info(info::Info),
    Route(route::Route),
    Send(send::Send),
    Load(load::Load),
    Replay(replay::Replay),
    Transfer(transfer::Transfer),
}

impl Net {
    pub fn execute(&self, outcome: &mut Outcome) -> Result<(), Failure> {
        let result = match &self.action {
            Action::Info(info) => info.execute(outcome),
            Action::Route(route) => route.execute(outcome),
            Action::Send(send) => send.execute(outcome),
            Action::Load(load) => load.execute(outcome),
            Action::Replay(replay) => replay.execute(outcome),
            Action::Transfer(transfer) => transfer.execute(outcome),
        };
        result.map_err(Failure::from)
    }
}
