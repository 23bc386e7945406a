//! Prints a command's text while the command goes on, and stops the command once nobody reads it.

use super::console::EagerStdout;
use super::format::Format;
use super::outcome::Outcome;
use super::print::{check_printed, show_diagnostic};
use crate::api::internal::{Diagnostic, StopFlag};

/// Standard output, for a command that prints as it goes.
pub struct Stream {
    format: Format,
    stop: StopFlag,
    stdout: EagerStdout,
}

impl Stream {
    /// Prints the outcome's warnings, which should not wait for the end of a long command. From now
    /// on, `stop` is set when standard output is closed or cannot be written.
    pub fn start(format: Format, outcome: &mut Outcome, stop: &StopFlag) -> Stream {
        if format == Format::Text {
            for warning in outcome.diagnostics.drain(..) {
                show_diagnostic(&warning, &outcome.sources);
            }
        }
        #[cfg(unix)]
        stop_when_closed(stop.clone());
        Stream {
            format,
            stop: stop.clone(),
            stdout: EagerStdout::default(),
        }
    }

    /// Prints text at once. It prints nothing under `--json`, whose one object comes at the end.
    pub fn print(&mut self, text: &str) {
        if self.format == Format::Json {
            return;
        }
        self.stdout.write(text);
        if self.stdout.has_failed() {
            self.stop.set();
        }
    }

    /// Returns an error if some text could not be written. A closed pipe is no error.
    pub fn finish(self) -> Result<(), Diagnostic> {
        check_printed(self.stdout.result())
    }
}

/// Starts a thread that waits for the reader of standard output to go away. The next write would
/// show that too, but it may be hours off.
#[cfg(unix)]
fn stop_when_closed(stop: StopFlag) {
    use rustix::event::{PollFd, PollFlags, poll};
    use rustix::io::retry_on_intr;

    let wait = move || {
        let stdout = std::io::stdout();
        // `poll` reports a closed pipe even if no event is asked for.
        let mut watched = [PollFd::new(&stdout, PollFlags::empty())];
        let polled = retry_on_intr(|| poll(&mut watched, None));
        if polled.is_ok() && watched[0].revents().contains(PollFlags::ERR) {
            stop.set();
        }
    };
    // If the thread cannot start, the next write still stops the command.
    let _ = std::thread::Builder::new().spawn(wait);
}
