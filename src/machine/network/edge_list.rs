//! Reads a network from a list of its links, and refuses one that is not connected.
//!
//! The reader accepts what people and other tools write: `0 1`, `0,1`, `0-1`, `0 -- 1;`, `0 -> 1`
//! and `0.0 1.0`, with comments after `#` or `%`. A file may start with headings.
//!
//! NetworkX may end a line with a weight, as in `0 1 2.5`, or with attributes, as in
//! `0 1 {'weight': 2.5}`. All links are alike here, so these are ignored. A third number is refused
//! where it may be a node: under a heading that does not call it a weight, and in adjacency lists.

use petgraph::unionfind::UnionFind;

use super::routing::MAX_UP_DOWN_NODES;
use super::shape::Edge;

/// A spreadsheet's error values start with `#`. Reading one as a comment would drop a link.
const SPREADSHEET_ERRORS: [&str; 6] = ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!"];
/// What a heading may call a third column that is no node.
const WEIGHT_NAMES: [&str; 10] = [
    "weight",
    "w",
    "cost",
    "length",
    "distance",
    "latency",
    "delay",
    "bandwidth",
    "capacity",
    "value",
];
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
    let mut lines = Vec::new();
    let mut may_have_weights = kind == Entry::Line;
    for (index, entry) in entries.enumerate() {
        let fields = split_fields(entry);
        if fields.is_empty() {
            continue;
        }
        if kind == Entry::Line && edges.is_empty() && is_heading(&fields) {
            may_have_weights = leaves_room_for_weights(&fields);
            continue;
        }
        let ends = match fields[..] {
            [a, b, weight] if may_have_weights && is_number(b) && is_number(weight) => &[a, b],
            _ => &fields[..],
        };
        let edge = parse_edge(ends).map_err(|problem| {
            let quoted: String = entry.trim().chars().take(MAX_QUOTED_CHARS).collect();
            let quoted = quoted.escape_debug();
            format!("{} {} (`{quoted}`) {problem}", kind.noun(), index + 1)
        })?;
        edges.push(edge);
        lines.push(fields);
    }
    if is_adjacency_list(&lines) {
        return Err("each line seems to list a node's neighbours; write one link on a line".into());
    }
    edges.sort_unstable();
    edges.dedup();
    Ok(edges)
}

/// Returns the fields of an entry, without its comment.
fn split_fields(entry: &str) -> Vec<&str> {
    // NetworkX ends a line with the edge's attributes, even if there are none.
    let entry = match entry.split_once('{') {
        Some((before, attributes)) if attributes.contains('}') => before,
        _ => entry,
    };
    let has_spreadsheet_error = SPREADSHEET_ERRORS.iter().any(|error| entry.contains(error));
    let content = match entry.split_once(['#', '%']) {
        Some((before_comment, _)) if !has_spreadsheet_error => before_comment,
        _ => entry,
    };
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

/// Three numbers under two names start with a row name, as pandas and R write them.
fn leaves_room_for_weights(heading: &[&str]) -> bool {
    match heading {
        [_, _] => false,
        [_, _, name] => WEIGHT_NAMES.iter().any(|it| name.eq_ignore_ascii_case(it)),
        _ => true,
    }
}

/// Returns whether line `n` is node `n` and its neighbours, so that each link is listed from both
/// ends. With two neighbours, such a line would pass for a link and its weight.
fn is_adjacency_list(lines: &[Vec<&str>]) -> bool {
    let lists = |node: &str, neighbour: &str| {
        let line = node.parse().ok().and_then(|node: usize| lines.get(node));
        line.is_some_and(|line| line[0] == node && line[1..].contains(&neighbour))
    };
    let is_mutual = |line: &Vec<&str>| {
        let mut neighbours = line[1..].iter();
        neighbours.all(|&other| other != line[0] && lists(other, line[0]))
    };
    let has_two_neighbours = |line: &Vec<&str>| line.len() == 3 && line[1] != line[2];
    lines.iter().any(has_two_neighbours) && lines.iter().all(is_mutual)
}

fn is_number(field: &str) -> bool {
    field.parse::<f64>().is_ok()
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
