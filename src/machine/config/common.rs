//! What all phases of a program have in common. Files hold it once, and circuits share it.

use std::sync::Arc;

use cranelift_entity::PrimaryMap;
use serde::{Deserialize, Serialize};

use super::flat_signature::FlatSignature;
use crate::base::source::Sources;
use crate::base::value::Signature;
use crate::machine::fabric::Fabric;
use crate::machine::graph::{Loop, LoopRole, SourceMap, check_phase_count};

/// Each phase has its own copy of the signature and of the constants. Without a limit on those
/// copies, a small file could ask for any amount of memory.
const MAX_COPIED_BYTES: usize = 1 << 30;
/// A signature takes at most about so many bytes of memory for each byte of its encoding.
const GROWTH_OF_SIGNATURE: usize = 32;

/// The part of a source map that belongs to one phase.
pub type Roles = PrimaryMap<Loop, LoopRole>;

pub struct Common {
    pub fabric: Arc<Fabric>,
    pub signature: Signature,
    pub sources: Sources,
    /// The program's source map, without any roles.
    pub source_map: Option<SourceMap>,
}

/// Files hold these fields in this order.
#[derive(Serialize, Deserialize)]
pub struct StoredCommon {
    /// The fabric as TOML, so that a later version with more keys can still read it.
    fabric: String,
    signature: FlatSignature,
    sources: Sources,
    source_map: Option<SourceMap>,
}

impl Common {
    /// Returns the source map of the phase that has these roles.
    pub fn source_map_with(&self, roles: Roles) -> Option<SourceMap> {
        let shared = self.source_map.clone()?;
        Some(SourceMap { roles, ..shared })
    }

    pub fn store(self) -> StoredCommon {
        StoredCommon {
            fabric: self.fabric.to_bare_toml(),
            signature: FlatSignature::of(&self.signature),
            sources: self.sources,
            source_map: self.source_map,
        }
    }
}

impl StoredCommon {
    /// Returns what so many phases have in common, or a clause that says what is wrong with the
    /// file.
    pub fn restore(self, phase_count: usize) -> Result<Common, String> {
        check_phase_count(phase_count)?;
        if self.bytes_in_each_phase().saturating_mul(phase_count) > MAX_COPIED_BYTES {
            return Err("its signature and constants are too large for so many phases".to_owned());
        }
        let fabric = Fabric::from_stored(&self.fabric)
            .map_err(|error| format!("in its fabric, {}", error.message))?;
        let signature = self.signature.rebuild();
        Ok(Common {
            fabric: Arc::new(fabric),
            signature: signature.ok_or("its signature cannot be read")?,
            sources: self.sources,
            source_map: self.source_map,
        })
    }

    /// Estimates the memory that one copy of the signature and the constants takes.
    fn bytes_in_each_phase(&self) -> usize {
        let signature = postcard::to_stdvec(&self.signature).expect("plain data has an encoding");
        let constants = self.source_map.iter().flat_map(|map| &map.constants);
        let bytes =
            |(name, text): &(String, String)| 2 * size_of::<String>() + name.len() + text.len();
        GROWTH_OF_SIGNATURE * signature.len() + constants.map(bytes).sum::<usize>()
    }
}

pub fn roles_of(source_map: &Option<SourceMap>) -> Roles {
    let roles = source_map.as_ref().map(|map| map.roles.clone());
    roles.unwrap_or_default()
}

/// Returns a source map without roles for all of `maps`, or `None` if there are none.
///
/// A loop of the source is dissolved or fused if it is in any phase, just as a single graph's map
/// says so if it holds for any copy of the loop.
pub fn merge_source_maps<'a>(mut maps: impl Iterator<Item = &'a SourceMap>) -> Option<SourceMap> {
    let mut merged = SourceMap {
        roles: Roles::new(),
        ..maps.next()?.clone()
    };
    for map in maps {
        if Arc::ptr_eq(&merged.loops, &map.loops) {
            continue;
        }
        let loops = Arc::make_mut(&mut merged.loops);
        for (data, in_phase) in loops.values_mut().zip(map.loops.values()) {
            data.is_dissolved |= in_phase.is_dissolved;
            data.fused_into = data.fused_into.or(in_phase.fused_into);
        }
    }
    Some(merged)
}
