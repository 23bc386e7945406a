//! Sends parts of a run's results to files, as `--out NAME=FILE` asks.

use crate::api::signature::Signature;
use crate::api::value::{Results, Value};
use crate::base::source::Diagnostic;
use crate::base::value::Data;
use crate::io::data::{Destination, Part, destinations, write_outputs};

/// The files to write after a run. The default is no file.
#[derive(Default)]
pub struct Outputs(Vec<Destination>);

/// What [`Outputs::write`] has done.
pub struct Written<'a> {
    /// For each request, the file that was written or the reason why it was not.
    pub files: Vec<Result<&'a Destination, Diagnostic>>,
    /// The results that it was given.
    pub results: Results,
}

impl Outputs {
    /// Checks pairs of a name and a file before the run, so that a mistake does not waste it.
    pub fn new(
        signature: &Signature,
        requests: &[(String, String)],
    ) -> Result<Outputs, Vec<Diagnostic>> {
        destinations(&signature.0, requests).map(Outputs)
    }

    /// Writes every file that can be written. It takes the results and hands them back, so that no
    /// array is copied.
    pub fn write(&self, results: Results) -> Written<'_> {
        let Value(result) = results.result;
        let arguments: Vec<Data> = results.arguments.into_iter().map(|it| it.0).collect();
        let outcomes = write_outputs(&self.0, &result, &arguments);
        let files = self.0.iter().zip(outcomes);
        Written {
            files: files.map(|(file, done)| done.map(|()| file)).collect(),
            results: Results::new(result, arguments),
        }
    }
}

impl Written<'_> {
    /// Returns whether the argument at this position is now in a file.
    pub fn has_argument(&self, position: usize) -> bool {
        let mut written = self.files.iter().flatten();
        written.any(|file| file.part == Part::Parameter(position))
    }
}
