//! Runs a program at every point of a grid of settings.
//!
//! A point's row depends on that point alone, so the rows are the same with any number of jobs and in any shard.

pub mod table;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use crate::api::pipeline::STACK_BYTES;
use crate::api::pipeline::compile::{CompileOptions, Design, compile};
use crate::base::source::{Diagnostic, Sources};
use crate::base::value::Data;
use crate::machine::fabric::Fabric;
use crate::sim::cluster::Shape;
use crate::sim::host::{Context, Counters, RunOptions, Stop, bad_cluster};

/// Cycles between two looks at whether to give up.
const SLICE_CYCLES: u64 = 1 << 18;

#[derive(Clone, Copy, PartialEq)]
pub enum Setting {
    Fabric,
    Constant,
    Key,
    Cluster,
}

pub struct Axis {
    pub setting: Setting,
    pub name: String,
    pub values: Vec<String>,
}

/// Points are numbered from 0, with the last axis changing fastest.
pub struct Grid(pub Vec<Axis>);

impl Grid {
    pub fn points(&self) -> usize {
        self.0
            .iter()
            .fold(1, |points, axis| points.saturating_mul(axis.values.len()))
    }

    /// The position of a point along each axis.
    pub fn positions(&self, mut point: usize) -> Vec<usize> {
        let mut positions = vec![0; self.0.len()];
        for (position, axis) in positions.iter_mut().zip(&self.0).rev() {
            (*position, point) = (point % axis.values.len(), point / axis.values.len());
        }
        positions
    }

    /// The names and values of one kind of setting at a point.
    pub fn settings(&self, point: usize, setting: Setting) -> Vec<(String, String)> {
        let chosen = self
            .0
            .iter()
            .zip(self.positions(point))
            .filter(|(axis, _)| axis.setting == setting);
        chosen
            .map(|(axis, position)| (axis.name.clone(), axis.values[position].clone()))
            .collect()
    }
}

/// A program under some constants, with its arguments.
pub struct Subject {
    pub design: Design,
    pub sources: Sources,
    pub arguments: Vec<Data>,
}

#[derive(Default)]
pub struct Row {
    pub point: usize,
    /// As in the JSON of `csa run`.
    pub status: &'static str,
    pub operators: Option<usize>,
    /// Of a run that finished.
    pub counters: Option<Counters>,
    pub result: Option<Data>,
    /// The code of the error, or the kind of the exception.
    pub code: &'static str,
    pub message: String,
}

/// Gives the program under the constants of a point.
pub type Prepare<'a> = dyn Fn(Vec<(String, String)>) -> Result<Subject, Diagnostic> + Sync + 'a;

pub struct Sweep<'a> {
    pub grid: &'a Grid,
    pub prepare: &'a Prepare<'a>,
    /// All but the fabric.
    pub options: CompileOptions,
    pub unmapped: bool,
    pub max_cycles: u64,
    pub is_cancelled: &'a (dyn Fn() -> bool + Sync),
}

impl Sweep<'_> {
    /// The rows of the points that ran to an end, in order. `count` is called after each.
    pub fn run(&self, points: &[usize], jobs: usize, count: impl Fn() + Sync) -> Vec<Row> {
        let (next, rows) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
        let work = || {
            while let Some(&point) = points
                .get(next.fetch_add(1, Ordering::Relaxed))
                .filter(|_| !(self.is_cancelled)())
            {
                let row = self.row(point);
                rows.lock()
                    .expect("no job panics with the lock")
                    .extend(row);
                count();
            }
        };
        std::thread::scope(|scope| {
            for _ in 1..jobs.min(points.len()) {
                // A job that cannot start leaves its share to the others.
                let _ = std::thread::Builder::new()
                    .stack_size(STACK_BYTES)
                    .spawn_scoped(scope, work);
            }
            work();
        });
        let mut rows = rows.into_inner().expect("no job panics with the lock");
        rows.sort_by_key(|row| row.point);
        rows
    }

    fn row(&self, point: usize) -> Option<Row> {
        let row = Row {
            point,
            ..Row::default()
        };
        let mut context = match self.launch(point) {
            Ok(context) => context,
            Err(error) => {
                return Some(Row {
                    status: "error",
                    code: error.code,
                    message: error.message,
                    ..row
                });
            }
        };
        let row = Row {
            operators: Some(context.circuit().graph.operator_count()),
            ..row
        };
        loop {
            return Some(
                match context.run(self.max_cycles.min(context.cycle() + SLICE_CYCLES)) {
                    Stop::Paused if context.cycle() >= self.max_cycles => Row {
                        status: "cycle-limit",
                        ..row
                    },
                    Stop::Paused if (self.is_cancelled)() => return None,
                    Stop::Paused => continue,
                    Stop::Exception(raised) => Row {
                        status: "exception",
                        code: raised.kind.name(),
                        message: raised.message,
                        ..row
                    },
                    Stop::Deadlock(deadlock) => Row {
                        status: "deadlock",
                        message: deadlock.reason,
                        ..row
                    },
                    Stop::Finished => {
                        let result = context.results().ok().map(|(result, _)| result);
                        Row {
                            status: "ok",
                            counters: Some(context.counters()),
                            result,
                            ..row
                        }
                    }
                },
            );
        }
    }

    fn launch(&self, point: usize) -> Result<Context, Diagnostic> {
        let name = self
            .grid
            .settings(point, Setting::Fabric)
            .pop()
            .map_or("default".to_owned(), |(_, name)| name);
        let fabric = Fabric::configured(
            &name,
            &self.grid.settings(point, Setting::Key),
            &mut Sources::default(),
        )?
        .user_side();
        let Subject {
            design,
            sources,
            arguments,
        } = (self.prepare)(self.grid.settings(point, Setting::Constant))?;
        let options = CompileOptions {
            fabric,
            ..self.options.clone()
        };
        let circuit = compile(design, &options, &sources, !self.unmapped)?
            .circuit(options.fabric, &sources)?;
        let mut cluster: Option<Shape> = None;
        for (name, value) in self.grid.settings(point, Setting::Cluster) {
            cluster
                .get_or_insert(Shape::new(1))
                .set(&name, &value)
                .map_err(bad_cluster)?;
        }
        Context::launch(
            Arc::new(circuit),
            arguments,
            RunOptions {
                jitter: None,
                cluster,
            },
        )
    }
}
