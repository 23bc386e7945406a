//! Runs a simulator on a stimulus, and passes its report on as it is printed.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use super::build::{Simulator, cannot_use_files};
use super::report::Event;
use crate::base::source::Diagnostic;
use crate::machine::operator::Memory as Access;
use crate::sim::emulator::Memory;

const STIMULUS: &str = "stimulus.txt";

/// What a run starts from.
pub struct Stimulus<'a> {
    /// The checksum of the design.
    pub design: u32,
    /// The words that the host patches in, by their numbers.
    pub words: Vec<u64>,
    pub memory: &'a Memory,
}

impl Stimulus<'_> {
    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "design 0 {:x}", self.design)?;
        for (number, word) in self.words.iter().enumerate() {
            writeln!(out, "word {number} {word:x}")?;
        }
        for (start, bytes) in self.memory.pages.contents() {
            let first = start - start % Access::WORD_BYTES;
            // The scratchpads lie after the memory, and are filled by the configuration.
            let end = self.memory.bytes.min(start + bytes.len() as u64);
            for address in (first..end).step_by(Access::WORD_BYTES as usize) {
                let word = self.memory.pages.read_word(address);
                if word != 0 {
                    writeln!(out, "memory {address} {word:x}")?;
                }
            }
        }
        Ok(())
    }
}

/// A simulator while it runs. Dropping this stops it.
pub struct Simulation {
    process: Child,
    report: Lines<BufReader<ChildStdout>>,
    /// The process reads files of this folder.
    _simulator: Simulator,
}

impl Simulation {
    /// The run pauses for good after `max_cycles`.
    pub fn start(
        simulator: Simulator,
        stimulus: &Stimulus,
        max_cycles: Option<u64>,
    ) -> Result<Simulation, Diagnostic> {
        let spawn = || {
            let mut file = BufWriter::new(File::create(simulator.folder().join(STIMULUS))?);
            stimulus.write(&mut file)?;
            file.flush()?;

            let mut command = Command::new(simulator.program());
            command.current_dir(simulator.folder());
            command.arg(format!("+stimulus={STIMULUS}"));
            // Verilator reads the number as a signed one. No run gets that far.
            let limit = max_cycles.filter(|&cycles| i64::try_from(cycles).is_ok());
            command.args(limit.map(|cycles| format!("+max_cycles={cycles}")));
            command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn()
        };
        let mut process = spawn().map_err(cannot_use_files)?;
        let printed = process.stdout.take().expect("it is piped");
        Ok(Simulation {
            process,
            report: BufReader::new(printed).lines(),
            _simulator: simulator,
        })
    }

    /// Waits for the next event. There is none after [`Event::End`].
    pub fn next_event(&mut self) -> Result<Event, Diagnostic> {
        let failed = |message: String| Diagnostic::error("verilator-failed", message);
        match self.report.next() {
            Some(Ok(line)) => Event::parse(&line)
                .ok_or_else(|| failed(format!("the simulator has printed `{line}`"))),
            Some(Err(why)) => Err(failed(format!("cannot read the simulator's report: {why}"))),
            None => {
                let status = self.process.wait().map_err(cannot_use_files)?;
                Err(failed(format!("the simulator has ended early ({status})")))
            }
        }
    }
}

impl Drop for Simulation {
    fn drop(&mut self) {
        // It has mostly ended by itself.
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
