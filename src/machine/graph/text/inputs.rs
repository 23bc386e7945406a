//! Reads the inputs of one operator, and resolves the names in them.
//!
//! ```text
//! inputs = "(" { [ port ":" ] input "," } ")"
//! input  = word | output | "[" { word "," } "]" [ output ]
//! output = operator [ "." port ]
//! word   = literal | "$" parameter [ "." axis ] | "&" storage [ ".0" ]
//!        | "kept." slot | "@" phase | "@end"
//! ```

use super::errors::{malformed, unknown_name};
use super::literal::read_literal;
use super::sections::Sections;
use super::symbols::Symbols;
use super::tokens::{Kind, Line, Token};
use crate::base::source::{Diagnostic, Span};
use crate::base::value::{Argument, Parameter, ScalarType};
use crate::machine::graph::types::{Input, Node, Output, Word};
use crate::machine::operator::Operator;

const KEPT_HELP: &str = "a word that `keep.0` has latched in an earlier phase is `kept.0` as an \
                         immediate, and `[kept.0]` as one token";

/// All that an input may name.
pub struct Scope<'a> {
    pub symbols: &'a Symbols<'a>,
    pub sections: &'a Sections<'a>,
    pub parameters: &'a [Parameter],
}

impl Scope<'_> {
    /// Returns one input for each port of `operator`. An input that names no port goes to the port
    /// after that of the input before it.
    pub fn read_inputs(
        &self,
        line: &mut Line,
        operator: Operator,
    ) -> Result<Vec<Input>, Diagnostic> {
        let port_names: Vec<&str> = operator.input_ports().map(|port| port.name).collect();
        let mut inputs = vec![Input::Unused; port_names.len()];
        let mut port = 0;
        line.expect("(")?;
        line.list(")", |line| {
            let start = line.peek();
            if line.ahead(1).text == ":" {
                let named = port_names.iter().position(|&name| name == start.text);
                port = named
                    .ok_or_else(|| unknown_name("input", start.text, start.span, &port_names))?;
                line.take();
                line.expect(":")?;
            }
            if inputs.get(port) != Some(&Input::Unused) {
                let message = format!("`{operator}` has no free input for this");
                let label = format!("its inputs are: {}", port_names.join(", "));
                return Err(malformed(message, start.span, label));
            }
            inputs[port] = self.input(line, operator.input(port).ty)?;
            port += 1;
            Ok(())
        })?;
        Ok(inputs)
    }

    fn input(&self, line: &mut Line, ty: Option<ScalarType>) -> Result<Input, Diagnostic> {
        let first = line.optional("[", |line| line.list("]", |line| self.word(line, ty)))?;
        let next = line.peek();
        let is_word = matches!(next.text, "true" | "false") || kept_slot(next).is_some();
        if next.kind == Kind::Name && !is_word {
            Ok(Input::Channel {
                from: Some(self.output(line.take())?),
                first: first.unwrap_or_default(),
            })
        } else if let Some(first) = first {
            Ok(Input::Channel { from: None, first })
        } else {
            self.word(line, ty).map(Input::Immediate)
        }
    }

    /// Resolves `NAME.port`. `NAME` alone means the operator's only output, or else its `value`.
    fn output(&self, token: Token) -> Result<Output, Diagnostic> {
        let (name, port_name) = split_at_dot(token.text);
        let node = self.producer(name, token.span)?;
        let Some(operator) = self.symbols.operators[node] else {
            // The producer's own line reports its mnemonic, so any port will do here.
            return Ok(Output { node, port: 0 });
        };
        let outputs = operator.outputs();
        let position = if port_name.is_none() && outputs.len() == 1 {
            Some(0)
        } else {
            let wanted = port_name.unwrap_or("value");
            outputs.iter().position(|&output| output == wanted)
        };
        let port = position.ok_or_else(|| no_such_output(token, name, outputs))? as u8;
        Ok(Output { node, port })
    }

    fn producer(&self, name: &str, span: Span) -> Result<Node, Diagnostic> {
        let found = self.symbols.nodes.find("operator", name, span);
        found.map_err(|mut error| {
            if self.parameters.iter().any(|it| it.name == name) {
                error.helps = vec![format!(
                    "the argument is `${name}` as an immediate, and `[${name}]` as one token"
                )];
            } else if matches!(name, "keep" | "kept") {
                error.helps = vec![KEPT_HELP.to_owned()];
            } else if self.sections.declares_operator(name) {
                error.helps = vec![
                    "it is in another phase, and no channel leads from there".to_owned(),
                    KEPT_HELP.to_owned(),
                ];
            }
            error
        })
    }

    fn word(&self, line: &mut Line, ty: Option<ScalarType>) -> Result<Word, Diagnostic> {
        if line.eat("$") {
            let token = line.expect_name_or_number("a name")?;
            self.argument(token).map(Word::Argument)
        } else if line.eat("&") {
            let token = line.expect_name_or_number("a name")?;
            self.storage_word(token)
        } else if line.eat("@") {
            let token = line.expect_name_or_number("a phase's name or number, or `end`")?;
            self.sections.find(token).map(Word::Phase)
        } else if let Some(digits) = kept_slot(line.peek()) {
            let token = line.take();
            digits.parse().map(Word::Kept).map_err(|_| {
                let message = format!("there is no slot {digits}");
                malformed(message, token.span, "this number is too large")
            })
        } else {
            read_literal(line, ty).map(Word::Const)
        }
    }

    /// Resolves what follows `&`: a storage's address, or with `.0` its number of elements.
    fn storage_word(&self, token: Token) -> Result<Word, Diagnostic> {
        let (name, _) = split_at_dot(token.text);
        let storage = self.symbols.storages.find("storage", name, token.span)?;
        let rank = 1;
        Ok(match axis_of(token, name, rank)? {
            Some(_) => Word::Capacity(storage),
            None => Word::Address(storage),
        })
    }

    /// Resolves what follows `$`.
    fn argument(&self, token: Token) -> Result<Argument, Diagnostic> {
        let position_of = |name: &str| self.parameters.iter().position(|it| it.name == name);
        let name = match (token.text, token.text.rsplit_once('.')) {
            (whole, _) if position_of(whole).is_some() => whole,
            ("node.rank", _) => return Ok(Argument::Rank),
            ("node.ranks", _) => return Ok(Argument::Ranks),
            (_, Some((before_axis, _))) => before_axis,
            (whole, None) => whole,
        };
        let Some(position) = position_of(name) else {
            let known: Vec<&str> = self.parameters.iter().map(|it| it.name.as_str()).collect();
            return Err(unknown_name("parameter", name, token.span, &known)
                .help("a size is written as a dimension of its array, such as `$a.0`"));
        };
        let parameter = position as u32;
        let rank = self.parameters[position].dimensions().len();
        Ok(match axis_of(token, name, rank)? {
            Some(axis) => Argument::Dimension { parameter, axis },
            None if rank == 0 => Argument::Scalar(parameter),
            None => Argument::Address(parameter),
        })
    }
}

/// Returns the digits of a token such as `kept.3`. No output has a number for its name, so an
/// operator may still be called `kept`.
fn kept_slot(token: Token<'_>) -> Option<&str> {
    let digits = token.text.strip_prefix("kept.")?;
    digits
        .bytes()
        .all(|it| it.is_ascii_digit())
        .then_some(digits)
}

/// Splits `a.b` into `a` and `b`.
fn split_at_dot(text: &str) -> (&str, Option<&str>) {
    match text.split_once('.') {
        Some((name, suffix)) => (name, Some(suffix)),
        None => (text, None),
    }
}

/// Returns the axis in a token such as `a.1`, if there is one. It must be below `rank`.
/// The token starts with `name`.
fn axis_of(token: Token, name: &str, rank: usize) -> Result<Option<u8>, Diagnostic> {
    let Some(digits) = token.text[name.len()..].strip_prefix('.') else {
        return Ok(None);
    };
    match digits.parse::<u8>() {
        Ok(axis) if usize::from(axis) < rank => Ok(Some(axis)),
        _ => {
            let message = format!("`{name}` has no such dimension");
            Err(malformed(
                message,
                token.span,
                format!("it has {rank}, counted from 0"),
            ))
        }
    }
}

fn no_such_output(token: Token, name: &str, outputs: &[&str]) -> Diagnostic {
    let choices: Vec<String> = outputs.iter().map(|it| format!("`{name}.{it}`")).collect();
    let label = if choices.is_empty() {
        "it has none".to_owned()
    } else {
        format!("write {}", choices.join(" or "))
    };
    let message = format!("`{}` is not an output of `{name}`", token.text);
    malformed(message, token.span, label)
}
