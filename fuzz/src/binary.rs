//! Changes one part of a binary file, and makes every length and checksum around it right again.
//!
//! So inputs reach the decoders, and a finding is a file that `csa` itself can be given.

use libfuzzer_sys::fuzzer_mutate;

use crate::random::Random;
use crate::text;

/// A `.csab` or a `.csas` file.
pub fn mutate(file: &[u8], random: &mut Random) -> Option<Vec<u8>> {
    let body = file.get(16..file.len().checked_sub(4)?)?;
    let body = if file.starts_with(b"CSAS") {
        sections(body, random)?
    } else {
        circuit(body, random)?
    };
    let sealed = [&file[..8], &(body.len() as u64).to_le_bytes(), &body].concat();
    Some([&sealed[..], &crc32fast::hash(&sealed).to_le_bytes()].concat())
}

/// A `.npz` file whose first member is stored. The member keeps its length, so only its checksums change.
pub fn mutate_archive(file: &[u8], random: &mut Random) -> Option<Vec<u8>> {
    let number = |at: usize| {
        Some(usize::from(u16::from_le_bytes(
            *file.get(at..)?.first_chunk()?,
        )))
    };
    let directory = file.windows(4).position(|magic| magic == b"PK\x01\x02")?;
    let (start, length) = (30 + number(26)? + number(28)?, number(directory + 20)?);
    let member = file.get(start..start + length)?;
    let mut member = if random.one_in(2) {
        text::mutate(member, random)?
    } else {
        blindly(member)
    };
    member.resize(length, 0);
    let mut file = [&file[..start], &member, &file[start + length..]].concat();
    for at in [14, directory + 16] {
        file.get_mut(at..at + 4)?
            .copy_from_slice(&crc32fast::hash(&member).to_le_bytes());
    }
    Some(file)
}

fn sections(mut body: &[u8], random: &mut Random) -> Option<Vec<u8>> {
    let mut parts = Vec::new();
    while let Some((tag, rest)) = body.split_first_chunk::<4>() {
        let (length, rest) = rest.split_first_chunk()?;
        let (contents, rest) = rest.split_at_checked(u64::from_le_bytes(*length) as usize)?;
        parts.push((tag, contents.to_vec()));
        body = rest;
    }
    // Any bytes will do for the memory's contents, so they get the least attention.
    let at = random.below(parts.len());
    let at = if parts.get(at)?.0 == b"DATA" {
        random.below(parts.len())
    } else {
        at
    };
    let (tag, contents) = parts[at].clone();
    match (random.below(60), tag) {
        (0, _) => _ = parts.remove(at),
        (1, _) => parts.push((tag, contents)),
        (_, b"CONF") => parts[at].1 = mutate(&contents, random)?,
        (_, b"GRPH") => parts[at].1 = circuit(&contents, random)?,
        (_, b"NODE" | b"PRIV") => parts[at].1 = sections(&contents, random)?,
        _ => parts[at].1 = values(&contents, random),
    }
    let framed = parts
        .iter()
        .map(|(tag, bytes)| [&tag[..], &(bytes.len() as u64).to_le_bytes(), bytes].concat());
    Some(framed.flatten().collect())
}

/// The text of a fabric after its length, and then values.
fn circuit(body: &[u8], random: &mut Random) -> Option<Vec<u8>> {
    let (length, rest) = body.split_at(varint_length(body));
    let length = length
        .iter()
        .rfold(0, |sum, byte| sum << 7 | usize::from(byte & 0x7f));
    let (fabric, rest) = rest.split_at_checked(length)?;
    let (fabric, rest) = match random.below(5) {
        0 => (text::change_number(fabric, random)?, rest.to_vec()),
        _ => (fabric.to_vec(), values(rest, random)),
    };
    Some([varint(fabric.len() as u64), fabric, rest].concat())
}

/// Postcard is mostly varints, and replacing a whole one leaves the rest in step.
fn values(bytes: &[u8], random: &mut Random) -> Vec<u8> {
    if bytes.is_empty() || random.one_in(4) {
        return blindly(bytes);
    }
    let (before, rest) = bytes.split_at(random.below(bytes.len()));
    let (old, after) = rest.split_at(varint_length(rest));
    let new = match random.below(4) {
        0 => [&[old[0] ^ (1 << random.below(3))], &old[1..]].concat(),
        1 => varint(random.below(40) as u64),
        _ => varint(random.edge()),
    };
    [before, &new, after].concat()
}

fn blindly(bytes: &[u8]) -> Vec<u8> {
    let mut buffer = [bytes, &[0; 32]].concat();
    let length = fuzzer_mutate(&mut buffer, bytes.len(), bytes.len() + 32);
    buffer.truncate(length);
    buffer
}

fn varint_length(bytes: &[u8]) -> usize {
    bytes
        .iter()
        .position(|&byte| byte < 0x80)
        .map_or(bytes.len(), |last| last + 1)
}

fn varint(mut number: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
    bytes
}
