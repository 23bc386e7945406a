//! What an entry function takes and returns, and the check of arguments against that.

use std::fmt;
use std::path::PathBuf;

use super::value::Value;
use crate::base::source::Diagnostic;
use crate::base::value::{self, Data, ParameterType};
use crate::io::data::{bind, check_arguments};
use crate::sim::host::copy_arguments;

/// The name, the parameters and the result type of an entry function. It displays as the language
/// writes it, with constants replaced by their values.
///
/// ```
/// let source = "fn main(k: f32, y: mut [f32; n]) -> i64 { y[0] = k; n }";
/// let signature = csa::Compiler::new().analyse(source)?.signature();
/// assert_eq!(signature.to_string(), "fn main(k: f32, y: mut [f32; n]) -> i64");
/// assert!(signature.parameters()[1].is_mutable);
/// # Ok::<(), csa::Error>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct Signature(pub(super) value::Signature);

/// A parameter of an entry function.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parameter {
    /// Its name in the source.
    pub name: String,
    /// Its whole type as the language writes it, such as `mut [f32; n, 3]`.
    pub type_name: String,
    /// The type of the scalar, or of the array's elements, such as `f32`.
    pub element: String,
    /// The number of dimensions, which is 0 for a scalar.
    pub rank: usize,
    /// Whether it is an array that the program may write.
    pub is_mutable: bool,
}

impl Signature {
    /// The function's name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The parameters, in the order in which arguments are given.
    pub fn parameters(&self) -> Vec<Parameter> {
        self.0.parameters.iter().map(Parameter::new).collect()
    }

    /// The result's type as the language writes it. It is `()` if the function returns nothing.
    pub fn result_type(&self) -> String {
        self.0.result.to_string()
    }

    /// Checks that there is one value for each parameter, with the right type and shape.
    pub(super) fn check(
        &self,
        values: impl IntoIterator<Item = Value>,
    ) -> Result<Arguments, Vec<Diagnostic>> {
        let arguments: Vec<Data> = values.into_iter().map(|value| value.0).collect();
        check_arguments(&self.0, &arguments)?;
        Ok(Arguments(arguments))
    }

    /// Reads arguments from their text and files. Errors and warnings are added to `diagnostics`,
    /// and the result is `None` only with an error.
    pub(crate) fn bind(
        &self,
        texts: &ArgumentTexts,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Option<Arguments> {
        bind(&self.0, &texts.named, texts.file.as_deref(), diagnostics).map(Arguments)
    }
}

impl Parameter {
    fn new(parameter: &value::Parameter) -> Parameter {
        let (element, rank) = match &parameter.ty {
            ParameterType::Scalar(ty) => (ty, 0),
            ParameterType::Array {
                element,
                dimensions,
                ..
            } => (element, dimensions.len()),
        };
        Parameter {
            name: parameter.name.clone(),
            type_name: parameter.ty.to_string(),
            element: element.to_string(),
            rank,
            is_mutable: matches!(parameter.ty, ParameterType::Array { mutable: true, .. }),
        }
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Signature({self})")
    }
}

/// Arguments as the command line gives them.
#[derive(Clone, PartialEq)]
pub struct ArgumentTexts {
    /// Parameter names, each with the text of its value. These win over the members of `file`.
    pub named: Vec<(String, String)>,
    /// A `.json` or `.npz` file whose members are named after parameters.
    pub file: Option<PathBuf>,
}

/// One argument for each parameter, in order. Only a [`Signature`] makes these, so they match it.
pub struct Arguments(pub(super) Vec<Data>);

impl Arguments {
    /// Copies them, or fails if this computer has too little memory.
    pub fn try_clone(&self) -> Result<Arguments, Diagnostic> {
        copy_arguments(&self.0).map(Arguments)
    }
}
