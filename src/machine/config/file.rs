//! Encodes and decodes `.csab` files, whose format `docs/formats.md` gives.
//!
//! Decoding checks only that the file is whole and has the right form. `trace` checks its settings.

use std::borrow::Cow;

use cranelift_entity::PrimaryMap;
use serde::{Deserialize, Serialize};

use super::envelope::Envelope;
use super::flat_signature::FlatSignature;
use super::settings::{Configuration, DebugSection, OperatorSetting, TrackSetting};
use crate::base::source::Diagnostic;
use crate::machine::fabric::Fabric;
use crate::machine::graph::{Storage, StorageData};

pub(super) const ENVELOPE: Envelope = Envelope {
    magic: "CSAB",
    version: 2,
    noun: "configuration",
    code: "bad-configuration",
    remedy: "make it again with `csa build`",
};

/// Version 2 adds the source map after the body. A file without one keeps version 1.
const FIRST_ENVELOPE: Envelope = Envelope {
    version: 1,
    ..ENVELOPE
};

/// The file's parts, in their order. Encoding borrows them from the configuration.
#[derive(Serialize, Deserialize)]
struct Body<'a> {
    /// The fabric as TOML, so that a later version with more keys can still read it.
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
        let (envelope, encoded) = match &self.debug.source_map {
            Some(source_map) => (ENVELOPE, postcard::to_stdvec(&(body, source_map))),
            None => (FIRST_ENVELOPE, postcard::to_stdvec(&body)),
        };
        envelope.seal(|bytes| bytes.extend(encoded.expect("plain data has an encoding")))
    }

    pub fn decode(bytes: &[u8]) -> Result<Configuration, Diagnostic> {
        let unreadable = || {
            let message = "this configuration's checksum is right, but its contents make no sense";
            ENVELOPE.refusal(message)
        };
        let encoded = ENVELOPE.unseal(bytes)?;
        let (body, rest) = postcard::take_from_bytes::<Body>(encoded).map_err(|_| unreadable())?;
        let mut debug = body.debug.into_owned();
        if !rest.is_empty() {
            // The pattern `[]` requires that no bytes are left over.
            let Ok((source_map, [])) = postcard::take_from_bytes(rest) else {
                return Err(unreadable());
            };
            debug.source_map = Some(source_map);
        }
        let fabric = Fabric::from_stored(&body.fabric).map_err(|error| {
            ENVELOPE.refusal(format!("in this configuration's fabric, {}", error.message))
        })?;
        Ok(Configuration {
            fabric,
            signature: body.signature.rebuild().ok_or_else(unreadable)?,
            storages: body.storages.into_owned(),
            operators: body.operators.into_owned(),
            tracks: body.tracks.into_owned(),
            debug,
        })
    }
}
