//! Replaces a file atomically: writes a temporary file beside it, syncs that, and renames it.
//!
//! Invariant: a regular file holds either all of its old contents or all of the new, even after a
//! crash. It keeps its mode, and a symbolic link to it stays a link. A pipe or a terminal cannot be
//! replaced, so it is written to directly.

use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::base::source::Diagnostic;

const BUFFER_BYTES: usize = 1 << 16;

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
        Target::Regular { path, temporary } => {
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
    prepare_target(path)
        .map(drop)
        .map_err(|why| cannot_write(path, &why))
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
        /// An empty file in the same folder, which is deleted if it is dropped.
        temporary: NamedTempFile,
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

    // The loop ends, because `metadata` has failed above if the links form a cycle.
    let mut path = path.to_owned();
    while let Ok(link) = fs::read_link(&path) {
        path = folder_of(&path).join(link);
    }

    let mut builder = tempfile::Builder::new();
    // A temporary file is private by default. This mode, less the umask, is that of a plain write.
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let temporary = builder.prefix(".csa-").tempfile_in(folder_of(&path))?;
    if let Some(file) = existing {
        temporary.as_file().set_permissions(file.permissions())?;
    }
    Ok(Target::Regular { path, temporary })
}

fn folder_of(path: &Path) -> &Path {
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
