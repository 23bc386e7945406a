//! Solves for the size variables of a signature, and checks each dimension against the solution.
//!
//! Each dimension of a given array is an equation. For `fn main(starts: [i32; n + 1])`, an array of
//! 4 elements gives `n + 1 = 4`. An equation with one unknown name, reached through `+` and `-`
//! only, is solved by inverting those operations. Each solved name may make other equations
//! solvable, so the solver repeats until nothing changes. If that leaves an equation such as
//! `n * n = 16`, a bisection looks for its solution.
//!
//! The solver never fails, and the first value of a name stands. [`Sizes::check_shape`] evaluates
//! every dimension afterwards, so it finds any contradiction.

use std::collections::BTreeMap;

use super::message::quote_all;
use crate::base::source::Diagnostic;
use crate::base::value::{
    Array, MAX_DIMENSION, MAX_NARROW_SIZE, Operation, Parameter, ParameterType, ScalarType,
    Signature, Size,
};

/// The known values of size variables and of integer parameters, by name.
pub struct Sizes<'a> {
    signature: &'a Signature,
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
            if matches!(parameter.ty, ParameterType::Scalar(ty) if !ty.is_float()) {
                let value = array.word(0) as i64;
                known.insert(source, Known { value, source });
            }
            for (axis, size) in parameter.dimensions().iter().enumerate() {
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

        // After each success the search starts again, so that the earlier equations keep priority.
        let mut sizes = Sizes { signature, known };
        while equations.iter().any(|&it| sizes.try_solve(it))
            || equations.iter().any(|&it| sizes.try_bisect(it))
            || fallbacks.iter().any(|&it| sizes.try_solve(it))
        {}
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

    /// Solves an equation whose one unknown name is in a product or occurs twice, as in `n * n`. It
    /// succeeds if the size grows with the name, and just one value of the name fits.
    fn try_bisect(&mut self, equation: Equation<'a>) -> bool {
        let mut unknown = equation.size.names();
        unknown.retain(|name| self.get(name).is_none());
        unknown.dedup();
        let [name] = unknown[..] else {
            return false;
        };
        let wanted = Some(i128::from(equation.value));
        let size_at = |value| self.evaluate_with(equation.size, value);
        let mut low = 0;
        let mut high = MAX_DIMENSION as i64;
        while low < high {
            let middle = low.midpoint(high);
            if size_at(middle) < wanted {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        let is_solved = size_at(low) == wanted && size_at(low + 1) != wanted;
        if is_solved {
            let source = equation.source;
            self.known.insert(name, Known { value: low, source });
        }
        is_solved
    }

    /// Returns the value of `size` if its unsolved name is `guess`. The arithmetic saturates, and a
    /// division by zero gives `None`.
    fn evaluate_with(&self, size: &Size, guess: i64) -> Option<i128> {
        match size {
            Size::Number(number) => Some((*number).into()),
            Size::Name(name) => Some(self.get(name).unwrap_or(guess).into()),
            Size::Binary(operation, left, right) => {
                let left = self.evaluate_with(left, guess)?;
                let right = self.evaluate_with(right, guess)?;
                match operation {
                    Operation::Add => Some(left.saturating_add(right)),
                    Operation::Sub => Some(left.saturating_sub(right)),
                    Operation::Mul => Some(left.saturating_mul(right)),
                    _ => left.checked_div(right),
                }
            }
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

    /// Checks a scalar parameter that is named in a dimension. Its value must fit its type, and be
    /// within [`MAX_NARROW_SIZE`] if that has fewer than 64 bits.
    pub fn check_range(&self, parameter: &Parameter) -> Result<(), Diagnostic> {
        let name = parameter.name.as_str();
        let (ParameterType::Scalar(ty), Some(known)) = (&parameter.ty, self.known.get(name)) else {
            return Ok(());
        };
        let is_given = known.source == name;
        let mut sizes = self
            .signature
            .parameters
            .iter()
            .flat_map(Parameter::dimensions)
            .flatten();
        if (is_given && ty.bits() == 64) || !sizes.any(|size| size.names().contains(&name)) {
            return Ok(());
        }
        let (mut least, mut most) = ty.limits();
        if ty.bits() < 64 {
            least = least.max((-MAX_NARROW_SIZE).into());
            most = most.min(MAX_NARROW_SIZE.into());
        }
        let value = known.value;
        if (least..=most).contains(&value.into()) {
            return Ok(());
        }
        let message = if is_given {
            format!("`{name}` is {value}")
        } else {
            format!("`{name}` would be {value}, given `{}`", known.source)
        };
        let message = format!("{message}, but a size of the type `{ty}` is from {least} to {most}");
        Err(Diagnostic::error("size-mismatch", message).help("declare it with a wider type"))
    }

    /// Checks `shape`, which may stop short of the rank, against the parameter's dimensions.
    /// Returns the length of each dimension, or `None` where neither `shape` nor a size gives it.
    pub fn check_shape(
        &self,
        parameter: &Parameter,
        shape: &[u64],
    ) -> Result<Vec<Option<u64>>, Diagnostic> {
        (0..parameter.dimensions().len())
            .map(|axis| self.check_length(parameter, axis, shape.get(axis).copied()))
            .collect()
    }

    fn check_length(
        &self,
        parameter: &Parameter,
        axis: usize,
        found: Option<u64>,
    ) -> Result<Option<u64>, Diagnostic> {
        let Some(size) = &parameter.dimensions()[axis] else {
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

        let mut message = match parameter.dimensions().len() {
            1 => format!("the length of `{}` {complaint}", parameter.name),
            _ => format!("dimension {} of `{}` {complaint}", axis + 1, parameter.name),
        };
        let sources = self.sources_of(size);
        if !sources.is_empty() {
            message += &format!(", given {}", quote_all(sources));
        }
        let help = format!("the parameter is `{}`", declaration(parameter));
        Err(Diagnostic::error("size-mismatch", message).help(help))
    }

    /// Returns the parameters that gave the names in `size` their values, each of them once.
    fn sources_of(&self, size: &Size) -> Vec<&'a str> {
        let mut sources = Vec::new();
        for name in size.names() {
            if let Some(known) = self.known.get(name)
                && !sources.contains(&known.source)
            {
                sources.push(known.source);
            }
        }
        sources
    }
}

/// Returns a parameter as the source declares it, such as `a: [f64; n]`.
pub fn declaration(parameter: &Parameter) -> String {
    format!("{}: {}", parameter.name, parameter.ty)
}
