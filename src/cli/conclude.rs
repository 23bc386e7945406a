//! Adds to an outcome how a run on the fabric ended: its counts, and its results or its failure.

use serde_json::json;

use super::outcome::{ExceptionReport, Failure, Outcome, Phase};
use crate::api::internal::outputs::Outputs;
use crate::api::internal::{Diagnostic, Status};
use crate::api::{PhaseTotals, Run, Stop};

/// Reports a run that will not go on in this command, and writes `outputs` if it has finished.
///
/// A paused run has reached the cycle limit, unless the outcome's status gives another reason.
pub fn conclude(run: &Run, outputs: &Outputs, outcome: &mut Outcome) -> Result<(), Failure> {
    report_counts(run, outcome);
    report_cluster(run, outcome);
    match run.stop() {
        Stop::Finished => {
            report_results(run, outputs, outcome)?;
            outcome.remark(closing_line(run, outcome));
        }
        // Nobody reads the output any more.
        Stop::Paused if outcome.printed.is_abandoned => {}
        Stop::Paused if outcome.status == Status::Ok || outcome.status == Status::CycleLimit => {
            outcome.status = Status::CycleLimit;
            let message = format!("the run has not finished after {} cycles", run.cycles());
            let error = Diagnostic::error("cycle-limit", message);
            let error = error.help("raise `--max-cycles`, or leave it out");
            outcome.diagnostics.push(error);
        }
        Stop::Paused => {}
        Stop::Exception(exception) => outcome.raise(ExceptionReport {
            exception: exception.source_exception(),
            on_fabric: Some(exception),
        }),
        Stop::Deadlock(_) => {
            outcome.status = Status::Deadlock;
            outcome.diagnostics.extend(run.explain_deadlock());
        }
    }
    Ok(())
}

/// Returns a separate outcome for one of a command's several runs.
pub fn outcome_of(run: &mut Run, status_if_paused: Status) -> Outcome {
    let mut outcome = Outcome {
        sources: run.sources().clone(),
        ..Outcome::default()
    };
    outcome.printed.take_from(run, None);
    if run.stop() == Stop::Paused {
        outcome.status = status_if_paused;
    }
    if let Err(failure) = conclude(run, &Outputs::default(), &mut outcome) {
        outcome.fail(failure);
    }
    outcome
}

fn report_counts(run: &Run, outcome: &mut Outcome) {
    let counters = run.counters();
    let cycles = json!({"total": counters.cycles, "configure": counters.configure_cycles});
    outcome.set_key("cycles", cycles);
    outcome.set_key("operators", run.operator_count());
    outcome.set_key("firings", counters.firings);
    outcome.set_key(
        "phases",
        Vec::from_iter(run.phases().iter().map(phase_as_json)),
    );
    let supplied = counters.supplied;
    if supplied > 0 {
        outcome.set_key("supplied", supplied);
        outcome.remark(format!(
            "{supplied} exception(s) were serviced with a value"
        ));
    }
}

fn phase_as_json(phase: &PhaseTotals) -> serde_json::Value {
    json!({
        "line": phase.line,
        "operators": phase.operators,
        "runs": phase.runs,
        "cycles": phase.cycles,
    })
}

fn report_cluster(run: &Run, outcome: &mut Outcome) {
    let Some(totals) = run.cluster_totals() else {
        return;
    };
    let figures = json!({
        "nodes": totals.nodes,
        "time_ns": totals.nanoseconds,
        "messages": totals.messages,
        "bytes": totals.bytes,
        "packets": totals.packets,
    });
    outcome.set_key("cluster", figures);
    outcome.remark(format!(
        "{} node(s), {:.1} µs: {} packet(s), with {} bytes of arrays in {} message(s)",
        totals.nodes,
        totals.nanoseconds / 1e3,
        totals.packets,
        totals.bytes,
        totals.messages,
    ));
}

fn report_results(run: &Run, outputs: &Outputs, outcome: &mut Outcome) -> Result<(), Failure> {
    let signature = run.signature();
    let mut nodes = run.node_results();
    let first = nodes.next().expect("there is always a node 0")?;
    outcome.set_results(&signature, first, outputs);
    if run.cluster_totals().is_some() {
        outcome.set_peer_results(&signature, nodes.collect::<Result<_, _>>()?);
    }
    Ok(())
}

/// Returns the line that sums up a finished run, with the times that the outcome has recorded.
fn closing_line(run: &Run, outcome: &Outcome) -> String {
    let counters = run.counters();
    let phases = run.phases();
    let loads: u64 = phases.iter().map(|phase| phase.runs).sum();
    let in_phases = match (phases.len(), loads) {
        (1, 1) => String::new(),
        (count, _) => format!(" in {count} phase(s) with {loads} load(s)"),
    };
    let counts = format!(
        "{} cycles ({} to configure), {} operators{in_phases}, {} firings",
        counters.cycles,
        counters.configure_cycles,
        run.operator_count(),
        counters.firings,
    );
    let mut times = Vec::new();
    for (phase, verb) in [(Phase::Compile, "compiled"), (Phase::Emulate, "emulated")] {
        if let Some(seconds) = outcome.seconds(phase) {
            times.push(format!("{verb} in {:.1} ms", seconds * 1e3));
        }
    }
    if times.is_empty() {
        counts
    } else {
        format!("{counts}; {}", times.join(", "))
    }
}
