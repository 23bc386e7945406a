//! Checks on the files that a command line names.

use std::path::{Path, PathBuf};

use crate::api::internal::fabrics::is_built_in;
use crate::api::internal::{Diagnostic, Sources, would_replace};
use crate::api::network::Topology;

/// Refuses a file whose extension says that it is compiled.
pub fn require_source(path: &Path) -> Result<(), Diagnostic> {
    let extension = path.extension().and_then(|extension| extension.to_str());
    if matches!(extension, Some("csab" | "csas" | "dfg")) {
        let message = format!("`{}` is not a program's source", path.display());
        return Err(Diagnostic::error("not-source", message).help("give the `.csa` file"));
    }
    Ok(())
}

/// What a command reads a file for.
#[derive(Clone, Copy)]
pub enum Input {
    /// Source, a graph or a configuration.
    Program,
    Fabric,
    Topology,
    Arguments,
    /// A snapshot that is resumed.
    Snapshot,
    /// The snapshot of `--beside`.
    Beside,
}

impl Input {
    fn noun(self) -> &'static str {
        match self {
            Input::Program => "the program",
            Input::Fabric => "the fabric",
            Input::Topology => "the topology",
            Input::Arguments => "the arguments in",
            Input::Snapshot | Input::Beside => "the snapshot",
        }
    }

    /// Returns the flag that writes a later state of the same thing, and so may replace the file.
    fn updated_by(self) -> Option<&'static str> {
        match self {
            Input::Program | Input::Fabric | Input::Topology => None,
            Input::Arguments => Some("--out"),
            Input::Snapshot => Some("--snapshot"),
            Input::Beside => Some("--beside-snapshot"),
        }
    }
}

struct InputFile {
    purpose: Input,
    path: PathBuf,
}

struct OutputFile {
    flag: &'static str,
    path: PathBuf,
}

/// The files that one command reads and writes. Each group of flags lists its own.
#[derive(Default)]
pub struct Files {
    inputs: Vec<InputFile>,
    outputs: Vec<OutputFile>,
}

impl Files {
    pub fn has_outputs(&self) -> bool {
        !self.outputs.is_empty()
    }

    /// Lists inputs. `paths` is often an `Option`.
    pub fn read(&mut self, purpose: Input, paths: impl IntoIterator<Item = impl Into<PathBuf>>) {
        for path in paths {
            let path = path.into();
            self.inputs.push(InputFile { purpose, path });
        }
    }

    /// Lists the edge list of a topology, if its name has the form `file:PATH`.
    pub fn read_topology(&mut self, name: &str) {
        self.read(Input::Topology, Topology::file_in(name));
    }

    /// Lists a fabric's file, unless it is a built-in fabric.
    pub fn read_fabric(&mut self, name: &str) {
        if !is_built_in(name) {
            self.read(Input::Fabric, [name]);
        }
    }

    /// Lists the outputs of a flag. `paths` is often an `Option`.
    pub fn write(
        &mut self,
        flag: &'static str,
        paths: impl IntoIterator<Item = impl Into<PathBuf>>,
    ) {
        for path in paths {
            let path = path.into();
            self.outputs.push(OutputFile { flag, path });
        }
    }

    pub fn is_output(&self, path: &Path) -> bool {
        let mut outputs = self.outputs.iter();
        outputs.any(|output| would_replace(&output.path, path))
    }

    /// Refuses an output that would replace an input or another flag's output. Two `--out` may
    /// share an archive, so it is `Outputs::new` that compares those.
    pub fn check(&self) -> Result<(), Diagnostic> {
        for (position, output) in self.outputs.iter().enumerate() {
            for input in &self.inputs {
                output.check_keeps(input.purpose, &input.path)?;
            }
            for earlier in &self.outputs[..position] {
                if earlier.flag != output.flag && would_replace(&output.path, &earlier.path) {
                    return Err(duplicate_output(earlier, output));
                }
            }
        }
        Ok(())
    }

    /// Refuses an output that would replace one of a program's source files. These are known only
    /// once the program has been read.
    pub fn check_keeps_sources(&self, sources: &Sources) -> Result<(), Diagnostic> {
        for output in &self.outputs {
            // A configuration or a snapshot may name files that are not on this machine.
            for source in sources.names().map(Path::new).filter(|path| path.exists()) {
                output.check_keeps(Input::Program, source)?;
            }
        }
        Ok(())
    }
}

impl OutputFile {
    fn check_keeps(&self, purpose: Input, input: &Path) -> Result<(), Diagnostic> {
        let flag = self.flag;
        if purpose.updated_by() == Some(flag) || !would_replace(&self.path, input) {
            return Ok(());
        }
        let noun = purpose.noun();
        let message = format!("`{flag}` would replace {noun} `{}`", input.display());
        Err(Diagnostic::error("cannot-write", message).help(format!("give `{flag}` another name")))
    }
}

fn duplicate_output(first: &OutputFile, second: &OutputFile) -> Diagnostic {
    let message = format!(
        "both `{}` and `{}` would write to `{}`",
        first.flag,
        second.flag,
        first.path.display()
    );
    let mut error = Diagnostic::error("duplicate-output", message);
    if first.path != second.path {
        error = error.help(format!("`{}` is the same file", second.path.display()));
    }
    error.help("give each its own file")
}
