//! The way from source text to IR.
//!
//! Both functions recurse as deep as the program nests, within the front end's limits, and so need the
//! driver's large stack. They add diagnostics in source order.

use std::path::{Path, PathBuf};

use crate::base::source::{Diagnostic, Sources, nearest};
use crate::base::value::{Data, Parameter, ParameterType, Signature};
use crate::front::check::{self, Checked, Def, DefKind};
use crate::front::elaborate::{self, Constants};
use crate::io::data;
use crate::ir;

/// More than this many errors, or warnings, would only bury the first ones.
const MAX_SHOWN: usize = 200;

#[derive(Clone, Debug, Default)]
pub struct FrontOptions {
    /// The function to start from, if not `main`.
    pub entry: Option<String>,
    /// Names of scalar constants, with the text of the values that replace theirs.
    pub constants: Vec<(String, String)>,
}

/// A program's own file.
#[derive(Clone, Debug)]
pub struct RootFile {
    pub name: String,
    pub text: String,
    /// Where imports are read from. Without it, only `std` can be imported.
    pub folder: Option<PathBuf>,
}

impl RootFile {
    pub fn read(path: impl AsRef<Path>) -> Result<RootFile, Diagnostic> {
        let path = path.as_ref();
        let folder = path.parent().map(Path::to_owned);
        Ok(RootFile {
            name: path.display().to_string(),
            text: check::read_source(path)?,
            folder,
        })
    }
}

/// Whether the program has no errors. It needs no entry function, unless the options name one.
pub fn check(
    program: &RootFile,
    options: &FrontOptions,
    sources: &mut Sources,
    diagnostics: &mut Vec<Diagnostic>,
) -> bool {
    let mut found = Vec::new();
    translate(
        program,
        options,
        options.entry.is_some(),
        sources,
        &mut found,
    );
    report(found, diagnostics)
}

/// Gives `None` exactly when it has added an error.
pub fn kernel(
    program: &RootFile,
    options: &FrontOptions,
    sources: &mut Sources,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<ir::Kernel> {
    let mut found = Vec::new();
    let kernel = translate(program, options, true, sources, &mut found);
    report(found, diagnostics).then_some(kernel).flatten()
}

fn translate(
    program: &RootFile,
    options: &FrontOptions,
    needs_entry: bool,
    sources: &mut Sources,
    found: &mut Vec<Diagnostic>,
) -> Option<ir::Kernel> {
    let (ast, modules) = check::load(
        &program.name,
        &program.text,
        program.folder.as_deref(),
        sources,
        found,
    )?;
    // After a syntax error, what seems to be missing may be in the text that could not be read.
    let is_whole = found.is_empty();
    let name = options.entry.as_deref().unwrap_or("main");
    let mut checked = check::check(&ast, &modules, sources, name, found);

    let wants_entry = (needs_entry && is_whole) || checked.find(name).is_some();
    let entry = wants_entry.then(|| {
        checked
            .entry(name)
            .map_err(|mut problems| found.append(&mut problems))
            .ok()
    });

    let (overrides, problems): (Vec<_>, Vec<_>) = options
        .constants
        .iter()
        .map(|(name, text)| overridden(&checked, name, text))
        .partition(Result::is_ok);
    if !problems.is_empty() {
        found.extend(
            problems
                .into_iter()
                .filter_map(Result::err)
                .filter(|_| is_whole),
        );
        return None;
    }
    let mut constants: Constants = overrides.into_iter().flatten().collect();
    elaborate::evaluate_constants(&checked, &mut constants, found);
    if found.iter().any(Diagnostic::is_error) {
        return None;
    }
    elaborate::kernel(&checked, &constants, entry???)
        .map_err(|limit| found.push(limit))
        .ok()
}

fn overridden(checked: &Checked, name: &str, text: &str) -> Result<(Def, Data), Diagnostic> {
    let invalid = |problem: &str| {
        Diagnostic::error(
            "invalid-override",
            format!("`--const {name}={text}`: {problem}"),
        )
    };
    let constants = || {
        checked
            .root_definitions()
            .filter(|(_, definition)| matches!(definition.kind, DefKind::Constant(..)))
    };
    let Some((def, definition)) =
        constants().find(|(_, definition)| &*definition.name.text == name)
    else {
        let names: Vec<&str> = constants()
            .map(|(_, definition)| &*definition.name.text)
            .collect();
        return Err(invalid(&format!("the file has no constant `{name}`")).help(
            match nearest(name, names.clone()) {
                Some(meant) => format!("did you mean `{meant}`?"),
                None if names.is_empty() => format!("declare it, as in `const {name}: i64 = 1;`"),
                None => format!(
                    "its constants include `{}`",
                    names[..names.len().min(12)].join("`, `")
                ),
            },
        ));
    };
    let declared = |diagnostic: Diagnostic| diagnostic.label(definition.name.span, "declared here");
    let ty = checked.types.as_scalar(definition.signature.result);
    let ty = ty.ok_or_else(|| declared(invalid("only a scalar constant can be overridden")))?;
    // The value is read exactly as an argument of that type is.
    let parameters = vec![Parameter {
        name: name.into(),
        ty: ParameterType::Scalar(ty),
    }];
    let (signature, mut problems) = (
        Signature {
            parameters,
            ..Signature::default()
        },
        Vec::new(),
    );
    let Some(mut values) = data::bind(
        &signature,
        &[(name.into(), text.into())],
        None,
        &mut problems,
    ) else {
        let helps = problems
            .into_iter()
            .map(|problem| problem.message)
            .collect();
        return Err(declared(Diagnostic {
            helps,
            ..invalid(&format!("this is not a value of the type `{ty}`"))
        }));
    };
    Ok((def, values.remove(0)))
}

/// Passes diagnostics on in source order, each once, and tells whether none is an error.
fn report(mut found: Vec<Diagnostic>, diagnostics: &mut Vec<Diagnostic>) -> bool {
    found.sort_by_key(|diagnostic| (diagnostic.span().is_none(), diagnostic.span()));
    found.dedup();
    let (mut errors, mut warnings) = (0, 0);
    for diagnostic in found {
        let count = if diagnostic.is_error() {
            &mut errors
        } else {
            &mut warnings
        };
        *count += 1;
        diagnostics.extend((*count <= MAX_SHOWN).then_some(diagnostic));
    }
    if errors > MAX_SHOWN {
        diagnostics.push(Diagnostic::error(
            "too-many-errors",
            format!("{} more errors are not shown", errors - MAX_SHOWN),
        ));
    }
    errors == 0
}
