//! Draws a line chart as SVG. The ticks of the x axis are evenly spaced, whatever their labels, and
//! the y axis starts at 0.
//!
//! All lengths are in pixels. The `let _` before each `write!` drops an error that a `String` never
//! gives.

use std::fmt::Write;
use std::path::Path;

pub struct Plot {
    pub title: String,
    pub x_label: String,
    pub y_label: String,
    /// The labels along the x axis.
    pub ticks: Vec<String>,
    pub series: Vec<Series>,
}

/// One line of a plot.
pub struct Series {
    /// The name in the legend. A series with an empty name has no entry there.
    pub name: String,
    /// One value for each tick. `None` leaves a gap.
    pub values: Vec<Option<f64>>,
}

/// Okabe and Ito's palette, which readers with any colour vision can tell apart.
const COLOURS: [&str; 7] = [
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000",
];
/// Once the colours have run out, they are used again with the next of these patterns.
const DASHES: [&str; 3] = ["none", "6 3", "2 3"];

// The rectangle in which the data is drawn.
const LEFT: f64 = 100.0;
const TOP: f64 = 44.0;
const WIDTH: f64 = 520.0;
const HEIGHT: f64 = 320.0;
const RIGHT: f64 = LEFT + WIDTH;
const BOTTOM: f64 = TOP + HEIGHT;

const BOTTOM_MARGIN: f64 = 56.0;
/// The width of the legend, without its text.
const LEGEND_MARGIN: f64 = 60.0;
const LEGEND_ROW_HEIGHT: f64 = 20.0;
/// About how wide a character is.
const CHARACTER_WIDTH: f64 = 7.0;
/// A label's baseline is so far below the height that it marks.
const BASELINE_OFFSET: f64 = 4.0;
const MAX_TICK_LABELS: usize = 12;
const MAX_GRID_STEPS: f64 = 5.0;

impl Plot {
    /// Returns whether `path` has the extension of an SVG file.
    pub fn suits(path: &Path) -> bool {
        path.extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case("svg"))
    }

    /// Returns the contents of an SVG file.
    pub fn svg(&self) -> String {
        let mut canvas = Canvas {
            axes: Axes::fitting(self),
            shapes: String::new(),
            labels: String::new(),
        };
        canvas.draw_titles(self);
        canvas.draw_grid();
        canvas.draw_ticks(&self.ticks);
        for (number, series) in self.series.iter().enumerate() {
            canvas.draw_series(number, series);
        }
        self.header() + &canvas.shapes + &canvas.labels + "</svg>\n"
    }

    /// Returns the start of the file, with a size that leaves space for the legend.
    fn header(&self) -> String {
        let name_lengths = self.series.iter().map(|series| series.name.chars().count());
        let longest_name = name_lengths.max().unwrap_or(0);
        let width = RIGHT + LEGEND_MARGIN + CHARACTER_WIDTH * longest_name as f64;
        let legend_bottom = TOP + LEGEND_ROW_HEIGHT * (self.series.len() + 1) as f64;
        let height = legend_bottom.max(BOTTOM + BOTTOM_MARGIN);
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             font-family=\"sans-serif\" font-size=\"12\">\n\
             <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n"
        )
    }
}

/// Converts ticks and values to pixels.
struct Axes {
    ticks: usize,
    /// The difference in value between two grid lines.
    grid_step: f64,
    /// The number of such steps on the y axis.
    grid_steps: f64,
}

impl Axes {
    fn fitting(plot: &Plot) -> Axes {
        let values = plot.series.iter().flat_map(|series| &series.values);
        let largest = values.flatten().copied().fold(1.0, f64::max);
        let grid_step = grid_step(largest);
        Axes {
            ticks: plot.ticks.len(),
            grid_step,
            grid_steps: (largest / grid_step).ceil(),
        }
    }

    fn x(&self, tick: usize) -> f64 {
        LEFT + WIDTH * (tick as f64 + 0.5) / self.ticks as f64
    }

    fn y(&self, value: f64) -> f64 {
        BOTTOM - HEIGHT * value / (self.grid_steps * self.grid_step)
    }
}

/// Returns the first of 1, 2, 5, 10, 20… with which [`MAX_GRID_STEPS`] steps reach `largest`.
fn grid_step(largest: f64) -> f64 {
    /// So many powers of ten cover any count that fits in a `u64`.
    const POWERS: usize = 20;
    let powers = std::iter::successors(Some(1.0), |power| Some(power * 10.0)).take(POWERS);
    let mut steps = powers.flat_map(|power| [power, 2.0 * power, 5.0 * power]);
    let step = steps.find(|step| MAX_GRID_STEPS * step >= largest);
    step.unwrap_or(largest)
}

/// The elements that have been drawn so far. The labels are kept apart, so that they end up on top.
struct Canvas {
    axes: Axes,
    shapes: String,
    labels: String,
}

impl Canvas {
    fn draw_titles(&mut self, plot: &Plot) {
        let centre = LEFT + WIDTH / 2.0;
        self.draw_label(centre, TOP - 20.0, "middle", &plot.title);
        self.draw_label(centre, BOTTOM + 42.0, "middle", &plot.x_label);
        self.draw_label(LEFT - 8.0, TOP - 16.0, "end", &plot.y_label);
    }

    fn draw_grid(&mut self) {
        for line in 0..=self.axes.grid_steps as u32 {
            let value = f64::from(line) * self.axes.grid_step;
            let y = self.axes.y(value);
            let _ = writeln!(
                self.shapes,
                "<path d=\"M{LEFT} {y:.1}h{WIDTH}\" stroke=\"#ddd\"/>"
            );
            self.draw_label(LEFT - 8.0, y + BASELINE_OFFSET, "end", &value.to_string());
        }
    }

    fn draw_ticks(&mut self, ticks: &[String]) {
        let stride = ticks.len().div_ceil(MAX_TICK_LABELS).max(1);
        for (tick, text) in ticks.iter().enumerate().step_by(stride) {
            self.draw_label(self.axes.x(tick), BOTTOM + 20.0, "middle", text);
        }
    }

    /// Draws a series' points, the line through them, and its entry in the legend.
    fn draw_series(&mut self, number: usize, series: &Series) {
        let colour = COLOURS[number % COLOURS.len()];
        let dashes = DASHES[number / COLOURS.len() % DASHES.len()];
        let mut path = String::new();
        // In an SVG path, `M` moves to a point and `L` draws a line to it.
        let mut command = 'M';
        for (tick, &value) in series.values.iter().enumerate() {
            let Some(value) = value else {
                command = 'M';
                continue;
            };
            let x = self.axes.x(tick);
            let y = self.axes.y(value);
            let _ = write!(path, "{command}{x:.1} {y:.1}");
            let _ = writeln!(
                self.shapes,
                "<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"3.5\" fill=\"{colour}\"/>"
            );
            command = 'L';
        }
        if !series.name.is_empty() {
            // The legend's sample of the line is a further piece of the same path.
            let y = TOP + LEGEND_ROW_HEIGHT * number as f64;
            let _ = write!(path, "M{} {y}h24", RIGHT + 14.0);
            self.draw_label(RIGHT + 44.0, y + BASELINE_OFFSET, "start", &series.name);
        }
        let _ = writeln!(
            self.shapes,
            "<path d=\"{path}\" fill=\"none\" stroke=\"{colour}\" stroke-width=\"2\" \
             stroke-dasharray=\"{dashes}\"/>"
        );
    }

    /// `anchor` says which part of the text is at `x`: its `start`, `middle` or `end`.
    fn draw_label(&mut self, x: f64, y: f64, anchor: &str, text: &str) {
        let text = escape(text);
        let _ = writeln!(
            self.labels,
            "<text x=\"{x:.1}\" y=\"{y:.1}\" text-anchor=\"{anchor}\">{text}</text>"
        );
    }
}

/// Escapes text for XML. Control characters become spaces, because XML forbids most of them.
fn escape(text: &str) -> String {
    text.replace(char::is_control, " ")
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
}
