//! Chooses a schedule for each loop nest, and lays the nest out by it.
//!
//! ```text
//! for i { for j {                        for j in tiles { for i step 7 { for k step 8 {
//!     c[i][j] = sum over k of      =>        for j in the tile { 7 × 8 multiply-adds }
//!         a[i][k] × b[k][j]              } } }
//! } }
//! ```
//!
//! Every sum keeps its order, so the results have the same bits. Each transformation has its file,
//! which says when it is legal:
//!
//! | file | job |
//! | --- | --- |
//! | `band` | reads nested loops into a list of steps, with their dependences |
//! | `outer` | wavefronts, index-set splitting and blocks, where no loop is parallel |
//! | `promote`, `kernel` | keep sums out of memory, and find what may be done with each step |
//! | `layout` | interchange |
//! | `reuse` | shared loads, shift registers, and loads before the inner loop |
//! | `search` | unroll-and-jam, lanes and tiles |
//! | `model`, `options` | estimate each candidate |
//! | `emit`, `describe` | add the code of the chosen one, and the remarks |

mod band;
mod describe;
mod emit;
mod kernel;
mod layout;
mod model;
mod options;
mod outer;
mod promote;
mod reuse;
mod search;

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use self::describe::{
    describe_dependences, describe_obstacle, describe_schedule, describe_written_count,
};
use self::emit::Emitter;
use self::options::{Candidate, Options, Planner};
use self::reuse::Sharing;
use crate::base::value::{Array, Signature};
use crate::ir::analysis::affine::Forms;
use crate::ir::passes::lengths::Lengths;
use crate::ir::passes::options::PassOptions;
use crate::ir::passes::overlap::{Offer, Overlap};
use crate::ir::passes::remarks::Remarks;
use crate::ir::passes::resources::{Choice, Grant, Resources, share_out};
use crate::ir::passes::weights::Chain;
use crate::ir::rewrite::{Rewrite, edit, rewrite};
use crate::ir::{Builder, Function, InstId, Region, Table};

/// The schedule that a nest is given.
struct Decision {
    candidate: Candidate,
    grant: Grant,
}

pub fn schedule_nests(
    function: &mut Function,
    signature: &Signature,
    tables: &PrimaryMap<Table, Array>,
    options: PassOptions,
    remarks: &mut Remarks,
) {
    if !function.body.any(&|inst| inst.as_for().is_some()) {
        return;
    }
    let forms = Forms::new(function, signature);
    let lengths = Lengths::of(&function.body, signature, tables);
    let mut decisions = FxHashMap::default();
    edit(function, |builder, body| {
        let planner = Planner::new(&forms, &lengths, options);
        decisions = decide(builder, body, &planner, options, remarks);
    });

    let mut number = 0;
    rewrite(function, |builder, inst| {
        let Some(Decision { candidate, grant }) = decisions.get(&inst.id) else {
            return Rewrite::Keep(inst);
        };
        let Candidate {
            arrangement,
            schedule,
        } = candidate;
        number += 1;
        let emitter = Emitter {
            kernel: &arrangement.kernel,
            layout: &arrangement.layout,
            families: &arrangement.families,
            schedule,
            sharing: Sharing::of(
                &arrangement.families,
                &schedule.factors,
                arrangement.layout.inner,
            ),
            forms: &forms,
            lengths: arrangement.may_speculate.then_some(&lengths),
            number,
        };
        emitter.add(builder, &inst);
        describe_schedule(&emitter, inst.origin.span, remarks);
        remarks.ran_out(inst.origin.span, *grant);
        Rewrite::Replace(Vec::new())
    });
}

/// Returns the choices of each nest, by its outermost loop. No nest holds another.
pub fn choices_of_nests(
    function: &mut Function,
    signature: &Signature,
    tables: &PrimaryMap<Table, Array>,
    options: PassOptions,
) -> FxHashMap<InstId, Vec<Choice>> {
    let forms = Forms::new(function, signature);
    let lengths = Lengths::of(&function.body, signature, tables);
    let mut choices = FxHashMap::default();
    edit(function, |builder, body| {
        let planner = Planner::new(&forms, &lengths, options);
        let survey = Survey::of(builder, body, &planner, options);
        for (chain, nest) in survey.chains.iter().zip(survey.nests) {
            if !is_in_offer(chain, &survey.offers) {
                choices.insert(chain.loops[0].id, nest.choices);
            }
        }
        for offer in survey.offers {
            choices.insert(offer.inst, offer.choices);
        }
    });
    choices
}

/// All that there is to choose from in a function.
struct Survey<'a> {
    /// The chains that may have copies, and the options of each.
    chains: Vec<Chain<'a>>,
    nests: Vec<Options>,
    /// The chains that may have none.
    fixed_chains: Vec<Chain<'a>>,
    /// The loops that have no schedule, and will get lanes later.
    offers: Vec<Offer>,
}

impl<'a> Survey<'a> {
    fn of(
        builder: &mut Builder,
        body: &'a Region,
        planner: &Planner,
        options: PassOptions,
    ) -> Survey<'a> {
        let forms = planner.forms;
        let overlap = Overlap::new(
            body,
            &forms.accesses,
            &forms.intervals,
            &forms.definitions,
            options,
        );
        let all_chains = overlap.weights.chains(body).into_iter();
        let (chains, fixed_chains): (Vec<Chain>, _) = all_chains.partition(Chain::may_have_copies);
        let mut nests = Vec::new();
        let mut scheduled = Vec::new();
        for chain in &chains {
            let nest = planner.options(chain, overlap.as_written(chain), builder);
            if !nest.candidates.is_empty() {
                scheduled.push(chain.innermost().id);
            }
            nests.push(nest);
        }
        Survey {
            offers: overlap.offers(body, &scheduled),
            chains,
            nests,
            fixed_chains,
        }
    }

    fn describe(&self, remarks: &mut Remarks) {
        for chain in self.chains.iter().chain(&self.fixed_chains) {
            describe_written_count(chain, remarks);
        }
        for (chain, nest) in self.chains.iter().zip(&self.nests) {
            let width = nest.widest.as_ref().map_or(0, |band| band.dimensions.len());
            describe_obstacle(chain, width, remarks);
            if let Some(band) = &nest.widest {
                describe_dependences(band, remarks);
            }
        }
    }
}

fn is_in_offer(chain: &Chain, offers: &[Offer]) -> bool {
    let mut loops = chain.around.iter().chain(&chain.loops);
    loops.any(|inst| offers.iter().any(|offer| offer.inst == inst.id))
}

/// Shares the fabric out, and returns the decision for each loop that is to be replaced.
fn decide(
    builder: &mut Builder,
    body: &Region,
    planner: &Planner,
    options: PassOptions,
    remarks: &mut Remarks,
) -> FxHashMap<InstId, Decision> {
    let survey = Survey::of(builder, body, planner, options);
    survey.describe(remarks);
    let Survey {
        chains,
        mut nests,
        offers,
        ..
    } = survey;

    // The other loops will get lanes later, so their choices keep a share of the fabric for them.
    for (chain, nest) in chains.iter().zip(&mut nests) {
        if is_in_offer(chain, &offers) {
            nest.choices.truncate(1);
        }
    }
    let mut choices: Vec<Vec<Choice>> = nests.iter().map(|nest| nest.choices.clone()).collect();
    choices.extend(offers.into_iter().map(|offer| offer.choices));

    let spare = planner.budget - Resources::of_region(body, &planner.forms.definitions);
    let mut decisions = FxHashMap::default();
    let grants = share_out(&choices, spare);
    for ((mut nest, chain), grant) in nests.into_iter().zip(&chains).zip(grants) {
        if grant.choice == 0 {
            remarks.ran_out(chain.innermost().origin.span, grant);
        }
        if let Some(position) = grant.choice.checked_sub(1) {
            let candidate = nest.candidates.swap_remove(position);
            decisions.insert(candidate.arrangement.root, Decision { candidate, grant });
        }
    }
    decisions
}
