//! The form in which the checks on a state are written.

/// Fails with the text that the user is shown.
pub type Verdict = Result<(), &'static str>;

pub fn require(holds: bool, problem: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(problem) }
}
