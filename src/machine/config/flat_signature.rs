//! A signature with its trees written in postfix order, so that reading one from a file needs no recursion and
//! can refuse a depth that would overflow the stack later.

use serde::{Deserialize, Serialize};

use crate::base::value::{
    Operation, Parameter, ParameterType, ResultType, ScalarType, Signature, Size,
};

const DEEPEST: usize = 1000;

#[derive(Serialize, Deserialize)]
pub struct FlatSignature {
    name: String,
    parameters: Vec<(String, FlatParameter)>,
    result: Vec<ResultStep>,
}

#[derive(Serialize, Deserialize)]
enum FlatParameter {
    Scalar(ScalarType),
    Array {
        element: ScalarType,
        mutable: bool,
        dimensions: Vec<Option<Vec<SizeStep>>>,
    },
}

#[derive(Serialize, Deserialize)]
enum SizeStep {
    Number(i64),
    Name(String),
    Binary(Operation),
}

#[derive(Serialize, Deserialize)]
enum ResultStep {
    Scalar(ScalarType),
    Array { element: ScalarType, rank: usize },
    Tuple { parts: usize },
}

impl FlatSignature {
    pub fn of(signature: &Signature) -> FlatSignature {
        let flat = |ty: &ParameterType| match *ty {
            ParameterType::Scalar(ty) => FlatParameter::Scalar(ty),
            ParameterType::Array {
                element,
                mutable,
                ref dimensions,
            } => {
                let dimensions = dimensions
                    .iter()
                    .map(|size| size.as_ref().map(size_steps))
                    .collect();
                FlatParameter::Array {
                    element,
                    mutable,
                    dimensions,
                }
            }
        };
        let parameters = signature
            .parameters
            .iter()
            .map(|given| (given.name.clone(), flat(&given.ty)))
            .collect();
        FlatSignature {
            name: signature.name.clone(),
            parameters,
            result: result_steps(&signature.result),
        }
    }

    /// `None` if the steps do not make trees, or make ones too deep.
    pub fn rebuild(self) -> Option<Signature> {
        let parameter = |(name, flat)| {
            let ty = match flat {
                FlatParameter::Scalar(ty) => ParameterType::Scalar(ty),
                FlatParameter::Array {
                    element,
                    mutable,
                    dimensions,
                } => {
                    let dimension = |steps: Option<_>| {
                        steps.map_or(Some(None), |steps| rebuild_size(steps).map(Some))
                    };
                    let dimensions = dimensions
                        .into_iter()
                        .map(dimension)
                        .collect::<Option<_>>()?;
                    ParameterType::Array {
                        element,
                        mutable,
                        dimensions,
                    }
                }
            };
            Some(Parameter { name, ty })
        };
        let parameters = self
            .parameters
            .into_iter()
            .map(parameter)
            .collect::<Option<_>>()?;
        Some(Signature {
            name: self.name,
            parameters,
            result: rebuild_result(self.result)?,
        })
    }
}

fn size_steps(size: &Size) -> Vec<SizeStep> {
    match size {
        Size::Number(number) => vec![SizeStep::Number(*number)],
        Size::Name(name) => vec![SizeStep::Name(name.clone())],
        Size::Binary(operation, left, right) => size_steps(left)
            .into_iter()
            .chain(size_steps(right))
            .chain([SizeStep::Binary(*operation)])
            .collect(),
    }
}

fn result_steps(result: &ResultType) -> Vec<ResultStep> {
    match *result {
        ResultType::Scalar(ty) => vec![ResultStep::Scalar(ty)],
        ResultType::Array { element, rank } => vec![ResultStep::Array { element, rank }],
        ResultType::Tuple(ref parts) => parts
            .iter()
            .flat_map(result_steps)
            .chain([ResultStep::Tuple { parts: parts.len() }])
            .collect(),
    }
}

/// Runs postfix steps. Each has `arity` children, of which `join` makes its tree.
fn rebuild<S, T>(
    steps: Vec<S>,
    arity: fn(&S) -> usize,
    join: fn(S, Vec<T>) -> Option<T>,
) -> Option<T> {
    let (mut trees, mut depths) = (Vec::new(), Vec::new());
    for step in steps {
        let first_child = trees.len().checked_sub(arity(&step))?;
        let depth = 1 + depths.drain(first_child..).max().unwrap_or(0);
        if depth > DEEPEST {
            return None;
        }
        let children = trees.drain(first_child..).collect();
        trees.push(join(step, children)?);
        depths.push(depth);
    }
    trees.pop().filter(|_| trees.is_empty())
}

fn rebuild_size(steps: Vec<SizeStep>) -> Option<Size> {
    use Operation::{Add, Div, Mul, Sub};
    let arity = |step: &SizeStep| {
        if matches!(step, SizeStep::Binary(_)) {
            2
        } else {
            0
        }
    };
    rebuild(steps, arity, |step, children| match step {
        SizeStep::Number(number) => Some(Size::Number(number)),
        SizeStep::Name(name) => Some(Size::Name(name)),
        SizeStep::Binary(operation @ (Add | Sub | Mul | Div)) => {
            let [left, right] = <[Size; 2]>::try_from(children).ok()?.map(Box::new);
            Some(Size::Binary(operation, left, right))
        }
        SizeStep::Binary(_) => None,
    })
}

fn rebuild_result(steps: Vec<ResultStep>) -> Option<ResultType> {
    let arity = |step: &ResultStep| {
        if let ResultStep::Tuple { parts } = step {
            *parts
        } else {
            0
        }
    };
    rebuild(steps, arity, |step, children| {
        Some(match step {
            ResultStep::Scalar(ty) => ResultType::Scalar(ty),
            ResultStep::Array { element, rank } => ResultType::Array { element, rank },
            ResultStep::Tuple { .. } => ResultType::Tuple(children),
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn giving(result: Vec<ResultStep>) -> Option<Signature> {
        FlatSignature {
            name: String::new(),
            parameters: Vec::new(),
            result,
        }
        .rebuild()
    }

    #[test]
    fn steps_that_make_no_tree_or_too_deep_a_one_are_refused() {
        let nested = |depth| {
            (0..depth)
                .map(|level| ResultStep::Tuple {
                    parts: usize::from(level > 0),
                })
                .collect()
        };
        assert!(giving(nested(DEEPEST)).is_some());
        assert_eq!(giving(nested(1_000_000)), None);
        assert_eq!(giving(Vec::new()), None);
        assert_eq!(giving(vec![ResultStep::Tuple { parts: usize::MAX }]), None);
        assert_eq!(
            giving(vec![
                ResultStep::Tuple { parts: 0 },
                ResultStep::Tuple { parts: 0 }
            ]),
            None
        );
    }
}
