//! What the signature says of the arguments' dimensions. The host checks it before every run.
//!
//! In `fn f(s: [u8; n], d: [i32; n + 1])`, the length of `d` is that of `s` plus 1.

use super::facts::Ranges;
use crate::base::value::{Argument, Operation, ParameterType, Size};
use crate::ir::analysis::linear::Linear;
use crate::ir::ids::Value;

/// With larger numbers, the host's arithmetic might have wrapped.
const LARGEST_NUMBER: i128 = 1 << 16;

impl Ranges<'_> {
    /// Learns of a size that the host gives, and of each equation that it is the last value of.
    pub(super) fn pass_size(&mut self, argument: Argument, value: Value) {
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
