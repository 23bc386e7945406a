//! Reads the `fn` line of a graph, which is written as in the source language:
//!
//! ```text
//! fn main(a: [i64; n], out: mut [i64; 2 * n + 1], scale: f32) -> (i64, f32)
//! ```

use rustc_hash::FxHashSet;

use super::errors::malformed;
use super::literal::read_literal;
use super::tokens::{Kind, Line, Token};
use crate::base::source::Diagnostic;
use crate::base::value::{
    Dimension, MAX_RANK, Operation, Parameter, ParameterType, ResultType, ScalarType, Signature,
    Size,
};

/// These bound the depth of recursion, here and in all that later walks a size or a result.
const MAX_SIZE_PARTS: u32 = 64;
const MAX_TUPLE_DEPTH: u32 = 64;

/// Reads what follows `fn`.
pub fn read_signature(line: &mut Line) -> Result<Signature, Diagnostic> {
    let name = line.expect_kind(Kind::Name, "the graph's name")?;
    line.expect("(")?;
    let mut parameter_names = FxHashSet::default();
    let mut names_in_sizes = Vec::new();
    let parameters = line.list(")", |line| {
        let name = line.expect_name_or_number("a parameter")?;
        // A field of a C structure has a name such as `body.at.x`. A number there would be an axis.
        let mut fields = name.text.split('.').skip(1);
        let has_axis = fields.any(|field| field.starts_with(|it: char| it.is_ascii_digit()));
        if !parameter_names.insert(name.text) || has_axis {
            let message = format!("`{}` cannot name this parameter", name.text);
            return Err(malformed(
                message,
                name.span,
                "it needs a plain name of its own",
            ));
        }
        line.expect(":")?;
        Ok(Parameter {
            name: name.text.to_owned(),
            ty: parameter_type(line, &mut names_in_sizes)?,
        })
    })?;

    let defined = defined_sizes(&parameters, &parameter_names);
    if let Some(name) = names_in_sizes.iter().find(|it| !defined.contains(it.text)) {
        let message = format!("`{}` is not a size", name.text);
        return Err(
            malformed(message, name.span, "nothing gives this a value").help(
                "a size is an integer parameter, or a name that stands alone as some dimension",
            ),
        );
    }
    let result = line.optional("->", |line| result_type(line, 0))?;
    Ok(Signature {
        name: name.text.to_owned(),
        parameters,
        result: result.unwrap_or_default(),
    })
}

/// Returns the names that get a value at launch: the integer parameters, and the new names that
/// stand alone as a dimension, like `n` in `[i64; n]`.
fn defined_sizes<'a>(
    parameters: &'a [Parameter],
    parameter_names: &FxHashSet<&str>,
) -> FxHashSet<&'a str> {
    let mut defined = FxHashSet::default();
    for parameter in parameters {
        match &parameter.ty {
            ParameterType::Scalar(ty) if !ty.is_float() => {
                defined.insert(parameter.name.as_str());
            }
            ParameterType::Scalar(_) => {}
            ParameterType::Array { dimensions, .. } => {
                for dimension in dimensions {
                    if let Some(Size::Name(name)) = dimension
                        && (!parameter_names.contains(name.as_str()) || name.contains('.'))
                    {
                        defined.insert(name.as_str());
                    }
                }
            }
        }
    }
    defined
}

/// Reads a scalar or an array type, and adds each name that its sizes use to `names_in_sizes`.
fn parameter_type<'a>(
    line: &mut Line<'a>,
    names_in_sizes: &mut Vec<Token<'a>>,
) -> Result<ParameterType, Diagnostic> {
    let start = line.peek().span;
    let mutable = line.eat("mut");
    if !mutable && line.peek().text != "[" {
        return line.scalar_type().map(ParameterType::Scalar);
    }
    line.expect("[")?;
    let element = line.scalar_type()?;
    let dimensions = if line.eat(";") {
        line.list("]", |line| dimension(line, names_in_sizes))?
    } else {
        line.expect("]")?;
        vec![None]
    };
    if !(1..=MAX_RANK).contains(&dimensions.len()) {
        let message = format!("an array has from 1 to {MAX_RANK} dimensions");
        return Err(malformed(
            message,
            start,
            format!("this has {}", dimensions.len()),
        ));
    }
    Ok(ParameterType::Array {
        element,
        mutable,
        dimensions,
    })
}

fn dimension<'a>(line: &mut Line<'a>, names: &mut Vec<Token<'a>>) -> Result<Dimension, Diagnostic> {
    if line.eat("_") {
        return Ok(None);
    }
    let mut parser = SizeParser {
        line,
        names,
        parts: 0,
    };
    parser.sum().map(Some)
}

/// Reads one size by recursive descent.
struct SizeParser<'p, 'a> {
    line: &'p mut Line<'a>,
    names: &'p mut Vec<Token<'a>>,
    /// The operands so far, counting each pair of parentheses as one more.
    parts: u32,
}

impl SizeParser<'_, '_> {
    fn sum(&mut self) -> Result<Size, Diagnostic> {
        self.chain(
            [("+", Operation::Add), ("-", Operation::Sub)],
            Self::product,
        )
    }

    fn product(&mut self) -> Result<Size, Diagnostic> {
        self.chain(
            [("*", Operation::Mul), ("/", Operation::Div)],
            Self::operand,
        )
    }

    /// Reads operands with any of `operators` between them, and groups them from the left.
    fn chain(
        &mut self,
        operators: [(&str, Operation); 2],
        operand: fn(&mut Self) -> Result<Size, Diagnostic>,
    ) -> Result<Size, Diagnostic> {
        let mut left = operand(self)?;
        while let Some(&(_, operation)) = operators.iter().find(|(sign, _)| self.line.eat(sign)) {
            let right = operand(self)?;
            left = Size::Binary(operation, Box::new(left), Box::new(right));
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<Size, Diagnostic> {
        let next = self.line.peek();
        self.parts += 1;
        if self.parts > MAX_SIZE_PARTS {
            let label = format!("at most {MAX_SIZE_PARTS} are allowed");
            return Err(malformed("this size has too many parts", next.span, label));
        }
        if self.line.eat("(") {
            let inner = self.sum()?;
            self.line.expect(")")?;
            Ok(inner)
        } else if next.kind == Kind::Name {
            self.names.push(self.line.take());
            Ok(Size::Name(next.text.to_owned()))
        } else {
            let word = read_literal(self.line, Some(ScalarType::I64))?;
            Ok(Size::Number(word as i64))
        }
    }
}

fn result_type(line: &mut Line, depth: u32) -> Result<ResultType, Diagnostic> {
    if depth > MAX_TUPLE_DEPTH {
        let label = format!("at most {MAX_TUPLE_DEPTH} levels are allowed");
        return Err(malformed(
            "these tuples are nested too deeply",
            line.peek().span,
            label,
        ));
    }
    if line.eat("(") {
        let mut parts = line.list(")", |line| result_type(line, depth + 1))?;
        // One type in parentheses is that type, and no tuple.
        return Ok(if parts.len() == 1 {
            parts.remove(0)
        } else {
            ResultType::Tuple(parts)
        });
    }
    // A result keeps only an array's rank, so the names in its sizes are not checked.
    Ok(match parameter_type(line, &mut Vec::new())? {
        ParameterType::Scalar(ty) => ResultType::Scalar(ty),
        ParameterType::Array {
            element,
            dimensions,
            ..
        } => ResultType::Array {
            element,
            rank: dimensions.len(),
        },
    })
}
