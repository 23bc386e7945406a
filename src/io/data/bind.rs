//! Gives each parameter of an entry function its argument.
//!
//! Invariant: on success the arguments agree with the signature in type, rank and every dimension, so the
//! evaluator and the host need not check them again.

use std::ops::Range;
use std::path::Path;

use super::files::{self, Files, Format};
use super::sizes::{Sizes, declaration, dimensions};
use super::{Wanted, allocate, describe_shape, generate, literal, offer, quote, quote_all, within};
use crate::base::source::Diagnostic;
use crate::base::value::parse::parse_scalar;
use crate::base::value::{
    Array, Data, MAX_DIMENSION, Parameter, ParameterType, Scalar, ScalarType, Signature,
};

const ARRAY_FORMS: &str = "give an array as `[1,2,3]`, `zeros:100`, `random:100` or `@FILE`";

/// Binds `NAME=VALUE` pairs and the members of an arguments file; the pairs win. The arguments come in
/// parameter order. Errors and warnings are added to `diagnostics`, and there is `None` only with an error.
pub fn bind(
    signature: &Signature,
    pairs: &[(String, String)],
    file: Option<&Path>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Vec<Data>> {
    let count = signature.parameters.len();
    let (given, named) = (vec![None; count], vec![false; count]);
    let mut binder = Binder {
        signature,
        files: Files::default(),
        given,
        named,
        diagnostics: Vec::new(),
    };
    for (name, value) in pairs {
        binder.give(name, None, |binder, position| {
            binder.read(value, Path::new(""), position)
        });
    }
    if let Some(path) = file
        && let Err(problem) = binder.give_file(path)
    {
        binder.diagnostics.push(files::in_file(path, problem));
    }
    let failed = binder.diagnostics.iter().any(Diagnostic::is_error);
    diagnostics.append(&mut binder.diagnostics);
    if failed {
        return None;
    }
    complete(signature, binder.given)
        .map_err(|problems| diagnostics.extend(problems))
        .ok()
}

/// Holds arguments that are already built, one for each parameter, against the signature.
pub fn check_arguments(signature: &Signature, arguments: &[Data]) -> Result<(), Vec<Diagnostic>> {
    if arguments.len() != signature.parameters.len() {
        let (name, wanted, given) = (&signature.name, signature.parameters.len(), arguments.len());
        let message = format!("`{name}` takes {wanted} argument(s), but is given {given}");
        return Err(vec![Diagnostic::error("wrong-argument-count", message)]);
    }
    let outlines = signature
        .parameters
        .iter()
        .zip(arguments)
        .map(|(parameter, argument)| {
            outline(argument, wanted(parameter))
                .map(Some)
                .map_err(|problem| in_argument(parameter, problem))
        });
    complete(signature, all(outlines)?).map(drop)
}

/// All the values, or else all the problems.
fn all<T>(
    outcomes: impl Iterator<Item = Result<T, Diagnostic>>,
) -> Result<Vec<T>, Vec<Diagnostic>> {
    let mut problems = Vec::new();
    let values = outcomes
        .filter_map(|outcome| outcome.map_err(|problem| problems.push(problem)).ok())
        .collect();
    if problems.is_empty() {
        Ok(values)
    } else {
        Err(problems)
    }
}

/// What sizes need of a sound argument: a scalar's value, or an array's shape without its elements.
fn outline(argument: &Data, wanted: Wanted) -> Result<Array, Diagnostic> {
    let refuse = |found: String| {
        Err(Diagnostic {
            code: "wrong-type",
            ..wanted.refuse(&found)
        })
    };
    let unsound = |why: String| Err(Diagnostic::error("bad-value", why));
    match argument {
        Data::Tuple(_) => refuse("a tuple".to_owned()),
        &Data::Scalar(Scalar { ty, .. }) if ty != wanted.element || wanted.rank != 0 => {
            refuse(format!("one `{ty}`"))
        }
        &Data::Scalar(Scalar { ty, word }) if ty.wrap(word) != word => {
            unsound(format!("{word:#x} is no `{ty}`"))
        }
        &Data::Scalar(Scalar { ty, word }) => Ok(Array::from_words(ty, Vec::new(), [word])),
        Data::Array(Array {
            element,
            shape,
            bytes,
        }) => {
            let size = shape.iter().fold(element.bytes() as u64, |size, &length| {
                size.saturating_mul(length)
            });
            if *element != wanted.element || shape.len() != wanted.rank || shape.is_empty() {
                refuse(format!("an array of `{element}` of rank {}", shape.len()))
            } else if size != bytes.len() as u64
                || shape.iter().any(|&length| length > MAX_DIMENSION)
            {
                unsound(format!(
                    "{} bytes are no array of {} `{element}`",
                    bytes.len(),
                    describe_shape(shape)
                ))
            } else if *element == ScalarType::Bool && bytes.iter().any(|&byte| byte > 1) {
                unsound("a `bool` is neither 0 nor 1".to_owned())
            } else {
                Ok(Array {
                    element: *element,
                    shape: shape.clone(),
                    bytes: Vec::new(),
                })
            }
        }
    }
}

fn wanted(parameter: &Parameter) -> Wanted {
    let (ParameterType::Scalar(element) | ParameterType::Array { element, .. }) = parameter.ty;
    Wanted {
        element,
        rank: dimensions(parameter).len(),
    }
}

fn in_argument(parameter: &Parameter, problem: Diagnostic) -> Diagnostic {
    within(format!("argument `{}`", parameter.name), problem)
}

struct Binder<'a> {
    signature: &'a Signature,
    files: Files,
    given: Vec<Option<Array>>,
    /// Which parameters have been named so far, whether or not their values were good.
    named: Vec<bool>,
    diagnostics: Vec<Diagnostic>,
}

impl Binder<'_> {
    /// `origin` is the arguments file, if the name is from there.
    fn give(
        &mut self,
        name: &str,
        origin: Option<&Path>,
        read: impl FnOnce(&mut Self, usize) -> Result<Array, Diagnostic>,
    ) {
        let (parameters, before) = (&self.signature.parameters, self.diagnostics.len());
        let position = parameters
            .iter()
            .position(|parameter| parameter.name == name);
        let outcome = match position {
            None => {
                let message = format!("`{}` has no parameter {}", self.signature.name, quote(name));
                let names: Vec<&str> = parameters
                    .iter()
                    .map(|parameter| parameter.name.as_str())
                    .collect();
                Err(offer(
                    Diagnostic::error("unknown-argument", message),
                    name,
                    "its parameters",
                    &names,
                ))
            }
            Some(position) if std::mem::replace(&mut self.named[position], true) => {
                Err(Diagnostic::error("duplicate-argument", "it is given twice")
                    .help("leave one out"))
            }
            Some(position) => read(self, position).map(|array| self.given[position] = Some(array)),
        };
        self.diagnostics.extend(outcome.err());
        for found in &mut self.diagnostics[before..] {
            if let Some(path) = origin {
                *found = files::in_file(path, found.clone());
            }
            if let Some(position) = position {
                *found = in_argument(&parameters[position], found.clone());
            }
        }
    }

    fn give_file(&mut self, path: &Path) -> Result<(), Diagnostic> {
        let parameters = &self.signature.parameters;
        let named = parameters
            .iter()
            .zip(&self.named)
            .filter(|(_, named)| **named);
        let overridden: Vec<&String> = named.map(|(parameter, _)| &parameter.name).collect();
        match Format::of(path) {
            Format::Npz => {
                let names: Vec<String> = self
                    .files
                    .archive(path)?
                    .names()
                    .into_iter()
                    .map(str::to_owned)
                    .collect();
                for name in names.iter().filter(|name| !overridden.contains(name)) {
                    self.give(name, Some(path), |binder, position| {
                        binder.files.archive(path)?.read(
                            Some(name),
                            wanted(&parameters[position]),
                            &mut binder.diagnostics,
                        )
                    });
                }
            }
            Format::Json | Format::Bytes => {
                let text = files::read_text(path)?;
                for (name, range) in literal::members(&text)?
                    .into_iter()
                    .filter(|(name, _)| !overridden.contains(&name))
                {
                    self.give(&name, Some(path), |binder, position| {
                        binder.read_member(&text, range, path, position)
                    });
                }
            }
            _ => {
                let problem = Diagnostic::error(
                    "unsupported-format",
                    "`--args` takes a `.json` or `.npz` file",
                );
                return Err(problem.help(format!(
                    "give this file to one parameter, as in `NAME=@{}`",
                    path.display()
                )));
            }
        }
        Ok(())
    }

    /// A string stands for what it would on the command line, with paths starting beside the file.
    fn read_member(
        &mut self,
        text: &str,
        range: Range<usize>,
        path: &Path,
        position: usize,
    ) -> Result<Array, Diagnostic> {
        match literal::string(&text[range.clone()]) {
            Some(value) => self.read(&value, path.parent().unwrap_or(path), position),
            None => literal::parse_array(text, range, wanted(&self.signature.parameters[position])),
        }
    }

    fn read(&mut self, value: &str, folder: &Path, position: usize) -> Result<Array, Diagnostic> {
        let wanted = wanted(&self.signature.parameters[position]);
        if let Some(reference) = value.strip_prefix('@') {
            return self
                .files
                .read(folder, reference, wanted, &mut self.diagnostics);
        }
        let as_file = |problem: Diagnostic| {
            problem.help(format!(
                "did you mean `@{value}`? A file's name follows `@`"
            ))
        };
        match value.split_once(':') {
            Some(("text", text)) => {
                files::takes_bytes(wanted, "text").map(|()| files::byte_array(text.into()))
            }
            Some(("zeros", shape)) => generate::zeros(shape, wanted),
            Some(("random", recipe)) => generate::random(recipe, position as u64, wanted),
            _ if value.trim_start().starts_with('[') => {
                literal::parse_array(value, 0..value.len(), wanted)
            }
            _ if wanted.rank == 0 => {
                let word = parse_scalar(value.trim().trim_matches('"'), wanted.element).map_err(
                    |problem| {
                        if files::seems_named(folder, value) {
                            as_file(problem)
                        } else {
                            problem
                        }
                    },
                )?;
                Ok(Array::from_words(wanted.element, Vec::new(), [word]))
            }
            _ if files::seems_named(folder, value) => Err(as_file(wanted.refuse(&quote(value)))),
            _ if files::takes_bytes(wanted, "").is_ok() => Err(wanted
                .refuse(&quote(value))
                .help(format!("{ARRAY_FORMS}, and text as `text:hello`"))),
            _ => Err(wanted.refuse(&quote(value)).help(ARRAY_FORMS)),
        }
    }
}

/// Checks the sizes, and makes the arguments that may be left out.
fn complete(
    signature: &Signature,
    given: Vec<Option<Array>>,
) -> Result<Vec<Data>, Vec<Diagnostic>> {
    let sizes = Sizes::solve(signature, &given);
    let pairs = signature.parameters.iter().zip(given);
    let arguments = all(pairs.map(|(parameter, given)| argument(parameter, given, &sizes)))?;
    let missing = signature
        .parameters
        .iter()
        .zip(&arguments)
        .filter(|(_, argument)| argument.is_none());
    let mut missing: Vec<&Parameter> = missing.map(|(parameter, _)| parameter).collect();
    // An output's sizes may well follow from the inputs, once those are given.
    if missing
        .iter()
        .any(|parameter| !may_start_as_zeros(parameter))
    {
        missing.retain(|parameter| !may_start_as_zeros(parameter));
    }
    arguments
        .into_iter()
        .collect::<Option<_>>()
        .ok_or_else(|| vec![left_out(signature, &missing)])
}

fn may_start_as_zeros(parameter: &Parameter) -> bool {
    matches!(&parameter.ty, ParameterType::Array { mutable: true, dimensions, .. } if !dimensions.contains(&None))
}

/// `None` if it is left out and nothing tells what it should be.
fn argument(
    parameter: &Parameter,
    given: Option<Array>,
    sizes: &Sizes,
) -> Result<Option<Data>, Diagnostic> {
    let Wanted { element, rank } = wanted(parameter);
    let found = |axis| {
        given
            .as_ref()
            .and_then(|array| array.shape.get(axis).copied())
    };
    let lengths = || {
        (0..rank)
            .map(|axis| sizes.length(parameter, axis, found(axis)))
            .collect::<Result<Vec<_>, _>>()
    };
    let scalar = |word| Data::Scalar(Scalar { ty: element, word });
    let zeros =
        |shape| allocate::zeros(element, shape).map_err(|problem| in_argument(parameter, problem));
    Ok(match (&parameter.ty, &given) {
        (ParameterType::Scalar(_), Some(array)) => Some(scalar(array.word(0))),
        (ParameterType::Scalar(ScalarType::I64), None) => {
            sizes.get(&parameter.name).map(|size| scalar(size as u64))
        }
        (ParameterType::Scalar(_) | ParameterType::Array { mutable: false, .. }, None) => None,
        (ParameterType::Array { .. }, None) => lengths()?
            .into_iter()
            .collect::<Option<_>>()
            .map(zeros)
            .transpose()?
            .map(Data::Array),
        (ParameterType::Array { .. }, Some(array)) => {
            let shape = lengths()?
                .into_iter()
                .map(|length| length.unwrap_or(0))
                .collect();
            if array.shape.len() < rank {
                Some(zeros(shape)?)
            } else {
                given
            }
            .map(Data::Array)
        }
    })
}

fn left_out(signature: &Signature, missing: &[&Parameter]) -> Diagnostic {
    let names = quote_all(missing.iter().map(|parameter| parameter.name.as_str()));
    let problem = Diagnostic::error(
        "missing-argument",
        format!("`{}` needs a value for {names}", signature.name),
    );
    missing.iter().fold(problem, |problem, parameter| {
        let shape = vec!["8"; wanted(parameter).rank].join("x");
        let example = match parameter.ty {
            ParameterType::Scalar(ScalarType::Bool) => "true".to_owned(),
            ParameterType::Scalar(_) => "1".to_owned(),
            ParameterType::Array { mutable: true, .. } => format!("zeros:{shape}"),
            ParameterType::Array { .. } => format!("random:{shape}"),
        };
        problem.help(format!(
            "give `{}`, as in `{}={example}`",
            declaration(parameter),
            parameter.name
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::value::Size;

    #[test]
    fn built_arguments_are_held_to_types_and_sizes() {
        let dimensions = vec![Some(Size::Name("n".to_owned()))];
        let parameters = vec![
            Parameter {
                name: "n".to_owned(),
                ty: ParameterType::Scalar(ScalarType::I64),
            },
            Parameter {
                name: "a".to_owned(),
                ty: ParameterType::Array {
                    element: ScalarType::I32,
                    mutable: true,
                    dimensions,
                },
            },
        ];
        let signature = Signature {
            parameters,
            ..Signature::default()
        };
        let check = |arguments: &[Data]| {
            check_arguments(&signature, arguments).map_err(|problems| problems[0].code)
        };
        let n = |word| {
            Data::Scalar(Scalar {
                ty: ScalarType::I64,
                word,
            })
        };
        let two_elements = |element, shape: &[u64]| {
            Data::Array(Array::from_words(element, shape.to_vec(), [1, 2]))
        };

        assert_eq!(check(&[n(2), two_elements(ScalarType::I32, &[2])]), Ok(()));
        assert_eq!(
            check(&[n(3), two_elements(ScalarType::I32, &[2])]),
            Err("size-mismatch")
        );
        assert_eq!(
            check(&[n(3), two_elements(ScalarType::I32, &[3])]),
            Err("bad-value")
        );
        assert_eq!(
            check(&[n(2), two_elements(ScalarType::U32, &[2])]),
            Err("wrong-type")
        );
        assert_eq!(
            check(&[n(2), two_elements(ScalarType::I32, &[2, 1])]),
            Err("wrong-type")
        );
        assert_eq!(check(&[n(2)]), Err("wrong-argument-count"));
    }
}
