//! Records the packets of a run in a file (`--trace-network`).

use std::io::{self, Write};
use std::path::Path;

use crate::api::run::{Run, Stop};
use crate::base::source::Diagnostic;
use crate::io::data::{TraceWriter, replace_file};

/// The packets of this many cycles are held in memory before they are written.
const STEP_CYCLES: u64 = 1 << 14;

/// A trace file that is being written.
pub struct NetworkTrace<'a> {
    /// After a failed write this is the error, and the run goes on untraced.
    writer: io::Result<TraceWriter<&'a mut dyn Write>>,
    packets: u64,
}

impl NetworkTrace<'_> {
    /// Gives the file at `path` the packets of all the steps that `drive` takes, and returns their
    /// number. If the file cannot be created, `drive` is not called.
    pub fn write(path: &Path, drive: impl FnOnce(&mut NetworkTrace)) -> Result<u64, Diagnostic> {
        let mut packets = 0;
        replace_file(path, |out| {
            let mut trace = NetworkTrace {
                writer: TraceWriter::begin(out),
                packets: 0,
            };
            drive(&mut trace);
            packets = trace.packets;
            trace.writer?.end()
        })?;
        Ok(packets)
    }

    /// Calls `advance` once, and writes the packets that the run sends meanwhile. `advance` may run
    /// at most the number of cycles that it is given, which is no more than `max_cycles`.
    pub fn step(
        &mut self,
        run: &mut Run,
        max_cycles: u64,
        advance: impl FnOnce(&mut Run, u64) -> Option<Stop>,
    ) -> Option<Stop> {
        let Ok(writer) = &mut self.writer else {
            return advance(run, max_cycles);
        };
        run.context.start_network_trace();
        let stop = advance(run, max_cycles.min(STEP_CYCLES));
        let packets = run.context.finish_network_trace();
        self.packets += packets.len() as u64;
        if let Err(why) = writer.write(&packets) {
            self.writer = Err(why);
        }
        stop
    }
}

impl Run {
    /// Refuses to trace a run that has no network.
    pub(crate) fn require_network(&self) -> Result<(), Diagnostic> {
        if self.context.has_network() {
            return Ok(());
        }
        let message = "`--trace-network` needs a network, but this run has one tile and one node";
        Err(Diagnostic::error("no-network", message)
            .help("for the packets between tiles, compile with `--fabric tiled`, not `--unmapped`")
            .help("for the packets between nodes, start the run with `--nodes 2` or more"))
    }
}
