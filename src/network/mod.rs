//! A packet network, simulated flit by flit, with buffers, credits and arbitration. It knows nothing of dataflow.
//!
//! Invariant: under [`Settings`] that are accepted, every packet arrives, once and whole. `routes` gives the reason,
//! and the tests overload every topology under every switching method. The same settings and the same calls give the
//! same cycles on every machine.

mod allocate;
mod audit;
mod edge_list;
mod machines;
mod random;
mod routes;
mod saved;
mod settings;
mod simulator;
mod state;
#[cfg(test)]
mod tests;
mod topology;
mod traverse;
mod up_down;
mod wiring;

pub use machines::link_rate;
pub use saved::Saved;
pub use settings::{Router, Routing, Settings, Switching};
pub use simulator::{LinkUse, Network, Usage};
pub use topology::Topology;

/// The entry of `table` with this name, in any case, or words that offer the nearest.
fn look_up<T: Copy>(what: &str, name: &str, table: &[(&str, T)]) -> Result<T, String> {
    let wanted = name.trim().to_lowercase().replace(['_', ' '], "-");
    if let Some(&(_, found)) = table.iter().find(|(known, _)| *known == wanted) {
        return Ok(found);
    }
    let names = || table.iter().map(|&(known, _)| known);
    let nearest = names().map(|known| (strsim::damerau_levenshtein(known, &wanted), known)).min();
    let hint = match nearest.filter(|&(distance, _)| distance <= wanted.len().div_ceil(3)) {
        Some((_, known)) => format!("did you mean `{known}`?"),
        None => format!("choose from {}", names().collect::<Vec<_>>().join(", ")),
    };
    Err(format!("there is no {what} `{name}`; {hint}"))
}
