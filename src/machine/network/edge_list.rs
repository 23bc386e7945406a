//! Reads a network from a list of its links, and refuses one that is not connected.

use petgraph::unionfind::UnionFind;

use super::up_down::MOST_NODES;

/// They would pass for comments, and their links be lost.
const SPREADSHEET_ERRORS: [&str; 6] = ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!"];

/// The edges, sorted and each once. `unit` is what a message calls one of `entries`.
pub fn read<'a>(
    entries: impl Iterator<Item = &'a str>,
    unit: &str,
) -> Result<Vec<(u32, u32)>, String> {
    let mut edges = Vec::new();
    for (index, entry) in entries.enumerate() {
        let content = match SPREADSHEET_ERRORS.iter().any(|error| entry.contains(error)) {
            true => entry,
            false => entry.split(['#', '%']).next().unwrap_or(""),
        };
        // NetworkX ends a line with the edge's attributes, even if there are none.
        let content = content.trim_end().trim_end_matches("{}");
        let is_separator = |letter: char| letter.is_whitespace() || ",;|\"<>".contains(letter);
        let mut fields: Vec<&str> = content
            .split(is_separator)
            .filter(|field| !field.is_empty())
            .collect();
        let is_heading = edges.is_empty()
            && content.contains(char::is_alphabetic)
            && fields.iter().all(|field| node_number(field).is_none());
        if fields.is_empty() || (is_heading && unit == "line") {
            continue;
        }
        match fields[..] {
            [joined] => fields = joined.splitn(2, '-').collect(),
            [a, "-" | "--", b] => fields = vec![a, b],
            _ => {}
        }
        let problem = |words: &str| {
            let shown: String = entry.trim().chars().take(40).collect();
            format!("{unit} {} (`{}`) {words}", index + 1, shown.escape_debug())
        };
        let ends: Option<Vec<u64>> = fields.iter().map(|field| node_number(field)).collect();
        let Some(&[a, b]) = ends.as_deref() else {
            return Err(problem(
                "is not a link; write two node numbers and nothing else, as in `0-1`",
            ));
        };
        if a == b {
            return Err(problem("joins a node to itself"));
        }
        if a.max(b) >= u64::from(MOST_NODES) {
            return Err(problem(&format!(
                "is past the limit of {MOST_NODES} nodes for an edge list"
            )));
        }
        edges.push((a.min(b) as u32, a.max(b) as u32));
    }
    edges.sort_unstable();
    edges.dedup();
    Ok(edges)
}

/// NumPy and spreadsheets write whole numbers with a point.
fn node_number(field: &str) -> Option<u64> {
    field
        .parse()
        .ok()
        .filter(|number: &f64| *number >= 0.0 && number.fract() == 0.0)
        .map(|number| number as u64)
}

/// How many nodes there are, if they are numbered from 0 and can all reach each other.
pub fn count_connected(edges: &[(u32, u32)]) -> Result<u32, String> {
    let last = edges.iter().map(|&(_, b)| b).max();
    let last =
        last.ok_or("the edge list has no links; write two node numbers on each line, as in `0 1`")?;
    let mut parts = UnionFind::new(last as usize + 1);
    for &(a, b) in edges {
        parts.union(a, b);
    }
    match (0..last).find(|&node| !parts.equiv(node, last)) {
        None => Ok(last + 1),
        Some(node) if edges.iter().all(|&(a, b)| a != node && b != node) => Err(format!(
            "node {node} has no link; number the nodes from 0, with no gaps"
        )),
        Some(node) => Err(format!("no path joins nodes {node} and {last}")),
    }
}
