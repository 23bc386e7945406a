//! Mutates one part of a `.csab` or `.csas` file, and makes every length and checksum around it
//! right again.
//!
//! Inputs therefore get past the envelope to the decoders, and a finding is a file that `csa`
//! itself can be given. `docs/formats.md` describes the layouts. A function here returns `None` if
//! its input is too damaged to take apart.

use crate::random::Random;
use crate::{bytes, text};

// The envelope is a magic word and a version, the body's length, the body, and a checksum.
const MAGIC_AND_VERSION: usize = 8;
const BODY_START: usize = MAGIC_AND_VERSION + size_of::<u64>();
const CHECKSUM_LENGTH: usize = size_of::<u32>();

/// A part of a snapshot's body.
#[derive(Clone)]
struct Section {
    tag: [u8; 4],
    contents: Vec<u8>,
}

pub fn mutate(file: &[u8], random: &mut Random) -> Option<Vec<u8>> {
    let body = file.get(BODY_START..file.len().checked_sub(CHECKSUM_LENGTH)?)?;
    let body = if file.starts_with(b"CSAS") {
        mutate_sections(body, random)?
    } else {
        mutate_circuit(body, random)?
    };
    let mut file = file[..MAGIC_AND_VERSION].to_vec();
    push_with_length(&mut file, &body);
    file.extend(crc32fast::hash(&file).to_le_bytes());
    Some(file)
}

fn push_with_length(output: &mut Vec<u8>, contents: &[u8]) {
    output.extend((contents.len() as u64).to_le_bytes());
    output.extend(contents);
}

/// Mutates one section, or now and then drops it or repeats it.
fn mutate_sections(body: &[u8], random: &mut Random) -> Option<Vec<u8>> {
    let mut sections = split_sections(body)?;
    let mut at = random.below(sections.len());
    // Any bytes will do for the memory's contents, so that section is chosen less often.
    if &sections.get(at)?.tag == b"DATA" {
        at = random.below(sections.len());
    }
    match random.below(60) {
        0 => _ = sections.remove(at),
        1 => sections.push(sections[at].clone()),
        _ => sections[at].contents = mutate_contents(&sections[at], random)?,
    }

    let mut body = Vec::new();
    for section in sections {
        body.extend(section.tag);
        push_with_length(&mut body, &section.contents);
    }
    Some(body)
}

fn split_sections(mut body: &[u8]) -> Option<Vec<Section>> {
    let mut sections = Vec::new();
    while let Some((&tag, rest)) = body.split_first_chunk() {
        let (&length, rest) = rest.split_first_chunk()?;
        let (contents, rest) = rest.split_at_checked(u64::from_le_bytes(length) as usize)?;
        let contents = contents.to_vec();
        sections.push(Section { tag, contents });
        body = rest;
    }
    Some(sections)
}

fn mutate_contents(Section { tag, contents }: &Section, random: &mut Random) -> Option<Vec<u8>> {
    match tag {
        b"CONF" => mutate(contents, random),
        b"GRPH" | b"GRPS" => mutate_circuit(contents, random),
        b"NODE" | b"PRIV" => mutate_sections(contents, random),
        _ => Some(mutate_values(contents, random)),
    }
}

/// A circuit is the length of its fabric's text, that text, and then values.
fn mutate_circuit(body: &[u8], random: &mut Random) -> Option<Vec<u8>> {
    let (length, rest) = split_varint(body);
    let (fabric, values) = rest.split_at_checked(decode_varint(length))?;
    let mut fabric = fabric.to_vec();
    let mut values = values.to_vec();
    if random.one_in(5) {
        fabric = text::change_number(&fabric, random)?;
    } else {
        values = mutate_values(&values, random);
    }
    Some([encode_varint(fabric.len() as u64), fabric, values].concat())
}

/// Values are in the postcard format, which is mostly varints. Replacing a varint up to its last
/// byte leaves the values after it in step.
fn mutate_values(values: &[u8], random: &mut Random) -> Vec<u8> {
    if values.is_empty() || random.one_in(4) {
        return bytes::mutate(values);
    }
    let (before, rest) = values.split_at(random.below(values.len()));
    let (old, after) = split_varint(rest);
    let new = match random.below(4) {
        0 => {
            let mut flipped = old.to_vec();
            flipped[0] ^= 1 << random.below(3);
            flipped
        }
        1 => encode_varint(random.below(40) as u64),
        _ => encode_varint(random.boundary_value()),
    };
    [before, &new, after].concat()
}

/// A varint has seven bits in each byte, the lowest first. Every byte but its last has this bit.
const CONTINUES: u8 = 0x80;

/// Splits the first varint from what follows it.
fn split_varint(bytes: &[u8]) -> (&[u8], &[u8]) {
    let last = bytes.iter().position(|byte| byte & CONTINUES == 0);
    bytes.split_at(last.map_or(bytes.len(), |last| last + 1))
}

fn decode_varint(bytes: &[u8]) -> usize {
    let add_byte = |high: usize, byte: &u8| high << 7 | usize::from(byte & !CONTINUES);
    bytes.iter().rfold(0, add_byte)
}

fn encode_varint(mut number: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while number >= u64::from(CONTINUES) {
        bytes.push(number as u8 | CONTINUES);
        number >>= 7;
    }
    bytes.push(number as u8);
    bytes
}
