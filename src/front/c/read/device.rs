//! Finds what `#pragma omp declare target` puts on the device. A `target` region works on such a
//! global itself, and on a copy of any other scalar.

use rustc_hash::FxHashSet;

use super::align::PragmaText;
use super::lexer::{Token, words};

/// Returns the words that the directives list, or that stand between one and its `end`.
pub fn names_on_device(tokens: &[Token], pragmas: &[PragmaText]) -> FxHashSet<String> {
    let mut names = FxHashSet::default();
    let mut is_open = false;
    // Its index is the number of pragmas that have been read.
    let mut is_open_after = vec![is_open];
    for pragma in pragmas {
        match words(pragma.text).as_slice() {
            ["omp", "declare", "target"] | ["omp", "begin", "declare", "target", ..] => {
                is_open = true;
            }
            ["omp", "end", "declare", "target"] => is_open = false,
            ["omp", "declare", "target", list @ ..] => {
                names.extend(list.iter().map(|&word| word.to_owned()));
            }
            _ => {}
        }
        is_open_after.push(is_open);
    }
    let enclosed = tokens.iter().filter(|it| is_open_after[it.earlier_pragmas]);
    names.extend(enclosed.map(|token| token.text.to_owned()));
    names
}
