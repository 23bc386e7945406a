//! Finds, reads and parses the modules that a program imports.
//!
//! Invariant: a file is one module however it is reached, and the imports that are recorded form no cycle.

use std::io::Read;
use std::path::{Path, PathBuf};

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

use super::library;
use crate::base::source::{Diagnostic, Sources, nearest};
use crate::front::syntax::ast::{Ast, Item, Name};
use crate::front::syntax::{self, Parsed};

const MAX_SOURCE_BYTES: usize = 8 << 20;
const MAX_IMPORT_DEPTH: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default)]
pub struct Module(u32);
entity_impl!(Module, "module");

impl Module {
    /// The file that was given.
    pub const ROOT: Module = Module(0);
}

pub type Modules = PrimaryMap<Module, Loaded>;

#[derive(Default)]
pub struct Loaded {
    pub parsed: Parsed,
    /// The module of each `use`, in order. `None` has been reported.
    pub imports: Vec<Option<Module>>,
    pub in_library: bool,
}

pub fn read_source(path: &Path) -> Result<String, Diagnostic> {
    let (name, mut bytes) = (path.display(), Vec::new());
    std::fs::File::open(path)
        .and_then(|file| {
            file.take(MAX_SOURCE_BYTES as u64 + 1)
                .read_to_end(&mut bytes)
        })
        .map_err(|error| {
            Diagnostic::error("cannot-read", format!("`{name}` cannot be read: {error}"))
        })?;
    if bytes.len() > MAX_SOURCE_BYTES {
        return Err(too_large(&name.to_string()));
    }
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid.iter().filter(|&&byte| byte == b'\n').count() + 1;
        Diagnostic::error(
            "not-utf8",
            format!("`{name}` is not UTF-8 text: line {line} has a byte that is no character"),
        )
        .help("if it is a program, save it with the encoding UTF-8")
    })
}

fn too_large(name: &str) -> Diagnostic {
    Diagnostic::error(
        "source-limit",
        format!(
            "`{name}` is larger than the limit of {} MiB",
            MAX_SOURCE_BYTES >> 20
        ),
    )
    .help("pass large tables to the program as arguments")
}

/// Gives `None` if the given file is too far from a program to check. Imports are read from `folder`.
pub fn load(
    name: &str,
    text: &str,
    folder: Option<&Path>,
    sources: &mut Sources,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<(Ast, Modules)> {
    let mut loader = Loader {
        sources,
        diagnostics,
        ast: Ast::default(),
        modules: Modules::new(),
        known: FxHashMap::default(),
        open: Vec::new(),
    };
    let path = folder
        .zip(Path::new(name).file_name())
        .map(|(folder, file)| folder.join(file));
    let identity = path.as_deref().map_or(Identity::Text, Identity::of);
    loader.module(identity, name, text, folder)?;
    Some((loader.ast, loader.modules))
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Identity {
    /// A program that is in no file.
    Text,
    File(PathBuf),
    Library(String),
}

impl Identity {
    fn of(path: &Path) -> Identity {
        Identity::File(path.canonicalize().unwrap_or_else(|_| path.to_owned()))
    }
}

struct Loader<'a> {
    sources: &'a mut Sources,
    diagnostics: &'a mut Vec<Diagnostic>,
    ast: Ast,
    modules: Modules,
    known: FxHashMap<Identity, Option<Module>>,
    /// The chain of imports that led here, with the files' names.
    open: Vec<(Identity, String)>,
}

impl Loader<'_> {
    fn module(
        &mut self,
        identity: Identity,
        name: &str,
        text: &str,
        folder: Option<&Path>,
    ) -> Option<Module> {
        self.known.insert(identity.clone(), None);
        if text.len() > MAX_SOURCE_BYTES {
            self.diagnostics.push(too_large(name));
            return None;
        }
        let file = self.sources.add(name, text);
        let parsed = syntax::parse(
            file,
            self.sources.text(file),
            &mut self.ast,
            self.diagnostics,
        )?;
        let module = self.modules.push(Loaded::default());
        self.open.push((identity.clone(), name.to_owned()));
        let mut imports = Vec::new();
        for item in &parsed.items {
            let Item::Use(import) = item else { continue };
            let place = import.path_span();
            imports.push(
                self.import(&import.path, &import.names, folder)
                    .unwrap_or_else(|problem| {
                        self.diagnostics.push(problem.label(place, "imported here"));
                        None
                    }),
            );
        }
        self.open.pop();
        self.modules[module] = Loaded {
            parsed,
            imports,
            in_library: matches!(identity, Identity::Library(_)),
        };
        self.known.insert(identity, Some(module));
        Some(module)
    }

    fn import(
        &mut self,
        path: &[Name],
        names: &[Name],
        folder: Option<&Path>,
    ) -> Result<Option<Module>, Diagnostic> {
        let segments: Vec<&str> = path.iter().map(|segment| &*segment.text).collect();
        let missing = Diagnostic::error(
            "missing-module",
            format!("there is no module `{}`", segments.join("::")),
        );
        if let ["std", rest @ ..] = &segments[..] {
            let module = rest.join("::");
            let text =
                library::text(&module).ok_or_else(|| missing.help(library_hint(&module, names)))?;
            let identity = Identity::Library(module.clone());
            return self.visit(identity, &format!("std/{module}.csa"), None, || {
                Ok(text.to_owned())
            });
        }
        let Some(folder) = folder else {
            return Err(
                missing.help("this program is not in a file, so it can import only from `std`")
            );
        };
        let file = folder
            .join(segments.iter().collect::<PathBuf>())
            .with_extension("csa");
        if !file.is_file() {
            let missing = missing.help(format!("it would be the file `{}`", file.display()));
            return Err(match library::text(segments[0]) {
                Some(_) => missing.help(format!(
                    "the standard library's module is `std::{}`",
                    segments[0]
                )),
                None => missing,
            });
        }
        self.visit(
            Identity::of(&file),
            &file.display().to_string(),
            file.parent(),
            || read_source(&file),
        )
    }

    fn visit(
        &mut self,
        identity: Identity,
        name: &str,
        folder: Option<&Path>,
        read: impl FnOnce() -> Result<String, Diagnostic>,
    ) -> Result<Option<Module>, Diagnostic> {
        if let Some(first) = self.open.iter().position(|(open, _)| *open == identity) {
            let chain: Vec<_> = self.open[first..]
                .iter()
                .map(|(_, name)| format!("`{name}`"))
                .collect();
            let message = format!("imports form a cycle: {} → {}", chain.join(" → "), chain[0]);
            Err(Diagnostic::error("import-cycle", message)
                .help("move what the files share into a file of its own"))
        } else if let Some(&module) = self.known.get(&identity) {
            Ok(module)
        } else if self.open.len() > MAX_IMPORT_DEPTH {
            Err(Diagnostic::error(
                "nesting-limit",
                format!("imports are nested more than {MAX_IMPORT_DEPTH} deep"),
            ))
        } else {
            Ok(self.module(identity, name, &read()?, folder))
        }
    }
}

fn library_hint(module: &str, names: &[Name]) -> String {
    let modules = || library::MODULES.iter().map(|&(name, _)| name);
    match (nearest(module, modules()), names) {
        (Some(meant), _) => format!("did you mean `std::{meant}`?"),
        (None, [name]) if module.is_empty() && library::text(&name.text).is_some() => {
            format!("`use` imports items, not modules: `use std::{name}::{{…}};`")
        }
        _ => format!(
            "the standard library has `std::{}`",
            modules().collect::<Vec<_>>().join("`, `std::")
        ),
    }
}
