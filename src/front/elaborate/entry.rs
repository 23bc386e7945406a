//! The function that the host starts: it reads the arguments and calls the entry function.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::constants::Constants;
use super::mono_types::Code;
use super::{Built, Bundle, Elaborator, Frame};
use crate::base::source::Diagnostic;
use crate::base::value::{Argument, Parameter, ParameterType, Signature, Size};
use crate::front::check::{Checked, Def, DefKind, Mutability, Target, TyKind};
use crate::front::syntax::ast::{self, Expr, ExprKind, Pattern};
use crate::ir::{Kernel, Op, Type, Value};

/// `entry` must have passed `Checked::entry`, and `constants` must be complete.
pub fn kernel(checked: &Checked, constants: &Constants, entry: Def) -> Result<Kernel, Diagnostic> {
    let definition = &checked.definitions[entry];
    let DefKind::Function(function) = definition.kind else {
        unreachable!("the entry is a function")
    };
    let (mut elaborator, mut parameters) = (Elaborator::new(checked), Vec::new());
    let built = elaborator.root(
        entry,
        format!("{}.entry", definition.name),
        constants,
        |frame| {
            parameters = frame.host_parameters(function);
            frame.start(&parameters)
        },
    );
    let (func, shape) = built.map_err(|limit| *limit)?;
    let signature = Signature {
        name: definition.name.to_string(),
        parameters,
        result: elaborator.shapes.result_type(shape),
    };
    Ok(Kernel {
        program: elaborator.program,
        entry: func,
        signature,
        span: definition.name.span,
    })
}

impl Frame<'_, '_> {
    fn host_parameters(&self, function: &ast::Function) -> Vec<Parameter> {
        let (types, signature) = (
            &self.checked.types,
            &self.checked.definitions[self.def].signature,
        );
        let mut parameters = Vec::new();
        for (position, (ast::Parameter { pattern, .. }, &ty)) in function
            .parameters
            .iter()
            .zip(&signature.parameters)
            .enumerate()
        {
            let name = match *pattern {
                Pattern::Bind(local) => self.checked.locals[local].to_string(),
                // No name in the source starts with a digit.
                _ => position.to_string(),
            };
            let ty = match *types.kind(ty) {
                TyKind::Array(array) => ParameterType::Array {
                    element: self.scalar_type(array.element),
                    mutable: array.mutability == Mutability::Mutable,
                    dimensions: vec![None; array.rank],
                },
                _ => ParameterType::Scalar(self.scalar_type(ty)),
            };
            parameters.push(Parameter { name, ty });
        }
        for dimension in &signature.dimensions {
            if let ParameterType::Array { dimensions, .. } = &mut parameters[dimension.path[0]].ty {
                dimensions[dimension.axis] = Some(self.host_size(dimension.size));
            }
        }
        parameters
    }

    fn host_size(&self, size: Expr) -> Size {
        match (&self.ast[size].kind, self.checked.targets.get(&size)) {
            (&ExprKind::Binary(operation, left, right), _) => Size::Binary(
                operation,
                Box::new(self.host_size(left)),
                Box::new(self.host_size(right)),
            ),
            (_, Some(&Target::Local(local))) => Size::Name(self.checked.locals[local].to_string()),
            _ => Size::Number(self.known_size(size)),
        }
    }

    fn start(&mut self, parameters: &[Parameter]) -> Built<Bundle> {
        let signature = &self.checked.definitions[self.def].signature;
        let mut named: FxHashMap<String, Value> = FxHashMap::default();
        for (position, parameter) in (0..).zip(parameters) {
            if let ParameterType::Scalar(ty) = parameter.ty {
                let value = self.builder.simple(
                    Op::Argument(Argument::Scalar(position)),
                    &[],
                    Type::Scalar(ty),
                );
                named.insert(parameter.name.clone(), value);
            }
        }
        let mut arguments = Vec::new();
        for (position, parameter) in (0..).zip(parameters) {
            let ParameterType::Array {
                element,
                ref dimensions,
                ..
            } = parameter.ty
            else {
                arguments.push(self.scalar_bundle(named[&parameter.name]));
                continue;
            };
            let base =
                self.builder
                    .simple(Op::Argument(Argument::Address(position)), &[], Type::Base);
            let (offset, mut lengths) = (self.builder.index(0), Vec::new());
            for (axis, dimension) in (0..).zip(dimensions) {
                let given = Op::Argument(Argument::Dimension {
                    parameter: position,
                    axis,
                });
                lengths.push(match dimension {
                    Some(Size::Name(name)) => *named
                        .entry(name.clone())
                        .or_insert_with(|| self.builder.simple(given, &[], Type::I64)),
                    Some(size) if let Some(number) = fixed(size) => self.builder.index(number),
                    _ => self.builder.simple(given, &[], Type::I64),
                });
            }
            arguments.push(self.array(element, base, offset, &lengths));
        }
        let sizes: Vec<Value> = signature
            .sizes
            .iter()
            .map(|&size| named[&*self.checked.locals[size].text])
            .collect();
        let callee = self.function(
            Code {
                def: self.def,
                closure: None,
            },
            Rc::default(),
            Bundle::unit(),
        )?;
        self.invoke(callee.shape, &arguments, &sizes, signature.result, true)
    }
}

/// The value of a dimension that has no names, unless computing it raises.
fn fixed(size: &Size) -> Option<i64> {
    match size {
        &Size::Number(number) => Some(number),
        Size::Name(_) => None,
        Size::Binary(operation, left, right) => {
            let op = operation.on(crate::base::value::ScalarType::I64);
            Some(
                op.apply(fixed(left)? as u64, fixed(right)? as u64, 0)
                    .ok()? as i64,
            )
        }
    }
}
