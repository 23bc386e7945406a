//! Reads the text of a pragma, after its macros have been expanded.

use super::align::depth_change;
use super::count::evaluate_count;
use super::pragma::{Construct, Directive, PragmaKind, ReductionOperator};

/// The clauses that mean nothing to a team of one thread whose data is all on the fabric.
const IGNORED_CLAUSES: &str = "schedule dist_schedule nowait num_threads device num_teams \
    thread_limit proc_bind simdlen aligned read write update capture seq_cst acq_rel \
    acquire release relaxed hint";

/// Reads the words after `#pragma`. It returns `None` for a pragma that can be ignored.
pub fn parse(words: &[&str]) -> Option<PragmaKind> {
    let unsupported = |name: &str| Some(PragmaKind::Unsupported(format!("#pragma {name}")));
    match words {
        ["omp", rest @ ..] => parse_openmp(rest),
        ["unroll", count @ ..] | ["GCC", "unroll", count @ ..] => {
            Some(PragmaKind::Unroll(evaluate_count(count)?.max(1)))
        }
        ["nounroll"] => Some(PragmaKind::Unroll(1)),
        [name @ ("scalar_storage_order" | "redefine_extname"), ..] => unsupported(name),
        ["weak", _, "=", ..] => unsupported("weak"),
        _ => None,
    }
}

fn parse_openmp(words: &[&str]) -> Option<PragmaKind> {
    let unsupported = |name: &str| Some(PragmaKind::Unsupported(format!("#pragma omp {name}")));
    match words {
        ["declare" | "begin", ..] if words.contains(&"variant") => {
            return unsupported("declare variant");
        }
        ["metadirective", ..] | ["begin", "metadirective", ..] => {
            return unsupported("metadirective");
        }
        _ if words.contains(&"masked") && words.contains(&"filter") => {
            return unsupported("masked filter");
        }
        _ if let Some(clause) = private_default(words) => return unsupported(&clause),
        ["target", "update" | "enter" | "exit", ..] | ["ordered", "depend" | "doacross", ..] => {
            return None;
        }
        _ => {}
    }

    let mut directive = Directive::default();
    let mut rest = words;
    while let [word, after @ ..] = rest {
        let construct = match *word {
            "parallel" | "teams" => Some(Construct::Team),
            "for" | "distribute" | "loop" => Some(Construct::Loop),
            "simd" => Some(Construct::Simd),
            "task" | "taskloop" => Some(Construct::Task),
            "target" if after.first() != Some(&"data") => Some(Construct::Target),
            "atomic" => Some(Construct::Atomic),
            "critical" => Some(Construct::Critical),
            // After the name of another construct, `ordered` is a clause.
            "ordered" if rest.len() == words.len() => Some(Construct::Critical),
            "target" | "data" | "single" | "master" | "masked" | "sections" | "section"
            | "taskgroup" | "scope" => None,
            _ => break,
        };
        if construct.is_some_and(|it| !directive.constructs.contains(&it)) {
            directive.constructs.extend(construct);
        }
        rest = after;
    }
    if rest.len() == words.len() {
        // It stands alone, as `barrier` does, or is unknown.
        return None;
    }
    if words[0] == "ordered" {
        directive.constructs = vec![Construct::Critical];
        return Some(PragmaKind::OpenMp(directive));
    }
    match add_clauses(&mut directive, rest) {
        Some(()) => Some(PragmaKind::OpenMp(directive)),
        None => unsupported(&words.join(" ")),
    }
}

/// Finds a clause that makes variables private without naming them.
fn private_default(words: &[&str]) -> Option<String> {
    words.windows(3).find_map(|window| match window {
        [
            clause @ ("default" | "defaultmap"),
            "(",
            kind @ ("private" | "firstprivate"),
        ] => Some(format!("{clause}({kind})")),
        _ => None,
    })
}

/// Returns `None` if the brackets of the clauses are not paired.
fn add_clauses(directive: &mut Directive, words: &[&str]) -> Option<()> {
    // The name of a `critical` is in brackets too.
    let (_, mut rest) = split_operands(words)?;
    while let [name, after @ ..] = rest {
        if *name == "," {
            rest = after;
            continue;
        }
        let (operands, after) = split_operands(after)?;
        if add_clause(directive, name, operands).is_none() {
            directive.other_clause.get_or_insert((*name).to_owned());
        }
        rest = after;
    }
    Some(())
}

/// Returns what is between the brackets that `words` may start with, and what follows them.
fn split_operands<'a, 'b>(words: &'b [&'a str]) -> Option<(&'b [&'a str], &'b [&'a str])> {
    if words.first() != Some(&"(") {
        return Some((&[], words));
    }
    let mut depth = 0;
    let close = words.iter().position(|word| {
        depth += depth_change(word);
        depth == 0
    })?;
    Some((&words[1..close], &words[close + 1..]))
}

/// Returns `None` for a clause that the directive has no place for.
fn add_clause(directive: &mut Directive, name: &str, operands: &[&str]) -> Option<()> {
    match (name, operands) {
        ("collapse", _) => directive.collapse = Some(evaluate_count(operands).filter(|&n| n > 0)?),
        ("private", _) => directive.private.extend(names(operands)?),
        ("firstprivate", _) => directive.firstprivate.extend(names(operands)?),
        ("reduction", [word, ":", list @ ..]) if let Some(operator) = reduction_operator(word) => {
            for item in split_at_depth_0(list, ",") {
                let variable = (*item.first()?).to_owned();
                directive.reductions.push((operator, variable));
            }
        }
        ("lastprivate" | "linear" | "reduction" | "in_reduction", _) => {
            let words = operands.iter().map(|&word| word.to_owned());
            directive.lastprivate.extend(words);
            return None;
        }
        ("map" | "has_device_addr", _) => {
            let list = split_at_depth_0(operands, ":").pop()?;
            let items = split_at_depth_0(list, ",");
            let variables = items.into_iter().filter_map(plain_name);
            directive.mapped.extend(variables);
        }
        ("defaultmap", ["none" | "default", ..] | [_, ":", "aggregate" | "pointer"]) => {}
        ("defaultmap", _) => directive.maps_scalars = true,
        ("shared", _) => directive.shared.extend(names(operands)?),
        ("default", ["shared"]) => directive.shares_by_default = true,
        ("default", ["none"]) => {}
        _ if IGNORED_CLAUSES.split(' ').any(|ignored| ignored == name) => {}
        _ => return None,
    }
    Some(())
}

/// Reads a list of plain names, with commas between them.
fn names(list: &[&str]) -> Option<Vec<String>> {
    list.split(|&word| word == ",").map(plain_name).collect()
}

fn plain_name(item: &[&str]) -> Option<String> {
    match item {
        [name] => Some((*name).to_owned()),
        _ => None,
    }
}

/// Splits words at each `separator` that is in no brackets.
fn split_at_depth_0<'a, 'b>(words: &'b [&'a str], separator: &str) -> Vec<&'b [&'a str]> {
    let mut depth = 0;
    let parts = words.split(|word| {
        depth += depth_change(word);
        depth == 0 && *word == separator
    });
    parts.collect()
}

fn reduction_operator(word: &str) -> Option<ReductionOperator> {
    Some(match word {
        "+" | "-" => ReductionOperator::Sum,
        "*" => ReductionOperator::Product,
        "&" => ReductionOperator::BitAnd,
        "|" => ReductionOperator::BitOr,
        "^" => ReductionOperator::BitXor,
        "&&" => ReductionOperator::And,
        "||" => ReductionOperator::Or,
        "min" => ReductionOperator::Min,
        "max" => ReductionOperator::Max,
        _ => return None,
    })
}
