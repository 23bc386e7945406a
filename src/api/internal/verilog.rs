//! Exports a configuration as Verilog, and runs that design under Verilator.

use std::fs;
use std::io::Write;
use std::path::Path;

use crate::api::configuration::Configuration;
use crate::api::error::Error;
use crate::api::run::Run;
use crate::back::verilog::{self, Design, FILE_LIST, HostWord};
use crate::base::source::Diagnostic;
use crate::io::data::replace_file;
use crate::machine::config::Executable;
use crate::machine::fabric::MemoryModel;
use crate::sim::host::{SimulatedRun, StopFlag};
use crate::sim::verilator::{Simulation, Simulator, Stimulus};

pub use crate::sim::verilator::check_installed;

fn export(executable: &Executable) -> Result<Design, Error> {
    let design = verilog::export(executable);
    design.map_err(|problem| Error::new(vec![problem], &executable.first().sources))
}

fn has_fixed_memory(executable: &Executable) -> bool {
    executable.first().fabric.memory.model == MemoryModel::Fixed
}

impl Configuration {
    /// Writes the design into `folder`, and returns its number of operators. It replaces no file,
    /// unless the folder holds an earlier export.
    pub(crate) fn write_verilog(&self, folder: &Path) -> Result<usize, Error> {
        let design = export(self.executable())?;
        let list = fs::read_to_string(folder.join(FILE_LIST)).unwrap_or_default();
        let earlier_files = verilog::files_listed_in(&list);
        if earlier_files.is_empty() {
            check_keeps_files(&design, folder).map_err(Error::of)?;
        }
        for path in earlier_files {
            // Not every module has tables, and a file that stays does no harm.
            _ = fs::remove_file(folder.join(path));
        }
        // The list marks the folder, so an export that was cut short can be written again.
        let mut files: Vec<&verilog::File> = design.files.iter().collect();
        files.sort_by_key(|file| file.path != FILE_LIST);
        for file in files {
            write_into(folder, file).map_err(Error::of)?;
        }
        Ok(self.executable().operator_count())
    }

    /// Returns whether it is compiled for the memory model that `--engine verilator` needs.
    pub(crate) fn has_fixed_memory(&self) -> bool {
        has_fixed_memory(self.executable())
    }
}

fn check_keeps_files(design: &Design, folder: &Path) -> Result<(), Diagnostic> {
    let mut paths = design.files.iter().map(|file| folder.join(&file.path));
    match paths.find(|path| path.exists()) {
        Some(path) => {
            let message = format!("the export would replace `{}`", path.display());
            let error = Diagnostic::error("cannot-write", message);
            Err(error.help("give `-o` a new folder, or that of an earlier export"))
        }
        None => Ok(()),
    }
}

fn write_into(folder: &Path, file: &verilog::File) -> Result<(), Diagnostic> {
    let path = folder.join(&file.path);
    let parent = path.parent().expect("it is inside the folder");
    fs::create_dir_all(parent).map_err(|why| {
        let message = format!("cannot make the folder `{}`: {why}", parent.display());
        Diagnostic::error("cannot-write", message).help("give `-o` the name of a folder")
    })?;
    replace_file(&path, |out| out.write_all(file.text.as_bytes()))
}

/// A run whose cycles Verilator steps.
pub struct VerilatorRun {
    simulation: Simulation,
    so_far: SimulatedRun,
}

impl VerilatorRun {
    /// Returns a cycle that the simulation has reached.
    pub fn cycle(&self) -> u64 {
        self.so_far.cycle()
    }
}

impl Run {
    /// Builds the design and starts its simulation. The run must not have had a cycle, and must use
    /// no runtime service. The test bench's input is also saved at `stimulus_path`, if that is
    /// given. The build fails as soon as `stop` is set.
    pub(crate) fn start_verilator(
        &self,
        max_cycles: Option<u64>,
        stimulus_path: Option<&Path>,
        stop: &StopFlag,
    ) -> Result<VerilatorRun, Error> {
        let design = export(self.context.executable())?;
        self.check_memory_model().map_err(Error::of)?;
        let so_far = self.context.start_simulated_run();
        let memory = so_far.memory();
        let value_of = |&word: &HostWord| match word {
            HostWord::Patched(phase, word) => self.context.value_of(phase, word),
            HostWord::MemoryBytes => memory.bytes,
        };
        let stimulus = Stimulus {
            design: design.checksum,
            words: design.words.iter().map(value_of).collect(),
            memory,
        };
        if let Some(path) = stimulus_path {
            replace_file(path, |out| stimulus.write(out)).map_err(Error::of)?;
        }

        let files = design.files.iter().map(|it| (&*it.path, &*it.text));
        let simulator = Simulator::build(&Vec::from_iter(files), &|| stop.is_set());
        let simulation = Simulation::start(simulator.map_err(Error::of)?, &stimulus, max_cycles);
        Ok(VerilatorRun {
            simulation: simulation.map_err(Error::of)?,
            so_far,
        })
    }

    /// Waits for the next thing that happens in the simulation. Returns whether the run has then
    /// stopped. It cannot go on after that, and cannot be extracted.
    pub(crate) fn follow_verilator(&mut self, run: &mut VerilatorRun) -> Result<bool, Error> {
        let event = run.simulation.next_event().map_err(Error::of)?;
        let followed = self.context.follow(&mut run.so_far, event);
        let Some(stop) = followed.map_err(Error::of)? else {
            return Ok(false);
        };
        self.last_stop = stop;
        Ok(true)
    }

    fn check_memory_model(&self) -> Result<(), Diagnostic> {
        if has_fixed_memory(self.context.executable()) {
            return Ok(());
        }
        let message = "`--engine verilator` needs the `fixed` memory model, since the test bench \
                       has no cache and no banks";
        let error = Diagnostic::error("no-verilog", message);
        Err(error.help("compile with `--set memory.model=fixed`"))
    }
}
