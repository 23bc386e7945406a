//! Puts an outcome on the standard streams. A reader that has gone away is no error.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::process::ExitCode;

use super::json;
use super::outcome::{Outcome, Raised, Status};
use crate::api::internal::readable;
use crate::base::source::{Diagnostic, render};
use crate::base::value::Data;

pub fn print(outcome: &Outcome, as_json: bool) -> ExitCode {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    let printed = if as_json {
        json::write(outcome, &mut out)
    } else {
        write_text(outcome, &mut out)
    };
    match printed.and_then(|()| out.flush()) {
        Err(why) if why.kind() != io::ErrorKind::BrokenPipe => {
            let problem = Diagnostic::error(
                "cannot-write",
                format!("standard output cannot be written: {why}"),
            );
            tell(&render(&problem, &outcome.sources, wants_colour()));
            Status::Error.exit_code().into()
        }
        _ => outcome.status.exit_code().into(),
    }
}

fn write_text(outcome: &Outcome, out: &mut impl Write) -> io::Result<()> {
    let exception = outcome.exception.as_ref().map(exception_diagnostic);
    for diagnostic in outcome.diagnostics.iter().chain(&exception) {
        tell(&render(diagnostic, &outcome.sources, wants_colour()));
    }
    for line in &outcome.progress {
        tell(&format!("{line}\n"));
    }
    let written = write_results(outcome, out).and_then(|()| out.flush());
    if let Some(error) = outcome
        .diagnostics
        .iter()
        .chain(&exception)
        .find(|diagnostic| diagnostic.is_error())
    {
        tell(&format!("for more, run `csa explain {}`\n", error.code));
    }
    written?;
    let contexts = outcome
        .contexts
        .iter()
        .map(|(name, context)| (name.as_str(), context));
    for (name, part) in contexts.chain(outcome.beside.as_deref().map(|beside| ("beside", beside))) {
        writeln!(out, "{name}: {}", part.status.name())?;
        // Its diagnostics go to the other stream, and should come after its name.
        out.flush()?;
        write_text(part, out)?;
    }
    Ok(())
}

/// If standard error cannot be written, there is nowhere to say so.
fn tell(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

fn wants_colour() -> bool {
    let setting = |name| std::env::var_os(name).unwrap_or_default();
    io::stderr().is_terminal() && setting("NO_COLOR").is_empty() && setting("TERM") != "dumb"
}

fn exception_diagnostic(exception: &Raised) -> Diagnostic {
    let node = exception
        .node
        .map_or(String::new(), |node| format!("on node {node}, "));
    let mut diagnostic = Diagnostic::error(exception.kind.name(), node + &exception.message);
    for (span, text) in [
        (exception.span, "raised here"),
        (exception.other, "the other access"),
    ] {
        if let Some(span) = span {
            diagnostic = diagnostic.label(span, text);
        }
    }
    exception.notes.iter().fold(diagnostic, Diagnostic::help)
}

fn write_results(outcome: &Outcome, out: &mut impl Write) -> io::Result<()> {
    if let Some(values) = &outcome.values {
        if values.result != Data::Tuple(Vec::new()) {
            out.write_all(readable::describe("result", &values.result).as_bytes())?;
        }
        for (name, array) in &values.arrays {
            out.write_all(readable::describe(name, array).as_bytes())?;
        }
        for (peer, node) in outcome
            .peers
            .iter()
            .flatten()
            .zip(1..)
            .filter(|(peer, _)| peer.result != values.result)
        {
            out.write_all(
                readable::describe(&format!("node {node}: result"), &peer.result).as_bytes(),
            )?;
        }
    }
    outcome
        .summary
        .iter()
        .try_for_each(|line| writeln!(out, "{line}"))
}
