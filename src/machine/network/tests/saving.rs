//! A restored network goes on as the original, and a damaged one is refused or still drains.

use super::*;
use crate::machine::network::Saved;

fn cases() -> impl Iterator<Item = Settings> {
    let topologies = [
        "torus:4x2",
        "fat-tree:2^3",
        "omega:2^2",
        "bus:3",
        "edges:0-1,1-2,2-3,3-4,4-0",
        "line:2/mesh:2x2",
    ];
    topologies.into_iter().flat_map(all_variations)
}

fn step(network: &mut Network<Label>) -> Vec<Delivery> {
    let mut delivered = Vec::new();
    network.step(|node, label| delivered.push(Delivery { node, label }));
    delivered
}

/// Returns the deliveries that a saved network says are still to come, sorted.
fn listed_deliveries(saved: &Saved<Label>) -> Vec<Delivery> {
    let mut listed: Vec<Delivery> = saved
        .packets()
        .map(|(node, &label)| Delivery { node, label })
        .collect();
    listed.sort_unstable();
    listed
}

fn read(bytes: &[u8]) -> Option<Saved<Label>> {
    let (mut saved, congestion): (Saved<Label>, _) = postcard::from_bytes(bytes).ok()?;
    if let Some(congestion) = congestion {
        saved.set_congestion(congestion);
    }
    Some(saved)
}

/// Returns a copy in which one or two bytes are off by one, zero or random.
fn damage(bytes: &[u8], random: &mut Random) -> Vec<u8> {
    let mut damaged = bytes.to_vec();
    for _ in 0..=random.below(2) {
        let byte = &mut damaged[random.below(bytes.len() as u32) as usize];
        let any_byte = random.next() as u8;
        let choices = [byte.wrapping_add(1), byte.wrapping_sub(1), 0, any_byte];
        *byte = choices[random.below(4) as usize];
    }
    damaged
}

#[test]
fn restoring_at_every_cycle_changes_nothing() {
    for settings in cases() {
        let mut original = Network::new(&settings).unwrap();
        let mut to_come = flood(&mut original, 4, &mut Random(1));
        let mut saved = original.save();
        while !original.is_idle() {
            assert_eq!(listed_deliveries(&saved), to_come);
            let mut restored = Network::restore(&settings, &saved)
                .unwrap_or_else(|why| panic!("{why}: {settings:?}"));
            let expected = step(&mut original);
            assert_eq!(step(&mut restored), expected);
            to_come.retain(|delivery| !expected.contains(delivery));
            saved = restored.save();
            assert!(saved == original.save(), "{settings:?}");
        }
    }
}

#[test]
fn a_damaged_state_is_refused_or_delivers_what_it_lists() {
    let mut random = Random(2);
    let mut refused = 0;
    let mut accepted = 0;
    for settings in cases() {
        let mut network = Network::new(&settings).unwrap();
        flood(&mut network, 3, &mut random);
        for _ in 0..8 + random.below(20) {
            step(&mut network);
        }
        let saved = network.save();
        let bytes = postcard::to_stdvec(&(&saved, saved.congestion())).unwrap();
        for _ in 0..150 {
            let damaged = damage(&bytes, &mut random);
            let Some(saved) = read(&damaged) else {
                continue;
            };
            match Network::restore(&settings, &saved) {
                Ok(mut restored) => {
                    assert_eq!(drain(&mut restored).len(), saved.packets().count());
                    accepted += 1;
                }
                Err(_) => refused += 1,
            }
        }
    }
    assert!(
        refused > 1000 && accepted > 1000,
        "{refused} refused, {accepted} accepted"
    );
}
