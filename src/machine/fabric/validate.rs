//! Checks a whole fabric: each key against its own limits, and then the keys against each other.

use super::description::Fabric;
use super::keys::{bad_value, out_of_limits};
use super::numeric_keys::NUMERIC_KEYS;
use crate::base::source::Diagnostic;

const MAX_NAME_BYTES: usize = 200;
/// The emulator allocates a tag for every line before a run.
const MAX_CACHE_LINES: u32 = 1 << 20;

type KeyNames = &'static [&'static str];

/// Values that are each allowed, but do not go together.
pub struct Conflict {
    /// The keys at fault, so that an error in a file can point at their lines.
    pub keys: KeyNames,
    pub error: Diagnostic,
}

impl Conflict {
    fn new(keys: KeyNames, message: impl Into<String>, help: impl Into<String>) -> Conflict {
        let error = bad_value(message).help(help);
        Conflict { keys, error }
    }
}

impl Fabric {
    /// Checks all that the mapper and the emulator rely on.
    pub fn validate(&self) -> Result<(), Diagnostic> {
        check_name(&self.name)?;
        for key in NUMERIC_KEYS {
            let value = (key.get)(self);
            if !key.allows(value) {
                return Err(out_of_limits(key, &value.to_string()));
            }
        }
        match find_conflict(self) {
            Some(conflict) => Err(conflict.error),
            None => Ok(()),
        }
    }
}

pub fn check_name(name: &str) -> Result<(), Diagnostic> {
    if name.len() > MAX_NAME_BYTES || name.contains(char::is_control) {
        return Err(bad_value(format!(
            "a fabric's `name` must be one line of at most {MAX_NAME_BYTES} bytes"
        )));
    }
    Ok(())
}

/// Returns the first conflict. Each value must already be within its own limits.
pub fn find_conflict(fabric: &Fabric) -> Option<Conflict> {
    no_shares(fabric)
        .or_else(|| too_much_set_aside(fabric))
        .or_else(|| unequal_tiles(fabric))
        .or_else(|| privileged_tiles(fabric))
        .or_else(|| impossible_network(fabric))
        .or_else(|| too_many_cache_lines(fabric))
        .or_else(|| uneven_cache_sets(fabric))
}

fn no_shares(fabric: &Fabric) -> Option<Conflict> {
    if fabric.shares().iter().any(|&share| share > 0) {
        return None;
    }
    Some(Conflict::new(
        &[
            "pes.control",
            "pes.integer",
            "pes.multiplier",
            "pes.float",
            "pes.storage",
        ],
        "every share in `pes` is 0, so the PEs have no class",
        "give at least one class a share, as in `pes.integer = 1`",
    ))
}

fn too_much_set_aside(fabric: &Fabric) -> Option<Conflict> {
    let check = |keys: KeyNames, set_aside: u64, all: u64| {
        (set_aside >= all).then(|| {
            let message = format!(
                "`{}` is {set_aside}, which leaves users nothing of the {all} in `{}`",
                keys[0], keys[1]
            );
            Conflict::new(keys, message, "set less aside")
        })
    };
    let privileged = fabric.privileged;
    let row_keys = &["privileged.rows", "grid.rows"];
    let byte_keys = &["privileged.bytes", "memory.bytes"];
    check(row_keys, privileged.rows.into(), fabric.grid.rows.into())
        .or_else(|| check(byte_keys, privileged.bytes, fabric.memory.bytes))
}

fn unequal_tiles(fabric: &Fabric) -> Option<Conflict> {
    let check = |keys: KeyNames, all: u32, tiles: u32| {
        (!all.is_multiple_of(tiles)).then(|| {
            let key = keys[0];
            let message = format!("`{key}` is {all}, which {tiles} tiles cannot share equally");
            Conflict::new(keys, message, format!("make it a multiple of {tiles}"))
        })
    };
    let column_keys = &["grid.columns", "tiles.columns"];
    let row_keys = &["grid.rows", "tiles.rows"];
    let port_keys = &["memory.ports", "tiles.columns", "tiles.rows"];
    check(column_keys, fabric.grid.columns, fabric.tiles.columns)
        .or_else(|| check(row_keys, fabric.grid.rows, fabric.tiles.rows))
        .or_else(|| check(port_keys, fabric.memory.ports, fabric.tile_count()))
}

fn privileged_tiles(fabric: &Fabric) -> Option<Conflict> {
    if !fabric.is_tiled() || fabric.privileged.rows == 0 {
        return None;
    }
    Some(Conflict::new(
        &["privileged.rows", "tiles.columns", "tiles.rows"],
        "a fabric of several tiles cannot set rows aside, since its network is shared",
        "use a single tile",
    ))
}

fn impossible_network(fabric: &Fabric) -> Option<Conflict> {
    if !fabric.is_tiled() {
        return None;
    }
    let problem = fabric.network_settings().err()?;
    Some(Conflict::new(
        &[
            "network.topology",
            "network.switching",
            "network.routing",
            "network.vcs",
            "network.buffer",
        ],
        format!("the network between the tiles cannot be built: {problem}"),
        "change the keys of the table `network`; the topology \"mesh\" suits any tiles",
    ))
}

fn too_many_cache_lines(fabric: &Fabric) -> Option<Conflict> {
    let lines = fabric.cache.bytes / fabric.cache.line_bytes;
    if lines <= MAX_CACHE_LINES {
        return None;
    }
    Some(Conflict::new(
        &["cache.bytes", "cache.line_bytes"],
        format!("the cache has {lines} lines, and may have at most {MAX_CACHE_LINES}"),
        "lower `cache.bytes`, or raise `cache.line_bytes`",
    ))
}

/// Some bits of an address select its set, so the number of sets must be a power of two.
fn uneven_cache_sets(fabric: &Fabric) -> Option<Conflict> {
    let cache = fabric.cache;
    let set_bytes = cache.ways * cache.line_bytes;
    let sets = cache.bytes / set_bytes;
    if cache.bytes.is_multiple_of(set_bytes) && sets.is_power_of_two() {
        return None;
    }
    let message = format!(
        "a cache of {} bytes does not divide into a power of two of sets, \
         each {} ways of {} bytes",
        cache.bytes, cache.ways, cache.line_bytes
    );
    let fitting = set_bytes << sets.max(1).ilog2();
    Some(Conflict::new(
        &["cache.bytes", "cache.ways", "cache.line_bytes"],
        message,
        format!("set `cache.bytes` to {fitting} or {}", 2 * fitting),
    ))
}
