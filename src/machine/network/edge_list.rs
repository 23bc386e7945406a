//! Reads a network from a list of its links, and refuses one that is not connected.
//!
//! The reader accepts what people and other tools write: `0 1`, `0,1`, `0-1`, `0 -- 1;`, `0 -> 1`
//! and `0.0 1.0`, with comments after `#` or `%`. A file may start with headings.

use petgraph::unionfind::UnionFind;

use super::shape::Edge;
use super::up_down::MAX_UP_DOWN_NODES;

/// A spreadsheet's error values start with `#`. Reading one as a comment would drop a link.
const SPREADSHEET_ERRORS: [&str; 6] = ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!"];
/// An error message quotes at most this much of an entry.
const MAX_QUOTED_CHARS: usize = 40;

/// What the entries of a list are.
#[derive(Clone, Copy, PartialEq)]
pub enum Entry {
    /// The lines of a file.
    Line,
    /// The parts of a name such as `edges:0-1,1-2`.
    Edge,
}

impl Entry {
    fn noun(self) -> &'static str {
        match self {
            Entry::Line => "line",
            Entry::Edge => "edge",
        }
    }
}

/// Returns the edges in sorted order, each once and with its lower end first.
pub fn read<'a>(entries: impl Iterator<Item = &'a str>, kind: Entry) -> Result<Vec<Edge>, String> {
    let mut edges = Vec::new();
    for (index, entry) in entries.enumerate() {
        let fields = split_fields(entry);
        let may_be_heading = kind == Entry::Line && edges.is_empty();
        if fields.is_empty() || (may_be_heading && is_heading(&fields)) {
            continue;
        }
        let edge = parse_edge(&fields).map_err(|problem| {
            let quoted: String = entry.trim().chars().take(MAX_QUOTED_CHARS).collect();
            let quoted = quoted.escape_debug();
            format!("{} {} (`{quoted}`) {problem}", kind.noun(), index + 1)
        })?;
        edges.push(edge);
    }
    edges.sort_unstable();
    edges.dedup();
    Ok(edges)
}

/// Returns the fields of an entry, without its comment.
fn split_fields(entry: &str) -> Vec<&str> {
    let has_spreadsheet_error = SPREADSHEET_ERRORS.iter().any(|error| entry.contains(error));
    let content = match entry.split_once(['#', '%']) {
        Some((before_comment, _)) if !has_spreadsheet_error => before_comment,
        _ => entry,
    };
    // NetworkX ends a line with the edge's attributes, even if there are none.
    let content = content.trim_end().trim_end_matches("{}");
    let is_separator = |letter: char| letter.is_whitespace() || ",;|\"<>".contains(letter);
    content
        .split(is_separator)
        .filter(|field| !field.is_empty())
        .collect()
}

/// A heading has letters, and no node number.
fn is_heading(fields: &[&str]) -> bool {
    let has_letters = |field: &&str| field.contains(char::is_alphabetic);
    fields.iter().any(has_letters) && fields.iter().all(|field| node_number(field).is_none())
}

/// The error is the rest of a sentence whose subject is the entry.
fn parse_edge(fields: &[&str]) -> Result<Edge, String> {
    let ends = match *fields {
        [joined] => joined.split_once('-'),
        [a, b] | [a, "-" | "--", b] => Some((a, b)),
        _ => None,
    };
    let numbers = ends.and_then(|(a, b)| node_number(a).zip(node_number(b)));
    let (a, b) =
        numbers.ok_or("is not a link; write two node numbers and nothing else, as in `0-1`")?;
    if a == b {
        return Err("joins a node to itself".to_owned());
    }
    if a.max(b) >= u64::from(MAX_UP_DOWN_NODES) {
        return Err(format!(
            "is past the limit of {MAX_UP_DOWN_NODES} nodes for an edge list"
        ));
    }
    Ok(Edge::new(a.min(b) as u32, a.max(b) as u32))
}

/// Reads the field as a float, because NumPy and spreadsheets write whole numbers with a point.
fn node_number(field: &str) -> Option<u64> {
    let number: f64 = field.parse().ok()?;
    (number >= 0.0 && number.fract() == 0.0).then_some(number as u64)
}

/// Returns the number of nodes, if they are numbered from 0 and can all reach each other. Each edge
/// must have its lower end first.
pub fn count_connected_nodes(edges: &[Edge]) -> Result<u32, String> {
    let Some(last) = edges.iter().map(|edge| edge.b).max() else {
        return Err(
            "the edge list has no links; write two node numbers on each line, as in `0 1`".into(),
        );
    };
    let mut components = UnionFind::new(last as usize + 1);
    for edge in edges {
        components.union(edge.a, edge.b);
    }
    match (0..last).find(|&node| !components.equiv(node, last)) {
        None => Ok(last + 1),
        Some(node) if edges.iter().all(|edge| edge.opposite(node).is_none()) => Err(format!(
            "node {node} has no link; number the nodes from 0, with no gaps"
        )),
        Some(node) => Err(format!("no path joins nodes {node} and {last}")),
    }
}
