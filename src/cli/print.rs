//! Prints an outcome, and turns its status into the process's exit code.
//!
//! As text, results go to standard output and all else goes to standard error. As JSON, everything
//! but the IR of `--print-after` is in one object on standard output. A closed pipe is no error, as
//! in `csa … | head`.

use std::io::{self, BufWriter, IsTerminal, Write};

use super::console::write_to_stderr;
use super::format::Format;
use super::json;
use super::outcome::{ExceptionReport, NodeValues, Outcome, exit_code};
use crate::api::internal::readable::describe;
use crate::api::internal::{Diagnostic, Sources, Status, render};

pub fn print(outcome: &Outcome, format: Format) -> u8 {
    for dump in &outcome.pass_dumps {
        print_pass_dump(&dump.to_string());
    }
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    let printed = match format {
        Format::Text => write_text(outcome, &mut out),
        Format::Json => json::write(outcome, &mut out),
    };
    let printed = outcome.printed.stdout.result().and(printed);
    let printed = printed.and_then(|()| out.flush());
    let status = match check_printed(printed) {
        Ok(()) => outcome.status,
        Err(error) => {
            show_diagnostic(&error, &outcome.sources);
            Status::Error
        }
    };
    exit_code(status)
}

/// Turns a failure to write to standard output into an error, unless the pipe was closed.
pub fn check_printed(printed: io::Result<()>) -> Result<(), Diagnostic> {
    match printed {
        Err(why) if why.kind() != io::ErrorKind::BrokenPipe => {
            let message = format!("standard output cannot be written: {why}");
            Err(Diagnostic::error("cannot-write", message))
        }
        _ => Ok(()),
    }
}

pub fn print_pass_dump(dump: &str) {
    write_to_stderr(&format!("{dump}\n"));
}

fn write_text(outcome: &Outcome, out: &mut impl Write) -> io::Result<()> {
    let output_goes_on = outcome.values.is_some() || io::stdout().is_terminal();
    let lines_ended = outcome.printed.end_open_lines(output_goes_on, out);
    let lines_written = lines_ended.and(outcome.printed.write_waiting(out));
    let exception = outcome.exception.as_ref().map(exception_diagnostic);
    let diagnostics: Vec<&Diagnostic> = outcome.diagnostics.iter().chain(&exception).collect();
    for diagnostic in &diagnostics {
        show_diagnostic(diagnostic, &outcome.sources);
    }
    for line in &outcome.remarks {
        write_to_stderr(&format!("{line}\n"));
    }
    // The pointer to `csa explain` comes last, and is shown even if the results cannot be.
    let written = write_results(outcome, out).and_then(|()| out.flush());
    if let Some(error) = diagnostics.iter().find(|found| found.is_error()) {
        write_to_stderr(&format!("for more, run `csa explain {}`\n", error.code));
    }
    lines_written.and(written)?;

    for context in &outcome.contexts {
        write_named(&context.name, &context.outcome, out)?;
    }
    if let Some(beside) = &outcome.beside {
        write_named("beside", beside, out)?;
    }
    Ok(())
}

/// Prints the outcome of one of a command's several runs.
fn write_named(name: &str, outcome: &Outcome, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "{name}: {}", outcome.status.name())?;
    // Its diagnostics go to the other stream, and should come after its name.
    out.flush()?;
    write_text(outcome, out)
}

fn write_results(outcome: &Outcome, out: &mut impl Write) -> io::Result<()> {
    if let Some(first) = &outcome.values {
        write_values(first, outcome.peers.as_deref().unwrap_or_default(), out)?;
    }
    for line in &outcome.summary {
        writeln!(out, "{line}")?;
    }
    Ok(())
}

/// Prints the values of node 0, and the result of each other node that has a different one.
fn write_values(first: &NodeValues, peers: &[NodeValues], out: &mut impl Write) -> io::Result<()> {
    if !first.result.is_unit() {
        write!(out, "{}", describe("result", &first.result))?;
    }
    for array in &first.arrays {
        write!(out, "{}", describe(&array.name, &array.value))?;
    }
    for (node, peer) in (1..).zip(peers) {
        if peer.result != first.result {
            let name = format!("node {node}: result");
            write!(out, "{}", describe(&name, &peer.result))?;
        }
    }
    Ok(())
}

fn exception_diagnostic(report: &ExceptionReport) -> Diagnostic {
    report.exception.diagnostic_with(report.on_fabric.as_ref())
}

pub fn show_diagnostic(diagnostic: &Diagnostic, sources: &Sources) {
    write_to_stderr(&render(diagnostic, sources, wants_colour()));
}

fn wants_colour() -> bool {
    let setting = |name| std::env::var_os(name).unwrap_or_default();
    io::stderr().is_terminal() && setting("NO_COLOR").is_empty() && setting("TERM") != "dumb"
}
