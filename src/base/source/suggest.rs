//! Finds the name that the user probably meant, for a "did you mean" help.

const MAX_EDITS: usize = 3;

/// Returns the candidate with the smallest edit distance from `name`, ignoring letter case, if that
/// distance is small enough for a typo. Ties go to the earlier candidate.
///
/// An edit inserts, deletes or replaces a character, or swaps two neighbours. One edit is allowed
/// for every three characters of `name`, rounded up, and at most [`MAX_EDITS`].
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let allowed_edits = name.chars().count().div_ceil(3).min(MAX_EDITS);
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
