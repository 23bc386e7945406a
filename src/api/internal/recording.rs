//! Records a run as a waveform (`--vcd`) or as a report page (`--report`).

use std::io::Write;
use std::path::Path;

use crate::api::run::{Run, Stop};
use crate::base::source::Diagnostic;
use crate::io::data::replace_file;
use crate::io::report::{Waveform, html};

/// The firings of this many cycles are held in memory before they are written to a waveform.
const WAVEFORM_STEP_CYCLES: u64 = 256;

impl Run {
    /// Starts a profile that also keeps the firings that a report page replays. The replay starts
    /// at `first_cycle`, or else at the end of configuration, and never in the past.
    pub(crate) fn start_report(&mut self, first_cycle: Option<u64>) {
        let wanted = first_cycle.unwrap_or(self.context.circuit().configured_at);
        let start = wanted.max(self.cycles());
        let end = start.saturating_add(html::REPLAY_CYCLES);
        self.context.observe(start..end);
    }

    /// Writes the page for the cycles since [`Run::start_report`]. `input` names the run.
    pub(crate) fn write_report(&self, path: &Path, input: &Path) -> Result<(), Diagnostic> {
        let observation = self.context.observation().expect("the report was started");
        let page = html::page(input, &self.context, observation, &self.last_stop);
        replace_file(path, |out| out.write_all(page.as_bytes()))
    }

    /// Calls `advance` until it returns a stop, and writes the firings to a waveform meanwhile.
    /// Each call may run at most the number of cycles that it is given.
    ///
    /// A profile or a report must have been started. If the file cannot be written, this returns
    /// at once, and the run may not have stopped yet.
    pub(crate) fn write_waveform(
        &mut self,
        path: &Path,
        mut advance: impl FnMut(&mut Run, u64) -> Option<Stop>,
    ) -> Result<(), Diagnostic> {
        self.context.start_trace();
        let written = replace_file(path, |out| {
            let mut waveform = Waveform::begin(out, self.context.circuit(), self.cycles())?;
            loop {
                let stop = advance(self, WAVEFORM_STEP_CYCLES);
                waveform.write(&self.context.take_trace())?;
                if stop.is_some() {
                    return waveform.end(self.cycles());
                }
            }
        });
        self.context.stop_trace();
        written
    }
}
