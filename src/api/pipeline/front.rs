//! Runs the front end: loads a program's modules, checks them, and elaborates the entry to IR.
//! A file whose name ends in `.c` goes to the front end for C instead.
//!
//! [`check()`] and [`kernel`] recurse as deep as the program nests, so they need a large stack.
//! Both add their diagnostics in source order.

use std::path::{Path, PathBuf};

use crate::base::source::{Diagnostic, Sources, nearest};
use crate::base::value::{Data, Parameter, ParameterType, ScalarType, Signature};
use crate::front::c;
use crate::front::check::{self, Checked, Def, DefKind, Imports};
use crate::front::elaborate::{self, Constants};
use crate::io::data;
use crate::ir;
use crate::machine::graph::text;

/// More errors than this, or more warnings, would only bury the first ones.
const MAX_SHOWN: usize = 200;

/// How many of a file's constants a help message lists.
const MAX_CONSTANTS_LISTED: usize = 12;

#[derive(Clone, Debug, Default)]
pub struct FrontOptions {
    /// The function to start from, if not `main`.
    pub entry: Option<String>,
    /// Names of scalar constants, each with the text of the value that replaces its own. If a
    /// name is given twice, the last value counts.
    pub constants: Vec<(String, String)>,
    pub c: c::Options,
}

impl FrontOptions {
    fn entry_name(&self) -> &str {
        self.entry.as_deref().unwrap_or("main")
    }

    /// Refuses an option that is for the other language.
    fn check_applies_to(&self, root: &RootFile) -> Result<(), Diagnostic> {
        let name = &root.name;
        if root.is_c() {
            let Some((constant, value)) = self.constants.first() else {
                return Ok(());
            };
            let message = format!("`--const` is for `.csa` programs, and `{name}` is C");
            return Err(Diagnostic::error("wrong-language", message)
                .help(format!("define a macro, with `-D {constant}={value}`")));
        }
        let (flag, help) = if !self.c.macros.is_empty() {
            ("-D", "override a constant with `--const NAME=VALUE`")
        } else if !self.c.include_folders.is_empty() {
            ("-I", "`use` finds a module in the folder of the program")
        } else if !self.c.other_files.is_empty() {
            ("--with", "import a module with `use`")
        } else {
            return Ok(());
        };
        let message = format!("`{flag}` is for C, and the name `{name}` does not end in `.c`");
        Err(Diagnostic::error("wrong-language", message).help(help))
    }
}

/// The file that the user names, as opposed to those that it imports.
#[derive(Clone, Debug)]
pub struct RootFile {
    pub name: String,
    pub text: String,
    /// Where imports are read from. If this is `None`, only `std` can be imported.
    pub folder: Option<PathBuf>,
}

impl RootFile {
    pub fn read(path: impl AsRef<Path>) -> Result<RootFile, Diagnostic> {
        let path = path.as_ref();
        let text = if is_c(path) {
            c::read_text(path)?
        } else {
            check::read_source(path)?
        };
        Ok(RootFile {
            name: path.display().to_string(),
            text,
            folder: path.parent().map(Path::to_owned),
        })
    }

    pub fn in_memory(source: &str) -> RootFile {
        RootFile {
            name: "main.csa".to_owned(),
            text: source.to_owned(),
            folder: None,
        }
    }

    fn imports(&self) -> Imports<'_> {
        Imports::Folder(self.folder.as_deref())
    }

    pub fn is_graph(&self) -> bool {
        is_graph(Path::new(&self.name))
    }

    fn is_c(&self) -> bool {
        is_c(Path::new(&self.name))
    }
}

/// Returns whether a file's name says that it holds C.
pub fn is_c(path: &Path) -> bool {
    path.extension()
        .is_some_and(|it| it.eq_ignore_ascii_case("c"))
}

/// Returns whether a file's name says that it holds a dataflow graph, and not source.
pub fn is_graph(path: &Path) -> bool {
    path.to_string_lossy().to_lowercase().ends_with(".dfg")
}

/// Finds the errors and warnings of a program or a graph. A program needs no entry function,
/// unless the options name one. The options do not apply to a graph.
pub fn check(
    root: &RootFile,
    options: &FrontOptions,
    sources: &mut Sources,
    diagnostics: &mut Vec<Diagnostic>,
) {
    check_with_imports(root, root.imports(), options, sources, diagnostics);
}

/// Like [`check()`], but `imports` says where the imported files are.
pub fn check_with_imports(
    root: &RootFile,
    imports: Imports,
    options: &FrontOptions,
    sources: &mut Sources,
    diagnostics: &mut Vec<Diagnostic>,
) {
    if root.is_graph() {
        let file = sources.add(&root.name, &root.text);
        diagnostics.extend(text::parse(file, sources).err().unwrap_or_default());
        return;
    }
    let entry = match options.entry {
        Some(_) => Entry::Required,
        None => Entry::Optional,
    };
    let mut found = Vec::new();
    translate(root, imports, options, entry, sources, &mut found);
    report(found, diagnostics);
}

/// Returns the IR of a program. The result is `None` exactly when an error has been added.
pub fn kernel(
    root: &RootFile,
    options: &FrontOptions,
    sources: &mut Sources,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<ir::Kernel> {
    let mut found = Vec::new();
    let kernel = translate(
        root,
        root.imports(),
        options,
        Entry::Required,
        sources,
        &mut found,
    );
    let has_errors = found.iter().any(Diagnostic::is_error);
    report(found, diagnostics);
    if has_errors { None } else { kernel }
}

/// Returns the IR of the program whose files a configuration holds, and reads no module from disk.
/// It is `None` if those files have an error, or if the library has changed since.
pub fn stored_kernel(stored: &Sources, options: &FrontOptions) -> Option<ir::Kernel> {
    let name = stored.names().next()?;
    let root = RootFile {
        name: name.to_owned(),
        text: stored.text(stored.find(name)?).to_owned(),
        folder: None,
    };
    if root.is_c() {
        let units = c::read_stored(stored)?;
        return c::kernel(&units, options.entry_name(), &mut Vec::new());
    }
    let imports = Imports::Stored(stored);
    let mut sources = Sources::default();
    let mut found = Vec::new();
    let kernel = translate(
        &root,
        imports,
        options,
        Entry::Required,
        &mut sources,
        &mut found,
    );
    kernel.filter(|_| sources == *stored)
}

/// Whether it is an error that the entry function is missing.
#[derive(PartialEq)]
enum Entry {
    Required,
    Optional,
}

/// Runs as many stages as the errors allow, so that one run reports all independent mistakes.
fn translate(
    root: &RootFile,
    imports: Imports,
    options: &FrontOptions,
    entry: Entry,
    sources: &mut Sources,
    found: &mut Vec<Diagnostic>,
) -> Option<ir::Kernel> {
    if let Err(error) = options.check_applies_to(root) {
        found.push(error);
        return None;
    }
    if root.is_c() {
        return translate_c(root, options, entry, sources, found);
    }
    let (ast, modules) = check::load(&root.name, &root.text, imports, sources, found)?;
    // After a syntax error, a name that seems to be missing may be in the text that did not parse.
    // So a missing entry or constant is reported only if all the text has parsed. Loading adds
    // no warnings, so anything found so far is an error.
    let has_parsed = found.is_empty();
    let entry_name = options.entry_name();
    let mut checked = check::check(&ast, &modules, sources, entry_name, found);

    let mut entry_function = None;
    if (entry == Entry::Required && has_parsed) || checked.find(entry_name).is_some() {
        match checked.entry(entry_name) {
            Ok(function) => entry_function = function,
            Err(errors) => found.extend(errors),
        }
    }

    let mut constants = match override_constants(&checked, &options.constants) {
        Ok(constants) => constants,
        Err(errors) => {
            if has_parsed {
                found.extend(errors);
            }
            return None;
        }
    };
    elaborate::evaluate_constants(&checked, &mut constants, found);
    if found.iter().any(Diagnostic::is_error) {
        return None;
    }
    // There are no errors, so the entry is `None` only if it is optional and absent.
    match elaborate::kernel(&checked, &constants, entry_function?) {
        Ok(kernel) => Some(kernel),
        Err(error) => {
            found.push(error);
            None
        }
    }
}

fn translate_c(
    root: &RootFile,
    options: &FrontOptions,
    entry: Entry,
    sources: &mut Sources,
    found: &mut Vec<Diagnostic>,
) -> Option<ir::Kernel> {
    let folder = root.folder.as_deref();
    let units = c::read(&root.name, &root.text, folder, &options.c, sources, found)?;
    match entry {
        Entry::Required => c::kernel(&units, options.entry_name(), found),
        Entry::Optional => {
            c::check(&units, found);
            None
        }
    }
}

/// Returns the values that `--const` gives, or an error for each one that is wrong.
fn override_constants(
    checked: &Checked,
    overrides: &[(String, String)],
) -> Result<Constants, Vec<Diagnostic>> {
    let mut values = Vec::new();
    let mut errors = Vec::new();
    for (name, text) in overrides {
        match override_constant(checked, name, text) {
            Ok(value) => values.push(value),
            Err(error) => errors.push(error),
        }
    }
    if errors.is_empty() {
        Ok(values.into_iter().collect())
    } else {
        Err(errors)
    }
}

/// Finds the constant `name` in the root file, and reads `text` as a value of its type.
fn override_constant(checked: &Checked, name: &str, text: &str) -> Result<(Def, Data), Diagnostic> {
    let invalid = |problem: &str| {
        let message = format!("`--const {name}={text}`: {problem}");
        Diagnostic::error("invalid-override", message)
    };
    let constants: Vec<_> = checked
        .root_definitions()
        .filter(|(_, definition)| matches!(definition.kind, DefKind::Constant(..)))
        .collect();
    let names: Vec<&str> = constants
        .iter()
        .map(|(_, definition)| &*definition.name.text)
        .collect();
    let Some(position) = names.iter().position(|&known| known == name) else {
        let error = invalid(&format!("the file has no constant `{name}`"));
        return Err(error.help(suggest_constant(name, &names)));
    };

    let (def, definition) = constants[position];
    let at_declaration = |problem| invalid(problem).label(definition.name.span, "declared here");
    let Some(ty) = checked.types.as_scalar(definition.signature.result) else {
        return Err(at_declaration("only a scalar constant can be overridden"));
    };
    match read_as_argument(name, ty, text) {
        Ok(value) => Ok((def, value)),
        Err(problems) => {
            let problem = format!("this is not a value of the type `{ty}`");
            let mut error = at_declaration(&problem);
            error.helps = problems.into_iter().map(|why| why.message).collect();
            Err(error)
        }
    }
}

fn suggest_constant(name: &str, names: &[&str]) -> String {
    if let Some(meant) = nearest(name, names.iter().copied()) {
        format!("did you mean `{meant}`?")
    } else if names.is_empty() {
        format!("declare it, as in `const {name}: i64 = 1;`")
    } else {
        let listed = &names[..names.len().min(MAX_CONSTANTS_LISTED)];
        format!("its constants include `{}`", listed.join("`, `"))
    }
}

/// Reads a value as the argument of a function with one parameter, so that constants and arguments
/// are written in exactly the same way.
fn read_as_argument(name: &str, ty: ScalarType, text: &str) -> Result<Data, Vec<Diagnostic>> {
    let parameter = Parameter {
        name: name.into(),
        ty: ParameterType::Scalar(ty),
    };
    let signature = Signature {
        parameters: vec![parameter],
        ..Signature::default()
    };
    let named = [(name.to_owned(), text.to_owned())];
    let mut problems = Vec::new();
    match data::bind(&signature, &named, None, &mut problems) {
        Some(mut values) => Ok(values.remove(0)),
        None => Err(problems),
    }
}

/// Adds `found` to `diagnostics` in source order, and drops any that repeats the one before it.
/// It adds at most [`MAX_SHOWN`] errors and as many warnings, and counts those left out.
fn report(mut found: Vec<Diagnostic>, diagnostics: &mut Vec<Diagnostic>) {
    found.sort_by_key(|diagnostic| (diagnostic.span().is_none(), diagnostic.span()));
    found.dedup();
    let mut errors = 0;
    let mut warnings = 0;
    for diagnostic in found {
        let count = if diagnostic.is_error() {
            &mut errors
        } else {
            &mut warnings
        };
        *count += 1;
        if *count <= MAX_SHOWN {
            diagnostics.push(diagnostic);
        }
    }
    if errors > MAX_SHOWN {
        let message = format!("{} more errors are not shown", errors - MAX_SHOWN);
        diagnostics.push(Diagnostic::error("too-many-errors", message));
    }
    if warnings > MAX_SHOWN {
        let message = format!("{} more warnings are not shown", warnings - MAX_SHOWN);
        diagnostics.push(Diagnostic::warning("too-many-warnings", message));
    }
}
