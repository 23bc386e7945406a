//! Keeps the latest simulators in the user's cache folder, each under a hash of its sources.
//!
//! A build takes far longer than most runs, and a design does not depend on its arguments.

use std::env::consts::{ARCH, OS};
use std::fs::{self, File, TryLockError};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

const MOST_ENTRIES: usize = 64;

/// The files of an entry.
const LOCK: &str = "lock";
const PROGRAM: &str = "simulation";
const CHECKSUM: &str = "checksum";

/// The place of one simulator.
pub struct CacheEntry {
    folder: PathBuf,
    lock: File,
}

impl CacheEntry {
    pub fn of(sources: impl Hash) -> io::Result<CacheEntry> {
        let mut hasher = DefaultHasher::new();
        (ARCH, OS, sources).hash(&mut hasher);
        let cache = dirs::cache_dir().ok_or(io::ErrorKind::NotFound)?;
        let folder = cache.join(format!("csa/verilator/{:016x}", hasher.finish()));
        fs::create_dir_all(&folder)?;
        // This also dates the entry's last use.
        let lock = File::create(folder.join(LOCK))?;
        Ok(CacheEntry { folder, lock })
    }

    /// Unless another run has it, locks the entry for as long as this lives. So runs of one design
    /// that start together build it only once.
    pub fn is_locked_by_another(&self) -> bool {
        matches!(self.lock.try_lock(), Err(TryLockError::WouldBlock))
    }

    /// Copies the simulator to `program`. Fails if there is none, or if it is damaged.
    pub fn read(&self, program: &Path) -> io::Result<()> {
        let stored = self.folder.join(PROGRAM);
        if fs::read_to_string(self.folder.join(CHECKSUM))? != checksum_of(&stored)? {
            return Err(io::ErrorKind::InvalidData.into());
        }
        fs::copy(stored, program).map(drop)
    }

    pub fn write(&self, program: &Path) -> io::Result<()> {
        fs::copy(program, self.folder.join(PROGRAM))?;
        fs::write(self.folder.join(CHECKSUM), checksum_of(program)?)?;
        remove_oldest(self.folder.parent().expect("it is inside the cache"))
    }
}

fn checksum_of(file: &Path) -> io::Result<String> {
    Ok(crc32fast::hash(&fs::read(file)?).to_string())
}

fn remove_oldest(cache: &Path) -> io::Result<()> {
    let mut entries: Vec<(SystemTime, PathBuf)> = Vec::new();
    for entry in fs::read_dir(cache)? {
        let folder = entry?.path();
        if let Ok(lock) = fs::metadata(folder.join(LOCK)) {
            entries.push((lock.modified()?, folder));
        }
    }
    entries.sort();
    let excess = entries.len().saturating_sub(MOST_ENTRIES);
    for (_, folder) in &entries[..excess] {
        fs::remove_dir_all(folder)?;
    }
    Ok(())
}
