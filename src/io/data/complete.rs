//! Checks the dimensions of the given arguments, and supplies those that may be left out.
//!
//! Two kinds of argument may be left out: an integer whose value follows from the dimensions of
//! other arguments, and a `mut` array whose dimensions are all known, which starts as zeros.

use super::allocate;
use super::expected::Expected;
use super::message::{collect_all, in_argument, quote_all};
use super::sizes::{Sizes, declaration};
use crate::base::source::Diagnostic;
use crate::base::value::{Array, Data, Parameter, ParameterType, Scalar, ScalarType, Signature};

/// Returns an argument for every parameter.
///
/// `given` has an entry for each parameter, with the right element type and rank. The exception is
/// an empty array such as `[]`, whose shape may stop at its 0 and is then extended here.
pub fn complete(
    signature: &Signature,
    given: Vec<Option<Array>>,
) -> Result<Vec<Data>, Vec<Diagnostic>> {
    let sizes = Sizes::solve(signature, &given);
    let parameters = &signature.parameters;
    let arguments = collect_all(parameters.iter().zip(given).map(
        |(parameter, given)| match given {
            Some(array) => check_given(parameter, array, &sizes).map(Some),
            None => default_argument(parameter, &sizes),
        },
    ))?;

    let missing: Vec<&Parameter> = parameters
        .iter()
        .zip(&arguments)
        .filter(|(_, argument)| argument.is_none())
        .map(|(parameter, _)| parameter)
        .collect();
    if !missing.is_empty() {
        return Err(vec![missing_arguments(signature, missing)]);
    }
    Ok(arguments.into_iter().flatten().collect())
}

fn check_given(parameter: &Parameter, array: Array, sizes: &Sizes) -> Result<Data, Diagnostic> {
    if let ParameterType::Scalar(ty) = parameter.ty {
        let word = array.word(0);
        sizes.check_range(parameter)?;
        return Ok(Data::Scalar(Scalar { ty, word }));
    }
    let lengths = sizes.check_shape(parameter, &array.shape)?;
    if array.shape.len() < lengths.len() {
        let shape = lengths.iter().map(|length| length.unwrap_or(0)).collect();
        return zeros(parameter, shape);
    }
    Ok(Data::Array(array))
}

/// Returns the argument for a parameter that was left out, or `None` if it must be given.
fn default_argument(parameter: &Parameter, sizes: &Sizes) -> Result<Option<Data>, Diagnostic> {
    match parameter.ty {
        ParameterType::Scalar(ty) if !ty.is_float() => {
            sizes.check_range(parameter)?;
            let word = sizes.get(&parameter.name).map(|size| size as u64);
            Ok(word.map(|word| Data::Scalar(Scalar { ty, word })))
        }
        ParameterType::Array { mutable: true, .. } => {
            let lengths = sizes.check_shape(parameter, &[])?;
            match lengths.into_iter().collect() {
                Some(shape) => zeros(parameter, shape).map(Some),
                None => Ok(None),
            }
        }
        _ => Ok(None),
    }
}

fn zeros(parameter: &Parameter, shape: Vec<u64>) -> Result<Data, Diagnostic> {
    allocate::zeros(Expected::of(parameter).element, shape)
        .map(Data::Array)
        .map_err(|problem| in_argument(&parameter.name, problem))
}

fn missing_arguments(signature: &Signature, mut missing: Vec<&Parameter>) -> Diagnostic {
    // The size of an output may follow from the inputs, so only those are asked for at first.
    if !missing
        .iter()
        .all(|parameter| may_start_as_zeros(parameter))
    {
        missing.retain(|parameter| !may_start_as_zeros(parameter));
    }
    let names = quote_all(missing.iter().map(|parameter| parameter.name.as_str()));
    let message = format!("`{}` needs a value for {names}", signature.name);
    let mut problem = Diagnostic::error("missing-argument", message);
    for parameter in missing {
        let example = format!("{}={}", parameter.name, example_value(parameter));
        problem = problem.help(format!(
            "give `{}`, as in `{example}`",
            declaration(parameter)
        ));
    }
    problem
}

/// Returns whether the parameter is a `mut` array with no `_` among its dimensions.
fn may_start_as_zeros(parameter: &Parameter) -> bool {
    match &parameter.ty {
        ParameterType::Array {
            mutable,
            dimensions,
            ..
        } => *mutable && dimensions.iter().all(Option::is_some),
        ParameterType::Scalar(_) => false,
    }
}

fn example_value(parameter: &Parameter) -> String {
    let shape = vec!["8"; Expected::of(parameter).rank].join("x");
    match parameter.ty {
        ParameterType::Scalar(ScalarType::Bool) => "true".to_owned(),
        ParameterType::Scalar(_) => "1".to_owned(),
        ParameterType::Array { mutable: true, .. } => format!("zeros:{shape}"),
        ParameterType::Array { .. } => format!("random:{shape}"),
    }
}
