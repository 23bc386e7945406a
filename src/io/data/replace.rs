//! The one way that a file is written.
//!
//! Invariant: a regular file holds either all that it held or all that is new, even after a crash. It keeps
//! its mode, and links to it stay links. What cannot be replaced, such as a pipe or a terminal, is written to.

use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::base::source::Diagnostic;

pub fn replace_file(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
) -> Result<(), Diagnostic> {
    let fill = |file: &File| {
        let mut out = BufWriter::with_capacity(1 << 16, file);
        write(&mut out)?;
        out.flush()
    };
    let written = target(path).and_then(|target| match target {
        Target::Standard(file) => fill(&file),
        Target::Stream => fill(&File::options().write(true).open(path)?),
        Target::Regular { path, draft } => {
            fill(draft.as_file())?;
            draft.as_file().sync_all()?;
            draft.persist(&path)?;
            // Not every system can sync a folder, and the file is whole either way.
            let _ = File::open(folder_of(&path)).and_then(|folder| folder.sync_all());
            Ok(())
        }
    });
    match written {
        Err(why) if why.kind() != io::ErrorKind::BrokenPipe => Err(cannot_write(path, &why)),
        _ => Ok(()),
    }
}

/// Finds out before a long run whether [`replace_file`] could start, and changes nothing.
pub fn check_writable(path: &Path) -> Result<(), Diagnostic> {
    target(path)
        .map(drop)
        .map_err(|why| cannot_write(path, &why))
}

/// Whether `path` is a pipe, a device or one of this process's own outputs.
pub fn is_stream(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| {
        !(found.is_file() || found.is_dir()) || standard_stream(&found).is_some()
    })
}

fn cannot_write(path: &Path, why: &io::Error) -> Diagnostic {
    let why = match why.kind() {
        io::ErrorKind::NotFound => format!("there is no folder `{}`", folder_of(path).display()),
        // The error's own text would name the draft.
        kind @ (io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem) => {
            kind.to_string()
        }
        _ => why.to_string(),
    };
    Diagnostic::error(
        "cannot-write",
        format!("`{}` cannot be written: {why}", path.display()),
    )
}

enum Target {
    /// This process's standard output or error, which must keep its place in the file behind it.
    Standard(File),
    Stream,
    Regular {
        path: PathBuf,
        draft: NamedTempFile,
    },
}

fn target(path: &Path) -> io::Result<Target> {
    let existing = match path.metadata() {
        Ok(found) => Some(found),
        Err(why) if why.kind() == io::ErrorKind::NotFound => None,
        Err(why) => return Err(why),
    };
    if let Some(found) = &existing {
        if let Some(file) = standard_stream(found) {
            return Ok(Target::Standard(file));
        }
        if !found.is_file() && !found.is_dir() {
            return Ok(Target::Stream);
        }
        // Refuses a folder, and a read-only file, which renaming would replace regardless.
        File::options().write(true).open(path)?;
    }
    let mut path = path.to_owned();
    while let Ok(link) = fs::read_link(&path) {
        path = folder_of(&path).join(link);
    }
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let draft = builder.prefix(".csa-").tempfile_in(folder_of(&path))?;
    if let Some(found) = existing {
        draft.as_file().set_permissions(found.permissions())?;
    }
    Ok(Target::Regular { path, draft })
}

fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

#[cfg(unix)]
fn standard_stream(found: &Metadata) -> Option<File> {
    use std::os::fd::AsFd;
    use std::os::unix::fs::MetadataExt;

    let streams = [
        io::stdout().as_fd().try_clone_to_owned(),
        io::stderr().as_fd().try_clone_to_owned(),
    ];
    let is_found = |stream: Metadata| (stream.dev(), stream.ino()) == (found.dev(), found.ino());
    streams
        .into_iter()
        .flatten()
        .map(File::from)
        .find(|stream| stream.metadata().is_ok_and(is_found))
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
        assert_eq!(
            (fs::read(&new).unwrap(), mode(&new), link.is_symlink()),
            (b"2".to_vec(), 0o640, true)
        );
    }
}
