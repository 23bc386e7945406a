//! A profile's two forms: lines for people, and JSON.

use serde_json::{Map, Value, json};

use super::{ArrayHome, LoopRow, NetworkUse, PeUse, Profile};

/// In the order of `Class::ALL`.
const CLASS_KEYS: [&str; 6] = [
    "control",
    "integer",
    "multiplier",
    "float",
    "storage",
    "port",
];

impl Profile {
    fn total_energy_pj(&self) -> f64 {
        self.energy_pj
            .iter()
            .map(|(_, picojoules)| picojoules)
            .sum()
    }

    pub fn to_json(&self) -> Value {
        let row = |row: &LoopRow| {
            json!({
                "file": row.position.file, "line": row.position.line, "column": row.position.column,
                "iterations": row.iterations, "cycles": row.cycles,
                "cycles_per_iteration": row.cycles_per_iteration(), "limit": row.limit,
            })
        };
        let class = |pes: &PeUse| {
            (
                CLASS_KEYS[pes.class as usize].to_owned(),
                json!({"used": pes.used, "present": pes.present}),
            )
        };
        let array = |array: &ArrayHome| {
            let lives = if array.is_in_scratchpad {
                "scratchpad"
            } else {
                "memory"
            };
            json!({"name": array.name, "lives": lives, "place": array.place})
        };
        let parts = self
            .energy_pj
            .iter()
            .map(|&(name, picojoules)| (name.to_owned(), picojoules.into()));
        json!({
            "cycles": self.cycles,
            "loops": self.loops.iter().map(row).collect::<Vec<_>>(),
            "pes": self.pes.iter().map(class).collect::<Map<_, _>>(),
            "arrays": self.arrays.iter().map(array).collect::<Vec<_>>(),
            "memory": {"accesses": self.accesses, "misses": self.misses, "conflicts": self.conflicts},
            "network": self.network.as_ref().map(NetworkUse::to_json),
            "energy_pj": self.total_energy_pj(),
            "energy_parts_pj": parts.collect::<Map<_, _>>(),
        })
    }

    pub fn lines(&self) -> Vec<String> {
        let mut lines = vec![format!("profile of {} cycles", self.cycles)];
        for row in &self.loops {
            let (file, line, iterations) = (&row.position.file, row.position.line, row.iterations);
            match row.cycles_per_iteration() {
                Some(pace) => lines.extend([
                    format!(
                        "  loop at {file}:{line}: {iterations} iteration(s), {pace:.2} cycles each"
                    ),
                    format!("    limited by {}", row.limit),
                ]),
                None => lines.push(format!("  loop at {file}:{line}: no iteration")),
            }
        }
        let class = |pes: &PeUse| {
            format!(
                "{} {}/{}",
                CLASS_KEYS[pes.class as usize], pes.used, pes.present
            )
        };
        lines.push(format!(
            "  PEs used: {}",
            self.pes.iter().map(class).collect::<Vec<_>>().join(", ")
        ));
        lines.extend(
            self.arrays
                .iter()
                .map(|array| format!("  {} lives in {}", array.name, array.place)),
        );
        lines.push(format!(
            "  memory: {} accesses, {} misses, {} conflicts",
            self.accesses, self.misses, self.conflicts
        ));
        lines.extend(self.network.iter().flat_map(NetworkUse::lines));
        let parts = self
            .energy_pj
            .iter()
            .map(|&(name, picojoules)| format!("{name} {}", in_units(picojoules)));
        let (total, parts) = (
            in_units(self.total_energy_pj()),
            parts.collect::<Vec<_>>().join(", "),
        );
        lines.push(format!("  energy, a rough estimate: {total} ({parts})"));
        lines
    }
}

fn in_units(picojoules: f64) -> String {
    let units = [(1e9, "mJ"), (1e6, "µJ"), (1e3, "nJ")];
    let (size, unit) = units
        .into_iter()
        .find(|&(size, _)| picojoules >= size)
        .unwrap_or((1.0, "pJ"));
    format!("{:.1} {unit}", picojoules / size)
}
