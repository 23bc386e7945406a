//! Quotes the user's text inside a message.

const MAX_QUOTED_CHARS: usize = 48;

/// Returns `text` in backticks. Long text is cut short, and control characters are replaced, so
/// that the contents of a file can neither flood the terminal nor send it commands.
pub fn quote(text: &str) -> String {
    let mut chars = text.chars();
    let mut quoted = String::from("`");
    for c in chars.by_ref().take(MAX_QUOTED_CHARS) {
        if c.is_control() {
            quoted.push(char::REPLACEMENT_CHARACTER);
        } else {
            quoted.push(c);
        }
    }
    if chars.next().is_some() {
        quoted.push('…');
    }
    quoted.push('`');
    quoted
}
