//! Checks that every operator of a configuration sits where the fabric can run it.

use rustc_hash::FxHashMap;

use super::{Client, Configuration, OperatorSetting};
use crate::machine::operator::Class;

/// On success the operators are in their order, one to a seat, and each scratchpad is in one PE that can hold it.
pub fn check(configuration: &Configuration) -> Result<(), String> {
    let Configuration {
        fabric, operators, ..
    } = configuration;
    let classes = fabric.classes();
    for setting in operators {
        check_seat(configuration, &classes, setting)?;
    }
    for (before, after) in operators.iter().zip(operators.iter().skip(1)) {
        if before.place.order(fabric) >= after.place.order(fabric) {
            return Err(format!("{} is set twice, or out of order", after.place));
        }
        let on_pe = matches!(after.place.client, Client::Pe { .. });
        if on_pe
            && before.place.site(fabric) == after.place.site(fabric)
            && before.scratchpad != after.scratchpad
        {
            return Err(format!("{} is given two jobs", after.place));
        }
    }
    let mut homes = FxHashMap::default();
    for setting in operators {
        if let Some(storage) = setting.scratchpad
            && *homes.entry(storage).or_insert(setting.place.cell) != setting.place.cell
        {
            return Err(format!("the scratchpad {storage} is in two PEs"));
        }
    }
    Ok(())
}

fn check_seat(
    configuration: &Configuration,
    classes: &[Class],
    setting: &OperatorSetting,
) -> Result<(), String> {
    let (fabric, place, operator) = (&configuration.fabric, setting.place, setting.operator);
    let slots = if setting.scratchpad.is_some() {
        fabric.storage.scratchpad_operators
    } else {
        1
    };
    let class = match place.client {
        Client::Pe { slot } if fabric.grid.contains(place.cell) && u32::from(slot) < slots => {
            classes[fabric.grid.index(place.cell)]
        }
        Client::Port(port)
            if port < fabric.memory.ports && fabric.port(port).cell == place.cell =>
        {
            Class::Port
        }
        _ => {
            return Err(format!(
                "the fabric has no seat for `{operator}` in {place}"
            ));
        }
    };
    if !operator.classes().contains(&class) {
        return Err(format!(
            "{place} is one of the {}, which cannot run `{operator}`",
            class.description()
        ));
    }
    if operator
        .describe()
        .queue_slots
        .is_some_and(|slots| u32::from(slots) > fabric.storage.buffer_tokens)
    {
        return Err(format!("{place} is too small for `{operator}`"));
    }
    let scratchpad = setting
        .scratchpad
        .and_then(|storage| configuration.storages.get(storage));
    let bytes = scratchpad.and_then(|storage| {
        Some(
            storage
                .capacity?
                .saturating_mul(storage.element.bytes() as u64),
        )
    });
    if bytes.is_some_and(|bytes| bytes > u64::from(fabric.storage.scratchpad_bytes)) {
        return Err(format!("{place} is too small for its scratchpad"));
    }
    Ok(())
}
