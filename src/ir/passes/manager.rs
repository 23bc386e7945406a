//! The pass manager: runs the steps of the pipeline, and skips, prints and verifies passes.

use super::catalogue::{Action, Context, Pass};
use super::fold::Frozen;
use super::limits::{self, GrowthBudget, TooLarge};
use super::options::{Level, PassName, PassOptions};
use super::pipeline::{self, Step};
use crate::base::source::Diagnostic;
use crate::ir::verify::verify;
use crate::ir::{Flat, Function};

pub struct Optimised {
    pub flat: Flat,
    /// The least `PassOptions::most_copies` that would have given the same program.
    pub copies_added: u32,
}

/// The IR as a pass left it.
#[derive(Clone, Debug)]
pub struct PassDump {
    pub pass: PassName,
    pub text: String,
}

/// Takes a flat program to the form that lowering needs: it has no `Alloc` or `Claim`, and tokens
/// make all memory order explicit.
///
/// Each run of a pass in `PassOptions::print_after` adds to `dumps`, even if a later pass fails.
pub fn optimise(
    mut flat: Flat,
    options: PassOptions,
    dumps: &mut Vec<PassDump>,
) -> Result<Optimised, Diagnostic> {
    let steps = match options.level {
        Level::Plain => pipeline::PLAIN,
        Level::Size | Level::Speed => pipeline::OPTIMISING,
    };
    let context = Context {
        signature: &flat.signature,
        tables: &flat.tables,
        options,
        budget: GrowthBudget::full(),
        frozen: Frozen::NOTHING,
        copies_added: 0,
    };
    let mut manager = Manager {
        function: &mut flat.function,
        context,
        dumps,
    };
    manager
        .run_steps(steps)
        .map_err(|error| error.diagnostic(flat.span))?;
    Ok(Optimised {
        copies_added: manager.context.copies_added,
        flat,
    })
}

struct Manager<'a> {
    function: &'a mut Function,
    context: Context<'a>,
    dumps: &'a mut Vec<PassDump>,
}

impl Manager<'_> {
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
            Step::FreezeDependences => self.context.frozen = Frozen::all_of(self.function),
        }
        Ok(())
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
