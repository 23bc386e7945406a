//! Gives each point its colour, shape and size, and lists those for the legend.
//!
//! Of three factors, the first is shown by colour, the second by shape and the third by size. So
//! the legend has an entry for each level, and not for each combination of levels. Factors that are
//! left over, or have too many levels, share the colours: each of their combinations gets one.

use super::canvas::{Marker, Shape};
use super::data::Factor;

/// Okabe and Ito's palette, which readers with any colour vision can tell apart.
const PALETTE: [&str; 7] = [
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000",
];
/// Where the palette is too small, colours are taken from a gradient through these.
const GRADIENT: [[usize; 3]; 4] = [[70, 10, 90], [45, 110, 145], [50, 180, 120], [230, 200, 30]];
const SHAPES: [Shape; 5] = [
    Shape::Circle,
    Shape::Square,
    Shape::Triangle,
    Shape::Diamond,
    Shape::InvertedTriangle,
];
/// The pattern of the line that goes with each shape.
const DASHES: [&str; SHAPES.len()] = ["none", "7 3", "2 3", "7 3 2 3", "12 4"];
const RADII: [f64; 4] = [3.0, 4.5, 6.0, 7.5];
const USUAL_RADIUS: f64 = 4.0;
/// The colour in which the legend shows shapes and sizes.
const NEUTRAL: &str = "#666666";
/// Of more colours than this, the legend shows an evenly spaced sample.
const MAX_COLOURS_LISTED: usize = 24;

pub struct Style {
    pub marker: Marker,
    pub dashes: &'static str,
}

/// One part of the legend.
pub struct Key {
    pub heading: String,
    pub entries: Vec<(Style, String)>,
}

pub struct Styles<'a> {
    factors: &'a [Factor],
    /// So many of the first factors share the colours.
    coloured: usize,
    /// The positions of the factors that shape and size show.
    shaped: Option<usize>,
    sized: Option<usize>,
}

impl Styles<'_> {
    pub fn new(factors: &[Factor]) -> Styles<'_> {
        let mut coloured = factors.len();
        let mut take_last = |must_remain: usize, most_levels: usize| {
            if coloured <= must_remain || factors[coloured - 1].levels.len() > most_levels {
                return None;
            }
            coloured -= 1;
            Some(coloured)
        };
        let sized = take_last(2, RADII.len());
        let shaped = take_last(1, SHAPES.len());
        Styles {
            factors,
            coloured,
            shaped,
            sized,
        }
    }

    /// Returns the style of a point that has these levels.
    pub fn of(&self, levels: &[usize]) -> Style {
        let mut combination = 0;
        for (factor, level) in self.factors[..self.coloured].iter().zip(levels) {
            combination = combination * factor.levels.len() + level;
        }
        let shape = self.shaped.map_or(0, |factor| levels[factor]);
        let radius = self
            .sized
            .map_or(USUAL_RADIUS, |factor| RADII[levels[factor]]);
        style(&self.colour(combination), shape, radius)
    }

    pub fn largest_radius(&self) -> f64 {
        let largest = |factor: usize| RADII[self.factors[factor].levels.len() - 1];
        self.sized.map_or(USUAL_RADIUS, largest)
    }

    pub fn keys(&self) -> Vec<Key> {
        let mut keys = Vec::new();
        if self.coloured > 0 {
            keys.push(self.colour_key());
        }
        if let Some(factor) = self.shaped {
            keys.push(self.key(factor, |level| style(NEUTRAL, level, USUAL_RADIUS)));
        }
        if let Some(factor) = self.sized {
            keys.push(self.key(factor, |level| style(NEUTRAL, 0, RADII[level])));
        }
        keys
    }

    fn key(&self, factor: usize, style_of: impl Fn(usize) -> Style) -> Key {
        let Factor { name, levels } = &self.factors[factor];
        let styles = (0..levels.len()).map(style_of);
        Key {
            heading: name.clone(),
            entries: styles.zip(levels.iter().cloned()).collect(),
        }
    }

    fn colour_key(&self) -> Key {
        let factors = &self.factors[..self.coloured];
        let entry = |combination: usize| {
            let mut labels = Vec::new();
            let mut rest = combination;
            for factor in factors.iter().rev() {
                labels.insert(0, factor.levels[rest % factor.levels.len()].as_str());
                rest /= factor.levels.len();
            }
            let style = style(&self.colour(combination), 0, USUAL_RADIUS);
            (style, labels.join(", "))
        };
        let count = self.colour_count();
        let listed = (0..count).step_by(count.div_ceil(MAX_COLOURS_LISTED));
        let names: Vec<&str> = factors.iter().map(|it| it.name.as_str()).collect();
        Key {
            heading: names.join(", "),
            entries: listed.map(entry).collect(),
        }
    }

    fn colour_count(&self) -> usize {
        let factors = &self.factors[..self.coloured];
        factors.iter().map(|factor| factor.levels.len()).product()
    }

    fn colour(&self, combination: usize) -> String {
        let count = self.colour_count();
        if count <= PALETTE.len() {
            return PALETTE[combination].to_owned();
        }
        // The gradient is `count` steps long between each two of its colours.
        let steps = combination * (GRADIENT.len() - 1);
        let from = GRADIENT[steps / count];
        let to = GRADIENT[steps / count + 1];
        let along = steps % count;
        let mix = |channel: usize| (from[channel] * (count - along) + to[channel] * along) / count;
        format!("#{:02x}{:02x}{:02x}", mix(0), mix(1), mix(2))
    }
}

fn style(colour: &str, shape: usize, radius: f64) -> Style {
    let marker = Marker {
        colour: colour.to_owned(),
        shape: SHAPES[shape],
        radius,
    };
    Style {
        marker,
        dashes: DASHES[shape],
    }
}
