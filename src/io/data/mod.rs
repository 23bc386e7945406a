//! Arguments and results, to and from text and files.
//!
//! Nothing is converted in silence: a value arrives exactly, or rounded once if it is a float, or is refused
//! with the parameter's name. No reader allocates on the word of a header alone, and no writer leaves half a file.

mod allocate;
mod bind;
mod files;
mod generate;
mod image;
mod json;
mod literal;
mod matrix_market;
mod npy;
mod npz;
mod output;
mod pgm;
mod png;
mod replace;
mod sizes;
mod table;
mod write_text;

use std::path::Path;

pub use allocate::describe_shape;
pub use bind::{bind, check_arguments};
pub use files::read_text;
pub use json::Json;
pub use output::{Destination, Part, destinations, write_outputs};
pub use replace::{check_writable, replace_file};

use crate::base::source::{Diagnostic, line_at, nearest, quote};
use crate::base::value::ScalarType;

/// What a parameter takes. A scalar is read as an array of rank 0.
#[derive(Clone, Copy)]
struct Wanted {
    element: ScalarType,
    rank: usize,
}

impl Wanted {
    /// `found` is what was given instead.
    fn refuse(self, found: &str) -> Diagnostic {
        let wanted = match self.rank {
            0 => format!("one `{}`", self.element),
            rank => format!("an array of `{}` of rank {rank}", self.element),
        };
        Diagnostic::error(
            "wrong-rank",
            format!("{wanted} is needed, but this is {found}"),
        )
    }
}

/// Says where a problem was found.
fn within(place: impl std::fmt::Display, problem: Diagnostic) -> Diagnostic {
    Diagnostic {
        message: format!("{place}: {}", problem.message),
        ..problem
    }
}

fn quote_all<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    const MOST: usize = 32;
    let mut names: Vec<String> = names.into_iter().take(MOST + 1).map(quote).collect();
    if let Some(excess) = names.get_mut(MOST) {
        *excess = "more".to_owned();
    }
    match names.split_last() {
        None => "none".to_owned(),
        Some((only, [])) => only.clone(),
        Some((last, others)) => format!("{} and {last}", others.join(", ")),
    }
}

/// Adds the names that `name` could have been. `plural` says what they are.
fn offer(problem: Diagnostic, name: &str, plural: &str, names: &[&str]) -> Diagnostic {
    let problem = match nearest(name, names.iter().copied()) {
        Some(meant) => problem.help(format!("did you mean `{meant}`?")),
        None => problem,
    };
    problem.help(format!("{plural}: {}", quote_all(names.iter().copied())))
}

/// Reads a configuration or a snapshot, and names the file in what `decode` finds wrong.
pub fn read_binary<T>(
    path: &Path,
    decode: impl FnOnce(Vec<u8>) -> Result<T, Diagnostic>,
) -> Result<T, Diagnostic> {
    let file = format!("`{}`", path.display());
    let unreadable =
        |why| Diagnostic::error("cannot-read", format!("{file} cannot be read: {why}"));
    decode(std::fs::read(path).map_err(unreadable)?).map_err(|problem| within(&file, problem))
}
