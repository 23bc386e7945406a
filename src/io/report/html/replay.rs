//! Builds the data for the replay on the report page: which operators fired, and what they sent.
//!
//! The replay of a run that failed leads up to the failure, unless the user chose the cycles.

use std::sync::Arc;

use cranelift_entity::EntityRef;
use serde_json::{Value, json};

use crate::base::value::Scalar;
use crate::machine::config::Executable;
use crate::machine::graph::{Graph, Output, Phase, WordTypes};
use crate::sim::host::{Context, Firing, Observation, Stop, Window, WindowPlan};

/// How many cycles a report replays of each phase.
pub const REPLAY_CYCLES: u64 = 1000;
/// A replay is cut short once it holds so many firings, which keeps a page to a few megabytes. The
/// phases of a program share them equally.
const MAX_FIRINGS: usize = 150_000;
/// A phase gets at least so many, however many phases there are.
const MIN_FIRINGS: usize = 3000;

/// Returns the firings that a run must keep for its page, if the replay starts at `from`.
pub fn replay_plan(executable: &Executable, from: Option<u64>) -> WindowPlan {
    // A short phase does most of its work while it is configured, so its replay must show that.
    let lead = if executable.is_phased() {
        REPLAY_CYCLES / 2
    } else {
        0
    };
    WindowPlan {
        from,
        lead,
        cycles: REPLAY_CYCLES,
        firings: (MAX_FIRINGS / executable.phases.len()).max(MIN_FIRINGS),
    }
}

/// Returns the first cycle of a phase's replay, a list of firings for each of its cycles, and
/// whether it leads up to a failure.
pub fn replay(
    context: &Context,
    observation: &Observation,
    phase: Phase,
    stop: &Stop,
    types: &WordTypes,
) -> Value {
    let lead_up = match stop {
        _ if phase != context.phase() => None,
        Stop::Exception(raised) => context.lead_up_to(raised.cycle),
        Stop::Deadlock(_) => context.lead_up_to(context.cycle()),
        Stop::Finished | Stop::Paused => None,
    };
    let lead_up = lead_up.as_ref().map(last_part);
    let window = lead_up
        .as_ref()
        .unwrap_or(&observation.phases[phase].window);
    let graph = &context.executable().phases[phase].graph;
    let describe_cycle = |firings: &Arc<[Firing]>| -> Value {
        let describe = |firing| firing_json(graph, types, firing);
        firings.iter().map(describe).collect()
    };
    json!({
        "start": window.start,
        "cycles": window.cycles.iter().map(describe_cycle).collect::<Value>(),
        "leadsUp": lead_up.is_some(),
    })
}

fn last_part(window: &Window) -> Window {
    let skipped = window.cycles.len() - count_cycles_that_fit(window.cycles.iter().rev());
    Window {
        start: window.start + skipped as u64,
        cycles: window.cycles[skipped..].to_vec(),
    }
}

fn count_cycles_that_fit<'a>(cycles: impl Iterator<Item = &'a Arc<[Firing]>>) -> usize {
    let mut cycle_count = 0;
    let mut firing_count = 0;
    for firings in cycles {
        if firing_count >= MAX_FIRINGS {
            break;
        }
        cycle_count += 1;
        firing_count += firings.len();
    }
    cycle_count
}

/// Returns a firing as a list, which is shorter than an object: the operator's number, then 1 (or 0
/// if it only sends the reply to an earlier access), then the token or null on each output.
fn firing_json(graph: &Graph, types: &WordTypes, firing: &Firing) -> Value {
    let node = firing.node;
    let mut fields = vec![json!(node.index()), json!(u8::from(!firing.is_late))];
    let outputs = graph.nodes[node].operator.outputs().len() as u8;
    for (port, token) in (0..outputs).zip(firing.sent) {
        let ty = types.of_output(Output { node, port });
        fields.push(json!(token.map(|word| Scalar { ty, word }.to_string())));
    }
    Value::Array(fields)
}
