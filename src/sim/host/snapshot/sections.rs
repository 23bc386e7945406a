//! The body of a snapshot: sections, each a tag, a length and that many bytes.
//!
//! A reader must know every tag that starts with a capital, and skips any other. So later versions can add sections
//! without a new version of the file.

use serde::Serialize;
use serde::de::DeserializeOwned;

/// Four letters.
pub type Tag = &'static str;

pub fn append(body: &mut Vec<u8>, tag: Tag, parts: &[&[u8]]) {
    body.extend(tag.as_bytes());
    body.extend(
        parts
            .iter()
            .map(|part| part.len() as u64)
            .sum::<u64>()
            .to_le_bytes(),
    );
    parts.iter().for_each(|part| body.extend_from_slice(part));
}

pub fn append_value(body: &mut Vec<u8>, tag: Tag, value: &impl Serialize) {
    append(
        body,
        tag,
        &[&postcard::to_stdvec(value).expect("plain data has an encoding")],
    );
}

/// Those that have not been taken yet.
pub struct Sections<'a>(Vec<(&'a [u8; 4], &'a [u8])>);

impl<'a> Sections<'a> {
    pub fn split(mut body: &'a [u8], known: &[Tag]) -> Result<Sections<'a>, String> {
        let mut sections = Vec::new();
        while !body.is_empty() {
            let next = body.split_first_chunk::<4>().and_then(|(tag, rest)| {
                let (length, rest) = rest.split_first_chunk()?;
                Some((
                    tag,
                    rest.split_at_checked(u64::from_le_bytes(*length).try_into().ok()?)?,
                ))
            });
            let (tag, (contents, rest)) = next.ok_or("a section is longer than the file")?;
            if known.iter().any(|known| known.as_bytes() == tag) {
                sections.push((tag, contents));
            } else if tag[0].is_ascii_uppercase() {
                return Err(format!(
                    "it has a section `{}`, which needs a newer `csa`",
                    tag.escape_ascii()
                ));
            }
            body = rest;
        }
        Ok(Sections(sections))
    }

    pub fn has(&self, tag: Tag) -> bool {
        self.0.iter().any(|(found, _)| tag.as_bytes() == *found)
    }

    pub fn take_all(&mut self, tag: Tag) -> Vec<&'a [u8]> {
        self.0
            .extract_if(.., |(found, _)| tag.as_bytes() == *found)
            .map(|(_, contents)| contents)
            .collect()
    }

    pub fn take(&mut self, tag: Tag) -> Result<Option<&'a [u8]>, String> {
        match self.take_all(tag)[..] {
            [] => Ok(None),
            [contents] => Ok(Some(contents)),
            _ => Err(format!("it has the section `{tag}` twice")),
        }
    }

    pub fn take_value<T: DeserializeOwned>(&mut self, tag: Tag) -> Result<T, String> {
        match postcard::take_from_bytes(
            self.take(tag)?
                .ok_or_else(|| format!("it has no section `{tag}`"))?,
        ) {
            Ok((value, [])) => Ok(value),
            _ => Err(format!("its section `{tag}` cannot be read")),
        }
    }
}
