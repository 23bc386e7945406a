//! Reports how a run on the fabric ended.

use serde_json::{Map, Value, json};

use super::outcome::{Failure, Outcome, Raised, Status};
use crate::config::Circuit;
use crate::data::Destination;
use crate::host::{Context, Deadlock, Exception, Stop};
use crate::source::Diagnostic;

pub fn conclude(
    context: &Context,
    circuit: &Circuit,
    stop: Stop,
    files: &[Destination],
    outcome: &mut Outcome,
) -> Result<(), Failure> {
    let (counters, operators) = (context.counters(), circuit.graph.operator_count());
    outcome.keys.insert("cycles".to_owned(), json!({"total": counters.cycles, "configure": counters.configure_cycles}));
    outcome.keys.insert("operators".to_owned(), operators.into());
    outcome.keys.insert("firings".to_owned(), counters.firings.into());
    match stop {
        Stop::Finished => {
            let (result, arguments) = context.results()?;
            outcome.finish(&circuit.graph.signature, result, arguments, files);
            let milliseconds = |stage: &str| outcome.keys["seconds"][stage].as_f64().unwrap_or(0.0) * 1e3;
            outcome.progress.push(format!(
                "{} cycles ({} to configure), {operators} operators, {} firings; compiled in {:.1} ms, emulated in {:.1} ms",
                counters.cycles,
                counters.configure_cycles,
                counters.firings,
                milliseconds("compile"),
                milliseconds("emulate"),
            ));
        }
        Stop::Paused => {
            outcome.status = Status::CycleLimit;
            let message = format!("the run has not finished after {} cycles", counters.cycles);
            outcome
                .diagnostics
                .push(Diagnostic::error("cycle-limit", message).help("raise `--max-cycles`, or leave it out"));
        }
        Stop::Exception(exception) => outcome.raise(raised(exception)),
        Stop::Deadlock(deadlock) => {
            outcome.status = Status::Deadlock;
            outcome.diagnostics.push(stuck(&deadlock, counters.cycles));
        }
    }
    Ok(())
}

fn raised(exception: Exception) -> Raised {
    let Exception { kind, message, span, node, operator, site, cycle, operands } = exception;
    let place = site.map_or(String::new(), |site| format!(" at row {}, column {}", site.row, site.column));
    let notes = vec![format!("the operator `{operator}` ({node}){place} halted in cycle {cycle}")];
    let keys: Map<String, Value> = [
        ("operator", json!(format!("{node} {operator}"))),
        ("pe", json!(site.map(|site| json!({"row": site.row, "column": site.column})))),
        ("cycle", json!(cycle)),
        ("operands", json!(operands.iter().map(|&word| word as i64).collect::<Vec<i64>>())),
    ]
    .into_iter()
    .map(|(key, value)| (key.to_owned(), value))
    .collect();
    Raised { kind, message, span, other: None, keys, notes }
}

fn stuck(deadlock: &Deadlock, cycle: u64) -> Diagnostic {
    let mut diagnostic =
        Diagnostic::error("deadlock", format!("nothing can fire in cycle {cycle}, but {}", deadlock.reason));
    for waiter in &deadlock.chain {
        diagnostic = match waiter.span {
            Some(span) => diagnostic.label(span, &waiter.message),
            None => diagnostic.help(&waiter.message),
        };
    }
    let Some(start) = deadlock.cycle_from else { return diagnostic };
    let ring = deadlock.chain[start..].iter().chain([&deadlock.chain[start]]);
    let names: Vec<String> = ring.map(|waiter| format!("{} `{}`", waiter.node, waiter.operator)).collect();
    diagnostic.help(format!("these wait on each other: {}", names.join(" → ")))
}
