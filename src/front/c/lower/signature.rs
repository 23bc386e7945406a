//! The entry function's signature, as the host sees it.
//!
//! ```text
//! void f(int n, const float x[n], int *out, struct { int id, tags[2]; } nodes[8])
//!     =>    fn f(n: i32, x: [f32; n], out: mut [i32],
//!                nodes.id: mut [i32; 8], nodes.tags: mut [i32; 8, 2])
//! ```

use crate::base::source::{Diagnostic, Span};
use crate::base::value::{
    self, Dimension, MAX_RANK, Operation, ParameterType, ResultType, Signature, Size,
};
use crate::front::c::errors::Checked;
use crate::front::c::structs::MemberPath;
use crate::front::c::tree::{Expr, ExprKind, Function, Parameter, Program};
use crate::front::c::types::{Length, Type};

pub struct Entry<'a> {
    pub function: Function,
    pub signature: Signature,
    /// It is empty for a `main`, which is given no arguments by the host.
    pub parameters: Vec<EntryParameter<'a>>,
}

/// A parameter of the C function.
pub struct EntryParameter<'a> {
    pub declared: &'a Parameter,
    /// The type of the elements that it points to, or for a value its own type.
    pub element: &'a Type,
    /// The dimensions of what it points to. A value has none.
    pub dimensions: Vec<Dimension>,
    /// Its scalars, each with the position of the host's parameter that gives it.
    pub fields: Vec<(MemberPath, u32)>,
}

impl<'a> Entry<'a> {
    pub fn of(program: &'a Program, function: Function) -> Checked<Entry<'a>> {
        let data = &program.functions[function];
        let declared = &data.body.as_ref().expect("an entry has a body").parameters;
        let mut entry = Entry {
            function,
            signature: Signature {
                name: data.name.clone(),
                parameters: Vec::new(),
                result: result_type(program, &data.ty.result, data.span)?,
            },
            parameters: Vec::new(),
        };
        if !takes_argv(program, function) {
            for parameter in declared {
                entry.add(program, parameter, declared)?;
            }
        }
        Ok(entry)
    }

    fn add(
        &mut self,
        program: &'a Program,
        declared: &'a Parameter,
        all: &[Parameter],
    ) -> Checked<()> {
        let Parameter { name, span, ty, .. } = declared;
        let pointee = ty.pointee();
        let element = pointee.unwrap_or(ty).element();
        let lengths = match pointee {
            Some(row) => [vec![Length::Unknown], row.dimensions()].concat(),
            None => ty.dimensions(),
        };
        if !matches!(element, Type::Scalar(_) | Type::Struct(_)) {
            return Err(no_array_of_numbers(name, *span));
        }
        program.structs.layout(element, *span)?;

        let mut dimensions = Vec::new();
        for (axis, length) in lengths.into_iter().enumerate() {
            // The fields of a structure must agree in a dimension, so it needs a name.
            let suffix = if axis == 0 {
                String::new()
            } else {
                axis.to_string()
            };
            let agreed = Size::Name(format!("{name}.length{suffix}"));
            let agreed = Some(agreed).filter(|_| element.as_scalar().is_none());
            dimensions.push(size_of_length(program, length, all).or(agreed));
        }
        let mut parameter = EntryParameter {
            declared,
            element,
            dimensions,
            fields: Vec::new(),
        };
        for path in program.structs.leaves(element) {
            let position = self.signature.parameters.len() as u32;
            self.signature
                .parameters
                .push(host_parameter(program, &parameter, &path)?);
            parameter.fields.push((path, position));
        }
        self.parameters.push(parameter);
        Ok(())
    }
}

/// Returns whether it is `main(int argc, char **argv)`.
pub fn takes_argv(program: &Program, function: Function) -> bool {
    let data = &program.functions[function];
    let is_argv = |ty: &Type| ty.pointee().is_some_and(|it| it.pointee().is_some());
    data.name == "main" && data.ty.parameters.get(1).is_some_and(is_argv)
}

fn host_parameter(
    program: &Program,
    parameter: &EntryParameter,
    path: &[usize],
) -> Checked<value::Parameter> {
    let declared = parameter.declared;
    let mut name = declared.name.clone();
    let mut dimensions = parameter.dimensions.clone();
    let mut leaf = parameter.element;
    for member in program.structs.along(parameter.element, path) {
        name.extend(member.name.iter().map(|it| format!(".{it}")));
        let lengths = member.ty.dimensions().into_iter();
        dimensions.extend(lengths.map(|it| size_of_length(program, it, &[])));
        leaf = member.ty.element();
    }
    let element = leaf
        .as_scalar()
        .ok_or_else(|| no_array_of_numbers(&name, declared.span))?;
    if dimensions.len() > MAX_RANK {
        let problem = format!("`{name}` has more than {MAX_RANK} dimensions");
        return Err(invalid_entry(
            declared.span,
            &problem,
            "pass a plain pointer, and cast it",
        ));
    }
    let ty = if dimensions.is_empty() {
        ParameterType::Scalar(element)
    } else {
        ParameterType::Array {
            element,
            mutable: !declared.is_const && !parameter.dimensions.is_empty(),
            dimensions,
        }
    };
    Ok(value::Parameter { name, ty })
}

/// Returns a dimension in terms of the parameters, if the host can work it out.
fn size_of_length(program: &Program, length: Length, parameters: &[Parameter]) -> Option<Size> {
    match length {
        Length::Fixed(length) => Some(Size::Number(length as i64)),
        Length::Variable(it) => size(program.variables[it].dimension.as_ref()?, parameters),
        Length::Unknown => None,
    }
}

fn size(expr: &Expr, parameters: &[Parameter]) -> Option<Size> {
    use Operation::{Add, Convert, Div, Mul, Sub};
    match &*expr.kind {
        ExprKind::Constant(it) if it.ty.is_integer() => Some(Size::Number(it.word as i64)),
        ExprKind::Load(address, Type::Scalar(ty)) if ty.is_integer() => {
            let ExprKind::AddressOf(variable) = *address.kind else {
                return None;
            };
            let parameter = parameters.iter().find(|it| it.variable == variable)?;
            Some(Size::Name(parameter.name.clone()))
        }
        ExprKind::Compute(Convert(to), operands) if to.is_integer() && to.bits() >= 32 => {
            size(&operands[0], parameters)
        }
        &ExprKind::Compute(operation @ (Add | Sub | Mul | Div), ref operands) => {
            let (left, right) = (
                size(&operands[0], parameters)?,
                size(&operands[1], parameters)?,
            );
            Some(Size::Binary(operation, Box::new(left), Box::new(right)))
        }
        _ => None,
    }
}

/// A structure is given as a tuple.
fn result_type(program: &Program, ty: &Type, span: Span) -> Checked<ResultType> {
    match ty {
        Type::Void => Ok(ResultType::default()),
        &Type::Scalar(ty) => Ok(ResultType::Scalar(ty)),
        Type::Pointer(_) | Type::Array(..) => {
            let problem = "the host cannot be given a pointer or an array as a result";
            Err(invalid_entry(
                span,
                problem,
                "let the function fill an array parameter",
            ))
        }
        _ => {
            program.structs.layout(ty, span)?;
            let members = program.structs.members(ty).iter();
            let parts: Checked<_> = members
                .map(|it| result_type(program, &it.ty, span))
                .collect();
            parts.map(ResultType::Tuple)
        }
    }
}

fn no_array_of_numbers(name: &str, span: Span) -> Box<Diagnostic> {
    let problem = format!("the host can give only numbers and arrays of them, and not `{name}`");
    let help = "start from a function that takes plain arrays, and let it build the pointers";
    invalid_entry(span, &problem, help)
}

fn invalid_entry(span: Span, problem: &str, help: &str) -> Box<Diagnostic> {
    let error = Diagnostic::error("invalid-entry", "this function cannot be the entry");
    Box::new(error.label(span, problem).help(help))
}
