//! What a plot shows, as plain data.

use std::path::Path;

pub struct Plot {
    pub title: String,
    pub x: Axis,
    pub y: Axis,
    /// What tells the points apart besides their coordinates. The legend explains these.
    pub factors: Vec<Factor>,
    pub points: Vec<Point>,
    /// Whether lines join the points that agree in all factors, from left to right.
    pub has_lines: bool,
    pub marks_pareto_front: bool,
}

#[derive(Clone)]
pub struct Axis {
    /// The quantity, with its unit.
    pub title: String,
    /// The labels at the coordinates 0, 1, 2 and so on. An axis of numbers has none.
    pub categories: Vec<String>,
}

/// A variable that has a few values, which are called its *levels*.
pub struct Factor {
    pub name: String,
    pub levels: Vec<String>,
}

/// A point that lacks a coordinate is not drawn, and leaves a gap in its line. [`can_show`] must
/// hold for the coordinates that it has.
pub struct Point {
    pub x: Option<f64>,
    pub y: Option<f64>,
    /// For each factor, the position of this point's level.
    pub levels: Vec<usize>,
}

/// A place in the plane: in the units of the axes, or in pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Position {
    pub x: f64,
    pub y: f64,
}

/// Returns whether a number is moderate enough for an axis to reach it without overflow.
pub fn can_show(value: f64) -> bool {
    value == 0.0 || (1e-100..=1e100).contains(&value.abs())
}

impl Plot {
    /// Returns whether `path` has the extension of an SVG file.
    pub fn suits(path: &Path) -> bool {
        path.extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case("svg"))
    }

    pub fn is_empty(&self) -> bool {
        self.points.iter().all(|point| point.position().is_none())
    }
}

impl Axis {
    pub fn numeric(title: String) -> Axis {
        Axis {
            title,
            categories: Vec::new(),
        }
    }
}

impl Point {
    pub(super) fn position(&self) -> Option<Position> {
        Some(Position {
            x: self.x?,
            y: self.y?,
        })
    }
}
