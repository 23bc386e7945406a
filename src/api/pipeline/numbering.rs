//! Numbers the phases in program order, and puts those numbers in the place of their labels.
//!
//! A phase is mapped before it is known how many come before it. Until now, each `Word::Phase` has
//! held a label. The value of an immediate changes neither a placement nor a route.

use cranelift_entity::EntityRef;
use rustc_hash::{FxHashMap, FxHashSet};

use super::options::CompiledPhase;
use crate::back::lower::word_of_label;
use crate::ir::phases::Names;
use crate::ir::{Label, Op};
use crate::machine::config::Feed;
use crate::machine::graph::{Input, Phase, Phases, Word};

pub fn number_phases(
    labelled: Vec<(Label, CompiledPhase)>,
    names: &Names,
) -> Phases<CompiledPhase> {
    let labels = labelled.iter().enumerate();
    let mut numbers: FxHashMap<Label, Label> = labels
        .map(|(number, &(label, _))| (label, Label::new(number)))
        .collect();
    numbers.insert(Label::END, Label::END);
    let number_of = |label: Label| {
        let mut forwards = std::iter::successors(Some(label), |&it| names.forwarded(it));
        let number = forwards.find_map(|it| numbers.get(&it));
        *number.expect("every label leads to a phase")
    };

    let mut phases = Phases::new();
    for (_, mut phase) in labelled {
        for word in words_of(&mut phase) {
            if let Word::Phase(label) = *word
                && label != Phase::END
            {
                *word = word_of_label(number_of(Label::new(label.index())));
            }
        }
        for inst in phase
            .ir
            .iter_mut()
            .flat_map(|ir| &mut ir.function.body.insts)
        {
            if let Op::Label(label) = &mut inst.op {
                *label = number_of(*label);
            }
        }
        phases.push(phase);
    }
    debug_assert!(reads_only_kept_slots(&phases));
    phases
}

/// Checks the splitter: some phase must write each slot that one reads.
fn reads_only_kept_slots(phases: &Phases<CompiledPhase>) -> bool {
    let functions = phases.values().filter_map(|phase| phase.ir.as_ref());
    let insts = functions.flat_map(|ir| &ir.function.body.insts);
    let ops: FxHashSet<Op> = insts.map(|inst| inst.op).collect();
    ops.iter().all(|op| match op {
        Op::Kept(slot) => ops.contains(&Op::Keep(*slot)),
        _ => true,
    })
}

/// Returns the immediates and the first tokens, of the graph and of the configuration.
fn words_of(phase: &mut CompiledPhase) -> Vec<&mut Word> {
    let mut words = Vec::new();
    for input in phase.graph.nodes.values_mut().flat_map(|it| &mut it.inputs) {
        match input {
            Input::Unused => {}
            Input::Immediate(word) => words.push(word),
            Input::Channel { first, .. } => words.extend(first),
        }
    }
    let settings = phase
        .configuration
        .iter_mut()
        .flat_map(|it| &mut it.operators);
    for feed in settings.flat_map(|setting| &mut setting.inputs) {
        match feed {
            Feed::Unused => {}
            Feed::Immediate(word) => words.push(word),
            Feed::Queue { first, .. } => words.extend(first),
        }
    }
    words
}
