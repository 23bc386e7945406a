//! Builds the function that the host starts, and the signature that the host binds arguments to.
//!
//! That function reads the arguments and calls the entry function. It checks no lengths, because
//! the host has checked them against the signature before the launch.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::body::{BodyBuilder, Position};
use super::bundle::Bundle;
use super::elaborator::{Built, Constants, Elaborator};
use crate::base::source::Diagnostic;
use crate::base::value::{Argument, Parameter, ParameterType, ScalarType, Signature, Size};
use crate::front::check::{Checked, Def, DefKind, Mutability, Target, Ty, TyKind};
use crate::front::syntax::ast::{Expr, ExprKind, Function, Pattern};
use crate::ir::{Kernel, Op, Type, Value};

/// The values of the scalar parameters and the sizes, by name.
type NamedValues = FxHashMap<String, Value>;

/// Elaborates a whole program. `entry` must have passed `Checked::entry`, and `constants` must have
/// the value of every constant.
pub fn kernel(checked: &Checked, constants: &Constants, entry: Def) -> Result<Kernel, Diagnostic> {
    let definition = &checked.definitions[entry];
    let DefKind::Function(function) = definition.kind else {
        unreachable!("the entry is a function")
    };
    let mut elaborator = Elaborator::new(checked);
    let mut parameters = Vec::new();
    let name = format!("{}.entry", definition.name);
    let built = elaborator.build_root(entry, name, constants, |body| {
        parameters = body.host_parameters(function);
        body.call_entry(&parameters)
    });
    let root = built.map_err(|limit| *limit)?;
    let signature = Signature {
        name: definition.name.to_string(),
        parameters,
        result: elaborator.types.result_type(root.result),
    };
    Ok(Kernel {
        program: elaborator.program,
        entry: root.func,
        signature,
        span: definition.name.span,
    })
}

impl BodyBuilder<'_, '_> {
    fn host_parameters(&self, function: &Function) -> Vec<Parameter> {
        let signature = &self.checked.definitions[self.def].signature;
        let mut parameters = Vec::new();
        for (position, parameter) in function.parameters.iter().enumerate() {
            let name = match parameter.pattern {
                Pattern::Bind(local) => self.checked.locals[local].to_string(),
                // A `_` is named by its position, since no name in the source starts with a digit.
                _ => position.to_string(),
            };
            let ty = self.host_type(signature.parameters[position]);
            parameters.push(Parameter { name, ty });
        }
        for dimension in &signature.dimensions {
            if let ParameterType::Array { dimensions, .. } = &mut parameters[dimension.path[0]].ty {
                dimensions[dimension.axis] = Some(self.host_size(dimension.size));
            }
        }
        parameters
    }

    /// An array's dimensions are all left as `_`.
    fn host_type(&self, ty: Ty) -> ParameterType {
        match self.checked.types.kind(ty) {
            TyKind::Array(array) => ParameterType::Array {
                element: self.scalar_type(array.element),
                mutable: array.mutability == Mutability::Mutable,
                dimensions: vec![None; array.rank],
            },
            _ => ParameterType::Scalar(self.scalar_type(ty)),
        }
    }

    fn host_size(&self, size: Expr) -> Size {
        if let ExprKind::Binary(operation, left, right) = self.ast[size].kind {
            let left = Box::new(self.host_size(left));
            let right = Box::new(self.host_size(right));
            return Size::Binary(operation, left, right);
        }
        match self.checked.targets.get(&size) {
            Some(&Target::Local(local)) => Size::Name(self.checked.locals[local].to_string()),
            _ => Size::Number(self.known_size(size)),
        }
    }

    fn call_entry(&mut self, parameters: &[Parameter]) -> Built<Bundle> {
        // Scalars are read first, since an array's dimension may name a later parameter.
        let mut named = NamedValues::default();
        for (position, parameter) in (0..).zip(parameters) {
            if let ParameterType::Scalar(ty) = parameter.ty {
                let value = self.read_argument(Argument::Scalar(position), Type::Scalar(ty));
                named.insert(parameter.name.clone(), value);
            }
        }
        let mut arguments = Vec::new();
        for (position, parameter) in (0..).zip(parameters) {
            arguments.push(match &parameter.ty {
                ParameterType::Scalar(_) => self.scalar_bundle(named[&parameter.name]),
                ParameterType::Array {
                    element,
                    dimensions,
                    ..
                } => self.read_array(position, *element, dimensions, &mut named),
            });
        }

        let signature = &self.checked.definitions[self.def].signature;
        let value_of = |&size| named[&*self.checked.locals[size].text];
        let sizes: Vec<Value> = signature.sizes.iter().map(value_of).collect();
        let entry = self.item_bundle(self.def, Rc::default())?.ty;
        self.add_call(
            entry,
            &arguments,
            &sizes,
            signature.result,
            Position::Tail,
            None,
        )
    }

    /// Lengths that have the same name become one IR value, and a fixed length becomes a constant.
    /// That lets the passes use what the signature says.
    fn read_array(
        &mut self,
        parameter: u32,
        element: ScalarType,
        dimensions: &[Option<Size>],
        named: &mut NamedValues,
    ) -> Bundle {
        let base = self.read_argument(Argument::Address(parameter), Type::Base);
        let offset = self.builder.index(0);
        let mut lengths = Vec::new();
        for (axis, dimension) in (0..).zip(dimensions) {
            let length = Argument::Dimension { parameter, axis };
            lengths.push(match dimension {
                Some(Size::Name(name)) => *named
                    .entry(name.clone())
                    .or_insert_with(|| self.read_argument(length, Type::I64)),
                Some(size) if let Some(number) = fixed_size(size) => self.builder.index(number),
                _ => self.read_argument(length, Type::I64),
            });
        }
        self.array_bundle(element, base, offset, &lengths)
    }

    pub fn read_argument(&mut self, argument: Argument, ty: Type) -> Value {
        self.builder.simple(Op::Argument(argument), &[], ty)
    }
}

/// Returns the value of a dimension that has no names in it, unless computing it raises.
fn fixed_size(size: &Size) -> Option<i64> {
    match size {
        &Size::Number(number) => Some(number),
        Size::Name(_) => None,
        Size::Binary(operation, left, right) => {
            let left = fixed_size(left)? as u64;
            let right = fixed_size(right)? as u64;
            let word = operation.on(ScalarType::I64).apply(left, right, 0).ok()?;
            Some(word as i64)
        }
    }
}
