//! Writes a program's tokens again, with random white space and comments between them.

use super::super::program_generator::choices::Choices;
use crate::base::source::Sources;
use crate::front::syntax::lex;

const SPACES: [&str; 5] = [" ", " ", "  \t", "\n", " \r\n    "];
const BLANK_LINES: [&str; 2] = ["\n\n", "\n \n\n\n  "];

/// The same tokens with no comments and no blank lines, so that the style has only one form of it.
pub fn without_comments(text: &str, choices: &mut Choices) -> String {
    with_gaps(text, |out| *out += choices.pick(&SPACES))
}

/// The same tokens, with comments in one gap of every `odds`.
pub fn with_comments(text: &str, odds: usize, choices: &mut Choices) -> String {
    let mut count = 0;
    with_gaps(text, |out| {
        *out += white_space(choices);
        if !choices.one_in(odds) {
            return;
        }
        for _ in 0..choices.pick(&[1, 1, 1, 2, 3]) {
            count += 1;
            *out += &comment(count, choices);
            if choices.one_in(2) {
                *out += white_space(choices);
            }
        }
    })
}

/// Calls `write_gap` before each token, and at the end.
fn with_gaps(text: &str, mut write_gap: impl FnMut(&mut String)) -> String {
    let mut sources = Sources::default();
    let file = sources.add("main.csa", text);
    let mut out = String::new();
    for token in lex(file, sources.text(file)).tokens {
        write_gap(&mut out);
        out += sources.snippet(token.span);
    }
    write_gap(&mut out);
    out
}

fn white_space(choices: &mut Choices) -> &'static str {
    if choices.one_in(10) {
        choices.pick(&BLANK_LINES)
    } else {
        choices.pick(&SPACES)
    }
}

/// Each comment has its own number, so that a change of order shows.
fn comment(number: usize, choices: &mut Choices) -> String {
    let words = "größe ".repeat(choices.pick(&[0, 0, 1, 3, 20]));
    match choices.below(8) {
        0 => format!("// {number} {words}\n"),
        1 => format!("///{number} /* \" {words}\n"),
        2 => format!("/* {number}  \n\n  {words}\n */"),
        3 => format!("/*{number} /* // , */ {words}*/"),
        _ => format!("/* {number} {words}*/"),
    }
}
