//! The `.csab` file. `docs/formats.md` gives its layout.
//!
//! A file that is cut short or has any byte changed is refused. What a file says is judged by `trace`.

use std::borrow::Cow;

use cranelift_entity::PrimaryMap;
use serde::{Deserialize, Serialize};

use super::flat_signature::FlatSignature;
use super::{Configuration, DebugSection, Envelope, OperatorSetting, TrackSetting};
use crate::base::source::Diagnostic;
use crate::machine::fabric::Fabric;
use crate::machine::graph::{Storage, StorageData};

pub(super) const ENVELOPE: Envelope = Envelope {
    magic: "CSAB",
    version: 1,
    noun: "configuration",
    code: "bad-configuration",
    remedy: "make it again with `csa build`",
};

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
        ENVELOPE.seal(|bytes| {
            bytes.extend(postcard::to_stdvec(&body).expect("plain data has an encoding"))
        })
    }

    pub fn decode(bytes: &[u8]) -> Result<Configuration, Diagnostic> {
        let unreadable = || {
            ENVELOPE
                .refusal("this configuration's checksum is right, but its contents make no sense")
        };
        let Ok((body, [])) = postcard::take_from_bytes::<Body>(ENVELOPE.unseal(bytes)?) else {
            return Err(unreadable());
        };
        Ok(Configuration {
            fabric: Fabric::from_stored(&body.fabric).map_err(|error| {
                ENVELOPE.refusal(format!("in this configuration's fabric, {}", error.message))
            })?,
            signature: body.signature.rebuild().ok_or_else(unreadable)?,
            storages: body.storages.into_owned(),
            operators: body.operators.into_owned(),
            tracks: body.tracks.into_owned(),
            debug: body.debug.into_owned(),
        })
    }
}
