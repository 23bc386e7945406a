//! Holds a run on the fabric against `eval`.

use crate::base::source::Diagnostic;
use crate::base::value::{Data, ExceptionKind, Scalar};
use crate::ir::Kernel;
use crate::ir::eval::{self, Limits, Stop};

/// How a run on the fabric ended.
pub enum Ending {
    /// The result and the arguments of each node.
    Finished(Vec<(Data, Vec<Data>)>),
    Raised(ExceptionKind),
}

/// Gives an error where the two differ, or a warning where they differ as the language allows.
pub fn verify(
    kernel: &Kernel,
    arguments: Vec<Data>,
    ending: Ending,
    (limits, nodes): (&Limits, u32),
    fast_math: bool,
) -> Option<Diagnostic> {
    let is_a_limit = |kind| {
        matches!(
            kind,
            ExceptionKind::OutOfMemory | ExceptionKind::StackOverflow
        )
    };
    let (difference, is_free) = match (eval::run(kernel, arguments, limits, nodes), ending) {
        (Err(Stop::StepLimit), _) => unreachable!("no run lives to take 2^64 steps"),
        (Err(Stop::Exception(race)), _) if race.kind == ExceptionKind::DataRace => {
            let error =
                Diagnostic::error(race.kind.name(), race.message).label(race.span, "this access");
            return Some(
                race.other
                    .into_iter()
                    .fold(error, |error, span| error.label(span, "the other access")),
            );
        }
        (Err(_), Ending::Raised(_)) => return None,
        (Err(Stop::Deadlock(deadlock)), _) => (
            format!("the fabric finishes, but by `eval` {}", deadlock.message),
            false,
        ),
        (Err(Stop::Exception(raised)), _) => (
            format!(
                "`eval` raises `{}`, but the fabric finishes",
                raised.kind.name()
            ),
            is_a_limit(raised.kind) || fast_math,
        ),
        (Ok(expected), Ending::Raised(kind)) => (
            format!("the fabric raises `{}`, but `eval` finishes", kind.name()),
            is_a_limit(kind) || fast_math || expected.iter().any(|node| node.met_free_order),
        ),
        (Ok(expected), Ending::Finished(ends)) => {
            let is_free = fast_math || expected.iter().any(|node| node.met_free_order);
            let difference = ends.iter().zip(&expected).enumerate().find_map(
                |(rank, ((result, arguments), expected))| {
                    let names = kernel
                        .signature
                        .parameters
                        .iter()
                        .map(|parameter| parameter.name.as_str());
                    let mut pairs = names
                        .zip(arguments.iter().zip(&expected.arguments))
                        .chain([("result", (result, &expected.result))]);
                    let words = pairs.find_map(|(name, (got, wanted))| {
                        first_difference(name, got, wanted, is_free)
                    })?;
                    Some(if nodes > 1 {
                        format!("on node {rank}, {words}")
                    } else {
                        words
                    })
                },
            );
            (difference?, is_free)
        }
    };
    Some(match is_free {
        true => Diagnostic::warning("results-may-differ", difference).help(
            "this is allowed where atomics of a `par` loop meet, under `--fast-math`, and at the limits of memory",
        ),
        false => Diagnostic::error("results-differ", difference)
            .help("this is a bug in csa: please report it, with the program and its arguments"),
    })
}

/// With `reordered`, floats that differ only as a sum in another order would count as equal.
fn first_difference(name: &str, got: &Data, wanted: &Data, reordered: bool) -> Option<String> {
    let differ = |place: String, got: Scalar, wanted: Scalar| {
        let (ty, tolerance) = (got.ty, if got.ty.bits() == 32 { 1e-4 } else { 1e-9 });
        let (x, y) = (ty.float(got.word), ty.float(wanted.word));
        let is_close = reordered && ty.is_float() && (x - y).abs() <= tolerance * y.abs().max(1.0);
        (!is_close).then(|| format!("`{place}` is {got} on the fabric, but {wanted} by `eval`"))
    };
    match (got, wanted) {
        _ if got == wanted => None,
        (Data::Scalar(got), Data::Scalar(wanted)) => differ(name.to_owned(), *got, *wanted),
        (Data::Array(got), Data::Array(wanted)) if got.shape == wanted.shape => {
            let mut pairs = got
                .words()
                .zip(wanted.words())
                .enumerate()
                .filter(|(_, (got, wanted))| got != wanted);
            let scalar = |word| Scalar {
                ty: got.element,
                word,
            };
            pairs.find_map(|(at, (x, y))| {
                differ(
                    format!("{name}[{}]", subscripts(at as u64, &got.shape)),
                    scalar(x),
                    scalar(y),
                )
            })
        }
        (Data::Tuple(got), Data::Tuple(wanted)) => {
            let mut parts = got.iter().zip(wanted).enumerate();
            parts.find_map(|(at, (got, wanted))| {
                first_difference(&format!("{name}.{at}"), got, wanted, reordered)
            })
        }
        _ => Some(format!(
            "`{name}` has another shape on the fabric than by `eval`"
        )),
    }
}

fn subscripts(position: u64, shape: &[u64]) -> String {
    let subscript = |axis: usize| {
        (position / shape[axis + 1..].iter().product::<u64>() % shape[axis]).to_string()
    };
    (0..shape.len())
        .map(subscript)
        .collect::<Vec<_>>()
        .join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::value::{Array, ScalarType};

    #[test]
    fn a_difference_names_its_element() {
        let matrix = |last: f64| {
            Data::Array(Array::from_words(
                ScalarType::F64,
                vec![2, 2],
                [0.0, 1.0, last, 3.0].map(f64::to_bits),
            ))
        };
        let found = |last: f64, reordered: bool| {
            first_difference("m", &matrix(last), &matrix(2.0), reordered)
        };
        assert_eq!(
            found(2.5, true).unwrap(),
            "`m[1, 0]` is 2.5 on the fabric, but 2.0 by `eval`"
        );
        assert!(found(2.0 + 1e-12, false).is_some());
        assert_eq!(found(2.0 + 1e-12, true), None);
    }
}
