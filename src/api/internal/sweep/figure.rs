//! Chooses the two columns that a sweep's plot shows, and turns its rows into points.

use super::grid::{Axis, Grid, Setting, bad_sweep};
use super::runner::Row;
use super::table::{AREA, COLUMNS, Column, ENERGY, column_name, header};
use crate::base::source::{Diagnostic, nearest};
use crate::io::report::plot::{self, Factor, Plot, Point};
use crate::machine::fabric::{parse_whole_number, unit_of_key};

/// What the user has asked of the plot.
pub struct FigureRequest<'a> {
    pub x: Option<&'a str>,
    pub y: Option<&'a str>,
    pub marks_pareto_front: bool,
    /// Whether the rows will have their energy.
    pub has_energy: bool,
}

/// A plot whose columns are known to exist and to suit it.
pub struct Figure<'a> {
    grid: &'a Grid,
    x: Coordinate,
    y: Coordinate,
    marks_pareto_front: bool,
}

/// Where one coordinate of each point comes from.
struct Coordinate {
    source: Source,
    axis: plot::Axis,
}

enum Source {
    /// The grid's axis at `index`, with the coordinate of each of its values.
    Setting {
        index: usize,
        coordinates: Vec<f64>,
    },
    Measured(&'static Column),
}

impl<'a> Figure<'a> {
    pub fn new(grid: &'a Grid, request: &FigureRequest) -> Result<Figure<'a>, Diagnostic> {
        let y_name = request.y.unwrap_or("cycles");
        let x_name = request
            .x
            .map_or_else(|| default_x(grid, request), str::to_owned);
        Ok(Figure {
            grid,
            x: Coordinate::named(&x_name, grid, request)?,
            y: Coordinate::named(y_name, grid, request)?,
            marks_pareto_front: request.marks_pareto_front,
        })
    }

    /// The settings that vary and are on neither axis go into the legend.
    pub fn plot(&self, rows: &[Row], title: String) -> Plot {
        let axes = &self.grid.axes;
        let is_shown = |index| [self.x.setting(), self.y.setting()].contains(&Some(index));
        let in_legend: Vec<usize> = (0..axes.len())
            .filter(|&index| axes[index].values.len() > 1 && !is_shown(index))
            .collect();
        let factor = |&index: &usize| Factor {
            name: setting_title(self.grid, &axes[index]),
            levels: axes[index].values.clone(),
        };
        let point = |row: &Row| {
            let positions = self.grid.positions(row.point);
            // A row with a warning has not measured the count at which it would be drawn.
            let is_sound = row.counters.is_some() && row.code.is_empty();
            Point {
                x: self.x.of(row, &positions),
                y: self.y.of(row, &positions).filter(|_| is_sound),
                levels: in_legend.iter().map(|&index| positions[index]).collect(),
            }
        };
        Plot {
            title,
            x: self.x.axis.clone(),
            y: self.y.axis.clone(),
            factors: in_legend.iter().map(factor).collect(),
            points: rows.iter().map(point).collect(),
            has_lines: self.x.setting().is_some(),
            marks_pareto_front: self.marks_pareto_front,
        }
    }
}

fn default_x(grid: &Grid, request: &FigureRequest) -> String {
    if request.marks_pareto_front {
        return AREA.to_owned();
    }
    match grid.axes.iter().max_by_key(|axis| axis.values.len()) {
        Some(axis) => column_name(grid, axis),
        None => "point".to_owned(),
    }
}

impl Coordinate {
    fn named(name: &str, grid: &Grid, request: &FigureRequest) -> Result<Coordinate, Diagnostic> {
        let has_name = |axis: &Axis| column_name(grid, axis) == name;
        if let Some(index) = grid.axes.iter().position(has_name) {
            let coordinate = Coordinate::of_setting(grid, index);
            if request.marks_pareto_front && !coordinate.axis.categories.is_empty() {
                let message = format!("a Pareto front needs quantities, which `{name}` is not");
                return Err(bad_sweep(message, "try `--x area_kge --y cycles`"));
            }
            return Ok(coordinate);
        }
        let Some(column) = COLUMNS.iter().find(|column| column.name == name) else {
            return Err(unknown_column(name, grid));
        };
        let Some(title) = column.title else {
            let message = format!("the column `{name}` holds text, which cannot be plotted");
            return Err(bad_sweep(
                message,
                "choose a setting, or a column of numbers",
            ));
        };
        if name == ENERGY && !request.has_energy {
            let message = format!("`--no-energy` leaves the column `{name}` empty");
            return Err(bad_sweep(
                message,
                "leave the flag out, or plot another column",
            ));
        }
        Ok(Coordinate {
            source: Source::Measured(column),
            axis: plot::Axis::numeric(title.to_owned()),
        })
    }

    /// A setting whose values are not all quantities has them as categories, at equal steps.
    fn of_setting(grid: &Grid, index: usize) -> Coordinate {
        let setting = &grid.axes[index];
        let mut axis = plot::Axis::numeric(setting_title(grid, setting));
        let coordinates = quantities(setting).unwrap_or_else(|| {
            axis.categories.clone_from(&setting.values);
            (0..setting.values.len()).map(|it| it as f64).collect()
        });
        let source = Source::Setting { index, coordinates };
        Coordinate { source, axis }
    }

    /// Returns the index of the grid's axis that it comes from, if there is one.
    fn setting(&self) -> Option<usize> {
        match self.source {
            Source::Setting { index, .. } => Some(index),
            Source::Measured(_) => None,
        }
    }

    fn of(&self, row: &Row, positions: &[usize]) -> Option<f64> {
        match &self.source {
            Source::Setting { index, coordinates } => Some(coordinates[positions[*index]]),
            Source::Measured(column) => {
                (column.cell)(row).as_f64().filter(|&it| plot::can_show(it))
            }
        }
    }
}

/// Returns the values of a setting as numbers, if they all are amounts of something.
fn quantities(axis: &Axis) -> Option<Vec<f64>> {
    if matches!(
        axis.setting,
        Setting::Fabric | Setting::Level | Setting::Seed
    ) {
        return None;
    }
    let quantity = |text: &String| {
        let whole = parse_whole_number(text).map(|number| number as f64);
        whole.or(text.parse().ok()).filter(|&it| plot::can_show(it))
    };
    axis.values.iter().map(quantity).collect()
}

fn setting_title(grid: &Grid, axis: &Axis) -> String {
    let name = column_name(grid, axis);
    match unit_of_key(&name).filter(|_| axis.setting == Setting::Key) {
        Some(unit) => format!("{name} ({unit})"),
        None => name,
    }
}

fn unknown_column(name: &str, grid: &Grid) -> Diagnostic {
    let names = header(grid);
    let names = || names.iter().map(String::as_str);
    let with_unit = names().find(|column| column.split('_').next() == Some(name));
    let help = match with_unit.or_else(|| nearest(name, names())) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!("its columns are `{}`", Vec::from_iter(names()).join("`, `")),
    };
    bad_sweep(format!("this sweep has no column `{name}`"), &help)
}
