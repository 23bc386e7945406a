//! Draws lines over evenly spaced settings, as SVG.

use std::fmt::Write;
use std::path::Path;

pub struct Plot {
    pub title: String,
    pub x_label: String,
    pub y_label: String,
    pub ticks: Vec<String>,
    pub series: Vec<Series>,
}

pub struct Series {
    pub name: String,
    /// One for each tick. `None` leaves a gap.
    pub values: Vec<Option<f64>>,
}

/// Okabe and Ito's palette, which readers with any colour vision can tell apart.
const COLOURS: [&str; 7] = [
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000",
];
const DASHES: [&str; 3] = ["none", "6 3", "2 3"];
const LEFT: f64 = 100.0;
const TOP: f64 = 44.0;
const WIDTH: f64 = 520.0;
const HEIGHT: f64 = 320.0;
const MOST_TICK_LABELS: usize = 12;

fn escaped(text: &str) -> String {
    let text: String = text
        .chars()
        .map(|letter| if letter.is_control() { ' ' } else { letter })
        .collect();
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
}

/// The least of 1, 2, 5, 10, 20… with which five steps reach `most`.
fn grid_step(most: f64) -> f64 {
    let steps = std::iter::successors(Some(1.0), |power| Some(power * 10.0))
        .flat_map(|power| [power, 2.0 * power, 5.0 * power]);
    steps
        .take(60)
        .find(|step| 5.0 * step >= most)
        .unwrap_or(most)
}

impl Plot {
    /// Whether a file of this name is taken for SVG.
    pub fn suits(path: &Path) -> bool {
        path.extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case("svg"))
    }

    pub fn svg(&self) -> String {
        let most = self
            .series
            .iter()
            .flat_map(|series| series.values.iter().flatten())
            .fold(1.0, |most: f64, &value| most.max(value));
        let (step, bottom) = (grid_step(most), TOP + HEIGHT);
        let lines = (most / step).ceil();
        let x = |at: usize| LEFT + WIDTH * (at as f64 + 0.5) / self.ticks.len() as f64;
        let y = |value: f64| bottom - HEIGHT * value / (lines * step);
        let legend = self
            .series
            .iter()
            .map(|series| series.name.chars().count())
            .max()
            .unwrap_or(0) as f64;
        let (width, height) = (
            LEFT + WIDTH + 60.0 + 7.0 * legend,
            (bottom + 56.0).max(TOP + 20.0 * (self.series.len() + 1) as f64),
        );

        let mut svg = format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" font-family=\"sans-serif\" font-size=\"12\">\n<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n"
        );
        let mut labels = vec![
            (LEFT + WIDTH / 2.0, 24.0, "middle", self.title.clone()),
            (
                LEFT + WIDTH / 2.0,
                bottom + 42.0,
                "middle",
                self.x_label.clone(),
            ),
            (LEFT - 8.0, TOP - 16.0, "end", self.y_label.clone()),
        ];
        for value in (0..=lines as u32).map(|line| f64::from(line) * step) {
            let _ = writeln!(
                svg,
                "<path d=\"M{LEFT} {:.1}h{WIDTH}\" stroke=\"#ddd\"/>",
                y(value)
            );
            labels.push((LEFT - 8.0, y(value) + 4.0, "end", value.to_string()));
        }
        let ticks = self
            .ticks
            .iter()
            .enumerate()
            .step_by(self.ticks.len().div_ceil(MOST_TICK_LABELS).max(1));
        labels.extend(ticks.map(|(at, tick)| (x(at), bottom + 20.0, "middle", tick.clone())));
        for (number, series) in self.series.iter().enumerate() {
            let (colour, dashes) = (
                COLOURS[number % COLOURS.len()],
                DASHES[number / COLOURS.len() % DASHES.len()],
            );
            let (mut path, mut is_drawing) = (String::new(), false);
            for (at, value) in series.values.iter().enumerate() {
                if let &Some(value) = value {
                    let _ = write!(
                        path,
                        "{}{:.1} {:.1}",
                        if is_drawing { 'L' } else { 'M' },
                        x(at),
                        y(value)
                    );
                    let _ = writeln!(
                        svg,
                        "<circle cx=\"{:.1}\" cy=\"{:.1}\" r=\"3.5\" fill=\"{colour}\"/>",
                        x(at),
                        y(value)
                    );
                }
                is_drawing = value.is_some();
            }
            if !series.name.is_empty() {
                let row = TOP + 20.0 * number as f64;
                let _ = write!(path, "M{} {row}h24", LEFT + WIDTH + 14.0);
                labels.push((LEFT + WIDTH + 44.0, row + 4.0, "start", series.name.clone()));
            }
            let _ = writeln!(
                svg,
                "<path d=\"{path}\" fill=\"none\" stroke=\"{colour}\" stroke-width=\"2\" stroke-dasharray=\"{dashes}\"/>"
            );
        }
        for (x, y, anchor, text) in labels {
            let _ = writeln!(
                svg,
                "<text x=\"{x:.1}\" y=\"{y:.1}\" text-anchor=\"{anchor}\">{}</text>",
                escaped(&text)
            );
        }
        svg + "</svg>\n"
    }
}
