//! Snapshots: saving a run between two cycles, and resuming it.

use std::fmt;
use std::io::Write;
use std::path::Path;

use super::error::Error;
use super::run::Run;
use crate::io::data::{read_binary, replace_file};
use crate::sim::host::Context;

/// A run between two cycles: what a `.csas` file holds. It needs no other file to go on.
#[derive(Clone, PartialEq, Eq)]
pub struct Snapshot(Vec<u8>);

impl Snapshot {
    /// Takes the contents of a `.csas` file. They are checked by [`Snapshot::resume`].
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Snapshot {
        Snapshot(bytes.into())
    }

    /// The contents of a `.csas` file.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// Reads a `.csas` file. Its contents are checked by [`Snapshot::resume`].
    pub fn load(path: impl AsRef<Path>) -> Result<Snapshot, Error> {
        read_binary(path.as_ref(), |bytes| Ok(Snapshot(bytes))).map_err(Error::of)
    }

    /// Writes a `.csas` file, or replaces one atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        replace_file(path.as_ref(), |out| out.write_all(&self.0)).map_err(Error::of)
    }

    /// Returns a run that gives the same results and cycles as the one that was extracted.
    pub fn resume(&self) -> Result<Run, Error> {
        Context::resume(&self.0).map(Run::new).map_err(Error::of)
    }

    /// Loads and resumes in one step, so that an error about the contents can name the file.
    pub(crate) fn resume_file(path: &Path) -> Result<Run, Error> {
        let context = read_binary(path, |bytes| Context::resume(&bytes)).map_err(Error::of)?;
        Ok(Run::new(context))
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Snapshot({} bytes)", self.0.len())
    }
}

impl Run {
    /// Saves the whole run as it is now, with any run beside it. The run itself does not change.
    pub fn extract(&self) -> Snapshot {
        Snapshot(self.context.extract())
    }

    /// The cycles that the machine would take to save the run now. Reloading takes as many.
    pub fn extraction_cycles(&self) -> u64 {
        self.context.extraction_cycles()
    }

    /// Resumes a privileged run for the same fabric, which then goes on in every cycle that this
    /// one runs.
    pub fn run_beside(&mut self, privileged: &Snapshot) -> Result<(), Error> {
        self.attach_beside(privileged.resume()?)
    }
}
