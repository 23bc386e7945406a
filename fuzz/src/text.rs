//! Changes text by words and lines, which leaves it well formed far more often than changing bytes does.

use crate::random::Random;

pub fn mutate(text: &[u8], random: &mut Random) -> Option<Vec<u8>> {
    let is_letter = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let pieces: Vec<&[u8]> = match random.below(4) {
        0 => return change_number(text, random),
        1 => text.split_inclusive(|&byte| byte == b'\n').collect(),
        _ => text.chunk_by(|a, b| is_letter(a) && is_letter(b)).collect(),
    };
    let at = random.below(pieces.len());
    let old = *pieces.get(at)?;
    let alike: Vec<_> = pieces
        .iter()
        .filter(|piece| is_letter(&piece[0]) == is_letter(&old[0]))
        .collect();
    let new = match random.below(16) {
        0 | 1 => Vec::new(),
        // Deep nesting and long chains.
        2 => pieces[at..pieces.len().min(at + 1 + random.below(4))]
            .concat()
            .repeat(2 << random.below(10)),
        3 | 4 => [old, random.pick(&pieces)?].concat(),
        _ => random.pick(&alike)?.to_vec(),
    };
    Some([pieces[..at].concat(), new, pieces[at + 1..].concat()].concat())
}

pub fn change_number(text: &[u8], random: &mut Random) -> Option<Vec<u8>> {
    let starts_number = |&at: &usize| {
        text[at].is_ascii_digit() && (at == 0 || !text[at - 1].is_ascii_alphanumeric())
    };
    let start = *random.pick(&(0..text.len()).filter(starts_number).collect::<Vec<_>>())?;
    let end = start
        + text[start..]
            .iter()
            .take_while(|byte| byte.is_ascii_digit())
            .count();
    Some(
        [
            &text[..start],
            random.edge().to_string().as_bytes(),
            &text[end..],
        ]
        .concat(),
    )
}
