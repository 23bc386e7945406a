//! Builds the simulator of an exported design with Verilator.
//!
//! A build takes far longer than most runs, and a design does not depend on its arguments. So the
//! latest simulators are kept in the user's cache folder, each under a hash of its sources.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;

use tempfile::TempDir;

use crate::base::source::Diagnostic;

/// The script of an export that calls Verilator, and the program that it makes.
const SCRIPT: &str = "build.sh";
const PROGRAM: &str = "build/simulation";

/// The test bench needs the delays that came with this version.
const OLDEST_VERSION: u32 = 5;
const CACHED_SIMULATORS: usize = 64;
/// An error quotes this many of the lines that a failed build has printed.
const QUOTED_LINES: usize = 12;

const HOW_TO_INSTALL: &str = "install Verilator 5, a C++ compiler and make: on Debian or Ubuntu, \
                              `apt install verilator g++ make`";

/// An export in a temporary folder, with its simulator built.
pub struct Simulator {
    folder: TempDir,
}

impl Simulator {
    /// `files` gives the path and the text of each file of an export.
    pub fn build(files: &[(&str, &str)]) -> Result<Simulator, Diagnostic> {
        let version = check_installed()?;
        let folder = write_files(files).map_err(cannot_use_files)?;
        let simulator = Simulator { folder };

        let mut hasher = DefaultHasher::new();
        (version, files).hash(&mut hasher);
        // The cache only saves time, so a run goes on without it if it cannot be used.
        let entry = CacheEntry::lock(hasher.finish()).ok();
        let program = simulator.program();
        if entry.as_ref().is_some_and(|it| it.read(&program).is_ok()) {
            return Ok(simulator);
        }
        run_verilator(simulator.folder())?;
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

fn run_verilator(folder: &Path) -> Result<(), Diagnostic> {
    let mut command = Command::new("sh");
    command.arg(SCRIPT).current_dir(folder);
    let output = command.stdin(Stdio::null()).output();
    let output = output.map_err(cannot_use_files)?;
    if output.status.success() {
        return Ok(());
    }
    let printed = String::from_utf8_lossy(&output.stderr);
    let lines: Vec<&str> = printed.lines().take(QUOTED_LINES).collect();
    let message = format!("Verilator has not built the design ({})", output.status);
    let error = Diagnostic::error("verilator-failed", message).help(lines.join("\n"));
    Err(error.help(format!("if a program is missing, {HOW_TO_INSTALL}")))
}

/// The place of one simulator in the cache. It is locked while this lives, so that runs of one
/// design which start together build it only once.
struct CacheEntry {
    folder: PathBuf,
    _lock: File,
}

impl CacheEntry {
    fn lock(hash: u64) -> io::Result<CacheEntry> {
        let cache = dirs::cache_dir().ok_or(io::ErrorKind::NotFound)?;
        let folder = cache.join(format!("csa/verilator/{hash:016x}"));
        fs::create_dir_all(&folder)?;
        // This also dates the entry's last use.
        let lock = File::create(folder.join("lock"))?;
        lock.lock()?;
        Ok(CacheEntry {
            folder,
            _lock: lock,
        })
    }

    fn read(&self, program: &Path) -> io::Result<()> {
        create_folder_of(program)?;
        fs::copy(self.folder.join("simulation"), program).map(drop)
    }

    fn write(&self, program: &Path) -> io::Result<()> {
        let partial = self.folder.join("partial");
        fs::copy(program, &partial)?;
        fs::rename(partial, self.folder.join("simulation"))?;
        remove_oldest(self.folder.parent().expect("it is inside the cache"))
    }
}

fn remove_oldest(cache: &Path) -> io::Result<()> {
    let mut entries: Vec<(SystemTime, PathBuf)> = Vec::new();
    for entry in fs::read_dir(cache)? {
        let folder = entry?.path();
        if let Ok(lock) = fs::metadata(folder.join("lock")) {
            entries.push((lock.modified()?, folder));
        }
    }
    entries.sort();
    let excess = entries.len().saturating_sub(CACHED_SIMULATORS);
    for (_, folder) in &entries[..excess] {
        fs::remove_dir_all(folder)?;
    }
    Ok(())
}
