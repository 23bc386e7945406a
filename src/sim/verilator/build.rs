//! Builds the simulator of an exported design with Verilator, unless it is in the cache.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use tempfile::TempDir;

use super::cache::CacheEntry;
use crate::base::source::Diagnostic;

/// The script of an export that calls Verilator, and the program that it makes.
const SCRIPT: &str = "build.sh";
const PROGRAM: &str = "build/simulation";

/// The test bench needs the delays that came with this version.
const OLDEST_VERSION: u32 = 5;
/// How often a wait for a build looks whether it is to be given up.
const POLL: Duration = Duration::from_millis(20);
/// An error quotes this many of the lines that a failed build has printed.
const QUOTED_LINES: usize = 12;

const HOW_TO_INSTALL: &str = "install Verilator 5, a C++ compiler and make: on Debian or Ubuntu, \
                              `apt install verilator g++ make`";

/// An export in a temporary folder, with its simulator built.
pub struct Simulator {
    folder: TempDir,
}

impl Simulator {
    /// `files` gives the path and the text of each file of an export. The build is given up, with an
    /// error, as soon as `is_stopped` says so.
    pub fn build(
        files: &[(&str, &str)],
        is_stopped: &dyn Fn() -> bool,
    ) -> Result<Simulator, Diagnostic> {
        let version = check_installed()?;
        let folder = write_files(files).map_err(cannot_use_files)?;
        let simulator = Simulator { folder };
        let program = simulator.program();

        // The cache only saves time, so a run goes on without it if it cannot be used.
        let entry = CacheEntry::of((version, files)).ok();
        if let Some(entry) = &entry {
            while entry.is_locked_by_another() && !is_stopped() {
                std::thread::sleep(POLL);
            }
            if create_folder_of(&program).is_ok() && entry.read(&program).is_ok() {
                return Ok(simulator);
            }
        }
        run_script(simulator.folder(), is_stopped)?;
        if let Some(entry) = entry {
            _ = entry.write(&program);
        }
        Ok(simulator)
    }

    pub(super) fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub(super) fn program(&self) -> PathBuf {
        self.folder().join(PROGRAM)
    }
}

/// Returns the version of the Verilator on the path, or says what to install.
pub fn check_installed() -> Result<String, Diagnostic> {
    let missing = |message: String| Diagnostic::error("no-verilator", message).help(HOW_TO_INSTALL);
    let output = Command::new("verilator").arg("--version").output();
    let output = output.map_err(|why| match why.kind() {
        io::ErrorKind::NotFound => missing("there is no `verilator` on the path".to_owned()),
        _ => missing(format!("`verilator` cannot be started: {why}")),
    })?;
    // It prints a line such as `Verilator 5.006 2023-01-22 rev`.
    let version = String::from_utf8_lossy(&output.stdout).trim().to_owned();
    let major = version.split([' ', '.']).nth(1);
    match major.and_then(|digits| digits.parse::<u32>().ok()) {
        Some(OLDEST_VERSION..) => Ok(version),
        _ => Err(missing(format!(
            "the test bench needs Verilator {OLDEST_VERSION}, but `verilator --version` says \
             `{version}`"
        ))),
    }
}

fn write_files(files: &[(&str, &str)]) -> io::Result<TempDir> {
    let folder = TempDir::with_prefix("csa-verilator-")?;
    for (path, text) in files {
        let path = folder.path().join(path);
        create_folder_of(&path)?;
        fs::write(path, text)?;
    }
    Ok(folder)
}

fn create_folder_of(file: &Path) -> io::Result<()> {
    fs::create_dir_all(file.parent().expect("it is inside a folder"))
}

pub(super) fn cannot_use_files(why: io::Error) -> Diagnostic {
    let folder = std::env::temp_dir();
    let message = format!("cannot simulate in `{}`: {why}", folder.display());
    Diagnostic::error("verilator-failed", message).help("set `TMPDIR` to another folder")
}

fn run_script(folder: &Path, is_stopped: &dyn Fn() -> bool) -> Result<(), Diagnostic> {
    let log = folder.join("build.log");
    let run = || {
        let mut command = Command::new("sh");
        command.arg(SCRIPT).current_dir(folder);
        command.stdin(Stdio::null()).stdout(Stdio::null());
        command.stderr(File::create(&log)?);
        // The compiler's temporary files then go with the folder, even if it is killed.
        command.env("TMPDIR", folder);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        wait_unless_stopped(command.spawn()?, is_stopped)
    };
    let status = run().map_err(cannot_use_files)?;
    if status.success() {
        return Ok(());
    }
    let printed = fs::read(&log).unwrap_or_default();
    let printed = String::from_utf8_lossy(&printed);
    let lines: Vec<&str> = printed.lines().take(QUOTED_LINES).collect();
    let message = format!("Verilator has not built the design ({status})");
    let error = Diagnostic::error("verilator-failed", message).help(lines.join("\n"));
    Err(error.help(format!("if a program is missing, {HOW_TO_INSTALL}")))
}

fn wait_unless_stopped(mut script: Child, is_stopped: &dyn Fn() -> bool) -> io::Result<ExitStatus> {
    while !is_stopped() {
        if let Some(status) = script.try_wait()? {
            return Ok(status);
        }
        std::thread::sleep(POLL);
    }
    // The script leads a process group, which has Verilator, make and the compilers in it.
    #[cfg(unix)]
    {
        use rustix::process::{Pid, Signal, kill_process_group};
        kill_process_group(Pid::from_child(&script), Signal::KILL)?;
    }
    script.kill()?;
    script.wait()
}
