//! Drives the run of `csa run --engine verilator`.

use std::path::Path;

use super::files::Files;
use super::interrupt::Interrupt;
use super::outcome::{Failure, Outcome};
use super::progress::Progress;
use crate::api::Run;
use crate::api::internal::Diagnostic;

/// Returns the error for a flag or a command that only the emulator has.
pub fn needs_emulator(feature: &str) -> Diagnostic {
    let message =
        format!("`{feature}` needs the emulator, and cannot go with `--engine verilator`");
    Diagnostic::error("no-verilog", message).help("leave one of the two out")
}

pub struct VerilatorOptions<'a> {
    pub max_cycles: Option<u64>,
    /// Where to save the test bench's input.
    pub stimulus: Option<&'a Path>,
    /// All files of the command.
    pub files: &'a Files,
}

/// Simulates the run until it stops. There is no state to save, so a signal ends the process, once
/// the simulator has been stopped and its files removed.
pub fn simulate(
    run: &mut Run,
    options: VerilatorOptions,
    interrupt: &Interrupt,
    outcome: &mut Outcome,
) -> Result<(), Failure> {
    let simulated = build_and_follow(run, options, interrupt, outcome);
    interrupt.suspend(|| simulated)
}

fn build_and_follow(
    run: &mut Run,
    options: VerilatorOptions,
    interrupt: &Interrupt,
    outcome: &mut Outcome,
) -> Result<(), Failure> {
    let building = Progress::spinner("building with Verilator");
    let stop = interrupt.stop_flag();
    let mut simulation = run.start_verilator(options.max_cycles, options.stimulus, stop)?;
    drop(building);

    let progress = Progress::counting("simulating", "cycles", options.max_cycles);
    while !interrupt.has_come() && !outcome.printed.is_abandoned {
        let has_stopped = run.follow_verilator(&mut simulation)?;
        progress.set_position(simulation.cycle());
        outcome.printed.take_from(run, Some(&progress));
        if has_stopped {
            break;
        }
        outcome.printed.is_abandoned = outcome.printed.is_in_vain(options.files);
    }
    Ok(())
}
