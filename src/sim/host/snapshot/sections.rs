//! The body of a snapshot: a series of sections. Each is a tag of four letters, a little-endian
//! length of 8 bytes, and that many bytes of contents.
//!
//! As with the chunks of a PNG file, a reader must know every tag that starts with a capital, and
//! skips any other tag that it does not know. So a later release can add sections without changing
//! the file's version.

use serde::Serialize;
use serde::de::DeserializeOwned;

/// The name of a kind of section: four ASCII letters.
pub type Tag = &'static str;

/// Appends one section, whose contents are `parts` one after another.
pub fn append(body: &mut Vec<u8>, tag: Tag, parts: &[&[u8]]) {
    let length: u64 = parts.iter().map(|part| part.len() as u64).sum();
    body.extend(tag.as_bytes());
    body.extend(length.to_le_bytes());
    for part in parts {
        body.extend_from_slice(part);
    }
}

/// Appends one section that holds `value` in the postcard encoding.
pub fn append_value(body: &mut Vec<u8>, tag: Tag, value: &impl Serialize) {
    let contents = postcard::to_stdvec(value).expect("plain data has an encoding");
    append(body, tag, &[&contents]);
}

struct Section<'a> {
    tag: &'a [u8; 4],
    contents: &'a [u8],
}

impl<'a> Section<'a> {
    /// Reads the section at the start of `body`, and moves `body` past it. Returns `None` if the
    /// section is cut short.
    fn read(body: &mut &'a [u8]) -> Option<Section<'a>> {
        let (tag, rest) = body.split_first_chunk()?;
        let (length, rest) = rest.split_first_chunk()?;
        let length = usize::try_from(u64::from_le_bytes(*length)).ok()?;
        let (contents, rest) = rest.split_at_checked(length)?;
        *body = rest;
        Some(Section { tag, contents })
    }

    fn has_tag(&self, tag: Tag) -> bool {
        tag.as_bytes() == self.tag
    }
}

/// The sections of a body that have not been taken yet, in the order of the file.
///
/// Each error is a clause that says what is wrong with the snapshot.
pub struct Sections<'a>(Vec<Section<'a>>);

impl<'a> Sections<'a> {
    /// Splits `body` into sections, and keeps those whose tags are in `known`.
    pub fn split(mut body: &'a [u8], known: &[Tag]) -> Result<Sections<'a>, String> {
        let mut sections = Vec::new();
        while !body.is_empty() {
            let section = Section::read(&mut body).ok_or("a section is longer than the file")?;
            if known.iter().any(|&tag| section.has_tag(tag)) {
                sections.push(section);
            } else if section.tag[0].is_ascii_uppercase() {
                let tag = section.tag.escape_ascii();
                return Err(format!(
                    "it has a section `{tag}`, which needs a newer `csa`"
                ));
            }
        }
        Ok(Sections(sections))
    }

    pub fn has(&self, tag: Tag) -> bool {
        self.0.iter().any(|section| section.has_tag(tag))
    }

    /// Removes all sections with this tag, and returns their contents.
    pub fn take_all(&mut self, tag: Tag) -> Vec<&'a [u8]> {
        let taken = self.0.extract_if(.., |section| section.has_tag(tag));
        taken.map(|section| section.contents).collect()
    }

    /// Removes a section that may occur at most once, and returns its contents.
    pub fn take(&mut self, tag: Tag) -> Result<Option<&'a [u8]>, String> {
        match self.take_all(tag)[..] {
            [] => Ok(None),
            [contents] => Ok(Some(contents)),
            _ => Err(format!("it has the section `{tag}` twice")),
        }
    }

    /// Removes a section that must occur exactly once, and decodes all of it as one value.
    pub fn take_value<T: DeserializeOwned>(&mut self, tag: Tag) -> Result<T, String> {
        let Some(contents) = self.take(tag)? else {
            return Err(format!("it has no section `{tag}`"));
        };
        match postcard::take_from_bytes(contents) {
            Ok((value, [])) => Ok(value),
            _ => Err(format!("its section `{tag}` cannot be read")),
        }
    }
}
