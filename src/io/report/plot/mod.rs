//! Draws a scatter plot or a line chart as SVG.
//!
//! | module | job |
//! | --- | --- |
//! | `data` | says what a plot shows |
//! | `scale` | chooses the range and the ticks of an axis |
//! | `pareto` | finds the Pareto front |
//! | `canvas` | writes the elements of SVG, and escapes their text |
//! | `styles` | gives each point its colour, shape and size, and lists those for the legend |
//! | `draw` | lays the figure out |
//!
//! Invariant: the same plot gives the same bytes on every machine. The crate `plotters` could not
//! promise that, because its logarithmic axes use the system's logarithm.

mod canvas;
mod data;
mod draw;
mod pareto;
mod scale;
mod styles;

pub use data::{Axis, Factor, Plot, Point, can_show};
