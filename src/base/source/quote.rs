//! Puts the user's own text into a message.

/// The user's text for a message, cut short if it is long.
pub fn quote(text: &str) -> String {
    let shown: String = text
        .chars()
        .take(48)
        .map(|c| if c.is_control() { '\u{fffd}' } else { c })
        .collect();
    format!(
        "`{shown}{}`",
        if text.chars().nth(48).is_some() {
            "…"
        } else {
            ""
        }
    )
}
