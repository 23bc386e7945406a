//! Builds the page's banner, which says what kept a run from finishing.

use cranelift_entity::EntityRef;
use serde::Serialize;

use crate::sim::host::{Context, Deadlock, Exception, Stop};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Ending {
    title: String,
    message: String,
    /// The phase that the culprits are in, or else the one that has the fabric.
    pub phase: u32,
    /// The numbers of the operators that halted or that wait for each other.
    culprits: Vec<usize>,
    /// The cycle in which the culprit halted, if it did so on the node that the page shows.
    halt_cycle: Option<u64>,
}

impl Ending {
    /// Returns `None` for a run that has finished.
    pub fn of(context: &Context, stop: &Stop) -> Option<Ending> {
        let phase = context.phase().as_u32();
        match stop {
            Stop::Finished => None,
            Stop::Paused => Some(Ending {
                title: format!("Stopped in cycle {}", context.cycle()),
                message: "the run has not finished".to_owned(),
                phase,
                culprits: Vec::new(),
                halt_cycle: None,
            }),
            Stop::Exception(raised) => Some(Ending::of_exception(raised)),
            Stop::Deadlock(deadlock) => Some(Ending::of_deadlock(deadlock, context)),
        }
    }

    fn of_exception(raised: &Exception) -> Ending {
        let mut title = format!("Exception {} in cycle {}", raised.kind.name(), raised.cycle);
        if let Some(rank) = raised.rank {
            title += &format!(" on node {rank}");
        }
        if let Some(phase) = raised.phase {
            title += &format!(", in phase {phase}");
        }
        let mut message = raised.message.clone();
        let is_on_shown_node = raised.rank.is_none_or(|rank| rank == 0);
        if !is_on_shown_node {
            message += "\nThe counts and the replay below are those of node 0.";
        }
        Ending {
            title,
            message,
            phase: raised.phase.unwrap_or(0),
            culprits: vec![raised.node.index()],
            halt_cycle: is_on_shown_node.then_some(raised.cycle),
        }
    }

    fn of_deadlock(deadlock: &Deadlock, context: &Context) -> Ending {
        let mut lines = vec![deadlock.reason.as_str()];
        let mut culprits = Vec::new();
        // The nodes of a cluster may wait in different phases, and the page opens on the first.
        let first = deadlock.chain.first();
        let phase = first.map_or(context.phase(), |waiter| waiter.phase);
        for waiter in &deadlock.chain {
            lines.push(&waiter.message);
            if waiter.phase == phase {
                culprits.push(waiter.node.index());
            }
        }
        Ending {
            title: format!("Deadlock in cycle {}", context.cycle()),
            message: lines.join("\n"),
            phase: phase.as_u32(),
            culprits,
            halt_cycle: None,
        }
    }
}
