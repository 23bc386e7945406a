//! Solves for the size variables of a signature, and checks each dimension against the solution.
//!
//! Each dimension of a given array is an equation. For `fn main(starts: [i32; n + 1])`, an array of
//! 4 elements gives `n + 1 = 4`. An equation with one unknown name, reached through `+` and `-`
//! only, is solved by inverting those operations. Each solved name may make other equations
//! solvable, so the solver repeats until nothing changes.
//!
//! The solver never fails, and the first value of a name stands. [`Sizes::check_shape`] evaluates
//! every dimension afterwards, so it finds any contradiction.

use std::collections::BTreeMap;

use super::expected::dimensions;
use super::message::quote_all;
use crate::base::source::Diagnostic;
use crate::base::value::{Array, Operation, Parameter, ParameterType, ScalarType, Signature, Size};

/// The known values of size variables and of `i64` parameters, by name.
pub struct Sizes<'a> {
    known: BTreeMap<&'a str, Known<'a>>,
}

#[derive(Clone, Copy)]
struct Known<'a> {
    value: i64,
    /// The parameter whose argument gave the value.
    source: &'a str,
}

/// `size = value`, according to the argument of the parameter `source`.
#[derive(Clone, Copy)]
struct Equation<'a> {
    size: &'a Size,
    value: i64,
    source: &'a str,
}

/// Why a size has no value.
enum NoValue {
    /// It has an unsolved name.
    Unknown,
    /// Computing it raises an exception, with this message.
    Raises(String),
}

impl<'a> Sizes<'a> {
    /// `given` has an entry for each parameter. An empty array's shape may stop short of its rank.
    pub fn solve(signature: &'a Signature, given: &[Option<Array>]) -> Sizes<'a> {
        let mut known = BTreeMap::new();
        let mut equations = Vec::new();
        // `[]` does not show its inner dimensions. They are 0 only if nothing else fixes them.
        let mut fallbacks = Vec::new();
        for (parameter, array) in signature.parameters.iter().zip(given) {
            let Some(array) = array else { continue };
            let source = parameter.name.as_str();
            if parameter.ty == ParameterType::Scalar(ScalarType::I64) {
                let value = array.word(0) as i64;
                known.insert(source, Known { value, source });
            }
            for (axis, size) in dimensions(parameter).iter().enumerate() {
                let Some(size) = size else { continue };
                let equation = |value| Equation {
                    size,
                    value,
                    source,
                };
                match array.shape.get(axis) {
                    Some(&length) => equations.push(equation(length as i64)),
                    None => fallbacks.push(equation(0)),
                }
            }
        }

        // A dimension that is a bare name goes first, as it does in a call within the language.
        let is_compound = |equation: &Equation| !matches!(equation.size, Size::Name(_));
        equations.sort_by_key(is_compound);
        fallbacks.sort_by_key(is_compound);
        equations.append(&mut fallbacks);

        // After each success the search starts again, so that the earlier equations keep priority.
        let mut sizes = Sizes { known };
        while equations.iter().any(|&equation| sizes.try_solve(equation)) {}
        sizes
    }

    /// Solves the equation for its one unknown name. Returns whether a name got its value.
    fn try_solve(&mut self, equation: Equation<'a>) -> bool {
        let Equation {
            size,
            value,
            source,
        } = equation;
        match size {
            Size::Name(name) if self.get(name).is_none() => {
                self.known.insert(name, Known { value, source });
                true
            }
            Size::Binary(operation, left, right) => {
                let (size, value) = match (operation, self.evaluate(left), self.evaluate(right)) {
                    (Operation::Add, Ok(left), Err(_)) => (right, value.wrapping_sub(left)),
                    (Operation::Add, Err(_), Ok(right)) => (left, value.wrapping_sub(right)),
                    (Operation::Sub, Ok(left), Err(_)) => (right, left.wrapping_sub(value)),
                    (Operation::Sub, Err(_), Ok(right)) => (left, value.wrapping_add(right)),
                    _ => return false,
                };
                self.try_solve(Equation {
                    size,
                    value,
                    source,
                })
            }
            _ => false,
        }
    }

    pub fn get(&self, name: &str) -> Option<i64> {
        self.known.get(name).map(|known| known.value)
    }

    fn evaluate(&self, size: &Size) -> Result<i64, NoValue> {
        match size {
            Size::Number(number) => Ok(*number),
            Size::Name(name) => self.get(name).ok_or(NoValue::Unknown),
            Size::Binary(operation, left, right) => {
                let op = operation.on(ScalarType::I64);
                let left = self.evaluate(left)? as u64;
                let right = self.evaluate(right)? as u64;
                match op.apply(left, right, 0) {
                    Ok(word) => Ok(word as i64),
                    Err(kind) => Err(NoValue::Raises(op.describe(kind, left, right))),
                }
            }
        }
    }

    /// Checks `shape`, which may stop short of the rank, against the parameter's dimensions.
    /// Returns the length of each dimension, or `None` where neither `shape` nor a size gives it.
    pub fn check_shape(
        &self,
        parameter: &Parameter,
        shape: &[u64],
    ) -> Result<Vec<Option<u64>>, Diagnostic> {
        (0..dimensions(parameter).len())
            .map(|axis| self.check_length(parameter, axis, shape.get(axis).copied()))
            .collect()
    }

    fn check_length(
        &self,
        parameter: &Parameter,
        axis: usize,
        found: Option<u64>,
    ) -> Result<Option<u64>, Diagnostic> {
        let Some(size) = &dimensions(parameter)[axis] else {
            return Ok(found);
        };
        let show = |value: i64| match size {
            Size::Number(_) => value.to_string(),
            _ => format!("`{size}` = {value}"),
        };
        let complaint = match (self.evaluate(size), found) {
            (Err(NoValue::Unknown), _) => return Ok(found),
            (Err(NoValue::Raises(why)), _) => format!("is `{size}`, in which {why}"),
            (Ok(value), Some(found)) if u64::try_from(value) != Ok(found) => {
                format!("is {found}, but should be {}", show(value))
            }
            (Ok(value), None) if value < 0 => {
                format!("would be {}, which is negative", show(value))
            }
            (Ok(value), _) => return Ok(Some(value as u64)),
        };

        let mut message = match dimensions(parameter).len() {
            1 => format!("the length of `{}` {complaint}", parameter.name),
            _ => format!("dimension {} of `{}` {complaint}", axis + 1, parameter.name),
        };
        let mut sources = Vec::new();
        self.collect_sources(size, &mut sources);
        if !sources.is_empty() {
            message += &format!(", given {}", quote_all(sources));
        }
        let help = format!("the parameter is `{}`", declaration(parameter));
        Err(Diagnostic::error("size-mismatch", message).help(help))
    }

    /// Adds the parameters that gave the names in `size` their values, each of them once.
    fn collect_sources(&self, size: &Size, sources: &mut Vec<&'a str>) {
        match size {
            Size::Number(_) => {}
            Size::Name(name) => {
                if let Some(known) = self.known.get(name.as_str())
                    && !sources.contains(&known.source)
                {
                    sources.push(known.source);
                }
            }
            Size::Binary(_, left, right) => {
                self.collect_sources(left, sources);
                self.collect_sources(right, sources);
            }
        }
    }
}

/// Returns a parameter as the source declares it, such as `a: [f64; n]`.
pub fn declaration(parameter: &Parameter) -> String {
    format!("{}: {}", parameter.name, parameter.ty)
}
