//! A signature as files hold it, with its sizes and tuples in postfix order.
//!
//! A derived decoder would recurse once for each level of a tree, so a crafted file could overflow
//! the stack. A flat list of steps needs no recursion, and a tree that is too deep can be refused
//! while it is rebuilt. For example, the size `2 * n + 1` is the steps `2`, `n`, `*`, `1`, `+`.
//!
//! The fields and variants here must keep their order.

use serde::{Deserialize, Serialize};

use crate::base::value::{
    Operation, Parameter, ParameterType, ResultType, ScalarType, Signature, Size,
};

const MAX_DEPTH: usize = 1000;

#[derive(Serialize, Deserialize)]
pub struct FlatSignature {
    name: String,
    parameters: Vec<FlatParameter>,
    result: Vec<ResultStep>,
}

#[derive(Serialize, Deserialize)]
struct FlatParameter {
    name: String,
    ty: FlatType,
}

#[derive(Serialize, Deserialize)]
enum FlatType {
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
        FlatSignature {
            name: signature.name.clone(),
            parameters: signature.parameters.iter().map(FlatParameter::of).collect(),
            result: result_steps(&signature.result),
        }
    }

    /// Returns `None` if some list of steps does not make one tree, or makes one that is too deep.
    pub fn rebuild(self) -> Option<Signature> {
        let parameters = self.parameters.into_iter().map(FlatParameter::rebuild);
        Some(Signature {
            name: self.name,
            parameters: parameters.collect::<Option<_>>()?,
            result: rebuild_result(self.result)?,
        })
    }
}

impl FlatParameter {
    fn of(parameter: &Parameter) -> FlatParameter {
        let flatten = |dimension: &Option<Size>| dimension.as_ref().map(size_steps);
        let ty = match &parameter.ty {
            ParameterType::Scalar(ty) => FlatType::Scalar(*ty),
            ParameterType::Array {
                element,
                mutable,
                dimensions,
            } => FlatType::Array {
                element: *element,
                mutable: *mutable,
                dimensions: dimensions.iter().map(flatten).collect(),
            },
        };
        let name = parameter.name.clone();
        FlatParameter { name, ty }
    }

    fn rebuild(self) -> Option<Parameter> {
        let FlatParameter { name, ty } = self;
        let ty = match ty {
            FlatType::Scalar(ty) => ParameterType::Scalar(ty),
            FlatType::Array {
                element,
                mutable,
                dimensions: flat,
            } => {
                let mut dimensions = Vec::new();
                for steps in flat {
                    dimensions.push(match steps {
                        Some(steps) => Some(rebuild_size(steps)?),
                        None => None,
                    });
                }
                ParameterType::Array {
                    element,
                    mutable,
                    dimensions,
                }
            }
        };
        Some(Parameter { name, ty })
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

/// Builds a tree from postfix steps, with a stack of finished trees. Each step pops `arity`
/// children, and pushes the tree that `join` makes of them. Exactly one tree must be left.
fn rebuild_tree<S, T>(
    steps: Vec<S>,
    arity: fn(&S) -> usize,
    join: fn(S, Vec<T>) -> Option<T>,
) -> Option<T> {
    let mut trees = Vec::new();
    let mut depths = Vec::new();
    for step in steps {
        let first_child = trees.len().checked_sub(arity(&step))?;
        let depth = 1 + depths.drain(first_child..).max().unwrap_or(0);
        if depth > MAX_DEPTH {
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
    let arity = |step: &SizeStep| match step {
        SizeStep::Binary(_) => 2,
        SizeStep::Number(_) | SizeStep::Name(_) => 0,
    };
    rebuild_tree(steps, arity, |step, children| match step {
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
    let arity = |step: &ResultStep| match step {
        ResultStep::Tuple { parts } => *parts,
        ResultStep::Scalar(_) | ResultStep::Array { .. } => 0,
    };
    rebuild_tree(steps, arity, |step, children| {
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

    fn with_result(result: Vec<ResultStep>) -> Option<Signature> {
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
        assert!(with_result(nested(MAX_DEPTH)).is_some());
        assert_eq!(with_result(nested(1_000_000)), None);
        assert_eq!(with_result(Vec::new()), None);
        assert_eq!(
            with_result(vec![ResultStep::Tuple { parts: usize::MAX }]),
            None
        );
        assert_eq!(
            with_result(vec![
                ResultStep::Tuple { parts: 0 },
                ResultStep::Tuple { parts: 0 }
            ]),
            None
        );
    }
}
