//! Estimates what a fabric and a run on it cost. `docs/cost.md` gives the model.
//!
//! | module | job |
//! | --- | --- |
//! | `inventory` | counts the hardware that a fabric has, and that a program uses |
//! | `area` | turns an inventory into an area |
//! | `energy` | turns the events of a run into energy |
//!
//! Invariant: the estimates use only arithmetic and square roots, which IEEE 754 defines exactly.
//! So they are the same on every machine.

mod area;
mod energy;
mod inventory;

pub use area::{AreaEstimate, AreaPart};
pub use energy::{EnergyEstimate, EnergyPart};
pub use inventory::sites_in_use;
