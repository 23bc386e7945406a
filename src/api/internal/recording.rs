//! Records a run as a waveform (`--vcd`) or as a report page (`--report`).

use std::io::Write;
use std::path::Path;

use super::readable::describe_data;
use crate::api::run::{Run, Stop};
use crate::base::source::Diagnostic;
use crate::base::value::{ParameterType, ResultType};
use crate::io::data::replace_file;
use crate::io::report::{Waveform, html, profile};
use crate::sim::host::{self, Context};

/// The firings of this many cycles are held in memory before they are written to a waveform.
const WAVEFORM_STEP_CYCLES: u64 = 256;

impl Run {
    /// Starts a profile that also keeps the firings that a report page replays, from `first_cycle`
    /// on. Without a `first_cycle`, the replay of a run that fails leads up to the failure.
    pub(crate) fn start_report(&mut self, first_cycle: Option<u64>) {
        self.observe(html::replay_plan(self.context.executable(), first_cycle));
        if first_cycle.is_none() {
            self.context.keep_lead_ups(html::REPLAY_CYCLES);
        }
        self.reported_arguments = describe_arguments(&self.context).unwrap_or_else(as_only_text);
    }

    /// Writes [`Run::report_page`] to a file.
    pub(crate) fn write_report(&self, path: &Path, input: &Path) -> Result<(), Diagnostic> {
        let page = self.report_page(input);
        replace_file(path, |out| out.write_all(page.as_bytes()))
    }

    /// Returns the page for the cycles since [`Run::start_report`]. `input` names the run.
    pub(crate) fn report_page(&self, input: &Path) -> String {
        let observation = self.context.observation().expect("the report was started");
        let results = match self.last_stop {
            host::Stop::Finished => describe_results(&self.context).unwrap_or_else(as_only_text),
            _ => Vec::new(),
        };
        html::page(&html::Subject {
            input,
            context: &self.context,
            observation,
            profile: &profile(&self.context, observation, self.evaluate_loops()),
            stop: &self.last_stop,
            arguments: &self.reported_arguments,
            results: &results,
        })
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
            let mut waveform = Waveform::begin(out, self.context.executable(), self.cycles())?;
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

fn describe_arguments(context: &Context) -> Result<Vec<String>, Diagnostic> {
    let parameters = &context.circuit().graph.signature.parameters;
    let arguments = context.arguments()?;
    let named = parameters.iter().zip(&arguments);
    let texts = named.map(|(parameter, argument)| describe_data(&parameter.name, argument));
    Ok(texts.collect())
}

/// Describes the result of a finished run, if it has one, and each `mut` array.
fn describe_results(context: &Context) -> Result<Vec<String>, Diagnostic> {
    let signature = &context.circuit().graph.signature;
    let (result, arguments) = context.results()?;
    let mut texts = Vec::new();
    if signature.result != ResultType::default() {
        texts.push(describe_data("result", &result));
    }
    for (parameter, argument) in signature.parameters.iter().zip(&arguments) {
        if matches!(parameter.ty, ParameterType::Array { mutable: true, .. }) {
            texts.push(describe_data(&parameter.name, argument));
        }
    }
    Ok(texts)
}

/// A page is still of use if the values cannot be read, so it shows the reason in their place.
fn as_only_text(problem: Diagnostic) -> Vec<String> {
    vec![format!("not shown: {}", problem.message)]
}
