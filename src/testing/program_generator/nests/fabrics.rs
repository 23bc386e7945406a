//! Picks the fabric for a nest. Its resources decide how many copies the optimiser makes.

use super::super::choices::Choices;
use super::super::way::Settings;

/// The keys that one nest in five changes, each with its values.
const VARIATIONS: [(&str, &[u32]); 9] = [
    ("pes.storage", &[0, 2]),
    ("pes.float", &[1, 4]),
    ("pes.multiplier", &[2]),
    ("storage.buffer_tokens", &[4, 16, 32, 256]),
    ("storage.scratchpad_bytes", &[0, 256]),
    ("memory.banks", &[2, 4, 64]),
    ("latency.float_add", &[1, 2, 7]),
    ("queues.word", &[2, 8]),
    ("cache.miss_latency", &[0, 10]),
];

/// Most grids are small, because placing and routing takes most of the test's time.
pub fn pick_settings(choices: &mut Choices) -> Settings {
    let side = choices.weighted(&[(10, 16), (3, 12), (2, 14), (3, 20), (1, 24), (1, 32)]);
    let mut settings = vec![
        ("grid.columns", side),
        ("grid.rows", side),
        ("memory.ports", side * choices.pick(&[2, 2, 2, 1, 3])),
        ("exception.drain_cycles", choices.pick(&[300, 300, 0, 3000])),
    ];
    for (key, values) in VARIATIONS {
        let value = choices.pick(values);
        if choices.one_in(5) {
            settings.push((key, value));
        }
    }
    Settings {
        built_in: "default",
        keys: settings,
    }
}
