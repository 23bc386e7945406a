//! Replaces a file atomically: writes a temporary file beside it, syncs that, and renames it.
//!
//! Invariant: a regular file holds either all of its old contents or all of the new, even after a
//! crash. It keeps its mode, and a symbolic link to it stays a link. A pipe or a terminal cannot be
//! replaced, so it is written to directly.
//!
//! A process that is about to end calls [`abandon_writes`], so that no temporary file outlives it.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use tempfile::NamedTempFile;

use crate::base::source::Diagnostic;

const BUFFER_BYTES: usize = 1 << 16;

/// Links may form a cycle. The system itself follows fewer than this.
const MAX_LINKS: usize = 256;

/// Gives the file at `path` the contents that `write` produces.
pub fn replace_file(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
) -> Result<(), Diagnostic> {
    match try_replace(path, write) {
        // A reader such as `head` may close the pipe once it has seen enough.
        Err(why) if why.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.map_err(|why| cannot_write(path, &why)),
    }
}

fn try_replace(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
) -> io::Result<()> {
    let fill = |file: &File| {
        let mut out = BufWriter::with_capacity(BUFFER_BYTES, file);
        write(&mut out)?;
        out.flush()
    };
    match prepare_target(path)? {
        Target::Standard(file) => fill(&file),
        Target::Stream => fill(&File::options().write(true).open(path)?),
        Target::Regular { path, permissions } => {
            let (_listing, temporary) = create_temporary(folder_of(&path))?;
            if let Some(permissions) = permissions {
                temporary.as_file().set_permissions(permissions)?;
            }
            fill(temporary.as_file())?;
            temporary.as_file().sync_all()?;
            temporary.persist(&path)?;
            // Not every system can sync a folder, and the file is whole either way.
            let _ = File::open(folder_of(&path)).and_then(|folder| folder.sync_all());
            Ok(())
        }
    }
}

/// Checks that [`replace_file`] could start, and changes nothing. Call it before a long run.
pub fn check_writable(path: &Path) -> Result<(), Diagnostic> {
    let check = || match prepare_target(path)? {
        Target::Standard(_) | Target::Stream => Ok(()),
        // This file has no name, so it vanishes however the process ends.
        Target::Regular { path, .. } => tempfile::tempfile_in(folder_of(&path)).map(drop),
    };
    check().map_err(|why| cannot_write(path, &why))
}

/// Removes the temporary files of all writes that are under way, and calls `end_process`. No write
/// to a regular file starts or returns until that call has returned.
pub fn abandon_writes(end_process: impl FnOnce()) {
    let paths = temporary_paths();
    for path in paths.iter() {
        // The file may have been renamed just now.
        let _ = fs::remove_file(path);
    }
    end_process();
}

/// Locks the list of this process's temporary files.
fn temporary_paths() -> MutexGuard<'static, Vec<PathBuf>> {
    static PATHS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
    PATHS.lock().expect("no thread panics with the lock")
}

/// Keeps a path in [`temporary_paths`] for as long as it lives.
struct Listing(PathBuf);

impl Drop for Listing {
    fn drop(&mut self) {
        temporary_paths().retain(|path| *path != self.0);
    }
}

/// Creates an empty file, which is deleted if it is dropped.
fn create_temporary(folder: &Path) -> io::Result<(Listing, NamedTempFile)> {
    let mut builder = tempfile::Builder::new();
    // A temporary file is private by default. This mode, less the umask, is that of a plain write.
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    // The lock is taken first, so that the file never exists without being listed.
    let mut paths = temporary_paths();
    let temporary = builder.prefix(".csa-").tempfile_in(folder)?;
    paths.push(temporary.path().to_owned());
    Ok((Listing(temporary.path().to_owned()), temporary))
}

/// Returns whether `path` is a pipe, a device, or this process's standard output or error.
pub fn is_stream(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|file| is_special(&file) || standard_stream(&file).is_some())
}

fn is_special(file: &Metadata) -> bool {
    !file.is_file() && !file.is_dir()
}

fn cannot_write(path: &Path, why: &io::Error) -> Diagnostic {
    let why = match why.kind() {
        io::ErrorKind::NotFound => format!("there is no folder `{}`", folder_of(path).display()),
        // The error's own text would name the temporary file.
        kind @ (io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem) => {
            kind.to_string()
        }
        _ => why.to_string(),
    };
    let message = format!("`{}` cannot be written: {why}", path.display());
    Diagnostic::error("cannot-write", message)
}

enum Target {
    /// This process's standard output or error. It may be redirected to a regular file, so it is
    /// written through its own descriptor, which shares the file offset with all that is printed.
    Standard(File),
    /// A pipe or a device. It is opened only for the write, since opening a pipe can block.
    Stream,
    Regular {
        /// The file to replace, after following symbolic links.
        path: PathBuf,
        /// Those of the file, if it exists.
        permissions: Option<Permissions>,
    },
}

fn prepare_target(path: &Path) -> io::Result<Target> {
    let existing = match path.metadata() {
        Ok(file) => Some(file),
        Err(why) if why.kind() == io::ErrorKind::NotFound => None,
        Err(why) => return Err(why),
    };
    if let Some(file) = &existing {
        if let Some(stream) = standard_stream(file) {
            return Ok(Target::Standard(stream));
        }
        if is_special(file) {
            return Ok(Target::Stream);
        }
        // This refuses a folder, and also a read-only file, which a rename would replace anyway.
        File::options().write(true).open(path)?;
    }

    Ok(Target::Regular {
        path: follow_links(path),
        permissions: existing.map(|file| file.permissions()),
    })
}

/// Follows the symbolic links in a path's last component, even to a file that does not exist.
pub(super) fn follow_links(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        match fs::read_link(&path) {
            Ok(link) => path = folder_of(&path).join(link),
            Err(_) => break,
        }
    }
    path
}

pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

/// Returns a handle to standard output or standard error, if `file` is one of them.
#[cfg(unix)]
fn standard_stream(file: &Metadata) -> Option<File> {
    use std::os::fd::AsFd;
    use std::os::unix::fs::MetadataExt;

    let streams = [
        io::stdout().as_fd().try_clone_to_owned(),
        io::stderr().as_fd().try_clone_to_owned(),
    ];
    let is_same_file = |stream: Metadata| stream.dev() == file.dev() && stream.ino() == file.ino();
    streams
        .into_iter()
        .flatten()
        .map(File::from)
        .find(|stream| stream.metadata().is_ok_and(is_same_file))
}

#[cfg(not(unix))]
fn standard_stream(_: &Metadata) -> Option<File> {
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("kept");
        fs::write(&path, "old").unwrap();
        let fail_midway = |out: &mut BufWriter<&File>| {
            out.write_all(&[0; 100_000])?;
            Err(io::ErrorKind::StorageFull.into())
        };
        assert_eq!(
            replace_file(&path, fail_midway).unwrap_err().code,
            "cannot-write"
        );
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[cfg(unix)]
    #[test]
    fn modes_and_links_are_as_after_a_plain_write() {
        use std::os::unix::fs::{PermissionsExt, symlink};

        let folder = tempfile::tempdir().unwrap();
        let [plain, new, link] = ["plain", "new", "link"].map(|name| folder.path().join(name));
        let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
        fs::write(&plain, "").unwrap();
        replace_file(&new, |out| out.write_all(b"1")).unwrap();
        assert_eq!(mode(&new), mode(&plain));

        fs::set_permissions(&new, fs::Permissions::from_mode(0o640)).unwrap();
        symlink("new", &link).unwrap();
        replace_file(&link, |out| out.write_all(b"2")).unwrap();
        assert_eq!(fs::read(&new).unwrap(), b"2");
        assert_eq!(mode(&new), 0o640);
        assert!(link.is_symlink());
    }
}
