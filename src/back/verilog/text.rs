//! Makes users' text safe to write into SystemVerilog, as a part of an identifier or of a comment.

/// Longer names and quotations are cut, so that lines stay readable.
const MAX_NAME_CHARACTERS: usize = 32;
const MAX_COMMENT_CHARACTERS: usize = 80;

/// Returns `name` with only letters, digits and single underscores between them. It may be empty, a
/// keyword, or the same for two names, so the caller must put a unique prefix in front.
pub fn identifier_part(name: &str) -> String {
    let words = name.split(|character: char| !character.is_ascii_alphanumeric());
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    words.join("_").chars().take(MAX_NAME_CHARACTERS).collect()
}

/// Returns `text` on one line of ASCII, with nothing that could end a comment or call a macro.
///
/// Tools read a comment that starts with `verilator` or `synthesis` as a command, so the caller
/// must start the comment with words of its own.
pub fn comment_part(text: &str) -> String {
    let words: Vec<&str> = text.split_whitespace().collect();
    let line = words.join(" ");
    let mut safe = String::new();
    for character in line.chars().take(MAX_COMMENT_CHARACTERS) {
        match character {
            '`' => safe.push('\''),
            // Some tools join the next line to one that ends with a backslash.
            '\\' => safe.push('?'),
            // Yosys turns each comment into a block comment before it reads it.
            '/' if safe.ends_with('*') => safe.push_str(" /"),
            '*' if safe.ends_with('/') => safe.push_str(" *"),
            ' ' | '!'..='~' => safe.push(character),
            _ => safe.push('?'),
        }
    }
    if line.chars().count() > MAX_COMMENT_CHARACTERS {
        safe.push_str("...");
    }
    safe
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_keeps_only_its_letters_and_digits() {
        assert_eq!(identifier_part("nodes.length"), "nodes_length");
        assert_eq!(identifier_part("__größe$ (x);"), "gr_e_x");
    }

    #[test]
    fn nothing_in_a_comment_can_end_it() {
        let text = "a */ b /*/ `define\r\nendmodule \u{2028}é\\";
        assert_eq!(comment_part(text), "a * / b / * / 'define endmodule ??");
    }
}
