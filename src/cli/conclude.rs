//! Reports how a run on the fabric ended.

use serde_json::{Map, Value, json};

use super::outcome::{Failure, Outcome, Raised, Status};
use crate::base::source::Diagnostic;
use crate::io::data::Destination;
use crate::machine::fabric::Fabric;
use crate::sim::cluster::Traffic;
use crate::sim::host::{Context, Deadlock, Exception, Stop};

/// A pause is the cycle limit, unless the outcome has a status for it already.
pub fn conclude(
    context: &Context,
    stop: Stop,
    files: &[Destination],
    outcome: &mut Outcome,
) -> Result<(), Failure> {
    let circuit = context.circuit();
    let (counters, operators) = (context.counters(), circuit.graph.operator_count());
    outcome.keys.insert(
        "cycles".to_owned(),
        json!({"total": counters.cycles, "configure": counters.configure_cycles}),
    );
    outcome
        .keys
        .insert("operators".to_owned(), operators.into());
    outcome
        .keys
        .insert("firings".to_owned(), counters.firings.into());
    if counters.supplied > 0 {
        outcome
            .keys
            .insert("supplied".to_owned(), counters.supplied.into());
        outcome.progress.push(format!(
            "{} exception(s) were serviced with a value",
            counters.supplied
        ));
    }
    if let Some((shape, traffic)) = context.cluster() {
        let (
            Traffic {
                messages,
                bytes,
                network,
            },
            nodes,
        ) = (traffic, shape.nodes);
        let nanoseconds = circuit.fabric.nanoseconds(counters.cycles);
        let figures = json!({"nodes": nodes, "time_ns": nanoseconds, "messages": messages, "bytes": bytes, "packets": network.packets});
        outcome.keys.insert("cluster".to_owned(), figures);
        outcome.progress.push(format!(
            "{nodes} node(s), {:.1} µs: {} packet(s), with {bytes} bytes of arrays in {messages} message(s)",
            nanoseconds / 1e3,
            network.packets
        ));
    }
    match stop {
        Stop::Finished => {
            let (result, arguments) = context.results()?;
            outcome.finish(&circuit.graph.signature, result, arguments, files);
            if context.cluster().is_some() {
                let peers: Vec<_> = context
                    .nodes()
                    .skip(1)
                    .map(Context::results)
                    .collect::<Result<_, _>>()?;
                outcome.finish_peers(&circuit.graph.signature, peers.into_iter());
            }
            let time = |(stage, verb): (&str, &str)| {
                let seconds = outcome.keys.get("seconds")?[stage].as_f64()?;
                Some(format!("{verb} in {:.1} ms", seconds * 1e3))
            };
            let times: Vec<String> = [("compile", "compiled"), ("emulate", "emulated")]
                .into_iter()
                .filter_map(time)
                .collect();
            outcome.progress.push(format!(
                "{} cycles ({} to configure), {operators} operators, {} firings{}{}",
                counters.cycles,
                counters.configure_cycles,
                counters.firings,
                if times.is_empty() { "" } else { "; " },
                times.join(", "),
            ));
        }
        Stop::Paused if outcome.status != Status::Ok => {}
        Stop::Paused => {
            outcome.status = Status::CycleLimit;
            let message = format!("the run has not finished after {} cycles", counters.cycles);
            outcome.diagnostics.push(
                Diagnostic::error("cycle-limit", message)
                    .help("raise `--max-cycles`, or leave it out"),
            );
        }
        Stop::Exception(exception) => outcome.raise(raised(exception, &circuit.fabric)),
        Stop::Deadlock(deadlock) => {
            outcome.status = Status::Deadlock;
            outcome.diagnostics.push(stuck(&deadlock, counters.cycles));
        }
    }
    Ok(())
}

/// The outcome of one of several runs. `paused` is its status if it could go on.
pub fn part(context: &Context, stop: Stop, paused: Status) -> Outcome {
    let status = if stop == Stop::Paused {
        paused
    } else {
        Status::Ok
    };
    let mut outcome = Outcome {
        status,
        sources: context.circuit().sources.clone(),
        ..Outcome::default()
    };
    if let Err(failure) = conclude(context, stop, &[], &mut outcome) {
        outcome.fail(failure);
    }
    outcome
}

fn raised(exception: Exception, fabric: &Fabric) -> Raised {
    let Exception {
        kind,
        message,
        span,
        node,
        operator,
        site,
        cycle,
        operands,
        rank,
    } = exception;
    let place = site.map_or(String::new(), |site| {
        format!(" at {}", site.describe(fabric))
    });
    let notes = vec![format!(
        "the operator `{operator}` ({node}){place} halted in cycle {cycle}"
    )];
    let keys: Map<String, Value> = [
        ("operator", json!(format!("{node} {operator}"))),
        (
            "pe",
            json!(site.map(|site| json!({"row": site.row, "column": site.column}))),
        ),
        ("cycle", json!(cycle)),
        (
            "operands",
            json!(
                operands
                    .iter()
                    .map(|&word| word as i64)
                    .collect::<Vec<i64>>()
            ),
        ),
    ]
    .into_iter()
    .map(|(key, value)| (key.to_owned(), value))
    .collect();
    Raised {
        kind,
        message,
        span,
        other: None,
        node: rank,
        keys,
        notes,
    }
}

fn stuck(deadlock: &Deadlock, cycle: u64) -> Diagnostic {
    let mut diagnostic = Diagnostic::error(
        "deadlock",
        format!("nothing can fire in cycle {cycle}, but {}", deadlock.reason),
    );
    for waiter in &deadlock.chain {
        diagnostic = match waiter.span {
            Some(span) => diagnostic.label(span, &waiter.message),
            None => diagnostic.help(&waiter.message),
        };
    }
    let Some(start) = deadlock.cycle_from else {
        return diagnostic;
    };
    let ring = deadlock.chain[start..]
        .iter()
        .chain([&deadlock.chain[start]]);
    let names: Vec<String> = ring
        .map(|waiter| format!("{} `{}`", waiter.node, waiter.operator))
        .collect();
    diagnostic.help(format!("these wait on each other: {}", names.join(" → ")))
}
