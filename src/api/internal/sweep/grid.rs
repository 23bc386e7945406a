//! The grid of a sweep: every combination of the values of some settings.

use crate::api::configuration::cluster_options;
use crate::api::error::Error;
use crate::base::source::{Diagnostic, Sources};
use crate::machine::fabric::Fabric;

const MAX_POINTS: usize = 1_000_000;

/// What an axis varies.
#[derive(Clone, Copy, PartialEq)]
pub enum Setting {
    Fabric,
    /// A scalar constant of the program.
    Constant,
    /// A macro of a C program.
    Macro,
    /// An argument of the entry function.
    Argument,
    /// A key of the fabric.
    Key,
    /// A choice that makes a cluster, such as its nodes or its link.
    Cluster,
    /// The level of optimisation: `0`, `s` or `2`.
    Level,
    /// The seed for placement.
    Seed,
}

#[derive(Clone)]
pub struct Axis {
    pub setting: Setting,
    pub name: String,
    pub values: Vec<String>,
}

/// Points are numbered from 0, and the last axis changes fastest.
pub struct Grid {
    pub(super) axes: Vec<Axis>,
}

pub fn bad_sweep(message: String, help: &str) -> Diagnostic {
    Diagnostic::error("bad-sweep", message).help(help)
}

impl Grid {
    /// Tries each value alone, so that a typo gives one error and not a column of failed rows.
    pub fn new(axes: Vec<Axis>) -> Result<Grid, Error> {
        for (index, axis) in axes.iter().enumerate() {
            let is_same = |other: &Axis| other.setting == axis.setting && other.name == axis.name;
            if axes[..index].iter().any(is_same) {
                let message = format!("`{}` is given twice", axis.name);
                let help = "give it once, with commas between its values";
                return Err(Error::of(bad_sweep(message, help)));
            }
            for value in &axis.values {
                axis.check(value)?;
            }
        }
        let grid = Grid { axes };
        if grid.point_count() > MAX_POINTS {
            let message = format!("this grid has more than {MAX_POINTS} points");
            return Err(Error::of(bad_sweep(message, "give fewer values")));
        }
        Ok(grid)
    }

    pub fn point_count(&self) -> usize {
        let lengths = self.axes.iter().map(|axis| axis.values.len());
        lengths.fold(1, usize::saturating_mul)
    }

    /// Returns the position of a point along each axis. These are the digits of the point's number
    /// in the mixed radix that the lengths of the axes make.
    pub(super) fn positions(&self, point: usize) -> Vec<usize> {
        let mut positions = vec![0; self.axes.len()];
        let mut rest = point;
        for (position, axis) in positions.iter_mut().zip(&self.axes).rev() {
            *position = rest % axis.values.len();
            rest /= axis.values.len();
        }
        positions
    }

    /// Returns the name and the value, at a point, of each axis that varies `setting`.
    pub(super) fn settings(&self, point: usize, setting: Setting) -> Vec<(&str, &str)> {
        let axes = self.axes.iter().zip(self.positions(point));
        axes.filter(|(axis, _)| axis.setting == setting)
            .map(|(axis, position)| (axis.name.as_str(), axis.values[position].as_str()))
            .collect()
    }

    /// Returns the grid of only those axes that vary a constant, a macro or an argument.
    pub(super) fn program_only(&self) -> Grid {
        let mut axes = self.axes.clone();
        axes.retain(|axis| {
            matches!(
                axis.setting,
                Setting::Constant | Setting::Macro | Setting::Argument
            )
        });
        Grid { axes }
    }
}

impl Axis {
    fn check(&self, value: &str) -> Result<(), Error> {
        match self.setting {
            Setting::Fabric => {
                let mut sources = Sources::default();
                Fabric::load(value, &mut sources)
                    .map_err(|problem| Error::new(vec![problem], &sources))?;
            }
            Setting::Key => {
                let mut fabric = Fabric::default();
                fabric.set(&self.name, value).map_err(Error::of)?;
            }
            Setting::Cluster => {
                cluster_options(1, &[(&self.name, value)])?;
            }
            // Only the program can tell whether these are right.
            Setting::Constant | Setting::Macro | Setting::Argument => {}
            // The command line has parsed these.
            Setting::Level | Setting::Seed => {}
        }
        Ok(())
    }
}
