//! Sorts the actions of a circuit into *rows* of 64, in which those with one kernel lie together.
//!
//! One gather finds the actions of a row whose units fire. Each kernel is then called once, for all
//! of its actions among those.

use super::gather::Gather;
use super::kernels::{Action, Actions, Job, Kernel, Places, select_kernel};
use super::layout::Layout;

/// The actions of one row that share a kernel.
#[derive(Clone, Copy)]
pub struct Batch {
    pub kernel: Kernel,
    pub bits: u64,
}

pub struct Row {
    /// Finds the bit of each action's unit in `Net::fired`.
    pub firings: Gather,
    /// The blocks of those units.
    pub blocks: Vec<usize>,
    /// The batch of each action.
    pub batches: [Batch; 64],
    pub actions: Actions,
    /// The output that gets the result of each action that steers.
    pub outputs: [u8; 64],
}

impl Row {
    fn set(&mut self, position: usize, action: &Action) {
        self.actions.places[position] = action.places;
        self.actions.units[position] = action.unit;
        self.actions.masks[position] = if action.keeps_lowest_bit { 1 } else { -1 };
        self.actions.jobs[position] = action.job;
        self.outputs[position] = action.output;
    }
}

/// Returns the rows, and the number that each action has in them: 64 times its row, plus its bit.
///
/// Within a unit, copies come before other jobs, so that they read a register before it changes.
pub fn sort_into_rows(
    actions: &[Action],
    layout: &Layout,
    window_words: usize,
) -> (Vec<Row>, Vec<u32>) {
    let kernels: Vec<Kernel> = actions.iter().map(select_kernel).collect();
    let mut order: Vec<usize> = (0..actions.len()).collect();
    order.sort_by_key(|&index| {
        let action = &actions[index];
        let is_outer = !layout.units[action.unit as usize].unit.is_innermost;
        (is_outer, action.job != Job::Copy, kernels[index] as usize)
    });

    let mut rows = Vec::new();
    let mut numbers = vec![0; actions.len()];
    for indices in order.chunks(64) {
        let mut row = Row {
            firings: Gather::default(),
            blocks: Vec::new(),
            batches: [Batch {
                kernel: |_, _, _| 0,
                bits: 0,
            }; 64],
            actions: Actions {
                places: [Places::default(); 64],
                units: [0; 64],
                masks: [0; 64],
                jobs: [Job::Copy; 64],
            },
            outputs: [0; 64],
        };
        let mut sources = Vec::new();
        for batch in indices.chunk_by(|&a, &b| std::ptr::fn_addr_eq(kernels[a], kernels[b])) {
            let bits = u64::MAX >> (64 - batch.len()) << sources.len();
            for &index in batch {
                let position = sources.len();
                let last = layout.units[actions[index].unit as usize].last;
                sources.push(Some(last.0 as usize));
                row.blocks.push(last.block());
                row.batches[position] = Batch {
                    kernel: kernels[index],
                    bits,
                };
                row.set(position, &actions[index]);
                numbers[index] = (64 * rows.len() + position) as u32;
            }
        }
        row.firings = Gather::new(&sources, window_words);
        row.blocks.sort_unstable();
        row.blocks.dedup();
        rows.push(row);
    }
    (rows, numbers)
}
