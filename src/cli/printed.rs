//! The lines that a program prints, on their way to standard output and standard error, or to the
//! keys `printed` and `printed_to_stderr`.
//!
//! As text, the lines of node 0 are shown as they come. Those of a cluster's other nodes wait for
//! the end, so that the output does not depend on how the nodes interleave.

use std::io::{self, Write};

use super::console::{EagerStdout, write_to_stderr};
use super::files::Files;
use super::format::Format;
use super::progress::Progress;
use crate::api::Run;
use crate::api::internal::{Destination, Passage};

#[derive(Default)]
pub struct Printed {
    /// For each node, the lines that have not been shown. It is empty unless a program has run.
    pub waiting: Vec<Vec<Passage>>,
    /// The lines of the privileged run beside this one, until that has an outcome of its own.
    pub of_beside: Vec<Passage>,
    shows_at_once: bool,
    pub stdout: EagerStdout,
    /// Whether the text of node 0 for each stream ends in the middle of a line.
    output_is_open: bool,
    errors_are_open: bool,
    /// Whether the run was stopped because it was in vain.
    pub is_abandoned: bool,
}

impl Printed {
    pub fn new(format: Format) -> Printed {
        Printed {
            shows_at_once: format == Format::Text,
            ..Printed::default()
        }
    }

    pub fn add(&mut self, node: usize, passages: &[Passage]) {
        if self.waiting.len() <= node {
            self.waiting.resize(node + 1, Vec::new());
        }
        if node > 0 || !self.shows_at_once {
            return self.waiting[node].extend_from_slice(passages);
        }
        for Passage { to, text } in passages {
            let is_open = !text.ends_with('\n');
            if *to == Destination::Errors {
                write_to_stderr(text);
                self.errors_are_open = is_open;
            } else {
                self.stdout.write(text);
                self.output_is_open = is_open;
            }
        }
    }

    /// Takes the lines that `run` has printed so far, so that no snapshot of it holds them.
    /// `progress` is the bar that is on the terminal meanwhile.
    pub fn take_from(&mut self, run: &mut Run, progress: Option<&Progress>) {
        for (node, passages) in run.take_passages().iter().enumerate() {
            match progress.filter(|_| !passages.is_empty()) {
                Some(progress) => progress.hide_during(|| self.add(node, passages)),
                None => self.add(node, passages),
            }
        }
        self.of_beside.extend(run.take_printed_beside());
    }

    /// Returns whether the program can be stopped, because nobody would see any more of its work:
    /// standard output has been closed, as by `head`, and the command has no files to write.
    pub fn is_in_vain(&self, files: &Files) -> bool {
        self.stdout.has_failed() && !files.has_outputs()
    }

    /// Ends the lines that were shown with no newline, so that the command's own text starts on a
    /// new one. Standard output is left as it is unless `output_goes_on`.
    pub fn end_open_lines(&self, output_goes_on: bool, out: &mut impl Write) -> io::Result<()> {
        if self.errors_are_open {
            write_to_stderr("\n");
        }
        if self.output_is_open && output_goes_on {
            writeln!(out)?;
        }
        Ok(())
    }

    /// Writes the lines that are still waiting, each after its node's number unless that is 0.
    pub fn write_waiting(&self, out: &mut impl Write) -> io::Result<()> {
        for (node, passages) in self.waiting.iter().enumerate() {
            let label = match node {
                0 => String::new(),
                _ => format!("node {node}: "),
            };
            let output = Passage::join(passages, Destination::Output);
            for line in output.split_terminator('\n') {
                writeln!(out, "{label}{line}")?;
            }
            out.flush()?;
            let errors = Passage::join(passages, Destination::Errors);
            for line in errors.split_terminator('\n') {
                write_to_stderr(&format!("{label}{line}\n"));
            }
        }
        Ok(())
    }
}
