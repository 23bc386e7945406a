//! The `.csab` file. `docs/formats.md` gives its layout.
//!
//! A file that is cut short or has any byte changed is refused. What a file says is judged by `trace`.

use std::borrow::Cow;

use cranelift_entity::PrimaryMap;
use serde::{Deserialize, Serialize};

use super::flat_signature::FlatSignature;
use super::{Configuration, DebugSection, OperatorSetting, TrackSetting};
use crate::fabric::Fabric;
use crate::graph::{Storage, StorageData};
use crate::source::{Diagnostic, Sources};

const MAGIC: &[u8; 4] = b"CSAB";
const VERSION: u32 = 1;
const HEADER_BYTES: usize = 16;
const CHECKSUM_BYTES: usize = 4;

#[derive(Serialize, Deserialize)]
struct Body<'a> {
    /// As TOML, which later versions can read though they know more keys.
    fabric: String,
    signature: FlatSignature,
    storages: Cow<'a, PrimaryMap<Storage, StorageData>>,
    operators: Cow<'a, [OperatorSetting]>,
    tracks: Cow<'a, [TrackSetting]>,
    debug: Cow<'a, DebugSection>,
}

impl Configuration {
    pub fn encode(&self) -> Vec<u8> {
        let body = Body {
            fabric: self.fabric.to_bare_toml(),
            signature: FlatSignature::of(&self.signature),
            storages: Cow::Borrowed(&self.storages),
            operators: Cow::Borrowed(&self.operators),
            tracks: Cow::Borrowed(&self.tracks),
            debug: Cow::Borrowed(&self.debug),
        };
        seal(VERSION, &postcard::to_stdvec(&body).expect("plain data has an encoding"))
    }

    pub fn decode(bytes: &[u8]) -> Result<Configuration, Diagnostic> {
        let unreadable = || refusal("this configuration's checksum is right, but its contents make no sense");
        let Ok((body, [])) = postcard::take_from_bytes::<Body>(unseal(bytes)?) else { return Err(unreadable()) };
        let mut sources = Sources::default();
        let fabric = Fabric::from_toml(sources.add("fabric", &body.fabric), &sources);
        Ok(Configuration {
            fabric: fabric.map_err(|error| refusal(format!("in this configuration's fabric, {}", error.message)))?,
            signature: body.signature.rebuild().ok_or_else(unreadable)?,
            storages: body.storages.into_owned(),
            operators: body.operators.into_owned(),
            tracks: body.tracks.into_owned(),
            debug: body.debug.into_owned(),
        })
    }
}

fn refusal(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("bad-configuration", message).help("make it again with `csa build`")
}

pub(super) fn seal(version: u32, body: &[u8]) -> Vec<u8> {
    let mut bytes = [MAGIC.as_slice(), &version.to_le_bytes(), &(body.len() as u64).to_le_bytes(), body].concat();
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

pub(super) fn unseal(bytes: &[u8]) -> Result<&[u8], Diagnostic> {
    if !bytes.starts_with(&MAGIC[..bytes.len().min(MAGIC.len())]) {
        return Err(refusal("this file is not a configuration: it does not start with `CSAB`"));
    }
    let found = bytes.len();
    let Some((sealed, checksum)) = bytes.split_last_chunk().filter(|(sealed, _)| sealed.len() >= HEADER_BYTES) else {
        return Err(refusal(format!("this configuration is cut short: it has only {found} bytes")));
    };
    let version = u32::from_le_bytes(sealed[4..8].try_into().expect("four bytes"));
    let length = u64::from_le_bytes(sealed[8..HEADER_BYTES].try_into().expect("eight bytes"));
    let expected = length.saturating_add((HEADER_BYTES + CHECKSUM_BYTES) as u64);
    if expected != found as u64 {
        let state = if expected > found as u64 { "cut short" } else { "too long" };
        return Err(refusal(format!(
            "this configuration is {state}: it has {found} bytes, and should have {expected}"
        )));
    }
    if crc32fast::hash(sealed) != u32::from_le_bytes(*checksum) {
        return Err(refusal("this configuration is damaged: its checksum is wrong"));
    }
    if version != VERSION {
        let message = format!("this configuration has version {version}, and this `csa` reads version {VERSION}");
        return Err(refusal(message).help("or run it with the `csa` that built it"));
    }
    Ok(&sealed[HEADER_BYTES..])
}
