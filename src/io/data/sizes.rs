//! Solves a signature's sizes from the arguments that are given, and holds every dimension against them.

use std::collections::BTreeMap;

use super::quote_all;
use crate::base::source::Diagnostic;
use crate::base::value::{
    Array, Dimension, Operation, Parameter, ParameterType, ScalarType, Signature, Size,
};

/// A name's value, with the parameter that fixed it.
#[derive(Clone, Copy)]
struct Known<'a> {
    value: i64,
    from: &'a str,
}

enum NoValue {
    Unknown,
    /// Computing it raises an exception, for this reason.
    Raises(String),
}

pub struct Sizes<'a> {
    known: BTreeMap<&'a str, Known<'a>>,
}

pub fn dimensions(parameter: &Parameter) -> &[Dimension] {
    match &parameter.ty {
        ParameterType::Scalar(_) => &[],
        ParameterType::Array { dimensions, .. } => dimensions,
    }
}

impl<'a> Sizes<'a> {
    /// `given` has an entry for each parameter. An empty array's shape may stop short of its rank.
    pub fn solve(signature: &'a Signature, given: &[Option<Array>]) -> Sizes<'a> {
        let mut sizes = Sizes {
            known: BTreeMap::new(),
        };
        let (mut equations, mut open) = (Vec::new(), Vec::new());
        for (parameter, array) in signature.parameters.iter().zip(given) {
            let (Some(array), from) = (array, parameter.name.as_str()) else {
                continue;
            };
            if parameter.ty == ParameterType::Scalar(ScalarType::I64) {
                sizes.known.insert(
                    from,
                    Known {
                        value: array.word(0) as i64,
                        from,
                    },
                );
            }
            for (axis, size) in dimensions(parameter).iter().enumerate() {
                match (size, array.shape.get(axis)) {
                    (Some(size), Some(&length)) => equations.push((
                        size,
                        Known {
                            value: length as i64,
                            from,
                        },
                    )),
                    (Some(size), None) => open.push((size, Known { value: 0, from })),
                    (None, _) => {}
                }
            }
        }
        // A name that stands alone is believed first, as it is when a function is called.
        for list in [&mut equations, &mut open] {
            list.sort_by_key(|(size, _)| !matches!(size, Size::Name(_)));
        }
        // The inner sizes of an empty array are 0 only when nothing else fixes them.
        equations.append(&mut open);
        while equations
            .iter()
            .any(|&(size, length)| sizes.fix(size, length))
        {}
        sizes
    }

    /// Fixes the one unknown name in `size`, if only `+` and `-` lead to it.
    fn fix(&mut self, size: &'a Size, total: Known<'a>) -> bool {
        let (inner, value) = match size {
            Size::Name(name) if !self.known.contains_key(name.as_str()) => {
                self.known.insert(name, total);
                return true;
            }
            Size::Binary(operation, left, right) => {
                match (operation, self.value(left), self.value(right)) {
                    (Operation::Add, Ok(known), Err(_)) => (right, total.value.wrapping_sub(known)),
                    (Operation::Add, Err(_), Ok(known)) => (left, total.value.wrapping_sub(known)),
                    (Operation::Sub, Ok(known), Err(_)) => (right, known.wrapping_sub(total.value)),
                    (Operation::Sub, Err(_), Ok(known)) => (left, total.value.wrapping_add(known)),
                    _ => return false,
                }
            }
            _ => return false,
        };
        self.fix(inner, Known { value, ..total })
    }

    pub fn get(&self, name: &str) -> Option<i64> {
        self.known.get(name).map(|known| known.value)
    }

    fn value(&self, size: &Size) -> Result<i64, NoValue> {
        match size {
            Size::Number(number) => Ok(*number),
            Size::Name(name) => self.get(name).ok_or(NoValue::Unknown),
            Size::Binary(operation, left, right) => {
                let (op, a, b) = (
                    operation.on(ScalarType::I64),
                    self.value(left)? as u64,
                    self.value(right)? as u64,
                );
                op.apply(a, b, 0)
                    .map(|word| word as i64)
                    .map_err(|kind| NoValue::Raises(op.describe(kind, a, b)))
            }
        }
    }

    /// The length that the signature asks of a dimension, if it is known. `found` must agree with it.
    pub fn length(
        &self,
        parameter: &Parameter,
        axis: usize,
        found: Option<u64>,
    ) -> Result<Option<u64>, Diagnostic> {
        let Some(size) = &dimensions(parameter)[axis] else {
            return Ok(found);
        };
        let subject = match dimensions(parameter).len() {
            1 => format!("the length of `{}`", parameter.name),
            _ => format!("dimension {} of `{}`", axis + 1, parameter.name),
        };
        let asked = |value: i64| match size {
            Size::Number(_) => value.to_string(),
            _ => format!("`{}` = {value}", size),
        };
        let message = match (self.value(size), found) {
            (Err(NoValue::Unknown), _) => return Ok(found),
            (Ok(value), _) if value >= 0 && found.is_none_or(|found| found == value as u64) => {
                return Ok(Some(value as u64));
            }
            (Ok(value), Some(found)) => {
                format!("{subject} is {found}, but should be {}", asked(value))
            }
            (Ok(value), None) => format!("{subject} would be {}, which is negative", asked(value)),
            (Err(NoValue::Raises(why)), _) => format!("{subject} is `{}`, in which {why}", size),
        };
        let mut sources = Vec::new();
        self.find_sources(size, &mut sources);
        let message = if sources.is_empty() {
            message
        } else {
            format!("{message}, given {}", quote_all(sources))
        };
        Err(Diagnostic::error("size-mismatch", message)
            .help(format!("the parameter is `{}`", declaration(parameter))))
    }

    fn find_sources(&self, size: &Size, sources: &mut Vec<&'a str>) {
        match size {
            Size::Number(_) => {}
            Size::Name(name) => {
                let from = self.known.get(name.as_str()).map(|known| known.from);
                sources.extend(from.filter(|from| !sources.contains(from)));
            }
            Size::Binary(_, left, right) => {
                self.find_sources(left, sources);
                self.find_sources(right, sources);
            }
        }
    }
}

/// A parameter as the source would have it.
pub fn declaration(parameter: &Parameter) -> String {
    format!("{}: {}", parameter.name, parameter.ty)
}
