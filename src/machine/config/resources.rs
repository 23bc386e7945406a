//! Checks that the fabric has every PE, port, queue and track that a configuration sets, and that
//! none is set twice.
//!
//! Operators and tracks must be strictly sorted. That makes a duplicate the neighbour of its twin,
//! and lets later steps find a track by binary search.

use rustc_hash::FxHashMap;

use super::circuit::Circuit;
use super::settings::{Client, Configuration, OperatorSetting, Track};
use crate::machine::fabric::Fabric;
use crate::machine::graph::StorageData;
use crate::machine::operator::Class;

/// On success each operator has a place of its own that can run it, the operators are in their
/// order, and each scratchpad is in one PE that can hold it.
pub fn check_operators(configuration: &Configuration) -> Result<(), String> {
    let classes = configuration.fabric.classes();
    for setting in &configuration.operators {
        check_place(configuration, &classes, setting)?;
    }
    for pair in configuration.operators.windows(2) {
        check_order(&configuration.fabric, &pair[0], &pair[1])?;
    }
    check_scratchpads_are_whole(&configuration.operators)
}

fn check_place(
    configuration: &Configuration,
    classes: &[Class],
    setting: &OperatorSetting,
) -> Result<(), String> {
    let fabric = &configuration.fabric;
    let OperatorSetting {
        place, operator, ..
    } = setting;
    let Some(class) = class_of_place(fabric, classes, setting) else {
        return Err(format!(
            "the fabric has no seat for `{operator}` in {place}"
        ));
    };
    if !operator.classes().contains(&class) {
        return Err(format!(
            "{place} is one of the {}, which cannot run `{operator}`",
            class.description()
        ));
    }
    if let Some(slots) = operator.describe().queue_slots
        && u32::from(slots) > fabric.storage.buffer_tokens
    {
        return Err(format!("{place} is too small for `{operator}`"));
    }
    // A storage that does not exist or has no size is left for `graph::verify` to report.
    let scratchpad = setting
        .scratchpad
        .and_then(|it| configuration.storages.get(it));
    if let Some(bytes) = scratchpad.and_then(StorageData::capacity_bytes)
        && bytes > u64::from(fabric.storage.scratchpad_bytes)
    {
        return Err(format!("{place} is too small for its scratchpad"));
    }
    Ok(())
}

/// Returns the class of an operator's place, or `None` if the fabric has no such place.
fn class_of_place(fabric: &Fabric, classes: &[Class], setting: &OperatorSetting) -> Option<Class> {
    let cell = setting.place.cell;
    match setting.place.client {
        Client::Pe { slot } => {
            let slots = match setting.scratchpad {
                Some(_) => fabric.storage.scratchpad_operators,
                None => 1,
            };
            let exists = fabric.grid.contains(cell) && u32::from(slot) < slots;
            exists.then(|| classes[fabric.grid.index(cell)])
        }
        Client::Port(port) => {
            let exists = port < fabric.memory.ports && fabric.port(port).cell == cell;
            exists.then_some(Class::Port)
        }
    }
}

/// Checks two operators that are next to each other in the list. They may share a PE only if they
/// access the same scratchpad.
fn check_order(
    fabric: &Fabric,
    before: &OperatorSetting,
    after: &OperatorSetting,
) -> Result<(), String> {
    if before.place.order(fabric) >= after.place.order(fabric) {
        return Err(format!("{} is set twice, or out of order", after.place));
    }
    let is_on_pe = matches!(after.place.client, Client::Pe { .. });
    let share_a_pe = is_on_pe && before.place.site(fabric) == after.place.site(fabric);
    if share_a_pe && before.scratchpad != after.scratchpad {
        return Err(format!("{} is given two jobs", after.place));
    }
    Ok(())
}

fn check_scratchpads_are_whole(operators: &[OperatorSetting]) -> Result<(), String> {
    let mut cell_of = FxHashMap::default();
    for setting in operators {
        let Some(storage) = setting.scratchpad else {
            continue;
        };
        let first_cell = *cell_of.entry(storage).or_insert(setting.place.cell);
        if first_cell != setting.place.cell {
            return Err(format!("the scratchpad {storage} is in two PEs"));
        }
    }
    Ok(())
}

/// On success each load-store queue lies in one tile, which has a queue for it. The circuit's graph
/// must be verified.
pub fn check_load_store_queues(circuit: &Circuit) -> Result<(), String> {
    let present = circuit.fabric.load_store_queues_for(circuit.is_privileged);
    let mut used_in_tile: FxHashMap<u32, u32> = FxHashMap::default();
    for queue in circuit.graph.load_store_queues() {
        let number = queue.number;
        let tile = circuit.tile(queue.members[0].node);
        if queue.operators().any(|node| circuit.tile(node) != tile) {
            return Err(format!("load-store queue {number} has ports in two tiles"));
        }
        let used = used_in_tile.entry(tile).or_default();
        *used += 1;
        if *used > present {
            return Err(format!(
                "it uses more load-store queues than the {present} that it may"
            ));
        }
    }
    Ok(())
}

pub fn check_tracks(configuration: &Configuration) -> Result<(), String> {
    let mut previous = None;
    for setting in &configuration.tracks {
        let track = setting.track;
        if !track_exists(&configuration.fabric, track) {
            return Err(format!("the fabric has no {track}"));
        }
        if previous.is_some_and(|previous| previous >= track) {
            return Err(format!("{track} is set twice, or out of order"));
        }
        previous = Some(track);
    }
    Ok(())
}

/// A track joins two cells of the same tile.
fn track_exists(fabric: &Fabric, track: Track) -> bool {
    let Some(end) = fabric.grid.neighbour(track.cell, track.toward) else {
        return false;
    };
    fabric.grid.contains(track.cell)
        && fabric.tile_size().in_same_tile(track.cell, end)
        && u32::from(track.index) < fabric.tracks.count(track.width)
}
