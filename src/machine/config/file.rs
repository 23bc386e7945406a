//! Encodes and decodes `.csab` files, whose format `docs/formats.md` gives.
//!
//! Decoding checks only that the file is whole and has the right form. `trace` checks its settings.

use std::borrow::Cow;
use std::sync::Arc;

use cranelift_entity::PrimaryMap;
use serde::{Deserialize, Serialize};

use super::common::{Common, Roles, StoredCommon, merge_source_maps, roles_of};
use super::envelope::Envelope;
use super::flat_signature::FlatSignature;
use super::settings::{Configuration, DebugSection, OperatorSetting, Origin, TrackSetting};
use super::stored_calls::StoredCalls;
use crate::base::source::Diagnostic;
use crate::machine::fabric::Fabric;
use crate::machine::graph::{Loop, LoopData, Storage, StorageData};

pub(super) const ENVELOPE: Envelope = Envelope {
    magic: "CSAB",
    version: 4,
    noun: "configuration",
    code: "bad-configuration",
    remedy: "make it again with `csa build`",
};

// A file has the first version that can hold its program.
const PLAIN_VERSION: u32 = 1;
const VERSION_WITH_SOURCE_MAP: u32 = 2;
const VERSION_WITH_PHASES: u32 = 3;
/// Its body is a [`Preface`], and then the body of an earlier version.
const VERSION_WITH_CALLS: u32 = 4;

#[derive(Serialize, Deserialize)]
struct Preface {
    version_of_rest: u32,
    calls: StoredCalls,
}

/// The body of a file, and the version that says how to read it.
struct Encoded {
    version: u32,
    bytes: Vec<u8>,
}

impl Encoded {
    fn of(version: u32, body: &impl Serialize) -> Encoded {
        let bytes = postcard::to_stdvec(body).expect("plain data has an encoding");
        Encoded { version, bytes }
    }
}

/// The parts of a file of version 3, in their order.
#[derive(Serialize, Deserialize)]
struct PhasedBody<'a> {
    common: StoredCommon,
    phases: Vec<PhaseSettings<'a>>,
}

#[derive(Serialize, Deserialize)]
struct PhaseSettings<'a> {
    storages: Cow<'a, PrimaryMap<Storage, StorageData>>,
    operators: Cow<'a, [OperatorSetting]>,
    tracks: Cow<'a, [TrackSetting]>,
    loops: Cow<'a, PrimaryMap<Loop, LoopData>>,
    origins: Cow<'a, [Origin]>,
    roles: Roles,
}

/// Returns a `.csab` file that holds these phases, of which there must be at least one. They must
/// have the same fabric, signature and sources.
pub fn encode_phases(phases: &[&Configuration]) -> Vec<u8> {
    let mut body = match phases {
        [only] => only.encode_body(),
        _ => encode_several_phases(phases),
    };
    let origins = phases.iter().flat_map(|phase| &phase.debug.operators);
    if let Some(calls) = StoredCalls::of(origins.map(|origin| &origin.info)) {
        let preface = Preface {
            version_of_rest: body.version,
            calls,
        };
        let rest = body.bytes;
        body = Encoded::of(VERSION_WITH_CALLS, &preface);
        body.bytes.extend(rest);
    }
    let envelope = Envelope {
        version: body.version,
        ..ENVELOPE
    };
    envelope.seal(|bytes| bytes.extend(body.bytes))
}

fn encode_several_phases(phases: &[&Configuration]) -> Encoded {
    let first = phases[0];
    let source_maps = phases.iter().flat_map(|it| &it.debug.source_map);
    let common = Common {
        fabric: Arc::clone(&first.fabric),
        signature: first.signature.clone(),
        sources: first.debug.sources.clone(),
        source_map: merge_source_maps(source_maps),
    };
    let body = PhasedBody {
        common: common.store(),
        phases: phases.iter().map(|it| PhaseSettings::of(it)).collect(),
    };
    Encoded::of(VERSION_WITH_PHASES, &body)
}

/// Returns the phases of a `.csab` file of any version.
pub fn decode_phases(bytes: &[u8]) -> Result<Vec<Configuration>, Diagnostic> {
    let encoded = ENVELOPE.unseal(bytes)?;
    let version = Envelope::version_of(bytes);
    if version != VERSION_WITH_CALLS {
        return decode_without_calls(version, encoded);
    }
    let (preface, rest) =
        postcard::take_from_bytes::<Preface>(encoded).map_err(|_| unreadable())?;
    let mut phases = decode_without_calls(preface.version_of_rest, rest)?;
    let origins = phases.iter_mut().flat_map(|it| &mut it.debug.operators);
    let restored = preface
        .calls
        .restore(origins.map(|origin| &mut origin.info));
    restored.map_err(cannot_load)?;
    Ok(phases)
}

fn decode_without_calls(version: u32, encoded: &[u8]) -> Result<Vec<Configuration>, Diagnostic> {
    if version < VERSION_WITH_PHASES {
        return Ok(vec![Configuration::decode_body(encoded)?]);
    }
    let Ok((body, [])) = postcard::take_from_bytes::<PhasedBody>(encoded) else {
        return Err(unreadable());
    };
    let common = body
        .common
        .restore(body.phases.len())
        .map_err(cannot_load)?;
    let phases = body.phases.into_iter();
    Ok(phases.map(|phase| phase.complete(&common)).collect())
}

pub(super) fn cannot_load(problem: String) -> Diagnostic {
    let message = format!("this configuration cannot be loaded: {problem}");
    Diagnostic::error(ENVELOPE.code, message).help("build it again from its source")
}

fn unreadable() -> Diagnostic {
    ENVELOPE.refusal("this configuration's checksum is right, but its contents make no sense")
}

impl PhaseSettings<'_> {
    fn of(configuration: &Configuration) -> PhaseSettings<'_> {
        let debug = &configuration.debug;
        PhaseSettings {
            storages: Cow::Borrowed(&configuration.storages),
            operators: Cow::Borrowed(&configuration.operators),
            tracks: Cow::Borrowed(&configuration.tracks),
            loops: Cow::Borrowed(&debug.loops),
            origins: Cow::Borrowed(&debug.operators),
            roles: roles_of(&debug.source_map),
        }
    }

    fn complete(self, common: &Common) -> Configuration {
        Configuration {
            fabric: Arc::clone(&common.fabric),
            signature: common.signature.clone(),
            storages: self.storages.into_owned(),
            operators: self.operators.into_owned(),
            tracks: self.tracks.into_owned(),
            debug: DebugSection {
                sources: common.sources.clone(),
                loops: self.loops.into_owned(),
                operators: self.origins.into_owned(),
                source_map: common.source_map_with(self.roles),
            },
        }
    }
}

/// The parts of a file of one phase, in their order. Encoding borrows them from the configuration.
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
    /// Returns a `.csab` file that holds this as its only phase.
    pub fn encode(&self) -> Vec<u8> {
        encode_phases(&[self])
    }

    fn encode_body(&self) -> Encoded {
        let body = Body {
            fabric: self.fabric.to_bare_toml(),
            signature: FlatSignature::of(&self.signature),
            storages: Cow::Borrowed(&self.storages),
            operators: Cow::Borrowed(&self.operators),
            tracks: Cow::Borrowed(&self.tracks),
            debug: Cow::Borrowed(&self.debug),
        };
        match &self.debug.source_map {
            Some(source_map) => Encoded::of(VERSION_WITH_SOURCE_MAP, &(body, source_map)),
            None => Encoded::of(PLAIN_VERSION, &body),
        }
    }

    fn decode_body(encoded: &[u8]) -> Result<Configuration, Diagnostic> {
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
            fabric: Arc::new(fabric),
            signature: body.signature.rebuild().ok_or_else(unreadable)?,
            storages: body.storages.into_owned(),
            operators: body.operators.into_owned(),
            tracks: body.tracks.into_owned(),
            debug,
        })
    }
}
