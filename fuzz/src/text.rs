//! Mutates text by whole words and lines, which keeps it well formed far more often than changing
//! single bytes does.

use crate::random::Random;

/// Changes one number, line or word. Returns `None` if the text has nothing of the kind chosen.
pub fn mutate(text: &[u8], random: &mut Random) -> Option<Vec<u8>> {
    let pieces: Vec<&[u8]> = match random.below(4) {
        0 => return change_number(text, random),
        1 => text.split_inclusive(|&byte| byte == b'\n').collect(),
        _ => text
            .chunk_by(|&a, &b| is_in_word(a) && is_in_word(b))
            .collect(),
    };
    let at = random.below(pieces.len());
    let old = *pieces.get(at)?;
    let new = match random.below(16) {
        0 | 1 => Vec::new(),
        2 => repeat_start(&pieces[at..], random),
        3 | 4 => [old, random.pick(&pieces)?].concat(),
        _ => {
            // A word is replaced by a word, and punctuation by punctuation.
            let mut alike = pieces.clone();
            alike.retain(|piece| is_in_word(piece[0]) == is_in_word(old[0]));
            random.pick(&alike)?.to_vec()
        }
    };
    Some([pieces[..at].concat(), new, pieces[at + 1..].concat()].concat())
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Repeats the first few pieces up to 1,024 times, which makes deep nesting and long chains.
fn repeat_start(pieces: &[&[u8]], random: &mut Random) -> Vec<u8> {
    let length = pieces.len().min(1 + random.below(4));
    let times = 2 << random.below(10);
    pieces[..length].concat().repeat(times)
}

/// Replaces one decimal number by a boundary value. Digits that end a name do not count.
pub fn change_number(text: &[u8], random: &mut Random) -> Option<Vec<u8>> {
    let starts_number = |&at: &usize| {
        text[at].is_ascii_digit() && (at == 0 || !text[at - 1].is_ascii_alphanumeric())
    };
    let starts: Vec<usize> = (0..text.len()).filter(starts_number).collect();
    let (before, rest) = text.split_at(*random.pick(&starts)?);
    let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let number = random.boundary_value().to_string();
    Some([before, number.as_bytes(), &rest[digits..]].concat())
}
