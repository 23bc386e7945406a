//! Finds the name that the user probably meant, for a "did you mean" help.
//!
//! An edit inserts, deletes or replaces a character, or swaps two neighbours. Letter case is
//! ignored, and ties go to the earlier candidate.

const MAX_EDITS: usize = 3;

/// Returns the candidate that is fewest edits from `name`, among a few known names such as keys or
/// columns. One edit is allowed for every three characters, rounded up.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    nearest_within(name.chars().count().div_ceil(3), name, candidates)
}

/// Like [`nearest`], but rounds the allowance down. A program has many short names, and two edits
/// turn one word into another: `mean` into `main`.
pub fn nearest_identifier<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    nearest_within((name.chars().count() / 3).max(1), name, candidates)
}

/// Returns whether `name` is a slip of the finger for a name of the language or its library. The
/// user may well want a function that is not there, so the two must be very close: `lenn` for
/// `len`, but not `mid` for `min`, `amax` for `max` or `log2` for `log`.
pub fn is_slip_for(name: &str, standard: &str) -> bool {
    const SHORTEST_TO_REPLACE_IN: usize = 5;
    let name = name.to_lowercase();
    let standard = standard.to_lowercase();
    let digits = |text: &str| text.replace(|c: char| !c.is_ascii_digit(), "");
    let is_replacement = strsim::hamming(&name, &standard) == Ok(1);
    name.len() > 1
        && strsim::osa_distance(&name, &standard) <= 1
        && name.chars().next() == standard.chars().next()
        && digits(&name) == digits(&standard)
        && (!is_replacement || name.len() >= SHORTEST_TO_REPLACE_IN)
}

fn nearest_within<'a>(
    allowed_edits: usize,
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let allowed_edits = allowed_edits.min(MAX_EDITS);
    let name = name.to_lowercase();

    let mut best = None;
    let mut best_distance = usize::MAX;
    for candidate in candidates {
        if candidate.len().abs_diff(name.len()) > allowed_edits {
            continue;
        }
        let distance = strsim::osa_distance(&name, &candidate.to_lowercase());
        // Replacing the whole of a one-letter name is no typo.
        let is_typo = distance <= allowed_edits && distance < name.len();
        if is_typo && distance < best_distance {
            best = Some(candidate);
            best_distance = distance;
        }
    }
    best
}
