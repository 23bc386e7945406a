//! Reads the `fn` line of a graph, which is written as in the language.

use rustc_hash::FxHashSet;

use super::tokens::{Kind, Line, Token, malformed};
use crate::base::source::Diagnostic;
use crate::base::value::{
    Dimension, MAX_RANK, Operation, Parameter, ParameterType, ResultType, ScalarType, Signature,
    Size,
};

/// Operators in one size, and tuples in each other.
const MOST_NESTING: u32 = 64;

/// Reads what follows `fn`.
pub fn signature(line: &mut Line) -> Result<Signature, Diagnostic> {
    let name = line
        .expect_kind(Kind::Name, "the graph's name")?
        .text
        .to_owned();
    line.expect("(")?;
    let (mut names, mut mentions): (FxHashSet<&str>, Vec<Token>) = Default::default();
    let parameters = line.list(")", |line| {
        let name = if line.ahead(0).kind == Kind::Number {
            line.take()
        } else {
            line.expect_kind(Kind::Name, "a parameter")?
        };
        if !names.insert(name.text) || name.text.contains('.') {
            return Err(malformed(
                format!("`{}` cannot name this parameter", name.text),
                name.span,
                "it needs a plain name of its own",
            ));
        }
        line.expect(":")?;
        Ok(Parameter {
            name: name.text.to_owned(),
            ty: parameter_type(line, &mut mentions)?,
        })
    })?;
    let mut sizes: FxHashSet<&str> = FxHashSet::default();
    for parameter in &parameters {
        match &parameter.ty {
            ParameterType::Scalar(ScalarType::I64) => _ = sizes.insert(&parameter.name),
            ParameterType::Scalar(_) => {}
            ParameterType::Array { dimensions, .. } => {
                sizes.extend(dimensions.iter().filter_map(|size| match size {
                    Some(Size::Name(name)) if !names.contains(name.as_str()) => Some(name.as_str()),
                    _ => None,
                }))
            }
        }
    }
    if let Some(name) = mentions.iter().find(|name| !sizes.contains(name.text)) {
        let error = malformed(
            format!("`{}` is not a size", name.text),
            name.span,
            "nothing gives this a value",
        );
        return Err(error
            .help("a size is an `i64` parameter, or a name that stands alone as some dimension"));
    }
    let result = if line.eat("->") {
        result_type(line, 0)?
    } else {
        ResultType::default()
    };
    Ok(Signature {
        name,
        parameters,
        result,
    })
}

fn parameter_type<'a>(
    line: &mut Line<'a>,
    mentions: &mut Vec<Token<'a>>,
) -> Result<ParameterType, Diagnostic> {
    let (start, mutable) = (line.ahead(0).span, line.eat("mut"));
    if !mutable && line.ahead(0).text != "[" {
        return line.scalar_type().map(ParameterType::Scalar);
    }
    line.expect("[")?;
    let element = line.scalar_type()?;
    let dimensions: Vec<Dimension> = if line.eat(";") {
        line.list("]", |line| {
            if line.eat("_") {
                Ok(None)
            } else {
                size(line, 0, &mut 0, mentions).map(Some)
            }
        })?
    } else {
        line.expect("]").map(|()| vec![None])?
    };
    if !(1..=MAX_RANK).contains(&dimensions.len()) {
        return Err(malformed(
            format!("an array has from 1 to {MAX_RANK} dimensions"),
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

/// Level 0 is a sum, 1 a product and 2 an operand.
fn size<'a>(
    line: &mut Line<'a>,
    level: usize,
    parts: &mut u32,
    mentions: &mut Vec<Token<'a>>,
) -> Result<Size, Diagnostic> {
    const OPERATORS: [[(&str, Operation); 2]; 2] = [
        [("+", Operation::Add), ("-", Operation::Sub)],
        [("*", Operation::Mul), ("/", Operation::Div)],
    ];
    if let Some(operators) = OPERATORS.get(level) {
        let mut left = size(line, level + 1, parts, mentions)?;
        while let Some(&(_, operation)) = operators.iter().find(|(sign, _)| line.eat(sign)) {
            left = Size::Binary(
                operation,
                Box::new(left),
                Box::new(size(line, level + 1, parts, mentions)?),
            );
        }
        return Ok(left);
    }
    *parts += 1;
    if *parts > MOST_NESTING {
        Err(malformed(
            "this size has too many parts",
            line.ahead(0).span,
            format!("at most {MOST_NESTING} are allowed"),
        ))
    } else if line.eat("(") {
        size(line, 0, parts, mentions).and_then(|inner| line.expect(")").map(|()| inner))
    } else if line.ahead(0).kind == Kind::Name {
        mentions.push(line.ahead(0));
        Ok(Size::Name(line.take().text.to_owned()))
    } else {
        line.literal(Some(ScalarType::I64))
            .map(|word| Size::Number(word as i64))
    }
}

fn result_type(line: &mut Line, depth: u32) -> Result<ResultType, Diagnostic> {
    if depth > MOST_NESTING {
        return Err(malformed(
            "these tuples are nested too deeply",
            line.ahead(0).span,
            format!("at most {MOST_NESTING} levels are allowed"),
        ));
    }
    if line.eat("(") {
        let mut parts = line.list(")", |line| result_type(line, depth + 1))?;
        return Ok(if parts.len() == 1 {
            parts.remove(0)
        } else {
            ResultType::Tuple(parts)
        });
    }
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
