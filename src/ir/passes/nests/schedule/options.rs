//! Lists the ways to lay out one chain of loops, with an estimate for each.

use std::rc::Rc;

use super::band::Band;
use super::kernel::Kernel;
use super::layout::Layout;
use super::model::{Model, Schedule};
use super::outer::{Wrapped, blocks, parts, wavefront};
use super::reuse::Families;
use super::search::Search;
use crate::ir::analysis::affine::Forms;
use crate::ir::passes::costs::Costs;
use crate::ir::passes::lengths::Lengths;
use crate::ir::passes::options::PassOptions;
use crate::ir::passes::resources::{Choice, Resources};
use crate::ir::passes::weights::Chain;
use crate::ir::{Builder, Inst, InstId};

/// A kernel, in one layout.
pub struct Arrangement {
    /// The loop that it stands for.
    pub root: InstId,
    pub kernel: Rc<Kernel>,
    pub layout: Layout,
    pub families: Families,
    pub may_speculate: bool,
}

pub struct Candidate {
    pub arrangement: Rc<Arrangement>,
    pub schedule: Schedule,
}

/// What there is to choose from for one chain.
pub struct Options {
    /// The first is for the loops as they are, and each other is for one of the `candidates`.
    pub choices: Vec<Choice>,
    pub candidates: Vec<Candidate>,
    /// The band with the most loops, if there is any.
    pub widest: Option<Band>,
}

pub struct Planner<'a> {
    pub forms: &'a Forms,
    pub lengths: &'a Lengths,
    pub costs: Costs<'a>,
    pub budget: Resources,
}

impl<'a> Planner<'a> {
    pub fn new(forms: &'a Forms, lengths: &'a Lengths, options: PassOptions<'a>) -> Planner<'a> {
        Planner {
            forms,
            lengths,
            costs: options.costs,
            budget: options.budget(),
        }
    }

    /// Tries a band from each loop of the chain inward. `as_written` estimates the chain as it is.
    pub fn options(&self, chain: &Chain, as_written: Choice, builder: &mut Builder) -> Options {
        let mut options = Options {
            choices: vec![as_written],
            candidates: Vec::new(),
            widest: None,
        };
        for start in (0..chain.loops.len()).rev() {
            let (outside, loops) = chain.loops.split_at(start);
            if outside
                .iter()
                .any(|it| it.as_for().is_some_and(|it| it.info().copies.is_some()))
            {
                continue;
            }
            let Some(band) = Band::of(loops, &chain.trips[start..], self.forms, builder) else {
                continue;
            };
            let has_written_count = band.dimensions.iter().any(|it| it.info.copies.is_some());
            for wrapped in self.variants(&band, builder) {
                // The plain copy that a test at run time needs would not have the written count.
                if has_written_count
                    && !(wrapped.outer.is_empty() && band.unbounded_symbols.is_empty())
                {
                    continue;
                }
                let kernel = Rc::new(Kernel::new(wrapped, &self.forms.definitions, builder));
                self.add_layouts(chain, start, &kernel, &mut options);
            }
            options.widest = Some(band);
        }
        options
    }

    fn variants(&self, band: &Band, builder: &mut Builder) -> Vec<Wrapped> {
        // A loop that moves no access repeats the work inside it. It is best left outside, unless a
        // wavefront over it is the only way to overlap that work.
        let first = &band.dimensions[0];
        let mut indices = band.steps.iter().filter_map(|step| step.index.as_ref());
        let is_time_loop = !indices.any(|index| index.mentions(first.variable));
        let has_parallel_loop = band.dimensions.iter().any(|it| band.is_parallel(it));
        let needs_wavefront = band.dimensions.len() == 2 && !has_parallel_loop;
        if is_time_loop && !band.is_parallel(first) && !needs_wavefront {
            return Vec::new();
        }
        let mut variants = vec![Wrapped {
            outer: Vec::new(),
            band: band.clone(),
        }];
        variants.extend(parts(band, builder));
        if !has_parallel_loop {
            let strip = i128::from(self.costs.cache_lines() / 8).max(64);
            variants.extend(blocks(band, builder));
            variants.extend(wavefront(band, strip, builder));
        }
        variants
    }

    fn add_layouts(&self, chain: &Chain, start: usize, kernel: &Rc<Kernel>, options: &mut Options) {
        let definitions = &self.forms.definitions;
        let root: &Inst = chain.loops[start];
        let mut loads = kernel
            .band
            .steps
            .iter()
            .filter_map(|step| step.inst.as_plain_load());
        let may_speculate = loads.all(|load| self.lengths.knows(load.base()));

        // The loops outside the band stay, and a test at run time keeps a plain copy of the rest.
        let as_written = options.choices[0].resources;
        let mut others = as_written;
        if kernel.band.unbounded_symbols.is_empty() {
            others = as_written - Resources::of_inst(root, definitions);
        }
        for inner in (0..kernel.band.dimensions.len()).rev() {
            let Some(layout) = Layout::new(kernel, inner) else {
                continue;
            };
            let families = Families::of(kernel, &layout, may_speculate);
            let mut search = Search {
                model: &Model::new(kernel, &layout, &families, self.costs, definitions),
                costs: self.costs,
                budget: self.budget,
                runs: chain.runs[start],
                may_speculate,
                found: Vec::new(),
            };
            search.run();
            let found = search.found;
            let arrangement = Rc::new(Arrangement {
                root: root.id,
                kernel: kernel.clone(),
                layout,
                families,
                may_speculate,
            });
            for (schedule, mut choice) in found {
                choice.resources += others;
                options.choices.push(choice);
                let arrangement = arrangement.clone();
                options.candidates.push(Candidate {
                    arrangement,
                    schedule,
                });
            }
        }
    }
}
