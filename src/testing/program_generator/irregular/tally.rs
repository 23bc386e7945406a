//! Counts what a campaign has covered.

use std::collections::BTreeMap;
use std::fmt;

use crate::api::pipeline::Compiled;
use crate::machine::operator::{MemoryKind, Operator};

const COUNTED: [&str; 5] = ["queued_load", "scan", "ahead", "cursor", "dispatch"];

#[derive(Debug, Default)]
pub struct Tally {
    pub finished_runs: u64,
    pub raised_runs: u64,
    /// The runs that `eval` could not finish in time.
    pub unsuitable_runs: u64,
    /// The programs that were placed and routed.
    pub placed: u64,
    /// For each operator of irregular loops, the programs that have it on the default fabric.
    pub operators: BTreeMap<&'static str, u64>,
}

impl Tally {
    pub fn count_operators(&mut self, compiled: &Compiled) {
        let nodes = compiled
            .phases
            .values()
            .flat_map(|phase| phase.graph.nodes.values());
        let present: Vec<&str> = nodes.filter_map(|node| counted_as(node.operator)).collect();
        for name in COUNTED {
            *self.operators.entry(name).or_default() += u64::from(present.contains(&name));
        }
    }
}

fn counted_as(operator: Operator) -> Option<&'static str> {
    match operator {
        Operator::Memory(memory) if matches!(memory.kind, MemoryKind::QueuedLoad(_)) => {
            Some("queued_load")
        }
        Operator::Scan(_) => Some("scan"),
        Operator::Ahead { .. } => Some("ahead"),
        Operator::Cursor(..) => Some("cursor"),
        Operator::Dispatch(_) => Some("dispatch"),
        _ => None,
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Tally {
            finished_runs,
            raised_runs,
            unsuitable_runs,
            placed,
            operators,
        } = self;
        writeln!(
            f,
            "runs: {finished_runs} finished, {raised_runs} raised, {unsuitable_runs} too long"
        )?;
        writeln!(f, "{placed:>8} programs were placed and routed")?;
        for (name, programs) in operators {
            writeln!(f, "{programs:>8} programs have `{name}`")?;
        }
        Ok(())
    }
}
