//! Writes the elements of an SVG file. All lengths are in pixels.
//!
//! Invariant: text reaches the file only through `escape`, so a user's text is never markup.

use super::data::Position;

/// A little more than the mean width of a character.
const CHARACTER_WIDTH: f64 = 7.2;
/// A text's baseline is so far below its middle.
const BASELINE_OFFSET: f64 = 4.5;

/// Which part of a text is at its position.
#[derive(Clone, Copy)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Circle,
    Square,
    Triangle,
    Diamond,
    InvertedTriangle,
}

#[derive(Clone)]
pub struct Marker {
    pub colour: String,
    pub shape: Shape,
    /// The radius of a circle of about the same area.
    pub radius: f64,
}

#[derive(Clone, Copy)]
pub struct Stroke<'a> {
    pub colour: &'a str,
    pub width: f64,
    /// The lengths of the dashes and the gaps, or `none`.
    pub dashes: &'a str,
}

impl Stroke<'_> {
    pub const fn solid(colour: &str, width: f64) -> Stroke<'_> {
        Stroke {
            colour,
            width,
            dashes: "none",
        }
    }

    fn attributes(self) -> String {
        let Stroke {
            colour,
            width,
            dashes,
        } = self;
        format!(
            r#"fill="none" stroke="{colour}" stroke-width="{width}" stroke-dasharray="{dashes}""#
        )
    }
}

/// The elements so far. A later one covers an earlier one.
#[derive(Default)]
pub struct Canvas {
    elements: Vec<String>,
}

impl Canvas {
    pub fn line(&mut self, corners: &[Position], stroke: Stroke) {
        if corners.len() > 1 {
            let points = list(corners.iter().copied());
            let stroke = stroke.attributes();
            self.elements
                .push(format!(r#"<polyline points="{points}" {stroke}/>"#));
        }
    }

    pub fn ring(&mut self, Position { x, y }: Position, radius: f64, stroke: Stroke) {
        let stroke = stroke.attributes();
        self.elements.push(format!(
            r#"<circle cx="{x:.1}" cy="{y:.1}" r="{radius}" {stroke}/>"#
        ));
    }

    /// A viewer shows `tooltip` when the pointer is over the marker.
    pub fn marker(&mut self, Position { x, y }: Position, marker: &Marker, tooltip: &str) {
        let Marker { colour, radius, .. } = marker;
        let corner = |&[right, down]: &[f64; 2]| Position {
            x: x + right * radius,
            y: y + down * radius,
        };
        let (element, geometry) = match marker.shape.corners() {
            [] => ("circle", format!(r#"cx="{x:.1}" cy="{y:.1}" r="{radius}""#)),
            corners => (
                "polygon",
                format!(r#"points="{}""#, list(corners.iter().map(corner))),
            ),
        };
        let paint = format!(r#"fill="{colour}" stroke="white" stroke-width="0.6""#);
        let title = format!("<title>{}</title>", escape(tooltip));
        self.elements
            .push(format!("<{element} {geometry} {paint}>{title}</{element}>"));
    }

    pub fn text(&mut self, at: Position, anchor: Anchor, text: &str) {
        self.styled_text(at, anchor, text, "");
    }

    pub fn bold_text(&mut self, at: Position, anchor: Anchor, text: &str) {
        self.styled_text(at, anchor, text, r#" font-weight="bold""#);
    }

    /// Draws text that rises to the right at an angle of `degrees`.
    pub fn rising_text(&mut self, at: Position, anchor: Anchor, text: &str, degrees: u32) {
        let turn = format!(r#" transform="rotate(-{degrees} {:.1} {:.1})""#, at.x, at.y);
        self.styled_text(at, anchor, text, &turn);
    }

    fn styled_text(&mut self, at: Position, anchor: Anchor, text: &str, attributes: &str) {
        let anchor = match anchor {
            Anchor::Start => "start",
            Anchor::Middle => "middle",
            Anchor::End => "end",
        };
        let place = format!(r#"x="{:.1}" y="{:.1}""#, at.x, at.y + BASELINE_OFFSET);
        let text = escape(text);
        self.elements.push(format!(
            r#"<text {place} text-anchor="{anchor}"{attributes}>{text}</text>"#
        ));
    }

    /// Returns the contents of the file.
    pub fn finish(self, width: f64, height: f64) -> String {
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width:.0}\" height=\"{height:.0}\" \
             viewBox=\"0 0 {width:.0} {height:.0}\" \
             font-family=\"Helvetica, Arial, sans-serif\" font-size=\"13\">\n\
             <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{}\n</svg>\n",
            self.elements.join("\n")
        )
    }
}

impl Shape {
    /// Returns the corners to the right of and below the centre, in radii. A circle has none.
    fn corners(self) -> &'static [[f64; 2]] {
        match self {
            Shape::Circle => &[],
            Shape::Square => &[[-0.9, -0.9], [0.9, -0.9], [0.9, 0.9], [-0.9, 0.9]],
            Shape::Triangle => &[[0.0, -1.4], [1.25, 0.8], [-1.25, 0.8]],
            Shape::Diamond => &[[0.0, -1.3], [1.2, 0.0], [0.0, 1.3], [-1.2, 0.0]],
            Shape::InvertedTriangle => &[[0.0, 1.4], [1.25, -0.8], [-1.25, -0.8]],
        }
    }
}

/// Estimates the width of a text, which depends on the viewer's fonts.
pub fn text_width(text: &str) -> f64 {
    CHARACTER_WIDTH * text.chars().count() as f64
}

/// Leaves out the middle of a text that has more than `most` characters.
pub fn shorten(text: &str, most: usize) -> String {
    let characters: Vec<char> = text.chars().collect();
    if characters.len() <= most {
        return text.to_owned();
    }
    let kept = (most - 1) / 2;
    let start = &characters[..kept];
    let end = &characters[characters.len() - kept..];
    start.iter().chain(&['…']).chain(end).collect()
}

fn list(positions: impl Iterator<Item = Position>) -> String {
    let pairs = positions.map(|Position { x, y }| format!("{x:.1},{y:.1}"));
    Vec::from_iter(pairs).join(" ")
}

/// Escapes text for XML. The characters that XML forbids become spaces.
fn escape(text: &str) -> String {
    text.replace(
        |c: char| c.is_control() || c == '\u{fffe}' || c == '\u{ffff}',
        " ",
    )
    .replace('&', "&amp;")
    .replace('<', "&lt;")
    .replace('>', "&gt;")
}
