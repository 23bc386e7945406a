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
    ];
    topologies.into_iter().flat_map(|topology| {
        SWITCHING
            .into_iter()
            .flat_map(|switching| variations(topology, switching))
    })
}

#[test]
fn restoring_at_every_cycle_changes_nothing() {
    for settings in cases() {
        let mut original = Network::new(&settings).unwrap();
        let mut to_come = flood(&mut original, 4, &mut Random(1));
        let mut saved = original.save();
        while !original.is_idle() {
            let mut listed: Vec<_> = saved.packets().map(|(to, &label)| (to, label)).collect();
            listed.sort_unstable();
            assert_eq!(listed, to_come);
            let mut restored = Network::restore(&settings, &saved)
                .unwrap_or_else(|why| panic!("{why}: {settings:?}"));
            let (mut expected, mut delivered) = (Vec::new(), Vec::new());
            original.step(|to, label| expected.push((to, label)));
            restored.step(|to, label| delivered.push((to, label)));
            assert_eq!(delivered, expected);
            to_come.retain(|delivery| !expected.contains(delivery));
            saved = restored.save();
            assert!(saved == original.save(), "{settings:?}");
        }
    }
}

#[test]
fn a_damaged_state_is_refused_or_delivers_what_it_lists() {
    let (mut random, mut refused, mut accepted) = (Random(2), 0, 0);
    for settings in cases() {
        let mut network = Network::new(&settings).unwrap();
        flood(&mut network, 3, &mut random);
        (0..8 + random.below(20)).for_each(|_| network.step(|_, _| {}));
        let bytes = postcard::to_stdvec(&network.save()).unwrap();
        for _ in 0..300 {
            let mut damaged = bytes.clone();
            for _ in 0..=random.below(2) {
                let byte = &mut damaged[random.below(bytes.len() as u32) as usize];
                *byte = [
                    byte.wrapping_add(1),
                    byte.wrapping_sub(1),
                    0,
                    random.next() as u8,
                ][random.below(4) as usize];
            }
            let Ok(saved) = postcard::from_bytes::<Saved<Label>>(&damaged) else {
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
