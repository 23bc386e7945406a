//! Standard output and standard error, for text that must not wait for the end of the command.

use std::io::{self, Write};

/// Writes at once, and nothing more after the first failure.
#[derive(Default)]
pub struct EagerStdout {
    failure: Option<io::Error>,
}

impl EagerStdout {
    pub fn write(&mut self, text: &str) {
        if self.failure.is_none() {
            let mut out = io::stdout().lock();
            let written = out.write_all(text.as_bytes()).and_then(|()| out.flush());
            self.failure = written.err();
        }
    }

    pub fn has_failed(&self) -> bool {
        self.failure.is_some()
    }

    /// Returns the failure, if there was one.
    pub fn result(&self) -> io::Result<()> {
        match &self.failure {
            Some(failure) => Err(io::Error::new(failure.kind(), failure.to_string())),
            None => Ok(()),
        }
    }
}

/// A failure is ignored, because there is nowhere left to report it.
pub fn write_to_stderr(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}
