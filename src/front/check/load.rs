//! Finds, reads and parses the modules that a program imports, depth first.
//!
//! Invariant: a file is one module however it is reached, and the recorded imports form no cycle.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

use super::library;
use crate::base::source::{self, Diagnostic, Sources, nearest};
use crate::front::syntax::ast::{Ast, Declaration, Item, Name, Use};
use crate::front::syntax::{self, MAX_SOURCE_BYTES, Parsed, too_large};

const MAX_IMPORT_DEPTH: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default)]
pub struct Module(u32);
entity_impl!(Module, "module");

impl Module {
    /// The file that the user named.
    pub const ROOT: Module = Module(0);
}

pub type Modules = PrimaryMap<Module, LoadedModule>;

#[derive(Default)]
pub struct LoadedModule {
    /// It is `None` only while the module is being loaded.
    pub file: Option<source::File>,
    pub parsed: Parsed,
    /// The module of each `use`, in order. It is `None` if an error about it has been reported.
    pub imports: Vec<Option<Module>>,
    pub in_library: bool,
    /// It is `std::math`, or one of its internal modules.
    pub is_math: bool,
}

impl LoadedModule {
    pub fn uses(&self) -> impl Iterator<Item = &Use> {
        self.parsed.items.iter().filter_map(|item| match item {
            Item::Use(import) => Some(import),
            Item::Declaration(_) => None,
        })
    }

    pub fn declarations(&self) -> impl Iterator<Item = &Declaration> {
        self.parsed.items.iter().filter_map(|item| match item {
            Item::Declaration(declaration) => Some(declaration),
            Item::Use(_) => None,
        })
    }
}

/// Reads a source file, unless it is too large.
pub fn read_source_bytes(path: &Path) -> Result<Vec<u8>, Diagnostic> {
    let name = path.display().to_string();
    let unreadable =
        |error| Diagnostic::error("cannot-read", format!("`{name}` cannot be read: {error}"));
    let file = File::open(path).map_err(unreadable)?;
    // The file may be a device that never ends, so reading stops one byte past the limit.
    let mut limited = file.take(MAX_SOURCE_BYTES as u64 + 1);
    let mut bytes = Vec::new();
    limited.read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.len() > MAX_SOURCE_BYTES {
        return Err(too_large(&format!("`{name}`")));
    }
    Ok(bytes)
}

/// Reads a source file, which must be UTF-8.
pub fn read_source(path: &Path) -> Result<String, Diagnostic> {
    let name = path.display();
    String::from_utf8(read_source_bytes(path)?).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid.iter().filter(|&&byte| byte == b'\n').count() + 1;
        let message =
            format!("`{name}` is not UTF-8 text: line {line} has a byte that is no character");
        Diagnostic::error("not-utf8", message)
            .help("if it is a program, save it with the encoding UTF-8")
    })
}

/// Gives the text that an editor holds for a file, if it holds any. It is asked about every file
/// that is imported, whether or not that file exists.
pub type EditedText<'a> = &'a dyn Fn(&Path) -> Option<String>;

/// Where the modules are that a program imports from files.
#[derive(Clone, Copy)]
pub enum Imports<'a> {
    /// On disk, starting from this folder. With `None`, only the library can be imported.
    Folder(Option<&'a Path>),
    /// Like `Folder`, but an editor's text takes the place of what is on disk.
    Edited(Option<&'a Path>, EditedText<'a>),
    /// Among the sources of an earlier compilation, under the names that they had then.
    Stored(&'a Sources),
}

/// Parses the root module, and every module that it imports from files or from the library.
/// Returns `None` if the root module is too large, or has too many syntax errors, to be checked.
pub fn load(
    name: &str,
    text: &str,
    imports: Imports,
    sources: &mut Sources,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<(Ast, Modules)> {
    let (folder, stored) = match imports {
        Imports::Folder(folder) | Imports::Edited(folder, _) => (folder, None),
        Imports::Stored(stored) => (Path::new(name).parent(), Some(stored)),
    };
    let mut loader = Loader {
        imports,
        sources,
        diagnostics,
        ast: Ast::default(),
        modules: Modules::new(),
        visited: FxHashMap::default(),
        in_progress: Vec::new(),
    };
    let identity = match (folder, Path::new(name).file_name()) {
        _ if stored.is_some() => Identity::File(name.into()),
        (Some(folder), Some(file)) => Identity::of_file(&folder.join(file)),
        _ => Identity::Text,
    };
    let root = Location {
        identity,
        name: name.to_owned(),
        folder: folder.map(Path::to_owned),
    };
    loader.load_module(&root, text)?;
    Some((loader.ast, loader.modules))
}

/// Two imports are of the same module if their identities are equal.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Identity {
    /// A program that is in no file.
    Text,
    File(PathBuf),
    Library(String),
}

impl Identity {
    fn of_file(path: &Path) -> Identity {
        Identity::File(path.canonicalize().unwrap_or_else(|_| path.to_owned()))
    }
}

#[derive(Clone)]
struct Location {
    identity: Identity,
    /// The name of the file in messages.
    name: String,
    /// The folder in which the module's own imports are looked for.
    folder: Option<PathBuf>,
}

struct Loader<'a> {
    imports: Imports<'a>,
    sources: &'a mut Sources,
    diagnostics: &'a mut Vec<Diagnostic>,
    ast: Ast,
    modules: Modules,
    /// A module that failed to load is here as `None`, so that it is reported once.
    visited: FxHashMap<Identity, Option<Module>>,
    /// The chain of imports from the root to the module that is being loaded.
    in_progress: Vec<Location>,
}

/// `Ok(None)` is a module whose errors have been reported. `Err` is an error in the `use` itself.
type Imported = Result<Option<Module>, Diagnostic>;

impl Loader<'_> {
    fn load_module(&mut self, location: &Location, text: &str) -> Option<Module> {
        self.visited.insert(location.identity.clone(), None);
        if text.len() > MAX_SOURCE_BYTES {
            let subject = format!("`{}`", location.name);
            self.diagnostics.push(too_large(&subject));
            return None;
        }
        let file = self.sources.add(&location.name, text);
        let text = self.sources.text(file);
        let mut loaded = LoadedModule {
            file: Some(file),
            parsed: syntax::parse(file, text, &mut self.ast, self.diagnostics)?,
            imports: Vec::new(),
            in_library: matches!(location.identity, Identity::Library(_)),
            is_math: matches!(&location.identity, Identity::Library(it) if it.starts_with("math")),
        };

        // A module takes its index before its imports do, which makes the root module number 0.
        let module = self.modules.push(LoadedModule::default());
        self.in_progress.push(location.clone());
        let folder = location.folder.as_deref();
        loaded.imports = loaded.uses().map(|it| self.import(it, folder)).collect();
        self.in_progress.pop();

        self.modules[module] = loaded;
        self.visited.insert(location.identity.clone(), Some(module));
        Some(module)
    }

    fn import(&mut self, import: &Use, folder: Option<&Path>) -> Option<Module> {
        let imported = match &import.path_segments()[..] {
            ["std", rest @ ..] => self.import_from_library(import, &rest.join("::")),
            _ => self.import_from_file(import, folder),
        };
        imported.unwrap_or_else(|problem| {
            let problem = problem.label(import.path_span(), "imported here");
            self.diagnostics.push(problem);
            None
        })
    }

    fn import_from_library(&mut self, import: &Use, module: &str) -> Imported {
        let importer = self.in_progress.last().map(|location| &location.identity);
        let in_library = matches!(importer, Some(Identity::Library(_)));
        let internal = library::internal_text(module).filter(|_| in_library);
        let Some(text) = library::text(module).or(internal) else {
            return Err(missing_module(import).help(library_help(module, &import.names)));
        };
        let location = Location {
            identity: Identity::Library(module.to_owned()),
            name: library::file_name(module),
            folder: None,
        };
        self.load_once(&location, || Ok(text.to_owned()))
    }

    fn import_from_file(&mut self, import: &Use, folder: Option<&Path>) -> Imported {
        let Some(folder) = folder else {
            let help = "this program is not in a file, so it can import only from `std`";
            return Err(missing_module(import).help(help));
        };
        let segments = import.path_segments();
        let relative: PathBuf = segments.iter().collect();
        let path = folder.join(relative).with_extension("csa");
        let name = path.display().to_string();
        let folder = path.parent().map(Path::to_owned);
        if let Imports::Stored(stored) = self.imports {
            let file = stored.find(&name).ok_or_else(|| missing_module(import))?;
            let location = Location {
                identity: Identity::File(path),
                name,
                folder,
            };
            return self.load_once(&location, || Ok(stored.text(file).to_owned()));
        }
        let edited = match self.imports {
            Imports::Edited(_, text_of) => text_of(&path),
            _ => None,
        };
        if edited.is_none() && !path.is_file() {
            let mut problem = missing_module(import).help(format!("it would be the file `{name}`"));
            let first = segments[0];
            if library::text(first).is_some() {
                problem = problem.help(format!("the standard library's module is `std::{first}`"));
            }
            return Err(problem);
        }
        let location = Location {
            identity: Identity::of_file(&path),
            name,
            folder,
        };
        self.load_once(&location, || edited.map_or_else(|| read_source(&path), Ok))
    }

    /// Returns the module at `location`, and calls `read` only if it has not been loaded before.
    fn load_once(
        &mut self,
        location: &Location,
        read: impl FnOnce() -> Result<String, Diagnostic>,
    ) -> Imported {
        let is_same = |other: &Location| other.identity == location.identity;
        if let Some(start) = self.in_progress.iter().position(is_same) {
            return Err(import_cycle(&self.in_progress[start..]));
        }
        if let Some(&module) = self.visited.get(&location.identity) {
            return Ok(module);
        }
        if self.in_progress.len() > MAX_IMPORT_DEPTH {
            let message = format!("imports are nested more than {MAX_IMPORT_DEPTH} deep");
            return Err(Diagnostic::error("nesting-limit", message));
        }
        Ok(self.load_module(location, &read()?))
    }
}

fn missing_module(import: &Use) -> Diagnostic {
    let path = import.path_segments().join("::");
    Diagnostic::error("missing-module", format!("there is no module `{path}`"))
}

fn import_cycle(cycle: &[Location]) -> Diagnostic {
    let names: Vec<String> = cycle.iter().map(|it| format!("`{}`", it.name)).collect();
    let message = format!("imports form a cycle: {} → {}", names.join(" → "), names[0]);
    Diagnostic::error("import-cycle", message)
        .help("move what the files share into a file of its own")
}

/// Returns the help for `use std::module::{names};` when the library has no such module.
fn library_help(module: &str, names: &[Name]) -> String {
    let modules: Vec<&str> = library::MODULES.iter().map(|&(name, _)| name).collect();
    if let Some(meant) = nearest(module, modules.iter().copied()) {
        format!("did you mean `std::{meant}`?")
    } else if let [name] = names
        && module.is_empty()
        && library::text(&name.text).is_some()
    {
        format!("`use` imports items, not modules: `use std::{name}::{{…}};`")
    } else {
        let listed = modules.join("`, `std::");
        format!("the standard library has `std::{listed}`")
    }
}
