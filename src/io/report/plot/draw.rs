//! Lays a plot out: a frame with the data, its two axes, and the legend to its right.
//!
//! All lengths are in pixels, and y grows downwards.

use std::collections::BTreeMap;

use super::canvas::{Anchor, Canvas, Stroke, shorten, text_width};
use super::data::{Axis, Plot, Point, Position};
use super::pareto;
use super::scale::{Scale, write_number};
use super::styles::{Style, Styles};

// The frame. Its left edge depends on the labels beside it.
const TOP: f64 = 36.0;
const WIDTH: f64 = 520.0;
const HEIGHT: f64 = 340.0;
const BOTTOM: f64 = TOP + HEIGHT;
/// The first and last ticks lie so far inside the frame, so that it cuts no marker.
const INSET: f64 = 18.0;

const ROW_HEIGHT: f64 = 20.0;
const GAP: f64 = 8.0;
const TICK_LENGTH: f64 = 4.0;
/// The width of a line's sample in the legend.
const SAMPLE_WIDTH: f64 = 32.0;
/// Labels that do not fit side by side rise at this angle.
const SLANT_DEGREES: u32 = 45;
/// The width and the height of such a label, as a share of its length.
const SLANT_EXTENT: f64 = std::f64::consts::FRAC_1_SQRT_2;
const MAX_LABEL_CHARACTERS: usize = 40;
const MAX_TITLE_CHARACTERS: usize = 72;

const FRAME: Stroke = Stroke::solid("black", 1.0);
const GRID: Stroke = Stroke::solid("#e4e4e4", 1.0);
const FRONT: Stroke = Stroke::solid("#222222", 1.2);
const LINE_WIDTH: f64 = 1.6;
/// The ring around a point of the front is so much wider than the largest marker.
const RING_MARGIN: f64 = 3.5;

impl Plot {
    /// Returns the contents of an SVG file.
    pub fn svg(&self) -> String {
        let mut drawing = Drawing::new(self);
        drawing.draw_y_axis();
        let axis_bottom = drawing.draw_x_axis();
        drawing.draw_frame();
        if self.has_lines {
            drawing.draw_lines();
        }
        if self.marks_pareto_front {
            drawing.draw_front();
        }
        drawing.draw_markers();
        let legend_corner = drawing.draw_legend();
        let height = axis_bottom.max(legend_corner.y);
        drawing.canvas.finish(legend_corner.x + GAP, height + GAP)
    }
}

struct Drawing<'a> {
    plot: &'a Plot,
    styles: Styles<'a>,
    x: Scale,
    y: Scale,
    /// The left edge of the frame.
    left: f64,
    canvas: Canvas,
}

impl Drawing<'_> {
    fn new(plot: &Plot) -> Drawing<'_> {
        let drawn = || plot.points.iter().filter_map(Point::position);
        let x = scale_for(&plot.x, drawn().map(|it| it.x).collect());
        let y = scale_for(&plot.y, drawn().map(|it| it.y).collect());
        let mut left = ROW_HEIGHT + 3.0 * GAP + widest_label(&y);
        if is_crowded(&x) {
            left = left.max(SLANT_EXTENT * widest_label(&x));
        }
        Drawing {
            plot,
            styles: Styles::new(&plot.factors),
            x,
            y,
            left,
            canvas: Canvas::default(),
        }
    }

    fn pixel_x(&self, value: f64) -> f64 {
        self.left + INSET + (WIDTH - 2.0 * INSET) * self.x.fraction(value)
    }

    fn pixel_y(&self, value: f64) -> f64 {
        BOTTOM - INSET - (HEIGHT - 2.0 * INSET) * self.y.fraction(value)
    }

    fn pixel(&self, position: Position) -> Position {
        at(self.pixel_x(position.x), self.pixel_y(position.y))
    }

    fn draw_y_axis(&mut self) {
        let left = self.left;
        for tick in self.y.ticks.iter().step_by(label_stride(&self.y, HEIGHT)) {
            let y = self.pixel_y(tick.value);
            self.canvas.line(&[at(left, y), at(left + WIDTH, y)], GRID);
            self.canvas
                .line(&[at(left - TICK_LENGTH, y), at(left, y)], FRAME);
            self.canvas
                .text(at(left - GAP, y), Anchor::End, &tick.label);
        }
        let middle = at(GAP + ROW_HEIGHT / 2.0, TOP + HEIGHT / 2.0);
        let title = axis_title(&self.plot.y, &self.y);
        self.canvas.rising_text(middle, Anchor::Middle, &title, 90);
    }

    /// Returns the lower edge of what it has drawn.
    fn draw_x_axis(&mut self) -> f64 {
        let is_slanted = is_crowded(&self.x);
        for tick in self.x.ticks.iter().step_by(label_stride(&self.x, WIDTH)) {
            let x = self.pixel_x(tick.value);
            self.canvas.line(&[at(x, TOP), at(x, BOTTOM)], GRID);
            self.canvas
                .line(&[at(x, BOTTOM), at(x, BOTTOM + TICK_LENGTH)], FRAME);
            let below = at(x, BOTTOM + TICK_LENGTH + ROW_HEIGHT / 2.0);
            if is_slanted {
                self.canvas
                    .rising_text(below, Anchor::End, &tick.label, SLANT_DEGREES);
            } else {
                self.canvas.text(below, Anchor::Middle, &tick.label);
            }
        }
        let mut title_y = BOTTOM + 2.0 * ROW_HEIGHT;
        if is_slanted {
            title_y += SLANT_EXTENT * widest_label(&self.x) - GAP;
        }
        let title = axis_title(&self.plot.x, &self.x);
        self.canvas
            .text(at(self.left + WIDTH / 2.0, title_y), Anchor::Middle, &title);
        title_y + ROW_HEIGHT / 2.0
    }

    /// Draws the frame, and the plot's title above it.
    fn draw_frame(&mut self) {
        let left = self.left;
        let right = left + WIDTH;
        let corners = [
            at(left, TOP),
            at(right, TOP),
            at(right, BOTTOM),
            at(left, BOTTOM),
            at(left, TOP),
        ];
        self.canvas.line(&corners, FRAME);
        let title = shorten(&self.plot.title, MAX_TITLE_CHARACTERS);
        self.canvas
            .bold_text(at(left + WIDTH / 2.0, TOP / 2.0), Anchor::Middle, &title);
    }

    fn draw_lines(&mut self) {
        let mut lines: BTreeMap<&[usize], Vec<&Point>> = BTreeMap::new();
        for point in &self.plot.points {
            lines.entry(&point.levels).or_default().push(point);
        }
        for (levels, mut points) in lines {
            let x_of = |point: &Point| point.x.unwrap_or(f64::INFINITY);
            points.sort_by(|a, b| x_of(a).total_cmp(&x_of(b)));
            let style = self.styles.of(levels);
            for unbroken in points.split(|point| point.position().is_none()) {
                let positions = unbroken.iter().filter_map(|point| point.position());
                let corners: Vec<Position> = positions.map(|it| self.pixel(it)).collect();
                self.canvas.line(&corners, stroke_of(&style));
            }
        }
    }

    /// Rings the points of the front, and joins them by steps: nothing between them was measured.
    fn draw_front(&mut self) {
        let positions = self.plot.points.iter().filter_map(Point::position);
        let mut corners: Vec<Position> = Vec::new();
        for position in pareto::front(positions.collect()) {
            let centre = self.pixel(position);
            if let Some(previous) = corners.last() {
                corners.push(at(centre.x, previous.y));
            }
            corners.push(centre);
            let radius = self.styles.largest_radius() + RING_MARGIN;
            self.canvas.ring(centre, radius, FRONT);
        }
        self.canvas.line(&corners, FRONT);
    }

    /// Draws the larger markers first, so that they hide none of the smaller ones.
    fn draw_markers(&mut self) {
        let styled = |point: &'_ Point| {
            let marker = self.styles.of(&point.levels).marker;
            let position = point.position()?;
            Some((marker, self.pixel(position), self.tooltip(point, position)))
        };
        let mut markers: Vec<_> = self.plot.points.iter().filter_map(styled).collect();
        markers.sort_by(|(a, ..), (b, ..)| b.radius.total_cmp(&a.radius));
        for (marker, centre, tooltip) in markers {
            self.canvas.marker(centre, &marker, &tooltip);
        }
    }

    fn tooltip(&self, point: &Point, position: Position) -> String {
        let mut facts = Vec::new();
        for (factor, &level) in self.plot.factors.iter().zip(&point.levels) {
            facts.push(format!(
                "{} = {}",
                factor.name,
                label(&factor.levels[level])
            ));
        }
        for (axis, value) in [(&self.plot.x, position.x), (&self.plot.y, position.y)] {
            let category = axis.categories.get(value as usize);
            let value = category.map_or_else(|| write_number(value), |it| label(it));
            facts.push(format!("{} = {value}", axis.title));
        }
        facts.join("; ")
    }

    /// Returns the lower right corner of what it has drawn.
    fn draw_legend(&mut self) -> Position {
        let left = self.left + WIDTH + 2.0 * GAP;
        let text_left = left + SAMPLE_WIDTH + GAP;
        let sample = |y: f64| [at(left, y), at(left + SAMPLE_WIDTH, y)];
        let centre = |y: f64| at(left + SAMPLE_WIDTH / 2.0, y);
        let mut right = left + GAP;
        let mut y = TOP + GAP;
        for key in self.styles.keys() {
            let heading = shorten(&key.heading, MAX_TITLE_CHARACTERS);
            self.canvas.bold_text(at(left, y), Anchor::Start, &heading);
            right = right.max(left + text_width(&heading) + GAP);
            for (style, text) in key.entries {
                y += ROW_HEIGHT;
                let text = label(&text);
                if self.plot.has_lines {
                    self.canvas.line(&sample(y), stroke_of(&style));
                }
                self.canvas.marker(centre(y), &style.marker, &text);
                self.canvas.text(at(text_left, y), Anchor::Start, &text);
                right = right.max(text_left + text_width(&text));
            }
            y += ROW_HEIGHT + GAP;
        }
        if self.plot.marks_pareto_front {
            let text = "Pareto front";
            self.canvas.line(&sample(y), FRONT);
            self.canvas.ring(centre(y), 2.0 * RING_MARGIN, FRONT);
            self.canvas.text(at(text_left, y), Anchor::Start, text);
            right = right.max(text_left + text_width(text));
        }
        at(right, y + GAP)
    }
}

fn at(x: f64, y: f64) -> Position {
    Position { x, y }
}

fn label(text: &str) -> String {
    shorten(text, MAX_LABEL_CHARACTERS)
}

fn stroke_of(style: &Style) -> Stroke<'_> {
    Stroke {
        colour: &style.marker.colour,
        width: LINE_WIDTH,
        dashes: style.dashes,
    }
}

fn scale_for(axis: &Axis, values: Vec<f64>) -> Scale {
    if axis.categories.is_empty() {
        return Scale::of_numbers(values);
    }
    let labels: Vec<String> = axis.categories.iter().map(|it| label(it)).collect();
    Scale::of_categories(&labels)
}

fn axis_title(axis: &Axis, scale: &Scale) -> String {
    let title = shorten(&axis.title, MAX_TITLE_CHARACTERS);
    if scale.is_logarithmic {
        format!("{title}, log scale")
    } else {
        title
    }
}

fn widest_label(scale: &Scale) -> f64 {
    let widths = scale.ticks.iter().map(|tick| text_width(&tick.label));
    widths.fold(0.0, f64::max)
}

/// Returns whether the labels of a horizontal axis would touch, or reach far beyond the frame.
fn is_crowded(scale: &Scale) -> bool {
    let step = (WIDTH - 2.0 * INSET) / (scale.ticks.len() - 1).max(1) as f64;
    widest_label(scale) + GAP > step.min(WIDTH / 4.0)
}

/// Returns every how many ticks a label can stand on an axis of this length.
fn label_stride(scale: &Scale, length: f64) -> usize {
    scale.ticks.len().div_ceil((length / ROW_HEIGHT) as usize)
}
