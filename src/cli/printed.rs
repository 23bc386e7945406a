//! The lines that a program prints, on their way to standard output or to the key `printed`.
//!
//! As text, the lines of node 0 are shown as they come. Those of a cluster's other nodes wait for
//! the end, so that the output does not depend on how the nodes interleave.

use std::io::{self, Write};

use super::files::Files;
use super::progress::Progress;
use crate::api::Run;

/// The form of a command's output.
#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Text,
    Json,
}

#[derive(Default)]
pub struct Printed {
    /// For each node, the lines that have not been shown. It is empty unless a program has run.
    pub waiting: Vec<String>,
    /// The lines of the privileged run beside this one, until that has an outcome of its own.
    pub of_beside: String,
    shows_at_once: bool,
    /// The first failure to write, after which nothing more is shown.
    pub failure: Option<io::Error>,
}

impl Printed {
    pub fn new(format: Format) -> Printed {
        Printed {
            shows_at_once: format == Format::Text,
            ..Printed::default()
        }
    }

    pub fn add(&mut self, node: usize, lines: &str) {
        if self.waiting.len() <= node {
            self.waiting.resize(node + 1, String::new());
        }
        if node > 0 || !self.shows_at_once {
            self.waiting[node] += lines;
        } else if !lines.is_empty() && self.failure.is_none() {
            let mut out = io::stdout().lock();
            let written = out.write_all(lines.as_bytes()).and_then(|()| out.flush());
            self.failure = written.err();
        }
    }

    /// Takes the lines that `run` has printed so far, so that no snapshot of it holds them.
    /// `progress` is the bar that is on the terminal meanwhile.
    pub fn take_from(&mut self, run: &mut Run, progress: Option<&Progress>) {
        for (node, lines) in run.take_printed_by_nodes().iter().enumerate() {
            match progress.filter(|_| !lines.is_empty()) {
                Some(progress) => progress.hide_during(|| self.add(node, lines)),
                None => self.add(node, lines),
            }
        }
        self.of_beside += &run.take_printed_beside();
    }

    /// Returns whether the program can be stopped, because nobody would see any more of its work:
    /// standard output has been closed, as by `head`, and the command has no files to write.
    pub fn is_in_vain(&self, files: &Files) -> bool {
        self.failure.is_some() && !files.has_outputs()
    }

    /// Writes the lines that are still waiting, each after its node's number unless that is 0.
    pub fn write_waiting(&self, out: &mut impl Write) -> io::Result<()> {
        let Some((first, peers)) = self.waiting.split_first() else {
            return Ok(());
        };
        out.write_all(first.as_bytes())?;
        for (node, lines) in (1..).zip(peers) {
            for line in lines.lines() {
                writeln!(out, "node {node}: {line}")?;
            }
        }
        out.flush()
    }
}
