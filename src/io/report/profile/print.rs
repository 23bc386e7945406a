//! Writes a profile as lines for people, and as JSON. `docs/profiling.md` lists the JSON's keys.

use serde_json::{Map, Value, json};

use super::loops::LoopRow;
use super::network::NetworkUse;
use super::phases::PhaseRow;
use super::queues::QueueFigures;
use super::resources::{ArrayHome, PeUse};
use super::summary::Profile;
use super::wording::{percent, phase_list};
use crate::io::report::cost::{AreaEstimate, AreaPart, EnergyPart};
use crate::machine::operator::Class;

impl Profile {
    pub fn to_json(&self) -> Value {
        let mut energy_parts = Map::new();
        for part in &self.energy.parts {
            energy_parts.insert(part.name.to_owned(), part.picojoules().into());
        }
        json!({
            "cycles": self.cycles,
            "loops": (0..self.loops.len()).map(|row| self.loop_json(row)).collect::<Value>(),
            "uncounted": self.why_uncounted,
            "in_vain": self.in_vain.to_json(),
            "phases": self.phases.values().map(phase_json).collect::<Value>(),
            "configuring": self.configuring,
            "limit": self.limit,
            "pes": pes_json(&self.pes),
            "arrays": self.arrays.iter().map(array_json).collect::<Value>(),
            "memory": {
                "accesses": self.accesses,
                "misses": self.misses,
                "conflicts": self.conflicts,
            },
            "network": self.network.as_ref().map(NetworkUse::to_json),
            "area": area_json(&self.area),
            "energy_pj": self.energy.picojoules(),
            "energy_parts_pj": energy_parts,
        })
    }

    pub fn lines(&self) -> Vec<String> {
        let mut lines = vec![format!("profile of {} cycles", self.cycles)];
        if self.is_phased {
            lines.extend(self.phase_lines());
        }
        // A loop that has several places is shown at the first that it may have run at.
        for (position, place) in self.outline.iter().enumerate() {
            let all = self.outline.iter().enumerate();
            let own = all.filter(|(_, other)| other.row == place.row);
            let first = own.min_by_key(|(_, other)| other.is_skipped);
            if first.is_some_and(|(first, _)| first == position) {
                let indent = "  ".repeat(place.depth + 1);
                let own_lines = loop_lines(&self.loops[place.row], self.is_phased).into_iter();
                lines.extend(own_lines.map(|line| format!("{indent}{line}")));
            }
        }
        if let Some(reason) = self.why_uncounted {
            lines.push(format!(
                "  the loops that the compiler has reshaped are not counted: {reason}"
            ));
        }
        lines.extend(
            self.in_vain
                .words()
                .map(|words| format!("  in all, {words}")),
        );
        lines.push(self.pes_line());
        for array in &self.arrays {
            lines.push(format!("  {} lives in {}", array.name, array.place));
        }
        lines.push(format!(
            "  memory: {} accesses, {} misses, {} conflicts",
            self.accesses, self.misses, self.conflicts
        ));
        if let Some(network) = &self.network {
            lines.extend(network.lines());
        }
        lines.extend(area_lines(&self.area));
        lines.push(self.energy_line());
        lines
    }

    fn loop_json(&self, position: usize) -> Value {
        let row = &self.loops[position];
        let is_parent = |&other: &usize| row.parents.contains(&Some(self.loops[other].source));
        json!({
            "file": row.position.file,
            "line": row.position.line,
            "column": row.position.column,
            "kind": row.noun,
            "inside": (0..self.loops.len()).filter(is_parent).collect::<Value>(),
            "runs": row.count.runs,
            "iterations": row.count.iterations,
            "in_vain": row.in_vain.to_json(),
            "cycles": row.cycles,
            "cycles_per_iteration": row.cycles_per_iteration(),
            "phases": row.phases.iter().map(|phase| phase.as_u32()).collect::<Value>(),
            "limit": row.limit,
            "load_store_queues": row.queues.as_ref().map(QueueFigures::to_json),
        })
    }

    /// Returns a line on configuring, the run's limit, and a line for each phase that has run.
    fn phase_lines(&self) -> Vec<String> {
        let mut lines = vec![format!(
            "  {} phase(s): {} cycles ({}) went into configuring them",
            self.phases.len(),
            self.configuring,
            percent(self.configuring, self.cycles)
        )];
        if let Some(limit) = &self.limit {
            let limit = format!("the run is limited by {limit}");
            lines.extend(limit.split("; ").map(|clause| format!("    {clause}")));
        }
        let mut unused = Vec::new();
        for (phase, row) in &self.phases {
            if row.runs == 0 {
                unused.push(phase);
                continue;
            }
            let place = row.position.as_ref();
            let place = place.map(|it| format!(" at {}:{}", it.file, it.line));
            lines.push(format!(
                "    phase {}{}: {} operator(s), {} run(s), {} cycles ({}), {} configuring",
                phase.as_u32(),
                place.unwrap_or_default(),
                row.operators,
                row.runs,
                row.time.cycles,
                percent(row.time.cycles, self.cycles),
                row.time.configuring
            ));
        }
        if !unused.is_empty() {
            lines.push(format!("    {} did not run", phase_list(&unused)));
        }
        lines
    }

    fn pes_line(&self) -> String {
        let describe =
            |pes: &PeUse| format!("{} {}/{}", class_key(pes.class), pes.used, pes.present);
        let classes: Vec<String> = self.pes.iter().map(describe).collect();
        let scope = if self.is_phased {
            ", at most in one phase"
        } else {
            ""
        };
        format!("  PEs used{scope}: {}", classes.join(", "))
    }

    fn energy_line(&self) -> String {
        let describe =
            |part: &EnergyPart| format!("{} {}", part.name, with_unit(part.picojoules()));
        let parts: Vec<String> = self.energy.parts.iter().map(describe).collect();
        let total = with_unit(self.energy.picojoules());
        format!("  energy, a rough estimate: {total} ({})", parts.join(", "))
    }
}

fn area_lines(area: &AreaEstimate) -> [String; 2] {
    let describe = |part: &AreaPart| {
        let name = part.name.replace("load_store_", "load-store ");
        format!("{name} {:.0}/{:.0}", part.used_kge, part.present_kge)
    };
    let present = area.parts.iter().filter(|part| part.present_kge > 0.0);
    let parts: Vec<String> = present.map(describe).collect();
    let summary = format!(
        "  area, a rough estimate: {:.0} kGE used, of {:.0}",
        area.used_kge, area.present_kge
    );
    [summary, format!("    {}", parts.join(", "))]
}

fn area_json(area: &AreaEstimate) -> Value {
    let by_name = |figure: fn(&AreaPart) -> f64| -> Map<String, Value> {
        let entry = |part: &AreaPart| (part.name.to_owned(), figure(part).into());
        area.parts.iter().map(entry).collect()
    };
    json!({
        "used_kge": area.used_kge,
        "present_kge": area.present_kge,
        "parts": by_name(|part| part.present_kge),
        "used_parts": by_name(|part| part.used_kge),
    })
}

fn loop_lines(row: &LoopRow, is_phased: bool) -> Vec<String> {
    let heading = format!(
        "{} at {}:{}",
        row.noun, row.position.file, row.position.line
    );
    let in_vain = row.in_vain.words().map(|words| format!("  {words}"));
    let mut figures = match row.count.iterations {
        Some(0) => {
            return [format!("{heading}: no iteration")]
                .into_iter()
                .chain(in_vain)
                .collect();
        }
        Some(iterations) => format!("{iterations} iteration(s)"),
        None => format!("iterations not counted, {} cycles in all", row.cycles),
    };
    if let Some(cycles) = row.cycles_per_iteration() {
        figures += &format!(", {cycles:.2} cycles each");
    }
    if let Some(runs) = row.count.runs.filter(|&runs| runs > 1) {
        figures += &format!(", in {runs} runs");
    }
    if is_phased && !row.phases.is_empty() {
        figures += &format!(", in {}", phase_list(&row.phases));
    }
    let mut lines = vec![format!("{heading}: {figures}")];
    let limit = format!("limited by {}", row.limit);
    lines.extend(limit.split("; ").map(|clause| format!("  {clause}")));
    lines.extend(in_vain);
    let queue_lines = row.queues.iter().flat_map(QueueFigures::lines);
    lines.extend(queue_lines.map(|line| format!("  {line}")));
    lines
}

fn phase_json(row: &PhaseRow) -> Value {
    let position = row.position.as_ref();
    json!({
        "file": position.map(|it| &it.file),
        "line": position.map(|it| it.line),
        "operators": row.operators,
        "runs": row.runs,
        "cycles": row.time.cycles,
        "configuring": row.time.configuring,
        "pes": pes_json(&row.pes),
    })
}

fn pes_json(pes: &[PeUse]) -> Map<String, Value> {
    let entry = |pe_use: &PeUse| {
        let counts = json!({"used": pe_use.used, "present": pe_use.present});
        (class_key(pe_use.class).to_owned(), counts)
    };
    pes.iter().map(entry).collect()
}

fn array_json(array: &ArrayHome) -> Value {
    let lives = if array.is_in_scratchpad {
        "scratchpad"
    } else {
        "memory"
    };
    json!({"name": array.name, "lives": lives, "place": array.place})
}

fn class_key(class: Class) -> &'static str {
    match class {
        Class::Control => "control",
        Class::Integer => "integer",
        Class::Multiplier => "multiplier",
        Class::Float => "float",
        Class::Storage => "storage",
        Class::Port => "port",
    }
}

/// Writes an energy in the largest unit of which it is at least one.
fn with_unit(picojoules: f64) -> String {
    for (size, unit) in [(1e9, "mJ"), (1e6, "µJ"), (1e3, "nJ")] {
        if picojoules >= size {
            return format!("{:.1} {unit}", picojoules / size);
        }
    }
    format!("{picojoules:.1} pJ")
}
