//! Reads the edges of a graph, as NetworkX's `write_edgelist` and `write_weighted_edgelist` do.
//!
//! ```text
//! 0 1 {'weight': 2.5}          0 1 2.5
//! 1 2 {}                       1 2
//! ```
//!
//! Both give a table with a row for each edge, and the columns `source`, `target` and `weight`. As
//! in NetworkX's algorithms, an edge with no weight weighs 1. If no edge has one, the whole table
//! has only two columns. Any other attribute is a column that must be asked for by its name.

use std::path::Path;

use super::compression::unpacked_name;
use super::expected::Expected;
use super::message::{malformed, on_line, quote_all, suggest_names};
use crate::base::source::{Diagnostic, quote};
use crate::base::value::Array;
use crate::base::value::parse::parse_scalar;

const COLUMNS: [&str; 3] = ["source", "target", "weight"];

struct Edge<'a> {
    source: &'a str,
    target: &'a str,
    attributes: Vec<Attribute<'a>>,
}

struct Attribute<'a> {
    name: &'a str,
    value: &'a str,
}

/// Returns whether the first edge has attributes in braces, or else whether the file is named as an
/// edge list and has nothing but edges. Any other text is left to the reader of tables.
pub fn is_edge_list(path: &Path, text: &str) -> bool {
    let extension = unpacked_name(path).extension().unwrap_or_default();
    let has_name = ["edges", "edgelist"]
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known));
    let is_edge = |line| Edge::parse(line).is_some_and(|edge| edge.source.parse::<f64>().is_ok());
    let mut lines = numbered_lines(text).map(|(_, line)| line).peekable();
    match lines.peek() {
        Some(first) if first.ends_with('}') => is_edge(first),
        Some(_) => has_name && lines.all(is_edge),
        None => false,
    }
}

/// Reads the column with the given name, or else the whole table.
pub fn read(
    text: &str,
    column: Option<&str>,
    expected: Expected,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Array, Diagnostic> {
    let attributes = attribute_names(text)?;
    let has_weights = attributes.contains(&"weight");
    let others: Vec<&str> = attributes
        .into_iter()
        .filter(|name| !COLUMNS.contains(name))
        .collect();
    let known = [&COLUMNS[..], &others].concat();
    let columns = match column {
        Some(name) if known.contains(&name) => vec![name],
        Some(name) => {
            let message = format!("it has no column {}", quote(name));
            let problem = Diagnostic::error("unknown-member", message);
            return Err(suggest_names(problem, name, "its columns", &known));
        }
        None if has_weights => COLUMNS.to_vec(),
        None => COLUMNS[..2].to_vec(),
    };

    let height = numbered_lines(text).count() as u64;
    let shape = match expected.rank {
        1 if columns.len() == 1 => vec![height],
        2 => vec![height, columns.len() as u64],
        _ => {
            let help = format!("`:NAME` picks one of its columns: {}", quote_all(known));
            return Err(expected.wrong_rank("a list of edges").help(help));
        }
    };
    if column.is_none() && !others.is_empty() {
        let message = format!("these attributes are left out: {}", quote_all(others));
        let help = "`:NAME` after the file picks one as a column";
        warnings.push(Diagnostic::warning("doubtful-table", message).help(help));
    }

    let element = expected.element;
    let mut bytes = Vec::new();
    for (number, line) in numbered_lines(text) {
        let edge = Edge::parse(line).expect("`attribute_names` has parsed every line");
        for name in &columns {
            let word = edge
                .cell(name)
                .and_then(|cell| parse_scalar(cell, element))
                .map_err(|problem| on_line(number, problem))?;
            bytes.extend_from_slice(&word.to_le_bytes()[..element.bytes()]);
        }
    }
    Ok(Array {
        element,
        shape,
        bytes,
    })
}

/// Returns the lines that are neither empty nor comments, each after its number.
fn numbered_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..)
        .zip(text.lines().map(str::trim))
        .filter(|(_, line)| !line.is_empty() && !line.starts_with(['#', '%']))
}

/// Returns every name that some edge has an attribute of, in sorted order.
fn attribute_names(text: &str) -> Result<Vec<&str>, Diagnostic> {
    let mut names = std::collections::BTreeSet::new();
    for (number, line) in numbered_lines(text) {
        let Some(edge) = Edge::parse(line) else {
            let problem = malformed(format!("{} is not an edge", quote(line)))
                .help("an edge is like `0 1`, `0 1 2.5` or `0 1 {'weight': 2.5}`");
            return Err(on_line(number, problem));
        };
        names.extend(edge.attributes.iter().map(|attribute| attribute.name));
    }
    Ok(names.into_iter().collect())
}

impl<'a> Edge<'a> {
    fn parse(line: &'a str) -> Option<Edge<'a>> {
        let (ends, dictionary) = match line.split_once('{') {
            Some((ends, rest)) => (ends, Some(rest.strip_suffix('}')?)),
            None => (line, None),
        };
        // Beside spaces, a comma could be a decimal mark.
        let fields: Vec<&str> = match ends.trim().trim_end_matches([',', ';']) {
            ends if ends.contains([' ', '\t']) => ends.split_whitespace().collect(),
            ends => ends.split([',', ';']).collect(),
        };
        let attributes = match (&fields[..], dictionary) {
            ([_, _], Some(dictionary)) => parse_attributes(dictionary)?,
            ([_, _], None) => Vec::new(),
            (&[_, _, value], None) if value.parse::<f64>().is_ok() => {
                let name = "weight";
                vec![Attribute { name, value }]
            }
            _ => return None,
        };
        Some(Edge {
            source: fields[0],
            target: fields[1],
            attributes,
        })
    }

    fn cell(&self, column: &str) -> Result<&'a str, Diagnostic> {
        let attribute = self.attributes.iter().find(|it| it.name == column);
        match (column, attribute) {
            ("source", _) => Ok(self.source),
            ("target", _) => Ok(self.target),
            (_, Some(attribute)) => Ok(attribute.value),
            ("weight", None) => Ok("1"),
            (_, None) => Err(malformed(format!("this edge has no {}", quote(column)))),
        }
    }
}

/// Parses the inside of a Python dictionary.
fn parse_attributes(dictionary: &str) -> Option<Vec<Attribute<'_>>> {
    let items = split_outside_brackets(dictionary, ',').into_iter();
    items
        .filter(|item| !item.is_empty())
        .map(|item| {
            let [name, value] = split_outside_brackets(item, ':')[..] else {
                return None;
            };
            Some(Attribute {
                name: name.trim_matches(['\'', '"']),
                value: without_numpy_type(value),
            })
        })
        .collect()
}

/// Splits Python text at each `separator` outside strings and brackets, and trims the parts.
fn split_outside_brackets(text: &str, separator: char) -> Vec<&str> {
    let mut open_quote = None;
    let mut is_escaped = false;
    let mut depth = 0;
    let is_split = |c| {
        match (open_quote, c) {
            (Some(quote), _) if c == quote && !is_escaped => open_quote = None,
            (None, '\'' | '"') => open_quote = Some(c),
            (None, '(' | '[' | '{') => depth += 1,
            (None, ')' | ']' | '}') => depth -= 1,
            _ => {}
        }
        is_escaped = c == '\\' && !is_escaped;
        c == separator && open_quote.is_none() && depth == 0i64
    };
    text.split(is_split).map(str::trim).collect()
}

/// NumPy 2 prints a scalar as `np.float64(2.5)`.
fn without_numpy_type(value: &str) -> &str {
    let call = value.strip_prefix("np.").and_then(|it| it.split_once('('));
    call.and_then(|(_, rest)| rest.strip_suffix(')'))
        .unwrap_or(value)
}
