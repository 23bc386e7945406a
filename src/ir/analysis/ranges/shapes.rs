//! What the signature says of the arguments' dimensions. The host checks it before every run.
//!
//! In `fn f(s: [u8; n], d: [i32; n + 1])`, the length of `d` is that of `s` plus 1.

use super::facts::Ranges;
use crate::base::value::{
    Argument, MAX_DIMENSION, MAX_NARROW_SIZE, Operation, ParameterType, Size,
};
use crate::ir::analysis::interval::Interval;
use crate::ir::analysis::linear::Linear;
use crate::ir::ids::Value;

/// With larger numbers, the host's arithmetic might have wrapped.
const LARGEST_NUMBER: i128 = 1 << 16;

impl Ranges<'_> {
    /// Learns of an integer argument. `value` may have a wider type than its parameter.
    pub(super) fn pass_argument(&mut self, argument: Argument, value: Value) {
        let is_size = self.is_size(argument);
        if is_size {
            self.narrow(value, Interval::new(0, MAX_DIMENSION.into()));
        }
        if let Argument::Scalar(position) = argument {
            self.narrow_to_parameter(value, position);
        }
        // Folding puts the arguments at the top, where they are visible to all that follows.
        if self.region_depth > 0 {
            return;
        }
        if let Some(&(_, first)) = self.scalars.iter().find(|&&(it, _)| it == argument) {
            self.known[value].form = Linear::of(first);
            return;
        }
        if matches!(argument, Argument::Scalar(_)) {
            self.scalars.push((argument, value));
        }
        if is_size {
            self.pass_size(argument, value);
        }
    }

    /// The host keeps a narrow parameter well inside its type if some dimension is computed from
    /// it.
    fn narrow_to_parameter(&mut self, value: Value, position: u32) {
        let parameter = &self.signature.parameters[position as usize];
        let ParameterType::Scalar(ty) = parameter.ty else {
            return;
        };
        self.narrow(value, Interval::of_type(ty));
        let is_named = |size: &Size| has_name(size, &parameter.name);
        if ty.bits() < 64 && self.declared_sizes().any(is_named) {
            let most = i128::from(MAX_NARROW_SIZE);
            self.narrow(value, Interval::new(-most, most));
        }
    }

    /// Returns whether the host guarantees that an integer argument is a valid dimension.
    fn is_size(&self, argument: Argument) -> bool {
        // The other integer arguments are arrays' dimensions, and the numbers of a cluster's nodes.
        let Argument::Scalar(position) = argument else {
            return true;
        };
        // A scalar is checked as a dimension if some array's type names it, as in `a: [i32; n]`.
        let name = &self.signature.parameters[position as usize].name;
        self.declared_sizes()
            .any(|size| matches!(size, Size::Name(it) if it == name))
    }

    fn declared_sizes(&self) -> impl Iterator<Item = &Size> {
        let parameters = self.signature.parameters.iter();
        let dimensions = parameters.flat_map(|parameter| match &parameter.ty {
            ParameterType::Array { dimensions, .. } => &dimensions[..],
            ParameterType::Scalar(_) => &[],
        });
        dimensions.flatten()
    }

    /// Learns of a size that the host gives, and of each equation that it is the last value of.
    fn pass_size(&mut self, argument: Argument, value: Value) {
        self.sizes.push((argument, value));
        for (argument, dimension) in self.sizes.clone() {
            let Some(sum) = self.declared_size(argument).and_then(|it| self.sum_of(it)) else {
                continue;
            };
            let excess = Linear::of(dimension).minus(&sum);
            if excess.factor(value) != 0 {
                self.assume_not_negative(excess.times(-1));
                self.assume_not_negative(excess);
            }
        }
    }

    fn declared_size(&self, argument: Argument) -> Option<&Size> {
        let Argument::Dimension { parameter, axis } = argument else {
            return None;
        };
        match &self.signature.parameters[parameter as usize].ty {
            ParameterType::Array { dimensions, .. } => dimensions[usize::from(axis)].as_ref(),
            ParameterType::Scalar(_) => None,
        }
    }

    /// Returns a size as a sum of the sizes that the walk has passed, if it is one.
    fn sum_of(&self, size: &Size) -> Option<Linear> {
        let sum = match size {
            Size::Number(number) => Linear::number((*number).into()),
            Size::Name(name) => {
                let has_name = |argument: Argument| match argument {
                    Argument::Scalar(at) => self.signature.parameters[at as usize].name == *name,
                    _ => self.declared_size(argument) == Some(size),
                };
                let &(_, value) = self.sizes.iter().find(|&&(it, _)| has_name(it))?;
                Linear::of(value)
            }
            Size::Binary(operation, left, right) => {
                let (left, right) = (self.sum_of(left)?, self.sum_of(right)?);
                match (operation, left.as_constant(), right.as_constant()) {
                    (Operation::Add, ..) => left.plus(&right),
                    (Operation::Sub, ..) => left.minus(&right),
                    (Operation::Mul, Some(scale), _) => right.times(scale),
                    (Operation::Mul, _, Some(scale)) => left.times(scale),
                    _ => return None,
                }
            }
        };
        let mut numbers = sum.terms.iter().map(|it| it.factor).chain([sum.constant]);
        let is_small = numbers.all(|number| number.abs() <= LARGEST_NUMBER);
        is_small.then_some(sum)
    }
}

fn has_name(size: &Size, name: &str) -> bool {
    match size {
        Size::Number(_) => false,
        Size::Name(it) => it == name,
        Size::Binary(_, left, right) => has_name(left, name) || has_name(right, name),
    }
}
