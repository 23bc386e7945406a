//! Shadow memory for the two race detectors: what each element remembers of its accesses.

/// A timestamp. Each detector packs its own clock and the access's program counter into one, so
/// that a race can be reported with both its places. 0 stands for no access.
pub type Time = u64;

/// Each detector tells this many kinds of access apart.
const KINDS: usize = 4;

/// The number of elements in a page.
const PAGE: usize = 512;

/// One timestamp for each element of an array, and each kind of access. Pages are made on demand,
/// so a few accesses to a large array take little memory.
#[derive(Default)]
pub struct History {
    pages: [Vec<Vec<Time>>; KINDS],
}

/// The computer that runs the evaluator has no memory left for a history.
pub struct OutOfMemory;

impl History {
    pub fn get(&self, kind: usize, index: usize) -> Time {
        let page = self.pages[kind].get(index / PAGE);
        let time = page.and_then(|page| page.get(index % PAGE));
        time.copied().unwrap_or(0)
    }

    pub fn get_mut(&mut self, kind: usize, index: usize) -> Result<&mut Time, OutOfMemory> {
        let page = get_or_grow(&mut self.pages[kind], index / PAGE)?;
        get_or_grow(page, index % PAGE)
    }
}

fn get_or_grow<T: Clone + Default>(
    items: &mut Vec<T>,
    index: usize,
) -> Result<&mut T, OutOfMemory> {
    if index >= items.len() {
        let length = (index + 1).next_power_of_two();
        let reserved = items.try_reserve_exact(length - items.len());
        reserved.map_err(|_| OutOfMemory)?;
        items.resize(length, T::default());
    }
    Ok(&mut items[index])
}
