//! The pass manager: runs the steps of the pipeline, and skips, prints and verifies passes.

use std::ops::RangeInclusive;

use super::catalogue::{Action, Context, Pass};
use super::fold::Frozen;
use super::limits::{self, GrowthBudget, TooLarge};
use super::options::{Copies, PassName, PassOptions, Stage};
use super::pipeline::{self, Step};
use super::remarks::{Remark, Remarks};
use super::resources::Resources;
use crate::base::source::Diagnostic;
use crate::ir::analysis::Definitions;
use crate::ir::verify::verify;
use crate::ir::{Flat, Function};

/// A larger program has no room for both a second version of its nests and their copies.
pub const MOST_SHARE_BEFORE_GROWTH: f64 = 0.45;

pub struct Optimised {
    pub flat: Flat,
    /// The least `PassOptions::copies` that would have given about the same program.
    pub copies_added: Copies,
    pub remarks: Vec<Remark>,
}

/// The IR as a pass left it.
#[derive(Clone, Debug)]
pub struct PassDump {
    pub pass: PassName,
    pub text: String,
}

/// Takes a flat program from the first of `stages` to the last.
///
/// Each run of a pass in `PassOptions::print_after` adds to `dumps`, even if a later pass fails.
pub fn optimise(
    mut flat: Flat,
    stages: RangeInclusive<Stage>,
    options: PassOptions,
    dumps: &mut Vec<PassDump>,
) -> Result<Optimised, Diagnostic> {
    let span = flat.span;
    let mut manager = Manager::new(&mut flat, options, dumps);
    for stage in [Stage::Allocated, Stage::Prepared, Stage::Finished] {
        if stage > *stages.start() && stage <= *stages.end() {
            let outcome = manager.run_steps(pipeline::steps_to(stage, options.level));
            outcome.map_err(|error| error.diagnostic(span))?;
        }
    }
    let context = manager.context;
    let remarks = context.remarks.finish();
    let copies_added = if remarks.iter().any(|it| it.transformation.is_some()) {
        Copies::Fill(context.share_planned)
    } else if context.has_unrolled_short_loops {
        Copies::ShortLoops
    } else {
        Copies::None
    };
    Ok(Optimised {
        copies_added,
        remarks,
        flat,
    })
}

/// Runs some steps outside the pipeline. Their remarks and dumps are dropped.
pub fn run_steps(flat: &mut Flat, steps: &[Step], options: PassOptions) -> Result<(), TooLarge> {
    Manager::new(flat, options, &mut Vec::new()).run_steps(steps)
}

struct Manager<'a> {
    function: &'a mut Function,
    context: Context<'a>,
    dumps: &'a mut Vec<PassDump>,
}

impl<'a> Manager<'a> {
    fn new(flat: &'a mut Flat, options: PassOptions<'a>, dumps: &'a mut Vec<PassDump>) -> Self {
        let context = Context {
            signature: &flat.signature,
            tables: &flat.tables,
            options,
            budget: GrowthBudget::full(),
            frozen: Frozen::NOTHING,
            has_unrolled_short_loops: false,
            share_planned: 0.0,
            remarks: Remarks::new(options.sources),
        };
        Manager {
            function: &mut flat.function,
            context,
            dumps,
        }
    }

    fn run_steps(&mut self, steps: &[Step]) -> Result<(), TooLarge> {
        steps.iter().try_for_each(|step| self.run_step(step))
    }

    fn run_step(&mut self, step: &Step) -> Result<(), TooLarge> {
        match *step {
            Step::Run(pass) => {
                self.run_pass(pass)?;
            }
            Step::Group(steps) => self.run_steps(steps)?,
            Step::When(condition, steps) => {
                if condition.holds(self.context.options) {
                    self.run_steps(steps)?;
                }
            }
            Step::Repeat {
                search,
                then,
                most_rounds,
            } => {
                for _ in 0..most_rounds {
                    let found_work = self.run_pass(search)?;
                    if !found_work {
                        break;
                    }
                    self.run_steps(then)?;
                }
            }
            Step::CheckSize => limits::check_size(self.function)?,
            Step::NoteShare => self.context.share_planned = self.share_of_fabric(),
            Step::IfRoom(steps) => {
                let expects_phases = self.context.options.expects_phases;
                if expects_phases || self.share_of_fabric() <= MOST_SHARE_BEFORE_GROWTH {
                    self.run_steps(steps)?;
                }
            }
            Step::FreezeDependences => self.context.frozen = Frozen::all_of(self.function),
        }
        Ok(())
    }

    /// Estimates the greatest share that the program takes of any of the fabric's resources.
    fn share_of_fabric(&self) -> f64 {
        let body = &self.function.body;
        let taken = Resources::of_region(body, &Definitions::of(body));
        taken.share_of(self.context.options.costs.resources())
    }

    /// Runs a pass unless it is skipped. Returns whether it was a search that found work to do.
    fn run_pass(&mut self, pass: &Pass) -> Result<bool, TooLarge> {
        let options = self.context.options;
        if options.skip.contains(&pass.name) && !pass.name.is_required() {
            return Ok(false);
        }
        let mut found_work = false;
        match pass.action {
            Action::Transform(run) => run(self.function, &mut self.context),
            Action::Grow(run) => run(self.function, &mut self.context)?,
            Action::Search(run) => found_work = run(self.function, &mut self.context),
        }
        if cfg!(debug_assertions)
            && let Err(problem) = verify(self.function)
        {
            panic!(
                "after `{}`, {problem}:\n{}",
                pass.name.as_str(),
                self.function
            );
        }
        if options.print_after.contains(&pass.name) {
            self.dumps.push(PassDump {
                pass: pass.name,
                text: self.function.to_string(),
            });
        }
        Ok(found_work)
    }
}
